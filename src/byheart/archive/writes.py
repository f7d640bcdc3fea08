"""Noting what is written to the open archive, whichever step writes it."""

from byheart.archive import future
from byheart.archive.store import Archive

# By table, the column that says whose row it is.
_CONVERSATION_COLUMNS = {"conversation": "id", "visit": "conversation_id", "episode": "conversation_id"}


class Writes:
    """What has been written since this was made. Writing a message marks its conversation's episode."""

    def __init__(self, archive: Archive) -> None:
        self.conversations: set[int] = set()
        self.topics: set[str] = set()  # of facts
        self.memories: set[int] = set()
        self._db = archive.db
        self._db.create_function("note_conversation", 1, self.conversations.add)
        self._db.create_function("note_fact", 2, self._note_fact)
        self._db.create_function("note_memory", 1, self.memories.add)
        for table, column in _CONVERSATION_COLUMNS.items():
            self._follow(table, f"note_conversation(ROW.{column})")
        self._follow("fact", "note_fact(ROW.topic, ROW.key)")
        self._follow("agent_memory", "note_memory(ROW.id)")

    def _note_fact(self, topic: str, key: str) -> None:
        if topic == future.TOPIC:  # it is when a conversation is taken to have ended
            self.conversations.add(int(key))
        else:
            self.topics.add(topic)

    def _follow(self, table: str, call: str) -> None:
        # A temporary trigger belongs to the connection, and leaves nothing in the file.
        for change, row in (("INSERT", "new"), ("UPDATE", "new"), ("DELETE", "old")):
            self._db.execute(
                f"""CREATE TEMP TRIGGER IF NOT EXISTS after_{change}_{table} AFTER {change} ON main.{table}
                    BEGIN SELECT {call.replace("ROW", row)}; END"""
            )
