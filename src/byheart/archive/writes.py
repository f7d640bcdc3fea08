"""Noting what is written to the open archive, whichever step writes it."""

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
        self._db.create_function("note_topic", 1, self.topics.add)
        self._db.create_function("note_memory", 1, self.memories.add)
        for table, column in _CONVERSATION_COLUMNS.items():
            self._follow(table, column, "note_conversation")
        self._follow("fact", "topic", "note_topic")
        self._follow("agent_memory", "id", "note_memory")

    def _follow(self, table: str, column: str, function: str) -> None:
        # A temporary trigger belongs to the connection, and leaves nothing in the file.
        for change, row in (("INSERT", "new"), ("UPDATE", "new"), ("DELETE", "old")):
            self._db.execute(
                f"""CREATE TEMP TRIGGER IF NOT EXISTS after_{change}_{table} AFTER {change} ON main.{table}
                    BEGIN SELECT {function}({row}.{column}); END"""
            )
