"""A name's words without what their language adds to them.

These are guesses, to be looked up among the known names. A form that is too short does no harm: it finds no name.
"""

from byheart.text.word_frequency import WORDS

# Longest first, and as they are once folded: "й" is "и", and "ς" is "σ".
_CYRILLIC = """ами ями ого его ому ему ыми ими ові еві
    ом ем ам ям ах ях ов ев ои еи ою ею ая яя ое ее ую юю ыи ии ые ие ых их ым им
    а я у ю е ы и о ь і""".split()
_GREEK = "ουσ οσ ου οι ων ασ ησ εσ α η ο ε ι".split()
_ENGLISH_PLURALS = ["s", "es"]
# Finnish, Hungarian, Turkish and Polish ones, for a prompt too short to show that it isn't English.
_CASES = "ssa issa sta ista lla illa lle ille ban ben bol nak nek hoz hez dan den owi".split()
_AFTER_AN_UNKNOWN_WORD = _ENGLISH_PLURALS + "ed ing".split() + _CASES
_HEBREW_PREFIXES = "ובלמהשכ"
_ARABIC_PREFIXES = "وفبلك"
_ARABIC_ARTICLES = ("ال", "لل")  # after "ل" the article loses its first letter
_LONGEST_ENDING = 5
_SHORTEST_STEM = 3
_SHORTEST_INDIC_STEM = 4
_SHORTEST_LATIN_STEM = 5


def stem(key: str) -> str:
    """What all cases of a Cyrillic or Greek word have in common. Any other word is its own stem."""
    if not "\u0370" <= key[0] <= "\u052f":
        return key
    endings = _GREEK if key[0] < "\u0400" else _CYRILLIC
    for ending in endings:
        if key.endswith(ending) and len(key) - len(ending) >= _SHORTEST_STEM:
            return key.removesuffix(ending).replace("ь", "")
    # The vowel of "Огонёк" is gone in "Огонька".
    if len(key) > 4 and key.endswith(("ок", "ек", "ец")):
        return key[:-2] + key[-1]
    return key


def forms(key: str) -> list[str]:
    """The other forms that a word outside the Latin script may have, wherever it stands in a name."""
    if key.isascii():
        return []
    if "\u05d0" <= key[0] <= "\u05ea":
        return _without_prefixes(key, _HEBREW_PREFIXES, most=3)
    if "\u0621" <= key[0] <= "\u064a":
        return _arabic_forms(key)
    if "\u0900" <= key[0] <= "\u0dff":  # Indic scripts join postpositions to the word
        cuts = range(1, _LONGEST_ENDING + 1)
        return [key[:-cut] for cut in cuts if len(key) - cut >= _SHORTEST_INDIC_STEM]
    stemmed = stem(key)
    return [] if stemmed == key else [stemmed]


def _without_prefixes(key: str, prefixes: str, most: int) -> list[str]:
    """The word without its first letter, its first two and so on, for as long as these are prefixes."""
    found = []
    for cut in range(1, most + 1):
        if key[cut - 1] not in prefixes or len(key) - cut < _SHORTEST_STEM:
            break
        found.append(key[cut:])
    return found


def _arabic_forms(key: str) -> list[str]:
    unprefixed = _without_prefixes(key, _ARABIC_PREFIXES, most=2)
    without_article = [
        form[2:]
        for form in (key, *unprefixed)
        if form.startswith(_ARABIC_ARTICLES) and len(form) - 2 >= _SHORTEST_STEM
    ]
    with_whole_article = "ا" + key[1:]
    return unprefixed + without_article + [with_whole_article]


def final_forms(before: str, key: str, english: bool) -> list[str]:
    """The names that ``before + key`` may be, if the Latin word ``key`` has an ending."""
    if not key.isascii() or not key.isalpha():
        return []
    if english:
        return _without_english_ending(before, key)
    return _without_any_ending(before, key)


def _without_english_ending(before: str, key: str) -> list[str]:
    whole = before + key
    endings = _ENGLISH_PLURALS if WORDS[key].zipf else _AFTER_AN_UNKNOWN_WORD
    names = [whole.removesuffix(ending) for ending in endings if key.endswith(ending) and key != ending]
    if key.endswith("ies"):
        names.append(whole.removesuffix("ies") + "y")
    return [name for name in names if len(name) >= _SHORTEST_LATIN_STEM]


def _without_any_ending(before: str, key: str) -> list[str]:
    if WORDS[key].zipf and not key.endswith("s"):
        return []
    whole = before + key
    longest_cut = min(_LONGEST_ENDING, len(key) - 2, len(whole) - _SHORTEST_LATIN_STEM)
    names: list[str] = []
    for cut in range(1, longest_cut + 1):
        name = whole[:-cut]
        names += (name, name + "a", name + "o")  # Slavic endings take the place of a final "a" or "o"
    return names
