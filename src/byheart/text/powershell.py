"""Respelling a line of PowerShell or cmd, so that ``shell.parse`` finds its commands and paths. It never raises."""

_HOME_VARIABLES = ("home", "env:home", "env:userprofile")
_LONGEST_LOOP_HEAD = 80
_SEPARATORS = " \t\r\n;|&({"


def as_posix(line: str) -> str:
    """Every backslash becomes a slash: it escapes nothing there, and the two are alike in a path."""
    return _Respelling(line.replace("\r\n", "\n").replace("\\", "/")).read()


class _Respelling:
    def __init__(self, text: str) -> None:
        self._text = text
        self._at = 0
        self._closers: list[str] = []  # what each open parenthesis is closed with

    def read(self) -> str:
        pieces = []
        while self._at < len(self._text):
            pieces.append(self._piece())
        return "".join(pieces)

    def _piece(self) -> str:
        starts_a_word = not self._at or self._text[self._at - 1] in _SEPARATORS
        if self._skip("@'\n"):
            return _literal(self._up_to("\n'@"))
        if self._skip('@"\n'):
            return _literal(self._up_to('\n"@'))
        if self._skip("<#"):
            self._up_to("#>")
            return " "
        if starts_a_word and self._skip("#"):
            self._up_to("\n")
            return "\n"
        if self._skip("*>"):  # every stream, and no wildcard
            return ">"
        if self._skip("`"):
            return self._escaped()
        if self._skip("'"):
            return self._single_quoted()
        if self._skip('"'):
            return self._double_quoted()
        if starts_a_word and (loop := self._loop()):
            return loop
        if self._skip("(") or self._skip("@(") or self._skip("$("):
            return self._opened()
        if self._skip(")"):
            return self._closers.pop() if self._closers else " "
        if self._skip("$"):
            return self._variable()
        char = self._next()
        if char in "{}":  # a script block, whose commands may run
            return " ; "
        if char == ",":  # a list stays one word
            self._skip_spaces()
        return char

    def _opened(self) -> str:
        """Parentheses hold a list of texts, or a command whose output is an argument."""
        self._skip_spaces()
        is_a_list = self._text.startswith(("'", '"'), self._at)
        self._closers.append("" if is_a_list else ')"')
        return "" if is_a_list else '"$('

    def _loop(self) -> str:
        """Read "foreach ($name in", if that comes next, as giving the variable the whole list."""
        head = self._text[self._at : self._at + _LONGEST_LOOP_HEAD]
        if head[:7].lower() != "foreach":
            return ""
        opening, _, rest = head.partition("$")
        name, has_in, _ = rest.partition(" in ")
        if opening[7:].strip() != "(" or not (has_in and name.isidentifier()):
            return ""
        self._at += len(f"{opening}${name} in ")
        self._closers.append(" ; ")
        return self._assigning(name.upper())

    def _escaped(self) -> str:
        char = self._next()
        return " " if char in ("\n", "") else f"\\{char}"

    def _single_quoted(self) -> str:
        parts = [self._up_to("'")]
        while self._skip("'"):
            parts.append(self._up_to("'"))
        return _literal("'".join(parts))

    def _double_quoted(self) -> str:
        pieces = []
        while self._at < len(self._text):
            if self._skip('""'):
                pieces.append('\\"')
            elif self._skip('"'):
                break
            elif self._skip("`"):
                pieces.append(self._escaped())
            elif self._skip("$"):
                name = self._name()
                pieces.append(f"${{{name}}}" if name else "$")
            else:
                pieces.append(self._next())
        return f'"{"".join(pieces)}"'

    def _variable(self) -> str:
        name = self._name()
        if not name:
            return "$"
        return self._assignment(name) or f'"${{{name}}}"'  # quoted, as PowerShell doesn't split it

    def _name(self) -> str:
        """Read a variable's name, and spell it as ``shell.parse`` knows it. Letter case doesn't count."""
        if self._skip("{"):
            name = self._up_to("}")
        else:
            start = self._at
            if self._text[start : start + 4].lower() == "env:":
                self._at += 4
            while self._text[self._at : self._at + 1].replace("_", "a").isalnum():
                self._at += 1
            name = self._text[start : self._at]
        if name.lower() in _HOME_VARIABLES:
            return "HOME"
        name = name.upper().removeprefix("ENV:")
        return name if name.isidentifier() else ""

    def _assignment(self, name: str) -> str:
        """Read the sign of "$name = ...", if it comes next. Anything but a text after it is a command."""
        start = self._at
        self._skip_spaces()
        if not self._skip("="):
            self._at = start
            return ""
        return self._assigning(name)

    def _assigning(self, name: str) -> str:
        self._skip_spaces()
        is_a_text = self._text.startswith(("'", '"', "@", "$", "("), self._at)
        return f"{name}=" if is_a_text else f"{name}=$? ; "

    def _skip_spaces(self) -> None:
        while self._skip(" "):
            pass

    def _next(self) -> str:
        self._at += 1
        return self._text[self._at - 1 : self._at]

    def _skip(self, what: str) -> bool:
        is_next = self._text.startswith(what, self._at)
        if is_next:
            self._at += len(what)
        return is_next

    def _up_to(self, closer: str) -> str:
        """Read to the closer, or to the end, and step over it."""
        end = self._text.find(closer, self._at)
        if end < 0:
            end = len(self._text)
        text = self._text[self._at : end]
        self._at = end + len(closer)
        return text


def _literal(text: str) -> str:
    return "'" + text.replace("'", "'\\''") + "'"
