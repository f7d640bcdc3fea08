"""What a program gets back from recognition and search."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from byheart.memory.hydration import Hydration
from byheart.model import Episode, Quote, instant
from byheart.recognition.matcher import Match

if TYPE_CHECKING:
    from byheart.search.searching import Passage


@dataclass(frozen=True)
class RecognitionResult:
    recognition: str  # a sentence; empty when nothing matched
    matched_entities: list[dict[str, Any]]  # best first
    hydration: Hydration | None  # None when nothing matched


@dataclass(frozen=True)
class Hit:
    """One message, note or row of a manifest that a search found."""

    agent: str  # empty for the owner's note
    session_id: str  # empty if it is from no conversation
    project: str  # empty if it belongs to none
    time: str  # ISO 8601 with its offset; empty if unknown
    text: str  # whole
    score: float  # higher is better; it compares only within one search
    kind: str
    message_id: int | None  # for "byheart read --around"
    source: str  # the file, if it is no message

    @classmethod
    def of(cls, passage: "Passage") -> "Hit":
        identity = (passage.agent, passage.session_id, passage.project, instant(passage.time))
        return cls(
            *identity,
            passage.text,
            round(passage.score, 3),
            passage.kind,
            passage.message or None,
            passage.source,
        )


def episode_json(episode: Episode) -> dict[str, Any]:
    def quotes(said: tuple[Quote, ...]) -> list[dict[str, str]]:
        return [{"text": each.text, "by": each.source, "time": instant(each.time)} for each in said]

    return episode._asdict() | {
        "time": instant(episode.time),
        "decisions": quotes(episode.decisions),
        "corrections": quotes(episode.corrections),
        "commands": [each._asdict() for each in episode.commands],
    }


def described(match: Match, entity: dict[str, Any] | None = None) -> dict[str, Any]:
    """The entity in JSON, with how it was matched."""
    how = {
        "matched": match.words,
        "reason": match.reason,
        "confidence": match.confidence,
        "guess": match.guess,
    }
    return (entity or match.card.entity()) | how | ({"formerly": match.formerly} if match.formerly else {})
