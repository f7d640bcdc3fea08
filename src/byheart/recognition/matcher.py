"""Which entities a prompt is about: the one matcher behind the hook, the library and the command line."""

from byheart.cards.frame import without_frames
from byheart.index.reader import FORMER, CardRow, View
from byheart.recognition import mentions, usage
from byheart.recognition.mentions import EXACT, INFLECTED, TYPO, Mention
from byheart.recognition.pastes import pasted_ranges
from byheart.recognition.prompt import Prompt
from byheart.text.word_frequency import WORDS

_WEIGHED_WHOLE = 3000
_MOST_NAMESAKES = 5
_MOST_WEIGHED = 60  # mentions of ordinary words
_MOST_SUCCESSIONS = 20

_CONFIDENCE = {EXACT: 0.95, INFLECTED: 0.9, TYPO: 0.75}
_BY_SLIGHT_SIGNS, _PASTED, _GUESS = 0.8, 0.6, 0.5
_LINKS = (
    "and",
    "or",
    ",",
    ", and",
    ", or",
    "&",
    "vs",
    "vs.",
    "versus",
    "und",
    "et",
    "y",
    "и",
    "と",
    "和",
    "、",
)


class Match:
    """An entity, the words that brought it up, and why they were taken to mean it."""

    def __init__(self, card: CardRow, words: str, reason: str, confidence: float) -> None:
        self.card = card
        self.words = words
        self.reason = reason
        self.confidence = confidence
        self.formerly = ""

    @property
    def guess(self) -> bool:
        return self.confidence <= _GUESS


class Outcome:
    def __init__(self) -> None:
        self.matches: list[Match] = []  # best first
        self.passed_over: list[Match] = []


class _Verdict:
    def __init__(self, mention: Mention, reason: str, confidence: float = 0.0) -> None:
        self.mention, self.reason, self.confidence = mention, reason, confidence


def match(view: View, text: str) -> Outcome:
    prompt = _prompt(view, without_frames(text))
    found = [each for each in mentions.find(view, prompt) if not usage.is_accident(prompt, each)]
    if _may_have_typos(prompt, found):
        from byheart.recognition import typos

        found += typos.find(view, prompt, found)
    verdicts = _judge(view, prompt, found)
    outcome = _resolve(view, prompt, verdicts)
    if not outcome.matches and len(prompt.prose) > 3:
        from byheart.recognition.descriptions import guess

        if guessed := guess(view, prompt):
            described = Match(guessed[0], " ".join(guessed[1]), "a guess from its description", _GUESS)
            outcome.matches.append(_succeeded(view, described))
    for muted in [each for each in outcome.matches if each.card.muted]:
        outcome.matches.remove(muted)
        outcome.passed_over.append(Match(muted.card, muted.words, "the user has muted it", 0))
    recognised = {each.card.id for each in outcome.matches}
    outcome.passed_over = [each for each in outcome.passed_over if each.card.id not in recognised]
    return outcome


def _prompt(view: View, text: str) -> Prompt:
    if len(text) <= _WEIGHED_WHOLE:
        return Prompt(text, pasted_ranges(text))
    from byheart.recognition.bulk import excerpt

    head, middle, tail = excerpt(view, text)
    offset = len(head) + len(middle) + 4
    ranges = [(start + offset, end + offset) for start, end in pasted_ranges(tail)]
    return Prompt(f"{head}\n\n{middle}\n\n{tail}", [*pasted_ranges(head), (len(head), offset), *ranges])


def _may_have_typos(prompt: Prompt, found: list[Mention]) -> bool:
    return any(
        token.key.isalpha()
        and token.end - token.start > 1
        and (not WORDS[token.key].dictionary or "-" in prompt.text[max(token.start - 1, 0) : token.end + 1])
        for token in prompt.prose
        if not any(each.start <= token.start < each.end for each in found)
    )


def _judge(view: View, prompt: Prompt, found: list[Mention]) -> list[_Verdict]:
    """The longest name wins, also when it turns out to be only words."""
    verdicts: list[_Verdict] = []
    weighed = 0
    for mention in sorted(found, key=lambda each: (each.start - each.end, each.start)):
        rival = next(
            (
                each
                for each in verdicts
                if each.mention.start < mention.end and mention.start < each.mention.end
                if each.confidence or (each.mention.covers(mention) and each.mention.form == EXACT)
            ),
            None,
        )
        need = usage.need(prompt, mention)
        if rival and (rival.confidence or need > usage.DISTINCTIVE):
            verdicts.append(_Verdict(mention, "part of a longer name"))
        elif need == usage.DISTINCTIVE or prompt.is_pasted(mention.start):
            verdicts.append(_unweighed(prompt, mention, need))
        elif (weighed := weighed + 1) <= _MOST_WEIGHED:
            from byheart.recognition.weighing import weigh

            reason, strength = weigh(view, prompt, mention, need, found)
            confidence = (
                min(_CONFIDENCE[mention.form], 1 if strength > 1 else _BY_SLIGHT_SIGNS) if strength else 0
            )
            verdicts.append(_Verdict(mention, _with_form(mention, reason), confidence))
    verdicts.sort(key=lambda each: each.mention.start)
    _spread_through_lists(prompt, verdicts)
    return verdicts


def _unweighed(prompt: Prompt, mention: Mention, need: int) -> _Verdict:
    if not prompt.is_pasted(mention.start):
        if prompt.text.startswith("-", mention.end):
            from byheart.recognition.weighing import begins_another_name

            if begins_another_name(prompt, mention):
                return _Verdict(mention, "the start of a name that isn't known")
        return _Verdict(mention, _with_form(mention, "a distinctive name"), _CONFIDENCE[mention.form])
    # Capitalised words in the name's own spelling, as in "Project Alpha", are distinctive together.
    titled = (
        " " in mention.typed
        and mention.typed.istitle()
        and any(mention.typed == each.spelling for each in mention.names)
    )
    if need == usage.DISTINCTIVE or (need == usage.UNUSUAL and titled):
        return _Verdict(mention, "a distinctive name in pasted text", _PASTED)
    return _Verdict(mention, "an ordinary word in pasted text")


def _with_form(mention: Mention, reason: str) -> str:
    return {EXACT: "", INFLECTED: "with an ending; ", TYPO: "mistyped; "}[mention.form] + reason


def _spread_through_lists(prompt: Prompt, verdicts: list[_Verdict]) -> None:
    """In "compare ledger-sync and relay", the one name shows that the other is one too."""
    if len(verdicts) < 2:
        return
    standing = [each for each in verdicts if each.reason != "part of a longer name"]
    pairs = [
        (one, other)
        for one, other in zip(standing, standing[1:], strict=False)  # noqa: RUF007 - itertools is one more import
        if prompt.text[one.mention.end : other.mention.start].strip().lower() in _LINKS
        or (
            prompt.text.endswith("from ", 0, one.mention.start)
            and prompt.text[one.mention.end : other.mention.start] == " to "
        )
    ]
    for named, doubtful in (*pairs, *((other, one) for one, other in reversed(pairs))):
        if named.confidence > _PASTED and not doubtful.confidence and doubtful.mention.form == EXACT:
            from byheart.recognition.weighing import could_be_listed

            if could_be_listed(prompt, doubtful.mention):
                doubtful.reason, doubtful.confidence = "listed with another name", _BY_SLIGHT_SIGNS


def _resolve(view: View, prompt: Prompt, verdicts: list[_Verdict]) -> Outcome:
    outcome = Outcome()
    cards = (
        view.cards({name.entity for each in verdicts for name in each.mention.names[: _MOST_NAMESAKES * 10]})
        if verdicts
        else {}
    )
    matches: dict[int, Match] = {}
    passed: dict[int, Match] = {}
    for verdict in sorted(verdicts, key=lambda each: -each.confidence):
        mention = verdict.mention
        # A name outranks another entity's alias, and the successor of a name outranks both.
        role = min(name.role for name in mention.names)
        meant = [cards[name.entity] for name in mention.names if name.role == role and name.entity in cards]
        chosen = _by_folder(view, prompt, mention, meant) if verdict.confidence and meant[1:] else meant
        for card in meant:
            each = Match(card, mention.typed, verdict.reason, verdict.confidence)
            if not verdict.confidence:
                passed.setdefault(card.id, each)
            elif card not in chosen:
                passed.setdefault(card.id, Match(card, mention.typed, "a namesake fits better", 0))
            else:
                each.formerly = mention.names[0].spelling if role == FORMER else ""
                each = _succeeded(view, each)
                matches.setdefault(each.card.id, each)
    outcome.matches, outcome.passed_over = list(matches.values()), list(passed.values())
    return outcome


def _by_folder(view: View, prompt: Prompt, mention: Mention, namesakes: list[CardRow]) -> list[CardRow]:
    from byheart.recognition.weighing import project_in_path

    for there in (project_in_path(view, prompt, mention), view.here):
        if chosen := [card for card in namesakes if there and card.id == there.id]:
            return chosen
    return sorted(namesakes, key=lambda card: -card.touched)[:_MOST_NAMESAKES]


def _succeeded(view: View, found: Match) -> Match:
    successor = final_successor(view, found.card)
    if successor is not found.card:
        found.formerly, found.card = found.formerly or found.card.name, successor
    return found


def final_successor(view: View, card: CardRow) -> CardRow:
    """A former name leads to the last successor that can be seen."""
    seen = {card.id}
    while len(seen) < _MOST_SUCCESSIONS:
        successor = next((each for each in view.successors(card) if each.id not in seen), None)
        if not successor:
            break
        card = successor
        seen.add(card.id)
    return card
