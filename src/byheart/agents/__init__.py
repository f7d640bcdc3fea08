"""All that is specific to one agent lives in its folder here.

A folder has ``agent.py`` with an ``AGENT`` (see ``base.Agent``), and ``dialect.py`` with a
``DIALECT`` (see ``dialect.Dialect``). They are apart because the hook loads only the second.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.agents.base import Agent
    from byheart.agents.dialect import Dialect


def agent_ids() -> list[str]:
    here = os.path.dirname(__file__)
    names = (name for name in os.listdir(here) if os.path.isfile(os.path.join(here, name, "agent.py")))
    return sorted(name.replace("_", "-") for name in names)


def load_agent(agent_id: str) -> "Agent":
    agent: Agent = _part(agent_id, "agent").AGENT
    return agent


def load_dialect(agent_id: str) -> "Dialect":
    dialect: Dialect = _part(agent_id, "dialect").DIALECT
    return dialect


if TYPE_CHECKING:
    from types import ModuleType


def _part(agent_id: str, part: str) -> "ModuleType":
    module = f"{__name__}.{agent_id.replace('-', '_')}.{part}"
    __import__(module)
    return sys.modules[module]
