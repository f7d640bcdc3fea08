"""Writing our manifests to the library, and withdrawing from them what has become hidden."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from byheart import log
from byheart.errors import ByheartError
from byheart.index.reader import Index, View, connect
from byheart.pipeline.publishing import Published, publish_index
from byheart.pipeline.workspace import Workspace
from byheart.privacy.visibility import TEAM
from byheart.projects.entities import Knowledge
from byheart.search.history import History

if TYPE_CHECKING:
    from byheart.library.export import Exporter, Written

# The archive's fact that says, for each library, under which privacy version it was last exported to.
EXPORTED = "exported"


def may_show_too_much(workspace: Workspace, published: Published) -> bool:
    """Whether what is hidden has changed since the last export."""
    return workspace.archive.facts(EXPORTED).get(workspace.library.root) != published.privacy_version


def withdraw(workspace: Workspace, knowledge: Knowledge) -> None:
    """Rewrite the manifests that exist: what has become private must not wait for the next export."""
    try:
        if workspace.library.may_hold_ours():
            export(workspace, knowledge, existing_only=True)
    except (ByheartError, OSError) as error:
        log.failure(workspace.locations, "export", error)


def export(
    workspace: Workspace,
    knowledge: Knowledge,
    agents: list[str] | None = None,
    *,
    existing_only: bool = False,
) -> "list[Written]":
    """Write the manifests of ``agents``, by default of all that are present."""
    with team_history(workspace) as history:
        written = make_exporter(workspace, knowledge, history).to_library(agents, existing_only=existing_only)
        privacy_version = history.view.settings.privacy_version
    if any(manifest.changed for manifest in written):
        privacy_version = publish_index(workspace, knowledge).privacy_version
    # After only some agents' export, the others' files may still be waiting for a withdrawal.
    if agents is None and not any(manifest.error for manifest in written):
        workspace.archive.set_fact(EXPORTED, workspace.library.root, privacy_version)
    return written


def make_exporter(workspace: Workspace, knowledge: Knowledge, history: History) -> "Exporter":
    from byheart.library.export import Exporter  # YAML and the schema are slow to load

    return Exporter(workspace.library, history, knowledge.entities, history.view.agents.roles)


@contextmanager
def team_history(workspace: Workspace) -> Iterator[History]:
    """The archive as the team sees it, from outside every isolated group."""
    with closing(connect(workspace.locations.index)) as db:
        yield History(View(Index(db), "", TEAM), workspace.archive)
