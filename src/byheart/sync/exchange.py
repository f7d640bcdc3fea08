"""What one sync with a remote comes to, whatever kind it is."""

from typing import NamedTuple

MAX_MANIFESTS = 5000


class Fetched(NamedTuple):
    version: str
    data: bytes
    member: str = ""  # who the server says wrote it


class Exchange(NamedTuple):
    sent: list[str]  # ids of manifests
    withdrawn: list[str]
    listed: dict[str, str]  # the version of each of the others' manifests, by a name that is unique there
    fetched: dict[str, Fetched]  # those whose version we didn't have
    head: str  # changes whenever anything there does
    problems: tuple[str, ...] = ()


class Held(NamedTuple):
    """What the last sync left."""

    versions: dict[str, str]
    head: str = ""  # empty if we have changed since
