import json
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta

import pytest
from mcp import MCPError

from byheart.manifest import validate_manifest
from tests.support.library import in_process, on_shelf, over_stdio, shelve
from tests.support.world import BYHEART, PATIENCE

TODAY = date.today().isoformat()
OSPREY = {"name": "osprey-relay", "type": "project", "summary": "Forwards webhooks.", "aliases": ["hookpipe"]}


def ago(days):
    return (date.today() - timedelta(days)).isoformat()


@pytest.fixture
def server(world):
    with in_process(world) as session:
        yield session


@pytest.fixture
def known(world):
    ledger = world.project("code/ledger-sync", readme="# ledger-sync\n\nReconciles Stripe payouts.")
    world.codex(ledger).turn("Fix the refunds", "Fixed.")
    world.ingest()
    shelve(
        world, "clyde", [OSPREY, {"name": "LedgerSync", "type": "service", "summary": "Runs nightly."}],
        recent_sessions=[{"date": ago(1), "project_focus": ["ledger-sync"], "key_actions": ["Reviewed it"]}],
        known_workstreams=[{"name": "Kafka move", "status": "paused", "related_entities": ["osprey-relay"]}],
        notes=[{"date": ago(400), "text": "Ask Ana first."}],
    )  # fmt: skip


def test_an_entity_is_found_with_what_each_agent_says(known, server):
    assert server.call("list_agents")["agents"] == ["clyde", "codex"]
    found = server.call("find_entity", name=" Ledger Sync ")
    assert (found["name"], found["access_level"]) == (" Ledger Sync ", "team")
    assert found["matches"][0].items() >= {
        "name": "ledger-sync", "agents": ["clyde", "codex"], "types": ["project", "service"], "tags": [],
        "summaries": {"codex": "Reconciles Stripe payouts.", "clyde": "Runs nightly."},
    }.items()  # fmt: skip
    assert [
        each["name"] for each in server.call("query_agent_memory", agent="clyde", topic="webhooks")["matches"]
    ] == ["osprey-relay"]
    assert server.call("query_agent_memory", agent="codex", topic="hookpipe")["matches"] == []


def test_recent_work_and_a_projects_summary(known, server):
    work = server.call("list_recent_work")
    assert [(each["agent"], each["key_actions"][-1]) for each in work["sessions"]] == [
        ("codex", "Outcome: Fixed."),
        ("clyde", "Reviewed it"),
    ]
    summary = server.call("get_cross_agent_summary", project="ledger-sync")
    assert (summary["agents"], summary["recent_sessions"]) == (["clyde", "codex"], work["sessions"])


def test_the_recognition_context_is_what_the_hook_says(world, known, server):
    context = server.call("prepare_recognition_context", prompt="What is hookpipe?")
    assert (context["recognition"], context["confidence"]) == ("Oh -- osprey-relay, the project.", "high")
    assert context["matched_entities"][0]["source_agents"] == ["clyde"]
    assert context["prompt_context"] == world.ask("What is hookpipe?")


def test_notes_and_workstreams(known, server):
    assert [each["text"] for each in server.call("list_notes")["notes"]] == ["Ask Ana first."]
    assert [each["agents"] for each in server.call("list_workstreams", status="paused")["workstreams"]] == [
        ["clyde"]
    ]


def test_a_commit_is_recognised_at_the_next_prompt(world, known, server):
    assert (
        server.call("commit_to_federation", agent_id="codex", entities=[{"name": "quillon"}])[
            "entities_added"
        ]
        == 1
    )
    assert "## quillon" in world.ask("What is quillon?")


def test_a_search_leads_to_the_words(known, server):
    (hit, *_) = server.call("search_federation", query="refund", source="codex")["results"]
    assert (hit["snippet"], hit["metadata"]["project"]) == ("Fix the refunds", "ledger-sync")
    assert server.call("search_federation", query="Ana", source="manifest")["results"][0]["source"] == "clyde"
    page = server.call(
        "read_conversation",
        session_id=hit["metadata"]["session_id"],
        around=hit["metadata"]["message_id"],
    )
    assert [each["text"] for each in page["messages"]] == ["Fix the refunds", "Fixed."]
    deeper = server.call("get_deeper_context", prompt="the refunds in ledger-sync")
    assert (
        deeper["doors"] == ["recognition", "lexical"] and hit["metadata"]["session_id"] in deeper["context"]
    )


def test_a_proposed_rule_is_not_in_force(known, server):
    assert server.call("propose_rule", sentence="Never push.")["status"] == "draft"
    assert (server.call("list_rules")["rules"], server.call("list_contracts")["contracts"]) == ([], [])


def test_a_fact_is_remembered(known, server):
    assert server.call("remember", text="It runs on Fly.", about="ledger-sync")["about"] == "ledger-sync"


def test_the_resources(known, server):
    server.commit("codex", entities=[{"name": "quillon"}])
    assert server.resource("agents") == ["clyde", "codex"]
    assert server.resource("entities/Osprey%20Relay")[0]["summaries"] == {"clyde": "Forwards webhooks."}
    for agent in ("clyde", "codex"):
        memory = server.resource(f"agents/{agent}/memory")
        assert (validate_manifest(memory).errors, len(memory["known_entities"])) == ([], 2)
    assert "error" in server.resource("agents/..%2Fnobody/memory")
    with pytest.raises(MCPError, match="no such resource"):
        server.resource("else")


def test_the_tools_that_write_are_marked_and_the_list_is_short(server):
    tools = server.tools()
    assert [tool.name for tool in tools if not tool.annotations.read_only_hint] == [
        "commit_to_federation",
        "remember",
        "propose_rule",
    ]
    assert len(json.dumps([tool.model_dump(by_alias=True, exclude_none=True) for tool in tools])) < 10_000


def test_it_ends_with_its_input(world):
    assert (
        subprocess.run(
            [BYHEART, "serve"],
            input=b"junk\n",
            env=world.env,
            capture_output=True,
            timeout=PATIENCE,
            check=False,
        ).returncode
        == 0
    )


def test_an_argument_lowers_the_level_and_never_raises_it(world, server):
    shelve(
        world,
        "clyde",
        [{"name": level + "-quux", "visibility": level} for level in ("public", "team", "private")],
    )

    def seen(**arguments):
        return [
            level for level in ("public", "team", "private") if server.found(f"{level}-quux", **arguments)
        ]

    assert seen() == seen(access_level="private") == seen(include_private=True) == ["public", "team"]
    assert seen(access_level="public") == seen(access_level="root") == ["public"]
    world.config('access = "public"')
    assert seen() == seen(access_level="team") == ["public"]


def test_paging_gives_each_session_once_while_more_arrive(world, server):
    for days in range(12):
        world.codex(world.project("code/ledger-sync"), days_ago=days // 2).turn(f"Do task {days}")
    world.ingest()
    sessions = [{"date": ago(days // 3), "key_actions": [f"Theirs {days}"]} for days in range(60)]
    shelve(world, "clyde", recent_sessions=sessions)
    page, seen = {"has_more": True, "next_cursor": None}, []
    while page["has_more"]:
        page = server.call("list_recent_work", limit=7, cursor=page["next_cursor"])
        seen += page["sessions"]
        shelve(world, "clair", recent_sessions=[{"date": ago(-1), "cwd": f"/{len(seen)}"}])
    assert len({each["key_actions"][0] for each in seen}) == len(seen) == 12 + 45
    assert seen == sorted(seen, key=lambda each: (each["date"], each["agent"]), reverse=True)
    assert (
        len(server.call("list_recent_work", since="2020-01-01", agent="clyde", limit=999)["sessions"]) == 60
    )
    assert "key_actions" not in server.call("list_recent_work", summary=True)["sessions"][0]
    assert server.call("list_recent_work", agent="nobody")["sessions"] == []


def test_a_bad_cursor_or_period_is_named(server):
    assert "cursor" in server.call("list_recent_work", cursor="junk")["error"]
    assert "not a period" in server.call("list_recent_work", since="lately")["error"]


def test_wrong_arguments_are_named(server):
    for tool, arguments, cause in (
        ("find_entity", {}, "name"),
        ("find_entity", {"name": "a", "cwd": "/"}, "cwd"),
        ("nothing", {}, "no such tool"),
    ):
        result = server.raw(tool, **arguments)
        assert result.is_error and cause in result.content[0].text


@pytest.mark.parametrize(
    ("connect", "commits"), [(in_process, 8), pytest.param(over_stdio, 25, marks=pytest.mark.integration)]
)
def test_racing_commits_all_land_and_are_seen_at_the_next_call(world, server, connect, commits):
    assert server.found("quux-0x0") == []
    names = [[f"quux-{writer}x{number}" for number in range(commits)] for writer in range(4)]

    def write(own_names):
        with connect(world) as own:
            return [own.commit(entities=[{"name": name}])["entities_added"] for name in own_names]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(write, names)) == [[1] * commits] * 4
    assert len(on_shelf(world, "clyde")["known_entities"]) == 4 * commits
    assert all(server.found(name) for own_names in names for name in own_names)


def test_a_commit_merges(world, server):
    shelve(world, "clyde", [OSPREY | {"colour": "red"}, {"name": "bad", "aliases": 5}], theirs={"a": 1})
    row = {"name": "OSPREY-relay ", "summary": "Queues webhooks.", "aliases": [f"a{n}x" for n in range(16)]}
    assert "more than its 16" in server.commit(entities=[row], on_clamp="reject")["error"]
    result = server.commit(entities=[row], workstreams=[{"name": "Launch"}])
    assert (
        result.items()
        >= {"entities_added": 0, "entities_updated": 1, "total_entities": 2, "list_items_clamped": 1}.items()
    )
    manifest = on_shelf(world, "clyde")
    assert manifest["known_entities"][0] == OSPREY | row | {
        "name": "osprey-relay",
        "colour": "red",
        "origin": "committed",
    }
    assert (manifest["theirs"], manifest["known_workstreams"][0]["status"]) == ({"a": 1}, "active")
    assert "hookpipe" in manifest["notes"][0]["text"]
    assert "Forwards webhooks." in next(world.store.glob("versions/clyde/*")).read_text()
    assert server.commit(entities=[row], expected_digest=result["digest"])["no_op"]
    assert (
        server.commit(entities=[row], expected_digest="0").items()
        >= {"error": "stale write", "current_digest": result["digest"]}.items()
    )
    assert "use mode merge" in server.commit(entities=[row], mode="replace")["error"]


def test_a_commit_that_contradicts_another_agent_is_flagged_or_refused(world, server):
    shelve(world, "clyde", [OSPREY])
    rival = {"name": "osprey-relay", "type": "person"}
    assert server.commit("clair", entities=[rival], on_conflict="reject")["error"] == "conflicting facts"
    assert server.commit("clair", entities=[rival])["conflicts"][0]["other_value"] == "project"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"agent_id": "../escape"}, "/agent/id"),
        ({"agent_id": "clyde\n"}, "/agent/id"),
        ({"agent_type": None}, "agent_type is needed"),
        ({"entities": [OSPREY, {"name": "b", "valid_to": "2026-02-30"}]}, "/known_entities/1/valid_to"),
        ({"entities": [{"name": " "}]}, "blank"),
        (
            {"entities": [{"name": "a", "supersedes": ["b"]}, {"name": "b", "supersedes": ["A"]}]},
            "supersede itself",
        ),
        ({"entities": [{"name": str(number)} for number in range(1001)]}, "limit is 1,000"),
        ({"notes": [{"date": TODAY, "text": "x" * 5_000_000}]}, "4 MiB"),
        ({"agent_id": "frozen"}, "read-only memory"),
        ({"agent_id": "broken"}, "left alone"),
    ],
)
def test_a_bad_commit_writes_nothing(world, server, arguments, cause):
    shelve(world, "frozen", agent={"id": "frozen", "type": "other", "write_policy": "read-only"})
    world.write("agent-library/agents/broken.l5.yaml", "a: [")
    before = {path: path.read_bytes() for path in world.home.rglob("*.yaml")}
    assert cause in server.commit(**{"entities": [OSPREY]} | arguments)["error"]
    assert {path: path.read_bytes() for path in world.home.rglob("*.yaml")} == before


def test_switched_off(world):
    shelve(world, "clyde", [OSPREY])
    world.env["BYHEART_OFF"] = "1"
    with in_process(world) as server:
        assert "switched off" in server.call("find_entity", name="hookpipe")["error"]
        assert "switched off" in server.commit(entities=[OSPREY])["error"]


def test_a_commit_leaves_alone_what_it_may_not_see(world, server):
    world.codex(world.project("code/osprey-relay")).turn()
    world.ingest()
    secret = OSPREY | {
        "summary": "Selling it.",
        "visibility": "private",
        "origin": "committed",
        "aliases": ["3.10"],
    }
    path = shelve(world, "clyde", [secret])
    path.write_text(path.read_text().replace("'3.10'", "3.10"))
    result = server.commit(entities=[{"name": "osprey-relay", "colour": "red"}])
    assert (result["entities_added"], result["ignored_fields"]) == (1, ["colour"])
    added = {"name": "osprey-relay", "visibility": "team", "origin": "committed"}
    assert on_shelf(world, "clyde")["known_entities"] == [secret, added]
    assert "Selling" not in str(server.found("osprey-relay"))


def test_a_note_is_its_writers_account(world, server):
    world.codex(
        world.project("code/ledger-sync", readme="# ledger-sync\n\nReconciles Stripe payouts.")
    ).turn()
    world.ingest()
    server.commit(notes=[{"date": TODAY, "text": "It is late.", "related_entities": ["ledger-sync"]}])
    assert server.found("ledger-sync")[0]["summaries"] == {
        "codex": "Reconciles Stripe payouts.",
        "clyde": "It is late.",
    }


@pytest.mark.parametrize("name", ["withheld/clyde.l5.yaml", "withheld/masked/clyde.json"])
def test_a_commit_never_overwrites_withheld_rows_that_it_cannot_read(world, server, name):
    world.ingest()
    path = world.write(world.store / name, "a: [")
    assert (
        "Fix it" in server.commit(entities=[OSPREY, {"name": "nightjar", "visibility": "private"}])["error"]
    )
    assert path.read_text() == "a: ["


def test_a_commit_goes_beside_another_programs_file(world, server):
    world.codex(world.project("code/ledger-sync")).turn()
    theirs = shelve(world, "codex", [OSPREY])
    before = theirs.read_bytes()
    world.ingest()
    server.commit("codex", entities=[{"name": "quillon"}])
    assert theirs.read_bytes() == before
    assert "quillon" in [row["name"] for row in on_shelf(world, "byheart-codex")["known_entities"]]


def test_a_full_manifest_refuses_more_entities_and_drops_none(world, server):
    path = shelve(world, "clyde", [{"name": f"thing-{number}"} for number in range(1000)])
    before = path.read_bytes()
    assert "at most 1,000" in server.commit(entities=[OSPREY])["error"]
    assert path.read_bytes() == before


def test_the_text_of_an_unexpected_error_reaches_the_log_and_not_the_agent(world, server, monkeypatch):
    def fail(*arguments, **options):
        raise KeyError("nightjar")

    world.ingest()
    monkeypatch.setattr(sqlite3, "connect", fail)
    assert "nightjar" not in server.call("list_recent_work")["error"]
    assert "KeyError" in world.errors()
