"""Opening the library that the flags or the environment name."""

import os
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from byheart.errors import ByheartError
from byheart.privacy.filter import PrivacyFilter
from byheart.team.folder import FolderLibrary
from byheart.team.queries import Library


@contextmanager
def opened(
    url: str, folder: str, hosts_screen: Callable[[], tuple[str, PrivacyFilter] | None]
) -> Iterator[Library]:
    """In PostgreSQL if there is a ``url``, else in ``folder``. It is migrated as needed."""
    if not url:
        library: Library = FolderLibrary(os.path.abspath(folder), hosts_screen)
    elif url.startswith(("postgresql://", "postgres://")):
        try:
            from byheart.team.postgres import Postgres
        except ImportError as error:
            raise ByheartError(
                "PostgreSQL needs byheart[postgres]: BYHEART_EXTRAS=postgres ./scripts/install"
            ) from error
        library = Library(Postgres(url))
    else:
        raise ByheartError("A database is given like postgresql://user@host/name.")
    with closing(library.database):
        library.database.migrate()
        yield library
