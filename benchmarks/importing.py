"""The import, against a plain ``json.loads`` of the same lines."""

import json
import shutil
import uuid
from collections.abc import Iterable
from pathlib import Path

from benchmarks.corpus import write_history
from benchmarks.harness import Bench, Cost, medians, ms

_PLAIN = """
import json, pathlib
for path in pathlib.Path.home().rglob("*.jsonl"):
    with open(path, "rb") as file:
        for line in file:
            json.loads(line)
"""


def first_import(bench: Bench, home: Path) -> Cost:
    shutil.rmtree(home / ".byheart", ignore_errors=True)
    return bench.run(home, bench.byheart, "ingest")


def size_of(paths: Iterable[Path]) -> int:
    return sum(path.stat().st_size for path in paths if path.is_file())


def run(bench: Bench) -> None:
    home = bench.home("history")
    files = write_history(home, 200)
    plain, first = medians(
        5, lambda: bench.run(home, bench.python, "-c", _PLAIN), lambda: first_import(bench, home)
    )
    detail = f"{ms(first)} against {ms(plain)}. {first.output.strip()}"
    bench.report("First import of 200 MB / json.loads", first.seconds / plain.seconds, 4, detail=detail)
    bench.report("  peak memory, MB", first.megabytes, 300)
    stored = size_of((home / ".byheart").rglob("*"))
    bench.report(
        "  ~/.byheart / the history's size", stored / size_of(files), 0.2, detail=f"{stored / 1e6:.0f} MB"
    )

    transcript = max(
        (path for path in files if ".claude" in path.parts), key=lambda path: path.stat().st_size
    )
    last = next(json.loads(line) for line in transcript.read_bytes().splitlines()[::-1] if b'"cwd"' in line)

    def one_turn() -> Cost:
        with transcript.open("a") as file:
            for role in ("user", "assistant"):
                message = {"role": role, "content": f"One more turn, {uuid.uuid4()}"}
                print(
                    json.dumps(last | {"type": role, "uuid": str(uuid.uuid4()), "message": message}),
                    file=file,
                )
        return bench.run(home, bench.byheart, "ingest")

    idle, turn = medians(9, lambda: bench.run(home, bench.byheart, "ingest"), one_turn)
    assert "No new" in idle.output and "2 messages" in turn.output
    bench.report(
        f"Nothing new in {len(files):,} files / first import",
        idle.seconds / first.seconds,
        0.1,
        detail=ms(idle),
    )
    bench.report("One new turn / first import", turn.seconds / first.seconds, 0.1, detail=ms(turn))


def run_large(bench: Bench) -> None:
    small, large = bench.home("200 MB"), bench.home("2 GB")
    write_history(small, 200, largest=100)
    write_history(large, 2000, largest=1000)
    first, tenfold = medians(3, lambda: first_import(bench, small), lambda: first_import(bench, large))
    bench.report(
        "Import of 2 GB / 200 MB, half of each in one file",
        tenfold.seconds / first.seconds,
        10,
        detail=ms(tenfold),
    )
    bench.report("  peak memory, MB", tenfold.megabytes, 300, detail=f"{first.megabytes:.0f} MB at 200 MB")
