"""What a plugin that adds an agent may use. See docs/plugins.md."""

from byheart.agents.base import Agent, BadLine, Hook, UnknownFormat
from byheart.agents.dialect import Dialect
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
