"""What a prompt's phrasing says of its need. It runs on every prompt, and passages are looked up whatever it says.

| The prompt                                           | Gets                                                 |
|------------------------------------------------------|------------------------------------------------------|
| asks to carry on                                     | HANDOFF: a brief of unfinished work                  |
| asks what something is, or what its card says anyway | CARD: nothing more                                   |
| asks about the past                                  | PAST: passages if they fit, or else the tool's name  |
| asks something else about what it names              | SPECIFIC: likewise                                   |
| is anything else                                     | WORK: passages, if they fit well                     |
"""

from byheart.agents import built_in
from byheart.text import grammar
from byheart.text.budget import ends

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.cards.ready_lines import ThreadRow
    from byheart.index.reader import CardRow

NOTHING_FOUND = (
    "No passage of the user's earlier conversations clearly answers this. To look further, call the byheart tool"
    " search_federation with other words, or run: byheart search WORDS"
)

NOT_LOOKED_UP = (
    "The user's earlier conversations couldn't be searched in time. If they may bear on this, call the byheart tool"
    " search_federation, or run: byheart search WORDS"
)

WORK, CARD, SPECIFIC, PAST, HANDOFF = "work", "card", "specific", "past", "handoff"

_READ = 600  # characters at each end of a long prompt
_PLAIN = {code: " " for code in (*range(128), *map(ord, "’‘“”—–…¿？！。，、")) if not chr(code).isalnum()}
AGENTS = frozenset(agent_id.partition("-")[0] for agent_id in built_in("agent"))
_US = frozenset(("we", "i", "you", "us", *AGENTS))


def _phrases(*listed: str) -> tuple[str, ...]:
    """The phrases between the commas, each with a space at both ends."""
    return tuple(f" {', '.join(listed)} ".replace(", ", " , ").split(","))


_CARRYING_ON = _phrases(
    "where were we, where was i, where did we get to, where had we got, where did i get to",
    "what were we doing, what were we working on, what was i doing, what was i working on, catch me up",
    "bring me up to speed, get me up to speed, from where we, from where i, take over from, take it over from, last session s work",
    "yesterday s work, previous session s work, resume work, resume our work, resume the work, pick up the work",
    "wo waren wir, wo sind wir stehen, donde nos quedamos, donde lo dejamos, ou en etions nous, où en étions nous",
    "на чем мы остановились, на чём мы остановились",
)
_CARRYING_ON_UNSPACED = (
    "どこまでやった",
    "前回の続き",
    "昨日の続き",
    "做到哪",
    "继续上次",
    "接着上次",
    "어디까지 했",
)
_GO_ON = _phrases("continue, carry on, pick up, pick it up, resume, keep going, finish, finish up")
_TAKING_UP = _phrases(
    "back to, return to, weiter, weitermachen, continua, continúa, sigue, reprends, продолжи, продолжим, продолжай"
)
_TAKING_UP_UNSPACED = ("続き", "続け", "再開", "继续", "接着", "이어서", "계속")
_FROM_THEN = _phrases(
    "from yesterday, from last time, from last night, from last week, from earlier, from before, from the last session",
    "from last session, from this morning, from the previous session, from friday, was doing, was working on, started",
)
_STOPPED = frozenset("left leave stopped stop".split())
_RECALLING = _phrases(
    "do you remember, do you recall, remind me why, remind me how, remind me which, remind me when, remember when",
    "remember why, remember how, was decided, were decided, was agreed, what was the decision, what was the reason",
    "what was the reasoning, what was the rationale, what was the fix, what was the command, what was that command",
    "what was the error, what was that error, what was the outcome, what was the conclusion, what was the root cause",
    "what was the workaround, what was the solution, what was our, what were our, have we ever, have i ever, have we seen",
    "have we tried, have we already, have we discussed, have we decided, have we had, what decisions, which decisions",
    "what have we decided, what have we tried, what have we done, search our history, search my history",
    "who decided, who chose, who picked, the reason we, the reason why we, how come we, how did you fix, how did you solve",
    "search your memory, in a previous session, in an earlier session, in a previous conversation, in the last session",
    "warum haben wir, was haben wir, pourquoi avons nous, por que decidimos, que decidimos, почему мы, что мы решили",
)
_RECALLING_UNSPACED = (
    "なぜ決め",
    "何を決め",
    "前回どう",
    "我们为什么",
    "为什么我们",
    "我们决定",
    "上次",
    "왜 우리",
)
_DID = frozenset(("did", "didn", "had"))
_TOLD = frozenset(
    "decided chose picked agreed discussed settled went ended tried fixed solved said used did".split()
)
_EARLIER = _phrases(
    "last time, last week, last month, last year, yesterday, the other day, previously, ago, originally, back then"
)
_CHOSEN = frozenset("chosen picked dropped decided rejected abandoned".split())
_ASKING = frozenset("what whats which why how when where who".split())
_ASKING_IF = frozenset("does do did is are was were has have".split())
_POLITE = frozenset(
    "and so ok okay hey hi btw also please quick question wait hmm remind tell me can could you".split()
)
# With one of these, a question is about the work in hand or about what to do.
_AT_WORK = frozenset(
    """should shall would could can this these here now currently failing fails broken crashing crashes throwing
    please fix add implement write refactor""".split()
)
_TROUBLE = frozenset("get getting see seeing keep hit hitting losing still".split())
_RATHER = _phrases("not, instead of, rather than, over")
_POINTING_BACK = frozenset("it its there".split())
_MORE = _phrases(
    "tell me more, more detail, more details, go on, what else, anything else, elaborate, and then, why"
)
_TIME_WORDS = frozenset(
    """today yesterday morning night day days week weeks weekend month months year ago monday tuesday wednesday thursday
    friday saturday sunday january february march april may june july august september october november december jan feb
    mar apr jun jul aug sep sept oct nov dec""".split()
)
# What every card answers, and the words that only do the asking.
CARD_WORDS = frozenset(
    """know remember remind tell status state stand stands live lives located location folder path branch project
    repo going doing up stop stopped left leave last latest next open todo todos dos work worked working active
    archived called exactly mean means thing news update summary overview happening happened heard familiar
    get got things whats else more recall progress done touch touched""".split()
)
ASKING_WORDS = frozenset(
    """decide decided decision decisions agree agreed discuss discussed remember recall remind reason reasoning
    rationale end ended settle settled say said tell told time previously originally ago earlier previous session
    conversation history memory search work worked working happen happened conclusion outcome choose chose chosen
    pick picked go went ever back regarding didn done make made use used uses using""".split()
) | AGENTS  # fmt: skip


class Question:
    """A prompt, with what it names and what it needs."""

    def __init__(
        self, prompt: str, subjects: "list[CardRow]", names: list[str], session_id: str = ""
    ) -> None:
        self.prompt = prompt
        self.subjects = subjects  # that it names, best first
        self.names = names  # the words by which it names them
        self.session_id = session_id  # whose own words are no news to it
        self.need = decide(prompt, names, "".join(card.text for card in subjects[:5]))
        self.context_since = 0  # the conversation has lost what it said before this time
        self.is_in_the_midst = False  # it has had earlier prompts
        self.told: list[str] = []  # the keys of the passages that it has been sent
        self.thread: ThreadRow | None = None  # that it asks to go on with

    def needs_search(self) -> bool:
        return self.need in (HANDOFF, PAST, SPECIFIC)


class Recalled:
    """What a look below the cards came to."""

    def __init__(
        self,
        text: str,
        outcome: str,
        *,
        searched: bool = False,
        about: str = "",
        keys: "list[str] | None" = None,
    ) -> None:
        self.text = text  # empty if there is nothing to say
        self.outcome = outcome  # for ``why`` and the user: "3 passages"
        self.searched = searched
        self.about = about  # the uid of the entity, if it is about one
        self.keys = keys or []  # of its passages

    @property
    def was_dropped(self) -> bool:
        """Whether the look-up was late, or failed."""
        return self.text == NOT_LOOKED_UP


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}s" if number > 1 else f"{number} {noun}"


def words_of(prompt: str) -> list[str]:
    return ends(prompt, _READ).lower().translate(_PLAIN).split()


def decide(prompt: str, names: list[str], cards: str) -> str:
    """``names`` are the words by which entities were recognised in ``prompt``, and ``cards`` is their cards' text."""
    words = words_of(prompt)
    if _carries_on(prompt, words):
        return HANDOFF
    if _asks_of_the_past(prompt, words):
        return PAST
    if not names:
        return WORK
    named = {word for name in names for word in words_of(name)}
    rest = [word for word in words if len(word) > 1 and word not in named]
    telling = [word for word in rest if word not in grammar.FUNCTION_WORDS and word not in CARD_WORDS]
    if not telling and "why" not in words:
        return CARD
    opening = next((word for word in rest if word not in _POLITE), "")
    is_question = opening in _ASKING or (opening in _ASKING_IF and "?" in prompt)
    how_to = " how do i " in _spaced(words) or " how to " in _spaced(words)
    if not is_question or how_to or len(words) > 40 or not _AT_WORK.isdisjoint(words[words.index(opening) :]):
        return WORK
    if "why" in words:
        return SPECIFIC
    on_the_card = _terms(cards.lower().translate(_PLAIN).split())
    return CARD if _terms(telling) <= on_the_card else SPECIFIC


def _terms(words: list[str]) -> set[str]:
    from byheart.text import gist  # most prompts are decided without the stemmer

    return {gist.term(word) for word in words}


def only_recalls(prompt: str) -> bool:
    """Whether it is a short question to this memory, whose answer is no new work."""
    if len(prompt) > 160:
        return False
    words = words_of(prompt)
    return _carries_on(prompt, words) or (prompt[-1:] in "?？" and _asks_of_the_past(prompt, words))


def may_name_a_thread(prompt: str) -> bool:
    """Whether it asks to go on with something. Only the threads can tell whether it is one of them."""
    if len(prompt) > _READ // 2:
        return False
    words = words_of(prompt)
    if _has(words[:6], _GO_ON + _TAKING_UP) or _carries_on(prompt, words):
        return True
    return not prompt.isascii() and any(map(prompt.__contains__, _TAKING_UP_UNSPACED))


def agents_named(prompt: str, agent_ids: list[str]) -> list[str]:
    words = AGENTS.intersection(words_of(prompt))
    return [agent for agent in agent_ids if agent.partition("-")[0] in words]


def may_name_a_time(prompt: str) -> bool:
    """A quick look, so that few prompts load the code that reads times."""
    if len(prompt) > _READ:
        return False
    words = words_of(prompt)
    if not _TIME_WORDS.isdisjoint(words) or any(len(word) == 4 and word.startswith("20") for word in words):
        return True
    return not prompt.isascii() and any(map(prompt.__contains__, "月日週周天월주제늘달"))


def wants_more(prompt: str) -> bool:
    """Than the card, which it has had."""
    return not {"more", "else", "happened", "done", "worked"}.isdisjoint(words_of(prompt))


def follows_up(prompt: str, subject_terms: set[str]) -> bool:
    """Whether a prompt that names nothing is still about what has these terms."""
    words = words_of(prompt)
    telling = [word for word in words if word not in grammar.FUNCTION_WORDS and word not in CARD_WORDS]
    said = _terms([word for word in telling if len(word) > 2])
    shared = len(said & subject_terms)
    points_back = not _POINTING_BACK.isdisjoint(words) or "that" in words[-1:]
    goes_on = not said - {"detail", "elabor"} and _has(words, _MORE)
    return (
        goes_on
        or (points_back and (shared > 0 or len(said) <= 4))
        or shared >= max(min(len(said), 2), len(said) // 3, 1)
    )


def _spaced(words: list[str]) -> str:
    return f" {' '.join(words)} "


def _has(words: list[str], phrases: tuple[str, ...]) -> bool:
    return any(map(_spaced(words).__contains__, phrases))


def _carries_on(prompt: str, words: list[str]) -> bool:
    if len(words) > 60:
        return False
    for at, word in enumerate(words):
        # "where Codex left off", "where did we stop"; not "where did we leave the key" or "where the loop stopped".
        if (
            word in _STOPPED
            and "where" in words[max(at - 5, 0) : at]
            and not _US.isdisjoint(words[max(at - 2, 0) : at])
        ):
            if words[at + 1 : at + 2] in (
                [],
                ["off"],
                ["it"],
                ["things"],
                ["on"],
                ["with"],
                ["yesterday"],
                ["last"],
            ):
                return True
    if words[1:2] == ["where"] or words[2:3] == ["where"]:
        if _has(words[:2], _GO_ON) and not _US.isdisjoint(words[2:6]):
            return True
    if words[:1] == ["resume"] and words[-1] == "work":
        return True
    if not AGENTS.isdisjoint(words) and words[-2:] == ["take", "over"]:
        return True
    if _has(words[:8], _GO_ON) and _has(words, _FROM_THEN):
        return not _US.isdisjoint(words) or "from" in words
    if _has(words, _CARRYING_ON):
        return not _has(words, (" take over from ",)) or not AGENTS.isdisjoint(words)
    return not prompt.isascii() and any(map(prompt[:_READ].__contains__, _CARRYING_ON_UNSPACED))


def _asks_of_the_past(prompt: str, words: list[str]) -> bool:
    if _has(words, _RECALLING) or (
        not prompt.isascii() and any(map(prompt[:_READ].__contains__, _RECALLING_UNSPACED))
    ):
        return True
    if "just" in words:  # of this very conversation
        return False
    asks = "?" in prompt[-_READ:] or "?" in prompt[:_READ] or not _ASKING.isdisjoint(words[:3])
    for at, word in enumerate(words[:-1]):
        before, after = words[max(at - 4, 0) : at], words[at + 1 + (words[at + 1] == "t") :][:3]
        if word in _DID and after and after[0] in _US and (asks or not _ASKING.isdisjoint(before)):
            # "Why did you do that?" and "did you run the tests?" are put to the agent that is there.
            if (
                after[0] != "you"
                or _has(words, _EARLIER)
                or not {"decide", "choose", "pick", "ever"}.isdisjoint(after)
            ):
                return True
        if word in _US and word != "you" and words[at + 1] in _TOLD and not _ASKING.isdisjoint(before):
            if asks or not {"remind", "tell", "show", "explain", "find"}.isdisjoint(before):
                return True
    if _asks_for_a_reason(words):
        return True
    if asks and not _ASKING.isdisjoint(words[:3]) and not {"was", "were"}.isdisjoint(words[:5]):
        return words[-1] == "again" or _has(words, _EARLIER) or not _CHOSEN.isdisjoint(words)
    return _has(words, (" last time ",)) and (asks or _has(words, (" like ", " same ", " as ")))


def _asks_for_a_reason(words: list[str]) -> bool:
    """As "why do we use Postgres?" and "why Postgres and not Redis?" do; the code doesn't say why."""
    rest = words[words.index("why") + 1 :] if "why" in words[:3] else []
    if not rest or len(rest) > 20 or not _AT_WORK.isdisjoint(rest):
        return False
    if rest[0] in ("do", "are", "don", "aren"):
        return "we" in rest[1:3] and _TROUBLE.isdisjoint(rest)
    return rest[0] not in grammar.FUNCTION_WORDS and _has(rest, _RATHER)
