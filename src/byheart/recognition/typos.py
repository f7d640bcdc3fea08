"""Names that were mistyped. Only a word that is no real word can be a typo."""

from byheart.index.reader import Name, View
from byheart.recognition.mentions import TYPO, Mention, hangs_together
from byheart.recognition.prompt import Prompt
from byheart.text import grammar
from byheart.text.spelling import Token, tokenize
from byheart.text.word_frequency import WORDS

# Lengths of a name's key.
_SHORTEST = 6
_BEARS_ANY_LETTER = 8  # in a shorter name, a wrong letter has to be a likely slip
_BEARS_TWO_SLIPS = 12
_LONGEST = 60

_MOST_TOKENS = 5  # of one name
_MOST_SUSPECTS = 12
_KEYBOARD = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_SOUND_ALIKE = ("aeiouy", "ckq", "csz")


def find(view: View, prompt: Prompt, taken: list[Mention]) -> list[Mention]:
    """The mistyped mentions. One may hold a mention of ``taken`` ("Atlas Mobiel"), but not lie within one."""
    typed_keys = _suspect_runs(prompt, taken)
    near = _near_keys(view, set(typed_keys.values()))
    names = view.names({key for slips_by_key in near.values() for key in slips_by_key})
    found = []
    for (first, last), typed in typed_keys.items():
        by_slips: dict[int, list[Name]] = {}
        for key, slips in near[typed].items():
            for name in names.get(key, ()):
                if _could_be_meant(prompt, first, last, name):
                    by_slips.setdefault(slips, []).append(name)
        if not by_slips:
            continue
        nearest = by_slips[min(by_slips)]
        # Equally near to two names is near to neither.
        if len({name.key for name in nearest}) == 1 or len({name.entity for name in nearest}) == 1:
            found.append(Mention(prompt, first, last, nearest, TYPO))
    return found


# Which words may be mistyped.


def _suspect_runs(prompt: Prompt, taken: list[Mention]) -> dict[tuple[int, int], str]:
    """The letters of each run of words around one that is no real word, by its first and last token."""
    in_a_name = {at for mention in taken for at in range(mention.first, mention.last + 1)}
    suspects = [
        at
        for at, token in enumerate(prompt.tokens)
        if at not in in_a_name and _is_no_word(prompt, token) and not prompt.is_pasted(token.start)
    ]
    runs = {}
    for suspect in suspects[:_MOST_SUSPECTS]:
        for first, last in _runs_around(prompt.tokens, suspect):
            letters = "".join(token.key for token in prompt.tokens[first : last + 1])
            if _SHORTEST - 1 <= len(letters) <= _LONGEST:
                runs[first, last] = letters
    return runs


def _runs_around(tokens: list[Token], suspect: int) -> list[tuple[int, int]]:
    """The first and last token of each run of whole words that holds the suspect."""
    runs = []
    for first in range(max(suspect - _MOST_TOKENS + 1, 0), suspect + 1):
        if tokens[first].joined:
            continue
        for last in range(suspect, min(first + _MOST_TOKENS, len(tokens))):
            if last + 1 == len(tokens) or not tokens[last + 1].joined:
                runs.append((first, last))
    return runs


def _is_no_word(prompt: Prompt, token: Token) -> bool:
    if not token.key.isalpha() or token.end - token.start < 2:
        return False
    word = WORDS[token.key]
    if token.key.isascii() and prompt.english:
        return not word.english or _is_stray_abbreviation(prompt, token)
    return not word.zipf


def _is_stray_abbreviation(prompt: Prompt, token: Token) -> bool:
    """Almost any few letters are some abbreviation. As a part of "leger-sync" they are a slip."""
    surroundings = prompt.with_its_neighbours(token)
    if not (token.joined or "-" in surroundings or "_" in surroundings):
        return False
    key = token.key
    word = WORDS[key]
    is_rare = word.zipf < 3 and not word.technical
    is_british = key.endswith("our") and len(key) > 5 and WORDS[key[:-2] + "r"].dictionary
    is_plain = word.technical or word.zipf >= 4 or (word.dictionary and len(key) > 3)
    return is_rare or is_british or (len(key) <= 4 and not is_plain)


# Which names they are near to.


def _near_keys(view: View, typed_keys: set[str]) -> dict[str, dict[str, int]]:
    """For each typed key, the keys near to it with the number of slips.

    A slip lies after the longest start that any key shares, and before the longest such end. Both
    come from the neighbours in sort order, so the cost doesn't grow with the number of names.
    """
    near: dict[str, dict[str, int]] = {}
    for typed, forwards, backwards in view.neighbours(typed_keys):
        shared_start = max((_shared_start(typed, key) for key in forwards), default=0)
        shared_end = max((_shared_start(typed[::-1], key[::-1]) for key in backwards), default=0)
        candidates = set(forwards + backwards)
        for at in range(max(len(typed) - shared_end - 2, 0), shared_start + 1):
            head, tail = typed[:at], typed[at:]
            candidates.update(view.keys_like(head, tail))  # a letter was left out
            candidates.update(view.keys_like(head, tail[1:]))  # or is wrong
            candidates.add(head + tail[1:])  # or is one too many
            candidates.add(head + tail[1:2] + tail[:1] + tail[2:])  # or was swapped with the next
        near[typed] = {}
        for key in sorted(candidates):
            slips = _slips(typed, key)
            if slips:
                near[typed][key] = slips
    return near


def _shared_start(one: str, other: str) -> int:
    """How many characters two texts have in common at their start."""
    shortest = min(len(one), len(other))
    at = 0
    while at < shortest and one[at] == other[at]:
        at += 1
    return at


def _slips(typed: str, key: str) -> int:
    """How many slips make ``typed`` of ``key``; 0 if it takes none, or more than that name can bear."""
    if len(key) < _SHORTEST:
        return 0
    first_two_swapped = key[1] + key[0]
    if len(key) < _BEARS_ANY_LETTER and not typed.startswith((key[0], first_two_swapped)):
        return 0
    if _is_one_slip(typed, key):
        return 1
    if len(key) >= _BEARS_TWO_SLIPS and _is_two_slips(typed, key):
        return 2
    return 0


def _is_one_slip(typed: str, key: str) -> bool:
    if abs(len(typed) - len(key)) > 1:
        return False
    return any(typed_rest == key_rest for typed_rest, key_rest in _after_first_slip(typed, key))


def _is_two_slips(typed: str, key: str) -> bool:
    if abs(len(typed) - len(key)) > 2:
        return False
    for typed_rest, key_rest in _after_first_slip(typed, key):
        # Two slips side by side are more likely another word.
        if _shared_start(typed_rest, key_rest) > 0 and _is_one_slip(typed_rest, key_rest):
            return True
    return False


def _after_first_slip(typed: str, key: str) -> list[tuple[str, str]]:
    """What is left of the two texts, for each kind of slip that could explain their first difference."""
    at = _shared_start(typed, key)
    wrong, right = typed[at : at + 1], key[at : at + 1]
    rests = []
    # Another number is another name, so digits never slip.
    if wrong.isalpha():
        rests.append((typed[at + 1 :], key[at:]))  # a letter too many
    if right.isalpha():
        rests.append((typed[at:], key[at + 1 :]))  # one left out
    if wrong.isalpha() and right.isalpha():
        if len(key) >= _BEARS_ANY_LETTER or _is_likely_slip(wrong, right):
            rests.append((typed[at + 1 :], key[at + 1 :]))  # a wrong one
        if typed.startswith(right, at + 1) and key.startswith(wrong, at + 1):
            rests.append((typed[at + 2 :], key[at + 2 :]))  # two swapped
    return rests


def _is_likely_slip(wrong: str, right: str) -> bool:
    """Whether two letters sound alike or are neighbours on a keyboard. Outside ASCII, any two may be."""
    if not wrong.isascii() or not right.isascii():
        return True
    if any(wrong in letters and right in letters for letters in _SOUND_ALIKE):
        return True
    wrong_row, wrong_column = _place_on_keyboard(wrong)
    right_row, right_column = _place_on_keyboard(right)
    return abs(wrong_row - right_row) <= 1 and abs(wrong_column - right_column) <= 1


def _place_on_keyboard(letter: str) -> tuple[int, int]:
    return next((row, letters.index(letter)) for row, letters in enumerate(_KEYBOARD) if letter in letters)


def _could_be_meant(prompt: Prompt, first: int, last: int, name: Name) -> bool:
    if name.stemmed or not hangs_together(prompt, first, last, name):
        return False
    return _only_non_words_differ(prompt, first, last, name)


def _only_non_words_differ(prompt: Prompt, first: int, last: int, name: Name) -> bool:
    """Whether every real word that was typed is in the name as it is, and no word of the name was left out."""
    rest = name.key
    for at in range(first, last + 1):
        token = prompt.tokens[at]
        if _is_no_word(prompt, token):
            continue
        word = token.key
        if word not in rest:
            return False
        if (at == first and not rest.startswith(word)) or (at == last and not rest.endswith(word)):
            return False
        if at in (first, last) and word in grammar.FUNCTION_WORDS and len(word) <= 2:
            return any(word == part.key for part in tokenize(name.spelling))
        rest = rest.partition(word)[2]
    return True
