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
        written = self.written
        if written is None or written.status == DRAFT:
            return written is not None and self.rule.status != DRAFT
        return written.content_hash() != self.rule.content_hash() or written.seal not in (
            "",
            written.content_hash(),
        )


class Book:
    def __init__(
        self, locations: Locations, repository: Repository | None, *, trusting_all: bool = False
    ) -> None:
        self.locations, self.repository, self._trusting_all = locations, repository, trusting_all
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
            if (
                home == REPOSITORY
                and rule_id not in self.entries
                and (entry := self._as_trusted(rule_id, file.path, written))
            ):
                self.entries[rule_id] = entry
            elif written and home == PERSONAL:
                # One that came from a bead has checks that the owner didn't write.
                self.entries[rule_id] = Entry(
                    written, file.path, home, approved=not written.bead, written=written
                )
            elif written:
                self.entries[rule_id] = Entry(
                    written._replace(status=DRAFT), file.path, home, written=written
                )

    def _as_trusted(self, rule_id: str, path: str, written: Rule | None) -> Entry | None:
        known = self.ledger.get(rule_id)
        if self._trusting_all or not known:
            return written and Entry(
                written,
                path,
                REPOSITORY,
                self._trusting_all or written.status == DRAFT,
                self._trusting_all,
                written,
            )
        trusted = (
            written
            if written and written.content_hash() == known["hash"]
            else rule_files.parse(rule_id, known["text"])
        )
        # Its life is the file's to tell, but nothing goes back to being a draft.
        if written and written.status != DRAFT:
            trusted = trusted._replace(
                **{
                    key: getattr(written, key)
                    for key in ("status", "end_date", "supersedes", "superseded_by")
                }
            )
        elif trusted.status == DRAFT:
            trusted = trusted._replace(status=RATIFIED)
        trusted = trusted._replace(
            effective_date=min(trusted.effective_date, known["since"]) or known["since"]
        )
        ended_elsewhere = trusted.status != RATIFIED and not known["ended"]
        return Entry(trusted, path, REPOSITORY, True, known["approved"], written, ended_elsewhere)

    def trust(self, rules: list[Rule], *, approved: bool) -> None:
        """The caller holds the rules' lock."""
        assert self.repository
        self.ledger |= {
            each.id: {
                "hash": each.content_hash(),
                "text": rule_files.render(each),
                "since": each.effective_date,
                "ended": each.status != RATIFIED,
                "approved": approved,
            }
            for each in rules
        }
        self.locations.create(self.locations.repositories, self.repository.state)
        write_atomic(self.repository.trust, json.dumps(self.ledger, indent=1))

    def find(self, rule_id: str) -> Entry:
        """By its id or its bead's, or the start of one. Raises ``ByheartError``."""
        wanted = rule_id.strip().removesuffix(".md")
        found = (
            [each for key, each in self.entries.items() if wanted in (key, each.rule.bead)] if wanted else []
        )
        found = found or [
            each for key, each in self.entries.items() if len(wanted) > 3 and key.startswith(wanted)
        ]
        if len(found) != 1:
            cause = f"{len(found)} rules begin with" if found else "There is no rule"
            raise ByheartError(f"{cause} {rule_id[:60]!r} here. See byheart rules list --all.")
        return found[0]

    def holds(self, entry: Entry, day: str = "") -> bool:
        """Whether the rule is in force, or was on that day."""
        rule = entry.rule
        if (
            not entry.trusted
            or rule.status == DRAFT
            or rule.effective_date > (day or date.today().isoformat())
        ):
            return False
        successor = self.entries.get(rule.superseded_by)
        # Until the owner trusts its successor, there would be no rule at all.
        awaits_successor = rule.status == SUPERSEDED and successor and not successor.trusted
        if rule.status == RATIFIED or awaits_successor or entry.ended_elsewhere:
            return True
        if rule.status != SUPERSEDED and not rule.effective_date:
            return False  # a draft that was given up
        end = rule.end_date or (successor.rule.effective_date if successor else "")
        return (day or date.today().isoformat()) < end

    def in_force(self, day: str = "") -> list[Entry]:
        found = (each for each in self.entries.values() if self.holds(each, day))
        return sorted(
            found,
            key=lambda each: (not each.rule.hard, each.rule.domain, each.rule.effective_date, each.rule.id),
        )

    def awaiting_trust(self) -> list[Entry]:
        return [
            each
            for each in self.entries.values()
            if each.home != PROPOSED and each.written and each.written.status != DRAFT
            if not each.trusted
            or each.ended_elsewhere
            or (each.rule.verify and not each.approved)
            or each.written.content_hash() != each.rule.content_hash()
        ]

    def compiled(self) -> dict[str, Any]:
        """What ``inforce.InForce`` reads."""

        def terms(text: str) -> str:
            return " ".join(dict.fromkeys(map(gist.term, gist.words(text))))

        def signs(domain: domains.Domain) -> list[list[str]]:
            return [list(domain.paths), [terms(word) or word for word in domain.keywords]]

        rows = []
        for rule, path, home, _, approved, *_ in self.in_force():
            own = self._personal_domains.get(rule.domain) if home == PERSONAL else None
            sentence, rationale = (
                one_line(redact_secrets(rule.sentence)),
                one_line(redact_secrets(rule.rationale))[:600],
            )
            denied = [words for each in rule.deny_commands if (words := as_pattern(redact_secrets(each)))]
            limits = (rule.paths, denied, rule.deny_paths, [*map(redact_secrets, rule.verify)])
            rows.append(
                [
                    rule.id,
                    sentence,
                    rationale,
                    rule.hard,
                    rule.domain,
                    *map(list, limits),
                    approved,
                    home == PERSONAL,
                    terms(sentence),
                    path,
                    signs(own) if own and own != self.domains[rule.domain] else None,
                ]
            )
        return {
            "rules": rows,
            "domains": {key: signs(each) for key, each in self.domains.items()},
            "ended_elsewhere": sum(each.ended_elsewhere for each in self.entries.values()),
            "unreadable": len(self.problems),
            "untrusted": sum(
                not each.trusted and each.rule.status == RATIFIED for each in self.entries.values()
            ),
        }
