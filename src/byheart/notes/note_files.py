"""Reading the owner's Markdown notes, which add entities and outrank what was inferred."""

import os
import re
from typing import NamedTuple

from byheart import folders
from byheart.files import UnreadableFile, find_files, read_bytes, read_text
from byheart.locations import Locations
from byheart.model import Choice, Fact, Problem, Quote, day
from byheart.notes import body as note_body
from byheart.notes import private_intent
from byheart.notes.body import ENDED, Body
from byheart.notes.fields import Fields
from byheart.notes.private_intent import Attempt
from byheart.notes.suffixes import NOTE_SUFFIXES, STRAY_SUFFIXES
from byheart.privacy import visibility
from byheart.privacy.forgotten import Forgotten
from byheart.privacy.misreading import AmbiguousFile, unambiguous_text
from byheart.privacy.redaction import redact
from byheart.text import front_matter

MAX_NAME = 128
MAX_FACT = 2000
FACTS = "facts"  # the folder in notes/
CHOICES = "choices"  # likewise, for the choices among lessons
_LESSON_ID = r"[0-9a-f]{8}"
_MAX_SUMMARY = 2000
_MAX_TYPE = 64
_MAX_AUTHOR = 60
_STATUSES = {"active": "active", "dormant": "dormant", "paused": "dormant", "archived": "archived"}


class Note(NamedTuple):
    """What one file says. An empty field is one that it doesn't state."""

    file: str
    time: int
    names: tuple[str, ...]  # what it may be about, likeliest first
    named: bool = False  # by its front matter, and not just by its heading or its file
    type: str = ""
    aliases: tuple[str, ...] = ()
    summary: str = ""
    summary_stated: bool = False  # in the front matter
    details: str = ""
    body: str = ""
    tags: tuple[str, ...] = ()
    visibility: str = ""
    status: str = ""
    valid_from: str = ""
    valid_to: str = ""
    last_touched: str = ""
    path: str = ""
    pinned: bool = False
    supersedes: tuple[str, ...] = ()
    superseded_by: str = ""
    log: tuple[Quote, ...] = ()
    muted: bool = False
    merges: tuple[str, ...] = ()  # the names or folders of other entities that are this one
    fact: Fact | None = None  # if it is one; ``names`` is then empty unless it is about something
    replaces: str = ""  # a fact's id
    lesson: str = ""  # its id, if the note is a choice about one; it then has no ``names``
    choice: str = ""
    first_commit: str = ""  # of the lesson's project

    def is_blank(self) -> bool:
        """Whether its file turned out to be no note."""
        return not (self.names or self.fact)


def paths(locations: Locations) -> list[str]:
    return list(find_files(locations.notes, NOTE_SUFFIXES + STRAY_SUFFIXES))


def stem(path: str) -> str:
    return os.path.splitext(os.path.basename(path))[0]


def read_all(locations: Locations, forgotten: Forgotten, problems: list[Problem]) -> list[Note]:
    notes = [read(path, stem(path), locations, forgotten, problems) for path in paths(locations)]
    return [note for note in notes if not note.is_blank()]


def read(path: str, name: str, locations: Locations, forgotten: Forgotten, problems: list[Problem]) -> Note:
    """Read the note in a file. It is about ``name`` unless it says otherwise.

    One that can't be understood may have said "private", and is taken so.
    """
    file = redact(path, forgotten)
    name = redact(name, forgotten)[:MAX_NAME]
    bare = Note(file, 0, (name,))
    in_facts = os.path.dirname(path) == os.path.join(locations.notes, FACTS)
    if path.lower().endswith(STRAY_SUFFIXES):
        return _read_stray_file(path, bare, locations, forgotten, problems)
    try:
        data = read_bytes(path)
        dated = bare._replace(time=int(os.path.getmtime(path) * 1000))
        return _parse(unambiguous_text(data), dated, in_facts, locations, forgotten, problems)
    except (UnreadableFile, OSError) as error:
        remedy = "Correct it, make it readable or move it away."
        problems.append(Problem(file, f"{error}; {name} is kept private until this is fixed", remedy=remedy))
        note = bare
        if isinstance(error, AmbiguousFile):  # it may name what it keeps private
            note = _parse(error.other_text, dated, in_facts, locations, forgotten, problems)
        return note._replace(visibility=visibility.PRIVATE)


def _parse(
    text: str, bare: Note, in_facts: bool, locations: Locations, forgotten: Forgotten, problems: list[Problem]
) -> Note:
    """Fill in ``bare``, which has only what the file's name and time tell."""
    document = front_matter.split(text, unclosed=True)
    fields = Fields(document, bare.file, forgotten, problems)
    in_choices = os.path.dirname(bare.file) == os.path.join(locations.notes, CHOICES)
    marks = (re.fullmatch(_LESSON_ID, fields.text("lesson")), fields.text("choice"))
    if all(marks) or (in_choices and any(marks)):
        return _as_choice(bare, fields, locations, problems)
    if fields.text("about") or in_facts:
        note = _as_fact(bare, fields, redact(document.body, forgotten))
    else:
        body = note_body.parse(document.body, forgotten)
        note = _with_description(bare, fields, body)
        note = _with_life(note, fields, body)
        note = _with_corrections(note, fields, locations)
    note = note._replace(
        type=fields.text("type")[:_MAX_TYPE],
        path=_folder(fields.text("path"), locations),
        visibility=fields.visibility(),
    )
    attempt = private_intent.find(text)
    if not attempt:
        return note
    if note.visibility != visibility.PRIVATE:
        problems.append(_attempt_problem(note.file, attempt.cause, forgotten))
    return _kept_private(note, attempt, locations, forgotten)


def _as_choice(bare: Note, fields: Fields, locations: Locations, problems: list[Problem]) -> Note:
    choice = fields.text("choice").lower()
    if not re.fullmatch(_LESSON_ID, fields.text("lesson")):
        problems.append(Problem(bare.file, "lesson must be an id that byheart lessons --all lists"))
        return bare._replace(names=())
    if choice not in tuple(Choice):
        problems.append(Problem(bare.file, f"choice must be one of {', '.join(Choice)}"))
        return bare._replace(names=())
    return bare._replace(
        names=(),
        lesson=fields.text("lesson"),
        choice=choice,
        path=_folder(fields.text("project"), locations),
        first_commit=fields.text("first_commit"),
    )


def _folder(path: str, locations: Locations) -> str:
    return folders.normal(locations.expand(path)) if path else ""


def _kept_private(note: Note, attempt: Attempt, locations: Locations, forgotten: Forgotten) -> Note:
    """Make a note private, with what it names in the place where it says so."""
    note = note._replace(
        visibility=visibility.PRIVATE,
        path=note.path or _folder(redact(attempt.path, forgotten), locations),
    )
    if note.named or (note.fact and note.names):
        return note
    beside = tuple(redact(name, forgotten)[:MAX_NAME] for name in attempt.names)
    return note._replace(names=tuple(dict.fromkeys(beside + note.names)))


def _attempt_problem(file: str, cause: str, forgotten: Forgotten) -> Problem:
    reason = redact(f"{cause}; the note is kept private", forgotten)
    return Problem(file, reason, whole_file=False, remedy=private_intent.REMEDY)


def _read_stray_file(
    path: str, bare: Note, locations: Locations, forgotten: Forgotten, problems: list[Problem]
) -> Note:
    """Of a file with another ending, take only that it is private. It has no names if it doesn't say so."""
    try:
        text = read_text(path)
    except UnreadableFile:
        text = ""
    attempt = private_intent.find(text)
    if not attempt:
        return bare._replace(names=())
    reason = "it says private, but only .md files are notes; what it is about is kept private"
    problems.append(
        Problem(bare.file, reason, whole_file=False, remedy="Save it as Markdown, with .md at the end.")
    )
    stem_without_md = bare.names[0].removesuffix(".md")
    return _kept_private(bare._replace(names=(stem_without_md,)), attempt, locations, forgotten)


def _as_fact(bare: Note, fields: Fields, text: str) -> Note:
    fact = Fact(
        id=bare.names[0].rpartition("-")[2],
        text=" ".join(text.split())[:MAX_FACT],
        date=fields.date("date") or day(bare.time),
        by=fields.text("by")[:_MAX_AUTHOR],
    )
    about = fields.text("about")[:MAX_NAME]
    return bare._replace(names=(about,) if about else (), fact=fact, replaces=fields.text("replaces"))


def _with_description(bare: Note, fields: Fields, body: Body) -> Note:
    """Add what the entity is called, and what it is."""
    stated_name = fields.text("name")
    names = [stated_name]
    if not stated_name:
        names = [fields.text("title"), body.title, bare.names[0]]
    stated_summary = fields.text("summary") or fields.text("description")
    details = body.details
    if stated_summary:
        details = f"{body.summary} {body.details}".strip()
    return bare._replace(
        names=tuple(dict.fromkeys(name[:MAX_NAME] for name in names if name)),
        named=bool(stated_name),
        summary=stated_summary[:_MAX_SUMMARY] or body.summary,
        summary_stated=bool(stated_summary),
        details=details,
        body=body.text or stated_summary,
        tags=fields.names("tags"),
    )


def _with_life(note: Note, fields: Fields, body: Body) -> Note:
    """Add the entity's status and dates. The body, the status or a tag may say that it has ended."""
    status = fields.text("status").lower()
    valid_to = fields.date("valid_to")
    if body.has_ended or re.match(ENDED, status) or any(re.fullmatch(ENDED, tag) for tag in note.tags):
        status = "archived"
        valid_to = valid_to or body.status_date or day(note.time)
    return note._replace(
        status=_STATUSES.get(status, ""),
        valid_from=fields.date("valid_from"),
        valid_to=valid_to,
        last_touched=fields.date("last_touched"),
        supersedes=fields.names("supersedes"),
        superseded_by=fields.text("superseded_by"),
    )


def _with_corrections(note: Note, fields: Fields, locations: Locations) -> Note:
    """Add how the entity is to be recognised and brought up."""
    aliases = fields.names("aliases") + fields.names("alias")
    merges = [locations.expand(other) if other[0] == "~" else other for other in fields.names("merges")]
    return note._replace(
        aliases=tuple(alias[:MAX_NAME] for alias in aliases),
        merges=tuple(merges),
        pinned=fields.flag("pinned") or fields.flag("pin"),
        muted=fields.flag("muted") or fields.flag("mute"),
    )
