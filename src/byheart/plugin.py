"""What a plugin that adds an agent may use. See docs/plugins.md."""

from byheart.agents.base import Agent
from byheart.agents.dialect import Dialect
from byheart.agents.formats.hook_settings import Hook
from byheart.agents.reading import BadLine, UnknownFormat
from byheart.model import Kind, Message, Opened, Place, Title, ToolResult

__all__ = [
    "Agent",
    "BadLine",
    "Dialect",
    "Hook",
    "Kind",
    "Message",
    "Opened",
    "Place",
    "Title",
    "ToolResult",
    "UnknownFormat",
]
