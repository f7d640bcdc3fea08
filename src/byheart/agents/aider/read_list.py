"""Our file under ``read:`` in ``.aider.conf.yml``. The text is edited in place, to keep comments and layout."""

import json
import re

from byheart import yamltext
from byheart.agents.settings_files import Edit, newline_of

_READ_LINE = r"(?m)^\ufeff?read *:[ \t]*(?P<value>[^#\r\n]*?)[ \t]*(?:#[^\r\n]*)?(?:\r?\n|\Z)"
_FIRST_ITEM = r"(?:\s*#.*\n|\s*\n)*(?P<indent> *)- "  # after any comments and blank lines


class ReadListEdit(Edit):
    """Puts ``context_file`` first among the files that Aider always reads, and takes it out."""

    what = "the file of L0 and rules"

    def __init__(self, path: str, context_file: str) -> None:
        self.path = path
        self._file = context_file
        self._quoted_file = json.dumps(context_file, ensure_ascii=False)

    def applied(self, text: str) -> str:
        listed = _listed_files(text)
        if self._file in listed:
            return text
        read_line = re.search(_READ_LINE, text)
        if not read_line:
            text = self._with_new_list(text)
        elif read_line["value"]:
            text = self._with_inline_item(text, read_line)
        else:
            text = self._with_item_below(text, read_line)
        if _listed_files(text) != [self._file, *listed]:
            raise ValueError("its read: is laid out in a way that can't be edited safely")
        return text

    def _with_new_list(self, text: str) -> str:
        newline = newline_of(text)
        if text:
            text += newline
        return f"{text}read:{newline}  - {self._quoted_file}{newline}"

    def _with_inline_item(self, text: str, read_line: re.Match[str]) -> str:
        """Add to ``read: [a, b]``, or make such a list of ``read: a``."""
        value = read_line["value"]
        if not value.startswith("["):
            value = f"[{value}]"
        value = f"[{self._quoted_file}, {value.removeprefix('[')}"
        return text[: read_line.start("value")] + value + text[read_line.end("value") :]

    def _with_item_below(self, text: str, read_line: re.Match[str]) -> str:
        """Add to a list that has an item on each line."""
        newline = newline_of(text)
        before = text[: read_line.end()]
        after = text[read_line.end() :]
        if not before.endswith("\n"):
            before += newline
        first_item = re.match(_FIRST_ITEM, after)
        indent = first_item["indent"] if first_item else "  "
        return f"{before}{indent}- {self._quoted_file}{newline}{after}"

    def undone(self, text: str) -> str:
        listed = _listed_files(text)
        if self._file not in listed:
            return text
        escaped_file = self._quoted_file[1:-1]
        item = rf"""["']?(?:{re.escape(escaped_file)}|{re.escape(self._file)})["']?"""
        if len(listed) == 1:
            whole_list = rf"(?:\r?\n)?read:\r?\n  - {item}\r?\n"
            text = re.sub(whole_list, "", text)
        on_its_own_line = rf"^ *- {item} *(?:\r?\n|\Z)"
        inline = rf"{item}, |, *{item}|{item}"
        return re.sub(rf"(?m){on_its_own_line}|{inline}", "", text)


def _listed_files(text: str) -> list[str]:
    settings = yamltext.load(text.removeprefix("\ufeff")) or {}
    if not isinstance(settings, dict):
        raise ValueError("it is not a mapping of settings")
    listed = settings.get("read") or []
    return listed if isinstance(listed, list) else [listed]
