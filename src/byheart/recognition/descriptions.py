"""A project that the user describes because its name escapes them."""

from byheart.index.reader import CardRow, View
from byheart.recognition.prompt import Prompt
from byheart.text import gist, grammar
from byheart.text.word_frequency import WORDS

_THINGS = frozenset(
    """thing thingy one project repo repository tool app script bot service library lib site website cli program
    prototype experiment plugin extension dashboard game codebase utility daemon job package hack projects repos""".split()
)
_MADE = frozenset("built wrote made started hacked created did had worked were was set threw put".split())
_RECALLING = (
    *(
        " called ",
        " name of ",
        " its name ",
        " the name ",
        " where is ",
        " where s ",
        " where did ",
        " where does ",
    ),
    *(
        " what was ",
        " what s ",
        " what is ",
        " which ",
        " remember ",
        " remind ",
        " forgot ",
        " forget ",
        " recall ",
    ),
    *(
        " status of ",
        " state of ",
        " happened to ",
        " how is ",
        " how s ",
        " back to ",
        " pick up ",
        " did i call ",
    ),
    *(
        " where was ",
        " where were ",
        " where are ",
        " did we call ",
        " find ",
        " open ",
        " pull up ",
        " you know ",
    ),
    *(" escapes me ", " whatever ", " where d ", " remind me "),
)
# Words of the asking, which say nothing of the thing.
_FRAMING = frozenset(
    """call called name named remember remind forgot forget recall know tell status state happened back pick
    find open pull live lives lived leave left stop stopped year month week summer spring winter autumn fall
    little small old working work get got going look stand ve ll re don didn wasn think something folder
    once wrote building making writing escapes together weekend earlier mine ours help wanted want need stuff keeps keep uses using thing things""".split()
)
_VAGUE = ("thing", "thingy", "one")
_OPENERS = frozenset(("that", "my", "our", "the", "which", "what", "a", "an", "some", "something"))
_ONCE_HAD = (
    "didn t i",
    "didn t we",
    "don t i have",
    "don t we have",
    "i had a",
    "we had a",
    "i once",
    "we once",
    "did i ever",
    "did we ever",
    "i remember",
)
_NAME_WANTED = (" name of ", " did i call ", " did we call ", " did i name ", " did we name ")
_WHEREABOUTS = (
    " where is ",
    " where s ",
    " what was ",
    " happened to ",
    " status of ",
    " remind me about ",
    " remember ",
)
_MOST_TERMS = 12
_MOST_CANDIDATES = 200
_LEAST_FIT = 3.5
_LEAST_SHARE = 0.4
_LEAD = 1.5


def guess(view: View, prompt: Prompt) -> tuple[CardRow, list[str]] | None:
    """The one entity that clearly fits, with the words that it shares with the prompt."""
    keys = [token.key for token in prompt.prose[:80]]
    start = _recalls_own_work(keys)
    if start < 0:
        return None
    spoken = prompt.prose[start:][:30]
    sentence = prompt.text[spoken[0].start : spoken[-1].end]
    sentence = sentence[
        : min((at for end in ("? ", ". ", "\n") if (at := sentence.find(end, 25)) > 0), default=len(sentence))
    ]
    said = [
        key for key in gist.words(sentence) if key not in _FRAMING and key not in _MADE and key not in _THINGS
    ]
    terms = {gist.term(key): key for key in said[:_MOST_TERMS]}
    weights = {term: min(max(6.5 - (WORDS[key].zipf or 3), 1), 3.5) for term, key in terms.items()}
    candidates = view.described_by(list(terms), min(len(terms), 2), _MOST_CANDIDATES) if terms else []
    if len(terms) == 2 and not candidates:
        candidates = view.described_by(list(terms), 1, _MOST_CANDIDATES)
    fits = sorted(
        ((sum(weights[term] for term in shared), entity, shared) for entity, shared in candidates),
        reverse=True,
    )
    if not fits or len(fits) == _MOST_CANDIDATES:
        return None
    fit, entity, shared = fits[0]
    least = _LEAST_FIT if len(terms) > 1 else 2.5
    if fit < least or (fit < _LEAST_SHARE * sum(weights.values()) and len(shared) < 3):
        return None
    if fits[1:] and fits[1][0] * _LEAD > fit:
        return None
    return view.cards([entity])[entity], [key for term, key in terms.items() if term in shared]


def _recalls_own_work(keys: list[str]) -> int:
    """The word at which the user begins to describe something of their own; -1 if they don't."""
    return next((at for at, key in enumerate(keys) if key in _OPENERS and _opens_description(keys, at)), -1)


def _opens_description(keys: list[str], at: int) -> bool:
    opener, phrase = keys[at], keys[at + 1 : at + 11]
    before = f" {' '.join(keys[:at])} "
    if opener in ("a", "an", "some", "something"):
        return any(f" {cue} " in f"{before}{opener} " for cue in _ONCE_HAD)
    thing = next((place for place, word in enumerate(phrase[:6]) if word in _THINGS), -1)
    noun, rest = (phrase[thing], phrase[thing + 1 :]) if thing >= 0 else ("", [])
    if opener in ("which", "what"):
        # "which of my projects" and "which repo was it", but not "which library should I use".
        mine = not {"my", "our", "mine"}.isdisjoint(phrase[: thing + 3])
        return 0 <= thing <= 2 and (mine or (noun in ("project", "repo", "one") and "should" not in phrase))
    if (
        opener == "that"
        and at
        and not (keys[at - 1] in grammar.FUNCTION_WORDS or before.endswith(_RECALLING) or keys[at - 1] == "s")
    ):
        return False  # "the tool that ..."
    recalling = any(cue in f" {' '.join(keys)} " for cue in _RECALLING)
    made = any(
        word in ("i", "we") and not _MADE.isdisjoint(phrase[place + 1 : place + 3])
        for place, word in enumerate(phrase)
        if place
    )
    qualified = rest[:1] in (["that"], ["which"], ["where"])
    if opener == "the":
        return (
            before.endswith(_NAME_WANTED[1:])
            or (made and (recalling or noun in _VAGUE))
            or (recalling and qualified and noun in (*_VAGUE, "project", "repo"))
        )
    if before.endswith(_NAME_WANTED) or (
        recalling and not {"called", "named", "again"}.isdisjoint(phrase[:7])
    ):
        return True
    if opener == "that":
        return (
            (made and phrase[0] not in grammar.FUNCTION_WORDS)
            or noun in _VAGUE
            or bool(noun and (recalling or qualified or rest[:2] == ["of", "mine"]))
        )
    return recalling and bool(noun or before.endswith(_WHEREABOUTS))
