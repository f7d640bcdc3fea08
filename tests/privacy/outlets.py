"""Every way by which words leave the archive. A new command, tool or page has to be entered here."""

import inspect
import json
import re

from byheart import Memory
from byheart.web.app import build as build_site
from tests.promises.commands import commands_and_flags
from tests.support.library import in_process
from tests.support.page import serving

# The commands that print nothing from conversations, or are asked elsewhere in this file.
OTHER_COMMANDS = {
    *"backup completion demo help ingest restore semantic setup uninstall validate".split(),
    *"member remote task edit remember".split(),
    *"export sync serve ui".split(),
    "forget",  # the owner's, with a preview at every level
}

# A call that the hook is asked about.
FAILING, ERROR = "tally --all", "tally: unknown option --all"


def _commands(projects, sessions, query):
    commands = [["agents"], ["list"], ["recent"], ["context"], ["why"], ["eval"], ["rules", "suggest"]]
    commands += [
        ["recent", "--threads", "--limit", "100"],
        ["eval", "--live"],
        ["doctor"],
        ["status"],
        ["lessons", "--all"],
        ["search", query, "--limit", "100"],
    ]
    for name in projects:
        commands += [["show", name], ["handoff", name], ["recognize", f"What did we decide in {name}?"]]
    return commands + [["read", session] for session in sessions]


def _tool_calls(projects, sessions, query):
    wide = {"access_level": "private", "include_private": True}  # which an agent may ask for, in vain
    calls = [(tool, {}) for tool in ("list_agents", "list_rules", "list_contracts")]
    calls += [(tool, wide) for tool in ("list_workstreams", "list_notes", "list_recent_work")]
    calls.append(("search_federation", {"query": query, "top_k": 50} | wide))
    for name in projects:
        calls += [
            ("find_entity", {"name": name} | wide),
            ("get_deeper_context", {"prompt": f"What did we decide about the {query} in {name}?"} | wide),
            ("get_cross_agent_summary", {"project": name} | wide),
            ("prepare_recognition_context", {"prompt": f"What is {name}?"} | wide),
            ("query_agent_memory", {"agent": "claude-code", "topic": name} | wide),
            ("query_agent_memory", {"agent": "codex", "topic": name} | wide),
        ]
    return calls + [("read_conversation", {"session_id": session, "limit": 100}) for session in sessions]


def _sessions(world):
    return [session for (session,) in world.query("SELECT session_id FROM conversation")]


def for_agents(world, cwd, projects, query):
    """By outlet, all that an agent in ``cwd`` can get by asking for these projects and searching for this word."""
    sessions = _sessions(world)
    said = {"hook": _from_the_hook(world, cwd, projects, query)}
    for command in _commands(projects, sessions, query):
        result = world.run(*command, "--json", cwd=cwd, status=None)
        said[command[0]] = said.get(command[0], "") + result.stdout + result.stderr
    every_command = {item.split()[1] for item in commands_and_flags(world) if " " in item}
    assert {name for name in every_command if name.isalpha()} - OTHER_COMMANDS == said.keys() - {"hook"}

    calls = _tool_calls(projects, sessions, query)
    with in_process(world, cwd) as server:
        assert {tool for tool, _ in calls} == {
            tool.name for tool in server.tools() if tool.annotations.read_only_hint
        }
        for tool, arguments in calls:
            said[tool] = said.get(tool, "") + server.raw(tool, **arguments).content[0].text
        resources = [server.resource(f"entities/{name}") for name in projects]
        resources += [server.resource(f"agents/{agent}/memory") for agent in server.resource("agents")]
    said["resources"] = json.dumps(resources)

    memory = Memory(world.store)
    recognised = memory.recognize(f"What are {', '.join(projects)}?", cwd)
    said["Memory"] = repr((recognised, memory.search(query, cwd=cwd, limit=100)))
    return said


def _from_the_hook(world, cwd, projects, query):
    replies = [world.hook(event, cwd=cwd) for event in ("SessionStart", "SubagentStart")]
    replies += [
        world.hook("SessionStart", cwd=cwd, source="compact", session_id=one) for one in _sessions(world)[:3]
    ]
    prompts = [
        f"Continue the {query} work",
        "Where were we?",
        "How do I run the tests?",
        f"What did we decide about the {query}?",
        f"What are {', '.join(projects)}?",
    ]
    replies += [world.ask(prompt, cwd=cwd) for prompt in prompts]
    failure = {"tool_name": "Bash", "tool_input": {"command": FAILING}, "error": f"Exit code 1\n{ERROR}"}
    replies.append(world.hook("PostToolUseFailure", cwd=cwd, **failure))
    return "\n".join(replies)


def shared(world):
    """By outlet, what the library and a remote hold after an export and a sync."""
    remote = world.folder / "remote.git"
    if not remote.exists():
        world.git(world.folder, "init", "--bare", remote)
        world.run("remote", "add", "mine", remote, "--all", "--conversations")
    world.run("export")
    world.run("sync")
    manifests = [path.read_text() for path in world.home.glob("agent-library/**/*.yaml")]
    return {"library": "".join(manifests), "remote": world.git(remote, "grep", "", "HEAD")}


def on_the_page(world, query):
    """By route, what the owner's page shows. That is everything but what is excluded."""
    uids = [card.uid for card in world.view(access="private").all_cards()]
    asked = {
        "/": [{}],
        "/entity": [{"uid": uid} for uid in uids],
        "/search": [{"q": query}],
        "/conversation": [{"session": session} for session in _sessions(world)],
        "/recognition": [{}],
        "/rules": [{"uid": uid} for uid in uids],
    }
    assert set(asked) == set(re.findall(r'route\("GET", "(.*?)"', inspect.getsource(build_site)))
    with serving(world.env) as ui:
        return {path: "".join(ui.ask(path, **one).text for one in asked[path]) for path in asked}
