"""Removing secrets, terminal escapes and our own injected frames from text.

Whatever byheart learns passes through ``redact`` before it is kept. Every pattern starts at a
literal and is bounded, so the time is linear in the text, and most text never meets a regex.
"""

import re
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any
from zlib import crc32

from byheart.privacy.forgotten import Forgotten

_REVISION = 1  # raise it when the code here finds more with the same patterns

_MARK = "[redacted]"
_LONGEST_CACHED = 200  # characters

# How many characters of a tool's output are kept.
OUTPUT_HEAD = 1000
OUTPUT_TAIL = 500
# How far past a cut a secret that straddles it is still seen whole.
_CUT_MARGIN = 300
_LONGEST_UNCUT = OUTPUT_HEAD + OUTPUT_TAIL + 2 * _CUT_MARGIN
_TOKEN_CHARACTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+/=."

_ESCAPES = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]P^_][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)|[ -/]*[0-~])"
_INVISIBLE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2060\u2066-\u2069\ufeff\U000e0000-\U000e007f]"
_CONTROL_BYTES = bytes([*range(9), *range(11, 32), 127])

_WORD = "[A-Za-z0-9_-]"
# Tokens that their prefix gives away: (a part of the prefix, the pattern).
_TOKENS = (
    ("sk-", rf"sk-(?<![A-Za-z0-9]sk-)(?:(?:ant|proj|or|svcacct|live|test)-|(?={_WORD}{{0,60}}[0-9A-Z])){_WORD}{{16,}}"),
    ("k_live_", r"[sr]k_live_[A-Za-z0-9]{10,}"),
    ("k_test_", r"[sr]k_test_[A-Za-z0-9]{10,}"),
    ("gh", r"gh[pousr]_[A-Za-z0-9]{16,}"),
    ("_", r"(?:github_pat|whsec|sbp|shp(?:at|ss|ca|pa)|do[por]_v1|lin_api|sb_secret|glsa|dckr_pat)_[A-Za-z0-9_-]{20,}"),
    ("_", r"\b(?:hf|npm|gsk|r8|bdn|ntn)_(?=[a-z]{0,40}[A-Z0-9])[A-Za-z0-9]{28,}[A-Za-z0-9_-]*"),
    ("byheart_", rf"byheart_(?=[a-z_]{{0,42}}[A-Z0-9]){_WORD}{{43}}(?!{_WORD})"),
    ("glpat-", rf"glpat-{_WORD}{{16,}}"),
    ("xox", r"xox[abeoprs]-[A-Za-z0-9-]{10,}"),
    ("xapp-", r"xapp-\d-[A-Za-z0-9-]{10,}"),
    ("xai-", r"xai-[A-Za-z0-9]{30,}"),
    ("pplx-", r"pplx-[A-Za-z0-9]{30,}"),
    ("pypi-", rf"pypi-Ag{_WORD}{{20,}}"),
    ("AKIA", r"AKIA[A-Z0-9]{16,}"),
    ("ASIA", r"ASIA[A-Z0-9]{16}\b"),
    ("AIza", rf"AIza{_WORD}{{30,}}"),
    ("GOCSPX-", rf"GOCSPX-{_WORD}{{20,}}"),
    ("ya29.", rf"ya29\.{_WORD}{{20,}}"),
    ("hvs.", rf"hvs\.{_WORD}{{20,}}"),
    ("SG.", rf"SG\.{_WORD}{{16,64}}\.{_WORD}{{16,}}"),
    ("AGE-SECRET", r"AGE-SECRET-KEY-[A-Z0-9]{20,}"),
    (":AA", rf"\d{{8,10}}:AA{_WORD}{{30,}}"),
    ("eyJ", rf"eyJ(?<!{_WORD}eyJ){_WORD}{{6,}}+\.{_WORD}{{2,}}+(?:\.{_WORD}*)*"),
)  # fmt: skip
# Every one of them is a word of at least this many characters, and most text has few such words.
_LONG_WORD = b"w" * 16
_IN_A_WORD = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"
_WORD_BYTES = b"".join(b"w" if byte in _IN_A_WORD else b" " for byte in range(256))  # for bytes.translate
# The two patterns behind "_" would otherwise run on nearly all code.
_UNDERSCORE_PREFIXES = r"_(?<=[tcpsa1ifmk8n]_)[A-Za-z0-9_-]{20}"

_VALUE = r"""(?P<secret>"[^"\n]{1,400}"|'[^'\n]{1,400}'|[^\s"'`]+)"""
# Secrets that their place gives away: (a literal near them in lower case, the pattern).
_PLACES = (
    ("@", r"""://[^\s/:@"'<>]{0,200}:(?!\d{1,5}[/?])(?P<secret>[^\s"'<>]{1,200})@"""),
    ("@", r"://(?P<secret>[A-Za-z0-9_-]{20,400})@"),
    ("bearer ", r"(?i:bearer) +(?P<secret>(?=[A-Za-z._~+/-]{0,200}\d|[A-Za-z]{24})[A-Za-z0-9._~+/-]{12,}=*)"),
    ("authorization", r"""(?i:authorization)\\?["']?[:=] *\\?["']?(?i:basic|token|bearer) +(?P<secret>[A-Za-z0-9._~+/-]{6,}=*)"""),
    ("cookie:", r"""(?i:cookie): *(?P<secret>[\w.-]{1,80}=[^\n"']{8,})"""),
    ("curl ", r"""curl [^\n]{0,400}?(?:-u|--user)[ =]?["']?[^\s:"']{1,100}:(?P<secret>[^\s"']+)"""),
    ("mysql", rf"mysql\w{{0,8}} (?:[^\n|;&]{{0,200}}? )?-p{_VALUE}"),
    ("sshpass", rf"sshpass +-p *{_VALUE}"),
    ("docker login", rf"docker login (?:[^\n|;&]{{0,200}}? )?-p +{_VALUE}"),
    ("identified by", rf"(?i:identified by) +{_VALUE}"),
    ("sig", r"[?&](?:sig|(?i:[a-z-]{0,20}signature))=(?P<secret>[A-Za-z0-9%+/=]{16,})"),
    ("hooks", r"hooks(?:\.slack\.com/[a-z]+|(?<=/api/webhooks))/(?P<secret>[A-Za-z0-9/_-]{24,})"),
)  # fmt: skip

# A value assigned to a name that ends in one of these.
_SECRET_NAMES = ("pass", "pwd", "secret", "token", "key", "credential")
_ASSIGNMENT = r"""(?ix)
    (?: pass(?:word|wd|phrase)? | pwd | secret | token | key(?:_base)? | credentials? ) (?:_?\d{1,2})?
    (?P<sign> \\?["']?[ \t]{0,20}(?::=|=>|=(?!=)|:(?!:))[ \t]{0,20} | [ ]is:?[ ] | > | [ ]+ )
    (?: (?P<quote>\\?["'`]) (?P<quoted>[^\n]{1,1000}?) (?P=quote) | (?P<bare>[^\s"'`<>\\]+) )
"""
# What makes a "key" or a "pass" a secret one, if it comes just before.
_STRONG_KEY = r"(?i)(?:api|secret|access|private|auth|account|encryption|signing|master|license|ssh)[_ -]?$"
# A value that only says where the secret is: a variable, a call, a path, a type or a placeholder.
_REFERENCE = r"""(?ix)
    [$%{<(\[*].* | [\w.]+[(\[].* | (?:\.{0,2}|~)/[\w./-]* | [a-z_]+(?:\.[a-z_]+)+ | x+ | \.+
  | (?:true|false|none|null|nil|undefined|str|string|bytes|int|bool|required|optional|await|new|self)\b.*
"""

_KEY_BEGIN = r"-----BEGIN[A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
_KEY_END = r"-----END[A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
_KEY_BODY = r"(?:[A-Za-z0-9+/=\s\\>→\"',]|(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]*|-(?!----)|[.:_*#](?=\S{0,3}\s*[\w+/-]))"
_WHOLE_KEY = rf"{_KEY_BEGIN}{_KEY_BODY}*+{_KEY_END}"
_KEY_MARKER = f"{_KEY_BEGIN}|{_KEY_END}"
_KEY_LINE = rf"(?<![A-Za-z0-9+/])[A-Za-z0-9+/=]{{1,39}}(?=(?:\s|\\n){{1,4}}{_KEY_END})|[A-Za-z0-9+/]{{40,}}=*"
_KEY_REMAINS = rf"{_KEY_BEGIN}(?:(?:\s|\\n)+[A-Za-z0-9+/=]{{16,}})*|{_KEY_END}"


@cache
def _regex(pattern: str) -> re.Pattern[str]:
    """Compiled on first use: a refresh that meets no secret shouldn't pay for forty patterns."""
    return re.compile(pattern)


def redact(text: str, forgotten: Forgotten) -> str:
    """``text`` as it may be stored: without secrets, and without the phrases that the owner has had forgotten."""
    return forgotten.scrub(redact_secrets(text))


def redact_secrets(text: str) -> str:
    """``text`` without secrets, escapes, lone surrogates or frames that we injected.

    It keeps forgotten phrases, so it is for what is only shown, such as an error, and for rules.
    """
    return _redact_short(text) if len(text) <= _LONGEST_CACHED else _redact(text)


def redact_output(text: str, forgotten: Forgotten) -> str:
    """The redacted head and tail of a tool's output."""
    if len(text) > _LONGEST_UNCUT and ("[byheart]" in text or "PRIVATE KEY" in text):
        # These span many lines, so either end may lie in the part that is cut.
        text = _without_private_keys(_without_frames(text))
    if len(text) <= _LONGEST_UNCUT:
        return redact(text, forgotten)
    head = redact(text[: OUTPUT_HEAD + _CUT_MARGIN], forgotten)[:OUTPUT_HEAD]
    tail = redact(text[-OUTPUT_TAIL - _CUT_MARGIN :], forgotten)[-OUTPUT_TAIL:]
    # A word that was cut may be the part of a secret that no pattern knows.
    head = head.rstrip(_TOKEN_CHARACTERS)
    tail = tail.lstrip(_TOKEN_CHARACTERS)
    left_out = len(text) - len(head) - len(tail)
    return f"{head}\n[... {left_out:,} characters left out ...]\n{tail}"


def redact_state(text: str, forgotten: Forgotten) -> str:
    """Redact a reader's saved state, of which only the JSON strings may change."""
    if redact(text, forgotten) == text:
        return text

    def redact_value(string: re.Match[str]) -> str:
        is_key = bool(string[2])
        return string[0] if is_key else f'"{redact(string[1], forgotten)}"'

    return re.sub(r'"((?:[^"\\]|\\.)*)"(:?)', redact_value, text)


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
    patterns = (_REVISION, _TOKENS, _PLACES, _SECRET_NAMES, _ASSIGNMENT, _STRONG_KEY, _REFERENCE)
    return str(crc32(repr(patterns).encode()))


@lru_cache(maxsize=2048)
def _redact_short(text: str) -> str:
    """Folders, branches, ids and commands come again and again."""
    return _redact(text)


def _redact(text: str) -> str:
    text = _printable(text)
    if "[byheart]" in text:
        text = _without_frames(text)
    if "PRIVATE KEY" in text:
        text = _without_private_keys(text)
    data = text.encode()
    long_words = _long_words(data)
    if long_words:
        text = _without_tokens(text, long_words)
    lowered = data.lower().decode("latin-1")  # only searched for ASCII, and far quicker than str.lower
    for literal, pattern in _PLACES:
        if literal in lowered:
            text = _regex(pattern).sub(_blank_secret, text)
    names = [name for name in _SECRET_NAMES if name in lowered]
    if names:
        text = _without_assigned_secrets(text, names)
    return text


def _printable(text: str) -> str:
    """Without escapes, invisible characters and lone surrogates."""
    try:
        data = text.encode("utf-8")
    except UnicodeEncodeError:
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        data = text.encode("utf-8")
    has_controls = len(data.translate(None, _CONTROL_BYTES)) != len(data)
    if not has_controls and (text.isascii() or not _regex(_INVISIBLE).search(text)):
        return text
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    text = _regex(_ESCAPES).sub("", text)
    return _regex(_INVISIBLE).sub("", text)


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


def _without_private_keys(text: str) -> str:
    text = _regex(_WHOLE_KEY).sub(_MARK, text)
    # What is left is a key that was cut short, at either end, or whose lines carry a prefix.
    if _regex(_KEY_MARKER).search(text):
        text = _regex(_KEY_LINE).sub(_MARK, text)
        text = _regex(_KEY_REMAINS).sub(_MARK, text)
    return text


def _long_words(data: bytes) -> str:
    """The words that are long enough to be a token, each with the character before it."""
    shape = data.translate(_WORD_BYTES) + b" "
    words = []
    start = shape.find(_LONG_WORD)
    while start >= 0:
        end = shape.find(b" ", start)
        words.append(data[max(start - 1, 0) : end])
        start = shape.find(_LONG_WORD, end)
    return b" ".join(words).decode("latin-1")


def _without_tokens(text: str, long_words: str) -> str:
    for literal, pattern in _TOKENS:
        if literal in long_words:
            if literal != "_" or _regex(_UNDERSCORE_PREFIXES).search(long_words):
                text = _regex(pattern).sub(_MARK, text)
    return text


def _blank_secret(match: re.Match[str]) -> str:
    """A match of one of ``_PLACES`` with the mark in place of its secret, unless that is only a variable."""
    if match["secret"].lstrip("\"'").startswith(("$", "{", _MARK)):
        return match[0]
    before = match.string[match.start() : match.start("secret")]
    after = match.string[match.end("secret") : match.end()]
    return before + _MARK + after


def _without_assigned_secrets(text: str, names: list[str]) -> str:
    lowered = text.encode("ascii", "replace").lower().decode()  # with every position kept
    spans = []
    for name in names:
        spans += _assigned_secrets(text, lowered, name)
    if not spans:
        return text
    kept = []
    done = 0
    for start, end in sorted(spans):
        if start >= done:
            kept += [text[done:start], _MARK]
        done = max(done, end)
    return "".join(kept) + text[done:]


def _assigned_secrets(text: str, lowered: str, name: str) -> list[tuple[int, int]]:
    """Where each secret begins and ends that is assigned to something whose name ends in ``name``."""
    spans = []
    position = lowered.find(name)
    while position >= 0:
        resume = position + 1
        match = _regex(_ASSIGNMENT).match(text, position, position + 8000)
        if match and _is_secret(name, text[max(position - 40, 0) : position], match):
            start, resume = match.span("quoted" if match["quote"] else "bare")
            spans.append((start, resume))
        position = lowered.find(name, resume)
    return spans


def _is_secret(name: str, before: str, match: re.Match[str]) -> bool:
    """Whether the value in a match of ``_ASSIGNMENT`` is a secret, and not code or prose about one.

    ``name`` is the one of ``_SECRET_NAMES`` that the match begins with, and ``before`` the text that leads up to it.
    """
    value = match["quoted"] or match["bare"].rstrip(".,;)}]")
    if len(value) < 3:
        return False
    has_digits = any(map(str.isdigit, value))
    has_letters = any(map(str.isalpha, value))
    looks_random = has_digits and has_letters and " " not in value
    if _regex(_REFERENCE).fullmatch(value):
        may_be_base64 = looks_random and value.startswith("/") and len(value) >= 32
        if not may_be_base64:
            return False

    sign = match["sign"].strip("\\\"' \t")
    spelled = match.string[match.start() : match.start("sign")]  # the name as the text has it
    is_password = name in ("pass", "pwd") and (len(spelled) > 4 or before.endswith(("_", "-", "PG")))
    if not (is_password or name in ("secret", "token", "credential") or _regex(_STRONG_KEY).search(before)):
        # A bare "key" or "pass" is most often a dictionary's or a test's.
        is_variable = spelled.isupper() and before.endswith("_")
        shortest = 12 if is_variable else 32
        return looks_random and sign in ("=", ":") and len(value) >= shortest and not value.startswith("/")

    if sign in ("", "is", "is:", ">"):  # a flag, a sentence or an XML element
        last_word = before.rpartition(" ")[2]
        is_flag = not sign and last_word.startswith("--") and not value.startswith("-")
        if is_flag:
            return is_password or looks_random
        shortest = 6 if is_password else 16
        return looks_random and len(value) >= shortest
    if match["quote"]:
        return is_password or looks_random or (len(value) >= 8 and " " not in value)

    repeats_the_name = value.lower() == spelled.lower()
    if match["sign"] == "=" and (spelled.isupper() or is_password):
        return not repeats_the_name and (has_letters or is_password or len(value) >= 8)
    if is_password:
        # "password: correcthorse" is a setting, but "the password: it is never stored" is prose.
        ends_line = match.string[match.end() : match.end() + 1] in ("", "\n")
        return has_digits or (ends_line and not repeats_the_name)
    if looks_random:
        return len(value) >= 8
    return len(value) >= 24 and "_" not in value
