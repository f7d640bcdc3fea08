"""Adding and removing remotes."""

import os
import re
import shutil

import msgspec

from byheart.api.reader import Reader
from byheart.archive import store
from byheart.errors import ByheartError
from byheart.locations import Locations
from byheart.locks import Lock
from byheart.pipeline import syncing
from byheart.pipeline.refresh import refresh, refreshing
from byheart.privacy.forgotten import NOTHING_FORGOTTEN
from byheart.privacy.visibility import PRIVATE, Audience
from byheart.projects.git import remote_identity
from byheart.sync import remotes
from byheart.sync.inbox import Inbox
from byheart.sync.remotes import Chosen, Remote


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
            entity = done.knowledge.entity_with_uid(card.uid)
            marks = (entity.path, entity.remote, entity.first_commit) if entity else ("",)
            chosen.append(Chosen(card.name, *marks))
            if not entity and all("@" in each for each in card.details.agents):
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
    (remote,) = syncing.chosen(locations, [name])
    with Lock(locations.sync_lock):
        with store.writing(locations):
            machine = remotes.machine_id(locations)
        try:
            if withdraw:
                syncing.exchange_with(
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
