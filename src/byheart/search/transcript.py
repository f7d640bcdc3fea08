"""A conversation's own words, a page at a time. They outlive the agent's transcript."""

from typing import Any, NamedTuple

from byheart.archive import conversations
from byheart.errors import ByheartError
from byheart.knowledge import hidden_failures
from byheart.model import Conversation, instant
from byheart.search.history import History

_SHORTEST_PREFIX = 4
_LONGEST_SESSION_ID = 200
_MOST_SUB_AGENTS = 30
_UNLIMITED = 1 << 62
_CHARACTERS_FOR_A_MESSAGE = 80  # what it takes in JSON besides its text


class PageMessage(NamedTuple):
    """A message on a page, masked. Its text may be only a part."""

    id: int
    kind: str
    time: str  # in ISO 8601
    text: str
    ok: bool | None  # of a tool call that has a result
    exit_code: int | None
    undone: bool = False

    def as_json(self) -> dict[str, Any]:
        fields: dict[str, Any] = {
            "message_id": self.id,
            "kind": self.kind,
            "time": self.time,
            "text": self.text,
        }
        if self.ok is not None:
            fields |= {"ok": self.ok, "exit_code": self.exit_code}
        if self.undone:
            fields["undone"] = True
        return fields


class Page(NamedTuple):
    """Some messages of a conversation, and how to go on."""

    agent: str
    session_id: str
    project: str
    title: str
    total: int  # messages in the conversation
    offset: int
    messages: list[PageMessage]
    next_offset: int | None  # None on the last page
    next_start: int  # within the message at ``next_offset``, if this page ends in its middle
    parent: str  # of a sub-agent's conversation, if it can be read
    sub_agents: list[str]  # their session ids

    def as_json(self) -> dict[str, Any]:
        fields: dict[str, Any] = {
            "agent": self.agent,
            "session_id": self.session_id,
            "project": self.project,
            "title": self.title,
            "total": self.total,
            "offset": self.offset,
            "messages": [message.as_json() for message in self.messages],
            "next_offset": self.next_offset,
        }
        optional = {"next_start": self.next_start, "parent": self.parent, "sub_agents": self.sub_agents}
        return fields | {key: value for key, value in optional.items() if value}


def read(
    history: History,
    session_id: str,
    *,
    around: int | None = None,
    offset: int | None = None,
    limit: int = 20,
    start: int = 0,
    most_characters: int | None = None,
) -> Page:
    """Read the page that begins at ``offset``, or has the message ``around`` in it. Raises ``ByheartError``.

    With ``most_characters``, the page ends where they run out, even within a message; ``start`` goes on from there.
    """
    session_id = session_id.strip()
    if around is None:
        conversation = _load(history, find_conversation(history, session_id))
    else:
        conversation = _load(history, _holder_of(history, session_id, around))
    message_ids = _readable_ids(history, conversation.id)
    room = most_characters or _UNLIMITED
    if offset is None:
        offset = 0 if around is None else _offset_around(history, message_ids, around, limit, room)
    if offset < 0:
        offset = max(len(message_ids) + offset, 0)
    wanted = message_ids[offset : offset + limit]
    messages, next_start = _fill_page(history, conversation.id, wanted, start, room)
    next_offset = offset + len(messages)
    if next_start:
        next_offset -= 1
    origin = history.origin(conversation.id)
    return Page(
        agent=conversation.agent,
        session_id=conversation.session_id,
        project=history.project_name(origin.uid) if origin else "",
        title=history.privacy.mask(conversation.title),
        total=len(message_ids),
        offset=offset,
        messages=messages,
        next_offset=next_offset if next_offset < len(message_ids) else None,
        next_start=next_start,
        parent=conversation.parent if history.has_session(conversation.agent, conversation.parent) else "",
        sub_agents=list(_sub_agents(history, conversation).values())[:_MOST_SUB_AGENTS],
    )


def find_conversation(history: History, session_id: str) -> int:
    """The id of the conversation whose session id is this, or begins so. Raises ``ByheartError``.

    A hidden conversation is as unknown as one that never was.
    """
    beginning_so = []
    if session_id:
        for conversation, whole in conversations.with_session_id(
            history.archive, session_id[:_LONGEST_SESSION_ID]
        ):
            if not history.origin(conversation):
                continue
            if whole == session_id:
                return conversation
            beginning_so.append(conversation)
    if len(session_id) < _SHORTEST_PREFIX or not beginning_so:
        raise ByheartError(
            "No conversation with that session id is known here. See byheart recent or byheart search."
        )
    if len(beginning_so) > 1:
        raise ByheartError(f"{len(beginning_so)} session ids begin like that. Give more of it.")
    return beginning_so[0]


def _load(history: History, conversation_id: int) -> Conversation:
    conversation = conversations.find(history.archive, conversation_id)
    assert conversation
    return conversation


def _readable_ids(history: History, conversation_id: int) -> list[int]:
    message_ids = conversations.message_ids(history.archive, conversation_id)
    return [message_id for message_id in message_ids if message_id <= history.horizon]


def _sub_agents(history: History, parent: Conversation) -> dict[int, str]:
    """The session ids of the sub-agents' conversations that may be seen, by their ids."""
    children = conversations.sub_agents(history.archive, parent.agent, parent.session_id)
    return {child: session_id for child, session_id in children if history.origin(child)}


def _holder_of(history: History, session_id: str, message_id: int) -> int:
    """The conversation that has a message: the one named, or a sub-agent's at any depth below it.

    The message decides, since two agents may have the same session id. Raises ``ByheartError``.
    """
    holder = 0
    if 0 < message_id <= history.horizon:
        holder = conversations.holder_of(history.archive, message_id)
    if holder and history.origin(holder):
        if any(_is_named_by(whole, session_id) for whole in history.lineage(holder)):
            return holder
    find_conversation(history, session_id)  # it says what is wrong with the session id, if anything is
    raise ByheartError(f"That conversation has no message {message_id}. Search gives both ids.")


def _is_named_by(whole: str, session_id: str) -> bool:
    if len(session_id) < _SHORTEST_PREFIX:
        return whole.strip() == session_id
    return whole.strip().startswith(session_id)


def _offset_around(history: History, message_ids: list[int], around: int, limit: int, room: int) -> int:
    """Where a page begins so that up to half of its messages, and a third of its room, come before ``around``."""
    offset = message_ids.index(around)
    earliest = max(offset - limit // 2, 0)
    room //= 3
    while offset > earliest:
        message = history.message(message_ids[offset - 1])
        if not message:
            break
        room -= len(message.text) + len(message.output)
        if room < 0:
            break
        offset -= 1
    return offset


def _fill_page(
    history: History, conversation_id: int, message_ids: list[int], start: int, room: int
) -> tuple[list[PageMessage], int]:
    """As many of the messages as fit, the first from ``start``; and where that one goes on, if it had to be cut."""
    page: list[PageMessage] = []
    next_start = 0
    for message in filter(None, map(history.message, message_ids)):
        text = history.shown(conversation_id, message)
        if not page:
            text = text[start:]
            if len(text) > room:
                text = text[:room]
                next_start = start + room
        elif len(text) > room:
            break
        room -= len(text) + _CHARACTERS_FOR_A_MESSAGE
        ok, exit_code = hidden_failures.result_of(message) or (None, None)
        time = instant(message.time)
        page.append(PageMessage(message.id, message.kind, time, text, ok, exit_code, bool(message.undone)))
    return page, next_start
