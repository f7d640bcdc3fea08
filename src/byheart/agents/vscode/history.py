"""VS Code's chats. Each is a list of requests with their replies, in a log of changes or, earlier, in one document.

A later line of the log may change any earlier request, so a file is always read whole.
"""

import os
from collections.abc import Iterator
from typing import Any

from byheart.agents.formats import replies
from byheart.agents.formats.attachments import attached
from byheart.agents.formats.records import document, field, mapping, mappings, milliseconds, text_in
from byheart.agents.reading import BadLine, UnknownFormat
from byheart.agents.vscode import workspaces
from byheart.agents.vscode.dialect import is_notification
from byheart.agents.vscode.mutation_log import Replay
from byheart.agents.vscode.reply import Reply, metadata_of, parts_of
from byheart.agents.vscode.uris import path_of, paths_within
from byheart.cards.frame import CLOSE, holds_cards
from byheart.files import read_bytes
from byheart.model import CardGiven, Event, Kind, Message, Opened, Place, Title, Undone

_VERSIONS = (None, 1, 2, 3)
_MAX_LOG_BYTES = 256 * 1024 * 1024
_PENDING, _CANCELLED, _NEEDS_INPUT = 0, 2, 4  # of a reply's states
_LONGEST_REPLY = 7 * 24 * 3600 * 1000  # milliseconds
_HOOKS_CONTEXT = "Additional instructions from hooks:"


def read(path: str) -> Iterator[Event]:
    """Read a whole chat. If some of its lines are bad, it raises ``BadLine`` after all the rest."""
    if not path.endswith(".jsonl"):
        yield from _Chat(path, document(path)).events()
        return
    log = Replay(read_bytes(path, _MAX_LOG_BYTES))
    if log.chat:
        yield from _Chat(path, log.chat, log).events()
    if log.bad_lines:
        raise BadLine(f"{log.bad_lines:,} of its lines had to be skipped; the rest was read")


class _Chat:
    def __init__(self, path: str, chat: object, log: Replay | None = None) -> None:
        if not isinstance(chat, dict) or not isinstance(chat.get("requests"), list):
            raise UnknownFormat("it has no list of requests")
        if chat.get("version") not in _VERSIONS:
            raise UnknownFormat(f"version {chat['version']}")
        self._path = path
        self._chat = chat
        self._log = log
        # Then a request that is missing may be in a bad line, and one that hasn't ended may have its end in one.
        self._is_damaged = bool(log and log.bad_lines)
        self._id = field(chat, "sessionId") or os.path.splitext(os.path.basename(path))[0]
        self._requests = [request for request in mappings(chat["requests"]) if "message" in request]
        self._latest = 1  # the time of the latest message; nothing can have been stored before this

    def events(self) -> Iterator[Event]:
        kept = [request for request in self._requests if not _is_undone(request)]
        yield Opened(self._id, forked_from=self._origin())
        if kept:
            roots = workspaces.folders_of(self._path) or self._folder_of_links()
            folder = roots[0] if roots else ""
            # The model is shown every root. The first comes again, as paths are relative to the latest.
            yield from map(Place, [*roots, folder])
            for number, request in enumerate(kept):
                yield from self._turn(request, field(request, "requestId") or str(number), folder)
            yield Title(self._id, field(self._chat, "customTitle", "computedTitle"))
        yield from self._undone_at_the_end()

    def _origin(self) -> str:
        """Return the id that the chat's hooks are given, if that isn't its own. A fork goes on with its origin's."""
        for request in reversed(self._requests):
            noted = field(metadata_of(request), "sessionId")
            if noted:
                return "" if noted == self._id else noted
        return ""

    def _folder_of_links(self) -> list[str]:
        """The links in a reply are relative to the window's first folder."""
        for request in self._requests:
            for part in parts_of(request):
                folder = path_of(part.get("baseUri"))
                if folder:
                    return [folder]
        return []

    def _turn(self, request: dict[str, Any], request_id: str, folder: str) -> Iterator[Event]:
        start = milliseconds(request.get("timestamp"))
        if start and not self._is_damaged:
            yield from replies.gap_before(start, self._latest)
        start = start or self._time_for_want_of_one()
        yield from _prompt(request, request_id, start)
        end = _end_of(request, start)
        if self._has_ended(request):
            yield from Reply(request, request_id, start, folder).events(end)
        self._latest = max(self._latest, end)

    def _time_for_want_of_one(self) -> int:
        created = milliseconds(self._chat.get("creationDate"))
        return max(created, self._latest + 1) if created else 0

    def _has_ended(self, request: dict[str, Any]) -> bool:
        """Whether the reply is all there. Half a text would be stored, and later the whole of it beside that."""
        was_left = request is not self._requests[-1] and not self._is_damaged
        if was_left or request.get("result"):
            return True
        state = mapping(request.get("modelState")).get("value")
        if state == _CANCELLED:
            return self._log is not None  # a document says that of a reply that is still going on, too
        return state not in (_PENDING, _NEEDS_INPUT)

    def _undone_at_the_end(self) -> Iterator[Undone]:
        """Mark the last turns if they were taken back. Any others have left a gap before the next prompt."""
        gone = [request for request in self._requests if _is_undone(request)]
        if self._log and not self._is_damaged:
            gone += self._log.removed_requests
        for request in gone:
            start = milliseconds(request.get("timestamp"))
            if start > self._latest:
                yield Undone(start, _end_of(request, start) + 1)


def _is_undone(request: dict[str, Any]) -> bool:
    """An undone request stays in the chat until the next is sent. One that was undone only in part counts still."""
    removal = request.get("shouldBeRemovedOnSend")
    return request.get("isHidden") is True or (bool(removal) and not field(removal, "afterUndoStop"))


def _end_of(request: dict[str, Any], start: int) -> int:
    """Return the time of a reply's last message.

    It isn't "completedAt", which for a reply from an earlier release is when the chat was next opened.
    """
    if not start:
        return 0
    elapsed = mapping(mapping(request.get("result")).get("timings")).get("totalElapsed")
    if not isinstance(elapsed, int | float) or not 0 < elapsed < _LONGEST_REPLY:
        elapsed = 0
    return start + max(int(elapsed), len(parts_of(request)) + 1)


def _prompt(request: dict[str, Any], request_id: str, time: int) -> Iterator[Event]:
    for number, attachment in enumerate(mappings(mapping(request.get("variableData")).get("variables"))):
        if attachment.get("kind") == "terminalCommand" and field(attachment, "command"):
            # The model is shown its output, so the files that it names count as read.
            yield Message(Kind.COMMAND, field(attachment, "command"), time, f"{request_id}/attached/{number}")
        if attachment.get("enabled") is not False:
            sources = [attachment.get(key) for key in ("value", "copiedFrom", "references")]
            yield from attached(paths_within(sources))

    text = field(request, "message") or field(request["message"], "text")
    if not text:
        return
    # A confirmation is the label of a button that the user pressed, such as "Continue".
    if request.get("isSystemInitiated") or request.get("confirmation") or is_notification(text):
        yield Message(Kind.NOTICE, text, time, request_id)
        return
    yield Message(Kind.USER, text, time, request_id)
    _, _, from_hooks = text_in(metadata_of(request).get("renderedUserMessage")).partition(_HOOKS_CONTEXT)
    # The first prompt comes with the start of the conversation too, in a frame of its own.
    if any(map(holds_cards, from_hooks.split(CLOSE))):
        yield CardGiven()
