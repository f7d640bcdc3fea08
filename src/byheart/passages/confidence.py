"""How sure it is that a ranking has something for the prompt, as the logarithm of the odds.

The weights are a logistic regression on real histories: docs/benchmarks.md has the method.
"""

from math import log

from byheart.passages.ranking import Ranking

_BASE = -11.9
_EVIDENCE = 3.0  # for the logarithm of the weight of the words that the closest passage has
_RARE_WORDS = 0.9  # likewise, of how many of those are rare in the language
_MISSING = -0.9  # likewise, of the weight of those that it lacks
_BEST_SCORE = 0.65
_SAME_ERROR = 2.6
_NAMED_FILE = 1.0
_STRANGE_NAME = -1.7
_ASKING = 1.2
_REPLYING = -2.5
_FEW_WORDS = -1.0
_UNSPACED = 1.8  # such a word is weighed without knowing how rare it is

# In a short history few passages can bear one another out, which the weights above count on.
_QUESTION_TO_A_SHORT_HISTORY = 3.5
_SHORT_HISTORY = 40  # passages, at which half of that is left
_LEAST_COVERAGE = 0.55

# These are too seldom in the labels to be fitted.
_RULED_OUT = 5.5  # an order names something rare that the user has spoken against
_ONLY_A_FILE = 3.0  # the prompt is about nothing but a file that was changed
_USERS_WARNING = 1.5
_STRONGEST_WARNING = 2.5
_NAME_ZIPF = 3

_RARE_ZIPF = 4
_FOUND = 0.7  # a word's least credit
_FEWEST_WORDS = 3
_BEST_FEW = 5


def confidence(ranking: Ranking, *, asks_of_the_past: bool) -> float:
    cues, fits = ranking.cues, ranking.fits
    if not fits:
        return _BASE
    closest = max(fits, key=lambda fit: fit.closeness)
    files = [position for position, cue in enumerate(cues.words) if cue.marks]
    found = [cue for cue, credit in zip(cues.words, closest.credits, strict=True) if credit >= _FOUND]
    same_error = max([fit.error for fit in fits])
    is_a_fair_question = (
        bool(cues.asking or asks_of_the_past or same_error) and closest.closeness >= _LEAST_COVERAGE
    )
    shortness = _SHORT_HISTORY / (_SHORT_HISTORY + ranking.scope.size)
    return (
        _BASE
        + _EVIDENCE * log(1 + closest.evidence)
        + _RARE_WORDS * log(1 + sum([cue.zipf < _RARE_ZIPF for cue in found]))
        + _MISSING * log(1 + max(ranking.total - closest.evidence, 0))
        + _BEST_SCORE * fits[0].score
        + _SAME_ERROR * same_error
        + _NAMED_FILE
        * max([fit.credits[position] for fit in fits[:_BEST_FEW] for position in files], default=0)
        + _STRANGE_NAME * ranking.has_strange_name
        + _ASKING * cues.asking
        + _QUESTION_TO_A_SHORT_HISTORY * shortness * is_a_fair_question
        + _RULED_OUT * _is_ruled_out(ranking, shortness)
        + _ONLY_A_FILE * (ranking.has_changed_file and cues.subject_count <= _FEWEST_WORDS)
        + _REPLYING * cues.is_a_reply
        + _FEW_WORDS * (cues.subject_count < _FEWEST_WORDS)
        + _UNSPACED * sum([cue.is_unspaced for cue in cues.words]) / max(len(cues.words), 1)
    )


def _is_ruled_out(ranking: Ranking, shortness: float) -> float:
    """From 0 to 1. In a short history, the agent's own "that didn't work" is enough."""
    if ranking.cues.asking or ranking.cues.count > _FEWEST_WORDS * 2:
        return 0
    names = [position for position, cue in enumerate(ranking.cues.words) if cue.zipf < _NAME_ZIPF]
    naming = [fit for fit in ranking.fits if any(fit.credits[position] == 1 for position in names)]
    strongest = max([fit.warning for fit in naming], default=0)
    if strongest >= _USERS_WARNING:
        return strongest / _STRONGEST_WARNING
    return (
        shortness
        * _USERS_WARNING
        / _STRONGEST_WARNING
        * any(fit.warning >= 1 and fit.closeness >= _LEAST_COVERAGE for fit in ranking.fits)
    )
