"""Bringing everything up to date: learn, read the library, publish the index, and perhaps export."""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress

from byheart import folders, log, settings
from byheart.agents.registry import load_all
from byheart.archive import store
from byheart.archive.store import Archive
from byheart.errors import ByheartError
from byheart.files import entries
from byheart.index import writer
from byheart.index.reader import CardRow, Index, View, connect
from byheart.ingest.importing import Report, agent_homes, learn
from byheart.library import mirroring
from byheart.library.folder import LibraryFolder
from byheart.locations import Locations, digest
from byheart.model import Entity
from byheart.notes.note_files import Note
from byheart.privacy import forgotten
from byheart.privacy.filter import PrivacyRules
from byheart.privacy.redaction import redact
from byheart.privacy.redaction import version as redaction_version
from byheart.privacy.visibility import TEAM
from byheart.search import documents, word_indexer
from byheart.search.history import History

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.library.export import Exporter, Written

# Called with what is being done, how much of it is, and how much there is.
Progress = Callable[[str, int, int], None]


def refresh(
    locations: Locations, agents: list[str] | None = None, progress: Progress | None = None
) -> Report:
    """Import from ``agents`` (by default, all), the notes and the library. Returns when the hook can see it."""
    with refreshing(locations, agents, progress) as done:
        return done.report


@contextmanager
def refreshing(
    locations: Locations, agents: list[str] | None = None, progress: Progress | None = None
) -> Iterator["Refresh"]:
    """Like ``refresh``, and no other process writes while the caller goes on."""
    with store.writing(locations) as archive:
        yield Refresh(locations, archive, agents, progress)


@contextmanager
def changing(locations: Locations, agents: list[str] | None = None) -> Iterator["Refresh"]:
    """For a change to the notes or to what is forgotten. It is in the cards and the manifests when this ends."""
    with store.writing(locations) as archive:
        yield Refresh(locations, archive, agents or [], None)
        try:
            Refresh(locations, archive, [], None).withdraw()
        except (ByheartError, OSError, sqlite3.Error):
            with suppress(OSError):
                os.unlink(locations.index)  # it may show what has just been hidden
            raise
        finally:
            for state in entries(locations.conversations):
                with suppress(OSError):
                    if state.name.endswith(".prepared"):
                        os.unlink(state)


class Refresh:
    def __init__(
        self, locations: Locations, archive: Archive, only: list[str] | None, progress: Progress | None
    ) -> None:
        self._locations, self.archive = locations, archive
        # Read under the lock: the wait for it may have been long.
        self.forgotten = forgotten.load(locations.forgotten)
        home, homes = folders.normal(locations.user_home), archive.facts("home")
        if home not in homes:
            archive.set_fact("home", home, True)
        self._config = settings.load(locations).also_under(home, sorted(homes.keys() - {home}))
        self._agents, self._broken_plugins = load_all(locations)
        self.shelf = LibraryFolder(
            locations.library(self._config.library), locations.withheld, self._marks(), locations.received
        )
        if archive.facts("purged").get("under") != (
            under := f"{redaction_version()} {self.forgotten.version()}"
        ):
            from byheart.pipeline.purging import purge

            purge(
                locations,
                archive,
                self.shelf,
                self.forgotten,
                [agent.context_file(locations) for agent in self._agents],
            )
            archive.set_fact("purged", "under", under)
        self._learn(only, progress)
        self._write_context_files()
        word_indexer.update(
            locations, archive, progress and (lambda done, total: progress("Indexing", done, total))
        )
        if archive.facts("exported").get(self.shelf.library) != self._hidden:
            self.withdraw()

    def _learn(self, only: list[str] | None, progress: Progress | None) -> None:
        with ExitStack() as stack:

            def when_stored(messages: int) -> None:
                if messages > word_indexer.MANY and (os.cpu_count() or 1) > 1:
                    from byheart.search import head_start

                    stack.enter_context(head_start.indexing(self._locations))

            self.knowledge, self._learned = learn(
                self.archive,
                self._locations,
                self._config,
                self.forgotten,
                self._agents,
                only,
                progress and (lambda done, total: progress("Importing", done, total)),
                when_stored,
            )
            self.roles = self._present_roles()  # of the agents that are present
            # The index first: it says who may see the episodes that are about to be committed.
            self._publish()
            self.archive.commit()

    def entity_of(self, card: CardRow) -> Entity | None:
        """None if only the library knows it."""
        return next((each for each in self.knowledge.entities if digest(each.id) == card.uid), None)

    def notes_on(self, entity: Entity | None) -> list[Note]:
        """Those in notes/, each outranking those before it."""
        about = (note for note, subjects in self.knowledge.notes if entity and entity.id in subjects)
        return [note for note in about if note.file.startswith(self._locations.notes + os.sep)]

    def _marks(self) -> tuple[str, ...]:
        """What tells our manifests from others': this memory's mark, then those that it had earlier.

        It isn't random, so that a memory made anew in the same place still knows its files.
        """
        mark, earlier = digest(f"{_machine()}\0{self._locations.home}")[:12], self.archive.facts("mark")
        if mark not in earlier:
            self.archive.set_fact("mark", mark, True)
        return (mark, *sorted(set(earlier) - {mark}))

    def _present_roles(self) -> dict[str, str]:
        """The agents that are on this machine, or have history here."""
        known = {agent for entity in self.knowledge.entities for agent in entity.agents}
        roles = dict(self._config.roles)
        return {
            agent.id: redact(roles.get(agent.id, agent.role), self.forgotten)
            for agent in self._agents
            if agent.id in known or agent_homes(agent, self._locations, self.archive)
        }

    def _publish(self) -> None:
        from byheart.library.joining import index_entities

        config, knowledge = self._config, self.knowledge
        names = {agent.id: agent.name for agent in self._agents}
        with writer.updating(self._locations) as update:
            changed, manifests, problems = mirroring.read(update, self.shelf, self.forgotten)
            masker = index_entities(
                update,
                knowledge.entities,
                changed,
                PrivacyRules(
                    {}, knowledge.boundaries, config.access, folders.normal(self._locations.user_home)
                ),
                names,
            )
            update.set_placements(knowledge.placements)
            documents.index(update, knowledge.documents)
            update.set("horizon", self.archive.last_message_id())
            self._hidden = digest(update.setting("hidden"))
            update.set("agents", {"names": names, "roles": self.roles})
            update.set(
                "all",
                writer.made_by()
                | {
                    "config_stamp": config.stamp,
                    "user_home": folders.normal(self._locations.user_home),
                    "access": config.access,
                    "hot_cache_tokens": config.hot_cache_tokens,
                    "isolate": config.isolate,
                    "library": config.library,
                    "hidden": self._hidden,
                    "pins": [
                        (*pin.quote[:2], pin.visibility, pin.group) for pin in map(masker.pin, knowledge.pins)
                    ],
                },
            )
            earlier = [each for each in mirroring.problems(update.db) if each not in problems]
        self.report = self._learned._replace(
            manifests=manifests,
            problems=[*self._learned.problems, *self._broken_plugins, *problems],
            earlier_problems=[*self._learned.earlier_problems, *earlier],
        )

    def _write_context_files(self) -> None:
        paths = [agent.context_file(self._locations) for agent in self._agents if agent.id in self.roles]
        if any(paths):
            from byheart.pipeline.standing_context import write_standing_context

            with closing(connect(self._locations.index)) as db:
                write_standing_context(self._locations, Index(db).view(), list(filter(None, paths)))

    def withdraw(self) -> None:
        """What has just become private must leave the manifests now, and not at the next export."""
        try:
            if self.shelf.may_hold_ours():
                self.export(None, existing_only=True)
        except (ByheartError, OSError) as error:
            log.failure(self._locations, "export", error)

    @contextmanager
    def exporter(self) -> Iterator["Exporter"]:
        from byheart.library.export import Exporter

        with closing(connect(self._locations.index)) as db:
            history = History(View(Index(db), "", TEAM), self.archive)
            yield Exporter(self.shelf, history, self.knowledge.entities, self.roles)

    def export(self, only: list[str] | None, *, existing_only: bool = False) -> "list[Written]":
        """Write the manifests of the agents in ``only``, by default of all that are present."""
        with self.exporter() as exporter:
            written = exporter.to_library(only, existing_only=existing_only)
        if any(each.changed for each in written):
            report = self.report
            self._publish()
            self.report = report
        # After only some agents' export, the others' files may still be waiting for a withdrawal.
        if not any(each.error for each in written) and only is None:
            self.archive.set_fact("exported", self.shelf.library, self._hidden)
        return written


def _machine() -> str:
    return os.uname().nodename if hasattr(os, "uname") else os.environ.get("COMPUTERNAME", "")
