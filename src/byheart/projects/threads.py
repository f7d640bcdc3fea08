"""A project's threads of work, from its conversations' digests and its repository."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import partial
from typing import Any

from byheart import folders
from byheart.archive.store import Archive
from byheart.cards.weighing import Weigher
from byheart.git_files import checkout_at
from byheart.knowledge.digests import load_digest
from byheart.knowledge.headlines import Headline, Origin
from byheart.knowledge.landing import Mainline
from byheart.knowledge.thread_records import threads_of
from byheart.knowledge.threads import Part
from byheart.knowledge.work import MOST_FILES, Work
from byheart.locations import digest, stamp
from byheart.model import Conversation, Entity, LeftKind, State, Thread
from byheart.parse_cache import Memo
from byheart.privacy.forgotten import Forgotten
from byheart.projects import git
from byheart.projects.quoting import CommitFilter

# Raise this when threads would come out differently from the same digests.
_VERSION = 1
_LATEST_CONVERSATIONS = 100  # that a card's threads are made from
_MAIN_THREADS = 30
_OTHER_OPEN_THREADS = 16


class ThreadFinder:
    def __init__(self, archive: Archive, forgotten: Forgotten) -> None:
        self._archive = archive
        self._forgotten = forgotten
        self._mainlines: dict[str, Mainline] = {}

    def find(self, project: Entity, conversations: list[Conversation], allowed: CommitFilter) -> list[Thread]:
        """The threads of these conversations, which include their sub-agents', newest first. Raises ``DamagedDigest``."""
        sub_agents = defaultdict(list)
        for conversation in conversations:
            if conversation.parent and conversation.has_milestones:
                sub_agents[conversation.agent, conversation.parent].append(conversation)
        parts = []
        for conversation in _with_real_work(conversations):
            parts += self._parts(
                project, conversation, sub_agents[conversation.agent, conversation.session_id]
            )
        needs_git = any(part.work.made_changes() or part.branch not in Mainline().trunks for part in parts)
        return threads_of(parts, self._mainline(project.path) if needs_git else Mainline(), allowed.admits)

    def _mainline(self, folder: str) -> Mainline:
        if folder not in self._mainlines:
            checkout = checkout_at(folder) if folder else None
            self._mainlines[folder] = git.mainline(checkout, self._forgotten) if checkout else Mainline()
        return self._mainlines[folder]

    def _parts(
        self, project: Entity, conversation: Conversation, sub_agents: list[Conversation]
    ) -> list[Part]:
        stored = load_digest(self._archive, conversation)
        works = stored.all_parts()
        if not works:
            return []
        for sub_agent in sub_agents:
            for work in load_digest(self._archive, sub_agent).all_parts():
                _add_delegated(works, work)
        _add_title(works, conversation.title)
        place = conversation.places[0] if conversation.places else None
        folder = place.folder if place else ""
        branch = next((one.branch for one in reversed(conversation.places) if one.branch), "")
        open_todos = stored.open_todos()
        parts = []
        for recorded in reversed(works):
            work = _within(project, folder, _with_known_times(recorded, conversation))
            branch = work.branch or branch  # only the last branch is recorded, but a commit names its own
            left = [item for item in work.left if item.kind != LeftKind.TODO or item.text in open_todos]
            open_todos = [text for text in open_todos if all(item.text != text for item in left)]
            work = work._replace(left=tuple(left))
            parts.append(
                Part(
                    work,
                    conversation.agent,
                    conversation.session_id,
                    branch,
                    folder,
                    conversation.forked_from,
                )
            )
            if work.switched:
                branch = ""
        return parts[::-1]


class MainThreads:
    """The threads that go into the index. They are kept until a conversation or the repository changes."""

    def __init__(self, finder: ThreadFinder, cache: Memo, changed_ids: Collection[int]) -> None:
        self._finder = finder
        self._cache = cache
        self._changed_ids = changed_ids

    def of(
        self, project: Entity, conversations: list[Conversation], allowed: CommitFilter
    ) -> tuple[Thread, ...]:
        """Weightiest first. ``conversations`` come newest first. Raises ``DamagedDigest``."""
        latest = _with_real_work(conversations)[:_LATEST_CONVERSATIONS]
        if not latest:
            return ()
        sessions = {conversation.session_id for conversation in latest}
        members = latest + [one for one in conversations if one.parent in sessions and one.has_milestones]
        state = [(one.id, one.ended, one.title, one.places) for one in members]
        key = digest(
            f"{_VERSION} {project.tops()} {project.remote} {_history_stamp(project.path)} {allowed} {state}"
        )
        is_outdated = any(one.id in self._changed_ids for one in members)
        find = partial(self._main, project, members, allowed)
        try:
            return tuple(map(Thread.from_stored, self._cache.get(key, find, anew=is_outdated)))
        except (TypeError, ValueError):  # the cache is damaged
            self._cache.discard(key)
            return tuple(map(Thread.from_stored, self._cache.get(key, find, anew=True)))

    def _main(self, project: Entity, conversations: list[Conversation], allowed: CommitFilter) -> Any:
        found = self._finder.find(project, conversations, allowed)
        threads = sorted(found, key=Weigher(found).of_thread, reverse=True)
        # The latest may be small, and somebody may come back to any branch.
        others = [
            thread for thread in threads[_MAIN_THREADS:] if thread.state == State.OPEN or thread is found[0]
        ]
        return json.loads(json.dumps(threads[:_MAIN_THREADS] + others[:_OTHER_OPEN_THREADS]))


def _with_real_work(conversations: Iterable[Conversation]) -> list[Conversation]:
    worked = [one for one in conversations if one.worked and not one.parent]
    return [one for one in worked if not one.one_off] or worked


def _history_stamp(folder: str) -> str:
    checkout = checkout_at(folder) if folder else None
    if not checkout:
        return ""
    return " ".join([git.history_stamp(checkout), *map(stamp, checkout.origin_files())])


def _add_delegated(works: list[Work], delegated: Work) -> None:
    """What a sub-agent changed counts for the part of its parent's conversation in which it ran."""
    position = max([at for at, work in enumerate(works) if work.started <= delegated.started], default=0)
    work = works[position]
    commits = tuple(headline for headline in delegated.headlines if headline.origin == Origin.COMMIT)
    works[position] = work._replace(
        size=work.size + delegated.size // 2,
        headlines=work.headlines + commits,
        files=tuple(dict.fromkeys(work.files + delegated.files))[-MOST_FILES:],
        changed=max(work.changed, delegated.changed),
        committed=max(work.committed, delegated.committed),
        pull_requests=work.pull_requests + delegated.pull_requests,
        left=tuple(item for item in work.left if item.kind != LeftKind.PLAN or item.time > delegated.changed),
    )


def _add_title(works: list[Work], title: str) -> None:
    """A conversation's title goes to the part that has most of its words, or else to the first."""
    if title:
        headline = Headline(Origin.TITLE, title, works[0].ended)
        terms = Work(headlines=(headline,)).terms()
        position = max(range(len(works)), key=lambda at: len(works[at].terms() & terms))
        works[position] = works[position]._replace(headlines=(*works[position].headlines, headline))


def _with_known_times(work: Work, conversation: Conversation) -> Work:
    """Some agents don't date their messages, and a wrong clock dates them in the future."""
    end = conversation.ended
    if conversation.started <= work.started and work.ended <= end + work.size:
        return work
    shift = end - work.ended

    def moved(time: int) -> int:
        return max(time + shift, 1) if time else 0

    return work._replace(
        started=moved(work.started),
        ended=moved(work.ended),
        changed=moved(work.changed),
        committed=moved(work.committed),
        discarded=moved(work.discarded),
        headlines=tuple(headline._replace(time=moved(headline.time)) for headline in work.headlines),
        result=work.result._replace(time=moved(work.result.time)) if work.result else None,
        left=tuple(item._replace(time=moved(item.time)) for item in work.left),
        pull_requests=tuple(pull._replace(time=moved(pull.time)) for pull in work.pull_requests),
    )


def _within(project: Entity, folder: str, work: Work) -> Work:
    """The work with only the project's own files, as git names them, and its own pull requests."""
    tops = sorted(project.tops(), key=len, reverse=True)
    files = []
    for file in work.files:
        path = folders.normal(file) or folders.normal(f"{folder}/{file}")
        top = next((top for top in (*tops, folder) if top and folders.inside(path, top)), None)
        if top:
            files.append(path[len(top) + 1 :])
    repository = git.repository_name(project.remote).lower()
    pulls = [
        pull for pull in work.pull_requests if not repository or pull.repository.lower() in ("", repository)
    ]
    return work._replace(files=tuple(dict.fromkeys(files)), pull_requests=tuple(pulls))
