"""Noticing that a file which decides what is private may have been read in the wrong encoding.

With one stray byte, a UTF-8 file is read as Windows-1252, and the private folder "café" becomes "cafÃ©",
which restricts nothing. So ``config.toml`` and the notes are checked for a second meaning.
"""

from byheart import decoding, files
from byheart.files import UnreadableFile


class AmbiguousFile(UnreadableFile):
    """A file that says one thing in the encoding that was chosen, and ``other_text`` in another."""

    def __init__(self, other_text: str) -> None:
        super().__init__("its encoding is mixed or unclear; save it as UTF-8")
        self.other_text = other_text


def unambiguous_text(data: bytes) -> str:
    """Like ``files.as_text``, and raises ``AmbiguousFile`` if the text may be a misreading."""
    try:
        text = files.as_text(data)
    except UnreadableFile:
        _refuse_unmarked_utf16(data)
        raise
    if not text.isascii():
        _refuse_damaged_utf8(data)
    return text


def _refuse_damaged_utf8(data: bytes) -> None:
    decoded = decoding.decode(data)
    if decoded is None or decoded.encoding.startswith("utf"):
        return
    # The accents of a file that is all Windows-1252 form no UTF-8.
    if not data.decode("utf-8", "ignore").isascii():
        raise AmbiguousFile(files.tidied(data.decode("utf-8", "replace")))


def _refuse_unmarked_utf16(data: bytes) -> None:
    for encoding in ("utf-16-le", "utf-16-be"):
        text = data.decode(encoding, "replace")
        if "\n" in text:
            raise AmbiguousFile(files.tidied(text))
