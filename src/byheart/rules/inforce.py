"""The rules in force in one place, ready made. Reading hundreds of files takes too long for every tool call."""

import os
import sys
import time

from byheart import __version__, fastjson
from byheart.locations import Locations, digest, stamp
from byheart.rules.places import Repository

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Raise this when what is compiled changes, as the terms do with the stemmer. The cache is then made again.
FORMAT = 2


class CompiledRule:
    """A rule in force. ``book.Book.compiled`` makes the rows."""

    __slots__ = (
        "approved",
        "deny_commands",
        "deny_paths",
        "domain",
        "file",
        "hard",
        "id",
        "own_domain",
        "paths",
        "personal",
        "rationale",
        "sentence",
        "terms",
        "verify",
    )

    def __init__(self, row: "list[Any]") -> None:
        self.id: str = row[0]
        self.sentence: str = row[1]
        self.rationale: str = row[2]
        self.hard: bool = row[3]
        self.domain: str = row[4]
        self.paths: list[str] = row[5]
        self.deny_commands: list[list[str]] = row[6]  # each in words
        self.deny_paths: list[str] = row[7]
        self.verify: list[str] = row[8]
        self.approved: bool = row[9]  # its checks may be run
        self.personal: bool = row[10]
        self.terms: str = row[11]
        self.file: str = row[12]
        # Of a personal rule: the user's globs and keywords, where the repository gives its domain others.
        self.own_domain: list[list[str]] | None = row[13]

    @property
    def only_denies(self) -> bool:
        return not self.verify and bool(self.deny_commands or self.deny_paths)


class InForce:
    def __init__(self, repository: Repository | None, compiled: "dict[str, Any]") -> None:
        self.repository = repository
        self.rules = {row[0]: CompiledRule(row) for row in compiled.get("rules", ())}
        self.domains: dict[str, list[list[str]]] = compiled.get(
            "domains", {}
        )  # the globs and keywords of each
        self._compiled = compiled

    def warnings(self) -> list[str]:
        """For the user: why the rules may not be the ones that they expect."""
        texts = {
            "untrusted": "this repository has {} rule{} that you haven't trusted; run byheart rules trust",
            "ended_elsewhere": "someone else ended {} rule{}, still in force until you run byheart rules trust",
            "unreadable": "{} rule file{} can't be read; run byheart rules lint",
        }
        counts = ((text, self._compiled.get(key, 0)) for key, text in texts.items())
        return [text.format(count, "s" * (count > 1)) for text, count in counts if count]


def load(locations: Locations, repository: Repository | None, *, in_hook: bool = False) -> InForce:
    """The personal rules, and the repository's."""
    files = _stamps(locations.rules) + (_stamps(repository.rules) if repository else [])
    if not files:
        return InForce(repository, {})
    others = [locations.domains, *((repository.domains, repository.trust) if repository else ())]
    state = digest(repr((FORMAT, __version__, time.strftime("%F"), files, [*map(stamp, others)])))
    path = os.path.join(locations.compiled_rules, digest(repository.root if repository else ""))
    try:
        with open(path, "rb") as file:
            if file.readline().decode().strip() == state:
                return InForce(repository, fastjson.loads(file.read().decode()))
    except (OSError, ValueError):
        pass
    from byheart.files import write_atomic

    compiled = _compile_in_child(locations, repository) if in_hook else _compile(locations, repository)
    try:
        locations.create(locations.cache, locations.compiled_rules)
        write_atomic(path, f"{state}\n{fastjson.dumps(compiled)}")
    except OSError:
        pass  # as in an agent's sandbox; the rules hold all the same
    return InForce(repository, compiled)


def _compile(locations: Locations, repository: Repository | None) -> "dict[str, Any]":
    from byheart.rules.book import Book

    return Book(locations, repository).compiled()


def _compile_in_child(locations: Locations, repository: Repository | None) -> "dict[str, Any]":
    """Have another process read the files, as that takes a library which the hook doesn't load."""
    import subprocess

    # -P and -E: the project's folder and its PYTHONPATH must not supply our modules.
    command = [sys.executable, "-P", "-E", "-m", "byheart.rules.compiling", locations.home]
    if repository:
        command.append(repository.root)
    child = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, env=locations.environ, check=False
    )
    if child.returncode:
        cause = child.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise ChildProcessError(f"the rules could not be compiled: {cause}")
    compiled: dict[str, Any] = fastjson.loads(child.stdout.decode())
    return compiled


def _stamps(folder: str) -> list[object]:
    found: list[object] = []
    try:
        for name in os.listdir(folder):
            try:
                status = os.stat(f"{folder}/{name}")
                found += (name, status.st_ctime_ns, status.st_mtime_ns, status.st_size)
            except OSError:
                pass
    except OSError:
        pass
    return found
