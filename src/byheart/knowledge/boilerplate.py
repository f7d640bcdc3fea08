"""Knowing a program's text in a prompt by its repetition: nobody types the same hundred characters three times.

The archive's messages stay whole, because this is a guess, and one that changes as the history grows.
"""

import json
import re
from typing import Any, NamedTuple

from byheart.archive.store import Archive
from byheart.locations import hashed

REPEATS = 3  # conversations
LEAST_LENGTH = 100  # characters, of a run of repeated sentences
_LEAST_SHARE = 0.8  # of such a run
_LEAST_LETTERS = 12  # of a sentence whose repetition says anything
_OPENING_WORDS = 5
_MOST_SENTENCES = 60  # at each end of a prompt
_MOST_CHARACTERS = 12_000  # likewise

_SENTENCE = r"(?:[^\n.!?:。]++|[.!?:](?=\S))++[.!?:。]*"
# What a template leaves open: numbers, hashes, paths and quoted names.
_BLANKS = r"[!-~]{0,200}[\d/\\][!-~]*|`[^`\n]{0,200}`"
_SIGN_OF_A_BLANK = r"[\d/\\]|`[^`\n]{0,200}`"  # which is quicker to look for
_CLOSING_MARKS = r"(?:\s*(?:</[\w-]+>|[-=*_]{3,}(?=\n)))*"
_OPENING_MARKS = r"(?:(?:<[\w-]+>|[-=*_]{3,40})\s{0,9}){1,3}$"
_DATA = r"\s*(?:diff --git |commit [0-9a-f]{7}|--- |```|[<{\[])"
_PATCH = r"(?m)^(?:diff --git |commit [0-9a-f]{7})"
_ASSIGNS_A_ROLE = r"(?i)\W*(?:you are|you're|act as|your (?:task|job|role) is)\b"


class Sentence(NamedTuple):
    start: int
    end: int
    fingerprint: int  # 0 if it is too short to tell


class Prompt(NamedTuple):
    own: str  # without the repeated text at its ends; empty if all of it is repeated
    repeated: int  # characters
    frames_data: bool = False  # repeated text is followed by a patch, a log or markup


def assigns_a_role(prompt: str) -> bool:
    return bool(re.match(_ASSIGNS_A_ROLE, prompt))


def opening_of(prompt: str) -> int:
    """A fingerprint of a prompt's first words, without what a script would fill in."""
    fixed_words = [word for word in prompt.split() if not re.search(_SIGN_OF_A_BLANK, word)]
    return int.from_bytes(hashed(" ".join(fixed_words[:_OPENING_WORDS]), 6))


def holds_a_patch(prompt: str) -> bool:
    return bool(re.search(_PATCH, prompt[:_MOST_CHARACTERS]))


class Boilerplate:
    def __init__(self, archive: Archive) -> None:
        self._db = archive.db
        self._all_repeated: frozenset[int] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """A helper process can't see this transaction, so it is sent what has been learned."""
        if self._all_repeated is None:
            query = "SELECT fingerprint FROM sentence GROUP BY fingerprint HAVING count(DISTINCT time) >= ?"
            self._all_repeated = frozenset(
                fingerprint for (fingerprint,) in self._db.execute(query, (REPEATS,))
            )
        return _Learned, (self._all_repeated,)

    def learn(self, after: dict[int, int]) -> set[int]:
        """Count the prompts after each conversation's message in ``after``.

        Returns the conversations that have a sentence which has now become boilerplate.
        """
        rows = []
        for conversation_id in after:
            query = "SELECT time, text FROM message WHERE conversation_id = ? AND id > ? AND kind = 'user'"
            for time, text in self._db.execute(query, (conversation_id, after[conversation_id])):
                # A fork has its origin's prompts with their times, so it is times that are counted.
                moment = time or -conversation_id
                rows += [(found.fingerprint, conversation_id, moment) for found in _sentences(text.strip())]
        rows = [row for row in rows if row[0]]
        fingerprints = list({row[0] for row in rows})
        self._all_repeated = None
        before = self._repeated_among(fingerprints)
        self._db.executemany("INSERT OR IGNORE INTO sentence VALUES (?, ?, ?)", rows)
        newly = self._repeated_among(fingerprints) - before
        query = "SELECT conversation_id FROM sentence WHERE fingerprint IN (SELECT value FROM json_each(?))"
        return {conversation_id for (conversation_id,) in self._db.execute(query, (json.dumps(list(newly)),))}

    def _repeated_among(self, fingerprints: list[int]) -> set[int]:
        if self._all_repeated is not None:
            return set(self._all_repeated.intersection(fingerprints))
        query = """SELECT value FROM json_each(:fingerprints) WHERE :repeats = (
                       SELECT count(*) FROM (SELECT DISTINCT time FROM sentence WHERE fingerprint = value LIMIT :repeats))"""
        rows = self._db.execute(query, {"fingerprints": json.dumps(fingerprints), "repeats": REPEATS})
        return {fingerprint for (fingerprint,) in rows}

    def split(self, prompt: str) -> Prompt:
        """Take the repeated text off a prompt, which has no space at its ends."""
        sentences = [sentence for sentence in _sentences(prompt) if sentence.fingerprint]
        if not sentences:
            return Prompt(prompt, 0)
        repeated = self._repeated_among([sentence.fingerprint for sentence in sentences])
        is_own = [sentence.fingerprint not in repeated for sentence in sentences]
        if not any(is_own):
            # A few words, such as "fix it", may still be the user's.
            rest = prompt[sentences[-1].end :].strip()
            has_own_words = len(re.findall(r"[^\W\d]{2,}", re.sub(_BLANKS, "", rest))) > 1
            return Prompt(rest, sentences[-1].end) if has_own_words else Prompt("", len(prompt))
        start = _end_of_head(prompt, sentences, repeated)
        end = _start_of_tail(
            prompt, [sentence for sentence in sentences if sentence.start >= start], repeated
        )
        is_followed_by_data = bool(start) and bool(
            re.match(_DATA, prompt[start : start + 200]) or re.search(_PATCH, prompt[:start])
        )
        if start < LEAST_LENGTH:
            start = 0
        if len(prompt) - end < LEAST_LENGTH:
            end = len(prompt)
        own = prompt[start:end].strip()
        return Prompt(own, len(prompt) - len(own), is_followed_by_data)


class _Learned(Boilerplate):
    """Splits prompts without the archive."""

    def __init__(self, repeated: frozenset[int]) -> None:
        self._all_repeated = repeated


def _repeated_run(sentences: list[Sentence], repeated: set[int]) -> int:
    """How many of the sentences, from the first, are nearly all repeated. A template may have a line to fill in."""
    own = [position for position, sentence in enumerate(sentences) if sentence.fingerprint not in repeated]
    last_own = own[-1] if own else 0
    run = 0
    length = repeated_length = 0
    for count, sentence in enumerate(sentences[:last_own], 1):
        length += sentence.end - sentence.start
        if sentence.fingerprint in repeated:
            repeated_length += sentence.end - sentence.start
            if repeated_length >= _LEAST_SHARE * length:
                run = count
    return run


def _end_of_head(prompt: str, sentences: list[Sentence], repeated: set[int]) -> int:
    """Where the repeated text at a prompt's start ends. The short lines that finish its paragraph belong to it."""
    run = _repeated_run(sentences, repeated)
    if not run:
        return 0
    end = sentences[run - 1].end
    between = prompt[end : sentences[run].start + 1]
    end += max(between.find("\n\n"), 0)
    marks = re.match(_CLOSING_MARKS, prompt[end : end + 200])
    return end + (marks.end() if marks else 0)


def _start_of_tail(prompt: str, sentences: list[Sentence], repeated: set[int]) -> int:
    """Likewise, where the repeated text at its end begins."""
    run = _repeated_run(sentences[::-1], repeated)
    if not run:
        return len(prompt)
    own_end = sentences[-run - 1].end
    start = sentences[-run].start
    marks = re.search(_OPENING_MARKS, prompt[max(own_end, start - 200) : start])
    return start - (len(marks[0]) if marks else 0)


def _sentences(prompt: str) -> list[Sentence]:
    """The sentences at a prompt's two ends; none if it is too short to be a program's."""
    if len(prompt) < LEAST_LENGTH and not assigns_a_role(prompt):
        return []
    pattern = re.compile(_SENTENCE)
    found = list(pattern.finditer(prompt, 0, _MOST_CHARACTERS))
    if len(prompt) > _MOST_CHARACTERS:
        found += pattern.finditer(prompt, max(_MOST_CHARACTERS, len(prompt) - _MOST_CHARACTERS))
    del found[_MOST_SENTENCES:-_MOST_SENTENCES]
    return [Sentence(match.start(), match.end(), _fingerprint(match[0])) for match in found]


def _fingerprint(sentence: str) -> int:
    fixed_words = [
        word for word in sentence[:400].split() if word.isalpha() or not re.search(_SIGN_OF_A_BLANK, word)
    ]
    fixed = "".join(fixed_words)
    if len(fixed) < _LEAST_LETTERS:
        return 0
    return int.from_bytes(hashed(fixed, 6))
