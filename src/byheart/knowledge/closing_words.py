"""What an agent's last answer in a turn says: what was done, and what is left."""

import re
from typing import NamedTuple

from byheart.text.prose import plain, prose, sentences
from byheart.text.topics import topic_terms

# How many characters are read at the start of an answer, and at its end.
_START = 1200
_END = 2500
_RESULT_CHARACTERS = 360
_LEFT_CHARACTERS = 240
_FIRST_SENTENCES = 8
_MOST_LEFT = 4
_LAST_LINES = 8  # in which a sentence without a label may say that something is left

_LABEL_WORDS = r"""
    (?:(?:suggested|recommended|possible)\ )?next(?:\ steps?|\ up)? | still\ (?:to\ do|open|missing|needed|left)
  | remaining(?:\ (?:work|items?|tasks?|issues?|steps?|gaps?))? | to[ -]?dos? | follow[ -]?ups?(?:\ \w+)? | outstanding(?:\ \w+)?
  | not\ (?:yet\ )?(?:done|implemented|covered|verified|tested)(?:\ yet)? | open\ (?:items?|questions?|points?|issues?)
  | what(?:'s|\ is)\ (?:left|next) | what\ remains | left(?:\ to\ do)? | known\ (?:issues?|gaps?) | blocked(?:\ on)? | pending
  | nächste\ schritte? | noch\ (?:offen|zu\ tun) | (?:próximos?|siguientes?)\ pas+os? | pendientes? | pendências
  | prochaines?\ étapes? | reste\ à\ faire | prossimi\ passi | следующи[ей]\ шаги? | осталось(?:\ сделать)?
  | 次のステップ | 残タスク | 残作業 | 残課題 | 未対応 | 下一步 | 后续(?:工作|步骤)? | 待办(?:事项)? | 다음\ 단계 | 남은\ (?:작업|일)"""
_LABELS = rf"(?ix){_LABEL_WORDS}"
_LABEL_ALONE = rf"(?ix)\W*+(?:{_LABEL_WORDS})\W*"
_SAYS_SO = r"""(?ix)
    \bstill\ (?:to\ (?:do|be)|unimplemented|outstanding)\b | \bleft\ (?:to\ do|for\ later|as\ a\ to-?do)\b
  | \bremains?\ (?:to\ be|open|unfinished|unimplemented|unresolved)\b | \bthe\ next\ step\ (?:is|would\ be)\b
  | \b(?:i|we)\ (?:have|did)(?:\ not|n['’]t)\ [^.;]{0,80}\byet\b
  | (?:\bnot|n['’]t)\ (?:yet\ (?:been\ )?\w+(?:ed|ne)\b|(?:been\ )?(?:implemented|done|tested|written|wired\ up|supported|deployed)\ yet\b)
  | 次のステップは | 残タスク | 未(?:対応|実装|完了)です | 尚未 | \bqueda\ pendiente\b | \bil\ reste\ à\b"""
# In an explanation these are mostly about how the code works, so they count only after changes.
_MAY_SAY_SO = r"""(?ix)
    \bstill\ (?:needs?|ha(?:s|ve)\ to|fails?|failing|missing|broken|pending)\b | \bwhat(?:\ remains|(?:'s|\ is)\ left)\ is\b
  | ^(?:you|we)(?:['’]ll|\ will)\ (?:also\ )?need\ to\b | \bfehlt\ noch\b | \bmuss\ noch\b | \b(?:todavía|aún|ainda)\ falta\b
  | (?:\bnot|n['’]t)\ \w+(?:ed|et)(?:\ up)?\ yet\W*$ | \bосталось\b | まだ.{1,30}ていません | 还需要 | 아직.{1,30}않았 | 남아\ 있"""
# Whatever those two find has one of these, in lower case. They are far quicker to look for.
_HINTS = (
    "still|left|remain|next step|yet|need|noch|falta|pendiente|reste|осталось|次の|残|未|まだ|还需要|아직|남아"
).split("|")
_GAVE_UP = r"(?i)\W*(?:sorry, |unfortunately,? )?i (?:couldn['’]t|could not|was(?: un|n['’]t )able to) (?!find|see|reproduce)"
_NOTHING = r"(?i)\W*(?:none|nothing|no|n/a|0)\b|なし|无|없"
_ITEM = r"\s*(?:[-*+•]|\d{1,2}[.)])\s+(.*)"
_OPEN_BOX = "[ ] "
_DELIVERED = (
    r"(?i)\W*(?:committed|pushed|(?:draft )?(?:PR|pull request) (?:created|opened))\b[^:;]*(?:: http\S+)?$"
)
_BOLD_HEADING = r"(?m)^\*\*[^*\n]{1,40}\*\*:?$"
_GOES_ON = r"now for|(?:now |next,? )?(?:let me(?! know)|let's|i['’]ll|i will)"
_NARRATES = rf"(?i)(?:[^.!]{{0,30}}[.!] )?\W*(?:{_GOES_ON})\b"
_LEADS_IN = rf"(?i)\W*(?:here(?:'s| is| are)|{_GOES_ON}|let me know|you(?:'re| are) (?:\w+ )?right)\b"


class Closing(NamedTuple):
    result: str  # empty if the answer says no more than "Done"
    left: list[str]


def read(answer: str, *, after_changes: bool) -> Closing:
    left = _left(answer[-_END:], after_changes)
    if re.match(_GAVE_UP, answer):
        left = [one[:_LEFT_CHARACTERS] for one in sentences(prose(_start_of(answer)))[:1]] + left
    return Closing(_result(_start_of(answer), left), left)


def _start_of(answer: str) -> str:
    start = answer[:_START]
    return start if len(answer) <= _START else start.rpartition("\n")[0] or start


def is_narration(answer: str) -> bool:
    """Whether an answer only announces what the agent is about to do."""
    return answer.rstrip().endswith((":", "：")) or bool(re.match(_NARRATES, answer))


def _result(answer: str, left: list[str]) -> str:
    """The first sentences that have a subject. Before them come "Done!" and "Here is a summary:"."""
    text = prose(re.sub(_BOLD_HEADING, "", answer))
    if re.match(_NARRATES, text):
        return ""
    said = [_without_lead_in(sentence) for sentence in sentences(text)]
    said = [
        sentence
        for sentence in said
        if not (sentence.endswith(("?", "？", ":", "：")) or any(item[:40] in sentence for item in left))
    ]
    term_counts = [
        0 if re.match(_DELIVERED, sentence) else len(topic_terms(sentence))
        for sentence in said[:_FIRST_SENTENCES]
    ]
    fewest = min(max(term_counts, default=0), 2)
    kept = ""
    for sentence, count in zip(said, term_counts, strict=False):
        if kept and len(kept) + len(sentence) > _RESULT_CHARACTERS:
            break
        if count and (kept or count >= fewest):
            kept = f"{kept} {sentence}".strip()
    # "All tests pass" has no subject, but says how it went.
    verdicts = [one for one in said[:2] if len(one.split()) > 2 and not re.match(_DELIVERED, one)]
    return (kept or " ".join(verdicts))[: 2 * _RESULT_CHARACTERS]


def _without_lead_in(sentence: str) -> str:
    delivery, _, rest = sentence.partition("; ")
    if rest and re.match(_DELIVERED, delivery):
        return rest
    if re.match(_LEADS_IN, sentence):
        return sentence.partition(": ")[2]
    return sentence


def _left(answer: str, after_changes: bool) -> list[str]:
    lines = re.sub(r"(?s)```.*?(?:```|$)", "", answer).strip().split("\n")
    lines = [line for line in lines if line.strip() and not line.lstrip().startswith("|")]
    found = []
    in_list = False  # under a label such as "Next steps"
    is_first_below = False
    for position, line in enumerate(lines):
        item = re.match(_ITEM, line)
        text = plain(item[1] if item else line.lstrip("#"))
        announces = text.endswith((":", "：")) and _has_a_hint(text) and re.search(_SAYS_SO, text)
        if announces or re.fullmatch(_LABEL_ALONE, text[:60]):
            in_list = is_first_below = True
            continue
        in_list = in_list and not line.startswith("#") and bool(item or is_first_below or line[0] == " ")
        is_first_below = False
        if text.startswith(_OPEN_BOX):
            found.append(text.removeprefix(_OPEN_BOX))
        elif in_list and not line.startswith("  "):
            found += sentences(text)[:1]
        elif position >= len(lines) - _LAST_LINES:
            found += [one for one in sentences(text) if _says_something_is_left(one, after_changes)]
    telling = [text for text in found if topic_terms(text) and not re.match(_NOTHING, text)]
    return [text[:_LEFT_CHARACTERS].rstrip(":：") for text in telling[:_MOST_LEFT]]


def _says_something_is_left(sentence: str, after_changes: bool) -> bool:
    if sentence.endswith(("?", "？")):
        return False
    label, _, rest = sentence.replace("：", ": ").partition(": ")
    if rest and re.fullmatch(_LABELS, label[:60].strip()):
        return not re.match(_NOTHING, rest)
    if not _has_a_hint(sentence):
        return False
    says_so = re.search(_SAYS_SO, sentence) or (after_changes and re.search(_MAY_SAY_SO, sentence))
    return bool(says_so) and not re.match(_NOTHING, sentence)


def _has_a_hint(text: str) -> bool:
    lowered = text.lower()
    return any(hint in lowered for hint in _HINTS)
