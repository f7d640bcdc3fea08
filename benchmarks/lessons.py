"""Lessons on real histories: their commands replayed in time order."""

import json
from collections import Counter

from benchmarks.harness import Bench
from benchmarks.histories import tools


def run(bench: Bench) -> None:
    histories, _ = tools()
    total: Counter[str] = Counter()
    for name in histories.names():
        home = bench.home(name)
        histories.lay_out(name, home)
        bench.run(home, bench.byheart, "setup", "--yes")
        replay = json.loads(bench.run(home, bench.byheart, "eval", "--live", "--json").output)["live"][
            "failures"
        ]
        total.update(replay)
        _report(bench, f"Commands spoken after, {name}", replay, "spoke", "commands")
        if replay["repeated"]:
            _report(
                bench,
                f"Repeated failures warned of at the start, {name}",
                replay,
                "warned_at_start",
                "repeated",
            )
    _report(bench, "Commands spoken after", total, "spoke", "commands", at_most=2)
    _report(bench, "Repeated failures met with a fix", total, "met", "repeated")
    _report(bench, "Fixes that the agent went on to use", total, "followed", "spoke")
    bench.report("Tokens a fix", total["tokens"] / total["spoke"], at_most=150)


def _report(bench: Bench, what: str, counts, part: str, whole: str, at_most: float | None = None) -> None:
    share = 100 * counts[part] / counts[whole]
    bench.report(f"{what}, %", share, at_most=at_most, detail=f"{counts[part]} of {counts[whole]}")
