"""Calling ``bd``. It never runs ``bd init``, and always says how many rows it wants and which issue it means."""

import json
import os
import subprocess
import tempfile
import time
from typing import Any

from byheart.errors import ByheartError
from byheart.privacy.redaction import redact_secrets
from byheart.rules.beads.bead import Bead

_TIMEOUT_SECONDS = 120
# With the setting directory.labels, "list --all" leaves out every issue that lacks the folder's label.
_NO_DIRECTORY_LABELS = {"BD_DIRECTORY_LABELS": "{}"}


class Unavailable(ByheartError):
    """bd is missing, or refused a call."""


class Bd:
    def __init__(self, root: str) -> None:
        self._root = root

    def run(self, *arguments: str) -> str:
        try:
            done = subprocess.run(
                ["bd", *arguments], cwd=self._root, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8",
                errors="replace", timeout=_TIMEOUT_SECONDS, check=False, env=os.environ | _NO_DIRECTORY_LABELS,
            )  # fmt: skip
        except FileNotFoundError:
            raise Unavailable("This repository uses beads, and bd is not on the PATH") from None
        except (OSError, subprocess.TimeoutExpired) as error:
            raise Unavailable(f"bd {arguments[0]} failed: {error}") from error
        if done.returncode:  # the cause may be on either stream, as JSON or not
            cause = " ".join(redact_secrets(done.stderr + done.stdout).split())[:240]
            raise Unavailable(f"bd {arguments[0]} failed: {cause}")
        return done.stdout

    def _json(self, *arguments: str) -> Any:
        try:
            value = json.loads(self.run(*arguments, "--json") or "null")
        except ValueError as error:
            raise Unavailable(f"bd {arguments[0]} gave no JSON: {error}") from error
        is_wrapped = isinstance(value, dict) and "schema_version" in value and "data" in value
        return value["data"] if is_wrapped else value

    def snapshot(self) -> dict[str, Bead]:
        """The whole graph. No other call has both labels and edges, or shows closed and pinned issues alike."""
        rows = self._json("list", "--all", "--limit", "0") or []
        if not isinstance(rows, list):
            raise Unavailable("bd list gave no list of issues; this bd may be too new for byheart")
        return {
            row["id"]: Bead.of(row)
            for row in rows
            if isinstance(row, dict) and isinstance(row.get("id"), str)
        }

    def prefix(self) -> str:
        where = self._json("where")
        prefix = where.get("prefix") if isinstance(where, dict) else None
        return str(prefix or "mem").rstrip("-")

    def create(self, beads: list[Bead]) -> None:
        """By import, which takes any number at once, with their ids and their status. It would overwrite an issue."""
        now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        with tempfile.TemporaryDirectory(prefix="byheart-") as folder:
            path = os.path.join(folder, "new.jsonl")
            with open(path, "w", encoding="utf-8") as file:
                for bead in beads:
                    print(json.dumps(_import_row(bead, now)), file=file)
            self.run("import", path)


def _import_row(bead: Bead, now: str) -> dict[str, object]:
    row: dict[str, object] = {
        "id": bead.id,
        "title": bead.title,
        "status": bead.status,
        "issue_type": bead.type,
        "priority": 1,
        "description": bead.description,
        "acceptance_criteria": bead.acceptance,
        "metadata": bead.metadata,
        "labels": sorted(bead.labels),
        "created_at": now,
        "updated_at": now,
    }
    if bead.status == "closed":
        row |= {"closed_at": now, "close_reason": close_reason(bead)}
    return row


def close_reason(bead: Bead) -> str:
    return "Ratified canonical memory" if "mem-canonical" in bead.labels else "No longer in force"
