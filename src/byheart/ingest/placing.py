"""Who may see each conversation: as few as may see any folder that it, or a sub-agent of it, worked in."""

from functools import cache

from byheart import folders, visibility
from byheart.archive.conversations import Conversation
from byheart.model import Entity, Placement
from byheart.recognition.screen import Boundaries


def place(
    talks: dict[str, list[Conversation]],
    entities: list[Entity],
    boundaries: Boundaries,
    edited: dict[int, list[str]],
) -> list[Placement]:
    """``talks`` are by entity id, and ``edited`` by conversation. Those that touched an excluded folder get none."""
    known = {entity.id for entity in entities}
    families: dict[tuple[str, str], set[str]] = {}
    for talk in (talk for own in talks.values() for talk in own) if any(boundaries) else ():
        files = filter(None, map(folders.normal, edited.get(talk.id, ())))
        touched = families.setdefault((talk.agent, talk.parent or talk.session_id), set())
        touched.update([*(each.folder for each in talk.places), *map(folders.parent, files)])
    around = cache(lambda places: boundaries.around(list(places)))
    placements = []
    for entity_id, own in talks.items():
        for talk in own:
            places = families.get((talk.agent, talk.parent or talk.session_id))
            if found := around(frozenset(places)) if places else (visibility.TEAM, ""):
                placements.append(
                    Placement(talk.id, talk.session_id, entity_id if entity_id in known else "", *found)
                )
    return placements
