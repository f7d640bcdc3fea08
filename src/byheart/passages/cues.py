"""What a prompt is looked up by: its words, the files that it names, and the errors in it."""

from byheart.text import grammar, terms, words
from byheart.text.budget import ends
from byheart.text.word_frequency import WORDS

_READ = 700  # characters at each end of a long prompt
_ASKED_WITHIN = 240
_MOST_WORDS = 20
_MOST_ERROR_MARKS = 120
_LONGEST_SUFFIX = 5
_UNSPACED_ZIPF = 3.5  # the table knows only words that are written apart
_SINGLE_CHARACTER_ZIPF = 6.0  # most are the stems of everyday verbs
_ROUTINE_ZIPF = 7.0
_REPLYING = frozenset(
    "ok,okay,yes,yeah,no,great,also,so,and,but,now,let's,lets,can we,could we,should we".split(",")
)
_QUESTION_WORDS = grammar.QUESTION_WORDS | {"which"}
_UNSPACED_QUESTION_WORDS = (
    "なぜ なんで どう どこ なに 何 理由 教えて 方法 什么 怎么 왜 어떻 뭐 무슨 어디 이유 알려 방법".split()
)
_ANY_PROJECTS_FOLDERS = ("src", "lib", "pkg", "cmd", "bin")
_AROUND_A_PATH = "`'\"()[]<>,:;?!@"


class Cue:
    """A word of a prompt."""

    def __init__(self, term: str, parts: list[str], zipf: float, marks: "list[str] | None" = None) -> None:
        self.term = term
        self.parts = parts
        self.zipf = zipf  # how common it is in the language
        self.is_unspaced = term[0] >= "\u3040"
        self.marks = marks or []  # if it is a file's name


class Cues:
    """``ignored`` are the words that only name the project."""

    def __init__(self, prompt: str, ignored: str = "") -> None:
        text = ends(prompt, _READ)
        found: dict[str, Cue] = {}
        for chunk in text.split():
            for cue in _cues_of(chunk):
                found.setdefault(cue.term, cue)
        for term in words.terms_of(ignored):
            found.pop(term, None)
        self.asking = _asking(text)
        opening = [word.lower() for word in terms.words(text[:40])[:2]]
        self.is_a_reply = not _REPLYING.isdisjoint((*opening[:1], " ".join(opening)))
        for term in words.ROUTINE.intersection(found):
            found[term].zipf = _ROUTINE_ZIPF
        self.count = len(found)
        self.subject_count = len(found.keys() - words.ROUTINE)
        self.words = sorted(found.values(), key=lambda cue: cue.zipf)[:_MOST_WORDS]
        self.errors = _error_marks(text) if "\n" in text.strip() or ": " in text else []


def _asking(text: str) -> float:
    """From 0 to 1.5: how much a prompt looks like a question."""
    if len(text) > _READ:  # a plan or a paste, in which a question stands at one end if there is any
        return 1.0 if "?" in text[:_ASKED_WITHIN] + text[-_ASKED_WITHIN:] else 0
    opening = [word.lower() for word in terms.words(text[:_ASKED_WITHIN])]
    has_word = not _QUESTION_WORDS.isdisjoint(opening)
    if not text.isascii():
        has_word = has_word or any(map(text.__contains__, _UNSPACED_QUESTION_WORDS))
    return has_word + any(map(text.__contains__, "?？؟")) / 2


def _cues_of(chunk: str) -> list[Cue]:
    """Of a path, only the file's name counts: its folders are those of many."""
    path = _path_in(chunk)
    if not path:
        return [
            _cue(word, spelled)
            for spelled in terms.words(chunk)
            for word in words.words_of(spelled)
            if not word[0].isdigit()
        ]
    *folders, name = path.replace("\\", "/").split("/")
    named = _cues_of(name.rpartition(".")[0].replace(".", "-"))[:1]
    for cue in named:
        cue.marks = words.file_marks(path)[-1:]
    if named and named[0].zipf > _UNSPACED_ZIPF:  # a name like "index" says little
        named += [
            cue
            for folder in folders[-2:]
            if folder not in _ANY_PROJECTS_FOLDERS
            for cue in _cues_of(folder.replace(".", "-"))
        ]
    return named + [cue for rest in chunk.split(path) for cue in _cues_of(rest)]


def _cue(word: words.Word, spelled: str) -> Cue:
    term, parts = word
    if term[0] >= "\u3040":
        return Cue(term, parts, _UNSPACED_ZIPF if len(term) > 1 else _SINGLE_CHARACTER_ZIPF)
    return Cue(term, parts, WORDS[spelled.lower()].zipf)


def _path_in(chunk: str) -> str:
    """The path of a file, such as ``src/app.py:12``, in a run of characters that may go on in Japanese."""
    if "." not in chunk or "://" in chunk:
        return ""
    in_ascii = max(chunk.encode("ascii", "replace").decode().split("?"), key=len)
    path = in_ascii.strip(_AROUND_A_PATH).partition(":")[0].rstrip(".")
    name, _, suffix = path.rpartition(".")
    is_a_file = len(name) > 1 and suffix.isalpha() and suffix.islower() and len(suffix) <= _LONGEST_SUFFIX
    return path if is_a_file else ""


def _error_marks(text: str) -> list[str]:
    marks = [mark for line in text.split("\n") for mark in words.error_marks(line[:300])]
    return list(dict.fromkeys(marks))[:_MOST_ERROR_MARKS]
