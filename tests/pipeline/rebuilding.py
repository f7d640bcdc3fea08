"""Comparing what a memory has derived with what a copy of it derives from nothing but its archive."""

import json
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from byheart.locations import Locations
from byheart.pipeline import exporting, turn
from byheart.pipeline.refresh import refreshing

_OF_ENTITIES = {
    "name": "key, spelling, role, stemmed",
    "folder": "path",
    "standing": "position, rank, agent, line",
    "thread": "own_branch, folder, state, time, sessions, lines, record, terms",
    "lesson": "position, kind, occasion, record",
    "sign": "mark, position",
}
_INDEX = [
    """SELECT uid, name, level, isolated, active, touched, successor, muted, observed, text, card, brief, versions,
              details, terms FROM entity JOIN gist ON gist.rowid = id""",
    "SELECT * FROM verdict",
    "SELECT * FROM package",
    "SELECT * FROM package_work",
    "SELECT kind, agent, source, uid, time, text, level, isolated FROM document",
    "SELECT key, value FROM setting WHERE key IN ('privacy', 'agents', 'last_message', 'claimed')",
    "SELECT json_extract(value, '$.settings.privacy_version') FROM setting WHERE key = 'all'",
    *(
        f"SELECT uid, {columns} FROM {table} JOIN (SELECT id, uid FROM entity) ON id = entity"
        for table, columns in _OF_ENTITIES.items()
    ),
]
_PASSAGES = """SELECT uid, conversation, message, start, end, kind, time, standing, warning
               FROM passage JOIN project ON number = passage.id >> 32"""


def after_a_turn(world):
    """Refresh as a hook has it done. Returns why the whole refresh was needed; empty if it wasn't."""
    with turn.refreshing(world.locations) as updated:
        return updated.whole_because


def derived(locations):
    """All that agents and other programs are told, in a form that doesn't depend on the order of writing."""
    found = {}
    for path, queries in ((locations.index, _INDEX), (locations.passages, [_PASSAGES])):
        with closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as db:
            found |= {query: sorted(db.execute(query)) for query in queries}
    for manifest in sorted(Path(locations.library("")).glob("agents/*.yaml")):
        found[manifest.name] = re.sub(r"(?m)^(last_updated: |- byheart:).*", "", manifest.read_text()).split(
            "\n"
        )
    return found


def rebuilt(world):
    """What a whole refresh derives from the archive's messages, in a home and a library of its own."""
    other = world.folder / "rebuilt"
    shutil.rmtree(other, ignore_errors=True)
    (other / "library/agents").mkdir(parents=True)
    for manifest in (world.home / "agent-library").glob("agents/*.yaml"):
        if "\n- byheart:" not in manifest.read_text():
            shutil.copy(manifest, other / "library/agents")
    locations = Locations(str(other), world.env | {"BYHEART_LIBRARY": str(other / "library")})
    locations.notes = world.locations.notes
    locations.config = world.locations.config
    if (world.store / "ties.json").exists():
        shutil.copy(world.store / "ties.json", other)
    with (
        closing(sqlite3.connect(world.locations.archive)) as source,
        closing(sqlite3.connect(locations.archive)) as db,
    ):
        source.backup(db)
        db.executescript(
            "DELETE FROM episode; DELETE FROM sentence; DELETE FROM fact WHERE topic = 'scanned'"
        )
    with refreshing(locations, agents=[]) as refreshed:
        exporting.export(refreshed.workspace, refreshed.knowledge)
    found = derived(locations)
    return json.loads(json.dumps(found).replace(str(other / "library"), str(world.home / "agent-library")))


def assert_equals_a_rebuild(world):
    wanted = rebuilt(world)
    found = json.loads(json.dumps(derived(world.locations)))
    assert found.keys() == wanted.keys()
    for part in wanted:
        assert found[part] == wanted[part], part
