"""The questions that Codex puts to the user with ``request_user_input``."""

from collections.abc import Iterator

from byheart.agents.formats import replies
from byheart.agents.formats.records import field, mapping, mappings, text_in, texts_in
from byheart.model import Message

TOOL = "request_user_input"
_NOTE = "user_note: "
_NO_CHOICE = "None of the above"


def answered(arguments: object, output: object, time: int, call_id: str) -> Iterator[Message]:
    """Pair the questions in a call with the answers in its output."""
    answers = mapping(mapping(text_in(output)).get("answers"))
    questions = {
        field(question, "id"): question for question in mappings(mapping(arguments).get("questions"))
    }
    for question_id in dict.fromkeys([*questions, *answers]):
        question = questions.get(question_id, {})
        if not (question.get("isSecret") or question.get("is_secret")):
            words = _words_of(mapping(answers.get(question_id)).get("answers"))
            yield from replies.answered(field(question, "question") or question_id, words, time, call_id)


def _words_of(answer: object) -> str:
    """An answer is the option that was chosen, a note that was typed, or both."""
    parts = texts_in(answer) if isinstance(answer, list) else []
    if len(parts) > 1 and _NO_CHOICE in parts:
        parts.remove(_NO_CHOICE)
    return "\n".join(part.removeprefix(_NOTE) for part in parts)
