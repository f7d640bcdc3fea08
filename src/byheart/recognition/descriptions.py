"""Guessing the project that the user describes because its name escapes them."""

from byheart.index.reader import CardRow, View
from byheart.recognition.prompt import Prompt
from byheart.text import grammar
from byheart.text.word_frequency import WORDS


def _phrases(listed: str) -> tuple[str, ...]:
    """Each phrase of a list, between spaces. They are spelled as keys, so "where's" is "where s"."""
    return tuple(f" {phrase.strip()} " for phrase in listed.split(","))


_THINGS = frozenset(
    """thing thingy one project repo repository tool app script bot service library lib site website cli program
    prototype experiment plugin extension dashboard game codebase utility daemon job package hack projects repos""".split()
)
_VAGUE_THINGS = ("thing", "thingy", "one")
_MADE = frozenset("built wrote made started hacked created did had worked were was set threw put".split())
# Words of the asking, which say nothing of the thing.
_FRAMING = frozenset(
    """call called name named remember remind forgot forget recall know tell status state happened back pick
    find open pull live lives lived leave left stop stopped year month week summer spring winter autumn fall
    little small old working work get got going look stand ve ll re don didn wasn think something folder
    once wrote building making writing escapes together weekend earlier mine ours help wanted want need stuff
    keeps keep uses using thing things""".split()
)
_RECALLING = _phrases(
    """called, name of, its name, the name, where is, where s, where did, where does, what was, what s, what is,
    which, remember, remind, forgot, forget, recall, status of, state of, happened to, how is, how s, back to,
    pick up, did i call, where was, where were, where are, did we call, find, open, pull up, you know,
    escapes me, whatever, where d, remind me"""
)
_ONCE_HAD = _phrases(
    """didn t i, didn t we, don t i have, don t we have, i had a, we had a, i once, we once, did i ever,
    did we ever, i remember"""
)
_NAME_FORGOTTEN = _phrases("did i call, did we call, did i name, did we name")
_WHEREABOUTS = _phrases("where is, where s, what was, happened to, status of, remind me about, remember")
_OPENERS = frozenset("that my our the which what a an some something".split())

_MOST_WORDS_SEARCHED = 80
_MOST_WORDS_OF_A_DESCRIPTION = 30
_SHORTEST_SENTENCE = 25  # characters
_MOST_TERMS = 12
_MOST_CANDIDATES = 200
# A fit is the weight of the terms that a description shares with an entity.
_LEAST_FIT = 3.5
_LEAST_FIT_OF_ONE_TERM = 2.5
_LEAST_SHARE = 0.4  # of all the terms' weight
_ENOUGH_TERMS = 3  # whatever their share
_LEAST_LEAD = 1.5  # over the next best


class Guess:
    """An entity, and the words that the prompt shares with its description."""

    def __init__(self, card: CardRow, words: list[str]) -> None:
        self.card = card
        self.words = words


class _Candidate:
    def __init__(self, entity: int, shared_terms: set[str], weights: dict[str, float]) -> None:
        self.entity = entity
        self.shared_terms = shared_terms
        self.fit = sum(weights[term] for term in shared_terms)


def guess(view: View, prompt: Prompt) -> Guess | None:
    """The one entity that clearly fits, if the prompt describes something of the user's own."""
    description = _description(prompt)
    if not description:
        return None
    from byheart.text import gist  # few prompts describe anything

    keys = [key for key in gist.words(description) if _says_something(key)]
    words_by_term = {gist.term(key): key for key in keys[:_MOST_TERMS]}
    if not words_by_term:
        return None
    weights = {term: _weight(key) for term, key in words_by_term.items()}
    best = _clear_winner(_candidates(view, weights), weights)
    if not best:
        return None
    card = view.cards([best.entity])[best.entity]
    return Guess(card, [key for term, key in words_by_term.items() if term in best.shared_terms])


def _says_something(key: str) -> bool:
    return key not in _FRAMING and key not in _MADE and key not in _THINGS


def _weight(key: str) -> float:
    """The rarer a word, the more it weighs. An unknown one counts as rare."""
    zipf = WORDS[key].zipf or 3
    return min(max(6.5 - zipf, 1), 3.5)


def _candidates(view: View, weights: dict[str, float]) -> list[_Candidate]:
    """The entities that have two of the terms, or else one of a very few; the best fit first."""
    terms = list(weights)
    found = view.described_by(terms, min(len(terms), 2), _MOST_CANDIDATES)
    if not found and len(terms) == 2:
        found = view.described_by(terms, 1, _MOST_CANDIDATES)
    candidates = [_Candidate(entity, shared_terms, weights) for entity, shared_terms in found]
    return sorted(candidates, key=lambda candidate: -candidate.fit)


def _clear_winner(candidates: list[_Candidate], weights: dict[str, float]) -> _Candidate | None:
    if not candidates or len(candidates) == _MOST_CANDIDATES:
        return None
    best = candidates[0]
    least_fit = _LEAST_FIT if len(weights) > 1 else _LEAST_FIT_OF_ONE_TERM
    if best.fit < least_fit:
        return None
    if best.fit < _LEAST_SHARE * sum(weights.values()) and len(best.shared_terms) < _ENOUGH_TERMS:
        return None
    if len(candidates) > 1 and candidates[1].fit * _LEAST_LEAD > best.fit:
        return None
    return best


# Whether a prompt describes something, and where.


def _description(prompt: Prompt) -> str:
    """The words in which the user describes something of their own; empty if they don't."""
    keys = [token.key for token in prompt.prose[:_MOST_WORDS_SEARCHED]]
    for at, key in enumerate(keys):
        if key in _OPENERS and _Phrase(keys, at).is_description():
            tokens = prompt.prose[at : at + _MOST_WORDS_OF_A_DESCRIPTION]
            return _first_sentence(prompt.text[tokens[0].start : tokens[-1].end])
    return ""


def _first_sentence(text: str) -> str:
    for sentence_end in ("? ", ". ", "\n"):
        at = text.find(sentence_end, _SHORTEST_SENTENCE)
        if at >= 0:
            text = text[:at]
    return text


class _Phrase:
    """The words from an opener such as "that" or "my", which may be a description."""

    def __init__(self, keys: list[str], at: int) -> None:
        self._keys = keys
        self._opener = keys[at]
        self._previous = keys[at - 1] if at else ""
        self._before = f" {' '.join(keys[:at])} "
        self._words = keys[at + 1 : at + 11]
        # The word for what kind of thing it is, and the words on each side of that.
        self._noun = ""
        self._before_noun: list[str] = []
        self._after_noun: list[str] = []
        for place, word in enumerate(self._words[:6]):
            if word in _THINGS:
                self._noun = word
                self._before_noun = self._words[:place]
                self._after_noun = self._words[place + 1 :]
                break

    def is_description(self) -> bool:
        if self._opener in ("a", "an", "some", "something"):
            up_to_opener = f"{self._before}{self._opener} "
            return any(cue in up_to_opener for cue in _ONCE_HAD)
        if self._opener in ("which", "what"):
            return self._asks_which_of_mine()
        if self._opener == "the":
            return self._describes_after_the()
        if self._opener == "that":
            return not self._is_relative_clause() and (self._asks_for_name() or self._describes_after_that())
        return self._asks_for_name() or self._describes_after_my()

    def _asks_which_of_mine(self) -> bool:
        """As "which of my projects" and "which repo was it" do, but not "which library should I use"."""
        if not self._noun or len(self._before_noun) > 2:
            return False
        if not {"my", "our", "mine"}.isdisjoint(self._before_noun + self._after_noun[:2]):
            return True
        return self._noun in ("project", "repo", "one") and "should" not in self._words

    def _describes_after_the(self) -> bool:
        if self._before.endswith(_NAME_FORGOTTEN):
            return True
        is_vague = self._noun in _VAGUE_THINGS
        if self._says_i_made_it():
            if is_vague or self._is_recalling():
                return True
        is_general = is_vague or self._noun in ("project", "repo")
        return is_general and self._is_qualified() and self._is_recalling()

    def _describes_after_that(self) -> bool:
        if self._says_i_made_it() and self._words[0] not in grammar.FUNCTION_WORDS:
            return True
        if not self._noun:
            return False
        return (
            self._noun in _VAGUE_THINGS
            or self._is_qualified()
            or self._after_noun[:2] == ["of", "mine"]
            or self._is_recalling()
        )

    def _describes_after_my(self) -> bool:
        return (bool(self._noun) or self._before.endswith(_WHEREABOUTS)) and self._is_recalling()

    def _is_relative_clause(self) -> bool:
        """As the "that" of "the tool that ..." begins one."""
        if self._previous in ("", "s") or self._previous in grammar.FUNCTION_WORDS:
            return False
        return not self._before.endswith(_RECALLING)

    def _asks_for_name(self) -> bool:
        if self._before.endswith(_NAME_FORGOTTEN) or self._before.endswith(" name of "):
            return True
        return not {"called", "named", "again"}.isdisjoint(self._words[:7]) and self._is_recalling()

    def _is_recalling(self) -> bool:
        """Whether the prompt, anywhere, tries to remember or to find something."""
        whole = f" {' '.join(self._keys)} "
        return any(cue in whole for cue in _RECALLING)

    def _says_i_made_it(self) -> bool:
        words = self._words
        return any(
            words[at] in ("i", "we") and not _MADE.isdisjoint(words[at + 1 : at + 3])
            for at in range(1, len(words))
        )

    def _is_qualified(self) -> bool:
        """As in "the thing that ..."."""
        return bool(self._after_noun) and self._after_noun[0] in ("that", "which", "where")
