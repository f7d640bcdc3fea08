"""Porter's suffix stripping for English, with irregular forms. The hook may search, so it is no library's."""

_IRREGULAR = {
    form: forms.split()[0]
    for forms in """become became, begin began begun, break broke broken, bring brought, build built, buy bought,
    catch caught, child children, choose chose chosen, come came, decide decision decisions, draw drew drawn,
    drive drove driven, eat ate eaten, fail failure failures, fall fell fallen, feel felt, find found,
    fly flew flown, forget forgot forgotten, freeze froze frozen, get got gotten, give gave given, go went gone,
    grow grew grown, hang hung, hear heard, hide hid hidden, hold held, index indices, keep kept, know knew known,
    learn learnt, lose lost, make made, mean meant, meet met, pay paid, person people, rebuild rebuilt,
    rewrite rewrote rewritten, run ran, say said, see saw seen, sell sold, send sent, shoot shot, show shown,
    sing sang sung, sleep slept, speak spoke spoken, spend spent, stick stuck, take took taken, teach taught,
    tell told, think thought, throw threw thrown, understand understood, win won, write wrote written""".split(
        ","
    )
    for form in forms.split()[1:]
}


def _pairs(text: str) -> dict[str, str]:
    return dict(pair.split(">") for pair in text.split())


_DERIVED = _pairs(
    """ational>ate tional>tion enci>ence anci>ance izer>ize bli>ble alli>al entli>ent eli>e ousli>ous ization>ize
    isation>ize ation>ate ator>ate alism>al iveness>ive fulness>ful ousness>ous aliti>al iviti>ive biliti>ble logi>log"""
)
_ADJECTIVAL = _pairs("icate>ic ative> alize>al iciti>ic ical>ic ful> ness>")
_LAST = _pairs(
    "al> ance> ence> er> ic> able> ible> ant> ement> ment> ent> sion>s tion>t ou> ism> ate> iti> ous> ive> ize> ise>"
)
_STEPS = [
    (tuple(sorted(step, key=len, reverse=True)), step, least)
    for step, least in ((_DERIVED, 1), (_ADJECTIVAL, 1), (_LAST, 2))
]
_SHAPES = str.maketrans("aeioubcdfghjklmnpqrstvwxz", "v" * 5 + "c" * 20)


def _shape(word: str) -> str:
    """ "v" for each vowel and "c" for each consonant."""
    return word.translate(_SHAPES).replace("cy", "cv").replace("y", "c")


def _syllables(word: str) -> int:
    return _shape(word).count("vc")


def _ends_short(word: str) -> bool:
    return _shape(word).endswith("cvc") and word[-1] not in "wxy"


def stem(word: str) -> str:
    """``word`` is in lower case."""
    if len(word) < 3 or not (word.isascii() and word.isalpha()):
        return word
    word = _uninflected(_IRREGULAR.get(word, word))
    for suffixes, replacements, least in _STEPS:
        if word.endswith(suffixes):
            suffix = next(each for each in suffixes if word.endswith(each))
            rest = word[: -len(suffix)]
            if _syllables(rest + replacements[suffix] * (least == 2)) >= least:
                word = rest + replacements[suffix]
    if word[-1] == "e" and _syllables(word[:-1]) > _ends_short(word[:-1]):
        word = word[:-1]
    return word[:-1] if word.endswith("ll") and _syllables(word) > 1 else word


def _uninflected(word: str) -> str:
    if word.endswith(("sses", "ies")):
        word = word[:-2]
    elif word[-1] == "s" and word[-2] != "s":
        word = word[:-1]
    if word.endswith("eed"):
        word = word[:-1] if _syllables(word[:-3]) else word
    elif word.endswith(("ed", "ing")) and "v" in _shape(rest := word[: -2 if word[-1] == "d" else -3]):
        if rest.endswith(("at", "bl", "iz")) or (_syllables(rest) == 1 and _ends_short(rest)):
            word = rest + "e"
        else:
            word = (
                rest[:-1] if len(rest) > 3 and rest[-1] == rest[-2] and rest[-1] not in "lszaeiou" else rest
            )
    return word[:-1] + "i" if word[-1] == "y" and len(word) > 2 and _shape(word)[-2] == "c" else word
