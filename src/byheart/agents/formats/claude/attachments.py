"""The files that Claude Code gives the model without a tool call."""

import re
from typing import Any

import msgspec

from byheart.agents.formats.attachments import attached
from byheart.agents.formats.records import decode, field, mappings
from byheart.agents.reading import BadLine
from byheart.model import Attached


class Names(msgspec.Struct, rename="camel", gc=False):
    """Where the types of attachment name their files. The content, which is large, isn't decoded."""

    type: Any = None
    filename: Any = None
    path: Any = None
    file_path: Any = None
    plan_file_path: Any = None
    uri: Any = None
    files: Any = None
    memories: Any = None


_NAMES = msgspec.json.Decoder(Names)

# "opened_file_in_ide" is not among them, since it has only the name.
_OF_ONE_FILE = (
    "file",
    "directory",
    "already_read_file",
    "compact_file_reference",
    "edited_text_file",
    "edited_image_file",
    "mcp_resource",
    "nested_memory",
    "plan_file_reference",
    "selected_lines_in_diff",
    "selected_lines_in_ide",
)
# Every conversation begins with these, so one restricted file among them would hide all work.
_STANDING_INSTRUCTIONS = ("User", "Managed", "AutoMem")

_SELECTION = re.compile(r"(?m)<ide_selection>The user selected (?>[^\n]{0,60}? from )([^\n]{1,1000}?):\r?$")
_SOURCE = re.compile(r"(?m)^\[(?:Image:?|Document) source: ([^\n]{1,1000}?)(?:, original \d[^\n]*)?\]$")


def in_record(attachment: msgspec.Raw) -> list[Attached]:
    """Read the ``attachment`` of a record of that type."""
    try:
        names = decode(_NAMES, attachment)
    except BadLine:
        return []
    if names.type in _OF_ONE_FILE:
        return attached([names.filename, names.path, names.file_path, names.plan_file_path, names.uri])
    if names.type == "relevant_memories":
        return attached(field(memory, "path") for memory in mappings(names.memories))
    if names.type == "instructions":
        files = [file for file in mappings(names.files) if file.get("type") not in _STANDING_INSTRUCTIONS]
        return attached(field(file, "path") for file in files)
    return []


def in_prompt(text: str) -> list[Attached]:
    """Find an editor's selection, and the files that pasted images came from."""
    paths = _SELECTION.findall(text)
    if " source: " in text:
        paths += _SOURCE.findall(text)
    return attached(paths)
