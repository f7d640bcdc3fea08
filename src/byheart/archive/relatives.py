"""Finding the conversations that have to be looked at together with some others."""

import json
from collections.abc import Collection

from byheart.archive import touches
from byheart.archive.store import Archive

_LISTED = "(SELECT value FROM json_each(:listed))"
# Each of the three has an index that begins with the agent.
_KNOWN_BY = f"""
    WITH known (agent) AS (SELECT value FROM json_each(:agents))
    SELECT id FROM conversation WHERE agent IN known AND session_id IN {_LISTED}
    UNION SELECT id FROM conversation WHERE agent IN known AND parent != '' AND parent IN {_LISTED}
    UNION SELECT id FROM conversation WHERE agent IN known AND forked_from != '' AND forked_from IN {_LISTED}"""
_AGENTS = """
    WITH RECURSIVE found (agent) AS (
        SELECT min(agent) FROM conversation
        UNION ALL SELECT (SELECT min(agent) FROM conversation WHERE agent > found.agent) FROM found WHERE agent NOT NULL)
    SELECT json_group_array(agent) FROM found"""


class Relatives:
    """Parents and sub-agents, forks and their origins, and those that went on from another's transcript."""

    def __init__(self, archive: Archive) -> None:
        self._db = archive.db
        self._continued = touches.continued_from(archive)
        (self._agents,) = self._db.execute(_AGENTS).fetchone()

    def around(self, conversation_ids: Collection[int]) -> set[int]:
        """These conversations with their relatives, however distant."""
        found: set[int] = set()
        new = set(conversation_ids)
        while new:
            found |= new
            new = self._next_of_kin(new) - found
        return found

    def _next_of_kin(self, conversation_ids: set[int]) -> set[int]:
        query = f"SELECT id, session_id, parent, forked_from FROM conversation WHERE id IN {_LISTED}"
        session_ids: set[str] = set()
        for conversation_id, *named in self._db.execute(
            query, {"listed": json.dumps(list(conversation_ids))}
        ):
            session_ids.update(named, self._continued.get(conversation_id, ()))
        session_ids.discard("")
        rows = self._db.execute(_KNOWN_BY, {"agents": self._agents, "listed": json.dumps(list(session_ids))})
        continuing = {one for one, origins in self._continued.items() if not session_ids.isdisjoint(origins)}
        return continuing.union(conversation_id for (conversation_id,) in rows)


def visitors_of(archive: Archive, folders: Collection[str]) -> set[int]:
    """The conversations that were in one of these folders."""
    query = f"SELECT conversation_id FROM visit WHERE folder IN {_LISTED}"
    return {row[0] for row in archive.db.execute(query, {"listed": json.dumps(list(folders))})}
