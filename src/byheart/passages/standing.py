"""How likely a passage is to hold an answer, whatever the question. It is added to a score, in the same units."""

import re

from byheart.passages import kinds
from byheart.text import words

_OF_KIND = {
    kinds.NOTE: 1.5,
    kinds.MEMORY: 0.5,
    kinds.PLAN: 0.3,
    kinds.REPORT: -0.6,
    kinds.ASKED: -1.0,
    kinds.REMEDY: -1.0,
    kinds.NARRATION: -2.3,
}
_OPENING = 2.0  # people and models both put the point first
_EXPLAINS = 0.8
_TABLE = -1.2
_STATUS = -2.0  # as in "Committed; all tests pass"
_SHARE_OF_STATUS = 0.4
_OF_STATUS = words.ROUTINE | words.terms_of("success successfully clean green complete typecheck")
_SHORTEST_NARRATION = 50  # characters
_ANNOUNCES = r"(?i)(?:now|next|first|then|let me|let's|i['’]ll|i will)\b[^.!\n]*(?:\.\S[^.!\n]*)*[.:]?\s*"
_WARNING_OF_KIND = {kinds.OBJECTION: 1.5, kinds.SAID: 0.5, kinds.NOTE: 0.5}
_RULES_OUT = 1.0

# These two are for a text in lower case. Apart, and minding case, they are searched twice as quickly.
_NEGATING_WORD = r"\b(?:not|never|dont|cannot|only|must|always|revert\w*|instead|no longer|(?:switch|renam|replac|chang)\w* (?:\S+ ){0,3}?(?:to|from|with))\b"
_NEGATING_ENDING = r"n['’]t\b|ない|禁止|않|말고|금지"
_SIGNS_OF_A_REASON = "caus|since |so that|instead|due to|otherwise|→|原因|ため|ので|때문".split("|")
_NAMES_THE_TROUBLE = r"he (?<=[Tt]he )(?:issue|problem|bug|reason|fix)"


def says_something(narration: str) -> bool:
    """Whether it does more than announce the next step."""
    if len(narration) < _SHORTEST_NARRATION:
        return False
    return len(narration) > 300 or not re.fullmatch(_ANNOUNCES, narration) or _gives_a_reason(narration)


def standing_of(kind: int, text: str, terms: set[str], *, is_opening: bool) -> float:
    standing = _OF_KIND.get(kind, 0)
    if is_opening:
        standing += _OPENING
    if _gives_a_reason(text):
        standing += _EXPLAINS
    if len(terms & _OF_STATUS) >= _SHARE_OF_STATUS * len(terms):
        standing += _STATUS
    if text.count("|") > 5:
        standing += _TABLE
    return standing


def warning_of(kind: int, text: str) -> float:
    """How far a passage rules something out, or overrules it. An order is warned by such a one."""
    lowered = text.lower()
    negates = re.search(_NEGATING_WORD, lowered) or re.search(_NEGATING_ENDING, lowered)
    return _WARNING_OF_KIND.get(kind, 0) + (_RULES_OUT if negates else 0)


def _gives_a_reason(text: str) -> bool:
    return any(sign in text for sign in _SIGNS_OF_A_REASON) or bool(re.search(_NAMES_THE_TROUBLE, text))
