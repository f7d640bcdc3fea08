"""Cards from the team's library. The rows that a request can be about are fetched, and merged as on any machine."""

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager

from byheart.index import writer
from byheart.index.library_rows import Row
from byheart.index.reader import View
from byheart.library.merging import merged_entity
from byheart.library.sync_fields import BY_REPOSITORY
from byheart.model import Entity
from byheart.team.queries import SUBJECTS, TeamQueries
from byheart.text.spelling import name_key, tokenize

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


def entities(queries: TeamQueries, found: Iterable[Row]) -> list[Entity]:
    """Those that these rows are of, each with all that is said of it."""
    first = list({row.key: row for row in reversed(list(found)) if row.key}.values())[-_MOST_ENTITIES:]
    names = {name_key(row.fields["name"]) for row in first}
    joined = _repositories_by_name(queries.named(names), names)
    keys = {joined.get(row.key, row.key) for row in first}
    keys |= {name for name, key in joined.items() if key in keys}
    named: dict[str, list[Row]] = {}
    for row in queries.with_keys(keys):
        named.setdefault(joined.get(row.key, row.key), []).append(row)
    about = [(row, {joined.get(each, each) for each in row.fields[SUBJECTS]}) for row in queries.about(keys)]
    return [
        merged_entity(key, None, own, [row for row, subjects in about if key in subjects])
        for key, own in named.items()
    ]


def _repositories_by_name(rows: list[Row], names: set[str]) -> dict[str, str]:
    """A row that gives only a name, as a cloud agent's does, is about the one repository of that name."""
    found: dict[str, set[str]] = {}
    for row in rows:
        if row.key.startswith(BY_REPOSITORY) and (name := name_key(row.fields["name"])) in names:
            found.setdefault(name, set()).add(row.key)
    return {name: keys.pop() for name, keys in found.items() if len(keys) == 1}


@contextmanager
def viewing(queries: TeamQueries, found: Iterable[Row]) -> Iterator[View]:
    with closing(writer.in_memory([writer.entry_of(each, {}) for each in entities(queries, found)])) as index:
        yield index.view(access=queries.level)
