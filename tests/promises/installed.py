"""What setup writes into the agents' settings: the hook and server commands, and their events."""

import json
import re
import sys
import tomllib
from pathlib import Path

from tests.support.home import Home

# Where the manual says that each agent is found.
_AGENTS = """.aider .claude .cline .codeium/windsurf .codex .config/Claude .copilot .cursor .gemini
    .local/share/opencode .config/Code/User/globalStorage/github.copilot-chat""".split()


def hooks_and_servers(home):
    usual = set(_written_by_setup(home))
    yield from usual
    moved = Home(home.folder / "moved", home.byheart)
    moved.env["BYHEART_HOME"] = str(moved.home / "memory")
    for item in set(_written_by_setup(moved)) - usual:
        yield f"{item}, with BYHEART_HOME=~/memory"


def _written_by_setup(home):
    for folder in _AGENTS:
        home.project(folder)
    home.run("setup", "--yes")
    for path in home.home.rglob("*"):
        name = path.relative_to(home.home)
        if not path.is_file() or name.parts[0] in (".byheart", "memory", "agent-library"):
            continue
        for item in _items_of(path):
            general = item.replace(str(Path(sys.executable).parent), "BIN").replace(str(home.home), "~")
            # Braces only group the same command for the shell.
            general = re.sub(r"= \{ (.*); \}$", r"= \1", general)
            # The interpreter's name depends on how the environment was made.
            yield f"{name}: " + re.sub(r"BIN/python[\d.]*", "BIN/python", general)


def _items_of(path):
    text = path.read_text("utf-8")
    if path.suffix == ".json":
        return _values(json.loads(text))
    if path.suffix == ".toml":
        return _values(tomllib.loads(text))
    if path.suffix == ".js":
        return _items_of_plugin(text)
    return [line.strip() for line in text.splitlines() if line.strip() and not line.startswith("#")]


def _items_of_plugin(text):
    yield "runs " + " ".join(json.loads(re.search(r'\["[^\]]*byheart-hook.py[^\]]*\]', text)[0]))
    for event in re.findall(r'\bhook\("(\w+)"', text):
        yield f"sends {event}"


def _values(value, path=""):
    """Each text in a settings file, with its place. Numbers, such as time limits, may change."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _values(inner, f"{path}.{key}")
    elif isinstance(value, list) and all(isinstance(word, str) for word in value):
        yield f"{path} = {' '.join(value)}"
    elif isinstance(value, list):
        for inner in value:
            yield from _values(inner, f"{path}[]")
    elif path.endswith(".matcher"):
        yield from (f"{path} has {tool}" for tool in value.split("|"))
    elif isinstance(value, str):
        yield f"{path} = {value}"
