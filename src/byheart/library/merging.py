"""One entity from all that is said of a name. What was learned here outranks the library."""

import time
from typing import Any

from byheart import folders
from byheart.index.library_rows import Row
from byheart.library.foreign import MACHINE, TIME
from byheart.manifest.rows import NOTES, SESSIONS, WORKSTREAMS
from byheart.model import ACTIVE_DAYS, OWNERS_NOTE, Account, Entity, Episode, Quote, day, noon
from byheart.privacy import visibility
from byheart.text.spelling import name_key

_TELLING = 60  # characters; a shorter summary is often a placeholder
_MOST_QUOTES = 6
_MOST_ALIASES = 32


def merged(entity_id: str, local: Entity | None, named: list[Row], about: list[Row]) -> Entity:
    """``named`` are the entity's own rows and ``about`` those that name it; both come newest first."""
    named = sorted(named, key=lambda row: row.family == WORKSTREAMS)
    parts = [_as_entity(entity_id, row, may_end=not local) for row in named]
    if parts[1:] and not all(map(_has_end, parts)):  # another machine can't end what others go on with
        parts = [
            _as_entity(entity_id, row, may_end=False) if _has_end(part) else part
            for row, part in zip(named, parts, strict=True)
        ]
    entity = _joined(local, parts) if local or parts[1:] else parts[0]
    if about:
        entity = _with_mentions(entity, about)
    rows = [*named, *about]
    entity = entity._replace(
        elsewhere=_elsewhere(named, about),
        visibility=max({entity.visibility, *(row.level for row in rows)}, key=visibility.rank),
        agents=_unique(*entity.agents, *(row.agent for row in rows)),
        sources=_unique(*entity.sources, *(row.path for row in rows))[:20],
        accounts=(
            *(
                Account(row.agent, part.type, row.fields.get("summary", ""))
                for row, part in zip(named, parts, strict=True)
            ),
            *{
                row.agent: Account(row.agent, "", row.fields.get("text", "")) for row in reversed(about)
            }.values(),
        ),
    )
    if local and (local.noted or entity.valid_to == local.valid_to):
        revived = local.status == "dormant" and entity.last_touched > local.last_touched and not local.noted
        return entity._replace(status=status_of(entity)) if revived else entity
    return entity._replace(status=status_of(entity))


def _elsewhere(named: list[Row], about: list[Row]) -> tuple[Quote, ...]:
    folder = {row.agent: row.fields["cwd"] for row in reversed(about) if "cwd" in row.fields}
    times = {
        row.agent: row.fields.get("last_touched", "") for row in reversed(named) if MACHINE in row.fields
    }
    newest = sorted(times, key=times.__getitem__, reverse=True)[:_MOST_QUOTES]
    return tuple(
        Quote(folder.get(each, ""), each, noon(times[each]) if times[each] else 0) for each in newest
    )


def _has_end(entity: Entity) -> bool:
    return bool(entity.valid_to or entity.superseded_by or entity.status == "archived")


def _as_entity(entity_id: str, row: Row, *, may_end: bool) -> Entity:
    fields = row.fields
    if MACHINE in fields:  # it may not end one of ours, or take over its name
        barred = ("supersedes", *(() if may_end else ("superseded_by", "valid_to", "tags", "status")))
        fields = {key: value for key, value in fields.items() if key not in barred}
    if row.family == WORKSTREAMS:
        ended = fields.get("status", "").lower() in ("done", "archived")
        tags = [*fields.get("tags", ()), *(["archived"] if ended else [])]
        fields = fields | {"type": "workstream", "tags": tags, "valid_from": fields.get("started", "")}
    return from_row(entity_id, fields, _source(row), row.path)


def _source(row: Row) -> str:
    return f"{row.agent}'s manifest"


def _joined(local: Entity | None, parts: list[Entity]) -> Entity:
    everyone = [local, *parts] if local else parts
    first = everyone[0]
    told = [part.summary for part in parts if part.summary]
    summary = (local and local.summary) or next(
        (quote for quote in told if len(quote.text) >= _TELLING), next(iter(told), None)
    )
    others = {quote.text: quote for quote in reversed(told) if not summary or quote.text not in summary.text}
    names = (name for each in everyone for name in (each.name, *each.aliases))
    entity = first._replace(
        type=next((each.type for each in everyone if each.type), ""),
        aliases=tuple(
            {name.casefold(): name for name in names if name.casefold() != first.name.casefold()}.values()
        )[:_MOST_ALIASES],
        summary=summary,
        tags=_unique(*(tag for each in everyone for tag in each.tags)),
        last_touched=max(each.last_touched for each in everyone),
        context=_ordered([*first.context, *others.values()]),
        supersedes=_unique(*(name for each in everyone for name in each.supersedes)),
    )
    if first.noted:
        return entity
    valid_to = max(each.valid_to for each in everyone)
    # Work after the end means that it wasn't the end.
    resumed = any(not each.valid_to and day(each.last_touched) > valid_to for each in everyone)
    return entity._replace(
        valid_from=min((each.valid_from for each in everyone if each.valid_from), default=""),
        valid_to="" if resumed else valid_to,
        superseded_by=next((each.superseded_by for each in everyone if each.superseded_by), ""),
    )


def _with_mentions(entity: Entity, rows: list[Row]) -> Entity:
    # A restored backup has the facts that its first machine still publishes.
    known = {each.text for each in entity.facts} | {each.text for each in entity.context}
    unique = {
        quote.text: quote for row in reversed(rows) if (quote := _quote(row)) and quote.text not in known
    }
    quotes = sorted(unique.values(), key=lambda quote: -quote.time)
    entity = entity._replace(context=_ordered([*entity.context, *quotes[:_MOST_QUOTES]]))
    sessions = sorted((row for row in rows if row.family == SESSIONS), key=_time, reverse=True)
    if not entity.path:
        here = (_folder(entity, row) for row in sessions if MACHINE not in row.fields)
        entity = entity._replace(path=next(filter(None, here), ""))
    latest = next((row for row in sessions if {"date", "key_actions"} <= row.fields.keys()), None)
    ours = entity.episodes[0].time if entity.episodes else 0
    # Without a time, one of the same day is most likely another program's account of a conversation that we have.
    if (
        not latest
        or _time(latest) <= ours
        or (TIME not in latest.fields and latest.fields["date"] <= day(ours))
    ):
        return entity
    if MACHINE in latest.fields and _time(latest) > time.time() * 1000 + 86_400_000:
        return entity  # it would stay the last for good
    episode = Episode(latest.agent, "", _time(latest), outcome="; ".join(latest.fields["key_actions"]))
    if TIME in latest.fields:
        said = [each.partition(": ") for each in latest.fields["key_actions"]]
        asked, outcome, todos = (
            [text for label, _, text in said if label == each] for each in ("Asked", "Outcome", "To do")
        )
        episode = episode._replace(
            request="".join(asked[:1]),
            last_request="".join(asked[1:2]),
            outcome="".join(outcome),
            todos=tuple(todos),
        )
    return entity._replace(
        episodes=(episode, *entity.episodes[:1]), last_touched=max(entity.last_touched, episode.time)
    )


def _time(session: Row) -> int:
    fields = session.fields
    return int(fields.get(TIME) or (noon(fields["date"]) if "date" in fields else 0))


def _quote(row: Row) -> Quote | None:
    fields = row.fields
    date = fields.get("date") or fields.get("last_touched")
    if row.family == NOTES:
        return Quote(fields["text"], _source(row), noon(date) if date else 0, row.path)
    if row.family == WORKSTREAMS and (status := fields.get("status", "active")) in ("active", "paused"):
        text = f"{fields['name']} ({status}): {fields.get('summary', '')}".removesuffix(": ")
        return Quote(text, f"a workstream in {_source(row)}", noon(date) if date else 0, row.path)
    return None


def _folder(entity: Entity, session: Row) -> str:
    """A conversation about a project can be held anywhere, so only a folder of its name counts."""
    keys = set(map(name_key, (entity.name, *entity.aliases)))
    above = folders.lineage(folders.normal(session.fields.get("cwd", "")))
    return next((folder for folder in reversed(above) if name_key(folders.name(folder)) in keys), "")


def _ordered(quotes: list[Quote]) -> tuple[Quote, ...]:
    owners = [quote for quote in quotes if quote.source == OWNERS_NOTE]
    others = sorted((quote for quote in quotes if quote.source != OWNERS_NOTE), key=lambda quote: -quote.time)
    return (*owners, *others[:_MOST_QUOTES])


def _unique(*values: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(values))


_ENDED_TAGS = frozenset(("archived", "canceled", "cancelled"))


def from_row(entity_id: str, row: dict[str, Any], source: str, file: str = "") -> Entity:
    """``row`` is one that ``manifest.rows`` has made readable."""
    touched = noon(row["last_touched"]) if "last_touched" in row else 0
    entity = Entity(
        id=entity_id,
        name=row["name"],
        type=row.get("type", ""),
        aliases=tuple(row.get("aliases", ())),
        summary=Quote(row["summary"], source, touched, file) if "summary" in row else None,
        tags=tuple(row.get("tags", ())),
        visibility=row["visibility"],
        valid_from=row.get("valid_from", ""),
        valid_to=row.get("valid_to", ""),
        last_touched=touched,
        supersedes=tuple(row.get("supersedes", ())),
        superseded_by=row.get("superseded_by", ""),
    )
    return entity._replace(status=status_of(entity))


def status_of(entity: Entity) -> str:
    now = int(time.time() * 1000)
    if (entity.valid_to and entity.valid_to <= day(now)) or not _ENDED_TAGS.isdisjoint(
        map(str.lower, entity.tags)
    ):
        return "archived"
    idle = entity.last_touched and now - entity.last_touched > ACTIVE_DAYS * 86_400_000
    return "dormant" if idle else "active"
