"""A prompt too long to weigh word by word: its two ends, and the lines between that hold a name."""

import re

from byheart.index.reader import View
from byheart.text.spelling import fold
from byheart.text.word_frequency import WORDS

_END = 1200
_SEARCHED = 150_000  # from each end
_MOST_PROBES = 5000
_MOST_KEYS = 40
_MOST_OTHER_SCRIPT_KEYS = 500
_MARGIN = 30


def excerpt(view: View, text: str) -> tuple[str, str, str]:
    """The start of ``text``, the places in its middle that may hold a name, and its end."""
    head_end = max(text.rfind("\n", _END // 2, _END), text.rfind(" ", _END // 2, _END)) % (_END + 1)
    tail_start = text.find("\n", len(text) - _END, len(text) - _END // 2)
    tail_start = (
        tail_start
        if tail_start > 0
        else max(text.find(" ", len(text) - _END, len(text) - _END // 2), len(text) - _END)
    )
    start, end = max(head_end - _MARGIN, 0), tail_start + _MARGIN
    if end - start > 2 * _SEARCHED:
        middle = f"{text[start : start + _SEARCHED]}\n{text[end - _SEARCHED : end]}"
    else:
        middle = text[start:end]
    tail = text[tail_start:]
    if text.count("```", 0, tail_start) % 2:
        tail = "```\n" + tail
    return text[:head_end], "\n\n".join(_places(view, middle)), tail


def _places(view: View, text: str) -> list[str]:
    other_keys = []
    if not text.isascii():
        text = re.sub(r"[^\x00-\x7f]+", lambda found: _FOLDED[found[0]], text)
        joined = text.lower().replace(" ", "").replace("-", "").replace("_", "")
        other_keys = [key for key in view.other_script_keys(_MOST_OTHER_SCRIPT_KEYS) if key in joined]
    lowered = text.lower()
    places = []
    for words in [*_spelled_names(view, text), *map(list, other_keys)][:_MOST_KEYS]:
        pattern = r"[\W_]{0,3}".join(map(re.escape, words))
        # The first few: one may be inside a longer word.
        for found, _ in zip(re.finditer(pattern, lowered), range(2), strict=False):
            start, end = max(found.start() - _MARGIN, 0), found.end() + _MARGIN
            places.append(
                text[start:end].partition(" ")[2] if " " in text[start : found.start()] else text[start:end]
            )
    return places


class _Folded(dict[str, str]):
    def __missing__(self, text: str) -> str:
        if len(self) > 10_000:
            self.clear()
        folded = self[text] = fold(text).lower()
        return folded


_FOLDED = _Folded()


def _spelled_names(view: View, text: str) -> list[list[str]]:
    """The runs of words that spell a name which is no common word. As in ``mentions``, but on plain strings."""
    words = " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+", text)).lower().split()
    found: dict[str, list[str]] = {}
    runs: list[str] = words
    starts: list[int] | range = range(len(words))
    length = 1
    while runs:
        probes = [run for run in dict.fromkeys(runs) if not run.isdigit()]
        following = view.keys_from(
            probes if len(probes) <= _MOST_PROBES else sorted(probes, key=len)[-_MOST_PROBES:]
        )
        alive = [(at, run) for at, run in zip(starts, runs, strict=True) if run in following]
        for at, run in alive:
            if following[run] == run and run not in found and (length > 1 or WORDS[run].zipf < 3.5):
                found[run] = words[at : at + length]
        starts = [at for at, _ in alive if at + length < len(words)]
        runs = [run + words[at + length] for at, run in alive[: len(starts)]]
        length += 1
    return [found[key] for key in view.names(found)]
