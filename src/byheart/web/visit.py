"""One request to the page, and what its handler may answer."""

from collections.abc import Sequence
from typing import NamedTuple

from byheart.api.overview import why_unknown
from byheart.api.reader import Reader
from byheart.api.rules import rules_folder
from byheart.errors import ByheartError
from byheart.index.reader import CardRow
from byheart.privacy.visibility import PRIVATE

_MOST_DIGITS = 9


class Page(NamedTuple):
    template: str  # its name in templates/, without .html
    values: dict[str, object]


class Redirect(NamedTuple):
    """Where a form leads, and what the page there says of it."""

    message: str
    path: str
    uid: str | None = None


class Visit:
    def __init__(self, reader: Reader, asked: dict[str, str]) -> None:
        self.reader = reader
        self.locations = reader.locations
        self.asked = asked  # the query and the form
        self.view = reader.view("", PRIVATE, owner=True)
        self.page = self.number("page") or 1

    def text(self, key: str) -> str:
        return self.asked.get(key, "").strip()

    def number(self, key: str) -> int | None:
        text = self.text(key)
        if text.isdecimal() and len(text) <= _MOST_DIGITS:
            return int(text)
        return None

    def card(self, key: str = "uid") -> CardRow:
        """The entity whose uid is under ``key``. Raises ``ByheartError``."""
        uid = self.text(key)
        card = self.view.with_uids([uid]).get(uid)
        if not card:
            raise ByheartError(why_unknown(self.view, uid))
        return card

    def rules_folder(self) -> str:
        """The folder of the project that ``uid`` names; without one "", for the personal rules. Raises ``ByheartError``."""
        return rules_folder(self.locations, self.card()) if self.text("uid") else ""

    def present_agents(self) -> dict[str, str]:
        """The names of the agents on this machine, by id."""
        known = self.view.agents
        return {agent_id: known.names[agent_id] for agent_id in known.roles}

    def offset(self, page_size: int) -> int:
        return (self.page - 1) * page_size

    def paged(self, rows: Sequence[object], page_size: int) -> dict[str, object]:
        """The values for the pager. ``rows`` has one more than a page if there is another."""
        return {"rows": rows[:page_size], "page": self.page, "more": len(rows) > page_size}
