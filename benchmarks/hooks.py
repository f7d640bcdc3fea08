"""The installed hook as a whole process, on the six real histories in one home, and on ten times as much.

The baseline is ``python -IS -c pass`` with the same Python. Both it and the hook are run through ``/bin/sh -c``, as
the agent runs a hook. Each call opens a new conversation. A row is the mean over its cases, each at its median time.
"""

import json
import re
import sqlite3
import statistics
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from itertools import islice, zip_longest
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness import Bench, Cost, medians
from benchmarks.histories import tools
from byheart import log
from byheart.api import trace
from byheart.locations import Locations

_COPIES = 10
_GROWTH = 1.3  # the most that a row may cost with that many
_ROUNDS = 7
_MOST_CASES = 12  # of a row
_FEWEST_CASES = 4
_MOST_BORROWED = 12  # prompts or failures that a project gets from the others
_FEWEST_WORDS = 8  # of an ordinary prompt
_MOST_MEGABYTES = 25
_CARD = "byheart: recognised"
_PATIENCE = 30  # seconds
_UUID_START = re.compile(rb"\b[0-9a-f]{2}(?=[0-9a-f]{6}-[0-9a-f]{4}-)")
_CALL_ID = re.compile(rb'(?<=")(?:toolu|msg|req|call)_(?=[0-9A-Za-z]{20})')


class Case(NamedTuple):
    folder: str  # from the home
    event: str
    fields: dict[str, object]


class Row(NamedTuple):
    name: str
    at_most: float | None
    sign: str  # that the reply has; empty if there is to be no reply
    cases: list[Case]

    def fits(self, reply: str) -> bool:
        return self.sign in reply if self.sign else not reply


def run(bench: Bench) -> None:
    home, tenfold = bench.home("histories"), bench.home("histories, ten times")
    lay_out(home, copies=1)
    rows = rows_of(home)
    lay_out(tenfold, copies=_COPIES)
    for place in (home, tenfold):
        bench.run(place, bench.byheart, "setup", "--yes")
    _check_growth(home, tenfold)
    for row in rows:
        _measure(bench, row, home, tenfold)


def lay_out(home: Path, copies: int) -> None:
    """Every project gets each of its conversations that many times, under new ids.

    The copies keep their times: a prompt that is repeated at other times is taken for a program's, and left out.
    """
    histories, _ = tools()
    for name in histories.names():
        histories.lay_out(name, home)
    for path in list(home.glob(".*/**/*.json*")):
        original = path.read_bytes()
        for number in range(1, copies):
            shifted = partial(_shifted, by=number)
            copy = _CALL_ID.sub(rb"\g<0>%d" % number, _UUID_START.sub(shifted, original))
            name = _UUID_START.sub(shifted, path.name.encode()).decode()
            if name == path.name:  # Gemini CLI's have only the start of an id
                name = f"{path.stem}{number}{path.suffix}"
            path.with_name(name).write_bytes(copy)


def _shifted(digits: re.Match[bytes], by: int) -> bytes:
    return b"%02x" % ((int(digits[0], 16) + by) % 256)


def _check_growth(home: Path, tenfold: Path) -> None:
    """Copies that byheart saw through would leave the look-up with no more to do."""
    for few, many in zip(_passage_counts(home), _passage_counts(tenfold), strict=True):
        assert many > 0.9 * _COPIES * few, f"{few} passages have become only {many}"


def _passage_counts(home: Path) -> list[int]:
    with closing(sqlite3.connect(home / ".byheart/cache/passages.db")) as db:
        return sorted(entered for (entered,) in db.execute("SELECT entered FROM project WHERE uid != ''"))


def rows_of(home: Path) -> list[Row]:
    """Each row with the cases that may belong to it, the projects taking turns."""
    histories, score = tools()
    real = score.typed_and_failed(home)
    projects = []
    for number, name in enumerate(histories.names()):
        labels = json.loads((histories.DATA / f"{name}.labels.json").read_text(encoding="utf-8"))
        projects.append(_Project(name, labels, real, number))

    def row(name: str, at_most: float | None, sign: str, cases_of: Callable[[_Project], list[Case]]) -> Row:
        turns = zip_longest(*map(cases_of, projects))
        return Row(name, at_most, sign, [case for turn in turns for case in turn if case])

    return [
        row("A prompt that gets a card", 2.2, _CARD, _Project.naming_it),
        row("An ordinary prompt", 3, "", _Project.ordinary_prompts),
        row("A prompt that recalls passages", 4, "Evidence from earlier work", _Project.questions),
        row("A question about a time", 4, "The work of that time", _Project.questions_about_a_time),
        row("A handoff", 4, "Where work stopped", _Project.handoffs),
        row("A question that finds nothing", None, "No passage of", _Project.unanswerable_questions),
        row("Before a tool", 1.6, "", _Project.tool_calls),
        row("After a tool that succeeded", 1.6, "", _Project.successes),
        row("After a new failure", 2.5, "", _Project.new_failures),
        row("After a known failure", 2.5, "what worked", _Project.known_failures),
    ]


class _Project:
    """Makes one project's cases, from its labels and from what was really typed and run in all the histories."""

    def __init__(self, name: str, labels: dict, real: dict, number: int) -> None:
        self._name = name
        self._folder = f"code/{name}"
        self._labels = labels
        self._typed = _spread(real["prompts"], number)
        self._failed = _spread(real["failures"], number)

    def naming_it(self) -> list[Case]:
        prompts = [f"What do you know about {self._name}?", f"remind me what {self._name} is"]
        return [Case("", "UserPromptSubmit", {"prompt": prompt}) for prompt in prompts]

    def ordinary_prompts(self) -> list[Case]:
        """A prompt such as "commit and push" isn't looked up, and would flatter the row."""
        typed = [prompt for prompt in self._typed if len(prompt.split()) >= _FEWEST_WORDS]
        return self._prompts([*self._labelled("silent")[:1], *typed])

    def questions(self) -> list[Case]:
        turns = zip_longest(*map(self._labelled, ("why", "error", "what", "how", "file", "task")))
        return self._prompts([prompt for turn in turns for prompt in turn if prompt])

    def questions_about_a_time(self) -> list[Case]:
        return self._prompts(self._labelled("time"))

    def handoffs(self) -> list[Case]:
        return self._prompts(["Where were we?", "pick up where we left off"])

    def unanswerable_questions(self) -> list[Case]:
        return self._prompts(self._labelled("silent"))

    def tool_calls(self) -> list[Case]:
        edit = {"tool_name": "Edit", "tool_input": {"file_path": f"~/{self._folder}/README.md"}}
        commands = [self._call("PreToolUse", command) for command, _ in self._failed]
        return [*commands[:1], Case(self._folder, "PreToolUse", edit)]

    def successes(self) -> list[Case]:
        response = {"stdout": "compiled a file\n" * 50, "stderr": "", "interrupted": False}
        return [self._call("PostToolUse", command, tool_response=response) for command, _ in self._failed]

    def new_failures(self) -> list[Case]:
        return [self._failure(command, output) for command, output in self._failed]

    def known_failures(self) -> list[Case]:
        return [self._failure(trap["command"], trap["output"]) for trap in self._labels["traps"]]

    def _labelled(self, kind: str) -> list[str]:
        return [label["prompt"] for label in self._labels["prompts"] if label["kind"] == kind]

    def _prompts(self, prompts: list[str]) -> list[Case]:
        return [Case(self._folder, "UserPromptSubmit", {"prompt": prompt}) for prompt in prompts]

    def _failure(self, command: str, output: str) -> Case:
        return self._call("PostToolUseFailure", command, error=f"Exit code 1\n{output}")

    def _call(self, event: str, command: str, **result: object) -> Case:
        return Case(self._folder, event, {"tool_name": "Bash", "tool_input": {"command": command}, **result})


def _spread(items: list, start: int) -> list:
    return items[start :: len(items) // _MOST_BORROWED]


def _measure(bench: Bench, row: Row, home: Path, tenfold: Path) -> None:
    # The labels say what ought to come back. Only the cases that really get it are timed.
    fitting = (
        case
        for case in row.cases
        if all(row.fits(_call(bench, place, case).output) for place in (home, tenfold))
    )
    cases = list(islice(fitting, _MOST_CASES))
    assert len(cases) >= _FEWEST_CASES, f"{row.name}: only {len(cases)} cases get that"

    def checked(place: Path, case: Case) -> Cost:
        cost = _call(bench, place, case)
        assert row.fits(cost.output), f"{row.name}: {cost.output}"
        return cost

    ratios, growths, costs = [], [], []
    for case in cases:
        baseline, few, many = medians(
            _ROUNDS,
            partial(bench.baseline, home),
            partial(checked, home, case),
            partial(checked, tenfold, case),
        )
        ratios.append(few.seconds / baseline.seconds)
        growths.append(many.seconds / few.seconds)
        costs.append(few)
    for place in (home, tenfold):
        assert not (place / ".byheart/log/errors.log").exists(), "the hook was silent because it failed"
    milliseconds = 1000 * statistics.mean(cost.seconds for cost in costs)
    detail = f"{milliseconds:.0f} ms; {len(cases)} cases, the worst {max(ratios):.2f}"
    bench.report(f"{row.name} / python -IS -c pass", statistics.mean(ratios), row.at_most, detail=detail)
    most_growth = _GROWTH if row.at_most else None
    detail = f"the worst {max(growths):.2f}"
    bench.report("  at ten times the history / at once", statistics.mean(growths), most_growth, detail=detail)
    if row.sign == _CARD:
        bench.report("  peak memory, MB", max(cost.megabytes for cost in costs), _MOST_MEGABYTES)


def _call(bench: Bench, home: Path, case: Case) -> Cost:
    """Run the hook. After a card it starts a process, which must not run beside the next measurement."""
    fields = json.loads(json.dumps(case.fields).replace('"~/', f'"{home}/'))
    cost = bench.hook_at(case.event, home, home / case.folder, **fields)
    if _CARD in cost.output:
        _wait_for_prepared_episodes(home)
    return cost


def _wait_for_prepared_episodes(home: Path) -> None:
    if "being prepared" not in log.lines(Locations(str(home / ".byheart")), trace.LOG)[-1]:
        return
    deadline = time.monotonic() + _PATIENCE
    while not (prepared := list(home.glob(".byheart/cache/conversations/*.prepared"))):
        assert time.monotonic() < deadline, "no episodes were prepared"
        time.sleep(0.02)
    prepared[0].unlink()
    time.sleep(0.02)  # it is only ending now
