"""Whether a project's folder still has the script or the target that a command needs."""

import json
import os
import re
from collections.abc import Iterable
from functools import cache

from byheart import folders
from byheart.files import UnreadableFile, read_text
from byheart.lessons import purposes
from byheart.lessons.command_lines import Segment, is_a_path, segments
from byheart.lessons.observing import Run

_PACKAGE_RUNNERS = ("npm", "pnpm", "yarn", "bun", "node")
_OWN_VERBS = (
    "bun test",
    "bun build",
    "npm publish",
    "pnpm publish",
    "yarn publish",
    "bun publish",
    "npm start",
)
# Each runner's files, and how they define a name.
_TARGETS = {
    "make": (
        "GNUmakefile Makefile makefile",
        r"^(?!\.PHONY)(?:[^\s:=#][^:=\n]*[ \t])?{}(?:[ \t][^:=\n]*)?::?(?!=)",
    ),
    "just": ("justfile Justfile .justfile", r"^(?:@|alias +)?{}(?![\w-])[^\n]*:"),
    "task": ("Taskfile.yml Taskfile.yaml taskfile.yml taskfile.yaml", r"""^ +["']?{}["']?:"""),
    "mise": ("mise.toml .mise.toml", r"""^(?:\[tasks\.)?["']?{}["']?(?:\]| *=)"""),
    "deno": ("deno.json deno.jsonc", r'"{}" *:'),
}
_TAKES_IN_OTHERS = (
    r"(?m)^(?:-?include|import|mod|includes:|\[task_config)|^[^\s:=#]*[%$][^:=\n]*:(?!=)|aliases:"
)
_MISE_FOLDERS = ("mise-tasks", ".mise-tasks", ".mise/tasks", "mise/tasks", ".config/mise/tasks")
# What is installed or built comes and goes.
_NOT_CHECKED_IN = r"(?:^|/)(?:\.?venv|node_modules|vendor|target|build|dist|out)/|^[/~$@]|[=:#]|activate$"
_FOR_ANOTHER_FOLDER = ("--filter", "-F", "-w", "--workspace", "-r", "-C", "--cwd", "--prefix", "--dir", "-f")
_MOST_TAKEN_IN = 10


def names_a_script(run: Run) -> bool:
    """Whether the repository has to define what is run."""
    core = run.words[: run.length]
    if run.runner in _PACKAGE_RUNNERS:
        return not (" ".join(core[-2:]) in _OWN_VERBS or "--test" in core)
    return run.runner in _TARGETS and (run.runner != "deno" or "task" in core)


class Repository:
    def __init__(self, top: str, visited: list[str]) -> None:
        """``visited`` are the folders that conversations were in. A shell stays in one without another "cd"."""
        self._top = top
        self._visited = visited
        self._text = cache(_text)
        self.looked_at: set[str] = set()  # the paths that the answers depend on

    def has(self, run: Run) -> bool:
        """In doubt it has."""
        flags = {word.partition("=")[0] for word in run.words}
        if not self._exists(self._top) or not flags.isdisjoint(_FOR_ANOTHER_FOLDER):
            return True
        places = [os.path.join(folder, run.folder) for folder in (self._top, *self._visited)]
        return any(self._exists(folder) and self._has_in(folder, run) for folder in places)

    def can_run(self, line: str) -> bool:
        """Like ``has``, for any command."""
        for segment in segments(line, ""):
            use = purposes.use_of(segment) or _use_as_a_script(segment)
            if not self.has(Run(0, 1, segment.words, segment.folder, *use)):
                return False
        return True

    def instructions(self, names: Iterable[str]) -> str:
        """The text of an agent's instruction files, and of the files that they take in with "@"."""
        texts = [self._text_at(name) for name in names]
        taken_in = re.findall(r"(?:^|\s)@([\w./-]+\.md)\b", "\n".join(texts))
        return "\n".join(texts + [self._text_at(name) for name in taken_in[:_MOST_TAKEN_IN]])

    def _text_at(self, name: str) -> str:
        path = os.path.join(self._top, name)
        return self._text(path) if self._exists(path) else ""

    def _has_in(self, folder: str, run: Run) -> bool:
        core = run.words[: run.length]
        files = [word for word in core if "/" in word and not re.search(_NOT_CHECKED_IN, word)]
        if not all(self._exists(os.path.join(folder, file.removesuffix("..."))) for file in files):
            return False
        if not names_a_script(run):
            return True
        if run.runner in _PACKAGE_RUNNERS:
            return self._has_script(folder, run.name)
        return self._has_target(folder, run.runner, run.name)

    def _has_script(self, folder: str, name: str) -> bool:
        path = os.path.join(folder, "package.json")
        if not self._exists(path):
            return False
        try:
            return name in json.loads(self._text(path)).get("scripts", {})
        except (ValueError, AttributeError, TypeError):
            return True

    def _has_target(self, folder: str, runner: str, name: str) -> bool:
        names, definition = _TARGETS[runner]
        if runner == "mise":
            files = [os.path.join(folder, tasks, *name.split(":")) for tasks in _MISE_FOLDERS]
            if any(map(self._exists, files)):
                return True
        for path in filter(self._exists, [os.path.join(folder, file) for file in names.split()]):
            text = self._text(path)
            is_understood = bool(re.search(definition.format(r"[\w:.-]+"), text, re.MULTILINE))
            if not is_understood or re.search(_TAKES_IN_OTHERS, text):
                return True
            if re.search(definition.format(re.escape(name)), text, re.MULTILINE):
                return True
        return False

    def _exists(self, path: str) -> bool:
        self.looked_at.add(os.path.normpath(path))
        return folders.answers(path) and os.path.exists(path)


def _use_as_a_script(segment: Segment) -> purposes.Use:
    """Of a command that has no purpose, such as "make proto" or "./scripts/seed.sh"."""
    words = segment.words
    if (
        words[0] in (*_PACKAGE_RUNNERS, "mise")
        and words[1:2] == ("run",)
        and words[2:3]
        and words[2][0].isalpha()
    ):
        return purposes.Use("", 3, "" if is_a_path(words[2]) else words[0], words[2])
    if words[0] in ("make", "just", "task") and segment.verb:
        return purposes.Use("", 2, words[0], segment.verb)
    return purposes.Use("", 1, "", words[0])


def _text(path: str) -> str:
    try:
        return read_text(path)
    except UnreadableFile:
        return ""
