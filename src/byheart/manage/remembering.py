"""Recording a fact, for the owner or for an agent."""

import os
import time
from typing import NamedTuple

from byheart.api.reader import Reader, nearest
from byheart.errors import ByheartError
from byheart.index.reader import CardRow, View
from byheart.locations import Locations, digest
from byheart.model import Fact, day
from byheart.notes import note_writing
from byheart.notes.note_files import FACTS, MAX_FACT, MAX_NAME
from byheart.periods import written_day
from byheart.pipeline.refresh import Refreshed, changing
from byheart.privacy import forgotten
from byheart.privacy.redaction import redact
from byheart.privacy.visibility import PRIVATE, TEAM
from byheart.recognition.matcher import match
from byheart.text.quoting import one_line
from byheart.text.spelling import name_key


class Wish(NamedTuple):
    text: str
    about: str = ""  # by default what the text names, else this folder's project, else nothing in particular
    type: str = ""  # of a new entity
    replaces: str = ""  # an earlier fact's id, or words of it
    date: str = ""
    by: str = ""  # the agent; empty for the owner


class Remembered(NamedTuple):
    id: str
    about: str
    date: str
    file: str
    visibility: str
    new_entity: bool
    replaced: str  # the earlier fact's text
    near: list[str]  # known names that a new entity's may be a slip for


def remember(locations: Locations, wish: Wish, cwd: str) -> Remembered:
    """Raises ``ByheartError``."""
    if not 0 < len(wish.text.strip()) <= MAX_FACT:
        raise ByheartError(f"Say it in at most {MAX_FACT:,} characters. A longer text belongs in a note.")
    if (
        wish.about
        and not (name_key(wish.about) and len(wish.about) <= MAX_NAME)
        and wish.about[0] not in "./~"
    ):
        raise ByheartError(f"A name needs a letter or a digit, and has at most {MAX_NAME} characters.")
    now = int(time.time() * 1000)
    try:
        date = written_day(wish.date) if wish.date else day(now)
    except ValueError as error:
        raise ByheartError(f"That date is {error}.") from None
    with changing(locations) as done:
        reader, text, gone = (
            Reader(locations),
            one_line(redact(wish.text, done.workspace.forgotten)),
            done.workspace.forgotten,
        )
        view = reader.held_view(None if wish.by else PRIVATE, cwd)
        if gone.scrub(said := f"{wish.about} {wish.text}") != said or gone.has(
            forgotten.NAME, name_key(wish.about)
        ):
            raise ByheartError(
                "That names something which the user has had forgotten; byheart forget --lift allows it again."
            )
        if not text:
            raise ByheartError("There is nothing left of that to remember.")
        card = _subject(reader, view, wish)
        earlier, its_card = _earlier(done, view, wish, card) if wish.replaces else (None, None)
        card = its_card if earlier else card
        name = card.name if card else one_line(redact(wish.about, done.workspace.forgotten))
        if wish.by:
            _check_agents(view, name, card, earlier)
        entity = done.knowledge.entity_with_uid(card.uid) if card else None
        defines = earlier and entity and entity.summary and entity.summary.text == earlier.text
        fields = {
            "about": name,
            "path": entity.path if entity else "",
            "type": entity.type
            if entity and defines
            else ""
            if card or not name
            else one_line(wish.type)[:64] or "topic",
            "date": date,
            "by": wish.by,
            "replaces": earlier.id if earlier else "",
        }
        fact_id = f"{int(time.time() * 1000):x}"  # under the lock, so no two are alike
        path = os.path.join(locations.notes, FACTS, f"{date}-{fact_id}.md")
        os.makedirs(locations.notes, mode=0o700, exist_ok=True)
        note_writing.write(path, {key: value for key, value in fields.items() if value}, f"{text}\n")
        is_new = bool(name) and not card
        return Remembered(
            fact_id,
            name,
            date,
            path,
            card.level if card else TEAM,
            is_new,
            earlier.text if earlier else "",
            nearest(view, name) if is_new else [],
        )


def _subject(reader: Reader, view: View, wish: Wish) -> CardRow | None:
    if wish.about:
        is_known = view.named(name_key(wish.about)) or wish.about.startswith((".", "/", "~", "uid:"))
        return reader.find_one(view, wish.about) if is_known else None
    if wish.type:
        raise ByheartError("A new entity needs a name: give it with --about.")
    named = [each.card for each in match(view, wish.text).matches if not each.guess]
    return next(
        (each for each in named if view.here and each.id == view.here.id), next(iter(named), view.here)
    )


def _earlier(done: Refreshed, view: View, wish: Wish, card: CardRow | None) -> tuple[Fact, CardRow | None]:
    wanted, found = wish.replaces.strip().lower(), list[tuple[Fact, CardRow | None]]()
    for note, subjects in done.knowledge.notes:
        if note.fact and not note.fact.replaced_on and not (wish.by and note.visibility == PRIVATE):
            own = next(iter(view.with_uids(map(digest, subjects[:1])).values()), None)
            # As the caller may read it, or its words could be guessed at.
            fact = (
                next((each for each in own.details.facts if each.id == note.fact.id), None)
                if own
                else note.fact
            )
            in_scope = not wish.about or (own and card and own.id == card.id)
            if (
                fact
                and (own or not subjects)
                and (wanted == fact.id or (in_scope and wanted in fact.text.lower()))
            ):
                found.append((fact, own))
    if len(found) != 1:
        cause = (
            f"{len(found)} facts have those words" if found else "No current fact has that id or those words"
        )
        raise ByheartError(f"{cause}. byheart show NAME lists the facts with their ids.")
    return found[0]


def _check_agents(view: View, name: str, card: CardRow | None, earlier: Fact | None) -> None:
    """What an agent learned in a restricted folder must not surface outside it."""
    scope = view.privacy_rules().boundaries.scope_of([view.cwd])
    if not scope or scope.level == PRIVATE or scope.group not in ("", card and card.group):
        raise ByheartError(
            "Nothing is remembered from a folder that is excluded or private, or out of an isolated one."
        )
    if not name:
        raise ByheartError("Say in about which project, person or thing this is about.")
    if earlier and not earlier.by:
        raise ByheartError("That fact is the user's own, and only they can replace it.")
