"""Working out what a request to forget covers: which ids, folders, names, phrases and notes."""

from typing import NamedTuple

from byheart import folders
from byheart.api.reader import Reader
from byheart.archive import conversations, erasing
from byheart.archive.store import Archive
from byheart.errors import ByheartError
from byheart.index.reader import CardRow, View
from byheart.library.sync_fields import repository_id
from byheart.locations import Locations
from byheart.model import Conversation, Entity
from byheart.pipeline.purge_files import note_identity
from byheart.pipeline.refresh import Refreshed
from byheart.privacy import forgotten
from byheart.privacy.forgotten import Forgotten
from byheart.privacy.masking import is_distinctive
from byheart.privacy.redaction import redact
from byheart.privacy.visibility import PRIVATE
from byheart.search.history import History
from byheart.search.transcript import find_conversation
from byheart.text.quoting import quoted
from byheart.text.spelling import fold, name_key, tokenize

PROJECT, SESSION, TEXT = "project", "session", "text"
_MAX_PHRASE = 1000
_SHORTEST_REDACTED_PHRASE = 13  # a shorter one is little more than the mark for a secret


class ForgetRequest(NamedTuple):
    kind: str  # PROJECT (any entity, or a fact), SESSION or TEXT
    value: str  # a name, a folder or a fact's id; a session id; or a phrase

    def key(self) -> str:
        """What the tombstones keep a hash of, so that the request can be lifted however it is spelled."""
        if self.kind == PROJECT:
            return f"{self.kind}\0{name_key(self.value)}"
        return f"{self.kind}\0{forgotten.plainly(self.value.strip())}"


class Identifier(NamedTuple):
    """One thing by which what is forgotten can be recognised. It becomes a tombstone."""

    kind: str  # one of the kinds in ``privacy.forgotten``
    value: str


class Scope(NamedTuple):
    """All that a request covers."""

    description: str
    resolved: ForgetRequest  # with the entity's own name or the whole session id, in place of what was typed
    identifiers: list[Identifier]
    notes: list[str]  # the files to delete


def scope_of(request: ForgetRequest, refreshed: Refreshed) -> Scope:
    """Work out what a request covers. The caller holds the write lock. Raises ``ByheartError``."""
    reader = Reader(refreshed.workspace.locations)
    view = reader.held_view(PRIVATE)
    if request.kind == TEXT:
        return _phrase_scope(request, refreshed.workspace.forgotten)
    if request.kind == SESSION:
        return _conversation_scope(request, view, refreshed.workspace.archive)
    fact_scope = _fact_scope(request, refreshed)
    if fact_scope:
        return fact_scope
    return _entity_scope(reader.find_one(view, request.value), view, refreshed)


def _phrase_scope(request: ForgetRequest, already_forgotten: Forgotten) -> Scope:
    phrase = request.value.strip()
    plain = forgotten.plainly(phrase)
    shortest = 4 if plain.isascii() else 2
    is_part_of_a_mark = plain in f"{forgotten.MARK} [redacted]"
    if is_part_of_a_mark or not shortest <= len(plain) <= _MAX_PHRASE:
        raise ByheartError(f"Give a phrase of 4 to {_MAX_PHRASE:,} characters.")
    identifiers = [Identifier(forgotten.PHRASE, phrase)]
    as_archived = redact(phrase, already_forgotten)
    if len(as_archived) >= _SHORTEST_REDACTED_PHRASE:
        identifiers.append(Identifier(forgotten.PHRASE, as_archived))
    return Scope("that phrase, in any letter case", request, identifiers, notes=[])


def _conversation_scope(request: ForgetRequest, view: View, archive: Archive) -> Scope:
    """The conversation, with its sub-agents and its forks."""
    asked_id = find_conversation(History(view, archive), request.value.strip())
    identifiers = []
    for conversation in find_all(archive, list(erasing.relatives(archive, [asked_id]))):
        identifiers.append(_session_identifier(conversation))
        if conversation.id == asked_id:
            request = ForgetRequest(SESSION, conversation.session_id)
    return Scope(f"the conversation {request.value}", request, identifiers, notes=[])


def _fact_scope(request: ForgetRequest, refreshed: Refreshed) -> Scope | None:
    """None unless the request gives a fact's id."""
    for note, _ in refreshed.knowledge.notes:
        if note.fact and note.fact.id == request.value.strip():
            identifier = _note_identifier(note.file, refreshed.workspace.locations)
            return Scope(f"the fact {quoted(note.fact.text[:200])}", request, [identifier], [note.file])
    return None


def _entity_scope(card: CardRow, view: View, refreshed: Refreshed) -> Scope:
    locations, knowledge = refreshed.workspace.locations, refreshed.knowledge
    entity = knowledge.entity_with_uid(card.uid)  # None if only the library knows it
    others = [other for other in knowledge.entities if other is not entity]
    notes = [note.file for note in knowledge.notes_only_on(entity, locations.notes)]

    identifiers = []
    if entity:
        identifiers += _folder_identifiers(entity, others)
        identifiers += _session_identifiers(entity, refreshed)
    identifiers += _name_identifiers(card, view)
    identifiers += _spared_identifiers(identifiers, others)
    if entity and entity.remote:
        identifiers += _remote_identifiers(entity.remote, identifiers)
    identifiers += [_note_identifier(path, locations) for path in notes]

    description = f"{card.name} ({entity.path})" if entity and entity.path else card.name
    return Scope(description, ForgetRequest(PROJECT, card.name), identifiers, notes)


def _folder_identifiers(entity: Entity, others: list[Entity]) -> list[Identifier]:
    """Each folder with all that is below it, and its path as text; only the folder, if it holds another project."""
    others_folders = [folder for other in others for folder in other.folders]
    identifiers = []
    for folder in entity.folders:
        if any(folders.inside(other_folder, folder) for other_folder in others_folders):
            identifiers.append(Identifier(forgotten.FOLDER, folder))
        else:
            identifiers.append(Identifier(forgotten.TREE, folder))
            identifiers.append(Identifier(forgotten.WORD, folder))
    return identifiers


def _session_identifiers(entity: Entity, refreshed: Refreshed) -> list[Identifier]:
    verdicts = refreshed.knowledge.verdicts
    ids = [verdict.conversation_id for verdict in verdicts if verdict.entity_id == entity.id]
    return [_session_identifier(conversation) for conversation in find_all(refreshed.workspace.archive, ids)]


def _name_identifiers(card: CardRow, view: View) -> list[Identifier]:
    """Each name that no other project has, and its spellings as text where they are no ordinary words."""
    identifiers = []
    for name in (card.name, *card.details.aliases):
        if _is_another_projects_name(name, card, view):
            continue
        identifiers.append(Identifier(forgotten.NAME, name_key(name)))
        if is_distinctive(name):
            identifiers += [Identifier(forgotten.MENTION, spelling) for spelling in _spellings(name)]
    return identifiers


def _spared_identifiers(erased: list[Identifier], others: list[Entity]) -> list[Identifier]:
    """The names of other entities and of their folders that have a forgotten name as a part."""
    gone = _listed(erased)
    names: set[str] = set()
    for other in others:
        names.update((other.name, *other.aliases))
        for path in (*other.folders, other.remote):
            names.update(path.split("/"))
            if gone.scrub(path) != path:  # as /code/app.old is, if an ordinary name's /code/app goes
                names.update(_beside_forgotten_folder(path, gone))
    spared = [name for name in sorted(names) if gone.scrub(name) not in (name, forgotten.MARK)]
    return [Identifier(forgotten.SPARED, name) for name in spared]


def _beside_forgotten_folder(path: str, gone: Forgotten) -> list[str]:
    """The folders at or above ``path`` whose own name only begins like a forgotten folder's."""
    return [folder for folder in folders.lineage(path) if "/" not in gone.scrub(folder)]


def _is_another_projects_name(name: str, card: CardRow, view: View) -> bool:
    key = name_key(name)
    bearers = view.cards(found.entity for found in view.names([key]).get(key, ()))
    return any(bearer.uid != card.uid and bearer.details.path for bearer in bearers.values())


def _spellings(name: str) -> list[str]:
    """The name with other separators and without accents, but not where that makes ordinary words of it."""
    words = [name[token.start : token.end] for token in tokenize(name)]
    separators = ["-", "", " "]
    if is_distinctive(" ".join(words)):  # or read-me would take read.me along
        separators.append(".")
    escaped = name.replace("_", "\\_")  # for Markdown
    spellings = {name, escaped, *(separator.join(words) for separator in separators)}
    spellings |= {fold(spelling) for spelling in spellings if not spelling.isascii()}
    return sorted(filter(is_distinctive, spellings))


def _listed(identifiers: list[Identifier]) -> Forgotten:
    unsalted = Forgotten()
    return Forgotten(unsalted.tombstone(kind, value, "") for kind, value in identifiers)


def _remote_identifiers(remote: str, others: list[Identifier]) -> list[Identifier]:
    """The git remote as it is, as it will read once the ``others`` are taken out of it, and as manifests give it."""
    spellings = (remote, _listed(others).scrub(remote), repository_id(remote))
    return [Identifier(forgotten.REMOTE, spelling.lower()) for spelling in spellings]


def _session_identifier(conversation: Conversation) -> Identifier:
    return Identifier(forgotten.SESSION, f"{conversation.agent}\0{conversation.session_id}")


def _note_identifier(path: str, locations: Locations) -> Identifier:
    return Identifier(forgotten.NOTE, note_identity(path, locations))


def find_all(archive: Archive, conversation_ids: list[int]) -> list[Conversation]:
    """Look conversations up, in the order given."""
    found = (conversations.find(archive, conversation_id) for conversation_id in conversation_ids)
    return [conversation for conversation in found if conversation]
