"""Our entries in Cursor's ``{"version": 1, "hooks": {event: [entry]}}``."""

from byheart.agents.formats import jsonc
from byheart.agents.settings_files import LAUNCHER, Edit

_MATCHERS = {"preToolUse": "Write|Edit|StrReplace|Delete|ApplyPatch"}


class HookFileEdit(Edit):
    events = (
        "sessionStart",
        "beforeSubmitPrompt",
        "beforeShellExecution",
        "preToolUse",
        "preCompact",
        "stop",
        "sessionEnd",
    )
    what = f"{len(events)} hooks"

    def __init__(self, path: str, command: str) -> None:
        self.path, self._command = path, command

    def applied(self, text: str) -> str:
        text = jsonc.or_empty_object(text)
        for key, value in (("version", 1), ("hooks", {})):
            root = jsonc.root(text)
            text = text if root.child(key) else jsonc.append(text, root, value, key)
        for event in self.events:
            entry = {
                "command": self._command,
                "timeout": 5,
                **({"matcher": _MATCHERS[event]} if event in _MATCHERS else {}),
            }
            hooks = jsonc.root(text).child("hooks")
            listed = hooks.child(event) if hooks else None
            if (
                not hooks
                or not isinstance(hooks.value, dict)
                or (listed and not isinstance(listed.value, list))
            ):
                raise ValueError('"hooks" is not an object of lists')
            ours = next((each for each in _ours(text) if each[0].key == event), None)
            if not listed:
                text = jsonc.append(text, hooks, [entry], event)
            elif not ours:
                text = jsonc.append(text, listed, entry)
            elif ours[1].value["command"] != self._command:
                text = jsonc.replace(text, ours[1], ours[1].value | {"command": self._command})
        return text

    def undone(self, text: str) -> str:
        while found := _ours(text):
            (listed, entry), hooks = found[0], jsonc.root(text).child("hooks")
            text = (
                jsonc.remove(text, hooks, listed)
                if hooks and len(listed.children) == 1
                else jsonc.remove(text, listed, entry)
            )
        return text

    def installed(self, text: str) -> dict[str, str]:
        return {listed.key: entry.value["command"] for listed, entry in _ours(text)}


def _ours(text: str) -> list[tuple[jsonc.Node, jsonc.Node]]:
    hooks = jsonc.root(jsonc.or_empty_object(text)).child("hooks")
    return [
        (listed, entry)
        for listed in (hooks.children if hooks else ())
        for entry in listed.children
        if isinstance(entry.value, dict) and LAUNCHER in str(entry.value.get("command"))
    ]
