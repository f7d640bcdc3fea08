"""The owner's Markdown notes, which add entities and outrank what was inferred."""

import datetime
import os
import re
from typing import Any, NamedTuple

from byheart import folders
from byheart.files import UnreadableFile, find_files, read_bytes
from byheart.locations import Locations
from byheart.model import Fact, Problem, Quote, day
from byheart.periods import written_day
from byheart.privacy import visibility
from byheart.privacy.forgotten import NOTHING_FORGOTTEN, Forgotten
from byheart.privacy.misreading import unambiguous_text
from byheart.privacy.redaction import redact
from byheart.text import markdown
from byheart.text.prose import opening, prose

MAX_NAME = 128
MAX_FACT = 2000
FACTS = "facts"  # the folder in notes/
_ENDED = r"(?i)\W*(?:status\W*)?(?:\d{4}-\d\d-\d\d\W*)?(?:(?:this |the )?(?:project )?(?:is |was |has been |now )+)?(archived|cancell?ed)\b"
_ISO_DATE = r"\b(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?!\d)"


class Note(NamedTuple):
    file: str
    time: int
    names: tuple[str, ...]  # what it may be about, likeliest first
    named: bool = False  # by its front matter, and not just by its heading or its file
    type: str = ""
    aliases: tuple[str, ...] = ()
    summary: str = ""
    summary_stated: bool = False  # in the front matter
    details: str = ""
    body: str = ""
    tags: tuple[str, ...] = ()
    visibility: str = ""
    status: str = ""
    valid_from: str = ""
    valid_to: str = ""
    last_touched: str = ""
    path: str = ""
    pinned: bool = False
    supersedes: tuple[str, ...] = ()
    superseded_by: str = ""
    log: tuple[Quote, ...] = ()
    muted: bool = False
    merges: tuple[str, ...] = ()  # the names or folders of other entities that are this one
    fact: Fact | None = None  # if it is one; ``names`` is then empty unless it is about something
    replaces: str = ""  # a fact's id


def read_all(locations: Locations, forgotten: Forgotten, problems: list[Problem]) -> list[Note]:
    return [
        read(path, os.path.splitext(os.path.basename(path))[0], locations, forgotten, problems)
        for path in find_files(locations.notes, (".md", ".markdown"))
    ]


def read(path: str, name: str, locations: Locations, forgotten: Forgotten, problems: list[Problem]) -> Note:
    """The note in a file. One that can't be understood may have said "private", and is taken so."""
    file, name = redact(path, forgotten), redact(name, forgotten)[:MAX_NAME]
    try:
        text = unambiguous_text(read_bytes(path))
        time = int(os.path.getmtime(path) * 1000)
    except (UnreadableFile, OSError) as error:
        problems.append(Problem(file, f"{error}; {name} is kept private until this is fixed"))
        return Note(file, 0, (name,), visibility=visibility.PRIVATE)
    header, body = markdown.split_front_matter(text)
    if not header and re.match(r"\s*---[ \t]*\n[\w-]+ *:", text):
        header, _, body = text.strip().partition("\n")[2].partition("\n\n")  # never closed
    fields = _Fields(header, file, forgotten, problems)
    body = redact(body, forgotten)
    if fields.text("about") or os.path.dirname(path) == os.path.join(locations.notes, FACTS):
        fact = Fact(
            name.rpartition("-")[2],
            " ".join(body.split())[:MAX_FACT],
            fields.date("date") or day(time),
            fields.text("by")[:60],
        )
        about = (fields.text("about")[:MAX_NAME],) if fields.text("about") else ()
        return Note(
            file,
            time,
            about,
            type=fields.text("type")[:64],
            visibility=fields.visibility(),
            path=fields.folder("path", locations),
            fact=fact,
            replaces=fields.text("replaces"),
        )
    blocks = list(markdown.blocks(body))
    heading = blocks[0].text if blocks and blocks[0].kind == "heading" and blocks[0].level == 1 else ""
    heading = re.split(r" [-–—] |: ", heading)[0]
    stated = fields.text("name") or fields.text("title")
    names = [stated] if fields.text("name") else [stated, heading if len(heading.split()) <= 6 else "", name]
    summary, details = _summary_and_details(blocks)
    given = fields.text("summary") or fields.text("description")
    ended, ended_on = _ending(blocks)
    tags = fields.list("tags")
    status = fields.text("status").lower()
    valid_to = fields.date("valid_to")
    if ended or re.match(_ENDED, status) or any(re.fullmatch(_ENDED, tag) for tag in tags):
        status, valid_to = "archived", valid_to or ended_on or day(time)
    return Note(
        file=file,
        time=time,
        names=tuple(dict.fromkeys(each[:MAX_NAME] for each in names if each)),
        named=bool(fields.text("name")),
        type=fields.text("type")[:64],
        aliases=tuple(each[:MAX_NAME] for each in (*fields.list("aliases"), *fields.list("alias"))),
        summary=given[:2000] or summary,
        summary_stated=bool(given),
        details=f"{summary} {details}".strip() if given else details,
        body=prose(body) or given,
        tags=tags,
        status={"paused": "dormant"}.get(
            status, status if status in ("active", "dormant", "archived") else ""
        ),
        valid_from=fields.date("valid_from"),
        valid_to=valid_to,
        last_touched=fields.date("last_touched"),
        path=fields.folder("path", locations),
        pinned=fields.flag("pinned") or fields.flag("pin"),
        muted=fields.flag("muted") or fields.flag("mute"),
        merges=tuple(locations.expand(each) if each[0] == "~" else each for each in fields.list("merges")),
        supersedes=fields.list("supersedes"),
        superseded_by=fields.text("superseded_by"),
        visibility=fields.visibility(),
    )


class _Fields:
    """Front matter. A bad field costs that field."""

    def __init__(self, header: str, file: str, forgotten: Forgotten, problems: list[Problem]) -> None:
        self._forgotten = forgotten
        self._file, self._problems, self._header = file, problems, header
        self._doubtful = False
        self._values: dict[str, Any] = {}
        if header.strip():
            loaded = self._load(
                re.sub(r"(?m)^\t+", lambda tabs: "  " * len(tabs[0]), header.replace("\xa0", " "))
            )
            self._values = {re.sub("[ -]", "_", key.strip().lower()): value for key, value in loaded.items()}

    def _load(self, header: str) -> dict[str, Any]:
        from byheart import yamltext

        # People write "summary: Payouts: daily" and "tags: #work", which YAML rejects or misreads.
        mended = re.sub(r"(?m)^(\w+):(?=[^\s/])", r"\1: ", header)
        mended = re.sub(
            r"""(?m)^(\w+): +(?!["'\[{|>])([#@`*].*|.*: .*)$""",
            lambda line: "{}: '{}'".format(line[1], line[2].strip().replace("'", "''")),
            mended,
        )
        try:
            loaded = yamltext.load("\n" + mended)  # the blank line stands for "---", for line numbers
            if not isinstance(loaded, dict | None):
                raise ValueError("it is not a list of fields")
        except ValueError as error:
            self._doubtful = True
            self._report(f"the front matter can't be read, so the note is kept private: {error}")
            return dict(re.findall(r"""(?m)^(name|path): *["']?([^\n"']+)""", header))
        return loaded or {}

    def _report(self, reason: str) -> None:
        problem = Problem(self._file, redact(reason, self._forgotten), whole_file=False)
        if problem not in self._problems:
            self._problems.append(problem)

    def text(self, key: str) -> str:
        value = self._values.get(key)
        if isinstance(value, list) and len(value) == 1:
            value = value[0]
        if value is not None and not isinstance(value, str):
            self._report(f"{key} was ignored: it must be one line of text")
            return ""
        return " ".join(redact(value or "", self._forgotten).split()).removeprefix("“").removesuffix("”")

    def list(self, key: str) -> tuple[str, ...]:
        return self._list(key, self._forgotten)

    def _list(self, key: str, forgotten: Forgotten) -> tuple[str, ...]:
        value = self._values.get(key) or []
        if isinstance(value, str):
            value = re.split(r"[,;]|\s(?=#)", value)
        if not isinstance(value, list) or not all(isinstance(item, str | None) for item in value):
            self._doubtful |= key == "tags"
            self._report(f"{key} was ignored: it must be a list of names")
            return ()
        items = (" ".join(redact(item or "", forgotten).split()).strip("“”") for item in value[:100])
        return tuple(item.lstrip("#") if key == "tags" else item for item in items if item)

    def flag(self, key: str) -> bool:
        return self.text(key).lower() in ("true", "yes", "on", "1")

    def folder(self, key: str, locations: Locations) -> str:
        return folders.normal(locations.expand(self.text(key))) if self.text(key) else ""

    def date(self, key: str) -> str:
        text = self.text(key)
        try:
            return text and (iso_date(text) or written_day(text))
        except ValueError as error:
            self._report(f"{key} was ignored: {text[:40]!r} is {error}")
            return ""

    def visibility(self) -> str:
        tags = self._list("tags", NOTHING_FORGOTTEN)  # a forgotten word may be the tag that keeps it private
        stated = self._values.get("visibility") or None
        if self.text("private").lower() in ("true", "yes"):
            stated = visibility.PRIVATE
        level = visibility.level_of(stated, tags)
        if level is None:
            self._report("visibility must be public, team or private, so the note is kept private")
        if level is None or self._doubtful:
            return visibility.PRIVATE
        return level if stated or level == visibility.PRIVATE else ""


def iso_date(text: str) -> str:
    """The first real date in ``text`` that is written year first."""
    for year, month, day_of_month in re.findall(_ISO_DATE, text):
        try:
            return datetime.date(int(year), int(month), int(day_of_month)).isoformat()
        except ValueError:
            continue
    return ""


def _sections(blocks: list[markdown.Block]) -> list[tuple[bool, markdown.Block]]:
    """Each block of prose, and whether it stands under the heading "Status"."""
    found, status_level = [], 0
    for block in blocks:
        if block.kind != "heading":
            found.append((bool(status_level) or block.text.lower().startswith("status:"), block))
        elif heading := re.fullmatch(r"(?i)\W*(?:current |project )?status\b\W*(.*)", block.text):
            status_level = block.level
            if heading[1]:
                found.append((True, block._replace(text=heading[1])))
        elif block.level <= status_level:
            status_level = 0
    return found


def _ending(blocks: list[markdown.Block]) -> tuple[bool, str]:
    """Whether the status opens with "archived" or "canceled": "Active; v1 was archived" doesn't."""
    status = [block.text for in_status, block in _sections(blocks) if in_status]
    return bool(status and re.match(_ENDED, status[0])), iso_date(" ".join(status))


def _summary_and_details(blocks: list[markdown.Block]) -> tuple[str, str]:
    sections = _sections(blocks)
    first = next((block for in_status, block in sections if not in_status and block.kind != "item"), None)
    summary = opening(first.text) if first else ""
    rest = [
        block.text[len(summary) :].strip()
        if block is first
        else f"Status: {block.text}"
        if in_status
        else block.text
        for in_status, block in sections
    ]
    details = prose("\n\n".join(part.replace("Status: Status:", "Status:") for part in rest if part))
    return summary, details[:2000]
