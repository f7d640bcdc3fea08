"""Our plugin speaks Claude Code's dialect, with OpenCode's tools."""

from byheart.agents.dialect import Dialect, HookEvent
from byheart.locations import Locations


class OpenCodeDialect(Dialect):
    shell_tools = ("bash",)
    edit_tools = ("edit", "multiedit", "write", "patch", "apply_patch")

    def parse(self, payload: dict[str, object], locations: Locations) -> HookEvent | None:
        event = super().parse(payload, locations)
        if event:
            event.prompt = unquoted(event.prompt)
        return event


def unquoted(prompt: str) -> str:
    """ "opencode run" wraps a prompt of several words in quotes."""
    inner = prompt.strip()[1:-1]
    is_wrapped = prompt.strip() == f'"{inner}"' and " " in inner and '"' not in inner.replace('\\"', "")
    return inner.replace('\\"', '"') if is_wrapped else prompt


DIALECT = OpenCodeDialect()
