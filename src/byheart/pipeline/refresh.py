"""The refresh, which brings everything up to date. ``run_steps`` lists what it does."""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import partial
from typing import NamedTuple

from byheart.agents.base import Agent
from byheart.archive import future, rereading, store
from byheart.errors import ByheartError
from byheart.files import delete_database, entries
from byheart.ingest.gate import ImportGate
from byheart.ingest.importing import Imported, agent_homes, import_history
from byheart.knowledge import updating
from byheart.knowledge.digests import DamagedDigest
from byheart.locations import Locations
from byheart.model import Problem
from byheart.passages import indexer
from byheart.pipeline import denied_lessons, exporting, notices, publishing, purging, standing_context
from byheart.pipeline.publishing import Published
from byheart.pipeline.retention import Retention
from byheart.pipeline.workspace import Workspace, load_workspace
from byheart.projects import touch_scan
from byheart.projects.entities import EntityBuilder, Knowledge
from byheart.projects.landmarks import Landmarks
from byheart.projects.sites import Sites
from byheart.search import recall_policy, word_indexer

# Called with what is being done, how much of it is done, and how much there is.
Progress = Callable[[str, int, int], None]


class Report(NamedTuple):
    """What a refresh has to tell the user."""

    conversations: int  # that have new messages
    messages: int
    manifests: int  # of the library, read in this refresh
    problems: list[Problem]  # met in this refresh
    earlier_problems: list[Problem]  # in files that haven't changed since


class Refreshed(NamedTuple):
    """The result of a refresh, for a caller that goes on under the same write lock."""

    workspace: Workspace
    knowledge: Knowledge
    present_agents: list[str]
    report: Report


def run_steps(
    workspace: Workspace, agents: list[str] | None = None, progress: Progress | None = None
) -> Refreshed:
    """Import from ``agents`` (by default, from all), and make everything that is derived from the archive."""
    locations, archive = workspace.locations, workspace.archive
    retention = Retention(workspace)
    if purging.is_due(workspace):
        purging.purge(workspace)
    gate = _import_gate(workspace)
    last_message = archive.last_message_id()
    imported = import_history(
        archive, locations, gate, _chosen(workspace, agents), _labelled(progress, "Importing")
    )
    _follow_changed_rows(workspace)
    future.update(archive, last_message)
    expired = retention.apply()
    with _words_on_a_second_core(locations, 0 if expired else imported.messages):
        changed_ids = updating.update(archive, recall_policy.only_recalls)
        knowledge = _build_knowledge(workspace, gate, changed_ids)
        knowledge = denied_lessons.withheld(locations, knowledge)
        # The index says who may see each episode, so it is published before the episodes are committed.
        published = publishing.publish_index(workspace, knowledge, after_erasing=expired)
        archive.commit()
        sources = indexer.Sources(
            archive, knowledge.verdicts, knowledge.documents, recall_policy.only_recalls
        )
        indexer.update(locations, sources)
    standing_context.write_for_agents_without_hooks(workspace, published.roles)
    word_indexer.update(locations, archive, _labelled(progress, "Indexing"))
    if exporting.may_show_too_much(workspace, published):
        exporting.withdraw(workspace, knowledge)
    report = _report(workspace, imported, knowledge, published)
    report.problems.extend(retention.problems())
    notices.save(locations, report.problems)
    return Refreshed(workspace, knowledge, list(published.roles), report)


def refresh(
    locations: Locations, agents: list[str] | None = None, progress: Progress | None = None
) -> Report:
    """Take the write lock and refresh. When this returns, the hook sees the result."""
    with refreshing(locations, agents, progress) as refreshed:
        return refreshed.report


@contextmanager
def refreshing(
    locations: Locations, agents: list[str] | None = None, progress: Progress | None = None
) -> Iterator[Refreshed]:
    """Like ``refresh``, and no other process writes until the block ends."""
    with store.writing(locations) as archive:
        yield run_steps(load_workspace(locations, archive), agents, progress)


@contextmanager
def changing(locations: Locations) -> Iterator[Refreshed]:
    """Refresh before and after a block that changes the notes or what is forgotten, without importing.

    When the block has ended, its change is in the cards and the manifests.
    """
    with store.writing(locations) as archive:
        yield run_steps(load_workspace(locations, archive), agents=[])
        try:
            after = run_steps(load_workspace(locations, archive), agents=[])
            exporting.withdraw(after.workspace, after.knowledge)
        except (ByheartError, OSError, sqlite3.Error):
            with suppress(OSError):
                os.unlink(locations.index)  # it may show what has just been hidden
            raise
        finally:
            _discard_prepared_episodes(locations)


def _import_gate(workspace: Workspace) -> ImportGate:
    locations, archive = workspace.locations, workspace.archive
    homes = [home for agent in workspace.agents for home in agent_homes(agent, locations, archive)]
    landmarks = Landmarks(locations, homes, list(archive.facts("home")))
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


def _chosen(workspace: Workspace, agent_ids: list[str] | None) -> list[Agent]:
    return [agent for agent in workspace.agents if agent_ids is None or agent.id in agent_ids]


def _labelled(progress: Progress | None, label: str) -> Callable[[int, int], None] | None:
    return partial(progress, label) if progress else None


def _words_on_a_second_core(locations: Locations, committed_messages: int) -> AbstractContextManager[None]:
    """Start on the word index in a helper process, if there are enough new messages to pay for one."""
    if committed_messages <= word_indexer.MANY or (os.cpu_count() or 1) == 1:
        return nullcontext()
    from byheart.search import indexing_helper  # it loads subprocess, which most refreshes don't need

    return indexing_helper.running(locations)


def _build_knowledge(workspace: Workspace, gate: ImportGate, changed_ids: set[int]) -> Knowledge:
    builder = EntityBuilder(
        workspace.archive,
        workspace.locations,
        workspace.settings,
        workspace.forgotten,
        gate.sites,
        gate.excludes_place,
    )
    instruction_files = {agent.id: agent.instruction_files for agent in workspace.agents}
    try:
        return builder.build(workspace.agent_names(), changed_ids, instruction_files)
    except DamagedDigest:
        changed_ids = updating.rebuild(workspace.archive, recall_policy.only_recalls)
        return builder.build(workspace.agent_names(), changed_ids, instruction_files)


def _report(workspace: Workspace, imported: Imported, knowledge: Knowledge, published: Published) -> Report:
    return Report(
        conversations=imported.conversations,
        messages=imported.messages,
        manifests=published.manifests,
        problems=imported.problems + knowledge.problems + workspace.broken_plugins + published.problems,
        earlier_problems=imported.earlier_problems + published.earlier_problems,
    )


def _discard_prepared_episodes(locations: Locations) -> None:
    """They may hold what has just been hidden."""
    for entry in entries(locations.conversations):
        if entry.name.endswith(".prepared"):
            with suppress(OSError):
                os.unlink(entry)
