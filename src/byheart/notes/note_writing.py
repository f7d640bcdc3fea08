"""Writing notes for the owner. All but the fields that change stays as they wrote it."""

import itertools
import json
import os
import re
from collections.abc import Mapping

from byheart.errors import ByheartError
from byheart.files import UnreadableFile, read_bytes, write_atomic
from byheart.notes.note_files import Note
from byheart.privacy.misreading import unambiguous_text
from byheart.text import front_matter
from byheart.text.front_matter import Document

Field = str | bool | list[str] | None  # None removes it

_NEEDS_NO_QUOTES = r"[\w/][\w./-]*(?: [\w./-]+)*"


def stated_in(path: str) -> set[str]:
    """Name the fields that a note states."""
    return {line.key for line in _read(path).lines() if line.key and not line.is_indented}


def write(path: str, fields: Mapping[str, Field], body: str = "") -> None:
    """Set fields in a note. A new one gets ``body``."""
    document = _read(path) if os.path.exists(path) else Document("", "", "", body)
    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    write_atomic(path, _with_fields(document, fields))


def with_fields(text: str, fields: Mapping[str, Field]) -> str:
    """Return a note's text with the fields set."""
    return _with_fields(front_matter.split(text, unclosed=True), fields)


def rename_subject(fact: Note, name: str) -> None:
    """Have a fact's file call its entity by another name."""
    fields: dict[str, Field] = {"about": name}
    # Without a date it went by the file's time, which is about to change.
    if fact.fact and "date" not in stated_in(fact.file):
        fields["date"] = fact.fact.date
    write(fact.file, fields)


def new_path(folder: str, name: str) -> str:
    """Return a path for a note on ``name`` that no file has yet."""
    slug = re.sub(r"\W+", "-", name.lower()).strip("-")[:60] or "note"
    path = os.path.join(folder, f"{slug}.md")
    numbers = itertools.count(2)
    while os.path.lexists(path):
        path = os.path.join(folder, f"{slug}-{next(numbers)}.md")
    return path


def _read(path: str) -> Document:
    try:
        return front_matter.split(unambiguous_text(read_bytes(path)), unclosed=True)
    except UnreadableFile as error:
        raise ByheartError(f"Fix {path}: {error}.") from error


def _with_fields(document: Document, fields: Mapping[str, Field]) -> str:
    for key, value in fields.items():
        document = _with_field(document, key, value)
    return document._replace(opening="---\n", closing="---\n").text()


def _with_field(document: Document, key: str, value: Field) -> Document:
    """Put the field in the place of the one that is there, or else at the end."""
    new = [] if value is None else [f"{key}: {_spelled(value)}"]
    old = document.field(key)
    sources = []
    for line in document.lines():
        if line not in old:
            sources.append(line.source)
        elif line == old[0]:
            sources += new
    if not old:
        sources += new
    return document._replace(header="".join(f"{source}\n" for source in sources))


def _spelled(value: Field) -> str:
    if isinstance(value, str) and re.fullmatch(_NEEDS_NO_QUOTES, value) and value.lower() != "null":
        return value
    return json.dumps(value, ensure_ascii=False)
