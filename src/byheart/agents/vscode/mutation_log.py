"""The log in which VS Code keeps a chat. The first line has the whole chat, and each later line one change:

    {"kind": 0, "v": {"requests": []}}
    {"kind": 1, "k": ["customTitle"], "v": "Retries"}          sets a value
    {"kind": 2, "k": ["requests"], "i": 1, "v": [{...}]}       cuts a list at "i", if given, and appends
    {"kind": 3, "k": ["customTitle"]}                          deletes a value

When the log has grown long, it is written anew as one line.
"""

from typing import Any

from byheart.agents.formats.records import mappings, record_of
from byheart.agents.reading import BadLine, UnknownFormat

_WHOLE, _SET, _PUSH, _DELETE = range(4)
_REQUESTS = ["requests"]


class Replay:
    """A chat as its log leaves it. Raises ``BadLine`` or ``UnknownFormat`` if the first line is of no use."""

    def __init__(self, log: bytes) -> None:
        self.chat: dict[str, Any] = {}
        self.removed_requests: list[dict[str, Any]] = []
        self.bad_lines = 0

        lines = [line for line in log.split(b"\n") if line.strip()]
        if lines:
            self._begin(record_of(lines[0]))
        for number, line in enumerate(lines[1:], start=2):
            try:
                self._apply(record_of(line))
            except BadLine:
                is_being_written = number == len(lines) and not log.endswith(b"\n")
                if not is_being_written:
                    self.bad_lines += 1

    def _begin(self, entry: dict[str, Any]) -> None:
        if entry.get("kind") != _WHOLE or not isinstance(entry.get("v"), dict):
            raise UnknownFormat("it doesn't begin with a whole chat")
        self.chat = entry["v"]

    def _apply(self, entry: dict[str, Any]) -> None:
        kind = entry.get("kind")
        if kind == _WHOLE and isinstance(entry.get("v"), dict):
            self.chat = entry["v"]
            return
        path = entry.get("k")
        if kind not in (_SET, _PUSH, _DELETE) or not isinstance(path, list) or not path:
            raise BadLine
        try:
            self._change(kind, path, entry)
        except (LookupError, TypeError) as error:
            raise BadLine from error

    def _change(self, kind: int, path: list[Any], entry: dict[str, Any]) -> None:
        self._stand_in_for_lost_request(path)
        parent: Any = self.chat
        for step in path[:-1]:
            parent = parent[step]
        key = path[-1]
        if kind == _PUSH:
            items = parent.get(key) if isinstance(parent, dict) else parent[key]
            parent[key] = self._pushed(items or [], path, entry)
        elif kind == _SET and "v" in entry:
            parent[key] = entry["v"]
        elif isinstance(parent, dict):  # JSON leaves out a "v" that is undefined, so that deletes too
            parent.pop(key, None)
        else:
            parent[key] = None

    def _pushed(self, items: object, path: list[Any], entry: dict[str, Any]) -> list[Any]:
        added = entry.get("v") or []
        if not isinstance(items, list) or not isinstance(added, list):
            raise BadLine
        length = entry.get("i", len(items))
        if not isinstance(length, int) or length < 0:
            raise BadLine
        if path == _REQUESTS:
            self.removed_requests += mappings(items[length:])
        items[length:] = added
        return items

    def _stand_in_for_lost_request(self, path: list[Any]) -> None:
        """Keep the place of a request that was added in a bad line, or all later changes would miss theirs."""
        requests = self.chat.get("requests")
        if self.bad_lines and isinstance(requests, list) and path[:2] == [*_REQUESTS, len(requests)]:
            requests.append({})
