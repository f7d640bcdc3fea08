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


def find(text: str, folder: str, opening: bool) -> Iterator[tuple[str, str]]:
    """Sentences like "ledger-sync is a ...", each with its subject's name key.

    Which part of ``folder`` names the project isn't known yet, so any part may be the subject.
    """
    text = text[:_SCANNED_CHARACTERS]
    if opening and (found := re.search(_BUILDING, text[:200])):
        if (sentence := _sentence(text, found.start())) and not re.match(
            r"(?i)this is an? (?:test|bug)", sentence
        ):
            yield THIS_PROJECT, sentence
    if " is " not in text:
        return
    for verb in re.finditer(_IS_A, text):
        start = max(text.rfind("\n", 0, verb.start()) + 1, verb.start() - 80)
        before = text[start : verb.start()]
        words = list(re.finditer(r"\S+", before))[-3:]
        this = re.search(_THIS, before)
        subjects = {name_key(part) for part in folder.split("/")[2:]} - {""}
        for word in [this] if this else words:
            subject = THIS_PROJECT if this else name_key(before[word.start() :])
            # "the tests in ledger-sync are ..." is not about ledger-sync.
            begins_clause = re.search(
                r"(?i)(?:^|[.:!?,*>-]|\bthat|\bactually|\bno|\bso)\s*$", before[: word.start()]
            )
            if (this or subject in subjects) and begins_clause:
                if sentence := _sentence(text, start + word.start()):
                    yield subject, sentence
                break


def _sentence(text: str, start: int) -> str:
    found = sentences(plain(text[start : start + 400].partition("\n")[0]))
    return found[0] if found and len(found[0].split()) >= 6 and not found[0].endswith("?") else ""


def readme_shown(call: str, output: str, folder: str) -> str:
    """The start of the folder's README, if this tool call displayed it."""
    path = re.sub(r"^(?:cat|head(?: -n)?(?: -?\d+)?|sed -n '?1,\d+p'?) ", "", call).strip("\"'")
    path = folders.normal(path) or folders.normal(f"{folder}/{path}")
    if folders.parent(path) != folder or not re.fullmatch(r"(?i)readme(?:\.\w+)?", folders.name(path)):
        return ""
    if re.match(r"\s*(?!1\D)\d+[\t→]", output):
        return ""  # read from the middle
    head, cut, _ = output.partition("\n[... ")
    return re.sub(r"(?m)^ *\d+[\t→]", "", head.rpartition("\n")[0] if cut else head)
