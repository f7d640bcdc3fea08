"""Letting a search gain from the ranking of passages, which knows closing answers from narration."""

from collections.abc import Callable
from math import exp

from byheart.passages.cues import Cues
from byheart.passages.ranking import Fit, Ranking
from byheart.passages.reading import Passages
from byheart.search.postings import Postings
from byheart.search.ranking import Ranked, Scope

_MOST_LIFT = 0.2  # of the best word score
_SPREAD = 2.0  # of passages' scores, over which the lift falls to a third


def lifted(passages: Passages, text: str, ranked: Ranked, index: Postings, scope: Scope) -> Ranked:
    """The word scores, with the messages lifted that hold the best passages for a query's ``text``."""
    cues = Cues(text)
    if len(cues.words) < 2 or not ranked.scores:  # one word fits every passage that has it alike
        return ranked
    fits = Ranking(passages.db, cues, passages.everywhere(), _within(passages, scope)).fits
    best_scores = {fit.message: fit.score for fit in reversed(fits)}
    most = _MOST_LIFT * max(ranked.scores.values())
    scores = dict(ranked.scores)
    for message, position in index.positions(list(best_scores)).items():
        if position in scores:
            scores[position] += most * exp((best_scores[message] - fits[0].score) / _SPREAD)
    return ranked._replace(scores=scores)


def _within(passages: Passages, scope: Scope) -> Callable[[list[Fit]], list[Fit]]:
    only = None if scope.only is None else set(scope.only)
    return lambda fits: [
        fit for fit in passages.visible(fits) if fit.message and (only is None or fit.conversation in only)
    ]
