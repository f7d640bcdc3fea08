"""Our entries in a settings file of the shape ``{"hooks": {event: [{"hooks": [entry]}]}}``."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from byheart.agents import jsonc
from byheart.agents.base import Hook
from byheart.agents.settings_files import LAUNCHER, Edit


class InstalledHook(NamedTuple):
    event: str
    group_index: int
    entry_index: int
    matcher: str
    entry: dict[str, Any]


class HookEdit(Edit):
    def __init__(self, path: str, hooks: Sequence[Hook], command: str) -> None:
        self.path, self.what = path, f"{len(hooks)} hooks"
        self._hooks, self._command, self.events = hooks, command, tuple(hook.event for hook in hooks)

    def installed(self, text: str) -> dict[str, str]:
        return {
            each.event: each.entry["command"]
            for each in our_hooks(jsonc.root(jsonc.or_empty_object(text)).value)
        }

    def applied(self, text: str) -> str:
        return with_hooks(text, self._hooks, self._command)

    def undone(self, text: str) -> str:
        return without_hooks(text) if text.strip("\ufeff \t\r\n") else text


def our_hooks(settings: dict[str, Any]) -> Iterator[InstalledHook]:
    return (hook for hook in all_hooks(settings) if LAUNCHER in str(hook.entry.get("command")))


def all_hooks(settings: dict[str, Any]) -> Iterator[InstalledHook]:
    events = settings.get("hooks")
    for event, groups in events.items() if isinstance(events, dict) else ():
        for group_index, group in enumerate(groups if isinstance(groups, list) else ()):
            entries = group.get("hooks") if isinstance(group, dict) else None
            for index, entry in enumerate(entries if isinstance(entries, list) else ()):
                if isinstance(entry, dict):
                    yield InstalledHook(event, group_index, index, group.get("matcher") or "", entry)


def with_hooks(text: str, hooks: Sequence[Hook], command: str) -> str:
    """Entries are added last and changed in place, because Codex ties its trust to their position."""
    text = jsonc.or_empty_object(text)
    for hook in hooks:
        entry = {"type": "command", "command": command, "timeout": hook.timeout}
        group = {**({"matcher": hook.matcher} if hook.matcher else {}), "hooks": [entry]}
        root = jsonc.root(text)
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
    while ours := next(our_hooks((root := jsonc.root(text)).value), None):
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
