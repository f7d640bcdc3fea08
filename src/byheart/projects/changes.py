"""What follows from the files that conversations changed, kept from one refresh to the next.

Reading every digest would slow down a refresh that finds nothing new.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from typing import NamedTuple

from byheart import folders
from byheart.archive.conversations import messages
from byheart.archive.store import Archive
from byheart.knowledge.digests import load_digest
from byheart.locations import digest
from byheart.model import Conversation, Kind
from byheart.parse_cache import Memo

_BATCH = 100  # conversations, whose answers are worked out again when one of them changes

_WORKS_IN = r"""(?:^|[;&|(]\s*)(?:cd|git\s+-C)\s+(?:"([^"]+)"|'([^']+)'|([^\s;&|)]+))"""


class Work(NamedTuple):
    """What some conversations changed."""

    files: list[str]
    commits: list[str]  # their subjects
    committed_in: list[str]  # the folders that commands went to in order to commit


# Picks folders, given a conversation and its work.
Chooser = Callable[[Conversation, Work], list[str]]


class Changes:
    """Answers questions about changed files. What a sub-agent changed counts for its parent."""

    def __init__(
        self,
        archive: Archive,
        cache: Memo,
        conversations: list[Conversation],
        changed_ids: Collection[int],
        user_home: str,
    ) -> None:
        self._changed_ids = changed_ids
        self._user_home = user_home
        self._archive = archive
        self._cache = cache
        self._sub_agents: dict[tuple[str, str], list[Conversation]] = defaultdict(list)
        for conversation in conversations:
            if conversation.parent and conversation.has_milestones:
                self._sub_agents[conversation.agent, conversation.parent].append(conversation)

    def choose(
        self, question: str, conversations: Iterable[Conversation], chooser: Chooser, memo: Memo | None = None
    ) -> dict[int, list[str]]:
        """The folders that ``chooser`` picks, by conversation id. Raises ``DamagedDigest``.

        ``question`` has to change whenever it would pick others for the same conversation. An answer about one
        project is kept in that project's ``memo``.
        """
        memo = memo or self._cache
        batches: dict[int, list[Conversation]] = defaultdict(list)
        for conversation in conversations:
            batches[conversation.id // _BATCH].append(conversation)
        chosen: dict[int, list[str]] = {}
        for batch in batches.values():
            key = digest(f"{question} {self.state_of(batch)}")
            is_outdated = any(member.id in self._changed_ids for one in batch for member in self._family(one))
            chosen.update(memo.get(key, partial(self._answers, batch, chooser), anew=is_outdated))
        return chosen

    def remembered(self, question: str, answer: Callable[[], Sequence[int]]) -> Sequence[int]:
        """What ``answer`` gave when ``question`` was last the same."""
        found: Sequence[int] = self._cache.get(digest(question), answer)
        return found

    def state_of(self, conversations: Iterable[Conversation]) -> str:
        """A text that changes whenever these conversations' work may have."""
        members = [member for conversation in conversations for member in self._family(conversation)]
        return repr([(member.id, member.ended, member.has_milestones) for member in members])

    def work_of(self, conversations: Iterable[Conversation]) -> Work:
        """Raises ``DamagedDigest``."""
        files: list[str] = []
        commits: list[str] = []
        committed_in: list[str] = []
        for conversation in conversations:
            for member in self._family(conversation):
                places = member.places or conversation.places
                if not (member.has_milestones and places):
                    continue
                stored = load_digest(self._archive, member)
                start = places[0].folder
                files += [self._absolute(file, start) for file in stored.files]
                commits += stored.commits
                if not stored.files:  # it worked through commands alone
                    committed_in += [self._absolute(folder, start) for folder in self._committed_in(member)]
        return Work(list(dict.fromkeys(files)), commits, committed_in)

    def _answers(self, batch: list[Conversation], chooser: Chooser) -> list[tuple[int, list[str]]]:
        answers = []
        for conversation in batch:
            picked = chooser(conversation, self.work_of([conversation]))
            if picked:
                answers.append((conversation.id, picked))
        return answers

    def _committed_in(self, conversation: Conversation) -> list[str]:
        stored = messages(self._archive, conversation.id)
        return _folders_of_commits(message.text for message in stored if message.kind == Kind.COMMAND)

    def _family(self, conversation: Conversation) -> list[Conversation]:
        return [conversation, *self._sub_agents.get((conversation.agent, conversation.session_id), ())]

    def _absolute(self, path: str, folder: str) -> str:
        """A path that an agent may have given relative to its folder."""
        if path.startswith("~/"):
            return folders.normal(self._user_home + path[1:])
        return folders.normal(path) or folders.normal(f"{folder}/{path}")


def _folders_of_commits(command_lines: Iterable[str]) -> list[str]:
    found = []
    for line in command_lines:
        before, is_commit, _ = line.partition(" commit")
        named = re.findall(_WORKS_IN, before) if is_commit else []
        if named:
            found.append("".join(named[-1]))
    return found
