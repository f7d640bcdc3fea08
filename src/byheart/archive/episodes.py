"""The stored digest of each conversation. What a digest holds is ``ingest.episodes``' business."""

import json
from typing import NamedTuple

from byheart.archive.store import Archive


class StoredEpisode(NamedTuple):
    conversation_id: int
    version: int
    last_message_id: int
    spoken: bool
    time: int
    has_milestones: bool
    has_description: bool
    digest: str


class Outdated(NamedTuple):
    conversation_id: int
    folder: str
    digest: str  # empty if it has to be made from the start
    last_message_id: int


def outdated(archive: Archive, version: int) -> list[Outdated]:
    rows = archive.db.execute(
        """SELECT c.id,
                  coalesce((SELECT folder FROM visit WHERE conversation_id = c.id ORDER BY id), ''),
                  CASE WHEN version = :version THEN digest ELSE '' END,
                  CASE WHEN version = :version THEN last_message_id ELSE 0 END
           FROM conversation c LEFT JOIN episode ON conversation_id = c.id
           WHERE current IS NOT 1 OR version != :version""",
        {"version": version},
    )
    return list(map(Outdated._make, rows))


def save(archive: Archive, episode: StoredEpisode) -> None:
    archive.db.execute("REPLACE INTO episode VALUES (?, 1, ?, ?, ?, ?, ?, ?, ?)", episode)


def digest(archive: Archive, conversation_id: int) -> str:
    query = "SELECT digest FROM episode WHERE conversation_id = ?"
    text: str = archive.db.execute(query, (conversation_id,)).fetchone()[0]
    return text


def edited_files(archive: Archive) -> dict[int, list[str]]:
    query = "SELECT conversation_id, json_extract(digest, '$.files') FROM episode WHERE has_milestones"
    return {conversation: json.loads(files) for conversation, files in archive.db.execute(query) if files}
