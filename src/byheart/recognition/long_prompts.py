"""Shortening a prompt that is too long to weigh word by word, to its two ends and the places that hold a name."""

import re
from functools import lru_cache
from itertools import islice

from byheart.index.reader import View
from byheart.recognition.prompt import Prompt, pasted_parts
from byheart.text.spelling import fold
from byheart.text.word_frequency import WORDS

# In characters.
_KEPT_AT_EACH_END = 1200
_SEARCHED_FROM_EACH_END = 150_000
_MARGIN = 30

_MOST_PROBES = 5000
_MOST_NAMES = 40
_MOST_OTHER_SCRIPT_KEYS = 500
_PLACES_FOR_A_NAME = 2  # the first may be inside a longer word
_COMMON_WORD = 3.5  # on the Zipf scale


def shortened(view: View, text: str) -> Prompt:
    """The start of ``text``, the places in its middle that may hold a name, and its end.

    The middle counts as pasted.
    """
    head_end = _head_end(text)
    tail_start = _tail_start(text)
    head = text[:head_end]
    middle = _searched_part(text, max(head_end - _MARGIN, 0), tail_start + _MARGIN)
    tail = text[tail_start:]
    if text.count("```", 0, tail_start) % 2:
        tail = "```\n" + tail  # it begins within a block of code

    places = "\n\n".join(_places_with_names(view, middle))
    before_tail = f"{head}\n\n{places}\n\n"
    shift = len(before_tail)
    pasted = pasted_parts(head)
    pasted.append(range(len(head), shift))
    pasted += [range(part.start + shift, part.stop + shift) for part in pasted_parts(tail)]
    return Prompt(before_tail + tail, pasted)


def _head_end(text: str) -> int:
    """Where the start ends: between two words if it can."""
    earliest, latest = _KEPT_AT_EACH_END // 2, _KEPT_AT_EACH_END
    gap = max(text.rfind("\n", earliest, latest), text.rfind(" ", earliest, latest))
    return gap if gap >= 0 else latest


def _tail_start(text: str) -> int:
    """Where the end begins: between two lines if it can, or else two words."""
    earliest, latest = len(text) - _KEPT_AT_EACH_END, len(text) - _KEPT_AT_EACH_END // 2
    for separator in ("\n", " "):
        gap = text.find(separator, earliest, latest)
        if gap >= 0:
            return gap
    return earliest


def _searched_part(text: str, start: int, end: int) -> str:
    if end - start <= 2 * _SEARCHED_FROM_EACH_END:
        return text[start:end]
    return text[start : start + _SEARCHED_FROM_EACH_END] + "\n" + text[end - _SEARCHED_FROM_EACH_END : end]


def _places_with_names(view: View, text: str) -> list[str]:
    """The few words around each name that ``text`` may hold."""
    in_other_scripts = []
    if not text.isascii():
        text = re.sub(r"[^\x00-\x7f]+", lambda found: _folded(found[0]), text)
        in_other_scripts = _names_in_other_scripts(view, text)
    names = _latin_names(view, text) + in_other_scripts
    lowered = text.lower()
    places = []
    for pieces in names[:_MOST_NAMES]:
        pattern = r"[\W_]{0,3}".join(map(re.escape, pieces))
        for found in islice(re.finditer(pattern, lowered), _PLACES_FOR_A_NAME):
            start = max(found.start() - _MARGIN, 0)
            space = text.find(" ", start, found.start())
            if space >= 0:
                start = space + 1
            places.append(text[start : found.end() + _MARGIN])
    return places


@lru_cache(maxsize=10_000)
def _folded(text: str) -> str:
    return fold(text).lower()


def _names_in_other_scripts(view: View, text: str) -> list[list[str]]:
    """The names in ``text`` that aren't ASCII, each as its letters."""
    letters = text.lower().replace(" ", "").replace("-", "").replace("_", "")
    return [list(key) for key in view.other_script_keys(_MOST_OTHER_SCRIPT_KEYS) if key in letters]


def _latin_names(view: View, text: str) -> list[list[str]]:
    """The names in ``text`` that are no common word, each as its words.

    Runs of words grow as in ``mentions``, but as plain strings: there may be tens of thousands.
    """
    words = " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+", text)).lower().split()
    spelled: dict[str, list[str]] = {}
    runs = dict(enumerate(words))  # the letters of each, by its first word
    length = 1
    while runs:
        first_keys = view.keys_from(_probes(list(runs.values())))
        promising = [(first, run) for first, run in runs.items() if run in first_keys]
        runs = {}
        for first, run in promising:
            if first_keys[run] == run and run not in spelled:
                if length > 1 or WORDS[run].zipf < _COMMON_WORD:
                    spelled[run] = words[first : first + length]
            if first + length < len(words):
                runs[first] = run + words[first + length]
        length += 1
    return [spelled[key] for key in view.names(spelled)]


def _probes(runs: list[str]) -> list[str]:
    """The runs that are worth a look-up; the longest, if there are too many."""
    probes = [run for run in dict.fromkeys(runs) if not run.isdigit()]
    if len(probes) > _MOST_PROBES:
        return sorted(probes, key=len)[-_MOST_PROBES:]
    return probes
