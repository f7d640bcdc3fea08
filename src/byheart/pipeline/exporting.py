"""Writing our manifests to the library, and withdrawing from them what has become hidden."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from byheart import log
from byheart.archive import carryover, conversations
from byheart.errors import ByheartError
from byheart.index.reader import Index, View, connect
from byheart.library.contents import Changed, Contents, Written
from byheart.model import Entity
from byheart.pipeline.publishing import note_own_manifests, publish_index
from byheart.pipeline.workspace import Workspace
from byheart.privacy.visibility import TEAM
from byheart.search.history import History

if TYPE_CHECKING:
    from byheart.library.export import Exporter
    from byheart.projects.entities import Knowledge

# The archive's fact that says, for each library, under which privacy version it was last exported to.
EXPORTED = "exported"
# The kind of the carryover's records that tell, by agent, what was exported since the last whole refresh.
CONTENTS = "contents"


def may_show_too_much(workspace: Workspace, privacy_version: str) -> bool:
    """Whether what is hidden has changed since the last export."""
    return workspace.archive.facts(EXPORTED).get(workspace.library.root) != privacy_version


def withdraw(workspace: Workspace, knowledge: "Knowledge") -> None:
    """Rewrite the manifests that exist: what has become private must not wait for the next export."""
    try:
        if workspace.library.may_hold_ours():
            export(workspace, knowledge, existing_only=True)
    except (ByheartError, OSError) as error:
        log.failure(workspace.locations, "export", error)


def export(
    workspace: Workspace,
    knowledge: "Knowledge",
    agents: list[str] | None = None,
    *,
    existing_only: bool = False,
) -> list[Written]:
    """Write the manifests of ``agents``, by default of all that are present."""
    with team_history(workspace) as history:
        exporter = make_exporter(workspace, knowledge.entities, history)
        written = exporter.to_library(agents, existing_only=existing_only)
        privacy_version = history.view.settings.privacy_version
    _keep_contents(workspace, written)
    if any(manifest.changed for manifest in written):
        privacy_version = publish_index(workspace, knowledge).privacy_version
    # After only some agents' export, the others' files may still be waiting for a withdrawal.
    if agents is None and not any(manifest.error for manifest in written):
        workspace.archive.set_fact(EXPORTED, workspace.library.root, privacy_version)
    return written


def export_changes(workspace: Workspace, entities: list[Entity], changed: Changed) -> list[Written]:
    """After a turn, write the manifests that it changes. Raises ``ReachesFurther``."""
    with team_history(workspace) as history:
        with carryover.opened(workspace.locations) as carried:
            exported = {agent: carried.get(CONTENTS, agent, Contents) for agent in history.view.agents.roles}
        privacy_version = history.view.settings.privacy_version
        is_first = may_show_too_much(workspace, privacy_version)
        if is_first:
            written = make_exporter(workspace, entities, history).to_library(None)
        else:
            concerned = _agents_concerned(workspace, entities, changed)
            due = {agent: before for agent, before in exported.items() if agent in concerned or not before}
            written = _patch(workspace, history, entities, due, changed) if due else []
    _keep_contents(workspace, written)
    if any(manifest.changed for manifest in written):
        note_own_manifests(workspace)
    if is_first and not any(manifest.error for manifest in written):
        workspace.archive.set_fact(EXPORTED, workspace.library.root, privacy_version)
    return written


def _agents_concerned(workspace: Workspace, entities: list[Entity], changed: Changed) -> set[str]:
    agents = {one.agent for one in conversations.load(workspace.archive, changed.conversation_ids)}
    for entity in entities:
        if entity.id in changed.entity_ids:
            agents.update(entity.agents or workspace.agent_names())
    return agents


def _patch(
    workspace: Workspace,
    history: History,
    entities: list[Entity],
    due: dict[str, Contents | None],
    changed: Changed,
) -> list[Written]:
    """Replace single rows where that can be done, and export the other manifests whole."""
    from byheart.library.agent_rows import AgentRows  # YAML and the schema are slow to load
    from byheart.library.patching import patch
    from byheart.manifest.writing import library_lock

    rows = AgentRows(history, entities)
    with library_lock(workspace.library.root):
        patched = {
            agent: patch(agent, rows, before, changed) if before else None for agent, before in due.items()
        }
    written = list(filter(None, patched.values()))
    others = [agent for agent, manifest in patched.items() if not manifest]
    return written + (make_exporter(workspace, entities, history).to_library(others) if others else [])


def _keep_contents(workspace: Workspace, written: list[Written]) -> None:
    if not written:
        return
    with carryover.opened(workspace.locations) as carried:
        for manifest in written:
            carried.put(CONTENTS, manifest.agent, manifest.contents)


def make_exporter(workspace: Workspace, entities: list[Entity], history: History) -> "Exporter":
    from byheart.library.export import Exporter  # YAML and the schema are slow to load

    return Exporter(workspace.library, history, entities, history.view.agents.roles)


@contextmanager
def team_history(workspace: Workspace) -> Iterator[History]:
    """The archive as the team sees it, from outside every isolated group."""
    with closing(connect(workspace.locations.index)) as db:
        yield History(View(Index(db), "", TEAM), workspace.archive)
