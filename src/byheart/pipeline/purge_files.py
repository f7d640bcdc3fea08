"""The purge's work on files: the notes and rules that the owner wrote, and the JSON and YAML that byheart wrote.

The owner's files keep their secrets, and lose only what was forgotten. Our own are parsed first, because
their format may have escaped or folded a phrase.
"""

import json
import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import msgspec

from byheart.files import UnreadableFile, all_files, entries, read_bytes, write_atomic
from byheart.library.folder import LibraryFolder
from byheart.library.rewriting import load_manifest
from byheart.library.rows import is_forgotten
from byheart.locations import Locations
from byheart.manifest import reading
from byheart.manifest.rows import COMMITTED, FAMILIES
from byheart.manifest.writing import library_lock, serialised
from byheart.notes import note_files, private_intent
from byheart.notes.note_files import Note
from byheart.notes.note_writing import new_path, with_fields
from byheart.notes.suffixes import NOTE_SUFFIXES
from byheart.privacy import forgotten
from byheart.privacy.forgotten import NOTHING_FORGOTTEN, Forgotten
from byheart.privacy.misreading import AmbiguousFile, unambiguous_text
from byheart.privacy.redaction import redact
from byheart.privacy.visibility import PRIVATE, PRIVATE_TAGS
from byheart.sync import remotes
from byheart.sync.remotes import Chosen
from byheart.text import front_matter
from byheart.text.spelling import name_key

_MOST_BYTES = 1 << 28
# Front matter that says how a note or a rule counts. Without it, a private one might be shown.
_SETTING = r"(?i)(?:visibility|private|status|date|\w+_date|valid_\w+|last_touched|replaces|by|lesson|choice|muted?|pin(?:ned)?|memory_\w+|strength|domain|seal) *:.*"
_FIELD_NAME = r"[\w -]+:"
_LONGEST_TAG_LIST = 60


def owners_files(locations: Locations) -> list[str]:
    paths = list(all_files(locations.notes, locations.rules))
    if os.path.exists(locations.domains):
        paths.append(locations.domains)
    return paths


def text_of(path: str) -> str:
    """Read a file whole. One that can't be read as text counts as empty."""
    try:
        return unambiguous_text(read_bytes(path, _MOST_BYTES))
    except AmbiguousFile as ambiguous:
        return ambiguous.other_text
    except UnreadableFile:
        return ""


def note_identity(path: str, locations: Locations) -> str:
    """What a note's tombstone is made from. It includes the text, so that a later note of the same name is another."""
    return f"{os.path.relpath(path, locations.notes)}\0{text_of(path)}"


def would_lose_words(path: str, gone: Forgotten) -> bool:
    text = text_of(path)
    return _scrubbed(text, gone) != text


def earlier_notes(locations: Locations, news: Forgotten) -> list[str]:
    """List the notes that are about what the tombstones name, and were written before those were made.

    A backup may bring back an earlier version of a deleted note. What was written afterwards is the owner's
    to keep, so ``news`` has only the tombstones that these notes have not met yet: the clock may have been wrong.
    """
    if not any(tombstone.time for tombstone in news.tombstones):
        return []
    notes = {path: _note_in(path, locations) for path in owners_files(locations)}
    return [path for path, note in notes.items() if note and _predates_forgetting(note, news)]


def purge_owners_files(locations: Locations, gone: Forgotten, news: Forgotten) -> None:
    """Delete the forgotten notes, and take forgotten words out of the other files and their names."""
    if not gone.tombstones:
        return
    earlier = earlier_notes(locations, news)
    for path in owners_files(locations):
        if path in earlier or gone.has(forgotten.NOTE, note_identity(path, locations)):
            os.unlink(path)
        else:
            _purge_file(path, locations, gone)


def _note_in(path: str, locations: Locations) -> Note | None:
    if not path.startswith(locations.notes) or not path.lower().endswith(NOTE_SUFFIXES):
        return None
    return note_files.read(path, note_files.stem(path), locations, NOTHING_FORGOTTEN, [])


def _purge_file(path: str, locations: Locations, gone: Forgotten) -> None:
    note = _note_in(path, locations)
    text = text_of(path)
    scrubbed = _scrubbed(text, gone)
    if scrubbed != text:
        if note and note.visibility == PRIVATE and not private_intent.find(scrubbed):
            scrubbed = with_fields(scrubbed, {"visibility": PRIVATE})
        write_atomic(path, scrubbed)

    is_fact = note is not None and note.fact is not None  # its id is in its file's name
    if not is_fact and _holds_forgotten_words(note_files.stem(path), gone):
        os.rename(path, new_path(os.path.dirname(path), "note"))


def _predates_forgetting(note: Note, gone: Forgotten) -> bool:
    times = [gone.when(forgotten.NAME, name_key(name)) for name in note.names]
    times.append(gone.when(forgotten.TREE, note.path))
    times.append(gone.when(forgotten.FOLDER, note.path))
    return 0 < note.time < max(times)


def _holds_forgotten_words(stem: str, gone: Forgotten) -> bool:
    spellings = (stem, stem.replace("-", " "))
    return any(gone.scrub(spelling) != spelling for spelling in spellings)


def _scrubbed(text: str, gone: Forgotten) -> str:
    """Take forgotten words out of a note or a rule. Its front matter keeps its fields' names and its settings."""
    document = front_matter.split(text, unclosed=True)
    lines = [_scrubbed_field(line, gone) for line in document.header.split("\n")]
    return document._replace(header="\n".join(lines), body=gone.scrub(document.body)).text()


def _scrubbed_field(line: str, gone: Forgotten) -> str:
    named = re.match(_FIELD_NAME, line)
    name = named[0] if named else ""
    value = line[len(name) :]
    # A line without a name may be an item in a list of tags.
    keeps_it_private = name in ("", "tags:") and _has_private_tag(value)
    if keeps_it_private or re.fullmatch(_SETTING, line):
        return line
    return name + gone.scrub(value)


def _has_private_tag(value: str) -> bool:
    return len(value) < _LONGEST_TAG_LIST and not PRIVATE_TAGS.isdisjoint(re.findall(r"[\w-]+", value))


def purge_state_files(locations: Locations, gone: Forgotten) -> None:
    """Purge the repositories' state, the rows kept out of the library, earlier versions, and what syncs brought."""
    for path in all_files(locations.repositories, locations.withheld, locations.versions, locations.received):
        # The trust ledger holds copies of rules, and like the rules themselves is never redacted.
        _Cleaner(gone, keep_secrets=path.endswith("trust.json")).rewrite(path)
    for path in all_files(locations.versions):
        _redact_whole(path, gone)


def _redact_whole(path: str, gone: Forgotten) -> None:
    """Redact a copy of a manifest as it was when it was made: as text, since it has the comments too."""
    text = text_of(path)
    redacted = redact(text, gone)
    if redacted != text:
        write_atomic(path, redacted)


def purge_library(library: LibraryFolder, gone: Forgotten) -> None:
    """Purge our manifests, and the rows that were committed through us to other programs' manifests."""
    if not library.may_hold_ours():
        return
    cleaner = _Cleaner(gone)
    with library_lock(library.root):
        for entry in entries(os.path.join(library.root, "agents")):
            agent_id = entry.name.removesuffix(".l5.yaml")
            with suppress(UnreadableFile):
                manifest = load_manifest(entry.path)
                if library.is_ours(manifest):
                    cleaner.rewrite(entry.path)
                elif os.path.exists(library.ledger(agent_id)):
                    _purge_committed_rows(entry.path, manifest, cleaner)


def _purge_committed_rows(path: str, manifest: dict[str, Any], cleaner: "_Cleaner") -> None:
    cleaned = dict(manifest)
    for family in FAMILIES:
        if not isinstance(manifest.get(family), list):
            continue
        cleaned[family] = []
        for row in manifest[family]:
            if isinstance(row, dict) and row.get("origin") == COMMITTED:
                cleaned[family] += cleaner.cleaned([row])
            else:
                cleaned[family].append(row)
    if cleaned != manifest:
        write_atomic(path, serialised(cleaned))


def purge_remotes(locations: Locations, gone: Forgotten) -> None:
    """Purge the projects that were chosen for each remote. Its address has to stay as it is."""
    if not gone.tombstones or not os.path.exists(locations.remotes):
        return
    purged = {}
    for name, remote in remotes.load(locations).items():
        projects = tuple(
            Chosen._make(map(gone.scrub, project))
            for project in remote.projects
            if not gone.has_project(project.path) and not is_forgotten({"name": project.name}, gone)
        )
        purged[name] = msgspec.structs.replace(remote, projects=projects)
    remotes.save(locations, purged)


class _Cleaner:
    """Drops the rows about forgotten projects from parsed data, and redacts the text that remains."""

    def __init__(self, gone: Forgotten, *, keep_secrets: bool = False) -> None:
        self._gone = gone
        self._clean_text: Callable[[str], str] = partial(redact, forgotten=gone)
        if keep_secrets:
            self._clean_text = gone.scrub

    def rewrite(self, path: str) -> None:
        """Clean a file in the format that its name tells. It is written only if something changes."""
        before = text_of(path)
        text = before
        if path.endswith(".yaml"):
            text = self._cleaned_yaml(text)
        if path.endswith(".json"):
            text = self._cleaned_json(text)
        elif ".json" in os.path.basename(path):  # JSON lines
            text = "\n".join(self._cleaned_json(line) for line in text.split("\n"))
        else:
            text = self._gone.scrub(text)  # this reaches comments too
        if text != before:
            write_atomic(path, text)

    def cleaned(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self.cleaned(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.cleaned(item) for item in value if not self._is_forgotten(item)]
        if isinstance(value, str):
            return self._clean_text(value)
        return value

    def _is_forgotten(self, item: object) -> bool:
        """Whether an item is a row about a forgotten project, or a ledger's entry that holds one."""
        if isinstance(item, list):
            return any(is_forgotten(row, self._gone) for row in item)
        return is_forgotten(item, self._gone)

    def _cleaned_yaml(self, text: str) -> str:
        try:
            manifest = reading.parse(text, typed=True)
            cleaned = self.cleaned(manifest)
            return text if cleaned == manifest else serialised(cleaned).decode()
        except UnreadableFile:
            return text

    def _cleaned_json(self, text: str) -> str:
        try:
            value = json.loads(text)
        except ValueError:
            return self._clean_text(text)
        cleaned = self.cleaned(value)
        return text if cleaned == value else json.dumps(cleaned)
