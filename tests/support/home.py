"""A scratch home with agents' histories and projects. It knows byheart only as a user does: as a command."""

import json
import os
import shutil
import subprocess
import time
from pathlib import Path

from tests.support.installation import BYHEART, PATIENCE
from tests.support.transcripts import ClaudeTranscript, CodexTranscript

PATH = os.pathsep.join([str(Path(shutil.which("git")).parent), "/usr/bin", "/bin"])


def wait_for(condition, what):
    """Call ``condition`` until it gives something, and return that."""
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.01)
    return result


class Home:
    def __init__(self, folder, byheart=BYHEART):
        self.byheart = byheart
        self.folder = folder.resolve()
        self.home = self.folder / "home"
        self.home.mkdir(parents=True, exist_ok=True)
        self.store = self.home / ".byheart"
        self.env = {"HOME": str(self.home), "PATH": PATH, "LANG": "C.UTF-8"}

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

    def copy_home(self, source):
        shutil.copytree(source, self.home, dirs_exist_ok=True, copy_function=shutil.copyfile)
        for path in [self.home, *self.home.rglob("*")]:
            path.chmod(0o700)

    def spawn(self, *arguments, status=0, cwd=None, env=None, stdin=""):
        """Run a command as a process of its own, and check its exit status unless that is None."""
        result = subprocess.run(
            [self.byheart, *map(str, arguments)], cwd=cwd or self.home, env=self.env | (env or {}),
            input=stdin, capture_output=True, encoding="utf-8", check=False, timeout=PATIENCE,
        )  # fmt: skip
        assert status in (None, result.returncode), result.stdout + result.stderr
        assert "Traceback" not in result.stderr, result.stderr
        return result

    def run(self, *arguments, **options):
        """Run a command in whichever way is quickest here."""
        return self.spawn(*arguments, **options)

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).stdout)

    def spawn_json(self, *arguments, **options):
        return json.loads(self.spawn(*arguments, "--json", **options).stdout)
