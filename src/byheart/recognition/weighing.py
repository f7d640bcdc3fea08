"""The decision on a mention whose words could be only words."""

from byheart.index.reader import CardRow, View
from byheart.recognition import cues, evidence, paths, usage
from byheart.recognition.evidence import Setting
from byheart.recognition.mentions import EXACT, Mention
from byheart.recognition.prompt import Prompt
from byheart.text import gist
from byheart.text.word_frequency import WORDS

NO, LIKELY, SURE = range(3)


def weigh(view: View, prompt: Prompt, mention: Mention, need: int, others: list[Mention]) -> tuple[str, int]:
    """The reason, and how sure it is that the mention is a name."""
    place = paths.around(prompt.text, mention.start, mention.end)
    if place and need > usage.UNUSUAL:
        there = project_in_path(view, prompt, mention)
        if there and any(name.entity == there.id for name in mention.names):
            return "its folder", SURE
        within_another = any(
            mention.start - len(place[0]) <= each.start < mention.start
            for each in others
            if each.end == mention.start - 1 and not paths.is_shelf(each.typed)
        )
        if not there and not within_another and paths.is_project_place(place[0]) and mention.form == EXACT:
            return "a path where projects are kept", SURE
        return ("a rare word in a path", LIKELY) if need == usage.RARE else ("an ordinary word in a path", NO)
    if need > usage.UNUSUAL and usage.is_embedded(prompt, mention):
        return "an ordinary word within a longer identifier", NO
    setting = Setting(prompt, mention)
    adjacent = (each for each in others if each.last + 1 == mention.first or each.first == mention.last + 1)
    beside = any(usage.need(prompt, each) <= usage.UNUSUAL for each in adjacent)
    signs = evidence.gather(setting, beside)
    if signs and signs[0][0] == evidence.STRONG:
        return signs[0][1], SURE
    if objection := evidence.objection(setting):
        return objection, NO
    if need == usage.UNUSUAL:
        return "an unusual name", SURE
    if not beside and evidence.is_in_longer_name(setting):
        return "part of another name", NO
    if sum(weight for weight, _ in signs) == need - 1 and _speaks_of_its_subject(view, setting):
        signs.append((evidence.SLIGHT, "with words from its description"))
    if sum(weight for weight, _ in signs) >= need:
        return ", ".join(reason for _, reason in signs), LIKELY
    return "an ordinary word, with too little to show that it is used as a name", NO


def begins_another_name(prompt: Prompt, mention: Mention) -> bool:
    """ "What is ledger-sync-mobile?" asks about something else; "the ledger-sync-retry branch" doesn't."""
    word, *rest = prompt.text[mention.end : mention.end + 80].split()
    asked_about = Setting(prompt, mention).follows(cues.ASKING)
    return prompt.english and asked_about and word[1:2].isalpha() and (not rest or not word[-1].isalnum())


def project_in_path(view: View, prompt: Prompt, mention: Mention) -> CardRow | None:
    """The known project that holds the path in which the mention stands."""
    place = paths.around(prompt.text, mention.start, mention.end)
    folder = place and paths.folder_named(place[0], mention.typed, "", view.settings.user_home, view.cwd)
    return view.project_at(folder) if folder else None


def _speaks_of_its_subject(view: View, setting: Setting) -> bool:
    if setting.determiner():
        return False
    own = {gist.term(token.key) for token in setting.mention.tokens}
    said = {
        gist.term(key)
        for key in gist.words(" ".join((*setting.before, *setting.after)))
        if WORDS[key].zipf < 4.5
    }
    return any(said & view.terms_of(name.entity) - own for name in setting.mention.names[:5])


def could_be_listed(prompt: Prompt, mention: Mention) -> bool:
    setting = Setting(prompt, mention)
    if prompt.is_pasted(mention.start) or usage.is_embedded(prompt, mention) or setting.is_verb():
        return False
    closed = setting.ends_phrase() or setting.precedes(cues.DOING) or setting.next in cues.PROJECT_NOUNS
    return not setting.determiner() and (
        closed or not prompt.english or not WORDS[mention.names[0].key].technical
    )
