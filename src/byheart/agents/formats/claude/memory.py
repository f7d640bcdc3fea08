"""Claude Code's own memory: ``projects/<slug>/memory/*.md``."""

import os
from collections.abc import Callable, Iterator

from byheart import folders
from byheart.agents.reading import MemoryFile
from byheart.agents.slugs import folder_on_disk, slug_of
from byheart.files import entries, find_files
from byheart.model import AgentMemory
from byheart.privacy.visibility import PRIVATE
from byheart.text import front_matter


def find(home: str, known_folders: Callable[[], list[str]]) -> Iterator[MemoryFile]:
    """Yield each memory file whose project's folder can be told from its slug."""
    folders_by_slug: dict[str, str] = {}
    for project in entries(os.path.join(home, "projects")):
        paths = list(find_files(os.path.join(project.path, "memory"), (".md",)))
        if not paths:
            continue
        if not folders_by_slug:
            folders_by_slug = _by_slug(known_folders())
        slug = slug_of(project.name)
        folder = folders_by_slug.get(slug) or folder_on_disk(slug)
        if folder:
            for path in paths:
                yield MemoryFile(path, folder)


def _by_slug(worked_in: list[str]) -> dict[str, str]:
    # Memory belongs to the repository, which may be above every folder that was worked in.
    above = {outer for folder in worked_in for outer in folders.lineage(folder)}
    return {slug_of(folder): folder for folder in sorted(above) + worked_in}


def read(file: MemoryFile, text: str) -> Iterator[AgentMemory]:
    document = front_matter.split(text)
    # A model writes these, at any depth, and means no comment by the "#" in "fixes issue #12".
    fields = {line.key: line.written.strip("\"' ") for line in document.lines()}
    description = fields.get("description", "")
    tags = fields.get("tags", "").strip("[]").replace(",", " ").split()
    is_private = PRIVATE in (fields.get("visibility", "").lower(), *tags)
    yield AgentMemory(
        file.folder,
        document.body.strip(),
        description=description if len(description) > 2 else "",  # not the ">-" of a folded one
        topic=PRIVATE if is_private else fields.get("type", ""),
        session_id=fields.get("originsessionid", ""),
    )
