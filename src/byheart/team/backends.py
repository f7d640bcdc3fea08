"""Opening a team's library where it is kept: in PostgreSQL, or in a folder."""

import os
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from byheart.errors import ByheartError
from byheart.team.database import Database
from byheart.team.folder_library import FolderLibrary, HostPrivacy
from byheart.team.library import TeamLibrary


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
