"""The local page at 10,000 entities and a million messages, against the same page on the demo."""

import re
import statistics
import time
from pathlib import Path

from benchmarks import libraries
from benchmarks.harness import Bench
from byheart.install.demo import write_history
from tests.support.page import Ui, browsing, serving

_ROUNDS = 15


def _views(ui: Ui, name: str, words: str) -> dict[str, tuple[str, dict[str, str]]]:
    (uid, *_) = re.findall(r"/entity\?uid=(\w+)", ui.ask("/", name=name).text)
    (session, *_) = re.findall(r"/conversation\?session=([\w-]+)", ui.ask("/entity", uid=uid).text)
    return {
        "projects": ("/", {}),
        "projects in a period": ("/", {"period": "2026"}),
        "a project": ("/entity", {"uid": uid}),
        "search": ("/search", {"q": words}),
        "a conversation": ("/conversation", {"session": session}),
        "recognition": ("/recognition", {"prompt": f"What is {name}?"}),
        "rules": ("/rules", {}),
    }


def measure(bench: Bench, large: Path) -> None:
    """``large`` is the search benchmark's home."""
    libraries.shelve(large, 10_000)
    write_history(str(demo := bench.home("demo")))
    with (
        serving(bench.env(demo), bench.byheart) as small,
        serving(bench.env(large), bench.byheart) as big,
        browsing() as page,
    ):
        views = {
            small: _views(small, "ledger-sync", "why are refunds counted twice"),
            big: _views(big, "haystack-7", "why is the test failing"),
        }
        for view in views[small]:
            loads, answers = {small: [], big: []}, {small: [], big: []}
            for _, ui in ((each, ui) for each in range(_ROUNDS) for ui in views):
                path, query = views[ui][view]
                started = time.perf_counter()
                assert ui.ask(path, **query).status == 200
                answers[ui].append(time.perf_counter() - started)
                page.goto(ui.url(path, **query))
                loads[ui].append(
                    page.evaluate("performance.getEntriesByType('navigation')[0].loadEventStart")
                )
            few, many = map(statistics.median, loads.values())
            alone = " ms against ".join(f"{statistics.median(answers[ui]) * 1000:.1f}" for ui in (big, small))
            bench.report(
                f"The page, large / demo: {view}",
                many / few,
                3,
                detail=f"{many:.0f} ms against {few:.0f} ms; the server alone {alone} ms",
            )
