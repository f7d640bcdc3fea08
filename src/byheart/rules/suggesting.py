"""Rules that the user seems to want, and rules that may have had their day."""

import re
import shlex
from collections.abc import Iterator
from datetime import date
from itertools import islice
from typing import NamedTuple

from byheart.model import Episode, Kind, Quote
from byheart.rules import git, globs
from byheart.rules.book import PERSONAL, Book
from byheart.search.history import History
from byheart.text import gist

_LOOKED_BACK = 3000  # conversations
_ALIKE = 0.6
_NAME = r"`?([\w@./+-]*[\w+])`?"
_CHOICES = (
    (
        rf"(?i)\b(?:use|using|run|prefer)\s+{_NAME}[^,;]{{0,30}}?[,;]?\s+(?:not|never|instead of|rather than|over)\s+{_NAME}",
        (1, 2),
    ),
    (
        rf"(?i)\b(?:don'?t|do not|never|stop)\s+(?:use|using|run|running)\s+{_NAME}.{{0,30}}?\b(?:use|run)\s+{_NAME}",
        (2, 1),
    ),
    (rf"(?i)(?:^|[,:.-] ){_NAME}, not {_NAME}", (1, 2)),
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

    def command(self) -> str:
        personal = " --personal" if len({each.episode.project for each in self.quotes}) > 1 else ""
        return f"byheart rules add {shlex.quote(self.sentence)} --domain workflow{personal}"


class Stale(NamedTuple):
    rule: str
    sentence: str
    reason: str


def _choice(text: str) -> tuple[str, ...]:
    """For "use pnpm, not npm" in any wording: what is wanted, and what isn't."""
    found = ((re.search(pattern, text), order) for pattern, order in _CHOICES)
    return next((tuple(each[at].lower() for at in order) for each, order in found if each), ())


def _terms(text: str) -> frozenset[str]:
    return frozenset(map(gist.term, gist.words(text))) - _FILLER


def _say_the_same(
    one: tuple[tuple[str, ...], frozenset[str]], other: tuple[tuple[str, ...], frozenset[str]]
) -> bool:
    if one[0] and other[0]:
        return one[0] == other[0]
    shared = len(one[1] & other[1])
    return (shared > 1 or one[1] == other[1]) and shared >= _ALIKE * len(one[1] | other[1]) > 0


def repeated(book: Book, history: History) -> list[Repeated]:
    """Corrections from two or more conversations that no rule covers, most repeated first."""
    groups: list[tuple[tuple[tuple[str, ...], frozenset[str]], list[Said]]] = []
    for episode in history.episodes(islice(history.listed(), _LOOKED_BACK)):
        standing = (each for each in episode.decisions if re.search(_STANDING, each.text))
        for quote in (each for each in (*episode.corrections, *standing) if each.source == Kind.USER):
            meaning = (_choice(quote.text), _terms(quote.text))
            said = next((each for known, each in groups if _say_the_same(known, meaning)), None)
            if said is None:
                groups.append((meaning, [Said(episode, quote)]))
            # A fork has the same words at the same time.
            elif all(each.episode.session_id != episode.session_id and each.quote != quote for each in said):
                said.append(Said(episode, quote))
    rules = [(_choice(each.rule.sentence), _terms(each.rule.sentence)) for each in book.entries.values()]
    found = [
        Repeated(
            f"Use {meaning[0][0]}, not {meaning[0][1]}."
            if meaning[0] and _is_bare(meaning[0])
            else _as_sentence(said),
            said,
        )
        for meaning, said in groups
        if said[1:] and not any(_say_the_same(meaning, each) for each in rules)
    ]
    return sorted(found, key=lambda each: -len(each.quotes))


def _is_bare(choice: tuple[str, ...]) -> bool:
    return all(map(gist.words, choice))


def _as_sentence(said: list[Said]) -> str:
    text = min((re.sub(_LEAD_IN, "", each.quote.text) or each.quote.text for each in said), key=len).rstrip(
        ".!"
    )
    return f"{text[:1].upper()}{text[1:]}."


def stale(book: Book) -> Iterator[Stale]:
    files = None
    for rule, _, home, *_ in book.in_force():
        if rule.review_date and rule.review_date <= date.today().isoformat():
            yield Stale(rule.id, rule.sentence, f"its review was due on {rule.review_date}")
        if rule.paths and book.repository and home != PERSONAL:
            if files is None:
                files = git.files(book.repository.root)
            if not any(globs.matches(glob, file) for glob in rule.paths for file in files):
                yield Stale(rule.id, rule.sentence, f"no file matches {', '.join(rule.paths)}")
