"""The values in a note's front matter. A bad field costs that field, and is reported."""

import datetime
import re
from typing import Any

from byheart.model import Problem
from byheart.periods import written_day
from byheart.privacy import visibility
from byheart.privacy.forgotten import NOTHING_FORGOTTEN, Forgotten
from byheart.privacy.redaction import redact
from byheart.text.front_matter import Document

_MOST_ITEMS = 100
_ISO_DATE = r"\b(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?!\d)"


class Fields:
    """One note's front matter. Every value that it gives is redacted."""

    def __init__(self, document: Document, file: str, forgotten: Forgotten, problems: list[Problem]) -> None:
        self._file = file
        self._forgotten = forgotten
        self._problems = problems
        self.is_in_doubt = False  # it may mean private, and that has been reported
        try:
            self._values = document.as_yaml()
        except ValueError as error:
            remedy = "Correct the YAML; a value with brackets, quotes or colons needs quotation marks."
            self._doubt(f"the front matter can't be read ({error})", remedy)
            self._values = _salvaged(document)

    def text(self, key: str) -> str:
        value = self._values.get(key)
        if isinstance(value, list) and len(value) == 1:
            value = value[0]
        if value is None:
            return ""
        if not isinstance(value, str):
            self._report(f"{key} was ignored: it must be one line of text")
            return ""
        return _one_line(value, self._forgotten).removeprefix("“").removesuffix("”")

    def names(self, key: str) -> tuple[str, ...]:
        """Read a list, which may also be written as text with commas."""
        return self._list(key, self._forgotten)

    def flag(self, key: str) -> bool:
        return self.text(key).lower() in ("true", "yes", "on", "1")

    def date(self, key: str) -> str:
        """Read a date as ISO."""
        text = self.text(key)
        if not text:
            return ""
        try:
            return iso_date(text) or written_day(text)
        except ValueError as error:
            self._report(f"{key} was ignored: {text[:40]!r} is {error}")
            return ""

    def visibility(self) -> str:
        """Return the level that the note states or its tags imply, if any. In doubt, it is private."""
        tags = self._list("tags", NOTHING_FORGOTTEN)  # a forgotten word may be the tag that keeps it private
        stated = self._values.get("visibility") or None
        level = visibility.level_of(stated, tags)
        if level is None:
            self._doubt("visibility must be public, team or private", "Write one of the three.")
        if level == visibility.PRIVATE or self.is_in_doubt:
            return visibility.PRIVATE
        return str(level) if stated else ""

    def _list(self, key: str, forgotten: Forgotten) -> tuple[str, ...]:
        items = self._values.get(key) or []
        if isinstance(items, str):
            items = re.split(r"[,;]|\s(?=#)", items)
        if not isinstance(items, list) or not all(isinstance(item, str | None) for item in items):
            if key == "tags":
                self._doubt("tags must be a list of names", "Write them as in tags: [one, two].")
            else:
                self._report(f"{key} was ignored: it must be a list of names")
            return ()
        names = [_one_line(item or "", forgotten).strip("“”") for item in items[:_MOST_ITEMS]]
        if key == "tags":
            return tuple(name.lstrip("#") for name in names if name)
        return tuple(name for name in names if name)

    def _doubt(self, cause: str, remedy: str) -> None:
        self.is_in_doubt = True
        self._report(f"{cause}, so the note is kept private", remedy)

    def _report(self, reason: str, remedy: str = "") -> None:
        problem = Problem(self._file, redact(reason, self._forgotten), whole_file=False, remedy=remedy)
        if problem not in self._problems:
            self._problems.append(problem)


def _one_line(text: str, forgotten: Forgotten) -> str:
    return " ".join(redact(text, forgotten).split())


def _salvaged(document: Document) -> dict[str, Any]:
    """Salvage from broken front matter what says which entity to keep private."""
    values = {}
    for line in document.lines():
        up_to_quote = re.match(r"""["']?([^"']+)""", line.written)
        if line.key in ("name", "path", "title", "about") and up_to_quote and not line.is_indented:
            values[line.key] = up_to_quote[1]
    return values


def iso_date(text: str) -> str:
    """Return the first real date in ``text`` that is written year first."""
    for year, month, day in re.findall(_ISO_DATE, text):
        try:
            return datetime.date(int(year), int(month), int(day)).isoformat()
        except ValueError:
            continue
    return ""
