"""Our entry among the MCP servers in an agent's JSON settings."""

from typing import Any

from byheart.agents.formats import jsonc
from byheart.agents.settings_files import Edit

SERVER_NAME = "byheart"


class JsonServerEdit(Edit):
    """Adds and removes ``{section: {"byheart": entry}}``."""

    what = "the MCP server"

    def __init__(self, path: str, entry: dict[str, Any], section: str = "mcpServers") -> None:
        self.path = path
        self._entry = entry
        self._section = section

    def applied(self, text: str) -> str:
        text = jsonc.or_empty_object(text)
        root = jsonc.root(text)
        servers = root.child(self._section)
        if servers is None:
            return jsonc.append(text, root, {SERVER_NAME: self._entry}, self._section)
        if servers.value is None:
            return jsonc.replace(text, servers, {SERVER_NAME: self._entry})
        if not isinstance(servers.value, dict):
            raise ValueError(f'"{self._section}" is not an object')

        ours = servers.child(SERVER_NAME)
        if ours is None:
            return jsonc.append(text, servers, self._entry, SERVER_NAME)
        updated = updated_entry(ours.value, self._entry)
        if updated == ours.value:
            return text
        return jsonc.replace(text, ours, updated)

    def undone(self, text: str) -> str:
        root = jsonc.root(jsonc.or_empty_object(text))
        servers = root.child(self._section)
        if servers is None:
            return text
        ours = servers.child(SERVER_NAME)
        if ours is None:
            return text
        if jsonc.holds_only(text, servers, ours):
            return jsonc.remove(text, root, servers)
        return jsonc.remove(text, servers, ours)


def updated_entry(present: object, wanted: dict[str, Any]) -> dict[str, Any]:
    """Put the wanted values into the entry that is present, keeping whatever the user added to it."""
    if not isinstance(present, dict):
        return wanted
    updated = dict(present)
    for key, value in wanted.items():
        if isinstance(value, dict):
            updated[key] = updated_entry(present.get(key), value)
        else:
            updated[key] = value
    return updated
