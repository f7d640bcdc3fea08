"""Conversations and their messages. Callers pass text that is already redacted."""

import json
from collections.abc import Iterator
from itertools import takewhile
from typing import Any, NamedTuple

from byheart.archive.store import Archive
from byheart.model import CARD_GIVEN, Conversation, Kind, Place

_CONVERSATIONS = """SELECT id, agent, session_id, parent, title, started, ended,
                           spoken, episode.time, has_milestones, has_description
                    FROM conversation JOIN episode ON conversation_id = id"""


class StoredMessage(NamedTuple):
    id: int
    kind: str
    time: int
    text: str
    label: str
    ok: bool | None
    exit_code: int | None
    output: str


class MessageWriter:
    """Adds to conversations. Reading a record twice stores it once."""

    def __init__(self, archive: Archive) -> None:
        self._db = archive.db
        # A tool's result nearly always follows its call closely, and joins the row before it is written.
        self._pending: dict[tuple[int, int], list[Any]] = {}
        self._changed: set[int] = set()
        self.added = 0
        self.conversations: set[int] = set()

    def open(self, agent: str, session_id: str, parent: str, forked_from: str) -> int:
        found = self.find(agent, session_id)
        if found is not None:
            return found
        query = "INSERT INTO conversation (agent, session_id, parent, forked_from) VALUES (?, ?, ?, ?)"
        return self._db.execute(query, (agent, session_id, parent, forked_from)).lastrowid or 0

    def find(self, agent: str, session_id: str) -> int | None:
        query = "SELECT id FROM conversation WHERE agent = ? AND session_id = ?"
        row = self._db.execute(query, (agent, session_id)).fetchone()
        return row[0] if row else None

    def visit(self, conversation: int, place: Place) -> None:
        self._db.execute(
            """INSERT INTO visit (conversation_id, folder, branch, remote) VALUES (?, ?, ?, ?)
               ON CONFLICT (conversation_id, folder) DO UPDATE
               SET branch = coalesce(nullif(excluded.branch, ''), branch),
                   remote = coalesce(nullif(excluded.remote, ''), remote)""",
            (conversation, *place),
        )

    def set_title(self, conversation: int, title: str, by_user: bool) -> None:
        query = "UPDATE conversation SET title = ?, title_by_user = ? WHERE id = ? AND title_by_user <= ?"
        self._db.execute(query, (title, by_user, conversation, by_user))

    def add(self, conversation: int, key: int, kind: Kind, time: int, text: str, label: str) -> None:
        row = [conversation, key, kind.value, time, text, label, None, None, ""]
        self._pending.setdefault((conversation, key), row)

    def finish(
        self, conversation: int, key: int, ok: bool | None, exit_code: int | None, output: str
    ) -> None:
        """Record a tool call's result. A second report of it fills in only what the first left open."""
        row = self._pending.get((conversation, key))
        if row is None:
            updated = self._db.execute(
                """UPDATE message SET ok = coalesce(ok, ?), output = coalesce(nullif(output, ''), ?),
                       exit_code = CASE kind WHEN 'command' THEN coalesce(exit_code, ?) END
                   WHERE conversation_id = ? AND key = ? AND kind IN ('command', 'edit', 'tool')""",
                (ok, output, exit_code, conversation, key),
            )
            if updated.rowcount:
                self._changed.add(conversation)
        elif row[2] in ("command", "edit", "tool"):
            row[6] = ok if row[6] is None else row[6]
            row[7] = exit_code if row[7] is None and row[2] == "command" else row[7]
            row[8] = row[8] or output

    def mark_card_given(self, conversation: int) -> None:
        """On the conversation's latest prompt."""
        for row in reversed(self._pending.values()):
            if row[0] == conversation and row[2] == Kind.USER:
                row[5] = CARD_GIVEN
                return
        latest = "SELECT max(id) FROM message WHERE conversation_id = ? AND kind = 'user'"
        self._db.execute(f"UPDATE message SET label = ? WHERE id = ({latest})", (CARD_GIVEN, conversation))

    def flush(self) -> None:
        """Write what is pending, into the open transaction."""
        db = self._db
        (before,) = db.execute("SELECT coalesce(max(id), 0) FROM message").fetchone()
        db.executemany(
            """INSERT INTO message (conversation_id, key, kind, time, text, label, ok, exit_code, output)
               VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)
               ON CONFLICT (conversation_id, key) DO UPDATE
               SET text = excluded.text, label = coalesce(nullif(excluded.label, ''), label), ok = coalesce(excluded.ok, ok),
                   exit_code = coalesce(excluded.exit_code, exit_code),
                   output = coalesce(nullif(excluded.output, ''), output)""",
            self._pending.values(),
        )
        self._changed.update(conversation for conversation, _ in self._pending)
        self._pending.clear()
        grown = db.execute(
            """SELECT conversation_id, count(*), coalesce(min(nullif(time, 0)), 0), max(time)
               FROM message NOT INDEXED WHERE id > ? GROUP BY conversation_id""",
            (before,),
        ).fetchall()
        for conversation, count, first, last in grown:
            self.added += count
            self.conversations.add(conversation)
            db.execute(
                """UPDATE conversation SET ended = max(ended, :last),
                       started = CASE WHEN started = 0 OR :first BETWEEN 1 AND started THEN :first ELSE started END
                   WHERE id = :id""",
                {"id": conversation, "first": first, "last": last},
            )
        db.executemany("UPDATE episode SET current = 0 WHERE conversation_id = ?", zip(self._changed))
        self._changed.clear()


def load(archive: Archive) -> list[Conversation]:
    """Every conversation, oldest first, without its words."""
    places: dict[int, list[Place]] = {}
    for row in archive.db.execute("SELECT conversation_id, folder, branch, remote FROM visit ORDER BY id"):
        places.setdefault(row[0], []).append(Place._make(row[1:]))
    rows = archive.db.execute(f"{_CONVERSATIONS} ORDER BY ended, agent, session_id")
    return [Conversation._make((*row, places.get(row[0], []))) for row in rows]


def find(archive: Archive, conversation_id: int) -> Conversation | None:
    query = "SELECT folder, branch, remote FROM visit WHERE conversation_id = ? ORDER BY id"
    places = list(map(Place._make, archive.db.execute(query, (conversation_id,))))
    row = archive.db.execute(f"{_CONVERSATIONS} WHERE id = ?", (conversation_id,)).fetchone()
    return Conversation._make((*row, places)) if row else None


class Listed(NamedTuple):
    id: int
    agent: str
    session_id: str
    time: int  # of its last real work, else of its last message
    worked: bool


def newest_first(archive: Archive, since: int = 0, until: int = 1 << 62) -> Iterator[Listed]:
    """The conversations that the user had, at least partly in that span."""
    rows = archive.db.execute(
        """SELECT id, agent, session_id, iif(episode.time > 1, episode.time, ended) AS latest, episode.time > 0
           FROM conversation JOIN episode ON conversation_id = id
           WHERE parent = '' AND spoken AND latest >= ? AND started < ? ORDER BY latest DESC, id DESC""",
        (since, until),
    )
    return map(Listed._make, rows)


def visited_folders(archive: Archive) -> list[str]:
    return [folder for (folder,) in archive.db.execute("SELECT DISTINCT folder FROM visit")]


def messages(archive: Archive, conversation: int, after: int = 0) -> Iterator[StoredMessage]:
    """A conversation's messages in the order they were stored, from the one after the id ``after``."""
    rows = archive.db.execute(
        """SELECT id, kind, time, text, label, ok, exit_code, output FROM message
           WHERE id IN (SELECT id FROM message WHERE conversation_id = ? AND id > ?) ORDER BY id""",
        (conversation, after),
    )
    return map(StoredMessage._make, rows)


def message(archive: Archive, message_id: int) -> StoredMessage | None:
    query = "SELECT id, kind, time, text, label, ok, exit_code, output FROM message WHERE id = ?"
    row = archive.db.execute(query, (message_id,)).fetchone()
    return StoredMessage._make(row) if row else None


def message_ids(archive: Archive, conversation: int) -> list[int]:
    return sorted(
        each
        for (each,) in archive.db.execute("SELECT id FROM message WHERE conversation_id = ?", (conversation,))
    )


def prompt_before(archive: Archive, conversation: int, message_id: int) -> str:
    """The start of the user's prompt that began a message's turn."""
    return next(
        (text for _, kind, text in _onwards(archive, conversation, message_id, -1) if kind == Kind.USER), ""
    )


def answer_to(archive: Archive, conversation: int, prompt_id: int) -> int:
    """The id of the agent's last words in the turn that a prompt began; 0 if there are none."""
    turn = takewhile(lambda row: row[1] != Kind.USER, _onwards(archive, conversation, prompt_id + 1, 1))
    return max((message_id for message_id, kind, _ in turn if kind == Kind.ASSISTANT), default=0)


def _onwards(archive: Archive, conversation: int, start: int, step: int) -> Iterator[tuple[int, str, str]]:
    ids = [each for each in message_ids(archive, conversation)[::step] if (each - start) * step >= 0]
    query = "SELECT id, kind, substr(text, 1, 4000) FROM message WHERE id = ?"
    return (archive.db.execute(query, (each,)).fetchone() for each in ids)


def with_session_id(archive: Archive, start: str) -> list[tuple[int, str]]:
    """The conversations whose session id begins so, each with the whole of it."""
    query = "SELECT id, session_id FROM conversation WHERE substr(session_id, 1, ?) = ? ORDER BY id"
    return archive.db.execute(query, (len(start), start)).fetchall()


def sub_agents(archive: Archive, agent: str, session_id: str) -> list[tuple[int, str]]:
    query = "SELECT id, session_id FROM conversation WHERE agent = ? AND parent = ? ORDER BY id"
    return archive.db.execute(query, (agent, session_id)).fetchall()


def during(archive: Archive, since: int, until: int) -> list[tuple[int, str]]:
    """The id and agent of each conversation that was at least partly in that span."""
    query = "SELECT id, agent FROM conversation WHERE ended >= ? AND started < ?"
    return archive.db.execute(query, (since, until)).fetchall()


class PastPrompt(NamedTuple):
    conversation_id: int
    folder: str
    text: str
    card_given: bool
    answered_with: str  # the kind of the agent's first message; empty if there was none


def latest_prompts(archive: Archive, agents: list[str], most: int) -> list[PastPrompt]:
    """The user's latest prompts to ``agents`` (to all, if that is empty), oldest first."""
    rows = archive.db.execute(
        """SELECT c.id, coalesce((SELECT folder FROM visit WHERE conversation_id = c.id ORDER BY id), ''),
                  m.text, m.label = :card,
                  coalesce((SELECT kind FROM message WHERE id = (
                      SELECT min(+id) FROM message WHERE conversation_id = c.id AND id > m.id)), '')
           FROM (SELECT message.id FROM message JOIN conversation c ON c.id = conversation_id
                 WHERE kind = 'user' AND (:agents = '[]' OR agent IN (SELECT value FROM json_each(:agents)))
                 ORDER BY time DESC LIMIT :most) latest
           JOIN message m ON m.id = latest.id JOIN conversation c ON c.id = m.conversation_id
           ORDER BY m.time, m.id""",
        {"card": CARD_GIVEN, "agents": json.dumps(agents), "most": most},
    )
    return list(map(PastPrompt._make, rows))
