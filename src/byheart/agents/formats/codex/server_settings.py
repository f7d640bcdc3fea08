"""Our entry among the MCP servers in Codex's ``config.toml``."""

import json
import re
import tomllib
from typing import Any

from byheart.agents.formats.server_settings import SERVER_NAME, updated_entry
from byheart.agents.settings_files import Edit, newline_of

_SECTION = "mcp_servers"
_BYTE_ORDER_MARK = "\ufeff"
# Our table as we append it, with the blank line before it.
_OUR_TABLE = rf"(?m)(?:\r?\n)?^\[{_SECTION}\.{SERVER_NAME}\]\r?\n(?:(?:command|args|env|env_vars) = .*\n?)*"


class TomlServerEdit(Edit):
    """Adds and removes ``[mcp_servers.byheart]``: as plain lines where that gives the right settings."""

    what = "the MCP server"

    def __init__(self, path: str, entry: dict[str, Any]) -> None:
        self.path = path
        self._entry = entry

    def applied(self, text: str) -> str:
        settings = _parse(text)
        servers = settings.setdefault(_SECTION, {})
        present = servers.get(SERVER_NAME)
        servers[SERVER_NAME] = updated_entry(present, self._entry)
        if servers[SERVER_NAME] == present:
            return text
        if present is None:
            appended = self._with_our_table(text)
            if _reads_as(appended, settings):
                return appended
        return self._edited_to_match(text, settings)

    def undone(self, text: str) -> str:
        settings = _parse(text)
        servers = settings.get(_SECTION, {})
        if SERVER_NAME not in servers:
            return text
        del servers[SERVER_NAME]
        rest = re.sub(_OUR_TABLE, "", text, count=1)
        if _reads_as(rest, settings):
            return rest
        return self._edited_to_match(text, settings)

    def _with_our_table(self, text: str) -> str:
        """Add our table last, so that no key of the user's can end up under our heading."""
        newline = newline_of(text)
        if text:
            text += newline
        text += f"[{_SECTION}.{SERVER_NAME}]{newline}"
        for key, value in self._entry.items():
            text += f"{key} = {_toml_value(value)}{newline}"
        return text

    def _edited_to_match(self, text: str, settings: dict[str, Any]) -> str:
        """Edit a layout that adding and removing lines can't handle, such as an inline table."""
        import tomlkit  # slow, and seldom needed

        mark = _BYTE_ORDER_MARK if text.startswith(_BYTE_ORDER_MARK) else ""
        document: Any = tomlkit.parse(text.removeprefix(mark))
        servers = document[_SECTION]
        wanted = settings[_SECTION].get(SERVER_NAME)
        if wanted is None:
            del servers[SERVER_NAME]
        elif isinstance(servers.get(SERVER_NAME), dict):
            servers[SERVER_NAME].update({key: wanted[key] for key in self._entry})
        else:
            servers[SERVER_NAME] = wanted
        edited = mark + tomlkit.dumps(document)
        if not _reads_as(edited, settings):
            raise ValueError(f"[{_SECTION}] is laid out in a way that can't be edited safely")
        return edited


def _parse(text: str) -> dict[str, Any]:
    settings = tomllib.loads(text.removeprefix(_BYTE_ORDER_MARK))
    if not isinstance(settings.get(_SECTION, {}), dict):
        raise ValueError(f"{_SECTION} is not a table")
    return settings


def _reads_as(text: str, settings: dict[str, Any]) -> bool:
    """Whether ``text`` holds exactly these settings. No table of servers is the same as an empty one."""
    try:
        parsed = _parse(text)
    except ValueError:
        return False
    parsed.setdefault(_SECTION, {})
    return parsed == settings


def _toml_value(value: object) -> str:
    if isinstance(value, dict):
        pairs = [f"{key} = {_toml_value(item)}" for key, item in value.items()]
        return "{ " + ", ".join(pairs) + " }"
    return json.dumps(value, ensure_ascii=False)  # TOML spells strings and lists as JSON does
