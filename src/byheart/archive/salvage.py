"""Reading rows out of a damaged archive.

SQLite gives up on a whole table at one bad page, and on the whole file at a bad first one. So this reads each leaf
page by itself, as https://www.sqlite.org/fileformat.html describes it, and tells the tables by their rows' shapes.
"""

import mmap
import os
import sqlite3
from collections.abc import Iterator
from contextlib import suppress

_PAGE = 4096  # SQLite's default, which byheart never changes
_TABLE_LEAF = 13
_INTEGER_BYTES = (0, 1, 2, 3, 4, 6, 8)
# By table, each column's type: "t" is text, "i" an integer, "?" an integer or null, and "-" the row's id.
_SHAPES = {
    "conversation": "-tttttiii",
    "visit": "-ittt",
    "message": "-iititt??t",
    "agent_memory": "-tttitttti",
}
_ALLOWED = {"t": (str,), "i": (int,), "?": (int, type(None)), "-": (type(None),)}
UNKNOWN_AGENT = "unknown"

Value = str | int | None


def salvage(path: str, into: sqlite3.Connection) -> None:
    for table, row in rows(path):
        with suppress(sqlite3.IntegrityError):
            into.execute(f"INSERT INTO {table} VALUES ({','.join('?' * len(row))})", row)
    into.execute(
        """INSERT INTO conversation (id, agent, session_id, started, ended)
           SELECT conversation_id, ?, 'salvaged-' || conversation_id, min(time), max(time) FROM message
           WHERE conversation_id NOT IN (SELECT id FROM conversation) GROUP BY conversation_id""",
        (UNKNOWN_AGENT,),
    )
    into.execute("DELETE FROM visit WHERE conversation_id NOT IN (SELECT id FROM conversation)")


def drop_duplicates(db: sqlite3.Connection) -> None:
    """Messages that had lost their conversation, and have been imported again; and what stood in for it."""
    strays = f"SELECT id FROM conversation WHERE agent = '{UNKNOWN_AGENT}'"
    db.execute(
        f"""DELETE FROM message WHERE conversation_id IN ({strays})
            AND (key, text) IN (SELECT key, text FROM message WHERE conversation_id NOT IN ({strays}))"""
    )
    db.execute(f"DELETE FROM episode WHERE conversation_id IN ({strays})")
    emptied = f"{strays} AND id NOT IN (SELECT conversation_id FROM message)"
    db.execute(f"DELETE FROM visit WHERE conversation_id IN ({emptied})")
    db.execute(f"DELETE FROM conversation WHERE id IN ({emptied})")


def rows(path: str) -> Iterator[tuple[str, list[Value]]]:
    if os.path.getsize(path) < _PAGE:
        return
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        for start in range(_PAGE, len(data) - _PAGE + 1, _PAGE):
            page = data[start : start + _PAGE]
            cells = min(int.from_bytes(page[3:5]), _PAGE // 4) if page[0] == _TABLE_LEAF else 0
            for at in range(8, 8 + 2 * cells, 2):
                try:
                    row_id, payload = _cell(data, page, int.from_bytes(page[at : at + 2]))
                    values = _record(payload)
                except (IndexError, ValueError):
                    continue
                for table, shape in _SHAPES.items():
                    pairs = zip(values, shape, strict=True)
                    if len(values) == len(shape) and all(
                        isinstance(value, _ALLOWED[kind]) for value, kind in pairs
                    ):
                        yield table, [row_id, *values[1:]]


def _varint(data: bytes, at: int) -> tuple[int, int]:
    value = 0
    for end in range(at, at + 6):  # no size or id here needs more
        value = value << 7 | data[end] & 127
        if data[end] < 128:
            return value, end + 1
    raise ValueError("too large")


def _cell(data: mmap.mmap, page: bytes, at: int) -> tuple[int, bytes]:
    size, at = _varint(page, at)
    row_id, at = _varint(page, at)
    most, least = _PAGE - 35, (_PAGE - 12) * 32 // 255 - 23
    spread = least + (size - least) % (_PAGE - 4)
    here = size if size <= most else spread if spread <= most else least
    payload, following = bytearray(page[at : at + here]), int.from_bytes(page[at + here : at + here + 4])
    while len(payload) < size <= len(data) and 1 < following <= len(data) // _PAGE:
        overflow = data[(following - 1) * _PAGE : following * _PAGE]
        payload += overflow[4:]
        following = int.from_bytes(overflow[:4])
    if len(payload) < size:
        raise ValueError("cut short")
    return row_id, bytes(payload[:size])


def _record(payload: bytes) -> list[Value]:
    body, at = _varint(payload, 0)
    header_end, values = body, list[Value]()
    while at < header_end:
        kind, at = _varint(payload, at)
        size = _INTEGER_BYTES[kind] if kind < 7 else max(kind - 13, 0) // 2
        field, body = payload[body : body + size], body + size
        if kind < 7 or kind in (8, 9):
            values.append(kind - 8 if kind > 7 else int.from_bytes(field, signed=True) if kind else None)
        elif kind > 12 and kind % 2 and b"\0" not in field:
            values.append(field.decode())
        else:
            raise ValueError("of no type that the archive has")
    if body != len(payload):
        raise ValueError("of another length")
    return values
