"""What a failure is put down to: which command of the line, by which signs it is known, and whether a tool or the project is its cause."""

import re

from byheart.lessons import purposes
from byheart.lessons.calls import Call, KeyLine
from byheart.lessons.command_lines import Segment, is_a_path
from byheart.model import Sign
from byheart.text import failure_signs
from byheart.text.failure_signs import STOCK_WORDS

_MOST_SUSPECTS = 5
_IS_ABSENT = r"(?i)command not found|: not found$|is not recognized as"


def suspects_in(call: Call, line: KeyLine) -> list[Segment]:
    """The commands of a line that may have failed: those that the error names, or else all that do work."""
    said = set(failure_signs.pieces(line.text)) - STOCK_WORDS
    flags = set(re.findall(r"(?<![\w-])--?[A-Za-z][\w-]*", line.text))
    named = [one for one in call.segments if one.program in said or not flags.isdisjoint(one.arguments)]
    unpiped = [one for one in call.segments if not one.is_piped and one.program != "echo"]
    suspects = named or call.working() or unpiped or call.segments
    shared = [len(one.pieces & said) for one in suspects]
    most = max(shared)
    return [one for one, count in zip(suspects, shared, strict=True) if count == most][-_MOST_SUSPECTS:]


def signs_of(line: KeyLine, call: Call, failed: Segment, worked: Segment | None) -> list[Sign]:
    typed = set(failure_signs.pieces(call.line))
    program = " ".join(sorted(failure_signs.word_marks(_head(failed, line))))
    signs = [Sign(line.mark, program, is_telling=len(line.words - STOCK_WORDS - typed) > 1)]
    repeated = (line.words & typed) - STOCK_WORDS
    # If the fix kept the words that the error repeats, they weren't the cause, and others may take their place.
    if (
        worked
        and repeated
        and repeated <= worked.pieces
        and not line.is_misuse
        and line.words - typed - STOCK_WORDS
    ):
        signs.append(Sign(failure_signs.blank_mark_of(set(line.words), typed), program, is_telling=False))
    return signs


def subject_of(failed: Segment, line: KeyLine) -> str:
    """What tells it from other failures with the same error; empty if the error is enough."""
    return _head(failed, line) if _is_generic(failed, line) else ""


def is_in_tool(failed: Segment, worked: Segment, steps: list[Segment], error: KeyLine) -> bool:
    """Whether nothing of this project's is to blame, or takes part in the fix."""
    is_projects = failed.program in purposes.RUNNERS or is_a_path(failed.words[0])
    if failed.program == "docker" and "daemon" in error.words:
        is_projects = False
    is_pythons = failed.program.startswith("python") and bool(re.search(_IS_ABSENT, error.text))
    if (is_projects and not is_pythons) or failed.folder != worked.folder:
        return False
    dropped = failed.pieces - worked.pieces - STOCK_WORDS
    if not error.is_misuse and dropped & error.words:
        return False  # it named something that this project lacks, such as a label
    added = [word for word in worked.words if word not in failed.words]
    if failed.shape() == worked.shape() and failed.all_words != worked.all_words:
        return failed.pieces == worked.pieces  # only the quoting differs
    added += [word for step in steps for word in step.words]
    return not any(
        is_a_path(word) or (word in purposes.RUNNERS and not word.startswith("python")) for word in added
    )


def _is_generic(failed: Segment, line: KeyLine) -> bool:
    """Whether the error is like "gh: Not Found", which says nothing of its cause."""
    return line.words <= STOCK_WORDS | set(failure_signs.pieces(failed.program)) and not re.search(
        _IS_ABSENT, line.text
    )


def _head(failed: Segment, line: KeyLine) -> str:
    """What another command has to have, for the same error to have the same cause. The less the error says, the more."""
    if re.search(_IS_ABSENT, line.text):  # it may be a wrapper that is missing, such as "timeout"
        return " ".join(sorted((line.words - STOCK_WORDS) & failed.pieces)) or failed.program
    if failed.is_a_viewer():
        return failed.program
    flags = [
        word.partition("=")[0]
        for word in failed.arguments
        if word.startswith("-") and _is_generic(failed, line)
    ]
    return " ".join([failed.program, failed.verb, *sorted(set(flags))])
