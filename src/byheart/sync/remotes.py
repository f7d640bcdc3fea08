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
from byheart.privacy.visibility import PUBLIC, TEAM, Audience
from byheart.text.spelling import name_key

NAME = r"[a-z0-9][a-z0-9_-]{0,39}"
_FORMAT = 1
_SERVER_SCHEMES = ("http", "https")
_GIT_SCHEMES = ("", "file", "ssh", "http", "https", "git")


class Chosen(NamedTuple):
    """A project that is shared. It is known by its folder, or by its name if it has none."""

    name: str
    path: str
    remote: str = ""  # this and the next tell its repository from another in the same folder
    first_commit: str = ""

    def covers(self, entity: Entity) -> bool:
        """Whether the entity is the project that was chosen."""
        if self.path:
            return self.path in entity.folders and not self.is_replaced_by(entity)
        if entity.folders:
            return False
        return name_key(self.name) in map(name_key, (entity.name, *entity.aliases))

    def is_replaced_by(self, entity: Entity) -> bool:
        """Whether the entity is another repository that has taken the folder. Nobody chose that one."""
        if self.path not in entity.folders or entity.gone:
            return False
        if self.remote and entity.remote:
            return self.remote != entity.remote
        if self.first_commit:
            return self.first_commit != entity.first_commit
        return bool(self.remote)


class Remote(msgspec.Struct, frozen=True):
    """A git repository or a team's server, and what is sent to it."""

    name: str
    url: str
    label: str  # for this machine, on others' cards
    level: str = TEAM
    projects: tuple[Chosen, ...] = ()
    everything: bool = False
    conversations: bool = False
    automatic: bool = False
    token: str = ""  # it has one if it is a server

    def is_sent(self, entity: Entity) -> bool:
        if not Audience(self.level).sees(entity.visibility, entity.group):
            return False
        if not (entity.agents or entity.summary or entity.folders):
            return False
        return self.everything or any(project.covers(entity) for project in self.projects)


class _RemotesFile(msgspec.Struct):
    format: int
    remotes: list[Remote]


def load(locations: Locations) -> dict[str, Remote]:
    """The remotes by name. Raises ``ByheartError`` if the file is damaged."""
    if not os.path.lexists(locations.remotes):
        return {}
    try:
        stored = msgspec.json.decode(read_utf8(locations.remotes), type=_RemotesFile)
        if stored.format != _FORMAT:
            raise ValueError("it is from a newer byheart")
        return {remote.name: checked(remote) for remote in stored.remotes}
    except (ByheartError, ValueError, msgspec.DecodeError) as error:
        raise ByheartError(
            f"Can't read {locations.remotes}: {error}. Fix it, or delete it and add the remotes again."
        ) from error


def save(locations: Locations, remotes: dict[str, Remote]) -> None:
    stored = msgspec.to_builtins(_RemotesFile(_FORMAT, list(remotes.values())))
    write_atomic(locations.remotes, json.dumps(stored, indent=1), 0o600)


def checked(remote: Remote) -> Remote:
    """Return the remote if it is valid, and raise ``ByheartError`` if not."""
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
        _ = parts.port  # which raises if it is no number
    except ValueError as error:
        raise ByheartError(f"That is no URL: {error}.") from None
    scheme = parts.scheme if "://" in url else ""  # "host:path" has none
    host = parts.hostname or ""
    known_schemes = _SERVER_SCHEMES if is_server else _GIT_SCHEMES
    # git would take "-x" for an option, and "ext::x" for a program to run.
    is_plain = url.isprintable() and not url.startswith("-") and not re.match(r"\w+::", url)
    if not url or not is_plain or scheme not in known_schemes:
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
    """This machine's id, which is made on first use. The caller holds the write lock.

    It is random, and in no backup, so that two machines never write one file.
    """
    try:
        machine = read_utf8(locations.machine).strip()
    except UnreadableFile:
        machine = ""
    if not re.fullmatch("[0-9a-f]{8}", machine):
        machine = os.urandom(4).hex()
        write_atomic(locations.machine, machine)
    return machine
