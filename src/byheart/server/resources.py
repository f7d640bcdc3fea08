"""The ``agent-library://`` resources."""

from urllib.parse import unquote

from mcp import types

from byheart.api import agents, library
from byheart.server.toolbox import Caller

MIME_TYPE = "application/json"
_SCHEME = "agent-library://"

RESOURCES = [
    types.Resource(uri=f"{_SCHEME}agents", name="agents", description="The agents' ids.", mime_type=MIME_TYPE)
]
TEMPLATES = [
    types.ResourceTemplate(
        uri_template=_SCHEME + "agents/{agent_id}/memory",
        name="agent memory",
        description="One agent's manifest.",
        mime_type=MIME_TYPE,
    ),
    types.ResourceTemplate(
        uri_template=_SCHEME + "entities/{name}",
        name="entity",
        description="What each agent says of an entity.",
        mime_type=MIME_TYPE,
    ),
]


def read(caller: Caller, uri: str) -> object | None:
    """Give a resource's content, for JSON. None if there is no such resource."""
    view = caller.view()
    if not uri.startswith(_SCHEME):
        return None
    match uri.removeprefix(_SCHEME).rstrip("/").split("/"):
        case ["agents"]:
            return list(agents.roles(view))
        case ["agents", agent_id, "memory"]:
            manifest = library.manifest_of(caller.reader, view, unquote(agent_id))
            return manifest or {"error": "there is no such agent"}
        case ["entities", *name_parts] if name_parts:
            return library.entities_called(view, unquote("/".join(name_parts)), with_cards=False)
    return None
