"""A scratch home, with the means to run byheart in it and to look at what it knows."""

import contextvars
import fcntl
import io
import json
import os
import shlex
import sqlite3
import subprocess
import sys
import textwrap
from contextlib import chdir, closing, nullcontext
from unittest import mock

import pytest

from byheart import cli, deadlines
from byheart.agents.registry import load_agent
from byheart.api.reader import Reader
from byheart.archive import schema
from byheart.install.launching import hook_command
from byheart.locations import Locations
from byheart.locks import Lock
from byheart.pipeline import background
from byheart.pipeline.refresh import refresh
from tests.support.home import Home, wait_for
from tests.support.installation import BYHEART, CHECKOUT, OUTER_ENVIRONMENT, PATIENCE

__all__ = ["BYHEART", "CHECKOUT", "OUTER_ENVIRONMENT", "PATIENCE", "World", "wait_for"]


def _stream(text=""):
    return io.TextIOWrapper(io.BytesIO(text.encode()), encoding="utf-8", write_through=True)


class World(Home):
    def __init__(self, folder):
        super().__init__(folder)
        self._running = self.folder / "running.lock"
        self._running.touch()

    @property
    def locations(self):
        return Locations(environ=self.env)

    # Running byheart.

    def run(self, *arguments, status=0, cwd=None, env=None, stdin=""):
        """Like ``spawn``, but in this process, which takes a fifth of the time. It is not for threads."""
        arguments = [str(argument) for argument in arguments]
        stdout, stderr = _stream(), _stream()
        with (
            chdir(cwd or self.home),
            mock.patch.dict(os.environ, self.env | (env or {}), clear=True),
            mock.patch.multiple(sys, stdin=_stream(stdin), stdout=stdout, stderr=stderr),
            pytest.raises(SystemExit) as ending,
        ):
            contextvars.Context().run(cli.main, arguments)
        result = subprocess.CompletedProcess(
            arguments, ending.value.code, stdout.buffer.getvalue().decode(), stderr.buffer.getvalue().decode()
        )
        assert status in (None, result.returncode), result.stdout + result.stderr
        assert "Traceback" not in result.stderr, result.stderr
        return result

    def ingest(self):
        return refresh(self.locations)

    def hook_command(self, agent="claude-code"):
        return hook_command(load_agent(agent), self.locations)

    def run_hook(self, stdin, agent="claude-code", env=None, settle=True):
        """Run the command that setup installs, and return its reply once the work that it asks for is done.

        A refresh is done in this process, which takes a tenth of the time: the hook finds the lock held, as
        when one is running, and only leaves its request. With ``settle=False`` it detaches one, and nothing waits.
        """
        environ = self.env | (env or {})
        if not settle:
            return self._hook_reply(stdin, agent, environ)
        locations = Locations(environ=environ)
        has_memory = os.path.isdir(locations.home)
        with Lock(locations.refresh_lock) if has_memory else nullcontext():
            reply = self._hook_reply(stdin, agent, environ)
        if has_memory and os.path.exists(locations.refresh_request):
            with mock.patch.dict(os.environ, environ, clear=True):
                background.main(locations)
        self.settle()
        return reply

    def _hook_reply(self, stdin, agent, environ):
        command = (
            self.hook_command(agent).removeprefix("{ ").partition(" || exit 0")[0]
        )  # so that its own status shows
        result = subprocess.run(
            shlex.split(command), input=stdin, env=environ, capture_output=True, check=False, timeout=PATIENCE
        )
        assert (result.returncode, result.stderr) == (0, b"")
        return json.loads(result.stdout) if result.stdout else None

    def hook(self, event, agent="claude-code", env=None, settle=True, **fields):
        """The context that the hook injects; "" if it is silent."""
        payload = {
            "hook_event_name": event,
            "session_id": "asking",
            "cwd": self.home,
            "transcript_path": "t",
            **fields,
        }
        self.reply = self.run_hook(json.dumps(payload, default=str).encode(), agent, env, settle)
        return (self.reply or {}).get("hookSpecificOutput", {}).get("additionalContext", "")

    def ask(self, prompt, **fields):
        return self.hook("UserPromptSubmit", prompt=prompt, **fields)

    def settle(self):
        """Wait until no hook is running, nor any process that one has started, nor a refresh."""
        wait_for(self._hooks_have_ended, "the hook's detached processes")
        if os.path.exists(self.locations.refresh_lock):
            wait_for(self._refresh_has_ended, "the background refresh")

    def _hooks_have_ended(self):
        with self._running.open() as running:
            try:
                fcntl.flock(running, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return False
        return True

    def _refresh_has_ended(self):
        lock = Lock(self.locations.refresh_lock)
        # In this order: a refresh takes the lock before it removes the request.
        if os.path.exists(self.locations.refresh_request) or not lock.acquire(timeout=0):
            return False
        lock.release()
        return True

    # Stepping into byheart's processes.

    def at_startup(self, code):
        """Run ``code`` at the start of each of byheart's processes from now on."""
        with (self.folder / "startup.py").open("a") as file:
            file.write(f"{textwrap.dedent(code)}\n")

    def lower_deadlines(self, **seconds):
        """For processes that start from now on. Make the work hang for good, so that only the deadline ends it."""
        for name, value in seconds.items():
            assert hasattr(deadlines, name)
            self.at_startup(f"deadlines.{name} = {value}")

    def leave_unmeasured(self):
        """Keep the coverage tool out of byheart's processes, for a test of what they load or do."""
        (self.folder / "unmeasured").touch()

    # What byheart knows.

    def view(self, cwd="", access=None):
        return Reader(self.locations).view(str(cwd), access, owner=True)

    def entities(self, **options):
        self.ingest()
        return [card.details.as_json() for card in self.view(**options).all_cards()]

    def names(self, **options):
        return sorted(entity["name"] for entity in self.entities(**options))

    def card(self, name, **options):
        self.ingest()
        (card,) = Reader(self.locations).find(self.view(**options), name)
        return card.text

    def query(self, sql, *parameters):
        with closing(sqlite3.connect(self.store / "archive.db")) as db:
            return db.execute(sql, parameters).fetchall()

    def archive_in_format(self, number):
        """Leave in the archive only the tables and columns that an earlier format had."""
        path = self.store / "archive.db"
        with closing(sqlite3.connect(path)) as db:
            db.execute("VACUUM INTO ?", [f"{path}.later"])
        for file in self.store.glob("archive.db*"):
            if file.suffix != ".later":
                file.unlink()
        with closing(sqlite3.connect(path)) as db:
            db.executescript(";".join(schema.MIGRATIONS[:number]))
            db.execute("ATTACH ? AS later", [f"{path}.later"])
            for (table,) in db.execute("SELECT name FROM main.sqlite_master WHERE type = 'table'").fetchall():
                columns = ", ".join(f'"{row[1]}"' for row in db.execute(f"PRAGMA main.table_info({table})"))
                db.execute(f"DELETE FROM main.{table}")
                db.execute(f"INSERT INTO main.{table} SELECT {columns} FROM later.{table}")
            db.executescript(
                f"PRAGMA user_version = {number}; PRAGMA application_id = {schema.APPLICATION_ID}"
            )
        path.with_suffix(".db.later").unlink()

    def messages(self, columns="kind, text"):
        self.ingest()
        return self.query(f"SELECT {columns} FROM message ORDER BY id")

    def stored_bytes(self):
        """Every name and byte that byheart has written."""
        written = [path for top in (self.store, self.home / "agent-library") for path in top.rglob("*")]
        files = [
            path
            for path in written
            if path.is_file() and "notes" not in path.parts and path.name != "config.toml"
        ]
        return b"\n".join([*(bytes(path) for path in written), *(path.read_bytes() for path in files)])

    def errors(self):
        log = self.store / "log" / "errors.log"
        return log.read_text() if log.exists() else ""
