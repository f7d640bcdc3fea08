"""Search at a million messages, against a plain FTS5 query for any of the words; and recall at that size."""

import itertools
import json
import random
import re
import sqlite3
import statistics
from collections import Counter
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchmarks import page, recall
from benchmarks.harness import Bench, shared_data

MESSAGES = 1_000_000
# The two take turns at each question, so that both meet the same noise. The first pass warms them.
_TIMED = r"""
import json, re, sqlite3, sys, time, byheart
memory, db, questions = byheart.Memory(), sqlite3.connect("plain.db"), json.load(sys.stdin)

def plain(question):
    words = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", question))
    db.execute("SELECT rowid FROM plain WHERE plain MATCH ? ORDER BY rank LIMIT 10", (words,)).fetchall()

def timed(search, question):
    started = time.perf_counter()
    search(question)
    return time.perf_counter() - started

times = [(timed(memory.search, question), timed(plain, question)) for question in questions * 2]
print(json.dumps(list(zip(*times[len(questions) :]))))
"""


def write_haystack(home: Path, count: int) -> None:
    """Messages of about 430 characters. Words are drawn by their frequency in the coding transcripts and, for one
    in ten, in LoCoMo, so that the questions' words are everywhere; one in thirty is from a long tail of made-up ones.
    """
    code = " ".join(path.read_text("utf-8") for path in (shared_data() / "transcripts/home").rglob("*.jsonl"))
    said = " ".join(
        text.replace("\\n", " ")
        for text in re.findall(r'"(?:text|content)": ?"((?:[^"\\]|\\.){40,}+)"', code)
    )
    chat = " ".join(
        turn["text"]
        for each in recall.samples()
        for turns in each["conversation"].values()
        if isinstance(turns, list)
        for turn in turns
    )
    weights: Counter[str] = Counter()
    for text, share in ((said, 0.87), (chat, 0.1)):
        words = re.findall(r"\b[A-Za-z]{1,15}\b", text)
        weights.update({word: share * times / len(words) for word, times in Counter(words).items()})
    weights.update({f"sym{rank:x}": 0.03 / 12 / rank for rank in range(1, 100_000)})
    chance = random.Random(5)
    pool = chance.choices(
        list(weights), cum_weights=list(itertools.accumulate(weights.values())), k=8_000_000
    )

    def message() -> str:
        start = chance.randrange(len(pool) - 2000)
        return " ".join(
            pool[
                start : start + 3 * min(int(chance.expovariate(1 / 72)) + 3, 600) : chance.choice(
                    (2, 3, 4, 5)
                )
            ]
        )

    for number in range(count // 100):
        started = datetime(2022, 1, 1, tzinfo=UTC) + timedelta(hours=4 * number)
        recall.write_transcript(
            home,
            f"haystack-{number % 50}",
            started,
            [(("user", "assistant")[at % 2], message()) for at in range(100)],
        )


def run(bench: Bench) -> None:
    home = bench.home("a million")
    questions = [each for sample in recall.samples() for each in recall.write_locomo(home, sample)]
    write_haystack(home, MESSAGES)
    imported = bench.run(home, bench.byheart, "setup", "--yes")
    asked = [each.text for each in random.Random(1).sample(questions, 100)]
    _index_plainly(home)
    ours, plain = json.loads(bench.run(home, bench.python, "-c", _TIMED, stdin=json.dumps(asked)).output)
    for name, at in (("p50", 9), ("p95", 18)):
        mine, theirs = (statistics.quantiles(times, n=20)[at] for times in (ours, plain))
        detail = f"{mine * 1000:.0f} ms against {theirs * 1000:,.0f} ms"
        bench.report(f"Warm search at 1M messages / plain FTS5, {name}", mine / theirs, 0.1, detail=detail)
    turns, sessions = recall.measure(bench, bench.python, {home: questions})
    detail = f"imported in {imported.seconds:.0f} s and {imported.megabytes:.0f} MB"
    bench.report("  LoCoMo's turn recall @10 among them", turns, detail=detail)
    bench.report("  session hit @5", sessions)
    hooks = [bench.hook(home, "When did we talk about the pottery class?") for _ in range(20)]
    assert not any("couldn't be searched in time" in each.output for each in hooks)
    assert any("Evidence from earlier work" in each.output for each in hooks)
    bench.report("  the hook, when it searches, slowest in seconds", max(hooks).seconds, 1)
    page.measure(bench, home)


def _index_plainly(home: Path) -> None:
    with closing(sqlite3.connect(home / "plain.db")) as db:
        db.execute("ATTACH ? AS archive", (str(home / ".byheart/archive.db"),))
        db.executescript(
            """CREATE VIRTUAL TABLE plain USING fts5 (text, content = '', tokenize = 'porter unicode61');
               INSERT INTO plain (rowid, text) SELECT id, text FROM archive.message;
               INSERT INTO plain (plain) VALUES ('optimize');"""
        )
