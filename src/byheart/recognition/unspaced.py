"""Word boundaries in scripts that don't mark them."""

from byheart.text.spelling import CLASSES, UNSPACED, fold
from byheart.text.word_frequency import WORDS

_KOREAN_PARTICLES = "은는이가을를의에도만과와로으랑하부까보처한였인라야요나든께"
_REACH = 3


def is_part_of_a_word(text: str, start: int, end: int) -> bool:
    """Whether ``text[start:end]`` lies within a longer word: 京都 in 東京都, メモ in メモリ."""
    name, before, after = (
        fold(text[start:end]),
        fold(text[max(start - 1, 0) : start]),
        fold(text[end : end + 1]),
    )
    if _is_hangul(name[0]) and _is_hangul(before):
        return True
    if _is_hangul(name[-1]) and _is_hangul(after):
        return after not in _KOREAN_PARTICLES and len(name) < 3
    if (
        _is_katakana(name[0])
        and _is_katakana(before)
        and not _katakana_word(text[:start][::-1], backwards=True)
    ):
        return True
    if _is_katakana(name[-1]) and _is_katakana(after) and not _katakana_word(text[end:], backwards=False):
        return True
    for left in range(_REACH):
        for right in range(_REACH):
            longer = text[max(start - left, 0) : end + right]
            added = text[max(start - left, 0) : start] + text[end : end + right]
            if added and all(CLASSES[char] == UNSPACED for char in added) and WORDS[fold(longer)].zipf:
                return True
    return False


def _is_hangul(char: str) -> bool:
    return "\uac00" <= char <= "\ud7a3"


def _is_katakana(char: str) -> bool:
    return "\u30a1" <= char <= "\u30fa" or char == "ー"


def _katakana_word(text: str, backwards: bool) -> bool:
    """Whether the katakana that ``text`` begins with is a word of its own, as in ホタルアプリ."""
    run = fold(text[:12])
    length = next((at for at, char in enumerate(run) if not _is_katakana(char)), len(run))
    return length >= 2 and WORDS[run[:length][::-1] if backwards else run[:length]].zipf >= 3.5
