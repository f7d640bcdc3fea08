"""Aider's Markdown history: "#### " marks the user, "> " the program's own output, and the rest is the model's."""

import os
import re
from collections.abc import Iterator
from datetime import datetime
from itertools import groupby

from byheart import folders
from byheart.agents.reading import Checkpoint, UnknownFormat
from byheart.files import read_text
from byheart.locations import digest
from byheart.model import Event, Kind, Message, Opened, Place, ToolResult

_MAX_BYTES = 256 * 1024 * 1024
_START = r"(?m)^# aider chat started at (\d{4}-\d\d-\d\d \d\d:\d\d:\d\d).*$"
_ASKING = ("/ask ", "/code ", "/architect ", "/context ")
_ITS_COMMAND = r"(?s)<blank>|/(?!(?:tmp|usr|var|etc|home|opt|dev|api|bin) )[a-z-]+(?:\s.*)?"
_RUNNING = ("/run ", "/test ", "!")


def read(path: str, state: str) -> Iterator[Event | Checkpoint]:
    """``state`` is how many sessions were whole at the last read, and their digest."""
    content = read_text(path, _MAX_BYTES)
    # A last line of Aider's own without its end is still being written.
    before, *parts = re.split(_START, re.sub(r"\n[>#][^\n]*(?<!  )\Z", "\n", content))
    if before.strip() and not parts:
        raise UnknownFormat('it has no "# aider chat started at"')
    sessions, folder = list(zip(parts[::2], parts[1::2], strict=True)), folders.normal(os.path.dirname(path))
    count, _, known = state.partition(" ")
    done = int(count) if state and digest(repr(sessions[: int(count)])) == known else 0
    for started, text in sessions[done:]:
        try:
            time = int(datetime.fromisoformat(started).timestamp() * 1000)
        except (ValueError, OverflowError, OSError):
            time = 0
        yield Opened(f"{re.sub('[ :]', '-', started)}-{digest(folder)[:8]}")
        yield Place(folder)
        yield from _session(text, max(time, 0), folder)
    yield Checkpoint(f"{len(sessions[:-1])} {digest(repr(sessions[:-1]))}")


def _speaker(line: str) -> str:
    # Aider ends its own lines with two spaces, which tells them from the model's headings and quotations.
    is_its_own = line.endswith("  ") or line in ("####", ">", "#### ", "> ")
    return line.partition(" ")[0] if is_its_own and line.startswith(("#### ", "> ")) else ""


def _session(text: str, started: int, folder: str) -> Iterator[Event]:
    lines = text.split("\n")
    if not any(map(_speaker, lines)):  # an editor has trimmed the spaces
        lines = [f"{line}  " if line.startswith(("#### ", "> ")) else line for line in lines]
    # Before the first prompt all is Aider's own, though a line of that may be broken.
    first = next((at for at, line in enumerate(lines) if _speaker(line) == "####"), len(lines))
    undone = set(re.findall(r"(?m)^> Removed: ([0-9a-f]{7,40}) ", text))
    for number, (speaker, group) in enumerate(groupby(lines[first:], _speaker)):
        said = [line[len(speaker) + 1 :].rstrip() if speaker else line for line in group]
        words, time, key = "\n".join(said).strip(), started and started + number * 1000, str(number)
        if not speaker:
            yield Message(Kind.ASSISTANT, _without_edits(words), time, key)
        elif speaker == ">":
            yield from _reported(
                [each for each in said if undone.isdisjoint(each.split()[1:2])], time, key, folder
            )
        elif words.startswith(_RUNNING):
            yield Message(Kind.COMMAND, words[1:] if words[0] == "!" else words.partition(" ")[2], time, key)
        elif words.startswith(_ASKING):
            # Aider writes the command, and then the question by itself once more.
            if f"#### {said[0].partition(' ')[2]}  " not in lines:
                yield Message(Kind.USER, words.partition(" ")[2], time, key)
        elif not re.fullmatch(_ITS_COMMAND, words):
            yield Message(Kind.USER, words, time, key)


def _without_edits(answer: str) -> str:
    answer = re.sub(r"(?s)<(thinking-content-\w+)>.*?(?:</\1>|\Z)", "", answer)
    return re.sub(
        r"(?ms)^(?:[^\s`]+\n)?`{3,4}[^\n]*\n(?:[^\n]*\n)?<<<<<<< SEARCH.*?(?:^>>>>>>> REPLACE\n`{3,4}|\Z)",
        "",
        answer,
    ).strip()


def _reported(lines: list[str], time: int, key: str, folder: str) -> Iterator[Event]:
    for at, line in enumerate(lines):
        call_id = f"{key}.{at}"
        if line.startswith("Applied edit to "):
            yield Message(
                Kind.EDIT, folders.normal(f"{folder}/{line.removeprefix('Applied edit to ')}"), time, call_id
            )
        elif commit := re.fullmatch(r"Commit ([0-9a-f]{7,40}) (.+)", line):
            yield Message(Kind.COMMAND, "git commit", time, call_id)
            yield ToolResult(call_id, f"[aider {commit[1]}] {commit[2]}", True, 0)
        elif line.startswith("Running "):
            yield Message(Kind.COMMAND, line.removeprefix("Running "), time, call_id)
