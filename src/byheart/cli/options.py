"""Acting on the flags that several commands share: ``--access``, ``--cwd`` and ``--as-of``."""

from argparse import Namespace

from byheart.api.reader import Reader
from byheart.errors import ByheartError
from byheart.index.reader import View
from byheart.locations import Locations
from byheart.periods import written_day


def open_view(options: Namespace, cwd: str | None = None) -> tuple[Reader, View]:
    """Open the memory at the level of ``--access``, as seen from ``cwd`` or else the current folder."""
    reader = Reader(Locations())
    try:
        folder = reader.locations.expand(cwd or ".")
    except FileNotFoundError:  # the current folder has been deleted
        folder = ""
    return reader, reader.view(folder, options.access, owner=True)


def as_of_day(options: Namespace) -> str:
    """Read ``--as-of`` as an ISO day; "" if it wasn't given."""
    if not options.as_of:
        return ""
    try:
        return written_day(options.as_of)
    except ValueError as error:
        raise ByheartError(f"--as-of is {error}.") from None
