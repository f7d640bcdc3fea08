"""Words and names, whatever their case, accents, width and joining.

A word's key is what all its spellings have in common. ``unicodedata`` is slow to load, so it is imported only
for text that isn't ASCII.
"""

# The classes of characters.
OTHER, LOWER, UPPER, DIGIT, UNSPACED, MARK = range(6)

# Scripts that are written without spaces, or (Hangul) with endings joined to the word.
_UNSPACED_SCRIPTS = (
    range(0x0E00, 0x0F00),  # Thai and Lao
    range(0x1000, 0x10A0),  # Myanmar
    range(0x1100, 0x1200),  # the letters of Hangul
    range(0x1780, 0x1800),  # Khmer
    range(0x3005, 0x3100),  # kana
    range(0x3400, 0xA000),  # Han
    range(0xAC00, 0xD7A4),  # the syllables of Hangul
    range(0xF900, 0xFB00),  # variants of Han
    range(0xFF66, 0xFFA0),  # half-width kana
    range(0x20000, 0x323B0),  # rare Han
)
# The syllables with which the endings of Korean nouns begin.
KOREAN_PARTICLES = "은는이가을를의에도만과와로으랑하부까보처한였인라야요나든께"
# These marks may be left out. Any other spells the word.
_OPTIONAL_MARKS = (
    range(0x0300, 0x0370),  # accents
    range(0x05B0, 0x05BE),  # Hebrew vowels
    range(0x064B, 0x0653),  # Arabic vowels
    range(0xFE00, 0xFE10),  # variation selectors
)
_PLAIN = {code: "" for marks in _OPTIONAL_MARKS for code in marks} | str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th"}
)
_NOT_ALPHANUMERIC = bytes(code for code in range(128) if not chr(code).isalnum())


def _class_of(char: str) -> int:
    if char.isdigit():
        return DIGIT
    if char.isalpha():
        return _class_of_letter(char)
    if char.isascii():
        return OTHER
    from unicodedata import category

    return MARK if category(char).startswith("M") else OTHER


def _class_of_letter(letter: str) -> int:
    if letter in "ﾞﾟ":  # the voicing marks of half-width kana
        return MARK
    if not letter.isascii() and any(ord(letter) in script for script in _UNSPACED_SCRIPTS):
        return UNSPACED
    return UPPER if letter.isupper() else LOWER


class _Classes(dict[str, int]):
    """The class of each character, worked out when it is first asked for."""

    def __missing__(self, char: str) -> int:
        self[char] = _class_of(char)
        return self[char]


CLASSES = _Classes()


def fold(text: str) -> str:
    """``text`` in lower case, at the usual width and without accents."""
    if text.isascii():
        return text.lower()
    from unicodedata import normalize

    lowered = normalize("NFKC", text).casefold()
    unaccented = normalize("NFKD", lowered).translate(_PLAIN)
    return normalize("NFC", unaccented) or text


class Token:
    """A word, a part of a camelCase one, a number, or one character of a script without spaces."""

    __slots__ = ("end", "joined", "key", "start")

    def __init__(self, start: int, end: int, key: str, joined: bool) -> None:
        self.start = start
        self.end = end
        self.key = key
        self.joined = joined  # to the token before, within one word


def tokenize(text: str) -> list[Token]:
    """Split ``text`` into tokens. It is one loop because it runs for every character of a prompt."""
    tokens: list[Token] = []
    classes = [CLASSES[char] for char in text]
    classes += (OTHER, OTHER)  # so that looking ahead needs no check
    length = len(text)
    at = 0
    joined = False
    while at < length:
        start = at
        first = classes[start]
        at += 1
        if first in (OTHER, MARK):
            joined = False
            continue
        if first == UPPER and classes[at] == UPPER:
            while classes[at] in (UPPER, MARK):
                if classes[at + 1] == LOWER and classes[at] == UPPER and at - start > 1:
                    break  # "HTTPServer" breaks before its last capital
                at += 1
        elif first == UNSPACED:
            # A syllable of Hangul may be written as its letters.
            while classes[at] == MARK or (at < length and "\u1160" <= text[at] <= "\u11ff"):
                at += 1
        else:
            continuing = (DIGIT, MARK) if first == DIGIT else (LOWER, MARK)
            while classes[at] in continuing:
                at += 1
        if classes[at] == OTHER and at < length and text[at] in "+#＋＃":
            at += _trailing_signs(text, classes, start, at)
        spaced = first != UNSPACED
        tokens.append(Token(start, at, fold(text[start:at]), joined and spaced))
        joined = spaced
    return tokens


def _trailing_signs(text: str, classes: list[int], start: int, end: int) -> int:
    """How many signs after a word belong to it: those of "C++" and "F#" do, those of "a+b" and "app#12" don't."""
    if text.startswith(("++", "＋＋"), end):
        return 2
    following = classes[end + 1]
    if following in (OTHER, UNSPACED) or (following == UPPER and end - start == 1):
        return 1
    return 0


def name_key(name: str) -> str:
    """What all spellings of a name have in common."""
    if name.isascii() and "+" not in name and "#" not in name:
        return name.encode().translate(None, _NOT_ALPHANUMERIC).decode().lower()
    return "".join(token.key for token in tokenize(name))
