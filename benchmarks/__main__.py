"""``.venv/bin/python -m benchmarks [NAME...]``. Exits 1 if a target is missed."""

import sys

from benchmarks import (
    histories,
    hooks,
    importing,
    lessons,
    library,
    passwords,
    recall,
    recognition,
    rules,
    searching,
    team,
    tokens,
    turns,
)
from benchmarks.harness import Bench

BENCHMARKS = {
    "import": importing.run,
    "import-large": importing.run_large,
    "turns": turns.run,
    "passwords": passwords.run,
    "hooks": hooks.run,
    "recognition": recognition.run,
    "library": library.run,
    "recall": recall.run,
    "histories": histories.run,
    "replay": histories.replay,
    "lessons": lessons.run,
    "tokens": tokens.run,
    "search": searching.run,
    "rules": rules.run,
    "team": team.run,
}

names = sys.argv[1:] or list(BENCHMARKS)
if unknown := set(names) - set(BENCHMARKS):
    sys.exit(f"There is no benchmark {', '.join(unknown)}. Choose from {', '.join(BENCHMARKS)}.")
bench = Bench()
try:
    for name in names:
        BENCHMARKS[name](bench)
finally:
    bench.close()
sys.exit(bool(bench.missed))
