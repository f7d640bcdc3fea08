"""What can be said of a project that nothing describes: its language and its main parts."""

from collections import Counter
from collections.abc import Callable

from byheart.files import entries
from byheart.folders import answers
from byheart.model import FROM_ITS_FILES, Entity, Quote

_LANGUAGES = {
    "Python": "py ipynb",
    "TypeScript": "ts tsx",
    "JavaScript": "js jsx mjs",
    "Go": "go",
    "Rust": "rs",
    "Java": "java",
    "Kotlin": "kt",
    "Swift": "swift",
    "C": "c",
    "C++": "cc cpp hpp",
    "C#": "cs",
    "Ruby": "rb",
    "PHP": "php",
    "Dart": "dart",
    "Elixir": "ex",
    "Lua": "lua",
    "R": "r",
    "Shell": "sh",
    "Nix": "nix",
    "Terraform": "tf",
    "LaTeX": "tex",
    "HTML": "html",
}
_BY_ENDING = {ending: language for language, endings in _LANGUAGES.items() for ending in endings.split()}
_BY_PACKAGE_FILE = {
    "pyproject.toml": "Python",
    "go.mod": "Go",
    "Cargo.toml": "Rust",
    "package.json": "JavaScript",
}
_GENERATED = frozenset("node_modules vendor dist build target out venv env __pycache__ coverage tmp".split())
_MOST_PARTS = 5
_MOST_ENTRIES = 100  # of a folder


def outline(project: Entity, may_show: Callable[[str], bool]) -> Quote | None:
    """``may_show`` tells whether a path in its folder may be named on its card."""
    changed = [file for thread in project.threads for file in thread.files]
    files = changed + (_files_on_disk(project.path, may_show) if answers(project.path) else [])
    languages = Counter(filter(None, map(_language_of, files)))
    folders = Counter(f"{file.partition('/')[0]}/" for file in files if "/" in file and file[0] != ".")
    sources = Counter(file for file in files if "/" not in file and _language_of(file))
    parts = [name for name, _ in folders.most_common() + sources.most_common()][:_MOST_PARTS]
    said = [f"Written in {language}." for language, _ in languages.most_common(1)]
    if parts:
        said.append(f"Main parts: {', '.join(parts)}.")
    return Quote(" ".join(said), FROM_ITS_FILES) if said else None


def _language_of(file: str) -> str:
    return _BY_PACKAGE_FILE.get(file) or _BY_ENDING.get(
        file.rpartition(".")[2].lower() if "." in file else "", ""
    )


def _files_on_disk(top: str, may_show: Callable[[str], bool]) -> list[str]:
    """The names in the folder, and in the folders directly below it."""
    found = []
    for entry in entries(top)[:_MOST_ENTRIES]:
        if entry.name.startswith(".") or entry.name in _GENERATED or not may_show(f"{top}/{entry.name}"):
            continue
        if entry.is_dir(follow_symlinks=False):
            found += [f"{entry.name}/{inner.name}" for inner in entries(entry.path)[:_MOST_ENTRIES]]
        else:
            found.append(entry.name)
    return found
