"""The conversations that lessons are gathered from, and what all kinds of lesson count in the same way."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from byheart.lessons.observing import Observed
from byheart.locations import digest
from byheart.model import Lesson, LessonKind, Sighting

_MOST_SIGHTINGS = 8
_ID_LENGTH = 8
_MOST_IDS = 24
_DAY = 86_400_000
# Use counts half after this many later conversations, and again after this many days of the project's work.
_HALVING_CONVERSATIONS = 25
_HALVING_DAYS = 30

# The owner's, by a lesson's id, the latest last.
Choices = Mapping[str, str]


class Witness(NamedTuple):
    """A conversation. A sub-agent's counts as its parent's."""

    agent: str
    session_id: str
    ended: int
    observed: Observed
    folder: str = ""  # in the project, where it began


class Recency:
    """How much each conversation counts. Time is measured back from the latest, so a pause changes nothing."""

    def __init__(self, witnesses: list[Witness]) -> None:
        ends = {witness.session_id: witness.ended for witness in sorted(witnesses, key=lambda one: one.ended)}
        self.latest = max(ends.values(), default=0)
        self._ends = ends
        self._later = {
            session: count for count, session in enumerate(sorted(ends, key=lambda one: -ends[one]))
        }

    def __len__(self) -> int:
        return len(self._ends)

    def conversations_since(self, session_id: str) -> int:
        return self._later[session_id]

    def days_since(self, time: int) -> float:
        return (self.latest - time) / _DAY

    def weight(self, session_ids: Iterable[str]) -> float:
        halvings = [
            self._later[one] / _HALVING_CONVERSATIONS + self.days_since(self._ends[one]) / _HALVING_DAYS
            for one in set(session_ids)
        ]
        return float(sum(0.5 ** min(count, 500) for count in sorted(halvings)))


def lesson_from(kind: LessonKind, keys: Iterable[str], text: str, sightings: list[Sighting]) -> Lesson:
    """``keys`` are what it is known by, whichever conversations are left of its evidence. The most lasting comes first."""
    # A fork has its origin's messages, with their times.
    distinct = {(one.time or one.session_id, one.text): one for one in sightings}
    newest_first = sorted(distinct.values(), key=lambda one: -one.time)
    by_conversation: dict[str, Sighting] = {}
    for sighting in newest_first:
        by_conversation.setdefault(sighting.session_id, sighting)
    return Lesson(
        kind=kind.value,
        ids=tuple(dict.fromkeys(id_of(kind, key) for key in keys))[:_MOST_IDS],
        text=text,
        time=newest_first[0].time,
        times=len(distinct),
        conversations=len(by_conversation),
        sightings=tuple(by_conversation.values())[:_MOST_SIGHTINGS],
    )


def id_of(kind: LessonKind, key: str) -> str:
    """Notes hold these, so it must never change."""
    return digest(f"{kind} {key}")[:_ID_LENGTH]


def with_choice(lesson: Lesson, choices: Choices) -> Lesson:
    chosen = [choice for lesson_id, choice in choices.items() if lesson_id in lesson.ids]
    return lesson._replace(choice=chosen[-1]) if chosen else lesson
