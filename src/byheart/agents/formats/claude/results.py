"""Tools' results in Claude Code's transcripts. Some of them hold words of the user's."""

import re
from collections.abc import Iterator

import msgspec

from byheart.agents.formats import replies
from byheart.agents.formats.claude.prompts import without_additions
from byheart.agents.formats.records import field, mapping, value_of
from byheart.agents.formats.tool_calls import checkbox
from byheart.model import Event, Kind, Message, ToolResult

_REFUSALS = (
    "The user doesn't want to proceed with this tool use",
    "The user doesn't want to take this action",
    "Permission for this tool use was denied",  # in a sub-agent
    "The agent proposed a plan that was rejected by the user",
)
_WORDS_FOLLOW = re.compile(r"[Tt]he user (?:said|provided the following reason for the rejection):\s")
_ADVICE_AFTER_WORDS = "\n\nNote: The user's next message may contain"
_WANTS_TO_DISCUSS = "The user wants to clarify these questions"
_ANSWER_SO_FAR = re.compile(r'(?m)^- "(.+)"\n\s+Answer: (.+)$')

_ANSWERS = (
    "User has answered your questions",
    "Your questions have been answered",
    "The user answered:",
    "The user responded:",
    "The user asked for more questions",
)
_QUOTED_ANSWER = re.compile(
    r'(?s)"(.{1,2000}?)"="(.{0,9000}?)"(?=, "|\. [A-Z]|\.?$| selected preview:| (?:user )?notes:)'
)
_MOST_ANSWER_CHARACTERS = 40_000
_NO_CHOICE = "(notes only)"


def is_refusal(output: str) -> bool:
    return output.startswith(_REFUSALS)


def words_of_refusal(output: str, time: int, call_id: str) -> Iterator[Message]:
    """What the user typed when turning a call down, if anything."""
    found = _WORDS_FOLLOW.search(output, 0, 400)
    if not found:
        return
    words = without_additions(output[found.end() :]).partition(_ADVICE_AFTER_WORDS)[0].strip()
    if not words.startswith(_WANTS_TO_DISCUSS):
        yield replies.refusal(words, time, call_id)
        return
    for question, answer in _ANSWER_SO_FAR.findall(words):
        yield from replies.answered(question, answer, time, call_id)


def has_answers(output: str) -> bool:
    return output.startswith(_ANSWERS)


def answers(output: str, details: msgspec.Raw, time: int, call_id: str) -> Iterator[Message]:
    """The answers to AskUserQuestion. ``details`` has them apart, but a sub-agent's records lack that."""
    recorded = mapping(value_of(details))
    chosen = mapping(recorded.get("answers")) or dict(
        _QUOTED_ANSWER.findall(output[:_MOST_ANSWER_CHARACTERS])
    )
    annotations = mapping(recorded.get("annotations"))
    for question in chosen:
        choice = field(chosen, question).replace(_NO_CHOICE, "")
        notes = field(annotations.get(question), "notes")
        answer = choice if notes in choice else f"{choice}\n{notes}"
        yield from replies.answered(question, answer, time, call_id)
    if field(recorded, "response"):
        yield Message(Kind.USER, field(recorded, "response"), time, f"{call_id}/response")


def result(call_id: str, output: str, time: int, *, failed: bool) -> Iterator[Event]:
    """How a call ended."""
    if "<system-reminder>" in output:
        output = without_additions(output)
    if failed:
        stated = re.match(r"(?:Error: )?Exit code (-?\d{1,9})\b", output)
        yield ToolResult(call_id, output, ok=False, exit_code=int(stated[1]) if stated else None)
        return
    if output.startswith("Command running in background"):
        yield ToolResult(call_id, output, ok=None)
        return
    yield ToolResult(call_id, output, ok=True, exit_code=0)
    # A new task's id is told only in the result.
    if output.startswith("Task #"):
        created = re.match(r"Task #(?P<id>\w+) created[^:]*: (?P<subject>.+)", output)
        if created:
            task = checkbox(created["subject"], "pending")
            yield Message(Kind.TASK, task, time, f"{call_id}/task", label=created["id"])
