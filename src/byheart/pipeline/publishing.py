"""Putting what a refresh has learned into the hot index, together with what the library says."""

from typing import TYPE_CHECKING, NamedTuple

from byheart import folders
from byheart.index import writer
from byheart.index.reader import PRIVACY_KEY, IndexSettings, PinnedNote
from byheart.ingest.importing import agent_homes
from byheart.library import mirroring
from byheart.library.joining import join_again, join_library
from byheart.locations import digest
from byheart.model import Entity, Problem
from byheart.pipeline.workspace import Workspace
from byheart.privacy.filter import PrivacyRules
from byheart.privacy.masking import Masker
from byheart.privacy.redaction import redact
from byheart.projects.arrangement import ReachesFurther
from byheart.projects.packages import Package
from byheart.projects.reworking import Reworked
from byheart.search import documents
from byheart.settings import HOT_CACHE_TOKENS

if TYPE_CHECKING:
    from byheart.projects.entities import Knowledge


class Published(NamedTuple):
    roles: dict[str, str]  # by the id of each agent that is present
    privacy_version: str  # changes whenever what is hidden does
    manifests: int  # of the library, read now
    problems: list[Problem]  # in those
    earlier_problems: list[Problem]  # in manifests that haven't changed


def publish_index(workspace: Workspace, knowledge: "Knowledge", *, after_erasing: bool = False) -> Published:
    """Bring the index up to date. The hook sees all of the change at once, when this returns."""
    names = workspace.agent_names()
    roles = _roles_of_present_agents(workspace, knowledge.entities)
    with writer.updating(workspace.locations) as update:
        read = mirroring.read(update, workspace.library, workspace.forgotten)
        joined = join_library(update, knowledge.entities, read.keys, _privacy_rules(workspace, knowledge))
        update.set_local_entities(joined.local_entities, names)
        update.set_library_entities(joined.stale_keys, joined.library_entities, names)
        update.set_packages(_packages(knowledge.packages, joined.masker), names)
        if after_erasing:
            update.drop_deleted_terms()
        update.set_verdicts(knowledge.verdicts)
        documents.index(update, knowledge.documents)
        update.set_last_message_id(workspace.archive.last_message_id())
        update.set_agents(names, roles)
        privacy_version = _privacy_version(update, knowledge)
        update.set_settings(_index_settings(workspace, knowledge, joined.masker, privacy_version))
        earlier = [problem for problem in mirroring.problems(update.db) if problem not in read.problems]
    return Published(roles, privacy_version, read.manifests, read.problems, earlier)


def publish_projects(
    workspace: Workspace, reworked: Reworked, renewed: list[Entity], entities: list[Entity], first_new_id: int
) -> dict[str, str]:
    """Like ``publish_index``, for the ``renewed`` ones among the entities. Returns the present agents' roles.

    Raises ``ReachesFurther``, and leaves the index as it was.
    """
    names = workspace.agent_names()
    roles = _roles_of_present_agents(workspace, entities)
    with writer.updating(workspace.locations) as update:
        known_ids = {one for one in reworked.conversation_ids if one < first_new_id}
        if not update.has_rulings(reworked.verdicts, known_ids):
            raise ReachesFurther("a conversation has another project or another verdict")
        joined = join_again(update, entities, renewed)
        if joined is None:
            raise ReachesFurther("the library's rows go to a namesake")
        update.replace_local_entities(joined, names)
        masker = PrivacyRules.from_stored(update.stored_value(PRIVACY_KEY)).masker()
        packages = [package for described in reworked.described for package in described.packages]
        update.set_packages(_packages(packages, masker), names, [digest(entity.id) for entity in renewed])
        update.set_verdicts(reworked.verdicts, reworked.conversation_ids)
        update.set_last_message_id(workspace.archive.last_message_id())
        update.set_agents(names, roles)
    return roles


def note_own_manifests(workspace: Workspace) -> None:
    """Record that we have rewritten them. Raises ``ReachesFurther`` if the library has any news."""
    with writer.updating(workspace.locations) as update:
        read = mirroring.read(update, workspace.library, workspace.forgotten)
        if read.keys or read.problems:
            raise ReachesFurther("the library has changed")


def _packages(packages: list[Package], masker: Masker) -> writer.Packages:
    entities = []
    places: set[writer.Row] = set()
    work: set[writer.Row] = set()
    for package in packages:
        uid = digest(package.entity.id)
        masked = masker.entity(package.entity)
        if masked.path != package.entity.path:
            continue  # its name may hold a hidden one, and a name can't be masked
        entities.append(masked)
        places.update((folder, uid, digest(package.project_id)) for folder in package.folders)
        work.update((uid, conversation_id) for conversation_id in package.conversation_ids)
    return writer.Packages(entities, places, work)


def _roles_of_present_agents(workspace: Workspace, entities: list[Entity]) -> dict[str, str]:
    """The role of each agent that is on this machine, or has history here."""
    with_history = {agent for entity in entities for agent in entity.agents}
    configured = workspace.settings.roles
    roles = {}
    for agent in workspace.agents:
        if agent.id in with_history or agent_homes(agent, workspace.locations, workspace.archive):
            roles[agent.id] = redact(configured.get(agent.id, agent.role), workspace.forgotten)
    return roles


def _privacy_rules(workspace: Workspace, knowledge: "Knowledge") -> PrivacyRules:
    """The rules without the hidden names, which depend on the library too."""
    user_home = folders.normal(workspace.locations.user_home)
    return PrivacyRules({}, knowledge.boundaries, workspace.settings.access, user_home)


def _privacy_version(update: writer.IndexUpdate, knowledge: "Knowledge") -> str:
    """The rules can stay as they are while a conversation that was shared goes on to read something private."""
    held_back = sorted(repr((held.conversation.id, held.ruling.scope)) for held in knowledge.held_back)
    return digest(repr((update.rules_version(), held_back)))


def _index_settings(
    workspace: Workspace, knowledge: "Knowledge", masker: Masker, privacy_version: str
) -> IndexSettings:
    config = workspace.settings
    pins = [
        PinnedNote(pin.quote.text, pin.quote.source, pin.visibility, pin.group)
        for pin in map(masker.pin, knowledge.pins)
    ]
    return IndexSettings(
        config_stamp=config.stamp,
        user_home=folders.normal(workspace.locations.user_home),
        access=config.access,
        hot_cache_tokens=config.hot_cache_tokens or HOT_CACHE_TOKENS,
        is_a_hard_limit=bool(config.hot_cache_tokens),
        forgotten_file=workspace.locations.forgotten if workspace.forgotten.tombstones else "",
        isolate=dict(config.isolate),
        library=config.library,
        privacy_version=privacy_version,
        pins=pins,
    )
