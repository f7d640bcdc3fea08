"""Adding and removing remotes, and syncing with them at the owner's request."""

import os
import re
import shutil
import socket
from typing import Any, NamedTuple

import msgspec

from byheart.api.reader import Reader
from byheart.api.remotes import RemoteStatus, status_of
from byheart.archive import store
from byheart.errors import ByheartError
from byheart.index.reader import CardRow
from byheart.locations import Locations
from byheart.locks import Lock
from byheart.manifest import reading
from byheart.model import Entity
from byheart.pipeline import syncing
from byheart.pipeline.refresh import refresh, refreshing
from byheart.pipeline.syncing import Synced
from byheart.privacy.forgotten import NOTHING_FORGOTTEN
from byheart.privacy.visibility import PRIVATE, TEAM, Audience
from byheart.projects.git import remote_identity
from byheart.sync import remotes
from byheart.sync.inbox import Inbox
from byheart.sync.remotes import Chosen, Remote

_MAX_LABEL = 64


class RemoteRequest(NamedTuple):
    """A remote as the owner gave it."""

    name: str
    url: str  # or a path
    token: str
    projects: list[str]  # names or folders
    everything: bool
    conversations: bool
    automatic: bool
    level: str | None  # None keeps the one that it has
    label: str | None  # likewise

    def has_settings(self) -> bool:
        """Whether it gives more than an address and a token."""
        return any(
            (self.projects, self.everything, self.conversations, self.automatic, self.level, self.label)
        )


class AddedRemote(NamedTuple):
    status: RemoteStatus
    warnings: list[str]


class SyncPreview(NamedTuple):
    """What one remote would hold of this machine's after a sync."""

    remote: str
    files: dict[str, bytes]  # by name
    warnings: list[str]

    def manifests(self) -> list[dict[str, Any]]:
        return [reading.from_bytes(data, typed=True) for data in self.files.values()]


def may_be_a_server(url: str) -> bool:
    return url.startswith(("http://", "https://")) and not url.rstrip("/").endswith(".git")


def add(locations: Locations, request: RemoteRequest, cwd: str, *, keep_settings: bool) -> AddedRemote:
    """Add a remote, or set the one with that name and address anew. Raises ``ByheartError``.

    With ``keep_settings``, one that exists gets only the new token.
    """
    earlier = remotes.load(locations).get(request.name)
    remote = _remote_for(request, earlier, locations)
    warnings: list[str] = []
    if keep_settings and earlier and earlier.url == remote.url:
        remote = _renew_token(locations, remote.name, remote.token)
    else:
        remote, warnings = _save_with_projects(locations, remotes.checked(remote), request.projects, cwd)
    if may_be_a_server(request.url) and not remote.token:
        warnings.append("If that is a library server, add it again with --token -")
    if not remote.everything and not remote.projects:
        warnings.append("It only receives. To send something, add it again with --project NAME or --all.")
    return AddedRemote(status_of(locations, remote), warnings)


def _remote_for(request: RemoteRequest, earlier: Remote | None, locations: Locations) -> Remote:
    """Fill in what a request leaves open. The projects come later."""
    # These two stay as they were: a forgotten flag must not send a public remote what is for the team.
    if earlier:
        label, level = earlier.label, earlier.level
    else:
        label, level = _default_label(locations), TEAM
    return Remote(
        name=request.name,
        url=locations.expand(request.url) if _is_a_path(request.url) else request.url,
        label=request.label or label,
        level=request.level or level,
        everything=request.everything,
        conversations=request.conversations,
        automatic=request.automatic,
        token=request.token,
    )


def _is_a_path(url: str) -> bool:
    """What is empty or looks like an option is left as it is, to be refused."""
    has_scheme_or_host = re.match(r"[^/\\]{2,}:", url)  # one letter would be a drive
    return bool(url) and not url.startswith("-") and not has_scheme_or_host


def _default_label(locations: Locations) -> str:
    """Name this machine after its user and its host."""
    user = locations.environ.get("USER") or locations.environ.get("USERNAME")
    host, _, _ = socket.gethostname().partition(".")
    label = "-".join(part for part in (user, host) if part)
    label = re.sub(r"[^\w.-]+", "-", label).strip(".-")
    return label[:_MAX_LABEL] or "machine"


def _renew_token(locations: Locations, name: str, token: str) -> Remote:
    with store.writing(locations):
        known = remotes.load(locations)
        known[name] = remotes.checked(msgspec.structs.replace(known[name], token=token))
        remotes.save(locations, known)
    return known[name]


def _save_with_projects(
    locations: Locations, remote: Remote, project_names: list[str], cwd: str
) -> tuple[Remote, list[str]]:
    """Look the projects up, and save the remote with them. Returns it, and warnings."""
    with refreshing(locations) as refreshed:
        known = remotes.load(locations)
        _check_address_is_its_own(remote, known)
        reader = Reader(locations)
        projects = []
        warnings = []
        for name in project_names:
            card = reader.find_one(reader.held_view(PRIVATE, cwd), name)
            entity = refreshed.knowledge.entity_with_uid(card.uid)
            projects.append(_chosen(card, entity))
            warnings += _reasons_not_to_send(card, entity, remote.level)
        remote = msgspec.structs.replace(remote, projects=tuple(projects))

        earlier = known.get(remote.name)
        if earlier:
            remote = msgspec.structs.replace(remote, token=remote.token or earlier.token)
            withdrawn = _withdrawn_by(remote, earlier)
            if withdrawn and Inbox(locations, remote.name).state().synced:
                warnings.append(f"The next sync withdraws {withdrawn}.")
        remotes.save(locations, known | {remote.name: remotes.checked(remote)})
    return remote, warnings


def _check_address_is_its_own(remote: Remote, known: dict[str, Remote]) -> None:
    """Two remotes at one address would withdraw each other's manifests."""
    address = _plain_address(remote.url)
    earlier = known.get(remote.name)
    if earlier and _plain_address(earlier.url) != address:
        raise ByheartError(
            f"{remote.name} is another address. Remove it first, which withdraws what it was sent."
        )
    for other in known.values():
        if other.name != remote.name and _plain_address(other.url) == address:
            raise ByheartError(f"That address is the remote {other.name} already.")


def _plain_address(url: str) -> str:
    """One spelling for all those of an address."""
    url = url.rstrip("/").removeprefix("file://")
    if os.path.isabs(url):
        return os.path.realpath(url).removesuffix("/.git").removesuffix(".git")
    if re.fullmatch("https?://[^/]+(/mcp)?", url):
        return url.removesuffix("/mcp").lower()
    return remote_identity(url.removesuffix("/mcp"), NOTHING_FORGOTTEN) or url


def _chosen(card: CardRow, entity: Entity | None) -> Chosen:
    if not entity:
        return Chosen(card.name, path="")
    return Chosen(card.name, entity.path, entity.remote, entity.first_commit)


def _reasons_not_to_send(card: CardRow, entity: Entity | None, remote_level: str) -> list[str]:
    reasons = []
    if not entity and all("@" in agent for agent in card.details.agents):
        reasons.append(f"{card.name} is known only from other machines, whose rows are never passed on.")
    level = entity.visibility if entity else card.level  # others' rows may make the card's stricter
    if Audience(remote_level).sees(level, card.group):
        return reasons
    if card.group:
        reasons.append(f"{card.name} is isolated, so it won't be sent")
    else:
        remedy = f"byheart edit {card.name} --visibility {remote_level}"
        reasons.append(f"{card.name} is {level}, so it won't be sent, until: {remedy}")
    return reasons


def _withdrawn_by(remote: Remote, earlier: Remote) -> str:
    """Name the projects that a remote was sent under its earlier settings, and no longer is; "" if there are none."""
    if remote.everything:
        return ""
    kept = {project.path or project.name for project in remote.projects}
    dropped = [project.name for project in earlier.projects if (project.path or project.name) not in kept]
    if dropped:
        return ", ".join(dropped)
    return "the other projects" if earlier.everything else ""


def remove(locations: Locations, name: str, *, withdraw: bool) -> None:
    """Remove a remote and what came from it. With ``withdraw``, first take back what it was sent."""
    (remote,) = syncing.chosen(locations, [name])
    with Lock(locations.sync_lock):
        if withdraw:
            _withdraw_everything(locations, remote)
        with store.writing(locations):
            known = remotes.load(locations)
            known.pop(name, None)
            remotes.save(locations, known)
            shutil.rmtree(Inbox(locations, name).folder, ignore_errors=True)
    refresh(locations, agents=[])


def _withdraw_everything(locations: Locations, remote: Remote) -> None:
    with store.writing(locations):
        machine = remotes.machine_id(locations)
    try:
        held = Inbox(locations, remote.name).held("", NOTHING_FORGOTTEN)
        syncing.exchange_with(locations, remote, {}, machine, held, may_ask=True)
    except ByheartError as error:
        raise ByheartError(
            f"Can't withdraw from {remote.name}. {error}. To remove it all the same, add --force."
        ) from error


def sync(locations: Locations, names: list[str]) -> list[Synced]:
    """Sync with the named remotes, or with all. Raises ``ByheartError`` if there are none."""
    _targets(locations, names)
    return syncing.sync(locations, names)


def preview_sync(locations: Locations, names: list[str]) -> list[SyncPreview]:
    """Make what ``sync`` would send, without using the network."""
    parcels = syncing.outgoing(locations, _targets(locations, names))
    return [SyncPreview(parcel.remote.name, parcel.manifests, parcel.warnings) for parcel in parcels]


def _targets(locations: Locations, names: list[str]) -> list[Remote]:
    targets = syncing.chosen(locations, names)
    if not targets:
        raise ByheartError("There is no remote to sync with. byheart remote add NAME URL makes one.")
    return targets
