"""How recognition does on the user's own memory and past prompts."""

from collections import defaultdict
from typing import Any

from byheart.api.answering import Conversation, answer_prompt
from byheart.api.reader import Reader
from byheart.archive import conversations, store
from byheart.archive.conversations import PastPrompt
from byheart.evaluation.cases import Case, questions_about
from byheart.index.reader import CardRow, View
from byheart.model import Kind
from byheart.recognition.matcher import final_successor
from byheart.text.budget import tokens

_MOST_PROJECTS = 1000
_MOST_PROMPTS = 5000
_LOOK_UPS = (Kind.COMMAND, Kind.TOOL, Kind.EDIT)


def own_cards(view: View, agents: list[str]) -> list[CardRow]:
    """The latest projects; with ``agents``, those that one of them knows."""
    found = []
    for card in view.all_cards():
        is_project = card.details.type in ("", "project")
        if is_project and (not agents or set(agents).intersection(card.details.agents)):
            found.append(card)
            if len(found) == _MOST_PROJECTS:
                break
    return found


def questions(view: View, cards: list[CardRow]) -> list[Case]:
    return questions_about(dict.fromkeys((card.name, final_successor(view, card).name) for card in cards))


def history(reader: Reader, agents: list[str], access: str | None) -> dict[str, Any]:
    """Replay the user's past prompts: how often cards would be sent, and what agents did when one was."""
    with store.reading(reader.locations) as archive:
        prompts = conversations.latest_prompts(archive, agents, _MOST_PROMPTS)
    folders = {prompt.folder for prompt in prompts}
    views = {folder: reader.view(folder, access, owner=True) for folder in folders}
    replayed: dict[int, Conversation] = defaultdict(Conversation)
    costs, with_card, without_card = [], [], []
    for prompt in prompts:
        answer = answer_prompt(
            views[prompt.folder], prompt.text, conversation=replayed[prompt.conversation_id]
        )
        if answer.shown:
            costs.append(tokens(answer.text))
        if prompt.card_given:
            with_card.append(prompt)
        elif answer.shown:
            without_card.append(prompt)
    return {
        "replay": {"prompts": len(prompts), "spoke": len(costs), "tokens": sum(costs)},
        "answered_first": {
            "with_card": _answered_first(with_card),
            "without_card": _answered_first(without_card),
        },
    }


def _answered_first(prompts: list[PastPrompt]) -> dict[str, int]:
    """How many of the prompts the agent answered in words, before any look-up."""
    first_messages = [prompt.answered_with for prompt in prompts]
    in_words = first_messages.count(Kind.ASSISTANT)
    return {"passed": in_words, "of": in_words + sum(kind in _LOOK_UPS for kind in first_messages)}
