"""Names that were mistyped. Only a word that is no real word can be a typo."""

from byheart.index.reader import View
from byheart.recognition.mentions import TYPO, Mention, hangs_together
from byheart.recognition.prompt import Prompt
from byheart.text import grammar
from byheart.text.spelling import Token, tokenize
from byheart.text.word_frequency import WORDS

SHORTEST = 6
_BEARS_ANY_LETTER = 8  # in a shorter name, a wrong letter has to be a likely slip
_BEARS_TWO = 12
_LONGEST = 60
_MOST_TOKENS = 5
_MOST_SUSPECTS = 12
_KEYBOARD = ("qwertyuiop", "asdfghjkl", "zxcvbnm")


def find(view: View, prompt: Prompt, taken: list[Mention]) -> list[Mention]:
    """``taken`` are the exact mentions. A typo may hold one ("Atlas Mobiel"), but not lie within one."""
    spelled = {at for mention in taken for at in range(mention.first, mention.last + 1)}
    suspects = [
        at
        for at, token in enumerate(prompt.tokens)
        if at not in spelled and _is_no_word(prompt, at) and not prompt.is_pasted(token.start)
    ]
    runs = {run: suspect for suspect in suspects[:_MOST_SUSPECTS] for run in _runs_around(prompt, suspect)}
    keys = {run: "".join(token.key for token in prompt.tokens[run[0] : run[1] + 1]) for run in runs}
    keys = {run: key for run, key in keys.items() if SHORTEST - 1 <= len(key) <= _LONGEST}
    near = _near_keys(view, set(keys.values())) if keys else {}
    names = view.names({key for each in near.values() for key in each}) if near else {}
    found = []
    for (first, last), typed in keys.items():
        fitting = [
            (slips, name)
            for key, slips in near.get(typed, {}).items()
            for name in names.get(key, ())
            if not name.stemmed
            and hangs_together(prompt, first, last, name)
            and _only_non_words_differ(prompt, first, last, key, name.spelling)
        ]
        best = [name for slips, name in fitting if slips == min(each for each, _ in fitting)]
        # Equally near to two names is near to neither.
        if len({name.key for name in best}) == 1 or len({name.entity for name in best}) == 1:
            found.append(Mention(prompt, first, last, best, TYPO))
    return found


def _is_no_word(prompt: Prompt, at: int) -> bool:
    token = prompt.tokens[at]
    return token.key.isalpha() and token.end - token.start > 1 and not _is_word(prompt, at)


def _is_word(prompt: Prompt, at: int) -> bool:
    token = prompt.tokens[at]
    word = WORDS[token.key]
    if token.key.isascii() and prompt.english:
        return word.english and not _is_stray_abbreviation(prompt, token)
    return bool(word.zipf)


def _is_stray_abbreviation(prompt: Prompt, token: Token) -> bool:
    """Almost any few letters are some abbreviation. As a part of "leger-sync" they are a slip."""
    word = WORDS[token.key]
    glued = token.joined or any(sign in "-_" for sign in prompt.text[max(token.start - 1, 0) : token.end + 1])
    plain = word.technical or word.zipf >= 4 or (word.dictionary and len(token.key) > 3)
    rare = word.zipf < 3 and not word.technical
    british = token.key.endswith("our") and len(token.key) > 5 and WORDS[token.key[:-2] + "r"].dictionary
    return glued and (rare or british or (len(token.key) <= 4 and not plain))


def _runs_around(prompt: Prompt, suspect: int) -> list[tuple[int, int]]:
    tokens = prompt.tokens
    starts = [at for at in range(max(suspect - _MOST_TOKENS + 1, 0), suspect + 1) if not tokens[at].joined]
    return [
        (first, last)
        for first in starts
        for last in range(suspect, min(first + _MOST_TOKENS, len(tokens)))
        if not (last + 1 < len(tokens) and tokens[last + 1].joined)
    ]


def _near_keys(view: View, typed_keys: set[str]) -> dict[str, dict[str, int]]:
    """The keys near to each typed one, with the number of slips.

    A slip lies after the longest start that any key shares, and before the longest such end. Both
    come from the neighbours in sort order, so the cost doesn't grow with the number of names.
    """
    near = {}
    for typed, forwards, backwards in view.neighbours(typed_keys):
        start = max((_shared(typed, key) for key in forwards), default=0)
        end = max((_shared(typed[::-1], key[::-1]) for key in backwards), default=0)
        candidates = {*forwards, *backwards}
        for at in range(max(len(typed) - end - 2, 0), min(start, len(typed)) + 1):
            head, tail = typed[:at], typed[at:]
            candidates.update(view.keys_like(head, tail), view.keys_like(head, tail[1:]))
            candidates.update((head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:]))
        if found := {key: slips for key in candidates if (slips := _slips(typed, key))}:
            near[typed] = found
    return near


def _shared(one: str, other: str) -> int:
    at, most = 0, min(len(one), len(other))
    while at < most and one[at] == other[at]:
        at += 1
    return at


def _slips(typed: str, key: str, allowed: int = 0) -> int:
    """How many slips make ``typed`` of ``key``; 0 if it takes more than that name can bear."""
    if not allowed:
        if len(key) < SHORTEST or (
            typed[0] != key[0] and len(key) < _BEARS_ANY_LETTER and typed[:2] != key[1::-1]
        ):
            return 0
        return _slips(typed, key, 1) or (_slips(typed, key, 2) if len(key) >= _BEARS_TWO else 0)
    at = _shared(typed, key)
    if typed == key or abs(len(typed) - len(key)) > allowed:
        return 0
    wrong, right = typed[at : at + 1], key[at : at + 1]
    rests = []
    if wrong.isalpha():  # another number is another name, so digits never slip
        rests.append((typed[at + 1 :], key[at:]))
    if right.isalpha():
        rests.append((typed[at:], key[at + 1 :]))
    if wrong.isalpha() and right.isalpha():
        if len(key) >= _BEARS_ANY_LETTER or _is_likely(wrong, right):
            rests.append((typed[at + 1 :], key[at + 1 :]))
        if typed[at + 1 : at + 2] == right and key[at + 1 : at + 2] == wrong:
            rests.append((typed[at + 2 :], key[at + 2 :]))
    if any(one == other for one, other in rests):
        return 1
    # Two slips side by side are more likely another word.
    return (
        2
        if allowed > 1 and any(one[:1] == other[:1] != "" and _slips(one, other, 1) for one, other in rests)
        else 0
    )


def _is_likely(wrong: str, right: str) -> bool:
    if not (wrong + right).isascii() or any(
        wrong in alike and right in alike for alike in ("aeiouy", "ckq", "csz")
    ):
        return True
    (row, column), (other_row, other_column) = (
        next((number, keys.index(letter)) for number, keys in enumerate(_KEYBOARD) if letter in keys)
        for letter in (wrong, right)
    )
    return abs(row - other_row) <= 1 and abs(column - other_column) <= 1


def _only_non_words_differ(prompt: Prompt, first: int, last: int, key: str, spelling: str) -> bool:
    """Every real word that was typed has to be in the name as it is, and no word of the name may be left out."""
    rest = key
    for at in range(first, last + 1):
        typed = prompt.tokens[at].key
        if not _is_no_word(prompt, at):
            place = rest.find(typed)
            if place < 0 or (at == first and place) or (at == last and not rest.endswith(typed)):
                return False
            if at in (first, last) and typed in grammar.FUNCTION_WORDS and len(typed) <= 2:
                return typed in (token.key for token in tokenize(spelling))
            rest = rest[place + len(typed) :]
    return True
