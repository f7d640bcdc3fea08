"""Reporting the files that a model was given without a tool call."""

import re
from collections.abc import Iterable

from byheart.model import Attached

MAX_PATH = 1000
_OTHER_URL = re.compile(r"(?!file://)[\w+.:-]{2,80}://|data:")


def attached(paths: Iterable[object]) -> list[Attached]:
    """Report each path once. A value that can't name a file, such as a web address, is passed over."""
    texts = [path.strip() for path in paths if isinstance(path, str)]
    return [Attached(text) for text in dict.fromkeys(texts) if may_name_a_file(text)]


def may_name_a_file(text: str) -> bool:
    return 0 < len(text) <= MAX_PATH and "\n" not in text and not _OTHER_URL.match(text)


def paths_of_elements(text: str, *tags: str) -> list[str]:
    """List the paths in opening tags like ``<file_content path="notes.md">``."""
    return re.findall(rf'<(?:{"|".join(tags)}) (?:[^<>\n]{{0,200}}? )?path="([^"\n]{{1,{MAX_PATH}}})"', text)
