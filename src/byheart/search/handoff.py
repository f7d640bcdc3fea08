"""Choosing the episodes that someone who takes over a project has to know of."""

from collections.abc import Iterator, Sequence
from itertools import islice

from byheart.archive.conversations import Listed
from byheart.cards import briefs
from byheart.cards.rendering import render
from byheart.index.reader import CardRow
from byheart.model import Episode
from byheart.search.history import History

_SHORTLY_BEFORE = 30 * 86_400_000
_LOOKED_BACK = 12  # conversations
_MOST_OTHERS = 2


def handoff_episodes(history: History, project: CardRow | None, agents: Sequence[str] = ()) -> list[Episode]:
    """The latest real work, then what was left open shortly before it. Without ``project``, wherever that was."""
    archived = _from_the_archive(history, project, agents)
    # The index has this only if it is later than any in the archive.
    reported = project.details.reported_episode if project else None
    if not (project and reported):
        return archived
    if agents and reported.agent.partition("@")[0] not in agents:
        return archived
    left_open = [episode for episode in archived[:_MOST_OTHERS] if _is_unfinished(episode)]
    return [reported._replace(project=project.name), *left_open]


def handoff_text(history: History, project: CardRow | None, episodes: list[Episode]) -> str:
    path = project.details.path if project else ""
    return render(briefs.handoff(episodes, path, history.view.agents.names))


def _from_the_archive(history: History, project: CardRow | None, agents: Sequence[str]) -> list[Episode]:
    found = _latest_work(history, [project.uid] if project else [], agents)
    if not found:
        return []
    conversation, latest = found
    # Another agent's later work matters to whoever takes over, finished or not.
    others = (
        episode
        for episode in history.episodes(_near(history, conversation, project))
        if _is_unfinished(episode) or episode.time > latest.time
    )
    return [latest, *islice(others, _MOST_OTHERS)]


def _latest_work(history: History, uids: list[str], agents: Sequence[str]) -> tuple[Listed, Episode] | None:
    """The newest conversation that is more than an aside, if one was shortly before; else the newest."""
    worked = (conversation for conversation in history.listed(uids, agents) if conversation.worked)
    latest = list(islice(worked, _LOOKED_BACK))
    recent = []
    for conversation in [one for one in latest if not one.one_off] or latest:
        episode = history.episode(conversation.id)
        if episode:
            recent.append((conversation, episode))
    if not recent:
        return None
    newest, _ = recent[0]
    for conversation, episode in recent:
        if conversation.time > newest.time - _SHORTLY_BEFORE and not _is_an_aside(episode):
            return conversation, episode
    return recent[0]


def _near(history: History, latest: Listed, project: CardRow | None) -> Iterator[Listed]:
    """The same project's other conversations, from shortly before ``latest`` on."""
    origin = history.origin(latest.id)
    if not (origin and origin.uid):
        return
    listed = history.listed([project.uid if project else origin.uid])
    others = (
        other for other in listed if other.worked and other != latest and other.one_off <= latest.one_off
    )
    for other in islice(others, _LOOKED_BACK):
        if other.time > latest.time - _SHORTLY_BEFORE:
            yield other


def _is_unfinished(episode: Episode) -> bool:
    return bool(episode.todos) or not episode.outcome


def _is_an_aside(episode: Episode) -> bool:
    """Whether it is a question that was answered, and led to nothing."""
    led_to = (episode.files, episode.commands, episode.todos, episode.decisions, episode.last_request)
    return episode.request.endswith(("?", "？")) and bool(episode.outcome) and not any(led_to)
