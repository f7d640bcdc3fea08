"""Telling what the user typed from what a program put around it. The hook uses this, so it does without ``re``.

This goes by the names of tags. Text that has none is known by its repetition, in ``knowledge.boilerplate``.
"""

_LONGEST_TAG = 60
_MOST_ELEMENTS = 50

# Names are compared with dashes for underscores. People write tags too, such as <task> or <system_prompt>.
_FROM_OTHER_AGENTS = frozenset(("teammate-message", "cross-session-message", "peer-message", "agent-message"))
_FROM_PROGRAMS = frozenset(
    (
        "system-instruction",
        "system-instructions",
        "system-message",
        "system-context",
        "system-info",
        "environment-context",
        "environment-details",
        "hook-context",
    )
)
_ENDINGS_OF_NOTICES = ("-notification", "-reminder", "-hook")


def split_prompt(text: str) -> tuple[str, str]:
    """Return what programs added before and after a prompt, and the rest, which the user typed."""
    if "</" not in text:
        return "", text
    before: list[str] = []
    after: list[str] = []
    rest = text.strip()
    while len(before) < _MOST_ELEMENTS and (end := _end_of_first_element(rest)):
        before.append(rest[:end])
        rest = rest[end:].lstrip()
    if before and _first_tag(before[0]).endswith("notification"):
        return text.strip(), ""  # nobody typed anything: the rest is advice to the agent
    while len(after) < _MOST_ELEMENTS and (start := _start_of_last_element(rest)):
        after.insert(0, rest[start:])
        rest = rest[:start].rstrip()
    if not (before or after):
        return "", text
    return "\n\n".join(before + after), rest


def typed_part(prompt: str) -> str:
    """What the user typed of a prompt; empty for a notification, or for another agent's message."""
    added, rest = split_prompt(prompt)
    return "" if is_from_another_agent(added) else rest


def asking_part(prompt: str) -> str:
    """The words of a prompt that ask for work, whether the user or another agent wrote them."""
    added, rest = split_prompt(prompt)
    return prompt if is_from_another_agent(added) else rest


def is_from_another_agent(text: str) -> bool:
    """Whether a text begins with a message that another agent sent."""
    return _spelled(_first_tag(text.lstrip())) in _FROM_OTHER_AGENTS


def _spelled(tag: str) -> str:
    return tag.lower().replace("_", "-")


def _is_added(tag: str) -> bool:
    name = _spelled(tag)
    return name in _FROM_PROGRAMS or name in _FROM_OTHER_AGENTS or name.endswith(_ENDINGS_OF_NOTICES)


def _first_tag(text: str) -> str:
    if not text.startswith("<"):
        return ""
    words = text[1:_LONGEST_TAG].partition(">")[0].split()
    return words[0] if words else ""


def _end_of_first_element(text: str) -> int:
    """Where the added element that a text begins with ends; 0 if there is none."""
    tag = _first_tag(text)
    if not _is_added(tag):
        return 0
    closing = f"</{tag}>"
    start = text.find(closing)
    return start + len(closing) if start > 0 else 0


def _start_of_last_element(text: str) -> int:
    """Where the added element that a text ends with begins, on a line of its own; 0 if there is none."""
    if not text.endswith(">"):
        return 0
    tag = text[-_LONGEST_TAG:-1].rpartition("</")[2]
    if tag == "context":  # editors append each file that was mentioned; people write this tag too
        return text.rfind('\n<context ref="') + 1
    if not _is_added(tag):
        return 0
    return text.rfind(f"\n<{tag}") + 1
