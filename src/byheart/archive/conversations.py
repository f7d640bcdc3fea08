"""Reading conversations and their messages. The hook loads this when it recalls something."""

import json
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from byheart.archive import days, future
from byheart.archive.store import Archive
from byheart.model import CARD_GIVEN, Conversation, Kind, Place

_ONE_OFF = "driver = 'script' AND NOT made_changes"
# A conversation has no row in "episode" until a refresh has read it, and isn't found before then.
_SELECT_CONVERSATIONS = f"""SELECT id, agent, session_id, parent, title, started, ended,
                                  spoken AND NOT automated, iif(automated, 0, episode.time), has_milestones,
                                  has_description, forked_from, automated, continued_by, {_ONE_OFF}
                           FROM conversation JOIN episode ON conversation_id = id"""
_SELECT_MESSAGES = "SELECT id, kind, time, text, label, ok, exit_code, output, undone FROM message"
_END_OF_TIME = 1 << 62


class StoredMessage(NamedTuple):
    id: int
    kind: str
    time: int
    text: str
    label: str
    ok: bool | None  # of a tool call, like the two below; SQLite gives it as 0 or 1
    exit_code: int | None
    output: str
    undone: bool = False  # it was rewound, rolled back or refused


class Listed(NamedTuple):
    """A conversation as a line in a list."""

    id: int
    agent: str
    session_id: str
    time: int  # of its last real work, else of its last message
    worked: bool
    continued_by: int = 0
    one_off: bool = False  # see ``Conversation``


class ConversationIds(NamedTuple):
    id: int  # ours
    session_id: str  # its agent's


class PastPrompt(NamedTuple):
    conversation_id: int
    folder: str
    text: str
    card_given: bool
    answered_with: str  # the kind of the agent's first message; empty if there was none


# Conversations.


def load(archive: Archive, among: Collection[int] | None = None) -> list[Conversation]:
    """Every conversation, or those ``among`` these ids, oldest first and without its words."""
    places: dict[int, list[Place]] = {}
    query = f"SELECT conversation_id, folder, branch, remote FROM visit WHERE {is_among('conversation_id', among)}"
    for conversation_id, folder, branch, remote in archive.db.execute(f"{query} ORDER BY id"):
        places.setdefault(conversation_id, []).append(Place(folder, branch, remote))
    query = f"{_SELECT_CONVERSATIONS} WHERE {is_among('id', among)}"
    rows = archive.db.execute(f"{query} ORDER BY ended, agent, session_id")
    ends = future.assumed_ends(archive)
    return [future.ending_by(_conversation(row, places), ends.get(row[0])) for row in rows]


def is_among(column: str, ids: Collection[int] | None) -> str:
    """In SQL, whether the column has one of the ids. With None, every row passes."""
    return "1" if ids is None else f"{column} IN ({','.join(map(str, ids))})"


def find(archive: Archive, conversation_id: int) -> Conversation | None:
    row = archive.db.execute(f"{_SELECT_CONVERSATIONS} WHERE id = ?", (conversation_id,)).fetchone()
    if not row:
        return None
    query = "SELECT folder, branch, remote FROM visit WHERE conversation_id = ? ORDER BY id"
    places = [Place._make(visit) for visit in archive.db.execute(query, (conversation_id,))]
    conversation = _conversation(row, {conversation_id: places})
    return future.ending_by(conversation, future.assumed_end(archive, conversation_id))


def _conversation(row: tuple[Any, ...], places: dict[int, list[Place]]) -> Conversation:
    conversation_id = row[0]
    return Conversation._make((*row, places.get(conversation_id, [])))


def newest_first(
    archive: Archive, since: int = 0, until: int = _END_OF_TIME, among: Collection[int] | None = None
) -> Iterator[Listed]:
    """The conversations that the user had, with a message in that span."""
    rows = archive.db.execute(
        f"""SELECT id, agent, session_id,
                  min(iif(episode.time > 1, episode.time, ended), {future.LATEST_END}) AS latest, episode.time > 0,
                  continued_by, {_ONE_OFF}
           FROM conversation JOIN episode ON conversation_id = id
           WHERE parent = '' AND spoken AND NOT automated AND {days.IN_SPAN} AND {is_among("id", among)}
           ORDER BY latest DESC, continued_by != 0, ended DESC, id DESC""",
        days.parameters(since, until),
    )
    return map(Listed._make, rows)


def during(archive: Archive, since: int, until: int, agents: Collection[str] = ()) -> set[int]:
    """The ids of the conversations that have a message in that span, with ``agents`` if any are named."""
    rows = archive.db.execute(
        f"SELECT id, agent FROM conversation WHERE {days.IN_SPAN}", days.parameters(since, until)
    )
    return {conversation_id for conversation_id, agent in rows if not agents or agent in agents}


def with_session_id(archive: Archive, start: str) -> list[ConversationIds]:
    """The conversations whose session id begins with ``start``."""
    query = "SELECT id, session_id FROM conversation WHERE substr(session_id, 1, ?) = ? ORDER BY id"
    return [ConversationIds._make(row) for row in archive.db.execute(query, (len(start), start))]


def sub_agents(archive: Archive, agent: str, session_id: str) -> list[ConversationIds]:
    """The conversations of a conversation's sub-agents."""
    query = "SELECT id, session_id FROM conversation WHERE agent = ? AND parent = ? ORDER BY id"
    return [ConversationIds._make(row) for row in archive.db.execute(query, (agent, session_id))]


def last_id(archive: Archive) -> int:
    (last,) = archive.db.execute("SELECT coalesce(max(id), 0) FROM conversation").fetchone()
    return int(last)


def visited_folders(archive: Archive) -> list[str]:
    return [folder for (folder,) in archive.db.execute("SELECT DISTINCT folder FROM visit")]


# Messages.


def messages(archive: Archive, conversation_id: int, after: int = 0) -> Iterator[StoredMessage]:
    """A conversation's messages in the order they were stored, from the one after the id ``after``."""
    # The inner query needs only the index, so SQLite sorts ids and not whole rows.
    rows = archive.db.execute(
        f"""{_SELECT_MESSAGES}
            WHERE id IN (SELECT id FROM message WHERE conversation_id = ? AND id > ?) ORDER BY id""",
        (conversation_id, after),
    )
    return map(StoredMessage._make, rows)


def messages_before_fork(archive: Archive, fork_id: int) -> Iterator[StoredMessage]:
    """What a fork's origin had when the fork began. Not every agent copies that into the fork."""
    query = """SELECT origin.id, fork.started FROM conversation fork
               JOIN conversation origin ON origin.agent = fork.agent AND origin.session_id = fork.forked_from
               WHERE fork.id = ?"""
    for origin_id, started in archive.db.execute(query, (fork_id,)).fetchall():
        yield from (earlier for earlier in messages(archive, origin_id) if 0 < earlier.time < started)


def message(archive: Archive, message_id: int) -> StoredMessage | None:
    row = archive.db.execute(f"{_SELECT_MESSAGES} WHERE id = ?", (message_id,)).fetchone()
    return StoredMessage._make(row) if row else None


def holder_of(archive: Archive, message_id: int) -> int:
    """The id of a message's conversation; 0 if there is no such message."""
    row = archive.db.execute("SELECT conversation_id FROM message WHERE id = ?", (message_id,)).fetchone()
    return int(row[0]) if row else 0


def message_ids(archive: Archive, conversation_id: int) -> list[int]:
    """The ids of a conversation's messages, in order."""
    rows = archive.db.execute("SELECT id FROM message WHERE conversation_id = ?", (conversation_id,))
    return sorted(message_id for (message_id,) in rows)


def prompt_before(archive: Archive, conversation_id: int, message_id: int) -> str:
    """The start of the user's prompt that began a message's turn."""
    for earlier_id in reversed(message_ids(archive, conversation_id)):
        if earlier_id <= message_id and _kind_of(archive, earlier_id) == Kind.USER:
            query = "SELECT substr(text, 1, 4000) FROM message WHERE id = ?"
            (text,) = archive.db.execute(query, (earlier_id,)).fetchone()
            return str(text)
    return ""


def answer_to(archive: Archive, conversation_id: int, prompt_id: int) -> int:
    """The id of the agent's last words in the turn that a prompt began; 0 if there are none."""
    answer_id = 0
    for later_id in message_ids(archive, conversation_id):
        if later_id <= prompt_id:
            continue
        kind = _kind_of(archive, later_id)
        if kind == Kind.USER:
            break
        if kind == Kind.ASSISTANT:
            answer_id = later_id
    return answer_id


def _kind_of(archive: Archive, message_id: int) -> str:
    (kind,) = archive.db.execute("SELECT kind FROM message WHERE id = ?", (message_id,)).fetchone()
    return str(kind)


def latest_prompts(archive: Archive, agents: list[str], most: int) -> list[PastPrompt]:
    """The user's latest prompts to ``agents`` (to all, if that is empty), oldest first."""
    rows = archive.db.execute(
        """SELECT c.id, coalesce((SELECT folder FROM visit WHERE conversation_id = c.id ORDER BY id), ''),
                  m.text, m.label = :card,
                  coalesce((SELECT kind FROM message WHERE id = (
                      SELECT min(+id) FROM message WHERE conversation_id = c.id AND id > m.id)), '')
           FROM (SELECT message.id FROM message JOIN conversation c ON c.id = conversation_id
                 WHERE kind = 'user' AND label NOT IN ('answer', 'refusal') AND (:agents = '[]' OR agent IN (SELECT value FROM json_each(:agents)))
                 ORDER BY time DESC LIMIT :most) latest
           JOIN message m ON m.id = latest.id JOIN conversation c ON c.id = m.conversation_id
           ORDER BY m.time, m.id""",
        {"card": CARD_GIVEN, "agents": json.dumps(agents), "most": most},
    )
    return [PastPrompt._make(row) for row in rows]


# The table "episode" has each conversation's digest. What that holds is ``knowledge.digests``' business.


class EpisodeRow(NamedTuple):
    conversation_id: int
    version: int
    last_message_id: int  # an update goes on after this one
    spoken: bool
    time: int
    has_milestones: bool
    has_description: bool
    digest: str
    made_changes: bool
    from_templates: bool
    opening: int


class OutdatedDigest(NamedTuple):
    conversation_id: int
    folder: str  # where the conversation began
    digest: str  # empty if it has to be made from the start
    last_message_id: int
    driver: str
    is_fork: bool


def outdated_digests(
    archive: Archive, version: int, among: Collection[int] | None = None
) -> list[OutdatedDigest]:
    """The conversations that have changed since their digests were made, or have none of this version."""
    rows = archive.db.execute(
        f"""SELECT c.id,
                  coalesce((SELECT folder FROM visit WHERE conversation_id = c.id ORDER BY id), ''),
                  CASE WHEN version = :version THEN digest ELSE '' END,
                  CASE WHEN version = :version THEN last_message_id ELSE 0 END,
                  driver, forked_from != '' AND parent = ''
           FROM conversation c LEFT JOIN episode ON conversation_id = c.id
           WHERE (current IS NOT 1 OR version != :version) AND {is_among("c.id", among)}""",
        {"version": version},
    )
    return [OutdatedDigest._make(row) for row in rows]


def save_episode(archive: Archive, row: EpisodeRow) -> None:
    archive.db.execute("REPLACE INTO episode VALUES (?, 1, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0, 0)", row)


def discard_episodes(archive: Archive) -> None:
    """Have every digest made again from the messages."""
    archive.db.execute("DELETE FROM episode")
    archive.db.execute("DELETE FROM sentence")


def start_digests_anew(archive: Archive, conversation_ids: Collection[int]) -> None:
    """Have these conversations' digests made again, because what they were made from has changed."""
    query = "UPDATE episode SET version = 0 WHERE conversation_id IN (SELECT value FROM json_each(?))"
    archive.db.execute(query, (json.dumps(list(conversation_ids)),))


def stored_digest(archive: Archive, conversation_id: int) -> str:
    query = "SELECT digest FROM episode WHERE conversation_id = ?"
    (digest,) = archive.db.execute(query, (conversation_id,)).fetchone()
    return str(digest)
