"""What byheart adds to a row that travels between machines.

A project is known there by its git remote as well as by its name, since two people's "api" are two projects.
"""

import re
from collections.abc import Mapping
from typing import Any

from byheart.locations import digest

# Fields of our own, which other L5 programs pass over.
REPOSITORY = "x_byheart_repository"  # of an entity
TIME = "x_byheart_time"  # of a session, in milliseconds

# Only in what we have stored: where a manifest or a row is from.
MACHINE = "machine"

# How the keys begin that aren't those of names.
BY_REPOSITORY = "git:"  # a row's own key, if it has a repository
BY_NAME = "name:"  # among such a row's subjects, so that its name still leads to it


def repository_id(remote: str) -> str:
    """A git remote's id. It is a hash, as the remote may be a local path or an internal host."""
    return digest(remote.lower()) if remote else ""


def valid_fields(row: Mapping[str, Any]) -> dict[str, Any]:
    """A row's ``REPOSITORY`` and ``TIME``, as far as it has them and they are well formed."""
    fields: dict[str, Any] = {}
    repository = str(row.get(REPOSITORY))
    if re.fullmatch("[0-9a-f]{24}", repository):
        fields[REPOSITORY] = repository
    time = str(row.get(TIME))
    if re.fullmatch("[1-9][0-9]{11,12}", time):
        fields[TIME] = int(time)
    return fields
