"""What one turn costs as the memory grows: the hook at its end, and the detached refresh that this starts. Linux only."""

import json
import re
import statistics
import subprocess
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness import Bench
from benchmarks.histories import tools

_ROUNDS = 25
_REAL = "entire-cli"  # the longest of the real histories
# It adopts what the command leaves running, waits for all of it, and prints the CPU time and the bytes written.
_MEASURE = """
import ctypes, os, re, resource, sys
ctypes.CDLL(None).prctl(36, 1, 0, 0, 0)  # PR_SET_CHILD_SUBREAPER
os.posix_spawn("/bin/sh", ["sh", "-c", sys.argv[1]], os.environ)
try:
    while True:
        os.wait()
except ChildProcessError:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print("\\n", usage.ru_utime + usage.ru_stime, re.search(r"wchar: (\\d+)", open("/proc/self/io").read())[1])
"""


class Used(NamedTuple):
    seconds: float
    bytes: float


class Worker:
    """Somebody with a conversation going in one of a home's projects."""

    def __init__(self, bench: Bench, home: Path, project: Path) -> None:
        self._bench = bench
        self.home = home
        self._project = project
        self._session = str(uuid.uuid4())
        bench.run(home, bench.byheart, "setup", "--yes")
        self._hook = json.loads((home / ".claude/settings.json").read_text())["hooks"]["Stop"][0]["hooks"][0][
            "command"
        ]
        self.turn()  # the first writes the manifest

    def turn(self) -> Used:
        ticket = uuid.uuid4().hex[:6]
        write_turn(self.home, self._project, self._session, ticket, datetime.now(UTC))
        used = self.stop()
        assert f"ticket {ticket}" in (self.home / "agent-library/agents/claude-code.l5.yaml").read_text()
        return used

    def stop(self) -> Used:
        payload = {"hook_event_name": "Stop", "session_id": self._session, "cwd": str(self._project)}
        return self.run(self._hook, json.dumps(payload))

    def whole_refresh(self) -> Used:
        (self.home / ".byheart/cache/turn.seal").unlink()
        return self.turn()

    def run(self, command: str, stdin: str = "") -> Used:
        output = self._bench.run(
            self.home, self._bench.python, "-IS", "-c", _MEASURE, command, stdin=stdin
        ).output
        return Used(*map(float, output.split()[-2:]))

    def add_an_automatic_remote(self) -> None:
        git(self._bench, self.home, "init --bare --initial-branch main team.git")
        self._bench.run(
            self.home, self._bench.byheart, "remote", "add", "team", self.home / "team.git", "--all", "--auto"
        )
        self.turn()  # the first sends everything


def write_turn(home: Path, project: Path, session: str, ticket: str, when: datetime) -> None:
    path = home / ".claude/projects" / re.sub("[^A-Za-z0-9]", "-", str(project)) / f"{session}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    said = {
        "user": f"Fix ticket {ticket} in the parser",
        "assistant": f"I fixed ticket {ticket} in the parser.",
    }
    with path.open("a") as file:
        for role, text in said.items():
            record = {"type": role, "uuid": str(uuid.uuid4()), "sessionId": session, "cwd": str(project)}
            record |= {"timestamp": when.isoformat(), "message": {"role": role, "content": text}}
            print(json.dumps(record), file=file)


def git(bench: Bench, folder: Path, arguments: str) -> None:
    command = ["git", "-c", "user.name=dev", "-c", "user.email=dev@example.com", *arguments.split()]
    subprocess.run(command, cwd=folder, env=bench.env(folder), check=True, capture_output=True)


def generated(bench: Bench, projects: int, conversations: int) -> Worker:
    home = bench.home(f"projects-{projects}")
    folders = [home / f"code/service-{number}x" for number in range(projects)]
    for folder in folders:
        folder.mkdir(parents=True)
        (folder / "README.md").write_text(f"# {folder.name}\n\nReconciles payouts with the ledger.\n")
        for arguments in ("init", "add .", "commit --message Start"):
            git(bench, folder, arguments)
    for number in range(conversations):
        when = datetime.now(UTC) - timedelta(hours=1, minutes=30 * number)
        write_turn(home, folders[number % projects], str(uuid.uuid4()), str(number), when)
    return Worker(bench, home, folders[0])


def medians(*measures) -> list[Used]:
    """They take turns, so that all meet the same noise."""
    rounds = [[measure() for measure in measures] for _ in range(_ROUNDS)]
    return [Used(*map(statistics.median, zip(*column, strict=True))) for column in zip(*rounds, strict=True)]


def run(bench: Bench) -> None:
    small, large = generated(bench, 30, 1000), generated(bench, 300, 10_000)
    histories, _ = tools()
    real_home = bench.home("real-turns")
    histories.lay_out(_REAL, real_home)
    real = Worker(bench, real_home, real_home / "code" / _REAL)

    def bare() -> Used:
        return small.run(f"{bench.python} -IS -c pass")

    python, few, many, idle, on_real = medians(bare, small.turn, large.turn, large.stop, real.turn)
    _report_growth(bench, "a turn", few, many)
    _report_cpu(bench, "a turn at 300 projects", many, python, at_most=25)
    _report_cpu(bench, "a stop with nothing new", idle, python)
    _report_cpu(bench, f"a turn in {_REAL}", on_real, python)
    python, whole = medians(bare, large.whole_refresh)
    _report_cpu(bench, "a turn with a whole refresh", whole, python)

    small.add_an_automatic_remote()
    large.add_an_automatic_remote()
    python, few, many = medians(bare, small.turn, large.turn)
    _report_growth(bench, "a turn with a remote", few, many)
    _report_cpu(bench, "a turn with a remote", many, python, at_most=25)


def _report_growth(bench: Bench, what: str, few: Used, many: Used) -> None:
    detail = f"{many.seconds * 1000:.0f} ms against {few.seconds * 1000:.0f} ms"
    bench.report(f"CPU of {what}, 300 projects / 30", many.seconds / few.seconds, 1.3, detail=detail)
    detail = f"{many.bytes / 1000:.0f} KB against {few.bytes / 1000:.0f} KB"
    bench.report(f"Bytes written by {what}, 300 projects / 30", many.bytes / few.bytes, 1.3, detail=detail)


def _report_cpu(bench: Bench, what: str, used: Used, python: Used, at_most: float | None = None) -> None:
    detail = (
        f"{used.seconds * 1000:.0f} ms against {python.seconds * 1000:.1f} ms, {used.bytes / 1000:.0f} KB"
    )
    bench.report(f"CPU of {what} / python -IS -c pass", used.seconds / python.seconds, at_most, detail=detail)
