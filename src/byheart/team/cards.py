"""Cards from a team's library.

The rows that a request can be about are fetched, merged as on any machine, and put into an index of their own.
"""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from byheart.index import writer
from byheart.index.library_rows import Row
from byheart.index.reader import View
from byheart.library.merging import merged_entity
from byheart.library.sync_fields import BY_REPOSITORY
from byheart.model import Entity
from byheart.team.library import SUBJECTS
from byheart.team.queries import TeamQueries
from byheart.text.spelling import name_key, tokenize

_MOST_ENTITIES = 40
_MOST_TOKENS = 400
_LONGEST_NAME = 6  # words
_LONGEST_KEY = 99  # characters
_SHORTEST_STEM = 5


def candidates(queries: TeamQueries, text: str) -> list[Row]:
    """The rows of the entities that ``text`` may name, and of their successors.

    Longer names come first, as only so many entities are made.
    """
    named = sorted(queries.named(_possible_keys(text)), key=lambda row: -len(row.fields["name"]))
    successors = {name_key(row.fields["superseded_by"]) for row in named if "superseded_by" in row.fields}
    return named + queries.named(successors)


@contextmanager
def view_of(queries: TeamQueries, rows: list[Row]) -> Iterator[View]:
    """An index of just the entities that these rows are of."""
    entries = [writer.entry_of(entity, {}) for entity in _entities(queries, rows)]
    with closing(writer.in_memory(entries)) as index:
        yield index.view(access=queries.level)


def _possible_keys(text: str) -> set[str]:
    """Every key that a name in ``text`` could have, with and without an ending."""
    words = [token.key for token in tokenize(text[:3000])][:_MOST_TOKENS]
    keys = set()
    for start in range(len(words)):
        key = ""
        for word in words[start : start + _LONGEST_NAME]:
            key += word
            if len(key) > _LONGEST_KEY:
                break
            keys.add(key)
            keys.update(stem for stem in (key[:-1], key[:-2]) if len(stem) >= _SHORTEST_STEM)
    return keys


def _entities(queries: TeamQueries, rows: list[Row]) -> list[Entity]:
    """The entities that the rows are of, each with all that the library says of it."""
    first_by_key = {row.key: row for row in reversed(rows) if row.key}
    chosen = list(first_by_key.values())[-_MOST_ENTITIES:]
    repositories = _repositories_by_name(queries, {name_key(row.fields["name"]) for row in chosen})

    def entity_key(key: str) -> str:
        return repositories.get(key, key)

    keys = {entity_key(row.key) for row in chosen}
    keys |= {name for name, repository in repositories.items() if repository in keys}
    named: dict[str, list[Row]] = {}
    for row in queries.with_keys(keys):
        named.setdefault(entity_key(row.key), []).append(row)
    about: dict[str, list[Row]] = {}
    for row in queries.about(keys):
        for key in set(map(entity_key, row.fields[SUBJECTS])):
            about.setdefault(key, []).append(row)
    return [merged_entity(key, None, own_rows, about.get(key, [])) for key, own_rows in named.items()]


def _repositories_by_name(queries: TeamQueries, names: set[str]) -> dict[str, str]:
    """By a name's key, the key of the one repository of that name.

    A row that gives only the name, as a cloud agent's does, is about that repository.
    """
    found: dict[str, set[str]] = {}
    for row in queries.named(names):
        name = name_key(row.fields["name"])
        if row.key.startswith(BY_REPOSITORY) and name in names:
            found.setdefault(name, set()).add(row.key)
    return {name: keys.pop() for name, keys in found.items() if len(keys) == 1}
