"""Whether a mention is meant as a name. The more ordinary its words, the more evidence that takes."""

from byheart.recognition.mentions import EXACT, INFLECTED, TYPO, Mention, joints
from byheart.recognition.prompt import Prompt
from byheart.text import grammar
from byheart.text.spelling import CLASSES, UNSPACED, tokenize
from byheart.text.word_frequency import WORDS

# How much evidence a mention needs.
DISTINCTIVE = -1  # none, even in pasted text
UNUSUAL = 0  # none in prose, unless it is used like a common noun or a verb
RARE, COMMON, EVERYDAY = 1, 2, 3

_EMBEDDABLE = 6


def need(prompt: Prompt, mention: Mention) -> int:
    keys = [token.key for token in mention.tokens]
    name = mention.names[0]
    if mention.form == TYPO:
        # A slip makes a word no more of a name than it was.
        keys = [token.key for token in tokenize(name.spelling)]
        spaced = " " in mention.typed
        return max(
            _word(prompt, name.key) if len(keys) == 1 else _phrase(prompt, keys) if spaced else UNUSUAL,
            UNUSUAL,
        )
    if CLASSES[mention.typed[0]] == UNSPACED:
        return _word(prompt, name.key)
    if mention.form == INFLECTED and mention.typed.isascii() and WORDS[keys[-1]].english:
        if len(keys) == 1 or " " in mention.typed:
            return EVERYDAY  # "tide pools" are pools
    if len(keys) == 1:
        own = _word(prompt, name.spelling_key if mention.form == INFLECTED else keys[0])
        return max(own, _word(prompt, keys[0]))
    if any(map(str.isspace, mention.typed)):
        return _spaced(prompt, mention, keys)
    return _identifier(prompt, mention, keys)


def _word(prompt: Prompt, key: str) -> int:
    word = WORDS[key]
    if key.isdigit() or (len(key) <= 2 and key.isascii() and key.isalnum()) or len(key) == 1:
        return EVERYDAY
    if not word.zipf:
        return DISTINCTIVE if len(key) > 3 or not key.isascii() else UNUSUAL
    if not word.english or (word.foreign and not prompt.english and not word.technical):
        if key.isascii() and prompt.english:
            return DISTINCTIVE if word.zipf < 4.5 and len(key) > 4 else UNUSUAL
        return (
            EVERYDAY
            if word.zipf >= 5 or word.english
            else COMMON
            if word.zipf >= (4 if key == key.upper() else 3.5)
            else UNUSUAL
        )
    if word.technical or word.zipf >= 4.5:
        return EVERYDAY
    if word.dictionary:
        return COMMON if word.zipf >= 3 else RARE
    return COMMON if word.zipf >= 4 else UNUSUAL if word.zipf >= 3.5 or len(key) <= 4 else DISTINCTIVE


def _phrase(prompt: Prompt, keys: list[str]) -> int:
    words = [WORDS[key] for key in keys if key.isalpha()]
    if any(not word.zipf for word in words) or any(key[-1] in "+#" for key in keys):
        return DISTINCTIVE
    plain = all(word.technical or word.zipf >= 4 for word in words)
    if plain and not grammar.FUNCTION_WORDS.isdisjoint((keys[0], keys[-1])):
        return EVERYDAY if len(keys) == 2 else COMMON
    if WORDS[" ".join(keys)].english or WORDS["".join(keys)].dictionary:
        return EVERYDAY if all(word.technical for word in words) else COMMON
    return COMMON if plain and len(words) < 2 and len(keys) == 2 and len(keys[-1]) < 3 else UNUSUAL


def _spaced(prompt: Prompt, mention: Mention, keys: list[str]) -> int:
    own, length = joints(mention.names[0].spelling), 0
    for at, key in enumerate(keys[:-1]):
        length += len(key)
        if length not in own and mention.form == EXACT:
            # The name has no break here, and "at las" is not Atlas.
            slight = any(
                (len(each) < 3 and each.isalpha()) or each in grammar.FUNCTION_WORDS
                for each in keys[at : at + 2]
            )
            if slight or WORDS["".join(keys)].dictionary:
                return EVERYDAY
    return _phrase(prompt, keys)


def _identifier(prompt: Prompt, mention: Mention, keys: list[str]) -> int:
    """Words that were joined by a sign or by capitals, as prose seldom joins them."""
    key, typed = "".join(keys), mention.typed
    as_spelled = any(typed == name.spelling for name in mention.names)
    if "/" in typed or ("." in typed and not as_spelled):
        return _phrase(prompt, keys) if as_spelled or "/" not in typed else max(_phrase(prompt, keys), COMMON)
    if WORDS[key].english and not (as_spelled and typed.isalpha()):
        return _word(prompt, key)  # "front-end", "k8s"
    if "-" in typed and WORDS[" ".join(keys)].english and not grammar.FUNCTION_WORDS.isdisjoint(keys):
        return EVERYDAY  # "follow-up"
    if len(key) < 4 or key.isdigit():
        return UNUSUAL if as_spelled and not key.isdigit() else EVERYDAY
    # Any program may have a "user_service".
    generic = WORDS[" ".join(keys)].english or (
        not as_spelled and all(WORDS[each].technical for each in keys)
    )
    return UNUSUAL if generic else DISTINCTIVE


def is_embedded(prompt: Prompt, mention: Mention) -> bool:
    """Whether it is only a part of a longer identifier or of a file's name."""
    tokens, text = prompt.tokens, prompt.text
    if _is_glued(prompt, mention):
        return True
    before = tokens[mention.first - 1] if mention.first else None
    after = tokens[mention.last + 1] if mention.last + 1 < len(tokens) else None
    gaps = (
        text[before.end : mention.start] if before else " ",
        text[mention.end : after.start] if after else " ",
    )
    return any(gap in ("-", "_", ".", "::", "__") for gap in gaps)


def _is_glued(prompt: Prompt, mention: Mention) -> bool:
    following = prompt.tokens[mention.last + 1 : mention.last + 2]
    return mention.tokens[0].joined or any(token.joined for token in following)


def is_accident(prompt: Prompt, mention: Mention) -> bool:
    """Whether the letters only happen to stand together, inside other words."""
    if CLASSES[mention.typed[0]] == UNSPACED or CLASSES[mention.typed[-1]] == UNSPACED:
        from byheart.recognition.unspaced import is_part_of_a_word

        return is_part_of_a_word(prompt.text, mention.start, mention.end)
    if _is_glued(prompt, mention):
        return len(mention.names[0].key) < _EMBEDDABLE or " " in mention.typed
    # "Tax Return 2025" is not in "Tax Return 2025.1", nor "don" in "don't".
    after = prompt.text[mention.end : mention.end + 3].replace("’", "'")
    return after.rstrip(" .,") == "'t" or (
        mention.typed[-1].isdigit() and after[:1] == "." and after[1:2].isdigit()
    )
