"""Making one entity from all that is said of a name. What was learned here outranks the library.

Each row keeps its own level, so a name can have a public card, a card for the team and a private one.
"""

import time
from collections.abc import Iterable
from itertools import chain
from typing import Any

from byheart import folders
from byheart.archive import future
from byheart.index.library_rows import Row
from byheart.library.rows import ASKED, OUTCOME, TO_DO, date_of
from byheart.library.sync_fields import MACHINE, TIME
from byheart.manifest.rows import NOTES, SESSIONS, WORKSTREAMS
from byheart.model import ACTIVE_DAYS, FROM_ITS_FILES, OWNERS_NOTE, Account, Entity, Episode, Quote, day, noon
from byheart.privacy import visibility
from byheart.privacy.filter import PrivacyFilter, PrivacyRules
from byheart.privacy.masking import Masker
from byheart.privacy.visibility import PRIVATE, PUBLIC, TEAM, Audience
from byheart.text.spelling import name_key

_TELLING_LENGTH = 60  # characters; a shorter summary is often a placeholder
_MOST_QUOTES = 6
_MOST_ALIASES = 32
_MOST_SOURCES = 20
_DAY = 86_400_000  # milliseconds
_ENDED_TAGS = frozenset(("archived", "canceled", "cancelled"))
_ENDING_FIELDS = ("superseded_by", "valid_to", "tags", "status")  # by which a row can end an entity


def merged_entity(entity_id: str, local: Entity | None, named: list[Row], about: list[Row]) -> Entity:
    """Merge the entity that was learned here, if there is one, with the library's rows.

    ``named`` are the entity's own rows, and ``about`` the sessions, notes and workstreams that name it.
    Both come newest first.
    """
    named = sorted(named, key=lambda row: row.family == WORKSTREAMS)
    parts = _parts(entity_id, named, may_end=local is None)
    entity = _combined(local, parts)
    if about:
        sessions = sorted((row for row in about if row.family == SESSIONS), key=_session_time, reverse=True)
        entity = _with_quotes(entity, about)
        entity = _with_path(entity, sessions)
        entity = _with_latest_session(entity, sessions)
    rows = named + about
    levels = {entity.visibility} | {row.level for row in rows}
    entity = entity._replace(
        elsewhere=_work_elsewhere(named, about),
        visibility=max(levels, key=visibility.rank),
        agents=_unique(chain(entity.agents, [row.agent for row in rows])),
        sources=_unique(chain(entity.sources, [row.path for row in rows]))[:_MOST_SOURCES],
        accounts=_accounts(named, parts, about),
    )
    if local and _keeps_its_status(local, entity):
        return entity
    return entity._replace(status=_status_of(entity))


def from_row(entity_id: str, row: dict[str, Any], source: str, file: str = "") -> Entity:
    """The entity that one row describes. ``row`` is one that ``manifest.rows`` has made readable."""
    touched = _time_of(row.get("last_touched", ""))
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
    return entity._replace(status=_status_of(entity))


def _status_of(entity: Entity) -> str:
    now = int(time.time() * 1000)
    if entity.valid_to and entity.valid_to <= day(now):
        return "archived"
    if not _ENDED_TAGS.isdisjoint(map(str.lower, entity.tags)):
        return "archived"
    if entity.last_touched and now - entity.last_touched > ACTIVE_DAYS * _DAY:
        return "dormant"
    return "active"


def _keeps_its_status(local: Entity, merged: Entity) -> bool:
    """The library may end or revive an entity of ours, unless the owner has written about it."""
    if local.noted:
        return True
    is_revived = local.status == "dormant" and merged.last_touched > local.last_touched
    return merged.valid_to == local.valid_to and not is_revived


# The entity's own rows.


def _parts(entity_id: str, named: list[Row], *, may_end: bool) -> list[Entity]:
    """An entity for each row."""
    parts = [_part(entity_id, row, may_end=may_end) for row in named]
    if len(parts) > 1 and not all(map(_has_end, parts)):
        # Another machine can't end what others go on with.
        for position, row in enumerate(named):
            if _has_end(parts[position]):
                parts[position] = _part(entity_id, row, may_end=False)
    return parts


def _has_end(entity: Entity) -> bool:
    return bool(entity.valid_to or entity.superseded_by or entity.status == "archived")


def _part(entity_id: str, row: Row, *, may_end: bool) -> Entity:
    """``may_end`` is for a row from another machine. One from this machine always may."""
    fields = row.fields
    if MACHINE in fields:
        barred = ["supersedes"]  # by which it would take over a name of ours
        if not may_end:
            barred += _ENDING_FIELDS
        fields = {field: value for field, value in fields.items() if field not in barred}
    if row.family == WORKSTREAMS:
        tags = list(fields.get("tags", ()))
        if fields.get("status", "").lower() in ("done", "archived"):
            tags.append("archived")
        fields = fields | {"type": "workstream", "tags": tags, "valid_from": fields.get("started", "")}
    return from_row(entity_id, fields, _source(row), row.path)


def _last_touched(parts: list[Entity]) -> int:
    """The latest of their times. One in the future counts only if they all are."""
    times = [part.last_touched for part in parts]
    return max([time for time in times if not future.is_future_day(time)] or times)


def _combined(local: Entity | None, parts: list[Entity]) -> Entity:
    """The first of them, with what the others add."""
    everyone = [local, *parts] if local else parts
    first = everyone[0]
    if not local and len(parts) == 1:
        return first
    summaries = [part.summary for part in parts if part.summary]
    summary = _best_summary(local, summaries)
    entity = first._replace(
        type=_first_given(part.type for part in everyone),
        aliases=_aliases(first.name, everyone),
        summary=summary,
        tags=_unique(tag for part in everyone for tag in part.tags),
        last_touched=_last_touched(everyone),
        context=_ordered_context(first.context, _other_summaries(summaries, summary)),
        supersedes=_unique(name for part in everyone for name in part.supersedes),
    )
    if first.noted:
        return entity  # when it began and ended is the owner's to say
    valid_to = max(part.valid_to for part in everyone)
    # Work after the end means that it wasn't the end.
    is_resumed = any(not part.valid_to and day(part.last_touched) > valid_to for part in everyone)
    return entity._replace(
        valid_from=min((part.valid_from for part in everyone if part.valid_from), default=""),
        valid_to="" if is_resumed else valid_to,
        superseded_by=_first_given(part.superseded_by for part in everyone),
    )


def _best_summary(local: Entity | None, summaries: list[Quote]) -> Quote | None:
    """Our own if it is a description, else the newest that is long enough to tell something, else the newest."""
    if local and local.summary and (local.summary.source != FROM_ITS_FILES or not summaries):
        return local.summary
    for summary in summaries:
        if len(summary.text) >= _TELLING_LENGTH:
            return summary
    return summaries[0] if summaries else None


def _other_summaries(summaries: list[Quote], best: Quote | None) -> list[Quote]:
    """Those that the best one doesn't hold; of several with the same words, the newest."""
    if best is None:
        return []
    by_text = {quote.text: quote for quote in reversed(summaries) if quote.text not in best.text}
    return list(by_text.values())


def _aliases(name: str, everyone: list[Entity]) -> tuple[str, ...]:
    """Every other name that one of them has, in one spelling."""
    spellings = {}
    for entity in everyone:
        for spelling in (entity.name, *entity.aliases):
            spellings[spelling.casefold()] = spelling
    del spellings[name.casefold()]
    return tuple(spellings.values())[:_MOST_ALIASES]


def _accounts(named: list[Row], parts: list[Entity], about: list[Row]) -> tuple[Account, ...]:
    """What each of the entity's own rows says, and then each agent's newest mention of it."""
    accounts = [
        Account(row.agent, part.type, row.fields.get("summary", ""))
        for row, part in zip(named, parts, strict=True)
    ]
    newest = {row.agent: row for row in reversed(about)}
    for row in newest.values():
        accounts.append(Account(row.agent, "", row.fields.get("text", "")))
    return tuple(accounts)


def _work_elsewhere(named: list[Row], about: list[Row]) -> tuple[Quote, ...]:
    """The agents on other machines that know the entity, latest first, each with its folder if a session gives one."""
    last_days = {
        row.agent: row.fields.get("last_touched", "") for row in reversed(named) if MACHINE in row.fields
    }
    if not last_days:
        return ()
    last_folders = {row.agent: row.fields["cwd"] for row in reversed(about) if "cwd" in row.fields}
    agents = sorted(last_days, key=lambda agent: last_days[agent], reverse=True)[:_MOST_QUOTES]
    return tuple(Quote(last_folders.get(agent, ""), agent, _time_of(last_days[agent])) for agent in agents)


# The rows that mention it.


def _with_quotes(entity: Entity, about: list[Row]) -> Entity:
    """Add the newest notes and workstreams to the entity's context."""
    # A restored backup has the facts that its first machine still publishes.
    known = {fact.text for fact in entity.facts} | {quote.text for quote in entity.context}
    by_text = {}
    for row in reversed(about):
        quote = _quote(row)
        if quote and quote.text not in known:
            by_text[quote.text] = quote
    return entity._replace(context=_ordered_context(entity.context, by_text.values()))


def _quote(row: Row) -> Quote | None:
    """A note, or a workstream that hasn't ended, in words."""
    fields = row.fields
    if row.family == NOTES:
        return Quote(fields["text"], _source(row), _time_of(date_of(fields)), row.path)
    status = fields.get("status", "active")
    if row.family == WORKSTREAMS and status in ("active", "paused"):
        text = f"{fields['name']} ({status}): {fields.get('summary', '')}".removesuffix(": ")
        return Quote(text, f"a workstream in {_source(row)}", _time_of(date_of(fields)), row.path)
    return None


def _ordered_context(context: Iterable[Quote], added: Iterable[Quote]) -> tuple[Quote, ...]:
    """All of the owner's notes, and then the newest few of the other quotes."""
    quotes = [*context, *added]
    owners = [quote for quote in quotes if quote.source == OWNERS_NOTE]
    others = [quote for quote in quotes if quote.source != OWNERS_NOTE]
    others.sort(key=lambda quote: -quote.time)
    return tuple(owners + others[:_MOST_QUOTES])


def _with_path(entity: Entity, sessions: list[Row]) -> Entity:
    """Give an entity without a path the one that a session on this machine shows.

    A conversation about a project can be held anywhere, so only a folder of its name counts.
    """
    if entity.path or not sessions:
        return entity
    keys = {name_key(name) for name in (entity.name, *entity.aliases)}
    for session in sessions:
        if MACHINE in session.fields:
            continue
        cwd = folders.normal(session.fields.get("cwd", ""))
        for folder in reversed(folders.lineage(cwd)):
            if name_key(folders.name(folder)) in keys:
                return entity._replace(path=folder)
    return entity


def _with_latest_session(entity: Entity, sessions: list[Row]) -> Entity:
    """Make the library's latest session the entity's latest episode, if it is later than ours."""
    usable = (row for row in sessions if "date" in row.fields and "key_actions" in row.fields)
    if entity.episodes:  # one from the future would stay the last, however much work followed
        usable = (row for row in usable if not future.is_future_day(_session_time(row)))
    latest = next(usable, None)
    our_time = entity.episodes[0].time if entity.episodes else 0
    if latest is None or not _is_later(latest, our_time):
        return entity
    episode = _episode(latest)
    return entity._replace(
        episodes=(episode, *entity.episodes[:1]), last_touched=max(entity.last_touched, episode.time)
    )


def _is_later(session: Row, our_time: int) -> bool:
    fields = session.fields
    if TIME not in fields and fields["date"] <= day(our_time):
        return False  # one of the same day is most likely another program's account of a conversation that we have
    if MACHINE in fields and _session_time(session) > time.time() * 1000 + _DAY:
        return False  # it would stay the last for good
    return _session_time(session) > our_time


def _episode(session: Row) -> Episode:
    actions: list[str] = session.fields["key_actions"]
    episode = Episode(session.agent, "", _session_time(session))
    if TIME not in session.fields:
        return episode._replace(outcome="; ".join(actions))
    # byheart wrote it, so its actions are labelled.
    by_label: dict[str, list[str]] = {}
    for action in actions:
        label, _, text = action.partition(": ")
        by_label.setdefault(label, []).append(text)
    requests = iter(by_label.get(ASKED, ()))
    return episode._replace(
        request=next(requests, ""),
        last_request=next(requests, ""),
        outcome="".join(by_label.get(OUTCOME, ())),
        todos=tuple(by_label.get(TO_DO, ())),
    )


def _session_time(session: Row) -> int:
    return int(session.fields.get(TIME) or _time_of(session.fields.get("date", "")))


def _time_of(date: str) -> int:
    return noon(date) if date else 0


def _source(row: Row) -> str:
    return f"{row.agent}'s manifest"


def _first_given(values: Iterable[str]) -> str:
    return next(filter(None, values), "")


def _unique(values: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(values))


class LevelMerger:
    """Divides a name's rows by who may see them, and has each part merged."""

    def __init__(self, rules: PrivacyRules, masker: Masker) -> None:
        self._rules = rules
        self._masker = masker
        self._filters: dict[tuple[str, str], PrivacyFilter] = {}

    def entities(
        self, entity_id: str, local: Entity | None, named: list[Row], about: list[Row]
    ) -> list[Entity]:
        """Up to three entities, not yet masked. The arguments are those of ``merged_entity``."""
        if local and local.visibility == PRIVATE:
            return [merged_entity(entity_id, local, named, about)]
        team = self._filter(TEAM, local.group if local else "")
        shared_named = [row for row in named if row.level != PRIVATE and (local or team.admits(row.fields))]
        if not local and not shared_named:
            return [_private_part(entity_id, named, about)]
        shared_about = [row for row in about if row.level != PRIVATE and team.admits(row.fields)]

        shared = merged_entity(entity_id, local, shared_named, shared_about)
        entities = [shared]
        most_visible_about = shared_about

        public_local = local if local and local.visibility == PUBLIC else None
        public_named = [row for row in shared_named if row.level == PUBLIC]
        if (public_local or public_named) and shared.visibility != PUBLIC and not shared.group:
            public = self._filter(PUBLIC, "")
            public_about = [row for row in shared_about if row.level == PUBLIC and public.admits(row.fields)]
            public_part = merged_entity(entity_id, public_local, public_named, public_about)
            entities.append(public_part._replace(id=f"{entity_id}\0public", public_only=True))
            most_visible_about = public_about

        if len(shared_named) < len(named):
            other_named = [row for row in named if row not in shared_named]
            other_about = [row for row in about if row not in most_visible_about]
            entities.append(_private_part(entity_id, other_named, other_about))
        return entities

    def _filter(self, level: str, group: str) -> PrivacyFilter:
        if (level, group) not in self._filters:
            self._filters[level, group] = PrivacyFilter(self._rules, Audience(level, [group]), self._masker)
        return self._filters[level, group]


def _private_part(entity_id: str, named: list[Row], about: list[Row]) -> Entity:
    return merged_entity(f"{entity_id}\0private", None, named, about)._replace(visibility=PRIVATE)
