"""Words and names, whatever their case, accents, width and joining."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

OTHER, LOWER, UPPER, DIGIT, UNSPACED, MARK = range(6)

# Scripts that are written without spaces, or (Hangul) with endings joined to the word.
_UNSPACED = (
    *((0x0E00, 0x0EFF), (0x1000, 0x109F), (0x1100, 0x11FF), (0x1780, 0x17FF), (0x3005, 0x30FF)),
    *((0x3400, 0x9FFF), (0xAC00, 0xD7A3), (0xF900, 0xFAFF), (0xFF66, 0xFF9F), (0x20000, 0x323AF)),
)
# Accents are dropped, and so are the marks that Hebrew and Arabic may leave out. Others spell the word.
_PLAIN: dict[int, str] = {
    **dict.fromkeys(
        (*range(0x300, 0x370), *range(0x5B0, 0x5BE), *range(0x64B, 0x653), *range(0xFE00, 0xFE10)), ""
    ),
    **{
        ord(letter): plain
        for letter, plain in zip("øłđðıæœþ", ("o", "l", "d", "d", "i", "ae", "oe", "th"), strict=True)
    },
}


class _Classes(dict[str, int]):
    def __missing__(self, char: str) -> int:
        if char.isdigit():
            kind = DIGIT
        elif char.isalpha():
            code = ord(char)
            unspaced = code >= 0xE00 and any(low <= code <= high for low, high in _UNSPACED)
            kind = MARK if char in "ﾞﾟ" else UNSPACED if unspaced else UPPER if char.isupper() else LOWER
        elif char.isascii():
            kind = OTHER
        else:
            from unicodedata import category

            kind = MARK if category(char)[0] == "M" else OTHER
        self[char] = kind
        return kind


CLASSES = _Classes()


def fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    from unicodedata import normalize

    return normalize("NFC", normalize("NFKD", normalize("NFKC", text).casefold()).translate(_PLAIN)) or text


class Token:
    """A word, a part of a camelCase one, a number, or one character of a script without spaces."""

    __slots__ = ("end", "joined", "key", "start")

    def __init__(self, start: int, end: int, key: str, joined: bool) -> None:
        self.start = start
        self.end = end
        self.key = key
        self.joined = joined  # to the token before, within one word


def tokenize(text: str) -> list[Token]:
    tokens: list[Token] = []
    kinds = [CLASSES[char] for char in text]
    kinds += (OTHER, OTHER)
    at, length, joined = 0, len(text), False
    while at < length:
        kind, start = kinds[at], at
        at += 1
        if kind in (OTHER, MARK):
            joined = False
            continue
        if kind == UPPER and kinds[at] == UPPER:
            # "HTTPServer" breaks before its last capital.
            while kinds[at] in (UPPER, MARK) and not (
                kinds[at + 1] == LOWER and kinds[at] == UPPER and at - start > 1
            ):
                at += 1
        elif kind == UNSPACED:
            while kinds[at] == MARK or (at < length and "\u1160" <= text[at] <= "\u11ff"):
                at += 1
        else:
            same = DIGIT if kind == DIGIT else LOWER
            while kinds[at] in (same, MARK):
                at += 1
        if kinds[at] == OTHER and at < length and text[at] in "+#＋＃":
            at += _suffix_length(text, kinds, start, at)
        tokens.append(Token(start, at, fold(text[start:at]), joined and kind != UNSPACED))
        joined = kind != UNSPACED
    return tokens


def _suffix_length(text: str, kinds: list[int], start: int, end: int) -> int:
    """The signs in "C++" and "F#" belong to the name; those in "a+b" and "app#12" don't."""
    doubled = text[end] in "+＋" and text[end + 1 : end + 2] == text[end]
    length = 2 if doubled else 1
    if kinds[end + length] in (OTHER, UNSPACED) or doubled or (end - start == 1 and kinds[end + 1] == UPPER):
        return length
    return 0


def name_key(name: str) -> str:
    """What all spellings of a name have in common."""
    if name.isascii() and "+" not in name and "#" not in name:
        return name.encode().translate(None, _NOT_ALPHANUMERIC).decode().lower()
    return "".join(token.key for token in tokenize(name))


_NOT_ALPHANUMERIC = bytes(code for code in range(128) if not chr(code).isalnum())


class NameFinder:
    """Finds any spelling of some names in text, with no regard for whether they are meant as names."""

    def __init__(self, keys: "Iterable[str]") -> None:
        self._keys = set(keys) - {""}
        self._signs = any("+" in key or "#" in key for key in self._keys)
        self._prefixes = {key[:end] for key in self._keys for end in range(1, len(key) + 1)}

    def __bool__(self) -> bool:
        return bool(self._keys)

    def __contains__(self, name: str) -> bool:
        return name_key(name) in self._keys

    def keys_in(self, text: str) -> set[str]:
        return {key for key, _, _ in self._find(text)}

    def replace(self, text: str, replacement: str) -> str:
        kept, done = [], 0
        for _, start, end in self._find(text):
            kept += [text[done:start], replacement]
            done = end
        return "".join(kept) + text[done:]

    def _find(self, text: str) -> "Iterator[tuple[str, int, int]]":
        if self._may_be_in(text):
            tokens = tokenize(text)
            for key, first, last in self._runs([token.key for token in tokens]):
                yield key, tokens[first].start, tokens[last].end

    def _may_be_in(self, text: str) -> bool:
        """Far quicker than tokenizing, and most texts hold no such name."""
        if not text or not self._keys:
            return False
        if len(self._keys) <= 200:
            plain = text.replace("+", " ").replace("#", " ")
            return self._signs or any(map(name_key(plain).__contains__, self._keys))
        if not text.isascii() or "+" in text or "#" in text:
            return True
        import re

        words = re.findall(r"[A-Z]{2,}?(?=[A-Z][a-z])|[A-Z]{2,}|[A-Z][a-z]*|[a-z]+|\d+", text)  # as tokenize
        return any(self._runs([word.lower() for word in words]))

    def _runs(self, words: list[str]) -> "Iterator[tuple[str, int, int]]":
        prefixes, free = self._prefixes, 0
        for first in [at for at, word in enumerate(words) if word[:5].rstrip("+#") in prefixes]:
            key, found, last = "", "", first
            for at in range(first, len(words) if first >= free else 0):
                before, key = key, key + words[at]
                # A long name with an ending ("Nightjars", "в Вестнике") still gives the name away.
                spare = len(key) - max(5, len(before) + 1) if key[-1].isalpha() else 0
                for each in (key, key.rstrip("+#"), spare > 0 and key[:-1], spare > 1 and key[:-2]):
                    if each and each in self._keys:
                        found, last = each, at
                        break
                if key not in prefixes:
                    break
            if found:
                yield found, first, last
                free = last + 1
