"""Our entries in a settings file of the shape ``{"hooks": {event: [{"hooks": [entry]}]}}``."""

import os
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from byheart.agents import jsonc
from byheart.agents.base import Hook
from byheart.errors import ByheartError
from byheart.files import UnreadableFile, encoding_of, read_bytes, write_atomic

LAUNCHER = "byheart-hook.py"
BACKUP_SUFFIX = ".byheart-backup"
_MAX_BYTES = 16 * 1024 * 1024


class InstalledHook(NamedTuple):
    event: str
    group_index: int
    entry_index: int
    matcher: str
    entry: dict[str, Any]


class SettingsFile:
    """One agent's settings as they are now. Raises ``ByheartError`` if we can't edit them safely."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.exists = os.path.exists(path)
        try:
            self._data = read_bytes(path, _MAX_BYTES) if self.exists else b""
            self._encoding = encoding_of(self._data)
            self.text = self._data.decode(self._encoding)
            self.settings = _root(_or_empty_object(self.text)).value
        except (UnreadableFile, ValueError) as error:
            raise ByheartError(f"{path} was left alone: {error}. Fix it and run this again.") from error

    def with_hooks(self, hooks: Sequence[Hook], command: str) -> str:
        try:
            return with_hooks(self.text, hooks, command)
        except ValueError as error:
            raise ByheartError(f"{self.path} was left alone: {error}. Fix it and run this again.") from error

    def install(self, text: str) -> None:
        # Only a file without our entries is worth going back to. It may hold keys, hence the mode.
        if self.exists and not any(our_hooks(self.settings)):
            write_atomic(self.path + BACKUP_SUFFIX, self._data, 0o600)
        write_atomic(self.path, text.encode(self._encoding))

    def uninstall(self, hooks: Sequence[Hook]) -> None:
        command = next(our_hooks(self.settings)).entry["command"]
        backup = self.path + BACKUP_SUFFIX
        if os.path.exists(backup):
            try:
                original = SettingsFile(backup)
                untouched = original.with_hooks(hooks, command) == self.text
            except ByheartError:
                untouched = False
            if untouched:
                write_atomic(self.path, original._data)
                os.unlink(backup)
                return
        elif self.text == with_hooks("", hooks, command) and not os.path.islink(self.path):
            os.unlink(self.path)  # we made it
            return
        write_atomic(self.path, without_hooks(self.text).encode(self._encoding))


def read_settings(path: str) -> dict[str, Any]:
    settings: dict[str, Any] = SettingsFile(path).settings
    return settings


def our_hooks(settings: dict[str, Any]) -> Iterator[InstalledHook]:
    events = settings.get("hooks")
    for event, groups in events.items() if isinstance(events, dict) else ():
        for group_index, group in enumerate(groups if isinstance(groups, list) else ()):
            entries = group.get("hooks") if isinstance(group, dict) else None
            for index, entry in enumerate(entries if isinstance(entries, list) else ()):
                if isinstance(entry, dict) and LAUNCHER in str(entry.get("command")):
                    yield InstalledHook(event, group_index, index, group.get("matcher") or "", entry)


def with_hooks(text: str, hooks: Sequence[Hook], command: str) -> str:
    """Entries are added last and changed in place, because Codex ties its trust to their position."""
    text = _or_empty_object(text)
    for hook in hooks:
        entry = {"type": "command", "command": command, "timeout": hook.timeout}
        group = {**({"matcher": hook.matcher} if hook.matcher else {}), "hooks": [entry]}
        root = _root(text)
        events = root.child("hooks")
        groups = events.child(hook.event) if events else None
        ours = next((each for each in our_hooks(root.value) if each.event == hook.event), None)
        if events is None:
            text = jsonc.append(text, root, {hook.event: [group]}, "hooks")
        elif events.value is None:
            text = with_hooks(jsonc.remove(text, root, events), [hook], command)
        elif not isinstance(events.value, dict):
            raise ValueError('"hooks" is not an object')
        elif groups is None:
            text = jsonc.append(text, events, [group], hook.event)
        elif not isinstance(groups.value, list):
            raise ValueError(f'"hooks.{hook.event}" is not a list')
        elif ours is None:
            text = jsonc.append(text, groups, group)
        elif ours.entry["command"] != command:
            text = jsonc.replace(text, _path_to(root, ours)[-1], {**ours.entry, "command": command})
    return text


def without_hooks(text: str) -> str:
    while ours := next(our_hooks((root := _root(text)).value), None):
        path = _path_to(root, ours)
        if len(path[-2].children) == 1:
            # Our entry was all that its group held; then also drop what held only that group.
            del path[-2:]
            while (
                len(path) > 2 and len(path[-2].children) == 1 and not _has_comment(text, path[-2], path[-1])
            ):
                path.pop()
        text = jsonc.remove(text, path[-2], path[-1])
    return text


def _has_comment(text: str, parent: jsonc.Node, child: jsonc.Node) -> bool:
    return "/" in text[parent.start : child.start] + text[child.end : parent.end]


def _path_to(root: jsonc.Node, hook: InstalledHook) -> list[jsonc.Node]:
    path = [root]
    for step in ("hooks", hook.event, hook.group_index, "hooks", hook.entry_index):
        node = path[-1].child(step) if isinstance(step, str) else path[-1].children[step]
        assert node is not None
        path.append(node)
    return path


def _or_empty_object(text: str) -> str:
    return text if text.strip("\ufeff \t\r\n") else text + "{}\n"


def _root(text: str) -> jsonc.Node:
    root = jsonc.parse(text)
    if not isinstance(root.value, dict):
        raise ValueError("it is not a JSON object")
    return root
