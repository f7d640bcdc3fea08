"""Reading a manifest in order to replace its file, and keeping a copy of what is replaced."""

import os
from datetime import UTC, datetime
from typing import Any

from byheart.files import UnreadableFile, entries, read_text, write_atomic
from byheart.manifest import reading
from byheart.privacy.forgotten import Forgotten
from byheart.privacy.redaction import redact

_KEPT_VERSIONS = 20
_SUFFIX = ".l5.yaml"


def load_manifest(path: str) -> dict[str, Any]:
    """The manifest at ``path``; empty if there is no file. Raises ``UnreadableFile`` for one to leave alone."""
    if os.path.islink(path):
        raise UnreadableFile("it is a link")
    if not os.path.exists(path):
        return {}
    manifest = reading.load(path, typed=True)
    if not manifest:
        raise UnreadableFile("it is empty")
    return manifest


def keep_version(path: str, folder: str, forgotten: Forgotten) -> None:
    """Put a redacted copy of the file at ``path`` into ``folder``, which keeps the first copy and the latest few."""
    os.makedirs(folder, mode=0o700, exist_ok=True)
    earlier = entries(folder)
    name = f"{datetime.now(UTC):%Y%m%dT%H%M%S%f}Z"
    latest = earlier[-1].name.removesuffix(_SUFFIX) if earlier else ""
    if name <= latest:  # the clock has gone back, and the names' order says which copies go
        latest_time, _, number = latest.partition("_")
        name = f"{latest_time}_{int(number) + 1 if number.isdecimal() else 1:09}"
    text = redact(read_text(path, reading.MAX_BYTES), forgotten)
    write_atomic(os.path.join(folder, name + _SUFFIX), text, 0o600)
    for old in entries(folder)[1:-_KEPT_VERSIONS]:  # the first may be a person's, with their comments
        os.unlink(old)
