"""Taking secrets and what is forgotten out of the JSON and YAML that byheart wrote.

Each file is parsed, because its format may have escaped or folded a phrase.
"""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import msgspec

from byheart.files import UnreadableFile, all_files, entries, write_atomic
from byheart.library.folder import LibraryFolder
from byheart.library.rewriting import load_manifest
from byheart.library.rows import is_forgotten
from byheart.locations import Locations
from byheart.manifest import reading
from byheart.manifest.rows import COMMITTED, FAMILIES
from byheart.manifest.writing import library_lock, serialised
from byheart.pipeline.purge_notes import text_of
from byheart.privacy.forgotten import Forgotten
from byheart.privacy.redaction import redact
from byheart.sync import remotes
from byheart.sync.remotes import Chosen


def purge_state_files(locations: Locations, gone: Forgotten) -> None:
    """Purge the repositories' state, the rows kept out of the library, earlier versions, and what syncs brought."""
    for path in all_files(locations.repositories, locations.withheld, locations.versions, locations.received):
        # The trust ledger holds copies of rules, and like the rules themselves is never redacted.
        _Cleaner(gone, keep_secrets=path.endswith("trust.json")).rewrite(path)


def purge_library(library: LibraryFolder, gone: Forgotten) -> None:
    """Purge our manifests, and the rows that were committed through us to other programs' manifests."""
    if not library.may_hold_ours():
        return
    cleaner = _Cleaner(gone)
    with library_lock(library.root):
        for entry in entries(os.path.join(library.root, "agents")):
            agent_id = entry.name.removesuffix(".l5.yaml")
            with suppress(UnreadableFile):
                manifest = load_manifest(entry.path)
                if library.is_ours(manifest):
                    cleaner.rewrite(entry.path)
                elif os.path.exists(library.ledger(agent_id)):
                    _purge_committed_rows(entry.path, manifest, cleaner)


def _purge_committed_rows(path: str, manifest: dict[str, Any], cleaner: "_Cleaner") -> None:
    cleaned = dict(manifest)
    for family in FAMILIES:
        if not isinstance(manifest.get(family), list):
            continue
        cleaned[family] = []
        for row in manifest[family]:
            if isinstance(row, dict) and row.get("origin") == COMMITTED:
                cleaned[family] += cleaner.cleaned([row])
            else:
                cleaned[family].append(row)
    if cleaned != manifest:
        write_atomic(path, serialised(cleaned))


def purge_remotes(locations: Locations, gone: Forgotten) -> None:
    """Purge the projects that were chosen for each remote. Its address has to stay as it is."""
    if not gone.tombstones or not os.path.exists(locations.remotes):
        return
    purged = {}
    for name, remote in remotes.load(locations).items():
        projects = tuple(
            Chosen._make(map(gone.scrub, project))
            for project in remote.projects
            if not gone.has_project(project.path) and not is_forgotten({"name": project.name}, gone)
        )
        purged[name] = msgspec.structs.replace(remote, projects=projects)
    remotes.save(locations, purged)


class _Cleaner:
    """Drops the rows about forgotten projects from parsed data, and redacts the text that remains."""

    def __init__(self, gone: Forgotten, *, keep_secrets: bool = False) -> None:
        self._gone = gone
        self._clean_text: Callable[[str], str] = partial(redact, forgotten=gone)
        if keep_secrets:
            self._clean_text = gone.scrub

    def rewrite(self, path: str) -> None:
        """Clean a file in the format that its name tells. It is written only if something changes."""
        before = text_of(path)
        text = before
        if path.endswith(".yaml"):
            text = self._cleaned_yaml(text)
        if path.endswith(".json"):
            text = self._cleaned_json(text)
        elif ".json" in os.path.basename(path):  # JSON lines
            text = "\n".join(self._cleaned_json(line) for line in text.split("\n"))
        else:
            text = self._gone.scrub(text)  # this reaches comments too
        if text != before:
            write_atomic(path, text)

    def cleaned(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self.cleaned(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.cleaned(item) for item in value if not self._is_forgotten(item)]
        if isinstance(value, str):
            return self._clean_text(value)
        return value

    def _is_forgotten(self, item: object) -> bool:
        """Whether an item is a row about a forgotten project, or a ledger's entry that holds one."""
        if isinstance(item, list):
            return any(is_forgotten(row, self._gone) for row in item)
        return is_forgotten(item, self._gone)

    def _cleaned_yaml(self, text: str) -> str:
        try:
            manifest = reading.parse(text, typed=True)
            cleaned = self.cleaned(manifest)
            return text if cleaned == manifest else serialised(cleaned).decode()
        except UnreadableFile:
            return text

    def _cleaned_json(self, text: str) -> str:
        try:
            value = json.loads(text)
        except ValueError:
            return self._clean_text(text)
        cleaned = self.cleaned(value)
        return text if cleaned == value else json.dumps(cleaned)
