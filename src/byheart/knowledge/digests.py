"""A conversation in brief, as it is stored. ``ingest.episodes`` fills it in."""

import json
from typing import Any

from byheart.archive import episodes
from byheart.archive.store import Archive
from byheart.model import Command, Conversation, Episode, Quote


class Digest:
    def __init__(self, saved: str) -> None:
        state: dict[str, Any] = json.loads(saved) if saved else {}
        self.spoken: bool = state.get("spoken", False)
        self.time: int = state.get("time", 0)
        self.chatting: bool = state.get("chatting", False)
        self.opening: str = state.get("opening", "")  # the first prompt, even if it was small talk
        self.request: str = state.get("request", "")
        self.last_request: str = state.get("last_request", "")
        self.outcome: str = state.get("outcome", "")
        self.todos: list[str] = state.get("todos", [])
        self.tasks: dict[str, list[Any]] = state.get("tasks", {})
        self.files: list[str] = state.get("files", [])
        self.commits: dict[str, int] = state.get("commits", {})
        self.decisions: dict[str, list[Any]] = state.get("decisions", {})  # by sentence: who, and when
        self.corrections: dict[str, list[Any]] = state.get("corrections", {})
        self.commands: dict[str, list[Any]] = state.get("commands", {})  # by line: ok, and the exit code
        self.readme: list[Any] = state.get("readme", [])
        self.statements: dict[str, list[Any]] = state.get("statements", {})

    def episode(self, conversation: Conversation) -> Episode:
        tasks = [text for text, is_open in self.tasks.values() if is_open and text]
        branches = [place.branch for place in conversation.places if place.branch]
        return Episode(
            agent=conversation.agent,
            session_id=conversation.session_id,
            time=conversation.worked if conversation.worked > 1 else conversation.ended,
            title=conversation.title,
            branch=branches[-1] if branches else "",
            request=self.request or self.opening,
            last_request=self.last_request,
            outcome=self.outcome,
            todos=tuple(dict.fromkeys([*self.todos, *tasks])),
            files=tuple(self.files),
            folder=conversation.places[0].folder if conversation.places else "",
            commits=tuple(self.commits),
            decisions=tuple(Quote(text, *said) for text, said in self.decisions.items()),
            corrections=tuple(Quote(text, *said) for text, said in self.corrections.items()),
            commands=tuple(Command(line, *ending) for line, ending in self.commands.items()),
        )

    def commit_quotes(self) -> list[Quote]:
        return [Quote(subject, "commit", time) for subject, time in self.commits.items()]


def digest_of(archive: Archive, conversation: Conversation) -> Digest:
    return Digest(episodes.digest(archive, conversation.id))
