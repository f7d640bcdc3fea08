"""Rules that the user seems to want, and rules that may have had their day."""

import re
import shlex
from collections.abc import Collection, Iterator
from datetime import date
from itertools import islice
from typing import NamedTuple

from byheart.locations import digest
from byheart.model import Choice, Episode, Kind, Lesson, Quote
from byheart.rules import git, globs
from byheart.rules.book import PERSONAL, Book
from byheart.search.history import History
from byheart.text import gist

_LOOKED_BACK = 3000  # conversations
_ALIKE = 0.6
_NAME = r"[\w@./+-]*[\w+]"
_WANTED = rf"`?(?P<wanted>{_NAME})`?"
_UNWANTED = rf"`?(?P<unwanted>{_NAME})`?"
_CHOICES = (
    rf"(?i)\b(?:use|using|run|prefer)\s+{_WANTED}[^,;]{{0,30}}?[,;]?\s+(?:not|never|instead of|rather than|over)\s+{_UNWANTED}",
    rf"(?i)\b(?:don'?t|do not|never|stop)\s+(?:use|using|run|running)\s+{_UNWANTED}.{{0,30}}?\b(?:use|run)\s+{_WANTED}",
    rf"(?i)(?:^|[,:.-] ){_WANTED}, not {_UNWANTED}",
)
_LEAD_IN = r"(?i)^(?:(?:no|nope|actually|again|please|wrong|i said|i told you(?: to)?)\b[\s,.!:;-]*)+"
_STANDING = r"(?i)instead of|rather than|from now on|going forward"
_FILLER = frozenset(map(gist.term, "use using don stop said told please wrong".split()))


class Said(NamedTuple):
    episode: Episode
    quote: Quote


class Repeated(NamedTuple):
    sentence: str
    quotes: list[Said]  # one for each conversation, newest first
    lesson: str = ""  # its id, if it is one project's lesson

    @property
    def id(self) -> str:
        return self.lesson or id_of(self.sentence)

    def is_among(self, ids: Collection[str]) -> bool:
        """By any of its wordings, as a later one may become its sentence."""
        return any(id_of(text) in ids for text in (self.sentence, *(said.quote.text for said in self.quotes)))

    def command(self) -> str:
        projects = {said.episode.project for said in self.quotes}
        personal = " --personal" if len(projects) > 1 else ""
        return f"byheart rules add {shlex.quote(self.sentence)}{personal}"


class Stale(NamedTuple):
    rule: str
    sentence: str
    reason: str


class _Choice(NamedTuple):
    """What "use pnpm, not npm" says, in any wording."""

    wanted: str
    unwanted: str


class _Meaning(NamedTuple):
    choice: _Choice | None
    terms: frozenset[str]

    def is_like(self, other: "_Meaning") -> bool:
        if self.choice and other.choice:
            return self.choice == other.choice
        if self.terms == other.terms:
            return bool(self.terms)
        shared = len(self.terms & other.terms)
        return shared > 1 and shared >= _ALIKE * len(self.terms | other.terms)


def _meaning_of(text: str) -> _Meaning:
    terms = frozenset(map(gist.term, gist.words(text))) - _FILLER
    for pattern in _CHOICES:
        found = re.search(pattern, text)
        if found:
            return _Meaning(_Choice(found["wanted"].lower(), found["unwanted"].lower()), terms)
    return _Meaning(None, terms)


def id_of(text: str) -> str:
    """An id, of the shape of a lesson's, for what a correction says. It is stored, so it must never change."""
    meaning = _meaning_of(re.sub(_LEAD_IN, "", text) or text)
    return digest(" ".join(["suggestion", *(meaning.choice or sorted(meaning.terms))]))[:8]


def repeated(book: Book, history: History) -> list[Repeated]:
    """Corrections from two or more conversations that no rule covers, most repeated first."""
    rules = [_meaning_of(entry.rule.sentence) for entry in book.entries.values()]
    found = []
    for meaning, quotes in _group_by_meaning(_corrections(history)):
        if len(quotes) > 1 and not any(meaning.is_like(rule) for rule in rules):
            found.append(Repeated(_sentence(meaning, quotes), quotes))
    return sorted(found, key=lambda suggestion: -len(suggestion.quotes))


def with_instructions(
    book: Book, corrections: list[Repeated], learned: list[tuple[str, Lesson]]
) -> list[Repeated]:
    """The repeated corrections, and then the instructions that no start has, each given with its project's name.

    What the owner has dismissed, or has since taken back, is left out of both.
    """
    settled = {
        one.time
        for _, lesson in learned
        if lesson.retired or lesson.choice == Choice.DISMISSED
        for one in lesson.sightings
    }
    found = [one for one in corrections if one.quotes[0].quote.time not in settled - {0}]
    offered = {(said.episode.session_id, said.quote.time) for one in found for said in one.quotes}
    rules = [_meaning_of(entry.rule.sentence) for entry in book.entries.values()]
    for project, lesson in learned:
        if lesson.retired or lesson.choice or lesson.is_sure:
            continue
        is_offered = any((one.session_id, one.time) in offered for one in lesson.sightings)
        meaning = _meaning_of(lesson.text)
        if not is_offered and not any(meaning.is_like(rule) for rule in rules):
            quotes = [
                Said(
                    Episode(one.agent, one.session_id, one.time, project=project),
                    Quote(one.text, Kind.USER, one.time),
                )
                for one in lesson.sightings
            ]
            found.append(Repeated(lesson.text, quotes, lesson.id))
    return found


def _corrections(history: History) -> Iterator[Said]:
    """The user's corrections and lasting decisions, newest first."""
    for episode in history.episodes(islice(history.listed(), _LOOKED_BACK)):
        lasting = [decision for decision in episode.decisions if re.search(_STANDING, decision.text)]
        for quote in (*episode.corrections, *lasting):
            if quote.source == Kind.USER:
                yield Said(episode, quote)


def _group_by_meaning(corrections: Iterator[Said]) -> list[tuple[_Meaning, list[Said]]]:
    groups: list[tuple[_Meaning, list[Said]]] = []
    for said in corrections:
        meaning = _meaning_of(said.quote.text)
        group = next((quotes for known, quotes in groups if known.is_like(meaning)), None)
        if group is None:
            groups.append((meaning, [said]))
        elif not any(_is_same_occasion(said, other) for other in group):
            group.append(said)
    return groups


def _is_same_occasion(said: Said, other: Said) -> bool:
    """A fork has the same words at the same time."""
    return said.episode.session_id == other.episode.session_id or said.quote == other.quote


def _sentence(meaning: _Meaning, quotes: list[Said]) -> str:
    """The rule to suggest: the bare choice, or else the shortest way in which the user said it."""
    choice = meaning.choice
    if choice and gist.words(choice.wanted) and gist.words(choice.unwanted):
        return f"Use {choice.wanted}, not {choice.unwanted}."
    texts = [re.sub(_LEAD_IN, "", said.quote.text) or said.quote.text for said in quotes]
    text = min(texts, key=len).rstrip(".!")
    return f"{text[:1].upper()}{text[1:]}."


def stale(book: Book) -> Iterator[Stale]:
    files = None
    for entry in book.in_force():
        rule = entry.rule
        if rule.review_date and rule.review_date <= date.today().isoformat():
            yield Stale(rule.id, rule.sentence, f"its review was due on {rule.review_date}")
        if rule.paths and book.repository and entry.home != PERSONAL:
            if files is None:
                files = git.files(book.repository.root)
            if not any(globs.matches(glob, file) for glob in rule.paths for file in files):
                yield Stale(rule.id, rule.sentence, f"no file matches {', '.join(rule.paths)}")
