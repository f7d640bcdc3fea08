"""Real-shaped history of any size: real transcripts, copied under new ids into git repositories."""

import itertools
import re
import subprocess
from pathlib import Path

from benchmarks.harness import shared_data

PROJECTS = 40
_UUID_START = re.compile(rb"\b[0-9a-f]{4}(?=[0-9a-f]{4}-[0-9a-f]{4}-)")


def project_name(number: int) -> str:
    return f"ledger-sync-{number % PROJECTS}x"


def write_history(home: Path, megabytes: int, largest: int = 0) -> list[Path]:
    """``largest`` megabytes of the total go into a single Codex rollout."""
    for number in range(PROJECTS):
        folder = home / "code" / project_name(number)
        folder.mkdir(parents=True)
        (folder / "README.md").write_text(f"# {folder.name}\n\nReconciles payouts with the ledger.\n")
        for command in (
            "init -q",
            "add .",
            "-c user.name=dev -c user.email=dev@example.com commit -qm Start",
        ):
            subprocess.run(
                ["git", *command.split()],
                cwd=folder,
                env={"HOME": str(home), "PATH": "/usr/bin:/bin"},
                check=True,
            )
    source = shared_data() / "transcripts/home"
    originals = [(path.relative_to(source), path.read_bytes()) for path in sorted(source.rglob("*.jsonl"))]
    written: dict[Path, None] = {}
    size = 0
    for number, (relative, data) in enumerate(itertools.cycle(originals)):
        if size >= megabytes * 1_000_000:
            break
        copy, name = b"%04x" % (number // len(originals)), project_name(number)
        renamed = _UUID_START.sub(copy, data).replace(
            b"/Users/dev/projects/irrlicht", bytes(home / "code" / name)
        )
        renamed = renamed.replace(b"Irrlicht.git", f"{name}.git".encode())
        path = home / relative.with_name(f"{copy.decode()}-{relative.name}")
        if largest > 0 and relative.parts[0] == ".codex":
            path, largest = home / ".codex/sessions/rollout-largest.jsonl", largest - len(renamed) / 1e6
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab") as file:
            size += file.write(renamed)
        written[path] = None
    return list(written)
