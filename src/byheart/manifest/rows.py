"""Taking what can be taken from a manifest that anyone may have written. A bad row costs only that row."""

import datetime
import re
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from byheart.periods import written_day
from byheart.privacy import visibility
from byheart.privacy.visibility import HIDDEN

Complain = Callable[[str], object]

MAX_NAME = 256
_MAX_ITEMS = 200
_day = lru_cache(maxsize=4096)(written_day)
ENTITIES, SESSIONS, WORKSTREAMS, NOTES = "known_entities", "recent_sessions", "known_workstreams", "notes"
COMMITTED = "committed"
TEXT, TEXTS, DATE = "text", "texts", "date"


class Family(NamedTuple):
    """One of a manifest's four lists of rows."""

    required: str  # the field that a row can't do without, if there is one
    fields: dict[str, str]  # those that are read, each with its kind


FAMILIES: dict[str, Family] = {
    ENTITIES: Family(
        "name",
        {
            "name": TEXT,
            "type": TEXT,
            "aliases": TEXTS,
            "summary": TEXT,
            "last_touched": DATE,
            "tags": TEXTS,
            "valid_from": DATE,
            "valid_to": DATE,
            "supersedes": TEXTS,
            "superseded_by": TEXT,
        },
    ),
    SESSIONS: Family(
        "",
        {"date": DATE, "cwd": TEXT, "project_focus": TEXTS, "key_actions": TEXTS, "files_touched": TEXTS},
    ),
    WORKSTREAMS: Family(
        "name",
        {
            "name": TEXT,
            "status": TEXT,
            "summary": TEXT,
            "started": DATE,
            "last_touched": DATE,
            "related_entities": TEXTS,
            "tags": TEXTS,
        },
    ),
    NOTES: Family("text", {"date": DATE, "text": TEXT, "related_entities": TEXTS, "tags": TEXTS}),
}


def readable_rows(
    manifest: Mapping[str, Any], family: str, complain: Complain = lambda _: None
) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each usable row with its position. Its fields have their proper types, and ``visibility`` is resolved."""
    rows = manifest.get(family)
    if rows is None:
        return
    if not isinstance(rows, list | tuple):
        complain(f"{family} is not a list")
        return
    required, fields = FAMILIES[family]
    policy = manifest.get("visibility_policy")
    for position, row in enumerate(rows):
        where = f"{family}/{position}"
        if not isinstance(row, Mapping):
            complain(f"{where} is skipped, as it is not a mapping")
            continue
        row = {str(field).strip().lower(): value for field, value in row.items()}  # noqa: PLW2901
        level = visibility.level_of(row.get("visibility"), row.get("tags"), policy)
        if level is None:
            complain(f"{where} is hidden, as its visibility, its tags or the policy can't be understood")
            if not _may_be_private(row, policy):
                continue
        clean: dict[str, Any] = {}
        for field, value in row.items():
            if field in fields and value is not None and value != "":
                try:
                    if taken := _TAKERS[fields[field]](value):
                        clean[field] = taken
                except ValueError as error:
                    complain(f"{where}/{field} is ignored, as it is {error}")
        if required and (required not in clean or len(clean.get("name", "")) > MAX_NAME):
            complain(f"{where} is skipped, as it has no usable {required}")
            continue
        # It is shown to nobody, but its name is still kept out of other rows.
        clean |= {"visibility": level} if level else {"visibility": visibility.PRIVATE, HIDDEN: True}
        if row.get("origin") == COMMITTED:
            clean["origin"] = COMMITTED
        yield position, clean


def _may_be_private(row: dict[str, Any], policy: object) -> bool:
    """Otherwise a slip such as "tags: infra" would mask the row's name everywhere."""
    tags = re.findall(r"[\w-]+", row["tags"]) if isinstance(row.get("tags"), str) else row.get("tags")
    return visibility.level_of(row.get("visibility"), tags, policy) in (None, visibility.PRIVATE)


def _text(value: object) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | float | datetime.date):
        raise ValueError("not text")
    text = str(value).strip()
    return text if text.isascii() else text.encode("utf-8", "replace").decode()


def _texts(value: object) -> list[str]:
    if isinstance(value, str) and not value.strip().isdigit():
        value = [value]
    if not isinstance(value, list | tuple):
        raise ValueError("not a list")
    usable = (
        item
        for item in value[:_MAX_ITEMS]
        if isinstance(item, str | int | float) and not isinstance(item, bool)
    )
    return [text for item in usable if (text := _text(item))]


def _date(value: object) -> str:
    return _day(str(value) if isinstance(value, str | datetime.date) else "")


_TAKERS: dict[str, Callable[[object], object]] = {TEXT: _text, TEXTS: _texts, DATE: _date}
