"""Learning again only the projects that a turn has touched. ``rework`` lists the steps.

It runs the code of the whole refresh on fewer conversations. Wherever the result might concern another project, it
raises ``ReachesFurther`` and leaves the work to the whole refresh.
"""

from collections.abc import Collection
from typing import NamedTuple

from byheart.archive import conversations
from byheart.archive.carryover import Carryover
from byheart.archive.relatives import Relatives, visitors_of
from byheart.model import Conversation, Verdict
from byheart.parse_cache import Memo, ParseCache
from byheart.projects import sketches
from byheart.projects.arrangement import Arrangement, ReachesFurther
from byheart.projects.changes import Changes
from byheart.projects.describing import MATERIAL, MEMO, Described, Material, Sources, describing
from byheart.projects.inference import ProjectFinder
from byheart.projects.restrictions import Grounds, Restrictions
from byheart.projects.sketches import SKETCH, Sketch

_WHOLE = "whole"  # the kind and the name of the carryover's record


class Whole(NamedTuple):
    """What the last whole refresh found out about all projects together."""

    arrangement: Arrangement
    grounds: Grounds
    merges: list[
        tuple[str, str]
    ]  # each root that isn't an entity of its own, and whose records its are; "" if nobody's
    held_back: list[int]  # see ``restrictions.HeldBack``
    entities: int


class Reworked(NamedTuple):
    before: dict[str, Sketch]  # of every entity, by its id
    described: list[Described]  # those that were learned again
    conversation_ids: set[int]  # that were ruled on again
    verdicts: list[Verdict]  # of those


def leave(carryover: Carryover, whole: Whole, materials: list[Material], made: list[Sketch]) -> None:
    """Store what ``rework`` goes on from."""
    carryover.put(_WHOLE, _WHOLE, whole)
    for material, sketch in zip(materials, made, strict=True):
        carryover.put(MATERIAL, material.entity.id, material)
        carryover.put(SKETCH, material.entity.id, sketch)
    for kind in (MATERIAL, MEMO, SKETCH):
        carryover.keep_only(kind, [material.entity.id for material in materials])


def rework(sources: Sources, written_ids: Collection[int], first_new_id: int) -> Reworked:
    """Learn again the projects of the conversations that were written to, and those whose folders have changed.

    Raises ``ReachesFurther`` and ``DamagedDigest``.
    """
    archive, carryover = sources.archive, sources.carryover
    whole = carryover.get(_WHOLE, _WHOLE, Whole)
    before = {sketch.entity.id: sketch for sketch in carryover.all(SKETCH, Sketch) or ()}
    if whole is None or len(before) != whole.entities:
        raise ReachesFurther("there is nothing to go on from")
    changed_on_disk = sketches.with_changed_folders(list(before.values()))
    if not (written_ids or changed_on_disk):
        return Reworked(before, [], set(), [])

    known = whole.arrangement
    restrictions = Restrictions(sources.settings, sources.sites, archive, sources.locations)
    restrictions.resume(whole.grounds, conversations.load(archive, written_ids))
    relatives = Relatives(archive)
    changed = _included(sources, relatives.around(written_ids), written_ids)
    _finder(sources, _changes(sources, changed, Memo({}))).confirm_placing(known, changed)

    owners = _owners_of_roots(whole)
    entity_ids = changed_on_disk | {owners[root] for root in _roots_touched_by(changed, known)}
    entity_ids &= before.keys()
    roots = _roots_touched_by(changed, known) | {root for root in owners if owners[root] in entity_ids}
    conversation_ids = relatives.around(_conversations_in(sources, known, roots).union(written_ids))
    included = _included(sources, conversation_ids, written_ids)
    changes = _changes(sources, included, ParseCache(sources.locations, "changes"))
    records = _finder(sources, changes).find_again(known, roots, included)
    for part_id, whole_id in whole.merges:
        records.merge(part_id, whole_id)

    materials = [_material(carryover, entity_id) for entity_id in sorted(entity_ids)]
    entities = [sketch.entity for sketch in before.values()]
    related = (
        conversations.load(archive, conversation_ids) if len(included) < len(conversation_ids) else included
    )
    restrictions.decide_again([material.entity for material in materials], related, first_new_id)
    held_back = {held.conversation.id for held in restrictions.held_back(entities, records.conversations)}
    if held_back != conversation_ids.intersection(whole.held_back):
        raise ReachesFurther("a conversation is held back")

    with describing(sources, restrictions, changes, entities) as describer:
        described = [describer.describe(one, records.conversations[one.entity.id]) for one in materials]
    for one in described:
        carryover.put(SKETCH, one.entity.id, one.sketch)
    return Reworked(
        before, described, conversation_ids, restrictions.verdicts(entities, records.conversations)
    )


def _included(sources: Sources, ids: set[int], written_ids: Collection[int]) -> list[Conversation]:
    """These conversations, without those that were imported before their folder was excluded."""
    included = []
    for conversation in conversations.load(sources.archive, ids):
        if not any(map(sources.is_excluded, conversation.places)):
            included.append(conversation)
        elif conversation.id in written_ids:
            raise ReachesFurther("an excluded conversation has changed")
    return included


def _changes(sources: Sources, among: list[Conversation], memo: Memo) -> Changes:
    return Changes(sources.archive, memo, among, sources.changed_ids, sources.locations.user_home)


def _finder(sources: Sources, changes: Changes) -> ProjectFinder:
    return ProjectFinder(sources.archive, sources.sites, sources.surveys, sources.forgotten, changes)


def _owners_of_roots(whole: Whole) -> dict[str, str]:
    """By each project's root, the id under which its records are."""
    owners = {root: root for root in whole.arrangement.shapes}
    for part_id, whole_id in whole.merges:
        owners |= {root: whole_id for root, owner in owners.items() if owner == part_id}
    return owners


def _roots_touched_by(changed: list[Conversation], known: Arrangement) -> set[str]:
    worked_in = dict(known.worked_in)
    touched = {place.folder for conversation in changed for place in conversation.places}
    touched.update(worked_in.get(conversation.id, "") for conversation in changed)
    return {known.root_of_folder[folder] for folder in touched if folder in known.root_of_folder}


def _conversations_in(sources: Sources, known: Arrangement, roots: set[str]) -> set[int]:
    """Those that were in these projects, or worked on them from elsewhere."""
    own_folders = {folder for folder, root in known.root_of_folder.items() if root in roots}
    from_elsewhere = {conversation_id for conversation_id, folder in known.worked_in if folder in own_folders}
    return visitors_of(sources.archive, own_folders) | from_elsewhere


def _material(carryover: Carryover, entity_id: str) -> Material:
    material = carryover.get(MATERIAL, entity_id, Material)
    if material is None:
        raise ReachesFurther("there is nothing to go on from")
    return material
