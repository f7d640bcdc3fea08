"""What an agent may do with rules: read them, propose one, and see its contracts."""

from typing import ClassVar

from byheart.api.rules import book_at, current_contracts
from byheart.errors import ByheartError
from byheart.manage.rules import propose
from byheart.rules.book import Book, Entry
from byheart.rules.describing import as_json
from byheart.rules.domains import domain_id
from byheart.rules.rule import Rule
from byheart.server.toolbox import Caller, Result, Tool

_PAGE = 50
_SHOWN_FIELDS = (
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


class ListRules(Tool):
    """The user's rules in force here, hard ones first. These are instructions."""

    tool_name = "list_rules"
    domain: str | None = None
    offset: int = 0

    def run(self, caller: Caller) -> Result:
        caller.refuse_if_off()
        book = book_at(caller.locations, caller.cwd)
        entries = book.in_force()
        if self.domain:
            entries = [entry for entry in entries if entry.rule.domain == _domain(self.domain)]
        first = max(self.offset, 0)
        page = entries[first : first + _PAGE]
        return {"rules": [_rule_result(book, entry) for entry in page], "total": len(entries)}


def _rule_result(book: Book, entry: Entry) -> Result:
    fields = as_json(book, entry)
    return {key: fields[key] for key in _SHOWN_FIELDS if fields[key]}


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
        caller.refuse_if_off()
        draft = Rule(
            id="",
            sentence=self.sentence,
            domain=_domain(self.domain),
            hard=self.hard,
            rationale=self.rationale,
        )
        rule = propose(caller.locations, caller.cwd, draft)
        return {
            "id": rule.id,
            "status": rule.status,
            "next": f"Only the user can put a draft in force: byheart rules ratify {rule.id}",
        }


class ListContracts(Tool):
    """The hard rules that hold the current task, and what each still needs."""

    tool_name = "list_contracts"

    def run(self, caller: Caller) -> Result:
        caller.refuse_if_off()
        current = current_contracts(caller.locations, caller.cwd)
        if not current:
            return {"task": None, "contracts": []}
        return {"task": current.name, "contracts": [contract.as_json() for contract in current.contracts]}


def _domain(text: str) -> str:
    try:
        return domain_id(text)
    except ValueError as error:
        raise ByheartError(str(error)) from None


TOOLS: tuple[type[Tool], ...] = (ListRules, ProposeRule, ListContracts)
