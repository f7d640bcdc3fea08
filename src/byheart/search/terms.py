"""What a text is indexed under: stems, identifiers whole and in parts, and pairs of characters in CJK."""

from itertools import chain

from byheart.text.spelling import CLASSES, UNSPACED, tokenize
from byheart.text.stemming import stem

_LONGEST = 48
_REMEMBERED = 200_000
_SPACES = bytes(
    code if code > 127 or chr(code).isalnum() or chr(code) in "_-'+#" else 32 for code in range(256)
)
_CLITICS = ("s", "ll", "ve", "re", "d", "m")


def analyse(word: str) -> tuple[list[str], list[str]]:
    """The terms of a run of characters without spaces: wholes, and the parts of those that have parts."""
    if word.isascii() and word.isalpha() and (word[1:].islower() or word.isupper()):
        return [stem(word.lower()[:_LONGEST])], []
    wholes: list[str] = []
    parts: list[str] = []
    group: list[str] = []
    end, unspaced = 0, False

    def close() -> None:
        if unspaced and group[1:]:
            wholes.extend(map(str.__add__, group, group[1:]))
            parts.extend(group)
        elif group:
            wholes.append(stem("".join(group)[:_LONGEST]))
            # The pieces of a hash mean nothing.
            if group[1:] and sum(map(str.isdigit, group)) < 3:
                parts.extend(stem(key[:_LONGEST]) for key in group)
            elif group[1:]:
                parts.extend(stem(key) for key in group if 3 < len(key) < _LONGEST)
        group.clear()

    for token in tokenize(word):
        gap, key = word[end : token.start], token.key if token.key.isalnum() else _plain(token.key)
        is_unspaced, end = CLASSES[word[token.start]] == UNSPACED, token.end
        if group and gap in ("'", "’") and key in (*_CLITICS, "t"):
            group[-1] += "t" * (key == "t")
            continue
        if is_unspaced != unspaced or (gap and (unspaced or gap.strip("_-"))):
            close()
        unspaced = is_unspaced
        if key:
            group.append(key)
    close()
    return wholes, parts


def _plain(key: str) -> str:
    """Folding can make signs of a letter, which FTS5 would split at."""
    return "".join(char for char in key if char > "\x7f" or char.isalnum() or char in "+#")


class _Terms(dict[bytes, tuple[str, ...]]):
    def __missing__(self, word: bytes) -> tuple[str, ...]:
        if len(self) > _REMEMBERED:
            self.clear()
        # Base64 and the like: slow to split, and nobody searches for a piece of it.
        noise = len(word) > 200 and word.isascii()
        terms = () if noise else tuple(chain(*analyse(word.decode("utf-8", "replace"))))
        if len(word) <= 64:
            self[word] = terms
        return terms


_TERMS = _Terms()


def _words(text: str) -> list[bytes]:
    return text.encode("utf-8", "replace").translate(_SPACES).split()


def words(text: str) -> list[str]:
    return [word.decode() for word in _words(text)]


def terms(text: str) -> list[str]:
    """In order, with repeats."""
    return list(chain.from_iterable(map(_TERMS.__getitem__, _words(text))))
