"""The surface of the three servers: MCP over stdio, a team's, and the page."""

import re
import sys
from contextlib import closing

from tests.promises.sample import MANIFEST, ROWS, Sample, key_paths
from tests.support.library import over_stdio
from tests.support.page import serving
from tests.support.team import Server, sdk_client

_COMMIT = {
    "agent_id": "clair",
    "agent_type": "other",
    "entities": [
        {"name": "osprey-relay", "type": "person", "colour": "red", "aliases": [f"a{n}x" for n in range(16)]},
    ],
    "sessions": ROWS["recent_sessions"],
    "workstreams": ROWS["known_workstreams"],
    "notes": ROWS["notes"],
}
# What both MCP servers are asked, in this order.
_LIBRARY_CALLS = [
    ("list_agents", {}),
    ("find_entity", {"name": "osprey-relay"}),
    ("find_entity", {"name": "quillon"}),
    ("query_agent_memory", {"agent": "clyde", "topic": "webhooks"}),
    ("get_cross_agent_summary", {"project": "osprey-relay"}),
    ("prepare_recognition_context", {"prompt": "What is quillon?"}),
    ("get_deeper_context", {"prompt": "What happened to the webhooks in osprey-relay?"}),
    ("search_federation", {"query": "webhooks cents", "top_k": 50}),
    ("list_recent_work", {}),
    ("list_recent_work", {"since": "no period"}),
    ("list_notes", {}),
    ("list_workstreams", {}),
    ("commit_to_federation", _COMMIT),
    ("commit_to_federation", _COMMIT),
    ("commit_to_federation", _COMMIT | {"entities": [{"name": "osprey-relay", "aliases": ["one more"]}]}),
    ("commit_to_federation", _COMMIT | {"expected_digest": "0"}),
]
# A stand-in for the command, which notes each route that is made.
_NOTING_ROUTES = """#!{python}
import os
from byheart.cli import main
from starlette.routing import Route

def noted(route, *arguments, make=Route.__init__, **options):
    make(route, *arguments, **options)
    with open(os.path.expanduser("~/routes"), "a") as file:
        file.writelines(f"{{method}} {{route.path}}\\n" for method in route.methods - {{"HEAD"}})

Route.__init__ = noted
main()
"""


def _tools(client, calls):
    """Each tool with its arguments, and the keys that ``calls`` give."""
    tools = {tool.name: tool for tool in client.tools()}
    for name, tool in tools.items():
        yield f"tool {name}"
        if tool.annotations.read_only_hint:
            yield f"tool {name} only reads"
        yield from (f"tool {name} requires {argument}" for argument in tool.input_schema.get("required", ()))
        for argument, schema in tool.input_schema["properties"].items():
            item = f"tool {name}({argument})"
            yield f"{item} is of type {schema['type']}"
            yield from (f"{item} may be {choice}" for choice in schema.get("enum", ()))
            if "default" in schema:
                yield f"{item} defaults to {schema['default']!r}"
    for name, arguments in calls:
        if name in tools:
            result = client.raw(name, **arguments).structured_content
            yield from (f"tool {name} gives {path}" for path in key_paths(result))


def untried_tools(items):
    """The tools among ``items`` that no call has given a result of."""
    tools = {item for item in items if re.fullmatch(r"\w+ tool \w+", item)}
    return sorted(tools - {item.partition(" gives ")[0] for item in items - tools})


def local_server(home):
    sample = Sample(home)
    rule = [
        "The tests pass.",
        "--domain",
        "workflow",
        "--hard",
        "--ratify",
        "--verify",
        "true",
        "--path",
        "**",
    ]
    rule += ["--deny-command", "npm", "--deny-path", "gen/**", "--scope", "All.", "--rationale", "It hurt."]
    home.run("rules", "add", *rule, cwd=sample.ledger)
    home.write(sample.ledger / "app.py", "pass")
    home.run("task", "start", cwd=sample.ledger)
    home.run("task", "verify", cwd=sample.ledger)
    long = home.claude(sample.ledger).turn(answer="word " * 5000)
    home.run("ingest")
    calls = [
        ("find_entity", {"name": "ledger-sync"}),
        ("read_conversation", {"session_id": sample.conversation.id}),
        ("read_conversation", {"session_id": sample.sub_agent.id}),
        ("read_conversation", {"session_id": long.id, "offset": 1}),
        ("remember", {"text": "It runs on Fly.", "about": "ledger-sync"}),
        ("propose_rule", {"sentence": "Never push."}),
        ("list_rules", {}),
        ("list_contracts", {}),
        *_LIBRARY_CALLS,
        ("commit_to_federation", _COMMIT | {"entities": [{"name": "nightjar", "visibility": "private"}]}),
    ]
    with over_stdio(home, sample.ledger) as client:
        yield from _resources(client)
        yield from _tools(client, calls)


def _resources(client):
    resources = client.portal.call(client.client.list_resources).resources
    templates = client.portal.call(client.client.list_resource_templates).resource_templates
    for uri in [*(str(resource.uri) for resource in resources), *(form.uri_template for form in templates)]:
        yield f"resource {uri}"
        filled = uri.replace("{agent_id}", "clyde").replace("{name}", "osprey-relay")
        content = client.resource(filled.removeprefix("agent-library://"))
        yield from (f"resource {uri} gives {path}" for path in key_paths(content))


def _noting_routes(home):
    command = home.write("byheart-noting-routes", _NOTING_ROUTES.format(python=sys.executable))
    command.chmod(0o700)
    return command


def _noted_routes(home):
    """Each method and path, with GET after PUT and before DELETE."""
    routes = [line.split() for line in (home.home / "routes").read_text().splitlines()]
    return sorted(routes, reverse=True)


def team_server(home):
    token = home.run("member", "add", "ana").stdout.strip()
    with closing(Server(home.env, byheart=_noting_routes(home))) as server:
        server.ask(token, "PUT", "/v1/manifests/ana/clyde", MANIFEST)
        if server.call(token, "list_agents")[0] == 200:
            yield "route POST /mcp"
            with sdk_client(server, token) as client:
                yield from _tools(client, _LIBRARY_CALLS)
        for method, path in _noted_routes(home):
            route = "route " + method + " " + re.sub(r"{.*?}", "*", path)
            filled = re.sub(r"{.*?}/{.*?}", "ana/clyde", path)
            status, body = server.ask(token, method, filled, MANIFEST if method == "PUT" else None)
            yield f"{route} answers {status}"
            yield from (f"{route} gives {key}" for key in key_paths(body))
        status, body = server.ask(None, "GET", "/v1/manifests")
        yield from (f"without a token: {status} with {key}" for key in key_paths(body))


def page_routes(home):
    with serving(home.env, _noting_routes(home)) as page:
        page.ask("/")  # the address is printed before the routes are made
        for method, path in _noted_routes(home):
            if page.ask(path, {"unknown": ""} if method == "POST" else None).status not in (404, 405):
                yield f"route {method} {path}"
