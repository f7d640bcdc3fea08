"""What the operator of a team's server does: choosing the library, opening it, starting it, and reviewing its use."""

import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from functools import partial

from byheart import settings
from byheart.api.reader import Reader
from byheart.errors import ByheartError
from byheart.locations import Locations
from byheart.privacy.visibility import TEAM
from byheart.sync.remotes import is_loopback
from byheart.team import members
from byheart.team.database import Database
from byheart.team.folder_library import FolderLibrary, HostPrivacy
from byheart.team.library import TeamLibrary
from byheart.team.queries import TeamQueries
from byheart.text.plurals import count


@contextmanager
def open_library(
    url: str, folder: str, host_privacy: Callable[[], HostPrivacy | None]
) -> Iterator[TeamLibrary]:
    """Open the library in the database at ``url`` if there is one, else in ``folder``, and migrate it."""
    library = TeamLibrary(_postgres(url)) if url else FolderLibrary(os.path.abspath(folder), host_privacy)
    with closing(library.database):
        library.database.migrate()
        yield library


def _postgres(url: str) -> Database:
    if not url.startswith(("postgresql://", "postgres://")):
        raise ByheartError("A database is given like postgresql://user@host/name.")
    try:
        from byheart.team.postgres import Postgres  # its driver is an extra
    except ImportError as error:
        raise ByheartError(
            "PostgreSQL needs byheart[postgres]: BYHEART_EXTRAS=postgres ./scripts/install"
        ) from error
    return Postgres(url)


def hosted_library(
    locations: Locations, database_url: str | None, folder: str | None, *, may_create: bool = False
) -> AbstractContextManager[TeamLibrary]:
    """Open the library in the database or the folder; without either, in BYHEART_DATABASE or the user's own."""
    own_folder = locations.library(settings.load(locations).library)
    if folder:
        folder = locations.expand(folder)
        if not may_create and not os.path.isdir(folder):
            raise ByheartError(f"There is no library at {folder}.")
    else:
        folder = own_folder
        database_url = database_url or locations.environ.get("BYHEART_DATABASE")
    return open_library(
        database_url or "", folder, partial(_host_privacy, Reader(locations), folder, own_folder)
    )


def _host_privacy(reader: Reader, folder: str, own_folder: str) -> HostPrivacy | None:
    """What is private on this machine stays out of its own library when that is served."""
    is_own = os.path.realpath(folder) == os.path.realpath(own_folder)
    if not is_own or not os.path.exists(reader.locations.archive):
        return None
    view = reader.view()
    return HostPrivacy(view.settings.privacy_version, view.privacy_filter())


def startup_notices(library: TeamLibrary, host: str) -> list[str]:
    """Say what the operator should know once the server listens on ``host``."""
    active = [member for member in members.listed(library.database) if not member.revoked]
    membership = f"The library has {count(len(active), 'member')}"
    if not active:
        membership += "; byheart member add NAME makes a token"
    notices = [f"MCP is at /mcp. {membership}."]
    if not is_loopback(host):
        notices.append("This is plain HTTP. Let only a reverse proxy with TLS reach it.")
    return notices


def revoke_member(library: TeamLibrary, name: str, *, erase: bool) -> int:
    """End a member's access, and with ``erase`` delete their manifests. Returns how many they had."""
    members.revoke(library.database, name)
    with library.writing(name) as db:
        listed = TeamQueries(library.database, db, TEAM).manifests(name)
        own = [manifest.name for manifest in listed if manifest.member == name]
        if erase:
            for manifest_name in own:
                library.delete(db, name, manifest_name)
                members.record_action(db, members.OPERATOR, "delete", f"{name}/{manifest_name}")
    return len(own)
