"""A conversation's commands, each with how it ended and the lines by which its failure can be known."""

import re
from typing import NamedTuple

from byheart.archive.conversations import StoredMessage
from byheart.knowledge import hidden_failures
from byheart.lessons.command_lines import Segment, segments
from byheart.model import Label
from byheart.text import error_lines, failure_signs

_MOST_KEY_LINES = 3
_SHORT_OUTPUT = 12  # lines
_LEAST_WORDS = 3  # of a line that doesn't look like an error

# A program was called wrongly, or isn't there. No change to the code mends that.
_MISUSE = r"""(?ix) command\ not\ found | :\ not\ found$ | no\ matches\ found | is\ not\ recognized\ as
  | (?:unknown|unrecogni[sz]ed|illegal|invalid|unexpected|unsupported|no\ such|bad)\ (?:\w+\ )?
        (?:flag|option|switch|argument|(?:sub)?command|field|task)s?\b
  | flag\ provided\ but\ not\ defined | missing\ script | script\ not\ found | no\ task\ \S+\ found | no\ rule\ to\ make\ target"""
# These only say that something has failed, or are a test's or a compiler's verdict on the code.
_SAYS_NOTHING = r"""(?ix) exit(?:ed)?\ (?:with\ )?(?:exit\ )?(?:code|status)\b | exited\ \( | ^exit\ code | non-zero\ (?:exit|status)
  | ^usage\b | for\ (?:more\ info|help|usage) | --help | elifecycle | complete\ log | characters\ left\ out | output\ too\ large
  | (?:task|run|command|build|tests?|hook|script|commit)\ failed\W*$ | ^failed:\ | \[setup\ failed | ^fail$ | \*\*\*\ \[ | ^traceback | unhandled\ \W?error
  | ^(?:\$|>|\#|at|file|throw|raise)\ | \bwarn(?:ing)?\b | (?:^|[,;:=|(]\ *|\ \ |found\ )\d+\ (?:tests?\ )?(?:fail|error|issue|problem|pass)"""
_ABOUT_THE_CODE = r"""(?x) (?:^|\s)(?:---\ )?FAIL(?:ED)?\b(?!:|$|.*\[setup\ failed) | \((?:fail|pass)\) | ^(?:not\ )?ok\  | [✓✔✗✕×]\  | ===\ RUN | ---\ (?:PASS|SKIP|FAIL)
  | (?i:assert|expect(?:ed)?[(:]|received:|\bpanic) | \.\w{1,5}(?::\d+|\(\d+,\d+\)) | ^\d+:\d+\ | \berror(?:\[E\d+\]|\ (?!MSB|NETSDK|NU)[A-Z]+\d+)
  | (?i:tests\ run:.*(?:failures|errors):\ [1-9] | test\ failures | snapshots?\ (?:\w+\ )?fail | coverage\b.*(?:fail|threshold|less\ than))
  | \b(?:Syntax|Indentation|Name|Key|Index|Attribute|Type|Reference|JSONDecode)Error\b | ^[>\ ]*\d[\d\ ]*[|│] | ^(?:\|\ |-->\ ) | \bCONFLICT\b | could\ not\ compile"""
_MISSING_DEPENDENCY = r"(?i)cannot find (?:module|package)|no module named|missing go\.sum|failed to resolve import|error (?:MSB|NETSDK|NU)\d"
_LOOKS_LIKE_AN_ERROR = (
    r"\b(?:cannot|must|required?|deprecated|ignored|bug|abort\w*|reject\w*|timed out|already)\b"
)
# The agent's own program, or a person, kept it from running.
_NOT_RUN = r"(?i)<tool_use_error>|\[byheart\]|user (?:doesn't want|rejected|denied)|interrupted by user|hook (?:error|blocked)|blocked by .{0,30}hook"


class KeyLine(NamedTuple):
    text: str
    words: frozenset[str]
    mark: str
    is_misuse: bool


class Call:
    """A command that was run."""

    def __init__(self, message: StoredMessage, top: str) -> None:
        self.time = message.time
        self.line = message.text
        self.segments = segments(message.text, top)
        self.unsandboxed = message.label == Label.UNSANDBOXED
        self._output = message.output
        self.has_a_bad_status = message.ok == 0
        self._status_says_failed = None if message.ok is None else not message.ok
        self.failed = self._has_failed(message)
        self.succeeded = not self.failed and message.ok != 0
        self._marks: set[str] | None = None

    @property
    def marks(self) -> set[str]:
        if self._marks is None:
            self._marks = failure_signs.marks_in(self.line, self._output)
        return self._marks

    def reaches_the_look_up(self) -> bool:
        """Whether the hook would look for a trap."""
        return failure_signs.may_have_failed(self.line, self._output, self._status_says_failed)

    def working(self) -> list[Segment]:
        """Its commands that do more than look."""
        return [segment for segment in self.segments if not (segment.only_looks() or segment.is_piped)]

    def key_lines(self) -> list[KeyLine]:
        """The lines of a failure that name its cause, the likeliest first."""
        lines = failure_signs.lines_of(self._output)
        ranked = sorted(filter(_may_name_a_cause, filter(_looks_like_an_error, lines)), key=_rank)
        if not ranked and len(lines) <= _SHORT_OUTPUT:
            candidates = [line for line in lines if _may_name_a_cause(line)]
            ranked = [
                line for line in candidates[-2:] if len(failure_signs.fixed_words(line)) >= _LEAST_WORDS
            ]
        by_mark: dict[str, KeyLine] = {}
        for line in ranked:
            words = failure_signs.fixed_words(line)
            mark = failure_signs.mark_of(words)
            if len(words) > 1:
                by_mark.setdefault(
                    mark, KeyLine(line, frozenset(words), mark, bool(re.search(_MISUSE, line)))
                )
        return list(by_mark.values())[: 2 * _MOST_KEY_LINES]

    def judges_the_code(self) -> bool:
        """Whether a test or a compiler has spoken, so that a failure may be the code's."""
        return any(re.search(_ABOUT_THE_CODE, line) for line in failure_signs.lines_of(self._output))

    def _has_failed(self, message: StoredMessage) -> bool:
        if message.ok == 0 and message.exit_code:
            return True
        if not failure_signs.may_report_an_error(message.output):
            return False
        if message.ok and not failure_signs.may_drop_a_status(message.text):
            return False
        if self._was_misused():
            return True
        if message.ok:
            return hidden_failures.hidden_failure(message.text, message.output) is not None
        plain = error_lines.without_colours(message.output)
        ranks = {found.rank for found in error_lines.find(plain)}
        return bool(self.working()) and bool(ranks - {error_lines.LOGGED})

    def _was_misused(self) -> bool:
        """Whether one of its programs complains of how it was called. A file that it shows may have such words too."""
        speakers = {segment.program for segment in self.segments} | {
            "error",
            "zsh",
            "bash",
            "sh",
            "eval",
            "unknown",
        }
        for line in failure_signs.lines_of(self._output)[:3]:
            if not speakers.isdisjoint(failure_signs.pieces(line)[:1]) and re.search(_MISUSE, line):
                return True
        return False


def was_run(message: StoredMessage) -> bool:
    return not message.undone and not (message.ok == 0 and re.search(_NOT_RUN, message.output[:300]))


def most_telling(lines: list[KeyLine], harmless: set[str]) -> list[KeyLine]:
    """The first few that a command which worked didn't print too."""
    return [line for line in lines if line.mark not in harmless][:_MOST_KEY_LINES]


def _may_name_a_cause(line: str) -> bool:
    if re.search(_MISSING_DEPENDENCY, line):
        return True
    if re.search(_ABOUT_THE_CODE, line):
        return False
    return not re.search(_SAYS_NOTHING, line) or bool(re.search(_MISUSE, line))


def _looks_like_an_error(line: str) -> bool:
    prose = " ".join(word for word in line.lower().split() if "/" not in word)
    return failure_signs.may_report_an_error(prose) or bool(re.search(_LOOKS_LIKE_AN_ERROR, prose))


def _rank(line: str) -> tuple[bool, bool]:
    return not re.search(_MISUSE, line), not any(error_lines.find(line))
