"""How a project is really tested, linted, built, run and released, from what succeeded in its conversations."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from itertools import takewhile
from typing import NamedTuple

from byheart.lessons.command_lines import ELLIPSIS, is_a_path
from byheart.lessons.evidence import Choices, Recency, Witness, id_of, lesson_from, with_choice
from byheart.lessons.observing import Run
from byheart.lessons.purposes import PURPOSES, RUN, SELECTING_FLAGS, TEST
from byheart.lessons.repository import names_a_script
from byheart.model import Choice, Lesson, LessonKind, Sighting

_MOST_FOR_A_PURPOSE = 4
_LEAST_SHARE = 0.05  # of the weight of the best command for the purpose
_SHARE_OF_A_SECOND = 0.3  # likewise, for another to be told unasked
_OF_A_PARTIAL_RUN = 0.2
_OF_A_SCRIPT = 2  # the project has written it for the purpose
_USUAL = 0.5  # of a command's conversations, in which an argument has to be
_FEW_CONVERSATIONS = 2  # in a project, where one use is all that can be expected
_FLAGS_WITH_FILES = ("-o", "-c", "-f", "--config", "--config-file", "--project", "--env-file", "--output")

# Tells whether the repository still has what a run needs.
IsThere = Callable[[Run], bool]


class _Seen(NamedTuple):
    witness: Witness
    run: Run


def gather(witnesses: list[Witness], is_there: IsThere, choices: Choices) -> list[Lesson]:
    """By purpose, the most used first."""
    recency = Recency(witnesses)
    by_core: dict[tuple[str, str], list[_Seen]] = defaultdict(list)
    for witness in witnesses:
        for run in witness.observed.runs:
            folder = posixpath.normpath(posixpath.join(witness.folder, run.folder))
            if not folder.startswith(("/", "~", "..", "$")):  # elsewhere, it was another project's
                placed = run._replace(folder="" if folder == "." else folder)
                by_core[run.purpose, _core(run)].append(_Seen(witness, placed))
    lessons = []
    for purpose in PURPOSES:
        same_purpose = {core: seen for (own, core), seen in by_core.items() if own == purpose}
        chosen = [core for core in same_purpose if id_of(LessonKind.COMMAND, core) in choices]
        dismissed = [core for core in chosen if choices[id_of(LessonKind.COMMAND, core)] == Choice.DISMISSED]
        running = {core: seen for core, seen in same_purpose.items() if core not in dismissed}
        found = _main_ones(running, recency, is_there)
        for core in chosen:
            run = _usual_run(same_purpose[core])
            if core not in found and is_there(run):
                found[core] = _lesson(core, run, same_purpose[core])
        lessons += [with_choice(lesson, choices) for lesson in found.values()]
    return lessons


def _main_ones(by_core: dict[str, list[_Seen]], recency: Recency, is_there: IsThere) -> dict[str, Lesson]:
    """Of the commands for one purpose."""
    weights = {core: _weight(seen, recency) for core, seen in by_core.items()}
    cores = sorted(by_core, key=lambda core: (-weights[core], len(core)))
    usual = {core: _usual_run(by_core[core]) for core in cores[: 3 * _MOST_FOR_A_PURPOSE]}
    present = [core for core, run in usual.items() if is_there(run)][:_MOST_FOR_A_PURPOSE]
    lessons = {}
    for place, core in enumerate(present):
        share = weights[core] / weights[present[0]]
        lesson = _lesson(core, usual[core], by_core[core])
        is_habit = lesson.conversations > 1 or len(recency) <= _FEW_CONVERSATIONS
        is_a_second = place == 1 and share >= _SHARE_OF_A_SECOND
        is_main = place == 0 or (is_a_second and _is_another_suite(usual[core], usual[present[0]]))
        if share >= _LEAST_SHARE:
            lessons[core] = lesson._replace(is_sure=is_habit and is_main)
    return lessons


def _weight(seen: list[_Seen], recency: Recency) -> float:
    """Running a few tests while working on them says little of how the whole is tested."""
    whole = {one.witness.session_id for one in seen if _is_whole(one.run)}
    partial = {one.witness.session_id for one in seen} - whole
    weight = recency.weight(whole) + _OF_A_PARTIAL_RUN * recency.weight(partial)
    return weight * _OF_A_SCRIPT if names_a_script(seen[-1].run) else weight


def _is_whole(run: Run) -> bool:
    arguments = run.words[run.length :]
    names_a_part = any(
        not (word.startswith("-") or word.isdigit() or word in ("./...", ".")) for word in arguments
    )
    return not names_a_part and _without_selection(run.words) == run.words


def _core(run: Run) -> str:
    """What stays the same from use to use. "bun verify" is "bun run verify"."""
    words = _without_selection(run.words[: run.length])
    if "&&" in words:  # an environment is activated first
        words = words[words.index("&&") + 1 :]
    kept = [word for word in words if not re.match(r"\w+=|-|timeout$|\d+[sm]?$", word) or word == run.name]
    if run.runner and run.name not in ("run", "test", "build"):
        kept = [word for word in kept if word != "run"]
    return " ".join(kept).removeprefix("./")


def _is_another_suite(run: Run, best: Run) -> bool:
    """And no other way to run the same one."""
    is_elsewhere = run.folder != best.folder
    return run.purpose == TEST and (is_elsewhere or (run.runner == best.runner and run.name != best.name))


def _usual_run(seen: list[_Seen]) -> Run:
    """The run that has the most of the usual arguments and the fewest others, without what chose a few tests."""
    sessions = {one.witness.session_id for one in seen}
    uses = Counter(
        word for _, word in {(one.witness.session_id, word) for one in seen for word in _marks(one.run)}
    )

    def typicality(one: _Seen) -> tuple[bool, float, int, int]:
        score = sum(uses[word] / len(sessions) - _USUAL for word in _marks(one.run))
        if len(sessions) == 1:
            score = -len(one.run.words)
        is_scratch = any("/tmp/" in word for word in one.run.words)
        return not is_scratch, score, one.run.times, one.run.time

    run = max(seen, key=typicality).run
    usual = {word for word, count in uses.items() if count > 1 and count >= _USUAL * len(sessions)}
    core, arguments = run.words[: run.length], run.words[run.length :]
    core = _without_selection(core, usual)
    kept = _without_single_files(_without_selection(arguments, usual))
    if run.purpose == RUN and run.runner == "cargo":  # the rest is what the program was tried on
        kept = list(takewhile(lambda word: word != "--", arguments))
    elif run.purpose == RUN and is_a_path(run.name):
        kept = []
    while kept and kept[-1] == "--":
        kept.pop()
    return run._replace(words=(*core, *kept), length=len(core))


def _marks(run: Run) -> set[str]:
    return {*run.words, f"cd {run.folder}"} if run.folder else set(run.words)


def _without_selection(
    words: tuple[str, ...], usual: set[str] | frozenset[str] = frozenset()
) -> tuple[str, ...]:
    kept = []
    skips_value = False
    for word, following in zip(words, (*words[1:], ""), strict=False):
        flag, has_value, _ = word.partition("=")
        if skips_value:
            skips_value = False
        elif flag in SELECTING_FLAGS and (word if has_value else following) not in usual:
            skips_value = not has_value
        else:
            kept.append(word)
    return tuple(kept)


def _without_single_files(arguments: tuple[str, ...]) -> list[str]:
    kept: list[str] = []
    for word in arguments:
        follows_a_flag = bool(kept) and kept[-1].startswith("-")
        is_a_value = follows_a_flag and (kept[-1] in _FLAGS_WITH_FILES or word.startswith(("'", '"')))
        if is_a_value or not _is_one_off(word):
            kept.append(word)
    return kept


def _is_one_off(word: str) -> bool:
    """A single file, or a test in one."""
    names_a_file = is_a_path(word) and bool(
        re.search(r"\w\.(?!json|toml|ya?ml|xc\w+|sln)[a-z]{1,5}(?:$|:|[\"'])", word)
    )
    return names_a_file or ELLIPSIS in word


def _lesson(core: str, run: Run, seen: list[_Seen]) -> Lesson:
    sightings = [
        Sighting(one.witness.agent, one.witness.session_id, one.run.time, " ".join(one.run.words))
        for one in seen
    ]
    lesson = lesson_from(LessonKind.COMMAND, [core], " ".join(run.words), sightings)
    return lesson._replace(purpose=run.purpose, folder=run.folder, times=sum(one.run.times for one in seen))
