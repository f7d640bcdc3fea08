"""Accepting a suggested rule, or turning it down. Either way it is never suggested again, in any project."""

import os

from byheart.api.reader import Reader
from byheart.api.rules import book_at, suggestions
from byheart.errors import ByheartError
from byheart.locations import Locations
from byheart.manage import lessons
from byheart.manage.rules import ratify_suggestion
from byheart.model import Choice
from byheart.notes import note_writing
from byheart.notes.note_files import CHOICES
from byheart.privacy.visibility import PRIVATE
from byheart.rules.suggesting import Repeated, id_of

_BODY = (
    "A choice about a rule that `byheart rules suggest` offered. Delete this file to have it offered again.\n"
)


def accept(locations: Locations, folder: str, suggestion_id: str) -> str:
    """Make it a soft rule of the folder's repository, or without a folder a personal one.

    Returns why bd wasn't updated, or "". Raises ``ByheartError``.
    """
    suggestion = _find(locations, folder, suggestion_id)
    if suggestion.lesson:
        failure = lessons.choose(locations, suggestion.lesson, Choice.RULE, "", folder).warning
    else:
        failure = ratify_suggestion(locations, folder, suggestion.sentence)
    _settle(locations, suggestion, Choice.RULE)
    return failure


def turn_down(locations: Locations, folder: str, suggestion_id: str) -> Repeated:
    """Raises ``ByheartError``."""
    suggestion = _find(locations, folder, suggestion_id)
    if suggestion.lesson:
        lessons.choose(locations, suggestion.lesson, Choice.DISMISSED, "", folder)
    _settle(locations, suggestion, Choice.DISMISSED)
    return suggestion


def _find(locations: Locations, folder: str, suggestion_id: str) -> Repeated:
    reader = Reader(locations)
    book = book_at(locations, folder)
    # The command suggests from what agents may see, and the page from everything.
    for access in (None, PRIVATE):
        for suggestion in suggestions(reader, reader.view(folder, access, owner=True), book).repeated:
            if suggestion.id == suggestion_id.strip().lower():
                return suggestion
    raise ByheartError(
        "That isn't suggested here; it may be accepted or turned down already. See byheart rules suggest."
    )


def _settle(locations: Locations, suggestion: Repeated, choice: Choice) -> None:
    """The note has only an id, so it keeps no words of a conversation that is forgotten later."""
    settled_id = id_of(suggestion.sentence)
    locations.create(locations.notes)
    path = os.path.join(locations.notes, CHOICES, f"suggestion-{settled_id}.md")
    note_writing.write(path, {"lesson": settled_id, "choice": choice.value}, _BODY)
