"""Details that are fetched while the caller goes on."""

import os
import re
import threading
import time
from collections.abc import Callable, Coroutine, Generator
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import Any
from unicodedata import normalize

from byheart.api.context import file_stem
from byheart.files import UnreadableFile, entries, read_document
from byheart.privacy.redaction import redact_secrets

_MOST_FILES = 24
_MOST_CHARACTERS = 64 * 1024
_SEPARATOR = "\n\n---\n\n"


class Hydration(Coroutine[Any, Any, str]):
    """Text that is already being fetched: await it, or call ``result()``. Neither raises.

    The work runs on daemon threads, so it needs no event loop, and ignoring it delays no exit.
    It has a coroutine's methods so that ``asyncio.run`` and ``create_task`` take it.
    """

    def __init__(self, fetch: Callable[[], str], timeout: float) -> None:
        self._deadline = time.monotonic() + min(timeout, 86_400)
        self._future: Future[str] = Future()
        self._future.set_running_or_notify_cancel()  # a waiter that is cancelled must not cancel it for others
        self._driven: Coroutine[Any, Any, str] | None = None
        try:
            threading.Thread(target=self._run, args=(fetch,), daemon=True).start()
        except RuntimeError:
            self._future.set_result("")

    def _run(self, fetch: Callable[[], str]) -> None:
        text = ""
        with suppress(Exception):
            text = fetch()
        self._future.set_result(text if time.monotonic() < self._deadline else "")

    def _left(self) -> float:
        return max(self._deadline - time.monotonic(), 0)

    def result(self) -> str:
        """The text, for callers without an event loop; "" if it is late or failed."""
        try:
            return self._future.result(self._left())
        except TimeoutError:
            return ""

    async def _wait(self) -> str:
        import asyncio

        if not self._future.done():
            with suppress(TimeoutError):
                await asyncio.wait_for(asyncio.wrap_future(self._future), self._left())
        return self._future.result() if self._future.done() else ""

    def __await__(self) -> Generator[Any, None, str]:
        return self._wait().__await__()

    def send(self, value: Any, /) -> Any:
        self._driven = self._driven or self._wait()
        try:
            return self._driven.send(value)
        except StopIteration:
            self._driven = None
            raise

    def throw(self, *error: Any) -> Any:
        self._driven = self._driven or self._wait()
        try:
            return self._driven.throw(*error)
        except BaseException:
            self._driven = None
            raise

    def close(self) -> None:
        if self._driven:
            self._driven.close()
        self._driven = None


def read_documents(folder: str, names: list[str], timeout: float) -> str:
    """Each name's Markdown file in ``folder``, read side by side."""
    root = os.path.realpath(folder)
    # Only what the folder lists is opened, so no name can lead out of it.
    files = {entry.name.casefold(): entry.path for entry in reversed(entries(root))}
    paths = []
    for name in names:
        found = [files[file_name] for file_name in _file_names(name) if file_name in files]
        if found and found[0] not in paths:
            paths.append(found[0])
    reads = [Hydration(partial(_read_inside, root, path), timeout) for path in paths[:_MOST_FILES]]
    texts = [read.result() for read in reads]
    return _SEPARATOR.join(text for text in texts if text)


def _file_names(name: str) -> list[str]:
    """What the name's file may be called: as the name is, as ``byheart context`` writes it, or as a slug."""
    lowered = name.casefold()
    slug = re.sub(r"[^\w+#]+|_", "-", lowered).strip("-")
    stems = (lowered, file_stem(lowered), slug)
    return [normalize(form, f"{stem}.md") for stem in stems for form in ("NFC", "NFD")]


def _read_inside(root: str, path: str) -> str:
    real = os.path.realpath(path)
    if os.path.commonpath([root, real]) != root:
        return ""
    try:
        return redact_secrets(read_document(real, _MOST_CHARACTERS).strip())
    except UnreadableFile:
        return ""
