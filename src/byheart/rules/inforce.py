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
FORMAT = 3
PROMPT_TOKENS = 450  # for telling of rules at one prompt


class DomainScope:
    """Where a domain applies: to the files of its globs, and to the prompts that have one of its keywords."""

    def __init__(self, paths: list[str], keywords: list[str]) -> None:
        self.paths = paths
        self.keywords = keywords  # each as its terms

    @property
    def is_everywhere(self) -> bool:
        return not self.paths and not self.keywords


class CompiledRule:
    """A rule in force. The cache holds these arguments as a list, which ``Book.compiled`` makes."""

    def __init__(
        self,
        id: str,
        sentence: str,
        rationale: str,
        hard: bool,
        domain: str,
        paths: list[str],
        deny_commands: list[list[str]],
        deny_paths: list[str],
        verify: list[str],
        approved: bool,
        personal: bool,
        terms: str,
        file: str,
        own_scope: list[list[str]] | None,
    ) -> None:
        self.id = id
        self.sentence = sentence
        self.rationale = rationale
        self.hard = hard
        self.domain = domain
        self.paths = paths
        self.deny_commands = deny_commands  # each in words
        self.deny_paths = deny_paths
        self.verify = verify
        self.approved = approved  # its checks may be run
        self.personal = personal
        self.terms = terms
        self.file = file
        # Of a personal rule: the user's scope for its domain, where the repository gives that another.
        self.own_scope = DomainScope(*own_scope) if own_scope else None

    @property
    def only_denies(self) -> bool:
        return not self.verify and bool(self.deny_commands or self.deny_paths)


class InForce:
    """The rules and the domains of one place, each by its id."""

    def __init__(self, repository: Repository | None, compiled: "dict[str, Any]") -> None:
        self.repository = repository
        rules = [CompiledRule(*row) for row in compiled.get("rules", ())]
        self.rules = {rule.id: rule for rule in rules}
        self.domains = {domain: DomainScope(*scope) for domain, scope in compiled.get("domains", {}).items()}
        self.compiled = compiled

    def denies_anything(self) -> bool:
        return any(rule.hard and (rule.deny_commands or rule.deny_paths) for rule in self.rules.values())

    def warnings(self) -> list[str]:
        """For the user: why the rules may not be the ones that they expect."""
        texts = {
            "untrusted": "this repository has {} rule{} that you haven't trusted; run byheart rules trust",
            "ended_elsewhere": "someone else ended {} rule{}, still in force until you run byheart rules trust",
            "unreadable": "{} rule file{} can't be read; run byheart rules lint",
        }
        warnings = []
        for key, text in texts.items():
            count = self.compiled.get(key, 0)
            if count:
                warnings.append(text.format(count, "s" if count > 1 else ""))
        return warnings


def load(locations: Locations, repository: Repository | None, *, in_hook: bool = False) -> InForce:
    """The personal rules, and the repository's."""
    rule_stamps = _stamps(locations.rules)
    other_files = [locations.domains]
    if repository:
        rule_stamps += _stamps(repository.rules)
        other_files += [repository.domains, repository.trust]
        if os.path.exists(repository.trust):
            rule_stamps += filter(None, map(stamp, repository.rules_elsewhere()))
    if not rule_stamps:
        return InForce(repository, {})
    other_stamps = [stamp(file) for file in other_files]
    state = digest(repr((FORMAT, __version__, time.strftime("%F"), rule_stamps, other_stamps)))
    path = os.path.join(locations.compiled_rules, digest(repository.root if repository else ""))
    try:
        with open(path, "rb") as file:
            if file.readline().decode().strip() == state:
                return InForce(repository, fastjson.loads(file.read().decode()))
    except (OSError, ValueError):
        pass
    if in_hook:
        return InForce(repository, _compile_in_child(locations, repository))
    from byheart.files import write_atomic
    from byheart.rules.book import Book

    compiled = Book(locations, repository).compiled()
    try:
        locations.create(locations.cache, locations.compiled_rules)
        write_atomic(path, f"{state}\n{fastjson.dumps(compiled)}")
    except OSError:
        pass  # as in an agent's sandbox; the rules hold all the same
    return InForce(repository, compiled)


def _compile_in_child(locations: Locations, repository: Repository | None) -> "dict[str, Any]":
    """Have another process read the files, as that takes a library which the hook doesn't load.

    It also writes the cache, so its work isn't lost if the hook gives up waiting.
    """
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
