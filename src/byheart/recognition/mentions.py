"""Where a prompt has the letters of a known name, whether or not it means that name."""

from byheart.index.reader import Name, View
from byheart.recognition.prompt import Prompt
from byheart.text import endings
from byheart.text.spelling import CLASSES, UNSPACED
from byheart.text.word_frequency import WORDS

# The forms in which a name may be mentioned.
EXACT, INFLECTED, TYPO = "exact", "inflected", "typo"

_WITHIN_A_NAME = frozenset(
    ("", "-", "_", ".", "/", "__", "--", "::", "・", "·", "‐", "‑", "–", "－", "＿", "．", "'", "’")
)
_WITHIN_AN_IDENTIFIER = ("-", "_", ".", "::", "__")
_SHORTEST_WITHIN_A_WORD = 6


class Mention:
    """The tokens from ``first`` to ``last``, and the names that they spell."""

    def __init__(self, prompt: Prompt, first: int, last: int, names: list[Name], form: str) -> None:
        self.prompt = prompt
        self.first = first
        self.last = last
        self.tokens = prompt.tokens[first : last + 1]
        self.keys = [token.key for token in self.tokens]
        self.start = self.tokens[0].start
        self.end = self.tokens[-1].end
        self.typed = prompt.text[self.start : self.end]
        self.names = names
        self.name = names[0]  # the likeliest
        self.form = form

    def covers(self, other: "Mention") -> bool:
        return self.start <= other.start and other.end <= self.end

    def overlaps(self, other: "Mention") -> bool:
        return self.start < other.end and other.start < self.end

    def is_next_to(self, other: "Mention") -> bool:
        return other.last + 1 == self.first or self.last + 1 == other.first

    def is_pasted(self) -> bool:
        return self.prompt.is_pasted(self.start)

    def is_as_spelled(self) -> bool:
        """Whether it was typed just as one of its names is written."""
        return any(self.typed == name.spelling for name in self.names)

    def is_within_a_word(self) -> bool:
        """Whether it is only a part of a word in camelCase, or of one with digits."""
        tokens = self.prompt.tokens
        return tokens[self.first].joined or (self.last + 1 < len(tokens) and tokens[self.last + 1].joined)

    def is_within_an_identifier(self) -> bool:
        """Whether it is only a part of a longer identifier or of a file's name."""
        if self.is_within_a_word():
            return True
        prompt = self.prompt
        if self.first > 0 and _gap_after(prompt, self.first - 1) in _WITHIN_AN_IDENTIFIER:
            return True
        return self.last + 1 < len(prompt.tokens) and _gap_after(prompt, self.last) in _WITHIN_AN_IDENTIFIER


class _Run:
    """The tokens from ``first`` to ``last``, read as one key."""

    __slots__ = ("first", "form", "key", "last")

    def __init__(self, key: str, first: int, last: int, form: str) -> None:
        self.key = key
        self.first = first
        self.last = last
        self.form = form


def find(view: View, prompt: Prompt) -> list[Mention]:
    """The mentions of known names, exact or with an ending."""
    runs = _runs_that_spell_a_key(view, prompt)
    if not runs:
        return []
    names = view.names({run.key for run in runs})
    # Of two readings of the same words, the exact one and then the longer one is kept.
    runs.sort(key=lambda run: (run.form != EXACT, -len(run.key)))
    found: dict[tuple[int, int], Mention] = {}
    for run in runs:
        first, last = run.first, run.last
        fitting = [name for name in names.get(run.key, ()) if hangs_together(prompt, first, last, name)]
        if fitting and (first, last) not in found:
            form = INFLECTED if all(name.stemmed for name in fitting) else run.form
            found[first, last] = Mention(prompt, first, last, fitting, form)
    return [mention for mention in found.values() if not _is_accident(mention)]


def _runs_that_spell_a_key(view: View, prompt: Prompt) -> list[_Run]:
    """Grow a run from every token, for as long as some key begins with it. Each step is one query."""
    tokens = prompt.tokens
    spelling: list[_Run] = []
    growing = [_Run("", at, at - 1, EXACT) for at in range(len(tokens))]
    while growing:
        longer: list[_Run] = []
        finished: list[_Run] = []  # with an ending that only a name's last word can have
        for run in growing:
            last = run.last + 1
            if last == len(tokens):
                continue
            word = tokens[last].key
            longer.append(_Run(run.key + word, run.first, last, run.form))
            if word.isascii():
                for key in _without_final_ending(run.key, word, prompt.english):
                    finished.append(_Run(key, run.first, last, INFLECTED))
            else:
                for form in endings.forms(word):
                    longer.append(_Run(run.key + form, run.first, last, INFLECTED))
        candidates = longer + finished
        first_keys = view.keys_from({run.key for run in candidates})
        spelling += [run for run in candidates if first_keys.get(run.key) == run.key]
        growing = [run for run in longer if run.key in first_keys]
    return spelling


def _without_final_ending(before: str, word: str, english: bool) -> list[str]:
    """The keys that ``before + word`` may be, if ``word`` ends a name and has an ending."""
    if word[-1] in "+#":  # "ledger-sync++" is still ledger-sync
        return [before + word.rstrip("+#")] if len(before + word) > 6 else []
    if english and word[-1] != "s" and WORDS[word].zipf:
        return []
    return endings.final_forms(before, word, english)


def hangs_together(prompt: Prompt, first: int, last: int, name: Name) -> bool:
    """Whether what lies between the tokens can lie within a name: "tide, pool" is not TidePool."""
    for at in range(first, last):
        gap = _gap_after(prompt, at)
        if gap.isspace():
            if len(gap) > 3 or gap.count("\n") > 1:
                return False
        elif gap not in _WITHIN_A_NAME and gap.strip() not in name.spelling:
            return False
    return True


def _gap_after(prompt: Prompt, at: int) -> str:
    """What lies between a token and the next."""
    return prompt.text[prompt.tokens[at].end : prompt.tokens[at + 1].start]


def _is_accident(mention: Mention) -> bool:
    """Whether the letters only happen to stand together, inside other words."""
    text, typed = mention.prompt.text, mention.typed
    if UNSPACED in (CLASSES[typed[0]], CLASSES[typed[-1]]):
        from byheart.recognition import unspaced  # few prompts need it

        return unspaced.is_part_of_a_word(text, mention.start, mention.end)
    if mention.is_within_a_word():
        return len(mention.name.key) < _SHORTEST_WITHIN_A_WORD or " " in typed
    after = text[mention.end : mention.end + 3].replace("’", "'")
    if after.rstrip(" .,") == "'t":  # "don" is not in "don't"
        return True
    # "Tax Return 2025" is not in "Tax Return 2025.1".
    return typed[-1].isdigit() and after.startswith(".") and after[1:2].isdigit()
