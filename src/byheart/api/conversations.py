"""Reading past conversations: the latest ones in brief, a handoff, and their own words."""

from itertools import islice
from typing import NamedTuple

from byheart.api.reader import Reader
from byheart.errors import ByheartError
from byheart.index.reader import CardRow, View
from byheart.model import Episode
from byheart.search import transcript
from byheart.search.handoff import handoff_episodes, handoff_text
from byheart.search.searching import Filters


class Handoff(NamedTuple):
    """What someone who takes over has to know."""

    text: str
    episodes: list[Episode]  # the latest real work first; never empty


def recent(reader: Reader, view: View, filters: Filters, limit: int) -> list[Episode]:
    """List the newest conversations that pass the filters."""
    with reader.history(view) as history:
        listed = history.listed(filters.projects, filters.agents, filters.span)
        return list(islice(history.episodes(listed), limit))


def handoff(reader: Reader, view: View, project: CardRow | None, agents: list[str] | None) -> Handoff:
    """Brief someone on a project; without one, on the latest work anywhere. Raises ``ByheartError``."""
    with reader.history(view) as history:
        episodes = handoff_episodes(history, project, agents or ())
        if episodes:
            return Handoff(handoff_text(history, project, episodes), episodes)
    on_project = f" on {project.name}" if project else ""
    from_agent = " from that agent" if agents else ""
    raise ByheartError(f"No work{on_project} is known{from_agent}. See byheart recent.")


def read_page(
    reader: Reader,
    view: View,
    session_id: str,
    *,
    around: int | None,
    offset: int | None,
    limit: int,
    start: int = 0,
    most_characters: int | None = None,
) -> transcript.Page:
    """Open the archive and read one page of a conversation, as ``search.transcript.read`` describes."""
    with reader.history(view) as history:
        return transcript.read(
            history,
            session_id,
            around=around,
            offset=offset,
            limit=limit,
            start=start,
            most_characters=most_characters,
        )
