"""Running cases through the matcher, and scoring correctness, shape and latency together."""

import math
import time
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from byheart.api.results import described, sentence
from byheart.cards import frame
from byheart.cards.composing import CARD_TOKENS
from byheart.cards.start import with_cards
from byheart.evaluation.cases import Case
from byheart.index.reader import View
from byheart.recognition.matcher import Match, match
from byheart.text.budget import tokens
from byheart.text.spelling import fold

_STAGES = ("recognition", "sentence", "cards", "total")
_SHAPES = ("sentence first", "identity", "status", "path", "context", "within budget")


class Tally:
    """How many of each kind passed, of how many."""

    def __init__(self, kinds: tuple[str, ...] = ()) -> None:
        self._passed: Counter[str] = Counter()
        self._of = Counter(dict.fromkeys(kinds, 0))

    def add(self, kind: str, passed: bool) -> None:
        self._passed[kind] += passed
        self._of[kind] += 1

    def share(self) -> float | None:
        return round(self._passed.total() / self._of.total(), 4) if self._of.total() else None

    def as_json(self) -> dict[str, dict[str, int]]:
        return {kind: {"passed": self._passed[kind], "of": of} for kind, of in self._of.items()}


def score(cases: list[Case], view_from: Callable[[str], View]) -> dict[str, Any]:
    """``view_from`` gives the view from a case's folder."""
    right, shape = Tally(), Tally(_SHAPES)
    times: dict[str, list[float]] = {stage: [] for stage in _STAGES}
    wrong = []
    for case in cases:
        view = view_from(case.cwd)
        marks = [time.perf_counter()]
        matches = match(view, case.prompt).matches
        marks.append(time.perf_counter())
        said = sentence([described(each) for each in matches])
        marks.append(time.perf_counter())
        text, shown = with_cards(matches)
        marks.append(time.perf_counter())
        for stage, start, end in zip(_STAGES, (*marks[:3], marks[0]), (*marks[1:], marks[3]), strict=True):
            times[stage].append((end - start) * 1000)

        got = [each.card.name for each in matches]
        is_right = set(map(fold, got)) == set(map(fold, case.expect))
        right.add(case.kind, is_right)
        if not is_right:
            wrong.append({"kind": case.kind, "prompt": case.prompt, "expect": list(case.expect), "got": got})
        for check, passed in _shape(said, text, shown):
            shape.add(check, passed)
    return {
        "cases": len(cases),
        "accuracy": right.share(),
        "by_kind": right.as_json(),
        "wrong": wrong,
        "shape": shape.share(),
        "by_shape": shape.as_json(),
        "latency_ms": {
            stage: {"p50": _percentile(each, 0.5), "p95": _percentile(each, 0.95)}
            for stage, each in times.items()
        },
    }


def _shape(said: str, text: str, shown: list[Match]) -> Iterator[tuple[str, bool]]:
    if shown:
        # The sentence is made before any card, and has to name what the cards will.
        yield "sentence first", all(fold(each.card.name) in fold(said) for each in shown)
        yield (
            "within budget",
            len(text) <= frame.MAX_CHARACTERS
            and all(tokens(each.card.text) <= CARD_TOKENS for each in shown),
        )
    for each in shown:
        heading, *lines = each.card.text.split("\n")
        yield "identity", any(line.startswith("What: ") for line in lines)
        yield "status", any(word in heading for word in ("active", "dormant", "archived"))
        # A manifest's row has no folder and no history, so nothing of the kind can be missing from its card.
        if each.card.details.path:
            yield "path", any(line.startswith("Where: ") for line in lines)
            yield (
                "context",
                any(line.startswith(("Note: ", "Last conversation: ", "Milestones: ")) for line in lines),
            )


def _percentile(values: list[float], share: float) -> float | None:
    return round(sorted(values)[math.ceil(share * len(values)) - 1], 3) if values else None
