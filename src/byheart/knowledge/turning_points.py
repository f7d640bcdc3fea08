"""The sentences in which something was decided or put right, and the commands worth remembering."""

import re

from byheart.text import prose

_SCANNED = 6000
_LONGEST = 300
# Any decision has one of these, and they are quicker to look for than the pattern.
_HINTS = (
    "deci|chose|go with|going with|went with|stick|settled|opted|agreed|instead|rather than|let's|lets |'ll use"
    "|will use|switch|from now on|going forward|picked|'ll keep|will keep|should use|because"
).split("|")
# The next two are for a sentence in lower case: a pattern that ignores case is half as quick.
_DECIDED = r"""(?x)
    \b(?: (?:we|i)(?:'ve|\ have)?\ (?:decided|chose|chosen|picked|agreed|opted|settled\ on|went\ with|switched\ to)
        | (?:let'?s|we(?:'ll|\ will|\ should|'re)|i(?:'ll|\ will|'m))\ (?:go(?:ing)?\ with|stick(?:ing)?\ (?:with|to)|switch(?:ing)?\ to)
        | (?:let'?s|we(?:'ll|\ will|\ should))\ (?:use|keep|drop|store|move|adopt|not)
        | from\ now\ on | going\ forward | decision\ (?:is|was) )\b
  | ^(?: decision\b | (?:decided|agreed|chose|picked|opted|settled\ on|going\ with|go\ with|went\ with|switched\ to)\b.{8} )
  | ^(?:i(?:'ll|\ will)?\ |we\ )?(?:us(?:e|ed|ing)|keep|kept|stored?)\b.*\b(?:instead\ of|rather\ than|because)\b
"""
_USER_CORRECTS = r"""(?x)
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


def decisions(text: str) -> list[str]:
    """The sentences in which something is decided."""
    text = _ends(text)
    lowered = text.lower().replace("’", "'")
    if not any(hint in lowered for hint in _HINTS):
        return []
    sentences = _sentences(text)
    return [
        _with_reason(sentences, position)
        for position, sentence in enumerate(sentences)
        if not sentence.endswith("?") and re.search(_DECIDED, sentence.lower().replace("’", "'"))
    ]


def agents_retractions(answer: str) -> list[str]:
    """The sentences in which an agent takes something back."""
    start = answer[:1000]
    lowered = start.lower()
    if not ("wrong" in lowered or "mis" in lowered or "correct" in lowered):
        return []
    sentences = _sentences(start)
    return [
        _with_reason(sentences, position)
        for position, sentence in enumerate(sentences)
        if re.search(_AGENT_RETRACTS, sentence)
    ]


def users_corrections(prompt: str, *, opening: bool) -> list[str]:
    """The sentences in which the user puts the agent right.

    In the ``opening`` request there is nothing to correct yet, so "don't" is only part of the task.
    """
    sentences = [sentence.replace("’", "'") for sentence in _sentences(prompt[:1500])]
    found = []
    for position, sentence in enumerate(sentences):
        if sentence.endswith("?"):
            continue
        is_first = position == 0
        forbids = is_first and not opening and re.match(_USER_FORBIDS, sentence)
        refuses = is_first and len(sentences) > 1 and sentence.lower() in ("no.", "no!")
        if forbids or refuses or re.search(_USER_CORRECTS, sentence.lower()):
            found.append(_with_reason(sentences, position))
    return found


def is_worth_keeping(command: str) -> bool:
    """Whether a command is short, and does more than look around."""
    return len(command) < 400 and not re.match(_LOOKING, command)


def _ends(text: str) -> str:
    if len(text) <= _SCANNED:
        return text
    half = _SCANNED // 2
    return f"{text[:half]}\n\n{text[-half:]}"


def _sentences(text: str) -> list[str]:
    """The sentences outside code blocks, without Markdown's marks."""
    lines = re.sub(r"(?s)```.*?(?:```|$)", "", text).replace("**", "").split("\n")
    return [
        sentence.strip()
        for line in lines
        for sentence in prose.sentences(line.strip(" \t-*>#"))
        if sentence.strip()
    ]


def _with_reason(sentences: list[str], position: int) -> str:
    """A sentence, with the next one if it is short: a short verdict is usually followed by its reason."""
    text = sentences[position]
    if len(text) < 70 and "because" not in text:
        text = " ".join(sentences[position : position + 2])
    return in_brief(text)


def in_brief(text: str) -> str:
    return text if len(text) <= _LONGEST else text[: _LONGEST - 1] + "…"
