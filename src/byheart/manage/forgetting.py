"""Forgetting for good: the preview, putting tombstones on the list and purging, and lifting them again."""

import os
import shutil
from typing import NamedTuple
from unicodedata import normalize

from byheart.archive import conversations, erasing, store
from byheart.errors import ByheartError
from byheart.locations import Locations
from byheart.manage.forget_examples import Example, Sampler
from byheart.manage.forget_scope import ForgetRequest, Identifier, Scope, find_all, scope_of
from byheart.model import Conversation, day
from byheart.notes import note_writing
from byheart.notes.note_files import Note
from byheart.pipeline import purge_files, purging
from byheart.pipeline.refresh import Refreshed, changing, refreshing
from byheart.privacy import forgotten
from byheart.privacy.forgotten import Forgotten
from byheart.privacy.redaction import redact_secrets
from byheart.text.plurals import count
from byheart.text.spelling import name_key

_MOST_LISTED = 8


class ForgetPlan(NamedTuple):
    """What forgetting would do. The fields are the keys of ``byheart forget --json``."""

    what: str
    conversations: list[str]  # that go, each in a line
    messages: int  # that go with them
    mentions: int  # other messages that lose words
    notes: list[str]  # that are deleted
    edited: list[str]  # notes and personal rules that lose words
    unlinked: list[str]  # projects whose folder has it in its path
    out_of_reach: list[str]
    examples: list[Example]  # of text that loses words
    kept_words: list[str]  # longer ones that have the name in them

    def as_json(self) -> dict[str, object]:
        return self._asdict() | {"examples": [example._asdict() for example in self.examples]}

    def lines(self) -> list[str]:
        """Tell the plan in sentences, for the command and the page."""
        lines = []
        if self.conversations:
            erased = count(len(self.conversations), "conversation")
            lines.append(f"Erases {erased} with {count(self.messages, 'message')}:")
            lines += [f"  {conversation}" for conversation in self.conversations[:_MOST_LISTED]]
        if len(self.conversations) > _MOST_LISTED:
            lines.append(f"  and {len(self.conversations) - _MOST_LISTED:,} more")
        if self.mentions:
            lines.append(f"Puts {forgotten.MARK} in its place in {count(self.mentions, 'message')}.")
        lines += [f"Takes it out of {path}" for path in self.edited]
        if self.examples:
            lines.append("For example:")
        for example in self.examples:
            lines += [f"  - {example.before}", f"  + {example.after}"]
        if self.kept_words:
            words = ", ".join(self.kept_words)
            lines.append(f"Leaves other words as they are: {words}. To erase one, give it to forget --text.")
        if self.unlinked:
            projects = ", ".join(self.unlinked[:_MOST_LISTED])
            lines.append(f"It is in the path of {projects}, whose folder will then be unknown.")
        lines += [f"Deletes {path}" for path in self.notes]
        if not (self.conversations or self.mentions or self.notes):
            lines.append("No message in the archive has it.")
        lines.append("Keeps it out of every later import and sync.")
        return lines


def preview(locations: Locations, request: ForgetRequest) -> ForgetPlan:
    """Work out what ``forget`` would do. It imports first, so that nothing is missing from the count."""
    with refreshing(locations) as refreshed:
        scope = scope_of(request, refreshed)
        added = _new_tombstones(request, scope, refreshed.workspace.forgotten)
        return _plan(scope, added, refreshed)


def forget(locations: Locations, request: ForgetRequest) -> None:
    """Erase what the request covers, and keep it out from now on. Raises ``ByheartError``."""
    with changing(locations) as refreshed:
        workspace = refreshed.workspace
        added = _new_tombstones(request, scope_of(request, refreshed), workspace.forgotten)
        for fact, name in _facts_under_former_name(refreshed, added):
            note_writing.rename_subject(fact, name)
        listed = Forgotten(workspace.forgotten.tombstones + added.tombstones)
        forgotten.save(locations.forgotten, listed)
        # Also when it was on the list already: the owner may have written it down again.
        purging.purge(workspace._replace(forgotten=listed))


def lift(locations: Locations, request: ForgetRequest) -> None:
    """Take a request off the list, so that what the agents' files still hold of it can be imported again."""
    with store.writing(locations) as archive:
        listed = forgotten.load(locations.forgotten)
        remaining = listed.without(request.key())
        if remaining.tombstones == listed.tombstones:
            raise ByheartError(
                "That is not on the list of what is forgotten. Give its whole name, id or phrase."
            )
        archive.db.execute("DELETE FROM source")  # so that the next import reads every file again
        archive.commit()
        shutil.rmtree(locations.received, ignore_errors=True)  # so that the next sync fetches it whole
        forgotten.save(locations.forgotten, remaining)


def _new_tombstones(request: ForgetRequest, scope: Scope, listed: Forgotten) -> Forgotten:
    """Make the tombstones for a scope, with the salt of those that are ``listed``."""
    identifiers = list(scope.identifiers)
    for identifier in scope.identifiers:
        if identifier.kind in (*forgotten.PHRASE_KINDS, forgotten.SPARED):
            identifiers.append(Identifier(identifier.kind, normalize("NFC", identifier.value)))
            identifiers.append(Identifier(identifier.kind, normalize("NFD", identifier.value)))
    # It can be lifted as it was typed, and by its own name.
    request_keys = sorted({request.key(), scope.resolved.key()})
    return Forgotten(
        listed.tombstone(identifier.kind, identifier.value, request_key)
        for identifier in dict.fromkeys(identifiers)
        for request_key in request_keys
    )


def _facts_under_former_name(refreshed: Refreshed, added: Forgotten) -> list[tuple[Note, str]]:
    """The facts that name what is to go but belong to an entity that stays, each with that one's name."""
    names = {entity.id: entity.name for entity in refreshed.knowledge.entities}

    def goes(name: str) -> bool:
        return added.has(forgotten.NAME, name_key(name))

    return [
        (note, names[subjects[0]])
        for note, subjects in refreshed.knowledge.notes
        if note.fact and subjects and any(map(goes, note.names)) and not goes(names[subjects[0]])
    ]


def _plan(scope: Scope, added: Forgotten, refreshed: Refreshed) -> ForgetPlan:
    locations, archive = refreshed.workspace.locations, refreshed.workspace.archive
    conversation_ids = sorted(erasing.forgotten_conversations(archive, added), reverse=True)
    message_ids: set[int] = set()
    for conversation_id in conversation_ids:
        message_ids.update(conversations.message_ids(archive, conversation_id))
    others_facts = [fact.file for fact, _ in _facts_under_former_name(refreshed, added)]
    earlier = [path for path in purge_files.earlier_notes(locations, added) if path not in others_facts]
    deleted = list(dict.fromkeys(scope.notes + earlier))
    kept_files = [path for path in purge_files.owners_files(locations) if path not in deleted]
    edited = [path for path in kept_files if purge_files.would_lose_words(path, added)]
    sampler = Sampler(added)
    mentions = sampler.read_messages(archive, message_ids)
    for path in edited:
        sampler.read(redact_secrets(purge_files.text_of(path)))  # the owner's files keep their secrets
    unlinked = [
        entity.name
        for entity in refreshed.knowledge.entities
        if added.scrub(entity.path) != entity.path and not added.has_project(entity.path)
    ]
    return ForgetPlan(
        what=scope.description,
        conversations=_conversation_lines(find_all(archive, conversation_ids)),
        messages=len(message_ids),
        mentions=mentions,
        notes=deleted,
        edited=edited,
        unlinked=unlinked,
        out_of_reach=_out_of_reach(locations, added),
        examples=sampler.examples(),
        kept_words=sampler.kept_words(),
    )


def _conversation_lines(erased: list[Conversation]) -> list[str]:
    """A line for each conversation. A sub-agent's has one only if it is all that goes."""
    lines = []
    for conversation in erased:
        if conversation.parent and len(erased) > 1:
            continue
        parts = (
            day(conversation.ended),
            conversation.agent,
            conversation.session_id,
            conversation.title[:60],
        )
        lines.append(", ".join(part for part in parts if part))
    return lines


def _out_of_reach(locations: Locations, added: Forgotten) -> list[str]:
    backups = "earlier backups"
    if os.path.isdir(locations.set_aside):
        backups += f", and {locations.set_aside}"
    places = [
        "the agents' own files, and what they have sent to their models",
        backups,
        "your projects' files and git history, and the history of a git remote that you sync with",
        "other programs' manifests and brain folders, though it is no longer read from them",
    ]
    config = purge_files.text_of(locations.config)
    if added.scrub(config) != config:
        places.append(f"{locations.config}, which names it")
    return places
