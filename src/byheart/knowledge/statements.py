"""What a conversation says about what its project is, for when the folder can't."""

import re
from collections.abc import Iterator

from byheart import folders
from byheart.text.prose import plain, sentences
from byheart.text.spelling import name_key

THIS_PROJECT = ""  # the subject of "this repo is a ..."

_SCANNED_CHARACTERS = 4000
_IS_A = r" is (?:an?|my|our) "
_THIS = r"(?i)\bthis (?:project|repo|repository|codebase|app|library|package)$"
_BUILDING = (
    r"(?i)\b(?:(?:i am|i'm|we are|we're) (?:building|making|writing|creating|developing)|this is) an? "
)
_NOT_ABOUT_THE_PROJECT = r"(?i)this is an? (?:test|bug)"
_CLAUSE_BEGINS = r"(?i)(?:^|[.:!?,*>-]|\bthat|\bactually|\bno|\bso)\s*$"
_PRINTS_A_FILE = r"^(?:cat|head(?: -n)?(?: -?\d+)?|sed -n '?1,\d+p'?) "
_README = r"(?i)readme(?:\.\w+)?"
_LINE_NUMBER = r"(?m)^ *\d+[\t→]"
_STARTS_AFTER_LINE_ONE = r"\s*(?!1\D)\d+[\t→]"


def find(text: str, folder: str, opening: bool) -> Iterator[tuple[str, str]]:
    """Find sentences like "ledger-sync is a ...". Yields each subject's name key, with the sentence.

    Which part of ``folder`` names the project isn't known yet, so any part may be the subject.
    In a conversation's ``opening`` request, "I'm building a ..." counts too.
    """
    text = text[:_SCANNED_CHARACTERS]
    if opening:
        sentence = _what_is_being_built(text)
        if sentence:
            yield THIS_PROJECT, sentence
    if " is " not in text:
        return
    for verb in re.finditer(_IS_A, text):
        line_start = text.rfind("\n", 0, verb.start()) + 1
        start = max(line_start, verb.start() - 80)
        for subject, offset in _possible_subjects(text[start : verb.start()], folder):
            # "the tests in ledger-sync are ..." is not about ledger-sync.
            if re.search(_CLAUSE_BEGINS, text[start : start + offset]):
                sentence = _sentence(text, start + offset)
                if sentence:
                    yield subject, sentence
                break


def _what_is_being_built(request: str) -> str:
    found = re.search(_BUILDING, request[:200])
    if not found:
        return ""
    sentence = _sentence(request, found.start())
    return "" if re.match(_NOT_ABOUT_THE_PROJECT, sentence) else sentence


def _possible_subjects(before_verb: str, folder: str) -> Iterator[tuple[str, int]]:
    """The ways in which the last words name the project: a name key, and where those words start."""
    this = re.search(_THIS, before_verb)
    if this:
        yield THIS_PROJECT, this.start()
        return
    folder_keys = {name_key(part) for part in folder.split("/")[2:]} - {""}
    for word in list(re.finditer(r"\S+", before_verb))[-3:]:
        key = name_key(before_verb[word.start() :])
        if key in folder_keys:
            yield key, word.start()


def _sentence(text: str, start: int) -> str:
    """The sentence at ``start``; empty if it is too short to say much, or a question."""
    line = text[start : start + 400].partition("\n")[0]
    sentence = next(iter(sentences(plain(line))), "")
    if len(sentence.split()) < 6 or sentence.endswith("?"):
        return ""
    return sentence


def readme_shown(call: str, output: str, folder: str) -> str:
    """The start of the folder's README, if this tool call displayed it."""
    if not output or len(call) >= 500 or "readme" not in call.lower():
        return ""
    path = re.sub(_PRINTS_A_FILE, "", call).strip("\"'")
    path = folders.normal(path) or folders.normal(f"{folder}/{path}")
    if folders.parent(path) != folder or not re.fullmatch(_README, folders.name(path)):
        return ""
    if re.match(_STARTS_AFTER_LINE_ONE, output):
        return ""
    start, was_cut, _ = output.partition("\n[... ")
    if was_cut:
        start = start.rpartition("\n")[0]  # its last line may be half of one
    return re.sub(_LINE_NUMBER, "", start)
