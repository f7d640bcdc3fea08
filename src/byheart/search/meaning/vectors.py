"""The archive's prose as int8 vectors, made newest first. Each batch commits, so the work can stop at any time."""

import os
import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress

from byheart.archive import store
from byheart.archive.store import Archive
from byheart.locations import Locations, read_only_uri
from byheart.locks import Lock
from byheart.search.meaning import model

_SCHEMA = """
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS origin (model TEXT NOT NULL, message INTEGER NOT NULL, key INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS done (last INTEGER NOT NULL);  -- no message up to this id is missing
CREATE TABLE IF NOT EXISTS vector (id INTEGER PRIMARY KEY, message INTEGER NOT NULL UNIQUE, bytes BLOB NOT NULL);
"""
_PROSE = "kind IN ('user', 'assistant', 'summary', 'delegation') AND length(text) >= 12"
_CHUNK, _MOST_CHUNKS = 900, 8
_BATCH = 32


def progress(locations: Locations) -> tuple[int, int]:
    """How many messages have vectors, and how many are to have them."""
    with store.reading(locations) as archive:
        (total,) = archive.db.execute(f"SELECT count(*) FROM message WHERE {_PROSE}").fetchone()
    with suppress(sqlite3.Error), closing(sqlite3.connect(read_only_uri(locations.vectors), uri=True)) as db:
        if made_by(db) == (model.installed(locations.model) or {}).get("id"):
            return db.execute("SELECT count(*) FROM vector").fetchone()[0], total
    return 0, total


def made_by(db: sqlite3.Connection) -> str:
    return "".join(each for (each,) in db.execute("SELECT model FROM origin"))


def discard(locations: Locations) -> None:
    for suffix in ("", "-wal", "-shm"):
        with suppress(FileNotFoundError):
            os.unlink(locations.vectors + suffix)


def build(locations: Locations, report: Callable[[str, int, int], None] | None = None) -> None:
    """Encode what is missing. Without ``report`` it is in the background, and leaves the work to one that is at it."""
    lock = Lock(locations.vectors_lock)
    if not lock.acquire(float("inf") if report else 0):
        return
    try:
        while (about := model.installed(locations.model)) and not _build(locations, about["id"], report):
            pass
    finally:
        lock.release()


def _build(locations: Locations, model_id: str, report: Callable[[str, int, int], None] | None) -> bool:
    """False if the model or the file was changed meanwhile."""
    encoder = None
    with closing(_open(locations, model_id)) as db:
        with store.reading(locations) as archive:
            query = f"SELECT id FROM message WHERE id BETWEEN ? AND ? AND {_PROSE} AND id NOT IN (SELECT value FROM json_each(?))"
            last, (settled,) = (
                archive.last_message_id(),
                db.execute("SELECT coalesce(max(last), 0) FROM done").fetchone(),
            )
            (have,) = db.execute(
                "SELECT json_group_array(message) FROM vector WHERE message > ?", (settled,)
            ).fetchone()
            # By time: the order of ids is only the order in which files were read.
            missing = [
                each
                for (each,) in archive.db.execute(
                    f"{query} ORDER BY time DESC, id DESC", (settled + 1, last, have)
                )
            ]
        for at in range(0, len(missing), _BATCH):
            if (model.installed(locations.model) or {}).get("id") != model_id or not os.path.exists(
                locations.vectors
            ):
                return False
            encoder = encoder or model.Encoder(locations.model, threads=0 if report else 1)
            with store.reading(locations) as archive:
                texts = _texts(archive, missing[at : at + _BATCH])
            db.executemany(
                "INSERT INTO vector VALUES (NULL, ?, ?)",
                [(message, _quantized(encoder, text)) for message, text in texts],
            )
            db.commit()
            if report:
                report("Encoding", at + len(texts), len(missing))
        if last > settled:
            db.execute("DELETE FROM done")
            db.execute("INSERT INTO done VALUES (?)", (last,))
            db.commit()
    with store.reading(locations) as archive:
        return archive.last_message_id() == last


def _open(locations: Locations, model_id: str) -> sqlite3.Connection:
    with store.reading(locations) as archive:
        origin = (
            model_id,
            *(archive.db.execute("SELECT id, key FROM message ORDER BY id").fetchone() or (0, 0)),
        )
    locations.create(locations.cache)
    with (
        suppress(sqlite3.DatabaseError),
        closing(sqlite3.connect(read_only_uri(locations.vectors), uri=True)) as db,
    ):
        if db.execute("SELECT * FROM origin").fetchall() == [origin]:
            return sqlite3.connect(locations.vectors, timeout=30)
    discard(locations)
    os.close(os.open(locations.vectors, os.O_RDWR | os.O_CREAT, 0o600))
    db = sqlite3.connect(locations.vectors, timeout=30)
    db.executescript(_SCHEMA)
    db.execute("INSERT INTO origin VALUES (?, ?, ?)", origin)
    db.commit()
    return db


def _texts(archive: Archive, ids: list[int]) -> list[tuple[int, str]]:
    query = "SELECT id, substr(text, 1, 200000) FROM message WHERE id = ?"
    return [row for each in ids if (row := archive.db.execute(query, (each,)).fetchone())]


def _quantized(encoder: model.Encoder, text: str) -> bytes:
    """The vectors of a long message's parts, one after another. Of a very long one, the start and the end."""
    chunks = [text[at : at + _CHUNK] for at in range(0, max(len(text) - _CHUNK // 8, 1), _CHUNK)]
    vectors = encoder.encode(
        chunks if len(chunks) <= _MOST_CHUNKS else [*chunks[: _MOST_CHUNKS - 2], *chunks[-2:]]
    )
    data: bytes = (vectors * (127 / abs(vectors).max(axis=1, keepdims=True))).round().astype("int8").tobytes()
    return data
