"""What the hook adds to ``answer_prompt``: a deadline for recall, and episodes prepared between two prompts."""

import _thread
import os
import time

from byheart import deadlines, log
from byheart.api.answering import CARD_CAN_ANSWER, Answer, Conversation, answer_prompt, recall_on_need
from byheart.cards import frame
from byheart.index.reader import CardRow, View
from byheart.locations import Locations, digest
from byheart.search import recall_policy
from byheart.search.recall_policy import Question, Recalled


class PromptHook:
    """Answers one prompt of a conversation."""

    def __init__(
        self, locations: Locations, view: View, conversation: Conversation, prepared_path: str
    ) -> None:
        self._locations = locations
        self._view = view
        self._conversation = conversation
        self._prepared_path = prepared_path  # empty if nothing can be kept for this conversation
        self._to_prepare: Question | None = None

    def answer(self, prompt: str, rules: str) -> Answer:
        state, trace = self._conversation.state, self._conversation.trace
        fingerprint = digest(frame.without_frames(prompt)[:4000])
        if fingerprint == state.last_prompt:
            answer = answer_prompt(self._view, prompt, conversation=self._conversation, rules=rules)
            trace.finish(
                answer.question.need, "nothing, as the prompt is the same as the last", searched=False
            )
            return answer
        answer = answer_prompt(
            self._view, prompt, self._recall_in_time, conversation=self._conversation, rules=rules
        )
        self._add_prepared_episodes(answer)
        if answer.matches or answer.sections:
            state.last_prompt = fingerprint
        outcome = answer.recall_outcome
        subjects = self._worth_preparing(answer)
        if subjects:
            self._to_prepare = Question(
                answer.question.prompt, subjects, answer.question.names, answer.question.session_id
            )
            outcome += "; episodes are being prepared for the next prompt"
        trace.finish(answer.question.need, outcome, searched=answer.searched)
        return answer

    def after_reply(self) -> None:
        """Do what can wait until the reply is out."""
        self._conversation.trace.save(self._locations)
        if self._to_prepare:
            from byheart.hook.prepared import request_episodes

            request_episodes(self._locations, self._prepared_path, self._view, self._to_prepare)

    def _recall_in_time(self, question: Question) -> Recalled | None:
        """Recall on a thread, which is simply left behind if it is late: the cards must still get out."""
        if question.need == recall_policy.CARD or not question.prompt:
            return None
        results: list[Recalled | None] = []
        finished = _thread.allocate_lock()

        def recall() -> None:
            try:
                results.append(recall_on_need(self._locations, self._view, question))
            except Exception as error:  # noqa: BLE001 - the cards go out all the same
                log.failure(self._locations, "hydration", error)
            finally:
                finished.release()

        finished.acquire()
        _thread.start_new_thread(recall, ())
        time_left = self._conversation.trace.started + deadlines.RECALL - time.perf_counter()
        finished.acquire(True, max(time_left, 0))
        return (
            results[0]
            if results
            else Recalled(recall_policy.NOT_LOOKED_UP, "nothing, as it was late or failed")
        )

    def _add_prepared_episodes(self, answer: Answer) -> None:
        """Send what was prepared after the last prompt, if this one stays on its subject and wants more."""
        if not os.path.exists(self._prepared_path):
            return
        from byheart.hook.prepared import pop_prepared_episodes

        prepared = pop_prepared_episodes(self._prepared_path, self._view)
        if not prepared or not prepared.text or answer.recalled:
            return
        question = answer.question
        if not prepared.bears_on(question):
            answer.recall_outcome = "nothing, as the subject has changed"
        elif question.need == recall_policy.CARD and not recall_policy.wants_more(question.prompt):
            answer.recall_outcome = CARD_CAN_ANSWER
        else:
            answer.add_recalled(Recalled(prepared.text, prepared.outcome, about=prepared.uids[0]))

    def _worth_preparing(self, answer: Answer) -> list[CardRow]:
        """The projects whose cards were just sent, and of which the archive has more."""
        if not self._prepared_path or answer.question.need == recall_policy.HANDOFF:
            return []
        return [match.card for match in answer.shown if match.card.observed and not match.guess]


def notices_for(answer: Answer) -> list[str]:
    """What the user is told of an answer, in a few words."""
    notices = []
    if answer.shown:
        verb = "guessed" if answer.shown[0].guess else "recognised"
        names = ", ".join(match.card.name[:40] for match in answer.shown[:3])
        more = f" and {len(answer.shown) - 3} more" if len(answer.shown) > 3 else ""
        notices.append(f"{verb} {names}{more}")
    if answer.recalled:
        notices.append(f"recalled {answer.recalled.outcome}")
    return notices
