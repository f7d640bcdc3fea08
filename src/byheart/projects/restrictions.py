"""The privacy step of a refresh: who may see each entity, conversation and memory.

It comes before anything is derived from them. Cards, search, manifests and the rest all go by its result.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from byheart import folders
from byheart.archive import touches
from byheart.archive.kept_out import KeptOut
from byheart.archive.store import Archive
from byheart.locations import Locations, digest
from byheart.model import Contact, Conversation, Entity, Place, StoredMemory, Touch, Verdict
from byheart.privacy import visibility
from byheart.privacy.verdicts import (
    OPEN,
    OWNER_ONLY,
    UNRESTRICTED,
    Finding,
    RestrictedProject,
    Ruling,
    Scope,
    Session,
    rule_on,
    strictest,
    verdict_of,
)
from byheart.projects import touch_scan
from byheart.projects.arrangement import ReachesFurther
from byheart.projects.judge import Judge
from byheart.projects.own_files import OwnFiles
from byheart.projects.sites import Sites
from byheart.settings import Settings

_LATEST = 1 << 62  # as the start of a conversation: it asks about a folder as it is now


class HeldBack(NamedTuple):
    """A conversation that fewer may see than may see its project."""

    conversation: Conversation
    project: str  # its name; empty if it has none
    ruling: Ruling


class Spread(NamedTuple):
    """A project that is restricted although no setting names its own folder."""

    folder: str
    finding: Finding


class Grounds(NamedTuple):
    """What the rulings went by, beside the settings and the conversations themselves."""

    hidden: list[RestrictedProject]  # the entities that are private or isolated, by their main folders
    folders: list[RestrictedProject]  # all folders of those
    places: list[Place]  # the recorded ones that are restricted
    notes: dict[str, Scope]  # the restricted ones, by file
    memory_files: list[str]
    memory_sessions: list[Session]  # that a memory names as its writer
    scan_version: str = ""  # empty if there was nothing to rule on


class Restrictions:
    """The decisions of one refresh. ``decide`` makes them, or ``decide_again`` some of them."""

    def __init__(self, settings: Settings, sites: Sites, archive: Archive, locations: Locations) -> None:
        self._sites = sites
        self._archive = archive
        self._locations = locations
        self.boundaries = settings.boundaries()
        self._judge = Judge(self.boundaries, sites, archive)
        self._hides_something = False
        self._rulings: dict[int, Ruling] = {}
        self._sessions: dict[Session, Ruling] = {}
        self._writers: dict[str, list[Ruling]] = defaultdict(list)  # by the file that they changed
        self._kept_out = KeptOut(archive)
        self.spread: list[Spread] = []
        self.grounds = Grounds([], [], [], {}, [], [])

    def decide(
        self,
        entities: list[Entity],
        restricted_notes: Callable[[list[Entity]], dict[str, Scope]],
        conversations: list[Conversation],
        memories: list[StoredMemory],
    ) -> list[Entity]:
        """Rule on the conversations, and return the entities with their levels and groups.

        Given those, ``restricted_notes`` tells who may see each note that not everyone may.
        """
        places = sorted({place for conversation in conversations for place in conversation.places})
        self._restrict(_folders_of([one for one in entities if one.visibility == visibility.PRIVATE]), places)
        entities = [self._restricted(entity) for entity in entities]
        hidden = [entity for entity in entities if entity.visibility == visibility.PRIVATE or entity.group]
        self._judge.remember_copies()  # for the next judge
        noticed = self._restrict(_folders_of(hidden), places)
        self.grounds = Grounds(
            hidden=sorted(
                RestrictedProject(entity.path, entity.visibility, entity.group) for entity in hidden
            ),
            folders=_folders_of(hidden),
            places=noticed,
            notes=restricted_notes(entities),
            memory_files=sorted({folders.normal(memory.file) for memory in memories}),
            memory_sessions=sorted({(one.agent, one.session_id) for one in memories if one.session_id}),
        )
        self.grounds = self.grounds._replace(scan_version=self._scan())
        self._rule_on(conversations)
        return entities

    def resume(self, grounds: Grounds, changed: list[Conversation]) -> None:
        """Go on from an earlier ``decide``, and search the new messages. Raises ``ReachesFurther``."""
        places = {place for conversation in changed for place in conversation.places}
        if self._restrict(grounds.folders, sorted(places.union(grounds.places))) != grounds.places:
            raise ReachesFurther("a conversation was at a new place that is restricted")
        self.grounds = grounds
        before = self._memories_written_by(changed)
        if self._scan() != grounds.scan_version:
            raise ReachesFurther("other folders are restricted")
        if self._memories_written_by(changed) != before:
            raise ReachesFurther("a conversation has written to an agent's memory")

    def decide_again(
        self, entities: list[Entity], conversations: list[Conversation], first_new_id: int
    ) -> None:
        """After ``resume``, rule on some conversations, which come with all their relatives.

        Raises ``ReachesFurther`` if an entity would now get another level, or a memory may.
        """
        if any(self._restricted(entity) != entity for entity in entities):
            raise ReachesFurther("a project has become restricted")
        self._rule_on(conversations)
        for one in conversations:
            if one.id >= first_new_id and (one.agent, one.session_id) in self.grounds.memory_sessions:
                raise ReachesFurther("a memory's conversation has turned up")

    def ruling_on(self, conversation: Conversation) -> Ruling:
        return self._rulings.get(conversation.id, OPEN)

    def scope_of_folder(self, folder: str) -> Scope | None:
        return self._judge.of_folder(folder).scope

    def verdicts(self, entities: list[Entity], by_entity: dict[str, list[Conversation]]) -> list[Verdict]:
        """The rows for the index. A conversation that is excluded gets none, and so nobody sees it."""
        known_ids = {entity.id for entity in entities}
        rows = []
        for entity_id, conversations in by_entity.items():
            for conversation in conversations:
                scope = self.ruling_on(conversation).scope
                if scope is not None:
                    rows.append(verdict_of(conversation, entity_id if entity_id in known_ids else "", scope))
        return rows

    def held_back(self, entities: list[Entity], by_entity: dict[str, list[Conversation]]) -> list[HeldBack]:
        """The user's conversations whose verdict may surprise them, newest first."""
        if not self._rulings:
            return []
        by_id = {entity.id: entity for entity in entities}
        found = []
        for entity_id, conversations in by_entity.items():
            entity = by_id.get(entity_id) or Entity("", "")
            for conversation in conversations:
                ruling = self.ruling_on(conversation)
                if conversation.spoken and not conversation.parent and not may_show_on(entity, ruling.scope):
                    found.append(HeldBack(conversation, entity.name, ruling))
        return sorted(found, key=lambda held: -held.conversation.ended)

    def scope_of_memory(self, memory: StoredMemory) -> Scope | None:
        """An agent's memory is as restricted as its folder, and as the conversations that wrote it."""
        if memory.folder:
            scopes = [self._judge.of_place(Place(memory.folder)).scope]
        else:  # it may be about any, a private one too
            scopes = [OWNER_ONLY if self._hides_something else UNRESTRICTED]
        scopes += [ruling.scope for ruling in self._writers.get(folders.normal(memory.file), ())]
        scopes.append(self._sessions.get((memory.agent, memory.session_id), OPEN).scope)
        if memory.topic == visibility.PRIVATE or self._glob_that_stopped(memory.agent, memory.session_id):
            scopes.append(OWNER_ONLY)
        return strictest(scopes)

    # Entities.

    def _restrict(self, projects: list[RestrictedProject], places: list[Place]) -> list[Place]:
        """Restrict these folders too. Returns those of the places that are then restricted."""
        self.boundaries = self.boundaries._replace(projects=tuple(projects))
        self._judge = Judge(self.boundaries, self._sites, self._archive)
        return self._judge.notice(places)

    def _restricted(self, entity: Entity) -> Entity:
        """Give an entity its level and group. What ``config.toml`` restricts stays so, whatever a note says."""
        findings = [self._judge.of_folder(folder) for folder in entity.tops()]
        if entity.path and not self._sites.exists(entity.path):
            # A guess counts only for its main folder: one lost worktree doesn't hide a whole project.
            findings.insert(0, self._judge.of_place(Place(entity.path), started=_LATEST))
        elif entity.path:
            findings.insert(0, self._judge.of_folder(entity.path))
        restricting = [finding for finding in findings if finding.scope != UNRESTRICTED]
        if restricting and self.boundaries.scope_of([entity.path]) == UNRESTRICTED:
            self.spread.append(Spread(entity.path, restricting[0]))
        scopes = [finding.scope for finding in findings]
        level = entity.visibility or visibility.TEAM
        if any(scope is None or scope.level == visibility.PRIVATE for scope in scopes):
            level = visibility.PRIVATE
        # Between several groups, its main folder decides.
        groups = [scope.group for scope in scopes if scope and scope.group]
        return entity._replace(visibility=level, group=groups[0] if groups else "")

    # Conversations.

    def _scan(self) -> str:
        """Search the messages that haven't been. Returns what that goes by; empty if nothing calls for it."""
        grounds = self.grounds
        # An entity that only a note makes may be private, and has no folder.
        self._hides_something = self.boundaries.restricts_anything() or bool(grounds.hidden)
        if not (self._hides_something or self._kept_out or grounds.notes):
            return ""
        own_files = OwnFiles(self._locations, grounds.notes)
        # A project's further worktrees are found as its copies, so they are no reason to search again.
        settings_only = self.boundaries._replace(projects=())
        roots = list(map(tuple, grounds.hidden))
        copies = self._judge.copies.fingerprint() if self.boundaries.restricts_anything() else []
        memory_files = set(grounds.memory_files)

        def is_watched(touch: Touch) -> bool:
            writes_a_memory = touch.how == Contact.EDITED and touch.path in memory_files
            return writes_a_memory or own_files.may_matter(touch.path)

        version = digest(repr((settings_only, roots, copies, own_files.notes_elsewhere())))
        touch_scan.update(
            self._archive,
            self._judge,
            restrictions_version=version,
            is_watched=is_watched,
            user_home=self._locations.user_home,
        )
        return version

    def _memories_written_by(self, conversations: list[Conversation]) -> set[tuple[int, Touch]]:
        memory_files = set(self.grounds.memory_files)
        touched = touches.load(self._archive, [conversation.id for conversation in conversations])
        return {
            (writer, touch) for writer in touched for touch in touched[writer] if touch.path in memory_files
        }

    def _rule_on(self, conversations: list[Conversation]) -> None:
        if not self.grounds.scan_version:
            return
        own_files = OwnFiles(self._locations, self.grounds.notes)
        touched = touches.load(self._archive, [conversation.id for conversation in conversations])
        findings = {}
        for conversation in conversations:
            found = self._findings(conversation, touched.get(conversation.id, []), own_files)
            findings[conversation.id] = [finding for finding in found if finding.scope != UNRESTRICTED]
        restricts_folders = self.boundaries.restricts_anything()
        continued = touches.continued_from(self._archive)
        self._rulings = rule_on(conversations, findings, continued, restricts_folders=restricts_folders)
        for conversation in conversations:
            ruling = self._rulings[conversation.id]
            self._sessions[conversation.agent, conversation.session_id] = ruling
            for touch in touched.get(conversation.id, ()):
                if touch.how == Contact.EDITED:
                    self._writers[touch.path].append(ruling)
        self._judge.remember_copies()

    def _findings(
        self, conversation: Conversation, touched: list[Touch], own_files: OwnFiles
    ) -> Iterator[Finding]:
        for place in conversation.places:
            yield self._judge.of_place(place, conversation.started)
        for touch in touched:
            yield self._judge.of_touch(touch, conversation.started)
            yield self._of_own_file(conversation, touch, own_files)
        related = [conversation.session_id, conversation.parent, conversation.forked_from]
        related += [touch.path for touch in touched if touch.how == Contact.CONTINUED]
        for session_id in related:
            glob = self._glob_that_stopped(conversation.agent, session_id)
            if glob:
                yield Finding(OWNER_ONLY, Touch(Contact.EXCLUDED, glob))

    def _of_own_file(self, conversation: Conversation, touch: Touch, own_files: OwnFiles) -> Finding:
        """A note's file may be renamed or deleted, so it is stored that it was restricted."""
        if touch.how == Contact.PRIVATE_NOTE and not os.path.exists(touch.path):
            return Finding(OWNER_ONLY, touch)
        scope = own_files.scope_of(touch.path)
        if own_files.is_restricted_note(touch.path):
            touches.add(self._archive, conversation.id, [Touch(Contact.PRIVATE_NOTE, touch.path)])
        return Finding(scope, touch)

    def _glob_that_stopped(self, agent: str, session_id: str) -> str:
        """Empty if the conversation's recording never stopped, or if what stopped it is no longer restricted."""
        mark = self._kept_out.mark_of(agent, session_id)
        if mark is None:
            return ""
        if not mark.cause:
            return "a forgotten project"
        return next((glob for glob in self.boundaries.globs() if digest(glob) == mark.cause), "")


def _folders_of(hidden: list[Entity]) -> list[RestrictedProject]:
    """All folders of these entities, each as restricted as its entity."""
    projects = {
        folder: RestrictedProject(folder, entity.visibility, entity.group)
        for entity in hidden
        for folder in entity.folders
    }
    return sorted(projects.values())


def may_show_on(entity: Entity, scope: Scope | None) -> bool:
    """Whether all who may see the entity's card may see something of this scope."""
    if scope is None:
        return False
    if entity.visibility == visibility.PRIVATE:
        return True
    return scope.level != visibility.PRIVATE and scope.group in ("", entity.group)
