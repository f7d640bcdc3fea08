"""What the operator of a team's server does: choosing the library, starting it, and revoking a member."""

import os
from contextlib import AbstractContextManager
from functools import partial

from byheart import settings
from byheart.api.reader import Reader
from byheart.errors import ByheartError
from byheart.locations import Locations
from byheart.privacy.visibility import TEAM
from byheart.sync.remotes import is_loopback
from byheart.team import audit, members
from byheart.team.backends import open_library
from byheart.team.folder_library import HostPrivacy
from byheart.team.library import TeamLibrary
from byheart.team.queries import TeamQueries
from byheart.text.plurals import count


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
                audit.record(db, audit.OPERATOR, "delete", f"{name}/{manifest_name}")
    return len(own)
