"""Finding the passages that fit a prompt's cues, and measuring how well. It reads only the index of passages."""

from math import log
from operator import mul

from byheart.passages import kinds
from byheart.passages.cues import Cue, Cues
from byheart.passages.layout import CONTEXT_MARK, PROJECT_SHIFT
from byheart.text.word_frequency import RARE_ZIPF

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3
    from collections.abc import Callable

FIT_COLUMNS = "id, conversation, message, document, start, end, kind, time, standing, warning"

_IN_CONTEXT = 0.55  # what a word counts for when it is around a passage, and not in it
_IN_PARTS = 0.7  # when only its parts are there
_PRIOR_PASSAGES = 200  # with fewer than these, a word's rarity in the language counts more than that here
_WORDS_OF_A_PASSAGE = 60
_UNKNOWN_UNSPACED = 0.4
_LEAST_WEIGHT = 0.1
_RAREST_ZIPF = 2.5
_ERROR_WORTH = 0.6  # of all the prompt's words, for an error that is the same

# What makes a score, beside a passage's standing. They were fitted on real histories: see docs/benchmarks.md.
_COVERAGE = 2.2
_WORDS_FOUND = 2.2  # their share by count
_SAME_ERROR = 1.5
_REMEDY = 2.0  # likewise, and more, for the command that then worked
_CONVERSATION = 1.9  # for the logarithm of how many passages of its conversation fit well
_MOST_FITTING = 20
_NEWEST = 1.0  # of the candidates; the oldest gets nothing

# The budget of a look-up.
_MOST_PLACES = 1200  # of one term
_MOST_ROUGH = 4000  # places that choose the candidates
_CANDIDATES = 120


class Fit:
    """A passage, and how well it fits."""

    def __init__(self, row: "tuple[int, int, int, str, int, int, int, int, float, float]") -> None:
        self.id, self.conversation, self.message, self.document, self.start, self.end = row[:6]
        self.kind, self.time, self.standing, self.warning = row[6:]
        self.credits: list[float] = []  # for each word of the prompt, from 0 to 1
        self.evidence = 0.0  # the weight of the words that it has
        self.coverage = 0.0  # their share of the prompt's weight
        self.error = 0.0  # from 0 to 1: how surely it followed the error in the prompt
        self.score = 0.0

    @property
    def closeness(self) -> float:
        return self.coverage + _ERROR_WORTH * self.error


class Scope:
    """A range of passages' ids: one project's, or all."""

    def __init__(self, number: int, size: int) -> None:
        self.first = number << PROJECT_SHIFT
        self.last = self.first + size if number else 1 << 62
        self.size = size


class _Places:
    """The passages that have a term. Their ids are left as text, which is quicker."""

    def __init__(self, db: "sqlite3.Connection", term: str, scope: Scope) -> None:
        self._db = db
        self._phrase = f'"{term}"'
        query = """SELECT group_concat(rowid), min(rowid) FROM (SELECT rowid FROM posting WHERE posting MATCH ?
                   AND rowid BETWEEN ? AND ? ORDER BY rowid DESC LIMIT ?)"""
        listed, oldest = db.execute(query, (self._phrase, scope.first, scope.last, _MOST_PLACES)).fetchone()
        self.ids = set(listed.split(",")) if listed else set()
        self._oldest = oldest
        self.is_whole = len(self.ids) < _MOST_PLACES
        self.count = float(len(self.ids))
        if not self.is_whole and scope.first:
            self.count *= scope.size / (scope.last - oldest + 1)

    def complete_for(self, candidates: list[str]) -> None:
        """If the list was cut short, add the candidates in the rest. SQLite runs through that faster than it seeks."""
        if self.is_whole:
            return
        older = [passage for passage in map(int, candidates) if passage < self._oldest]
        if not older:
            return
        query = f"""SELECT rowid FROM posting WHERE posting MATCH ? AND rowid BETWEEN ? AND ?
                    AND +rowid IN ({",".join(map(str, older))})"""
        self.ids.update(
            str(row[0]) for row in self._db.execute(query, (self._phrase, min(older), max(older)))
        )


class _Evidence:
    """Where one cue is, and what it weighs."""

    def __init__(self, db: "sqlite3.Connection", cue: Cue, scope: Scope) -> None:
        self.own = _Places(db, cue.term, scope)
        self.around = [_Places(db, term + CONTEXT_MARK, scope) for term in (cue.term, *cue.marks)]
        self.parts = [_Places(db, part, scope) for part in cue.parts[:4]]
        self.is_known = bool(self.own.ids or any(places.ids for places in self.around + self.parts))
        in_the_language = _WORDS_OF_A_PASSAGE * 10 ** (max(cue.zipf, _RAREST_ZIPF) - 9)
        share = (self.own.count + 0.5 + _PRIOR_PASSAGES * in_the_language) / (scope.size + _PRIOR_PASSAGES)
        # A common word that the history lacks is only a manner of speaking.
        self.weight = max(-log(share), _LEAST_WEIGHT) * min(max((7.0 - cue.zipf) / 3.5, 0.35), 1)
        if cue.is_unspaced and not self.own.ids:  # it may be an everyday word, or the halves of two
            self.weight *= _UNKNOWN_UNSPACED

    def credits(self, passages: set[str]) -> dict[str, float]:
        """How far each of these passages has the cue, from 0 to 1. Most have nothing of it, and are left out."""
        credits = dict.fromkeys(passages & self.around[0].ids, _IN_CONTEXT)
        if len(self.around) > 1:  # its turn changed the file
            credits |= dict.fromkeys(passages & self.around[1].ids, _IN_PARTS)
        parts_found: dict[str, int] = {}
        for part in self.parts:
            for passage in passages & part.ids:
                parts_found[passage] = parts_found.get(passage, 0) + 1
        for passage, count in parts_found.items():
            credits[passage] = max(credits.get(passage, 0), _IN_PARTS * count / len(self.parts))
        return credits | dict.fromkeys(passages & self.own.ids, 1)


class Ranking:
    """The passages of a scope that fit best, best first. ``admitted`` picks those that may be sent."""

    def __init__(
        self, db: "sqlite3.Connection", cues: Cues, scope: Scope, admitted: "Callable[[list[Fit]], list[Fit]]"
    ) -> None:
        self.cues = cues
        self.scope = scope
        self._admitted = admitted
        self._db = db
        self._evidence = [_Evidence(db, cue, scope) for cue in cues.words]
        self._errors = _after_errors(db, cues.errors, scope)
        self.weights = [evidence.weight for evidence in self._evidence]
        # The words that were too many to look up count against every passage.
        self.total = sum(self.weights) * cues.count / max(len(cues.words), 1) or 1
        self.unknown = sum(one.weight for one in self._evidence if not one.is_known) / self.total
        # A word that is rare in the language, and that nobody here has ever used.
        self.has_strange_name = any(
            not one.is_known and cue.zipf < RARE_ZIPF
            for one, cue in zip(self._evidence, cues.words, strict=True)
        )
        self.has_changed_file = any(places.ids for one in self._evidence for places in one.around[1:])
        self.fits = sorted(self._fits(self._candidates()), key=lambda fit: (-fit.score, -fit.time))

    def _candidates(self) -> list[str]:
        rough = {passage: _ERROR_WORTH * self.total * surely for passage, surely in self._errors.items()}
        lists = [(one.own, one.weight) for one in self._evidence]
        lists += [(places, _IN_CONTEXT * one.weight) for one in self._evidence for places in one.around]
        lists += [
            (part, _IN_CONTEXT * one.weight / len(one.parts)) for one in self._evidence for part in one.parts
        ]
        room = _MOST_ROUGH
        for places, weight in sorted(lists, key=lambda listed: len(listed[0].ids)):
            room -= len(places.ids)
            # A common word brings in no passage, and only adds to those that a rarer one has.
            for passage in places.ids if room > 0 else places.ids & rough.keys():
                rough[passage] = rough.get(passage, 0) + weight
        newest_first = sorted(rough, reverse=True)
        candidates = sorted(newest_first, key=rough.__getitem__, reverse=True)[:_CANDIDATES]
        for one in self._evidence:
            one.own.complete_for(candidates)
        return candidates

    def _fits(self, candidates: list[str]) -> list[Fit]:
        query = f"SELECT {FIT_COLUMNS} FROM passage WHERE id IN ({','.join(candidates)})"
        fits = self._admitted([Fit(row) for row in self._db.execute(query)])
        passages = set(candidates)
        credits_by_cue = [one.credits(passages) for one in self._evidence]
        for fit in fits:
            passage = str(fit.id)
            fit.credits = [credits.get(passage, 0) for credits in credits_by_cue]
            fit.evidence = sum(map(mul, fit.credits, self.weights))
            fit.coverage = fit.evidence / self.total
            fit.error = self._errors.get(passage, 0)
        _score(fits)
        return fits


def _score(fits: list[Fit]) -> None:
    """Where a subject was worked on, many passages touch it, and the answer is among those."""
    best = max([fit.closeness for fit in fits], default=0) or 1
    of_conversation: dict[int | str, float] = {}
    for fit in fits:
        source = fit.conversation or fit.document
        of_conversation[source] = of_conversation.get(source, 0) + (fit.closeness / best) ** 4
    ages = {time: age for age, time in enumerate(sorted([fit.time for fit in fits], reverse=True))}
    for fit in fits:
        fit.score = (
            fit.standing
            + _COVERAGE * fit.coverage
            + _WORDS_FOUND * sum(fit.credits) / max(len(fit.credits), 1)
            + (_SAME_ERROR + _REMEDY * (fit.kind == kinds.REMEDY)) * fit.error
            + _CONVERSATION * log(1 + min(of_conversation[fit.conversation or fit.document], _MOST_FITTING))
            + _NEWEST * (1 - ages[fit.time] / len(fits))
        )


def _after_errors(db: "sqlite3.Connection", marks: list[str], scope: Scope) -> dict[str, float]:
    """For the passages that followed an error with these marks, how surely it was the same."""
    found: dict[str, float] = {}
    for mark in marks:
        places = _Places(db, mark + CONTEXT_MARK, scope)
        # A line that every failure has tells nothing.
        surely = 0.6 * min(20 / max(places.count, 1), 1)
        for passage in places.ids:
            found[passage] = 1 - (1 - found.get(passage, 0)) * (1 - surely)
    return found
