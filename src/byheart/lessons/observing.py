"""What one conversation shows, before it is compared with others."""

import json
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from byheart.archive.conversations import StoredMessage
from byheart.lessons import harm, purposes, recoveries, remarks
from byheart.lessons.calls import Call, was_run
from byheart.lessons.command_lines import ELLIPSIS
from byheart.lessons.recoveries import Failure
from byheart.lessons.remarks import Remark
from byheart.model import Fix, Kind, Sign

_MOST_KEPT = 200  # of each kind
_ACTIVATES = r"(?:source|\.) \S*activate|(?:conda|mamba|micromamba) activate \S+|(?:nvm|fnm) use.*"


class Run(NamedTuple):
    """A command with a purpose, which succeeded."""

    time: int
    times: int
    words: tuple[str, ...]
    folder: str
    purpose: str
    length: int  # like the next two, see ``purposes.Use``
    runner: str
    name: str


class Observed(NamedTuple):
    """It is stored as a JSON array."""

    runs: list[Run]
    failures: list[Failure]
    successes: dict[str, int]  # when a command of each shape last succeeded, in the sandbox if there is one
    remarks: list[Remark]

    def to_stored(self) -> str:
        return json.dumps(self)

    @classmethod
    def from_stored(cls, text: str) -> "Observed":
        runs, failures, successes, said = json.loads(text)
        return cls(
            [Run._make(run)._replace(words=tuple(run[2])) for run in runs],
            [_failure(stored) for stored in failures],
            successes,
            [Remark._make(remark) for remark in said],
        )


def observe(messages: Iterable[StoredMessage], top: str, own_words: remarks.OwnWords) -> Observed:
    """Read a conversation that took place in the folder ``top``."""
    listed = list(messages)
    said = remarks.find(listed, own_words)
    return observe_commands(steps_in(listed, top))._replace(remarks=said[-_MOST_KEPT:])


def observe_commands(steps: list[recoveries.Step]) -> Observed:
    succeeded = [call for call in steps if call and call.succeeded]
    successes = {
        segment.shape(): call.time
        for call in succeeded
        if not call.unsandboxed
        for segment in call.segments
        if segment.verb or not segment.only_looks()
    }
    return Observed(
        runs=_runs(succeeded)[-_MOST_KEPT:],
        failures=recoveries.failures(steps)[-_MOST_KEPT:],
        successes=dict(list(successes.items())[-_MOST_KEPT:]),
        remarks=[],
    )


def steps_in(messages: Iterable[StoredMessage], top: str) -> list[recoveries.Step]:
    steps: list[recoveries.Step] = []
    for message in messages:
        if message.kind == Kind.COMMAND and was_run(message):
            steps.append(Call(message, top))
        elif message.kind == Kind.EDIT and message.ok != 0 and steps and steps[-1]:
            steps.append(None)
    return steps


def _runs(calls: list[Call]) -> list[Run]:
    runs: dict[tuple[str, str], Run] = {}
    for call in calls:
        # Which side of "||" has succeeded isn't known.
        if any(segment.is_fallback and not segment.only_looks() for segment in call.segments):
            continue
        activation: tuple[str, ...] = ()
        for segment in call.segments:
            if re.fullmatch(_ACTIVATES, segment.text):
                activation = (*segment.words, "&&")
            use = purposes.use_of(segment)
            if use and not (harm.is_harmful(segment.text) or _is_an_experiment(segment.words[: use.length])):
                earlier = runs.pop((segment.folder, segment.text), None)
                times = earlier.times + 1 if earlier else 1
                use = use._replace(length=len(activation) + use.length)
                runs[segment.folder, segment.text] = Run(
                    call.time, times, activation + segment.words, segment.folder, *use
                )
    return list(runs.values())


def _is_an_experiment(core: tuple[str, ...]) -> bool:
    return any(ELLIPSIS in word or "/tmp/" in word for word in core)


def _failure(stored: list[Any]) -> Failure:
    failure = Failure._make(stored)
    return failure._replace(
        signs=tuple(map(Sign._make, failure.signs)),
        core=tuple(failure.core),
        despite=tuple(failure.despite),
        fix=Fix.from_stored(failure.fix) if failure.fix else None,
        fix_shapes=tuple(failure.fix_shapes),
    )
