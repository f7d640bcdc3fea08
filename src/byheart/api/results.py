"""What a program gets back from recognition and search."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from byheart.api.hydration import Hydration
from byheart.model import Episode, Quote, instant
from byheart.recognition.matcher import Match
from byheart.text.quoting import one_line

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
    return (
        (entity or match.card.details.as_json())
        | how
        | ({"formerly": match.formerly} if match.formerly else {})
    )


def sentence(entities: list[dict[str, Any]]) -> str:
    names = list(dict.fromkeys(_told_apart(entity, entities) for entity in entities))
    if not names:
        return ""
    if len(names) == 2:
        return f"You're asking about {names[0]} and {names[1]} -- I have both."
    if len(names) > 2:
        return f"You're asking about {', '.join(names[:-1])}, and {names[-1]} -- I have all of those."
    entity = entities[0]
    kind = f", the {one_line(entity['type'])}" if entity.get("type") else ""
    ended = (
        f" ({' '.join(filter(None, ('archived', entity.get('valid_to'))))})"
        if entity["status"] == "archived"
        else ""
    )
    return f"{'You may mean' if entity['guess'] else 'Oh --'} {names[0]}{kind}{ended}."


def _told_apart(entity: dict[str, Any], entities: list[dict[str, Any]]) -> str:
    namesakes = [each for each in entities if each["name"].casefold() == entity["name"].casefold()]
    for field in ("type", "path"):
        if entity.get(field) and len({each.get(field) for each in namesakes}) == len(namesakes) > 1:
            return one_line(f"{entity['name']} ({entity[field]})")
    return one_line(namesakes[0]["name"])
