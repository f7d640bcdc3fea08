"""Our entries in a settings file of Claude Code's shape: ``{"hooks": {event: [{"hooks": [entry]}]}}``."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from byheart.agents.formats import jsonc
from byheart.agents.settings_files import LAUNCHER, Edit, SettingsFile


class Hook(NamedTuple):
    """One entry in an agent's hook settings."""

    event: str
    matcher: str = ""
    timeout: int = 5


class InstalledHook(NamedTuple):
    """An entry that was found in a settings file, and its position there."""

    event: str
    group_index: int
    entry_index: int
    matcher: str
    entry: dict[str, Any]


class HookEdit(Edit):
    """Adds and removes one entry for each hook, all of which run ``command``."""

    def __init__(self, path: str, hooks: Sequence[Hook], command: str) -> None:
        self.path = path
        self.what = f"{len(hooks)} hooks"
        self.events = tuple(hook.event for hook in hooks)
        self._hooks = hooks
        self._command = command

    def installed(self, text: str) -> dict[str, str]:
        return {hook.event: hook.entry["command"] for hook in our_hooks(_settings_in(text))}

    def applied(self, text: str) -> str:
        return with_hooks(text, self._hooks, self._command)

    def undone(self, text: str) -> str:
        if jsonc.is_blank(text):
            return text
        return without_hooks(text)


def read_settings(path: str) -> dict[str, Any]:
    """Read a JSON settings file. It is empty if there is none. Raises ``ByheartError``."""
    return SettingsFile(path).through(_settings_in)


def _settings_in(text: str) -> dict[str, Any]:
    settings: dict[str, Any] = jsonc.root(jsonc.or_empty_object(text)).value
    return settings


def our_hooks(settings: dict[str, Any]) -> Iterator[InstalledHook]:
    """Find the entries that run byheart. What hasn't the expected shape is passed over."""
    events = settings.get("hooks")
    if not isinstance(events, dict):
        return
    for event, groups in events.items():
        for group_index, group in _objects_by_index(groups):
            for entry_index, entry in _objects_by_index(group.get("hooks")):
                if is_our_entry(entry):
                    yield InstalledHook(event, group_index, entry_index, group.get("matcher") or "", entry)


def is_our_entry(entry: object) -> bool:
    return isinstance(entry, dict) and LAUNCHER in str(entry.get("command"))


def _objects_by_index(items: object) -> list[tuple[int, dict[str, Any]]]:
    if not isinstance(items, list):
        return []
    return [(index, item) for index, item in enumerate(items) if isinstance(item, dict)]


def with_hooks(text: str, hooks: Sequence[Hook], command: str) -> str:
    """Add our entries to ``text``, or bring their command up to date.

    Entries are added last and changed in place, because Codex ties its trust to their position.
    """
    text = jsonc.or_empty_object(text)
    for hook in hooks:
        text = _with_hook(text, hook, command)
    return text


def _with_hook(text: str, hook: Hook, command: str) -> str:
    group: dict[str, Any] = {}
    if hook.matcher:
        group["matcher"] = hook.matcher
    group["hooks"] = [{"type": "command", "command": command, "timeout": hook.timeout}]

    root = jsonc.root(text)
    events = root.child("hooks")
    if events is None:
        return jsonc.append(text, root, {hook.event: [group]}, "hooks")
    if events.value is None:
        return _with_hook(jsonc.remove(text, root, events), hook, command)
    if not isinstance(events.value, dict):
        raise ValueError('"hooks" is not an object')

    groups = events.child(hook.event)
    if groups is None:
        return jsonc.append(text, events, [group], hook.event)
    if not isinstance(groups.value, list):
        raise ValueError(f'"hooks.{hook.event}" is not a list')

    ours = next((found for found in our_hooks(root.value) if found.event == hook.event), None)
    if ours is None:
        return jsonc.append(text, groups, group)
    nodes = _nodes_of(root, ours)
    if _lacks_tools(ours, hook, nodes):
        matcher = nodes.group.child("matcher")
        assert matcher is not None
        return _with_hook(jsonc.replace(text, matcher, hook.matcher), hook, command)
    if ours.entry["command"] == command:
        return text
    return jsonc.replace(text, nodes.entry, ours.entry | {"command": command})


def _lacks_tools(ours: InstalledHook, hook: Hook, nodes: "_HookNodes") -> bool:
    """Whether it has an earlier release's matcher. One that other hooks share is the user's."""
    if not (isinstance(ours.matcher, str) and ours.matcher) or len(nodes.entries.children) > 1:
        return False
    return set(ours.matcher.split("|")) < set(hook.matcher.split("|"))


def without_hooks(text: str) -> str:
    """Remove our entries from ``text``, with the lists and objects that held nothing else."""
    while True:
        root = jsonc.root(text)
        ours = next(our_hooks(root.value), None)
        if ours is None:
            return text
        text = _without_hook(text, root, ours)


def _without_hook(text: str, root: jsonc.Node, hook: InstalledHook) -> str:
    nodes = _nodes_of(root, hook)
    if len(nodes.entries.children) > 1:
        return jsonc.remove(text, nodes.entries, nodes.entry)
    if not jsonc.holds_only(text, nodes.groups, nodes.group):
        return jsonc.remove(text, nodes.groups, nodes.group)
    if not jsonc.holds_only(text, nodes.events, nodes.groups):
        return jsonc.remove(text, nodes.events, nodes.groups)
    return jsonc.remove(text, root, nodes.events)


class _HookNodes(NamedTuple):
    """The nodes that lead to one entry, from the outside in."""

    events: jsonc.Node
    groups: jsonc.Node
    group: jsonc.Node
    entries: jsonc.Node
    entry: jsonc.Node


def _nodes_of(root: jsonc.Node, hook: InstalledHook) -> _HookNodes:
    events = root.child("hooks")
    assert events is not None
    groups = events.child(hook.event)
    assert groups is not None
    group = groups.children[hook.group_index]
    entries = group.child("hooks")
    assert entries is not None
    return _HookNodes(events, groups, group, entries, entries.children[hook.entry_index])
