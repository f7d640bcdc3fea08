"""Whose words Codex sends in the user's role: the user's, an app's, another agent's, or the agent's own plan."""

import html
import re
from collections.abc import Iterator

from byheart.agents.formats import replies
from byheart.agents.formats.codex.attachments import REQUEST_HEADING
from byheart.agents.formats.records import field, mapping, mappings
from byheart.model import Kind, Label, Message

# What the user never typed, and that isn't worth keeping.
_PREAMBLES = (
    "# AGENTS.md instructions",
    "Warning: apply_patch was requested",
    "Warning: The maximum number of unified exec",
    "Another language model started to solve",
    "<environment_context",
    "<user_instructions",
    "<hook_prompt",
    "<turn_aborted",
    "<subagent_notification",
    "<goal_context",
    "<codex_internal_context",
    "<image",
    "</image",
)
_ONE_ELEMENT = re.compile(r"<([A-Za-z][\w-]{0,60})[ >].*</\1(?: [^>]{0,40})?>", re.DOTALL)
# As the app, and the terminal's "clear context and implement", put it.
_APPROVAL = re.compile(r"PLEASE IMPLEMENT THIS PLAN:|A previous agent produced the plan below[^\n]*\n")
_AUTOMATION = re.compile(r"Automation: [^\n]*\nAutomation ID: ")
_COMMENT = re.compile(r"(?ms)^Comment:\s(.*?)(?=^##? |^<[\w-]+[ >]|\Z)")
_SECTION_OF_COMMENTS = re.compile(r"(?m)^# (?:Diff|Browser) comments:")
_IMAGE_CAPTION = re.compile(r"(?m)^The next image [^\n]{0,300}Comment \d[^\n]*")


def is_preamble(text: str) -> bool:
    return text.lstrip().startswith(_PREAMBLES)


def is_context(block: str) -> bool:
    """Whether a block that the model was sent is Codex's. If the user typed a lone element, an event has it too."""
    return is_preamble(block) or bool(_ONE_ELEMENT.fullmatch(block.strip()))


def is_scheduled(text: str) -> bool:
    """Whether a prompt is that of one of the app's automations."""
    return bool(_AUTOMATION.match(text))


def without_app_context(text: str) -> str:
    """Remove what an editor or the app puts before the request, but for the user's comments on a diff or a page."""
    heading = REQUEST_HEADING.search(text) if text.lstrip().startswith(("#", "<")) else None
    if not heading:
        return text
    request = text[heading.end() :]
    section = _SECTION_OF_COMMENTS.search(text, 0, heading.start())
    if not section:
        return request.strip()
    comments = _COMMENT.findall(text, section.end(), heading.start())
    parts = [part.strip() for part in (*comments, _IMAGE_CAPTION.sub("", request))]
    return "\n\n".join(filter(None, parts))


def by_speaker(text: str, time: int) -> Iterator[Message]:
    """Read what begins a turn in a thread that is no sub-agent's."""
    trimmed = text.strip()
    approval = _APPROVAL.match(trimmed)
    answers = _answers_in(trimmed)
    if approval:
        yield replies.approved_plan(trimmed[approval.end() :].strip(), time, record_id="")
    elif answers:
        for question, answer in answers:
            yield from replies.answered(question, answer, time, f"reply-{time}")
    elif trimmed.startswith("<codex_delegation>"):
        yield Message(Kind.DELEGATION, html.unescape(_inside("input", trimmed)) or text, time)
    elif trimmed.startswith("<heartbeat>"):
        yield Message(Kind.NOTICE, text, time)
    else:
        yield Message(Kind.USER, text, time)


def from_agent(text: str, time: int) -> Message:
    """Read what another agent sent to a thread that is no sub-agent's."""
    header, _, payload = text.partition("\nPayload:\n")
    if header.startswith("Message Type: FINAL_ANSWER"):
        return Message(Kind.NOTICE, payload, time, label=Label.REPORT)
    return Message(Kind.DELEGATION, payload if header.startswith("Message Type:") else text, time)


def from_notification(block: str, time: int) -> Message:
    """Read the notice that a sub-agent has ended. Its text is empty if that had no result."""
    status = mapping(_inside("subagent_notification", block)).get("status")
    return Message(Kind.NOTICE, field(status, "completed", "errored"), time, label=Label.REPORT)


def enveloped(text: str) -> str:
    """Return another agent's message, which some releases wrap in JSON and send in the assistant's role."""
    envelope = mapping(text) if text.startswith('{"author"') else {}
    return field(envelope, "content") if "recipient" in envelope else ""


def _answers_in(text: str) -> list[tuple[str, str]]:
    """List the questions that the agent asked without waiting, each with its answer."""
    tag = "send_user_message_question_reply"
    if not text.startswith(f"<{tag}>"):
        return []
    entries = mapping(f'{{"entries": {_inside(tag, text)}}}').get("entries")
    return [(field(entry, "question"), field(entry, "answer")) for entry in mappings(entries)]


def _inside(tag: str, text: str) -> str:
    return text.partition(f"<{tag}>")[2].rpartition(f"</{tag}>")[0].strip()
