"""The real bd, on MariaDB standing in for Dolt. A relay turns Dolt's version-control calls into no-ops."""

import json
import re
import shutil
import socket
import socketserver
import subprocess
import tempfile
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from tests.support.world import CHECKOUT, OUTER_ENVIRONMENT, wait_for

BD = CHECKOUT / "tests/integration/beads/bin/bd"
_PATH = OUTER_ENVIRONMENT.get("PATH", "") + ":/usr/sbin:/usr/bin:/bin"
_DOLT_CALL = re.compile(rb"^([\x03\x16])\s*CALL\s+DOLT_(?:ADD|COMMIT)\s*\(", re.IGNORECASE)
_DATABASE = """CREATE DATABASE t; USE t;
CREATE TABLE dolt_ignore (pattern varchar(255) PRIMARY KEY, ignored bool);
CREATE TABLE dolt_status (table_name varchar(255), staged bool, status varchar(32));
CREATE TABLE dolt_remotes (name varchar(255), url text);
CREATE FUNCTION DOLT_HASHOF(a text) RETURNS text NO SQL RETURN uuid();
CREATE FUNCTION active_branch() RETURNS text NO SQL RETURN 'main';"""


class Relay(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self):
        with socket.socket(socket.AF_UNIX) as upstream, suppress(OSError):
            upstream.connect(self.server.upstream)
            threading.Thread(target=self.answer, args=(upstream,), daemon=True).start()
            while len(head := self.rfile.read(4)) == 4:
                body = self.rfile.read(int.from_bytes(head[:3], "little"))
                body = _DOLT_CALL.sub(rb"\1DO CONCAT(", body) if head[3] == 0 else body
                upstream.sendall(len(body).to_bytes(3, "little") + head[3:] + body)
            upstream.shutdown(socket.SHUT_RDWR)

    def answer(self, upstream):
        with suppress(OSError):
            while data := upstream.recv(65536):
                self.connection.sendall(data)


@contextmanager
def database():
    """Yields the loopback port of an empty database "t"."""
    install, daemon, client = (
        shutil.which(name, path=_PATH) for name in ("mariadb-install-db", "mariadbd", "mariadb")
    )
    if not (BD.exists() and install and daemon and client):
        pytest.skip("needs MariaDB, and bd 0.62 in tests/integration/beads; see .ci/run")
    quiet = {"env": {"PATH": _PATH}, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:  # a socket's path has to be short
        common, path = (
            ["--no-defaults", "--user=root", f"--datadir={folder}/data", f"--tmpdir={folder}"],
            f"{folder}/socket",
        )
        subprocess.run(
            [install, *common, "--auth-root-authentication-method=normal", "--skip-test-db"],
            check=True,
            **quiet,
        )
        options = [
            "--skip-networking",
            "--character-set-server=utf8mb4",
            "--collation-server=utf8mb4_nopad_bin",
            "--default-time-zone=+00:00",
            "--innodb-flush-log-at-trx-commit=0",
        ]
        with (
            subprocess.Popen([daemon, *common, f"--socket={path}", *options], **quiet) as server,
            socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay,
        ):
            relay.upstream, relay.daemon_threads = path, True
            threading.Thread(target=relay.serve_forever, daemon=True).start()
            try:
                create = [client, "--no-defaults", "-S", path, "-uroot", "-e", _DATABASE]
                wait_for(lambda: not subprocess.run(create, check=False, **quiet).returncode, "MariaDB")
                yield relay.server_address[1]
            finally:
                relay.shutdown()
                server.terminate()


class Tracker:
    def __init__(self, repo, port):
        self.repo, world = repo, repo.world
        world.write(".gitconfig", "[user]\nname = dev\nemail = dev@example.com\n")
        world.project("bin")
        self.link = Path(world.home / "bin/bd")
        self.link.symlink_to(BD)
        world.env["PATH"] = f"{self.link.parent}:{world.env['PATH']}"
        self(
            "init",
            "--prefix",
            "t",
            "--database",
            "t",
            "--server-host",
            "127.0.0.1",
            "--server-port",
            port,
            "--skip-hooks",
            "--skip-agents",
            "-q",
        )

    def __call__(self, *arguments, status=0):
        done = subprocess.run(
            [BD, *map(str, arguments)],
            cwd=self.repo.folder,
            env=self.repo.world.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return (done.stdout if not status else done.stderr).strip()

    def all(self):
        return {each["id"]: each for each in json.loads(self("list", "--all", "--limit", 0, "--json"))}

    def in_force(self, domain="memory-workflow", also=""):
        query = f"label=memory AND label=mem-canonical AND label={domain} AND status=closed{also}"
        return sorted(
            each["metadata"]["byheart_id"]
            for each in json.loads(self("query", query, "--limit", 0, "--json"))
        )
