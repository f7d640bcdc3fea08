"""Reading the notes and the brain folders for a refresh, which parses only the files that have changed."""

import os
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from byheart import folders
from byheart.errors import ByheartError
from byheart.locations import Locations, digest
from byheart.model import Fact, Problem, Quote
from byheart.notes import note_files, overlay
from byheart.notes.note_files import Note
from byheart.parse_cache import ParseCache
from byheart.privacy import redaction
from byheart.privacy.forgotten import Forgotten


class NoteReader:
    """What it reads goes into the cache, and what is wrong with it into ``problems``."""

    def __init__(self, locations: Locations, forgotten: Forgotten, problems: list[Problem]) -> None:
        self._locations = locations
        self._forgotten = forgotten
        self._problems = problems
        depends_on = f"{redaction.version()} {forgotten.version()} {digest(locations.user_home)}"
        self._cache = ParseCache(locations, "notes", depends_on)
        self._keys: dict[Note, str] = {}  # in the cache
        self.choices: list[Note] = []  # among lessons, once ``notes`` has read them

    def notes(self) -> list[Note]:
        """Read ``notes/``."""
        notes = []
        for path in note_files.paths(self._locations):
            parse = partial(note_files.read, path, note_files.stem(path), self._locations, self._forgotten)
            notes.append(self._note([path], parse))
        self.choices = [note for note in notes if note.lesson]
        return [note for note in notes if not note.is_blank()]

    def overlay_notes(self, folder: str) -> list[Note]:
        """Read the note on each project of a brain folder, with its log."""
        if not folders.answers(folder):
            return self._last_notes_of(folder)
        if not os.path.isdir(folder):
            advice = f"this overlay is gone; remove it from {self._locations.config}"
            self._problems.append(Problem(redaction.redact(folder, self._forgotten), advice))
        notes = []
        for project in overlay.projects(folder):
            parse = partial(overlay.read_project, project, self._locations, self._forgotten)
            notes.append(self._note([project.overview, *project.logs], parse))
        self._cache.put(digest(folder), [self._keys[note] for note in notes])
        return notes

    def _last_notes_of(self, folder: str) -> list[Note]:
        """What a brain folder said when it last answered. A note there may be all that keeps a project private."""
        notes = []
        keys = self._cache.get(digest(folder), lambda: None)
        if keys is None:
            raise ByheartError(
                f"The brain folder {folder} doesn't answer, so what it keeps private isn't known. "
                f"Reconnect it, or remove it from {self._locations.config}."
            )
        for key in keys:
            stored, _ = self._cache.get(key, lambda: (None, []))
            if stored:
                notes.append(_as_note(stored))
                self._keys[notes[-1]] = key
        return notes

    def shared_log(self, folder: str, names: list[str]) -> dict[str, list[Quote]]:
        """Read a brain folder's own log. See ``overlay.mentions``."""
        logs = overlay.log_files(folder) if folders.answers(folder) else []
        if not logs:
            return {}
        key = _key(logs) + digest(repr(names))
        stored = self._cached(key, partial(overlay.mentions, logs, names, self._forgotten))
        return {name: [Quote(*quote) for quote in quotes] for name, quotes in stored.items()}

    def save(self, hidden: Iterable[Note]) -> None:
        """Write the cache, without the notes on what is excluded or forgotten."""
        for note in hidden:
            self._cache.discard(self._keys[note])
        self._cache.save()

    def _note(self, paths: list[str], parse: Callable[[list[Problem]], Note]) -> Note:
        key = _key(paths)
        note = _as_note(self._cached(key, lambda problems: parse(problems)._asdict()))
        self._keys[note] = key
        return note

    def _cached(self, key: str, parse: Callable[[list[Problem]], Any]) -> Any:
        """Return what ``parse`` gives or once gave, and report the problems that it met."""

        def with_problems() -> tuple[Any, list[Problem]]:
            met: list[Problem] = []
            return parse(met), met

        value, stored_problems = self._cache.get(key, with_problems)
        problems = [Problem(*problem) for problem in stored_problems]
        if any(problem.whole_file for problem in problems):
            self._cache.discard(key)  # a file that couldn't be read may be readable the next time
        self._problems += problems
        return value


def _key(paths: list[str]) -> str:
    """Return a value that changes when one of the files does."""
    states = []
    for path in paths:
        try:
            status = os.stat(path)
            states.append(f"{path} {status.st_ctime_ns} {status.st_mtime_ns} {status.st_size}")
        except OSError:
            states.append(path)
    return digest("\0".join(states))


def _as_note(stored: dict[str, Any]) -> Note:
    """Undo what JSON has done to a note's tuples."""
    fields = dict(stored)
    for name, value in stored.items():
        if isinstance(value, list):
            fields[name] = tuple(value)
    fields["log"] = tuple(Quote(*quote) for quote in stored["log"])
    fields["fact"] = Fact(*stored["fact"]) if stored["fact"] else None
    return Note(**fields)
