"""The signs in a sentence's wording that it is meant to last, or is about one task. They add weight, and none decides alone."""

import re
from functools import cache
from typing import NamedTuple

from byheart.text.word_frequency import WORDS
from byheart.text.words import ROUTINE, terms_of


class Cue(NamedTuple):
    weight: float
    pattern: str  # its letters are in lower case


# It says that it holds from now on, or every time.
_LASTING = r"""(?ix)\b(?: from\ now\ on | going\ forward | in\ (?:the\ )?future | for\ future | next\ time | whenever | every\ ?time | each\ time
  | wherever | everywhere | as\ a\ rule | in\ general | always | never(?!\ ?mind) | remember[:,]
  | don'?t\ ever | i\ (?:already\ )?told\ you | how\ many\ times
  | siempre | nunca | jam[aá]s | de\ ahora\ en\ adelante | a\ partir\ de\ (?:ahora|agora) | cada\ vez | recuerda | sempre | lembre
  | toujours | d[ée]sormais | dor[ée]navant | chaque\ fois | jamais | immer | niemals | nie | ab\ (?:jetzt|sofort) | in\ zukunft | k[üu]nftig
  | d'ora\ in\ poi | altijd | nooit | voortaan | zawsze | nigdy | всегда | никогда | впредь | запомни | завжди | ніколи
  | her\ zaman | asla | selalu | luôn )\b
  | 必ず|常に|毎回|今後(?!の)|これからは|次から|絶対|いつも|항상|반드시|앞으로|절대|매번|总是|永远|以后|今后|每次|一律|始终|记住|務必|务必|總是|以後"""
# It says how things are done here, or how the user likes them.
_CUSTOM = r"""(?ix)\b(?: (?<!can\ )(?<!could\ )(?<!should\ )we\ (?:only|(?:don'?t|do\ not)(?!\ need|\ have|\ forget)|use|keep|prefer|write|follow|avoid)\b | (?:we|you)\ should(?:n'?t)?\ (?:be\ \w+ing|not|only|also|run|use|write|keep)
  | keep\ in\ mind | remember | don'?t\ forget\ to | prefer(?:red|ence)? | i\ (?:\w+ly\ )?(?:care|like|hate|dislike) | i\ don'?t\ (?:want|like) | i'?d\ rather
  | convention(?:s|al)? | guidelines? | principle | our\ (?:rule|policy|style|workflow)
  | prefiero | prefiro | pr[ée]f[èe]re | bevorzug\w* | usamos | utilisons | wir\ (?:nutzen|verwenden) | предпочита\w* )\b
  | ように(?:して|したい|する|$|[.。])|規約|規格|方針|ルール|必須|禁止|統一|べき|基本|規則|규칙|필수|금지|원칙|통일|도록|规范|规则|必须|统一|约定"""
_ORDERS = r"""(?ix)(?:^|[,:;(-]\ ?|\b(?:and|but|please|also|just|so|let'?s|now\ on|forward|future)\ )(?: don'?t | do\ not | no\ (?!need|problem|worries|that|it|i\b)\w+ | not | never | always
      | stop | avoid | use | keep | prefer | make\ sure | ensure | only | be | stick\ to | follow | write )\b
  | \b(?: must | make\ sure | instead\ of | rather\ than | needs?\ to\ be | should | only | no\ uses | n[ãa]o\ use | usa | utilise[zr]? | verwende | nutze | не\ \w+й | используй )\b
  | ないで|せず|使わ|使って|にして|にしたい|말고|하지\ ?마|사용해|작성해|不要|别|请用|使用"""
_OCCASION = r"""(?ix)\b(?:before|after|when|unless|until|while|antes\ de|cuando|quando|avant\ de|quand|bevor|wenn|перед|когда)\ (?:you\ |we\ |an?\ |every\ |any\ |each\ |\w+ing\b)
  | \b(?:every|each|all|any)\ (?:new\ )?(?:commit|pr|pull\ request|test|change|file|release|doc)s?\b | ときは|時は|場合|前に|때|경우|전에|之前|时候"""
# How work is done, which outlasts any piece of it.
_PROCESS = r"""(?ix)\b(?: commit\ (?:messages?|titles?) | commits | (?:pr|pull\ request)\ (?:titles?|descriptions?|comments?) | changelog
  | releases? | branch\ names? | worktrees? | sub-?agents? | tests? | lint | ci | documentation | comments | naming | spelling | emojis? | co-?author\w*
  | concise | terse | verbose
  | english | japanese | korean | chinese | spanish | french | german | portuguese | russian | espa[ñn]ol | fran[çc]ais | deutsch | portugu[êe]s | ingl[ée]s | русском )\b
  | 英語|日本語|コミットメッセージ|タイトル|テスト|コメント|영어|한국어|한글|커밋\ ?메시지|테스트|주석|中文|英文|注释|测试"""
INSTRUCTION_FILES = r"(?i)\b(?:claude|agents|gemini|memory|skill)\.md\b|copilot-instructions|\.cursorrules|\.clinerules|\.(?:claude|cursor|windsurf)/rules/"
# It points at the work in hand.
_POINTING = r"""(?ix)\b(?: this(?!\ (?:repo|project|codebase|machine))|these|those|it|them|here|above|that\ one|now(?!\ on)|for\ now|yet|today|again
  | option\ \w\b | step\ \d | line\ \d )\b | \#\d | https?:// | これ(?!から)|それ|さっき|一旦|이거|그거|这个|那个"""
_ONLY_FOR_NOW = r"(?i)\b(?:for now|this time|just (?:this )?once|for the moment|(?:in|for|on) this (?:branch|pr|task|case|change|session))\b|今回|이번|这次"
# It tells what a program does or should do.
_DESCRIBING = r"""(?ix)\b(?: is|are|was|were|it'?s|gets?|seems?|looks?|shows?|returns?|fails?|has|have|will|would|i(?:'ve)?)\ (?:\w+ly\ )?(?:always|never)\b
  | \b(?:always|never)\ \w+(?:[^su]s|ed)\b
  | \b(?: button|page|modal|screen|click\w*|display\w*|render\w*|error|bug|crash\w*|fail(?:s|ed|ing)|broken|maybe|wonder\w*|guess|potentially|might )\b"""
_ASKING = r"(?i)[?？](?:\s|$)|^\W*(?:why|what|how|where|which|is|are|does|did)\b"

_ORDERS_FOR_GOOD = r"""(?ix)(?:^|[.,:;!]\ |\b(?:and|but|please|also)\ )(?: (?:always|never)\ [a-z]+\b
  | (?:from\ now\ on|going\ forward|in\ (?:the\ )?future),?\ (?!(?:the|a|an|it|we|i|they|this|that|there|all|every|our|my|\w+[^su]s)\b)[a-z] )"""
_HANDS_OVER_A_TEXT = r"""(?:\S+ ){2,}\S+: |["“「]\W*$"""
_WORDS_OF_A_RULE = 6

LASTING = Cue(2.0, _LASTING)
CUSTOM = Cue(1.5, _CUSTOM)
ORDERS = Cue(1.0, _ORDERS)
OCCASION = Cue(0.75, _OCCASION)
PROCESS = Cue(1.0, _PROCESS)
POINTING = Cue(-0.75, _POINTING)
ONLY_FOR_NOW = Cue(-2.0, _ONLY_FOR_NOW)
DESCRIBING = Cue(-1.5, _DESCRIBING)
ASKING = Cue(-1.0, _ASKING)
_CUES = (
    LASTING, CUSTOM, ORDERS, OCCASION, PROCESS, Cue(1.0, INSTRUCTION_FILES),
    POINTING, ONLY_FOR_NOW, DESCRIBING, ASKING,
)  # fmt: skip


def has(cue: Cue, sentence: str) -> bool:
    return bool(_for_lower_case(cue.pattern).search(_lowered(sentence)))


def weight_of(sentence: str) -> float:
    lowered = _lowered(sentence)
    return sum(cue.weight for cue in _CUES if _for_lower_case(cue.pattern).search(lowered))


def _lowered(sentence: str) -> str:
    return sentence.lower().replace("’", "'")


@cache
def _for_lower_case(pattern: str) -> re.Pattern[str]:
    """A cue's pattern without its flag for ignoring case, which halves the speed of a search."""
    return re.compile(pattern.removeprefix("(?i)").replace("(?ix)", "(?x)", 1))


def signs_of_a_rule(sentence: str) -> int:
    """In how many ways it sounds like a rule."""
    signs = sum(has(cue, sentence) for cue in (LASTING, CUSTOM, ORDERS, OCCASION))
    opens_so = bool(re.match(_LASTING, sentence.lstrip("¡¿"))) and not has(ORDERS, sentence)
    return signs + opens_so


def lays_down_a_rule(sentence: str) -> bool:
    """Whether it can hardly be anything else. "From now on it returns 404" is a task, and "it always fails" a complaint."""
    lasting = re.search(_LASTING, sentence.replace("’", "'"))
    if not lasting or re.search(_HANDS_OVER_A_TEXT, sentence[: lasting.start()]):
        return False
    is_about_work = has(PROCESS, sentence) or not ROUTINE.isdisjoint(terms_of(sentence))
    return bool(re.search(_ORDERS_FOR_GOOD, sentence)) or (is_about_work and signs_of_a_rule(sentence) > 1)


def rule_in(sentence: str) -> str:
    """Of a request to write a rule down, such as "add to AGENTS.md that before a release we...", the rule alone."""
    place = re.search(rf"{INSTRUCTION_FILES}|\bskill\b", sentence)
    if not place:
        return sentence
    starts = [found.start() for cue in (LASTING, OCCASION) for found in re.finditer(cue.pattern, sentence)]
    start = min([one for one in starts if one > place.end()], default=0)
    return f"…{sentence[start:]}" if start and len(sentence[start:].split()) >= _WORDS_OF_A_RULE else sentence


def is_in_english(sentence: str) -> bool:
    words = sentence.lower().split()
    return 4 * sum(bool(WORDS[word.strip(".,!?:;")].english) for word in words) >= 3 * len(words)
