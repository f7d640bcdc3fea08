"""What the user says in the middle of a reply: answers to the agent's questions, and verdicts on its plans."""

from collections.abc import Iterator
from typing import Any

from byheart.agents.formats import replies
from byheart.agents.formats.records import field, mapping, mappings, text_in
from byheart.model import Event, Kind, Message


def of_questions(part: dict[str, Any], time: int, part_id: str) -> Iterator[Message]:
    # In autopilot VS Code answers for the user, and what a terminal asks for may be a password.
    if part.get("autoReply") or part.get("terminalId"):
        return
    answers = mapping(part.get("data"))
    for question in mappings(part.get("questions")):
        asked = (
            field(question, "message") or field(question.get("message"), "value") or field(question, "title")
        )
        yield from replies.answered(asked, _words_of(answers.get(field(question, "id"))), time, part_id)


def _words_of(answer: object) -> str:
    if not isinstance(answer, dict):
        return text_in(answer)
    texts = [text_in(answer.get(key)) for key in ("selectedValue", "selectedValues", "freeformValue")]
    return "\n".join(text for text in texts if text)


def of_plan(part: dict[str, Any], time: int, part_id: str) -> Iterator[Event]:
    yield replies.plan(field(part, "content"), time, part_id)
    verdict = mapping(part.get("data"))
    feedback = field(verdict, "feedback")
    if verdict.get("rejected") is True:
        yield replies.plan_refused(time)
        yield replies.refusal(feedback, time, part_id)
    elif feedback:
        yield Message(Kind.USER, feedback, time, f"{part_id}/feedback")
