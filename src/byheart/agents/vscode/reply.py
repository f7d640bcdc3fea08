"""One reply in a chat. It is a list of parts: pieces of text, links, tool calls, edits, and much that is only shown."""

import re
from collections.abc import Iterator
from typing import Any

from byheart import folders
from byheart.agents.formats.attachments import attached
from byheart.agents.formats.records import field, mapping, mappings
from byheart.agents.vscode import answers
from byheart.agents.vscode.calls import call_events, calls_of, files_edited_by
from byheart.agents.vscode.uris import paths_within
from byheart.model import Event, Kind, Message

_EDITS = ("textEditGroup", "notebookEditGroup", "workspaceEdit", "externalEdit")
# The chat shows an edit in a code block of its own, which has no text. This stands for the edit within it.
_EDIT_MARK = "\0"
_BLOCK_OF_AN_EDIT = re.compile(r"\n?`{3,9}[^\n`\0]{0,40}\s*\0[\0\s]*`{3,9}")


def parts_of(request: dict[str, Any]) -> list[dict[str, Any]]:
    """List the parts of a request's reply. The first releases stored one text in place of a list."""
    response = request.get("response")
    listed = response if isinstance(response, list) else [response]
    return mappings([{"value": part} if isinstance(part, str) else part for part in listed])


def metadata_of(request: dict[str, Any]) -> dict[str, Any]:
    """Return what Copilot has noted for itself about a reply that has ended."""
    return mapping(mapping(request.get("result")).get("metadata"))


class Reply:
    """Reads a reply that has ended. Its parts have no times, so they count up from the prompt's."""

    def __init__(self, request: dict[str, Any], request_id: str, start: int, folder: str) -> None:
        self._request = request
        self._id = request_id
        self._start = start
        self._folder = folder
        self._parts = parts_of(request)
        self._metadata = metadata_of(request)
        self._calls = calls_of(self._parts, self._metadata, request_id)
        self._pieces: list[str] = []  # of the text that is going on
        self._texts = 0  # that are done
        self._reported_files: set[str] = set()
        for calls in self._calls.values():
            for call in calls:
                self._reported_files.update(files_edited_by(call, folder))

    def events(self, end: int) -> Iterator[Event]:
        references = [self._request.get(key) for key in ("contentReferences", "usedContext")]
        yield from attached(paths_within(references))
        yield from self._calls_at(-1)
        for position, part in enumerate(self._parts):
            yield from self._part(part, position)
        yield from self._end_text(end)

        if not self._texts:  # then the model's own record may have some
            for model_round in mappings(self._metadata.get("toolCallRounds")):
                self._pieces.append(field(model_round, "response"))
                yield from self._end_text(end)
        for summary in mappings(self._metadata.get("summaries") or [self._metadata.get("summary")]):
            yield Message(Kind.SUMMARY, field(summary, "text"), end, f"{self._id}/summary")

    def _part(self, part: dict[str, Any], position: int) -> Iterator[Event]:
        kind = field(part, "kind")
        time = self._time_at(position)
        part_id = f"{self._id}/{position}"
        if position in self._calls:
            yield from self._end_text(time)
            yield from self._calls_at(position)
        elif kind == "questionCarousel":
            yield from self._end_text(time)
            yield from answers.of_questions(part, time, part_id)
        elif kind == "planReview":
            yield from self._end_text(time)
            yield from answers.of_plan(part, time, part_id)
        elif kind in _EDITS:
            self._pieces.append(_EDIT_MARK)
            yield from self._edit(part, time, part_id)
        else:
            self._pieces.append(_text_of(part))

    def _time_at(self, position: int) -> int:
        return self._start + position + 1 if self._start else 0

    def _calls_at(self, position: int) -> Iterator[Event]:
        for call in self._calls.get(position, ()):
            yield from call_events(call, self._time_at(position), self._folder)

    def _edit(self, part: dict[str, Any], time: int, part_id: str) -> Iterator[Message]:
        """Report the changes that no call has named, as when the model edits without tools."""
        changed = part.get("edits") if part["kind"] == "workspaceEdit" else part.get("uri")
        files = [path for path in paths_within(changed) if path not in self._reported_files]
        self._reported_files.update(files)
        if files:
            yield Message(Kind.EDIT, "\n".join(files), time, part_id)

    def _end_text(self, time: int) -> Iterator[Message]:
        text = _BLOCK_OF_AN_EDIT.sub("", "".join(self._pieces)).replace(_EDIT_MARK, "").strip()
        self._pieces = []
        if text:
            yield Message(Kind.ASSISTANT, text, time, f"{self._id}/text/{self._texts}")
            self._texts += 1


def _text_of(part: dict[str, Any]) -> str:
    """Return what a part adds to the reply's text. Reasoning, progress and what hooks said add nothing."""
    kind = field(part, "kind")
    if not kind:
        return field(part, "value")
    if kind in ("markdownContent", "markdownVuln"):
        return field(part.get("content"), "value")
    if kind == "inlineReference":
        return _name_of_link(part)
    if kind == "codeblockUri" and part.get("isEdit"):
        return _EDIT_MARK
    return ""


def _name_of_link(part: dict[str, Any]) -> str:
    """Spell a link to a file or a symbol as the model wrote it."""
    target = part.get("inlineReference")
    name = field(part, "name") or field(target, "name")
    if not name:
        name = "".join(map(folders.name, paths_within(target)[:1]))
    return f"`{name}`" if name else ""
