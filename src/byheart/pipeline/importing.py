"""The steps that every refresh begins with: bringing the archive up to date, and preparing to learn from it."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from byheart.archive import future, rereading
from byheart.archive.carryover import Carryover
from byheart.files import delete_database
from byheart.ingest.gate import ImportGate
from byheart.ingest.importing import Imported, agent_homes, import_history
from byheart.pipeline import purging
from byheart.pipeline.retention import Retention
from byheart.pipeline.workspace import Workspace
from byheart.projects import touch_scan
from byheart.projects.describing import Sources
from byheart.projects.landmarks import Landmarks
from byheart.projects.sites import Sites
from byheart.projects.survey import Surveys


class TakenIn(NamedTuple):
    imported: Imported
    gate: ImportGate
    retention: Retention
    expired: bool  # messages have gone or moved


def take_in(
    workspace: Workspace,
    agent_ids: list[str] | None,
    progress: Callable[[int, int], None] | None = None,
    since: int = 0,
) -> TakenIn:
    """Import from these agents, or with None from all. For ``since``, see ``import_history``."""
    archive = workspace.archive
    retention = Retention(workspace)
    if purging.is_due(workspace):
        purging.purge(workspace)
    gate = _import_gate(workspace)
    last_message = archive.last_message_id()
    agents = [agent for agent in workspace.agents if agent_ids is None or agent.id in agent_ids]
    imported = import_history(archive, workspace.locations, gate, agents, progress, since)
    _follow_changed_rows(workspace)
    future.update(archive, last_message)
    return TakenIn(imported, gate, retention, retention.apply())


def sources_of(
    workspace: Workspace, gate: ImportGate, carryover: Carryover, changed_ids: Collection[int]
) -> Sources:
    return Sources(
        archive=workspace.archive,
        locations=workspace.locations,
        carryover=carryover,
        settings=workspace.settings,
        forgotten=workspace.forgotten,
        sites=gate.sites,
        surveys=Surveys(workspace.archive, gate.sites, workspace.forgotten, workspace.settings.boundaries()),
        is_excluded=gate.excludes_place,
        agent_names=workspace.agent_names(),
        instruction_files={agent.id: agent.instruction_files for agent in workspace.agents},
        changed_ids=changed_ids,
    )


def homes_of_agents(workspace: Workspace) -> list[str]:
    return [
        home
        for agent in workspace.agents
        for home in agent_homes(agent, workspace.locations, workspace.archive)
    ]


def _import_gate(workspace: Workspace) -> ImportGate:
    locations, archive = workspace.locations, workspace.archive
    landmarks = Landmarks(locations, homes_of_agents(workspace), list(archive.facts("home")))
    sites = Sites(archive, landmarks, workspace.forgotten)
    return ImportGate(locations, archive, workspace.settings.boundaries(), workspace.forgotten, sites)


def _follow_changed_rows(workspace: Workspace) -> None:
    """A better reader may have changed old messages, which the steps that go on from the last one wouldn't see."""
    if rereading.rows_have_changed(workspace.archive):
        delete_database(workspace.locations.word_index)
        delete_database(workspace.locations.passages)
        delete_database(workspace.locations.observed)
        touch_scan.start_anew(workspace.archive)
        rereading.settle(workspace.archive)
