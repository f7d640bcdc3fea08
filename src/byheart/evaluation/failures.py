"""Replaying the user's commands in time order: which repeated failures would have been met with a fix, and at what cost.

Each conversation is given only the traps of its project's conversations that had ended before it began.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from byheart.api.reader import Reader
from byheart.api.teaching import Offer, offer_for
from byheart.archive import conversations
from byheart.archive.store import Archive
from byheart.cards import start_lessons
from byheart.cards.ready_lessons import ReadyFix, ReadyLesson
from byheart.index.reader import View
from byheart.lessons import traps
from byheart.lessons.calls import Call
from byheart.lessons.command_lines import segments
from byheart.lessons.evidence import Witness
from byheart.lessons.observing import observe_commands, steps_in
from byheart.model import Conversation
from byheart.projects.lessons import LATEST_CONVERSATIONS
from byheart.text.budget import tokens

_FOLLOWING = 8  # commands after a failure, in which the fix has to come to count as followed
_START_TOKENS = 200  # about what lessons get of a start


class Spoken(NamedTuple):
    """One fix that would have been given."""

    conversation: Conversation
    call: Call
    offer: Offer
    was_followed: bool


class Replay:
    def __init__(self) -> None:
        self.commands = 0
        self.repeated = 0  # failures that named a cause which an earlier conversation had met
        self.met = 0  # of those, the ones whose fix came with them or had come earlier in the conversation
        self.warned = 0  # of those too, the ones that the start would have told of
        self.spoken: list[Spoken] = []
        self.start_tokens = 0

    def as_json(self) -> dict[str, int]:
        return {
            "commands": self.commands,
            "repeated": self.repeated,
            "met": self.met,
            "warned_at_start": self.warned,
            "spoke": len(self.spoken),
            "followed": sum(one.was_followed for one in self.spoken),
            "tokens": sum(tokens(one.offer.text()) for one in self.spoken),
            "start_tokens": self.start_tokens,
        }

    def add_project(self, archive: Archive, members: list[Conversation], agents: list[str]) -> None:
        witnesses: list[Witness] = []
        for conversation in sorted(members, key=lambda one: one.started):
            top = conversation.first_folder
            steps = steps_in(conversations.messages(archive, conversation.id), top)
            if any(steps) and (not agents or conversation.agent in agents):
                earlier = [witness for witness in witnesses if witness.ended <= conversation.started]
                self._add_conversation(conversation, [step for step in steps if step], earlier)
            session_id = conversation.parent or conversation.session_id
            witnesses.append(
                Witness(conversation.agent, session_id, conversation.ended, observe_commands(steps))
            )

    def _add_conversation(
        self, conversation: Conversation, calls: list[Call], earlier: list[Witness]
    ) -> None:
        lessons = traps.gather(earlier, lambda command: True, choices={})
        known = [ReadyLesson(0, json.dumps(lesson._asdict())) for lesson in lessons]
        sure = [ready for ready, lesson in zip(known, lessons, strict=True) if lesson.is_sure]
        at_the_start = start_lessons.fitting(sure, [], _START_TOKENS)
        self.start_tokens += start_lessons.tokens_of(at_the_start)
        seen_before = {
            failure.signs[0].mark
            for witness in earlier
            for failure in witness.observed.failures
            if not failure.was_the_codes
        }
        told = set()
        self.commands += len(calls)
        for position, call in enumerate(calls):
            offer = _offer(known, call)
            if offer and offer.trap.id not in told:
                told.add(offer.trap.id)
                followed = any(_was_done(fix, calls[position + 1 :][:_FOLLOWING]) for fix in offer.fixes)
                self.spoken.append(Spoken(conversation, call, offer, followed))
            if call.failed and (offer or any(line.mark in seen_before for line in call.key_lines()[:1])):
                self.repeated += 1
                self.met += offer is not None
                self.warned += offer is not None and offer.trap in at_the_start


def replay(reader: Reader, view: View, agents: list[str]) -> Replay:
    """Of the conversations that the view may see; with ``agents``, only theirs are counted."""
    replayed = Replay()
    with reader.history(view) as history:
        for members in _by_project(history.archive, view):
            replayed.add_project(history.archive, members[-LATEST_CONVERSATIONS:], agents)
    return replayed


def _by_project(archive: Archive, view: View) -> Iterator[list[Conversation]]:
    found = defaultdict(list)
    for conversation in conversations.load(archive):
        uid = view.owner_of(conversation.id, conversation.session_id)
        if uid and not conversation.continued_by:
            found[uid].append(conversation)
    return iter(found.values())


def _offer(known: list[ReadyLesson], call: Call) -> Offer | None:
    if not (known and call.reaches_the_look_up()):
        return None
    return offer_for(known, 0, call.line, call.marks, lambda command: True, has_failed=call.has_a_bad_status)


def _was_done(fix: ReadyFix, following: list[Call]) -> bool:
    """Whether later commands took the same steps, and made the same change to the one that had failed."""
    calls = [call for call in following if call.unsandboxed or not fix.unsandboxed]
    done = [set(segment.shape().split()) for call in calls for segment in call.segments]
    failed, worked = _words_of(fix.failed), _words_of(fix.worked or fix.failed)
    is_changed = any(
        worked - failed <= words and words.isdisjoint(failed - worked) and words & worked for words in done
    )
    return all(any(_words_of(step) <= words for words in done) for step in fix.steps) and (
        is_changed or bool(fix.steps)
    )


def _words_of(command: str) -> set[str]:
    return {word for segment in segments(command, "") for word in segment.shape().split()}
