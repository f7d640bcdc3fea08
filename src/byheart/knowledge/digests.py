"""A conversation in brief, as it is stored. ``episode_builder`` fills it in.

The hook reads digests when it recalls something, so this uses only the standard library.
"""

import json
from typing import Any, NamedTuple

from byheart.archive import conversations
from byheart.archive.store import Archive
from byheart.knowledge.headlines import Origin
from byheart.knowledge.parts import with_turn
from byheart.knowledge.work import Work
from byheart.model import Command, Conversation, Episode, LeftKind, Quote
from byheart.text.topics import topic_terms


class DamagedDigest(Exception):
    """A stored digest can't be read. It can be made again from the messages."""


# These records are stored as JSON arrays, so their fields keep their order.


class Task(NamedTuple):
    text: str
    is_open: bool


class Said(NamedTuple):
    """Who said a sentence, and when."""

    speaker: str  # "user" or "assistant"
    time: int


class CommandResult(NamedTuple):
    ok: bool
    exit_code: int | None


class Readme(NamedTuple):
    """The start of the project's README, as a tool showed it."""

    text: str
    time: int


class Statement(NamedTuple):
    """A sentence that says what something is."""

    sentence: str
    speaker: str
    time: int


class Digest:
    """What is kept of one conversation. It is stored as a JSON object of the attributes that aren't empty."""

    def __init__(self) -> None:
        self.spoken = False  # the user said something
        self.typed = False  # and some of it came from no template
        self.made_changes = False  # by a commit, or by a command that writes a file
        self.time = 0  # of the last real work: 0 if there was none, and 1 if its time is unknown
        self.chatting = False  # the latest turn is small talk, or a question put to this memory
        self.opening = ""  # the first prompt, even if it was small talk
        self.request = ""  # the first prompt that asked for work
        self.last_request = ""  # if there was a later one
        self.outcome = ""  # the latest answer to a request
        self.todos: list[str] = []  # the open items of the latest list
        self.tasks: dict[str, Task] = {}  # by id
        self.files: list[str] = []  # that were edited
        self.commits: dict[str, int] = {}  # each one's time, by subject
        self.decisions: dict[str, Said] = {}  # by sentence
        self.corrections: dict[str, Said] = {}
        self.commands: dict[str, CommandResult] = {}  # by command line
        self.readme: Readme | None = None
        self.statements: dict[str, Statement] = {}  # by the name key of their subject
        self.parts: list[Work] = []  # oldest first, without the last turn
        self.last_turn = Work()  # it is kept apart, because it is read again when more of it arrives

    def to_stored(self) -> str:
        work = {"parts": [part.to_stored() for part in self.parts], "last_turn": self.last_turn.to_stored()}
        return json.dumps({name: value for name, value in (vars(self) | work).items() if value})

    @classmethod
    def from_stored(cls, text: str) -> "Digest":
        """Raises ``DamagedDigest``."""
        digest = cls()
        try:
            digest._restore(json.loads(text))
        except (ValueError, TypeError, AttributeError) as error:
            raise DamagedDigest from error
        return digest

    def _restore(self, stored: dict[str, Any]) -> None:
        self.spoken = _field(stored, "spoken", bool)
        self.typed = _field(stored, "typed", bool)
        self.made_changes = _field(stored, "made_changes", bool)
        self.time = _field(stored, "time", int)
        self.chatting = _field(stored, "chatting", bool)
        self.opening = _field(stored, "opening", str)
        self.request = _field(stored, "request", str)
        self.last_request = _field(stored, "last_request", str)
        self.outcome = _field(stored, "outcome", str)
        self.todos = _field(stored, "todos", list)
        self.tasks = _records(stored, "tasks", Task)
        self.files = _field(stored, "files", list)
        self.commits = _field(stored, "commits", dict)
        self.decisions = _records(stored, "decisions", Said)
        self.corrections = _records(stored, "corrections", Said)
        self.commands = _records(stored, "commands", CommandResult)
        if "readme" in stored:
            self.readme = Readme._make(stored["readme"])
        self.statements = _records(stored, "statements", Statement)
        self.parts = [Work.from_stored(part) for part in _field(stored, "parts", list)]
        self.last_turn = Work.from_stored(_field(stored, "last_turn", dict))

    def all_parts(self) -> list[Work]:
        return with_turn(list(self.parts), self.last_turn)

    def open_todos(self) -> list[str]:
        open_tasks = [task.text for task in self.tasks.values() if task.is_open and task.text]
        return list(dict.fromkeys(self.todos + open_tasks))

    def episode(self, conversation: Conversation) -> Episode:
        parts = self.all_parts()
        branches = [place.branch for place in conversation.places if place.branch]
        commands = [Command(line, result.ok, result.exit_code) for line, result in self.commands.items()]
        return Episode(
            agent=conversation.agent,
            session_id=conversation.session_id,
            time=conversation.worked if conversation.worked > 1 else conversation.ended,
            title=conversation.title or _written_title(parts),
            branch=branches[-1] if branches else "",
            request=self.request or self.opening,
            last_request=self._last_request(parts),
            outcome=self._outcome(parts),
            todos=tuple(self.open_todos()),
            files=tuple(self.files),
            folder=conversation.first_folder,
            commits=tuple(self.commits),
            decisions=_quotes(self.decisions),
            corrections=_quotes(self.corrections),
            commands=tuple(commands),
        )

    def _last_request(self, parts: list[Work]) -> str:
        """The last that has a subject, which "commit and push" hasn't."""
        if not self.last_request or topic_terms(self.last_request):
            return self.last_request
        requests = [request for part in parts for request in part.texts(Origin.REQUEST)]
        return (
            requests[-1] if requests and requests[-1][:40] not in self.request and len(requests) > 1 else ""
        )

    def _outcome(self, parts: list[Work]) -> str:
        """What was done says more than that it has been committed."""
        turn = self.last_turn
        only_delivers = (turn.committed or turn.pull_requests) and not (turn.changed and turn.result)
        says_what_is_left = any(item.kind == LeftKind.SAID for item in turn.left)
        result = parts[-1].result if parts else None
        if only_delivers and not says_what_is_left and result and result != turn.result:
            return result.text
        return self.outcome

    def end_by(self, end: int) -> None:
        """Move what is dated after ``end`` back to it."""
        self.commits = {subject: min(time, end) for subject, time in self.commits.items()}
        self.decisions = _ending_by(self.decisions, end)
        self.corrections = _ending_by(self.corrections, end)
        self.statements = _ending_by(self.statements, end)
        if self.readme:
            self.readme = self.readme._replace(time=min(self.readme.time, end))


def load_digest(archive: Archive, conversation: Conversation) -> Digest:
    """A conversation's digest, for the refresh, which can make it again. Raises ``DamagedDigest``."""
    digest = Digest.from_stored(conversations.stored_digest(archive, conversation.id))
    if digest.time > conversation.worked:  # it is dated in the future
        digest.end_by(conversation.ended)
    return digest


def digest_of(archive: Archive, conversation: Conversation) -> Digest:
    """A conversation's digest, for a reader. A damaged one is empty, so the conversation can still be listed."""
    try:
        return load_digest(archive, conversation)
    except DamagedDigest:
        return Digest()


def _written_title(parts: list[Work]) -> str:
    """The title of the largest part's pull request, or the heading of its plan."""
    largest = max(parts, key=lambda part: part.size, default=Work())
    titles = largest.texts(Origin.PLAN) + [pull.title for pull in largest.pull_requests if pull.title]
    return titles[-1] if titles else ""


def _field(stored: dict[str, Any], name: str, field_type: type) -> Any:
    value = stored.get(name) or field_type()
    if not isinstance(value, field_type):
        raise TypeError(f"{name} is no {field_type.__name__}")
    return value


def _records(stored: dict[str, Any], name: str, record_type: Any) -> dict[str, Any]:
    return {key: record_type._make(fields) for key, fields in stored.get(name, {}).items()}


def _ending_by(records: dict[str, Any], end: int) -> dict[str, Any]:
    return {key: record._replace(time=min(record.time, end)) for key, record in records.items()}


def _quotes(sentences: dict[str, Said]) -> tuple[Quote, ...]:
    return tuple(Quote(sentence, said.speaker, said.time) for sentence, said in sentences.items())
