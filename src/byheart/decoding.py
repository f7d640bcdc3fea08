"""Turning bytes into text. charset-normalizer chooses the encoding, and this module gives it its arguments.

The hook must never get here: the library takes longer to load than a prompt takes to answer.
"""

from contextlib import suppress
from typing import NamedTuple


class Candidates(NamedTuple):
    """The encodings that a kind of file may be in, and how to choose among those that fit its bytes."""

    encodings: tuple[str, ...]
    sample_bytes: int  # how much of the file is judged by how much it looks like a language


# Nothing is judged, so the first that fits is taken: what a byte order mark says, UTF-8, then Windows-1252.
# A name in a setting or a note must not depend on a guess. Latin-1 has the five bytes that 1252 lacks.
WESTERN = Candidates(("utf_8", "utf_16", "utf_32", "cp1252", "latin_1"), sample_bytes=0)
# For a project's documents, which anyone may have written. Each further encoding would cost misreadings.
WORLDWIDE = Candidates(("utf_8", "utf_16", "utf_32", "cp1252", "cp1251", "shift_jis"), sample_bytes=2**31)

_BYTE_ORDERS = {"utf_16": ("utf_16_le", "utf_16_be"), "utf_32": ("utf_32_le", "utf_32_be")}


class Decoded(NamedTuple):
    text: str
    encoding: str


def decode(data: bytes, candidates: Candidates = WESTERN) -> Decoded | None:
    """Decode ``data``, and drop its byte order mark. None if it fits none of the candidates."""
    # The library would take valid UTF-8 too, but is slow to load. A zero may be half of a character in UTF-16.
    if b"\0" not in data:
        with suppress(UnicodeDecodeError):
            return Decoded(data.decode().removeprefix("\ufeff"), "utf_8")

    import charset_normalizer

    match = charset_normalizer.from_bytes(
        data,
        cp_isolation=list(candidates.encodings),
        # One sample that is longer than the file, which the library allows only with less than one step.
        # It then judges single-byte encodings alone, so valid UTF-8 is always taken. If UTF-8 is judged,
        # it loses to Windows-1251 or 1252 for as little as a tree of folders in a README.
        chunk_size=candidates.sample_bytes,
        steps=2**-32,  # type: ignore[arg-type]
        threshold=float("inf"),  # Markdown's symbols look like a wrong encoding, and are no reason to refuse
        preemptive_behaviour=False,  # a "charset=" in a README's example says nothing of the README
    ).best()
    if match is None:
        return None
    return Decoded(str(match), match.encoding)


def decode_for_editing(data: bytes) -> Decoded:
    """Decode ``data`` so that ``text.encode(encoding)`` gives it back, with any byte order mark.

    Raises ``ValueError`` if nothing does.
    """
    decoded = decode(data)
    if decoded is not None:
        # The library drops the mark, and doesn't tell the order of the bytes.
        for encoding in _BYTE_ORDERS.get(decoded.encoding, (decoded.encoding,)):
            for text in (decoded.text, "\ufeff" + decoded.text):
                if text.encode(encoding, "replace") == data:
                    return Decoded(text, encoding)
    raise ValueError("its encoding is unknown")
