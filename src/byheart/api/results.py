"""What a program gets back from recognition and search."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from byheart.api.hydration import Hydration
from byheart.index.details import EntityDetails
from byheart.model import Episode, Quote, Thread, instant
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
    undone: bool = False  # its turn was rewound, or it is a plan that was refused

    @classmethod
    def of(cls, passage: "Passage") -> "Hit":
        return cls(
            agent=passage.agent,
            session_id=passage.session_id,
            project=passage.project,
            time=instant(passage.time),
            text=passage.text,
            score=round(passage.score, 3),
            kind=passage.kind,
            message_id=passage.message or None,
            source=passage.source,
            undone=passage.undone,
        )


def episode_json(episode: Episode) -> dict[str, Any]:
    return episode._asdict() | {
        "time": instant(episode.time),
        "decisions": [_quote_json(quote) for quote in episode.decisions],
        "corrections": [_quote_json(quote) for quote in episode.corrections],
        "commands": [command._asdict() for command in episode.commands],
    }


def thread_json(thread: Thread) -> dict[str, Any]:
    return {
        "project": thread.project,
        "title": thread.title,
        "state": thread.state,
        "basis": thread.basis,
        "started": instant(thread.started),
        "time": instant(thread.time),
        "agents": list(thread.agents),
        "sessions": list(thread.sessions),
        "branch": thread.branch,
        "pull_request": thread.pull_request or None,
        "result": thread.result.text if thread.result else "",
        "left": [{"kind": item.kind, "text": item.text, "time": instant(item.time)} for item in thread.left],
        "steps": [step.title for step in thread.steps],
        "files": list(thread.files),
    }


def _quote_json(quote: Quote) -> dict[str, str]:
    return {"text": quote.text, "by": quote.source, "time": instant(quote.time)}


def described(match: Match) -> dict[str, Any]:
    """The matched entity in JSON, with how it was matched."""
    entity = match.card.details.as_json()
    entity.update(matched=match.words, reason=match.reason, confidence=match.confidence, guess=match.guess)
    if match.formerly:
        entity["formerly"] = match.formerly
    return entity


def sentence(matches: list[Match]) -> str:
    """The sentence that says at once what was recognised; empty if nothing was."""
    entities = [match.card.details for match in matches]
    names = list(dict.fromkeys(_distinct_name(entity, entities) for entity in entities))
    if not names:
        return ""
    if len(names) == 2:
        return f"You're asking about {names[0]} and {names[1]} -- I have both."
    if len(names) > 2:
        return f"You're asking about {', '.join(names[:-1])}, and {names[-1]} -- I have all of those."
    entity = entities[0]
    text = f"You may mean {names[0]}" if matches[0].guess else f"Oh -- {names[0]}"
    if entity.type:
        text += f", the {one_line(entity.type)}"
    if entity.status == "archived":
        text += f" (archived {entity.valid_to})" if entity.valid_to else " (archived)"
    return f"{text}."


def _distinct_name(entity: EntityDetails, entities: list[EntityDetails]) -> str:
    """The entity's name, with its type or its path if that tells it from its namesakes."""
    namesakes = [other for other in entities if other.name.casefold() == entity.name.casefold()]
    if len(namesakes) > 1:
        if entity.type and len({other.type for other in namesakes}) == len(namesakes):
            return one_line(f"{entity.name} ({entity.type})")
        if entity.path and len({other.path for other in namesakes}) == len(namesakes):
            return one_line(f"{entity.name} ({entity.path})")
    return one_line(namesakes[0].name)
