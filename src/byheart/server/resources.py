"""The ``agent-library://`` resources."""

from itertools import islice
from typing import Any
from urllib.parse import unquote

from byheart.index import library_rows
from byheart.library import entity_lookup, known_agents
from byheart.library.export_rows import session_row
from byheart.manifest.records import SPEC_VERSION, now
from byheart.manifest.rows import ENTITIES, SESSIONS
from byheart.manifest.validation import most_items
from byheart.server.library_tools import find
from byheart.server.toolbox import Caller

SCHEME = "agent-library://"
AGENTS = f"{SCHEME}agents"
TEMPLATES = {
    f"{AGENTS}/{{agent_id}}/memory": ("agent memory", "One agent's manifest."),
    f"{SCHEME}entities/{{name}}": ("entity", "What each agent says of an entity."),
}


def read(caller: Caller, uri: str) -> object | None:
    """None if there is no such resource."""
    view = caller.view()
    match uri.removeprefix(SCHEME).rstrip("/").split("/") if uri.startswith(SCHEME) else []:
        case ["agents"]:
            return [member.id for member in known_agents.all_agents(view)]
        case ["agents", agent_id, "memory"]:
            return _manifest(caller, unquote(agent_id))
        case ["entities", *name] if name:
            return [entity_lookup.as_match(card) for card in find(view, unquote("/".join(name)))]
    return None


def _manifest(caller: Caller, agent_id: str) -> dict[str, Any]:
    view = caller.view()
    member = next((each for each in known_agents.all_agents(view) if each.id == agent_id), None)
    if member is None:
        return {"error": "there is no such agent"}
    header = dict(member.header)
    manifest: dict[str, Any] = {
        "spec_version": header.pop("spec_version", SPEC_VERSION),
        "last_updated": header.pop("last_updated", None) or now(),
        "agent": {"id": agent_id, **header},
    }
    if member.local:
        entities = (card.details.as_json() for card in view.local_cards())
        manifest[ENTITIES] = [each for each in entities if agent_id in each["agents"]][: most_items(ENTITIES)]
        with caller.reader.history(view) as history:
            episodes = history.episodes(talk for talk in history.listed(agents=[agent_id]) if talk.worked)
            manifest[SESSIONS] = list(map(session_row, islice(episodes, most_items(SESSIONS))))
    for row in library_rows.visible(view, library_rows.select(view.db, "agent = ?", agent_id, order="r.id")):
        manifest.setdefault(row.family, []).append(row.fields)
    return manifest
