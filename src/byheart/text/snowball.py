"""Snowball's stemmers, for the languages that a word's script gives away.

The package imports all of its languages, which takes longer than a look-up. So only the one module is loaded.
"""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

# By the block of 128 code points that a word begins in.
_LANGUAGES = {
    0x380: "greek",
    0x400: "russian",
    0x500: "armenian",
    0x600: "arabic",
    0x900: "hindi",
    0xB80: "tamil",
}
_PACKAGE = "_byheart_snowball"
_stemmers: "dict[str, Callable[[str], str]]" = {}


def stem(word: str) -> str:
    """The stem of a word in lower case. A word in any other script is its own stem."""
    language = _LANGUAGES.get(ord(word[0]) & ~0x7F)
    if not language:
        return word
    if language not in _stemmers:
        _stemmers[language] = _load(language)
    return _stemmers[language](word) or word


def _load(language: str) -> "Callable[[str], str]":
    from importlib import import_module
    from importlib.machinery import PathFinder

    if _PACKAGE not in sys.modules:
        found = PathFinder.find_spec("snowballstemmer")
        if found is None:
            raise ModuleNotFoundError("snowballstemmer isn't installed")
        package = type(sys)(_PACKAGE)
        package.__path__ = list(found.submodule_search_locations or ())
        sys.modules[_PACKAGE] = package
    stemmer = getattr(import_module(f"{_PACKAGE}.{language}_stemmer"), f"{language.title()}Stemmer")
    return lambda word: str(stemmer().stemWord(word))  # an instance isn't safe to share between threads
