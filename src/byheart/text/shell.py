"""Splitting a shell line into the simple commands that it would run. It never raises, and runs nothing."""

MAX_DEPTH = 20
# A caller that expands "{a,b}" itself sets this variable to what stands for a checkout's top. A loop's variable then has that form.
TOP = "\0top"
_MOST_ITEMS = 64
_ENDS_A_WORD = frozenset(" \t\r\n;&|()<>")
_NOT_PLAIN = _ENDS_A_WORD | frozenset("'\"\\$`")
_NOT_PLAIN_IN_QUOTES = frozenset('"\\$`')
_ESCAPES = {"n": "\n", "t": "\t"}
# Longest first.
_REDIRECTIONS = ("&>>", "<<<", "<<-", "&>", "<<", ">>", ">|", ">&", "<&", "<(", ">(", "<", ">")


class Simple:
    """A simple command: a program and its arguments."""

    def __init__(self) -> None:
        self.words: list[str] = []
        self.spelled: list[str] = []  # its words as they were typed, with their quotes and variables
        self.written: list[str] = []  # by its redirections
        self.read: list[str] = []  # likewise
        self.stdin = ""  # a here-document, or what an "echo" pipes to it
        self.fed_from = 0  # the commands from this position up to it feed it, by a pipe or a substitution
        self.level = 0  # of subshells, which a "cd" doesn't outlast
        self.after = ""  # the operator before it: "|", "||", "&&", "&", or ";", which a new line counts as


class _HereDocument:
    """One that has been announced, and begins at the next line."""

    def __init__(self, reader: Simple, delimiter: str, expands: bool) -> None:
        self.reader = reader
        self.delimiter = delimiter
        self.expands = expands


def parse(
    line: str, variables: dict[str, str] | None = None, depth: int = 0, *, keeps_backslashes: bool = False
) -> list[Simple]:
    """The commands of a line, in order. Those inside substitutions come before the command that holds them.

    With ``keeps_backslashes``, one that stands before a name is part of a Windows path.
    """
    parser = _Parser(line, {} if variables is None else variables, depth)
    parser.keeps_backslashes = keeps_backslashes
    parser.commands("", 0)
    return parser.found


class _Parser:
    def __init__(self, text: str, variables: dict[str, str], depth: int) -> None:
        self._text = text
        self._variables = variables
        self._depth = depth
        self._follows_loops = TOP in variables
        self._at = 0
        self._documents: list[_HereDocument] = []
        self.keeps_backslashes = False
        self.found: list[Simple] = []

    def commands(self, closer: str, level: int) -> None:
        """Read commands up to ``closer``, or to the end."""
        text = self._text
        current = Simple()
        piped = None  # the command whose output the current one reads
        pipeline_start = len(self.found)
        while self._at < len(text):
            char = text[self._at]
            if char == closer:
                self._at += 1
                break
            if char in " \t\r":
                self._at += 1
            elif text.startswith("\\\n", self._at):
                self._at += 2
            elif char == "#":
                self._at = self._find("\n")
            elif char in "<>" or text.startswith("&>", self._at):
                self._redirection(current, level)
            elif char == "(" and current.words and text[self._at - 1] == "=":
                self._array(level)
            elif char in ";&|\n()":
                self._at += 1
                doubled = char in "&|" and self._skip(char)
                self._finish(current, piped, level, pipeline_start)
                piped = current if char == "|" and not doubled else None
                current = self._next_command(current, char * 2 if doubled else char)
                if current.after != "|" and char not in "()":
                    pipeline_start = len(self.found)
                if char == "\n":
                    self._here_documents(level)
                elif char == "(":
                    self._nested(")", level)
            else:
                start = self._at
                arguments = self._arguments(closer, level)
                current.words += arguments
                if arguments:
                    current.spelled.append(text[start : self._at])
        self._finish(current, piped, level, pipeline_start)

    def _array(self, level: int) -> None:
        """Step over the items of "name=(a b)", which are no command."""
        self._at += 1
        while self._at < len(self._text) and not self._skip(")"):
            if self._text[self._at] in _ENDS_A_WORD:
                self._at += 1
            else:
                self._word(")", level)

    def _next_command(self, last: Simple, operator: str) -> Simple:
        command = Simple()
        is_empty = not (last.words or last.written or last.read)
        # A line may break after an operator, and "|&" is a pipe.
        if is_empty and last.after and operator in ("\n", "&"):
            command.after = last.after
        elif operator not in ("(", ")"):
            command.after = ";" if operator == "\n" else operator
        return command

    def _finish(self, command: Simple, piped: Simple | None, level: int, pipeline_start: int) -> None:
        if not (command.words or command.written or command.read):
            return
        command.level = level
        command.fed_from = pipeline_start
        if piped and piped.words[:1] in (["echo"], ["printf"]):
            command.stdin = " ".join(word for word in piped.words[1:] if word not in ("-e", "-n"))
        elif piped:  # "cat <<EOF | sh"
            for document in self._documents:
                if document.reader is piped:
                    document.reader = command
        self._note_assignments(command.words)
        self.found.append(command)

    def _arguments(self, closer: str, level: int) -> list[str]:
        """Read a word, and give the arguments that it comes to."""
        text = self._text
        is_split = text.startswith("$", self._at) and not text.startswith(("$'", '$"'), self._at)
        word = self._word(closer, level)
        if word.isdigit() and text.startswith(("<", ">"), self._at):
            return []  # the descriptor of a redirection
        return word.split() if is_split else [word]

    def _nested(self, closer: str, level: int) -> None:
        if level + self._depth < MAX_DEPTH:
            self.commands(closer, level + 1)

    def _skip(self, char: str) -> bool:
        """Step over ``char`` if it comes next. Returns whether it did."""
        if not self._text.startswith(char, self._at):
            return False
        self._at += 1
        return True

    def _find(self, what: str) -> int:
        found = self._text.find(what, self._at)
        return len(self._text) if found < 0 else found

    def _note_assignments(self, words: list[str]) -> None:
        loop = words[1:] if words[:1] == ["do"] else words
        if loop[:1] == ["for"] and loop[2:3] == ["in"] and self._follows_loops:
            items = loop[3:_MOST_ITEMS]
            self._variables[loop[1]] = "{" + ",".join(items) + "}" if len(items) > 1 else "".join(items)
        if words[:1] == ["export"]:
            words = words[1:]
        for word in words:
            name, is_assignment, value = word.partition("=")
            if not (is_assignment and name.isidentifier()):
                break
            self._variables[name] = value[:1000]

    def _redirection(self, command: Simple, level: int) -> None:
        text = self._text
        operator = next(signs for signs in _REDIRECTIONS if text.startswith(signs, self._at))
        self._at += len(operator)
        if operator[-1] == "(":
            self._nested(")", level)
            return
        while text[self._at : self._at + 1] in (" ", "\t"):
            self._at += 1
        start = self._at
        target = self._word("", level)
        if operator == "<<<":
            command.stdin = target
        elif operator.startswith("<<"):
            is_unquoted = text[start : self._at] == target
            self._documents.append(_HereDocument(command, target, expands=is_unquoted))
        elif operator == "<":
            command.read.append(target)
        elif ">" in operator and target and not (operator == ">&" and target.strip("-").isdigit()):
            command.written.append(target)

    def _here_documents(self, level: int) -> None:
        documents, self._documents = self._documents, []
        for document in documents:
            body = self._lines_up_to(document.delimiter)
            document.reader.stdin = body
            if document.expands and "$(" in body and level + self._depth < MAX_DEPTH:
                inner = _Parser(body, self._variables, self._depth + level + 1)
                inner._quoted("", 0)
                self.found += inner.found

    def _lines_up_to(self, delimiter: str) -> str:
        start = end = self._at
        while self._at < len(self._text):
            line_start = self._at
            end = self._find("\n")
            self._at = end + 1
            if self._text[line_start:end].strip() == delimiter:
                return self._text[start:line_start]
        return self._text[start:end]

    def _word(self, closer: str, level: int) -> str:
        text = self._text
        pieces = []
        while self._at < len(text):
            char = text[self._at]
            if char in _ENDS_A_WORD or char == closer:
                break
            self._at += 1
            if char == "'":
                end = self._find("'")
                pieces.append(text[self._at : end])
                self._at = end + 1
            elif char == '"':
                pieces.append(self._quoted('"', level))
            elif char == "\\":
                pieces.append(self._escaped())
            elif char == "$" and text.startswith("'", self._at):
                pieces.append(self._with_escapes())
            elif char in "$`":
                pieces.append(self._expansion(char, level))
            else:
                pieces.append(self._plain_run(_NOT_PLAIN))
        return "".join(pieces)

    def _plain_run(self, stops: frozenset[str]) -> str:
        """The character that was just read, and those after it up to one of ``stops``."""
        text = self._text
        start = self._at - 1
        end = self._at
        length = len(text)
        while end < length and text[end] not in stops:
            end += 1
        self._at = end
        return text[start:end]

    def _escaped(self) -> str:
        char = self._text[self._at : self._at + 1]
        self._at += 1
        if self.keeps_backslashes and (char.isalnum() or char in (".", "_")):
            return f"\\{char}"
        return char.strip("\n")

    def _with_escapes(self) -> str:
        pieces = []
        self._at += 1
        while self._at < len(self._text) and self._text[self._at] != "'":
            char = self._text[self._at]
            escaped = self._text[self._at + 1 : self._at + 2] if char == "\\" else ""
            pieces.append(_ESCAPES.get(escaped, escaped) or char)
            self._at += 1 + len(escaped)
        self._at += 1
        return "".join(pieces)

    def _quoted(self, closer: str, level: int) -> str:
        text = self._text
        pieces = []
        while self._at < len(text):
            char = text[self._at]
            self._at += 1
            if char == closer:
                break
            if char == "\\" and text[self._at : self._at + 1] in ('"', "\\", "$", "`", "\n"):
                pieces.append(text[self._at].strip("\n"))
                self._at += 1
            elif char in "$`":
                pieces.append(self._expansion(char, level))
            else:
                pieces.append(self._plain_run(_NOT_PLAIN_IN_QUOTES))
        return "".join(pieces)

    def _expansion(self, sign: str, level: int) -> str:
        """Read what follows a "$" or a backtick, and give its value as far as the line itself tells."""
        if sign == "`":
            return self._substitution("`", level)
        if self._skip("("):
            return self._substitution(")", level)
        text = self._text
        braced = self._skip("{")
        start = self._at
        while self._at < len(text) and (text[self._at].isalnum() or text[self._at] == "_"):
            self._at += 1
        name = text[start : self._at]
        if braced:
            self._skip("}")
        return self._variables.get(name, f"${name}")

    def _substitution(self, closer: str, level: int) -> str:
        """Read the commands of a substitution, and guess what they print."""
        known = len(self.found)
        self._nested(closer, level)
        words = self.found[-1].words if len(self.found) > known else []
        if words[:1] in (["echo"], ["which"]):
            return " ".join(words[1:])
        if words[:1] == ["Join-Path"]:
            return "/".join(word for word in words[1:] if not word.startswith("-"))
        if words[:2] == ["command", "-v"]:
            return " ".join(words[2:])
        if words == ["git", "rev-parse", "--show-toplevel"]:
            return self._variables.get(TOP, "$?")
        return "." if words == ["pwd"] else "$?"
