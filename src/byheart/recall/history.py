"""The archive, as one audience may see it."""

from collections.abc import Collection, Iterator

from byheart.archive import conversations
from byheart.archive.conversations import Listed
from byheart.archive.digests import digest_of
from byheart.archive.store import Archive
from byheart.model import Episode
from byheart.recognition.index import View
from byheart.recognition.screen import Screen


class History:
    def __init__(self, view: View, archive: Archive) -> None:
        self.view, self.archive = view, archive
        self.screen = Screen.of(view)
        self._names: dict[str, str] = {"": ""}

    def listed(
        self,
        projects: Collection[str] = (),
        agents: Collection[str] = (),
        span: tuple[int, int] = (0, 1 << 62),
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
        episode: Episode = self.screen.mask(digest_of(self.archive, talk).episode(talk))
        return episode._replace(project=self.project_name(owner))

    def episodes(self, talks: Iterator[Listed]) -> Iterator[Episode]:
        return (episode for talk in talks if (episode := self.episode(talk.id)))

    def project_name(self, uid: str) -> str:
        if uid not in self._names:
            self._names[uid] = "".join(card.name for card in self.view.with_uids([uid]).values())
        return self._names[uid]
