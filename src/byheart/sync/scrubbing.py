"""Taking out of a row what must not leave the machine: hidden names, the names of projects that stay, and paths."""

import glob
import os
import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from byheart import folders
from byheart.library import sync_fields
from byheart.library.export_rows import within_limit
from byheart.model import Entity
from byheart.privacy.filter import PrivacyFilter
from byheart.privacy.masking import is_distinctive, masked
from byheart.privacy.redaction import map_strings
from byheart.privacy.verdicts import Boundaries
from byheart.text.name_finder import NameFinder
from byheart.text.spelling import name_key

_MOST_GLOB_MATCHES = 1000
# A name that is spelled like an identifier: "my-api", "myApi" or "api2".
_IDENTIFIER = r"[^\W_][-_.][^\W_]|[a-z][A-Z]|[^\W\d]\d"

_PATH_MARK = "[path]"
_PART = r"""[^\s"'`)]"""
_START = (
    r"(?<![\w/.:*<\]])(?:file://)?/(?!/|(?:api|v\d+)/)[\w.@-]+/"  # but for a web service's usual routes
    r"|(?<![\w/])(?:~[\w-]*|\$HOME|\$\{HOME\}|%USERPROFILE%)[\\/]"
    r"|(?<![\w/.])[A-Za-z]:[\\/](?!/)"
    r"|(?:(?<=\w:)|(?<=-[A-Za-z]))/[\w.@-]+/"  # host:/path, -I/path
    r"|\\\\[\w.$-]+\\"
)
# A space belongs to the path if a later part has a separator too, as in "My Documents/plan".
_REST = rf"{_PART}*(?:(?<![.,;:])(?: [A-Z]\w*){{0,2}} [\w&-]+[\\/]{_PART}*)*"
_REST += r"(?:(?<![.,;:])(?: [A-Z\d]\w*){0,3} [\w&-]+\.[A-Za-z]\w{1,4}\b)?"  # or it ends like a file's name


class Scrubber:
    """Scrubs the rows for one remote."""

    def __init__(
        self,
        privacy: PrivacyFilter,
        *,
        leaving: list[Entity],
        staying: list[Entity],
        user_home: str,
        allows_paths: bool,
    ) -> None:
        """With ``allows_paths``, only the paths in restricted folders are taken out."""
        self._privacy = privacy
        self._allows_paths = allows_paths
        names = [name for entity in staying for name in (entity.name, *entity.aliases)]
        names += _restricted_folder_names(privacy.boundaries)
        keys = {name_key(name) for name in names if _can_be_masked(name)}
        self._staying_names = NameFinder(keys - name_keys(leaving))
        known_folders = {folder for entity in leaving + staying for folder in entity.folders} | {user_home}
        self._known_folders = sorted(known_folders, key=len, reverse=True)

    def row(self, row: dict[str, Any]) -> dict[str, Any]:
        """A row as it may leave. The privacy filter has to have admitted it."""
        scrubbed = masked(self._staying_names, self._privacy.mask_row(row))
        for field in ("aliases", "tags", "supersedes"):
            if field in scrubbed:  # a masked name is no name
                scrubbed[field] = [name for name in scrubbed[field] if name in row[field]]
        scrubbed = map_strings(scrubbed, self._without_paths)
        # A mask may be longer than the name that it stands for.
        fitted = {field: within_limit(field, value) for field, value in scrubbed.items()}
        return fitted | sync_fields.valid_fields(row)

    def text(self, text: str) -> str:
        """A text as it may leave."""
        return self._without_paths(masked(self._staying_names, self._privacy.mask(text)))

    def _without_paths(self, text: str) -> str:
        return without_paths(text, self._known_folders, self._may_leave)

    def _may_leave(self, path: str) -> bool:
        return self._allows_paths and self._privacy.admits_folders([path.rstrip(".,;:")])


def name_keys(entities: list[Entity]) -> set[str]:
    """The keys of the entities' names and aliases."""
    return {name_key(name) for entity in entities for name in (entity.name, *entity.aliases)}


def _can_be_masked(name: str) -> bool:
    """Masking an ordinary word would spoil every text that has it."""
    return is_distinctive(name) or re.search(_IDENTIFIER, name) is not None


def _restricted_folder_names(boundaries: Boundaries) -> Iterator[str]:
    """The names of the folders that the settings restrict.

    They are needed because an excluded folder is no entity, and nor is a private one in which no agent has worked.
    """
    patterns = [*boundaries.exclude, *boundaries.private]
    for _, globs in boundaries.isolate:
        patterns += globs
    for pattern in patterns:
        top = pattern.removesuffix("/**")
        if os.path.isabs(top) and "**" not in top:
            for path in islice(glob.iglob(top), _MOST_GLOB_MATCHES):
                if os.path.isdir(path):
                    yield folders.name(path)
        if not glob.has_magic(folders.name(top)):
            yield folders.name(top)


def without_paths(text: str, known_folders: list[str], may_stay: Callable[[str], bool]) -> str:
    """Put a mark in place of each absolute path that may not stay. In doubt, it is a path.

    ``known_folders`` come longest first. They are recognised whatever characters they hold.
    """
    if "/" not in text and "\\" not in text:
        return text
    known = [re.escape(folder) for folder in known_folders if folder.strip("/") and folder in text]
    start = "|".join([*known, _START])
    quoted_path = rf"""(?P<quote>["'`])(?P<path>(?:{start})[^"'`\n]*)(?P=quote)"""
    bare_path = f"(?:{start}){_REST}"

    def replacement(found: re.Match[str]) -> str:
        if may_stay(found["path"] or found[0]):
            return found[0]
        quote = found["quote"] or ""
        return f"{quote}{_PATH_MARK}{quote}"

    return re.sub(f"{quoted_path}|{bare_path}", replacement, text)
