"""How an agent got past a failure within one conversation.

A failure that went away although no file was changed can't have been the code's. That holds for any tool, in any language.
"""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from byheart.lessons import harm, purposes
from byheart.lessons.calls import Call, KeyLine, most_telling
from byheart.lessons.command_lines import Segment, is_a_path
from byheart.model import Fix, Sign
from byheart.text import failure_signs
from byheart.text.failure_signs import STOCK_WORDS

_REACH = 8  # commands after a failure, among which another way of doing it is looked for
_REACH_OF_A_RERUN = 30
_AT_ONCE = 4
_MOST_SUSPECTS = 5
_MOST_STEPS = 2
_CARRIED_OVER = 0.6  # of a command's words, to one that does the same in another way
_CARRIED_BY_THE_SAME_VERB = 0.3
_WORDS_OF_A_SUBJECT = 4
_LONGEST_ERROR = 200

_CHANGES_FILES = r"""(?x)\b(?: sed\ (?:-\w\ )*-i | perl\ -\w*i | patch\ | apply_patch | (?:python3?|node|ruby)\ (?:-\ )?(?:<<|-[ce]\ )
  | git\ (?:stash|apply|checkout|switch|restore|revert|merge|rebase|cherry-pick|pull|reset)\b | --(?:fix|write)\b | :fix\b )"""
_SETS_UP = r"""(?x)\b(?: install|sync|tidy|build|generate|codegen|migrate|login|setup|setup-git|trust|allow|start|up|init|activate
                     | use|export|source|fetch|download|bootstrap|prepare|restore|venv )\b"""
_NAMES_A_MISSING_FILE = r"(?i)no such file|did not match any|does not exist|cannot access|can't open|not a directory|directory not found|unknown revision"
_SCRATCH_FILE = r"""(?:^|[\s"'])(?:/private)?/(?:tmp|var/folders)/|(?:HOME|PATH)=(?:/private)?/tmp/\S+/"""  # it is long gone
_IS_ABSENT = r"(?i)command not found|: not found$|is not recognized as"

_ONLY_SAY_MORE = frozenset("-- -v -vv -q --verbose --quiet --debug -count=1".split())
_ASKING = ("curl", "wget", "ping", "dig", "ssh")
_NO_STEPS = ("gh api", "gh search", "git add", "git commit")

# A command, or None where a file was edited.
Step = Call | None


class Failure(NamedTuple):
    """A failure that named its cause. It is stored as a JSON array."""

    time: int
    command: str
    shape: str
    error: str
    signs: tuple[Sign, ...]
    subject: str = ""  # what tells it from other failures with the same error; empty if the error is enough
    purpose: str = ""
    core: tuple[str, ...] = ()  # if it has a purpose, the words that say what was run
    is_misuse: bool = False  # the program was called wrongly, or isn't there
    unsandboxed: bool = False
    despite: tuple[str, ...] = ()  # the shapes of the commands that were run since the same error last came
    was_the_codes: bool = False  # an edit mended it
    fix: Fix | None = None
    fix_shapes: tuple[str, ...] = ()  # of its steps, and of the command that worked if that was another
    in_tool: bool = False


class _Way(NamedTuple):
    """A later call that does what the failed one was to do."""

    failed: Segment
    worked: Segment
    call: Call
    steps: list[Segment]


def failures(steps: Sequence[Step]) -> list[Failure]:
    found = []
    last_seen: dict[str, int] = {}
    for position, call in enumerate(steps):
        lines = call.key_lines() if call and call.failed and call.segments else []
        if call is None or not lines:
            continue
        since = last_seen.get(lines[0].mark, position)
        last_seen[lines[0].mark] = position
        tried = [
            one.shape()
            for earlier in steps[since:position]
            if earlier and earlier.succeeded
            for one in earlier.working()
        ]
        failure = _Recovery(call, lines, steps[position + 1 : position + 1 + 2 * _REACH_OF_A_RERUN]).failure()
        if failure:
            found.append(failure._replace(despite=tuple(dict.fromkeys(tried))[-_REACH:]))
    return found


class _Recovery:
    def __init__(self, call: Call, lines: list[KeyLine], later: Sequence[Step]) -> None:
        self._call = call
        self._lines = lines
        self._later = later
        self._is_misuse = lines[0].is_misuse
        self._suspects = _suspects(call, lines[0])
        self._was_the_codes = False

    def failure(self) -> Failure | None:
        if self._suspects[-1].is_a_viewer() and not self._is_misuse:
            return None  # it looked for something that wasn't there
        if any(harm.is_harmful(one.text) for one in self._suspects):
            return None  # nobody is to be helped past that
        way = self._way()
        lines = most_telling(self._lines, way.call.marks if way else set())
        if not lines:
            return None
        failed = way.failed if way else self._suspects[-1]
        fix = self._fix(way) if way else None
        use = purposes.use_of(failed)
        failure = Failure(
            time=self._call.time,
            command=failed.text,
            shape=failed.shape(),
            error=_whole_words(lines[0].text),
            signs=tuple(sign for line in lines for sign in self._signs(line, failed, way)),
            subject=_head(failed, lines[0]) if _is_generic(failed, lines[0]) else "",
            purpose=use.purpose if use else "",
            core=failed.words[: use.length] if use else (),
            is_misuse=self._is_misuse,
            unsandboxed=self._call.unsandboxed,
            was_the_codes=self._was_the_codes,
        )
        if not (way and fix):
            return failure
        used = [step for step in way.steps if self._tidied(step.text) in fix.steps]
        if fix.worked:
            used.append(way.worked)
        return failure._replace(
            fix=fix, fix_shapes=tuple(one.shape() for one in used), in_tool=self._is_in_tool(way)
        )

    def _way(self) -> _Way | None:
        """The first later call that does the same and succeeds."""
        between: list[Segment] = []
        got_past: _Way | None = None  # it failed too, for another reason
        has_edited = False
        count = 0
        for call in self._later:
            if call is None:
                has_edited = True
                continue
            count += 1
            if count > _REACH_OF_A_RERUN:
                break
            if got_past and call.succeeded and _has(call, got_past.worked):
                return got_past._replace(call=call)
            way = self._way_in(call, between, count)
            is_gone = way is not None and self._lines[0].mark not in call.marks
            if way and has_edited and not self._is_clear_despite_edits(way):
                if call.succeeded and _is_a_rerun(way):
                    self._was_the_codes = True
                    return None
            elif way and call.succeeded and (is_gone or len(self._lines) > 1):
                return way
            elif way and is_gone and call.failed:
                got_past = got_past or way
            elif way and _is_a_rerun(way):
                between = []  # those didn't help
            elif _changes_files(call):
                has_edited = True
            elif call.succeeded:
                between += _as_steps(call)
        return None

    def _is_clear_despite_edits(self, way: _Way) -> bool:
        """Nobody puts "uv run" before a command to mend the code."""
        return self._is_misuse or (_wraps(way.worked, way.failed) and not self._call.judges_the_code())

    def _way_in(self, call: Call, between: list[Segment], distance: int) -> _Way | None:
        earlier = {one.text for one in self._call.segments}
        if all(_has(call, one) for one in self._suspects):
            failed = self._suspects[-1]
            position = [one.all_words for one in call.segments].index(failed.all_words)
            first = [
                one for one in call.segments[:position] if one.text not in earlier and not one.only_looks()
            ]
            # After a long search, most of what was run has only been looking for the cause.
            steps = [
                one
                for one in between + first
                if distance <= _AT_ONCE or one.program == failed.program or re.search(_SETS_UP, one.text)
            ]
            steps = [one for one in steps if re.search(_SETS_UP, one.text)] or steps
            return _Way(failed, call.segments[position], call, steps[-_MOST_STEPS:])
        if distance > _REACH:
            return None
        pairs = [
            (self._likeness(failed, other, call), failed, other)
            for failed in self._suspects
            for other in call.segments
            if not (_has(self._call, other) or _has(call, failed))
        ]
        if not any(likeness for likeness, _, _ in pairs):
            return None
        _, failed, worked = max(pairs, key=lambda pair: pair[0])
        first = [one for one in call.segments[: call.segments.index(worked)] if one.text not in earlier]
        set_up = [one for one in between + first if re.search(_SETS_UP, one.text) and not one.only_looks()]
        return _Way(failed, worked, call, set_up[-1:])

    def _likeness(self, failed: Segment, other: Segment, call: Call) -> float:
        """How surely ``other`` does what ``failed`` was to do; 0 if it doesn't."""
        if failed.is_piped or other.is_piped:
            return float(failed.is_piped and other.is_piped and self._takes_its_place(failed, other, call))
        if (other.only_looks() and not failed.only_looks()) or ("--help" in other.arguments):
            return 0.0
        use, other_use = purposes.use_of(failed), purposes.use_of(other)
        is_wrapped = _wraps(other, failed)
        if use and not (other_use.purpose in (use.purpose, purposes.CHECK) if other_use else is_wrapped):
            return 0.0
        program = set(failure_signs.pieces(failed.program))
        blamed = self._lines[0].words - STOCK_WORDS
        wanted = (failed.pieces - program - blamed) or (failed.pieces - program) or program
        carried = len(wanted & other.pieces) / max(len(wanted), 1)
        if use and other_use and use.purpose == other_use.purpose:
            if re.search(_CHANGES_FILES, other.text) and not re.search(_CHANGES_FILES, failed.text):
                return 0.0
            if failed.program != other.program:
                return max(carried, _CARRIED_OVER)
        if failed.program == other.program and _has_same_verbs(failed, other):
            had_nothing_else = failed.pieces <= program | self._lines[0].words
            if self._is_misuse and (had_nothing_else or set(other.all_words) < set(failed.all_words)):
                return 1.0
            return carried * (carried >= (_CARRIED_BY_THE_SAME_VERB if failed.verbs else _CARRIED_OVER))
        # Another subcommand has to have been given the same thing to work on.
        subject = set(failure_signs.pieces(" ".join(failed.arguments[len(failed.verbs) :])))
        has_same_subject = (
            bool(subject) and len(wanted) >= _WORDS_OF_A_SUBJECT and failed.program == other.program
        )
        if is_wrapped or has_same_subject or self._is_misuse:
            return carried * (carried >= _CARRIED_OVER)
        return 0.0

    def _takes_its_place(self, failed: Segment, other: Segment, call: Call) -> bool:
        """Whether both come at the same place of a pipe that reads the same thing."""
        position = self._call.segments.index(failed)
        if not position or call.segments.index(other) != position:
            return False
        source, other_source = self._call.segments[position - 1], call.segments[position - 1]
        is_left_out = other.program != failed.program and other.program in ("head", "tail", "grep", "wc")
        return source.shape() == other_source.shape() and not is_left_out

    def _fix(self, way: _Way) -> Fix | None:
        left_the_sandbox = way.call.unsandboxed and not self._call.unsandboxed
        is_another = not _is_a_rerun(way) and self._is_a_real_change(way)
        steps = [] if left_the_sandbox and not is_another else way.steps
        if not (is_another or left_the_sandbox or steps):
            return None  # it was only tried again
        if not (is_another or left_the_sandbox) and self._call.judges_the_code():
            steps = [step for step in steps if re.search(_SETS_UP, step.text)]
            if not steps:
                return None
        offered = [*steps, way.worked] if is_another else steps
        if self._did_harm(way) or any(re.search(_SCRATCH_FILE, one.text) for one in offered):
            return None
        return Fix(
            failed=self._tidied(_in_folder(way.failed, way.worked)),
            steps=tuple(self._tidied(step.text) for step in steps),
            worked=self._tidied(_in_folder(way.worked, way.failed)) if is_another else "",
            unsandboxed=left_the_sandbox,
            time=way.call.time,
        )

    def _tidied(self, command: str) -> str:
        """ "git -C ." is "git", unless that flag is the trap."""
        return command if self._is_misuse else command.replace(" -C . ", " ")

    def _did_harm(self, way: _Way) -> bool:
        """Whether anything on the way was harmful. It may be what helped, even if it isn't quoted."""
        on_the_way = [call for call in self._later[: self._later.index(way.call)] if call and call.succeeded]
        lines = [way.call.line]
        if _is_a_rerun(way) or way.steps:
            lines += [call.line for call in on_the_way]
        return any(harm.is_harmful(_without_messages(line)) for line in lines)

    def _is_a_real_change(self, way: _Way) -> bool:
        """Mending a typing slip, or running less, teaches nothing."""
        failed, worked = way.failed, way.worked
        if failed.all_words == worked.all_words:
            return True  # in another folder
        changed = set(failed.all_words) ^ set(worked.all_words)
        if changed and changed <= _ONLY_SAY_MORE and not self._is_misuse:
            return False
        if re.search(_NAMES_A_MISSING_FILE, self._lines[0].text) and not _wraps(worked, failed):
            return False
        if self._call.judges_the_code() and not self._is_misuse:
            # Where tests or a linter have run, any further argument may only have silenced them.
            return _has_no_further_arguments(worked, failed)
        if failed.shape() != worked.shape() and (
            self._is_misuse or _without_top(failed) != _without_top(worked)
        ):
            return _selection(worked) <= _selection(failed) or not _is_a_test(failed) or self._is_misuse
        is_rearranged = _paths(failed) != _paths(worked) and _pieces_of_paths(worked) <= _pieces_of_paths(
            failed
        )
        return is_rearranged or _settings(failed) != _settings(worked)

    def _signs(self, line: KeyLine, failed: Segment, way: _Way | None) -> list[Sign]:
        typed = set(failure_signs.pieces(self._call.line))
        program = " ".join(sorted(failure_signs.word_marks(_head(failed, line))))
        signs = [Sign(line.mark, program, is_telling=len(line.words - STOCK_WORDS - typed) > 1)]
        repeated = (line.words & typed) - STOCK_WORDS
        # If the fix kept the words that the error repeats, they weren't the cause, and others may take their place.
        if (
            way
            and repeated
            and repeated <= way.worked.pieces
            and not line.is_misuse
            and line.words - typed - STOCK_WORDS
        ):
            signs.append(Sign(failure_signs.blank_mark_of(set(line.words), typed), program, is_telling=False))
        return signs

    def _is_in_tool(self, way: _Way) -> bool:
        """Whether nothing of this project's is to blame, or takes part in the fix."""
        is_projects = way.failed.program in purposes.RUNNERS or is_a_path(way.failed.words[0])
        if way.failed.program == "docker" and "daemon" in self._lines[0].words:
            is_projects = False
        is_pythons = way.failed.program.startswith("python") and bool(
            re.search(_IS_ABSENT, self._lines[0].text)
        )
        if (is_projects and not is_pythons) or way.failed.folder != way.worked.folder:
            return False
        dropped = way.failed.pieces - way.worked.pieces - STOCK_WORDS
        if not self._is_misuse and dropped & self._lines[0].words:
            return False  # it named something that this project lacks, such as a label
        added = [word for word in way.worked.words if word not in way.failed.words]
        if way.failed.shape() == way.worked.shape() and not _is_a_rerun(way):
            return way.failed.pieces == way.worked.pieces  # only the quoting differs
        added += [word for step in way.steps for word in step.words]
        return not any(
            is_a_path(word) or (word in purposes.RUNNERS and not word.startswith("python")) for word in added
        )


def _suspects(call: Call, line: KeyLine) -> list[Segment]:
    """The commands of a line that may have failed: those that the error names, or else all that do work."""
    said = set(failure_signs.pieces(line.text)) - STOCK_WORDS
    flags = set(re.findall(r"(?<![\w-])--?[A-Za-z][\w-]*", line.text))
    named = [one for one in call.segments if one.program in said or not flags.isdisjoint(one.arguments)]
    unpiped = [one for one in call.segments if not one.is_piped and one.program != "echo"]
    suspects = named or call.working() or unpiped or call.segments
    shared = [len(one.pieces & said) for one in suspects]
    most = max(shared)
    return [one for one, count in zip(suspects, shared, strict=True) if count == most][-_MOST_SUSPECTS:]


def _is_generic(failed: Segment, line: KeyLine) -> bool:
    """Whether the error is like "gh: Not Found", which says nothing of its cause."""
    return line.words <= STOCK_WORDS | set(failure_signs.pieces(failed.program)) and not re.search(
        _IS_ABSENT, line.text
    )


def _head(failed: Segment, line: KeyLine) -> str:
    """What another command has to have, for the same error to have the same cause. The less the error says, the more."""
    if re.search(_IS_ABSENT, line.text):  # it may be a wrapper that is missing, such as "timeout"
        return " ".join(sorted((line.words - STOCK_WORDS) & failed.pieces)) or failed.program
    if failed.is_a_viewer():
        return failed.program
    flags = [
        word.partition("=")[0]
        for word in failed.arguments
        if word.startswith("-") and _is_generic(failed, line)
    ]
    return " ".join([failed.program, failed.verb, *sorted(set(flags))])


def _has_same_verbs(segment: Segment, other: Segment) -> bool:
    """A second word may be a subcommand, as in "gh pr diff", or an argument, as in "git checkout main"."""
    if not (segment.verbs and other.verbs):  # a flag may have been put before it, or taken away
        return set(segment.verbs) <= set(other.arguments) and set(other.verbs) <= set(segment.arguments)
    return all(verb == same for verb, same in zip(segment.verbs, other.verbs, strict=False))


def _wraps(outer: Segment, inner: Segment) -> bool:
    """Whether it has another program run the same one."""
    names_it = set(failure_signs.pieces(inner.program)) <= outer.pieces
    return outer.program != inner.program and names_it and set(inner.verbs) <= set(outer.all_words)


def _has(call: Call, segment: Segment) -> bool:
    return any(one.all_words == segment.all_words for one in call.segments)


def _is_a_rerun(way: _Way) -> bool:
    is_moved = bool(way.worked.folder) and way.failed.folder != way.worked.folder
    return way.failed.all_words == way.worked.all_words and not (is_moved and _is_below(way.worked.folder))


def _is_below(folder: str) -> bool:
    return bool(folder) and not folder.startswith(("/", "~", "..", "$"))


def _in_folder(segment: Segment, other: Segment) -> str:
    if _is_below(segment.folder) and segment.folder != other.folder:
        return f"cd {segment.folder} && {segment.text_beside(other)}"
    return segment.text_beside(other)


def _has_no_further_arguments(worked: Segment, failed: Segment) -> bool:
    """It may have a variable or a program before it, or be the project's script for the same."""
    use, failed_use = purposes.use_of(worked), purposes.use_of(failed)
    arguments = worked.all_words[use.length :] if use else worked.arguments
    own = failed.all_words[failed_use.length :] if failed_use else failed.arguments
    is_the_same_command = (
        bool(use and failed_use) and failed.words[0] == worked.words[0] and failed.verbs == worked.verbs
    )
    return set(arguments) <= set(own) and not is_the_same_command


def _is_a_test(segment: Segment) -> bool:
    use = purposes.use_of(segment)
    return use is not None and use.purpose == purposes.TEST


def _settings(segment: Segment) -> set[str]:
    """The values of its flags, such as a version or a port, but for texts and what chooses tests."""
    values = {
        value
        for flag, value in pairwise(segment.arguments)
        if flag.startswith("-") and not value.startswith("-")
    }
    settings = {value for value in values if not is_a_path(value) and ("=" in value or value[0].isdigit())}
    return settings - _selection(segment)


def _without_top(segment: Segment) -> str:
    return segment.shape().replace(" -C PATH", "")


def _paths(segment: Segment) -> list[str]:
    return [re.sub(r"\d+", "0", word) for word in segment.arguments if is_a_path(word)]


def _pieces_of_paths(segment: Segment) -> set[str]:
    return set(failure_signs.pieces(" ".join(_paths(segment))))


def _selection(segment: Segment) -> set[str]:
    """The words that choose which tests are run."""
    chosen = {
        word
        for word in segment.arguments
        if is_a_path(word) or word.partition("=")[0] in purposes.SELECTING_FLAGS
    }
    return chosen | {value for flag, value in pairwise(segment.arguments) if flag in purposes.SELECTING_FLAGS}


def _changes_files(call: Call) -> bool:
    if re.search(_CHANGES_FILES, call.line[:2000]) or any(one.writes for one in call.segments):
        return True
    uses = map(purposes.use_of, call.segments)
    return any(use and use.purpose == purposes.FORMAT for use in uses)


def _as_steps(call: Call) -> list[Segment]:
    """Its commands that may have changed something for the next. A check doesn't."""
    steps = []
    for segment in call.working():
        use = purposes.use_of(segment)
        if segment.program in _ASKING or f"{segment.program} {segment.verb}" in _NO_STEPS:
            continue
        if not use or use.purpose in (purposes.BUILD, purposes.RUN):
            steps.append(segment)
    return steps


def _whole_words(line: str) -> str:
    """Part of a hidden name would no longer be masked."""
    return line if len(line) <= _LONGEST_ERROR else line[:_LONGEST_ERROR].rpartition(" ")[0]


def _without_messages(line: str) -> str:
    """A commit's message may speak of anything."""
    return re.sub(
        r"""(?s)(?:-m|--message|--body|--title|body=)\s*(?:"\$\(cat <<.*?\n\s*\)"|"[^"]*"|'[^']*')""",
        " ",
        line[:20_000],
    )
