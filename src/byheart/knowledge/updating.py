"""Bringing the digests up to date, with all that depends on more than one conversation."""

from byheart import folders
from byheart.archive import conversations
from byheart.archive.conversations import EpisodeRow, OutdatedDigest
from byheart.archive.store import Archive
from byheart.knowledge import continuations, robots
from byheart.knowledge.boilerplate import Boilerplate, opening_of
from byheart.knowledge.digests import DamagedDigest, Digest
from byheart.knowledge.episode_builder import VERSION, EpisodeBuilder, OnlyRecalls, begins_a_turn
from byheart.model import Driver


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
    for one in outdated:
        conversations.save_episode(archive, _updated(archive, one, only_recalls, boilerplate))
    changed = [one.conversation_id for one in outdated]
    robots.mark(archive, changed)
    continuations.mark(archive, changed)
    return set(changed)


def rebuild(archive: Archive, only_recalls: OnlyRecalls) -> set[int]:
    """Make every digest again from the start, and return the conversations' ids."""
    conversations.discard_episodes(archive)
    return update(archive, only_recalls)


def _updated(
    archive: Archive, outdated: OutdatedDigest, only_recalls: OnlyRecalls, boilerplate: Boilerplate
) -> EpisodeRow:
    try:
        digest = Digest.from_stored(outdated.digest)
        settled_id = outdated.last_message_id
    except DamagedDigest:  # or there is none yet
        digest = Digest()
        settled_id = 0
    builder = EpisodeBuilder(
        digest, folders.normal(outdated.folder), outdated.driver, only_recalls, boilerplate
    )
    if not settled_id and outdated.is_fork:
        for message in conversations.messages_before_fork(archive, outdated.conversation_id):
            builder.add(message)
    for message in conversations.messages(archive, outdated.conversation_id, after=settled_id):
        builder.add(message)
        if begins_a_turn(message):
            settled_id = message.id - 1
    builder.finish()
    return EpisodeRow(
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
