"""Who may see each conversation: as few as may see any folder that it, or a sub-agent of it, worked in."""

from collections.abc import Iterator
from functools import cache

from byheart import folders
from byheart.model import Conversation, Document, Entity, StoredMemory, Verdict
from byheart.privacy import visibility
from byheart.privacy.filter import Boundaries


def place(
    talks: dict[str, list[Conversation]],
    entities: list[Entity],
    boundaries: Boundaries,
    edited: dict[int, list[str]],
) -> list[Verdict]:
    """``talks`` are by entity id, and ``edited`` by conversation. Those that touched an excluded folder get none."""
    known = {entity.id for entity in entities}
    families: dict[tuple[str, str], set[str]] = {}
    for talk in (talk for own in talks.values() for talk in own) if any(boundaries) else ():
        files = filter(None, map(folders.normal, edited.get(talk.id, ())))
        touched = families.setdefault((talk.agent, talk.parent or talk.session_id), set())
        touched.update([*(each.folder for each in talk.places), *map(folders.parent, files)])
    around = cache(lambda places: boundaries.around(list(places)))
    # One whose folder is unknown may have been in a hidden one.
    verdicts, anywhere = [], (visibility.PRIVATE if any(boundaries) else visibility.TEAM, "")
    for entity_id, own in talks.items():
        for talk in own:
            places = families.get((talk.agent, talk.parent or talk.session_id))
            if found := around(frozenset(places)) if places else anywhere:
                verdicts.append(
                    Verdict(
                        talk.id,
                        talk.session_id,
                        entity_id if entity_id in known else "",
                        *found,
                        *_listing(talk),
                    )
                )
    return verdicts


def _listing(talk: Conversation) -> tuple[str, int]:
    return (
        (talk.agent, talk.worked if talk.worked > 1 else talk.ended)
        if talk.spoken and not talk.parent
        else ("", 0)
    )


def memory_documents(
    memories: dict[str, list[StoredMemory]], boundaries: Boundaries, *, hides_something: bool
) -> Iterator[Document]:
    """``memories`` are by entity id. One that names no folder may be about any, a private one too."""
    anywhere = (visibility.PRIVATE if hides_something else visibility.TEAM, "")
    for entity_id, own in memories.items():
        for each in own:
            if found := boundaries.around([each.folder]) if each.folder else anywhere:
                text = each.text if each.description in each.text else f"{each.description}\n{each.text}"
                yield Document("memory", each.agent, each.file, entity_id, each.time, text, *found)
