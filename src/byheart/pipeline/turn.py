"""The refresh that a hook asks for. Its cost follows what has changed, and not the size of the memory.

``_rework`` lists its steps. Where a change reaches beyond single projects, the whole refresh takes over.
"""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import NamedTuple

from byheart import log, second_core
from byheart.archive import carryover, conversations, store
from byheart.archive.writes import Writes
from byheart.index import writer
from byheart.index.reader import Index, StaleIndex
from byheart.ingest.importing import Imported
from byheart.knowledge import updating
from byheart.knowledge.digests import DamagedDigest
from byheart.library.contents import Changed, Written
from byheart.library.index_records import has_current_library
from byheart.locations import Locations
from byheart.model import Entity
from byheart.passages import indexer
from byheart.pipeline import (
    denied_lessons,
    exporting,
    publishing,
    purging,
    remotes_due,
    seal,
    standing_context,
)
from byheart.pipeline.importing import TakenIn, sources_of, take_in
from byheart.pipeline.workspace import Workspace, load_workspace
from byheart.projects.arrangement import ReachesFurther
from byheart.projects.reworking import Reworked, rework
from byheart.search import recall_policy, word_indexer

# The topics of the archive's facts that tell of one folder, or of how far a step has got.
_LOCAL_TOPICS = {store.SITES, store.SURVEYS, "clock", "misdated", "scanned"}


class Updated(NamedTuple):
    """The result, for a caller that goes on under the same write lock."""

    workspace: Workspace
    entities: list[Entity]  # all that were learned here; those that haven't changed lack their history
    imported: Imported
    whole_because: str = ""  # empty if the whole refresh wasn't needed


@contextmanager
def refreshing(locations: Locations, agents: list[str] | None = None) -> Iterator[Updated]:
    """Import from ``agents`` (by default, from all), and bring the index and our manifests up to date."""
    with store.writing(locations) as archive, second_core.allowed():
        workspace = load_workspace(locations, archive)
        found = seal.read(locations)
        new_seal = seal.broken(workspace)
        if found:
            new_seal = new_seal._replace(homes=sorted({*found.homes, *new_seal.homes}))
        since = 0
        if found and seal.intact(workspace, new_seal, found) and _has_sound_caches(workspace):
            since = found.read_until
            updated = _go_on(workspace, agents, since)
            # Even if the whole refresh took over, the import hasn't looked into every file.
            new_seal = new_seal._replace(whole_at=found.whole_at)
        else:
            taken_in = take_in(workspace, agents)
            updated = _whole(workspace, taken_in, set(), "what holds for all projects has changed")
        if agents is not None:
            new_seal = new_seal._replace(read_until=since)
        archive.commit()
        seal.leave(workspace, new_seal, updated.imported)
        yield updated


def _has_sound_caches(workspace: Workspace) -> bool:
    locations = workspace.locations
    if purging.is_due(workspace) or not (writer.is_sealed(locations) and os.path.exists(locations.passages)):
        return False
    try:
        with closing(Index.open(locations)) as index:
            return has_current_library(index, locations)
    except StaleIndex:
        return False


def _go_on(workspace: Workspace, agents: list[str] | None, since: int) -> Updated:
    archive = workspace.archive
    first_new_id = conversations.last_id(archive) + 1
    writes = Writes(archive)
    taken_in = take_in(workspace, agents, since=since)
    changed_ids: set[int] = set()
    try:
        _check_writes(writes)
        if taken_in.imported.messages > word_indexer.MANY:
            raise ReachesFurther("there is much to import")
        changed_ids = updating.update(archive, recall_policy.only_recalls, among=writes.conversations)
        return _rework(workspace, taken_in, writes, changed_ids, first_new_id)
    except (ReachesFurther, DamagedDigest) as reason:
        return _whole(workspace, taken_in, changed_ids, str(reason) or "a digest is damaged")


def _rework(
    workspace: Workspace, taken_in: TakenIn, writes: Writes, changed_ids: set[int], first_new_id: int
) -> Updated:
    locations, archive = workspace.locations, workspace.archive
    with carryover.opened(locations) as carried:
        reworked = rework(
            sources_of(workspace, taken_in.gate, carried, changed_ids), writes.conversations, first_new_id
        )
        _check_writes(writes)
        remotes_due.note_changes(locations, carried, reworked, writes.conversations)
    renewed = denied_lessons.withheld(locations, [described.entity for described in reworked.described])
    entities = {entity_id: sketch.entity for entity_id, sketch in reworked.before.items()}
    entities |= {entity.id: entity for entity in renewed}
    updated = Updated(workspace, list(entities.values()), taken_in.imported)

    # The index says who may see each episode, so it is published before the episodes are committed.
    roles = publishing.publish_projects(workspace, reworked, renewed, updated.entities, first_new_id)
    archive.commit()
    _update_search_indexes(workspace, reworked)
    standing_context.write_for_agents_without_hooks(workspace, roles)
    changed = Changed(writes.conversations, {entity.id for entity in renewed})
    _log_failures(locations, exporting.export_changes(workspace, updated.entities, changed))
    return updated


def _check_writes(writes: Writes) -> None:
    if writes.memories:
        raise ReachesFurther("an agent's memory has changed")
    if not writes.topics <= _LOCAL_TOPICS:
        raise ReachesFurther(f"the archive has news of {', '.join(sorted(writes.topics - _LOCAL_TOPICS))}")


def _update_search_indexes(workspace: Workspace, reworked: Reworked) -> None:
    sources = indexer.Sources(workspace.archive, reworked.verdicts, [], recall_policy.only_recalls)
    if not indexer.update_some(workspace.locations, sources, reworked.conversation_ids):
        raise ReachesFurther("the index of passages has to be made again")
    word_indexer.update(workspace.locations, workspace.archive)


def _whole(workspace: Workspace, taken_in: TakenIn, digested_ids: set[int], reason: str) -> Updated:
    from byheart.pipeline.refresh import derive  # it loads the notes' code, which a turn doesn't need

    knowledge = derive(workspace, taken_in, digested_ids).knowledge
    _log_failures(workspace.locations, exporting.export(workspace, knowledge))
    return Updated(workspace, knowledge.entities, taken_in.imported, reason)


def _log_failures(locations: Locations, written: list[Written]) -> None:
    for manifest in written:
        if manifest.error:
            log.failure(locations, "export", manifest.error)
