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
        self.reader = reader
        self.locations = reader.locations
        self.cwd = cwd

    def is_off(self) -> bool:
        return self.locations.switched_off()

    def refuse_if_off(self) -> None:
        if self.is_off():
            raise ByheartError("byheart is switched off in this conversation")

    def view(self, access: str | None = None) -> View:
        """What the agent may see; less, if it asks for a lower level. An unknown level counts as the lowest."""
        self.refuse_if_off()
        if access is None:
            return self.reader.view(self.cwd)
        return self.reader.view(self.cwd, visibility.parse(access) or visibility.PUBLIC)


class Tool(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    """One call of a tool. A subclass's fields are the arguments, and its docstring is what the model reads."""

    tool_name: ClassVar[str]
    read_only: ClassVar[bool] = True

    def run(self, caller: Caller) -> Result:
        """Answer the call. Raises ``ByheartError`` with what the agent should be told."""
        raise NotImplementedError


class ReadingTool(Tool, kw_only=True):
    """A tool that reads the memory at some level. Its result repeats its arguments."""

    access_level: str | None = None  # lowers the caller's own level, and never raises it
    include_private: bool = False  # accepted for other servers' clients, and without effect

    def run(self, caller: Caller) -> Result:
        view = caller.view(self.access_level)
        return self.echo(view.audience.level) | self.read(caller, view)

    def echo(self, level: str) -> Result:
        """The arguments without their secrets, and with the level that was really used."""
        arguments = msgspec.structs.asdict(self)
        arguments.pop("federation_hop", None)
        for name, value in arguments.items():
            if isinstance(value, str):
                arguments[name] = redact_secrets(value)
        arguments["access_level"] = level
        return arguments

    def read(self, caller: Caller, view: View) -> Result:
        raise NotImplementedError


class CardsTool(ReadingTool, kw_only=True):
    """A tool that needs only cards, which a team's server has too."""

    def read(self, caller: Caller, view: View) -> Result:
        return self.look(view)

    def look(self, view: View) -> Result:
        raise NotImplementedError


def clamped(number: int, least: int, most: int) -> int:
    """A model's number out of range is brought into it, which spares the model a second call."""
    return min(max(number, least), most)


def input_schema(tool: type[Tool]) -> dict[str, Any]:
    """Describe a tool's arguments in few words: every agent pays for the list in tokens."""
    _, components = msgspec.json.schema_components([tool])
    full = components[tool.__name__]
    properties = {name: _short_property(schema) for name, schema in full["properties"].items()}
    short = {"type": "object", "properties": properties}
    if full["required"]:
        short["required"] = full["required"]
    return short


def _short_property(schema: dict[str, Any]) -> dict[str, Any]:
    """Leave out the null alternative and an empty default."""
    short = {"type": "string"}  # msgspec gives a choice of words no type
    for alternative in schema.pop("anyOf", ()):
        if alternative.get("type") != "null":
            short |= alternative
    short |= schema
    if not short.get("default"):
        short.pop("default", None)
    return short
