"""Passwords on a command line, where only the program says that its argument is one."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from byheart.privacy.secrets.places import secret_at
from byheart.privacy.secrets.scanning import Span, regex
from byheart.privacy.secrets.values import value_at


class _Option(NamedTuple):
    """Patterns for a way to give some programs a password."""

    programs: str
    flag: str  # all that leads up to the password


_USER = r"""["']?[^\s:"']{0,100}:"""
_OPTIONS = (
    _Option(r"mysql\w{0,8}|mariadb[\w-]{0,8}|7z[az]?|unrar|rar", r"-p(?![\s-])"),
    _Option(r"sshpass(?= +$)", "-p *"),
    _Option(r"(?:docker|podman|buildah|skopeo|nerdctl|oras|registry|az|oc|cf) login", "-p +"),
    _Option(r"mongo(?:sh|dump|restore|export|import)?|cqlsh|cypher-shell", "-p +"),
    _Option(r"sqlcmd|bcp|mosquitto_[ps]ub|ipmitool|zip|unzip", "-P +"),
    _Option(r"(?:redis|valkey)-cli", r"-a +|AUTH +(?:\w{1,30} +(?=\S{8}))?"),
    _Option(r"https?", rf"(?:-a|--auth) +{_USER}"),
    _Option(r"ldap[a-z]{3,8}|add-generic-password", "-w +"),
    _Option(r"curl", rf"(?:-[sSfkLiv]{{0,5}}u ?|--(?:proxy-)?user[ =])(?:{_USER}(?![\s\"']))"),
    _Option(r"curl", r"""(?:-u|--user) ["']?(?=[\w-]{16,200}:[\s"'])"""),  # a key in place of the user
    _Option(r"curl", r"""-b ["']?[\w.-]{1,80}="""),
    _Option(r"smbclient|rpcclient", r"""-U ?["']?[^\s%"']{1,100}%"""),
    _Option(r"htpasswd", r"-[a-zA-Z]{0,3}b[a-zA-Z]{0,3} +\S{1,200} +\S{1,100} +"),
    _Option(r"openssl", "-k +"),
    _Option(r"ssh-keygen", "-[NP] +"),
    _Option(r"gh secret set", "(?:-b|--body)[ =]"),
)
# The first letters of each of those flags.
_FLAG = r"-(?<=[ \t]-)(?:[pPawuUbkN]|[sSfkLivcB]{1,5}[ub]|S(?<=sudo -S)|-(?:user|proxy-user|body|auth))"
_REDIS_AUTH = r"AUTH (?<= AUTH )"
# A program's name is followed by its arguments. At the end of a path, it is a program only in a folder for them.
_PROGRAM = r"(?:(?<![\w/.:=-])|(?<=bin/))(?:{})(?:\.exe)? (?!.* (?:find|docker|ssh) )"
_LONGEST_COMMAND = 1000  # characters
_CONTINUATIONS = ("\\\n", "\\\\\\n", "`\n", "^\n")  # of a shell, the same in JSON, of PowerShell and of cmd
_SEPARATORS = ("\n", "\\n", " | ", " && ", "; ")

_ECHO = r"""(?:echo(?: -n)?|printf(?: ["']?%s["']?)?) +"""
_TO_A_PASSWORD_READER = (
    r"""\\?["']? ?\| ?(?:sudo -S|(?:sudo )?chpasswd|passwd --stdin|[^\n|]{0,200}?--password-stdin)"""
)


def secrets_after_flags(text: str) -> Iterator[Span]:
    has_sudo = False
    for flag in regex(_FLAG).finditer(text):
        has_sudo = has_sudo or flag[0] == "-S"
        yield from _after_flag(text, flag.start())
    if has_sudo:
        yield from _echoed(text)


def secrets_after_auth(text: str) -> Iterator[Span]:
    for command in regex(_REDIS_AUTH).finditer(text):
        yield from _after_flag(text, command.start())


def piped_passwords(text: str) -> Iterator[Span]:
    if "passw" in text:
        yield from _echoed(text)


def _after_flag(text: str, position: int) -> Iterator[Span]:
    for option in _OPTIONS:
        flag = regex(option.flag).match(text, position)
        if not flag:
            continue
        command = _command_before(text, position)
        program = regex(_PROGRAM.format(option.programs)).search(command)
        if program and not _is_another_programs(flag, command, program.start()):
            yield from secret_at(text, flag.end())


def _is_another_programs(flag: re.Match[str], command: str, program_start: int) -> bool:
    """Whether the program's name is only an argument, as in "docker run --name mysql -p3306:3306" or "find mysql -print"."""
    if regex(r"\d+:\d+").match(flag.string, flag.end()):
        return True
    is_a_long_flag = regex(r"-p[a-z-]{2,}0?(?![^\s`\\])").match(flag.string, flag.start())
    is_first = not command[:program_start].strip(" $`")
    return bool(is_a_long_flag) and not is_first and " -u" not in command[program_start:]


def _command_before(text: str, position: int) -> str:
    """The command so far, with its continued lines joined."""
    before = text[max(position - _LONGEST_COMMAND, 0) : position]
    for continuation in _CONTINUATIONS:
        before = before.replace(continuation, " ")
    for separator in _SEPARATORS:
        before = before.rpartition(separator)[2]
    return before


def _echoed(text: str) -> Iterator[Span]:
    """What is echoed to a program that reads a password."""
    for echo in regex(_ECHO).finditer(text):
        value = value_at(text, echo.end())
        if value and regex(_TO_A_PASSWORD_READER).match(text, value.end):
            yield from secret_at(text, echo.end())
