"""A text's words, by which passages are looked up and pieces of work are compared.

This runs in every hook, so it does without ``re``.
Beside words there are two kinds of mark: one for a file, and one for a line of an error.
"""

from itertools import chain, groupby, pairwise

from byheart.locations import digest
from byheart.text import grammar, terms
from byheart.text.word_frequency import WORDS

# Words that only do the asking or the ordering, in any subject.
_EMPTY_WORDS = grammar.FUNCTION_WORDS | frozenset(
    """him all else other own same very much most it's i'm i've i'll im ive that's thats there's dont doesnt didnt
    isnt cant wont thing things something anything come came get gets got go goes went going gone ahead make made want
    need needs think know tell say said see look looks let way bit sure maybe well even back end ended happen happened
    reason remember remind decide decided decision explain use used using done thanks people""".split()
)
_KOREAN_ENDINGS = tuple("은 는 이 가 을 를 의 에 도 만 과 와 로 으로 에서".split())
_MARK_LENGTH = 8
_WORDS_OF_A_MARK = 4
_SHORTEST_INFLECTED = 6  # letters
_LETTERS_OF_A_ROOT = 5
_MOST_REMEMBERED = 200_000
_LONGEST_WORD = 200  # past this it is base64 or the like
_SPACED, _HIRAGANA, _KATAKANA, _HAN, _HANGUL = range(5)
_ONLY_WORDS = bytes(
    code if code > 127 or chr(code).isalnum() or code in b"/\\" else 32 for code in range(256)
)

# A word is a term, and the terms that count for a part of it: "getUser" has "get" and "user".
Word = tuple[str, list[str]]


def words_of(spelled: str) -> list[Word]:
    """The words in one of ``terms.words``. There are several only in a script without spaces."""
    if spelled.isascii():
        return _spaced_words(spelled)
    found = []
    for script, characters in groupby(spelled, _script_of):
        found += _words_of_run("".join(characters), script)
    return found


def _script_of(char: str) -> int:
    if "\u3040" <= char <= "\u309f":
        return _HIRAGANA
    if "\u30a1" <= char <= "\u30fa" or char == "ー":
        return _KATAKANA
    if "\u3400" <= char <= "\u9fff":
        return _HAN
    return _HANGUL if "\uac00" <= char <= "\ud7a3" else _SPACED


def _words_of_run(run: str, script: int) -> list[Word]:
    if script == _SPACED:
        return _spaced_words(run)
    if script == _HIRAGANA:  # grammar, nearly always
        return []
    if script == _KATAKANA:  # a loan word, or several that are joined
        word = run.rstrip("ー")
        return [(word, [word[:3], word[-3:]] if len(word) > 4 else [])] if len(word) > 1 else []
    if script == _HAN:
        pairs = [first + second for first, second in pairwise(run)]
        return [(pair, []) for pair in pairs or [run]]
    # In Korean, endings follow a stem that seldom has more than two syllables.
    if run in _KOREAN_ENDINGS:
        return []
    has_short_stem = run[1:] in _KOREAN_ENDINGS
    return [(run[0] if has_short_stem else run[:2], [])]


def _spaced_words(spelled: str) -> list[Word]:
    lowered = spelled.lower().replace("’", "'").strip("'-")
    if lowered in _EMPTY_WORDS or len(lowered) < 2:
        return []
    wholes, parts = terms.analyse(spelled)
    if len(wholes) != 1:
        return [(whole, []) for whole in wholes if len(whole) > 1 and whole not in _EMPTY_WORDS]
    if not parts and len(lowered) >= _SHORTEST_INFLECTED and lowered.isalpha() and not WORDS[lowered].english:
        # The Latin script doesn't tell which stemmer a word needs, but most of its languages inflect at the end.
        parts = [wholes[0][:_LETTERS_OF_A_ROOT] + "+"]
    return [(wholes[0], [part for part in parts if len(part) > 1 and part not in _EMPTY_WORDS])]


class _TermsOfWord(dict[bytes, tuple[str, ...]]):
    def __missing__(self, spelled: bytes) -> tuple[str, ...]:
        if len(self) > _MOST_REMEMBERED:
            self.clear()
        found = (
            words_of(spelled.decode("utf-8", "replace"))
            if len(spelled) < _LONGEST_WORD or not spelled.isascii()
            else []
        )
        self[spelled] = tuple(term for whole, parts in found for term in (whole, *parts))
        return self[spelled]


_TERMS_OF_WORD = _TermsOfWord()


def terms_of(text: str) -> set[str]:
    return set(chain.from_iterable(map(_TERMS_OF_WORD.__getitem__, terms.encoded_words(text))))


# The steps of everyday work. They say little of a prompt's subject, however seldom the history speaks of them.
ROUTINE = terms_of(
    """commit push pull pr merge conflict squash stash diff rebase branch main master git change update fix test run build lint ci check file code
    add create implement continue review pass fail コミット プッシュ マージ 修正 実装 変更 커밋 푸시 수정 구현"""
)


def file_marks(path: str) -> list[str]:
    """A mark for a file's name, and one for that with its folder's: there are many an ``index.ts``."""
    names = path.replace("\\", "/").lower().split("/")
    return list(dict.fromkeys(_mark(" ".join(names[-count:])) for count in (1, 2)))


def error_marks(line: str) -> list[str]:
    """A mark for each run of a few words in a line, without its paths and numbers."""
    kept = fixed_words(line)
    starts = range(len(kept) - _WORDS_OF_A_MARK + 1)
    return [_mark("\0".join(kept[start : start + _WORDS_OF_A_MARK])) for start in starts]


def fixed_words(line: str) -> list[str]:
    """The words of a line that are the same wherever and whenever it is printed."""
    spelled = line.lower().encode("utf-8", "replace").split()
    without_paths = b" ".join(word for word in spelled if b"/" not in word and b"\\" not in word)
    pieces = without_paths.translate(_ONLY_WORDS).decode("utf-8", "replace").split()
    return [word for word in pieces if word.isalpha()]


def _mark(text: str) -> str:
    return "#" + digest(text)[:_MARK_LENGTH]
