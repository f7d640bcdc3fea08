"""Writing manifests on request: exporting ours, and committing an agent's rows."""

from typing import Any, NamedTuple

from byheart import log
from byheart.api.reader import Reader
from byheart.errors import ByheartError
from byheart.library.commit import commit
from byheart.library.commit_request import Commit
from byheart.library.contents import Written
from byheart.locations import Locations
from byheart.manage import working_folder
from byheart.model import Problem
from byheart.pipeline import exporting
from byheart.pipeline.refresh import Progress, refreshing
from byheart.privacy import forgotten

AS_TEXT = "-"


class Exported(NamedTuple):
    agents: list[str]  # that were found
    written: list[Written]
    problems: list[Problem]  # of the import that came first
    text: str = ""  # the manifest, if it was asked for as text


def export(
    locations: Locations, only: list[str] | None, out: str | None, progress: Progress | None = None
) -> Exported:
    """Import, and write the manifests of all agents, or ``only`` some, to the library.

    With ``out``, which is a path or ``AS_TEXT``, one agent's goes there instead. Raises ``ByheartError``.
    """
    with refreshing(locations, only, progress) as refreshed:
        workspace, knowledge = refreshed.workspace, refreshed.knowledge
        problems = refreshed.report.problems
        agents = _chosen_agents(refreshed.present_agents, only)
        if not agents:
            return Exported(agents, [], problems)
        if not out:
            return Exported(agents, exporting.export(workspace, knowledge, only), problems)
        if len(agents) > 1:
            raise ByheartError(
                f"--out takes one agent's manifest. Add --agent {' or --agent '.join(agents)}."
            )
        with exporting.team_history(workspace) as history:
            exporter = exporting.make_exporter(workspace, knowledge.entities, history)
            if out == AS_TEXT:
                return Exported(agents, [], problems, exporter.text(agents[0]))
            return Exported(agents, [exporter.to_file(agents[0], locations.expand(out))], problems)


def _chosen_agents(present: list[str], only: list[str] | None) -> list[str]:
    if not only:
        return present
    for agent in only:
        if agent not in present:
            raise ByheartError(f"{agent} has no folder and no history here. Use it once, then export.")
    return [agent for agent in present if agent in only]


def commit_rows(reader: Reader, cwd: str, request: Commit) -> dict[str, Any]:
    """Write the rows for an agent in ``cwd``, and return its receipt in JSON. Raises ``Refused``."""
    locations = reader.locations
    view = reader.view(cwd)
    scope = working_folder.judge(locations, view).scope
    receipt = commit(request, view, scope, locations.versions, forgotten.load(locations.forgotten))
    try:
        reader.view(cwd)  # takes the commit into the index, for the next prompt's hook
    except (ByheartError, OSError) as error:  # it has landed all the same
        log.failure(locations, "refresh", error)
    return receipt
