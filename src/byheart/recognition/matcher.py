"""Which entities a prompt is about: the one matcher behind the hook, the library and the command line.

It finds the mentions of known names, gives each a verdict, and looks up the entities of those that pass. The
modules that only some prompts need are imported where they are used, since the hook pays for each.
"""

from byheart.cards.frame import without_frames
from byheart.index.reader import FORMER, CardRow, View
from byheart.recognition import mentions
from byheart.recognition.mentions import EXACT, INFLECTED, TYPO, Mention
from byheart.recognition.ordinariness import DISTINCTIVE, UNUSUAL, ordinariness_of
from byheart.recognition.prompt import Prompt, pasted_parts
from byheart.text.word_frequency import WORDS

_LONGEST_WEIGHED_WHOLE = 3000  # characters
_MOST_WEIGHED = 60  # mentions of ordinary words
_MOST_NAMESAKES = 5
_MOST_NAMESAKES_CONSIDERED = 50
_MOST_SUCCESSIONS = 20
_FEWEST_WORDS_OF_A_DESCRIPTION = 4

# Confidences.
_BY_FORM = {EXACT: 0.95, INFLECTED: 0.9, TYPO: 0.75}
_BY_SLIGHT_SIGNS = 0.8
_PASTED = 0.6
_GUESS = 0.5

_REASON_BY_FORM = {EXACT: "", INFLECTED: "with an ending; ", TYPO: "mistyped; "}
_PART_OF_A_LONGER_NAME = "part of a longer name"
_BETWEEN_ITEMS = frozenset("and|or|,|, and|, or|&|vs|vs.|versus|und|et|y|и|と|和|、".split("|"))


class Match:
    """An entity, the words that brought it up, and why they were taken to mean it."""

    def __init__(self, card: CardRow, words: str, reason: str, confidence: float) -> None:
        self.card = card
        self.words = words
        self.reason = reason
        self.confidence = confidence
        self.formerly = ""  # the name that was used, if the entity has succeeded it

    @property
    def guess(self) -> bool:
        return self.confidence <= _GUESS


class Outcome:
    """The entities that a prompt is about, and those whose names it has without meaning them."""

    def __init__(self, matches: list[Match], passed_over: list[Match]) -> None:
        self.matches = matches  # best first
        self.passed_over = passed_over


class _Verdict:
    """Whether a mention is meant as a name. With no confidence, it isn't."""

    def __init__(self, mention: Mention, reason: str, confidence: float = 0.0) -> None:
        self.mention = mention
        self.reason = reason
        self.confidence = confidence


def match(view: View, text: str) -> Outcome:
    """Find the entities that ``text`` names, or else the one that it describes."""
    prompt = _read_prompt(view, without_frames(text))
    found = mentions.find(view, prompt)
    if _may_have_typos(prompt, found):
        from byheart.recognition import typos

        found += typos.find(view, prompt, found)
    verdicts = _judge(view, found)
    _spread_through_lists(verdicts)
    outcome = _look_up_entities(view, verdicts)
    if not outcome.matches:
        outcome.matches = _guess_from_description(view, prompt)
    return _without_muted(outcome)


def _read_prompt(view: View, text: str) -> Prompt:
    if len(text) <= _LONGEST_WEIGHED_WHOLE:
        return Prompt(text, pasted_parts(text))
    from byheart.recognition import long_prompts

    return long_prompts.shortened(view, text)


def _may_have_typos(prompt: Prompt, found: list[Mention]) -> bool:
    """Whether a word outside the mentions is in no dictionary, or has a hyphen beside it."""
    for token in prompt.prose:
        if not token.key.isalpha() or token.end - token.start < 2:
            continue
        if any(mention.start <= token.start < mention.end for mention in found):
            continue
        if not WORDS[token.key].dictionary or "-" in prompt.with_its_neighbours(token):
            return True
    return False


def _judge(view: View, found: list[Mention]) -> list[_Verdict]:
    """Give the mentions their verdicts, in the order of the prompt."""
    verdicts: list[_Verdict] = []
    weighed = 0
    longest_first = sorted(found, key=lambda mention: (mention.start - mention.end, mention.start))
    for mention in longest_first:
        ordinariness = ordinariness_of(mention)
        if _yields_to_a_longer_name(mention, ordinariness, verdicts):
            verdicts.append(_Verdict(mention, _PART_OF_A_LONGER_NAME))
        elif mention.is_pasted():
            verdicts.append(_judge_pasted(mention, ordinariness))
        elif ordinariness == DISTINCTIVE:
            verdicts.append(_judge_distinctive(mention))
        elif weighed < _MOST_WEIGHED:
            weighed += 1
            verdicts.append(_judge_ordinary(view, mention, ordinariness, found))
    return sorted(verdicts, key=lambda verdict: verdict.mention.start)


def _yields_to_a_longer_name(mention: Mention, ordinariness: int, longer: list[_Verdict]) -> bool:
    """The longest name wins. Over an ordinary word, it wins even when it turns out to be only words."""
    for verdict in longer:
        rival = verdict.mention
        if not rival.overlaps(mention):
            continue
        if verdict.confidence:
            return True
        if rival.covers(mention) and rival.form == EXACT:
            return ordinariness != DISTINCTIVE
    return False


def _judge_pasted(mention: Mention, ordinariness: int) -> _Verdict:
    # Capitalised words in the name's own spelling, as in "Project Alpha", are distinctive together.
    is_title = " " in mention.typed and mention.typed.istitle() and mention.is_as_spelled()
    if ordinariness == DISTINCTIVE or (ordinariness == UNUSUAL and is_title):
        return _Verdict(mention, "a distinctive name in pasted text", _PASTED)
    return _Verdict(mention, "an ordinary word in pasted text")


def _judge_distinctive(mention: Mention) -> _Verdict:
    if mention.prompt.text.startswith("-", mention.end):
        from byheart.recognition import weighing

        if weighing.begins_another_name(mention):
            return _Verdict(mention, "the start of a name that isn't known")
    return _Verdict(mention, _REASON_BY_FORM[mention.form] + "a distinctive name", _BY_FORM[mention.form])


def _judge_ordinary(view: View, mention: Mention, ordinariness: int, found: list[Mention]) -> _Verdict:
    from byheart.recognition import weighing

    finding = weighing.weigh(view, mention, ordinariness, found)
    confidence = _BY_FORM[mention.form]
    if finding.certainty == weighing.NO:
        confidence = 0
    elif finding.certainty == weighing.LIKELY:
        confidence = min(confidence, _BY_SLIGHT_SIGNS)
    return _Verdict(mention, _REASON_BY_FORM[mention.form] + finding.reason, confidence)


def _spread_through_lists(verdicts: list[_Verdict]) -> None:
    """Let a name vouch for its neighbours in a list, as in "compare ledger-sync and relay"."""
    standing = [verdict for verdict in verdicts if verdict.reason != _PART_OF_A_LONGER_NAME]
    linked = [
        at for at in range(1, len(standing)) if _are_listed(standing[at - 1].mention, standing[at].mention)
    ]
    for at in linked:
        _vouch(standing[at - 1], standing[at])
    for at in reversed(linked):
        _vouch(standing[at], standing[at - 1])


def _are_listed(earlier: Mention, later: Mention) -> bool:
    text = earlier.prompt.text
    between = text[earlier.end : later.start]
    if between == " to ":
        return text.endswith("from ", 0, earlier.start)
    return between.strip().lower() in _BETWEEN_ITEMS


def _vouch(named: _Verdict, doubtful: _Verdict) -> None:
    if named.confidence <= _PASTED or doubtful.confidence or doubtful.mention.form != EXACT:
        return
    from byheart.recognition import weighing

    if weighing.could_be_listed(doubtful.mention):
        doubtful.reason = "listed with another name"
        doubtful.confidence = _BY_SLIGHT_SIGNS


def _look_up_entities(view: View, verdicts: list[_Verdict]) -> Outcome:
    """Turn verdicts on words into matches of entities, each entity once."""
    if not verdicts:
        return Outcome([], [])
    cards = view.cards(
        {name.entity for verdict in verdicts for name in verdict.mention.names[:_MOST_NAMESAKES_CONSIDERED]}
    )
    matches: dict[int, Match] = {}
    passed_over: dict[int, Match] = {}
    for verdict in sorted(verdicts, key=lambda verdict: -verdict.confidence):
        mention = verdict.mention
        # A name outranks another entity's alias, and the successor of a name outranks both.
        role = min(name.role for name in mention.names)
        bearers = [cards[name.entity] for name in mention.names if name.role == role and name.entity in cards]
        meant = _likeliest_namesakes(view, mention, bearers) if verdict.confidence else []
        for card in bearers:
            found = Match(card, mention.typed, verdict.reason, verdict.confidence)
            if card in meant:
                if role == FORMER:
                    found.formerly = mention.name.spelling
                _follow_succession(view, found)
                matches.setdefault(found.card.id, found)
            elif verdict.confidence:
                passed_over.setdefault(card.id, Match(card, mention.typed, "a namesake fits better", 0))
            else:
                passed_over.setdefault(card.id, found)
    return Outcome(list(matches.values()), list(passed_over.values()))


def _likeliest_namesakes(view: View, mention: Mention, namesakes: list[CardRow]) -> list[CardRow]:
    """The one whose path the mention is in, or else the one in this folder, or else the latest few."""
    if len(namesakes) < 2:
        return namesakes
    from byheart.recognition import paths

    for project in (paths.project_around(view, mention), view.here):
        chosen = [card for card in namesakes if project and card.id == project.id]
        if chosen:
            return chosen
    return sorted(namesakes, key=lambda card: -card.touched)[:_MOST_NAMESAKES]


def _guess_from_description(view: View, prompt: Prompt) -> list[Match]:
    if len(prompt.prose) < _FEWEST_WORDS_OF_A_DESCRIPTION:
        return []
    from byheart.recognition import descriptions

    guess = descriptions.guess(view, prompt)
    if not guess:
        return []
    described = Match(guess.card, " ".join(guess.words), "a guess from its description", _GUESS)
    _follow_succession(view, described)
    return [described]


def _without_muted(outcome: Outcome) -> Outcome:
    """Pass over what the user has muted. Nothing that is recognised is passed over as well."""
    matches = [found for found in outcome.matches if not found.card.muted]
    muted = [
        Match(found.card, found.words, "the user has muted it", 0)
        for found in outcome.matches
        if found.card.muted
    ]
    recognised = {found.card.id for found in matches}
    passed_over = [found for found in outcome.passed_over + muted if found.card.id not in recognised]
    return Outcome(matches, passed_over)


def _follow_succession(view: View, found: Match) -> None:
    """Point a match at the successor of its entity, if that has one."""
    successor = final_successor(view, found.card)
    if successor is not found.card:
        found.formerly = found.formerly or found.card.name
        found.card = successor


def final_successor(view: View, card: CardRow) -> CardRow:
    """The last of an entity's successors that can be seen; the entity itself if it has none."""
    seen = {card.id}
    while len(seen) < _MOST_SUCCESSIONS:
        successors = [successor for successor in view.successors(card) if successor.id not in seen]
        if not successors:
            break
        card = successors[0]
        seen.add(card.id)
    return card
