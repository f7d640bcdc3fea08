"""Remotes, and syncing with them. No lock that an import needs is held while the network is used."""

import os
import re
import shutil
from contextlib import closing
from typing import NamedTuple

import msgspec

from byheart.api.reader import Reader
from byheart.archive import store
from byheart.errors import ByheartError
from byheart.index.reader import Index, View, connect
from byheart.locations import Locations, digest
from byheart.locks import Lock
from byheart.manifest.records import now
from byheart.pipeline.refresh import Refresh, refresh, refreshing
from byheart.privacy import forgotten
from byheart.privacy.forgotten import NOTHING_FORGOTTEN
from byheart.privacy.redaction import redact_secrets
from byheart.privacy.visibility import PRIVATE, TEAM, Audience
from byheart.projects.git import remote_identity
from byheart.search.history import History
from byheart.sync import remotes
from byheart.sync.exchange import Exchange, Held
from byheart.sync.git_remote import GitRemote
from byheart.sync.inbox import Inbox, State
from byheart.sync.outgoing import Outgoing
from byheart.sync.remotes import Chosen, Remote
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


def add(locations: Locations, remote: Remote, projects: list[str], cwd: str) -> tuple[Remote, list[str]]:
    """It replaces the settings of one with that name and address. Returns it, and warnings."""
    with refreshing(locations, None) as done:
        known, reader = remotes.load(locations), Reader(locations)
        if (earlier := known.get(remote.name)) and _place(earlier) != _place(remote):
            raise ByheartError(
                f"{remote.name} is another address. Remove it first, which withdraws what it was sent."
            )
        if twin := next(
            (each for each in known.values() if _place(each) == _place(remote) and each.name != remote.name),
            None,
        ):
            raise ByheartError(f"That address is the remote {twin.name} already.")
        chosen, warnings = [], []
        for card in (reader.find_one(reader.held_view(PRIVATE, cwd), name) for name in projects):
            entity = done.entity_of(card)
            marks = (entity.path, entity.remote, entity.first_commit) if entity else ("",)
            chosen.append(Chosen(card.name, *marks))
            if not entity and all("@" in each for each in card.entity()["agents"]):
                warnings.append(
                    f"{card.name} is known only from other machines, whose rows are never passed on."
                )
            level = entity.visibility if entity else card.level  # others' rows may make the card's stricter
            if not Audience(remote.level).sees(level, card.group):
                remedy = (
                    "" if card.group else f", until: byheart edit {card.name} --visibility {remote.level}"
                )
                warnings.append(
                    f"{card.name} is {'isolated' if card.group else level}, so it won't be sent{remedy}"
                )
        token = remote.token or (earlier.token if earlier else "")
        remote = remotes.checked(msgspec.structs.replace(remote, projects=tuple(chosen), token=token))
        if earlier and not remote.everything and Inbox(locations, remote.name).state().synced:
            kept = {each.path or each.name for each in chosen}
            dropped = [each.name for each in earlier.projects if (each.path or each.name) not in kept]
            if earlier.everything or dropped:
                warnings.append(f"The next sync withdraws {', '.join(dropped) or 'the other projects'}.")
        remotes.save(locations, known | {remote.name: remote})
    return remote, warnings


def _place(remote: Remote) -> str:
    """One spelling for an address. Two remotes at one place would withdraw each other's manifests."""
    url = remote.url.rstrip("/").removeprefix("file://")
    if os.path.isabs(url):
        return os.path.realpath(url).removesuffix("/.git").removesuffix(".git")
    if re.fullmatch("https?://[^/]+(/mcp)?", url):
        return url.removesuffix("/mcp").lower()
    return remote_identity(url.removesuffix("/mcp"), NOTHING_FORGOTTEN) or url


def renew_token(locations: Locations, name: str, token: str) -> Remote:
    with store.writing(locations):
        known = remotes.load(locations)
        known[name] = remotes.checked(msgspec.structs.replace(known[name], token=token))
        remotes.save(locations, known)
    return known[name]


def remove(locations: Locations, name: str, *, withdraw: bool) -> None:
    (remote,) = chosen(locations, [name])
    with Lock(locations.sync_lock):
        with store.writing(locations):
            machine = remotes.machine_id(locations)
        try:
            if withdraw:
                _exchange(
                    locations,
                    remote,
                    {},
                    machine,
                    Inbox(locations, name).held("", NOTHING_FORGOTTEN),
                    may_ask=True,
                )
        except ByheartError as error:
            raise ByheartError(
                f"Can't withdraw from {name}. {error}. To remove it all the same, add --force."
            ) from error
        with store.writing(locations):
            remotes.save(
                locations, {key: each for key, each in remotes.load(locations).items() if key != name}
            )
            shutil.rmtree(Inbox(locations, name).folder, ignore_errors=True)
    refresh(locations, [])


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
    with refreshing(locations, agents) as done, closing(connect(locations.index)) as db:
        machine, history = remotes.machine_id(locations), History(View(Index(db), "", TEAM), done.archive)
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
            [Outgoing(each, machine, history, local, done.roles).manifests() for each in targets],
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
        exchange = _exchange(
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
            Refresh(locations, archive, [], None)
    return Synced(
        remote.name,
        len(exchange.sent),
        len(exchange.withdrawn),
        len(exchange.fetched),
        removed,
        tuple(problems),
    )


def _exchange(
    locations: Locations, remote: Remote, ours: dict[str, bytes], machine: str, held: Held, *, may_ask: bool
) -> Exchange:
    transport = ServerRemote(remote) if remote.token else GitRemote(remote, locations, may_ask=may_ask)
    return transport.exchange(ours, machine, held)
