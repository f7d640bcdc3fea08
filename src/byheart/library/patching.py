"""Bringing a manifest of ours up to date after a turn, by replacing single rows in its text.

Parsing and writing a full manifest takes longer than all the rest of a turn's refresh. This gives the same rows in
the same order. It relies on how ``serialised`` lays a list out: a row, and nothing else, begins a line with "- ".
"""

import re
from typing import NamedTuple, TypeVar

from byheart.files import read_bytes, write_atomic
from byheart.library.agent_rows import AgentRows, Row
from byheart.library.contents import Changed, Contents, Written
from byheart.library.rows import date_of
from byheart.locations import digest, stamp
from byheart.manifest.rows import ENTITIES, SESSIONS
from byheart.manifest.values import now, plain
from byheart.manifest.writing import MAX_SHARED_BYTES, serialised

_ROW_START = "\n- "

Subject = TypeVar("Subject")


class _RowText(NamedTuple):
    date: str
    text: str  # without its dash and its last line's end


def patch(agent: str, rows: AgentRows, before: Contents, changed: Changed) -> Written | None:
    """Rewrite what has changed, under the library's lock. With None, the manifest has to be exported whole."""
    if (
        not (before.is_patchable and before.sessions and before.entities)
        or stamp(before.path) != before.stamp
    ):
        return None
    old_text = read_bytes(before.path, MAX_SHARED_BYTES).decode()
    old_sessions = _rows_in(old_text, SESSIONS, before.sessions)
    old_entities = _rows_in(old_text, ENTITIES, before.entities)
    if old_sessions is None or old_entities is None:
        return None

    def session(conversation_id: int) -> _RowText | None:
        kept = None if conversation_id in changed.conversation_ids else old_sessions.get(conversation_id)
        return kept or _text_of(rows.session_row(conversation_id))

    def entity(entity_id: str) -> _RowText | None:
        kept = None if entity_id in changed.entity_ids else old_entities.get(digest(entity_id))
        return kept or _text_of(rows.entity_row(entity_id))

    sessions = _newest_first(rows.sessions(agent, session))
    entities = _newest_first(
        {digest(entity_id): row for entity_id, row in rows.entities(agent, entity).items()}
    )
    if not sessions or entities.keys() != old_entities.keys():  # the notes go with the entities
        return None
    text = _with_rows(_with_rows(old_text, SESSIONS, sessions), ENTITIES, entities)
    if text != old_text:
        data = re.sub(r"(?m)^last_updated: .*", f"last_updated: '{now()}'", text, count=1).encode()
        if len(data) > MAX_SHARED_BYTES:
            return None
        write_atomic(before.path, data, 0o600)
    contents = before._replace(stamp=stamp(before.path), sessions=_dates(sessions), entities=_dates(entities))
    return Written(agent, before.path, text != old_text, len(entities), len(sessions), contents=contents)


def _span_of(text: str, family: str) -> tuple[int, int]:
    """From the end of the list's heading to the end of its last line."""
    start = text.find(f"\n{family}:\n") + len(f"\n{family}:")
    next_field = re.compile(r"\n\w").search(text, start)
    return start, next_field.start() if next_field else start


def _rows_in(text: str, family: str, listed: list[tuple[Subject, str]]) -> dict[Subject, _RowText] | None:
    start, end = _span_of(text, family)
    texts = text[start:end].split(_ROW_START)[1:]
    if len(texts) != len(listed):
        return None
    return {subject: _RowText(date, row) for (subject, date), row in zip(listed, texts, strict=True)}


def _with_rows(text: str, family: str, rows: dict[Subject, _RowText]) -> str:
    start, end = _span_of(text, family)
    return text[:start] + "".join(_ROW_START + row.text for row in rows.values()) + text[end:]


def _text_of(row: Row | None) -> _RowText | None:
    if row is None:
        return None
    alone = serialised({"rows": [plain(row)]}).decode()
    return _RowText(date_of(row), alone.partition(_ROW_START)[2].removesuffix("\n"))


def _newest_first(rows: dict[Subject, _RowText]) -> dict[Subject, _RowText]:
    return dict(sorted(rows.items(), key=lambda item: item[1].date, reverse=True))


def _dates(rows: dict[Subject, _RowText]) -> list[tuple[Subject, str]]:
    return [(subject, row.date) for subject, row in rows.items()]
