"""Joining the entities that the owner's notes say are one."""

from typing import NamedTuple

from byheart import folders
from byheart.model import Entity, MergedPart
from byheart.privacy.visibility import strictest_stated
from byheart.text.spelling import name_key


class Merge(NamedTuple):
    entity_id: str  # of the one that stays
    other: str  # the name or the folder of the one that becomes part of it


def merge(entities: dict[str, Entity], merges: list[Merge]) -> dict[str, str]:
    """Join entities in place. Returns, for the id of each that is gone, the id of the one it is part of."""
    part_of: dict[str, str] = {}
    for wanted in merges:
        whole = part_of.get(wanted.entity_id, wanted.entity_id)
        parts = [entity_id for entity_id in _named(wanted.other, entities) if entity_id != whole]
        for part in parts:
            entities[whole] = _joined(entities[whole], entities.pop(part), wanted.other)
            for earlier, its_whole in part_of.items():
                if its_whole == part:
                    part_of[earlier] = whole
            part_of[part] = whole
        if not parts:
            entities[whole] = _with_unknown_part(entities[whole], wanted.other)
    return part_of


def _named(name_or_folder: str, entities: dict[str, Entity]) -> list[str]:
    folder = folders.normal(name_or_folder)
    if folder:
        return [entity.id for entity in entities.values() if folder in entity.folders]
    key = name_key(name_or_folder)
    return [entity.id for entity in entities.values() if name_key(entity.name) == key]


def _with_unknown_part(whole: Entity, key: str) -> Entity:
    if folders.normal(key):
        return whole._replace(merged=(*whole.merged, MergedPart(folders.name(key), key)))
    # It may be in the library, whose rows follow an alias.
    return whole._replace(aliases=(*whole.aliases, key), merged=(*whole.merged, MergedPart(key, key)))


def _joined(whole: Entity, part: Entity, key: str) -> Entity:
    aliases = dict.fromkeys((part.name, *whole.aliases, *part.aliases))
    aliases.pop(whole.name, None)
    context = whole.context
    summary = whole.summary
    if not (summary or whole.path):  # a project's own description is found later, in its folder
        summary = part.summary
    elif part.summary:
        context += (part.summary,)
    as_a_part = MergedPart(part.name, key, part.id, part.aliases, part.folders)
    facts = sorted(set(whole.facts + part.facts), key=lambda fact: (fact.date, fact.id), reverse=True)
    return whole._replace(
        aliases=tuple(aliases),
        summary=summary,
        merged=(*whole.merged, as_a_part, *part.merged),
        tags=tuple(dict.fromkeys(whole.tags + part.tags)),
        visibility=strictest_stated(whole.visibility, part.visibility),
        last_touched=max(whole.last_touched, part.last_touched),
        path=whole.path or part.path,
        remote=whole.remote or part.remote,
        folders=whole.folders + part.folders,
        subfolders=whole.subfolders + part.subfolders,
        context=context + part.context,
        facts=tuple(facts),
        sources=whole.sources + part.sources,
    )
