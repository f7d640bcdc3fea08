import json
import random
import shutil
import sqlite3
import time
from contextlib import closing
from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from byheart import Memory
from byheart.library import intake
from byheart.text.name_finder import NameFinder
from tests.support.library import manifest, shelve

OSPREY = {"name": "osprey-relay", "type": "project", "summary": "Forwards webhooks to the queue."}
BY_HAND = """\
spec_version: 0.1
agent: {id: mine, type: other}
last_updated: 2026-06-29T12:00:00Z
known_entities:
  - name: café-till   # the shop's
    summary: Rings up orders.
    valid_from: 2026-01-05
"""


def test_what_several_say_of_a_name_is_one_card_with_each_ones_share(world):
    project = world.project(
        "code/osprey-relay", readme="# osprey-relay\n\nRelays events between our services."
    )
    world.codex(project, days_ago=3).turn()
    today = date.today().isoformat()
    shelve(
        world, "clyde", [OSPREY | {"name": "Osprey Relay", "aliases": ["hookpipe"], "last_touched": today}]
    )
    session = {"date": today, "project_focus": ["OspreyRelay"], "key_actions": ["Moved it to Kafka"]}
    shelve(world, "clair", recent_sessions=[session])
    (entity,) = world.entities()
    assert (entity["name"], entity["agents"], entity["path"]) == (
        "osprey-relay",
        ["codex", "clyde", "clair"],
        str(project),
    )
    card = world.ask("What is hookpipe?")
    assert 'What: "Relays events between our services." (README.md)' in card
    assert f""""Forwards webhooks to the queue." (clyde's manifest, {today})""" in card
    assert f'Last conversation: clair, {today}\n- Done: "Moved it to Kafka"' in card


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("mine.l5.yaml", BY_HAND),
        ("mine.yml", "\ufeff" + BY_HAND.replace("\n", "\r\n")),
        ("Mine.YAML", BY_HAND.encode("utf-16")),
        ("mine.yaml", BY_HAND.encode("cp1252")),
        ("mine.yaml", BY_HAND.replace("  ", "\t")),
        *(
            ("mine.yaml", BY_HAND.replace("2026-01-05", day))
            for day in ("5 Jan 2026", "January 5th, 2026", "05.01.2026")
        ),
        ("mine.json", '// mine\n{"known_entities": [{"name": "café-till", "valid_from": "2026/1/5"},]}'),
        ("mine.json", json.dumps(manifest("mine", [{"name": "café-till", "valid_from": "2026-01-05"}]))),
    ],
)
def test_files_as_people_save_them(world, name, content):
    world.write(f"agent-library/agents/{name}", content)
    assert world.ingest().problems == []
    assert [(each["name"], each["valid_from"], each["agents"]) for each in world.entities()] == [
        ("café-till", "2026-01-05", ["mine"])
    ]


def test_a_bad_row_costs_that_row_and_a_bad_file_that_file(world):
    rows = [
        {"name": "quillon", "aliases": 5},
        {"name": "tarnwick", "valid_to": "2026-13-45", "valid_from": "01/02/2026"},
        "junk",
        {"summary": "?"},
    ]
    shelve(world, "clyde", [*rows, {"name": "veiled-quux", "visibility": "secret"}, OSPREY])
    bomb = "a0: &a0 [x, x]\n" + "".join(
        f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}, *a{n}]\n" for n in range(40)
    )
    bad = {
        "syntax": "a: [",
        "deep": "a: " + "[" * 60 + "]" * 60,
        "bomb": bomb,
        "large": "# x\n" * 9_000_000,
        "other": "a: 1",
    }
    for name, text in bad.items():
        world.write(f"agent-library/agents/{name}.yaml", text)
    assert world.names(access="private") == ["osprey-relay", "quillon", "tarnwick"]
    report = world.run("doctor", status=1).stdout
    for cause in ("syntax.yaml: it is not valid YAML", "deep.yaml: it is nested", "bomb.yaml: its aliases", "large.yaml: it is larger", "other.yaml: it is not a manifest", "known_entities/0/aliases", "known_entities/1/valid_to", "valid_from is ignored, as it is ambiguous", "known_entities/2 is skipped", "known_entities/4 is hidden"):  # fmt: skip
        assert cause in report


def test_only_changed_files_are_read_again(world, monkeypatch):
    shelve(world, "clyde", [OSPREY])
    clair = shelve(world, "clair", [{"name": "quillon"}])
    memory, read, real = Memory(), [], intake.take_in
    assert memory.recognize("quillon").recognition
    monkeypatch.setattr(intake, "take_in", lambda path, *rest: read.append(path) or real(path, *rest))
    shelve(world, "clair", [{"name": "tarnwick"}])
    assert [
        each["name"] for each in memory.recognize("quillon, tarnwick and osprey-relay").matched_entities
    ] == ["tarnwick", "osprey-relay"]
    clair.unlink()
    assert (world.names(), read) == (["osprey-relay"], [str(clair)])


def test_an_index_kept_up_to_date_equals_a_new_one(world):
    chance, names = random.Random(2), ["quillon", "tarnwick", "Osprey Relay", "vexmoor", "quillon-docs"]

    def rows():
        with closing(sqlite3.connect(world.locations.index)) as db:
            return sorted(db.execute("SELECT uid, level, text, card, details FROM entity"))

    def row():
        level = chance.choice(["public", "team", "team", "private"])
        return {
            "name": chance.choice(names),
            "summary": f"Feeds {chance.choice(names)}.",
            "visibility": level,
        }

    for step in range(40):
        notes = [{"date": "2026-01-01", "text": f"Note {step}", "related_entities": [chance.choice(names)]}]
        path = shelve(
            world, chance.choice("abc"), [row() for _ in range(chance.randrange(4))], notes=notes[: step % 2]
        )
        if step % 7 == 0:
            path.unlink()
        if step % 5 == 0:
            world.note(
                "one",
                f"---\nname: {chance.choice(names)}\nvisibility: {chance.choice(['team', 'private'])}\n---\nMine.",
            )
        world.ingest()
        updated = rows()
        shutil.rmtree(world.locations.cache)
        world.ingest()
        assert updated == rows()


def test_a_status_follows_the_calendar(world, monkeypatch):
    soon = (date.today() + timedelta(3)).isoformat()
    shelve(
        world, "clyde", [{"name": "quillon", "valid_to": soon}, {"name": "tarnwick", "last_touched": soon}]
    )
    assert {each["status"] for each in world.entities()} == {"active"}
    monkeypatch.setattr(time, "time", lambda now=time.time(): now + 40 * 86_400)  # noqa: B008
    assert {each["name"]: each["status"] for each in world.entities()} == {
        "quillon": "archived",
        "tarnwick": "dormant",
    }


def test_each_row_keeps_its_own_level(world):
    for agent, level in (("a", "public"), ("b", "team"), ("c", "private")):
        shelve(world, agent, [{"name": "quillon", "summary": f"Told at {level}.", "visibility": level}])
    world.ingest()
    for level, told in (
        ("public", ["public"]),
        ("team", ["public", "team"]),
        ("private", ["public", "team", "private"]),
    ):
        cards = "".join(card.text for card in world.view(access=level).all_cards())
        assert [each for each in ("public", "team", "private") if f"Told at {each}" in cards] == told


def test_what_was_active_when(world):
    shelve(world, "clyde", [
        {"name": "quillon", "valid_from": "2025-03-01", "valid_to": "2026-01-01"},
        {"name": "tarnwick", "valid_from": "2025-01-01", "superseded_by": "vexmoor"},
        {"name": "vexmoor", "valid_from": "2025-06-15"},
        {"name": "wexcombe", "last_touched": "2023-02-02"},
    ])  # fmt: skip
    world.codex(world.project("code/ledger-sync"), days_ago=0).turn()
    world.ingest()
    for period, names in {
        "2026-Q1": "quillon vexmoor", "2025-02": "tarnwick", "2025": "quillon tarnwick vexmoor", "2024": "", "2023": "wexcombe", "2019": "",
        "2025-06-14": "quillon tarnwick", "2025-07..2025-Q4": "quillon vexmoor", "7d": "ledger-sync vexmoor",
    }.items():  # fmt: skip
        assert sorted(each["name"] for each in world.json("list", "--active", period)) == names.split()
    assert '"tarnwick" has been succeeded by:\n## vexmoor' in world.ask("What is tarnwick?")


def test_a_period_that_cannot_be_understood_is_wrong_usage(world):
    for wrong, cause in (
        ("2026-Q5", "not a period"),
        ("2026-02-30", "not a period"),
        ("2026..2025", "ends before"),
    ):
        assert cause in world.run("list", "--active", wrong, status=2).stderr


def test_agents_and_whom_to_ask(world):
    world.project(".claude")
    world.config('roles.codex = "Writes migrations."')
    world.codex(world.project("code/ledger-sync")).turn()
    shelve(
        world, "clyde", [OSPREY], agent={"id": "clyde", "type": "tutor", "role_narrative": "Teaches Rust."}
    )
    world.ingest()
    listed = {each["id"]: (each["role_narrative"][:20], each["entities"]) for each in world.json("agents")}
    assert listed == {
        "claude-code": ("Manager and reviewer", 0),
        "clyde": ("Teaches Rust.", 1),
        "codex": ("Writes migrations.", 1),
    }
    for topic, agents in (
        ("LedgerSync", ["codex"]),
        ("webhook", ["clyde"]),
        ("code review", ["claude-code"]),
        ("knitting", []),
    ):
        assert [each["id"] for each in world.json("agents", "--about", topic)] == agents
    assert "osprey-relay  Teaches Rust." in world.run("agents", "--about", "webhooks").stdout


def test_setup_keeps_the_library_that_the_variable_names(world):
    world.project(".claude")
    shelve(world, "clyde", [OSPREY]).parents[1].rename(world.home / "elsewhere")
    world.run("setup", "--yes", env={"BYHEART_LIBRARY": str(world.home / "elsewhere")})
    assert world.names() == ["osprey-relay"]


@given(
    st.text("abAB1 -_", max_size=12), st.sets(st.text("ab1", min_size=1, max_size=6), min_size=1, max_size=3)
)
def test_many_hidden_names_are_found_as_few_are(text, keys):
    many = NameFinder({*keys, *(f"zz{number}" for number in range(201))})
    assert many.keys_in(text) == NameFinder(keys).keys_in(text)


def test_a_slip_in_a_file_uncovers_no_name_and_hides_no_other(world):
    world.codex(world.project("code/postgres-tools")).turn("Plan the Nightjar move to Postgres")
    path = shelve(
        world, "me", [{"name": "Nightjar", "Visibility": "private"}, {"name": "Postgres", "tags": "infra"}]
    )
    assert "Plan the [private] move to Postgres" in world.card("postgres-tools")
    path.write_text(path.read_text() + "- name: x: y")
    assert "Plan the [private] move to Postgres" in world.card("postgres-tools")


def test_a_file_that_changes_its_agent_or_misnames_its_list(world):
    for agent in ("alice", "bob"):
        shelve(world, "me", [OSPREY], agent={"id": agent}, sessions=[])
        assert "call it recent_sessions" in world.ingest().problems[0].reason
        assert world.entities()[0]["agents"] == [agent]


def test_a_repository_on_another_machines_session_is_passed_over(world):
    session = {"date": "2026-01-01", "project_focus": ["tidepool"], "x_byheart_repository": "a" * 24}
    theirs = manifest(
        "codex", [{"name": "tidepool", "summary": "Charts payouts."}], recent_sessions=[session]
    )
    world.write(".byheart/received/team/codex.json", json.dumps(theirs))
    world.run("ingest")
    assert "Charts payouts." in world.card("tidepool")
