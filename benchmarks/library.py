"""The library beside Bourdon 0.32.2, on the same files: the hook, the MCP server and indexing."""

import json
import shutil
import statistics
import subprocess
import time
from pathlib import Path

from benchmarks.harness import Bench, Cost, medians, ms
from benchmarks.libraries import ANSWER, QUESTION, home_with

_HOOK_FACTORS = {1_000: 10, 10_000: 40, 100_000: 400}


class Server:
    """A bare JSON-RPC client, so that little but the server is timed."""

    def __init__(self, bench: Bench, home: Path, *command: str) -> None:
        started = time.perf_counter()
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen(command, env=bench.env(home), cwd=home, text=True, **pipes)
        client = {"name": "benchmark", "version": "1"}
        self.ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        print(
            '{"jsonrpc": "2.0", "method": "notifications/initialized"}', file=self.process.stdin, flush=True
        )
        assert "agent-0" in self.ask("tools/call", name="list_agents", arguments={})
        self.ready_after = time.perf_counter() - started

    def ask(self, method: str, **params: object) -> str:
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        print(json.dumps(request), file=self.process.stdin, flush=True)
        return next(line for line in self.process.stdout if "id" in json.loads(line))

    def recognize(self) -> Cost:
        started = time.perf_counter()
        answer = self.ask("tools/call", name="prepare_recognition_context", arguments={"prompt": QUESTION})
        assert ANSWER in answer
        return Cost(time.perf_counter() - started, 0, "")

    def close(self) -> None:
        self.process.kill()
        self.process.communicate()


def run(bench: Bench) -> None:
    homes = {count: home_with(bench, count) for count in _HOOK_FACTORS}
    for count, home in homes.items():
        _hooks(bench, count, home)

    servers = [Server(bench, home, bench.byheart, "serve") for home in homes.values()]
    servers.append(Server(bench, homes[1_000], *bench.bourdon(), "serve"))
    small, _, large, theirs = medians(200, *(server.recognize for server in servers))
    for server in servers:
        server.close()
    detail = f"{theirs.seconds * 1000:.1f} ms against {small.seconds * 1000:.2f} ms"
    bench.report(
        "Warm prepare_recognition_context, 1,000: Bourdon / ours",
        theirs.seconds / small.seconds,
        at_least=10,
        detail=detail,
    )
    bench.report("  ours at 100,000 / at 1,000", large.seconds / small.seconds, 1.2)

    def ready(home: Path) -> float:
        server = Server(bench, home, *bench.bourdon(), "serve")
        server.close()
        return server.ready_after

    def index() -> Cost:
        shutil.rmtree(homes[100_000] / ".byheart")
        return bench.run(homes[100_000], bench.byheart, "ingest")

    # Its start-up isn't loading, so the time that it takes with a small library is taken off.
    loading = statistics.median(ready(homes[100_000]) - ready(home_with(bench, 100)) for _ in range(3))
    (indexing,) = medians(3, index)
    detail = f"{indexing.seconds:.1f} s against {loading:.1f} s"
    bench.report(
        "Indexing 100,000 entities / Bourdon loading them", indexing.seconds / loading, 3, detail=detail
    )
    bench.report("  peak memory, MB", indexing.megabytes, 1000)


def _hooks(bench: Bench, count: int, home: Path) -> None:
    def rival() -> Cost:
        payload = json.dumps({"prompt": QUESTION, "cwd": str(home), "session_id": str(time.time_ns())})
        return bench.run(home, *bench.bourdon(), "claude-code", "hook", "user-prompt-submit", stdin=payload)

    ours, theirs = medians(5, lambda: medians(9, lambda: bench.hook(home, QUESTION))[0], rival)
    assert ANSWER in ours.output
    detail = f"{ms(theirs)} against {ms(ours)}" + (
        "" if ANSWER in theirs.output else "; Bourdon gave no card"
    )
    bench.report(
        f"Hook at {count:,} entities: Bourdon / ours",
        theirs.seconds / ours.seconds,
        at_least=_HOOK_FACTORS[count],
        detail=detail,
    )
