"""Telling what the user wrote from the logs, tracebacks and code that they pasted."""

_LEVELS = frozenset(
    "ERROR ERR ERR! WARN WARNING INFO DEBUG TRACE FATAL CRITICAL NOTICE FAIL FAILED PASS PASSED PANIC".split()
)
_LABELS = ("error:", "exception:", "warning:", "fatal:", "panic:", "errno")
_OPENINGS = (
    *(
        "Traceback (",
        'File "',
        "Caused by:",
        "$ ",
        "% ",
        ">>> ",
        "+++ ",
        "--- ",
        "@@ ",
        "diff --git",
        "#include",
    ),
    *(
        "//",
        "/*",
        "{",
        "}",
        "</",
        "<?",
        "#!",
        "goroutine ",
        "error[",
        "E   ",
        "-->",
        "SELECT ",
        "INSERT ",
        "FROM ",
    ),
    *("GET /", "POST /", "PUT /", "DELETE /", "CREATE ", "UPDATE "),
)
_KEYWORDS = frozenset(
    "import from def class const let var func fn function export public private return package use if for at".split()
)
_SIGNS = frozenset('(){}[]<>=;|"\\$')
_QUOTED_WORDS = 4


def pasted_ranges(text: str) -> list[tuple[int, int]]:
    """The start and end of each part of ``text`` that is not the user's own prose."""
    ranges: list[tuple[int, int]] = []
    start, fenced, between = 0, False, -1
    tagged = ("\n" + text).count("\n[") > 1  # several lines like "[Pipeline] stage"
    for line in text.split("\n"):
        end = start + len(line)
        fences = line.count("```") + line.startswith("~~~")
        at = (
            0
            if fenced or (tagged and line[:1] == "[" and line[1:3].isalnum())
            else max(line.find("```"), 0)
            if fences % 2
            else _paste_start(line)
        )
        fenced ^= fences % 2 == 1
        if at == 0 and between >= 0:
            ranges.append((between, start))  # one plain line in the middle of a log belongs to it
        follows_paste = bool(ranges) and ranges[-1][1] == start - 1 and not fences
        between = (
            start
            if at < 0 and follows_paste and line.strip() and "```" not in text[start - 5 : start]
            else -1
        )
        if at >= 0:
            ranges.append((start + at, end))
        if at:
            ranges[-1:-1] = _quotations(line, start)
        start = end + 1
    return ranges


def _paste_start(line: str) -> int:
    """Where a machine's words begin in a line; -1 if they don't."""
    words = line.split()
    if not words or words[-1].endswith(("?", "？")):
        return -1
    stripped = line.strip()
    if (
        words[0] in ("error", "warning")
        and words[1:]
        and words[1].endswith(":")
        and words[1][-2:-1].isdigit()
    ):
        return 0  # a compiler's "error TS2304:"
    if stripped.startswith(_OPENINGS) or stripped.endswith(("{", "}", ");", "],", "\\")):
        return 0
    signed = sum(not _SIGNS.isdisjoint(word) for word in words)
    indented = line.startswith(("  ", "\t")) and words[0] not in ("-", "*") and not words[0][0].isdigit()
    if words[0] in _KEYWORDS and len(words) <= 8 and "`" not in line:
        python = (words[0] == "import" and len(words) == 2) or (words[0] == "from" and "import" in words[2:3])
        if python or stripped.endswith(";") or (words[0] in ("def", "class") and stripped.endswith(":")):
            return 0
    if (
        (indented and (signed or len(words) < 6))
        or "=" in words[1:3]
        or (signed > 1 and 2 * signed > len(words))
    ):
        return 0
    if (stripped[0] in "<[" and stripped.endswith((">", "]"))) or (signed and stripped.endswith(";")):
        return 0
    for at, word in enumerate(words):
        if _is_log_mark(word) or (at == 0 and _is_location(word)):
            return line.find(word) if at >= 2 and all(each[0].isalpha() for each in words[:at]) else 0
    return -1


def _is_log_mark(word: str) -> bool:
    if word.strip("[]():|") in _LEVELS or word.lower().endswith(_LABELS) or word.startswith("level="):
        return True
    if word.startswith("[") and word.strip("[]:").upper() in _LEVELS:
        return True
    clock = word.split(":")
    return len(clock) > 2 and clock[0][-2:].isdigit() and clock[1].isdigit() and clock[2][:2].isdigit()


def _is_location(word: str) -> bool:
    """ "src/app.ts:12:5", or a shell's "me@box:~/code$"."""
    head, _, tail = word.partition(":")
    return ("." in head and tail[:1].isdigit()) or ("@" in head and word.endswith(("$", "#", "%")))


def _quotations(line: str, offset: int) -> list[tuple[int, int]]:
    """Inline code of several words, and longer quotations: both are usually a program's words."""
    found = []
    for mark, fewest in (("`", 2), ('"', _QUOTED_WORDS)):
        at = offset
        parts = line.split(mark)
        for number, part in enumerate(parts[:-1]):
            if number % 2 and len(part.split()) >= fewest and not part.startswith("cd "):
                found.append((at, at + len(part)))
            at += len(part) + 1
    return found
