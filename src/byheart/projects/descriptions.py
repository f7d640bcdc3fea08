"""Judging whether a text says what a project is, and choosing among those that might."""

import re
from collections.abc import Collection, Sequence
from enum import IntEnum
from typing import NamedTuple

from byheart.model import Quote
from byheart.text import words
from byheart.text.prose import sentences
from byheart.text.spelling import name_key

NOTICE = "a notice or a disclaimer"
REQUEST = "a request or an instruction"

_NOTICE = r"""(?ix)
    ^\W*(?: (?:note|notice|warning|caution|important|attention|disclaimer|status|update|news|new|tip|experimental|beta
            |alpha|deprecated|archived|heads\ up|hinweis|achtung|внимание)\W*[:!：–—-]
          | note\ that | copyright | licen[sc]ed?\b | wip\b | work[\ -]in[\ -]progress | coming\ soon | english\b | 注意 | 警告 | 주의 )
  | \b(?:not|never|n['’]t)\b.{0,40}\b(?:in|for)\ production\b | \bnot\ (?:yet\ )?(?:production|stable|ready)\b
  | \b(?:not|no\ way|nor)\ (?:officially\ )?(?:affiliated|endorsed|associated|sponsored|supported\ by) | \bnot\ an\ official
  | \bown\ risk\b | \b(?:no|without(?:\ any)?)\ (?:warrant|guarantee) | \bas[\ -]is\b | \btrademarks?\ of\b
  | \b(?:educational|research|demonstration)\ (?:purposes?|use)\ only
  | \b(?:is|are)\ (?:still\ |currently\ |now\ |very\ )*(?:a\ )?(?:work[\ -]in[\ -]progress|wip|unmaintained|deprecated|archived
       |(?:highly\ )?experimental(?=\W*(?:$|and\b))|no\ longer\ \w+|(?:under|in)\ (?:\w+\ ){0,2}(?:development|construction|alpha|beta|stages?))\b
  | \b(?:may|might|can|will)\ (?:be\ broken|break|change\ (?:without|at\ any)) | \bbreaking\ changes\b | \bsubject\ to\ change\b
  | \bha(?:s|ve)\ (?:been\ )?(?:moved|renamed|archived|deprecated)\b | \bsponsored\ by\b | \b(?:give|leave)\ (?:\w+\ )?a\ (?:star|⭐)
  | \b(?:is|are)\ (?:an?\ )?(?:read-only\ |official\ )?mirror(?:ed)?\b | ^\W*use\ .{1,60}\ instead\b | (?:\bare|['’]re|\bis)\ hiring\b
  | ^\W*(?:version\ |v)\d[\w.]*\ (?:is|has|was)\b | ^\W*(?:we\ )?stand\ with\b
  | \bcontributions\ are\ welcome | \bthis\ (?:file|document)\ (?:provides|gives|contains)\ (?:guidance|instructions)
  | 本番環境.{0,12}(?:ないで|非推奨) | 自己責任 | 開発中です | 仅供学习 | 请勿用于 | 개발\ 중입니다"""
_REQUEST = r"""(?ix)^\W*(?:
    (?:hey|hi|hello|please|thanks|thank\ you)\b | (?:can|could|would|will)\ you\b | if\ you\b | you\ (?:can|need|must|should|will)\b
  | (?:see|visit|check\ out|click|join|star|follow|read|install|clone|download|refer)\ (?:the|our|us|it|this|more|here|out|to|with|via|from|http)
  | (?:to\ (?:install|get\ started|run|use)|for\ more|make\ sure|do\ not|don['’]t|requires?|documentation|docs)\b
  | (?:pip|npm|npx|yarn|pnpm|brew|cargo|git|docker)\ (?:install|i|add|clone|run|pull)\ )"""
_CLAUSE_END = r"[,;(—–] ?| - "
_IS_A = r"(?i)^.{0,60}?\b(?:is|are) (?:an?|the|my|our)\b|^\W*(?:an?|the) (?!\w+ (?:is|are|was|has|can)\b)"
_DOES = r"^\W*[A-Z][a-z]+[^su\W]s \w"  # as in "Plots readings"
_OF_THE_WRITER = r"(?i)^\W*(?:i|we)\b(?!['’a-z ]{0,8}(?:building|making|writing|creating|developing))"
_FEWEST_TERMS = 3
_AGREEING_TERMS = 2

# What is added to the standing of a text's source.
_DEFINES = 1
_AGREED_WITH = 2
_TERSE = -2
_ABOUT_THE_WRITER = -5


class Standing(IntEnum):
    """How far a source is trusted to say what the whole project is."""

    SAID = 1  # in a conversation
    REMEMBERED = 2  # by an agent
    INSTRUCTIONS = 5
    PACKAGE = 6
    README = 8


class Candidate(NamedTuple):
    quote: Quote
    standing: int


def fault(text: str) -> str:
    """What a text's first sentence is, if it is no description; else empty."""
    first = "".join(sentences(text)[:1])
    if re.search(_NOTICE, first):
        return NOTICE
    return REQUEST if re.match(_REQUEST, first) else ""


def without_notices(text: str) -> str:
    """The sentences of a paragraph that may describe. Of one that ends in a disclaimer, the start may."""
    kept: list[str] = []
    for sentence in sentences(text):
        notice = re.search(_NOTICE, sentence)
        if notice and notice.start() == 0 and not kept:
            return ""  # its label is for the whole paragraph
        if notice:
            clause_ends = [end.start() for end in re.finditer(_CLAUSE_END, sentence[: notice.start()])]
            start = sentence[: clause_ends[-1]].strip() if clause_ends else ""
            if len(words.terms_of(start)) > _FEWEST_TERMS:
                kept.append(f"{start}.")
        elif not re.match(_REQUEST, sentence):
            kept.append(sentence)
    return " ".join(kept)


def _form_of(text: str, names: Collection[str]) -> int:
    """How much a text reads like the description of something with these names."""
    if re.match(_OF_THE_WRITER, text):
        return _ABOUT_THE_WRITER
    is_terse = len(words.terms_of(text)) < _FEWEST_TERMS
    return _DEFINES * reads_like_a_definition(text, names) + _TERSE * is_terse


def reads_like_a_definition(text: str, names: Collection[str]) -> bool:
    return bool(re.match(_IS_A, text) or re.match(_DOES, text)) or begins_with_a_name(text, names)


def defines_by_name(text: str, names: Collection[str]) -> bool:
    """As "tide is a ..." does."""
    return begins_with_a_name(text, names) and bool(re.match(_IS_A, text))


def begins_with_a_name(text: str, names: Collection[str]) -> bool:
    start = name_key(text[:80])
    return any(key and start.startswith(key) for key in map(name_key, names))


def best(candidates: Sequence[Candidate], names: Collection[str]) -> Candidate | None:
    """Weigh each by its source, by its form, and by whether another source says the like."""
    own_terms = words.terms_of(" ".join(names))
    sound = [candidate for candidate in candidates if not fault(candidate.quote.text)]
    terms = [words.terms_of(candidate.quote.text) - own_terms for candidate in sound]

    def merit(position: int) -> int:
        candidate = sound[position]
        others = terms[:position] + terms[position + 1 :]
        is_agreed_with = any(len(terms[position] & other) >= _AGREEING_TERMS for other in others)
        form = _form_of(candidate.quote.text, names)
        return candidate.standing + form + _AGREED_WITH * is_agreed_with

    return sound[max(range(len(sound)), key=merit)] if sound else None
