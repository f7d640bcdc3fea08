"""One suite for both stores of a team's library, and machines that converge through each kind of remote."""

import http.client
import itertools
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress

import pytest

from byheart.team.tools import TOOLS
from tests.support.library import manifest, shelve
from tests.support.rules import Repo
from tests.support.team import POSTGRES, Postgres, Server, sdk_client
from tests.support.world import World, wait_for

pytestmark = pytest.mark.integration
TODAY = "2026-03-01"
ANAS = manifest(
    "codex",
    [
        {
            "name": "ledger-sync",
            "aliases": ["lsync"],
            "summary": "Reconciles TEAMONLY payouts.",
            "visibility": "team",
        },
        {"name": "tidepool", "summary": "Charts payouts for ledger-sync.", "visibility": "public"},
    ],
    recent_sessions=[
        {
            "date": f"2026-03-{day % 9 + 1:02}",
            "project_focus": ["ledger-sync"],
            "key_actions": [f"TEAMONLY {day}"],
            "visibility": "team",
        }
        for day in range(25)
    ],
    notes=[{"date": TODAY, "text": "TEAMONLY 用户身份", "visibility": "team"}],
    known_workstreams=[
        {"name": "Euro launch", "status": "active", "summary": "TEAMONLY", "visibility": "team"}
    ],
)
READS = {
    "find_entity": {"name": "lsync"},
    "prepare_recognition_context": {"prompt": "What is Ledger Sync?"},
    "get_deeper_context": {"prompt": "What happened to ledger-sync?"},
    "get_cross_agent_summary": {"project": "ledger-sync"},
    "query_agent_memory": {"agent": "codex", "topic": "payouts"},
    "search_federation": {"query": "payouts"},
    "list_recent_work": {},
    "list_notes": {},
    "list_workstreams": {},
}


@pytest.fixture(scope="module")
def postgres():
    if not POSTGRES:
        pytest.skip("needs Debian's postgresql")
    with closing(Postgres()) as running:
        yield running


class Team:
    def __init__(self, world, stack, store):
        self.world, self.stack, self.store, self.operator = world, stack, store, Repo(world, "", new=False)

    def serve(self, *flags):
        return self.stack.enter_context(closing(Server(self.world.env, *self.store, *flags)))

    def member(self, *arguments, **options):
        return self.operator.run("member", *arguments, *self.store, **options).strip()


@pytest.fixture(params=["folder", "postgres"])
def team(world, request):
    with ExitStack() as stack:
        yield Team(
            world,
            stack,
            ["--database", request.getfixturevalue("postgres").database()]
            if request.param == "postgres"
            else [],
        )


def test_every_route_and_tool_with_every_kind_of_token(team):
    server, second = team.serve(), team.serve()
    ana, ben, gone, public = (
        *(team.member("add", name) for name in ("ana", "ben", "gone")),
        team.member("add", "pat", "--level", "public"),
    )
    own = "/v1/manifests/ana/codex"
    assert server.ask(ana, "PUT", own, ANAS)[0] == 204 and second.ask(gone, "GET", own)[0] == 200
    team.member("revoke", "gone")
    tokens = (None, "byheart_wrong", gone, public, ben)
    routes = {
        ("GET", "/health"): (200, 200, 200, 200, 200),
        ("GET", "/v1/manifests"): (401, 401, 401, 200, 200),
        ("GET", own): (401, 401, 401, 200, 200),
        ("PUT", own): (401, 401, 401, 403, 403),
        ("DELETE", own): (401, 401, 401, 403, 403),
        ("PUT", "/v1/manifests/-/codex"): (401, 401, 401, 403, 403),
        ("GET", "/v1/manifests/ana/none%00"): (401, 401, 401, 404, 404),
        ("GET", "/mcp"): (401, 401, 401, 405, 405),
        ("GET", "/anything"): (401, 401, 401, 404, 404),
    }
    for (method, path), expected in routes.items():
        answers = [
            second.ask(token, method, path, manifest() if method == "PUT" else None) for token in tokens
        ]
        assert tuple(status for status, _ in answers) == expected, (method, path)
        assert "TEAMONLY" not in str(answers[:4]) and "ledger" not in str(answers[:4])
    assert server.ask(ben, "GET", "/anything") == (404, {"error": "there is no such route"})
    assert {*READS, "list_agents", "commit_to_federation"} == set(TOOLS)
    for tool, arguments in READS.items():
        answers = [
            second.call(token, tool, **arguments, access_level="private", include_private=True)
            for token in tokens
        ]
        assert [(status, "TEAMONLY" in str(result)) for status, result in answers] == [
            *[(401, False)] * 3,
            (200, False),
            (200, True),
        ], tool
        assert "error" not in answers[3][1] and "TEAMONLY" not in str(
            second.call(ben, tool, **arguments, access_level="public")
        )
    for tool, arguments in (
        ("list_agents", {}),
        (
            "commit_to_federation",
            {"agent_id": "codex", "agent_type": "other", "mode": "replace", "entities": [{"name": "x"}]},
        ),
    ):
        assert [second.call(token, tool, **arguments)[0] for token in tokens] == [401, 401, 401, 200, 200]
    assert server.call(ben, "list_agents")[1]["agents"] == ["codex@ana", "codex@ben", "codex@pat"]
    assert len(server.ask(ana, "GET", own)[1]["known_entities"]) == 2
    for tool in ("read_conversation", "remember", "list_rules"):
        assert server.call(ana, tool)[1]["isError"]

    log = [tuple(each.values())[1:] for each in json.loads(team.member("audit", "--json", "--limit", 999))]
    assert {
        ("ana", "put", "ana/codex", "ok"),
        ("ben", "find_entity", "ledger-sync", "ok"),
        ("gone", "get", "ana/codex", "ok"),
    } <= set(log)
    assert any(each[:2] == ("ben", "delete") and "refused" in each[3] for each in log) and any(
        each[0] == "gone" and "revoked" in each[3] for each in log
    )
    assert ana not in team.member("list") and ana.encode() not in team.world.stored_bytes()
    team.member("revoke", "ana", "--erase")
    assert server.call(ben, "find_entity", name="lsync")[1]["matches"] == []


def test_the_sdks_client_pages_and_searches(team):
    servers, token = [team.serve(), team.serve()], team.member("add", "ana")
    servers[0].ask(token, "PUT", "/v1/manifests/ana/codex", ANAS)
    with sdk_client(servers[1], token) as client:
        assert len(client.tools()) == len(TOOLS)
        first = client.call("list_recent_work")
        rest = client.call("list_recent_work", cursor=first["next_cursor"])
        assert (
            len({each["key_actions"][0] for each in first["sessions"] + rest["sessions"]}) == 25
            and not rest["has_more"]
        )
        assert (
            "Elsewhere: codex on ana"
            in client.call("prepare_recognition_context", prompt="fix ledger-sync")["prompt_context"]
        )
        assert [
            client.call("search_federation", query=each)["total_matches"]
            for each in ("用户", "reconciling", 'a\' & "b" !(:* \0', "")
        ] == [1, 1, 0, 0]
        assert "private" in client.commit(entities=[{"name": "diary", "tags": ["personal"]}])["error"]


def test_racing_commits_through_two_servers_all_land(team):
    servers, token = [team.serve(), team.serve()], team.member("add", "ana")

    def commit(number):
        return servers[number % 2].call(
            token,
            "commit_to_federation",
            agent_id="clyde",
            agent_type="other",
            entities=[{"name": f"thing-{number}"}],
        )

    with ThreadPoolExecutor(8) as pool:
        assert sorted(result["total_entities"] for _, result in pool.map(commit, range(24))) == list(
            range(1, 25)
        )


def test_limits(team):
    server, token = team.serve("--rate", 12), team.member("add", "ana")
    own = "/v1/manifests/ana/codex"
    assert server.ask(token, "PUT", own, **{"Content-Length": str(5 << 20)}) == (
        413,
        {"error": "a request holds at most 4 MiB"},
    )
    for body in (b"a: [", {"agent": 1}, manifest(entities=[{"name": "x", "visibility": "private"}])):
        assert server.ask(token, "PUT", own, body)[0] == 422

    def refusal():
        status, body = server.ask(token, "GET", "/v1/manifests")
        return None if status == 200 else (status, body["error"])

    status, error = wait_for(refusal, "the limit")
    assert status == 429 and "12 requests a minute" in error


def test_a_request_is_finished_at_shutdown(team):
    server = team.serve()
    other, body = team.member("add", "ben"), json.dumps(ANAS).encode()
    with closing(server.connection()) as connection:
        connection.request(
            "PUT",
            "/v1/manifests/ben/codex",
            body[:9],
            {"Authorization": f"Bearer {other}", "Content-Length": str(len(body))},
        )
        assert server.ask(None, "GET", "/health")[0] == 200
        server.process.terminate()
        connection.send(body[9:])
        assert (connection.getresponse().status, server.process.wait()) == (204, 0)


def test_the_hosts_own_library_is_served_without_its_archive_or_its_secrets(world):
    world.claude(world.project("code/ledger-sync")).turn("The xylophone", "The marimba")
    world.claude(world.project("code/moonshot")).turn()
    shelve(
        world,
        "clyde",
        [
            {"name": "osprey-relay", "summary": "Feeds moonshot and quillon."},
            {"name": "quillon", "visibility": "private"},
        ],
    )
    world.run("export")
    with ExitStack() as stack:
        team = Team(world, stack, [])
        server, token = team.serve(), team.member("add", "ana")
        assert "Feeds moonshot and [private]." in str(server.call(token, "find_entity", name="osprey-relay"))
        world.run("edit", "moonshot", "--visibility", "private")
        listed = server.ask(token, "GET", "/v1/manifests")[1]["manifests"]
        everything = str([server.ask(token, "GET", f"/v1/manifests/-/{each['name']}") for each in listed])
    assert "osprey-relay" in everything and not any(
        word in everything for word in ("xylophone", "marimba", "ledger", "moonshot", "quillon")
    )


def test_a_cloud_agents_commit_joins_the_synced_project_and_a_change_of_member_is_told(world, team):
    server, ana, ben = team.serve(), team.member("add", "ana"), team.member("add", "ben")
    laptop = World(world.folder / "laptop")
    laptop.codex(
        laptop.project("code/tidepool", readme="Charts the tides.", remote="git@example.com:a/t.git")
    ).turn()
    laptop.run("remote", "add", "team", server.url, "--all", "--token", ana)
    laptop.run("sync")
    row = {"name": "Tidepool", "summary": "Seen from the cloud."}
    server.call(ben, "commit_to_federation", agent_id="cloud", agent_type="other", entities=[row])
    card = server.call(ben, "prepare_recognition_context", prompt="What is tidepool?")[1]["prompt_context"]
    assert card.count("## ") == 1 and "Charts the tides." in card and "Seen from the cloud." in card

    laptop.run("remote", "add", "team", server.url, "--token", ben)
    assert "as the member ana is still there" in laptop.run("sync").stderr


def test_a_mistyped_library_folder_is_not_made(world):
    world.run("member", "list", "--library", world.home / "typo", status=1)
    assert not (world.home / "typo").exists()


def converge(world, remotes):
    """Three machines with one agent, which work offline and then sync all at once."""
    machines = [World(world.folder / name) for name in ("laptop", "desktop", "tower")]

    def together():
        with ThreadPoolExecutor() as pool:
            return list(pool.map(lambda each: each.spawn_json("sync")[0], machines))

    for machine, remote in zip(machines, remotes, strict=True):
        name = machine.folder.name
        machine.codex(machine.project(f"{name}/ledger-sync", remote="git@example.com:a/ledger.git")).turn()
        machine.codex(machine.project(f"code/{name}-tool")).turn()
        machine.run("remote", "add", "team", *remote, "--all", "--as", name)
    assert [each["sent"] for each in together()] == [1, 1, 1]
    together()
    assert all(
        each.names() == ["desktop-tool", "laptop-tool", "ledger-sync", "tower-tool"] for each in machines
    )
    laptop, desktop, tower = machines
    card = laptop.card("ledger-sync")
    assert (
        f"Where: {laptop.home}/laptop/ledger-sync" in card
        and "desktop" in card
        and "tower" in card
        and str(desktop.home) not in card
    )
    laptop.run("edit", "laptop-tool", "--visibility", "private")
    desktop.run("forget", "desktop-tool", "--yes")
    tower.run("edit", "tower-tool", "--rename", "belfry")
    together()
    together()
    assert all(each.names() == ["belfry", "ledger-sync"] for each in machines)
    assert {each[key] for each in together() for key in ("sent", "received", "withdrawn", "removed")} == {0}


def test_three_machines_converge_over_git(world):
    world.git(world.folder, "init", "--bare", "remote.git")
    converge(world, [[world.folder / "remote.git"]] * 3)


def test_three_machines_converge_through_two_servers(world, team):
    servers, ana, ben = [team.serve(), team.serve()], team.member("add", "ana"), team.member("add", "ben")
    converge(world, [[servers[at % 2].url, "--token", token] for at, token in enumerate((ana, ana, ben))])
    latest = json.loads(team.member("audit", "--json", "--limit", 3))
    assert {each["action"] for each in latest} == {"list"}


def test_no_acknowledged_commit_is_lost_when_a_server_and_then_postgres_die(world, postgres):
    with ExitStack() as stack:
        world.lower_deadlines(POSTGRES=2)  # PostgreSQL stays down until /health has said so
        team = Team(world, stack, ["--database", postgres.database()])
        servers, acknowledged, stop = [team.serve("--rate", 10**6) for _ in range(2)], [], threading.Event()

        def write(token):
            for number in itertools.takewhile(lambda _: not stop.wait(0.03), itertools.count()):
                with suppress(OSError, http.client.HTTPException):
                    _, result = servers[number % 2].call(
                        token,
                        "commit_to_federation",
                        agent_id="a",
                        agent_type="other",
                        entities=[{"name": f"n{number}"}],
                    )
                    acknowledged.extend([(token, f"n{number}")] * ("digest" in result))

        def more_arrive():
            target = len(acknowledged) + 20
            wait_for(lambda: len(acknowledged) > target, "more commits")

        tokens = {team.member("add", f"m{number}"): f"m{number}" for number in range(4)}
        world.codex(world.project("code/tidepool")).turn()
        world.run("remote", "add", "team", servers[1].url, "--all", "--token", team.member("add", "ana"))
        with ThreadPoolExecutor(5) as pool:
            writers = [pool.submit(write, token) for token in tokens]
            try:
                more_arrive()
                servers[0].process.kill()
                more_arrive()
                postgres.crash()
                syncing = pool.submit(world.spawn_json, "sync")
                assert servers[1].ask(None, "GET", "/health")[0] == 503
                postgres.start()
                more_arrive()
            finally:
                stop.set()
        assert [each.result() for each in writers] == [None] * 4 and syncing.result()[0]["sent"] == 1
        stored = {
            (token, row["name"])
            for token, name in tokens.items()
            for row in servers[1].ask(token, "GET", f"/v1/manifests/{name}/a")[1]["known_entities"]
        }
        assert stored >= set(acknowledged)


def test_a_newer_format_is_refused(world, postgres):
    import psycopg

    url = postgres.database()
    world.run("member", "add", "ana", env={"BYHEART_DATABASE": url})
    with psycopg.connect(url) as db:
        db.execute("INSERT INTO byheart_migration VALUES (2)")
    assert "newer byheart" in world.run("member", "list", "--database", url, status=1).stderr
