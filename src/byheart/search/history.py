"""The archive, as one audience may see it."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from byheart.archive import conversations
from byheart.archive.conversations import Listed, StoredMessage
from byheart.archive.store import Archive
from byheart.index.reader import View
from byheart.knowledge.digests import digest_of
from byheart.model import Episode
from byheart.search import messages

ALWAYS = (0, 1 << 62)


class Origin(NamedTuple):
    agent: str
    session_id: str  # for a sub-agent's conversation, its parent's
    uid: str  # of its project; empty if it has none


class History:
    def __init__(self, view: View, archive: Archive) -> None:
        self.view, self.archive = view, archive
        self.privacy = view.privacy_filter()
        self._names: dict[str, str] = {"": ""}
        self._origins: dict[int, Origin | None] = {}
        # A later message may be from a folder that the index hasn't heard of.
        self.horizon = view.last_message_id()

    def origin(self, conversation: int) -> Origin | None:
        """None if the conversation may not be seen."""
        if conversation not in self._origins:
            query = "SELECT agent, session_id, parent FROM conversation WHERE id = ?"
            agent, session_id, parent = self.archive.db.execute(query, (conversation,)).fetchone() or (
                "",
                "",
                "",
            )
            uid = self.view.owner_of(conversation, session_id)
            self._origins[conversation] = None if uid is None else Origin(agent, parent or session_id, uid)
        return self._origins[conversation]

    def message(self, message_id: int) -> StoredMessage | None:
        """Unmasked. The caller has checked its conversation's ``origin``."""
        return conversations.message(self.archive, message_id) if message_id <= self.horizon else None

    def shown(self, conversation: int, message: StoredMessage) -> str:
        def places() -> list[str]:
            talk = conversations.find(self.archive, conversation)
            return [each.folder for each in talk.places] if talk else []

        return messages.shown(message, self.privacy, places)

    def narrowed(
        self, projects: Collection[str], agents: Collection[str], span: tuple[int, int]
    ) -> list[int] | None:
        """The conversations that pass these filters, visible or not, oldest first; None if there is no filter."""
        found = None
        if agents or span != ALWAYS:
            found = {
                each
                for each, agent in conversations.during(self.archive, *span)
                if not agents or agent in agents
            }
        if projects:
            theirs = {
                each
                for (each,) in self.view.select(
                    "SELECT conversation FROM verdict WHERE uid IN ({})", projects
                )
            }
            found = theirs if found is None else found & theirs
        return None if found is None else sorted(found)

    def listed(
        self,
        projects: Collection[str] = (),
        agents: Collection[str] = (),
        span: tuple[int, int] = ALWAYS,
    ) -> Iterator[Listed]:
        """The user's conversations, newest first. ``projects`` are uids; an empty filter lets all through."""
        for talk in conversations.newest_first(self.archive, *span):
            if not agents or talk.agent in agents:
                owner = self.view.owner_of(talk.id, talk.session_id)
                if owner is not None and (not projects or owner in projects):
                    yield talk

    def episode(self, conversation_id: int) -> Episode | None:
        talk = conversations.find(self.archive, conversation_id)
        owner = self.view.owner_of(talk.id, talk.session_id) if talk else None
        if talk is None or owner is None:
            return None
        episode: Episode = self.privacy.mask(digest_of(self.archive, talk).episode(talk))
        return episode._replace(project=self.project_name(owner))

    def episodes(self, talks: Iterator[Listed]) -> Iterator[Episode]:
        return (episode for talk in talks if (episode := self.episode(talk.id)))

    def project_name(self, uid: str) -> str:
        if uid not in self._names:
            self._names[uid] = "".join(card.name for card in self.view.with_uids([uid]).values())
        return self._names[uid]
