"""The purge, which takes secrets and what is forgotten out of every file of ours.

It goes by the tombstones alone and can be repeated, so the next refresh finishes one that was killed.
"""

import os
import re

from byheart.archive import erasing
from byheart.files import all_files, delete_folder
from byheart.pipeline.exporting import EXPORTED
from byheart.pipeline.workspace import Workspace
from byheart.privacy import redaction
from byheart.privacy.forgotten import Forgotten

# The archive's fact that says under which patterns and tombstones the last purge finished.
PURGED = "purged"
_TEMPORARY_FILE = r"\.[0-9a-f]{12}\.tmp$"


def is_due(workspace: Workspace) -> bool:
    """Whether the secret patterns or the tombstones have changed since the last purge that finished."""
    return workspace.archive.facts(PURGED).get("under") != _version(workspace)


def purge(workspace: Workspace) -> None:
    """Take secrets and what is forgotten out of every file of ours. A refresh has to follow."""
    if not _is_new_memory(workspace):
        _run_steps(workspace)
    workspace.archive.set_fact(PURGED, "under", _version(workspace))
    applied = [tombstone.hash for tombstone in workspace.forgotten.tombstones if tombstone.time]
    workspace.archive.set_fact(PURGED, "applied", applied)


def _version(workspace: Workspace) -> str:
    return f"{redaction.version()} {workspace.forgotten.version()}"


def _new_tombstones(workspace: Workspace) -> Forgotten:
    """Those that no purge of this store has applied: they were just made, or a backup is older."""
    last_purge = workspace.archive.facts(PURGED)
    if last_purge.get("under", "").endswith(workspace.forgotten.version()):
        return Forgotten()
    applied = set(last_purge.get("applied", ()))
    return Forgotten(
        tombstone for tombstone in workspace.forgotten.tombstones if tombstone.hash not in applied
    )


def _is_new_memory(workspace: Workspace) -> bool:
    archive = workspace.archive
    return not (workspace.forgotten.tombstones or archive.facts(PURGED) or archive.last_message_id())


def _run_steps(workspace: Workspace) -> None:
    # Every refresh asks whether a purge is due. Few need YAML and the manifests' schema, which are slow to load.
    from byheart.pipeline import purge_files

    locations, gone = workspace.locations, workspace.forgotten
    _delete_cache_and_logs(workspace)
    _purge_archive(workspace)
    _delete_temporary_files(workspace)
    _delete_context_files(workspace)
    purge_files.purge_owners_files(locations, gone, _new_tombstones(workspace))
    purge_files.purge_state_files(locations, gone)
    purge_files.purge_library(workspace.library, gone)
    purge_files.purge_remotes(locations, gone)
    erasing.compact(workspace.archive)


def _delete_cache_and_logs(workspace: Workspace) -> None:
    delete_folder(workspace.locations.cache)
    delete_folder(workspace.locations.log)


def _purge_archive(workspace: Workspace) -> None:
    archive = workspace.archive
    erasing.erase(archive, workspace.forgotten)
    # Without this fact, the refresh that follows writes our manifests anew.
    archive.db.execute("DELETE FROM fact WHERE topic = ?", (EXPORTED,))
    archive.commit()


def _delete_temporary_files(workspace: Workspace) -> None:
    """Delete what a writer left behind when it was killed."""
    manifests_folder = os.path.join(workspace.library.root, "agents")
    for path in list(all_files(workspace.locations.home, manifests_folder)):
        if re.search(_TEMPORARY_FILE, path):
            os.unlink(path)


def _delete_context_files(workspace: Workspace) -> None:
    """Delete the files that agents without hooks read. The refresh that follows writes them anew."""
    for agent in workspace.agents:
        path = agent.context_file(workspace.locations)
        if os.path.isfile(path):
            os.unlink(path)
