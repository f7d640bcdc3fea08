"""How our OpenCode plugin talks to the hook: in Claude Code's dialect. On the hook's path."""

from byheart.agents.dialect import Dialect, HookEvent
from byheart.locations import Locations


class PluginDialect(Dialect):
    """A subclass names the tools."""

    def parse(self, payload: dict[str, object], locations: Locations) -> HookEvent | None:
        event = super().parse(payload, locations)
        if event:
            event.prompt = unquoted(event.prompt)
        return event


def unquoted(prompt: str) -> str:
    """Remove the quotes that ``opencode run`` puts around a prompt of several words."""
    trimmed = prompt.strip()
    inner = trimmed[1:-1]
    has_bare_quote = '"' in inner.replace('\\"', "")
    if trimmed == f'"{inner}"' and " " in inner and not has_bare_quote:
        return inner.replace('\\"', '"')
    return prompt
