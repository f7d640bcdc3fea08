"""Libraries of any size, with distinct names and summaries of a usual length."""

import random
from pathlib import Path

import yaml

from benchmarks.harness import Bench

QUESTION = "What do you know about osprey-relay?"
ANSWER = "Forwards webhooks"
_SYLLABLES = [
    start + vowel for start in "b br d f g k l m n p qu r s st t tr v z".split() for vowel in "aeiou"
]
_WORDS = """account alert audit backup billing build cache calendar catalog chart client customer dashboard deploy
    device email event export feed file gateway image import index inventory invoice job ledger log map message
    metric mobile model order partner payment photo price queue report review route schedule search sensor
    shipment storage stream survey ticket upload vendor video warehouse""".split()


def entities(count: int) -> list[dict]:
    chance, names = random.Random(count), {"osprey-relay": ANSWER}
    while len(names) < count:
        name = f"{''.join(chance.choices(_SYLLABLES, k=3))}-{chance.choice(_WORDS)}"
        names[name] = "Keeps the {} {} and the {} {} in step".format(*chance.sample(_WORDS, 4))
    return [
        {
            "name": name,
            "type": "project",
            "aliases": ["".join(chance.choices(_SYLLABLES, k=5))],
            "summary": f"{summary} for the {chance.choice(_WORDS)} team, and reports what could not be matched.",
            "last_touched": f"2026-{chance.randint(1, 12):02}-{chance.randint(1, 25):02}",
            "tags": [chance.choice(_WORDS)],
            "visibility": "private" if at % 50 == 49 else "team",
        }
        for at, (name, summary) in enumerate(names.items())
    ]


def shelve(home: Path, count: int) -> None:
    """A library of ``count`` entities, a thousand to a file and one in fifty private."""
    (folder := home / "agent-library/agents").mkdir(parents=True, exist_ok=True)
    rows = entities(count)
    for number, at in enumerate(range(0, count, 1000)):
        manifest = {
            "spec_version": "0.1",
            "agent": {"id": f"agent-{number}", "type": "code-assistant"},
            "last_updated": "2026-01-01T00:00:00Z",
            "known_entities": rows[at : at + 1000],
        }
        (folder / f"agent-{number}.l5.yaml").write_text(
            yaml.dump(manifest, Dumper=yaml.CSafeDumper, sort_keys=False)
        )


def home_with(bench: Bench, count: int) -> Path:
    """A wired home with such a library."""
    home = bench.home(f"{count} entities")
    if not (home / "agent-library/agents").exists():
        shelve(home, count)
        bench.run(home, bench.byheart, "setup", "--yes")
    return home
