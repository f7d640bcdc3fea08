"""Reading passages for one audience, without waiting for a writer. The hook does this, so it loads little."""

import os

from byheart import deadlines
from byheart.index.reader import View
from byheart.locations import Locations, read_only_uri
from byheart.passages.layout import FORMAT
from byheart.passages.ranking import Fit, Scope

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3
else:
    import _sqlite3 as sqlite3

_DEEPEST_SUB_AGENT = 8


class Source:
    """The conversation or the document that a passage is from."""

    def __init__(self, agent: str, session_ids: list[str], uid: str, file: str = "") -> None:
        self.agent = agent
        self.session_ids = session_ids  # its own, then its parent's, and so on upwards
        self.uid = uid  # of its project
        self.file = file


class Passage:
    """A passage's words, masked."""

    def __init__(self, fit: Fit, source: Source, text: str) -> None:
        self.fit = fit
        self.source = source
        self.text = text


class Passages:
    def __init__(self, locations: Locations, view: View) -> None:
        self.view = view
        self.db = _connect(locations.passages)
        self._archive_path = locations.archive
        self._archive: sqlite3.Connection | None = None
        self._horizon = view.last_message_id()
        self._asking_session = ""
        self.held_since = 0
        self._sources: dict[int, Source | None] = {}

    def close(self) -> None:
        self.db.close()
        if self._archive:
            self._archive.close()

    @property
    def archive(self) -> "sqlite3.Connection":
        """Most prompts fit nothing, and never open it."""
        if self._archive is None:
            self._archive = _connect(self._archive_path)
        return self._archive

    def scope_of(self, uid: str) -> Scope | None:
        """A project's passages, or with an empty uid those of no project. None if there are none."""
        row = self.db.execute("SELECT number, entered FROM project WHERE uid = ?", (uid,)).fetchone()
        return Scope(*row) if row else None

    def everywhere(self) -> Scope:
        (size,) = self.db.execute("SELECT total(entered) FROM project").fetchone()
        return Scope(0, int(size))

    def leave_out(self, session_id: str, since: int) -> None:
        """A conversation holds its own words and its sub-agents', back to where it was last compacted."""
        self._asking_session = session_id
        self.held_since = since

    def _is_held(self, fit: Fit, session_ids: list[str]) -> bool:
        return self._asking_session in session_ids and fit.time >= self.held_since

    def visible(self, fits: list[Fit]) -> list[Fit]:
        """Those that may be seen and are neither muted nor left out, as far as the hot index tells."""
        query = (
            "SELECT conversation, session_id, uid, level, isolated FROM verdict WHERE conversation IN ({})"
        )
        conversations = list(self.view.select(query, {fit.conversation for fit in fits}))
        query = "SELECT digest, '', uid, level, isolated FROM document WHERE digest IN ({})"
        documents = list(self.view.select(query, {fit.document for fit in fits if fit.document}))
        projects = self.view.with_uids({row[2] for row in conversations + documents})
        muted = {uid for uid, project in projects.items() if project.muted}
        sessions = {
            source: session_id
            for source, session_id, uid, level, group in conversations + documents
            if self.view.audience.sees(level, group) and uid not in muted
        }
        return [
            fit
            for fit in fits
            if fit.document in sessions
            or (fit.conversation in sessions and not self._is_held(fit, [sessions[fit.conversation]]))
        ]

    def question_before(self, fit: Fit) -> str:
        """The agent's question, if the passage is the user's answer to one. Masked."""
        query = """SELECT (SELECT text FROM message WHERE id BETWEEN answer.id - 5 AND answer.id AND label = 'question'
                           AND conversation_id = answer.conversation_id ORDER BY id DESC)
                   FROM message answer WHERE id = ? AND label = 'answer'"""
        (question,) = self.archive.execute(query, (fit.message,)).fetchone() or ("",)
        return self.masked(question or "")

    def read(self, fit: Fit) -> Passage | None:
        """None if it may not be seen, is left out, or was undone."""
        source, text = self._document(fit) if fit.document else self._message(fit)
        if not (source and text) or self._is_held(fit, source.session_ids):
            return None
        return Passage(fit, source, self._span(text, fit.start, fit.end))

    def masked(self, text: str) -> str:
        return str(self.view.privacy_filter().mask(text)) if self.view.hides_names() else text

    def without_hidden_names(self, prompt: str) -> str:
        """Which passages have a hidden name is itself hidden."""
        return self.view.privacy_filter().names.replace(prompt, " ") if self.view.hides_names() else prompt

    def source_of(self, conversation: int) -> Source | None:
        """None if the conversation may not be seen."""
        if conversation not in self._sources:
            self._sources[conversation] = self._read_source(conversation)
        return self._sources[conversation]

    def _span(self, text: str, start: int, end: int) -> str:
        """A hidden name may straddle a cut, and a part of it would get out."""
        span = self.masked(text[start:end])
        if self.view.hides_names():
            around = self.masked(text[max(start - 100, 0) : end + 100])
            return span if span in around else around
        return span

    def _message(self, fit: Fit) -> "tuple[Source | None, str]":
        # A later message may be from a folder that the index hasn't judged yet.
        if fit.message > self._horizon:
            return None, ""
        query = "SELECT text FROM message WHERE id = ? AND conversation_id = ? AND NOT undone"
        row = self.archive.execute(query, (fit.message, fit.conversation)).fetchone()
        return (self.source_of(fit.conversation), row[0]) if row else (None, "")

    def _document(self, fit: Fit) -> "tuple[Source | None, str]":
        query = "SELECT agent, source, uid, text, level, isolated FROM document WHERE digest = ?"
        for agent, file, uid, text, level, group in self.view.db.execute(query, (fit.document,)).fetchall():
            if self.view.audience.sees(level, group):
                return Source(agent, [], uid, self.masked(file)), text
        return None, ""

    def _read_source(self, conversation: int) -> Source | None:
        query = "SELECT agent, session_id, parent FROM conversation WHERE id = ?"
        row = self.archive.execute(query, (conversation,)).fetchone()
        uid = self.view.owner_of(conversation, row[1]) if row else None
        if uid is None:
            return None
        agent, session_id, parent = row
        session_ids = [session_id]
        while parent and len(session_ids) < _DEEPEST_SUB_AGENT:
            session_ids.append(parent)
            query = "SELECT parent FROM conversation WHERE agent = ? AND session_id = ?"
            (parent,) = self.archive.execute(query, (agent, parent)).fetchone() or ("",)
        return Source(agent, session_ids, uid)


def opened(locations: Locations, view: View) -> Passages | None:
    """None if there are no passages of this format yet. The next refresh makes them."""
    if not os.path.exists(locations.passages):
        return None
    passages = Passages(locations, view)
    try:
        if passages.db.execute("SELECT format FROM state").fetchone() == (FORMAT,):
            return passages
    except sqlite3.DatabaseError:
        pass
    passages.close()
    return None


def _connect(path: str) -> "sqlite3.Connection":
    db = sqlite3.connect(
        read_only_uri(path), uri=True, timeout=deadlines.BUSY_DATABASE, check_same_thread=False
    )
    db.execute("BEGIN")
    return db
