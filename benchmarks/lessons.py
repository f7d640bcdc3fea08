"""Lessons on real histories: their commands replayed in time order, and the time of the hook after a command."""

import json
import os
from collections import Counter

from benchmarks.harness import Bench, medians, ms
from benchmarks.histories import tools

_TIMED = "context-evaluator"  # it has a trap that is met again and again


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
    _time_the_hook(bench)


def _report(bench: Bench, what: str, counts, part: str, whole: str, at_most: float | None = None) -> None:
    share = 100 * counts[part] / counts[whole]
    bench.report(f"{what}, %", share, at_most=at_most, detail=f"{counts[part]} of {counts[whole]}")


def _time_the_hook(bench: Bench) -> None:
    home = bench.home(_TIMED)
    hook = json.loads((home / ".claude/settings.json").read_text())["hooks"]["PostToolUse"][0]["hooks"][0][
        "command"
    ]
    trap = json.loads(bench.run(home, bench.byheart, "lessons", _TIMED, "--kind", "trap", "--json").output)[0]

    def after(event: str, command: str, **result: object):
        call = {"hook_event_name": event, "cwd": str(home / "code" / _TIMED), "tool_name": "Bash"}
        call |= {"tool_input": {"command": command}, **result}
        return lambda: bench.run(
            home, "/bin/sh", "-c", hook, stdin=json.dumps(call | {"session_id": os.urandom(8).hex()})
        )

    python, fine, unknown, known = medians(
        80,
        lambda: bench.run(home, bench.python, "-c", "pass"),
        after("PostToolUse", "make | tail", tool_response={"stdout": "compiled a file\n" * 50}),
        after("PostToolUseFailure", "make", error="error: something that is new\n" * 50),
        after("PostToolUseFailure", trap["text"], error=trap["error"]),
    )
    assert "what worked" in known.output and not (fine.output or unknown.output)
    for what, cost in (("a success", fine), ("a new failure", unknown), ("a known failure", known)):
        bench.report(f"Hook after {what} / python -c pass", cost.seconds / python.seconds, detail=ms(cost))
