"""Whether a name in a text stands by itself or is a piece of another word, for erasing it.

Erasing can't be undone, so in doubt it is a piece. Recognition, which loses nothing by a mistake, is bolder.
"""

import re

from byheart.text.spelling import CLASSES, KOREAN_PARTICLES, LOWER, MARK, OTHER, UNSPACED, UPPER

# The letter of "\n" in JSON, or of "%2F" in an address, is no part of the word after it.
_ESCAPE = r"(?:\\[nrt]|%[0-9A-Fa-f]{2})\Z"
_LETTERS = r"[^\W\d_]+"
_DIGIT_OR_SYMBOL = r"[\d!#$%&+=?@^~]"
_JOINERS = "-_\u2010\u2011"
_KATAKANA = "[\u30a1-\u30fa\u30fc\uff66-\uff9f]"
_HANGUL = "[\u1100-\u11ff\uac00-\ud7a3]"


def is_whole(text: str, start: int, end: int) -> bool:
    """Whether ``text[start:end]`` cuts through no word. It may be a part of ``a_b``, ``a-b`` or ``aB``."""
    return starts_word(text, start) and ends_word(text, end)


def stands_alone(text: str, start: int, end: int) -> bool:
    """Like ``is_whole``, and it neither begins a longer name nor is a hump of one."""
    if not is_whole(text, start, end):
        return False
    is_hump = _class_at(text, start - 1) in (LOWER, UPPER) and _class_at(text, start) == UPPER
    if is_hump and not _follows_escape(text, start):
        return False
    following = end
    while following < len(text) and text[following] in _JOINERS:
        following += 1
    is_dash = text[end:following] == "--"
    return is_dash or _class_at(text, following) in (OTHER, UNSPACED)


def is_there_by_chance(text: str, start: int, end: int) -> bool:
    """Whether an ordinary word at either end of the phrase is a piece of another there, as "test" is in "latest".

    A rare word is meant wherever it is, and so is a phrase with digits or symbols, which may be a password.
    """
    phrase = text[start:end]
    words = re.findall(_LETTERS, phrase)
    if not words or re.search(_DIGIT_OR_SYMBOL, phrase):
        return False
    if not starts_word(text, start) and phrase.startswith(words[0]) and _is_ordinary(words[0]):
        return True
    return not ends_word(text, end) and phrase.endswith(words[-1]) and _is_ordinary(words[-1])


def starts_word(text: str, at: int) -> bool:
    if _follows_escape(text, at):
        return True
    if _class_at(text, at) == OTHER:  # a path that goes on from another, as /srv/app does in /mnt/srv/app
        return _class_at(text, at - 1) in (OTHER, UNSPACED)
    return _is_break(text, at)


def ends_word(text: str, at: int) -> bool:
    has_particle = at < len(text) and _first_syllable(text[at : at + 3]) in KOREAN_PARTICLES
    return has_particle or _is_break(text, at)


def _is_ordinary(word: str) -> bool:
    from byheart.text.word_frequency import RARE_ZIPF, SHORTEST_DISTINCTIVE, WORDS

    return len(word) < SHORTEST_DISTINCTIVE or WORDS[word.lower()].zipf >= RARE_ZIPF


def _is_break(text: str, at: int) -> bool:
    """Whether the characters on either side of a position belong to different words."""
    after = _class_at(text, at)
    if after == MARK:
        return False
    letter = at - 1
    while _class_at(text, letter) == MARK:
        letter -= 1
    before = _class_at(text, letter)
    if OTHER in (before, after):
        return True
    if UNSPACED in (before, after):
        # Chinese and Thai show no edges at all. A word in katakana or Hangul runs on to the end of its script.
        return not re.fullmatch(f"{_KATAKANA}{{2}}|{_HANGUL}{{2}}", text[letter] + text[at])
    if after != UPPER:
        return False
    return before != UPPER or _class_at(text, at + 1) == LOWER  # "myName", and "HTTPName"


def _class_at(text: str, at: int) -> int:
    if not 0 <= at < len(text) or "\ufe00" <= text[at] <= "\ufe0f":  # those belong to an emoji
        return OTHER
    return CLASSES[text[at]]


def _follows_escape(text: str, at: int) -> bool:
    return re.search(_ESCAPE, text[max(at - 3, 0) : at]) is not None


def _first_syllable(text: str) -> str:
    """Hangul may be written letter by letter, as in the names of files on macOS."""
    if text.isascii():
        return text[0]
    from unicodedata import normalize

    return normalize("NFC", text)[0]
