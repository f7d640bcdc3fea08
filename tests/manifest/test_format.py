import copy
import datetime
import json
import os
import random
from pathlib import Path

import jsonschema
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

import byheart.manifest as l5
from byheart.manifest import Agent, Entity, Manifest, Note, Session, VisibilityPolicy, Workstream
from byheart.manifest.limits import SCHEMA_FILE
from byheart.manifest.schema import json_schema

HINT = "~/.claude/skills/deploy"
SKILL = {
    "name": "deploy", "description": "Ships.", "content_sha256": "a" * 64, "scope": "user", "path_hint": HINT,
    "project": "p", "skipped_files": [{"path": "x", "reason": "link"}], "visibility": "team", "store": "agent",
    "also_in": {"path_hint": HINT, "via": "copy"},
    "origin": {"kind": "installed", "source": "a/b", "source_type": "git", "source_url": "https://a.example/b",
               "updated_at": "2026-01-01T00:00:00Z"},
}  # fmt: skip
DAY = "2026-01-31"
EVERY_FIELD = Manifest(
    agent=Agent("clyde", "other", "laptop", ">=0.1", "Takes notes."),
    last_updated="2026-06-29T12:00:00+00:00",
    capabilities=["read"],
    recent_sessions=[Session(DAY, "/repo", ["Osprey"], ["Fixed it"], ["a.py"], "team", "committed")],
    known_entities=[
        Entity(
            "Osprey", "project", ["osp"], "A bird.", DAY, ["x"], "team", DAY, DAY, "committed", ["Old"], "New"
        )
    ],
    known_workstreams=[
        Workstream("Launch", "paused", "Soon.", DAY, DAY, ["Osprey"], ["x"], "team", "committed")
    ],
    notes=[Note(DAY, "Hello.", ["Osprey"], ["x"], "team", "committed")],
    visibility_policy=VisibilityPolicy("team", ["mine"], ["ours"]),
    skills=[SKILL],
).to_dict()
LENGTHS = (0, 1, 10, 16, 32, 50, 64, 128, 200, 255, 256, 500, 512, 1000, 1024, 2000, 4000)
WORDS = """0.1 0.1.0 1 2026-02-30 2026-13-01 2026-1-1 20260101 2024-02-29 A _a a_b a-b .x ../x $HOME/x /x ftp://a
    https://u@a/b https://a/b?c http://a public private Team authored installed committed done tutor cross_agent link
    project too_large 2026-01-01T00:00:00+00:00 2026-01-01T00:00:00Z""".split()


def test_the_schema_file_is_what_the_records_generate():
    remedy = "python -m byheart.manifest.schema prints it anew"
    assert json.loads(Path(SCHEMA_FILE).read_text()) == json_schema(), remedy
    jsonschema.Draft202012Validator.check_schema(json_schema())
    assert l5.validate_manifest(EVERY_FIELD).errors == []


def places(value, path=()):
    for key, item in (
        value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    ):
        yield (*path, key), item
        yield from places(item, (*path, key))


def variations():
    """Of one field each: left out, of another type, at and past each length, or with a stranger beside it."""
    chance = random.Random(4)
    for path, value in places(EVERY_FIELD):
        others = [None, 5, True, "a", [], {}, ...]
        if isinstance(value, str):
            others += [
                *WORDS,
                *(value[0] * (size + extra) for size in LENGTHS for extra in (0, 1)),
                "~/" + "a" * chance.choice((253, 254)),
            ]
        elif isinstance(value, dict):
            others.append(value | {"stranger": 1})
        elif isinstance(value[0], str):
            others += [
                value * 2,
                *([str(n) for n in range(size + extra)] for size in LENGTHS[:7] for extra in (0, 1)),
            ]
        for other in others:
            manifest = {key: EVERY_FIELD[key] for key in ("spec_version", "agent", "last_updated", path[0])}
            holder = manifest = copy.deepcopy(manifest)
            for step in path[:-1]:
                holder = holder[step]
            if other is ...:
                del holder[path[-1]]
            else:
                holder[path[-1]] = other
            yield manifest
    for family, most in (
        ("recent_sessions", 500),
        ("known_entities", 1000),
        ("known_workstreams", 200),
        ("notes", 1000),
        ("skills", 512),
    ):
        yield from (EVERY_FIELD | {family: EVERY_FIELD[family] * size} for size in (most, most + 1))


def test_it_accepts_and_refuses_what_the_published_schema_does(shared_data):
    published = json.loads((shared_data / "l5/L5_schema-0.32.2.json").read_text())
    assert json_schema()["$id"] == published["$id"]
    dates = jsonschema.FormatChecker(["date"])
    validators = [
        jsonschema.Draft202012Validator(each, format_checker=dates) for each in (published, json_schema())
    ]
    verdicts = []
    for manifest in variations():
        theirs, ours = (
            {(error.validator, error.json_path) for error in each.iter_errors(manifest)}
            for each in validators
        )
        assert ours == theirs
        verdicts.append(not ours)
    assert min(verdicts.count(True), verdicts.count(False)) > 1000


def test_the_conformance_fixtures(shared_data):
    folder = shared_data / "l5/l5_manifests"
    valid = [json.loads(path.read_text()) for path in (folder / "valid").glob("*.json")]
    assert [l5.validate_manifest(each).valid for each in valid] == [True] * 3
    reasons = json.loads((folder / "invalid/reasons.json").read_text())["reasons"]
    assert len(reasons) == 5
    for name, reason in reasons.items():
        (error,) = l5.validate_manifest(json.loads((folder / "invalid" / name).read_text())).errors
        assert {"keyword": error.keyword, "instancePath": error.instance_path} == reason["expected"]
    for case in json.loads((shared_data / "l5/l5_todict.json").read_text())["cases"]:
        assert json.dumps(Manifest.from_dict(case["input"]).to_dict()) == json.dumps(case["expected"])


@pytest.mark.parametrize(
    "when", ["yesterday", "2026-06-29", "2026-06-29T12:00:00", "2026-02-30T12:00:00Z", "2026-06-29T25:00:00Z"]
)
def test_a_time_is_checked(when):
    (error,) = l5.validate_manifest(EVERY_FIELD | {"last_updated": when}).errors
    assert (error.keyword, error.instance_path) == ("format", "/last_updated")


JSON = st.recursive(
    st.none() | st.integers() | st.text(max_size=4),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from([*EVERY_FIELD, "id", "name", "date"]), inner, max_size=4)
    ),
    max_leaves=12,
)


@given(JSON)
def test_anything_gets_a_verdict_and_a_record_or_a_value_error(data):
    result = l5.validate_manifest(data)
    assert result.valid == (result.errors == []) and all(len(error.message) < 250 for error in result.errors)
    try:
        record = Manifest.from_dict(data)
    except ValueError:
        assert not result.valid
    else:
        assert Manifest.from_dict(record.to_dict()) == record


def test_unknown_keys_survive_and_dates_become_text():
    row = {
        "colour": "red",
        "valid_to": datetime.date(2026, 1, 31),
        "name": "Osprey",
        "visibility": "team",
        "gap": None,
    }
    assert list(Entity.from_dict(row).to_dict().items()) == [
        ("name", "Osprey"), ("visibility", "team"), ("valid_to", DAY), ("colour", "red"),
    ]  # fmt: skip
    with pytest.raises(ValueError, match="/known_entities/0 has no name"):
        Manifest.from_dict(EVERY_FIELD | {"known_entities": [{}]})


def test_the_hash_follows_the_content_alone():
    record = Manifest.from_dict(EVERY_FIELD)
    later = dict(reversed((EVERY_FIELD | {"last_updated": "2030-01-01T00:00:00Z", "unset": None}).items()))
    assert record.content_hash() == l5.content_hash(later)
    record.known_entities[0].summary = "Another bird."
    assert record.content_hash() != l5.content_hash(later)


@pytest.mark.parametrize(
    ("row", "level"),
    [
        ({"tags": ["mine"], "visibility": "public"}, "private"),
        ({"tags": [" Health "], "visibility": "public"}, "private"),
        ({"tags": ["ours"], "visibility": "public"}, "public"),
        ({"tags": ["ours"]}, "team"),
        ({}, "public"),
        ({"visibility": "secret"}, "private"),
        ({"tags": "ours"}, "private"),
    ],
)
def test_visibility(row, level):
    policy = VisibilityPolicy(private_tags=["mine"], team_tags=["ours"])
    entity = Entity("Osprey", **row)
    assert (
        l5.apply_visibility(entity, policy)
        == l5.apply_visibility(entity.to_dict(), policy.to_dict())
        == level
    )
    assert l5.filter_for_federation([entity], policy) == ([] if level == "private" else [entity])
    assert l5.apply_visibility(Entity("Osprey"), VisibilityPolicy("team")) == "team"


@given(
    st.text(st.characters(codec="utf-8"), max_size=12)
    | st.sampled_from(["no", "1e3", "0o7", "1.10", "~", DAY, "<<", "\xa0a\n\xa0b"])
)
def test_what_is_written_is_read_back_by_us_and_by_pyyaml(world, text):
    record = Manifest(agent=Agent("a", "other"), known_entities=[Entity(text, summary=text * 30)])
    l5.write_l5(record, path := world.home / "out/a.l5.yaml")
    assert l5.read_l5_dict(path) == yaml.safe_load(path.read_bytes()) == record.to_dict()


def test_a_failed_write_leaves_the_old_file(world, monkeypatch):
    l5.write_l5_dict(EVERY_FIELD, path := world.home / "agent-library/agents/clyde.l5.yaml")
    monkeypatch.setattr(os, "fsync", lambda _: open("/", "w"))  # noqa: SIM115
    with pytest.raises(OSError, match="directory"):
        l5.write_l5_dict({}, path)
    assert l5.read_l5_dict(path) == EVERY_FIELD
    assert (os.listdir(path.parent), path.stat().st_mode & 0o777) == ([path.name], 0o600)


@pytest.mark.parametrize("content", [None, b"", b"- a", b"a: [", b"\x00\x01\x02\xff" * 50])
def test_the_lenient_reader(world, content):
    assert l5.read_l5_dict("absent" if content is None else world.write("m.yaml", content)) is None


def test_validate_names_each_error(world):
    world.write(
        "m.yaml", "spec_version: 0.1\nagent: {id: a, type: other}\nlast_updated: 2026-01-01T00:00:00Z\n"
    )
    assert "is a valid" in world.run("validate", "m.yaml").stdout
    world.write("m.yaml", json.dumps(EVERY_FIELD | {"known_entities": [{"name": "a", "aliases": 5}, {}]}))
    assert world.run("validate", "m.yaml", status=1).stdout.splitlines() == [
        "/known_entities/0/aliases: 5 is not a list (type)",
        "/known_entities/1: 'name' is a required property (required)",
        "m.yaml has 2 errors.",
    ]
    assert (
        world.json("validate", "m.yaml", status=1)["errors"][0]["instance_path"]
        == "/known_entities/0/aliases"
    )
    assert "No such file" in world.run("validate", "absent.yaml", status=1).stderr
