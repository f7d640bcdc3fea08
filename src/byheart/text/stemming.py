"""The English stemmer: Porter's suffix stripping, with irregular forms. The hook uses it, so it is no library's."""

# Each group is a word, and then the forms that count as that word.
_IRREGULAR_GROUPS = """
    become became, begin began begun, break broke broken, bring brought, build built, buy bought,
    catch caught, child children, choose chose chosen, come came, decide decision decisions, draw drew drawn,
    drive drove driven, eat ate eaten, fail failure failures, fall fell fallen, feel felt, find found,
    fly flew flown, forget forgot forgotten, freeze froze frozen, get got gotten, give gave given, go went gone,
    grow grew grown, hang hung, hear heard, hide hid hidden, hold held, index indices, keep kept, know knew known,
    learn learnt, lose lost, make made, mean meant, meet met, pay paid, person people, rebuild rebuilt,
    rewrite rewrote rewritten, run ran, say said, see saw seen, sell sold, send sent, shoot shot, show shown,
    sing sang sung, sleep slept, speak spoke spoken, spend spent, stick stuck, take took taken, teach taught,
    tell told, think thought, throw threw thrown, understand understood, win won, write wrote written
"""
_IRREGULAR = {form: group[0] for group in map(str.split, _IRREGULAR_GROUPS.split(",")) for form in group[1:]}
_SHAPES = str.maketrans("aeioubcdfghjklmnpqrstvwxz", "v" * 5 + "c" * 20)


class _Suffixes:
    """One of Porter's tables of suffixes, from rules like "ization>ize"."""

    def __init__(self, rules: str) -> None:
        self._replacements = dict(rule.split(">") for rule in rules.split())
        self.longest_first = tuple(sorted(self._replacements, key=len, reverse=True))

    def split(self, word: str) -> tuple[str, str]:
        """The word without its longest suffix, and what takes that suffix's place."""
        for suffix in self.longest_first:
            if word.endswith(suffix):
                return word.removesuffix(suffix), self._replacements[suffix]
        return word, ""


_DERIVED = _Suffixes(
    """ational>ate tional>tion enci>ence anci>ance izer>ize bli>ble alli>al entli>ent eli>e ousli>ous ization>ize
    isation>ize ation>ate ator>ate alism>al iveness>ive fulness>ful ousness>ous aliti>al iviti>ive biliti>ble logi>log"""
)
_ADJECTIVAL = _Suffixes("icate>ic ative> alize>al iciti>ic ical>ic ful> ness>")
_LAST = _Suffixes(
    "al> ance> ence> er> ic> able> ible> ant> ement> ment> ent> sion>s tion>t ou> ism> ate> iti> ous> ive> ize> ise>"
)


def stem(word: str) -> str:
    """The stem of a word in lower case. Anything but a run of English letters is its own stem."""
    if len(word) < 3 or not (word.isascii() and word.isalpha()):
        return word
    word = _IRREGULAR.get(word, word)
    word = _without_plural(word)
    word = _without_tense(word)
    if word[-1] == "y" and len(word) > 2 and _shape(word)[-2] == "c":
        word = word[:-1] + "i"
    word = _without_suffixes(word)
    if word[-1] == "e":
        word = _without_silent_e(word)
    if word.endswith("ll") and _syllables(word) > 1:
        word = word[:-1]
    return word


def _without_plural(word: str) -> str:
    if word.endswith(("sses", "ies")):
        return word[:-2]
    if word[-1] == "s" and word[-2] != "s":
        return word[:-1]
    return word


def _without_tense(word: str) -> str:
    """The word without "ed" or "ing", spelled as it was before it took them."""
    if word.endswith("eed"):
        return word[:-1] if _syllables(word[:-3]) else word
    if word.endswith("ed"):
        rest = word[:-2]
    elif word.endswith("ing"):
        rest = word[:-3]
    else:
        return word
    if "v" not in _shape(rest):
        return word
    if rest.endswith(("at", "bl", "iz")) or (_syllables(rest) == 1 and _ends_short(rest)):
        return rest + "e"
    if len(rest) > 3 and rest[-1] == rest[-2] and rest[-1] not in "lszaeiou":
        return rest[:-1]
    return rest


def _without_suffixes(word: str) -> str:
    """The word without the suffixes that derive it from another, as far as enough of it is left."""
    for suffixes in (_DERIVED, _ADJECTIVAL):
        if word.endswith(suffixes.longest_first):
            rest, replacement = suffixes.split(word)
            if _syllables(rest) >= 1:
                word = rest + replacement
    if word.endswith(_LAST.longest_first):
        rest, replacement = _LAST.split(word)
        if _syllables(rest + replacement) >= 2:
            word = rest + replacement
    return word


def _without_silent_e(word: str) -> str:
    """The word without its final "e", unless that tells it from another, as "hope" from "hop"."""
    rest = word[:-1]
    syllables = _syllables(rest)
    if syllables > 1 or (syllables == 1 and not _ends_short(rest)):
        return rest
    return word


def _shape(word: str) -> str:
    """The word with "v" for each vowel and "c" for each consonant."""
    return word.translate(_SHAPES).replace("cy", "cv").replace("y", "c")


def _syllables(word: str) -> int:
    """Porter's measure: how often a consonant follows a vowel."""
    return _shape(word).count("vc")


def _ends_short(word: str) -> bool:
    return _shape(word).endswith("cvc") and word[-1] not in "wxy"
