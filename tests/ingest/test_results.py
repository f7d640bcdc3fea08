"""What is kept of a command's result, and of a line that holds two records."""

import json
import random

import pytest

from byheart.ingest import joined_records
from byheart.knowledge.hidden_failures import hidden_failure

NOISE = "".join(f"compiling module number {number}\n" for number in range(400))


def output_stored(world, middle):
    world.claude(world.project("code/app")).user("Build it").command("make", f"{NOISE}{middle}\n{NOISE}")
    world.ingest()
    return world.query("SELECT output FROM message WHERE kind = 'command'")[0][0]


@pytest.mark.parametrize(
    "error",
    [
        "src/tide.ts(4,2): error TS2304: Cannot find name 'neap'.",
        "--- FAIL: TestNeap (0.00s)",
        "ModuleNotFoundError: No module named 'neap'",
        "web:test: error[E0425]: cannot find value `neap`",
    ],
)
def test_an_error_in_the_middle_of_a_long_output_is_kept(world, error):
    output = output_stored(world, error)
    assert error in output
    assert len(output) < len(NOISE)


def test_a_kept_error_is_redacted(world):
    output = output_stored(world, "Error: cannot reach postgres://app:mQ2vLp7Zr41wK4t@db/tides")
    assert "cannot reach" in output and "mQ2vLp7Zr41wK4t" not in output


@pytest.mark.parametrize(
    ("line", "output", "has_failed"),
    [
        ("pytest 2>&1 | tail -3", "=== 2 failed, 9 passed in 1.2s ===", True),
        ('make; echo "exit: $?"', "exit: 2", True),
        ("go build ./... || echo failed", "failed", True),
        ("pytest | tail -3", "=== 11 passed in 1.2s ===", False),
        ("cat build.log | tail", "npm ERR! code 1", False),
        ("set -o pipefail; pytest | tail", "FAILED an expected one", False),
    ],
)
def test_a_failure_that_the_line_hid(line, output, has_failed):
    assert bool(hidden_failure(line, output)) == has_failed


def test_a_hidden_failure_is_handed_over_as_one(world):
    talk = world.claude(world.project("code/app")).user("Test it")
    talk.command("pytest | tail -1", "=== 2 failed, 9 passed in 1.2s ===").assistant("Two fail.")
    world.ingest()
    assert 'Failed: "pytest"' in world.run("handoff", "app").stdout


@pytest.mark.parametrize("cut", [0, 30])
def test_two_records_on_one_line(world, cut):
    talk = world.claude(world.project("code/app")).turn("Add retries", "They are in.").user("Thanks a lot")
    first, second, third = talk.path.read_text().splitlines()
    talk.path.write_text(f"{first}\n{second[: len(second) - cut]}{third}\n")
    texts = [text for _, text in world.messages()]
    assert texts == ["Add retries", *["They are in."][cut:], "Thanks a lot"]


def test_whole_records_come_out_of_any_join():
    chance = random.Random(3)
    for _ in range(2000):
        texts = ["".join(chance.choices('{}"\\ a:,é', k=8)) for _ in range(3)]
        records = [json.dumps({"type": "x", "in": {"text": text}}).encode() for text in texts]
        assert joined_records.split(b"".join(records)).records == records
        damaged = records[0] + records[1][: chance.randrange(1, len(records[1]))] + records[2]
        found = joined_records.split(damaged).records
        assert found[0] == records[0]
        assert all(isinstance(json.loads(record), dict) for record in found)
