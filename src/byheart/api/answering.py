"""Answering a prompt: ``answer_prompt`` does it for the hook, the commands, MCP, ``Memory`` and the page.

They differ only in how far they look below the cards, and the ``recall_*`` functions here say that.
This runs in the hook, so the archive's code is imported only when a prompt needs it.
"""

import time

from byheart.api.conversation_state import ConversationState
from byheart.api.trace import KNOWN, NO_ROOM, SENT, Trace
from byheart.cards import frame
from byheart.index.reader import CardRow, View
from byheart.locations import Locations, conversation_key, digest
from byheart.recognition.matcher import Match, match
from byheart.search import recall_policy
from byheart.search.recall_policy import NOT_LOOKED_UP, NOTHING_FOUND, Question, Recalled
from byheart.text import how_to_run
from byheart.text.budget import clip, tokens
from byheart.text.wrappers import typed_part

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from byheart.api.reader import Reader

    # Looks below the cards. It returns None if the question needs no look.
    Recall = Callable[[Question], Recalled | None]

CARDS_TOKENS = 1500  # for all the cards that one prompt brings
_CARDS_CHARACTERS = 6600  # likewise, which leaves room for rules below them
CARD_CAN_ANSWER = "nothing, as the card can answer"
_MOST_NAMED_WITHOUT_A_CARD = 10


class Conversation:
    """Whom an answer is for. By default it is a new conversation, which has been told nothing."""

    def __init__(
        self,
        agent: str = "",
        session_id: str = "",
        state: ConversationState | None = None,
        started: float | None = None,
    ) -> None:
        self.agent = agent
        self.session_id = session_id
        self.state = state or ConversationState()
        self.trace = Trace(agent, session_id, started or time.perf_counter())


class Answer:
    """What byheart says to one prompt, and how that came about."""

    def __init__(
        self,
        question: Question,
        matches: list[Match],
        passed_over: list[Match],
        conversation: Conversation,
        most_characters: int | None,
    ) -> None:
        self.question = question
        self.matches = matches  # best first
        self.passed_over = passed_over
        self.shown: list[Match] = []  # the matches whose cards are in it
        self.sections: list[str] = []
        self.recalled: Recalled | None = None  # what is in it below the cards
        self.searched = False
        self.recall_outcome = "nothing"  # for ``why``
        self._conversation = conversation
        self._most_characters = most_characters

    @property
    def text(self) -> str:
        """What the model is handed; empty if there is nothing to say."""
        return frame.framed_if_any(self.sections)

    def add_cards(self, needless: list[Match]) -> None:
        """Add the cards that the conversation needs and doesn't have yet, as far as there is room."""
        state, trace = self._conversation.state, self._conversation.trace
        key = conversation_key(self._conversation.agent, self._conversation.session_id)
        wanted = [found for found in self.matches if found not in needless]
        new = [found for found in wanted if not state.has_card(found.card.uid, found.card.version_for(key))]
        if new:
            cards = _card_sections(new)
            self.shown = new[: len(cards)]
            if len(cards) < len(new):
                cards.append(_without_room(new[len(cards) :]))
            self.sections += cards
            trace.stage("cards", tokens(frame.framed(cards)))
        for found in self.shown:
            state.add_card(found.card.uid, found.card.version_for(key))
        trace.recognised(
            [(found, self._card_outcome(found, new)) for found in self.matches], self.passed_over
        )

    def add_rules(self, rules: str) -> None:
        self.sections.append(rules)
        self._conversation.trace.stage("rules", tokens(rules))

    def add_recalled(self, recalled: Recalled) -> None:
        """Put what was recalled below the rest, unless the conversation has it already or there is no room."""
        state, trace = self._conversation.state, self._conversation.trace
        self.searched |= recalled.searched
        self.recall_outcome = recalled.outcome
        if recalled.was_dropped:
            trace.dropped()
        if recalled.text in ("", NOTHING_FOUND, NOT_LOOKED_UP):
            trace.stage("descent")
            if recalled.text:
                self._name_the_search_tool(recalled)
        elif digest(recalled.text) in state.recalled:
            self.recall_outcome = "nothing, as the conversation has it already"
        elif not self._has_room_for(recalled.text):
            self.recall_outcome = "nothing, as the cards left no room"
        else:
            state.recalled += [digest(recalled.text), *recalled.keys]
            self.sections.append(recalled.text)
            self.recalled = recalled
            trace.stage("descent", tokens(recalled.text))
            trace.recalled(recalled.about, recalled.outcome)

    def add_commands(self, view: View, purposes: list[str]) -> None:
        """Say how the project that the prompt names, or else this folder's, is run for these purposes."""
        from byheart.api.teaching import commands_for
        from byheart.cards.lesson_lines import how_to_run as as_card
        from byheart.cards.rendering import render

        project = view.project_of(self.matches[0].card) if self.matches else view.here
        commands = commands_for(view, project, purposes) if project and not project.muted else []
        if not (project and commands):
            return
        state, trace = self._conversation.state, self._conversation.trace
        text = render(as_card(project.name, commands))
        if digest(text) not in state.recalled and self._has_room_for(text):
            state.recalled.append(digest(text))
            self.sections.append(text)
            trace.stage("lessons", tokens(text))
            trace.taught([(project.uid, command.id) for command in commands])

    def add_untold_facts(self, view: View) -> None:
        from byheart.cards.untold import touched_by

        with_these = list(self._conversation.state.standing_told)
        facts = touched_by(
            self.question.prompt, view, self._conversation.agent, with_these, "".join(self.sections)
        )
        if facts and self._has_room_for(facts):
            self.sections.append(facts)
            self._conversation.state.standing_told = with_these
            self._conversation.trace.stage("facts", tokens(facts))

    def _name_the_search_tool(self, recalled: Recalled) -> None:
        """Once in a conversation is enough."""
        state = self._conversation.state
        if not state.knows_search_tool:
            state.knows_search_tool = True
            self.sections.append(recalled.text)
        elif not recalled.was_dropped:
            self.recall_outcome = "nothing, as no passage cleared the bar"

    def _has_room_for(self, section: str) -> bool:
        if self._most_characters is None:
            return True
        return len(frame.framed([*self.sections, section])) <= self._most_characters

    def _card_outcome(self, found: Match, new: list[Match]) -> str:
        if found in self.shown:
            return SENT
        return NO_ROOM if found in new else KNOWN


def answer_prompt(
    view: View,
    prompt: str,
    recall: "Recall | None" = None,
    *,
    conversation: Conversation | None = None,
    rules: str = "",
    most_characters: int | None = frame.MAX_CHARACTERS,
) -> Answer:
    """Recognise what ``prompt`` names, and give the cards, then ``rules``, then whatever ``recall`` finds."""
    conversation = conversation or Conversation()
    conversation.trace.stage("open")
    prompt = typed_part(frame.without_frames(prompt))
    recognised = match(view, prompt)
    conversation.trace.stage("recognition")
    matches = recognised.matches
    subjects = [found.card for found in matches]
    names = [found.words for found in matches]
    question = Question(prompt, subjects, names, conversation.session_id)
    question.is_in_the_midst = conversation.state.has_prompted
    if recall and recall_policy.may_name_a_thread(prompt):
        _take_up_a_thread(view, question)
    if question.need not in (recall_policy.CARD, recall_policy.HANDOFF):
        # In its own project, a package's name is an everyday word, and passages say more than its card.
        matches = [found for found in matches if not _is_a_package_here(view, found.card)]
    question.context_since = conversation.state.context_since
    question.told = conversation.state.recalled
    conversation.state.has_prompted = True
    answer = Answer(
        question,
        matches,
        recognised.passed_over,
        conversation,
        most_characters,
    )
    answer.add_cards([found for found in matches if _only_repeats(view, found, question, conversation)])
    if rules:
        answer.add_rules(rules)
    purposes = how_to_run.purposes_asked(prompt)
    if purposes:
        answer.add_commands(view, purposes)
    recalled = recall(question) if recall else None
    if recalled:
        answer.add_recalled(recalled)
    elif answer.shown and question.need == recall_policy.CARD:
        answer.recall_outcome = CARD_CAN_ANSWER
    if conversation.state.has_untold_facts:
        answer.add_untold_facts(view)
    return answer


def answer_like_the_hook(locations: Locations, view: View, prompt: str, rules: str = "") -> Answer:
    """What the hook would say to the first prompt of a conversation, given its section of ``rules``."""
    return answer_prompt(
        view, prompt, lambda question: recall_on_need(locations, view, question), rules=rules
    )


def recall_on_need(locations: Locations, view: View, question: Question) -> Recalled | None:
    """Look below the cards as the hook does: by words alone, and without waiting for a writer."""
    if question.need == recall_policy.CARD:
        return None
    found = _look_up(locations, view, question)
    if found or not question.needs_search():
        return found
    if question.need == recall_policy.HANDOFF:
        return _hand_over(locations, view, question)
    from byheart.search.recall import open_nonblocking

    with open_nonblocking(locations, view) as recaller:
        return recaller.beyond_passages(question)


def recall_ahead(locations: Locations, view: View, question: Question) -> Recalled | None:
    """Like ``recall_on_need``, or else the episodes that the hook would prepare for the next prompt."""
    found = recall_on_need(locations, view, question)
    if found or not any(card.observed for card in question.subjects):
        return found
    return _recall_by_words(locations, view, question)


def recall_thoroughly(reader: "Reader", view: View, question: Question) -> Recalled | None:
    """Search whatever the prompt, and by meaning too. It is for a caller who found that the card isn't enough."""
    from byheart.search.recall import Recaller

    found = _look_up(reader.locations, view, question)
    if found:
        return found
    with reader.history(view) as history, reader.search(history) as search:
        recaller = Recaller(history, search)
        if question.need == recall_policy.WORK:
            recalled = recaller.passages(question)
        else:
            recalled = recaller.recall(question)
        if recalled.text not in ("", NOTHING_FOUND):
            return recalled
        return recaller.episodes(question) if question.subjects else None


def _take_up_a_thread(view: View, question: Question) -> None:
    from byheart.search.named_threads import thread_meant

    question.thread = thread_meant(view, question)
    if question.thread:
        question.need = recall_policy.HANDOFF


def _only_repeats(view: View, found: Match, question: Question, conversation: Conversation) -> bool:
    """Whether it is the card of where the conversation is, and the prompt doesn't ask for it."""
    if not view.is_here(view.project_of(found.card)):
        return False
    if _is_only_in_paths(found.words, question.prompt):
        return True
    if question.need == recall_policy.CARD:
        return False
    version = found.card.version_for(conversation_key(conversation.agent, conversation.session_id))
    return question.need == recall_policy.HANDOFF or conversation.state.start_card == version.content


def _is_only_in_paths(name: str, prompt: str) -> bool:
    places = [word for word in prompt.split() if name in word]
    return bool(places) and all("/" in word or "\\" in word for word in places)


def _is_a_package_here(view: View, card: CardRow) -> bool:
    return not view.is_here(card) and view.is_here(view.project_of(card))


def _look_up(locations: Locations, view: View, question: Question) -> Recalled | None:
    from byheart.passages.reading import opened
    from byheart.search.looking_up import look_up

    passages = opened(locations, view)
    if not passages:
        return None
    try:
        return look_up(passages, question)
    finally:
        passages.close()


def _hand_over(locations: Locations, view: View, question: Question) -> Recalled:
    """A handoff searches nothing, so it does without the word index and its code."""
    from byheart.archive import store
    from byheart.search import handoff
    from byheart.search.history import History

    with store.open_nonblocking(locations) as archive:
        return handoff.recall(History(view, archive, unasked=True), question)


def _recall_by_words(locations: Locations, view: View, question: Question) -> Recalled:
    from byheart.search.recall import open_nonblocking

    with open_nonblocking(locations, view) as recaller:
        return recaller.recall(question)


def _card_sections(matches: list[Match]) -> list[str]:
    """The cards of the first matches, as many as fit, and at least one."""
    sections: list[str] = []
    room = CARDS_TOKENS
    for found in matches:
        section = _caveat(found, matches) + found.card.text
        room -= tokens(section)
        if sections and (room < 0 or len("".join(sections) + section) > _CARDS_CHARACTERS):
            break
        sections.append(section)
    return sections


def _caveat(found: Match, matches: list[Match]) -> str:
    """The line that goes above a card which may not be the one that was meant."""
    if found.guess:
        return "A guess from the user's description; say that it is one:\n"
    if found.formerly:
        from byheart.text.quoting import quoted

        return f"{quoted(found.formerly)} has been succeeded by:\n"
    namesakes = [other for other in matches[:20] if other.card.name.lower() == found.card.name.lower()]
    return f"One of {len(namesakes)} with this name:\n" if len(namesakes) > 1 else ""


def _without_room(matches: list[Match]) -> str:
    names = clip(", ".join(found.card.name for found in matches[:_MOST_NAMED_WITHOUT_A_CARD]), 100)
    ending = ", …" if len(matches) > _MOST_NAMED_WITHOUT_A_CARD else "."
    return f"{len(matches)} more recognised, without room for their cards: {names}{ending}"
