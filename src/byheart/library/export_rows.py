"""Turning what was learned here into a manifest's rows, within the format's limits."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from byheart.index.details import EntityDetails
from byheart.library.rows import (
    ASKED,
    FILLED_IN,
    OUTCOME,
    TO_DO,
    Rows,
    date_of,
    field_order,
    identity,
    most_rows,
)
from byheart.manifest.rows import ENTITIES, FAMILIES
from byheart.manifest.values import plain
from byheart.manifest.writing import MAX_SHARED_BYTES, serialised
from byheart.model import Entity, Episode, day
from byheart.privacy.visibility import TEAM
from byheart.text.prose import prose

_MOST_CHARACTERS = {
    "name": 128,
    "superseded_by": 128,
    "summary": 2000,
    "text": 4000,
    "cwd": 512,
    "key_actions": 256,
}
_MOST_IN_A_TYPE = 64  # characters
_MOST_NAMES = 16  # in a list
_MOST_ACTIONS = 10
_MOST_COMMITS = 3
_MOST_FILES = 50
_SMALLEST_SHARE = 0.001


class Fitted(NamedTuple):
    manifest: dict[str, Any]
    data: bytes  # for its file


def cut(text: str, most: int) -> str:
    """Shorten a text to at most ``most`` characters, with an ellipsis."""
    return text if len(text) <= most else text[: most - 1] + "…"


def within_limit(field: str, value: Any) -> Any:
    """A field's text, or each text of its list, cut to the length that the format allows."""
    if field not in _MOST_CHARACTERS:
        return value
    if isinstance(value, list):
        return [cut(text, _MOST_CHARACTERS[field]) for text in value]
    return cut(value, _MOST_CHARACTERS[field])


def entity_row(entity: Entity) -> dict[str, Any]:
    row = EntityDetails.of(entity).l5_fields()
    if entity.status == "archived":  # some readers go by the tag alone
        row["tags"] = list(dict.fromkeys([*entity.tags, "archived"]))
    if "type" in row:
        row["type"] = cut(row["type"], _MOST_IN_A_TYPE)
    for field in ("aliases", "supersedes"):
        if field in row:
            row[field] = within_limit("name", list(row[field][:_MOST_NAMES]))
    return {field: within_limit(field, row[field]) for field in field_order(ENTITIES) if field in row}


def fact_rows(entities: list[Entity]) -> Iterator[dict[str, Any]]:
    """A note for each fact that hasn't been replaced."""
    for entity in entities:
        for fact in entity.facts:
            if fact.replaced_on:
                continue
            yield {
                "date": fact.date,
                "text": f"{fact.text} ({fact.source()})" if fact.by else fact.text,
                "related_entities": [within_limit("name", entity.name)],
                "visibility": entity.visibility,
            }


def session_row(episode: Episode) -> dict[str, Any]:
    actions = [" ".join(action.split()) for action in _key_actions(episode)[:_MOST_ACTIONS]]
    row = {
        "date": day(episode.time),
        "cwd": within_limit("cwd", episode.folder) or None,
        "project_focus": [episode.project] if episode.project else [],
        "key_actions": within_limit("key_actions", actions),
        "files_touched": episode.relative_files()[-_MOST_FILES:],
        "visibility": TEAM,
    }
    without_empty_fields: dict[str, Any] = plain(row)
    return without_empty_fields


def _key_actions(episode: Episode) -> list[str]:
    actions = []
    if episode.title:
        actions.append(episode.title)
    for request in (episode.request, episode.last_request):
        if request:
            actions.append(f"{ASKED}: {prose(request) or request}")
    outcome = prose(episode.outcome)
    if outcome:
        actions.append(f"{OUTCOME}: {outcome}")
    actions += [f"Committed: {subject}" for subject in episode.commits[-_MOST_COMMITS:]]
    actions += [f"{TO_DO}: {todo}" for todo in episode.todos]
    return actions


def fit(manifest: dict[str, Any], committed: Rows, *, as_json: bool = False) -> Fitted:
    """A manifest with all the committed rows, and as many of its own first rows as the limits leave room for."""
    exported = {family: list(manifest[family]) for family in FAMILIES}
    committed = committed | {ENTITIES: _filled_in(committed.get(ENTITIES, []), exported[ENTITIES])}
    share = 1.0  # of the exported rows that there is room for
    while True:
        rows = {family: _fitted_rows(family, exported[family], committed, share) for family in FAMILIES}
        fitted = plain(manifest | rows)
        data = serialised(fitted, as_json=as_json)
        if len(data) <= MAX_SHARED_BYTES or share < _SMALLEST_SHARE:
            return Fitted(fitted, data)
        share *= 0.9 * MAX_SHARED_BYTES / len(data)


def _filled_in(committed: list[dict[str, Any]], exported: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Copies of the committed entities, each with the fields that it lacks from the exported one of its name.

    That one is removed from ``exported``.
    """
    by_name = {identity(ENTITIES, row): row for row in exported}
    filled = []
    for row in committed:
        namesake = by_name.pop(identity(ENTITIES, row), None)
        if namesake is None:
            filled.append(row)
            continue
        exported.remove(namesake)
        lacking = {field: value for field, value in namesake.items() if field not in row}
        filled.append(row | lacking | {FILLED_IN: list(lacking)})
    return filled


def _fitted_rows(
    family: str, exported: list[dict[str, Any]], committed: Rows, share: float
) -> list[dict[str, Any]]:
    kept = committed.get(family, [])
    room = max(most_rows(family) - len(kept), 0)
    count = int(min(room, len(exported)) * share)
    return sorted(exported[:count] + kept, key=date_of, reverse=True)
