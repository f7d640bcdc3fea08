"""What Cursor's two stores of chats have in common. A chat that is in both has to give the same messages."""

import re

from byheart.agents.formats.records import without_tags
from byheart.locations import digest
from byheart.model import Message

_ADDED_TAGS = (
    "user_info",
    "timestamp",
    "attached_files",
    "rules",
    "system_reminder",
    "open_and_recently_viewed_files",
    "additional_data",
)


def typed_part(prompt: str) -> str:
    """Return what the user typed, without what Cursor put around it."""
    queries = re.findall(r"(?s)<user_query>(.*?)(?:</user_query>|\Z)", prompt)
    if queries:
        return "\n".join(query.strip() for query in queries)
    return without_tags(prompt, *_ADDED_TAGS)


class MessageIds:
    """Makes a message's id from its turn's number and its text, so that it is the same in both stores."""

    def __init__(self, turn: int, counts: dict[str, int]) -> None:
        self.turn = turn
        self.counts = counts  # of the texts in this turn, by their digests

    def start_turn(self) -> None:
        self.turn += 1
        self.counts = {}

    def assign(self, message: Message) -> Message:
        """Return the message with the next id."""
        text_digest = digest(message.text)[:8]
        count = self.counts.get(text_digest, 0) + 1
        self.counts[text_digest] = count
        return message._replace(id=f"{self.turn}.{text_digest}.{count}")
