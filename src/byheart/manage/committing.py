"""Committing an agent's rows to its manifest in this machine's library."""

from typing import Any

from byheart import log
from byheart.api.reader import Reader
from byheart.errors import ByheartError
from byheart.library.commit import commit
from byheart.library.commit_request import Commit
from byheart.privacy import forgotten


def commit_rows(reader: Reader, cwd: str, request: Commit) -> dict[str, Any]:
    """Write the rows for an agent in ``cwd``, and return its receipt in JSON. Raises ``Refused``."""
    locations = reader.locations
    receipt = commit(request, reader.view(cwd), locations.versions, forgotten.load(locations.forgotten))
    try:
        reader.view(cwd)  # takes the commit into the index, for the next prompt's hook
    except (ByheartError, OSError) as error:  # it has landed all the same
        log.failure(locations, "refresh", error)
    return receipt
