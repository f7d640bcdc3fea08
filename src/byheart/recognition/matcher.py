"""Finding the entities that a prompt names."""

from byheart.recognition.frame import without_frames
from byheart.recognition.index import Card, View
from byheart.recognition.spelling import tokenize

_SCANNED_CHARACTERS = 20_000
_LONGEST_NAME = 8


class Match:
    def __init__(self, card: Card, words: str) -> None:
        self.card = card
        self.words = words


def match(view: View, prompt: str) -> list[Match]:
    text = without_frames(prompt)[:_SCANNED_CHARACTERS]
    tokens = tokenize(text)
    spans: dict[str, list[tuple[int, int]]] = {}
    for first in range(len(tokens)):
        key = ""
        for last in range(first, min(first + _LONGEST_NAME, len(tokens))):
            key += tokens[last].key
            spans.setdefault(key, []).append((tokens[first].start, tokens[last].end))
    found = [
        (start, end, card)
        for (key,) in view.select("SELECT DISTINCT key FROM name WHERE key IN ({})", spans)
        for card in view.named(key)
        for start, end in spans[key]
    ]
    matches: dict[int, Match] = {}
    for start, end, card in sorted(found, key=lambda each: each[0]):
        if not any(s <= start and end <= e and e - s > end - start for s, e, _ in found):
            matches.setdefault(card.id, Match(card, text[start:end]))
    return list(matches.values())
