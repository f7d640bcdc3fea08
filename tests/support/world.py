"""A scratch home with agents' histories, projects and a byheart to run in it."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

from byheart.agents.registry import load_agent
from byheart.api.reader import Reader
from byheart.install.wiring import hook_command
from byheart.locations import Locations
from byheart.locks import Lock
from byheart.pipeline.refresh import refresh
from tests.support.transcripts import ClaudeTranscript, CodexTranscript

OUTER_ENVIRONMENT = dict(os.environ)
CHECKOUT = Path(__file__).parents[2]
BYHEART = str(Path(sys.executable).parent / "byheart")
PATH = os.pathsep.join([str(Path(shutil.which("git")).parent), "/usr/bin", "/bin"])


def wait_for(condition, what, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return result


class World:
    def __init__(self, folder):
        self.folder = folder.resolve()
        self.home = self.folder / "home"
        self.home.mkdir(parents=True, exist_ok=True)
        self.store = self.home / ".byheart"
        self.env = {"HOME": str(self.home), "PATH": PATH, "LANG": "C.UTF-8"}

    @property
    def locations(self):
        return Locations(environ=self.env)

    # What the user has.

    def write(self, path, content):
        path = self.home / path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def project(self, path, readme=None, git=False, remote=None):
        folder = self.home / path
        folder.mkdir(parents=True, exist_ok=True)
        if readme:
            self.write(folder / "README.md", readme)
        if git or remote:
            self.git(folder, "init", "-b", "main")
            self.commit(folder, f"Start {folder.name}")
        if remote:
            self.git(folder, "remote", "add", "origin", remote)
        return folder

    def git(self, folder, *arguments):
        command = ["git", "-c", "user.name=dev", "-c", "user.email=dev@example.com", *map(str, arguments)]
        return subprocess.run(
            command, cwd=folder, env=self.env, check=True, capture_output=True, text=True
        ).stdout

    def commit(self, folder, subject):
        self.git(folder, "add", "--all")
        self.git(folder, "commit", "--allow-empty", "-m", subject)

    def claude(self, cwd, **options):
        return ClaudeTranscript(self.home / ".claude", cwd, **options)

    def codex(self, cwd, **options):
        return CodexTranscript(self.home / ".codex", cwd, **options)

    def config(self, text):
        return self.write(".byheart/config.toml", text)

    def note(self, name, text):
        return self.write(f".byheart/notes/{name}.md", text)

    # Running byheart.

    def run(self, *arguments, status=0, cwd=None, env=None, stdin=""):
        result = subprocess.run(
            [BYHEART, *map(str, arguments)], cwd=cwd or self.home, env=self.env | (env or {}),
            input=stdin, capture_output=True, encoding="utf-8", check=False, timeout=120,
        )  # fmt: skip
        assert result.returncode == status, result.stdout + result.stderr
        assert "Traceback" not in result.stderr, result.stderr
        return result

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).stdout)

    def ingest(self):
        return refresh(self.locations)

    def hook_command(self, agent="claude-code"):
        return hook_command(load_agent(agent), self.locations)

    def run_hook(self, stdin, agent="claude-code", env=None):
        """The command that setup installs, less its "|| exit 0", so that its own status shows."""
        command = self.hook_command(agent).removesuffix(" || exit 0")
        result = subprocess.run(
            command,
            shell=True,
            input=stdin,
            env=self.env | (env or {}),
            capture_output=True,
            check=False,
            timeout=30,
        )
        assert (result.returncode, result.stderr) == (0, b"")
        return json.loads(result.stdout) if result.stdout else None

    def hook(self, event, agent="claude-code", env=None, **fields):
        """The context that the hook injects; "" if it is silent."""
        payload = {
            "hook_event_name": event,
            "session_id": "asking",
            "cwd": self.home,
            "transcript_path": "t",
            **fields,
        }
        self.reply = self.run_hook(json.dumps(payload, default=str).encode(), agent, env)
        return (self.reply or {}).get("hookSpecificOutput", {}).get("additionalContext", "")

    def ask(self, prompt, **fields):
        return self.hook("UserPromptSubmit", prompt=prompt, **fields)

    def settle(self):
        """Wait until no refresh is wanted or running."""

        def idle():
            lock = Lock(self.locations.refresh_lock)
            # In this order: a refresh takes the lock before it removes the request.
            if os.path.exists(self.locations.refresh_request) or not lock.acquire(timeout=0):
                return False
            lock.release()
            return True

        if os.path.exists(self.locations.refresh_lock):
            wait_for(idle, "the background refresh")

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

    def copy_home(self, source):
        shutil.copytree(source, self.home, dirs_exist_ok=True, copy_function=shutil.copyfile)
        for path in [self.home, *self.home.rglob("*")]:
            path.chmod(0o700)
