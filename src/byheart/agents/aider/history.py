"""Aider's Markdown history: "#### " marks the user, "> " the program's own output, and the rest is the model's."""

import os
import re
from collections.abc import Iterator
from datetime import datetime
from itertools import dropwhile, groupby, takewhile
from typing import NamedTuple

from byheart import folders
from byheart.agents.aider.attachments import AddedFiles, in_git_command, in_git_output
from byheart.agents.reading import Checkpoint, UnknownFormat
from byheart.files import read_text
from byheart.locations import digest
from byheart.model import Driven, Driver, Event, Kind, Message, Opened, Place, ToolResult, Undone

_MAX_BYTES = 256 * 1024 * 1024
# The speakers, by what their lines begin with.
_USER, _AIDER, _MODEL = "#### ", "> ", ""
# Aider ends its own lines so, which tells them from the model's headings and quotations.
_LINE_END = "  "

_SESSION_HEADING = r"(?m)^# aider chat started at (\d{4}-\d\d-\d\d \d\d:\d\d:\d\d).*$"
_UNFINISHED_LINE = r"\n[>#][^\n]*(?<!  )\Z"
_HEADLESS_LAUNCH = r"(?m)^> \S*aider\S* (?:.* )?(?:-m|--message|--msg|-f|--message-file)[ =]"
_ASKING_COMMANDS = ("/ask ", "/code ", "/architect ", "/context ")
_RUNNING_COMMANDS = ("/run ", "/test ")
# Any other of Aider's commands, but not a prompt that begins with a path.
_OTHER_COMMAND = r"(?s)<blank>|/(?!(?:tmp|usr|var|etc|home|opt|dev|api|bin) )[a-z-]+(?:\s.*)?"
_THINKING = r"(?s)<(thinking-content-\w+)>.*?(?:</\1>|\Z)"
_EDIT_BLOCK = (
    r"(?ms)^(?:[^\s`]+\n)?`{3,4}[^\n]*\n(?:[^\n]*\n)?<<<<<<< SEARCH.*?(?:^>>>>>>> REPLACE\n`{3,4}|\Z)"
)


class Session(NamedTuple):
    """One run of Aider. The file has them one after another."""

    started: str  # in local time
    text: str


class Passage(NamedTuple):
    """Lines in a row from one speaker, without their marks."""

    speaker: str
    lines: list[str]
    time: int
    id: str

    def text(self) -> str:
        return "\n".join(self.lines).strip()


def read(path: str, state: str) -> Iterator[Event | Checkpoint]:
    """Read the sessions that may have changed. ``state`` is how many were over at the last read, and their digest."""
    sessions = _sessions_in(read_text(path, _MAX_BYTES))
    folder = folders.normal(os.path.dirname(path))
    for session in sessions[_count_unchanged(sessions, state) :]:
        started = session.started.replace(" ", "-").replace(":", "-")
        yield Opened(f"{started}-{digest(folder)[:8]}")
        yield Place(folder)
        yield from _session_events(session, folder)
    over = sessions[:-1]
    yield Checkpoint(f"{len(over)} {_digest_of(over)}")


def _sessions_in(history: str) -> list[Session]:
    history = re.sub(_UNFINISHED_LINE, "\n", history)  # it is still being written
    preamble, *pieces = re.split(_SESSION_HEADING, history)
    if preamble.strip() and not pieces:
        raise UnknownFormat('it has no "# aider chat started at"')
    start_times = pieces[::2]
    texts = pieces[1::2]
    return [Session(started, text) for started, text in zip(start_times, texts, strict=True)]


def _count_unchanged(sessions: list[Session], state: str) -> int:
    if not state:
        return 0
    count, _, stored_digest = state.partition(" ")
    if _digest_of(sessions[: int(count)]) != stored_digest:
        return 0
    return int(count)


def _digest_of(sessions: list[Session]) -> str:
    return digest(repr([tuple(session) for session in sessions]))  # stored digests are of plain tuples


def _session_events(session: Session, folder: str) -> Iterator[Event]:
    lines = _lines_of(session)
    undone_commits = set(re.findall(r"(?m)^> Removed: ([0-9a-f]{7,40}) ", session.text))
    added_files = AddedFiles()
    for line in takewhile(lambda line: _speaker_of(line) != _USER, lines):  # the files given at launch
        yield from added_files.read(line.removeprefix(_AIDER).rstrip())

    if re.search(_HEADLESS_LAUNCH, session.text.partition(f"\n{_USER}")[0]):
        yield Driven(Driver.SCRIPT)

    is_git_output = False
    turn_start = 0
    for passage in _passages(lines, _start_time(session)):
        if passage.speaker == _USER:
            command, _, arguments = passage.text().partition(" ")
            is_git_output = command == "/git"
            turn_start = passage.time
            if is_git_output:
                yield from in_git_command(arguments)
        elif is_git_output:
            yield from in_git_output(passage.text())

        if passage.speaker == _USER:
            yield from _typed_events(passage, lines)
        elif passage.speaker == _AIDER:
            yield from _reported_events(passage, undone_commits, folder, added_files)
            if undone_commits.intersection(re.findall(r"(?m)^Commit (\w+) ", passage.text())):
                yield Undone(turn_start, passage.time + 1)
        else:
            answer = re.sub(_THINKING, "", passage.text())
            answer = re.sub(_EDIT_BLOCK, "", answer)
            yield Message(Kind.ASSISTANT, answer.strip(), passage.time, passage.id)


def _start_time(session: Session) -> int:
    try:
        time = int(datetime.fromisoformat(session.started).timestamp() * 1000)
    except (ValueError, OverflowError, OSError):
        return 0
    return max(time, 0)


def _lines_of(session: Session) -> list[str]:
    """Split a session into lines. If an editor has trimmed the spaces that end Aider's, they are put back."""
    lines = session.text.split("\n")
    if any(_speaker_of(line) != _MODEL for line in lines):
        return lines
    return [line + _LINE_END if line.startswith((_USER, _AIDER)) else line for line in lines]


def _speaker_of(line: str) -> str:
    for speaker in (_USER, _AIDER):
        if line == speaker or (line.startswith(speaker) and line.endswith(_LINE_END)):
            return speaker
    return _MODEL


def _passages(lines: list[str], start_time: int) -> Iterator[Passage]:
    # Before the first prompt all is Aider's own, though a line of that may be broken.
    conversation = dropwhile(lambda line: _speaker_of(line) != _USER, lines)
    for number, (speaker, group) in enumerate(groupby(conversation, _speaker_of)):
        passage_lines = list(group)
        if speaker != _MODEL:
            passage_lines = [line.removeprefix(speaker).rstrip() for line in passage_lines]
        # Only a session has a time. A second for each passage keeps them in order.
        time = start_time + number * 1000 if start_time else 0
        yield Passage(speaker, passage_lines, time, str(number))


def _typed_events(passage: Passage, session_lines: list[str]) -> Iterator[Message]:
    text = passage.text()
    _, _, argument = text.partition(" ")
    if text.startswith("!"):
        yield Message(Kind.COMMAND, text.removeprefix("!"), passage.time, passage.id)
    elif text.startswith(_RUNNING_COMMANDS):
        yield Message(Kind.COMMAND, argument, passage.time, passage.id)
    elif text.startswith(_ASKING_COMMANDS):
        # Aider writes the command, and then the question by itself once more.
        _, _, question_start = passage.lines[0].partition(" ")
        if _USER + question_start + _LINE_END not in session_lines:
            yield Message(Kind.USER, argument, passage.time, passage.id)
    elif not re.fullmatch(_OTHER_COMMAND, text):
        yield Message(Kind.USER, text, passage.time, passage.id)


def _reported_events(
    passage: Passage, undone_commits: set[str], folder: str, added_files: AddedFiles
) -> Iterator[Event]:
    """Read the added files, edits, commits and commands that Aider reports."""
    lines = [line for line in passage.lines if _second_word(line) not in undone_commits]
    for index, line in enumerate(lines):
        call_id = f"{passage.id}.{index}"
        commit = re.fullmatch(r"Commit (?P<hash>[0-9a-f]{7,40}) (?P<subject>.+)", line)
        yield from added_files.read(line)
        if commit:
            yield Message(Kind.COMMAND, "git commit", passage.time, call_id)
            yield ToolResult(call_id, f"[aider {commit['hash']}] {commit['subject']}", ok=True, exit_code=0)
        elif line.startswith("Applied edit to "):
            path = folders.normal(f"{folder}/{line.removeprefix('Applied edit to ')}")
            yield Message(Kind.EDIT, path, passage.time, call_id)
        elif line.startswith("Running "):
            yield Message(Kind.COMMAND, line.removeprefix("Running "), passage.time, call_id)


def _second_word(line: str) -> str:
    """Return the word that is the commit's hash in "Commit ..." and in "Removed: ..."."""
    words = line.split()
    return words[1] if len(words) > 1 else ""
