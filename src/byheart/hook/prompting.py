"""What the hook says to a prompt: cards first, and only then whatever descent calls for."""

import _thread
import time

from byheart import deadlines, log
from byheart.agents.dialect import HookEvent
from byheart.api.conversation_state import ConversationState
from byheart.api.trace import KNOWN, NO_ROOM, SENT, Trace
from byheart.cards import frame
from byheart.hook import prepared
from byheart.index.reader import View
from byheart.locations import Locations, digest
from byheart.recognition.matcher import Match, match
from byheart.search import recall_policy

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.search.recall import Recalled

_LAST_PROMPT, _TOOL_NAMED = "prompt", "tool"


class Answer:
    def __init__(
        self,
        locations: Locations,
        agent: str,
        event: HookEvent,
        view: View,
        told: ConversationState,
        trace: Trace,
        rules: str,
    ) -> None:
        self._locations, self._event, self._view, self._told, self._trace = (
            locations,
            event,
            view,
            told,
            trace,
        )
        self._prompt = frame.without_frames(event.prompt)
        self.sections = [rules] if rules else []
        self.notices: list[str] = []
        self._to_prepare: list[Match] = []
        trace.stage("open")
        outcome = match(view, event.prompt)
        self._matches = outcome.matches
        trace.stage("recognition")
        shown = self._add_cards(digest(f"{agent}\0{event.session_id}"), outcome.passed_over)
        if rules:
            from byheart.text.budget import tokens

            trace.stage("rules", tokens(rules))
        self._descend(shown)
        self.text = frame.framed(self.sections) if self.sections else ""

    def afterwards(self) -> None:
        """What can wait until the reply is out."""
        if self._to_prepare:
            uids, names = [each.card.uid for each in self._to_prepare], [each.words for each in self._matches]
            prepared.request(
                self._locations,
                self._told.prepared,
                self._view,
                self._event.session_id,
                self._prompt,
                uids,
                names,
            )

    def _add_cards(self, conversation: str, passed_over: list[Match]) -> list[Match]:
        new = [
            each
            for each in self._matches
            if not self._told.has(each.card.uid, tuple(vars(each.card.version_for(conversation)).values()))
        ]
        shown: list[Match] = []
        if new:
            from byheart.cards.start import card_sections
            from byheart.text.budget import tokens

            cards, shown = card_sections(new)
            self.sections[:0] = cards
            self._trace.stage("cards", tokens(frame.framed(cards)))
            names = ", ".join(each.card.name[:40] for each in shown[:3])
            more = f" and {len(shown) - 3} more" if shown[3:] else ""
            self.notices.append(f"{'guessed' if shown[0].guess else 'recognised'} {names}{more}")
        for each in shown:
            self._told.add(each.card.uid, tuple(vars(each.card.version_for(conversation)).values()))
        fates = [
            (each, SENT if each in shown else NO_ROOM if each in new else KNOWN) for each in self._matches
        ]
        self._trace.recognised(fates, passed_over)
        return shown

    def _descend(self, shown: list[Match]) -> None:
        matches, told = self._matches, self._told
        decision = recall_policy.decide(
            self._prompt, [each.words for each in matches], "".join(each.card.text for each in matches[:5])
        )
        this = (digest(self._prompt[:4000]), "")
        if told.has(_LAST_PROMPT, this):
            self._trace.descended(decision, "nothing, as the prompt is the same as the last")
            return
        waiting = prepared.take(told.prepared, self._view) if told.prepared else None
        if decision in (recall_policy.HANDOFF, recall_policy.PAST, recall_policy.SPECIFIC):
            fate = self._go_deeper(decision)
        elif shown and decision == recall_policy.CARD:
            fate = "nothing, as the card can answer"
        else:
            fate = "nothing"
        if waiting and not self._trace.has_hydrated():
            fate = self._deliver(waiting, decision) or fate
        if told.prepared and decision != recall_policy.HANDOFF:
            self._to_prepare = [each for each in shown if not each.guess and each.card.observed]
        if matches or self.sections:
            told.add(_LAST_PROMPT, this)
        self._trace.descended(
            decision, fate + ("; episodes are being prepared for the next prompt" if self._to_prepare else "")
        )

    def _deliver(self, waiting: "dict[str, object]", decision: str) -> str:
        text, uids, terms = str(waiting["text"]), waiting["uids"], waiting["terms"]
        assert isinstance(uids, list) and isinstance(terms, list)
        if not text:
            return ""
        if self._matches:
            stays = any(each.card.uid in uids for each in self._matches)
        else:
            stays = recall_policy.follows_up(self._prompt, set(terms))
        if not stays:
            return "nothing, as the subject has changed"
        if decision == recall_policy.CARD and not recall_policy.wants_more(self._prompt):
            return "nothing, as the card can answer"
        return self._add(text, str(waiting["what"]), uids[0])

    def _go_deeper(self, decision: str) -> str:
        deeper = self._in_time(decision)
        if deeper is None:
            self._trace.stage("descent")
            return "nothing, as it was late or failed"
        from byheart.search.recall import NOTHING_FOUND

        self._trace.searched(deeper.searched)
        if not deeper.text:
            self._trace.stage("descent")
            return f"nothing: {deeper.what}"
        if deeper.text != NOTHING_FOUND:
            return self._add(deeper.text, deeper.what, deeper.about.uid if deeper.about else "")
        self._trace.stage("descent")
        if self._told.has(_TOOL_NAMED, ("named", "")):
            return "nothing, as no passage cleared the bar"
        self._told.add(_TOOL_NAMED, ("named", ""))
        self.sections.append(deeper.text)
        return deeper.what

    def _add(self, text: str, what: str, uid: str) -> str:
        from byheart.text.budget import tokens

        subject = digest(text)
        if self._told.has(subject, ("sent", "")):
            return "nothing, as the conversation has it already"
        if len(frame.framed([*self.sections, text])) > frame.MAX_CHARACTERS:
            return "nothing, as the cards left no room"
        self._told.add(subject, ("sent", ""))
        self.sections.append(text)
        self.notices.append(f"recalled {what}")
        self._trace.stage("descent", tokens(text))
        self._trace.hydrated(uid, what)
        return what

    def _in_time(self, decision: str) -> "Recalled | None":
        """On a thread, which is simply left behind if it is late."""
        results: list[Recalled] = []
        done = _thread.allocate_lock()

        def work() -> None:
            try:
                from byheart.search.recall import Question, glimpse

                subjects, names = (
                    [each.card for each in self._matches],
                    [each.words for each in self._matches],
                )
                with glimpse(self._locations, self._view) as deepener:
                    results.append(
                        deepener.answer(
                            decision, Question(self._prompt, subjects, names, self._event.session_id)
                        )
                    )
            except Exception as error:  # noqa: BLE001 - the cards go out all the same
                log.failure(self._locations, "hydration", error)
            finally:
                done.release()

        done.acquire()
        _thread.start_new_thread(work, ())
        done.acquire(True, max(self._trace.started + deadlines.RECALL - time.perf_counter(), 0))
        return results[0] if results else None
