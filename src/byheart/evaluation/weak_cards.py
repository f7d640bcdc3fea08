"""Finding the cards that the owner may want to correct, each with the command that does it."""

import shlex
from collections import Counter
from typing import Any, NamedTuple

from byheart.cards.card import WHAT, WHERE
from byheart.cards.composing import FOLDER_IS_GONE
from byheart.index.reader import CardRow, View
from byheart.model import FROM_ITS_FILES, OWNERS_NOTE
from byheart.projects.descriptions import fault, reads_like_a_definition
from byheart.text.spelling import name_key
from byheart.text.topics import topic_terms
from byheart.text.word_frequency import WORDS


class Weakness(NamedTuple):
    reason: str
    options: str  # of ``byheart edit``


def weak_cards(view: View, cards: list[CardRow]) -> list[dict[str, Any]]:
    namesakes = Counter(name_key(card.name) for card in cards)
    found = []
    for card in cards:
        has_namesake = namesakes[name_key(card.name)] > 1
        weaknesses = _weaknesses(view, card, has_namesake=has_namesake)
        if weaknesses:
            subject = card.details.path if has_namesake and card.details.path else card.name
            # After "--", a name that begins with a dash isn't taken for a flag.
            dashes = " --" if subject.startswith("-") else ""
            options = " ".join(dict.fromkeys(weakness.options for weakness in weaknesses))
            found.append(
                {
                    "name": card.name,
                    "path": card.details.path or None,
                    "reasons": [weakness.reason for weakness in weaknesses],
                    "command": f"byheart edit {options}{dashes} {shlex.quote(subject)}",
                }
            )
    return found


def _weaknesses(view: View, card: CardRow, *, has_namesake: bool) -> list[Weakness]:
    word = WORDS[name_key(card.name)]
    where = [part for line in card.card.lines if line.kind == WHERE for part in line.parts]
    found = []
    doubt = doubt_about_description(view, card)
    if doubt:
        found.append(Weakness(doubt, '--summary "WHAT IT IS"'))
    if any(part.remark == FOLDER_IS_GONE for part in where) and card.details.status != "archived":
        found.append(Weakness("its folder is gone", "--archive"))
    if word.technical or (word.dictionary and word.zipf >= 3):
        found.append(Weakness("its name is an ordinary word", "--alias NICKNAME"))
    if has_namesake:
        found.append(Weakness("another has the same name", "--rename NEW-NAME"))
    return found


def doubt_about_description(view: View, card: CardRow) -> str:
    """Why a card may not say what its entity is; empty if there is no reason to think so."""
    summary = card.details.summary
    source = next((line.source.label for line in card.card.lines if line.kind == WHAT), "")
    if not summary:
        return "nothing says what it is"
    if source == FROM_ITS_FILES:
        return "it is described only by its files' names"
    if any(line.kind == WHAT and OWNERS_NOTE in line.parts[0].remark for line in card.card.lines):
        return ""
    if fault(summary):
        return f"its description is {fault(summary)}"
    # The patterns that chose the description can't also find what they missed. The project's work can.
    names = (card.name, *card.details.aliases)
    threads = view.threads(card)
    work_terms = topic_terms(" ".join(names).replace("-", " ")).union(*(thread.terms for thread in threads))
    is_unrelated = work_terms.isdisjoint(topic_terms(summary))
    if is_unrelated and threads and _is_english(summary) and not reads_like_a_definition(summary, names):
        return "its description doesn't read like one, and shares no word with its work"
    return ""


def _is_english(text: str) -> bool:
    """The form of a definition is known only in English."""
    words = [word.strip(".,:;!?()") for word in text.lower().split()]
    return 3 * sum(bool(WORDS[word].english) for word in words if word) >= 2 * len(words)
