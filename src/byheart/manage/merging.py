"""Seeing what a merge would do, and undoing one. ``editing`` makes the merge, which is one field of a note."""

import os
from typing import NamedTuple

from byheart import folders
from byheart.api.reader import Reader
from byheart.errors import ByheartError
from byheart.index.reader import CardRow
from byheart.locations import Locations, digest
from byheart.manage.editing import other_to_merge
from byheart.model import Entity, MergedPart
from byheart.notes import note_writing
from byheart.pipeline.refresh import changing
from byheart.privacy import visibility
from byheart.privacy.visibility import PRIVATE
from byheart.text.plurals import count
from byheart.text.quoting import one_line, quoted
from byheart.text.spelling import name_key


class MergePlan(NamedTuple):
    whole: CardRow
    part: CardRow
    conversations: int  # of the part
    keeps_description: bool  # one that only a manifest gives yields to what is learned here

    @property
    def level(self) -> str:
        """The stricter of the two."""
        return max(self.whole.level, self.part.level, key=visibility.rank)

    def lines(self) -> list[str]:
        """Tell the plan in sentences, for the command and the page."""
        whole, part = one_line(self.whole.name), one_line(self.part.name)
        where = f" ({one_line(self.part.details.path)})" if self.part.details.path else ""
        brought = (
            f"{count(self.conversations, 'conversation')} and {count(len(self.part.details.facts), 'fact')}"
        )
        lines = [f"{part}{where} becomes a part of {whole}, with {brought}. Its name stays as an alias."]
        if self.whole.details.summary and self.keeps_description:
            lines.append(f"The description stays that of {whole}: {quoted(self.whole.details.summary)}")
        if self.whole.level != self.part.level:
            lines.append(f"Together they are {self.level}, as the stricter visibility counts.")
        if self.whole.group != self.part.group:
            lines.append(
                "They are isolated differently, so together they are hidden from agents outside that group."
            )
        return lines

    def as_json(self) -> dict[str, object]:
        return {
            "into": self.whole.details.as_json(),
            "merges": self.part.details.as_json(),
            "conversations": self.conversations,
            "visibility": self.level,
        }


class Split(NamedTuple):
    whole: CardRow  # as it is now
    part: str  # the name of what was split off
    file: str  # the note that had the merge
    warnings: list[str]


def preview(locations: Locations, name: str, other: str, cwd: str = "") -> MergePlan:
    """Work out what merging ``other`` into ``name`` would do. Raises ``ByheartError``."""
    reader = Reader(locations)
    view = reader.view(cwd, PRIVATE, owner=True)
    whole = reader.find_one(view, name)
    part = other_to_merge(reader, view, whole, other)
    with reader.history(view) as history:
        return MergePlan(whole, part, sum(1 for _ in history.listed([part.uid])), view.is_local(whole))


def split(locations: Locations, name: str, other: str, cwd: str = "") -> Split:
    """Undo a merge. Without ``other``, the part is the one called ``name``, or the only one. Raises ``ByheartError``."""
    reader = Reader(locations)
    with changing(locations) as refreshed:
        card = reader.find_one(reader.held_view(PRIVATE, cwd), name)
        entity = refreshed.knowledge.entity_with_uid(card.uid)
        if not (entity and entity.merged):
            raise ByheartError(f"Nothing was merged into {card.name}.")
        part = _part_meant(entity, name, other, locations)
        notes = [
            note
            for note, subjects in refreshed.knowledge.notes
            if part.key in note.merges and card.uid in map(digest, subjects)
        ]
        for note in notes:
            if not note.file.startswith(locations.notes + os.sep):
                raise ByheartError(f"That merge is written in {note.file}. Take it out of merges there.")
        for note in notes:
            note_writing.write(note.file, {"merges": [key for key in note.merges if key != part.key] or None})

    view = reader.view(cwd, PRIVATE, owner=True)
    whole = view.with_uids([card.uid]).get(card.uid) or reader.find(view, card.name)[0]
    warnings = []
    if card.level == PRIVATE != whole.level or (card.group and not whole.group):
        warnings.append(
            f"{one_line(whole.name)} is {whole.level} again, with the facts that were recorded under its name meanwhile."
        )
    return Split(whole, part.name, notes[0].file, warnings)


def _part_meant(whole: Entity, name: str, other: str, locations: Locations) -> MergedPart:
    parts = list({part.key: part for part in whole.merged}.values())
    wanted = other or name
    folder = folders.normal(locations.expand(wanted))
    found = [part for part in parts if part.key == wanted] or [
        part
        for part in parts
        if folder in (part.key, *part.folders)
        or name_key(wanted) in map(name_key, (part.name, *part.aliases))
    ]
    if not (found or other):
        found = parts
    if len(found) != 1:
        raise ByheartError(
            f"Say which part of {whole.name} to split off: {', '.join(part.key for part in parts)}"
        )
    return found[0]
