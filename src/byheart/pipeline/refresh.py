"""The whole refresh, which brings everything up to date. ``run_steps`` and ``derive`` list what it does."""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import partial
from typing import NamedTuple

from byheart import mounts, second_core
from byheart.archive import carryover, conversations, store
from byheart.errors import ByheartError
from byheart.files import entries
from byheart.ingest.gate import ImportGate
from byheart.ingest.importing import Imported
from byheart.knowledge import updating
from byheart.knowledge.digests import DamagedDigest
from byheart.locations import Locations
from byheart.model import Problem
from byheart.passages import indexer
from byheart.pipeline import (
    denied_lessons,
    exporting,
    notices,
    publishing,
    remotes_due,
    seal,
    standing_context,
)
from byheart.pipeline.importing import TakenIn, sources_of, take_in
from byheart.pipeline.publishing import Published
from byheart.pipeline.workspace import Workspace, load_workspace
from byheart.privacy.redaction import redact
from byheart.projects.entities import Knowledge, learn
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


@second_core.allowed()
def run_steps(
    workspace: Workspace, agents: list[str] | None = None, progress: Progress | None = None
) -> Refreshed:
    """Import from ``agents`` (by default, from all), and make everything that is derived from the archive."""
    new_seal = seal.broken(workspace)
    if agents is not None:
        new_seal = new_seal._replace(read_until=0)
    taken_in = take_in(workspace, agents, _labelled(progress, "Importing"))
    refreshed = derive(workspace, taken_in, set(), progress)
    seal.leave(workspace, new_seal, taken_in.imported)
    return refreshed


def derive(
    workspace: Workspace, taken_in: TakenIn, digested_ids: set[int], progress: Progress | None = None
) -> Refreshed:
    """Make everything from the archive. ``digested_ids`` are the conversations whose digests have just been made anew."""
    locations, archive = workspace.locations, workspace.archive
    mounts.ask(conversations.visited_folders(archive))
    changed_ids = digested_ids | updating.update(archive, recall_policy.only_recalls)
    with _words_on_a_second_core(locations, 0 if taken_in.expired else taken_in.imported.messages):
        knowledge = _learn(workspace, taken_in.gate, changed_ids)
        knowledge = knowledge._replace(entities=denied_lessons.withheld(locations, knowledge.entities))
        # The index says who may see each episode, so it is published before the episodes are committed.
        published = publishing.publish_index(workspace, knowledge, after_erasing=taken_in.expired)
        archive.commit()
        sources = indexer.Sources(
            archive, knowledge.verdicts, knowledge.documents, recall_policy.only_recalls
        )
        indexer.update(locations, sources)
    standing_context.write_for_agents_without_hooks(workspace, published.roles)
    word_indexer.update(locations, archive, _labelled(progress, "Indexing"))
    if exporting.may_show_too_much(workspace, published.privacy_version):
        exporting.withdraw(workspace, knowledge)
    report = _report(workspace, taken_in.imported, knowledge, published)
    report.problems.extend(taken_in.retention.problems() + _silent_folders(workspace))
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


def _labelled(progress: Progress | None, label: str) -> Callable[[int, int], None] | None:
    return partial(progress, label) if progress else None


def _words_on_a_second_core(locations: Locations, committed_messages: int) -> AbstractContextManager[None]:
    """Start on the word index in a helper process, if there are enough new messages to pay for one."""
    if committed_messages <= word_indexer.MANY or (os.cpu_count() or 1) == 1:
        return nullcontext()
    from byheart.search import indexing_helper  # it loads subprocess, which most refreshes don't need

    return indexing_helper.running(locations)


def _learn(workspace: Workspace, gate: ImportGate, changed_ids: set[int]) -> Knowledge:
    with carryover.opened(workspace.locations) as carried:
        carried.keep_only(exporting.CONTENTS)
        carried.keep_only(remotes_due.SETTLED)
        try:
            return learn(sources_of(workspace, gate, carried, changed_ids))
        except DamagedDigest:
            changed_ids = updating.rebuild(workspace.archive, recall_policy.only_recalls)
            return learn(sources_of(workspace, gate, carried, changed_ids))


def _report(workspace: Workspace, imported: Imported, knowledge: Knowledge, published: Published) -> Report:
    return Report(
        conversations=imported.conversations,
        messages=imported.messages,
        manifests=published.manifests,
        problems=imported.problems + knowledge.problems + workspace.broken_plugins + published.problems,
        earlier_problems=imported.earlier_problems + published.earlier_problems,
    )


def _silent_folders(workspace: Workspace) -> list[Problem]:
    reason = "it doesn't answer, so the projects in it are described as they were last seen"
    remedy = "Reconnect or unmount it. Everything else goes on meanwhile."
    return [Problem(redact(path, workspace.forgotten), reason, False, remedy) for path in mounts.silent()]


def _discard_prepared_episodes(locations: Locations) -> None:
    """They may hold what has just been hidden."""
    for entry in entries(locations.conversations):
        if entry.name.endswith(".prepared"):
            with suppress(OSError):
                os.unlink(entry)
