"""What each remote is set to be sent, and how the last sync with it went. It uses no network."""

from typing import NamedTuple

from byheart.locations import Locations
from byheart.privacy.redaction import redact_secrets
from byheart.sync import remotes
from byheart.sync.inbox import Inbox
from byheart.sync.remotes import Remote


class RemoteStatus(NamedTuple):
    """A remote as it may be shown: without its token."""

    name: str
    url: str
    is_server: bool  # else it is a git repository
    level: str
    projects: list[str]
    everything: bool
    conversations: bool
    automatic: bool
    label: str  # for this machine, on others' cards
    synced: str  # when a sync last succeeded
    failure: str  # of the last sync, if it failed


def statuses(locations: Locations) -> list[RemoteStatus]:
    """Describe every remote. Raises ``ByheartError`` if their file can't be read."""
    return [status_of(locations, remote) for remote in remotes.load(locations).values()]


def status_of(locations: Locations, remote: Remote) -> RemoteStatus:
    state = Inbox(locations, remote.name).state()
    return RemoteStatus(
        name=remote.name,
        url=redact_secrets(remote.url),
        is_server=bool(remote.token),
        level=remote.level,
        projects=[project.name for project in remote.projects],
        everything=remote.everything,
        conversations=remote.conversations,
        automatic=remote.automatic,
        label=remote.label,
        synced=state.synced,
        failure=state.failure,
    )
