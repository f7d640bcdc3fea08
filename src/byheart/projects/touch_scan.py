"""Searching the archive's messages for the paths that matter to a verdict.

That is slow, so it is done only while something is restricted, and for each message once. When the restrictions
change, all messages are searched again.
"""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from byheart import folders
from byheart.archive import conversations, touches
from byheart.archive.store import Archive
from byheart.model import Contact, Kind, Touch
from byheart.privacy.verdicts import UNRESTRICTED
from byheart.projects.judge import Judge

if TYPE_CHECKING:
    from byheart.privacy.paths.trail import Trail

# The archive's fact that says under which restrictions, and up to which message, the search is done.
_SCANNED = "scanned"
# Raise this when the search would find more.
_VERSION = 2


def update(
    archive: Archive,
    judge: Judge,
    *,
    restrictions_version: str,
    is_watched: Callable[[Touch], bool],
    user_home: str,
) -> None:
    """Store what the new messages touched that is restricted, that can't be looked at now, or that ``is_watched``."""
    version = f"{_VERSION} {restrictions_version}"
    done = archive.facts(_SCANNED)
    after = done.get("message", 0) if done.get("under") == version else 0
    last_id = archive.last_message_id()
    if after == last_id:
        return
    for conversation_id, prompt_id in list(touches.grown_since(archive, after)):
        # The turn's earlier calls are read again, as their results may have come in since.
        for touch in _touched(archive, conversation_id, prompt_id, user_home):
            if touch.how == Contact.CONTINUED or is_watched(touch):
                touches.add(archive, conversation_id, [touch])
            elif judge.of_touch(touch).scope != UNRESTRICTED or not folders.answers(touch.path):
                touches.add(archive, conversation_id, with_links_resolved(touch))
    archive.set_fact(_SCANNED, "under", version)
    archive.set_fact(_SCANNED, "message", last_id)


def start_anew(archive: Archive) -> None:
    """Have all messages searched again."""
    archive.delete_fact(_SCANNED, "under")


def with_links_resolved(touch: Touch) -> list[Touch]:
    """The touch as it is stored: a link may be gone when it is next judged."""
    return [touch._replace(path=path) for path in folders.spellings(touch.path)]


def trail_until(archive: Archive, conversation_id: int, message_id: int, user_home: str) -> "Trail":
    """A conversation's trail as it is after this message: in its folders, and where its shell was left."""
    # Its patterns are slow to compile, and most refreshes need none.
    from byheart.privacy.paths.trail import Trail

    trail = Trail(user_home, is_at_start=not (conversation_id and message_id))
    for folder in touches.visited_folders(archive, conversation_id):
        trail.enter(folder)
    for line in touches.changes_of_folder(archive, conversation_id, message_id):
        trail.of_message(Kind.COMMAND, line)
    return trail


def _touched(archive: Archive, conversation_id: int, after: int, user_home: str) -> Iterator[Touch]:
    trail = trail_until(archive, conversation_id, after, user_home)
    for message in conversations.messages(archive, conversation_id, after):
        yield from trail.of_message(message.kind, message.text, message.label)
        if message.output:
            yield from trail.of_output(message.output)
