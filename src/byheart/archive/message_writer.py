"""Adding conversations and messages to the archive. Callers pass text that is already redacted."""

import msgspec

from byheart.archive import conversations, touches
from byheart.archive.store import Archive
from byheart.model import CARD_GIVEN, Driver, Kind, Place, Touch, Undone

CALL_KINDS = (Kind.COMMAND, Kind.EDIT, Kind.TOOL)  # the messages that have a result


class _MessageRow(msgspec.Struct, gc=False):
    """A message that is yet to be written. The fields are in the order of ``_INSERT_MESSAGE``."""

    conversation_id: int
    key: int
    kind: str
    time: int
    text: str
    label: str
    ok: bool | None = None
    exit_code: int | None = None
    output: str = ""


_INSERT_MESSAGE = """
    INSERT INTO message (conversation_id, key, kind, time, text, label, ok, exit_code, output)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)
    ON CONFLICT (conversation_id, key) DO UPDATE
    SET text = excluded.text,
        kind = excluded.kind,
        label = iif(kind = excluded.kind AND excluded.label = '', label, excluded.label),
        ok = coalesce(excluded.ok, ok),
        exit_code = coalesce(excluded.exit_code, exit_code),
        output = coalesce(nullif(excluded.output, ''), output)"""


class MessageWriter:
    """Collects messages until ``flush``. One that comes again with the same key is stored once."""

    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._db = archive.db
        # By conversation and key. A tool's result nearly always follows its call closely, and joins it here.
        self._pending: dict[tuple[int, int], _MessageRow] = {}
        self._changed_conversations: set[int] = set()
        # While a file is read from its start: the keys read, for each conversation that was stored before.
        self.keys_read: dict[int, list[int]] = {}
        self._last_old_conversation = 0
        self.new_messages = 0
        self.grown_conversations: set[int] = set()

    def begin_file(self, *, from_start: bool) -> None:
        self.keys_read = {}
        self._last_old_conversation = 0
        if from_start:
            query = "SELECT coalesce(max(id), 0) FROM conversation"
            (self._last_old_conversation,) = self._db.execute(query).fetchone()

    def open(self, agent: str, session_id: str, parent: str, forked_from: str) -> int:
        """The id of a conversation, which is added if it is new."""
        known = self.find(agent, session_id)
        if known is not None and forked_from:  # an earlier release may not have read that
            self._db.execute("UPDATE conversation SET forked_from = ? WHERE id = ?", (forked_from, known))
        if known is not None and known <= self._last_old_conversation:
            self.keys_read.setdefault(known, [])
        if known is not None:
            return known
        query = "INSERT INTO conversation (agent, session_id, parent, forked_from) VALUES (?, ?, ?, ?)"
        return self._db.execute(query, (agent, session_id, parent, forked_from)).lastrowid or 0

    def find(self, agent: str, session_id: str) -> int | None:
        query = "SELECT id FROM conversation WHERE agent = ? AND session_id = ?"
        row = self._db.execute(query, (agent, session_id)).fetchone()
        return row[0] if row else None

    def visit(self, conversation_id: int, place: Place) -> None:
        """Record that a conversation was in a folder. The latest known branch and remote are kept."""
        self._db.execute(
            """INSERT INTO visit (conversation_id, folder, branch, remote) VALUES (?, ?, ?, ?)
               ON CONFLICT (conversation_id, folder) DO UPDATE
               SET branch = coalesce(nullif(excluded.branch, ''), branch),
                   remote = coalesce(nullif(excluded.remote, ''), remote)""",
            (conversation_id, place.folder, place.branch, place.remote),
        )

    def touch(self, conversation_id: int, touched: list[Touch]) -> None:
        touches.add(self._archive, conversation_id, touched)

    def set_driver(self, conversation_id: int, driver: Driver) -> None:
        """Record who gives the prompts. A headless run that a person took up is theirs for good."""
        query = "UPDATE conversation SET driver = :driver WHERE id = :id AND driver NOT IN (:driver, :person)"
        values = {"id": conversation_id, "driver": driver, "person": Driver.PERSON}
        if self._db.execute(query, values).rowcount:
            self._changed_conversations.add(conversation_id)

    def undo(self, conversation_id: int, undone: Undone) -> None:
        """Mark messages as taken back. The digest has them, so it is made again from the start."""
        self.flush()
        marked = self._db.execute(
            """UPDATE message SET undone = 1
               WHERE conversation_id = ? AND time >= ? AND time < ? AND ? IN ('', label) AND NOT undone""",
            (conversation_id, *undone),
        )
        if marked.rowcount:
            conversations.start_digests_anew(self._archive, [conversation_id])

    def set_title(self, conversation_id: int, title: str, by_user: bool) -> None:
        """Name a conversation. An agent's title never replaces the user's."""
        query = "UPDATE conversation SET title = ?, title_by_user = ? WHERE id = ? AND title_by_user <= ?"
        self._db.execute(query, (title, by_user, conversation_id, by_user))

    def add(self, conversation_id: int, key: int, kind: Kind, time: int, text: str, label: str) -> None:
        row = _MessageRow(conversation_id, key, kind.value, time, text, label)
        self._pending.setdefault((conversation_id, key), row)
        if conversation_id in self.keys_read:
            self.keys_read[conversation_id].append(key)

    def add_result(
        self, conversation_id: int, key: int, ok: bool | None, exit_code: int | None, output: str
    ) -> None:
        """Record how a tool call ended. A second report fills in only what the first left open."""
        call = self._pending.get((conversation_id, key))
        if call is None:
            self._add_result_to_written_call(conversation_id, key, ok, exit_code, output)
        elif call.kind in CALL_KINDS:
            if call.ok is None:
                call.ok = ok
            if call.exit_code is None and call.kind == Kind.COMMAND:
                call.exit_code = exit_code
            call.output = call.output or output

    def mark_card_given(self, conversation_id: int) -> None:
        """Record that the conversation's latest prompt came with a card."""
        for row in reversed(self._pending.values()):
            if row.conversation_id == conversation_id and row.kind == Kind.USER:
                row.label = CARD_GIVEN
                return
        self._db.execute(
            """UPDATE message SET label = ?
               WHERE id = (SELECT max(id) FROM message WHERE conversation_id = ? AND kind = 'user')""",
            (CARD_GIVEN, conversation_id),
        )

    def flush(self) -> None:
        """Write what is pending into the open transaction, and mark the digests that it outdates."""
        last_id = self._archive.last_message_id()
        self._db.executemany(_INSERT_MESSAGE, map(msgspec.structs.astuple, self._pending.values()))
        self._changed_conversations.update(row.conversation_id for row in self._pending.values())
        self._pending.clear()
        self._extend_conversations(after=last_id)
        changed = [(conversation_id,) for conversation_id in self._changed_conversations]
        self._db.executemany("UPDATE episode SET current = 0 WHERE conversation_id = ?", changed)
        self._changed_conversations.clear()

    def _add_result_to_written_call(
        self, conversation_id: int, key: int, ok: bool | None, exit_code: int | None, output: str
    ) -> None:
        updated = self._db.execute(
            """UPDATE message SET ok = coalesce(ok, ?), output = coalesce(nullif(output, ''), ?),
                   exit_code = CASE kind WHEN 'command' THEN coalesce(exit_code, ?) END
               WHERE conversation_id = ? AND key = ? AND kind IN ('command', 'edit', 'tool')""",
            (ok, output, exit_code, conversation_id, key),
        )
        if updated.rowcount:
            self._changed_conversations.add(conversation_id)

    def _extend_conversations(self, after: int) -> None:
        """Count the messages with a later id, and stretch their conversations' times over them."""
        # NOT INDEXED makes SQLite read the new rows alone, by their ids.
        grown = self._db.execute(
            """SELECT conversation_id, count(*), coalesce(min(nullif(time, 0)), 0), max(time)
               FROM message NOT INDEXED WHERE id > ? GROUP BY conversation_id""",
            (after,),
        ).fetchall()
        for conversation_id, count, first, last in grown:
            self.new_messages += count
            self.grown_conversations.add(conversation_id)
            self._db.execute(
                """UPDATE conversation
                   SET started = iif(started = 0 OR :first BETWEEN 1 AND started, :first, started),
                       ended = max(ended, :last)
                   WHERE id = :id""",
                {"id": conversation_id, "first": first, "last": last},
            )
