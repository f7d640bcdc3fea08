"""What in a sentence shows that an ordinary word is being used as a name, or that it isn't."""

from byheart.recognition import cues
from byheart.recognition.mentions import EXACT, INFLECTED, Mention
from byheart.text import grammar
from byheart.text.spelling import fold
from byheart.text.word_frequency import WORDS

# The weights of signs.
STRONG, FAIR, SLIGHT = 3, 2, 1

_REACH = 120  # characters on each side of a mention
_UNSPACED_REACH = 12
_VERY_COMMON = 5  # on the Zipf scale
_SENTENCE_ENDS = (". ", "! ", "? ", "\n", ": ", "。", "！", "？")
# Quotation marks go, and other punctuation becomes words of its own.
_SPACED_OUT = str.maketrans(
    dict.fromkeys('"`*“”«»„「」『』¿¡', " ")
    | {sign: f" {sign} " for sign in ",;:()?!—–"}
    | {"’": "'", "\n": " . "}
)
_BULLETS = "-#>•.0123456789"
_MODALS = ("can", "could", "should", "will", "would", "must", "don't")
_OBJECT_PRONOUNS = ("me", "us", "it", "them")
_OWN = ("my", "our")


class Sign:
    """One piece of evidence that a mention is a name."""

    def __init__(self, weight: int, reason: str) -> None:
        self.weight = weight
        self.reason = reason


class Sentence:
    """The words on each side of a mention, within its sentence. They are folded, but for the ``typed`` ones."""

    def __init__(self, mention: Mention) -> None:
        self.mention = mention
        self.english = mention.prompt.english
        text = mention.prompt.text
        head = _last_sentence(text[max(mention.start - _REACH, 0) : mention.start])
        tail = text[mention.end : mention.end + _REACH]
        if head.endswith(("'", "‘")) and tail.startswith(("'", "’")):
            head, tail = head[:-1], tail[1:]
        typed_before = [word for word in head.translate(_SPACED_OUT).split() if word.strip(_BULLETS)]
        typed_after = _words_up_to_a_full_stop(tail)
        self.before = [fold(word) for word in typed_before]
        self.after = [fold(word) for word in typed_after]
        self.typed_previous = typed_before[-1] if typed_before else ""
        self.typed_next = typed_after[0] if typed_after else ""
        self.previous = self.word_before(1)
        self.next = fold(self.typed_next)
        self.determiner = _determiner(self.before)

    def word_before(self, distance: int) -> str:
        """The word so many places before the mention; empty if the sentence has none there."""
        return self.before[-distance] if distance <= len(self.before) else ""

    def follows(self, phrases: tuple[str, ...], past: tuple[str, ...] = ()) -> bool:
        """Whether one of the phrases comes just before the mention, or before a word of ``past`` that does."""
        words = self.before[:-1] if self.previous in past else self.before
        return f" {' '.join(words[-5:])}".endswith(phrases)

    def precedes(self, phrases: tuple[str, ...]) -> bool:
        """Whether one of the phrases comes just after the mention."""
        return f" {' '.join(self.after[:3])} ".startswith(phrases)

    def ends_phrase(self) -> bool:
        """Whether no noun follows, of which the mention would only be the first word."""
        return not self.next[:1].isalnum() or self.next in grammar.FUNCTION_WORDS

    def is_verb(self) -> bool:
        """Whether the mention stands where a verb would."""
        if self.precedes(cues.DOING):
            return False
        # After "what can" comes the subject.
        if self.previous in _MODALS and len(self.before) > 1:
            if self.word_before(2) not in grammar.QUESTION_WORDS:
                return True
        if self.previous in grammar.PRONOUNS and self.previous not in _OBJECT_PRONOUNS:
            return True
        if self.follows(cues.VERB_AHEAD):
            return True
        takes_object = self.next in grammar.DETERMINERS or self.next in _OBJECT_PRONOUNS
        return takes_object and self.previous in ("", "to", "and", "then")

    def is_end_of_known_phrase(self, key: str) -> bool:
        """Whether the word before the mention makes a set phrase of English with this one."""
        return WORDS[f"{self.previous} {key}"].english


def _last_sentence(text: str) -> str:
    starts = [text.rfind(end) + len(end) for end in _SENTENCE_ENDS if end in text]
    return text[max(starts, default=0) :]


def _words_up_to_a_full_stop(text: str) -> list[str]:
    spaced_out = text.translate(_SPACED_OUT) + " "
    words = spaced_out.replace(". ", " . ").split()
    return words[: words.index(".")] if "." in words else words


def _determiner(before: list[str]) -> str:
    """The article or the like that governs the next word, with up to two adjectives between."""
    for word in reversed(before[-3:]):
        if word in grammar.DETERMINERS or (word.endswith("'s") and word not in grammar.FUNCTION_WORDS):
            return word
        if word in grammar.FUNCTION_WORDS or not word[0].isalnum():
            break
    return ""


def objection(sentence: Sentence) -> str:
    """Why words that would pass for a name are only words here; empty if nothing says so."""
    mention = sentence.mention
    if not sentence.english or not mention.typed.islower():
        return ""
    if len(mention.keys) > 1 and " " not in mention.typed:
        return ""
    if not all(WORDS[key].english for key in mention.keys):
        return ""
    if sentence.determiner in grammar.INDEFINITE and sentence.next not in cues.PART_NOUNS:
        return "used as a common noun"
    if sentence.is_verb() and WORDS[mention.keys[0]].dictionary:
        return "used as a verb"
    return ""


def signs_of_a_name(sentence: Sentence, beside_a_name: bool) -> list[Sign]:
    """All the signs, strongest first. ``beside_a_name``: the word before or after the mention is a known name."""
    found = [_from_capitals(sentence, beside_a_name), _from_nouns(sentence), _from_questions(sentence)]
    if sentence.english and sentence.mention.typed.isascii():
        found += _from_position(sentence)
    else:
        found.append(_from_other_languages(sentence))
    signs = [sign for sign in found if sign]
    return sorted(signs, key=lambda sign: (sign.weight, sign.reason), reverse=True)


# Capitals.


def _from_capitals(sentence: Sentence, beside_a_name: bool) -> Sign | None:
    mention = sentence.mention
    typed = mention.typed
    word = WORDS[mention.name.spelling_key]
    if typed == typed.lower() or len(typed) == 1 or word.capitalised:
        return None
    as_spelled = _has_its_names_capitals(mention)
    if mention.form == INFLECTED and typed.isascii() and WORDS[mention.keys[-1]].english:
        return Sign(FAIR, "its capital") if sentence.before and as_spelled else None
    if _would_have_a_capital_anyway(sentence):
        return None
    if typed.isupper():
        return Sign(STRONG, "written in capitals, as its name is") if as_spelled else None
    if not beside_a_name and is_in_longer_name(sentence):
        return None
    if as_spelled and not typed[1:].islower():
        return Sign(STRONG, "written with its own capitals")
    if not sentence.before or sentence.previous == "(":
        return _from_opening_capital(sentence) if as_spelled else None
    if sentence.determiner and not sentence.ends_phrase():
        if sentence.next in cues.CODE_NOUNS:  # "the Settings page"
            return None
        if word.technical and (not as_spelled or sentence.next == "tool"):  # "the Task tool"
            return None
    return Sign(STRONG, "a capital within a sentence")


def _has_its_names_capitals(mention: Mention) -> bool:
    """With an ending or a slip, only the first letter can tell."""
    if mention.form == EXACT:
        return mention.is_as_spelled()
    return any(name.spelling[0] == mention.typed[0] for name in mention.names)


def _would_have_a_capital_anyway(sentence: Sentence) -> bool:
    """As a tag in code, a German noun and a label on a screen do."""
    mention = sentence.mention
    if mention.prompt.text.endswith(("<", "</"), 0, mention.start):
        return True
    if not sentence.english and not cues.GERMAN_DETERMINERS.isdisjoint(sentence.before[-2:]):
        return True
    return sentence.follows(cues.POINTING, past=("the",))


def _from_opening_capital(sentence: Sentence) -> Sign | None:
    """The first word of a sentence has a capital anyway, so that says less."""
    mention = sentence.mention
    is_label = sentence.next in (":", "—", "–", "-") and WORDS[mention.name.spelling_key].zipf < 4.5
    if is_label:
        return Sign(FAIR, "its capital")
    if sentence.is_verb():
        return None
    return Sign(SLIGHT if mention.typed.isascii() else FAIR, "its capital")


def is_in_longer_name(sentence: Sentence) -> bool:
    """Whether it is as in "Pearl Harbor", "Atlas Desktop", or a heading with a capital on every word."""
    if sentence.mention.typed.islower():
        return False
    return _name_goes_on(sentence) or _name_began_earlier(sentence)


def _name_goes_on(sentence: Sentence) -> bool:
    typed = sentence.typed_next
    if not typed[:1].isupper() or not typed.isalpha() or typed.isupper():
        return False
    if sentence.next in cues.PROJECT_NOUNS or sentence.next.endswith("day"):
        return False
    word = WORDS[sentence.next]
    is_a_name_of_its_own = word.capitalised and not word.dictionary
    return not is_a_name_of_its_own


def _name_began_earlier(sentence: Sentence) -> bool:
    typed = sentence.typed_previous
    if not typed[:1].isupper() or not typed.isalnum() or sentence.previous in cues.PROJECT_NOUNS:
        return False
    if len(sentence.before) > 1:
        return typed != "I"
    # The first word of a sentence has a capital anyway.
    if sentence.previous in grammar.FUNCTION_WORDS or sentence.follows(cues.WORKING_ON):
        return False
    if sentence.is_end_of_known_phrase(sentence.mention.keys[0]):
        return True
    return sentence.english and typed.isascii() and not WORDS[sentence.previous].dictionary


# The nouns beside it.


def _from_nouns(sentence: Sentence) -> Sign | None:
    determiner = sentence.determiner
    if determiner in grammar.INDEFINITE or sentence.is_verb():
        return None
    # In "the release notes repo" the word belongs to the one before it.
    stands_alone = not determiner or sentence.previous in (determiner, "old", "new", "own", "little")
    noun = sentence.next.removesuffix("'s")
    if stands_alone and noun in cues.PROJECT_NOUNS:
        return Sign(STRONG, f'called a "{noun}"')
    if _is_named_after_a_project_noun(sentence):
        return Sign(STRONG, f'called a "{sentence.previous}"')
    if _is_given_as_a_name(sentence):
        return Sign(STRONG, "given as a name")
    if not stands_alone:
        return None
    if noun in cues.PRODUCT_NOUNS and (determiner or sentence.previous in grammar.PREPOSITIONS):
        return Sign(STRONG if _is_own_product(sentence, noun) else FAIR, f'called a "{noun}"')
    if noun in cues.PART_NOUNS:
        return Sign(FAIR if determiner else SLIGHT, f'said to have a "{noun}"')
    return None


def _is_named_after_a_project_noun(sentence: Sentence) -> bool:
    """As in "my project harbor" or "in repo harbor", but not "the project plan"."""
    if sentence.previous not in cues.PROJECT_NOUNS:
        return False
    if sentence.english and not sentence.ends_phrase():
        return False
    if sentence.is_end_of_known_phrase(sentence.mention.keys[0]):
        return False
    if sentence.word_before(2) in _OWN:
        return True
    return not sentence.determiner and (len(sentence.before) > 1 or sentence.next == ":")


def _is_given_as_a_name(sentence: Sentence) -> bool:
    """As in "a tool called harbor"."""
    if not sentence.follows(cues.NAMING):
        return False
    return any(word in cues.PROJECT_NOUNS or word in cues.PRODUCT_NOUNS for word in sentence.before[-4:])


def _is_own_product(sentence: Sentence, noun: str) -> bool:
    """Whether "the X service" is likely one of the user's, where any program may have a "cache service"."""
    return (
        sentence.determiner in _OWN
        or not WORDS[sentence.mention.name.key].technical
        or noun in ("app", "readme")
        or sentence.follows(cues.ASKING + cues.RESUMING, past=("the",))
    )


# Questions about it.


def _from_questions(sentence: Sentence) -> Sign | None:
    mention = sentence.mention
    is_very_common = WORDS[mention.name.key].zipf >= _VERY_COMMON
    if len(mention.prompt.prose) == len(mention.tokens):
        return None if is_very_common and sentence.next != "?" else Sign(STRONG, "the whole prompt")
    # "my blog" is a project; "my family" is not.
    own = () if is_very_common else _OWN
    for before, after in cues.ASKING_AROUND:
        if sentence.follows(before, past=own) and sentence.precedes(after):
            return Sign(STRONG, "asked about")
    if _heads_a_question(sentence):
        return Sign(STRONG, "asked about")
    if sentence.english and not sentence.ends_phrase():
        return None
    if sentence.follows(cues.ASKING, past=own):
        return None if _asks_something_else(sentence) else Sign(STRONG, "asked about")
    if sentence.follows(cues.RESUMING, past=own) and sentence.next not in grammar.DETERMINERS:
        # "back to work", "work on docs for the endpoint"
        is_idiom = is_very_common and sentence.previous == "to" and WORDS[f"to {mention.name.key}"].english
        is_doubtful = is_idiom or sentence.next in ("for", "of", "about")
        return Sign(SLIGHT if is_doubtful else STRONG, "taken up as work")
    return None


def _heads_a_question(sentence: Sentence) -> bool:
    """As in "Harbor: where were we?" or "harbor status", but not "harbor status page"."""
    if sentence.before:
        return False
    words = [word for word in sentence.after if word[0].isalnum()]
    if not f" {' '.join(words)} ".startswith(cues.ASKING_AFTER):
        return False
    return words[0] != "status" or words in (["status"], ["status", "please"])


def _asks_something_else(sentence: Sentence) -> bool:
    """As "what is left to do" and "what is caching in HTTP" do."""
    goes_on = sentence.next in ("to", "of", "in", "with", "on", "the", "a", "an")
    return goes_on and sentence.previous not in grammar.PREPOSITIONS


# Its place in an English sentence.


def _from_position(sentence: Sentence) -> list[Sign]:
    """A countable noun has an article. One that acts or is acted on without any is a name."""
    mention = sentence.mention
    has_article = bool(sentence.determiner) and sentence.previous != "that"
    if has_article or sentence.is_verb() or mention.form == INFLECTED:
        return []
    at_work = not cues.WORK_WORDS.isdisjoint(sentence.before + sentence.after)
    without_article = Sign(SLIGHT, "used without an article")
    if sentence.next == "'s" or _is_subject(sentence) or _is_object(sentence, at_work):
        if at_work or _would_have_an_article(sentence):
            return [without_article, Sign(SLIGHT, "used as a name is")]
        return [without_article]
    if WORDS[mention.keys[-1]].zipf < 3 or sentence.next in cues.PART_NOUNS:
        return [without_article]
    return []


def _is_subject(sentence: Sentence) -> bool:
    """As in "harbor crashed" or "why is harbor down"."""
    previous = sentence.previous
    opens_clause = (
        not previous[:1].isalnum()
        or previous in grammar.CONJUNCTIONS
        or previous in grammar.ADVERBS
        or previous in ("that", "think", "why", "when", "like")
    )
    if opens_clause and sentence.precedes(cues.DOING):
        return True
    if previous not in grammar.AUXILIARIES:
        return False
    opener = sentence.word_before(2)
    return (
        opener in ("", ",")
        or opener in grammar.QUESTION_WORDS
        or opener in grammar.CONJUNCTIONS
        or sentence.word_before(3) in ("what", "which", "how")
    )


def _is_object(sentence: Sentence, at_work: bool) -> bool:
    """As in "deploy harbor" or "the tests in harbor"."""
    if not sentence.ends_phrase():
        return False
    if sentence.follows(cues.WORKING_ON):
        return True
    if sentence.previous == "to":
        return at_work
    if sentence.previous not in grammar.PREPOSITIONS or sentence.previous in ("like", "at", "by"):
        return False
    return not sentence.is_end_of_known_phrase(sentence.mention.keys[-1])


def _would_have_an_article(sentence: Sentence) -> bool:
    """Unlike "art" or "low tide", which do without one as ordinary words too."""
    keys = sentence.mention.keys
    if len(keys) > 1:
        return min(WORDS[key].zipf for key in keys) < 4
    key = keys[0]
    singular = WORDS[key]
    if singular.zipf >= 4.5:
        return False
    if sentence.next == "'s":
        return True
    ending = "es" if key.endswith(("s", "x", "ch", "sh")) else "s"
    plural = WORDS[key + ending]
    return plural.dictionary and plural.zipf >= singular.zipf - 1


# Other languages.


def _from_other_languages(sentence: Sentence) -> Sign | None:
    """Evidence in a prompt that is not in English, or for a name that is not."""
    mention = sentence.mention
    text = mention.prompt.text
    head = fold(text[max(mention.start - _UNSPACED_REACH, 0) : mention.start])
    tail = fold(text[mention.end : mention.end + _UNSPACED_REACH])
    if _is_beside_a_project_noun(head, tail):
        return Sign(STRONG, "called a project")
    if head.endswith(("「", "『", "«", "《")) and tail.startswith(("」", "』", "»", "》")):
        return Sign(STRONG, "set in quotation marks")
    if sentence.english:
        return Sign(STRONG, "in another script than the sentence")
    word = WORDS[mention.name.spelling_key]
    if word.english and not word.foreign:
        return Sign(SLIGHT if word.technical else FAIR, "an English word in another language")
    return Sign(FAIR, "spoken of as software") if _speaks_of_software(mention) else None


def _is_beside_a_project_noun(head: str, tail: str) -> bool:
    nouns = tuple(map(fold, cues.UNSPACED_PROJECT_NOUNS))
    return (
        tail.startswith(nouns)
        or tail.lstrip(' 」』”"の的').startswith(nouns)
        or head.rstrip(' 「『“"').endswith(nouns)
    )


def _speaks_of_software(mention: Mention) -> bool:
    prompt = mention.prompt
    nearby = fold(prompt.text[max(mention.start - _REACH, 0) : mention.end + _REACH])
    if any(fold(word) in nearby for word in cues.FOREIGN_WORK_WORDS):
        return True
    return any(token.key in cues.WORK_WORDS or token.key in cues.PART_NOUNS for token in prompt.prose)
