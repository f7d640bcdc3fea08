"""Deciding whether a mention is a name, when its words could be only words."""

from byheart.index.reader import View
from byheart.recognition import cues, evidence, paths
from byheart.recognition.evidence import SLIGHT, STRONG, Sentence, Sign
from byheart.recognition.mentions import EXACT, Mention
from byheart.recognition.ordinariness import RARE, UNUSUAL, ordinariness_of
from byheart.text import gist
from byheart.text.word_frequency import WORDS

# How certain it is that a mention is a name.
NO, LIKELY, SURE = range(3)

_MOST_NAMESAKES = 5
_TOO_COMMON_TO_TELL = 4.5  # on the Zipf scale


class Finding:
    """How certain it is that a mention is a name, and why."""

    def __init__(self, certainty: int, reason: str) -> None:
        self.certainty = certainty
        self.reason = reason


def weigh(view: View, mention: Mention, ordinariness: int, others: list[Mention]) -> Finding:
    """Weigh the evidence for a mention against its ordinariness. ``others`` are all the prompt's mentions."""
    if ordinariness > UNUSUAL:
        path_before = paths.path_before(mention)
        if path_before is not None:
            return _weigh_in_path(view, mention, ordinariness, path_before, others)
        if mention.is_within_an_identifier():
            return Finding(NO, "an ordinary word within a longer identifier")
    beside_a_name = any(other.is_next_to(mention) and ordinariness_of(other) <= UNUSUAL for other in others)
    return _weigh_in_sentence(view, Sentence(mention), ordinariness, beside_a_name)


def _weigh_in_path(
    view: View, mention: Mention, ordinariness: int, path_before: str, others: list[Mention]
) -> Finding:
    project = paths.project_around(view, mention)
    if project and any(name.entity == project.id for name in mention.names):
        return Finding(SURE, "its folder")
    if not project and mention.form == EXACT and paths.leads_to_a_project(path_before):
        if not _is_below_another_name(mention, path_before, others):
            return Finding(SURE, "a path where projects are kept")
    if ordinariness == RARE:
        return Finding(LIKELY, "a rare word in a path")
    return Finding(NO, "an ordinary word in a path")


def _is_below_another_name(mention: Mention, path_before: str, others: list[Mention]) -> bool:
    """Whether the folder above the mention has a known name, so that this is likely a part of that project."""
    path_start = mention.start - len(path_before)
    return any(
        other.start >= path_start
        and other.end + 1 == mention.start
        and not paths.is_project_parent(other.typed)
        for other in others
    )


def _weigh_in_sentence(view: View, sentence: Sentence, ordinariness: int, beside_a_name: bool) -> Finding:
    signs = evidence.signs_of_a_name(sentence, beside_a_name)
    if signs and signs[0].weight == STRONG:
        return Finding(SURE, signs[0].reason)
    objection = evidence.objection(sentence)
    if objection:
        return Finding(NO, objection)
    if ordinariness == UNUSUAL:
        return Finding(SURE, "an unusual name")
    if not beside_a_name and evidence.is_in_longer_name(sentence):
        return Finding(NO, "part of another name")
    missing = ordinariness - sum(sign.weight for sign in signs)
    if missing == SLIGHT and _speaks_of_its_subject(view, sentence):
        signs.append(Sign(SLIGHT, "with words from its description"))
    elif missing > 0:
        return Finding(NO, "an ordinary word, with too little to show that it is used as a name")
    return Finding(LIKELY, ", ".join(sign.reason for sign in signs))


def _speaks_of_its_subject(view: View, sentence: Sentence) -> bool:
    """Whether the rest of the sentence has a telling word from the entity's description."""
    if sentence.determiner:
        return False
    mention = sentence.mention
    keys = gist.words(" ".join(sentence.before + sentence.after))
    said = {gist.term(key) for key in keys if WORDS[key].zipf < _TOO_COMMON_TO_TELL}
    said -= {gist.term(key) for key in mention.keys}
    return any(said & view.terms_of(name.entity) for name in mention.names[:_MOST_NAMESAKES])


def begins_another_name(mention: Mention) -> bool:
    """Whether a name with a hyphen after it only begins what is asked about.

    "What is ledger-sync-mobile?" asks about something else; "the ledger-sync-retry branch" doesn't.
    """
    prompt = mention.prompt
    if not prompt.english or not Sentence(mention).follows(cues.ASKING):
        return False
    words = prompt.text[mention.end : mention.end + 80].split()
    rest_of_name = words[0].removeprefix("-")
    ends_question = len(words) == 1 or not rest_of_name[-1:].isalnum()
    return rest_of_name[:1].isalpha() and ends_question


def could_be_listed(mention: Mention) -> bool:
    """Whether an ordinary word stands as a name in a list would."""
    if mention.is_pasted() or mention.is_within_an_identifier():
        return False
    sentence = Sentence(mention)
    if sentence.is_verb() or sentence.determiner:
        return False
    if sentence.ends_phrase() or sentence.precedes(cues.DOING) or sentence.next in cues.PROJECT_NOUNS:
        return True
    return not mention.prompt.english or not WORDS[mention.name.key].technical
