"""A real installation in a scratch folder, and ways to time whole processes in it."""

import json
import os
import re
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

CHECKOUT = Path(__file__).parents[1]

# Linux counts a parent's memory in its child's peak, so a small process does the starting.
_MEASURE = """
import os, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print("\\n", time.perf_counter() - started, usage.ru_maxrss, file=sys.stderr)
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    output: str


class Bench:
    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="byheart-bench-")).resolve()
        self.missed: list[str] = []
        self.python = self.install("byheart", str(CHECKOUT))
        self.byheart = str(Path(self.python).with_name("byheart"))

    def install(self, name: str, requirement: str) -> str:
        """Make an environment with nothing else in it, and return its Python."""
        uv, python = Path(sys.executable).with_name("uv"), self.folder / name / "bin/python"
        subprocess.run([uv, "venv", "--quiet", "--python", sys.executable, self.folder / name], check=True)
        install = ["pip", "install", "--quiet", "--compile-bytecode", "--reinstall-package", "byheart"]
        subprocess.run([uv, *install, "--python", python, requirement], check=True)
        return str(python)

    def bourdon(self, program: str = "bourdon") -> list[str]:
        """The command for a program of Bourdon's own environment, cut off from the network."""
        if not (self.folder / "bourdon").exists():
            self.install("bourdon", "bourdon[server]==0.32.2")
        return [
            shutil.which("unshare"),
            "--map-root-user",
            "--net",
            str(self.folder / "bourdon/bin" / program),
        ]

    def with_a_model(self) -> tuple[str, str]:
        """The Python of an installation with the extra, and a folder with the default model."""
        python, home = self.install("semantic", f"{CHECKOUT}[semantic]"), self.home("model")
        network = {
            name: value
            for name, value in os.environ.items()
            if re.search(r"(?i)^HF_HUB_|_proxy$|SSL_CERT|CA_BUNDLE", name)
        }
        subprocess.run(
            [python, "-m", "byheart", "semantic", "install", "--wait"],
            env=self.env(home) | network,
            check=True,
            capture_output=True,
        )
        return python, str(home / ".byheart/model")

    def home(self, name: str) -> Path:
        (self.folder / name / ".claude").mkdir(parents=True, exist_ok=True)
        return self.folder / name

    def env(self, home: Path) -> dict[str, str]:
        return {"HOME": str(home), "PATH": "/usr/bin:/bin", "LANG": "C.UTF-8"}

    def run(self, home: Path, *command: object, stdin: str = "", **variables: str) -> Cost:
        measured = [self.python, "-IS", "-c", _MEASURE, *map(str, command)]
        env = self.env(home) | variables
        result = subprocess.run(
            measured, input=stdin, env=env, cwd=home, capture_output=True, text=True, check=False
        )
        if result.returncode:
            sys.exit(f"{command} failed: {result.stderr}")
        seconds, peak = result.stderr.split()[-2:]
        return Cost(float(seconds), int(peak) / (1e6 if sys.platform == "darwin" else 1e3), result.stdout)

    def baseline(self, home: Path) -> Cost:
        """A Python that does nothing, started just as the hook is."""
        return self.run(home, "/bin/sh", "-c", f"{shlex.quote(self.python)} -IS -c pass || exit 0")

    def hook(self, home: Path, prompt: str, cwd: Path | None = None) -> Cost:
        """The installed prompt hook."""
        return self.hook_at("UserPromptSubmit", home, cwd or home, prompt=prompt)

    def hook_at(self, event: str, home: Path, cwd: Path, **fields: object) -> Cost:
        """An installed hook, through a shell as Claude Code runs it, in a new conversation."""
        hooks = json.loads((home / ".claude/settings.json").read_text())["hooks"]
        session_id = str(uuid.uuid4())
        payload = {
            "hook_event_name": event,
            "session_id": session_id,
            "transcript_path": str(home / ".claude/projects/new" / f"{session_id}.jsonl"),
            "cwd": str(cwd),
            **fields,
        }
        command = hooks[event][0]["hooks"][0]["command"]
        return self.run(
            home, "/bin/sh", "-c", command, stdin=json.dumps(payload), CLAUDE_CODE_ENTRYPOINT="cli"
        )

    def report(
        self,
        what: str,
        value: float,
        at_most: float | None = None,
        at_least: float | None = None,
        detail: str = "",
    ) -> None:
        met = (at_most is None or value <= at_most) and (at_least is None or value >= at_least)
        target = (
            f"at most {at_most:g}" if at_most is not None else f"at least {at_least:g}" if at_least else ""
        )
        print(f"{what:<62}{value:>9.4g}  {target:<14}{'' if met else 'MISSED  '}{detail}", flush=True)
        if not met:
            self.missed.append(what)

    def close(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)  # a hook's detached process may still be writing


def medians(rounds: int, *measures: Callable[[], Cost]) -> list[Cost]:
    """Each measure's median time and peak memory. They take turns, so that all meet the same noise."""
    costs = [[measure() for measure in measures] for _ in range(rounds)]
    return [
        Cost(
            statistics.median(cost.seconds for cost in column),
            max(cost.megabytes for cost in column),
            column[-1].output,
        )
        for column in zip(*costs, strict=True)
    ]


def ms(cost: Cost) -> str:
    return f"{cost.seconds * 1000:,.0f} ms"


def shared_data() -> Path:
    if "BYHEART_TEST_DATA" not in os.environ:
        sys.exit("Set BYHEART_TEST_DATA to the folder of third-party test data; see docs/development.md.")
    return Path(os.environ["BYHEART_TEST_DATA"])
