"""kill_at.py N ARGUMENTS...: run byheart, and die by SIGKILL just before its Nth change to a file or a database."""

import os
import signal
import sqlite3
import sys

from byheart.cli import main

steps = 0


def step():
    global steps  # noqa: PLW0603
    steps += 1
    if steps == int(sys.argv[1]):
        os.kill(os.getpid(), signal.SIGKILL)


def statement(text):
    if text.startswith(("BEGIN", "COMMIT", "VACUUM", "PRAGMA wal_checkpoint", "DELETE")):
        step()


def audit(event, arguments):
    if event in ("os.rename", "os.remove", "os.rmdir") or (
        event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    ):
        step()


def traced(*arguments, **options):
    db = connect(*arguments, **options)
    db.set_trace_callback(statement)
    return db


connect, sqlite3.connect = sqlite3.connect, traced
sys.addaudithook(audit)
try:
    main(sys.argv[2:])
finally:
    print(steps)
