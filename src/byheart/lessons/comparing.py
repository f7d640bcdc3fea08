"""Comparing a command that failed with a later one: is it another way to do the same, and does the difference teach anything?"""

import re
from itertools import pairwise

from byheart.lessons import purposes
from byheart.lessons.calls import Call, KeyLine
from byheart.lessons.command_lines import Segment, is_a_path
from byheart.text import failure_signs
from byheart.text.failure_signs import STOCK_WORDS

_CARRIED_OVER = 0.6  # of a command's words, to one that does the same in another way
_CARRIED_BY_THE_SAME_VERB = 0.3
_WORDS_OF_A_SUBJECT = 4
_ONLY_SAY_MORE = frozenset("-- -v -vv -q --verbose --quiet --debug -count=1".split())
_NAMES_A_MISSING_FILE = r"(?i)no such file|did not match any|does not exist|cannot access|can't open|not a directory|directory not found|unknown revision"
CHANGES_FILES = r"""(?x)\b(?: sed\ (?:-\w\ )*-i | perl\ -\w*i | patch\ | apply_patch | (?:python3?|node|ruby)\ (?:-\ )?(?:<<|-[ce]\ )
  | git\ (?:stash|apply|checkout|switch|restore|revert|merge|rebase|cherry-pick|pull|reset)\b | --(?:fix|write)\b | :fix\b )"""


def likeness(failed: Segment, other: Segment, error: KeyLine) -> float:
    """How surely ``other`` does what ``failed`` was to do; 0 if it doesn't."""
    if (other.only_looks() and not failed.only_looks()) or ("--help" in other.arguments):
        return 0.0
    use, other_use = purposes.use_of(failed), purposes.use_of(other)
    is_wrapped = wraps(other, failed)
    if use and not (other_use.purpose in (use.purpose, purposes.CHECK) if other_use else is_wrapped):
        return 0.0
    program = set(failure_signs.pieces(failed.program))
    blamed = error.words - STOCK_WORDS
    wanted = (failed.pieces - program - blamed) or (failed.pieces - program) or program
    carried = len(wanted & other.pieces) / max(len(wanted), 1)
    if use and other_use and use.purpose == other_use.purpose:
        if re.search(CHANGES_FILES, other.text) and not re.search(CHANGES_FILES, failed.text):
            return 0.0
        if failed.program != other.program:
            return max(carried, _CARRIED_OVER)
    if failed.program == other.program and _has_same_verbs(failed, other):
        had_nothing_else = failed.pieces <= program | error.words
        if error.is_misuse and (had_nothing_else or set(other.all_words) < set(failed.all_words)):
            return 1.0
        return carried * (carried >= (_CARRIED_BY_THE_SAME_VERB if failed.verbs else _CARRIED_OVER))
    # Another subcommand has to have been given the same thing to work on.
    subject = set(failure_signs.pieces(" ".join(failed.arguments[len(failed.verbs) :])))
    has_same_subject = (
        bool(subject) and len(wanted) >= _WORDS_OF_A_SUBJECT and failed.program == other.program
    )
    if is_wrapped or has_same_subject or error.is_misuse:
        return carried * (carried >= _CARRIED_OVER)
    return 0.0


def takes_its_place(failed: Segment, failed_call: Call, other: Segment, call: Call) -> bool:
    """Whether both come at the same place of a pipe that reads the same thing."""
    if not (failed.is_piped and other.is_piped):
        return False
    position = failed_call.segments.index(failed)
    if not position or call.segments.index(other) != position:
        return False
    source, other_source = failed_call.segments[position - 1], call.segments[position - 1]
    is_left_out = other.program != failed.program and other.program in ("head", "tail", "grep", "wc")
    return source.shape() == other_source.shape() and not is_left_out


def is_a_real_change(failed: Segment, worked: Segment, error: KeyLine, *, judges_the_code: bool) -> bool:
    """Mending a typing slip, or running less, teaches nothing."""
    if failed.all_words == worked.all_words:
        return True  # in another folder
    changed = set(failed.all_words) ^ set(worked.all_words)
    if changed and changed <= _ONLY_SAY_MORE and not error.is_misuse:
        return False
    if re.search(_NAMES_A_MISSING_FILE, error.text) and not wraps(worked, failed):
        return False
    if judges_the_code and not error.is_misuse:
        # Where tests or a linter have run, any further argument may only have silenced them.
        return _has_no_further_arguments(worked, failed)
    shape_of = Segment.shape if error.is_misuse else _without_top
    if shape_of(failed) != shape_of(worked):
        return _selection(worked) <= _selection(failed) or not _is_a_test(failed) or error.is_misuse
    is_rearranged = _paths(failed) != _paths(worked) and _pieces_of_paths(worked) <= _pieces_of_paths(failed)
    return is_rearranged or _settings(failed) != _settings(worked)


def wraps(outer: Segment, inner: Segment) -> bool:
    """Whether it has another program run the same one."""
    names_it = set(failure_signs.pieces(inner.program)) <= outer.pieces
    return outer.program != inner.program and names_it and set(inner.verbs) <= set(outer.all_words)


def _has_same_verbs(segment: Segment, other: Segment) -> bool:
    """A second word may be a subcommand, as in "gh pr diff", or an argument, as in "git checkout main"."""
    if not (segment.verbs and other.verbs):  # a flag may have been put before it, or taken away
        return set(segment.verbs) <= set(other.arguments) and set(other.verbs) <= set(segment.arguments)
    return all(verb == same for verb, same in zip(segment.verbs, other.verbs, strict=False))


def _has_no_further_arguments(worked: Segment, failed: Segment) -> bool:
    """It may have a variable or a program before it, or be the project's script for the same."""
    use, failed_use = purposes.use_of(worked), purposes.use_of(failed)
    arguments = worked.all_words[use.length :] if use else worked.arguments
    own = failed.all_words[failed_use.length :] if failed_use else failed.arguments
    is_the_same_command = (
        bool(use and failed_use) and failed.words[0] == worked.words[0] and failed.verbs == worked.verbs
    )
    return set(arguments) <= set(own) and not is_the_same_command


def _is_a_test(segment: Segment) -> bool:
    use = purposes.use_of(segment)
    return use is not None and use.purpose == purposes.TEST


def _settings(segment: Segment) -> set[str]:
    """The values of its flags, such as a version or a port, but for texts and what chooses tests."""
    values = {
        value
        for flag, value in pairwise(segment.arguments)
        if flag.startswith("-") and not value.startswith("-")
    }
    settings = {value for value in values if not is_a_path(value) and ("=" in value or value[0].isdigit())}
    return settings - _selection(segment)


def _without_top(segment: Segment) -> str:
    return segment.shape().replace(" -C PATH", "")


def _paths(segment: Segment) -> list[str]:
    return [re.sub(r"\d+", "0", word) for word in segment.arguments if is_a_path(word)]


def _pieces_of_paths(segment: Segment) -> set[str]:
    return set(failure_signs.pieces(" ".join(_paths(segment))))


def _selection(segment: Segment) -> set[str]:
    """The words that choose which tests are run."""
    chosen = {
        word
        for word in segment.arguments
        if is_a_path(word) or word.partition("=")[0] in purposes.SELECTING_FLAGS
    }
    return chosen | {value for flag, value in pairwise(segment.arguments) if flag in purposes.SELECTING_FLAGS}
