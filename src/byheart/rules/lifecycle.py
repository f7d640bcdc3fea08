"""A rule's life: drafted, ratified, then superseded or retired. Once ratified, what it says never changes."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date

from byheart.errors import ByheartError
from byheart.files import read_text, write_atomic
from byheart.locations import Locations
from byheart.locks import Lock
from byheart.privacy.redaction import redact_secrets
from byheart.rules import domains, git
from byheart.rules import rule as rule_files
from byheart.rules.book import PERSONAL, PROPOSED, REPOSITORY, Book, Entry
from byheart.rules.patterns import as_pattern
from byheart.rules.places import Repository
from byheart.rules.rule import DRAFT, RATIFIED, RETIRED, SUPERSEDED, Rule
from byheart.text import front_matter

_MOST_PROPOSALS = 50


@contextmanager
def changing(locations: Locations, repository: Repository | None) -> Iterator["Editor"]:
    locations.create()
    with Lock(locations.rules_lock):
        yield Editor(Book(locations, repository))


def new_id() -> str:
    """Random, so that two people's new rules never collide in a merge."""
    return f"r-{os.urandom(4).hex()}"


def same_words(sentence: str) -> str:
    return " ".join(re.findall(r"[\w+#-]+", sentence.lower()))


def checked(rule: Rule) -> Rule:
    """Redacted, and as it would be read back. Raises ``ByheartError``."""
    rule = Rule._make(map(_redacted, rule))
    rule = rule._replace(sentence=" ".join(rule.sentence.split()))
    if not 0 < len(rule.sentence) <= rule_files.MAX_SENTENCE:
        raise ByheartError(f"A rule is one sentence, of at most {rule_files.MAX_SENTENCE:,} characters.")
    if any("[redacted]" in command for command in rule.verify):
        raise ByheartError("A check holds what looks like a secret. Have it read a variable instead.")
    for command in rule.deny_commands:
        pattern = as_pattern(command)
        if not pattern or "*" in pattern[0]:
            raise ByheartError(
                f"A denied command begins with a program, as in 'git push --force'; {command[:60]!r} doesn't."
            )
    try:
        text = rule_files.render(rule)
        if len(text) > 30_000:
            raise ValueError("it is over 30,000 characters")
        return rule_files.parse(rule.id, text)
    except ValueError as error:
        raise ByheartError(f"That is no rule: {error}.") from error


def _redacted(field: object) -> object:
    if isinstance(field, str):
        return redact_secrets(field).strip()
    if isinstance(field, tuple):
        return tuple(redact_secrets(item).strip() for item in field if item.strip())
    return field


class Editor:
    """Each method raises ``ByheartError`` before it has changed anything."""

    def __init__(self, book: Book) -> None:
        self.book = book
        self.new_domains: list[str] = []

    def add(self, rule: Rule, home: str, *, approved: bool = True) -> Entry:
        """``approved``: the owner wrote its checks."""
        book = self.book
        rule = checked(rule)
        if home != PROPOSED:
            self.anchor(rule.domain, home)
        elif sum(entry.home == PROPOSED for entry in book.entries.values()) >= _MOST_PROPOSALS:
            raise ByheartError(f"{_MOST_PROPOSALS} proposals are waiting for the user already.")
        if rule.status != DRAFT:
            rule = rule._replace(seal=rule.content_hash())
            if home == REPOSITORY:
                book.trust([rule], approved=approved)
        return self._save(Entry(rule, self._path(rule.id, home), home, approved=approved))

    def restored(self, rule_id: str) -> Entry | None:
        """A trusted rule whose file was deleted, so that it can be retired on the record."""
        known = self.book.ledger.get(rule_id)
        if not known or rule_id in self.book.entries:
            return None
        return Entry(rule_files.parse(rule_id, known["text"]), self._path(rule_id, REPOSITORY), REPOSITORY)

    def like(self, sentence: str) -> Entry | None:
        """A draft or a rule in force that says the same."""
        wanted = same_words(sentence)
        for entry in self.book.entries.values():
            if entry.rule.status in (DRAFT, RATIFIED) and same_words(entry.rule.sentence) == wanted:
                return entry
        return None

    def anchor(self, domain: str, home: str, name: str = "") -> None:
        book = self.book
        path = book.repository.domains if book.repository and home == REPOSITORY else book.locations.domains
        if domain not in book.domains and all(problem.path != path for problem in book.problems):
            self._refuse_links(home)
            domains.add(path, domain, redact_secrets(name))
            book.domains[domain] = domains.Domain(name or domain.removeprefix(domains.PREFIX))
            self.new_domains.append(domain)

    def ratify(self, entry: Entry, *, approved: bool = True) -> Entry:
        rule = entry.rule
        if rule.status == RATIFIED and entry.trusted:
            return entry
        if rule.status != DRAFT:
            remedy = "byheart rules trust puts it in force" if rule.status == RATIFIED else "add a new rule"
            raise ByheartError(f"{rule.id} is {rule.status} already; {remedy}.")
        home = REPOSITORY if entry.home == PROPOSED else entry.home
        ratified = rule._replace(
            status=RATIFIED,
            effective_date=rule.effective_date or _today(),
            owner=rule.owner or self._owner(),
            seal=rule.content_hash(),
        )
        self.anchor(rule.domain, home)
        if home == REPOSITORY:
            self.book.trust([ratified], approved=approved)
        path = self._path(rule.id, home) if entry.home == PROPOSED else entry.path
        saved = self._save(Entry(ratified, path, home, approved=approved), entry.path)
        if entry.home == PROPOSED:
            os.unlink(entry.path)
        return saved

    def supersede(self, old: Entry, new: Entry, *, day: str = "") -> None:
        """The successor is ratified first, so that there is never no rule."""
        if old.rule.superseded_by == new.rule.id:
            return
        if old.rule.id == new.rule.id:
            raise ByheartError("A rule can't supersede itself. Add the new one first.")
        if old.rule.status != RATIFIED:
            by = f" by {old.rule.superseded_by}" if old.rule.superseded_by else ""
            status = "a draft" if old.rule.status == DRAFT else old.rule.status
            raise ByheartError(f"{old.rule.id} is {status}{by}; only a ratified rule can be superseded.")
        if (old.home == PERSONAL) != (new.home == PERSONAL):
            raise ByheartError("One is personal and the other the repository's. Retire the old one instead.")
        new = self.ratify(new)
        self._amend(new, supersedes=tuple(dict.fromkeys([*new.rule.supersedes, old.rule.id])))
        self._amend(
            old,
            status=SUPERSEDED,
            superseded_by=new.rule.id,
            end_date=day or max(_today(), new.rule.effective_date),
        )

    def retire(self, entry: Entry) -> None:
        if entry.home == PROPOSED:
            os.unlink(entry.path)
            del self.book.entries[entry.rule.id]
        elif entry.rule.status == SUPERSEDED:
            raise ByheartError(f"{entry.rule.id} is superseded already, by {entry.rule.superseded_by}.")
        elif entry.rule.status == DRAFT:
            self._amend(entry, status=RETIRED, end_date=_today(), effective_date="")
        elif entry.rule.status != RETIRED or entry.ended_elsewhere:
            self._amend(entry, status=RETIRED, end_date=_today())

    def trust(self, entries: list[Entry]) -> None:
        theirs = [entry.written for entry in entries if entry.written and entry.home == REPOSITORY]
        if theirs:
            self.book.trust(theirs, approved=True)
        for entry in entries:
            if entry.home == PERSONAL:
                self._amend(entry, bead="")

    def _amend(self, entry: Entry, **life: object) -> None:
        amended = entry.rule._replace(**life)  # type: ignore[arg-type]
        if entry.home == REPOSITORY and amended.status != DRAFT and entry.trusted:
            self.book.trust([amended], approved=entry.approved and entry.rule.status != DRAFT)
        self._save(
            entry._replace(rule=amended, ended_elsewhere=False),
            entry.path if entry.written and not entry.edited else "",
        )

    def _save(self, entry: Entry, earlier: str = "") -> Entry:
        """Below the front matter, what a person wrote in the ``earlier`` file stays as it is."""
        self._refuse_links(entry.home)
        text = rule_files.render(entry.rule)
        if earlier:
            theirs = front_matter.split(read_text(earlier))
            own_lines = [
                line.source
                for line in theirs.lines()
                if line.source.startswith(("#", "x_", "x-")) and line.key != "x_brief"
            ]
            ours = front_matter.split(text)
            text = ours._replace(header="\n".join([*own_lines, ours.header]), body=theirs.body).text()
        os.makedirs(
            os.path.dirname(entry.path), mode=0o777 if entry.home == REPOSITORY else 0o700, exist_ok=True
        )
        write_atomic(entry.path, text, 0o644 if entry.home == REPOSITORY else 0o600)
        saved = entry._replace(written=entry.rule)
        self.book.entries[entry.rule.id] = saved
        return saved

    def _refuse_links(self, home: str) -> None:
        """A cloned repository could point them anywhere."""
        repository = self.book.repository
        if not repository or home != REPOSITORY:
            return
        for path in (repository.rules, repository.domains):
            if repository.relative(os.path.realpath(path).replace("\\", "/")) is None:
                raise ByheartError(f"{path} leads out of the repository. Replace the link.")

    def _path(self, rule_id: str, home: str) -> str:
        repository = self.book.repository
        if home == PERSONAL or not repository:
            return os.path.join(self.book.locations.rules, f"{rule_id}.md")
        return os.path.join(repository.rules if home == REPOSITORY else repository.proposals, f"{rule_id}.md")

    def _owner(self) -> str:
        root = self.book.repository.root if self.book.repository else self.book.locations.user_home
        try:
            return redact_secrets(git.user_name(root)) or "user"
        except ByheartError:
            return "user"


def _today() -> str:
    return date.today().isoformat()
