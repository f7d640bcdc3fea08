"""All the rules of one place, as their files have them, and which of them the owner trusts."""

import json
import os
from datetime import date
from typing import Any, NamedTuple

from byheart.errors import ByheartError
from byheart.files import UnreadableFile, entries, read_utf8, write_atomic
from byheart.locations import Locations
from byheart.model import Problem
from byheart.privacy.redaction import redact_secrets
from byheart.rules import domains
from byheart.rules import rule as rule_files
from byheart.rules.patterns import as_pattern
from byheart.rules.places import Repository
from byheart.rules.rule import DRAFT, RATIFIED, SUPERSEDED, Rule
from byheart.text import gist
from byheart.text.quoting import one_line

REPOSITORY, PERSONAL, PROPOSED = "repository", "personal", "proposed"


class Entry(NamedTuple):
    rule: Rule  # as it counts: for a trusted one whose file was edited, as it was trusted
    path: str
    home: str  # REPOSITORY, PERSONAL or PROPOSED
    trusted: bool = True
    approved: bool = True  # its checks may be run
    written: Rule | None = None  # what its file says; None if that can't be read
    ended_elsewhere: bool = False  # its file says that it has ended, which the owner has yet to accept

    @property
    def edited(self) -> bool:
        """Whether its file was changed after it was ratified."""
        written = self.written
        if written is None:
            return False
        if written.status == DRAFT:
            return self.rule.status != DRAFT
        content = written.content_hash()
        return content != self.rule.content_hash() or written.seal not in ("", content)

    @property
    def awaits_trust(self) -> bool:
        """Whether its file says something that the owner has yet to accept."""
        if self.home == PROPOSED or not self.written or self.written.status == DRAFT:
            return False
        if not self.trusted or self.ended_elsewhere or (self.rule.verify and not self.approved):
            return True
        return self.written.content_hash() != self.rule.content_hash()


class Book:
    """The personal rules, and a repository's with its proposals."""

    def __init__(
        self, locations: Locations, repository: Repository | None, *, trusting_all: bool = False
    ) -> None:
        self.locations = locations
        self.repository = repository
        self._trusting_all = trusting_all
        self.problems: list[Problem] = []
        self.domains = dict(domains.READY)
        self._read_domains(locations.domains)
        self._personal_domains = dict(self.domains)
        if repository:
            self._read_domains(repository.domains)
        # By rule id: the rule's text when the owner trusted it, its first day, whether it had ended,
        # and whether its commands were approved.
        self.ledger: dict[str, dict[str, Any]] = self._read_ledger()
        self.entries: dict[str, Entry] = {}
        self._read_folder(locations.rules, PERSONAL)
        if repository:
            self._read_folder(repository.rules, REPOSITORY)
            self._read_folder(repository.proposals, PROPOSED)
            if not trusting_all:
                self._read_other_checkouts(repository)

    def _read_other_checkouts(self, repository: Repository) -> None:
        """What the owner has ratified in one worktree holds in all, before any commit brings it there."""
        absent = [
            rule_id
            for rule_id, known in self.ledger.items()
            if rule_id not in self.entries and not known["ended"]
        ]
        for folder in repository.rules_elsewhere() if absent else []:
            for rule_id in absent:
                path = f"{folder}/{rule_id}.md"
                if rule_id not in self.entries and os.path.isfile(path) and not os.path.islink(path):
                    as_trusted = rule_files.parse(rule_id, self.ledger[rule_id]["text"])
                    self.entries[rule_id] = self._as_trusted(rule_id, path, as_trusted)

    def _read_domains(self, path: str) -> None:
        try:
            self.domains |= domains.read(path)
        except ValueError as error:
            self.problems.append(Problem(path, redact_secrets(str(error))))

    def _read_ledger(self) -> dict[str, dict[str, Any]]:
        if not (self.repository and os.path.exists(self.repository.trust)):
            return {}
        try:
            return dict(json.loads(read_utf8(self.repository.trust, 1 << 28)))
        except (UnreadableFile, ValueError, TypeError) as error:
            self.problems.append(
                Problem(self.repository.trust, f"{error}; byheart rules trust makes it anew")
            )
            return {}

    def _read_folder(self, folder: str, home: str) -> None:
        for file in entries(folder):
            rule_id, suffix = os.path.splitext(file.name)
            if suffix.lower() != ".md" or rule_id[0] == "." or rule_id.lower() == "readme":
                continue
            written = None
            try:
                if rule_id in self.entries:
                    raise ValueError(f"{self.entries[rule_id].path} has the same id")
                if home == REPOSITORY and file.is_symlink():
                    raise ValueError("it is a link")
                written = rule_files.read(file.path)
            except (ValueError, UnreadableFile) as error:
                self.problems.append(Problem(file.path, redact_secrets(str(error))))
            if rule_id in self.entries:
                continue
            entry = self._entry(rule_id, file.path, home, written)
            if entry:
                self.entries[rule_id] = entry

    def _entry(self, rule_id: str, path: str, home: str, written: Rule | None) -> Entry | None:
        """How a file counts. One that can't be read counts only if the owner once trusted it."""
        if home == REPOSITORY and self.ledger.get(rule_id) and not self._trusting_all:
            return self._as_trusted(rule_id, path, written)
        if not written:
            return None
        if home == REPOSITORY:
            trusted = self._trusting_all or written.status == DRAFT
            return Entry(written, path, home, trusted=trusted, approved=self._trusting_all, written=written)
        if home == PERSONAL:
            # One that came from a bead has checks that the owner didn't write.
            return Entry(written, path, home, approved=not written.bead, written=written)
        return Entry(written._replace(status=DRAFT), path, home, written=written)

    def _as_trusted(self, rule_id: str, path: str, written: Rule | None) -> Entry:
        known = self.ledger[rule_id]
        if written and written.content_hash() == known["hash"]:
            rule = written
        else:
            rule = rule_files.parse(rule_id, known["text"])
        # Its life is the file's to tell, but nothing goes back to being a draft.
        if written and written.status != DRAFT:
            rule = rule._replace(
                status=written.status,
                end_date=written.end_date,
                supersedes=written.supersedes,
                superseded_by=written.superseded_by,
            )
        elif rule.status == DRAFT:
            rule = rule._replace(status=RATIFIED)
        rule = rule._replace(effective_date=min(rule.effective_date, known["since"]) or known["since"])
        ended_elsewhere = rule.status != RATIFIED and not known["ended"]
        return Entry(
            rule,
            path,
            REPOSITORY,
            approved=known["approved"],
            written=written,
            ended_elsewhere=ended_elsewhere,
        )

    def trust(self, rules: list[Rule], *, approved: bool) -> None:
        """Record that the owner trusts these rules as they are. The caller holds the rules' lock."""
        assert self.repository
        for rule in rules:
            self.ledger[rule.id] = {
                "hash": rule.content_hash(),
                "text": rule_files.render(rule),
                "since": rule.effective_date,
                "ended": rule.status != RATIFIED,
                "approved": approved,
            }
        self.locations.create(self.locations.repositories, self.repository.state)
        write_atomic(self.repository.trust, json.dumps(self.ledger, indent=1))

    def find(self, rule_id: str) -> Entry:
        """By its id or its bead's, or the start of one. Raises ``ByheartError``."""
        wanted = rule_id.strip().removesuffix(".md")
        found = []
        if wanted:
            found = [entry for key, entry in self.entries.items() if wanted in (key, entry.rule.bead)]
        if not found and len(wanted) > 3:
            found = [entry for key, entry in self.entries.items() if key.startswith(wanted)]
        if len(found) != 1:
            cause = f"{len(found)} rules begin with" if found else "There is no rule"
            raise ByheartError(f"{cause} {rule_id[:60]!r} here. See byheart rules list --all.")
        return found[0]

    def holds(self, entry: Entry, day: str = "") -> bool:
        """Whether the rule is in force, or was on that day."""
        rule = entry.rule
        day = day or date.today().isoformat()
        if not entry.trusted or rule.status == DRAFT or rule.effective_date > day:
            return False
        successor = self.entries.get(rule.superseded_by)
        # Until the owner trusts its successor, there would be no rule at all.
        awaits_successor = rule.status == SUPERSEDED and successor and not successor.trusted
        if rule.status == RATIFIED or awaits_successor or entry.ended_elsewhere:
            return True
        if rule.status != SUPERSEDED and not rule.effective_date:
            return False  # a draft that was given up
        if not rule.end_date and successor:
            return day < successor.rule.effective_date
        return day < rule.end_date

    def in_force(self, day: str = "") -> list[Entry]:
        holding = [entry for entry in self.entries.values() if self.holds(entry, day)]
        return sorted(holding, key=_hard_ones_first)

    def awaiting_trust(self) -> list[Entry]:
        return [entry for entry in self.entries.values() if entry.awaits_trust]

    def compiled(self) -> dict[str, Any]:
        """What ``inforce.InForce`` reads, ready for JSON."""
        every = self.entries.values()
        return {
            "rules": [self._compiled_rule(entry) for entry in self.in_force()],
            "domains": {key: _compiled_scope(domain) for key, domain in self.domains.items()},
            "ended_elsewhere": sum(entry.ended_elsewhere for entry in every),
            "unreadable": len(self.problems),
            "untrusted": sum(not entry.trusted and entry.rule.status == RATIFIED for entry in every),
        }

    def _compiled_rule(self, entry: Entry) -> list[object]:
        """The arguments of a ``CompiledRule``."""
        rule = entry.rule
        sentence = one_line(redact_secrets(rule.sentence))
        denied = [as_pattern(redact_secrets(command)) for command in rule.deny_commands]
        is_personal = entry.home == PERSONAL
        own_domain = self._personal_domains.get(rule.domain)
        own_scope = None
        if is_personal and own_domain and own_domain != self.domains[rule.domain]:
            own_scope = _compiled_scope(own_domain)
        return [
            rule.id,
            sentence,
            one_line(redact_secrets(rule.rationale))[:600],
            rule.hard,
            rule.domain,
            _with_slashes(rule.paths),
            [pattern for pattern in denied if pattern],
            _with_slashes(rule.deny_paths),
            [redact_secrets(command) for command in rule.verify],
            entry.approved,
            is_personal,
            _terms(sentence),
            entry.path,
            own_scope,
        ]


def _with_slashes(globs: tuple[str, ...]) -> list[str]:
    """A glob may have been written on Windows."""
    return [glob.replace("\\", "/") for glob in globs]


def _hard_ones_first(entry: Entry) -> tuple[bool, str, str, str]:
    rule = entry.rule
    return not rule.hard, rule.domain, rule.effective_date, rule.id


def _compiled_scope(domain: domains.Domain) -> list[list[str]]:
    """The arguments of a ``DomainScope``."""
    return [list(domain.paths), [_terms(keyword) or keyword for keyword in domain.keywords]]


def _terms(text: str) -> str:
    return " ".join(dict.fromkeys(map(gist.term, gist.words(text))))
