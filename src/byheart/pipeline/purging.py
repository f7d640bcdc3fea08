"""Bringing all our files in line with the secret patterns and with what is forgotten.

It goes by the tombstones alone and can be repeated, so the next refresh finishes one that was killed.
"""

import json
import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import nullcontext, suppress
from functools import partial
from typing import Any

from byheart.archive import erasing
from byheart.files import UnreadableFile, entries, read_text, write_atomic
from byheart.library.folder import LibraryFolder
from byheart.library.rows import is_forgotten
from byheart.locations import Locations
from byheart.notes import note_files
from byheart.notes.note_writing import new_path
from byheart.pipeline.workspace import Workspace
from byheart.privacy import forgotten, redaction
from byheart.privacy.forgotten import NOTHING_FORGOTTEN, Forgotten
from byheart.privacy.redaction import redact
from byheart.privacy.visibility import PRIVATE_TAGS
from byheart.text.markdown import split_front_matter
from byheart.text.spelling import name_key

_MOST_BYTES = 1 << 28
# Front matter that says how a note or a rule counts. Without it, a private one might be shown.
_SETTINGS = r"(?i)(?:visibility|private|status|date|\w+_date|valid_\w+|last_touched|replaces|by|muted?|pin(?:ned)?|memory_\w+|strength|domain|seal) *:.*"
_LEFT_OVER = r"\.[0-9a-f]{12}\.tmp$"  # by a writer that was killed


def is_due(workspace: Workspace) -> bool:
    """Whether the patterns or the list have changed since the last purge that finished."""
    return workspace.archive.facts("purged").get("under") != _version(workspace)


def purge(workspace: Workspace) -> None:
    """Take secrets and what is forgotten out of every file of ours. A refresh has to follow."""
    archive = workspace.archive
    is_new_memory = not (
        workspace.forgotten.tombstones or archive.facts("purged") or archive.last_message_id()
    )
    if not is_new_memory:
        _purge_files(workspace)
    archive.set_fact("purged", "under", _version(workspace))


def _version(workspace: Workspace) -> str:
    return f"{redaction.version()} {workspace.forgotten.version()}"


def _purge_files(workspace: Workspace) -> None:
    locations, archive, shelf, gone = (
        workspace.locations,
        workspace.archive,
        workspace.library,
        workspace.forgotten,
    )
    generated = [agent.context_file(locations) for agent in workspace.agents]  # a refresh writes them anew
    for folder in (locations.cache, locations.log):
        shutil.rmtree(folder, ignore_errors=True)
    erasing.erase(archive, gone)
    archive.db.execute("DELETE FROM fact WHERE topic = 'exported'")
    archive.commit()
    left_over = (
        path
        for path in files_in(locations.home, os.path.join(shelf.root, "agents"))
        if re.search(_LEFT_OVER, path)
    )
    for path in (*left_over, *filter(os.path.isfile, generated)):
        os.unlink(path)
    for path in owners_files(locations) if gone.tombstones else ():
        _purge_owners(path, locations, gone)
    for path in files_in(locations.repositories, locations.withheld, locations.versions, locations.received):
        _rewrite(path, gone, keep_secrets=path.endswith("trust.json"))
    _purge_library(shelf, gone)
    if gone.tombstones and os.path.exists(locations.remotes):
        _purge_remotes(locations, gone)
    erasing.compact(archive)


def files_in(*tops: str) -> Iterator[str]:
    """Through links too, as the notes are read."""
    seen = set()
    for folder, inner, names in (each for top in tops for each in os.walk(top, followlinks=True)):
        inner[:] = (
            []
            if (real := os.path.realpath(folder)) in seen
            else sorted(name for name in inner if name != ".git")
        )
        yield from (os.path.join(folder, name) for name in sorted(names) if real not in seen)
        seen.add(real)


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


def scrubbed(text: str, gone: forgotten.Forgotten) -> str:
    """A note or a rule, whose front matter keeps its fields' names and its settings."""
    header, body = split_front_matter(text)
    start, lines = text.find(header), []
    for line in header.split("\n"):
        key, value = re.split(r"(?<=:)", line, maxsplit=1) if re.match(r"[\w -]+:", line) else ("", line)
        is_setting = re.fullmatch(_SETTINGS, line) or (
            key in ("", "tags:")
            and not PRIVATE_TAGS.isdisjoint(re.findall(r"[\w-]+", value))
            and len(value) < 60
        )
        lines.append(line if is_setting else key + gone.scrub(value))
    fence = text[start + len(header) : len(text) - len(body)]
    return text[:start] + "\n".join(lines) + fence + gone.scrub(body)


def _purge_owners(path: str, locations: Locations, gone: forgotten.Forgotten) -> None:
    stem = os.path.splitext(os.path.basename(path))[0]
    note = None
    if path.startswith(locations.notes) and path.endswith(".md"):
        note = note_files.read(path, stem, locations, NOTHING_FORGOTTEN, [])
    # An earlier version, as a backup brings it, goes too; what was written afterwards is the owner's to keep.
    subjects = (
        [(forgotten.NAME, name_key(name)) for name in note.names]
        + [(forgotten.TREE, note.path), (forgotten.FOLDER, note.path)]
        if note
        else []
    )
    if gone.has(forgotten.NOTE, note_identity(path, locations)) or (
        note and any(0 < note.time < gone.when(*each) for each in subjects)
    ):
        os.unlink(path)
        return
    if (text := scrubbed(before := text_of(path), gone)) != before:
        write_atomic(path, text)
    if not (note and note.fact) and any(gone.scrub(each) != each for each in (stem, stem.replace("-", " "))):
        os.rename(path, new_path(os.path.dirname(path), "note"))


def _cleaned(value: Any, gone: Forgotten, change: Callable[[str], str]) -> Any:
    """Without the rows about a forgotten project, and the ledger's entries that hold one."""
    if isinstance(value, dict):
        return {key: _cleaned(item, gone, change) for key, item in value.items()}
    if isinstance(value, list):
        kept = (
            item
            for item in value
            if not any(is_forgotten(each, gone) for each in (item if isinstance(item, list) else [item]))
        )
        return [_cleaned(item, gone, change) for item in kept]
    return change(value) if isinstance(value, str) else value


def _rewrite(path: str, gone: Forgotten, *, keep_secrets: bool = False) -> None:
    """By its format, in which a phrase may be escaped or folded."""
    from byheart.manifest import reading
    from byheart.manifest.writing import serialised

    change = gone.scrub if keep_secrets else partial(redact, forgotten=gone)
    text = before = text_of(path)
    with suppress(UnreadableFile):
        if path.endswith(".yaml") and (manifest := reading.parse(text, typed=True)):
            cleaned = _cleaned(manifest, gone, change)
            text = text if cleaned == manifest else serialised(cleaned).decode()
    if ".json" in os.path.basename(path):
        parts = [text] if path.endswith(".json") else text.split("\n")
        text = "\n".join(_as_json(part, gone, change) for part in parts)
    else:
        text = gone.scrub(text)  # its comments too
    if text != before:
        write_atomic(path, text)


def _as_json(text: str, gone: Forgotten, change: Callable[[str], str]) -> str:
    try:
        value = json.loads(text)
    except ValueError:
        return change(text)
    return text if (cleaned := _cleaned(value, gone, change)) == value else json.dumps(cleaned)


def _purge_remotes(locations: Locations, gone: forgotten.Forgotten) -> None:
    """Only the chosen projects: an address has to stay as it is."""
    from msgspec.structs import replace

    from byheart.sync import remotes

    def kept(remote: remotes.Remote) -> remotes.Remote:
        chosen = (
            each
            for each in remote.projects
            if not (gone.has_project(each.path) or is_forgotten({"name": each.name}, gone))
        )
        return replace(remote, projects=tuple(remotes.Chosen(*map(gone.scrub, each)) for each in chosen))

    remotes.save(locations, {name: kept(each) for name, each in remotes.load(locations).items()})


def _purge_library(shelf: LibraryFolder, gone: Forgotten) -> None:
    """Our manifests, and the rows that were committed through us to others'."""
    from byheart.library.rewriting import load_manifest
    from byheart.manifest.rows import COMMITTED, FAMILIES
    from byheart.manifest.writing import library_lock, serialised

    held = shelf.may_hold_ours()
    with library_lock(shelf.root) if held else nullcontext():
        for entry in entries(os.path.join(shelf.root, "agents")) if held else ():
            with suppress(UnreadableFile):
                manifest = load_manifest(entry.path)
                if shelf.is_ours(manifest):
                    _rewrite(entry.path, gone)
                elif os.path.exists(shelf.ledger(entry.name.removesuffix(".l5.yaml"))):
                    cleaned = manifest | {
                        family: [
                            each
                            for row in rows
                            for each in (
                                _cleaned([row], gone, partial(redact, forgotten=gone))
                                if isinstance(row, dict) and row.get("origin") == COMMITTED
                                else [row]
                            )
                        ]
                        for family in FAMILIES
                        if isinstance(rows := manifest.get(family), list)
                    }
                    if cleaned != manifest:
                        write_atomic(entry.path, serialised(cleaned))
