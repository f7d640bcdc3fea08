"""The estimate of tokens against a real tokenizer, on the real histories' prose. It needs ``pip install tiktoken``."""

import sqlite3
from contextlib import closing
from pathlib import Path

from benchmarks import histories
from benchmarks.harness import Bench
from byheart.text.budget import tokens

_QUOTATIONS = (
    "SELECT substr(text, 1, 400) FROM message WHERE kind IN ('user', 'assistant') AND length(text) > 80"
)


def run(bench: Bench) -> None:
    import tiktoken

    encoding = tiktoken.get_encoding("o200k_base")
    shared, score = histories.tools()
    for name in shared.names():
        home = bench.home(name)
        shared.lay_out(name, home)
        score.Agent(home, Path(bench.byheart).parent).run("byheart ingest")
        with closing(sqlite3.connect(home / ".byheart/archive.db")) as db:
            quotations = [" ".join(text.replace("**", "").split()) for (text,) in db.execute(_QUOTATIONS)]
        real = sum(len(encoding.encode_ordinary(text)) for text in quotations)
        ratio = sum(map(tokens, quotations)) / real
        bench.report(f"Estimated tokens / real ones, {name}", ratio, at_least=1, at_most=1.2)
