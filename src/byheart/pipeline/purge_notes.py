"""Taking what is forgotten out of the files that the owner wrote: notes, personal rules and domains.

Secrets stay in them. Only what the owner has had forgotten goes.
"""

import os
import re

from byheart.files import UnreadableFile, all_files, read_bytes, write_atomic
from byheart.locations import Locations
from byheart.notes import note_files
from byheart.notes.note_files import Note
from byheart.notes.note_writing import new_path
from byheart.privacy import forgotten
from byheart.privacy.forgotten import NOTHING_FORGOTTEN, Forgotten
from byheart.privacy.misreading import AmbiguousFile, unambiguous_text
from byheart.privacy.visibility import PRIVATE_TAGS
from byheart.text import front_matter
from byheart.text.spelling import name_key

_MOST_BYTES = 1 << 28
# Front matter that says how a note or a rule counts. Without it, a private one might be shown.
_SETTING = r"(?i)(?:visibility|private|status|date|\w+_date|valid_\w+|last_touched|replaces|by|muted?|pin(?:ned)?|memory_\w+|strength|domain|seal) *:.*"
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


def purge_owners_files(locations: Locations, gone: Forgotten) -> None:
    """Delete the forgotten notes, and take forgotten words out of the other files and their names."""
    if not gone.tombstones:
        return
    for path in owners_files(locations):
        _purge_file(path, locations, gone)


def _purge_file(path: str, locations: Locations, gone: Forgotten) -> None:
    stem = note_files.stem(path)
    note = None
    if path.startswith(locations.notes) and path.endswith(".md"):
        note = note_files.read(path, stem, locations, NOTHING_FORGOTTEN, [])

    is_listed = gone.has(forgotten.NOTE, note_identity(path, locations))
    if is_listed or (note and _predates_forgetting(note, gone)):
        os.unlink(path)
        return

    text = text_of(path)
    scrubbed = _scrubbed(text, gone)
    if scrubbed != text:
        write_atomic(path, scrubbed)

    is_fact = note is not None and note.fact is not None  # its id is in its file's name
    if not is_fact and _holds_forgotten_words(stem, gone):
        os.rename(path, new_path(os.path.dirname(path), "note"))


def _predates_forgetting(note: Note, gone: Forgotten) -> bool:
    """Whether the note is about something that was forgotten after it was written.

    A backup may bring back an earlier version of a deleted note. What was written afterwards is the owner's to keep.
    """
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
