"""The hook as the memory and the prompt grow, and a warm look-up beside Bourdon's."""

import json
import random

from benchmarks.harness import Bench, medians, ms
from benchmarks.libraries import ANSWER, QUESTION, entities, home_with

_TIMED = """
import statistics, sys, time
{setup}
times = []
for _ in range({rounds}):
    started = time.perf_counter()
    result = {call}
    times.append(time.perf_counter() - started)
    assert "osprey-relay" in result.recognition
    result.hydration.close()
print(statistics.median(times[1:]))
"""


def paste(size: int) -> str:
    chance, lines = random.Random(size), []
    while len(lines) * 90 < size:
        request = f"{chance.getrandbits(48):012x}"
        lines.append(
            f"2026-03-01T10:{len(lines) % 60:02}:07Z ERROR worker-{chance.randrange(99)} request {request} failed: timeout in fetch_orders()"
        )
    return f"{QUESTION} It logs this:\n" + "\n".join(lines)[:size]


def run(bench: Bench) -> None:
    small, large = home_with(bench, 100), home_with(bench, 100_000)
    long_prompt, huge_prompt = paste(100_000), paste(10_000_000)
    python, few, many, pasted = medians(
        100,
        lambda: bench.baseline(small),
        lambda: bench.hook(small, QUESTION),
        lambda: bench.hook(large, QUESTION),
        lambda: bench.hook(large, long_prompt),
    )
    (huge,) = medians(5, lambda: bench.hook(large, huge_prompt))
    assert all(ANSWER in cost.output for cost in (few, many, pasted, huge))
    detail = f"{ms(many)} against {ms(python)}"
    bench.report(
        "Hook at 100,000 entities / python -IS -c pass", many.seconds / python.seconds, 2.9, detail=detail
    )
    bench.report("Hook at 100,000 entities / at 100", many.seconds / few.seconds, 1.2)
    bench.report("Hook with a 100 KB paste / without", pasted.seconds / many.seconds, 3, detail=ms(pasted))
    bench.report("Hook with a 10 MB paste, seconds", huge.seconds, 1)

    home = home_with(bench, 10_000)
    (home / "rows.json").write_text(json.dumps({"known_entities": entities(10_000)}))
    ours = _TIMED.format(
        setup="import byheart; memory = byheart.Memory()", call="memory.recognize(sys.argv[1])", rounds=500
    )
    theirs = _TIMED.format(
        setup="import json; from bourdon.core.recognition_runtime import recognition_first; rows = json.load(open('rows.json'))",
        call="recognition_first(sys.argv[1], rows)",
        rounds=15,
    )
    warm = float(bench.run(home, bench.python, "-c", ours, QUESTION).output)
    rival = float(bench.run(home, *bench.bourdon("python"), "-c", theirs, QUESTION).output)
    detail = f"{warm * 1000:.2f} ms against {rival * 1000:.0f} ms"
    bench.report("Warm Memory.recognize / Bourdon's, 10,000 entities", warm / rival, 0.01, detail=detail)
