"""Listing threads of work. They are made anew from the conversations that the audience may see."""

import json
from collections import defaultdict

from byheart import folders
from byheart.api.reader import Reader
from byheart.archive import conversations
from byheart.errors import ByheartError
from byheart.index.reader import CardRow, View
from byheart.knowledge.digests import DamagedDigest
from byheart.model import Conversation, Entity, State, Thread
from byheart.privacy import forgotten
from byheart.projects.quoting import CommitFilter
from byheart.projects.threads import ThreadFinder
from byheart.search.history import History
from byheart.search.searching import Filters


def recent(reader: Reader, view: View, filters: Filters, limit: int) -> list[Thread]:
    """The threads that were last worked on, of those with a conversation that passes the filters."""
    with reader.history(view) as history:
        listed = list(history.listed(filters.projects, filters.agents, filters.span))
        sessions = {conversation.session_id for conversation in listed}
        by_project, hidden = _sorted_out(history)
        finder = ThreadFinder(history.archive, forgotten.load(reader.locations.forgotten))
        since, until = filters.span
        threads: list[Thread] = []
        for conversation in listed:
            if len(threads) == limit and conversation.time < threads[-1].time:
                break
            uid = view.owner_of(conversation.id, conversation.session_id) or ""
            if uid in by_project:
                found = _threads_of(history, finder, uid, by_project.pop(uid), hidden)
                threads += [
                    thread
                    for thread in found
                    if not sessions.isdisjoint(thread.sessions)
                    and thread.started < until
                    and since <= thread.time
                ]
                threads = sorted(threads, key=lambda thread: -thread.time)[:limit]
        return threads


def open_on_its_card(view: View, project: CardRow) -> list[Thread]:
    """The open ones among a project's main threads. They are read from the index, which is quick."""
    records = [row.record for row in view.threads(project) if row.is_open]
    return [Thread.from_stored(json.loads(record))._replace(project=project.name) for record in records]


def open_and_latest(reader: Reader, view: View, project: CardRow, limit: int) -> list[Thread]:
    """A project's latest threads, and its main open ones however old. The open ones come first."""
    threads = open_on_its_card(view, project) + recent(reader, view, Filters([project.uid]), limit)
    distinct = {(thread.started, thread.sessions[0]): thread for thread in threads}
    return sorted(distinct.values(), key=lambda thread: (thread.state != State.OPEN, -thread.time))


def _sorted_out(history: History) -> tuple[dict[str, list[Conversation]], list[Conversation]]:
    """The visible conversations by the uid of their project, newest first, and the others. A copy stands for its original."""
    hidden = []
    found = defaultdict(list)
    seen = set()
    for conversation in reversed(conversations.load(history.archive)):
        uid = history.view.owner_of(conversation.id, conversation.session_id)
        if uid is None:
            hidden.append(conversation)
        elif not conversation.automated:
            seen.add(conversation.id)
            if conversation.continued_by not in seen:
                found[uid].append(conversation)
    return found, hidden


def _threads_of(
    history: History, finder: ThreadFinder, uid: str, members: list[Conversation], hidden: list[Conversation]
) -> list[Thread]:
    card = history.view.with_uids([uid]).get(uid)
    project = Entity("", "")
    if card:
        checkouts = tuple(history.view.folders_of(card.id))
        project = Entity(
            uid, card.name, path=card.details.path, folders=checkouts, remote=card.details.remote
        )
    hidden_here = [
        one
        for one in hidden
        if any(folders.inside(place.folder, top) for place in one.places for top in project.folders)
    ]
    allowed = CommitFilter.beside(project.path, history.privacy.boundaries, hidden_here)
    try:
        found = finder.find(project, members, allowed)
    except DamagedDigest:
        raise ByheartError("A conversation's summary is damaged. byheart repair makes it anew.") from None
    return [history.privacy.mask(thread)._replace(project=project.name) for thread in found]
