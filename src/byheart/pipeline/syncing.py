"""Syncing with the remotes. No lock that an import needs is held while the network is used."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from byheart.archive import carryover, store
from byheart.errors import ByheartError
from byheart.locations import Locations, digest
from byheart.locks import Lock
from byheart.model import Entity
from byheart.pipeline import exporting, remotes_due, turn
from byheart.pipeline.refresh import refreshing, run_steps
from byheart.pipeline.workspace import Workspace, load_workspace
from byheart.privacy import forgotten
from byheart.privacy.redaction import redact_secrets
from byheart.sync import remotes
from byheart.sync.exchange import Exchange, Held
from byheart.sync.git_remote import GitRemote
from byheart.sync.inbox import Inbox
from byheart.sync.outgoing import Outgoing
from byheart.sync.remotes import Remote
from byheart.sync.server_remote import ServerRemote

_WAIT_SECONDS = 150


class Synced(NamedTuple):
    remote: str
    sent: int = 0
    withdrawn: int = 0
    received: int = 0
    removed: int = 0  # of those received earlier
    problems: tuple[str, ...] = ()
    error: str = ""


class Parcel(NamedTuple):
    """What one remote is to hold from this machine."""

    remote: Remote
    machine: str  # this machine's id
    manifests: dict[str, bytes]  # by file name
    warnings: list[str]  # for the owner

    def digest(self) -> str:
        return digest(repr((self.machine, self.manifests)))


def chosen(locations: Locations, names: list[str]) -> list[Remote]:
    """The remotes of these names, or all if there are no names. Raises ``ByheartError``."""
    known = remotes.load(locations)
    for name in names:
        if name not in known:
            hint = f"There are: {', '.join(known)}." if known else "byheart remote add makes one."
            raise ByheartError(f"There is no remote {name[:40]}. {hint}")
    return [remote for remote in known.values() if remote.name in names or not names]


def outgoing(locations: Locations, targets: list[Remote], agents: list[str] | None = None) -> list[Parcel]:
    """Import from ``agents`` (by default, from all), and make what each remote is to be sent."""
    with refreshing(locations, agents) as refreshed:
        return parcels_for(refreshed.workspace, refreshed.knowledge.entities, targets)


def parcels_for(workspace: Workspace, entities: list[Entity], targets: list[Remote]) -> list[Parcel]:
    parcels = []
    with exporting.team_history(workspace) as history:
        machine = remotes.machine_id(workspace.locations)
        for remote in targets:
            manifests = Outgoing(remote, machine, history, entities, history.view.agents.roles).manifests()
            warnings = [
                f"{project.name} is not sent, as its folder now holds another repository. To send that one, add the remote again"
                for project in remote.projects
                if any(project.is_replaced_by(entity) for entity in entities)
            ]
            parcels.append(Parcel(remote, machine, manifests, warnings))
    return parcels


def sync(locations: Locations, names: list[str]) -> list[Synced]:
    """Sync with the named remotes, or with all. One remote's failure is recorded, and the others go on."""
    with _only_sync(locations):
        targets = chosen(locations, names)
        if not targets:
            return []
        return [_sync_one(locations, parcel, may_ask=True) for parcel in outgoing(locations, targets)]


def sync_automatically(locations: Locations, fetch_after: float) -> None:
    """Sync the remotes that are set to that, and ask the user nothing.

    One that has all that we would send is left alone, unless its last sync is ``fetch_after`` seconds old.
    """
    with _only_sync(locations):
        targets = remotes_due.automatic_remotes(locations)
        with turn.refreshing(locations, agents=[]) as updated:
            parcels = parcels_for(updated.workspace, updated.entities, targets)
            with carryover.opened(locations) as carried:
                for remote in targets:
                    remotes_due.note_parcel(carried, remote)
        for parcel in parcels:
            is_current = Inbox(locations, parcel.remote.name).state().is_current(parcel.digest(), fetch_after)
            if is_current or not _sync_one(locations, parcel, may_ask=False).error:
                with Lock(locations.write_lock), carryover.opened(locations) as carried:
                    remotes_due.settle(carried, parcel.remote)


@contextmanager
def _only_sync(locations: Locations) -> Iterator[None]:
    locations.create()
    lock = Lock(locations.sync_lock)
    if not lock.acquire(_WAIT_SECONDS):
        raise ByheartError("Another sync is still running. Try again later.")
    try:
        yield
    finally:
        lock.release()


def _sync_one(locations: Locations, parcel: Parcel, *, may_ask: bool) -> Synced:
    remote = parcel.remote
    inbox = Inbox(locations, remote.name)
    sending = parcel.digest()
    try:
        held = inbox.held(sending, forgotten.load(locations.forgotten))
        exchange = exchange_with(locations, remote, parcel.manifests, parcel.machine, held, may_ask=may_ask)
    except ByheartError as error:
        cause = redact_secrets(str(error)).rstrip(".")
        inbox.record_failure(cause)
        return Synced(remote.name, problems=tuple(parcel.warnings), error=cause)
    with store.writing(locations) as archive:
        removed, problems = inbox.take(exchange, forgotten.load(locations.forgotten))
        inbox.record_success(exchange, sending)
        if removed or exchange.fetched:
            run_steps(load_workspace(locations, archive), agents=[])
    return Synced(
        remote.name,
        sent=len(exchange.sent),
        withdrawn=len(exchange.withdrawn),
        received=len(exchange.fetched),
        removed=removed,
        problems=tuple(parcel.warnings + problems),
    )


def exchange_with(
    locations: Locations, remote: Remote, ours: dict[str, bytes], machine: str, held: Held, *, may_ask: bool
) -> Exchange:
    transport = ServerRemote(remote) if remote.token else GitRemote(remote, locations, may_ask=may_ask)
    return transport.exchange(ours, machine, held)
