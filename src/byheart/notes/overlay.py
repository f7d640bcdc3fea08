"""A hand-kept brain folder: ``PROJECTS/<name>/OVERVIEW.md``, and dated ``LOG/*.md``."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from byheart.files import UnreadableFile, entries, find_files, read_bytes
from byheart.locations import Locations
from byheart.model import Problem, Quote, noon
from byheart.notes import note_files, private_intent
from byheart.notes.body import redacted_blocks
from byheart.notes.fields import iso_date
from byheart.notes.note_files import Note
from byheart.notes.private_intent import Attempt
from byheart.privacy.forgotten import Forgotten
from byheart.privacy.misreading import unambiguous_text
from byheart.privacy.redaction import redact
from byheart.text import front_matter
from byheart.text.name_finder import NameFinder
from byheart.text.spelling import name_key

MOST_MILESTONES = 4  # days of a log that go on a card
_NEWEST_LOGS = 400
_MAX_ENTRY = 400


class Project(NamedTuple):
    """The files of one folder in ``PROJECTS/``."""

    name: str
    overview: str
    logs: list[str]


class _LogEntry(NamedTuple):
    headings: str  # the file's name, and the headings that it stands under
    quote: Quote


def is_overlay(folder: str) -> bool:
    return bool(_child(folder, "projects") or _child(folder, "log"))


def projects(folder: str) -> Iterator[Project]:
    for entry in entries(_child(folder, "projects")):
        overview = _child(entry.path, "overview.md")
        if overview and not entry.name.startswith((".", "_")):
            yield Project(entry.name, overview, log_files(entry.path))


def log_files(folder: str) -> list[str]:
    """List the dated files in the ``LOG/`` of a brain folder or a project, newest first."""
    dated = [(_day_of(path), path) for path in find_files(_child(folder, "log"), (".md",))]
    newest = sorted(dated, reverse=True)[:_NEWEST_LOGS]
    return [path for day, path in newest if day]


def read_project(
    project: Project, locations: Locations, forgotten: Forgotten, problems: list[Problem]
) -> Note:
    note = note_files.read(project.overview, project.name, locations, forgotten, problems)
    names = note.names
    if not note.named:
        # The folder is the name; a heading like "Ledger Sync - Overview" is another spelling.
        names = names[-1:] + names[:-1]
    log = [entry.quote for entry in _log_entries(project.logs, forgotten, problems)]
    return note._replace(names=names, type=note.type or "project", log=tuple(log))


def mentions(
    logs: list[str], names: list[str], forgotten: Forgotten, problems: list[Problem]
) -> dict[str, list[Quote]]:
    """Return, by the key of each name, the first entry that mentions it on each of its last few days."""
    found: dict[str, list[Quote]] = {}
    finder = NameFinder(name_key(name) for name in names)
    for headings, quote in _log_entries(logs, forgotten, problems):
        for key in finder.keys_in(headings) or finder.keys_in(quote.text):
            quotes = found.setdefault(key, [])
            is_new_day = not quotes or quotes[-1].time != quote.time
            if is_new_day and len(quotes) < MOST_MILESTONES:
                quotes.append(quote)
    return found


def _log_entries(logs: list[str], forgotten: Forgotten, problems: list[Problem]) -> Iterator[_LogEntry]:
    """Yield each paragraph and list item of the files."""
    for path in logs:
        try:
            text = unambiguous_text(read_bytes(path))
        except UnreadableFile as error:
            problems.append(Problem(redact(path, forgotten), str(error)))
            continue
        attempt = private_intent.find(text)
        if attempt:
            problems += _private_log_problems(path, attempt, forgotten)
            continue
        time = noon(_day_of(path))
        headings = {0: os.path.basename(path)}  # by level
        for block in redacted_blocks(front_matter.split(text).body, forgotten):
            if block.kind == "heading":
                headings = {level: heading for level, heading in headings.items() if level < block.level}
                headings[block.level] = block.text
            else:
                yield _LogEntry(" / ".join(headings.values()), Quote(block.text[:_MAX_ENTRY], "log", time))


def _private_log_problems(path: str, attempt: Attempt, forgotten: Forgotten) -> list[Problem]:
    if attempt.is_proper:
        return []
    reason = redact(f"{attempt.cause}; this log is left out", forgotten)
    return [Problem(redact(path, forgotten), reason, whole_file=False, remedy=private_intent.REMEDY)]


def _day_of(path: str) -> str:
    return iso_date(os.path.basename(path))


def _child(folder: str, name: str) -> str:
    """Find a file or a folder by its name in any case. Empty if there is none."""
    for entry in entries(folder):
        if entry.name.lower() == name:
            return entry.path
    return ""
