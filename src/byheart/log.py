"""Bounded logs, for the failures that nobody is there to see."""

import os
import time

from byheart.locations import Locations

MAX_BYTES = 256 * 1024
ERRORS = "errors.log"


def append(locations: Locations, name: str, line: str) -> None:
    """Add a line to a log, which keeps one older generation. Never raises."""
    path = os.path.join(locations.log, name)
    try:
        locations.create(locations.log)
        descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        try:
            os.write(descriptor, line.encode("utf-8", "replace") + b"\n")
            full = os.fstat(descriptor).st_size > MAX_BYTES
        finally:
            os.close(descriptor)
        if full:
            os.replace(path, path + ".1")
    except OSError:
        pass


def lines(locations: Locations, name: str) -> list[str]:
    """A log's lines, oldest first."""
    found: list[str] = []
    for generation in (name + ".1", name):
        try:
            with open(os.path.join(locations.log, generation), encoding="utf-8", errors="replace") as file:
                found += file.read().splitlines()
        except OSError:
            pass
    return found


def has_older_generation(locations: Locations, name: str) -> bool:
    """Whether the log has been full, so that its first lines may be gone."""
    return os.path.exists(os.path.join(locations.log, f"{name}.1"))


def failure(locations: Locations, origin: str, cause: BaseException | str) -> None:
    """Record why the hook or the background refresh gave up."""
    from byheart.errors import ByheartError
    from byheart.privacy import forgotten
    from byheart.privacy.redaction import redact

    try:
        listed = forgotten.load(locations.forgotten)
    except ByheartError:
        listed = forgotten.NOTHING_FORGOTTEN  # that may be the very failure
    text = cause if isinstance(cause, str) else f"{type(cause).__name__}: {cause}"
    record(locations, origin, " ".join(redact(text, listed).split())[:400])


def record(locations: Locations, origin: str, reason: str) -> None:
    """Like ``failure``, for a reason in our own words, which needs no redacting."""
    append(locations, ERRORS, f"{time.strftime('%Y-%m-%dT%H:%M:%SZ', time.gmtime())} {origin}: {reason}")
