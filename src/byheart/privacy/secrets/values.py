"""Where a value ends. A password may hold any character, so that is told by what follows it."""

from typing import NamedTuple

from byheart.privacy.secrets import shapes
from byheart.privacy.secrets.scanning import MARK, Span, regex

# So much of a value is read in order to judge it. If it is a secret, all of it goes.
JUDGED = 160  # characters
_LONGEST_QUOTED = 4000

_OPENING = r"""(?:[bruf@$NE]|br|rb)?(?P<quote>\"\"\"|'''|\\{0,7}["']|`)|(?P<curly>[“‘«„「『])"""
_BOLD = r"\*\*`?([^\s*`][^\s`]{2,100}?)`?\*\*[.,]?(?!\S)"
_CURLY_CLOSING = "[”’»“」』]"
# The quote was the end of a string that held the name, as in: input("Password: ").strip()
_AFTER_A_STRING = (
    r"""[)\],;.:]*(?:\s|$|\\n)|\)\.[a-z]{3}|[+.,]\$?[a-z][A-Za-z_.]{1,30}(?:[+.,]\\*["']|\)+;?(?:\s|$))"""
)
_FIELD = r"(?:(?:[A-Za-z][a-z]{2,20}+|[a-z]{2}(?=[_.]))(?:(?:[_.-]|[A-Z])[a-z]{1,20}+){0,6}|[A-Z]{2,20}+(?:_[A-Z0-9]{1,20}+){1,6}|[a-z]{3,12}+[A-Z]{3}|[A-Z]{4,20}+|UID|PWD|id)"
_NEXT_FIELD = (
    rf"""[)\]}}]*[;&,](?:amp;)?(?:[{{\[]?\\*["']{_FIELD}\\*["'][:,\]]|{_FIELD}(?:[ ][A-Z][a-z]+)?=)"""
)
_AFTER_A_QUOTE = rf"""{_NEXT_FIELD}|[)\]}},;]*(?:\\r)?\\n(?:\W|$|{_FIELD})|[)\]}}]*,\\*["']|\)*\.(?:to[A-Z])?[a-z_]{{3,}}\(|/?><"""

# Chinese and Japanese put no space after a word, and have punctuation of their own.
_WORD = r"[^\s\u3000-\u9fff\uac00-\ud7af\uff00-\uffef]"
_ESCAPED_LINE_END = r"(?:\\r)?\\+n"
_END_OF_BARE = rf"""(?x)
    {_NEXT_FIELD} | \\*["'](?:{_NEXT_FIELD}|,\\*["']{_FIELD}) | </[A-Za-z][\w:.-]*> | <br\s?/?>
  | {_ESCAPED_LINE_END}(?:{_FIELD}[=:]|\\n|[-+\#]?$|\\?["'][,;)}}]*$)
"""
_CLOSERS = r"""(?:\.(?=[`"']))?(?:\\*["']|[`)\]}]|\*\*){0,3}[.,;]?$"""


class Value(NamedTuple):
    """A value in a text, without its quotes."""

    text: str  # its beginning, if it is long
    start: int
    end: int  # of ``text``
    quote: str  # empty if it has none

    def span(self, text: str) -> Span:
        """All of it."""
        if self.quote or self.end - self.start < JUDGED - 8:
            closing = self.end
        else:
            rest = regex(r"""[^\s"'\\]*""").match(text, self.end)
            closing = rest.end() if rest else self.end
        return self.start, closing

    def is_redacted(self) -> bool:
        """Whether nothing is left of it. An earlier redaction may have taken only its beginning."""
        if not self.text.startswith(MARK[:-1]):
            return False
        rest = self.text[len(MARK) :]
        return len(rest) < 4 or " " in rest or rest.startswith(("\\n", "\\r"))


def value_at(text: str, start: int) -> Value | None:
    """The quoted string or the word that begins at ``start``."""
    bold = regex(_BOLD).match(text, start)
    if bold:
        return Value(bold[1], bold.start(1), bold.end(1), "")
    opening = regex(_OPENING).match(text, start)
    if not opening:
        return word_at(text, start)
    inside = opening.end()
    line = text[inside : inside + _LONGEST_QUOTED].partition("\n")[0]
    length = _quoted_length(line, opening["quote"])
    is_prefixed = opening.start("quote") > start
    if length is None or (is_prefixed and regex(r"\w").match(line, length + len(opening["quote"]))):
        if regex(_AFTER_A_STRING).match(line):
            return None
        return word_at(text, start if is_prefixed else inside)
    if regex(_AFTER_A_STRING).match(line):
        return None
    if _goes_on(line[length + len(opening["quote"] or " ") :]):
        return word_at(text, start)
    if not length:
        return None
    return Value(line[: min(length, JUDGED)], inside, inside + length, opening["quote"] or opening["curly"])


def with_further_words(text: str, value: Value) -> Value:
    """The rest of the line, if that is a passphrase with spaces and without quotes."""
    if value.quote:
        return value
    line = regex(r"(?:[^\W_]{3,20} ){3,23}[^\W_]{3,20}(?= *(?:\n|\\n|$| #))").match(text, value.start)
    if line and shapes.is_passphrase(line[0]):
        return Value(line[0], value.start, line.end(), "")
    return value


def _quoted_length(line: str, quote: str | None) -> int | None:
    """How far into the line the closing quote is; None if there is none."""
    if quote is None:
        curly = regex(_CURLY_CLOSING).search(line)
        return curly.start() if curly else None
    first = line.find(quote)
    if first < 0:
        return None
    closing = first
    while closing > 0 and _is_escaped(line, closing):
        closing = line.find(quote, closing + 1)
    if closing < 0:
        closing = first
    # People paste a password between quotes without escaping those that it has.
    word = line[closing : closing + JUDGED].partition(" ")[0]
    while not regex(_AFTER_A_QUOTE).match(word, len(quote)):
        further = word.find(quote, len(quote))
        if further < 0 or regex(r"""[)\]},;]{1,4}\\*["'][)\]},;]{0,4}""").fullmatch(word[len(quote) :]):
            break
        closing += further
        word = word[further:]
    return closing


def _goes_on(rest: str) -> bool:
    """Whether what follows a closing quote shows that the quotes were only characters of a password."""
    joined = regex(f"{_WORD}{{4,40}}").match(rest)
    if not joined or regex(_AFTER_A_QUOTE).match(rest) or not regex(r"\w").search(joined[0]):
        return False
    return not shapes.reads_as_words(joined[0])


def _is_escaped(line: str, position: int) -> bool:
    before = line[max(position - 8, 0) : position]
    backslashes = len(before) - len(before.rstrip("\\"))
    return backslashes % 2 == 1


def word_at(text: str, start: int) -> Value | None:
    """The word that begins at ``start``, without the punctuation or the next field that is joined to it."""
    found = regex(f"{_WORD}+").match(text, start, start + JUDGED)
    if not found:
        return None
    word = found[0]
    if not word.isalnum():
        is_in_a_json_string = "\\n" in text[max(start - 200, 0) : start].rpartition("\n")[2]
        if is_in_a_json_string:
            word = regex(_ESCAPED_LINE_END).split(word, 1)[0]
        word = regex(_END_OF_BARE).split(word, 1)[0]
        word = _without_closers(word)
    return Value(word, start, start + len(word), "") if word else None


def _without_closers(word: str) -> str:
    closers = regex(_CLOSERS).search(word, max(len(word) - 8, 0))
    end = closers.start() if closers else len(word)
    # A bracket that was opened in the word belongs to it.
    while word[end : end + 1] in (")", "]", "}") and _is_open(word[:end], word[end]):
        end += 1
    return word[:end]


def _is_open(word: str, closing: str) -> bool:
    opening = "([{"[")]}".index(closing)]
    return word.count(opening) > word.count(closing)
