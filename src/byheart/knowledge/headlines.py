"""The texts that can name a piece of work. Thanks, narration and chores such as "commit and push" can't."""

import re
from enum import IntEnum
from typing import NamedTuple

from byheart.text.prose import plain, prose, sentences
from byheart.text.topics import only_hands_in, topic_terms

_LONGEST = 200  # characters
_READ = 1500  # characters of a prompt
_FIRST_SENTENCES = 3
_FIRST_LINES = 12
_ENOUGH_TERMS = 3  # a first sentence with fewer is joined by the next

_COURTESY = r"""(?ix)^(?:(?:
    hey(?:\ \w+(?=,))? | hi | ok(?:ay)? | so | now | also | and | then | great | cool | yes | yeah | please | pls
  | (?:can|could|would|will)\ (?:you|we) | i(?:'d|\ would)\ like\ (?:you\ )?to | i\ (?:want|need)\ (?:you\ )?to | let'?s
)[\s,.!-]+)+"""
_PLAN_LABEL = r"(?i)^(?:implementation )?plan ?[:：–—-] ?"
_PULL_NUMBER = r"(?: \(#\d+\)){1,3}$"


class Origin(IntEnum):
    """Where a headline is from; the higher, the better it names the work. The values are stored."""

    RESULT = 0
    REQUEST = 1
    COMMIT = 2
    TITLE = 3  # of the conversation
    PLAN = 4
    PULL_REQUEST = 5


class Headline(NamedTuple):
    """It is stored as a JSON array."""

    origin: int
    text: str
    time: int
    size: int = 0  # of the work that it names, in messages


def of_request(prompt: str) -> str:
    """A prompt's first sentence that has a subject, without its courtesies; empty if it has none."""
    if re.fullmatch(r"[/$][\w:.-]+\s*", prompt):  # a command's name
        return ""
    if prompt.startswith("# "):  # a pasted document
        return of_plan(prompt)
    # People end a sentence with a line break, too.
    text = prose(re.sub(r"(?<=[a-z])\n(?=[A-Z])", ".\n", prompt[:_READ]))
    first = sentences(text)[:_FIRST_SENTENCES]
    for position, sentence in enumerate(first):
        terms = topic_terms(sentence)
        if not terms or only_hands_in(sentence):
            continue
        request = " ".join(first[position : position + 2]) if len(terms) < _ENOUGH_TERMS else sentence
        return _shortened(_without_courtesies(request))
    return ""


def _without_courtesies(request: str) -> str:
    courtesy = re.match(_COURTESY, request)
    if not courtesy or courtesy.end() == len(request):
        return request
    rest = request[courtesy.end() :]
    return rest.removesuffix("?") if " you " in courtesy[0].lower() else rest  # "can you" made it a question


def of_plan(plan: str) -> str:
    """A plan's heading, or its first line that has a subject."""
    lines = [line for line in plan[:_READ].split("\n") if line.strip()]
    for line in lines[:_FIRST_LINES]:
        text = re.sub(_PLAN_LABEL, "", plain(line.strip("#-* \t")))
        if topic_terms(text):
            return _shortened(sentences(text)[0] if not line.startswith("#") else text)
    return ""


def of_commit(subject: str) -> str:
    """A commit's subject, without the number that a squashed pull request adds."""
    return _shortened(re.sub(_PULL_NUMBER, "", subject.strip()))


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST else text[: _LONGEST - 1] + "…"
