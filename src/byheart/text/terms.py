"""What a text is indexed under: stems, identifiers whole and in parts, and pairs of characters in CJK."""

from itertools import chain, pairwise

from byheart.text.spelling import CLASSES, UNSPACED, tokenize
from byheart.text.stemming import stem

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_LONGEST_TERM = 48
_LONGEST_ASCII_WORD = 200  # past this it is base64 or the like: slow to split, and nobody searches for it
_LONGEST_REMEMBERED = 64
_MOST_REMEMBERED = 200_000
_NUMBERS_IN_A_HASH = 3
_SIGNS_TO_SPACES = bytes(
    code if code > 127 or chr(code).isalnum() or chr(code) in "_-'+#" else 32 for code in range(256)
)
_CLITICS = ("s", "ll", "ve", "re", "d", "m")


# The terms of one word, as wholes and parts: "getUser" has the whole "getus", and the parts "get" and "user".
Analysis = tuple[list[str], list[str]]


def terms(text: str) -> list[str]:
    """The terms of a text, in order and with repeats. An import passes every message through here."""
    return list(chain.from_iterable(map(_TERMS_OF_WORD.__getitem__, encoded_words(text))))


def words(text: str) -> list[str]:
    """Split a text at spaces, and at the signs that no word or identifier has."""
    return [word.decode() for word in encoded_words(text)]


def encoded_words(text: str) -> list[bytes]:
    """As bytes, which are translated much faster."""
    return text.encode("utf-8", "replace").translate(_SIGNS_TO_SPACES).split()


class _TermsOfWord(dict[bytes, tuple[str, ...]]):
    """The terms of each word, worked out when it is first met."""

    def __missing__(self, word: bytes) -> tuple[str, ...]:
        if len(word) > _LONGEST_ASCII_WORD and word.isascii():
            return ()
        wholes, parts = analyse(word.decode("utf-8", "replace"))
        found = tuple(wholes + parts)
        if len(self) > _MOST_REMEMBERED:
            self.clear()
        if len(word) <= _LONGEST_REMEMBERED:
            self[word] = found
        return found


class _Stems(dict[str, str]):
    """Identifiers are many, but they are made of few words."""

    def __missing__(self, key: str) -> str:
        if len(self) > _MOST_REMEMBERED:
            self.clear()
        found = self[key] = stem(key)
        return found


_TERMS_OF_WORD = _TermsOfWord()
_STEMS = _Stems()


def analyse(word: str) -> Analysis:
    """The terms of one of ``words``."""
    if word.isascii() and word.replace("_", "").replace("-", "").isalnum():
        return _analyse_identifier(word)
    wholes: list[str] = []
    parts: list[str] = []
    for keys, unspaced in _compounds(word):
        if len(keys) == 1:
            wholes.append(_stem_in_any_script(keys[0][:_LONGEST_TERM]))
        elif unspaced:
            wholes += [first + second for first, second in pairwise(keys)]
            parts += keys
        else:
            wholes.append(stem("".join(keys)[:_LONGEST_TERM]))
            parts += _parts_of_identifier(keys)
    return wholes, parts


def _analyse_identifier(word: str) -> Analysis:
    """Most words have only ASCII letters and digits, with perhaps "_" or "-" between them. They are one compound."""
    keys = []
    for piece in word.replace("-", " ").replace("_", " ").split():
        if piece.isdigit() or (piece.isalpha() and (piece[1:].islower() or piece.isupper())):
            keys.append(piece.lower())
        else:
            keys += [token.key for token in tokenize(piece)]
    whole = _STEMS["".join(keys)[:_LONGEST_TERM]]
    return [whole], _parts_of_identifier(keys) if len(keys) > 1 else []


def _stem_in_any_script(key: str) -> str:
    if key.isascii():
        return stem(key)
    from byheart.text import snowball

    return snowball.stem(key)


def _compounds(word: str) -> "Iterator[tuple[list[str], bool]]":
    """The keys of each run of tokens that belong together, and whether its script is one without spaces."""
    keys: list[str] = []
    unspaced = False
    end = 0
    for token in tokenize(word):
        gap = word[end : token.start]
        end = token.end
        key = token.key if token.key.isalnum() else _without_signs(token.key)
        if keys and gap in ("'", "’"):
            if key == "t":  # "can't" is another word than "can"
                keys[-1] += key
                continue
            if key in _CLITICS:
                continue
        token_is_unspaced = CLASSES[word[token.start]] == UNSPACED
        is_apart = gap != "" and (unspaced or gap.strip("_-") != "")
        if keys and (is_apart or token_is_unspaced != unspaced):
            yield keys, unspaced
            keys = []
        unspaced = token_is_unspaced
        if key:
            keys.append(key)
    if keys:
        yield keys, unspaced


def _parts_of_identifier(keys: list[str]) -> list[str]:
    if sum(map(str.isdigit, keys)) >= _NUMBERS_IN_A_HASH:  # whose short pieces mean nothing
        return [_STEMS[key] for key in keys if 3 < len(key) < _LONGEST_TERM]
    return [_STEMS[key[:_LONGEST_TERM]] for key in keys]


def _without_signs(key: str) -> str:
    """Folding can make signs of a letter, which FTS5 would split at."""
    return "".join(char for char in key if not char.isascii() or char.isalnum() or char in "+#")
