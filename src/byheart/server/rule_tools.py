"""What an agent may do with rules: read them, propose one, and see its contracts."""

from typing import ClassVar

from byheart.errors import ByheartError
from byheart.rules import contracts, inforce, journal, lifecycle
from byheart.rules.book import PERSONAL, PROPOSED, Book
from byheart.rules.describing import as_json
from byheart.rules.domains import domain_id
from byheart.rules.places import Repository, repository_at
from byheart.rules.rule import Rule
from byheart.server.toolbox import Caller, Result, Tool

_PAGE = 50
_SHOWN = (
    "id",
    "sentence",
    "strength",
    "domain",
    "rationale",
    "scope",
    "paths",
    "verify",
    "deny_commands",
    "deny_paths",
)


def _repository(caller: Caller) -> Repository | None:
    caller.refuse_if_off()
    return repository_at(caller.cwd, caller.reader.locations)


def _domain(text: str) -> str:
    try:
        return domain_id(text)
    except ValueError as error:
        raise ByheartError(str(error)) from None


class ListRules(Tool):
    """The user's rules in force here, hard ones first. These are instructions."""

    tool_name = "list_rules"
    domain: str | None = None
    offset: int = 0

    def run(self, caller: Caller) -> Result:
        book = Book(caller.reader.locations, _repository(caller))
        found = [
            each for each in book.in_force() if not self.domain or each.rule.domain == _domain(self.domain)
        ]
        page = (as_json(book, each) for each in found[max(self.offset, 0) :][:_PAGE])
        return {
            "rules": [{key: each[key] for key in _SHOWN if each[key]} for each in page],
            "total": len(found),
        }


class ProposeRule(Tool):
    """Draft a one-sentence rule. It has no effect until the user ratifies it. domain is arch, ux, workflow, agent
    or reliability.
    """

    tool_name = "propose_rule"
    read_only: ClassVar[bool] = False
    sentence: str
    domain: str = "workflow"
    hard: bool = False
    rationale: str = ""

    def run(self, caller: Caller) -> Result:
        repository = _repository(caller)
        rule = Rule(
            lifecycle.new_id(), self.sentence, _domain(self.domain), self.hard, rationale=self.rationale
        )
        with lifecycle.changing(caller.reader.locations, repository) as editor:
            # Not in the repository: only the user adds to that.
            rule = (editor.like(self.sentence) or editor.add(rule, PROPOSED if repository else PERSONAL)).rule
        return {
            "id": rule.id,
            "status": rule.status,
            "next": f"Only the user can put a draft in force: byheart rules ratify {rule.id}",
        }


class ListContracts(Tool):
    """The hard rules that hold the current task, and what each still needs."""

    tool_name = "list_contracts"

    def run(self, caller: Caller) -> Result:
        repository, locations = _repository(caller), caller.reader.locations
        if not repository:
            return {"task": None, "contracts": []}
        task = journal.current(locations, repository)
        return {
            "task": task.name,
            "contracts": [each.as_json() for each in contracts.of(inforce.load(locations, repository), task)],
        }


TOOLS: tuple[type[Tool], ...] = (ListRules, ProposeRule, ListContracts)
