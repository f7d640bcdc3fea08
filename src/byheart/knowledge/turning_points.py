"""The sentences in which something was decided or put right, and the commands worth remembering."""

import re
from collections.abc import Iterator

from byheart.text import prose

_SCANNED = 6000
_LONGEST = 300
# Any decision has one of these, and they are quicker to look for than the pattern.
_HINTS = (
    *(
        "deci",
        "chose",
        "go with",
        "going with",
        "went with",
        "stick",
        "settled",
        "opted",
        "agreed",
        "instead",
    ),
    *(
        "rather than",
        "let's",
        "lets ",
        "'ll use",
        "will use",
        "switch",
        "from now on",
        "going forward",
        "picked",
    ),
    *("'ll keep", "will keep", "should use", "because"),
)
_DECIDED = r"""(?ix)
    \b(?: (?:we|i)(?:'ve|\ have)?\ (?:decided|chose|chosen|picked|agreed|opted|settled\ on|went\ with|switched\ to)
        | (?:let'?s|we(?:'ll|\ will|\ should|'re)|i(?:'ll|\ will|'m))\ (?:go(?:ing)?\ with|stick(?:ing)?\ (?:with|to)|switch(?:ing)?\ to)
        | (?:let'?s|we(?:'ll|\ will|\ should))\ (?:use|keep|drop|store|move|adopt|not)
        | from\ now\ on | going\ forward | decision\ (?:is|was) )\b
  | ^(?: decision\b | (?:decided|agreed|chose|picked|opted|settled\ on|going\ with|go\ with|went\ with|switched\ to)\b.{8} )
  | ^(?:i(?:'ll|\ will)?\ |we\ )?(?:us(?:e|ed|ing)|keep|kept|stored?)\b.*\b(?:instead\ of|rather\ than|because)\b
"""
_USER_CORRECTS = r"""(?ix)
    ^(?: no[,.!:;]\s+(?!thanks|thank\ you)\S | nope\b.{5} | actually\b | wrong\b | that'?s\ (?:wrong|not|incorrect)
       | not\ (?:that|like\ that|what) | (?:please\ )?(?:stop|never|always)\ \w+ | i\ (?:said|told\ you|meant)\b )
  | \b(?:use|run|prefer)\ [^,;]{1,40},?\ (?:not|never)\ \S | ^\S+,\ not\ \S+$
  | \b(?:don'?t|do\ not)\ (?:use|run)\ \S+.{0,30}\b(?:use|run)\ \S
"""
_USER_FORBIDS = r"(?i)^(?:please )?(?:don'?t|do not)\b"
_AGENT_RETRACTS = (
    r"(?i)\b(?:i was wrong|my mistake|correction:|i misread|i misunderstood|that was (?:wrong|incorrect))"
)
_LOOKING = r"""(?x)(?:cd\ \S+\ *(?:&&|;)\ *)?(?:
    ls|cat|head|tail|grep|rg|find|pwd|echo|sed\ -n|wc|which|nl|tree|sleep|stat|file|ps|printf|true|byheart
  | git\ (?:-C\ \S+\ )?(?:status|diff|log|show|branch|add|commit|rev-parse|ls-files) )\b"""


def decisions(text: str) -> Iterator[str]:
    text = _ends(text)
    lowered = text.lower().replace("’", "'")
    if any(hint in lowered for hint in _HINTS):
        sentences = _sentences(text)
        for at, sentence in enumerate(sentences):
            if sentence[-1] != "?" and re.search(_DECIDED, sentence.replace("’", "'")):
                yield _with_next(sentences, at)


def corrections(text: str, *, by_user: bool, opening: bool) -> Iterator[str]:
    """``opening``: nothing has been said yet that could be corrected, so "don't" is only part of the task."""
    if not by_user:
        lowered = text[:1000].lower()
        if "wrong" in lowered or "mis" in lowered or "correct" in lowered:
            sentences = _sentences(text[:1000])
            yield from (
                _with_next(sentences, at)
                for at, each in enumerate(sentences)
                if re.search(_AGENT_RETRACTS, each)
            )
        return
    sentences = [each.replace("’", "'") for each in _sentences(text[:1500])]
    for at, sentence in enumerate(sentences):
        corrects = re.search(_USER_CORRECTS, sentence) or (
            not (opening or at) and re.match(_USER_FORBIDS, sentence)
        )
        if (corrects and sentence[-1] != "?") or (
            not at and sentences[1:] and sentence.lower() in ("no.", "no!")
        ):
            yield _with_next(sentences, at)


def is_worth_keeping(command: str) -> bool:
    """Not one that only looks around."""
    return len(command) < 400 and not re.match(_LOOKING, command)


def _ends(text: str) -> str:
    return text if len(text) <= _SCANNED else f"{text[: _SCANNED // 2]}\n\n{text[-_SCANNED // 2 :]}"


def _sentences(text: str) -> list[str]:
    lines = re.sub(r"(?s)```.*?(?:```|$)", "", text).replace("**", "").split("\n")
    return [
        sentence.strip()
        for line in lines
        for sentence in prose.sentences(line.strip(" \t-*>#"))
        if sentence.strip()
    ]


def _with_next(sentences: list[str], at: int) -> str:
    """A short verdict is usually followed by its reason."""
    text = " ".join(
        sentences[at : at + (2 if len(sentences[at]) < 70 and "because" not in sentences[at] else 1)]
    )
    return text if len(text) <= _LONGEST else text[: _LONGEST - 1] + "…"
