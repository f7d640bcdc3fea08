"""Bringing all our files in line with the secret patterns and with what is forgotten.

It goes by the tombstones alone and can be repeated, so the next refresh finishes one that was killed.
"""

import json
import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import nullcontext, suppress
from typing import Any

from byheart import forgotten
from byheart.archive import erasing
from byheart.archive.store import Archive
from byheart.federation.intake import is_forgotten
from byheart.federation.shelf import Shelf
from byheart.files import UnreadableFile, entries, read_text, write_atomic
from byheart.ingest.note_writing import new_path
from byheart.locations import Locations
from byheart.redact import redact

_MOST_BYTES = 1 << 28
_LEFT_OVER = r"\.[0-9a-f]{1,12}\.tmp$"  # by a writer that was killed


def purge(locations: Locations, archive: Archive, shelf: Shelf, generated: list[str]) -> None:
    """``generated`` are files that a refresh writes anew. The caller holds the write lock."""
    gone = forgotten.current()
    if not (gone.tombstones or archive.facts("purged") or archive.last_message_id()):
        return  # a new memory
    for folder in (locations.cache, locations.log):
        shutil.rmtree(folder, ignore_errors=True)
    erasing.erase(archive, gone)
    archive.db.execute("DELETE FROM fact WHERE topic = 'exported'")
    archive.commit()
    left_over = (
        path
        for path in files_in(locations.home, os.path.join(shelf.library, "agents"))
        if re.search(_LEFT_OVER, path)
    )
    for path in (*left_over, *filter(os.path.isfile, generated)):
        os.unlink(path)
    for path in owners_files(locations) if gone.tombstones else ():
        _purge_owners(path, locations, gone)
    for path in files_in(locations.repositories, locations.withheld, locations.versions):
        _rewrite(path, redact if not path.endswith("trust.json") else gone.scrub)
    _purge_library(shelf)
    erasing.compact(archive)


def files_in(*tops: str) -> Iterator[str]:
    for top in tops:
        for folder, _, names in os.walk(top):
            yield from (os.path.join(folder, name) for name in sorted(names))


def owners_files(locations: Locations) -> list[str]:
    """These are never redacted: only what the owner had forgotten leaves them."""
    return [*files_in(locations.notes, locations.rules), *filter(os.path.exists, [locations.domains])]


def note_identity(path: str, locations: Locations) -> str:
    """With its text, so that a later note of the same name is another."""
    return f"{os.path.relpath(path, locations.notes)}\0{text_of(path)}"


def text_of(path: str) -> str:
    try:
        return read_text(path, _MOST_BYTES)
    except UnreadableFile:
        return ""


def _purge_owners(path: str, locations: Locations, gone: forgotten.Forgotten) -> None:
    if gone.has(forgotten.NOTE, note_identity(path, locations)):
        os.unlink(path)
        return
    if (text := gone.scrub(before := text_of(path))) != before:
        write_atomic(path, text)
    stem = os.path.splitext(os.path.basename(path))[0]
    if any(gone.scrub(each) != each for each in (stem, stem.replace("-", " "))):
        os.rename(path, new_path(os.path.dirname(path), "note"))


def _cleaned(value: Any, change: Callable[[str], str]) -> Any:
    """Without the rows about a forgotten project, and the ledger's entries that hold one."""
    gone = forgotten.current()
    if isinstance(value, dict):
        return {key: _cleaned(item, change) for key, item in value.items()}
    if isinstance(value, list):
        kept = (
            item
            for item in value
            if not any(is_forgotten(each, gone) for each in (item if isinstance(item, list) else [item]))
        )
        return [_cleaned(item, change) for item in kept]
    return change(value) if isinstance(value, str) else value


def _rewrite(path: str, change: Callable[[str], str]) -> None:
    """By its format, in which a phrase may be escaped or folded."""
    from byheart.manifest import reading
    from byheart.manifest.writing import serialised

    text = before = text_of(path)
    with suppress(UnreadableFile):
        if path.endswith(".yaml") and (manifest := reading.parse(text, typed=True)):
            cleaned = _cleaned(manifest, change)
            text = text if cleaned == manifest else serialised(cleaned).decode()
    if ".json" in os.path.basename(path):
        parts = [text] if path.endswith(".json") else text.split("\n")
        text = "\n".join(_as_json(part, change) for part in parts)
    else:
        text = forgotten.current().scrub(text)  # its comments too
    if text != before:
        write_atomic(path, text)


def _as_json(text: str, change: Callable[[str], str]) -> str:
    try:
        value = json.loads(text)
    except ValueError:
        return change(text)
    return text if (cleaned := _cleaned(value, change)) == value else json.dumps(cleaned)


def _purge_library(shelf: Shelf) -> None:
    """Our manifests, and the rows that were committed through us to others'."""
    from byheart.federation import documents
    from byheart.manifest.rows import COMMITTED, FAMILIES
    from byheart.manifest.writing import library_lock, serialised

    held = shelf.may_hold_ours()
    with library_lock(shelf.library) if held else nullcontext():
        for entry in entries(os.path.join(shelf.library, "agents")) if held else ():
            with suppress(UnreadableFile):
                manifest = documents.load(entry.path)
                if shelf.is_ours(manifest):
                    _rewrite(entry.path, redact)
                elif os.path.exists(shelf.ledger(entry.name.removesuffix(".l5.yaml"))):
                    cleaned = manifest | {
                        family: [
                            each
                            for row in rows
                            for each in (
                                _cleaned([row], redact)
                                if isinstance(row, dict) and row.get("origin") == COMMITTED
                                else [row]
                            )
                        ]
                        for family in FAMILIES
                        if isinstance(rows := manifest.get(family), list)
                    }
                    if cleaned != manifest:
                        write_atomic(entry.path, serialised(cleaned))
