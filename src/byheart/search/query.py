"""What a search is for. Any string is a query: nothing in it is syntax."""

from datetime import date
from typing import NamedTuple

from byheart.search import dates
from byheart.text import grammar
from byheart.text.terms import analyse, terms, words
from byheart.text.word_frequency import WORDS

_MOST_CHARACTERS = 2000
_MOST_TERMS = 40
_WHOLE_WEIGHT = 1.0
_PART_WEIGHT = 0.5  # of an identifier's part

_VAGUE_WORDS = (
    "him all else other own same very much most it's i'm i've kind type sort thing something anything"
)
_COUNTING_WORDS = "first last two three once next"
STOP_TERMS = frozenset(terms(" ".join(grammar.FUNCTION_WORDS)) + terms(_VAGUE_WORDS)).difference(
    terms(_COUNTING_WORDS)
)


class Query(NamedTuple):
    text: str
    weights: dict[str, float]  # of each term, in the order typed
    spans: list[tuple[int, int]]  # the times that it names, in milliseconds
    telling: dict[str, float]  # how much each term says, by how rare its word is in the language


def parse(text: str, ignored: frozenset[str] = frozenset()) -> Query:
    """Make a query of any text, without its stop words and the ``ignored`` terms.

    A query of stop words alone keeps them, unless it names a time or some terms are to be ignored.
    """
    text = text[:_MOST_CHARACTERS]
    periods, rest = dates.find(text, date.today())
    weights: dict[str, float] = {}
    telling: dict[str, float] = {}
    for word in words(rest):
        wholes, parts = analyse(word)
        for part in parts:
            if len(part) > 1 or part.isascii():  # a lone CJK character would match nearly everything
                weights.setdefault(part, _PART_WEIGHT)
        for whole in wholes:
            weights[whole] = _WHOLE_WEIGHT
            telling[whole] = _how_telling(word)
    kept = [term for term in weights if term not in STOP_TERMS and term not in ignored]
    if not (kept or periods or ignored):
        kept = list(weights)
    kept = kept[:_MOST_TERMS]
    return Query(
        text=text,
        weights={term: weights[term] for term in kept},
        spans=[period.milliseconds() for period in periods],
        telling={term: telling.get(term, _PART_WEIGHT) for term in kept},
    )


def _how_telling(word: str) -> float:
    """From 0.7 for the commonest words to 3.2 for rare and unknown ones."""
    return min(max(6.2 - WORDS[word.lower()].zipf, 0.7), 3.2)
