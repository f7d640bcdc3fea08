"""What in a sentence shows that an ordinary word is being used as a name."""

from byheart.recognition import cues
from byheart.recognition.mentions import INFLECTED, Mention
from byheart.recognition.prompt import Prompt
from byheart.text import grammar
from byheart.text.spelling import fold
from byheart.text.word_frequency import WORDS

STRONG, FAIR, SLIGHT = 3, 2, 1

_REACH = 120
_SENTENCE_ENDS = (". ", "! ", "? ", "\n", ": ", "。", "！", "？")
_PLAIN = str.maketrans(
    {
        **dict.fromkeys('"`*“”«»„「」『』¿¡', " "),
        **{sign: f" {sign} " for sign in ",;:()?!—–"},
        "’": "'",
        "\n": " . ",
    }
)


class Setting:
    """The words on each side of a mention, within its sentence."""

    def __init__(self, prompt: Prompt, mention: Mention) -> None:
        self.prompt, self.mention = prompt, mention
        head = prompt.text[max(mention.start - _REACH, 0) : mention.start]
        head = head[max((head.rfind(end) + len(end) for end in _SENTENCE_ENDS if end in head), default=0) :]
        tail = prompt.text[mention.end : mention.end + _REACH]
        if head.endswith(("'", "‘")) and tail.startswith(("'", "’")):
            head, tail = head[:-1], tail[1:]
        self.typed_before = [word for word in head.translate(_PLAIN).split() if word.strip("-#>•.0123456789")]
        self.typed_after = (tail.translate(_PLAIN) + " ").replace(". ", " . ").split()
        if "." in self.typed_after:
            del self.typed_after[self.typed_after.index(".") :]
        self.before = [fold(word) for word in self.typed_before]
        self.after = [fold(word) for word in self.typed_after]
        self.previous = self.before[-1] if self.before else ""
        self.next = self.after[0] if self.after else ""

    def follows(self, phrases: tuple[str, ...], past: tuple[str, ...] = ()) -> bool:
        """Whether one of the phrases comes just before the mention, or before a word of ``past`` that does."""
        words = self.before[:-1] if self.previous in past else self.before
        return (" " + " ".join(words[-5:])).endswith(phrases)

    def precedes(self, phrases: tuple[str, ...]) -> bool:
        return f" {' '.join(self.after[:3])} ".startswith(phrases)

    def determiner(self) -> str:
        """The article or the like that governs the mention, with up to two adjectives between."""
        for word in reversed(self.before[-3:]):
            if word in grammar.DETERMINERS or (word.endswith("'s") and word not in grammar.FUNCTION_WORDS):
                return word
            if word in grammar.FUNCTION_WORDS or not word[0].isalnum():
                break
        return ""

    def ends_phrase(self) -> bool:
        """Whether no noun follows, of which the mention would only be the first word."""
        return (
            not self.next[:1].isalnum()
            or self.next in grammar.FUNCTION_WORDS
            or self.next in ("these", "like")
        )

    def is_verb(self) -> bool:
        modal = (
            self.previous in ("can", "could", "should", "will", "would", "must", "don't")
            and len(self.before) > 1
        )
        asked = modal and self.before[-2] in grammar.QUESTION_WORDS
        subject = self.previous in grammar.PRONOUNS and self.previous not in ("me", "us", "it", "them")
        if self.precedes(cues.DOING):
            return False
        takes_object = self.next in grammar.DETERMINERS or self.next in ("it", "them", "me", "us")
        return (
            (modal and not asked)
            or subject
            or self.follows(cues.VERB_AHEAD)
            or (takes_object and self.previous in ("", "to", "and", "then"))
        )


def objection(setting: Setting) -> str:
    """Why words that would pass for a name are only words here; empty if nothing says so."""
    mention = setting.mention
    if not setting.prompt.english or not mention.typed.islower():
        return ""
    if len(mention.tokens) > 1 and " " not in mention.typed:
        return ""
    if not all(WORDS[token.key].english for token in mention.tokens):
        return ""
    if setting.determiner() in grammar.INDEFINITE and setting.next not in cues.PART_NOUNS:
        return "used as a common noun"
    return "used as a verb" if setting.is_verb() and WORDS[mention.tokens[0].key].dictionary else ""


def gather(setting: Setting, named_beside: bool) -> list[tuple[int, str]]:
    """Each sign with its weight. ``named_beside``: the word before or after it is a known name."""
    mention = setting.mention
    found = [
        *_capitals(setting, named_beside),
        *_nouns(setting),
        *_questions(setting),
        *(_position(setting) if setting.prompt.english and mention.typed.isascii() else _abroad(setting)),
    ]
    return sorted(found, reverse=True)


def _capitals(setting: Setting, named_beside: bool) -> list[tuple[int, str]]:
    mention = setting.mention
    typed, word = mention.typed, WORDS[mention.names[0].spelling_key]
    spellings = [name.spelling for name in mention.names]
    as_spelled = typed in spellings or (
        mention.form != "exact" and any(each[0] == typed[0] for each in spellings)
    )
    if typed == typed.lower() or len(typed) == 1 or word.capitalised:
        return []
    if mention.form == INFLECTED and typed.isascii() and WORDS[mention.tokens[-1].key].english:
        return [(FAIR, "its capital")] if setting.before and as_spelled else []
    # A tag in code, a label on a screen and a German noun have their capital anyway.
    tagged = setting.prompt.text.endswith(("<", "</"), 0, mention.start)
    german = not setting.prompt.english and not cues.GERMAN_DETERMINERS.isdisjoint(setting.before[-2:])
    if tagged or german or setting.follows(cues.POINTING, past=("the",)):
        return []
    if typed.isupper():
        return [(STRONG, "written in capitals, as its name is")] if as_spelled else []
    if not named_beside and is_in_longer_name(setting):
        return []
    if not typed[1:].islower() and as_spelled:
        return [(STRONG, "written with its own capitals")]
    if not setting.before or setting.previous == "(":
        if not as_spelled:
            return []
        label = setting.next in (":", "—", "–", "-") and word.zipf < 4.5
        return (
            [(FAIR if label or not typed.isascii() else SLIGHT, "its capital")]
            if label or not setting.is_verb()
            else []
        )
    if setting.determiner() and not setting.ends_phrase():
        # "the Settings page", "the Task tool"
        if setting.next in cues.CODE_NOUNS or (word.technical and (not as_spelled or setting.next == "tool")):
            return []
    return [(STRONG, "a capital within a sentence")]


def is_in_longer_name(setting: Setting) -> bool:
    """ "Pearl Harbor", "Atlas Desktop", or a heading with a capital on every word."""
    if setting.mention.typed.islower():
        return False
    following, previous = (setting.typed_after or [""])[0], (setting.typed_before or [""])[-1]
    if following[:1].isupper() and following.isalpha() and following != "I":
        word = WORDS[setting.next]
        known_noun = setting.next in cues.PROJECT_NOUNS or following.isupper() or setting.next.endswith("day")
        if not known_noun and not (word.capitalised and not word.dictionary):
            return True
    if not previous[:1].isupper() or not previous.isalnum() or setting.previous in cues.PROJECT_NOUNS:
        return False
    if len(setting.before) > 1:
        return previous != "I"
    # The first word of a sentence has a capital anyway.
    known_phrase = WORDS[f"{setting.previous} {setting.mention.tokens[0].key}"].english
    ordinary = WORDS[setting.previous].dictionary or not setting.prompt.english or not previous.isascii()
    return (
        setting.previous not in grammar.FUNCTION_WORDS
        and (known_phrase or not ordinary)
        and not setting.follows(cues.WORKING_ON)
    )


def _nouns(setting: Setting) -> list[tuple[int, str]]:
    determiner = setting.determiner()
    if determiner in grammar.INDEFINITE or setting.is_verb():
        return []
    # In "the release notes repo" the word belongs to the one before it.
    heads = (
        not determiner
        or setting.previous == determiner
        or setting.previous in ("old", "new", "own", "little")
    )
    noun = setting.next.removesuffix("'s")
    if noun in cues.PROJECT_NOUNS and heads:
        return [(STRONG, f'called a "{noun}"')]
    if setting.previous in cues.PROJECT_NOUNS and (setting.ends_phrase() or not setting.prompt.english):
        if setting.before[-2:-1] in (["my"], ["our"]) or (
            not determiner and (setting.before[:-1] or setting.next == ":")
        ):
            if not WORDS[f"{setting.previous} {setting.mention.tokens[0].key}"].english:
                return [(STRONG, f'called a "{setting.previous}"')]
    if setting.follows(cues.NAMING) and (cues.PROJECT_NOUNS | cues.PRODUCT_NOUNS).intersection(
        setting.before[-4:]
    ):
        return [(STRONG, "given as a name")]
    if noun in cues.PRODUCT_NOUNS and heads and (determiner or setting.previous in grammar.PREPOSITIONS):
        own = (
            determiner in ("my", "our")
            or not WORDS[setting.mention.names[0].key].technical
            or noun in ("app", "readme")
        )
        own = own or setting.follows(cues.ASKING + cues.RESUMING, past=("the",))
        return [(STRONG if own else FAIR, f'called a "{noun}"')]
    if noun in cues.PART_NOUNS and heads:
        return [(FAIR if determiner else SLIGHT, f'said to have a "{noun}"')]
    return []


def _questions(setting: Setting) -> list[tuple[int, str]]:
    if len(setting.prompt.prose) == len(setting.mention.tokens):
        very_common = WORDS[setting.mention.names[0].key].zipf >= 5 and setting.next != "?"
        return [] if very_common else [(STRONG, "the whole prompt")]
    # "my blog" is a project; "my family" is not.
    own = ("my", "our") if WORDS[setting.mention.names[0].key].zipf < 5 else ()
    if any(
        setting.follows(before, past=own) and setting.precedes(after) for before, after in cues.ASKING_AROUND
    ):
        return [(STRONG, "asked about")]
    rest = [word for word in setting.after if word[0].isalnum()]
    if (
        not setting.before
        and f" {' '.join(rest)} ".startswith(cues.ASKING_AFTER)
        and (rest[0] != "status" or rest[1:] in ([], ["please"]))
    ):
        return [(STRONG, "asked about")]
    if not setting.ends_phrase() and setting.prompt.english:
        return []
    if setting.follows(cues.ASKING, past=own):
        # "what is left to do", "where is memory allocated" and "what is caching in HTTP" ask something else.
        opens = (
            setting.next in ("to", "of", "in", "with", "on", "the", "a", "an")
            and setting.previous not in grammar.PREPOSITIONS
        )
        return [] if opens else [(STRONG, "asked about")]
    if setting.follows(cues.RESUMING, past=own) and setting.next not in grammar.DETERMINERS:
        key = setting.mention.names[0].key
        # "back to work", "work on docs for the endpoint"
        idiom = WORDS[key].zipf >= 5 and setting.previous == "to" and WORDS[f"to {key}"].english
        return [(SLIGHT if idiom or setting.next in ("for", "of", "about") else STRONG, "taken up as work")]
    return []


def _position(setting: Setting) -> list[tuple[int, str]]:
    """A countable noun has an article. One that acts or is acted on without any is a name."""
    mention = setting.mention
    key = mention.tokens[-1].key
    if (
        (setting.determiner() and setting.previous != "that")
        or setting.is_verb()
        or mention.form == INFLECTED
    ):
        return []
    at_work = not cues.WORK_WORDS.isdisjoint((*setting.before, *setting.after))
    opens_clause = (
        not setting.previous[:1].isalnum() or setting.previous in grammar.CONJUNCTIONS | grammar.ADVERBS
    )
    inverted = setting.previous in grammar.AUXILIARIES and (
        len(setting.before) == 1
        or setting.before[-2] in grammar.QUESTION_WORDS | grammar.CONJUNCTIONS | {","}
        or setting.before[-3:-2] in (["what"], ["which"], ["how"])
    )
    governed = setting.previous in grammar.PREPOSITIONS and setting.previous not in ("to", "like", "at", "by")
    placed = (
        setting.next == "'s"
        or (
            setting.precedes(cues.DOING)
            and (opens_clause or setting.previous in ("that", "think", "why", "when", "like"))
        )
        or inverted
        or (setting.follows(cues.WORKING_ON) and setting.ends_phrase())
        or (governed and setting.ends_phrase() and not WORDS[f"{setting.previous} {key}"].english)
        or (setting.previous == "to" and setting.ends_phrase() and at_work)
    )
    found = [(SLIGHT, "used without an article")]
    if placed and (at_work or _would_have_an_article(setting)):
        found.append((SLIGHT, "used as a name is"))
    elif not placed and WORDS[key].zipf >= 3 and setting.next not in cues.PART_NOUNS:
        return []
    return found


def _would_have_an_article(setting: Setting) -> bool:
    """Unlike "art" or "low tide", which do without one as ordinary words too."""
    words = [WORDS[token.key] for token in setting.mention.tokens]
    if words[1:]:
        return min(word.zipf for word in words) < 4
    key = setting.mention.tokens[0].key
    plural = WORDS[key + ("es" if key.endswith(("s", "x", "ch", "sh")) else "s")]
    return words[0].zipf < 4.5 and (
        setting.next == "'s" or (plural.dictionary and plural.zipf >= words[0].zipf - 1)
    )


def _abroad(setting: Setting) -> list[tuple[int, str]]:
    """Evidence in a prompt that is not in English, or for a name that is not."""
    prompt, mention = setting.prompt, setting.mention
    head, tail = (
        fold(prompt.text[max(mention.start - 12, 0) : mention.start]),
        fold(prompt.text[mention.end : mention.end + 12]),
    )
    nouns = tuple(map(fold, cues.UNSPACED_PROJECT_NOUNS))
    if (
        tail.lstrip(' 」』”"の的').startswith(nouns)
        or tail.startswith(nouns)
        or head.rstrip(' 「『“"').endswith(nouns)
    ):
        return [(STRONG, "called a project")]
    if head.endswith(("「", "『", "«", "《")) and tail.startswith(("」", "』", "»", "》")):
        return [(STRONG, "set in quotation marks")]
    word = WORDS[mention.names[0].spelling_key]
    if prompt.english:
        return [(STRONG, "in another script than the sentence")]
    if word.english and not word.foreign:
        return [(SLIGHT if word.technical else FAIR, "an English word in another language")]
    text = fold(prompt.text[max(mention.start - _REACH, 0) : mention.end + _REACH])
    at_work = any(fold(each) in text for each in cues.FOREIGN_WORK_WORDS) or any(
        token.key in cues.WORK_WORDS or token.key in cues.PART_NOUNS for token in prompt.prose
    )
    return [(FAIR, "spoken of as software")] if at_work else []
