"""Telling what the user typed in an OpenCode prompt.

Of a slash command, only the filled-in template is stored. Skills and the built-in commands are known by their wording.
"""

import re
from collections.abc import Iterator

from byheart.model import Kind, Message

# By command: how its template begins, and what is around the arguments.
_BUILT_IN = (
    (
        "init",
        "Create or update `AGENTS.md` for this repository.\n\nThe goal",
        "(honor these):\n",
        "\n\n## How",
    ),
    ("init", "Please analyze this codebase and create an AGENTS.md file containing:\n1. Build", "", ""),
    ("review", "You are a code reviewer. Your job is to review code changes and", "\nInput: ", "\n\n---"),
)
_END_OF_SKILL = re.compile(
    r"\nBase directory for this skill: (?P<folder>[^\n]{1,1000})\n"
    r"Relative paths in this skill [^\n]{0,100} base directory\."
)
# The Oh My OpenCode plugin prompts the agent in the user's name, and marks those prompts so.
_FROM_PLUGIN = "<!-- OMO_INTERNAL_INITIATOR -->"


def messages_of(text: str, time: int, part_id: str) -> Iterator[Message]:
    command = _typed_command(text)
    if command or text.rstrip().endswith(_FROM_PLUGIN):
        yield Message(Kind.NOTICE, text, time, part_id)
    else:
        yield Message(Kind.USER, text, time, part_id)
    if command:
        yield Message(Kind.USER, command, time, part_id)


def _typed_command(text: str) -> str:
    """Return the command that a text is the template of; empty if it is none that we know."""
    for name, opening, before, after in _BUILT_IN:
        if text.startswith(opening):
            arguments = text.partition(before)[2].partition(after)[0] if before else ""
            return f"/{name} {arguments}".strip()
    skill = _END_OF_SKILL.search(text)
    if not skill:
        return ""
    name = re.split(r"[/\\]", skill["folder"])[-1]  # a skill is named like its folder
    return f"/{name} {text[skill.end() :].strip()}".strip()
