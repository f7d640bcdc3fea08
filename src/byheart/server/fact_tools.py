"""What an agent may add to the owner's notes."""

from typing import ClassVar

from byheart.manage.remembering import NewFact, remember
from byheart.server.toolbox import Caller, Result, Tool


class Remember(Tool):
    """Record a lasting fact or decision on a card, marked as an agent's. about is a name; a new one makes an entity
    of that type (person, customer, concept). replaces is words of an agent's earlier fact. agent is your id.
    """

    tool_name = "remember"
    read_only: ClassVar[bool] = False

    text: str
    about: str = ""
    type: str = ""
    replaces: str = ""
    agent: str = ""

    def run(self, caller: Caller) -> Result:
        author = self.agent if self.agent in caller.view().agents.names else "an agent"
        fact = NewFact(self.text, about=self.about, type=self.type, replaces=self.replaces, by=author)
        result = remember(caller.locations, fact, caller.cwd)._asdict()
        del result["file"]
        return result


TOOLS: tuple[type[Tool], ...] = (Remember,)
