"""Syncing with the remotes. No lock that an import needs is held while the network is used."""

from typing import NamedTuple

from byheart.archive import store
from byheart.errors import ByheartError
from byheart.locations import Locations, digest
from byheart.locks import Lock
from byheart.manifest.records import now
from byheart.pipeline import exporting
from byheart.pipeline.refresh import refreshing, run_steps
from byheart.pipeline.workspace import load_workspace
from byheart.privacy import forgotten
from byheart.privacy.redaction import redact_secrets
from byheart.sync import remotes
from byheart.sync.exchange import Exchange, Held
from byheart.sync.git_remote import GitRemote
from byheart.sync.inbox import Inbox, State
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


def chosen(locations: Locations, names: list[str]) -> list[Remote]:
    known = remotes.load(locations)
    if unknown := [name for name in names if name not in known]:
        raise ByheartError(
            f"There is no remote {unknown[0][:40]}. "
            + (f"There are: {', '.join(known)}." if known else "byheart remote add makes one.")
        )
    return [each for each in known.values() if each.name in names or not names]


def outgoing(
    locations: Locations, targets: list[Remote], agents: list[str] | None = None
) -> tuple[str, list[dict[str, bytes]], dict[str, list[str]]]:
    """This machine's id, the manifests for each remote, and by remote what the owner should know."""
    with refreshing(locations, agents) as done, exporting.team_history(done.workspace) as history:
        machine = remotes.machine_id(locations)
        local = done.knowledge.entities
        problems = {
            remote.name: [
                f"{each.name} is not sent, as its folder now holds another repository. To send that one, add the remote again"
                for each in remote.projects
                if any(map(each.is_replaced_by, local))
            ]
            for remote in targets
        }
        return (
            machine,
            [
                Outgoing(each, machine, history, local, history.view.agents.roles).manifests()
                for each in targets
            ],
            problems,
        )


def sync(locations: Locations, names: list[str], *, automatic: bool = False) -> list[Synced]:
    """One remote's failure is recorded, and the others go on."""
    locations.create()
    lock = Lock(locations.sync_lock)
    if not lock.acquire(_WAIT_SECONDS):
        raise ByheartError("Another sync is still running. Try again later.")
    try:
        targets = [each for each in chosen(locations, names) if each.automatic or not automatic]
        if not targets:
            return []
        machine, manifests, problems = outgoing(locations, targets, [] if automatic else None)
        done = (
            _sync_one(locations, *each, machine, automatic) for each in zip(targets, manifests, strict=True)
        )
        return [each._replace(problems=(*problems[each.remote], *each.problems)) for each in done]
    finally:
        lock.release()


def _sync_one(
    locations: Locations, remote: Remote, ours: dict[str, bytes], machine: str, automatic: bool
) -> Synced:
    inbox, sending = Inbox(locations, remote.name), digest(repr((machine, ours)))
    try:
        exchange = exchange_with(
            locations,
            remote,
            ours,
            machine,
            inbox.held(sending, forgotten.load(locations.forgotten)),
            may_ask=not automatic,
        )
    except ByheartError as error:
        inbox.save(inbox.state()._replace(failure=(cause := redact_secrets(str(error)).rstrip(".")), head=""))
        return Synced(remote.name, error=cause)
    with store.writing(locations) as archive:
        removed, problems = inbox.take(exchange, forgotten.load(locations.forgotten))
        inbox.save(State(exchange.listed, exchange.head, sending, now()))
        if removed or exchange.fetched:
            run_steps(load_workspace(locations, archive), [])
    return Synced(
        remote.name,
        len(exchange.sent),
        len(exchange.withdrawn),
        len(exchange.fetched),
        removed,
        tuple(problems),
    )


def exchange_with(
    locations: Locations, remote: Remote, ours: dict[str, bytes], machine: str, held: Held, *, may_ask: bool
) -> Exchange:
    transport = ServerRemote(remote) if remote.token else GitRemote(remote, locations, may_ask=may_ask)
    return transport.exchange(ours, machine, held)
