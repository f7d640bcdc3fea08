"""The text in the user's turn of a Claude Code transcript: which of it the user typed, and what the rest is."""

import re
from collections.abc import Iterator

from byheart.agents.formats import replies
from byheart.agents.formats.attachments import attached
from byheart.model import Event, Kind, Label, Message
from byheart.privacy.paths.written import attached_to

# The opening tag of what Claude Code, and not the user, puts into the user's turn.
_ADDED_ELEMENT = re.compile(
    r"<(system[-_]reminder|ide_[a-z_]+|local-command-[a-z]+|task-notification|teammate-message"
    r"|[a-z-]+-hook|user-memory-input|bash-std(?:out|err)|command-[a-z]+)\b[^<>]{0,500}>"
)
INTERRUPTED = "[Request interrupted by user"
CAVEATS = ("Caveat: The messages below were generated", "<local-command-caveat>")  # before a local command
_NOT_TYPED = (INTERRUPTED, CAVEATS[0], "Stop hook feedback:", "Base directory for this skill:")
_NOTICES = ("Operation stopped by hook:", "Unknown skill: ", "Unknown slash command: ")
NOTIFICATIONS = ("<task-notification>", "<agent-notification>")

# Approving a plan with "clear context" begins a conversation with these around it.
PLAN_OPENING = "Implement the following plan:\n"
_PLAN_CLOSING = "\nIf you need specific details from before exiting plan mode"
_PLAN_FEEDBACK = "\nUser feedback on this plan: "

# Slash commands whose arguments are a setting and not a request.
_SETTINGS_COMMANDS = frozenset("/model /effort /config /resume /rename /theme /mcp /plugin /add-dir".split())
# Others that never reach the model. A newer one is known by the caveat before it.
_LOCAL_COMMANDS = frozenset(
    """/agents /clear /compact /context /cost /doctor /exit /export /help /hooks /ide /login /logout /memory
    /permissions /plan /quit /rewind /status /usage""".split()
)


def typed(texts: list[str], kind: Kind, time: int, uuid: str) -> Iterator[Message]:
    """Read the text blocks of a record that is no command."""
    text = "\n\n".join(part for part in map(without_additions, texts) if part)
    if text.startswith(PLAN_OPENING) and kind is Kind.USER:
        yield from _approved_plan(text, time, uuid)
    elif text.startswith(_NOTICES):
        yield Message(Kind.NOTICE, text, time, uuid)
    elif text:
        yield Message(kind, text, time, uuid)


def _approved_plan(text: str, time: int, uuid: str) -> Iterator[Message]:
    rest, _, feedback = text.removeprefix(PLAN_OPENING).partition(_PLAN_FEEDBACK)
    plan, closing, pointer = rest.partition(_PLAN_CLOSING)
    if closing:  # it names the transcript that this one goes on from, which the verdict needs
        yield Message(Kind.NOTICE, (closing + pointer).strip(), time, uuid)
    yield replies.approved_plan(plan.strip(), time, uuid)
    if feedback:
        yield Message(Kind.USER, feedback.strip(), time, uuid)


def report_in(notification: str, time: int, uuid: str) -> Iterator[Message]:
    """What a sub-agent came to. Its own transcript may not have been kept."""
    result = element(notification, "result")
    if result:
        yield Message(
            Kind.NOTICE, f"{element(notification, 'summary')}\n\n{result}", time, uuid, Label.REPORT
        )


def slash_command(text: str, kind: Kind, time: int, uuid: str, *, after_caveat: bool) -> Iterator[Event]:
    """Read a slash command as it was typed, if it asks the model for something."""
    command = element(text, "command-name")
    arguments = element(text, "command-args")
    has_words = len(arguments.split()) > 1 or not arguments.isascii()
    # Only the commands that are prompts have their message first.
    is_local = (after_caveat or command in _LOCAL_COMMANDS) and not text.lstrip().startswith(
        "<command-message>"
    )
    if command not in _SETTINGS_COMMANDS and (has_words or not is_local):
        yield Message(kind, f"{command} {arguments}".strip(), time, uuid)
    else:
        yield from attached(written.path for written in attached_to(arguments))


def without_additions(text: str) -> str:
    """Remove what Claude Code added to a prompt, or to a tool's output."""
    if text.startswith(_NOT_TYPED):
        return ""
    kept = []
    position = 0  # all before this has been kept or dropped
    unclosed_tags = set()  # so that the rest of the text is searched only once for each
    for opening in _ADDED_ELEMENT.finditer(text):
        tag = opening[1]
        if opening.start() < position or tag in unclosed_tags:
            continue
        closing = f"</{tag}>"
        closing_start = text.find(closing, opening.end())
        if closing_start < 0:
            unclosed_tags.add(tag)
            continue
        kept.append(text[position : opening.start()])
        position = closing_start + len(closing)
        if tag == "task-notification" and not kept[0].strip():
            return ""  # what follows a notification isn't the user's either
    if not kept:
        return text
    kept.append(text[position:])
    return "".join(kept).strip()


def element(text: str, tag: str) -> str:
    """Return the content of the first element with this tag."""
    _, _, rest = text.partition(f"<{tag}>")
    content, _, _ = rest.partition(f"</{tag}>")
    return content.strip()
