"""A team's server on PostgreSQL under load, and while it and its database are killed."""

import http.client
import itertools
import json
import random
import statistics
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress

from benchmarks import libraries
from benchmarks.harness import CHECKOUT, Bench
from tests.support.team import Postgres, Server

MEMBERS, CLIENTS, SECONDS = 200, 32, 8
_ADD = """
import json, sys
from byheart.team import hosting, members
with hosting.open_library(sys.argv[1], "", lambda: None) as library:
    print(json.dumps({name: members.add(library.database, name, "team") for name in sys.argv[2:]}))
"""


class Team:
    def __init__(self, bench: Bench, stack: ExitStack, python: str, url: str, count: int) -> None:
        home, self.byheart = bench.home("server"), python.removesuffix("python") + "byheart"
        self.tokens = json.loads(
            bench.run(home, python, "-c", _ADD, url, *(f"m{at}" for at in range(MEMBERS))).output
        )
        self.servers = [
            stack.enter_context(
                closing(Server(bench.env(home), "--database", url, "--rate", 10**6, byheart=self.byheart))
            )
            for _ in range(2)
        ]
        self.rows = [row | {"visibility": "team"} for row in libraries.entities(count)]

        def upload(at: int) -> None:
            manifest = {
                "spec_version": "0.1",
                "agent": {"id": "codex", "type": "other"},
                "last_updated": "2026-01-01T00:00:00Z",
                "known_entities": self.rows[at::MEMBERS],
            }
            assert (
                self.servers[at % 2].ask(
                    self.tokens[f"m{at}"], "PUT", f"/v1/manifests/m{at}/codex", manifest
                )[0]
                == 204
            )

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(upload, range(MEMBERS)))

    def load(self, tool: str, seconds: float) -> list[float]:
        """Each client asks again as soon as it has its answer."""
        end = time.perf_counter() + seconds

        def client(number: int) -> list[float]:
            chance, server, times, tokens = (
                random.Random(),
                self.servers[number % 2],
                [],
                list(self.tokens.values()),
            )
            with closing(server.connection()) as connection:
                while (started := time.perf_counter()) < end:
                    row = chance.choice(self.rows)
                    asked = {
                        "find_entity": {"name": row["name"]},
                        "search_federation": {"query": row["name"]},
                    }.get(tool, {"prompt": f"What do you know about {row['name']}?"})
                    _, result = server.call(chance.choice(tokens), tool, connection, **asked)
                    times.append(time.perf_counter() - started)
                    assert row["summary"][:30] in json.dumps(result), result
            return times

        with ThreadPoolExecutor(CLIENTS) as pool:
            return [each for times in pool.map(client, range(CLIENTS)) for each in times]


def run(bench: Bench) -> None:
    python = bench.install("postgres", f"{CHECKOUT}[postgres]")
    with ExitStack() as stack:
        postgres = stack.enter_context(closing(Postgres()))
        small, large = (Team(bench, stack, python, postgres.database(), count) for count in (1000, 100_000))
        for tool, target in (
            ("find_entity", 2),
            ("prepare_recognition_context", 2),
            ("search_federation", None),
        ):
            small.load(tool, 1)
            large.load(tool, 1)
            rounds = [[team.load(tool, SECONDS / 2) for team in (small, large)] for _ in range(2)]
            few, many = (first + second for first, second in zip(*rounds, strict=True))
            p95 = [statistics.quantiles(times, n=20)[18] * 1000 for times in (few, many)]
            detail = f"{p95[1]:.0f} ms against {p95[0]:.0f} ms; {len(many) / SECONDS:.0f} a second against {len(few) / SECONDS:.0f}"
            bench.report(f"{tool}, p95 at 100,000 / 1,000", p95[1] / p95[0], target, detail=detail)
        _sync(bench, large)
        _faults(bench, large, postgres)


def _sync(bench: Bench, team: Team) -> None:
    home = bench.home("member")
    bench.run(home, bench.byheart, "remember", "A contact.", "--about", "Dana Okafor")
    bench.run(
        home,
        bench.byheart,
        "remote",
        "add",
        "team",
        team.servers[1].url,
        "--all",
        "--token",
        team.tokens["m0"],
    )
    first, _, again = (bench.run(home, bench.byheart, "sync", "--json") for _ in range(3))
    (brought,), (idle,) = json.loads(first.output), json.loads(again.output)
    detail = f"{again.seconds:.2f} s; the first brought {brought['received']} in {first.seconds:.0f} s"
    bench.report(
        "Manifests transferred by a sync with nothing new", idle["sent"] + idle["received"], 0, detail=detail
    )


def _faults(bench: Bench, team: Team, postgres: Postgres) -> None:
    acknowledged, stop = [], threading.Event()

    def write(member: str) -> None:
        for number in itertools.takewhile(lambda _: not stop.wait(0.05), itertools.count()):
            with suppress(OSError, http.client.HTTPException):
                row = {"name": f"written-{number}"}
                _, result = team.servers[number % 2].call(
                    team.tokens[member],
                    "commit_to_federation",
                    agent_id="a",
                    agent_type="other",
                    entities=[row],
                )
                acknowledged.extend([(member, row["name"], time.monotonic())] * ("digest" in result))

    writers = list(team.tokens)[:CLIENTS]
    with ThreadPoolExecutor(CLIENTS) as pool:
        running = pool.map(write, writers)
        time.sleep(3)
        team.servers[0].process.kill()
        time.sleep(3)
        postgres.crash()
        time.sleep(1)
        postgres.start()
        restarted = time.monotonic()
        time.sleep(8)
        stop.set()
        list(running)
    stored = {
        (each, row["name"])
        for each in writers
        for row in team.servers[1].ask(team.tokens[each], "GET", f"/v1/manifests/{each}/a")[1][
            "known_entities"
        ]
    }
    lost = sum(each[:2] not in stored for each in acknowledged)
    bench.report(
        "Acknowledged commits lost to a kill and a crash", lost, 0, detail=f"of {len(acknowledged):,}"
    )
    back = [
        min(
            (when for member, _, when in acknowledged if member == each and when > restarted),
            default=float("inf"),
        )
        for each in writers
    ]
    bench.report("  seconds from PostgreSQL's start until all clients write again", max(back) - restarted, 8)
