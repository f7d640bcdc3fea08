"""Where a prompt has the letters of a known name, whether or not it means that name."""

from byheart.index.reader import Name, View
from byheart.recognition.prompt import Prompt
from byheart.text import endings
from byheart.text.spelling import tokenize
from byheart.text.word_frequency import WORDS

EXACT, INFLECTED, TYPO = "exact", "inflected", "typo"

_JOINERS = frozenset(
    ("", "-", "_", ".", "/", "__", "--", "::", "・", "·", "‐", "‑", "–", "－", "＿", "．", "'", "’")
)


class Mention:
    """The tokens from ``first`` to ``last``, and the names that they spell."""

    def __init__(self, prompt: Prompt, first: int, last: int, names: list[Name], form: str) -> None:
        self.tokens = prompt.tokens[first : last + 1]
        self.first, self.last = first, last
        self.start, self.end = self.tokens[0].start, self.tokens[-1].end
        self.typed = prompt.text[self.start : self.end]
        self.names = names
        self.form = form

    def covers(self, other: "Mention") -> bool:
        return self.start <= other.start and other.end <= self.end


def find(view: View, prompt: Prompt) -> list[Mention]:
    """Runs of tokens grow for as long as some name begins with them, a token for each query."""
    tokens = prompt.tokens
    spelled: list[tuple[str, int, int, str]] = []
    growing = [("", at, at - 1, EXACT) for at in range(len(tokens))]
    while growing:
        longer, ended = [], []
        for before, first, last, form in growing:
            if last + 1 < len(tokens):
                key = tokens[last + 1].key
                longer.append((before + key, first, last + 1, form))
                if not key.isascii():
                    longer += [(before + each, first, last + 1, INFLECTED) for each in endings.forms(key)]
                elif key[-1] == "s" or (not (prompt.english and WORDS[key].zipf) and key[-1] not in "+#"):
                    forms = endings.final_forms(before, key, prompt.english)
                    ended += [(each, first, last + 1, INFLECTED) for each in forms]
                elif key[-1] in "+#" and len(before + key) > 6:  # "ledger-sync++" is still ledger-sync
                    ended.append((before + key.rstrip("+#"), first, last + 1, INFLECTED))
        following = view.keys_from({run[0] for run in (*longer, *ended)})
        spelled += [run for run in (*longer, *ended) if following.get(run[0]) == run[0]]
        growing = [run for run in longer if run[0] in following]
    names = view.names({run[0] for run in spelled}) if spelled else {}
    found: dict[tuple[int, int], Mention] = {}
    # Of two readings of the same words, the exact one and then the longer one is kept.
    for key, first, last, form in sorted(spelled, key=lambda run: (run[3] != EXACT, -len(run[0]))):
        fitting = [name for name in names.get(key, ()) if hangs_together(prompt, first, last, name)]
        if fitting and (first, last) not in found:
            stemmed = all(name.stemmed for name in fitting)
            found[first, last] = Mention(prompt, first, last, fitting, INFLECTED if stemmed else form)
    return list(found.values())


def hangs_together(prompt: Prompt, first: int, last: int, name: Name) -> bool:
    """Whether what lies between the tokens can lie within a name: "tide, pool" is not TidePool."""
    for at in range(first, last):
        gap = prompt.text[prompt.tokens[at].end : prompt.tokens[at + 1].start]
        if gap in _JOINERS or (gap.isspace() and len(gap) <= 3 and gap.count("\n") <= 1):
            continue
        if not gap.strip() or gap.strip() not in name.spelling:
            return False
    return True


def joints(spelling: str) -> set[int]:
    """The places in a name's key at which its words end."""
    places, length = set(), 0
    for token in tokenize(spelling):
        length += len(token.key)
        places.add(length)
    return places
