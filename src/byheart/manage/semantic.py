"""Setting up search by meaning: its model, and the vectors of the archive's messages."""

import shutil
from collections.abc import Callable
from typing import NamedTuple

from byheart.detached import request_refresh
from byheart.errors import ByheartError
from byheart.locations import Locations
from byheart.pipeline.refresh import Progress
from byheart.search.meaning import model, vectors


class SemanticStatus(NamedTuple):
    """The fields are the keys of ``byheart semantic --json``."""

    model: str | None
    usable: bool  # there is a model, and the packages that run it are installed
    encoded: int
    messages: int


def status(locations: Locations, *, must_be_usable: bool) -> SemanticStatus:
    """With ``must_be_usable``, a model without the packages to run it raises ``ByheartError``."""
    installed = model.installed(locations.model)
    if not installed:
        return SemanticStatus(model=None, usable=False, encoded=0, messages=0)
    if must_be_usable:
        model.require_the_extra()
    encoded, messages = vectors.progress(locations)
    return SemanticStatus(installed.name, model.is_available(), encoded, messages)


def install(
    locations: Locations, name: str | None, tell: Callable[[str], None], *, encode_later: bool
) -> None:
    """Get the named model, or the default one. With ``encode_later``, start encoding in the background."""
    name = name or model.DEFAULT
    tell(f"Getting {name} ...")
    model.install(locations, name)
    if encode_later:
        request_refresh(locations)


def encode_archive(locations: Locations, progress: Progress) -> None:
    """Encode the messages that have no vector yet. Raises ``ByheartError`` if there is nothing to do it with."""
    model.require_the_extra()
    if not model.installed(locations.model):
        raise ByheartError("There is no model yet. Run byheart semantic install.")
    vectors.build(locations, progress)


def remove(locations: Locations) -> None:
    """Delete the model and the vectors."""
    shutil.rmtree(locations.model, ignore_errors=True)
    vectors.discard(locations)
