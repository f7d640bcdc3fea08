"""Noticing that a command failed although its line exited with 0, as ``make | tail`` or ``make; echo done`` does.

It goes by the stored line and output alone, so it also holds for what an earlier release imported.
"""

import re
from itertools import pairwise

from byheart.archive.conversations import StoredMessage
from byheart.knowledge.digests import CommandResult
from byheart.model import Kind
from byheart.text import error_lines, shell
from byheart.text.shell import Simple

_LONGEST_LINE = 4000
_SHELLS = frozenset("sh bash zsh dash".split())
_BEFORE_A_PROGRAM = frozenset("do then else ! { } time sudo env nice nohup timeout xargs exec stdbuf".split())
# These show a text from elsewhere, whose errors aren't theirs.
_SHOWING = frozenset(
    "cat bat head tail less more grep egrep fgrep rg ag sed awk nl cut sort uniq tr tac jq yq diff strings zcat zgrep"
    " find journalctl dmesg curl wget man history byheart get-content select-string select-object findstr".split()
)
_SHOWING_VERBS = frozenset("log logs diff show grep blame cat-file reflog view api list checks".split())
_WITH_VERBS = frozenset(
    "git gh glab jj hg docker docker-compose podman kubectl aws gcloud heroku fly".split()
)
# Whether these fail is of no interest, or is the answer to a question.
_INCIDENTAL = frozenset(
    "echo printf true : cd pushd popd export set unset source . sleep wait exit tee wc ls pwd which type command test"
    " [ [[ if elif while until for fi done case esac read rm mkdir kill pkill pgrep ps lsof stat file date".split()
)
_PASSED = r"""(?imx)\b0\ (?:fail\w*|errors?)\b | \b[1-9]\d*\ (?:tests?\ )?pass(?:ed|ing)?\b | ^(?:ok|pass)\b
                  | \bsuccess(?:ful(?:ly)?)?\b | \bsucceeded\b | \ball\ (?:\w+\ )?passed"""
_STATUS = r"\$\?|\$\{?(?:PIPESTATUS\[0\]|pipestatus\[1\])\}?"


def result_of(call: StoredMessage) -> CommandResult | None:
    """How a call ended; None if that is unknown. A hidden failure has an exit code only if the line printed it."""
    if call.kind == Kind.COMMAND and call.ok != 0:
        failure = hidden_failure(call.text, call.output)
        if failure:
            return failure
    return None if call.ok is None else CommandResult(bool(call.ok), call.exit_code)


def hidden_failure(line: str, output: str) -> CommandResult | None:
    """The failure of a command whose status the rest of its line threw away, if the output shows one."""
    if not output or len(line) > _LONGEST_LINE or not re.search(r"[|;\n]", line):
        return None
    output = error_lines.without_colours(output)
    has_failed = _reports_failure(line, output)
    if not (has_failed or "echo" in line):
        return None  # parsing is the slow part
    commands = _commands(line)
    for command, following in pairwise(commands):
        code = _echoed_status(following, output) if _does_work(command) else None
        if code:
            return CommandResult(False, code)
        if code == 0 and sum(map(_does_work, commands)) == 1:
            return None
        if _does_work(command) and _echoed_a_failure(following, output):
            return CommandResult(False, None)
    if has_failed and _drops_a_status(commands) and not _shows_other_text(commands):
        return CommandResult(False, None)
    return None


def _reports_failure(line: str, output: str) -> bool:
    ranks = {found.rank for found in error_lines.find(output) if output[found.start : found.end] not in line}
    if error_lines.FAILURE in ranks:
        return True
    return error_lines.ERROR in ranks and not re.search(_PASSED, output)


def _commands(line: str) -> list[Simple]:
    commands = shell.parse(re.sub(_STATUS, "$?", line))
    if len(commands) == 1 and _program(commands[0]) in _SHELLS and len(commands[0].words) > 2:
        return shell.parse(commands[0].words[-1])
    return commands


def _words(command: Simple) -> list[str]:
    """A command's words, from its program on."""
    for position, word in enumerate(command.words):
        if not (word in _BEFORE_A_PROGRAM or re.match(r"\w+=|-|[\d.]+[smh]?$", word)):
            return command.words[position:]
    return []


def _program(command: Simple) -> str:
    words = _words(command)
    return words[0].rpartition("/")[2].lower() if words else ""


def _shows_text(command: Simple) -> bool:
    program = _program(command)
    if program in _WITH_VERBS:
        return not _SHOWING_VERBS.isdisjoint(_words(command)[1:5])
    return program in _SHOWING


def _does_work(command: Simple) -> bool:
    program = _program(command)
    return bool(program) and program not in _INCIDENTAL and not _shows_text(command)


def _drops_a_status(commands: list[Simple]) -> bool:
    """Whether the line would exit with 0 even if a command that does work failed."""
    options = " ".join(" ".join(command.words) for command in commands if _program(command) == "set")
    dropping = {"|", ";", "||"}
    if "pipefail" in options:
        dropping.remove("|")
    if re.search(r" -[a-z]*e", options):
        dropping.remove(";")
    has_worked = False
    for command in commands:
        is_a_second_try = command.after == "||" and _does_work(command)
        if is_a_second_try:
            has_worked = False
        if has_worked and command.after in dropping:
            return True
        has_worked = has_worked or _does_work(command)
    return False


def _shows_other_text(commands: list[Simple]) -> bool:
    """Whether the output may hold a file or a log that the line's own commands didn't write."""
    written: set[str] = set()
    for command in commands:
        if _program(command) == "tee":
            written.update(command.words)
        is_a_filter = command.after == "|" and "xargs" not in command.words
        prints = not set(command.written) - {"/dev/null"}
        if _shows_text(command) and prints and not (is_a_filter or command.stdin):
            if written.isdisjoint(command.words + command.read):
                return True
        written.update(command.written)
    return False


def _echoed_status(command: Simple, output: str) -> int | None:
    """The number that ``; echo "exit: $?"`` printed last."""
    before, status, after = " ".join(command.words[1:]).partition("$?")
    if not (_program(command) == "echo" and command.after == ";" and status):
        return None
    printed = re.findall(rf"(?m)^{re.escape(before.lstrip())}(\d{{1,3}}){re.escape(after)}\s*?$", output)
    return int(printed[-1]) if printed else None


def _echoed_a_failure(command: Simple, output: str) -> bool:
    """Whether ``|| echo failed`` has printed its words."""
    if _program(command) != "echo" or command.after != "||":
        return False
    words = " ".join(command.words[1:])
    if not re.search(r"(?i)fail|error|\$\?", words):
        return False  # as in "|| echo none", the command was a question
    printed = re.escape(words).replace(re.escape("$?"), r"\d+")
    return bool(re.search(rf"(?m)^{printed}\s*?$", output))
