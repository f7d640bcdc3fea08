"""What a command did with commits, branches and pull requests, going by its line and its output."""

import re
from enum import StrEnum
from typing import NamedTuple

from byheart.archive.conversations import StoredMessage

DETACHED = "HEAD"  # in place of a branch's name

_READ = 6000  # characters of a line
_STARTS = r"(?:^|[\n;&|(])[ \t]*(?!echo )(?:\w+(?:=\S*)? ){0,3}"  # a command, perhaps through a wrapper
_GIT = rf"{_STARTS}git (?:-[Cc] \S+ )*"
_COMMITS = rf"{_GIT}commit(?:\s|$)|{_STARTS}jj (?:commit|describe)\s"
_COMMITTED = r"(?m)^\[([^\]\s]{1,200})[^\]\n]{0,40} [0-9a-f]{7,40}\] (.+)$"  # as git commit reports it
_QUOTED = r"""[ =]*(?:"\$\(cat <<-?\s*['"]?\w+['"]?\n\s*(.+)|"((?:[^"\\\n]|\\.)+)|'([^'\n]+))"""
_MESSAGE = rf"(?:\s-[a-z]*m|--message){_QUOTED}"
_TITLE = rf"(?:\s-t|--title){_QUOTED}"
_PULL_COMMAND = rf"{_STARTS}(?:gh pr|glab mr) (create|edit|update|merge|close)\b([^\n;&|]*)"
_PULL_URL = r"/([\w.-]+)/(?:pull|-/merge_requests)/(\d{1,9})\b"
_PULL_TITLE = r'"(?:display_)?title": ?"((?:[^"\\]|\\.)+)"'
_PULL_TOOL = r"(?i)(create|update|merge)_?(?:pull|merge)_?request$"
_REFUSED = r"(?im)not mergeable|^X |^(?:GraphQL|error|fatal)\b"
_SWITCHES = (
    rf"{_GIT}(?:switch|checkout)(?: -q)?(?: -[bBcC])? ([\w][\w/+@-]*)(?: [\w/-]+)? *(?:2>&1 *)?(?:$|[\n;&|])"
)
_RESTORES = rf"{_GIT}(?:restore|checkout(?: HEAD)? --) ([\w./][\w./ -]*)"
_DELETES_BRANCHES = rf"{_GIT}branch -D ([^\n;&|>]+)"
_DISCARDS = rf"{_GIT}(?:reset --hard(?: HEAD)?|checkout (?:-- )?\.|restore \.) *(?:$|[\n;&])"


class Fate(StrEnum):
    """What was last done with a pull request. The values are stored."""

    OPENED = "opened"
    MERGED = "merged"
    CLOSED = "closed"


class Commit(NamedTuple):
    subject: str  # empty if it isn't known
    branch: str  # likewise


class PullRequest(NamedTuple):
    """It is stored as a JSON array."""

    repository: str  # its name; empty if it isn't known
    number: int  # 0 for that of the current branch
    title: str
    fate: str
    time: int


def commits(call: StoredMessage) -> list[Commit]:
    """The commits that a command made. One whose end wasn't recorded counts."""
    line = call.text[:_READ]
    if "commit" not in line and "jj " not in line:
        return []
    command = re.search(_COMMITS, line)
    if not command:
        return []
    reported = re.findall(_COMMITTED, call.output)
    if reported:
        return [Commit(subject, DETACHED if branch == "detached" else branch) for branch, subject in reported]
    if call.ok == 0 or "nothing to commit" in call.output or "--dry-run" in line:
        return []
    return [Commit(_argument(_MESSAGE, line[command.end() - 1 :]), "")]


def pull_request(call: StoredMessage) -> PullRequest | None:
    """The pull request that a command opened, edited, merged or closed."""
    line = call.text[:_READ]
    if call.ok == 0 or not ("gh pr" in line or "glab mr" in line):
        return None
    commands = list(re.finditer(_PULL_COMMAND, line))
    if not commands:
        return None
    verb, arguments = commands[-1].groups()
    if verb in ("merge", "close") and re.search(_REFUSED, call.output):  # a pipe may have hidden its status
        return None
    repository, number = _named(call.output if verb == "create" else f"{arguments} {call.output}")
    stated = re.match(r" +#?(\d{1,9})\b", arguments)
    fate = Fate.OPENED
    if verb == "close":
        fate = Fate.CLOSED
    elif verb == "merge" and "--auto" not in arguments:
        fate = Fate.MERGED
    title = _argument(_TITLE, line[commands[0].start() :]) or _reported_title(call.output)
    return PullRequest(repository, int(stated[1]) if stated else number, title, fate, call.time)


def pull_request_by_tool(call: StoredMessage) -> PullRequest | None:
    """Likewise, for a call of a forge's MCP tool."""
    tool = re.search(_PULL_TOOL, call.label) if call.label.lower().endswith("request") else None
    if not tool or call.ok == 0:
        return None
    repository, number = _named(call.output)
    fate = Fate.MERGED if tool[1].lower() == "merge" else Fate.OPENED
    return PullRequest(repository, number, _reported_title(call.output), fate, call.time)


def deleted_branches(call: StoredMessage) -> list[str]:
    """Those that were deleted by force, which is needed only for work that git doesn't see merged."""
    found = re.search(_DELETES_BRANCHES, call.text[:_READ]) if "branch -D" in call.text and call.ok else None
    return [name.strip("\"'") for name in found[1].split()] if found else []


def switched_to(call: StoredMessage) -> str:
    """The branch that a command went to last; empty if it went to none."""
    found = re.findall(_SWITCHES, call.text[:_READ]) if call.ok and "git " in call.text else []
    # A plain "git checkout NAME" may be about a file or a commit.
    is_sure = "Switched to" in call.output or "git switch" in call.text or "checkout -b" in call.text
    return str(found[-1]) if found and is_sure else ""


def restored_files(call: StoredMessage) -> list[str]:
    """The files whose changes a command threw away, as it names them."""
    found = re.search(_RESTORES, call.text[:_READ]) if call.ok and "git " in call.text else None
    return [name.removeprefix("./") for name in found[1].split()] if found else []


def discards_changes(call: StoredMessage) -> bool:
    """Whether a command threw away all that wasn't committed."""
    return bool(call.ok and "git " in call.text and re.search(_DISCARDS, call.text[:_READ]))


def _argument(pattern: str, line: str) -> str:
    """The first line of a quoted argument."""
    found = re.search(pattern, line)
    text = "".join(found.groups("")) if found else ""
    return "" if text.startswith("$") else text.partition("\\n")[0].replace('\\"', '"').strip()


def _named(text: str) -> tuple[str, int]:
    """The repository and the number in a pull request's URL."""
    found = re.search(_PULL_URL, text)
    return (found[1], int(found[2])) if found else ("", 0)


def _reported_title(output: str) -> str:
    found = re.search(_PULL_TITLE, output)
    return found[1].replace('\\"', '"') if found else ""
