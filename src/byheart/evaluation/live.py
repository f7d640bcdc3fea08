"""How recognition does on the user's own memory and past prompts."""

from collections import Counter
from typing import Any

from byheart.api.reader import Reader
from byheart.archive import conversations, store
from byheart.archive.conversations import PastPrompt
from byheart.cards.start import with_cards
from byheart.evaluation.cases import Case, questions_about
from byheart.index.reader import CardRow, View
from byheart.model import FIRST_REQUEST, Kind
from byheart.recognition.matcher import final_successor, match
from byheart.text.budget import tokens
from byheart.text.spelling import name_key
from byheart.text.word_frequency import WORDS

_MOST_PROJECTS = 1000
_MOST_PROMPTS = 5000
_LOOK_UPS = (Kind.COMMAND, Kind.TOOL, Kind.EDIT)


def own_cards(view: View, agents: list[str]) -> list[CardRow]:
    """The latest projects; with ``agents``, those that one of them knows."""
    found = []
    for card in view.all_cards():
        entity = card.details.as_json()
        if entity.get("type", "project") == "project" and (not agents or {*agents} & {*entity["agents"]}):
            found.append(card)
            if len(found) == _MOST_PROJECTS:
                break
    return found


def questions(view: View, cards: list[CardRow]) -> list[Case]:
    return questions_about(dict.fromkeys((card.name, final_successor(view, card).name) for card in cards))


def doubtful(cards: list[CardRow]) -> list[dict[str, Any]]:
    """The entities that the owner may want to correct with a note."""
    namesakes = Counter(name_key(card.name) for card in cards)
    found = []
    for card in cards:
        entity, word = card.details.as_json(), WORDS[name_key(card.name)]
        doubts = {
            "nothing says what it is": "summary" not in entity,
            "it is described only by its first request": f"({FIRST_REQUEST}" in card.text,
            "its folder is gone": "(the folder is gone)" in card.text,
            "its name is an ordinary word": word.technical or (word.dictionary and word.zipf >= 3),
            "another has the same name": namesakes[name_key(card.name)] > 1,
        }
        if reasons := [reason for reason, holds in doubts.items() if holds]:
            found.append({"name": card.name, "path": entity["path"], "reasons": reasons})
    return found


def history(reader: Reader, agents: list[str], access: str | None) -> dict[str, Any]:
    with store.reading(reader.locations) as archive:
        prompts = conversations.latest_prompts(archive, agents, _MOST_PROMPTS)
    views = {folder: reader.view(folder, access, owner=True) for folder in {each.folder for each in prompts}}
    told: set[tuple[int, str]] = set()
    costs, naming = [], []
    for prompt in prompts:
        matches = match(views[prompt.folder], prompt.text).matches
        text, shown = with_cards(
            [each for each in matches if (prompt.conversation_id, each.card.uid) not in told]
        )
        told.update((prompt.conversation_id, each.card.uid) for each in shown)
        if shown:
            costs.append(tokens(text))
        if shown or prompt.card_given:
            naming.append(prompt)
    return {
        "replay": {"prompts": len(prompts), "spoke": len(costs), "tokens": sum(costs)},
        "answered_first": {
            "with_card": _answered_first([each for each in naming if each.card_given]),
            "without_card": _answered_first([each for each in naming if not each.card_given]),
        },
    }


def _answered_first(prompts: list[PastPrompt]) -> dict[str, int]:
    answered = [each.answered_with for each in prompts if each.answered_with in (Kind.ASSISTANT, *_LOOK_UPS)]
    return {"passed": answered.count(Kind.ASSISTANT), "of": len(answered)}
