"""Working out what a request to forget covers, and putting it on the list. ``purging`` does the rest."""

import json
import os
import shutil
from typing import NamedTuple
from unicodedata import normalize

from byheart import folders
from byheart.api.reader import Reader
from byheart.archive import conversations, erasing, store
from byheart.errors import ByheartError
from byheart.index.reader import CardRow
from byheart.library.sync_fields import repository_id
from byheart.locations import Locations
from byheart.model import day
from byheart.pipeline import purging
from byheart.pipeline.refresh import Refreshed, changing, refreshing
from byheart.privacy import forgotten
from byheart.privacy.forgotten import Forgotten, Tombstone
from byheart.privacy.masking import is_distinctive
from byheart.privacy.redaction import redact
from byheart.privacy.visibility import PRIVATE
from byheart.search.history import History
from byheart.search.transcript import find_conversation
from byheart.text.quoting import quoted
from byheart.text.spelling import name_key, tokenize

PROJECT, SESSION, TEXT = "project", "session", "text"
MAX_PHRASE = 1000
_LISTED = 8


class Request(NamedTuple):
    kind: str
    value: str  # a name or folder, a session id, or a phrase

    def key(self) -> str:
        return f"{self.kind}\0{name_key(self.value) if self.kind == PROJECT else forgotten.plainly(self.value.strip())}"


class Plan(NamedTuple):
    what: str
    conversations: list[str]  # that go, each in a line
    messages: int  # that go with them
    mentions: int  # other messages and memory files that lose words
    notes: list[str]  # that are deleted
    edited: list[str]  # notes and personal rules that lose words
    unlinked: list[str]  # projects whose folder has it in its path
    out_of_reach: list[str]
    tombstones: list[Tombstone]

    def lines(self) -> list[str]:
        def counted(number: int, noun: str) -> str:
            return f"{number:,} {noun}{'s' * (number != 1)}"

        more = len(self.conversations) - _LISTED
        erased = f"Erases {counted(len(self.conversations), 'conversation')} with {counted(self.messages, 'message')}:"
        return [
            *([erased] if self.conversations else []),
            *(f"  {each}" for each in self.conversations[:_LISTED]),
            *([f"  and {more:,} more"] if more > 0 else []),
            *(
                [f"Puts {forgotten.MARK} in its place in {counted(self.mentions, 'message')}."]
                if self.mentions
                else []
            ),
            *(
                [
                    f"It is in the path of {', '.join(self.unlinked[:_LISTED])}, whose folder will then be unknown."
                ]
                if self.unlinked
                else []
            ),
            *(f"Deletes {each}" for each in self.notes),
            *(f"Takes it out of {each}" for each in self.edited),
            *(
                []
                if self.conversations or self.mentions or self.notes
                else ["No message in the archive has it."]
            ),
            "Keeps it out of every later import and sync.",
        ]


def preview(locations: Locations, request: Request) -> Plan:
    """It imports first, so that nothing is missing from the count."""
    with refreshing(locations) as done:
        return _Planner(locations, done, request).plan()


def forget(locations: Locations, request: Request) -> Plan:
    with changing(locations) as done:
        plan = _Planner(locations, done, request).plan()
        listed = Forgotten(done.workspace.forgotten.tombstones + plan.tombstones)
        forgotten.save(locations.forgotten, listed)
        # Also when it was on the list already: the owner may have written it down again.
        purging.purge(done.workspace._replace(forgotten=listed))
    return plan


def lift(locations: Locations, request: Request) -> None:
    """What the agents' files still hold of it can then be imported again."""
    with store.writing(locations) as archive:
        before = forgotten.load(locations.forgotten)
        if (after := before.without(request.key())).tombstones == before.tombstones:
            raise ByheartError(
                "That is not on the list of what is forgotten. Give its whole name, id or phrase."
            )
        archive.db.execute("DELETE FROM source")
        archive.commit()
        shutil.rmtree(locations.received, ignore_errors=True)  # so that the next sync fetches it whole
        forgotten.save(locations.forgotten, after)


class _Planner:
    def __init__(self, locations: Locations, done: Refreshed, request: Request) -> None:
        self._locations, self._done, self._request = locations, done, request
        self._reader = Reader(locations)
        self._view = self._reader.held_view(PRIVATE)
        self._wanted: list[tuple[str, str]] = []
        self._notes: list[str] = []

    def plan(self) -> Plan:
        keys = {self._request.key()}
        what = {PROJECT: self._project, SESSION: self._session, TEXT: self._text}[self._request.kind]()
        keys.add(self._request.key())  # so that it can be lifted as it was typed, and by its own name
        phrases = [(kind, value) for kind, value in self._wanted if kind in (forgotten.TEXT, forgotten.WORD)]
        self._wanted += [(kind, normalize(form, value)) for kind, value in phrases for form in ("NFC", "NFD")]
        listed = self._done.workspace.forgotten
        new = Forgotten(
            listed.tombstone(*each, key) for each in dict.fromkeys(self._wanted) for key in sorted(keys)
        )
        archive = self._done.workspace.archive
        ids = erasing.forgotten_conversations(archive, new)
        talks = [talk for each in sorted(ids, reverse=True) if (talk := conversations.find(archive, each))]
        query = "SELECT id FROM message WHERE conversation_id IN (SELECT value FROM json_each(?))"
        erased = {each for (each,) in archive.db.execute(query, (json.dumps(list(ids)),))}
        mentions = 0
        if any(each.anchor for each in new.tombstones):
            mentions = sum(row[-1] not in erased for row in erasing.changes(archive.db, "message", new.scrub))
        others = (path for path in purging.owners_files(self._locations) if path not in self._notes)
        return Plan(
            what,
            [
                ", ".join(filter(None, (day(talk.ended), talk.agent, talk.session_id, talk.title[:60])))
                for talk in talks
                if not talk.parent or len(talks) == 1
            ],
            len(erased),
            mentions,
            self._notes,
            [path for path in others if purging.scrubbed(text := purging.text_of(path), new) != text],
            [
                each.name
                for each in self._done.knowledge.entities
                if new.scrub(each.path) != each.path and not new.has_project(each.path)
            ],
            self._out_of_reach(new),
            new.tombstones,
        )

    def _out_of_reach(self, new: Forgotten) -> list[str]:
        locations, config = self._locations, purging.text_of(self._locations.config)
        return [
            "the agents' own files, and what they have sent to their models",
            "earlier backups"
            + (f", and {locations.set_aside}" if os.path.isdir(locations.set_aside) else ""),
            "your projects' files and git history, and the history of a git remote that you sync with",
            "other programs' manifests and brain folders, though it is no longer read from them",
            *([f"{locations.config}, which names it"] if new.scrub(config) != config else []),
        ]

    def _text(self) -> str:
        with_secrets, phrase = self._request.value.strip(), forgotten.plainly(self._request.value.strip())
        if (
            not (4 if phrase.isascii() else 2) <= len(phrase) <= MAX_PHRASE
            or phrase in f"{forgotten.MARK} [redacted]"
        ):
            raise ByheartError(f"Give a phrase of 4 to {MAX_PHRASE:,} characters.")
        # The archive has it as it was redacted.
        self._wanted += [
            (forgotten.TEXT, each)
            for each in {with_secrets, redact(with_secrets, self._done.workspace.forgotten)}
            if len(each) > 12 or each == with_secrets
        ]
        return "that phrase, in any letter case"

    def _session(self) -> str:
        archive = self._done.workspace.archive
        asked = find_conversation(History(self._view, archive), self._request.value.strip())
        for talk in filter(
            None, (conversations.find(archive, each) for each in erasing.relatives(archive, [asked]))
        ):
            self._wanted.append((forgotten.SESSION, f"{talk.agent}\0{talk.session_id}"))
            if talk.id == asked:
                self._request = self._request._replace(value=talk.session_id)
        return f"the conversation {self._request.value}"

    def _project(self) -> str:
        for note, _ in self._done.knowledge.notes:
            if note.fact and note.fact.id == self._request.value.strip():
                self._notes, self._wanted = (
                    [note.file],
                    [(forgotten.NOTE, purging.note_identity(note.file, self._locations))],
                )
                return f"the fact {quoted(note.fact.text[:200])}"
        card = self._reader.find_one(self._view, self._request.value)
        self._request, entity = (
            self._request._replace(value=card.name),
            self._done.knowledge.entity_with_uid(card.uid),
        )
        others = [each for each in self._done.knowledge.entities if each is not entity]
        for folder in entity.folders if entity else ():
            holds_another = any(folders.inside(one, folder) for each in others for one in each.folders)
            self._wanted += [(forgotten.FOLDER if holds_another else forgotten.TREE, folder)]
            self._wanted += [] if holds_another else [(forgotten.WORD, folder)]
        own = {
            each.conversation_id
            for each in self._done.knowledge.verdicts
            if entity and each.entity_id == entity.id
        }
        for talk in filter(None, (conversations.find(self._done.workspace.archive, each) for each in own)):
            self._wanted.append((forgotten.SESSION, f"{talk.agent}\0{talk.session_id}"))
        elsewhere = " ".join(name_key(f"{each.name} {each.path}") for each in others)
        for name in (card.name, *card.details.aliases):
            if self._is_only_its(name, card):
                self._wanted.append((forgotten.NAME, name_key(name)))
                # Within longer words too, unless another project would lose its name.
                kind = forgotten.WORD if name_key(name) in elsewhere or len(name) < 7 else forgotten.TEXT
                words = [name[token.start : token.end] for token in tokenize(name)]
                spellings = {name, *(sign.join(words) for sign in ("-", "_", "", " "))}
                self._wanted += [
                    (kind, each)
                    for each in sorted(spellings)
                    if is_distinctive(name) and is_distinctive(each)
                ]
        if entity and entity.remote:  # also as it will read once its name is taken out
            names = Forgotten(Forgotten().tombstone(kind, value, "") for kind, value in self._wanted)
            self._wanted += [
                (forgotten.REMOTE, each.lower())
                for each in (entity.remote, names.scrub(entity.remote), repository_id(entity.remote))
            ]
        shared = {note.file for note, subjects in self._done.knowledge.notes if subjects[1:]}
        self._notes = [
            note.file
            for note in self._done.knowledge.notes_on(entity, self._locations.notes)
            if note.file not in shared
        ]
        self._wanted += [
            (forgotten.NOTE, purging.note_identity(path, self._locations)) for path in self._notes
        ]
        return card.name + (f" ({entity.path})" if entity and entity.path else "")

    def _is_only_its(self, name: str, card: CardRow) -> bool:
        key = name_key(name)
        bearers = self._view.cards(each.entity for each in self._view.names([key]).get(key, ()))
        return all(each.uid == card.uid or not each.details.path for each in bearers.values())
