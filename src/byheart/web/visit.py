"""One request to the page: what it asks, and the memory as its owner sees it."""

from byheart.api.reader import Reader
from byheart.errors import ByheartError
from byheart.index.reader import CardRow
from byheart.privacy.visibility import PRIVATE

_MOST_DIGITS = 9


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

    def card(self) -> CardRow:
        """The entity that ``uid`` names. Raises ``ByheartError``."""
        uid = self.text("uid")
        card = self.view.with_uids([uid]).get(uid)
        if not card:
            raise ByheartError("That is no longer known. It may have been merged or forgotten.")
        return card

    def project_folder(self) -> str:
        """The folder of the entity that ``uid`` names; "" if it has none, or none is named."""
        return self.card().details.path if self.text("uid") else ""

    def present_agents(self) -> dict[str, str]:
        """The names of the agents on this machine, by id."""
        known = self.view.agents
        return {agent_id: known.names[agent_id] for agent_id in known.roles}
