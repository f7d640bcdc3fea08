"""Answering a command that has failed as one did before."""

from byheart.agents.dialect import HookEvent
from byheart.index.lessons import traps_with
from byheart.index.reader import View
from byheart.locations import Locations
from byheart.text.failure_signs import marks_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.api.conversation_state import ConversationState
    from byheart.api.trace import Trace


class FailureHook:
    def __init__(self, locations: Locations, view: View, event: HookEvent) -> None:
        self._locations = locations
        self._view = view
        self._event = event
        self._marks = marks_in(event.command, event.output)
        self._traps = traps_with(view, self._marks)

    def is_known(self) -> bool:
        """Most failures aren't, and need nothing more."""
        return bool(self._traps)

    def fix(self, state: "ConversationState", trace: "Trace") -> str:
        """What worked before, in our frame. It is empty if the conversation has been told that already."""
        from byheart.api.teaching import offer_for
        from byheart.rules.offering import Offers
        from byheart.text.budget import tokens

        view, event = self._view, self._event
        allows = Offers(self._locations, event.cwd, in_hook=True).allows
        here = view.here.id if view.here else 0
        offer = offer_for(
            self._traps, here, event.command, self._marks, allows, has_failed=bool(event.failed)
        )
        if not offer or offer.trap.id in state.traps:
            return ""
        project = view.cards([offer.trap.entity])[offer.trap.entity]
        text = offer.text(elsewhere="" if view.is_here(project) else project.name)
        state.traps.append(offer.trap.id)
        trace.stage("lessons", tokens(text))
        trace.taught([(project.uid, offer.trap.id)])
        return text
