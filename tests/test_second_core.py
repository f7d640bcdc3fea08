import os
import pickle
import sqlite3
import subprocess
import sys
from contextlib import closing
from itertools import cycle

import pytest

from byheart import helper_process, second_core
from byheart.agents.registry import load_all
from byheart.locations import Locations
from byheart.pipeline.refresh import refresh
from tests.support.secrets import SECRETS

BATCH = second_core._BATCH_SIZE


@pytest.fixture
def submitted(monkeypatch):
    """Has the helper take every batch, however slowly it starts. Lists each one's work and future."""
    batches = []
    submit = helper_process.HelperProcess.submit

    def noting(helper, work, jobs):
        reply = submit(helper, work, jobs)
        batches.append((work, reply))
        return reply

    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    monkeypatch.setattr(second_core, "_BATCHES_BEFORE_HELP", 1)
    monkeypatch.setattr(helper_process.HelperProcess, "has_room", lambda helper, most: True)
    monkeypatch.setattr(helper_process.HelperProcess, "submit", noting)
    return batches


def split(jobs):
    with second_core.allowed():
        return list(second_core.results(str.split, jobs))


def test_results_keep_their_order_whoever_makes_them(submitted, monkeypatch):
    turns = cycle([True, True, False, False, True])
    monkeypatch.setattr(helper_process.HelperProcess, "has_room", lambda helper, most: next(turns))
    sizes = [BATCH, 0, BATCH, BATCH, second_core.LARGEST_JOB + 1, BATCH, BATCH, 1] * 3
    jobs = [(f"a{number} b{number}", size) for number, size in enumerate(sizes)]
    assert split(jobs) == " ".join(job for job, _ in jobs).split()
    assert any(reply.result() for _, reply in submitted)


def test_a_large_job_is_not_pickled_and_yields_as_it_goes(submitted):
    endless = (number for number in iter(int, 1))
    with second_core.allowed():
        assert next(second_core.results(iter, [(endless, second_core.LARGEST_JOB + 1)])) == 0


def test_jobs_are_taken_only_so_far_ahead(submitted):
    jobs = iter([("word", BATCH)] * 1000)
    with second_core.allowed():
        next(second_core.results(str.split, jobs))
    assert len(list(jobs)) > 900


def test_an_error_in_the_helper_is_raised_here(submitted):
    with pytest.raises(TypeError):
        split([("one", BATCH), (2, BATCH), ("three", BATCH)])


@pytest.mark.parametrize("code", ["os._exit(1)", "print('A greeting', flush=True)"])
def test_what_a_broken_helper_leaves_is_done_here(submitted, monkeypatch, code):
    start = subprocess.Popen
    command = [sys.executable, "-c", f"import os, sys; {code}; sys.stdin.buffer.read()"]
    monkeypatch.setattr(subprocess, "Popen", lambda _, **options: start(command, **options))
    assert split([("one two", BATCH)] * 5) == ["one", "two"] * 5


def test_without_a_python_to_start_all_is_done_here(submitted, monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "gone"))
    assert split([("one two", BATCH)] * 5) == ["one", "two"] * 5


def test_little_work_starts_no_helper(monkeypatch):
    monkeypatch.delattr(helper_process, "HelperProcess")
    assert split([("one two", BATCH)] * 3) == ["one", "two"] * 3


def test_the_helper_ends_when_its_importer_is_gone():
    command = [sys.executable, "-m", helper_process.__name__, helper_process.__file__]
    request = pickle.dumps((str.split, ["one two"]))
    assert subprocess.run(command, input=request[:-3], capture_output=True, check=False).stdout == b""


def test_every_agent_can_be_sent_to_the_helper(world):
    agents, _ = load_all(world.locations)
    assert [agent.id for agent in pickle.loads(pickle.dumps(agents))] == [agent.id for agent in agents]


def test_a_refresh_stores_the_same_with_a_helper_as_without(world, submitted, monkeypatch):
    token, secret = SECRETS[0]
    template = (
        "Follow the checklist of the release handbook with great care, and report each step of it in a table."
    )
    world.config('private = ["~/personal"]\nexclude = ["~/client"]')
    folder = world.project("code/tidepool")
    for number in range(4):
        talk = world.claude(folder) if number % 2 else world.codex(folder)
        talk.user(f"{template} Thank you.\n\nAlways calibrate gauge{number} before reading the tide.")
        talk.command("pytest -q", "zsh: command not found: pytest", 127)
        talk.command("uv run pytest -q", f"3 passed {token}")
        if number == 3:
            talk.command("cat ~/personal/diary.md", "Dear diary")
        talk.assistant(f"The harbour gauge{number} is calibrated, because its float had drifted.")
    world.claude(world.project("client/portal")).turn("Add a login", "Added.")

    def stored(home):
        refresh(Locations(str(home)))
        tables = {
            "archive.db": ("conversation", "message", "episode", "source", "touch", "visit"),
            "cache/observed.db": ("observed",),
            "cache/passages.db": ("conversation", "passage"),
        }
        rows = []
        for name, names in tables.items():
            with closing(sqlite3.connect(home / name)) as db:
                rows += [db.execute(f"SELECT * FROM {table}").fetchall() for table in names]
        return rows

    other = world.folder / "alone"
    other.mkdir()
    (other / "config.toml").write_bytes((world.store / "config.toml").read_bytes())
    helped = stored(world.store)
    done = {work.func.__name__ for work, reply in submitted if reply.result()}
    assert done == {"read_ahead", "_updated", "_record_of", "drafted_turns"}
    monkeypatch.setattr(os, "cpu_count", lambda: 1)
    assert stored(other) == helped
    assert all(helped) and secret not in repr(helped) and "Add a login" not in repr(helped)
