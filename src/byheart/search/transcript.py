"""L4: a conversation's own words, a page at a time. They outlive the agent's transcript."""

from typing import Any

from byheart.archive import conversations
from byheart.errors import ByheartError
from byheart.model import instant
from byheart.search.history import History

_SHORTEST_PREFIX = 4
_MOST_SUB_AGENTS = 30


def read(
    history: History,
    session_id: str,
    *,
    around: int | None = None,
    offset: int | None = None,
    limit: int = 20,
    start: int = 0,
    most_characters: int | None = None,
) -> dict[str, Any]:
    """A page from ``offset``, or with the message ``around`` in it. Raises ``ByheartError``.

    With ``most_characters``, the page ends where they run out, even within a message; ``start`` goes on from there.
    """
    conversation = find_conversation(history, session_id.strip())
    talk = conversations.find(history.archive, conversation)
    assert talk
    children = [
        each
        for each in conversations.sub_agents(history.archive, talk.agent, talk.session_id)
        if history.origin(each[0])
    ]
    ids = [
        each for each in conversations.message_ids(history.archive, conversation) if each <= history.horizon
    ]
    if around is not None and around not in ids:
        for child, child_id in children:
            if around in conversations.message_ids(history.archive, child):
                return read(
                    history,
                    child_id,
                    around=around,
                    offset=offset,
                    limit=limit,
                    start=start,
                    most_characters=most_characters,
                )
        raise ByheartError(f"That conversation has no message {around}. Search gives both ids.")
    if offset is None:
        offset = 0 if around is None else _page_start(history, ids, ids.index(around), limit, most_characters)
    offset = max(offset + len(ids) if offset < 0 else offset, 0)
    page: list[dict[str, Any]] = []
    room, next_start = most_characters or 1 << 62, 0
    for message in filter(None, map(history.message, ids[offset : offset + limit])):
        text = history.shown(conversation, message)[0 if page else start :]
        if len(text) > room:
            if page:
                break
            text, next_start = text[:room], start + room
        room -= len(text) + 80
        row = {"message_id": message.id, "kind": message.kind, "time": instant(message.time), "text": text}
        page.append(
            row | ({"ok": bool(message.ok), "exit_code": message.exit_code} if message.ok is not None else {})
        )
    following = offset + len(page) - bool(next_start)
    origin = history.origin(conversation)
    return {
        "agent": talk.agent,
        "session_id": talk.session_id,
        "project": history.project_name(origin.uid) if origin else "",
        "title": history.privacy.mask(talk.title),
        "total": len(ids),
        "offset": offset,
        "messages": page,
        "next_offset": following if following < len(ids) else None,
        **({"next_start": next_start} if next_start else {}),
        **({"parent": talk.parent} if talk.parent else {}),
        **({"sub_agents": [each for _, each in children[:_MOST_SUB_AGENTS]]} if children else {}),
    }


def _page_start(history: History, ids: list[int], at: int, limit: int, most_characters: int | None) -> int:
    """Up to half of the page comes before the message."""
    room, first = (most_characters or 1 << 62) // 3, at
    while first > max(at - limit // 2, 0) and (message := history.message(ids[first - 1])):
        if (room := room - len(message.text) - len(message.output)) < 0:
            break
        first -= 1
    return first


def find_conversation(history: History, session_id: str) -> int:
    """A hidden conversation is as unknown as one that never was."""
    found = (
        [
            each
            for each in conversations.with_session_id(history.archive, session_id[:200])
            if history.origin(each[0])
        ]
        if session_id
        else []
    )
    exact = [each for each in found if each[1] == session_id]
    if not exact and len(session_id) >= _SHORTEST_PREFIX and found[1:]:
        raise ByheartError(f"{len(found)} session ids begin like that. Give more of it.")
    if not exact and (len(session_id) < _SHORTEST_PREFIX or not found):
        raise ByheartError(
            "No conversation with that session id is known here. See byheart recent or byheart search."
        )
    return (exact or found)[0][0]
