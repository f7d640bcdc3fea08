"""What a program gets back from recognition."""

from dataclasses import dataclass
from typing import Any

from byheart.memory.hydration import Hydration
from byheart.recognition.matcher import Match


@dataclass(frozen=True)
class RecognitionResult:
    recognition: str  # a sentence; empty when nothing matched
    matched_entities: list[dict[str, Any]]  # best first
    hydration: Hydration | None  # None when nothing matched


def described(match: Match, entity: dict[str, Any] | None = None) -> dict[str, Any]:
    """The entity in JSON, with how it was matched."""
    how = {
        "matched": match.words,
        "reason": match.reason,
        "confidence": match.confidence,
        "guess": match.guess,
    }
    return (entity or match.card.entity()) | how | ({"formerly": match.formerly} if match.formerly else {})
