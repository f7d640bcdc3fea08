"""A conversation in brief, made without a model: what was asked, how it ended, and what is open.

The digest is folded over the messages, and goes on from the user's last prompt when more arrive.
Folding a turn again must therefore change nothing.
"""

import json
import re
from collections.abc import Callable
from typing import Any

from byheart import folders
from byheart.archive import conversations, episodes
from byheart.archive.conversations import StoredMessage
from byheart.archive.store import Archive
from byheart.knowledge import statements, turning_points
from byheart.knowledge.digests import Digest
from byheart.model import Kind

# Raise this when the digest changes: all are then made again from the archive.
VERSION = 2

_KEPT_CHARACTERS = 700
_KEPT_FILES = 50
_KEPT_COMMITS = 5
_KEPT_QUOTES = 8
_KEPT_COMMANDS = 12

# Prompts that start no work: greetings, thanks, pings, and questions put to this memory. The
# answer to such a question is our own card, which must not come back as news.
_SMALL_TALK = r"""(?ix)\W*(?:
    (?: hi|hello|hey|yo|test(?:ing)?|ping|thanks?|thank\ you|thx|great|nice|cool|perfect|bye|exit|quit
      | nothing|never\ ?mind|that'?s\ all|ls|pwd|there|a\ lot|so\ much|ok(?:ay)?(?=\W+\w) )\b\W*
  ){1,4}$
  | \W*(?: (?:reply|respond|answer)\ (?:with\ )?(?:exactly|only|just)\b.{0,90} | say\ \w+(?:\ \w+)?\W* )$
  | \W*(?: what\ do\ (?:you|we)\ (?:know|remember)\ about | remind\ me\ (?:what|where|about) | tell\ me\ about
         | where\ (?:were\ we|did\ (?:we|i|work)\ (?:leave|stop)) | what(?:'s|\ is)\ the\ (?:status|state)\ of
         | do\ you\ (?:know|remember) )\b.{0,60}$
  | \W*what(?:'s|\ is|\ was)\ \S+(?:\ \S+)?\W*$
"""
_GO_ON = r"""(?ix)\W*(?:(?:
    y|yes|yep|yeah|no|ok|okay|sure|please|continue|go\ on|go\ ahead|proceed|do\ it|keep\ going|carry\ on
  | next|again|try\ again|lgtm|looks\ good|sounds\ good|\d{1,2}
)\b\W*){1,3}$"""
_COMMITTED = r"(?m)^\[[^\]\n]{1,200} [0-9a-f]{7,40}\] (.+)$"


class EpisodeBuilder(Digest):
    def __init__(self, saved: str, only_recalls: Callable[[str], bool]) -> None:
        super().__init__(saved)
        self._only_recalls = only_recalls

    def fold(self, message: StoredMessage, folder: str) -> None:
        kind = message.kind
        if kind == Kind.USER:
            self._prompted(message, folder)
        elif kind == Kind.ASSISTANT:
            if not self.chatting:
                self._note_statements(message, folder)
            if not self.chatting or not self.time:
                self.outcome = _ends_of(message.text)
        elif kind == Kind.TODOS:
            self.todos = [line[4:200] for line in message.text.split("\n") if line.startswith("[ ] ")][:50]
        elif kind == Kind.TASK:
            text = message.text[4:200] or self.tasks.get(message.label, [""])[0]
            self.tasks[message.label] = [text, message.text.startswith("[ ]")]
        elif kind in (Kind.EDIT, Kind.COMMAND, Kind.TOOL) and message.ok != 0:
            self._acted(message, folder)
        if kind == Kind.COMMAND and message.ok is not None and turning_points.is_worth_keeping(message.text):
            _keep(
                self.commands,
                " ".join(message.text.split()),
                [bool(message.ok), message.exit_code],
                _KEPT_COMMANDS,
            )
        if not self.chatting and kind != Kind.SUMMARY:
            self.time = max(self.time, message.time, 1)

    def _prompted(self, message: StoredMessage, folder: str) -> None:
        text = message.text.strip()
        self.spoken = True
        self.opening = self.opening or text[:200]
        short = len(text) < 120
        self.chatting = (short and bool(re.match(_SMALL_TALK, text))) or self._only_recalls(text)
        if short and re.match(_GO_ON, text):
            self.chatting = not self.time
        elif not self.chatting:
            self._note_statements(message, folder)
            self.outcome = ""
            self.request = self.request or text[:_KEPT_CHARACTERS]
            self.last_request = "" if text[:_KEPT_CHARACTERS] == self.request else text[:_KEPT_CHARACTERS]

    def _acted(self, message: StoredMessage, folder: str) -> None:
        if message.kind == Kind.EDIT:
            self.chatting = False
            self.files = list(dict.fromkeys([*self.files, *message.text.split("\n")]))[-_KEPT_FILES:]
        elif message.kind == Kind.COMMAND and "commit" in message.text and "git" in message.text:
            for subject in re.findall(_COMMITTED, message.output):
                self.chatting = False
                self.commits[subject[:200]] = message.time
            self.commits = dict(list(self.commits.items())[-_KEPT_COMMITS:])
        elif len(message.text) < 500 and "readme" in message.text.lower() and message.output:
            if text := statements.readme_shown(message.text, message.output, folder):
                self.readme = [text, message.time]

    def _note_statements(self, message: StoredMessage, folder: str) -> None:
        # Also when the first turn is folded again.
        opening = message.kind == Kind.USER and self.request in ("", message.text.strip()[:_KEPT_CHARACTERS])
        for subject, sentence in statements.find(message.text, folder, opening):
            self.statements[subject] = [sentence, message.kind, message.time]
        said = [message.kind, message.time]
        corrections = list(
            turning_points.corrections(message.text, by_user=message.kind == Kind.USER, opening=opening)
        )
        for sentence in corrections:
            _keep(self.corrections, sentence, said, _KEPT_QUOTES)
        for sentence in turning_points.decisions(message.text):
            if sentence not in corrections:
                _keep(self.decisions, sentence, said, _KEPT_QUOTES)


def _keep(latest: dict[str, list[Any]], key: str, value: list[Any], most: int) -> None:
    latest.pop(key, None)
    latest[key] = value
    if len(latest) > most:
        del latest[next(iter(latest))]


def _ends_of(text: str) -> str:
    """An answer opens with what was done and closes with what is next."""
    if len(text) <= 3 * _KEPT_CHARACTERS:
        return text
    head = text[: 2 * _KEPT_CHARACTERS]
    closing = text.rstrip().rpartition("\n\n")[2]
    fence = "\n```" if head.count("```") % 2 else ""
    return f"{head}{fence}\n\n{closing if len(closing) <= _KEPT_CHARACTERS and '```' not in closing else ''}"


def update(archive: Archive, only_recalls: Callable[[str], bool]) -> None:
    """Bring every conversation's digest up to date.

    ``only_recalls`` tells whether a prompt is just a question to this memory, and so starts no work.
    """
    for conversation, folder, saved, folded in episodes.outdated(archive, VERSION):
        digest, settled = EpisodeBuilder(saved, only_recalls), folded
        for message in conversations.messages(archive, conversation, after=folded):
            digest.fold(message, folders.normal(folder))
            if message.kind == Kind.USER:
                settled = message.id - 1  # results of this turn's calls may still arrive
        stored = episodes.StoredEpisode(
            conversation,
            VERSION,
            last_message_id=settled,
            spoken=digest.spoken,
            time=digest.time,
            has_milestones=bool(digest.files or digest.commits),
            has_description=bool(digest.readme or digest.statements),
            digest=json.dumps({key: value for key, value in vars(digest).items() if value and key[0] != "_"}),
        )
        episodes.save(archive, stored)
