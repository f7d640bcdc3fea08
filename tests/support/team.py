"""Library servers, a PostgreSQL of our own, and clients."""

import glob
import http.client
import json
import os
import shutil
import subprocess
import tempfile
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

from tests.support.installation import BYHEART, PATIENCE

POSTGRES = max(glob.glob("/usr/lib/postgresql/*/bin"), default=None)


class Postgres:
    """It listens on a socket in its own folder, and on no port."""

    def __init__(self):
        self.folder = tempfile.mkdtemp(prefix="byheart-pg-", dir="/tmp")
        self._user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        if self._user:
            shutil.chown(self.folder, self._user)
        self._run(
            "initdb", "--auth=trust", "--username=byheart", "--encoding=UTF8", "--no-sync", "-D", "data"
        )
        self.start()

    def _run(self, program, *arguments):
        subprocess.run(
            [f"{POSTGRES}/{program}", *arguments],
            cwd=self.folder,
            user=self._user,
            env={"LANG": "C.UTF-8", "PATH": "/usr/bin:/bin"},
            check=True,
            stdout=subprocess.DEVNULL,
        )

    def start(self):
        self._run(
            "pg_ctl",
            "start",
            "-t",
            str(PATIENCE),
            "-D",
            "data",
            "-l",
            "log",
            "-o",
            f"-k {self.folder} -c listen_addresses=",
        )

    def crash(self):
        self._run("pg_ctl", "stop", "-D", "data", "-m", "immediate")

    def database(self):
        self._run("createdb", "-h", self.folder, "-U", "byheart", name := f"d{os.urandom(4).hex()}")
        return f"postgresql://byheart@/{name}?host={self.folder}"

    def close(self):
        self.crash()
        shutil.rmtree(self.folder)


class Server:
    def __init__(self, env, *flags, byheart=BYHEART):
        self.process = subprocess.Popen(
            [byheart, "serve", "--http", "--port", "0", *map(str, flags)],
            env=env,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.url = self.process.stdout.readline().strip()
        self.port = urlsplit(self.url).port

    def close(self):
        with self.process:
            self.process.terminate()

    def connection(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)

    def ask(self, token, method, path, body=None, connection=None, **headers):
        """The status, and the JSON that came with it."""
        headers |= {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
        headers |= {"Authorization": f"Bearer {token}"} if token else {}
        with closing(self.connection()) as own:
            (connection or own).request(
                method, path, body if isinstance(body, bytes | None) else json.dumps(body), headers
            )
            answer = (connection or own).getresponse()
            text = answer.read()
        return answer.status, json.loads(text) if text[:1] == b"{" else text

    def call(self, token, tool, connection=None, /, **arguments):
        message = {
            "jsonrpc": "2.0",
            "id": 1,
            "method": "tools/call",
            "params": {"name": tool, "arguments": arguments},
        }
        status, answer = self.ask(token, "POST", "/mcp", message, connection)
        return status, answer["result"].get(
            "structuredContent", answer["result"]
        ) if status == 200 else answer


@contextmanager
def sdk_client(server, token):
    import httpx2
    from mcp.client.streamable_http import streamable_http_client

    from tests.support.library import connected

    web = httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, trust_env=False)
    with connected(streamable_http_client(f"{server.url}/mcp", http_client=web)) as session:
        yield session
        session.portal.call(web.aclose)
