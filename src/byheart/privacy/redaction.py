"""Removing secrets, terminal escapes and our own injected frames from text.

Whatever byheart learns passes through ``redact`` before it is kept. ``privacy.secrets`` finds the secrets.
Each finder starts at a literal and looks only so far around it, so the time is linear in the text.
"""

import json
import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any
from zlib import crc32

from byheart.privacy import kept_errors
from byheart.privacy.forgotten import Forgotten
from byheart.privacy.paths.written import MOST_CHARACTERS
from byheart.privacy.secrets import finding, private_keys
from byheart.privacy.secrets.scanning import blanked, regex

_REVISION = 2  # raise it when the code finds more with the same patterns

_LONGEST_CACHED = 200  # characters
_MOST_PASSES = 4

# How many characters of a tool's output are kept.
OUTPUT_HEAD = 1000
OUTPUT_TAIL = 500
# How far past a cut a secret that straddles it is still seen whole.
_CUT_MARGIN = 300
_LONGEST_UNCUT = OUTPUT_HEAD + OUTPUT_TAIL + 2 * _CUT_MARGIN
_TOKEN_CHARACTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+/=."

_ESCAPES = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]P^_][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)|[ -/]*[0-~])"
_INVISIBLE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2060\u2066-\u2069\ufeff\U000e0000-\U000e007f]"
_SURROGATE = r"[\ud800-\udfff]"
_CONTROL_BYTES = bytes([*range(9), *range(11, 32), 127])
_ASCII_BYTES = bytes(range(128))


def redact(text: str, forgotten: Forgotten) -> str:
    """``text`` as it may be stored: without secrets, and without the phrases that the owner has had forgotten."""
    return forgotten.scrub(redact_secrets(text))


def redact_secrets(text: str) -> str:
    """``text`` without secrets, escapes, lone surrogates or frames that we injected.

    It keeps forgotten phrases, so it is for what is only shown, such as an error, and for rules.
    """
    return _redact_short(text) if len(text) <= _LONGEST_CACHED else _redact(text)


def redact_output(text: str, forgotten: Forgotten) -> str:
    """The redacted head and tail of a tool's output, and between them the lines that report errors."""
    checked = text[:MOST_CHARACTERS]  # as far as it is known which files the output shows
    if len(text) > _LONGEST_UNCUT and ("[byheart]" in text or "PRIVATE KEY" in text):
        # These span many lines, so either end may lie in the part that is cut.
        text = private_keys.without_private_keys(_without_frames(text))
    if len(text) <= _LONGEST_UNCUT:
        return redact(text, forgotten)
    head = redact(text[: OUTPUT_HEAD + _CUT_MARGIN], forgotten)[:OUTPUT_HEAD]
    tail = redact(text[-OUTPUT_TAIL - _CUT_MARGIN :], forgotten)[-OUTPUT_TAIL:]
    # A word that was cut may be the part of a secret that no pattern knows.
    head = head.rstrip(_TOKEN_CHARACTERS)
    tail = tail.lstrip(_TOKEN_CHARACTERS)
    left_out = len(text) - len(head) - len(tail)
    errors = _errors_in_the_middle(checked, f"{head}\n{tail}", forgotten)
    if errors:
        return f"{head}\n[... {left_out:,} characters left out, but for these errors ...]\n{errors}\n[...]\n{tail}"
    return f"{head}\n[... {left_out:,} characters left out ...]\n{tail}"


def _errors_in_the_middle(text: str, kept_anyway: str, forgotten: Forgotten) -> str:
    """All of the text is redacted first, as what shows a word to be a secret may be many lines above it."""
    if not kept_errors.has_errors(text):
        return ""
    redacted = redact(text, forgotten)
    if len(text) == MOST_CHARACTERS:  # a secret may straddle its end
        redacted = redacted[:-_CUT_MARGIN].rpartition("\n")[0]
    return "\n".join(kept_errors.choose(redacted, kept_anyway))


def redact_state(text: str, forgotten: Forgotten) -> str:
    """Redact a reader's saved state, of which only the JSON strings may change."""
    if redact(text, forgotten) == text:
        return text

    def redact_value(string: re.Match[str]) -> str:
        is_key = bool(string[2])
        if is_key:
            return string[0]
        try:
            value = json.loads(string[1])  # or a secret's end might fall inside an escape
        except ValueError:
            return redact(string[0], forgotten)
        redacted = redact(value, forgotten)
        return string[0] if redacted == value else json.dumps(redacted)

    return re.sub(r'("(?:[^"\\]|\\.)*")(:?)', redact_value, text)


def redact_json(value: Any, forgotten: Forgotten) -> Any:
    """Redact every string in decoded JSON or YAML."""
    return map_strings(value, lambda text: redact(text, forgotten))


def map_strings(value: Any, change: Callable[[str], str]) -> Any:
    """Change every string in decoded JSON or YAML. Keys stay as they are."""
    if isinstance(value, dict):
        return {key: map_strings(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [map_strings(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def version() -> str:
    """Changes with the patterns. What was stored under another is redacted again."""
    return str(crc32(repr((_REVISION, finding.patterns())).encode()))


@lru_cache(maxsize=2048)
def _redact_short(text: str) -> str:
    """Folders, branches, ids and commands come again and again."""
    return _redact(text)


def _redact(text: str) -> str:
    in_ascii = text.encode("ascii", "replace")  # with every position kept
    non_ascii = _non_ascii(text)
    cleaned = text
    if _has_unprintables(in_ascii, non_ascii):
        cleaned = _printable(cleaned)
    if "[byheart]" in cleaned:
        cleaned = _without_frames(cleaned)
    if "PRIVATE KEY" in cleaned:
        cleaned = private_keys.without_private_keys(cleaned)
    # With a secret gone, what was beside it may read as one. Going on until nothing does makes redacting repeatable.
    for _ in range(_MOST_PASSES):
        if cleaned is not text:
            in_ascii = cleaned.encode("ascii", "replace")
            non_ascii = _non_ascii(cleaned)
        spans = finding.secrets_in(cleaned, in_ascii, non_ascii)
        if not spans:
            break
        cleaned = blanked(cleaned, spans)
    return cleaned


def _non_ascii(text: str) -> str:
    """Its characters outside ASCII. Most text has few, so they are quick to search."""
    if text.isascii():
        return ""
    encoded = text.encode("utf-8", "surrogatepass")
    return encoded.translate(None, _ASCII_BYTES).decode("utf-8", "surrogatepass")


def _has_unprintables(in_ascii: bytes, non_ascii: str) -> bool:
    if non_ascii and regex(f"{_INVISIBLE}|{_SURROGATE}").search(non_ascii):
        return True
    return len(in_ascii.translate(None, _CONTROL_BYTES)) != len(in_ascii)


def _printable(text: str) -> str:
    """Without escapes, invisible characters and lone surrogates."""
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    text = regex(_ESCAPES).sub("", text)
    return regex(_INVISIBLE).sub("", text)


def _without_frames(text: str) -> str:
    """Without what our hook injected, which would otherwise be learned again."""
    *closed, rest = text.split("[/byheart]")
    kept = []
    for part in closed:
        before, opening, _ = part.rpartition("[byheart]")
        kept.append(before if opening else part + "[/byheart]")
    # An agent may cut a long injection short, and the closing marker with it.
    before_unclosed, _, _ = rest.partition("[byheart] Memory")
    return "".join(kept) + before_unclosed
