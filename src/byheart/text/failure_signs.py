"""Knowing an error again, whatever its paths and numbers, and whichever shell reported it.

A line's mark is a hash of the set of its fixed words. This runs in the hook after every command, so it does without ``re``.
"""

from byheart.locations import digest

_LONGEST_LINE = 400
_READ = 6000  # characters at each end of an output
_MOST_HINTED = 60  # lines from between them
_MARK_LENGTH = 10
_LONGEST_SUFFIX = 5
_TO_SPACES = str.maketrans({chr(code): " " for code in range(128) if not chr(code).isalnum()})
_AROUND_A_WORD = "`'\"()[]<>{},:;.!?"

_AGENTS_LABELS = ("output:", "stdout:", "stderr:")  # before the first line
# Each shell words "command not found" in its own way.
_SHELLS_WORDS = frozenset("sh bash zsh dash eval line command".split())
# The words of errors that could be about anything.
STOCK_WORDS = frozenset(
    """a an the is are was be been to of in on at for from with by or and it this that no not t s can cannot could
    does did do has have error errors err fatal failed fail failure warning warn found find such file files directory
    folder path exist exists exit exited code status unable open read access module matches match named permission
    denied invalid unknown errno enoent http get stat usage help more information try see please run""".split()
)
_HINTS = (
    "err", "fail", "fatal", "not ", "n't ", "no such", "no match", "unable", "denied", "invalid", "unknown", "illegal",
    "unrecogni", "missing", "unsupported", "refus",
)  # fmt: skip


def may_drop_a_status(command: str) -> bool:
    """A line with a pipe, or with several commands, can end with 0 although one of them failed."""
    return any(sign in command for sign in "|;\n")


def may_report_an_error(text: str) -> bool:
    lowered = text.lower()
    return any(hint in lowered for hint in _HINTS)


def may_have_failed(command: str, output: str, failed: bool | None) -> bool:
    """Whether a trap is looked for. ``failed`` is what the command's status says, if it has one."""
    if failed:
        return True
    is_surely_fine = failed is False and not may_drop_a_status(command)
    return not is_surely_fine and may_report_an_error(output)


def lines_of(output: str) -> list[str]:
    """The distinct lines that an error may be in, without their colours."""
    lines = output.splitlines()
    if len(output) > 2 * _READ:
        between = [line for line in output[_READ : 100 * _READ].splitlines() if may_report_an_error(line)]
        lines = output[:_READ].splitlines() + between[:_MOST_HINTED] + output[-_READ:].splitlines()
    plain = [
        _without_colours(line[: 2 * _LONGEST_LINE]).strip().removeprefix("│ ")[:_LONGEST_LINE]
        for line in lines
    ]
    return [line for line in dict.fromkeys(plain) if line]


def pieces(text: str) -> list[str]:
    """The runs of letters and digits in a text, in lower case."""
    return text.lower().translate(_TO_SPACES).split()


def fixed_words(line: str) -> set[str]:
    """The words that are the same whenever this error comes. A path counts only if nothing else tells what it is about."""
    tokens = line.lower().split()
    if tokens and tokens[0].rpartition(">")[2] in _AGENTS_LABELS:
        del tokens[0]
    for position, token in enumerate(tokens[:4]):
        if token.endswith("error:"):  # before it may stand the name of a task
            tokens = tokens[position:]
            break
    paths = [token for token in tokens if _is_a_path(token)]
    words = _words(" ".join([token for token in tokens if token not in paths]))
    if words <= STOCK_WORDS:
        words |= _words(" ".join([_last_part(path) for path in paths[:2]]))
    return words


def mark_of(words: set[str]) -> str:
    return digest(" ".join(sorted(words)))[:_MARK_LENGTH]


def blank_mark_of(words: set[str], command: set[str]) -> str:
    """The mark of an error without the command's words that it repeats, as in: invalid target "--json"."""
    return mark_of((words - (command - STOCK_WORDS)) | {"_"})


def marks_in(command: str, output: str) -> set[str]:
    """All the marks that a known failure could have in this call."""
    typed = set(pieces(command[:_READ]))
    marks = set()
    for line in lines_of(output):
        words = fixed_words(line)
        if len(words) > 1:
            marks.add(mark_of(words))
            if not words.isdisjoint(typed):
                marks.add(blank_mark_of(words, typed))
    return marks


def word_marks(text: str) -> set[str]:
    """Marks for a command's words. Stored in place of the words, they give nothing away."""
    return {mark_of({piece}) for piece in set(pieces(text[:_READ]))}


def _words(text: str) -> set[str]:
    return {piece for piece in pieces(text) if piece.isalpha()} - _SHELLS_WORDS


def _is_a_path(token: str) -> bool:
    bare = token.strip(_AROUND_A_WORD)
    if bare.startswith("@") and bare.count("/") == 1:  # a package
        return False
    name, _, suffix = bare.partition(":")[0].rpartition(".")
    is_a_file = bool(name) and suffix.isalpha() and len(suffix) <= _LONGEST_SUFFIX
    return is_a_file or "/" in bare or "\\" in bare or _is_a_hash(bare)


def _is_a_hash(word: str) -> bool:
    return len(word) >= 7 and not word.strip("0123456789abcdef-")


def _last_part(path: str) -> str:
    bare = path.strip(_AROUND_A_WORD)
    return "" if _is_a_hash(bare) else bare.replace("\\", "/").rstrip("/").rpartition("/")[2]


def _without_colours(line: str) -> str:
    plain, *coloured = line.split("\x1b[")
    return plain + "".join([part.lstrip("0123456789;?")[1:] for part in coloured])
