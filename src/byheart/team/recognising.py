"""Cards from the team's library. The rows that a request can be about are fetched, and merged as on any machine."""

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager

from byheart.federation.merging import merged
from byheart.model import Entity
from byheart.recognition import indexer
from byheart.recognition.index import View
from byheart.recognition.rows import Row
from byheart.recognition.spelling import tokenize
from byheart.team.library import SUBJECTS, Shelves

_MOST_ENTITIES = 40
_LONGEST_NAME = 6  # words
_MOST_TOKENS = 400


def keys_in(text: str) -> set[str]:
    """Every key that a name in ``text`` could have, with and without an ending."""
    words = [token.key for token in tokenize(text[:3000])][:_MOST_TOKENS]
    runs = {
        "".join(words[at : at + length]) for at in range(len(words)) for length in range(1, _LONGEST_NAME + 1)
    }
    return {
        each
        for run in runs
        if len(run) < 100
        for each in (run, run[:-1], run[:-2])
        if each == run or len(each) > 4
    }


def entities(shelves: Shelves, found: Iterable[Row]) -> list[Entity]:
    """Those that these rows are of, each with all that is said of it."""
    keys = set(list(dict.fromkeys(row.key for row in found if row.key))[:_MOST_ENTITIES])
    named, about = shelves.with_keys(keys), shelves.about(keys)
    made = []
    for key in dict.fromkeys(row.key for row in named):
        own = [row for row in named if row.key == key]
        made.append(merged(key, None, own, [row for row in about if key in row.fields[SUBJECTS]]))
    return made


@contextmanager
def viewing(shelves: Shelves, found: Iterable[Row]) -> Iterator[View]:
    with closing(
        indexer.in_memory([indexer.entry_of(each, {}) for each in entities(shelves, found)])
    ) as index:
        yield index.view(access=shelves.level)
