"""Reading a manifest in order to replace its file, and keeping a copy of what is replaced."""

import os
import time
from typing import Any

from byheart.files import UnreadableFile, entries, read_text, write_atomic
from byheart.manifest import reading
from byheart.privacy.forgotten import Forgotten
from byheart.privacy.redaction import redact

_KEPT_VERSIONS = 20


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
    second = time.strftime("%Y%m%dT%H%M%S", time.gmtime())
    microsecond = time.time_ns() // 1000 % 10**6
    text = redact(read_text(path, reading.MAX_BYTES), forgotten)
    write_atomic(os.path.join(folder, f"{second}{microsecond:06}Z.l5.yaml"), text, 0o600)
    for old in entries(folder)[1:-_KEPT_VERSIONS]:  # the first may be a person's, with their comments
        os.unlink(old)
