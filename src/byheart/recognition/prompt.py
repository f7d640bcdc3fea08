"""A prompt as the matcher looks at it: its tokens, its language, and which parts of it were pasted."""

from byheart.text import grammar
from byheart.text.spelling import Token, tokenize
from byheart.text.word_frequency import WORDS

_WORDS_THAT_SHOW_THE_LANGUAGE = 40

_FENCE = "```"
_LOG_LEVELS = frozenset(
    "ERROR ERR ERR! WARN WARNING INFO DEBUG TRACE FATAL CRITICAL NOTICE FAIL FAILED PASS PASSED PANIC".split()
)
_LOG_LABELS = ("error:", "exception:", "warning:", "fatal:", "panic:", "errno")
_MACHINE_OPENINGS = (
    "Traceback (", 'File "', "Caused by:", "goroutine ", "error[", "E   ", "-->",
    "$ ", "% ", ">>> ",
    "+++ ", "--- ", "@@ ", "diff --git",
    "#include", "//", "/*", "{", "}", "</", "<?", "#!",
    "SELECT ", "INSERT ", "FROM ", "CREATE ", "UPDATE ",
    "GET /", "POST /", "PUT /", "DELETE /",
)  # fmt: skip
_MACHINE_ENDINGS = ("{", "}", ");", "],", "\\")
_KEYWORDS = frozenset(
    "import from def class const let var func fn function export public private return package use if for at".split()
)
_SIGNS = frozenset('(){}[]<>=;|"\\$')
# So many words between two such marks are usually a program's.
_FEWEST_QUOTED_WORDS = {"`": 2, '"': 4}


class Prompt:
    """A prompt, or what is kept of a long one. Its ``prose`` is the tokens that weren't pasted."""

    def __init__(self, text: str, pasted: list[range]) -> None:
        self.text = text
        self.tokens = tokenize(text)
        self._pasted = pasted
        self.prose = self.tokens
        if pasted:
            self.prose = [token for token in self.tokens if not self.is_pasted(token.start)]
        self.english = _is_english(text, self.prose)

    def is_pasted(self, position: int) -> bool:
        for part in self._pasted:  # noqa: SIM110 - a generator is slower, and this runs for each word
            if position in part:
                return True
        return False

    def with_its_neighbours(self, token: Token) -> str:
        """A token as it was typed, with one character on each side."""
        return self.text[max(token.start - 1, 0) : token.end + 1]


def _is_english(text: str, prose: list[Token]) -> bool:
    english = 0.0
    foreign = 0.0
    for token in prose[:_WORDS_THAT_SHOW_THE_LANGUAGE]:
        key = token.key
        if key in grammar.FUNCTION_WORDS:
            english += 1 if len(key) > 2 else 0.5
        elif not key.isascii():
            foreign += 1 if len(key) > 1 else 0.4
        elif key.isalpha() and WORDS[key].foreign and not WORDS[key].capitalised:
            foreign += 1
        elif not text[token.start : token.end].isascii():
            foreign += 0.5  # accents
    return foreign <= max(english, 1)


def pasted_parts(text: str) -> list[range]:
    """The parts of ``text`` that aren't the user's own prose, but logs, tracebacks or code."""
    parts: list[range] = []
    has_tags = ("\n" + text).count("\n[") > 1  # several lines like "[Pipeline] stage"
    fenced = False
    follows_paste = False
    plain_line: range | None = None  # the line before, if it is prose that follows a paste
    start = 0
    for line in text.split("\n"):
        end = start + len(line)
        fences = line.count(_FENCE) + int(line.startswith("~~~"))
        if fenced or (has_tags and line.startswith("[") and line[1:3].isalnum()):
            column: int | None = 0
        elif fences % 2:
            column = max(line.find(_FENCE), 0)
        else:
            column = _paste_start(line)
        if fences % 2:
            fenced = not fenced

        if column is not None:
            parts.append(range(start + column, end))
        if column != 0:
            parts += _quotations(line, start)
        elif plain_line:
            parts.append(plain_line)  # one plain line in the middle of a log belongs to it

        plain_line = None
        if column is None and follows_paste and not fences and line.strip():
            if _FENCE not in text[start - 5 : start]:
                plain_line = range(start, end + 1)
        follows_paste = column is not None
        start = end + 1
    return parts


def _paste_start(line: str) -> int | None:
    """The column at which a machine's words begin in a line; None if they don't."""
    words = line.split()
    if not words or words[-1].endswith(("?", "？")):
        return None
    if _is_compiler_message(words) or _is_statement(line, words) or _is_shaped_like_code(line, words):
        return 0
    if _is_location(words[0]):
        return 0
    for at, word in enumerate(words):
        if _is_log_mark(word):
            after_prose = at >= 2 and all(earlier[0].isalpha() for earlier in words[:at])
            return line.find(word) if after_prose else 0
    return None


def _is_compiler_message(words: list[str]) -> bool:
    """Whether a line begins like "error TS2304:"."""
    if len(words) < 2 or words[0] not in ("error", "warning"):
        return False
    code = words[1]
    return code.endswith(":") and code[-2:-1].isdigit()


def _is_statement(line: str, words: list[str]) -> bool:
    """Whether a line begins with a language's keyword, and goes on as that language would."""
    keyword = words[0]
    if keyword not in _KEYWORDS or len(words) > 8 or "`" in line:
        return False
    return (
        words[-1].endswith(";")
        or (keyword == "import" and len(words) == 2)
        or (keyword == "from" and len(words) > 2 and words[2] == "import")
        or (keyword in ("def", "class") and words[-1].endswith(":"))
    )


def _is_shaped_like_code(line: str, words: list[str]) -> bool:
    """Whether a line's two ends, its indent or its signs show that it is no prose."""
    stripped = line.strip()
    if stripped.startswith(_MACHINE_OPENINGS) or stripped.endswith(_MACHINE_ENDINGS):
        return True
    is_tag = stripped.startswith(("<", "[")) and stripped.endswith((">", "]"))
    is_assignment = "=" in words[1:3]
    if is_tag or is_assignment or stripped.endswith(";"):
        return True
    with_signs = sum(not _SIGNS.isdisjoint(word) for word in words)
    if with_signs > 1 and 2 * with_signs > len(words):
        return True
    is_list_item = words[0] in ("-", "*") or words[0][0].isdigit()
    return line.startswith(("  ", "\t")) and not is_list_item and (with_signs > 0 or len(words) < 6)


def _is_log_mark(word: str) -> bool:
    """Whether a word is a log's level or its time of day."""
    if word.strip("[]():|") in _LOG_LEVELS or word.lower().endswith(_LOG_LABELS) or word.startswith("level="):
        return True
    if word.startswith("[") and word.strip("[]:").upper() in _LOG_LEVELS:
        return True
    if word.count(":") < 2:
        return False
    hours, minutes, seconds = word.split(":", 2)
    return hours[-2:].isdigit() and minutes.isdigit() and seconds.partition(":")[0][:2].isdigit()


def _is_location(word: str) -> bool:
    """Whether a word is like "src/app.ts:12:5", or like a shell's "me@box:~/code$"."""
    head, _, tail = word.partition(":")
    return ("." in head and tail[:1].isdigit()) or ("@" in head and word.endswith(("$", "#", "%")))


def _quotations(line: str, line_start: int) -> list[range]:
    """A line's inline code of several words, and its longer quotations."""
    found = []
    for mark, fewest_words in _FEWEST_QUOTED_WORDS.items():
        start = line_start
        closed_pieces = line.split(mark)[:-1]
        for number, piece in enumerate(closed_pieces):
            is_inside = number % 2 == 1
            if is_inside and len(piece.split()) >= fewest_words and not piece.startswith("cd "):
                found.append(range(start, start + len(piece)))
            start += len(piece) + 1
    return found
