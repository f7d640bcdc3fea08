"""Examples for the preview of forgetting: text as it is and as it would be, and the words that would stay."""

import re
from collections import Counter
from typing import NamedTuple

from byheart.archive import erasing
from byheart.archive.store import Archive
from byheart.privacy.forgotten import MARK, Forgotten, Occurrence
from byheart.text.quoting import one_line

_MOST_EXAMPLES = 6
_MOST_KEPT_WORDS = 8
_CONTEXT = 30  # characters on each side
_REST_OF_WORD = r"[\w-]*"


class Example(NamedTuple):
    before: str
    after: str


class Sampler:
    """Reads texts, and keeps one example for each word that would be cut."""

    def __init__(self, gone: Forgotten) -> None:
        self._gone = gone
        self._examples: dict[str, Example] = {}  # by the word
        self._cut_inside: set[str] = set()
        self._kept: Counter[str] = Counter()

    def read_messages(self, archive: Archive, erased_ids: set[int]) -> int:
        """Read the messages that stay, and count those that lose words."""
        if not any(tombstone.anchor for tombstone in self._gone.tombstones):
            return 0
        changed = 0
        for message_id, text, output in erasing.message_texts(archive):
            if message_id not in erased_ids:
                changed += any([self.read(text), self.read(output)])
        return changed

    def read(self, text: str) -> bool:
        """Returns whether the text loses words."""
        occurrences = self._gone.occurrences(text)
        going = _without_overlaps([occurrence for occurrence in occurrences if occurrence.goes])
        for occurrence in going:
            word = _word_around(text, occurrence)
            if word not in self._examples:
                self._examples[word] = _example(text, occurrence, going)
            if len(word) > occurrence.end - occurrence.start:
                self._cut_inside.add(word)
        for occurrence in occurrences:
            if not any(gone.start < occurrence.end and occurrence.start < gone.end for gone in going):
                self._kept[one_line(_word_around(text, occurrence))] += 1
        return bool(going)

    def examples(self) -> list[Example]:
        """Cuts within a longer word come first, as those are the ones that may not be meant."""
        words = sorted(self._examples, key=lambda word: word not in self._cut_inside)
        return list(dict.fromkeys(self._examples[word] for word in words))[:_MOST_EXAMPLES]

    def kept_words(self) -> list[str]:
        return [word for word, _ in self._kept.most_common(_MOST_KEPT_WORDS)]


def _without_overlaps(occurrences: list[Occurrence]) -> list[Occurrence]:
    """Of a folder's path and the name at its end, keep the path."""
    kept: list[Occurrence] = []
    for occurrence in sorted(occurrences, key=lambda found: (found.start, -found.end)):
        if not kept or occurrence.start >= kept[-1].end:
            kept.append(occurrence)
    return kept


def _word_around(text: str, occurrence: Occurrence) -> str:
    before = text[max(occurrence.start - _CONTEXT, 0) : occurrence.start]
    after = text[occurrence.end : occurrence.end + _CONTEXT]
    head = re.findall(_REST_OF_WORD, before[::-1])[0][::-1]
    tail = re.findall(_REST_OF_WORD, after)[0]
    return f"{head}{text[occurrence.start : occurrence.end]}{tail}"


def _example(text: str, shown: Occurrence, going: list[Occurrence]) -> Example:
    start = max(shown.start - _CONTEXT, 0)
    end = min(shown.end + _CONTEXT, len(text))
    within = [occurrence for occurrence in going if occurrence.end > start and occurrence.start < end]
    start = min(start, within[0].start)
    end = max(end, within[-1].end)
    after = text[start:end]
    for occurrence in reversed(within):
        after = after[: occurrence.start - start] + MARK + after[occurrence.end - start :]
    opening = "…" if start else ""
    closing = "…" if end < len(text) else ""
    return Example(opening + one_line(text[start:end]) + closing, opening + one_line(after) + closing)
