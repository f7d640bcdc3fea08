"""Writing a manifest so that every L5 program reads it, and none sees half of it."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING, Any

from byheart import deadlines
from byheart.errors import ByheartError
from byheart.files import write_atomic
from byheart.locks import Lock
from byheart.manifest.values import plain

if TYPE_CHECKING:
    from byheart.manifest.records import Manifest

SUFFIX = ".l5.yaml"
MAX_SHARED_BYTES = 4 * 1024 * 1024  # other programs skip a larger file
_LOCK_FILE = ".bourdon-agents.lock"  # the name is part of the format


def write_l5(manifest: "Manifest", path: str | os.PathLike[str]) -> None:
    """Like ``write_l5_dict``."""
    write_l5_dict(manifest.to_dict(), path)


def write_l5_dict(manifest: Mapping[str, Any], path: str | os.PathLike[str]) -> None:
    """Write it as it is, by temp file, fsync and rename. A new file gets mode 0600.

    In a library's ``agents`` folder this takes the library's lock, and raises ``ByheartError`` if it can't.
    """
    target = os.path.abspath(os.path.expanduser(path))
    folder, text = os.path.dirname(target), serialised(manifest, as_json=target.lower().endswith(".json"))
    os.makedirs(folder, mode=0o700, exist_ok=True)
    with library_lock(os.path.dirname(folder)) if os.path.basename(folder) == "agents" else nullcontext():
        write_atomic(target, text)


def serialised(manifest: Mapping[str, Any], *, as_json: bool = False) -> bytes:
    import json

    # By way of JSON, so that no value is of a type of its own, or becomes an alias of another.
    text = json.dumps(manifest, indent=2 if as_json else None, ensure_ascii=False, default=_json_value)
    data = text.encode("utf-8", "replace")
    if as_json:
        return data + b"\n"
    import yaml

    dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
    readable = "\xa0" not in text  # a bare no-break space is taken for one pasted into the layout
    return yaml.dump(
        json.loads(data), Dumper=dumper, sort_keys=False, allow_unicode=readable, width=110
    ).encode()


def _json_value(value: object) -> object:
    if (simple := plain(value)) is value:
        raise TypeError(f"a manifest can't hold a {type(value).__name__}")
    return simple


@contextmanager
def library_lock(library: str) -> Iterator[None]:
    """The lock that every L5 program takes before it writes to the library."""
    for folder in (library, os.path.join(library, "agents")):
        os.makedirs(folder, mode=0o700, exist_ok=True)
    lock = Lock(os.path.join(library, _LOCK_FILE))
    if not lock.acquire(deadlines.LIBRARY_LOCK):
        raise ByheartError(
            f"Another program has held the lock of {library} for {deadlines.LIBRARY_LOCK} seconds. Try again."
        )
    try:
        yield
    finally:
        lock.release()
