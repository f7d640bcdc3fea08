"""Word boundaries in scripts that don't mark them."""

from byheart.text.spelling import CLASSES, KOREAN_PARTICLES, UNSPACED, fold
from byheart.text.word_frequency import WORDS

_MOST_ADDED = 2  # characters on each side, in looking for a longer word
_LONGEST_KATAKANA_WORD = 12
_COMMON_WORD = 3.5  # on the Zipf scale


def is_part_of_a_word(text: str, start: int, end: int) -> bool:
    """Whether ``text[start:end]`` lies within a longer word: 京都 in 東京都, メモ in メモリ."""
    name = fold(text[start:end])
    before = fold(text[max(start - 1, 0) : start])
    after = fold(text[end : end + 1])
    if _is_hangul(name[0]) and _is_hangul(before):
        return True
    if _is_hangul(name[-1]) and _is_hangul(after):
        return after not in KOREAN_PARTICLES and len(name) < 3
    # More katakana beside it may be a word of its own, as in ホタルアプリ.
    if _is_katakana(name[0]) and _is_katakana(before):
        backwards = _leading_katakana(text[:start][::-1])
        if not _is_common_word(backwards[::-1]):
            return True
    if _is_katakana(name[-1]) and _is_katakana(after):
        if not _is_common_word(_leading_katakana(text[end:])):
            return True
    return _is_in_a_known_word(text, start, end)


def _is_in_a_known_word(text: str, start: int, end: int) -> bool:
    """Whether the table of words has ``text[start:end]`` together with a few of the characters around it."""
    for left in range(_MOST_ADDED + 1):
        before = text[max(start - left, 0) : start]
        for right in range(_MOST_ADDED + 1):
            after = text[end : end + right]
            added = before + after
            if added and all(CLASSES[char] == UNSPACED for char in added):
                if WORDS[fold(before + text[start:end] + after)].zipf:
                    return True
    return False


def _is_hangul(char: str) -> bool:
    return "\uac00" <= char <= "\ud7a3"


def _is_katakana(char: str) -> bool:
    return "\u30a1" <= char <= "\u30fa" or char == "ー"


def _leading_katakana(text: str) -> str:
    start = fold(text[:_LONGEST_KATAKANA_WORD])
    for at, char in enumerate(start):
        if not _is_katakana(char):
            return start[:at]
    return start


def _is_common_word(katakana: str) -> bool:
    return len(katakana) >= 2 and WORDS[katakana].zipf >= _COMMON_WORD
