"""What a search is for. Any string is a query: nothing in it is syntax."""

from datetime import date
from typing import NamedTuple

from byheart.search import dates
from byheart.search.terms import analyse, terms, words
from byheart.text import grammar
from byheart.text.word_frequency import WORDS

_MOST_CHARACTERS = 2000
_MOST_TERMS = 40
_PART = 0.5  # the weight of an identifier's part, beside the whole
STOP_TERMS = frozenset(
    terms(" ".join(grammar.FUNCTION_WORDS))
    + terms(
        "him all else other own same very much most it's i'm i've kind type sort thing something anything"
    )
) - frozenset(terms("first last two three once next"))


class Query(NamedTuple):
    text: str
    weights: dict[str, float]  # of each term, in the order typed
    spans: list[tuple[int, int]]  # the times that it names
    telling: dict[str, float]  # how much each term says, by how rare its word is in the language


def parse(text: str, ignored: frozenset[str] = frozenset()) -> Query:
    """``ignored`` are terms that say nothing here. Without any, a query of stop words alone keeps them."""
    text = text[:_MOST_CHARACTERS]
    periods, rest = dates.find(text, date.today())
    weights: dict[str, float] = {}
    rarity: dict[str, float] = {}
    for word in words(rest):
        wholes, parts = analyse(word)
        rarity |= dict.fromkeys(wholes, min(max(6.2 - WORDS[word.lower()].zipf, 0.7), 3.2))
        # A lone CJK character would match nearly everything.
        weights |= {part: weights.get(part, _PART) for part in parts if len(part) > 1 or part.isascii()}
        weights |= dict.fromkeys(wholes, 1.0)
    telling = {
        term: weight for term, weight in weights.items() if term not in STOP_TERMS and term not in ignored
    }
    kept = telling if telling or periods or ignored else weights
    kept = dict(list(kept.items())[:_MOST_TERMS])
    return Query(
        text,
        kept,
        [period.milliseconds() for period in periods],
        {term: rarity.get(term, _PART) for term in kept},
    )
