"""The archive's prose as int8 vectors, made newest first. Each batch commits, so the work can stop at any time."""

import os
import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress

from byheart import deadlines
from byheart.archive import store
from byheart.files import delete_database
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
_BATCH = 32  # messages

# A long message is encoded in chunks of so many characters.
_CHUNK = 900
_SHORTEST_LAST_CHUNK = _CHUNK // 8
_CHUNKS_FROM_THE_START = 6
_CHUNKS_FROM_THE_END = 2

# Called with what is being done, how much of it is done, and how much there is.
Report = Callable[[str, int, int], None]


def progress(locations: Locations) -> tuple[int, int]:
    """How many messages have vectors, and how many are to have them."""
    with store.reading(locations) as archive:
        (total,) = archive.db.execute(f"SELECT count(*) FROM message WHERE {_PROSE}").fetchone()
    encoded = 0
    with suppress(sqlite3.Error), closing(_open_for_reading(locations)) as db:
        if _is_installed(locations, made_by(db)):
            (encoded,) = db.execute("SELECT count(*) FROM vector").fetchone()
    return encoded, total


def made_by(db: sqlite3.Connection) -> str:
    """The id of the model that made these vectors; empty if the file has only just been created."""
    row = db.execute("SELECT model FROM origin").fetchone()
    return row[0] if row else ""


def discard(locations: Locations) -> None:
    delete_database(locations.vectors)


def build(locations: Locations, report: Report | None = None) -> None:
    """Encode what is missing. Without ``report`` it is in the background, and leaves the work to one that is at it."""
    lock = Lock(locations.vectors_lock)
    patience = float("inf") if report else 0
    if not lock.acquire(patience):
        return
    try:
        while True:
            installed = model.installed(locations.model)
            if not installed or _catch_up(locations, installed.id, report):
                return
    finally:
        lock.release()


def _catch_up(locations: Locations, model_id: str, report: Report | None) -> bool:
    """Encode what is missing now. False if the model, the file or the archive was changed meanwhile."""
    with closing(_open_for_writing(locations, model_id)) as db:
        (done_up_to,) = db.execute("SELECT coalesce(max(last), 0) FROM done").fetchone()
        with store.reading(locations) as archive:
            last = archive.last_message_id()
            missing = _missing(archive, db, done_up_to, last)
        if not _encode(locations, db, model_id, missing, report):
            return False
        if last > done_up_to:
            db.execute("DELETE FROM done")
            db.execute("INSERT INTO done VALUES (?)", (last,))
            db.commit()
    with store.reading(locations) as archive:
        return archive.last_message_id() == last


def _missing(archive: store.Archive, db: sqlite3.Connection, after: int, last: int) -> list[int]:
    """The messages that have no vectors yet, newest first. Their ids only tell in which order files were read."""
    (encoded,) = db.execute(
        "SELECT json_group_array(message) FROM vector WHERE message > ?", (after,)
    ).fetchone()
    query = f"""SELECT id FROM message
                WHERE id BETWEEN ? AND ? AND {_PROSE} AND id NOT IN (SELECT value FROM json_each(?))
                ORDER BY time DESC, id DESC"""
    return [message_id for (message_id,) in archive.db.execute(query, (after + 1, last, encoded))]


def _encode(
    locations: Locations, db: sqlite3.Connection, model_id: str, message_ids: list[int], report: Report | None
) -> bool:
    """Store these messages' vectors. False if it had to stop, because the model or the file was changed."""
    encoder = None
    threads = model.ALL_THREADS if report else 1
    for at in range(0, len(message_ids), _BATCH):
        if not _is_installed(locations, model_id) or not os.path.exists(locations.vectors):
            return False
        encoder = encoder or model.Encoder(locations.model, threads)
        texts = _read_texts(locations, message_ids[at : at + _BATCH])
        rows = [(message_id, _quantized(encoder, text)) for message_id, text in texts.items()]
        db.executemany("INSERT INTO vector VALUES (NULL, ?, ?)", rows)
        db.commit()
        if report:
            report("Encoding", at + len(texts), len(message_ids))
    return True


def _is_installed(locations: Locations, model_id: str) -> bool:
    installed = model.installed(locations.model)
    return installed is not None and installed.id == model_id


def _open_for_reading(locations: Locations) -> sqlite3.Connection:
    return sqlite3.connect(read_only_uri(locations.vectors), uri=True)


def _open_for_writing(locations: Locations, model_id: str) -> sqlite3.Connection:
    """Open the file, making it anew unless it is of this model and this archive."""
    with store.reading(locations) as archive:
        first_message = archive.db.execute("SELECT id, key FROM message ORDER BY id").fetchone()
    message_id, key = first_message or (0, 0)
    origin = (model_id, message_id, key)
    locations.create(locations.cache)
    with suppress(sqlite3.DatabaseError), closing(_open_for_reading(locations)) as db:
        if db.execute("SELECT model, message, key FROM origin").fetchall() == [origin]:
            return sqlite3.connect(locations.vectors, timeout=deadlines.SEARCH_INDEX)
    discard(locations)
    os.close(os.open(locations.vectors, os.O_RDWR | os.O_CREAT, 0o600))  # SQLite would let others read it
    db = sqlite3.connect(locations.vectors, timeout=deadlines.SEARCH_INDEX)
    db.executescript(_SCHEMA)
    db.execute("INSERT INTO origin VALUES (?, ?, ?)", origin)
    db.commit()
    return db


def _read_texts(locations: Locations, message_ids: list[int]) -> dict[int, str]:
    """The texts of those of these messages that haven't been erased meanwhile."""
    query = "SELECT id, substr(text, 1, 200000) FROM message WHERE id = ?"
    texts: dict[int, str] = {}
    with store.reading(locations) as archive:
        for message_id in message_ids:
            texts.update(archive.db.execute(query, (message_id,)).fetchall())
    return texts


def _quantized(encoder: model.Encoder, text: str) -> bytes:
    """The vectors of a message's chunks, one after another. Of a very long one, the start and the end."""
    starts = range(0, max(len(text) - _SHORTEST_LAST_CHUNK, 1), _CHUNK)
    chunks = [text[start : start + _CHUNK] for start in starts]
    del chunks[_CHUNKS_FROM_THE_START:-_CHUNKS_FROM_THE_END]
    vectors = encoder.encode(chunks)
    scales = 127 / abs(vectors).max(axis=1, keepdims=True)
    data: bytes = (vectors * scales).round().astype("int8").tobytes()
    return data
