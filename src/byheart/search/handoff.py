"""Choosing the thread and the episodes that someone who takes over a project has to know of."""

import json
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from byheart import folders
from byheart.archive.conversations import Listed
from byheart.cards.card import Part
from byheart.cards.handoff import Handover, handoff_card
from byheart.cards.here import Here, Shown, worth_showing
from byheart.cards.ready_lines import ThreadRow
from byheart.cards.rendering import render
from byheart.index.reader import CardRow, View
from byheart.knowledge.filler import without_filler
from byheart.model import Episode, Quote, Thread
from byheart.search.history import History
from byheart.search.recall_policy import Question, Recalled, agents_named

_SHORTLY_BEFORE = 30 * 86_400_000
_LOOKED_BACK = 12  # conversations
_MOST_OTHERS = 2


class Handoff(NamedTuple):
    """What someone who takes over has to know."""

    text: str
    episodes: list[Episode]  # the work to take up first; never empty


def recall(history: History, question: Question) -> Recalled:
    """Answer a prompt that asks to carry on."""
    view = history.view
    project = question.subjects[0] if question.subjects else view.here
    if question.thread:
        project = view.cards([question.thread.entity])[question.thread.entity]
    agents = agents_named(question.prompt, list(view.agents.names))
    if not (project or agents):
        return Recalled("", "nothing: no project to hand over")
    found = handoff(history, project, agents, question.thread)
    if project and agents and not found:
        found = handoff(history, project)
    if not found:
        return Recalled("", "nothing: no earlier work")
    return Recalled(found.text, "where work stopped", about=project.uid if project else "")


def handoff(
    history: History, project: CardRow | None, agents: Sequence[str] = (), wanted: ThreadRow | None = None
) -> Handoff | None:
    """Brief someone on the ``wanted`` thread, else on this branch's, else on the latest real work.

    Without ``project``, that is wherever it was. None if no work is known.
    """
    view = history.view
    threads = view.threads(project) if project else []
    here = Here(view) if project and view.is_here(view.project_of(project)) else None
    episodes = _latest_episodes(history, project, agents)
    if here and not (wanted or agents) and not _is_reported(episodes):
        wanted = here.current(threads)
    of_the_thread = _episodes_of(history, wanted) if wanted else []
    if of_the_thread:
        later = [one for one in episodes if one.time > of_the_thread[0].time and one not in of_the_thread]
        episodes = of_the_thread + later[:_MOST_OTHERS]
    if not episodes:
        return None
    main = wanted if of_the_thread else _thread_of(episodes[0], threads)
    others = [one for one in threads if not main or one.record != main.record]
    thread = Thread.from_stored(json.loads(main.record)) if main else None
    episode = without_filler(episodes[0], has_thread=bool(thread))
    if thread and _thread_of(episode, others):
        episode = _within(thread, episode)
    handover = Handover(
        place=here.place() if here else _place_of(view, episodes[0], project, main),
        thread=thread,
        is_elsewhere=bool(here and main and main.is_open and not here.has(main)),
        episode=episode,
        other_episodes=[one for one in episodes[1:] if _adds_to_the_threads(one, episodes[0], others, main)],
        other_threads=_other_threads(others, here, episode.time),
    )
    return Handoff(render(handoff_card(handover, view.agents.names)), episodes)


def _place_of(view: View, episode: Episode, project: CardRow | None, thread: ThreadRow | None) -> list[Part]:
    """For someone who isn't in the project: the checkout that the work is open in, else the project's folder."""
    folder = (project.details.path if project else "") or episode.folder
    if project and thread and thread.is_open and folders.exists(thread.folder):
        checkouts = [top for top in view.folders_of(project.id) if folders.inside(thread.folder, top)]
        folder = max(checkouts, key=len, default=folder)
    return [Part(folder[:300])] if folder else []


def _other_threads(others: list[ThreadRow], here: Here | None, since: int) -> list[Shown]:
    """What has happened since matters to whoever takes over, unless it is another branch's business."""
    shown = worth_showing(others, here, in_full=False)
    for position, one in enumerate(shown[:_MOST_OTHERS]):
        if (one.thread.time > since or one.thread.is_open) and (here.has(one.thread) if here else True):
            shown[position] = Shown(one.heading, one.thread, in_full=True)
    return shown


def _thread_of(episode: Episode, threads: list[ThreadRow]) -> ThreadRow | None:
    """The last that the conversation worked on."""
    own = [thread for thread in threads if episode.session_id in thread.sessions]
    return max(own, key=lambda thread: thread.time, default=None)


def _episodes_of(history: History, thread: ThreadRow) -> list[Episode]:
    """The thread's last conversation that worked on it, then any chat about it since."""
    episodes = [
        episode
        for episode in map(history.episode_of_session, thread.sessions[:1] + thread.sessions[-_MOST_OTHERS:])
        if episode
    ]
    return episodes[:1] + [one for one in episodes[1:] if one.time > episodes[0].time]


def _adds_to_the_threads(
    episode: Episode, main: Episode, others: list[ThreadRow], thread: ThreadRow | None
) -> bool:
    if _thread_of(episode, others):
        return bool(not thread and episode.time > main.time)
    return not (thread and episode.session_id in thread.sessions) or episode.time > main.time


def _within(thread: Thread, episode: Episode) -> Episode:
    """Of a conversation that did other work too, only what is known to be this thread's."""

    def during(quotes: tuple[Quote, ...]) -> tuple[Quote, ...]:
        return tuple(quote for quote in quotes if thread.started <= quote.time <= thread.time)

    own = Episode(
        episode.agent, episode.session_id, episode.time, project=episode.project, files=thread.files
    )
    if episode.time <= thread.time:  # it ended in this thread
        own = own._replace(
            last_request=episode.last_request, outcome=episode.outcome, commands=episode.commands[-3:]
        )
    return own._replace(decisions=during(episode.decisions), corrections=during(episode.corrections))


def _is_reported(episodes: list[Episode]) -> bool:
    return bool(episodes) and not episodes[0].session_id


def _latest_episodes(history: History, project: CardRow | None, agents: Sequence[str]) -> list[Episode]:
    """The latest real work, then what was left open shortly before it."""
    archived = _from_the_archive(history, project, agents)
    # The index has this only if it is later than any in the archive.
    reported = project.details.reported_episode if project else None
    if not (project and reported):
        return archived
    if agents and reported.agent.partition("@")[0] not in agents:
        return archived
    left_open = [episode for episode in archived[:_MOST_OTHERS] if _is_unfinished(episode)]
    return [reported._replace(project=project.name), *left_open]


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
    newest = None
    for conversation in [one for one in latest if not one.one_off] or latest:
        episode = history.episode(conversation.id)
        if not episode:
            continue
        newest = newest or (conversation, episode)
        if conversation.time > newest[0].time - _SHORTLY_BEFORE and not _is_an_aside(episode):
            return conversation, episode
    return newest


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
