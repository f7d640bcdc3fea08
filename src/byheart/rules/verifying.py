"""Running a task's checks. No hook comes here."""

import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from byheart.privacy.forgotten import NOTHING_FORGOTTEN
from byheart.privacy.redaction import redact_output, redact_secrets
from byheart.rules import git
from byheart.rules.book import Book
from byheart.rules.contracts import WAIVED, Contract
from byheart.rules.journal import Task

_READ_BYTES = 64 * 1024
_TIMED_OUT = 124


def verify(
    book: Book,
    task: Task,
    contracts: list[Contract],
    timeout: float,
    report: Callable[[dict[str, Any]], None],
) -> None:
    """Run the approved checks of these contracts, each command once, and record how they ended."""
    root = task.repository.root
    # From the book, whose text the owner approved by its hash, and not from the cache.
    entries = [book.entries[contract.rule.id] for contract in contracts if contract.state != WAIVED]
    rules = [entry.rule for entry in entries if entry.rule.verify and entry.approved]
    results = {}
    for command in dict.fromkeys(command for rule in rules for command in rule.verify):
        results[command] = _run(command, root, timeout)
        report(results[command])
    # Afterwards, since a check may leave files of its own, or format the code.
    tree = git.tree_state(root)
    for rule in rules:
        task.record("verify", rule=rule.id, tree=tree, checks=[results[command] for command in rule.verify])


def _run(command: str, root: str, timeout: float) -> dict[str, Any]:
    started = time.monotonic()
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(
            command,
            shell=True,
            cwd=root,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        ending = ""
        try:
            status = process.wait(timeout)
        except subprocess.TimeoutExpired:
            status = _TIMED_OUT
            ending = f"\n[stopped after {timeout:g} seconds]"
        finally:
            if process.poll() is None:
                _kill(process)
        size = output.seek(0, os.SEEK_END)
        output.seek(0)
        text = output.read(_READ_BYTES)
        output.seek(max(size - _READ_BYTES, len(text)))
        text += output.read()
    shown = redact_output(text.decode("utf-8", "replace"), NOTHING_FORGOTTEN).strip() + ending
    return {
        "command": redact_secrets(command),
        "exit_code": status,
        "output": shown,
        "seconds": round(time.monotonic() - started, 2),
    }


def _kill(process: subprocess.Popen[bytes]) -> None:
    """End a check, and where the system can, all that it started."""
    with suppress(OSError):
        if hasattr(os, "killpg"):
            os.killpg(process.pid, signal.SIGKILL)
        else:
            process.kill()
    process.wait()
