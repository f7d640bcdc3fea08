import asyncio
import datetime
import json
import os
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

import byheart
from byheart import Memory, recognition_first
from tests.support.installation import NEVER
from tests.support.world import CHECKOUT, PATIENCE

KNOWN = {"known_entities": [{"name": "Project Alpha", "type": "project"}, {"name": "ledger-sync"}]}


def test_the_public_names():
    assert byheart.__all__ == ["ByheartError", "Hit", "Memory", "RecognitionResult", "recognition_first"]
    assert all(getattr(byheart, name).__name__ == name for name in byheart.__all__)


def test_the_conformance_sentences(shared_data):
    vectors = json.loads((shared_data / "l5/recognition_vectors.json").read_text())["recognition_strings"]
    assert len(vectors) == 12
    for vector in vectors:
        result = recognition_first(vector["prompt"], vector["manifest"], access_level=vector["access_level"])
        assert result.recognition == vector["recognition"]
        assert [each["name"] for each in result.matched_entities] == vector["matched_names"]
        assert (result.hydration is None) == (not vector["matched_names"])


@pytest.mark.parametrize(
    ("rows", "sentence"),
    [
        ([{"type": "project"}], "Oh -- quux-a, the project."),
        ([{}], "Oh -- quux-a."),
        (
            [{"type": "tool", "valid_to": datetime.date(2020, 1, 2)}],
            "Oh -- quux-a, the tool (archived 2020-01-02).",
        ),
        ([{"tags": ["Canceled"]}], "Oh -- quux-a (archived)."),
        ([{"valid_to": "2999-01-01"}], "Oh -- quux-a."),
        ([{}, {"name": "quux-b"}], "You're asking about quux-a and quux-b -- I have both."),
        (
            [{}, {"name": "quux-b"}, {"name": "quux-c"}],
            "You're asking about quux-a, quux-b, and quux-c -- I have all of those.",
        ),
        (
            [{"type": "tool"}, {"type": "team"}],
            "You're asking about quux-a (tool) and quux-a (team) -- I have both.",
        ),
    ],
)
def test_sentences(rows, sentence):
    known = {"known_entities": [{"name": "quux-a"} | row for row in rows]}
    assert recognition_first("quux-a, quux-b, quux-c", known).recognition == sentence


junk = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(max_size=5)
    | st.dates()
    | st.binary(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3) | st.integers(), inner, max_size=3)
    ),
    max_leaves=5,
)
FIELDS = "name type aliases summary tags visibility valid_to valid_from last_touched supersedes superseded_by".split()


@given(
    st.lists(
        junk | st.dictionaries(st.sampled_from(FIELDS), junk).map({"name": "other-quux"}.__or__), max_size=4
    ),
    junk,
)
def test_a_bad_row_costs_only_itself(rows, other):
    known = {"agent": other, "known_entities": [*rows, {"name": "ledger-sync"}]}
    assert recognition_first("what is ledger-sync?", known).recognition == "Oh -- ledger-sync."
    for whole in (other, {"known_entities": other}):
        assert recognition_first("what is ledger-sync?", whole).matched_entities == []


def test_it_takes_anything_with_to_dict_and_sees_changes_made_in_place():
    class Typed:
        rows = [{"name": "ledger-sync"}]  # noqa: RUF012

        def to_dict(self):
            return {"known_entities": self.rows}

    assert recognition_first("ledger-sync", Typed()).recognition
    recognition_first("ledger-sync", Typed()).matched_entities[0]["name"] = "spoiled"
    assert recognition_first("ledger-sync", Typed()).recognition == "Oh -- ledger-sync."
    Typed.rows[0]["visibility"] = "private"
    assert not recognition_first("ledger-sync", Typed()).recognition


def test_levels():
    known = {
        "known_entities": [{"name": "ledger-sync", "tags": ["ours"]}],
        "visibility_policy": {"team_tags": ["ours"]},
    }
    assert [
        bool(recognition_first("ledger-sync", known, access_level=each).recognition)
        for each in ("public", "team")
    ] == [False, True]
    with pytest.raises(ValueError, match="public, team, private"):
        recognition_first("ledger-sync", known, access_level="all")


def test_a_phrase_replaces_the_sentence_unless_it_fails(caplog):
    assert (
        recognition_first("ledger-sync", KNOWN, phrase=lambda found: f"Ah, {found[0]['name']}!").recognition
        == "Ah, ledger-sync!"
    )
    assert (
        recognition_first("ledger-sync", KNOWN, phrase=lambda found: 1 / 0).recognition
        == "Oh -- ledger-sync."
    )
    assert "ZeroDivisionError" in caplog.text


def test_hydration_reads_each_match_in_any_case_and_can_be_awaited_in_any_way(world):
    world.write("l1/PROJECT alpha.MD", "\ufeffAlpha's details.\r\n")
    world.write("l1/ledger-sync.md", "Key sk-ant-api03-Zq8fK2mVx7LpW4nRt9Yb3Hc6Jd1Gs5Ue0AiOoPlMk")
    text = recognition_first(
        "Project Alpha and ledger-sync", KNOWN, world.home / "l1", hydration_timeout=NEVER
    ).hydration

    async def twice():
        return [await text, *await asyncio.gather(asyncio.wait_for(text, PATIENCE))]

    assert {asyncio.run(text), text.result(), *asyncio.run(twice())} == {
        "Alpha's details.\n\n---\n\nKey [redacted]"
    }


def test_hydration_never_leaves_its_folder_and_never_raises(world):
    outside = world.write("outside-quux.md", "Not this.")
    folder = world.project("l1")
    (folder / "linked-quux.md").symlink_to(outside)
    os.mkfifo(folder / "piped-quux.md")
    for name in ("../outside-quux", "linked-quux", "piped-quux", "absent-quux"):
        known = {"known_entities": [{"name": name}]}
        assert recognition_first(name, known, folder, hydration_timeout=NEVER).hydration.result() == ""
    for missing in (None, world.home / "nowhere", outside, "bad\0path"):
        assert (
            asyncio.run(recognition_first("ledger-sync", KNOWN, missing, hydration_timeout=NEVER).hydration)
            == ""
        )


def with_reads_that_hang(world, script):
    """Run a script in which opening a Markdown file adds to the semaphore ``opened``, and never ends."""
    for name in ("Project Alpha", "ledger-sync"):
        world.write(f"l1/{name}.md", name)
    preamble = f"""
import asyncio, sys, threading
from byheart import recognition_first
KNOWN, opened = {KNOWN!r}, threading.Semaphore(0)

def hang(event, arguments):
    if event == "open" and str(arguments[0]).endswith(".md"):
        opened.release()
        threading.Event().wait()

sys.addaudithook(hang)
"""
    command = [sys.executable, "-X", "dev", "-c", preamble + textwrap.dedent(script)]
    run = subprocess.run(command, env=world.env, capture_output=True, text=True, timeout=PATIENCE, check=True)
    return run.stdout, run.stderr


def test_reads_start_unasked_side_by_side_and_a_late_one_gives_nothing(world):
    script = """
        result = recognition_first("Project Alpha and ledger-sync", KNOWN, "l1", hydration_timeout=0.05)
        opened.acquire()
        opened.acquire()
        print(repr(asyncio.run(result.hydration)))
    """
    assert with_reads_that_hang(world, script) == ("''\n", "")


def test_hydration_that_is_ignored_neither_warns_nor_holds_up_the_exit(world):
    script = f"""
        print(recognition_first("ledger-sync", KNOWN, "l1", hydration_timeout={NEVER}).recognition)
        opened.acquire()
    """
    assert with_reads_that_hang(world, script) == ("Oh -- ledger-sync.\n", "")


def test_memory_recognises_from_the_store_follows_changes_and_serves_threads(world):
    world.claude(world.project("code/ledger-sync", "# ledger-sync\n\nReconciles Stripe payouts.")).turn()
    world.ingest()
    memory = Memory(home=world.store)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(memory.recognize, ["what is LedgerSync?"] * 40))
    assert {each.recognition for each in results} == {"Oh -- ledger-sync, the project."}
    assert results[0].matched_entities[0]["path"] == str(world.home / "code/ledger-sync")
    assert "Reconciles Stripe payouts." in asyncio.run(results[0].hydration)
    world.config('private = ["~/code/ledger-sync"]')
    assert memory.recognize("what is ledger-sync?") == byheart.RecognitionResult("", [], None)


def test_details_that_are_fetched_side_by_side_all_arrive(world):
    world.claude(world.project("code/ledger-sync", "# ledger-sync\n\nReconciles Stripe payouts.")).turn()
    world.ingest()
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(Memory(home=world.store).recognize, ["what is LedgerSync?"] * 200))
    (details,) = {each.hydration.result() for each in results}
    assert "Reconciles Stripe payouts." in details


def test_the_folder_or_a_path_decides_between_namesakes(world):
    shop, blog = (
        world.project(f"{each}/api", git=True, remote=f"git@example.com:{each}/api.git")
        for each in ("shop", "blog")
    )
    for folder in (shop, blog):
        world.claude(folder).turn()
    world.ingest()

    def paths(prompt, cwd=None):
        return {each["path"] for each in Memory().recognize(prompt, cwd).matched_entities}

    assert paths("what is api?") == {str(shop), str(blog)}
    assert paths("what is api?", shop / "src") == {str(shop)}
    assert paths("look at ~/blog/api/main.py", shop) == {str(blog)}
    assert paths("look at ~/blog/api/src/api/main.py") == {str(blog)}
    assert world.ask("what is api?").count("One of 2 with this name:") == 2


def test_the_chat_example_says_the_sentence_before_the_model_and_hydrates_for_the_next_turn(world):
    manifest = world.write("manifest.json", json.dumps(KNOWN))
    world.write("l1/ledger-sync.md", "It stopped at the March import.")
    world.at_startup(f"""
        import byheart, functools
        byheart.recognition_first = functools.partial(byheart.recognition_first, hydration_timeout={NEVER})
    """)
    script, log = world.write("script.json", '{"default": "It reconciles payouts."}'), world.home / "requests"
    server = [
        sys.executable,
        CHECKOUT / "tests/support/scripted_model.py",
        "--script",
        script,
        "--log",
        log,
        "--port",
        "0",
    ]
    with subprocess.Popen(server, stdout=subprocess.PIPE, text=True) as model:
        try:
            port = model.stdout.readline().strip().rpartition(":")[2]
            options = ["--l1-dir", "l1", "--base-url", f"http://127.0.0.1:{port}/v1", "--model", "any"]
            chat = subprocess.run(
                [sys.executable, CHECKOUT / "examples/chat.py", manifest, *options],
                input="What is ledger-sync?\nWhere did it stop?\n", env=world.env, capture_output=True, text=True, check=True,
            )  # fmt: skip
        finally:
            model.kill()
    assert chat.stdout == "Oh -- ledger-sync. It reconciles payouts.\nIt reconciles payouts.\n"
    assert ["March import" in line for line in log.read_text().splitlines()] == [False, True]
