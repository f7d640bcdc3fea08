"""Our entries in a settings file of Cursor's and Cascade's shape: ``{"hooks": {event: [entry]}}``."""

from typing import Any, NamedTuple

from byheart.agents.formats import jsonc
from byheart.agents.formats.hook_settings import is_our_entry
from byheart.agents.settings_files import Edit

_WRONG_SHAPE = '"hooks" is not an object of lists'


class HookListEdit(Edit):
    """Adds and removes one entry for each event. ``defaults`` are other keys that the file needs."""

    def __init__(self, path: str, entries: dict[str, dict[str, Any]], **defaults: object) -> None:
        self.path = path
        self.what = f"{len(entries)} hooks"
        self.events = tuple(entries)
        self._entries = entries
        self._defaults = defaults

    def installed(self, text: str) -> dict[str, str]:
        return {ours.event: ours.entry.value["command"] for ours in _our_entries(text)}

    def applied(self, text: str) -> str:
        text = jsonc.or_empty_object(text)
        for key, value in self._defaults.items():
            text = _with_default(text, key, value)
        text = _with_default(text, "hooks", {})
        for event in self.events:
            text = self._with_hook(text, event)
        return text

    def _with_hook(self, text: str, event: str) -> str:
        hooks = jsonc.root(text).child("hooks")
        if hooks is None or not isinstance(hooks.value, dict):
            raise ValueError(_WRONG_SHAPE)
        entries = hooks.child(event)
        if entries is None:
            return jsonc.append(text, hooks, [self._entries[event]], event)
        if not isinstance(entries.value, list):
            raise ValueError(_WRONG_SHAPE)

        ours = next((found.entry for found in _our_entries(text) if found.event == event), None)
        if ours is None:
            return jsonc.append(text, entries, self._entries[event])
        command = self._entries[event]["command"]
        if ours.value["command"] == command:
            return text
        return jsonc.replace(text, ours, ours.value | {"command": command})

    def undone(self, text: str) -> str:
        while found := _our_entries(text):
            ours = found[0]
            if len(ours.entries.children) == 1:
                text = jsonc.remove(text, ours.hooks, ours.entries)
            else:
                text = jsonc.remove(text, ours.entries, ours.entry)
        return text


def _with_default(text: str, key: str, value: object) -> str:
    root = jsonc.root(text)
    if root.child(key):
        return text
    return jsonc.append(text, root, value, key)


class _OurEntry(NamedTuple):
    """An entry that runs byheart, and the nodes that hold it."""

    event: str
    hooks: jsonc.Node
    entries: jsonc.Node
    entry: jsonc.Node


def _our_entries(text: str) -> list[_OurEntry]:
    hooks = jsonc.root(jsonc.or_empty_object(text)).child("hooks")
    if hooks is None:
        return []
    found = []
    for entries in hooks.children:
        for entry in entries.children:
            if is_our_entry(entry.value):
                found.append(_OurEntry(entries.key, hooks, entries, entry))
    return found
