"""Making the passages of a conversation's turns, each with the context by which it is found too."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from byheart.archive.conversations import StoredMessage
from byheart.knowledge import hidden_failures, small_talk, turning_points
from byheart.knowledge.boilerplate import Boilerplate
from byheart.knowledge.episode_builder import begins_a_turn
from byheart.model import Kind, Label
from byheart.passages import cutting, kinds
from byheart.passages.layout import CONTEXT_MARK
from byheart.passages.standing import says_something, standing_of, warning_of
from byheart.text import error_lines, words

_MOST_PIECES = 60  # of one message
_MOST_PIECES_OF_A_PROMPT = 4  # at each end; between them is what was pasted
_CONTEXT = 400  # characters of a request
_OPENING = 160  # characters of a message
_FEWEST_TERMS = 3
_FEWEST_TERMS_OF_A_TOPIC = 5  # a request with fewer, such as "yes, do that", goes on with the one before
_MOST_FILES = 12
_MOST_ERROR_LINES = 24
_MOST_UNSOLVED = 4
_MOST_MARKS = 100
_TOLD_AFTER_A_FAILURE = 3  # messages

_COMMITS = re.compile(
    r"\b(?:git\b[^\n|;&]{0,80} commit|gh pr (?:create|edit)|glab mr create|jj (?:describe|commit))\b"
)
_MESSAGE = re.compile(
    r"""(?sx) <<-?\s*['"]?(?P<end>\w+)['"]?[^\n]*\n(?P<document>.*?)\n\s*(?P=end)\b
            | (?:\s-[a-z]*m|--message|--title|--body)[ =]*(?:"(?!\$\()(?P<double>(?:[^"\\]|\\.)*)"|'(?P<single>[^']*)')"""
)
_PASTES_AN_ERROR = re.compile(r"(?i)\n.{0,200}(?:err|fail|exception|panic|fatal)|(?:error|exception|fatal): ")
_TRAILER = re.compile(r"(?im)^(?:co-authored-by|signed-off-by|🤖|#+ test plan)")
_MOVES_FILES = re.compile(r"(?:^|[;&] *)(?:git )?(?:rm|mv) +([^;&|\n]+)")


class Draft(NamedTuple):
    """A passage: a span of a message, and its terms."""

    kind: int
    message: int
    start: int
    end: int
    time: int
    own_count: int  # of its terms
    context_count: int
    terms: str  # of both kinds, as the index takes them
    standing: float
    warning: float


class Undrafted(NamedTuple):
    """A conversation's messages after the one with the id ``settled``, and the topic that they go on with."""

    conversation: int
    is_sub_agent: bool
    settled: int
    topic: str
    messages: Iterable[StoredMessage]


class DraftedTurn(NamedTuple):
    """A turn's passages. ``settled`` and ``topic`` are what it takes to draft that turn again."""

    conversation: int
    settled: int
    topic: str
    drafts: list[Draft]


class _Failure(NamedTuple):
    line: str
    terms: set[str]  # and marks


def drafted_turns(
    boilerplate: Boilerplate, only_recalls: Callable[[str], bool], undrafted: Undrafted
) -> Iterator[DraftedTurn]:
    """A job for ``second_core``. The first turn is empty and tells where it began, so there is always one."""
    conversation, is_sub_agent, settled, topic, messages = undrafted
    yield DraftedTurn(conversation, settled, topic, [])
    drafter = Drafter(set(topic.split()), boilerplate, only_recalls, is_sub_agent=is_sub_agent)
    for turn in turns_of(messages):
        topic = " ".join(sorted(drafter.topic))
        yield DraftedTurn(conversation, turn[0].id - 1, topic, list(drafter.drafts(turn)))


def turns_of(messages: Iterable[StoredMessage]) -> Iterator[list[StoredMessage]]:
    turn: list[StoredMessage] = []
    for message in messages:
        if turn and begins_a_turn(message):
            yield turn
            turn = []
        turn.append(message)
    if turn:
        yield turn


class Drafter:
    """Drafts one conversation's turns, in order. ``topic`` has the terms of its latest request that had a subject."""

    def __init__(
        self,
        topic: set[str],
        boilerplate: Boilerplate,
        only_recalls: Callable[[str], bool],
        *,
        is_sub_agent: bool,
    ) -> None:
        self.topic = topic
        self._boilerplate = boilerplate
        self._only_recalls = only_recalls
        self._is_sub_agent = is_sub_agent
        self._request: set[str] = set()
        self._pasted: set[str] = set()  # the marks of the errors in the request
        self._failure: set[str] = set()  # the terms and marks of the latest one
        self._unsolved: list[_Failure] = []  # the latest of the turn, newest first
        self._errors: set[str] = set()  # the marks of all its failures
        self._told_since_failure = 0
        self._files: set[str] = set()

    def drafts(self, turn: list[StoredMessage]) -> Iterator[Draft]:
        if self._is_an_echo(turn):
            return
        self._request = self.topic
        self._pasted, self._failure, self._errors = set(), set(), set()
        self._unsolved = []
        self._files = _terms_of_files(turn)
        closing = _closing_of(turn)
        before = ""  # what the agent last said or did, which the user may be replying to
        for message in turn:
            if message.kind == Kind.USER:
                yield from self._users(message, before)
            elif message.kind == Kind.DELEGATION and self._is_sub_agent:
                self._set_request(message.text)
            elif message.kind == Kind.ASSISTANT:
                yield from self._agents(message, is_closing=message is closing)
            elif message.kind == Kind.COMMAND:
                yield from self._commands(message)
            elif message.kind == Kind.SUMMARY:
                yield from _cut(kinds.SUMMARY, message, set())
            elif message.label == Label.REPORT:
                yield from _cut(kinds.REPORT, message, set())
            if message.kind in (Kind.ASSISTANT, Kind.COMMAND, Kind.EDIT):
                before = message.text

    def _is_an_echo(self, turn: list[StoredMessage]) -> bool:
        """Whether it is a question to this memory, whose answer was made from it."""
        if turn[0].kind != Kind.USER or not self._only_recalls(turn[0].text):
            return False
        calls = [one for one in turn if one.kind in (Kind.COMMAND, Kind.EDIT, Kind.TOOL)]
        return all("byheart" in call.label + call.text[:100] for call in calls)

    def _set_request(self, text: str) -> None:
        own = words.terms_of(text[:_CONTEXT])
        if len(own) >= _FEWEST_TERMS_OF_A_TOPIC:
            self._request = self.topic = own
        else:
            self._request = self.topic | own

    def _users(self, message: StoredMessage, before: str) -> Iterator[Draft]:
        if message.label in (Label.ANSWER, Label.REFUSAL):
            replied_to = words.terms_of(before[:_CONTEXT])
            yield from _cut(kinds.OBJECTION, message, replied_to, fewest_terms=1)
            self._request = self._request | words.terms_of(message.text[:_CONTEXT])
            return
        own = self._boilerplate.split(message.text.strip()).own
        if not own or small_talk.is_small_talk(own):
            return
        earlier_topic = self.topic
        self._set_request(own)
        if _PASTES_AN_ERROR.search(own, 0, 20_000):
            self._pasted = _marks_of_errors(own)
        start = message.text.find(own)
        kind = kinds.ASKED if own.endswith(("?", "？")) else kinds.SAID
        if turning_points.users_corrections(own, opening=not earlier_topic):
            kind = kinds.OBJECTION
        drafts = list(_cut(kind, message, self._request, start, start + len(own)))
        del drafts[_MOST_PIECES_OF_A_PROMPT:-_MOST_PIECES_OF_A_PROMPT]
        yield from drafts

    def _agents(self, message: StoredMessage, *, is_closing: bool) -> Iterator[Draft]:
        if message.label == Label.APPROVED_PLAN:
            self._set_request(message.text)
            yield from _cut(kinds.PLAN, message, set())
        elif message.label == Label.PLAN:
            yield from _cut(kinds.PLAN, message, self._request)
        elif is_closing:
            kind = kinds.REPORT if self._is_sub_agent else kinds.CLOSING
            yield from _cut(
                kind,
                message,
                self._request | self._pasted | self._files | self._after_a_failure() | self._errors,
            )
        elif message.label != Label.QUESTION and says_something(message.text):
            yield from _cut(kinds.NARRATION, message, self._request | self._pasted | self._after_a_failure())

    def _after_a_failure(self) -> set[str]:
        self._told_since_failure += 1
        return self._failure if self._told_since_failure <= _TOLD_AFTER_A_FAILURE else set()

    def _commands(self, call: StoredMessage) -> Iterator[Draft]:
        result = hidden_failures.result_of(call)
        if result and not result.ok:
            if call.output and not call.output.startswith("The user "):
                self._note_failure(call)
            return
        commits = _COMMITS.search(call.text)
        if commits:
            context = self._request | self._pasted | self._files
            spans = _spans_of_message(call.text, commits.end())
            title = words.terms_of(call.text[slice(*spans[0])][:_OPENING]) if spans else set()
            for span in spans:
                yield from _cut(kinds.COMMIT, call, context | title, *span)
        solved = [failure for failure in self._unsolved if _is_a_second_try(call.text, failure.line)]
        if solved and not commits:
            self._unsolved = [failure for failure in self._unsolved if failure not in solved]
            context = set().union(*(failure.terms for failure in solved))
            yield from _cut(kinds.REMEDY, call, context, 0, min(len(call.text), _OPENING), fewest_terms=1)

    def _note_failure(self, call: StoredMessage) -> None:
        output = error_lines.without_colours(call.output)
        reported = [output[line.start : line.end] for line in error_lines.find(output)]
        telling = " ".join(words.fixed_words("\n".join(reported[:3] or [output[-_CONTEXT:]])[:_CONTEXT]))
        marks = _marks_of_errors(output)
        self._failure = words.terms_of(telling) | marks
        self._unsolved = [_Failure(call.text, self._failure), *self._unsolved][:_MOST_UNSOLVED]
        if len(self._errors) < _MOST_MARKS:
            self._errors |= marks
        self._told_since_failure = 0


def drafts_of_document(kind: int, text: str, time: int) -> Iterator[Draft]:
    """The passages of a note or a memory file."""
    return _cut(kind, StoredMessage(0, "", time, text, "", None, None, ""), set(), fewest_terms=1)


def _cut(
    kind: int,
    message: StoredMessage,
    context: set[str],
    start: int = 0,
    end: int | None = None,
    fewest_terms: int = _FEWEST_TERMS,
) -> Iterator[Draft]:
    text = message.text
    opening = words.terms_of(text[start : start + _OPENING]) if kind != kinds.SUMMARY else set()
    for number, piece in enumerate(islice(cutting.pieces(text, start, end), _MOST_PIECES)):
        said = text[piece.start : piece.end]
        own = words.terms_of(said)
        if len(own) >= fewest_terms:
            around = (context | opening | words.terms_of(piece.heading)) - own
            # A summary opens with the same words each time, and each part of a note stands for itself.
            is_opening = (number == 0 and kind != kinds.SUMMARY) or not message.id
            standing = standing_of(kind, said, own, is_opening=is_opening)
            yield Draft(
                kind,
                message.id,
                piece.start,
                piece.end,
                message.time,
                len(own),
                len(around),
                _as_indexed(own, around),
                standing,
                warning_of(kind, said),
            )


def _as_indexed(own: set[str], context: set[str]) -> str:
    marked = f"{CONTEXT_MARK} ".join(context) + CONTEXT_MARK if context else ""
    return f"{' '.join(own)} {marked}"


def _closing_of(turn: list[StoredMessage]) -> StoredMessage | None:
    """The agent's last words, unless it went on working after them and was interrupted."""
    for message in reversed(turn):
        if message.kind == Kind.ASSISTANT and not message.label:
            return message
        if message.kind in (Kind.COMMAND, Kind.EDIT) or (message.kind == Kind.TOOL and message.text):
            break
    return None


def _terms_of_files(turn: list[StoredMessage]) -> set[str]:
    """The marks and names of the files that a turn changed, if they are few enough for its words to be about them."""
    paths = []
    for message in turn:
        if message.kind == Kind.EDIT and message.ok != 0:
            paths += message.text.split("\n")
        elif message.kind == Kind.COMMAND and ("rm " in message.text or "mv " in message.text):
            paths += [
                word.strip("'\"")
                for found in _MOVES_FILES.findall(message.text[:1000])
                for word in found.split()
            ]
    found: set[str] = set()
    for path in [path for path in dict.fromkeys(paths) if "." in path][:_MOST_FILES]:
        found.update(words.file_marks(path))
        found |= words.terms_of(re.split(r"[/\\]", path)[-1].partition(".")[0])
    return found


def _marks_of_errors(output: str) -> set[str]:
    """Two marks for each line, as it may be pasted without its start or without its end."""
    reported = [output[line.start : line.end] for line in error_lines.find(output[:20_000])]
    lines = [line for line in output[:20_000].split("\n") if line.strip()]
    half = _MOST_ERROR_LINES // 2
    found: set[str] = set()
    for line in {*reported[:half], *lines[:half], *lines[-half:]}:
        marks = words.error_marks(line[:300])
        found.update(marks[:1], marks[-1:])
    return found


def _spans_of_message(line: str, after: int) -> list[tuple[int, int]]:
    """Where a command line has the title and the body of its commit or pull request, without the trailers."""
    spans = []
    for found in _MESSAGE.finditer(line, after, after + 20_000):
        start, end = found.span(
            next(name for name in ("document", "double", "single") if found[name] is not None)
        )
        trailer = _TRAILER.search(line[start:end])
        spans.append((start, start + trailer.start() if trailer else end))
    return spans


def _is_a_second_try(line: str, failed_line: str) -> bool:
    """Whether a command does what the failed one was to do, in another way."""
    own, failed = set(line[:_CONTEXT].split()), set(failed_line[:_CONTEXT].split())
    return own != failed and 2 * len(own & failed) >= min(len(own), len(failed)) and len(own & failed) > 1
