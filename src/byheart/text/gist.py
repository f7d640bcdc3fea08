"""The terms by which short texts are compared: a project's description, a rule, a prompt."""

from byheart.text import grammar
from byheart.text.spelling import CLASSES, UNSPACED, tokenize
from byheart.text.stemming import stem

_MOST_CHARACTERS = 600
_FOREIGN_TERM_LENGTH = 5
_SHORTEST_AGENT_NOUN = 5
_SIGNS_TO_SPACES = bytes(code if code < 128 and chr(code).isalnum() else 32 for code in range(256))


def term(key: str) -> str:
    """What the forms of a word have in common: "finds", "finding" and "finder" share one term."""
    if not key.isascii():
        return key[:_FOREIGN_TERM_LENGTH]
    stemmed = stem(key)
    # Porter keeps "scraper" apart from "scrapes", but people describe a tool by either.
    if len(stemmed) >= _SHORTEST_AGENT_NOUN and stemmed.endswith(("er", "or")) and stemmed.isalpha():
        return stem(stemmed[:-2] + "ing")
    return stemmed


def words(text: str) -> list[str]:
    """The keys of the words that carry meaning, from the start of ``text``."""
    text = text[:_MOST_CHARACTERS]
    if text.isascii():
        keys = text.lower().encode().translate(_SIGNS_TO_SPACES).decode().split()
    else:
        keys = _keys_in_any_script(text)
    return [key for key in keys if len(key) > 1 and key not in grammar.FUNCTION_WORDS]


def _keys_in_any_script(text: str) -> list[str]:
    """The tokens' keys. In a script without spaces, every two characters count as a word."""
    tokens = tokenize(text)
    keys = []
    for at, token in enumerate(tokens):
        if CLASSES[text[token.start]] == UNSPACED:
            following = tokens[min(at + 1, len(tokens) - 1)]
            keys.append(token.key + following.key)
        else:
            keys.append(token.key)
    return keys
