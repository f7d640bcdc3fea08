"""Reading rows out of a damaged archive.

SQLite gives up on a whole table at one bad page, and on the whole file at a bad first one. So this reads each leaf
page by itself, as https://www.sqlite.org/fileformat.html describes it, and tells the tables by their rows' shapes.
"""

import mmap
import os
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

UNKNOWN_AGENT = "unknown"  # of the conversations that stand in for lost ones

_PAGE_BYTES = 4096  # SQLite's default, which byheart never changes
_TABLE_LEAF = 13  # a page's first byte
_LEAF_HEADER_BYTES = 8
_PAGE_NUMBER_BYTES = 4
# How much of a long row stays on its leaf page. The rest is on a chain of overflow pages.
_MOST_ON_LEAF = _PAGE_BYTES - 35
_LEAST_ON_LEAF = (_PAGE_BYTES - 12) * 32 // 255 - 23

# By SQLite's "serial type": the values that take no bytes, and the sizes of the other integers.
_CONSTANTS = {0: None, 8: 0, 9: 1}
_INTEGER_BYTES = {1: 1, 2: 2, 3: 3, 4: 4, 5: 6, 6: 8}
_EMPTY_TEXT = 13  # a text of n bytes has the type 13 + 2n

# By table, each column's type: "t" is text, "i" an integer, "?" an integer or null, and "-" the row's id.
_SHAPES = {
    "conversation": "-tttttiiit",
    "visit": "-ittt",
    "message": "-iititt??ti",
    "touch": "-itt",
    "agent_memory": "-tttittttit",
}
# SQLite doesn't rewrite the rows when a column is added, so older ones lack these last values.
_ADDED_LATER: dict[str, str | int] = {"conversation": "", "message": 0, "agent_memory": ""}
_COLUMN_TYPES = {"t": (str,), "i": (int,), "?": (int, type(None)), "-": (type(None),)}

Value = str | int | None


class SalvagedRow(NamedTuple):
    table: str
    values: list[Value]


def salvage(path: str, into: sqlite3.Connection) -> None:
    """Copy what can be read of the archive at ``path`` into an empty one."""
    for row in rows(path):
        placeholders = ",".join("?" * len(row.values))
        with suppress(sqlite3.IntegrityError):  # a free page may hold another copy of the row
            into.execute(f"INSERT INTO {row.table} VALUES ({placeholders})", row.values)
    into.execute(
        """INSERT INTO conversation (id, agent, session_id, started, ended)
           SELECT conversation_id, ?, 'salvaged-' || conversation_id, min(time), max(time) FROM message
           WHERE conversation_id NOT IN (SELECT id FROM conversation) GROUP BY conversation_id""",
        (UNKNOWN_AGENT,),
    )
    for table in ("visit", "touch"):
        into.execute(f"DELETE FROM {table} WHERE conversation_id NOT IN (SELECT id FROM conversation)")


def drop_duplicates(db: sqlite3.Connection) -> None:
    """Delete the messages that had lost their conversation and were imported again, and any stand-in left empty."""
    stand_ins = f"SELECT id FROM conversation WHERE agent = '{UNKNOWN_AGENT}'"
    db.execute(
        f"""DELETE FROM message WHERE conversation_id IN ({stand_ins})
            AND (key, text) IN (SELECT key, text FROM message WHERE conversation_id NOT IN ({stand_ins}))"""
    )
    db.execute(f"DELETE FROM episode WHERE conversation_id IN ({stand_ins})")
    emptied = f"{stand_ins} AND id NOT IN (SELECT conversation_id FROM message)"
    for table in ("visit", "touch"):
        db.execute(f"DELETE FROM {table} WHERE conversation_id IN ({emptied})")
    db.execute(f"DELETE FROM conversation WHERE id IN ({emptied})")


def rows(path: str) -> Iterator[SalvagedRow]:
    """Every whole row in the file that has the shape of one of our tables."""
    if os.path.getsize(path) < _PAGE_BYTES:
        return
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        for number in range(2, len(data) // _PAGE_BYTES + 1):  # the first page has the schema
            page = _page(data, number)
            for offset in _cell_offsets(page):
                try:
                    row_id, payload = _read_cell(data, page, offset)
                    values = _read_record(payload)
                except (IndexError, ValueError):
                    continue
                _complete_older_row(values)
                table = _table_of(values)
                if table:
                    values[0] = row_id  # the record has a null in its place
                    yield SalvagedRow(table, values)


def _complete_older_row(values: list[Value]) -> None:
    for table, default in _ADDED_LATER.items():
        if _has_shape(values, _SHAPES[table][:-1]):
            values.append(default)
            return


def _page(data: mmap.mmap, number: int) -> bytes:
    return data[(number - 1) * _PAGE_BYTES : number * _PAGE_BYTES]


def _unsigned(data: bytes, offset: int, size: int) -> int:
    return int.from_bytes(data[offset : offset + size])


def _cell_offsets(page: bytes) -> list[int]:
    """Where a page's rows begin; nowhere unless it is a leaf of a table."""
    if page[0] != _TABLE_LEAF:
        return []
    count = min(_unsigned(page, 3, 2), _PAGE_BYTES // 4)
    return [_unsigned(page, _LEAF_HEADER_BYTES + 2 * cell, 2) for cell in range(count)]


def _read_varint(data: bytes, offset: int) -> tuple[int, int]:
    """The number at ``offset``, and the offset after it."""
    value = 0
    for position in range(offset, offset + 6):  # no size or id here needs more bytes
        value = (value << 7) | (data[position] & 0x7F)
        if data[position] < 0x80:
            return value, position + 1
    raise ValueError("too large")


def _read_cell(data: mmap.mmap, page: bytes, offset: int) -> tuple[int, bytes]:
    """The id and the whole record of the row at ``offset``."""
    size, offset = _read_varint(page, offset)
    row_id, offset = _read_varint(page, offset)
    if size > len(data):
        raise ValueError("larger than the file")
    end = offset + _bytes_on_leaf(size)
    payload = bytearray(page[offset:end])
    next_page = _unsigned(page, end, _PAGE_NUMBER_BYTES)
    while len(payload) < size:
        if not 1 < next_page <= len(data) // _PAGE_BYTES:
            raise ValueError("cut short")
        overflow = _page(data, next_page)
        next_page = _unsigned(overflow, 0, _PAGE_NUMBER_BYTES)
        payload += overflow[_PAGE_NUMBER_BYTES:]
    return row_id, bytes(payload[:size])


def _bytes_on_leaf(size: int) -> int:
    if size <= _MOST_ON_LEAF:
        return size
    # SQLite fills the overflow pages exactly, if what is left over fits on the leaf.
    left_over = _LEAST_ON_LEAF + (size - _LEAST_ON_LEAF) % (_PAGE_BYTES - _PAGE_NUMBER_BYTES)
    return left_over if left_over <= _MOST_ON_LEAF else _LEAST_ON_LEAF


def _read_record(payload: bytes) -> list[Value]:
    """A record's values. Its header lists their types, and their bytes follow it."""
    header_end, in_header = _read_varint(payload, 0)
    in_body = header_end
    values = []
    while in_header < header_end:
        serial_type, in_header = _read_varint(payload, in_header)
        value, in_body = _read_value(payload, in_body, serial_type)
        values.append(value)
    if in_body != len(payload):
        raise ValueError("of another length")
    return values


def _read_value(payload: bytes, offset: int, serial_type: int) -> tuple[Value, int]:
    """The value at ``offset``, and the offset after it."""
    if serial_type in _CONSTANTS:
        return _CONSTANTS[serial_type], offset
    if serial_type in _INTEGER_BYTES:
        end = offset + _INTEGER_BYTES[serial_type]
        return int.from_bytes(payload[offset:end], signed=True), end
    if serial_type >= _EMPTY_TEXT and serial_type % 2:
        end = offset + (serial_type - _EMPTY_TEXT) // 2
        text = payload[offset:end].decode()
        if "\0" not in text:  # no text of ours has one, but a zeroed page does
            return text, end
    raise ValueError("of no type that the archive has")


def _table_of(values: list[Value]) -> str:
    """The table whose shape a record has; empty if there is none."""
    return next((table for table, shape in _SHAPES.items() if _has_shape(values, shape)), "")


def _has_shape(values: list[Value], shape: str) -> bool:
    if len(values) != len(shape):
        return False
    return all(isinstance(value, _COLUMN_TYPES[column]) for value, column in zip(values, shape, strict=True))
