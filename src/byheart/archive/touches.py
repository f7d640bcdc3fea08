"""What the archive keeps of the files and folders that conversations touched, for their verdicts.

The messages name most of them. A path is stored here once it has mattered to a verdict, so that the verdict holds
when a link to it has gone, or the message has been shortened or has expired.
"""

import json
from collections.abc import Collection, Iterable, Iterator

from byheart.archive.store import Archive
from byheart.model import Contact, Touch


def add(archive: Archive, conversation_id: int, touches: Iterable[Touch]) -> None:
    rows = [(conversation_id, touch.path, touch.how.value) for touch in touches]
    archive.db.executemany("INSERT OR IGNORE INTO touch (conversation_id, path, how) VALUES (?, ?, ?)", rows)


def load(archive: Archive, conversation_ids: Collection[int]) -> dict[int, list[Touch]]:
    """By conversation id, in the order in which they were found."""
    query = """SELECT conversation_id, path, how FROM touch
               WHERE conversation_id IN (SELECT value FROM json_each(?)) ORDER BY id"""
    touches: dict[int, list[Touch]] = {}
    for conversation_id, path, how in archive.db.execute(query, (json.dumps(list(conversation_ids)),)):
        touches.setdefault(conversation_id, []).append(Touch(Contact(how), path))
    return touches


def continued_from(archive: Archive) -> dict[int, list[str]]:
    """By conversation id, the session ids of the transcripts that it was pointed to."""
    origins: dict[int, list[str]] = {}
    query = "SELECT conversation_id, path FROM touch WHERE how = ?"
    for conversation_id, session_id in archive.db.execute(query, (Contact.CONTINUED.value,)):
        origins.setdefault(conversation_id, []).append(session_id)
    return origins


def visited_folders(archive: Archive, conversation_id: int) -> list[str]:
    query = "SELECT folder FROM visit WHERE conversation_id = ? ORDER BY id"
    return [folder for (folder,) in archive.db.execute(query, (conversation_id,))]


def changes_of_folder(archive: Archive, conversation_id: int, until: int) -> list[str]:
    """The last few commands up to this message that may have changed the shell's folder, oldest first."""
    query = """SELECT text FROM message
               WHERE conversation_id = ? AND +id <= ? AND kind = 'command' AND text LIKE '%cd %'
               ORDER BY id DESC LIMIT 5"""
    return [line for (line,) in archive.db.execute(query, (conversation_id, until))][::-1]


def grown_since(archive: Archive, message_id: int) -> Iterator[tuple[int, int]]:
    """The conversations with later messages, each with the id of the last prompt that it had until then."""
    return archive.db.execute(
        """SELECT grown.id, coalesce((SELECT max(id) FROM message
                                      WHERE conversation_id = grown.id AND kind = 'user' AND id <= :id), 0)
           FROM (SELECT DISTINCT conversation_id AS id FROM message NOT INDEXED WHERE id > :id) grown""",
        {"id": message_id},
    )
