"""Plans, and what the user says to a tool call: the words of a refusal, and the answers to questions."""

from collections.abc import Iterator

from byheart.model import Kind, Label, Message, Undone


def plan(text: str, time: int, call_id: str) -> Message:
    """A plan that the agent puts to the user."""
    return Message(Kind.ASSISTANT, text, time, call_id, Label.PLAN)


def plan_refused(plan_time: int) -> Undone:
    return Undone(plan_time, plan_time + 1, Label.PLAN)


def approved_plan(text: str, time: int, record_id: str) -> Message:
    """A plan that comes in the user's turn, because approving it began a new conversation or a new context."""
    return Message(Kind.ASSISTANT, text, time, record_id, Label.APPROVED_PLAN)


def refusal(words: str, time: int, call_id: str) -> Message:
    """What the user typed when turning down a call or a plan."""
    return Message(Kind.USER, words.strip(), time, f"{call_id}/refusal", Label.REFUSAL)


def question(text: str, time: int, call_id: str) -> Message:
    return Message(Kind.ASSISTANT, text.strip(), time, f"{call_id}/question", Label.QUESTION)


def answer(words: str, time: int, call_id: str, asked: str = "") -> Message:
    """The user's answer, which has to follow its question: it says little alone."""
    return Message(Kind.USER, words.strip(), time, f"{call_id}/answer/{asked}", Label.ANSWER)


def answered(asked: str, words: str, time: int, call_id: str) -> Iterator[Message]:
    """One of the agent's questions, and the user's answer if there is one."""
    if words.strip():
        yield question(asked, time, call_id)
        yield answer(words, time, call_id, asked)


def gap_before(prompt_time: int, previous_time: int) -> Iterator[Undone]:
    """For an agent that cuts rewound turns out of its file: whatever was stored between two records that now adjoin."""
    if 0 < previous_time < prompt_time - 1:
        yield Undone(previous_time + 1, prompt_time)
