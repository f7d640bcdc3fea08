"""Spelling a command for Windows, where an agent may hand it to Git Bash, to PowerShell 7 or to PowerShell 5.1."""

import re

_PLAIN = r"[A-Za-z0-9_./:-]*"
_APOSTROPHES = "(['\u2018-\u201b])"  # PowerShell takes the typographic ones for quotes too


def windows_line(arguments: list[str]) -> str:
    """Spell a program and its arguments so that all three shells read them alike.

    The program inherits the shell's input. Piping that through ``$input`` would spoil all that isn't ASCII.
    """
    return " ".join(_word(argument.replace("\\", "/")) for argument in arguments)


def _word(argument: str) -> str:
    """Quote all but its start. PowerShell takes a word that begins with a quote for a text, and bash knows no "&"."""
    if re.fullmatch(_PLAIN, argument):
        return argument
    start = re.match(_PLAIN, argument)
    assert start is not None
    head, slash, _ = start[0].rpartition("/")
    plain = head + slash or start[0]
    # The shells escape an apostrophe differently, but both take it in double quotes.
    rest = re.sub(_APOSTROPHES, r"""'"\1"'""", argument[len(plain) :])
    return f"{plain}'{rest}'"
