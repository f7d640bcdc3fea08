"""The files that come with a prompt in Codex's rollouts."""

import re

from byheart.agents.formats.attachments import attached
from byheart.agents.formats.records import field, mappings
from byheart.model import Attached

REQUEST_HEADING = re.compile(r"(?m)^## My request(?: for Codex)?:")
_ACTIVE_FILE = re.compile(r"(?m)^## Active file: (.+)")
_HAS_SELECTION = "\n## Active selection of the file:"
_MENTIONED = "# Files mentioned by the user:"
_MENTIONED_FILE = re.compile(r"(?m)^## (?>[^\n]{1,300}?: )([^\n]{1,1000}?)(?: \(lines? [\d-]+\))?\r?$")


def in_content(content: object) -> list[Attached]:
    """Read the parts of a prompt. Those for a local image, a recording or a skill have a path."""
    return attached(field(part, "path") for part in mappings(content))


def in_prompt(text: str) -> list[Attached]:
    """Read what an editor or the app puts before the request. A file that is only open there is left out."""
    if not text.lstrip().startswith(("#", "<")):
        return []
    paths = []
    if _HAS_SELECTION in text:
        paths += _ACTIVE_FILE.findall(text)[:1]
    _, _, mentioned = text.partition(_MENTIONED)
    mentioned = REQUEST_HEADING.split(mentioned)[0].partition("\n# ")[0]
    return attached(paths + _MENTIONED_FILE.findall(mentioned))
