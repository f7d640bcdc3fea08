"""A word without what its language adds to it. A form that is too short does no harm: it finds no name."""

from byheart.text.word_frequency import WORDS

# As they are once folded: "й" is "и", and "ς" is "σ".
_CYRILLIC = (
    *("ами", "ями", "ого", "его", "ому", "ему", "ыми", "ими", "ові", "еві"),
    *"ом ем ам ям ах ях ов ев ои еи ою ею ая яя ое ее ую юю ыи ии ые ие ых их ым им".split(),
    *"аяуюеыиоьі",
)
_GREEK = (*"ουσ οσ ου οι ων ασ ησ εσ".split(), *"αηοει")
_ENGLISH = ("s", "es")
# Finnish, Hungarian, Turkish and Polish ones, for a prompt too short to show that it isn't English.
_CASES = tuple("ssa issa sta ista lla illa lle ille ban ben bol nak nek hoz hez dan den owi".split())
_HEBREW_PREFIXES, _ARABIC_PREFIXES = "ובלמהשכ", "وفبلك"
_LONGEST_ENDING = 4
_SHORTEST_STEM = 3
_SHORTEST_LATIN_STEM = 5


def stem(key: str) -> str:
    """What all cases of a Cyrillic or Greek word have in common. Any other word is its own stem."""
    if not "\u0370" <= key[0] <= "\u052f":
        return key
    for ending in _GREEK if key[0] < "\u0400" else _CYRILLIC:
        if key.endswith(ending) and len(key) - len(ending) >= _SHORTEST_STEM:
            return key.removesuffix(ending).replace("ь", "")
    # The vowel of "Огонёк" is gone in "Огонька".
    return key[:-2] + key[-1] if len(key) > 4 and key.endswith(("ок", "ек", "ец")) else key


def forms(key: str) -> list[str]:
    """Other forms that a word may have, wherever it stands in a name."""
    if key.isascii():
        return []
    if "\u05d0" <= key[0] <= "\u05ea":
        return [key[cut:] for cut in (1, 2, 3) if not key[:cut].strip(_HEBREW_PREFIXES) and key[cut + 2 :]]
    if "\u0621" <= key[0] <= "\u064a":
        bare = [key[cut:] for cut in (0, 1, 2) if not key[:cut].strip(_ARABIC_PREFIXES) and key[cut + 2 :]]
        # After "ل" the article loses its first letter.
        return [
            *bare[1:],
            *(each[2:] for each in bare if each.startswith(("ال", "لل")) and each[4:]),
            "ا" + key[1:],
        ]
    if "\u0900" <= key[0] <= "\u0dff":  # Indic scripts join postpositions to the word
        return [key[:-cut] for cut in range(1, _LONGEST_ENDING + 2) if len(key) - cut >= _LONGEST_ENDING]
    return [stem(key)] if stem(key) != key else []


def final_forms(before: str, key: str, english: bool) -> list[str]:
    """The names that ``before + key`` may be with an ending, in the Latin script."""
    whole = before + key
    if not key.isascii() or not key.isalpha():
        return []
    if english:
        endings = _ENGLISH if WORDS[key].zipf else (*_ENGLISH, "ed", "ing", *_CASES)
        stems = [whole[: -len(each)] for each in endings if key.endswith(each) and key != each]
        stems += [whole[:-3] + "y"] if key.endswith("ies") else []
        return [each for each in stems if len(each) >= _SHORTEST_LATIN_STEM]
    if WORDS[key].zipf and not key.endswith("s"):
        return []
    stems = [whole[:-cut] for cut in range(1, min(len(key) - 2, _LONGEST_ENDING + 1) + 1)]
    # Slavic endings take the place of a final "a" or "o".
    return [each + vowel for each in stems if len(each) >= _SHORTEST_LATIN_STEM for vowel in ("", "a", "o")]
