"""The files whose text Aider gives the model, or writes into its history."""

import re
from collections.abc import Iterator

from byheart.agents.formats.attachments import attached
from byheart.model import Attached
from byheart.privacy.paths import commands, outputs

_ADDED = re.compile(
    r"Added (?!\d+ lines? of output|clipboard image)"
    r"(?:\d+ files from directory )?(?P<path>.+?) to (?:the chat|read-only files)"
)
_QUESTIONS = ("Add file to the chat?", "Allow edits to file that has not been added to the chat?")
_AGREEMENTS = (" y", " a")  # yes, and all


class AddedFiles:
    """Follows Aider's own lines in one session."""

    def __init__(self) -> None:
        self._subject = ""  # a question is about the file on Aider's line before it

    def read(self, line: str) -> Iterator[Attached]:
        added = _ADDED.match(line)
        if added:
            yield from attached([added["path"]])
        if not line.startswith(_QUESTIONS):
            self._subject = line
        elif line.endswith(_AGREEMENTS):
            yield from attached([self._subject])


def in_git_command(arguments: str) -> list[Attached]:
    """Find the files that ``/git`` was given. What it prints can't be told from the model's words."""
    subcommand, _, _ = arguments.partition(" ")
    paths = []
    for written in commands.in_command(f"git {arguments}"):
        path = re.sub(r"^[^:/]{2,}:(?![/\\])", "", written.path)  # as in HEAD:notes.md
        if path != subcommand:
            paths.append(f"{written.folder}/{path}" if written.folder else path)
    return attached(paths)


def in_git_output(output: str) -> list[Attached]:
    return attached(written.path for written in outputs.sources_of(output.removeprefix("> ")))
