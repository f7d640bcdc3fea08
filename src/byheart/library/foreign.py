"""Rows from other machines. They are untrusted, and they name a project by its git remote as well as by its name."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from byheart.locations import digest
from byheart.model import subjects_of
from byheart.text.spelling import name_key

# Fields of our own, which other L5 programs pass over.
REPOSITORY = "x_byheart_repository"  # of an entity
TIME = "x_byheart_time"  # of a session, in milliseconds
# In the index: where a row is from, and the start of the keys that aren't names'.
MACHINE = "machine"
BY_REPOSITORY, BY_NAME = "git:", "name:"


def repository_id(remote: str) -> str:
    """A hash, as the remote may be a local path or an internal host."""
    return remote and digest(remote.lower())


def own_fields(row: Mapping[str, Any]) -> dict[str, Any]:
    repository, time = str(row.get(REPOSITORY)), str(row.get(TIME))
    return {
        **({REPOSITORY: repository} if re.fullmatch("[0-9a-f]{24}", repository) else {}),
        **({TIME: int(time)} if re.fullmatch("[1-9][0-9]{11,12}", time) else {}),
    }


def machine_of(manifest: Mapping[str, Any], member: str) -> str:
    """Who wrote it where. A server vouches for the member; the rest is the writer's own word."""
    instance = manifest["agent"].get("instance", "")
    return "/".join(dict.fromkeys(filter(None, (member, instance))))


def writer_of(manifest: Mapping[str, Any], machine: str) -> str:
    agent = re.sub("-[0-9a-f]{8}$", "", manifest["agent"]["id"])
    return f"{agent}@{machine}" if machine else agent


def keyed_rows(
    manifest: Mapping[str, Any], machine: str
) -> Iterator[tuple[str, dict[str, Any], str, list[str]]]:
    """Of a vetted manifest: each row's family, fields and key, and the keys of what it is about."""
    from byheart.manifest.rows import ENTITIES, FAMILIES, readable_rows  # every refresh imports this module

    keys = {
        name_key(row["name"]): BY_REPOSITORY + row[REPOSITORY]
        for row in manifest.get(ENTITIES, ())
        if REPOSITORY in row
    }
    for family in FAMILIES:
        for at, row in readable_rows(manifest, family):
            fields = row | own_fields(manifest[family][at]) | ({MACHINE: machine} if machine else {})
            named = map(name_key, subjects_of(row))
            key = (
                BY_REPOSITORY + fields[REPOSITORY] if REPOSITORY in fields else name_key(row.get("name", ""))
            )
            yield family, fields, key, [keys.get(each, each) for each in named if each]
