"""A project's standing instructions: the lasting things that the user said, weighed by all the evidence for each."""

import math
import re
from collections import Counter, defaultdict
from typing import NamedTuple

from byheart.lessons import harm, wording
from byheart.lessons.contraries import Stance
from byheart.lessons.evidence import Choices, Witness, lesson_from, with_choice
from byheart.lessons.remarks import Remark
from byheart.model import Lesson, LessonKind, Remembered, Sighting
from byheart.text import words
from byheart.text.topics import topic_terms

REPLACED = "a later instruction has replaced it"

_MOST_INSTRUCTIONS = 40
_MOST_SURE = 4
_MOST_COMPARED = 400  # of the weightiest remarks
_LEAST_WEIGHT = 1.5
_MANY_SIGNS = 2
_OFTEN = 3  # conversations
_WORDS_OF_A_SUBJECT = 3
_FOR_EACH_DOUBLING = 1.5  # of the conversations in which it was said
_MOST_DOUBLINGS = 2
_IN_A_MEMORY = 1.5  # an agent keeps the same in its own memory
_ALIKE = 0.5  # of the weight of two sentences' words
_LONGEST_SURE = 220  # characters


class _Said(NamedTuple):
    witness: Witness
    remark: Remark
    terms: frozenset[str]

    @property
    def weight(self) -> float:
        return self.remark.wording + self.remark.circumstances


def gather(witnesses: list[Witness], memories: list[Remembered], choices: Choices) -> list[Lesson]:
    """Best first. ``memories`` are what agents have noted of the user's wishes."""
    said = [
        _Said(witness, remark, frozenset(_terms(remark.text)))
        for witness in witnesses
        for remark in witness.observed.remarks
    ]
    likeness = _Likeness(said)
    groups = [group for group in likeness.groups() if len(group) > 1 or group[0].weight > 0 or memories]
    weighted = [_weighed(group, memories) for group in groups]
    weighted.sort(key=lambda pair: (-pair[0], -pair[1].time))
    ranked = [(weight, with_choice(lesson, choices)) for weight, lesson in weighted]
    weighty = [lesson for weight, lesson in ranked if weight >= _LEAST_WEIGHT or lesson.choice]
    lessons = _first(_with_replaced(_first(weighty, 2 * _MOST_INSTRUCTIONS), said), _MOST_INSTRUCTIONS)
    sure = [lesson for lesson in lessons if lesson.is_sure and not lesson.choice][:_MOST_SURE]
    lessons = [_as_told(lesson, is_sure=lesson in sure) for lesson in lessons]
    return lessons + [with_choice(lesson, choices) for lesson in _only_in_memories(memories, lessons)]


def _first(lessons: list[Lesson], most: int) -> list[Lesson]:
    """Those that the owner has made a choice about stay, and take no other's place."""
    first = {lesson.id for lesson in [one for one in lessons if not one.choice][:most]}
    return [lesson for lesson in lessons if lesson.choice or lesson.id in first]


def _as_told(lesson: Lesson, *, is_sure: bool) -> Lesson:
    text = wording.rule_in(lesson.text) if lesson.is_sure else lesson.text
    return lesson._replace(text=text, is_sure=is_sure)


def _terms(text: str) -> set[str]:
    return {term for term in words.terms_of(text) if not term.isdigit()}


class _Likeness:
    """Finds the remarks that say the same. A word counts more the fewer remarks have it."""

    def __init__(self, said: list[_Said]) -> None:
        self._said = said
        self._with_term: dict[str, list[int]] = defaultdict(list)
        for position, one in enumerate(said):
            for term in one.terms:
                self._with_term[term].append(position)
        self._weights = {
            term: math.log(1 + len(said) / len(having)) for term, having in self._with_term.items()
        }
        self._totals = [sum(self._weights[term] for term in sorted(one.terms)) for one in said]

    def groups(self) -> list[list[_Said]]:
        """Each begins with its weightiest remark."""
        order = sorted(
            range(len(self._said)), key=lambda at: (-self._said[at].weight, -self._said[at].remark.time)
        )
        taken: set[int] = set()
        groups = []
        # Words that were said more than once are compared whatever their weight.
        counts = Counter(one.terms for one in self._said)
        repeated = [at for at in order[_MOST_COMPARED:] if counts[self._said[at].terms] > 1]
        for seed in order[:_MOST_COMPARED] + repeated[:_MOST_COMPARED]:
            if seed not in taken:
                members = [seed, *(at for at in self._like(seed) if at not in taken)]
                taken.update(members)
                groups.append([self._said[at] for at in members])
        return groups

    def _like(self, seed: int) -> list[int]:
        shared: dict[int, float] = defaultdict(float)
        for term in sorted(self._said[seed].terms):
            weight = self._weights[term]
            for position in self._with_term[term]:
                shared[position] += weight
        least = _ALIKE**2 * self._totals[seed]
        near = [
            position for position, weight in shared.items() if weight**2 >= least * self._totals[position]
        ]
        return [at for at in sorted(near) if at != seed and _say_the_same(self._said[seed], self._said[at])]


def _say_the_same(said: _Said, other: _Said) -> bool:
    """For two that share their main words."""
    # One word in the place of another, as in "run the tests first" and "run the linter first".
    if len(other.terms - said.terms) == len(said.terms - other.terms) == 1:
        return False
    # Two sentences may share their subject and little else, unless both sound like instructions.
    if not (_is_nearly(other.terms, said.terms) or (len(said.terms & other.terms) > 1 and other.weight >= 1)):
        return False
    return not Stance.of(said.remark.text).is_against(Stance.of(other.remark.text))


def _weighed(group: list[_Said], memories: list[Remembered]) -> tuple[float, Lesson]:
    best = group[0]
    sightings = [
        Sighting(one.witness.agent, one.witness.session_id, one.remark.time, one.remark.text) for one in group
    ]
    oldest_first = sorted(sightings, key=lambda sighting: sighting.time)
    keys = [sighting.text.casefold() for sighting in oldest_first]
    lesson = lesson_from(LessonKind.INSTRUCTION, keys, best.remark.text, sightings)
    # The words that are quoted come first, with their own date.
    others = tuple(one for one in lesson.sightings if one.session_id != best.witness.session_id)
    remembering = tuple(
        sorted({memory.agent for memory in memories if _holds(memory.quote.text, best.terms)})
    )
    weight = best.weight + _IN_A_MEMORY * bool(remembering)
    # "Go on" is said in every conversation, and so is what a pasted document says.
    if best.remark.circumstances >= 0 and (best.weight > 0 or _may_be_meant_to_last(best.remark)):
        weight += min(math.log2(lesson.conversations), _MOST_DOUBLINGS) * _FOR_EACH_DOUBLING
    is_sure = (
        weight >= _LEAST_WEIGHT
        and _stands_alone(best.remark)
        and _is_borne_out(group, is_in_a_memory=bool(remembering))
    )
    return weight, lesson._replace(sightings=(sightings[0], *others), is_sure=is_sure, known_to=remembering)


def _may_be_meant_to_last(remark: Remark) -> bool:
    """For words without any cue. Those that open conversation after conversation are a task."""
    return len(topic_terms(remark.text)) > 1 and (remark.is_a_reply or not wording.is_in_english(remark.text))


def _stands_alone(remark: Remark) -> bool:
    """Whether a conversation that is about something else can be told these words."""
    text = remark.text
    doubts = (wording.ASKING, wording.ONLY_FOR_NOW, wording.DESCRIBING)
    if len(text) > _LONGEST_SURE or remark.circumstances < 0 or any(wording.has(cue, text) for cue in doubts):
        return False
    if text.endswith(":") or harm.skips_a_check(text) or re.match(wording.POINTING.pattern, text):
        return False
    says_enough = wording.signs_of_a_rule(text) >= _MANY_SIGNS and len(_terms(text)) >= _WORDS_OF_A_SUBJECT
    return says_enough or not wording.has(wording.POINTING, text)


def _is_borne_out(group: list[_Said], *, is_in_a_memory: bool) -> bool:
    """The less its wording says, the more has to have happened."""
    best = group[0].remark
    signs = wording.signs_of_a_rule(best.text)
    if wording.lays_down_a_rule(best.text):
        return True
    is_custom = wording.has(wording.CUSTOM, best.text) or wording.has(wording.LASTING, best.text)
    if (best.was_taken_up and signs > 1) or (is_custom and (best.is_a_refusal or is_in_a_memory)):
        return True
    same = [
        one
        for one in group
        if _is_nearly(one.terms, group[0].terms) or wording.signs_of_a_rule(one.remark.text) > 1
    ]
    repeats = _conversations(same)
    if repeats > 1 and (is_custom or signs > 1 or is_in_a_memory):
        return True
    if _conversations([one for one in same if one.remark.is_a_refusal]) > 1:
        return True
    # A request that is made again and again, such as "commit and update the changelog", is a habit and no instruction.
    if not signs and wording.is_in_english(best.text):
        return False
    has_a_subject = len(topic_terms(best.text)) >= _WORDS_OF_A_SUBJECT - signs
    return has_a_subject and _conversations([one for one in same if one.remark.is_a_reply]) >= _OFTEN


def _conversations(said: list[_Said]) -> int:
    """A fork has the same words at the same time."""
    return min(
        len({one.witness.session_id for one in said}), len({one.remark.time or id(one) for one in said})
    )


def _is_nearly(terms: frozenset[str], other: frozenset[str]) -> bool:
    return 3 * len(terms & other) >= 2 * len(terms | other)


def _holds(text: str, terms: frozenset[str]) -> bool:
    topics = terms - words.ROUTINE or terms
    return len(terms) > 1 and 3 * len(topics & words.terms_of(text)) >= 2 * len(topics)


def _with_replaced(lessons: list[Lesson], said: list[_Said]) -> list[Lesson]:
    """The last word wins. What has been replaced goes last."""
    binding = [one for one in said if one.weight > 0 and one.remark.circumstances >= 0]
    holding, replaced = [], []
    for lesson in lessons:
        stance = Stance.of(lesson.text)
        subject = stance.wanted | stance.unwanted
        later = [one.remark.text for one in binding if one.remark.time > lesson.time and one.terms & subject]
        if any(Stance.of(text).is_against(stance) and _is_binding(text) for text in later):
            replaced.append(lesson._replace(retired=REPLACED, is_sure=False))
        else:
            holding.append(lesson)
    return holding + replaced


def _is_binding(text: str) -> bool:
    doubts = (wording.ONLY_FOR_NOW, wording.ASKING, wording.DESCRIBING)
    return wording.signs_of_a_rule(text) > 0 and not any(wording.has(cue, text) for cue in doubts)


def _only_in_memories(memories: list[Remembered], lessons: list[Lesson]) -> list[Lesson]:
    """The start has these already, as the agents' notes. As lessons they can be made rules."""
    found = []
    for agent, quote in memories:
        if not any(
            _holds(quote.text, frozenset(_terms(lesson.text))) for lesson in lessons if lesson.known_to
        ):
            sighting = Sighting(agent, "", quote.time, quote.text)
            lesson = lesson_from(LessonKind.INSTRUCTION, [quote.text.casefold()], quote.text, [sighting])
            found.append(lesson._replace(conversations=0, known_to=(agent,)))
    return found
