"""Changing the rules of a folder: for the owner, from the page, and as an agent's proposal."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from byheart.agents.registry import load_all
from byheart.errors import ByheartError
from byheart.locations import Locations
from byheart.rules import lifecycle
from byheart.rules.beads.adopting import Report
from byheart.rules.beads.client import Unavailable
from byheart.rules.beads.sync import write_through
from byheart.rules.book import PERSONAL, PROPOSED, REPOSITORY, Book, Entry
from byheart.rules.importing import import_file
from byheart.rules.lifecycle import Editor
from byheart.rules.places import repository_at
from byheart.rules.rule import DRAFT, Rule

# Tells the user something that doesn't stop the change.
Warn = Callable[[str], None]
# Shown the drafts that are about to be ratified, whose checks may then run. It raises to refuse.
Approve = Callable[[list[Rule]], None]


class BeadsSynced(NamedTuple):
    uses_beads: bool
    adopted: int = 0  # rules
    created: int = 0  # issues
    changed: int = 0
    warnings: tuple[str, ...] = ()


@contextmanager
def changing_rules(locations: Locations, folder: str, warn: Warn) -> Iterator["RuleChanges"]:
    """Hold the rules' lock for a block. Then bring bd, and the agents without hooks, up to date."""
    with lifecycle.changing(locations, repository_at(folder, locations)) as editor:
        yield RuleChanges(editor, warn)
        for domain in editor.new_domains:
            warn(
                f"{domain} is a new domain. It applies everywhere until domains.toml gives it paths or keywords."
            )
        update_beads(editor, warn)
        denies = any(entry.rule.deny_commands for entry in editor.book.entries.values())
    _update_what_is_told(locations, denies_commands=denies)


class RuleChanges:
    """The owner's changes to the rules. Each method raises ``ByheartError``."""

    def __init__(self, editor: Editor, warn: Warn) -> None:
        self._editor = editor
        self._warn = warn

    @property
    def book(self) -> Book:
        """The rules as they are by now."""
        return self._editor.book

    def add(self, rule: Rule, *, personal: bool, ratify: bool) -> Entry:
        """Add a rule, and give it an id."""
        for warning in _likely_mistakes(rule):
            self._warn(warning)
        entry = self._editor.add(_as_new(rule), self._home(personal=personal))
        return self._editor.ratify(entry) if ratify else entry

    def import_from(self, path: str, *, personal: bool) -> Report:
        """Add the rules of a beads file, or drafts from an instruction file."""
        return import_file(self._editor, self.book.locations.expand(path), self._home(personal=personal))

    def ratify(self, wanted_ids: list[str], approve: Approve) -> list[str]:
        """Put drafts in force. Returns their whole ids."""
        rules = [self.book.find(rule_id).rule for rule_id in wanted_ids]
        approve([rule for rule in rules if rule.status == DRAFT])
        for rule in rules:
            self._editor.ratify(self.book.entries[rule.id])  # looked up again, as one may be named twice
        return [rule.id for rule in rules]

    def supersede(self, old_id: str, new_id: str, approve: Approve) -> tuple[str, str]:
        """Replace a rule with another, which is ratified if need be. Returns their whole ids."""
        old = self.book.find(old_id)
        new = self.book.find(new_id)
        if new.rule.status == DRAFT:
            approve([new.rule])
        self._editor.supersede(old, new)
        return old.rule.id, new.rule.id

    def retire(self, wanted_ids: list[str]) -> list[str]:
        """End rules, even ones whose file was deleted, or turn down drafts. Returns their whole ids."""
        entries = [self._editor.restored(rule_id) or self.book.find(rule_id) for rule_id in wanted_ids]
        for entry in entries:
            self._editor.retire(entry)
        return [entry.rule.id for entry in entries]

    def trust(self, shown: list[Entry]) -> None:
        """Trust rules as they were shown to the owner, whatever their files say by now."""
        self._editor.trust(shown)
        self._editor.book = Book(self.book.locations, self.book.repository)

    def _home(self, *, personal: bool) -> str:
        if personal:
            return PERSONAL
        if self.book.repository:
            return REPOSITORY
        self._warn(
            "This folder is in no git repository, so that goes among your personal rules, which hold everywhere."
        )
        return PERSONAL


def _likely_mistakes(rule: Rule) -> list[str]:
    warnings = []
    if not rule.hard and (rule.verify or rule.deny_commands or rule.deny_paths):
        warnings.append(
            "Only a --hard rule is enforced; this one is soft, so its checks and denials are advice."
        )
    for command in rule.deny_commands:
        words = command.split()
        program = words[0] if words else ""
        looks_like_sql = program.isalpha() and program.isupper()
        if looks_like_sql and not shutil.which(program):
            warnings.append(
                f"A denied command begins with its program, and {program} is none. Try: 'psql *{program}*'"
            )
    return warnings


def ratify_shown_draft(locations: Locations, folder: str, rule_id: str, content_hash: str) -> list[str]:
    """Put a draft in force, if it still is what the page showed. Returns the warnings."""
    warnings: list[str] = []
    with changing_rules(locations, folder, warnings.append) as changes:
        if changes.book.find(rule_id).rule.content_hash() != content_hash:
            raise ByheartError("That draft has changed since it was shown. Look at it again.")
        changes.ratify([rule_id], approve=lambda drafts: None)  # the page has shown its checks
    return warnings


def turn_down_draft(locations: Locations, folder: str, rule_id: str) -> list[str]:
    """Retire a draft, unless it has been ratified since the page showed it. Returns the warnings."""
    warnings: list[str] = []
    with changing_rules(locations, folder, warnings.append) as changes:
        rule = changes.book.find(rule_id).rule
        if rule.status != DRAFT:
            raise ByheartError(f"{rule.id} is {rule.status} by now, and no longer a draft.")
        changes.retire([rule_id])
    return warnings


def ratify_suggestion(locations: Locations, folder: str, sentence: str) -> str:
    """Put a sentence in force as a soft rule. Returns why bd wasn't updated, or ""."""
    repository = repository_at(folder, locations)
    rule = _as_new(Rule("", sentence, "memory-workflow", hard=False))
    with lifecycle.changing(locations, repository) as editor:
        entry = editor.like(sentence) or editor.add(rule, REPOSITORY if repository else PERSONAL)
        editor.ratify(entry)
        failure = _try_beads(editor)
    _update_what_is_told(locations, denies_commands=False)
    return failure


def propose(locations: Locations, folder: str, rule: Rule) -> Rule:
    """Keep an agent's draft, and give it an id. If one says the same already, return that one."""
    repository = repository_at(folder, locations)
    home = PROPOSED if repository else PERSONAL  # only the user adds to the repository itself
    with lifecycle.changing(locations, repository) as editor:
        entry = editor.like(rule.sentence) or editor.add(_as_new(rule), home)
    return entry.rule


def sync_with_beads(locations: Locations, folder: str) -> BeadsSynced:
    """Adopt what was made by hand in bd, and restore what is missing there. Raises ``ByheartError``."""
    with lifecycle.changing(locations, repository_at(folder, locations)) as editor:
        try:
            sync = write_through(editor, adopting=True)
        except Unavailable as error:
            raise ByheartError(f"{error}. Nothing is lost; run this again when bd works.") from error
    if not sync:
        return BeadsSynced(uses_beads=False)
    return BeadsSynced(
        uses_beads=True,
        adopted=sync.counts["adopted"],
        created=sync.counts["created"],
        changed=sync.counts["changed"],
        warnings=tuple(sync.warnings),
    )


def update_beads(editor: Editor, warn: Warn) -> None:
    """Write the rules and tasks through to bd, if the repository uses it. A failure is only a warning."""
    failure = _try_beads(editor)
    if failure:
        warn(f"{failure}. The change is kept, and byheart rules sync will catch up.")


def _as_new(rule: Rule) -> Rule:
    """With an id, and marked as needing no more sections than it has."""
    return rule._replace(id=lifecycle.new_id(), x_brief="yes" if rule.lacking_sections() else rule.x_brief)


def _try_beads(editor: Editor) -> str:
    try:
        write_through(editor)
    except Unavailable as error:
        return str(error)
    return ""


def _update_what_is_told(locations: Locations, *, denies_commands: bool) -> None:
    """A refresh writes the file in which an agent without hooks has its rules, and takes denied commands off cards."""
    agents, _ = load_all(locations)
    has_a_file = any(os.path.exists(agent.context_file(locations)) for agent in agents)
    if has_a_file or (denies_commands and os.path.exists(locations.index)):
        from byheart.pipeline.refresh import refresh  # slow to load, and most changes don't need it

        refresh(locations, agents=[])
