"""Claude Code's own memory: ``projects/<slug>/memory/*.md``."""

import os
import re
from collections.abc import Callable, Iterator

from byheart import folders
from byheart.agents.base import MemoryFile
from byheart.agents.slugs import folder_on_disk, slug_of
from byheart.files import entries, find_files
from byheart.model import AgentMemory
from byheart.text.markdown import split_front_matter


def find(home: str, known_folders: Callable[[], list[str]]) -> Iterator[MemoryFile]:
    by_slug: dict[str, str] = {}
    for project in entries(os.path.join(home, "projects")):
        paths = list(find_files(os.path.join(project.path, "memory"), (".md",)))
        if not paths:
            continue
        if not by_slug:
            # Memory belongs to the repository, which may be above every folder that was worked in.
            above = {outer for folder in known_folders() for outer in folders.lineage(folder)}
            by_slug = {slug_of(folder): folder for folder in [*sorted(above), *known_folders()]}
        if folder := by_slug.get(slug_of(project.name)) or folder_on_disk(slug_of(project.name)):
            yield from (MemoryFile(path, folder) for path in paths)


def read(file: MemoryFile, text: str) -> Iterator[AgentMemory]:
    header, body = split_front_matter(text)
    # Read by pattern: a model writes this front matter, and often not as valid YAML.
    fields = {key: value.strip("\"' ") for key, value in re.findall(r"(?m)^[ \t]*(\w+): *(.*)$", header)}
    description = fields.get("description", "")
    yield AgentMemory(
        file.folder,
        body.strip(),
        description=description if len(description) > 2 else "",
        topic=fields.get("type", ""),
        session_id=fields.get("originSessionId", ""),
    )
