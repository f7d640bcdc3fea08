"""A hand-kept brain folder: ``PROJECTS/<name>/OVERVIEW.md``, and dated ``LOG/*.md``."""

import os
from collections.abc import Iterator

from byheart.files import UnreadableFile, entries, find_files, read_text
from byheart.locations import Locations
from byheart.model import Problem, Quote, noon
from byheart.notes import note_files
from byheart.notes.note_files import Note
from byheart.privacy.forgotten import Forgotten
from byheart.privacy.redaction import redact
from byheart.text import markdown
from byheart.text.name_finder import NameFinder
from byheart.text.spelling import name_key

_NEWEST_LOGS = 400


def is_overlay(folder: str) -> bool:
    return bool(_child(folder, "projects") or _child(folder, "log"))


def read(folder: str, locations: Locations, forgotten: Forgotten, problems: list[Problem]) -> list[Note]:
    if not os.path.isdir(folder):
        problems.append(
            Problem(redact(folder, forgotten), f"this overlay is gone; remove it from {locations.config}")
        )
    found = []
    for project in entries(_child(folder, "projects")):
        overview = _child(project.path, "overview.md")
        if overview and not project.name.startswith((".", "_")):
            note = note_files.read(overview, project.name, locations, forgotten, problems)
            # The folder is the name; a heading like "Ledger Sync - Overview" is another spelling.
            names = note.names if note.named else (note.names[-1], *note.names[:-1])
            log = (quote for _, quote in _log_entries(_child(project.path, "log"), forgotten, problems))
            found.append(note._replace(names=names, type=note.type or "project", log=tuple(log)))
    return found


def shared_log(
    folder: str, names: list[str], forgotten: Forgotten, problems: list[Problem]
) -> dict[str, list[Quote]]:
    """The entries of the folder's own log, by the name key of each project that they mention."""
    found: dict[str, list[Quote]] = {}
    finder = NameFinder(name_key(name) for name in names)
    for heading, quote in _log_entries(_child(folder, "log"), forgotten, problems):
        mentioned = finder.keys_in(heading) or finder.keys_in(quote.text)
        for key in mentioned:
            if not found.get(key) or found[key][-1].time != quote.time:
                found.setdefault(key, []).append(quote)
    return found


def _log_entries(folder: str, forgotten: Forgotten, problems: list[Problem]) -> Iterator[tuple[str, Quote]]:
    """Each paragraph or item, newest day first, with the file name and headings that it stands under."""
    dated = sorted(
        (note_files.iso_date(os.path.basename(path)), path) for path in find_files(folder, (".md",))
    )
    for date, path in reversed(dated[-_NEWEST_LOGS:]):
        if not date:
            continue
        try:
            text = redact(markdown.split_front_matter(read_text(path))[1], forgotten)
        except UnreadableFile as error:
            problems.append(Problem(redact(path, forgotten), str(error)))
            continue
        headings = {0: os.path.basename(path)}
        for block in markdown.blocks(text):
            if block.kind == "heading":
                headings = {level: each for level, each in headings.items() if level < block.level}
                headings[block.level] = block.text
            else:
                yield " / ".join(headings.values()), Quote(block.text[:400], "log", noon(date))


def _child(folder: str, name: str) -> str:
    return next((entry.path for entry in entries(folder) if entry.name.lower() == name), "")
