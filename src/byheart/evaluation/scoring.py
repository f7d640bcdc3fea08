"""Running cases through the matcher, and scoring correctness, shape and latency together."""

import math
import time
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from byheart.api.answering import Answer, Conversation, answer_prompt
from byheart.api.results import sentence
from byheart.cards import frame
from byheart.cards.card import CONVERSATION, MILESTONES, NOTE, THREAD, WHERE
from byheart.cards.composing import CARD_TOKENS
from byheart.evaluation.cases import Case
from byheart.evaluation.weak_cards import doubt_about_description
from byheart.index.reader import View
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
        conversation = Conversation()
        answer = answer_prompt(view, case.prompt, conversation=conversation)
        answered = time.perf_counter()
        said = sentence(answer.matches)
        finished = time.perf_counter()
        trace = conversation.trace
        times["recognition"].append(trace.milliseconds("recognition"))
        times["sentence"].append((finished - answered) * 1000)
        times["cards"].append(trace.milliseconds("cards"))
        times["total"].append((finished - trace.started) * 1000)

        got = [match.card.name for match in answer.matches]
        is_right = set(map(fold, got)) == set(map(fold, case.expect))
        right.add(case.kind, is_right)
        if not is_right:
            wrong.append({"kind": case.kind, "prompt": case.prompt, "expect": list(case.expect), "got": got})
        for check, passed in _shape(view, said, answer):
            shape.add(check, passed)
    return {
        "cases": len(cases),
        "accuracy": right.share(),
        "by_kind": right.as_json(),
        "wrong": wrong,
        "shape": shape.share(),
        "by_shape": shape.as_json(),
        "latency_ms": {
            stage: {"p50": _percentile(taken, 0.5), "p95": _percentile(taken, 0.95)}
            for stage, taken in times.items()
        },
    }


def _shape(view: View, said: str, answer: Answer) -> Iterator[tuple[str, bool]]:
    """Each check of the answer's form, and whether it passed."""
    rows = [match.card for match in answer.shown]
    if rows:
        # The sentence has to name what the cards do.
        yield "sentence first", all(fold(row.name) in fold(said) for row in rows)
        cards_fit = all(tokens(row.text) <= CARD_TOKENS for row in rows)
        yield "within budget", cards_fit and len(answer.text) <= frame.MAX_CHARACTERS
    for row in rows:
        card = row.card
        heading = card.lines[0]
        yield "identity", not doubt_about_description(view, row)
        yield "status", any(row.details.status in part.text for part in heading.parts)
        # A manifest's row has no folder and no history, so nothing of the kind can be missing from its card.
        if row.details.path:
            yield "path", card.has(WHERE)
            yield "context", card.has(NOTE, CONVERSATION, THREAD, MILESTONES)


def _percentile(values: list[float], share: float) -> float | None:
    return round(sorted(values)[math.ceil(share * len(values)) - 1], 3) if values else None
