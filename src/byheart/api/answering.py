"""What the hook would add below the cards, for the other ways in."""

from byheart.cards.frame import without_frames
from byheart.index.reader import View
from byheart.locations import Locations
from byheart.recognition.matcher import Match
from byheart.search import recall_policy
from byheart.search.recall import Question, Recalled, glimpse

NOTHING = Recalled("", "nothing")


def asked_by(prompt: str, matches: list[Match]) -> tuple[str, Question]:
    """With descent's decision."""
    asked = Question(
        without_frames(prompt), [each.card for each in matches], [each.words for each in matches]
    )
    return recall_policy.decide(
        asked.prompt, asked.names, "".join(card.text for card in asked.subjects[:5])
    ), asked


def below_the_cards(
    locations: Locations, view: View, prompt: str, matches: list[Match], *, or_prepared: bool
) -> Recalled:
    """With this prompt; or, if ``or_prepared``, else with the next one."""
    decision, asked = asked_by(prompt, matches)
    if decision in (recall_policy.WORK, recall_policy.CARD):
        if not (or_prepared and any(card.observed for card in asked.subjects)):
            return NOTHING
    with glimpse(locations, view) as deepener:
        return deepener.answer(decision, asked)
