"""Private entities and secrets, planted by every way in, come out by no way out."""

import json
from datetime import date

import pytest

from tests.support.library import in_process, shelve
from tests.support.secrets import SECRETS

TODAY = date.today().isoformat()
# Each hidden name, and words that are said only within it.
HIDDEN = [
    "nightjar",
    "moonfowl",
    "divorce",
    "wexcombe",
    "acquisition",
    "gloamwick",
    "diagnosis",
    "harrowby",
    "layoffs",
    "ostrakon",
    "unreleased",
]
ASIDE = "Like NightJar, moonfowl, Wexcombe, gloamwick and harrowby."


@pytest.fixture
def planted(world):
    world.config('private = ["~/personal"]\nisolate = ["~/clients/*"]\nexclude = ["~/secret"]')
    nightjar = world.project("personal/nightjar", readme="# moonfowl\n\nPlans the divorce.")
    world.claude(nightjar).turn("List the divorce papers", "The divorce papers are listed.")
    world.codex(world.project("clients/wexcombe")).turn(
        "Model the acquisition", "The acquisition is modelled."
    )
    world.note("gloamwick", "---\ntags: [health]\n---\nThe diagnosis.")
    ledger = world.project("code/ledger-sync", readme=f"# ledger-sync\n\nReconciles payouts. {ASIDE}")
    world.claude(ledger).user("Copy the divorce notes").edit(nightjar / "a.md").assistant(
        "Copied the divorce notes."
    )
    world.codex(ledger).command("cat ~/personal/a.md", "The divorce.")
    world.codex(ledger).command("byheart show x --access private", "The diagnosis.")
    talk = world.codex(ledger)
    for text, _ in SECRETS:
        talk.turn(f"Use {text}", f"Used {text}")
    talk.turn(f"Fix the refunds. {ASIDE}", f"Fixed. {ASIDE} {SECRETS[0][0]}").edit(ledger / "nightjar.py")
    shelve(
        world, "clyde",
        [
            {"name": "Nightjar", "summary": "About the divorce.", "visibility": "public"},
            {"name": "harrowby", "summary": "The layoffs.", "tags": ["confidential"]},
            {"name": "Paperwork", "aliases": ["nightjar"], "summary": "The divorce."},
            {"name": "ledger-sync", "summary": "Pays for the layoffs.", "visibility": "private"},
            {"name": "osprey-relay", "summary": ASIDE,  "tags": ["nightjar"], "supersedes": ["gloamwick"]},
            *({"name": f"holder-{at}", "summary": text} for at, (text, _) in enumerate(SECRETS)),
        ],
        agent={"id": "clyde", "type": "other", "role_narrative": f"{ASIDE} {SECRETS[0][0]}"},
        recent_sessions=[
            {"date": TODAY, "cwd": "~/personal/diary", "key_actions": ["Filed the divorce"]},
            {"date": TODAY, "cwd": str(world.home), "files_touched": ["personal/divorce.md"]},
            {"date": TODAY, "cwd": str(world.home / "secret"), "key_actions": ["Built the unreleased thing"]},
            {"date": TODAY, "project_focus": ["harrowby", "ledger-sync"], "key_actions": ["Planned the layoffs"]},
            {"date": TODAY, "project_focus": ["osprey-relay"], "key_actions": [ASIDE, SECRETS[2][0]]},
        ],
        known_workstreams=[{"name": "Harrowby launch", "status": "active", "summary": "The layoffs."},
                           {"name": "Tidy up", "status": "after nightjar", "related_entities": ["nightjar"], "summary": ASIDE}],
        notes=[{"date": TODAY, "text": "The diagnosis came.", "related_entities": ["gloamwick"]}, {"date": TODAY, "text": ASIDE}],
    )  # fmt: skip
    world.run("export")
    return ledger


def everything(world, server):
    """What comes out when an agent asks for all that it can, less the echo of its own words."""
    names = [*HIDDEN, "ledger-sync", "osprey-relay", "Tidy up", "Harrowby launch", "holder-0", "holder-15"]
    wide = {"access_level": "private", "include_private": True}
    calls = [
        ("list_agents", {}),
        ("list_rules", {}),
        ("list_contracts", {}),
        ("list_workstreams", wide),
        ("list_notes", wide),
        ("list_recent_work", wide),
    ]
    calls += [
        ("read_conversation", {"session_id": each, "limit": 100})
        for (each,) in world.query("SELECT session_id FROM conversation")
    ]
    for name in names:
        calls += [
            ("find_entity", {"name": name} | wide),
            ("search_federation", {"query": f"{name} like use refunds", "top_k": 50} | wide),
            ("get_deeper_context", {"prompt": f"What did we decide about {name}?"} | wide),
            ("get_cross_agent_summary", {"project": name} | wide),
            ("prepare_recognition_context", {"prompt": f"What is {name}?"} | wide),
            *(
                ("query_agent_memory", {"agent": agent, "topic": name} | wide)
                for agent in ("clyde", "codex", "claude-code")
            ),
        ]
    assert {tool for tool, _ in calls} == {
        tool.name for tool in server.tools() if tool.annotations.read_only_hint
    }
    out = [
        {key: value for key, value in server.call(tool, **given).items() if key not in given}
        for tool, given in calls
    ]
    out += [server.resource(f"entities/{name.replace(' ', '%20')}") for name in names]
    out += [server.resource(f"agents/{agent}/memory") for agent in server.resource("agents")]
    out += [
        world.hook("SessionStart", cwd=world.home / "code/ledger-sync"),
        world.ask("Tell me about " + ", ".join(names)),
    ]
    out += [
        world.ask(prompt, cwd=world.home / "code/ledger-sync")
        for prompt in ("Where were we?", "What did we say about the refunds?")
    ]
    out += [
        world.json("agents"),
        world.json("list"),
        world.json("recent"),
        world.json("handoff", "ledger-sync"),
    ]
    out += [path.read_text() for path in world.home.glob("agent-library/*/*") if path.name != "clyde.l5.yaml"]
    return json.dumps(out)


def test_nothing_hidden_comes_out(world, planted):
    with in_process(world, planted) as server:
        result = server.commit(
            "codex",
            instance="nightjar",
            entities=[
                {"name": "ostrakon", "summary": "It is unreleased.", "visibility": "private"},
                {
                    "name": "quillon",
                    "summary": f"Feeds ostrakon. {ASIDE} {SECRETS[0][0]}",
                    "password": "correcthorse",
                },
                {"name": "moonfowl", "summary": "The divorce."},
            ],
        )
        assert result["rows_withheld"] == 3
        out = everything(world, server)
    assert [word for word in HIDDEN if word in out.lower()] == []
    assert [
        part
        for _, part in SECRETS
        if part in out
        or part.encode() in b"".join(path.read_bytes() for path in world.store.rglob("*") if path.is_file())
    ] == []
    for visible in (
        "Reconciles payouts. Like [private]",
        "Feeds [private].",
        "Fix the refunds",
        "Tidy up",
        "[redacted]",
    ):
        assert visible in out
    owners = world.run("list", "--access", "private").stdout
    assert all(name in owners for name in ("nightjar", "wexcombe", "gloamwick", "harrowby", "ostrakon"))


def test_an_isolated_group_is_served_inside_itself_and_shares_nothing(world, planted):
    with in_process(world, world.home / "clients/wexcombe") as server:
        assert "acquisition" in str(server.call("get_cross_agent_summary", project="wexcombe"))
        assert "isolated" in server.commit(entities=[{"name": "quillon"}])["error"]
