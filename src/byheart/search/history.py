"""The archive as one audience may see it: which conversations, and which words of their messages."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from byheart.archive import conversations
from byheart.archive.conversations import Listed, StoredMessage
from byheart.archive.store import Archive
from byheart.index.reader import CardRow, View
from byheart.knowledge.digests import digest_of
from byheart.model import Episode, Kind

ALWAYS = (0, 1 << 62)  # as a span of time
TOOL_KINDS = frozenset((Kind.COMMAND.value, Kind.EDIT.value, Kind.TOOL.value))

_RUNS_BYHEART = r"(?:^|[\s;&|(/])byheart\s+[a-z-]"
# These hold what is private too.
_BYHEARTS_FILES = r"\.byheart/(?!rules|domains)|\$\{?BYHEART_|\.l5\.ya?ml|agent-library"

_CALL_CHARACTERS = 4000  # that are searched for those
_MOST_FOLDERS = 3  # that a listing may be relative to


class Origin(NamedTuple):
    """Whose a conversation is."""

    agent: str
    session_id: str  # for a sub-agent's conversation, its parent's, if that can be read
    uid: str  # of its project; empty if it has none
    automated: bool = False


class History:
    """Reads the archive for the audience of ``view``. Projects are given by their uids."""

    def __init__(self, view: View, archive: Archive, *, unasked: bool = False) -> None:
        """What is said ``unasked``, by the hook, leaves muted projects out."""
        self._unasked = unasked
        self.view = view
        self.archive = archive
        self.privacy = view.privacy_filter()
        # The last message that may be read. A later one may be from a folder that the index hasn't heard of.
        self.horizon = view.last_message_id()
        self._projects: dict[str, CardRow | None] = {"": None}
        self._origins: dict[int, Origin | None] = {}
        self._sorted: dict[tuple[tuple[int, int], frozenset[str]], list[Listed]] = {}  # by span and projects

    # Conversations.

    def origin(self, conversation: int) -> Origin | None:
        """Whose a conversation is; None if it may not be seen."""
        if conversation not in self._origins:
            self._origins[conversation] = self._read_origin(conversation)
        return self._origins[conversation]

    def _owner_of(self, conversation: int, session_id: str) -> str | None:
        uid = self.view.owner_of(conversation, session_id)
        return None if uid and self.leaves_out(uid) else uid

    def leaves_out(self, uid: str) -> bool:
        project = self._project(uid) if self._unasked else None
        return project is not None and project.muted

    def _read_origin(self, conversation: int) -> Origin | None:
        query = """SELECT agent, session_id, parent, coalesce(automated, 0)
                   FROM conversation LEFT JOIN episode ON conversation_id = id WHERE id = ?"""
        row = self.archive.db.execute(query, (conversation,)).fetchone()
        if row is None:
            return None
        agent, session_id, parent, automated = row
        uid = self._owner_of(conversation, session_id)
        if uid is None:
            return None
        return Origin(agent, parent if self.has_session(agent, parent) else session_id, uid, bool(automated))

    def has_session(self, agent: str, session_id: str) -> bool:
        """Whether a conversation can be read. A sub-agent's parent may never have been imported."""
        if not session_id:
            return False
        query = "SELECT id FROM conversation WHERE agent = ? AND session_id = ?"
        row = self.archive.db.execute(query, (agent, session_id)).fetchone()
        return row is not None and self._owner_of(row[0], session_id) is not None

    def lineage(self, conversation: int) -> list[str]:
        """A conversation's session id, then its parent's, and so on upwards. The last may be of one that is gone."""
        query = "SELECT agent, session_id, parent FROM conversation WHERE id = ?"
        agent, session_id, parent = self.archive.db.execute(query, (conversation,)).fetchone()
        session_ids = [session_id]
        while parent and parent not in session_ids:
            session_ids.append(parent)
            query = "SELECT parent FROM conversation WHERE agent = ? AND session_id = ?"
            row = self.archive.db.execute(query, (agent, parent)).fetchone()
            parent = row[0] if row else ""
        return session_ids

    def narrowed(
        self, projects: Collection[str], agents: Collection[str], span: tuple[int, int]
    ) -> list[int] | None:
        """The conversations that pass these filters, visible or not, oldest first; None if there is no filter."""
        passing = None
        if agents or span != ALWAYS:
            since, until = span
            passing = conversations.during(self.archive, since, until, agents)
        if projects:
            in_projects = self.view.conversations_of(projects)
            passing = in_projects if passing is None else passing & in_projects
        return None if passing is None else sorted(passing)

    def listed(
        self,
        projects: Collection[str] = (),
        agents: Collection[str] = (),
        span: tuple[int, int] = ALWAYS,
    ) -> Iterator[Listed]:
        """The user's conversations, newest first. An empty filter lets all through."""
        key = (span, frozenset(projects))
        if key not in self._sorted:
            among = self.view.conversations_of(projects) if projects else None
            self._sorted[key] = list(conversations.newest_first(self.archive, *span, among))
        return self._visible(self._sorted[key], agents)

    def latest_of(self, agent: str, expected: int) -> Iterator[Listed]:
        """Like ``listed`` for one agent, for a caller that wants about ``expected``. Older ones are sorted only on need."""
        return self._visible(self._newest_first(agent, expected), [agent])

    def _newest_first(self, agent: str, expected: int) -> Iterator[Listed]:
        own = "FROM verdict WHERE agent = ?1 AND agent != ''"
        query = f"""SELECT conversation {own}
                    AND time >= coalesce((SELECT time {own} ORDER BY time DESC LIMIT 1 OFFSET ?2), 0)"""
        latest = {conversation for (conversation,) in self.view.db.execute(query, (agent, expected))}
        yield from conversations.newest_first(self.archive, among=latest)
        older = {
            conversation for (conversation,) in self.view.db.execute(f"SELECT conversation {own}", (agent,))
        }
        yield from conversations.newest_first(self.archive, among=older - latest)

    def _visible(self, newest_first: Iterable[Listed], agents: Collection[str]) -> Iterator[Listed]:
        listed = set()
        for conversation in newest_first:
            if agents and conversation.agent not in agents:
                continue
            if self._owner_of(conversation.id, conversation.session_id) is None:
                continue
            listed.add(conversation.id)
            if conversation.continued_by not in listed:  # its copy stands for it, if that may be seen
                yield conversation

    def episode(self, conversation_id: int) -> Episode | None:
        """What a conversation came to, masked; None if it may not be seen."""
        conversation = conversations.find(self.archive, conversation_id)
        if conversation is None:
            return None
        uid = self._owner_of(conversation.id, conversation.session_id)
        if uid is None:
            return None
        episode = digest_of(self.archive, conversation).episode(conversation)
        masked: Episode = self.privacy.mask(episode)
        return masked._replace(project=self.project_name(uid))

    def episode_of_session(self, session_id: str) -> Episode | None:
        query = "SELECT id FROM conversation WHERE session_id = ? AND parent = ''"
        found = (
            self.episode(conversation_id)
            for (conversation_id,) in self.archive.db.execute(query, (session_id,)).fetchall()
        )
        return next(filter(None, found), None)

    def episodes(self, listed: Iterator[Listed]) -> Iterator[Episode]:
        for conversation in listed:
            episode = self.episode(conversation.id)
            if episode:
                yield episode

    def project_name(self, uid: str) -> str:
        """Empty if there is no such project, or it may not be seen."""
        project = self._project(uid)
        return project.name if project else ""

    def _project(self, uid: str) -> CardRow | None:
        if uid not in self._projects:
            self._projects[uid] = self.view.with_uids([uid]).get(uid)
        return self._projects[uid]

    # Messages.

    def message(self, message_id: int) -> StoredMessage | None:
        """A message, unmasked. The caller has checked its conversation's ``origin``."""
        if message_id > self.horizon:
            return None
        return conversations.message(self.archive, message_id)

    def shown(self, conversation: int, message: StoredMessage) -> str:
        """A message's words, masked, and after them a call's output if that may be seen."""
        text: str = self.privacy.mask(message.text)
        # A call that names something hidden has probably read from it.
        if not message.output or text != message.text or _reads_this_memory(message):
            return text
        if self._lists_hidden_files(conversation, message.output):
            return text
        return f"{text}\n{self.privacy.mask(message.output)}"

    def _lists_hidden_files(self, conversation_id: int, output: str) -> bool:
        """A listing doesn't restrict its conversation, but the names of hidden files are nobody's business."""
        if not self.privacy.boundaries.restricts_anything():
            return False
        conversation = conversations.find(self.archive, conversation_id)
        folders = [""]
        if conversation and conversation.places:
            folders = [place.folder for place in conversation.places[:_MOST_FOLDERS]]
        listed = list(dict.fromkeys(re.findall(r"(?m)^[^\s:]*/", output)))
        return not all(self.privacy.admits_folders(listed, folder) for folder in folders)


def calls_byheart(kind: str, label: str, text: str) -> bool:
    """Whether a message is a call of byheart. What that gave is this memory, perhaps at another level, and no news."""
    if kind == Kind.COMMAND:
        return "byheart" in text and bool(re.search(_RUNS_BYHEART, text))
    if kind == Kind.TOOL:
        return "byheart" in label or "byheart__" in text or text.startswith("byheart ")
    return False


def _reads_this_memory(call: StoredMessage) -> bool:
    if calls_byheart(call.kind, call.label, call.text):
        return True
    return bool(re.search(_BYHEARTS_FILES, call.text[:_CALL_CHARACTERS]))
