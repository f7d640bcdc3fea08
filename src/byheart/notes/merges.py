"""Joining the entities that the owner says are one."""

from byheart import folders
from byheart.model import Entity
from byheart.privacy import visibility
from byheart.text.spelling import name_key


def fold(entities: dict[str, Entity], wanted: list[tuple[str, str]]) -> dict[str, str]:
    """``wanted`` pairs an entity's id with another's name or folder. Returns the id that each folded id leads to."""
    into: dict[str, str] = {}
    for entity_id, named in wanted:
        kept, path = into.get(entity_id, entity_id), folders.normal(named)
        others = [
            each
            for each in entities.values()
            if each.id != kept and (path in each.folders if path else name_key(each.name) == name_key(named))
        ]
        for other in others:
            entities[kept] = _joined(entities[kept], entities.pop(other.id))
            into = {key: kept if value == other.id else value for key, value in into.items()} | {
                other.id: kept
            }
        if not (others or path):  # the library's rows follow an alias
            entities[kept] = entities[kept]._replace(aliases=(*entities[kept].aliases, named))
    return into


def _joined(one: Entity, other: Entity) -> Entity:
    return one._replace(
        aliases=tuple(
            dict.fromkeys(each for each in (other.name, *one.aliases, *other.aliases) if each != one.name)
        ),
        summary=one.summary or other.summary,
        tags=tuple(dict.fromkeys([*one.tags, *other.tags])),
        visibility=max(filter(None, (one.visibility, other.visibility)), key=visibility.rank, default=""),
        last_touched=max(one.last_touched, other.last_touched),
        path=one.path or other.path,
        remote=one.remote or other.remote,
        folders=(*one.folders, *other.folders),
        context=(*one.context, *filter(None, [one.summary and other.summary]), *other.context),
        facts=tuple(sorted({*one.facts, *other.facts}, key=lambda fact: (fact.date, fact.id), reverse=True)),
        sources=(*one.sources, *other.sources),
    )
