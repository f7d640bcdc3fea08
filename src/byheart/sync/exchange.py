"""What one sync with a remote starts from and comes to, whether it is a git repository or a server."""

from typing import NamedTuple

from byheart.errors import ByheartError

_MOST_MANIFESTS = 5000


class Held(NamedTuple):
    """What the last sync left here."""

    versions: dict[str, str]  # of the others' manifests that we have, by name
    head: str = ""  # the remote's at that time; empty if anything has changed here since


class Fetched(NamedTuple):
    """Another machine's manifest, as it came."""

    version: str
    data: bytes
    member: str = ""  # who the server says wrote it


class Exchange(NamedTuple):
    """What a sync sent and brought."""

    sent: list[str]  # ids of manifests
    withdrawn: list[str]
    listed: dict[str, str]  # the version of each of the others' manifests, by a name that is unique there
    fetched: dict[str, Fetched]  # those whose version we didn't have
    head: str  # changes whenever anything there does
    problems: tuple[str, ...] = ()

    @classmethod
    def unchanged(cls, held: Held) -> "Exchange":
        """The sync that finds nothing new on either side."""
        return cls(sent=[], withdrawn=[], listed=held.versions, fetched={}, head=held.head)


def check_manifest_count(count: int) -> None:
    """Raise ``ByheartError`` if a remote has more manifests than we take."""
    if count > _MOST_MANIFESTS:
        raise ByheartError(f"It has over {_MOST_MANIFESTS:,} manifests, which is the limit")
