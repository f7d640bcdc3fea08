"""Our entry among an agent's MCP servers, in JSON or in TOML."""

import json
import re
import tomllib
from typing import Any

from byheart.agents.formats import jsonc
from byheart.agents.settings_files import Edit

NAME = "byheart"


class JsonServerEdit(Edit):
    what = "the MCP server"

    def __init__(self, path: str, entry: dict[str, Any], section: str = "mcpServers") -> None:
        self.path, self._entry, self._section = path, entry, section

    def applied(self, text: str) -> str:
        text = jsonc.or_empty_object(text)
        root = jsonc.root(text)
        servers = root.child(self._section)
        if servers is None:
            return jsonc.append(text, root, {NAME: self._entry}, self._section)
        if servers.value is None:
            return jsonc.replace(text, servers, {NAME: self._entry})
        if not isinstance(servers.value, dict):
            raise ValueError(f'"{self._section}" is not an object')
        ours = servers.child(NAME)
        if ours is None:
            return jsonc.append(text, servers, self._entry, NAME)
        wanted = _updated(ours.value, self._entry)
        return text if wanted == ours.value else jsonc.replace(text, ours, wanted)

    def undone(self, text: str) -> str:
        root = jsonc.root(jsonc.or_empty_object(text))
        servers = root.child(self._section)
        ours = servers.child(NAME) if servers else None
        if not (servers and ours):
            return text
        alone = (
            len(servers.children) == 1
            and "/" not in text[servers.start : ours.start] + text[ours.end : servers.end]
        )
        return jsonc.remove(text, root, servers) if alone else jsonc.remove(text, servers, ours)


def _updated(entry: object, wanted: dict[str, Any]) -> dict[str, Any]:
    """What the user added to our entry stays."""
    if not isinstance(entry, dict):
        return wanted
    return entry | {
        key: _updated(entry.get(key), value) if isinstance(value, dict) else value
        for key, value in wanted.items()
    }


class TomlServerEdit(Edit):
    what = "the MCP server"

    def __init__(self, path: str, entry: dict[str, Any], section: str = "mcp_servers") -> None:
        self.path, self._entry, self._section = path, entry, section

    def applied(self, text: str) -> str:
        settings = self._parsed(text)
        servers = settings.setdefault(self._section, {})
        before = servers.get(NAME)
        servers[NAME] = _updated(before, self._entry)
        if servers[NAME] == before:
            return text
        newline = "\r\n" if "\r\n" in text else "\n"
        # Last, so that no key of the user's can end up under our heading.
        added = (text + newline if text else "") + self._table().replace("\n", newline)
        return added if before is None and self._reads_as(added, settings) else self._edited(text, settings)

    def undone(self, text: str) -> str:
        settings = self._parsed(text)
        if settings.get(self._section, {}).pop(NAME, None) is None:
            return text
        table = rf"(?m)(?:\r?\n)?^\[{self._section}\.{NAME}\]\r?\n(?:(?:command|args|env|env_vars) = .*\n?)*"
        rest = re.sub(table, "", text, count=1)
        return rest if self._reads_as(rest, settings) else self._edited(text, settings)

    def _table(self) -> str:
        return f"[{self._section}.{NAME}]\n" + "".join(
            f"{key} = {_toml(value)}\n" for key, value in self._entry.items()
        )

    def _edited(self, text: str, settings: dict[str, Any]) -> str:
        """For the layouts that adding and removing lines can't handle, such as inline tables."""
        import tomlkit

        mark = "\ufeff" * text.startswith("\ufeff")
        document: Any = tomlkit.parse(text.removeprefix(mark))
        servers, wanted = document[self._section], settings[self._section].get(NAME)
        if wanted is None:
            del servers[NAME]
        elif isinstance(servers.get(NAME), dict):
            servers[NAME].update({key: wanted[key] for key in self._entry})
        else:
            servers[NAME] = wanted
        edited = mark + tomlkit.dumps(document)
        if not self._reads_as(edited, settings):
            raise ValueError(f"[{self._section}] is laid out in a way that can't be edited safely")
        return edited

    def _parsed(self, text: str) -> dict[str, Any]:
        settings = tomllib.loads(text.removeprefix("\ufeff"))
        if not isinstance(settings.get(self._section, {}), dict):
            raise ValueError(f"{self._section} is not a table")
        return settings

    def _reads_as(self, text: str, settings: dict[str, Any]) -> bool:
        try:
            return {self._section: {}} | self._parsed(text) == settings
        except ValueError:
            return False


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_toml(item)}" for key, item in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False)
