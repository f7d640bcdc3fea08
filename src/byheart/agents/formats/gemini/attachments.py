"""The files that Gemini CLI gives the model in the user's role."""

import re

from byheart.agents.formats.attachments import attached
from byheart.agents.formats.records import field, mapping, without_tags
from byheart.model import Attached
from byheart.privacy.paths.written import attached_to

_REFERENCED = "\n--- Content from referenced "
_REFERENCED_FILE = re.compile(r"(?m)^Content from @(.+):$")
_EDITOR_CONTEXT = (
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
)


def in_prompt(prompt: str) -> list[Attached]:
    """Read a prompt as the model was sent it."""
    if prompt.startswith(_EDITOR_CONTEXT):
        return _selected_in_editor(prompt)
    request, heading, appended = prompt.partition(_REFERENCED)
    if not heading:
        return []
    # A name that Gemini had to search for has its folder only in the request, which it rewrites.
    named = attached_to(without_tags(request, "hook_context"))
    return attached([written.path for written in named] + _REFERENCED_FILE.findall(appended))


def _selected_in_editor(report: str) -> list[Attached]:
    _, _, fenced = report.partition("```json\n")
    context = mapping(fenced.partition("\n```")[0])
    files = [context.get("activeFile"), *mapping(context.get("changes")).values()]
    return attached(field(file, "path") for file in files if field(file, "selectedText"))
