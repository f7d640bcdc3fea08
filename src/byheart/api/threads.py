"""Listing threads of work. They are made anew from the conversations that the audience may see."""

from collections import defaultdict

from byheart.api.reader import Reader
from byheart.archive import conversations
from byheart.errors import ByheartError
from byheart.index.reader import View
from byheart.knowledge.digests import DamagedDigest
from byheart.model import Conversation, Entity, Thread
from byheart.privacy import forgotten
from byheart.projects.threads import ThreadFinder
from byheart.search.history import History
from byheart.search.searching import Filters


def recent(reader: Reader, view: View, filters: Filters, limit: int) -> list[Thread]:
    """The threads that were last worked on, of those with a conversation that passes the filters."""
    with reader.history(view) as history:
        listed = list(history.listed(filters.projects, filters.agents, filters.span))
        sessions = {conversation.session_id for conversation in listed}
        by_project = _visible_by_project(history)
        finder = ThreadFinder(history.archive, forgotten.load(reader.locations.forgotten))
        since, until = filters.span
        threads: list[Thread] = []
        for conversation in listed:
            if len(threads) == limit and conversation.time < threads[-1].time:
                break
            uid = view.owner_of(conversation.id, conversation.session_id) or ""
            if uid in by_project:
                found = _threads_of(history, finder, uid, by_project.pop(uid))
                threads += [
                    thread
                    for thread in found
                    if not sessions.isdisjoint(thread.sessions)
                    and thread.started < until
                    and since <= thread.time
                ]
                threads = sorted(threads, key=lambda thread: -thread.time)[:limit]
        return threads


def _visible_by_project(history: History) -> dict[str, list[Conversation]]:
    """Newest first, by the uid of their project. A copy stands for its original."""
    found = defaultdict(list)
    seen = set()
    for conversation in reversed(conversations.load(history.archive)):
        uid = history.view.owner_of(conversation.id, conversation.session_id)
        if uid is not None and not conversation.automated:
            seen.add(conversation.id)
            if conversation.continued_by not in seen:
                found[uid].append(conversation)
    return found


def _threads_of(
    history: History, finder: ThreadFinder, uid: str, members: list[Conversation]
) -> list[Thread]:
    card = history.view.with_uids([uid]).get(uid)
    project = Entity("", "")
    if card:
        checkouts = tuple(history.view.folders_of(card))
        project = Entity(
            uid, card.name, path=card.details.path, folders=checkouts, remote=card.details.remote
        )
    try:
        found = finder.find(project, members)
    except DamagedDigest:
        raise ByheartError("A conversation's summary is damaged. byheart repair makes it anew.") from None
    return [history.privacy.mask(thread)._replace(project=project.name) for thread in found]
