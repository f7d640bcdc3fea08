"""A stretch of work in brief. One record serves for a turn, a part of a conversation and a whole thread.

``followed_by`` joins two of them, and it is there that later work closes what was left.
"""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from byheart.knowledge.git_calls import PullRequest
from byheart.knowledge.headlines import Headline, Origin
from byheart.model import Left, LeftKind
from byheart.text.topics import topic_terms

MOST_FILES = 30
ANY_CHECK = "check"  # the kind of one that runs all the others
_MOST_HEADLINES = 16
_MOST_LEFT = 12
# What has been passed over by so many turns that changed files has been done in other words, or dropped.
_MOST_PASSED_OVER = 4
_REPORTS_DONE = r"(?i)(?:i|we)(?:['’]ve| have| just| already) (?!to\b|an? |no\b|not\b)|done\b"
_CHAT = 4  # messages
_LONG_TURN = 15  # messages, which count as one more
_CHECK_WORDS = {
    "test": "test tests pytest unittest vitest jest rspec ctest nextest phpunit tox nox".split(),
    "lint": "lint eslint pylint oxlint ruff flake8 clippy vet biome rubocop".split(),
    "build": "build tsc typecheck mypy pyright compile".split(),
    ANY_CHECK: "check verify ci".split(),
}


class Work(NamedTuple):
    """It is stored as a JSON object of the fields that aren't empty. A time is 0 if that never happened."""

    started: int = 0
    ended: int = 0
    size: int = 0  # in messages
    headlines: tuple[Headline, ...] = ()  # oldest first
    result: Headline | None = None  # its size is 0 if it has no subject, as in "All tests pass"
    amendment: str = (
        ""  # what the latest smaller change since then came to; it may take part of the result back
    )
    last_words: str = ""  # the result of the last turn, even if that was a small one
    left: tuple[Left, ...] = ()
    files: tuple[str, ...] = ()
    changing_turns: int = 0
    changed: int = 0  # when a file last was
    committed: int = 0
    discarded: int = 0  # when uncommitted changes were last thrown away
    restored: tuple[str, ...] = ()  # of a turn that did nothing else: the files whose changes it threw away
    branch: str = ""  # that a commit or a switch has named last
    switched: bool = False  # it began by going to that branch
    pull_requests: tuple[PullRequest, ...] = ()
    deleted_branches: tuple[str, ...] = ()
    checked: tuple[str, ...] = ()  # the kinds of check that were run
    wrote: bool = False  # a command wrote files, whose names aren't known
    agrees: bool = False  # it begins with a prompt such as "yes, go ahead"

    def to_stored(self) -> dict[str, Any]:
        return {field: value for field, value in zip(self._fields, self, strict=True) if value}

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> "Work":
        work = cls(**stored)
        return work._replace(
            headlines=tuple(map(Headline._make, work.headlines)),
            result=Headline._make(work.result) if work.result else None,
            left=tuple(map(Left._make, work.left)),
            files=tuple(work.files),
            pull_requests=tuple(map(PullRequest._make, work.pull_requests)),
            deleted_branches=tuple(work.deleted_branches),
            checked=tuple(work.checked),
            restored=tuple(work.restored),
        )

    def texts(self, origin: Origin) -> list[str]:
        return [headline.text for headline in self.headlines if headline.origin == origin]

    def terms(self) -> set[str]:
        """What it is about."""
        return topic_terms(" ".join([headline.text for headline in self.headlines]))

    def made_changes(self) -> bool:
        return bool(self.changed or self.committed)

    def is_committed(self) -> bool:
        return self.committed >= max(self.changed, 1)

    def followed_by(self, later: "Work") -> "Work":
        left = {item.text: item for item in (*later.leaves(self.left), *later.left)}
        restored = tuple(f"/{name}" for name in later.restored)
        is_all_restored = bool(self.files) and all(f"/{file}".endswith(restored) for file in self.files)
        result = _main_result(self, later)
        return Work(
            started=self.started or later.started,
            ended=max(self.ended, later.ended),
            size=self.size + later.size,
            headlines=_main_headlines(self.headlines + later.headlines),
            result=result,
            amendment=later.amendment if result is later.result else _amendment(self, later),
            last_words=later.last_words,
            left=tuple(left.values())[-_MOST_LEFT:],
            files=tuple(dict.fromkeys(self.files + later.files))[-MOST_FILES:],
            changing_turns=self.changing_turns + later.changing_turns,
            changed=max(self.changed, later.changed),
            committed=max(self.committed, later.committed),
            discarded=later.ended if is_all_restored else max(self.discarded, later.discarded),
            branch=later.branch or self.branch,
            switched=self.switched or (later.switched and not self.made_changes()),
            pull_requests=(self.pull_requests + later.pull_requests)[-_MOST_HEADLINES:],
            deleted_branches=(self.deleted_branches + later.deleted_branches)[-_MOST_HEADLINES:],
            checked=tuple(dict.fromkeys(self.checked + later.checked)),
            wrote=self.wrote or later.wrote,
            agrees=self.agrees if self.size else later.agrees,
        )

    def leaves(self, earlier: tuple[Left, ...]) -> tuple[Left, ...]:
        """What is still left after this work, which goes on from where ``earlier`` was left."""
        passing = self.changing_turns + self.size // _LONG_TURN if self.changed else 0
        older = [
            item._replace(passed_over=item.passed_over + passing)
            for item in earlier
            if not self.supersedes(item)
        ]
        return tuple(item for item in older if item.passed_over < _MOST_PASSED_OVER)

    def supersedes(self, item: Left) -> bool:
        """Whether this work, which goes on from where ``item`` was left, puts an end to it."""
        if item.kind == LeftKind.FAILING:
            return is_run_again(item.text, self.checked) or bool(self.committed)
        if item.kind == LeftKind.UNANSWERED:
            return self.made_changes() or self.size > _CHAT or any(own.kind == item.kind for own in self.left)
        if item.kind == LeftKind.PLAN:
            return self.made_changes() or bool(self.texts(Origin.PLAN))
        if item.kind == LeftKind.SAID and self.changed:
            was_told_to = self.agrees and not item.passed_over
            if was_told_to or any(own.kind == LeftKind.SAID for own in self.left):
                return True
        return self.does(item)

    def does(self, item: Left) -> bool:
        """Whether this work has done what ``item`` says, going by their words. Asking about it doesn't count."""
        user_did_it = any(re.match(_REPORTS_DONE, request) for request in self.texts(Origin.REQUEST))
        if not (self.made_changes() or self.checked or user_did_it):
            return False
        wanted = topic_terms(item.text)
        done = self.terms() | topic_terms(self.result.text if self.result else "")
        shared = len(wanted & done)
        return 2 * shared >= len(wanted) and shared >= min(len(wanted), 2) and shared > 0


def check_kind(line: str) -> str:
    """Whether a command runs the "test"s, the "lint"er, the "build" or any "check"; empty if it does none of that."""
    command = line.partition("\n")[0].partition("|")[0].lower()
    programs = [
        word for word in command.split()[:12] if "/" not in word.removeprefix("./") and word[0] != "-"
    ]
    parts = " ".join(programs).replace(":", " ").replace("./", " ").replace("-", " ").split()
    if not parts or not {"git", "gh", "curl", "mkdir", "rm", "cp", "mv", "[", "install", "add"}.isdisjoint(
        parts
    ):
        return ""
    kinds = [kind for kind, names in _CHECK_WORDS.items() if any(part in names for part in parts)]
    if len(kinds) > 1 and "ruff" not in parts:
        return ANY_CHECK
    return kinds[0] if kinds else ""


def is_run_again(line: str, kinds: Iterable[str]) -> bool:
    """Whether checks of these kinds cover the one that ``line`` ran."""
    return not {check_kind(line), ANY_CHECK}.isdisjoint(kinds)


def _main_headlines(headlines: tuple[Headline, ...]) -> tuple[Headline, ...]:
    """Each text once. If there are too many, the least of the middle ones go."""
    by_text: dict[tuple[int, str], Headline] = {}
    for headline in headlines:
        earlier = by_text.pop((headline.origin, headline.text), None)
        by_text[headline.origin, headline.text] = headline._replace(
            size=headline.size + (earlier.size if earlier else 0)
        )
    kept = list(by_text.values())
    while len(kept) > _MOST_HEADLINES:
        kept.remove(min(kept[1:-1], key=lambda headline: (headline.origin, headline.size)))
    return tuple(kept)


def _main_result(earlier: Work, later: Work) -> Headline | None:
    """The last word wins, unless it is only about a touch-up, or answers a question on the side."""
    if not (earlier.result and later.result):
        return later.result or earlier.result
    if not earlier.result.size:
        return later.result
    if (earlier.changed and not later.changed) or not later.result.size:
        return earlier.result
    is_substantial = 2 * later.result.size >= earlier.result.size
    return later.result if is_substantial or (later.changed and not earlier.changed) else earlier.result


def _amendment(earlier: Work, later: Work) -> str:
    if later.changed and later.result and later.result.size:
        return later.amendment or later.result.text
    return earlier.amendment
