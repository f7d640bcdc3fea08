"""Declaring tools: a tool is a struct of its arguments, whose ``run`` gives the result."""

from typing import Any, ClassVar

import msgspec

from byheart.api.reader import Reader
from byheart.errors import ByheartError
from byheart.index.reader import View
from byheart.privacy import visibility
from byheart.privacy.redaction import redact_secrets

Result = dict[str, Any]


class Caller:
    """The agent at the other end. Its folder is where the server was started, and no argument changes that."""

    def __init__(self, reader: Reader, cwd: str) -> None:
        self.reader, self.cwd = reader, cwd

    def is_off(self) -> bool:
        return self.reader.locations.switched_off()

    def refuse_if_off(self) -> None:
        if self.is_off():
            raise ByheartError("byheart is switched off in this conversation")

    def view(self, access: str | None = None) -> View:
        self.refuse_if_off()
        level = None if access is None else visibility.parse(access) or visibility.PUBLIC
        return self.reader.view(self.cwd, level)


class Tool(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    """A subclass's docstring is its description."""

    tool_name: ClassVar[str]
    read_only: ClassVar[bool] = True

    def run(self, caller: Caller) -> Result:
        """Raises ``ByheartError`` with what the agent should be told."""
        raise NotImplementedError


class Reading(Tool, kw_only=True):
    access_level: str | None = None  # lowers the caller's own level, and never raises it
    include_private: bool = False  # accepted for other servers' clients, and without effect

    def run(self, caller: Caller) -> Result:
        view = caller.view(self.access_level)
        return self.echo(view.audience.level) | self.read(caller, view)

    def echo(self, level: str) -> Result:
        echo = {
            name: redact_secrets(value) if isinstance(value, str) else value
            for name, value in msgspec.structs.asdict(self).items()
            if name != "federation_hop"
        }
        return echo | {"access_level": level}

    def read(self, caller: Caller, view: View) -> Result:
        raise NotImplementedError


class OfCards(Reading, kw_only=True):
    """A tool that needs only cards, which a team's server has too."""

    def read(self, caller: Caller, view: View) -> Result:
        return self.look(view)

    def look(self, view: View) -> Result:
        raise NotImplementedError


def input_schema(tool: type[Tool]) -> dict[str, Any]:
    """Without titles, null alternatives and empty defaults: every agent pays for the list in tokens."""
    schema = msgspec.json.schema_components([tool])[1][tool.__name__]
    properties = {}
    for name, field in schema["properties"].items():
        (kind,) = [each for each in field.pop("anyOf", [{}]) if each.get("type") != "null"]
        merged = kind | field
        if not merged.get("default"):
            merged.pop("default", None)
        properties[name] = {"type": "string"} | merged
    required = {"required": schema["required"]} if schema["required"] else {}
    return {"type": "object", "properties": properties, **required}
