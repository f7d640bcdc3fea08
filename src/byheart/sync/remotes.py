"""The remotes, in ``remotes.json``, and what this machine calls itself there."""

import ipaddress
import json
import os
import re
from typing import NamedTuple
from urllib.parse import urlsplit

import msgspec

from byheart.errors import ByheartError
from byheart.files import UnreadableFile, read_utf8, write_atomic
from byheart.locations import Locations
from byheart.model import Entity
from byheart.privacy.visibility import PUBLIC, TEAM

NAME = r"[a-z0-9][a-z0-9_-]{0,39}"
_FORMAT = 1


class Chosen(NamedTuple):
    """A project that is shared. Its folder tells, or its name if it has none."""

    name: str
    path: str
    remote: str = ""
    first_commit: str = ""

    def is_replaced_by(self, entity: Entity) -> bool:
        """Whether another repository has taken its folder. Nobody chose that one."""
        if self.path not in entity.folders or entity.gone:
            return False
        if self.remote and entity.remote:
            return self.remote != entity.remote
        return bool(self.first_commit or self.remote) and not (
            self.first_commit and self.first_commit == entity.first_commit
        )


class Remote(msgspec.Struct, frozen=True):
    name: str
    url: str
    label: str  # for this machine, on others' cards
    level: str = TEAM
    projects: tuple[Chosen, ...] = ()
    everything: bool = False
    conversations: bool = False
    automatic: bool = False
    token: str = ""  # it has one if it is a library server


class _Stored(msgspec.Struct):
    format: int
    remotes: list[Remote]


def load(locations: Locations) -> dict[str, Remote]:
    if not os.path.lexists(locations.remotes):
        return {}
    try:
        stored = msgspec.json.decode(read_utf8(locations.remotes), type=_Stored)
        if stored.format != _FORMAT:
            raise ValueError("it is from a newer byheart")
        return {each.name: checked(each) for each in stored.remotes}
    except (ByheartError, ValueError, msgspec.DecodeError) as error:
        raise ByheartError(
            f"Can't read {locations.remotes}: {error}. Fix it, or delete it and add the remotes again."
        ) from error


def save(locations: Locations, remotes: dict[str, Remote]) -> None:
    write_atomic(
        locations.remotes,
        json.dumps(msgspec.to_builtins(_Stored(_FORMAT, list(remotes.values()))), indent=1),
        0o600,
    )


def checked(remote: Remote) -> Remote:
    if not re.fullmatch(NAME, remote.name):
        raise ByheartError("A remote's name is up to 40 of a-z, 0-9, - and _, such as team.")
    if not re.fullmatch(r"\w[\w. -]{0,63}", remote.label):
        raise ByheartError("This machine's label is up to 64 letters, digits, dots, dashes and spaces.")
    if remote.level not in (TEAM, PUBLIC) or (remote.level == PUBLIC and remote.conversations):
        raise ByheartError("A remote's level is team or public, and only a team one takes conversations.")
    if not re.fullmatch(r"[!-~]{0,200}", remote.token):
        raise ByheartError("That is no token. byheart member add prints one.")
    _check_url(remote.url, is_server=bool(remote.token))
    return remote


def _check_url(url: str, *, is_server: bool) -> None:
    try:
        parts = urlsplit(url)
        scheme, host, _ = parts.scheme if "://" in url else "", parts.hostname or "", parts.port
    except ValueError as error:
        raise ByheartError(f"That is no URL: {error}.") from None
    known = ("http", "https") if is_server else ("", "file", "ssh", "http", "https", "git")
    if not url.isprintable() or url[:1] in ("", "-") or re.match(r"\w+::", url) or scheme not in known:
        raise ByheartError(
            "A remote is a git repository's path or URL, or with a token a server's https:// address."
        )
    if scheme in ("http", "git") and not is_loopback(host):
        raise ByheartError(
            f"{scheme}:// isn't encrypted, so it is only for this machine's loopback. Use https://."
        )
    if scheme in ("http", "https") and (not host or parts.password or parts.query or parts.fragment):
        raise ByheartError(
            "Give a plain address. A password belongs in git's credential helper, and a token in --token."
        )


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def machine_id(locations: Locations) -> str:
    """Random, and in no backup, so that two machines never write one file. The caller holds the write lock."""
    try:
        if re.fullmatch("[0-9a-f]{8}", known := read_utf8(locations.machine).strip()):
            return known
    except UnreadableFile:
        pass
    write_atomic(locations.machine, made := os.urandom(4).hex())
    return made
