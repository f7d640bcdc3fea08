"""Bringing the digests up to date, with all that depends on more than one conversation."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

from byheart import folders, second_core
from byheart.archive import conversations
from byheart.archive.conversations import EpisodeRow, OutdatedDigest, StoredMessage
from byheart.archive.store import Archive
from byheart.knowledge import continuations, loading, robots
from byheart.knowledge.boilerplate import Boilerplate, opening_of
from byheart.knowledge.digests import DamagedDigest, Digest
from byheart.knowledge.episode_builder import VERSION, EpisodeBuilder, OnlyRecalls, begins_a_turn
from byheart.model import Driver


class _Job(NamedTuple):
    """A digest, and the messages that are to be added to it."""

    outdated: OutdatedDigest
    digest: Digest
    settled_id: int
    inherited: Iterable[StoredMessage]  # by a fork, from its origin
    messages: Iterable[StoredMessage]


def update(archive: Archive, only_recalls: OnlyRecalls, among: set[int] | None = None) -> set[int]:
    """Bring every conversation's digest up to date, and return the ids of those that weren't.

    A caller that knows which conversations have changed gives them as ``among``.
    """
    outdated = conversations.outdated_digests(archive, VERSION, among)
    if not outdated:
        return set()
    settled = {one.conversation_id: one.last_message_id for one in outdated}
    boilerplate = Boilerplate(archive)
    seen_anew = boilerplate.learn(settled) | continuations.restore_approved_plans(archive, settled)
    seen_anew |= continuations.forks_that_inherit_more(archive, settled)
    if seen_anew:
        conversations.start_digests_anew(archive, seen_anew)
        outdated = conversations.outdated_digests(archive, VERSION, seen_anew.union(settled))
    jobs = (_job(archive, one) for one in outdated)
    for episode in second_core.results(partial(_updated, only_recalls, boilerplate), jobs):
        conversations.save_episode(archive, episode)
    changed = [one.conversation_id for one in outdated]
    robots.mark(archive, changed)
    continuations.mark(archive, changed)
    return set(changed)


def rebuild(archive: Archive, only_recalls: OnlyRecalls) -> set[int]:
    """Make every digest again from the start, and return the conversations' ids."""
    conversations.discard_episodes(archive)
    return update(archive, only_recalls)


def _job(archive: Archive, outdated: OutdatedDigest) -> tuple[_Job, int]:
    try:
        digest = Digest.from_stored(outdated.digest)
        settled_id = outdated.last_message_id
    except DamagedDigest:  # or there is none yet
        digest = Digest()
        settled_id = 0
    inherited: Iterable[StoredMessage] = ()
    size = 0
    if not settled_id and outdated.is_fork:
        inherited, size = loading.load(conversations.messages_before_fork(archive, outdated.conversation_id))
    messages, own_size = loading.load(conversations.messages(archive, outdated.conversation_id, settled_id))
    return _Job(outdated, digest, settled_id, inherited, messages), size + own_size


def _updated(only_recalls: OnlyRecalls, boilerplate: Boilerplate, job: _Job) -> Iterator[EpisodeRow]:
    outdated, digest, settled_id, inherited, messages = job
    builder = EpisodeBuilder(
        digest, folders.normal(outdated.folder), outdated.driver, only_recalls, boilerplate
    )
    for message in inherited:
        builder.add(message)
    for message in messages:
        builder.add(message)
        if begins_a_turn(message):
            settled_id = message.id - 1
    builder.finish()
    yield EpisodeRow(
        conversation_id=outdated.conversation_id,
        version=VERSION,
        last_message_id=settled_id,
        spoken=digest.spoken,
        time=digest.time,
        has_milestones=bool(digest.files or digest.commits),
        has_description=bool(digest.readme or digest.statements),
        digest=digest.to_stored(),
        made_changes=bool(digest.files or digest.made_changes),
        from_templates=digest.spoken and not digest.typed,
        opening=opening_of(digest.opening) if outdated.driver == Driver.SCRIPT else 0,
    )
