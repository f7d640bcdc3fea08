"""The terms by which a project can be described."""

from byheart.text import grammar
from byheart.text.spelling import CLASSES, UNSPACED, tokenize

_SUFFIXES = (
    "ization",
    "ations",
    "ation",
    "ators",
    "ator",
    "ating",
    "ated",
    "ates",
    "ate",
    "ings",
    "ing",
    "ions",
    "ion",
    "ers",
    "ors",
    "ies",
    "ied",
    "er",
    "or",
    "ed",
    "es",
    "ly",
    "s",
    "y",
    "e",
)
_SHORTEST, _LONGEST = 3, 7
_MOST_CHARACTERS = 600


def term(key: str) -> str:
    """A crude stem: "finds", "finder" and "finding" share one."""
    if not key.isascii():
        return key[:5]
    if key.endswith(_SUFFIXES) and not key.endswith("ss"):
        suffix = next(
            (each for each in _SUFFIXES if key.endswith(each) and len(key) - len(each) >= _SHORTEST), ""
        )
        key = key.removesuffix(suffix)
        if suffix == "s" and key.endswith("e") and len(key) > _SHORTEST:
            key = key[:-1]
    return (key[:-1] if len(key) > _SHORTEST and key[-1] == key[-2] else key)[:_LONGEST]


def words(text: str) -> list[str]:
    """The keys of the words that carry meaning. In a script without spaces, every two characters are one."""
    text = text[:_MOST_CHARACTERS]
    if text.isascii():
        keys = text.lower().encode().translate(_SPACES).decode().split()
    else:
        tokens = tokenize(text)
        keys = [
            token.key + following.key if CLASSES[text[token.start]] == UNSPACED else token.key
            for token, following in zip(tokens, [*tokens[1:], *tokens[-1:]], strict=True)
        ]
    return [key for key in keys if len(key) > 1 and key not in grammar.FUNCTION_WORDS]


_SPACES = bytes(code if code < 128 and chr(code).isalnum() else 32 for code in range(256))
