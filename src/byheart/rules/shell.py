"""Splitting a shell line into the simple commands that it would run. It never raises, and runs nothing."""

MAX_DEPTH = 20
_ENDS_A_WORD = frozenset(" \t\r\n;&|()<>")
_ESCAPES = {"n": "\n", "t": "\t"}


class Simple:
    def __init__(self) -> None:
        self.words: list[str] = []
        self.written: list[str] = []  # by its redirections
        self.stdin = ""  # a here-document, or what an "echo" pipes to it
        self.level = 0  # of subshells, which a "cd" doesn't outlast


def parse(line: str, variables: dict[str, str] | None = None, depth: int = 0) -> list[Simple]:
    """In order. Those inside substitutions come before the command that holds them."""
    parser = _Parser(line, {} if variables is None else variables, depth)
    parser.commands("", 0)
    return parser.found


class _Parser:
    def __init__(self, text: str, variables: dict[str, str], depth: int) -> None:
        self._text, self._variables, self._depth, self._at = text, variables, depth, 0
        self._documents: list[tuple[Simple, str, bool]] = []  # that begin at the next line
        self.found: list[Simple] = []

    def commands(self, closer: str, level: int) -> None:
        text, current, piped = self._text, Simple(), None

        def finish(*, into_pipe: bool = False) -> None:
            nonlocal current, piped
            if current.words or current.written:
                current.level = level
                if piped and piped.words[:1] in (["echo"], ["printf"]):
                    current.stdin = " ".join(word for word in piped.words[1:] if word not in ("-e", "-n"))
                elif piped:  # "cat <<EOF | sh"
                    self._documents = [
                        (current if each[0] is piped else each[0], *each[1:]) for each in self._documents
                    ]
                self._note_assignments(current.words)
                self.found.append(current)
            current, piped = Simple(), current if into_pipe else None

        while self._at < len(text):
            char = text[self._at]
            if char == closer:
                self._at += 1
                break
            if char in " \t\r" or text.startswith("\\\n", self._at):
                self._at += 2 if char == "\\" else 1
            elif char == "#":
                self._at = self._find("\n")
            elif char in "<>" or text.startswith("&>", self._at):
                self._redirection(current, level)
            elif char in ";&|\n()":
                self._at += 1
                doubled = char in "&|" and text.startswith(char, self._at)
                self._at += doubled
                finish(into_pipe=char == "|" and not doubled)
                if char == "\n":
                    self._here_documents(level)
                elif char == "(":
                    self._nested(")", level)
            else:
                start, word = self._at, self._word(closer, level)
                if not (word.isdigit() and text[self._at : self._at + 1] in ("<", ">")):
                    current.words += (
                        word.split()
                        if text[start] == "$" and text[start + 1 : start + 2] not in "'\""
                        else [word]
                    )
        finish()

    def _nested(self, closer: str, level: int) -> None:
        if level + self._depth < MAX_DEPTH:
            self.commands(closer, level + 1)

    def _find(self, what: str) -> int:
        found = self._text.find(what, self._at)
        return len(self._text) if found < 0 else found

    def _note_assignments(self, words: list[str]) -> None:
        for word in words[words[:1] == ["export"] :]:
            name, is_assignment, value = word.partition("=")
            if not (is_assignment and name.isidentifier()):
                break
            self._variables[name] = value[:1000]

    def _redirection(self, command: Simple, level: int) -> None:
        text = self._text
        operator = next(
            each
            for each in ("&>>", "<<<", "<<-", "&>", "<<", ">>", ">|", ">&", "<&", "<(", ">(", "<", ">")
            if text.startswith(each, self._at)
        )
        self._at += len(operator)
        if operator[-1] == "(":
            self._nested(")", level)
            return
        while text[self._at : self._at + 1] in (" ", "\t"):
            self._at += 1
        start, target = self._at, self._word("", level)
        if operator == "<<<":
            command.stdin = target
        elif operator.startswith("<<"):
            self._documents.append((command, target, text[start : self._at] == target))
        elif ">" in operator and target and not (operator == ">&" and target.strip("-").isdigit()):
            command.written.append(target)

    def _here_documents(self, level: int) -> None:
        documents, self._documents = self._documents, []
        for command, delimiter, expands in documents:
            start = end = self._at
            while self._at < len(self._text):
                line_end = self._find("\n")
                is_last = self._text[self._at : line_end].strip() == delimiter
                end, self._at = self._at if is_last else line_end, line_end + 1
                if is_last:
                    break
            command.stdin = self._text[start:end]
            if expands and "$(" in command.stdin and level + self._depth < MAX_DEPTH:
                inner = _Parser(command.stdin, self._variables, self._depth + level + 1)
                inner._quoted("", 0)
                self.found += inner.found

    def _word(self, closer: str, level: int) -> str:
        text, pieces = self._text, []
        while self._at < len(text) and (char := text[self._at]) not in _ENDS_A_WORD and char != closer:
            self._at += 1
            if char == "'":
                pieces.append(text[self._at : (end := self._find("'"))])
                self._at = end + 1
            elif char == '"':
                pieces.append(self._quoted('"', level))
            elif char == "\\":
                pieces.append(text[self._at : self._at + 1].strip("\n"))
                self._at += 1
            elif char == "$" and text.startswith("'", self._at):
                pieces.append(self._with_escapes())
            else:
                pieces.append(self._expansion(char, level) if char in "$`" else char)
        return "".join(pieces)

    def _with_escapes(self) -> str:
        pieces = []
        self._at += 1
        while self._at < len(self._text) and (char := self._text[self._at]) != "'":
            escaped = self._text[self._at + 1 : self._at + 2] if char == "\\" else ""
            pieces.append(_ESCAPES.get(escaped, escaped) or char)
            self._at += 1 + len(escaped)
        self._at += 1
        return "".join(pieces)

    def _quoted(self, closer: str, level: int) -> str:
        text, pieces = self._text, []
        while self._at < len(text):
            char = text[self._at]
            self._at += 1
            if char == closer:
                break
            if char == "\\" and text[self._at : self._at + 1] in ('"', "\\", "$", "`", "\n"):
                pieces.append(text[self._at].strip("\n"))
                self._at += 1
            else:
                pieces.append(self._expansion(char, level) if char in "$`" else char)
        return "".join(pieces)

    def _expansion(self, sign: str, level: int) -> str:
        """Its value, as far as the line itself tells."""
        text = self._text
        if sign == "`" or text.startswith("(", self._at):
            self._at += sign == "$"
            before = len(self.found)
            self._nested("`" if sign == "`" else ")", level)
            inner = self.found[-1].words if len(self.found) > before else []
            if inner[:1] in (["echo"], ["which"]) or inner[:2] == ["command", "-v"]:
                return " ".join(inner[2 if inner[0] == "command" else 1 :])
            return "." if inner == ["pwd"] else "$?"
        start = self._at = self._at + (braced := text.startswith("{", self._at))
        while self._at < len(text) and (text[self._at].isalnum() or text[self._at] == "_"):
            self._at += 1
        name = text[start : self._at]
        self._at += braced and text.startswith("}", self._at)
        return self._variables.get(name, f"${name}")
