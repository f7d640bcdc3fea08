"""Our file under ``read:`` in .aider.conf.yml."""

import json
import re

from byheart import yamltext
from byheart.agents.settings_files import Edit

_KEY = r"(?m)^\ufeff?read *:[ \t]*([^#\r\n]*?)[ \t]*(?:#[^\r\n]*)?(?:\r?\n|\Z)"


class ReadListEdit(Edit):
    what = "the file of L0 and rules"

    def __init__(self, path: str, context_file: str) -> None:
        self.path, self._file, self._item = path, context_file, json.dumps(context_file, ensure_ascii=False)

    def applied(self, text: str) -> str:
        before = _listed(text)
        if self._file in before:
            return text
        newline, key = "\r\n" if "\r\n" in text else "\n", re.search(_KEY, text)
        if not key:
            text += f"{newline * bool(text)}read:{newline}  - {self._item}{newline}"
        elif not key[1]:
            indent = re.match(r"(?:\s*#.*\n|\s*\n)*( *)- ", text[key.end() :])
            line = (
                f"{newline * (key[0][-1] != chr(10))}{indent[1] if indent else '  '}- {self._item}{newline}"
            )
            text = text[: key.end()] + line + text[key.end() :]
        else:
            others = key[1][1:] if key[1][0] == "[" else f"{key[1]}]"
            text = f"{text[: key.start(1)]}[{self._item}, {others}{text[key.end(1) :]}"
        if _listed(text) != [self._file, *before]:
            raise ValueError("its read: is laid out in a way that can't be edited safely")
        return text

    def undone(self, text: str) -> str:
        if self._file not in (listed := _listed(text)):
            return text
        item = rf"""["']?(?:{re.escape(self._item[1:-1])}|{re.escape(self._file)})["']?"""
        if len(listed) == 1:
            text = re.sub(rf"(?:\r?\n)?read:\r?\n  - {item}\r?\n", "", text)
        return re.sub(rf"(?m)^ *- {item} *(?:\r?\n|\Z)|{item}, |, *{item}|{item}", "", text)


def _listed(text: str) -> list[str]:
    settings = yamltext.load(text.removeprefix("\ufeff")) or {}
    if not isinstance(settings, dict):
        raise ValueError("it is not a mapping of settings")
    listed = settings.get("read") or []
    return listed if isinstance(listed, list) else [listed]
