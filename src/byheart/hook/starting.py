"""Giving a conversation L0, at its start or after a compaction, and recording what it was told."""

from byheart.api import teaching
from byheart.cards import frame
from byheart.cards.card import Card
from byheart.cards.lesson_lines import at_the_start
from byheart.cards.rendering import render
from byheart.cards.start import Start
from byheart.locations import Locations, conversation_key, digest
from byheart.rules.offering import Offers
from byheart.text.budget import tokens

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.api.answering import Answer, Conversation
    from byheart.api.conversation_state import ConversationState
    from byheart.api.trace import Trace
    from byheart.index.reader import View


def start_sections(
    locations: Locations,
    view: "View",
    agent: str,
    session_id: str,
    state: "ConversationState",
    rules: str = "",
    trace: "Trace | None" = None,
) -> list[str]:
    own_past = _own_past(locations, view, session_id) if state.needs_restoring else None
    lessons = teaching.for_the_start(view, agent, Offers(locations, view.cwd, in_hook=True).allows)
    start = Start(view, rules, agent, own_past, lessons)
    if trace and start.lessons:
        projects = view.cards({lesson.entity for lesson in start.lessons})
        trace.stage("lessons", tokens(render(Card(at_the_start(start.lessons)))))
        trace.taught([(projects[lesson.entity].uid, lesson.id) for lesson in start.lessons])
    state.start_version = digest("".join(section for section in start.sections if section != rules))
    if view.here:
        state.start_card = view.here.version_for(conversation_key(agent, session_id)).content
    state.has_untold_facts = start.left_out > 0
    state.standing_told = start.told if start.left_out else []
    state.needs_start = False
    state.needs_restoring = state.needs_restoring and not own_past
    return start.sections


def with_what_was_lost(
    locations: Locations, view: "View", conversation: "Conversation", answer: "Answer"
) -> str:
    """The answer below what the conversation lost at a compaction and hasn't had back. That waits if both don't fit."""
    state = conversation.state
    before = dict(vars(state))
    if state.needs_start:
        lost = start_sections(locations, view, conversation.agent, conversation.session_id, state)
    else:
        own_past = _own_past(locations, view, conversation.session_id)
        lost = [render(own_past)] if own_past else []
    state.needs_restoring = False
    text = frame.framed_if_any(lost + answer.sections)
    if len(text) <= frame.MAX_CHARACTERS:
        return text
    vars(state).update(before)
    return answer.text


def _own_past(locations: Locations, view: "View", session_id: str) -> "Card | None":
    from byheart.search.restoring import restored  # it loads the archive's code

    return restored(locations, view, session_id) if session_id else None
