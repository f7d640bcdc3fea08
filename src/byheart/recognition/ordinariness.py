"""How ordinary a mention's words are. The more ordinary, the more evidence it takes to see a name in them.

The numbers that a word's ``zipf`` is compared with were tuned on the labelled cases: 3 is a word like
"heron", 4 like "harbor", and 5 like "family".
"""

from byheart.recognition.mentions import EXACT, INFLECTED, TYPO, Mention
from byheart.text import grammar
from byheart.text.spelling import CLASSES, UNSPACED, tokenize
from byheart.text.word_frequency import WORDS

# Each is also the weight of the evidence that such a mention needs.
DISTINCTIVE = -1  # none, even in pasted text
UNUSUAL = 0  # none in prose, unless it is used like a common noun or a verb
RARE, COMMON, EVERYDAY = 1, 2, 3


def ordinariness_of(mention: Mention) -> int:
    """From ``DISTINCTIVE`` to ``EVERYDAY``."""
    keys, typed, english = mention.keys, mention.typed, mention.prompt.english
    if mention.form == TYPO:
        return _of_typo(mention)
    if CLASSES[typed[0]] == UNSPACED:
        return _of_word(mention.name.key, english)
    if mention.form == INFLECTED and typed.isascii() and WORDS[keys[-1]].english:
        if len(keys) == 1 or " " in typed:
            return EVERYDAY  # "tide pools" are pools
    if len(keys) == 1:
        as_typed = _of_word(keys[0], english)
        if mention.form == INFLECTED:
            return max(as_typed, _of_word(mention.name.spelling_key, english))
        return as_typed
    if any(map(str.isspace, typed)):
        return EVERYDAY if _splits_a_word(mention) else _of_phrase(keys)
    return _of_identifier(mention)


def _of_typo(mention: Mention) -> int:
    """A slip makes a word no more of a name than it was, so this goes by the name's own spelling."""
    keys = [token.key for token in tokenize(mention.name.spelling)]
    if len(keys) == 1:
        return max(_of_word(mention.name.key, mention.prompt.english), UNUSUAL)
    if " " in mention.typed:
        return max(_of_phrase(keys), UNUSUAL)
    return UNUSUAL


def _of_word(key: str, in_english_prompt: bool) -> int:
    word = WORDS[key]
    if key.isdigit() or len(key) == 1 or (len(key) == 2 and key.isascii() and key.isalnum()):
        return EVERYDAY
    if not word.zipf:
        return UNUSUAL if len(key) <= 3 and key.isascii() else DISTINCTIVE
    if not word.english or (word.foreign and not in_english_prompt and not word.technical):
        return _of_foreign_word(key, in_english_prompt)
    if word.technical or word.zipf >= 4.5:
        return EVERYDAY
    if word.dictionary:
        return COMMON if word.zipf >= 3 else RARE
    # What is left is a well-known name.
    if word.zipf >= 4:
        return COMMON
    if word.zipf >= 3.5 or len(key) <= 4:
        return UNUSUAL
    return DISTINCTIVE


def _of_foreign_word(key: str, in_english_prompt: bool) -> int:
    word = WORDS[key]
    if key.isascii() and in_english_prompt:
        return DISTINCTIVE if word.zipf < 4.5 and len(key) > 4 else UNUSUAL
    if word.zipf >= 5 or word.english:
        return EVERYDAY
    script_has_capitals = key != key.upper()
    if word.zipf >= 4 or (word.zipf >= 3.5 and script_has_capitals):
        return COMMON
    return UNUSUAL


def _of_phrase(keys: list[str]) -> int:
    words = [WORDS[key] for key in keys if key.isalpha()]
    if any(not word.zipf for word in words) or any(key[-1] in "+#" for key in keys):
        return DISTINCTIVE
    all_plain = all(word.technical or word.zipf >= 4 for word in words)
    if all_plain and (keys[0] in grammar.FUNCTION_WORDS or keys[-1] in grammar.FUNCTION_WORDS):
        return EVERYDAY if len(keys) == 2 else COMMON
    if WORDS[" ".join(keys)].english or WORDS["".join(keys)].dictionary:
        return EVERYDAY if all(word.technical for word in words) else COMMON
    is_numbered = len(keys) == 2 and len(words) < 2 and len(keys[-1]) < 3  # "phase 2"
    return COMMON if all_plain and is_numbered else UNUSUAL


def _splits_a_word(mention: Mention) -> bool:
    """Whether it has a space where the name has no break, and so is other words: "at las" is not Atlas."""
    if mention.form != EXACT:
        return False
    keys = mention.keys
    breaks = _word_ends(mention.name.spelling)
    length = 0
    for at in range(len(keys) - 1):
        length += len(keys[at])
        if length in breaks:
            continue
        if _is_slight(keys[at]) or _is_slight(keys[at + 1]) or WORDS["".join(keys)].dictionary:
            return True
    return False


def _word_ends(spelling: str) -> set[int]:
    """The places in a name's key at which its words end."""
    ends = set()
    length = 0
    for token in tokenize(spelling):
        length += len(token.key)
        ends.add(length)
    return ends


def _is_slight(key: str) -> bool:
    return (len(key) < 3 and key.isalpha()) or key in grammar.FUNCTION_WORDS


def _of_identifier(mention: Mention) -> int:
    """For words that were joined by a sign or by capitals, as prose seldom joins them."""
    keys, typed = mention.keys, mention.typed
    as_spelled = mention.is_as_spelled()
    if "/" in typed:
        return _of_phrase(keys) if as_spelled else max(_of_phrase(keys), COMMON)
    if "." in typed and not as_spelled:
        return _of_phrase(keys)
    whole = "".join(keys)
    if WORDS[whole].english and not (as_spelled and typed.isalpha()):
        return _of_word(whole, mention.prompt.english)  # "front-end", "k8s"
    is_known_phrase = WORDS[" ".join(keys)].english
    if "-" in typed and is_known_phrase and not grammar.FUNCTION_WORDS.isdisjoint(keys):
        return EVERYDAY  # "follow-up"
    if whole.isdigit():
        return EVERYDAY
    if len(whole) < 4:
        return UNUSUAL if as_spelled else EVERYDAY
    # Any program may have a "user_service".
    if is_known_phrase or (not as_spelled and all(WORDS[key].technical for key in keys)):
        return UNUSUAL
    return DISTINCTIVE
