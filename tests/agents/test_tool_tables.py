"""An agent's reader, its dialect and its installed matcher all follow its one table of tools."""

import json
import re
from importlib import import_module

import pytest

from byheart.agents import built_in, module_of
from byheart.agents.dialect import BEFORE_TOOL, EDIT, SHELL, TODOS, Dialect, HookEvent, Tool, ToolTable
from byheart.agents.formats.claude.history import TranscriptReader
from byheart.agents.formats.cline import history as cline_history
from byheart.agents.formats.codex.history import RolloutReader
from byheart.agents.formats.gemini.history import ChatReader
from byheart.agents.formats.opencode import history as opencode_history
from byheart.agents.registry import load_agent
from byheart.agents.settings_files import Commands
from byheart.model import Kind, Message
from tests.agents import calls, samples

MESSAGE_KINDS = {SHELL: Kind.COMMAND, EDIT: Kind.EDIT, TODOS: Kind.TODOS}
# As released. Codex ties its trust to its matcher, and a change makes setup's work incomplete for the others.
MATCHERS = {
    "claude-code": "Bash|PowerShell|Monitor|Edit|MultiEdit|Write|NotebookEdit",
    "codex": "Bash|Edit|Write|apply_patch",
    "cursor": "Write|Edit|StrReplace|Delete|ApplyPatch",
    "gemini-cli": "run_shell_command|replace|write_file",
    "opencode": "bash|edit|multiedit|write|patch|apply_patch",
    "cline": None,
    "copilot-cli": None,
    "vscode": None,
    "windsurf": "exec|edit|write|apply_patch|notebook_edit",
}
every_agent_with_hooks = pytest.mark.parametrize("agent_id", built_in("dialect"))


def dialect_module(agent_id):
    return import_module(module_of(agent_id, "dialect"))


def kinds_by_call(events):
    return {event.id: event.kind for event in events if isinstance(event, Message) and event.id}


def kind_for_the_hook(dialect, name):
    event = HookEvent(BEFORE_TOOL, "", {})
    dialect.read_tool(event, name, calls.ARGUMENTS)
    if event.command:
        return SHELL
    return EDIT if event.files else None


def installed_matcher(world, agent_id):
    """The pattern for tools in what setup writes. None if the hook is called for every tool."""
    agent = load_agent(agent_id)
    commands = Commands("byheart-hook.py", ["byheart"], {}, ["byheart-hook.py"])
    home = agent.homes(world.locations)[-1] if agent_id == "windsurf" else agent.home(world.locations)
    hook_edit = agent.edits(home, world.locations, commands)[0]
    text = hook_edit.applied("")
    if hook_edit.path.endswith(".js"):
        return re.search(r"/\^\((.*)\)\$/\.test\(tool\)", text)[1]
    if not hook_edit.path.endswith(".json"):
        return None
    hooks = json.loads(text)["hooks"]
    (event,) = {"PreToolUse", "preToolUse", "BeforeTool"} & set(hooks)
    return hooks[event][0].get("matcher")


@pytest.mark.parametrize("agent_id", sorted(set(built_in("dialect")) - {"windsurf"}))  # it has no reader
def test_the_reader_knows_the_tables_tools_and_no_others(world, agent_id):
    tools = dialect_module(agent_id).TOOLS
    all_tables = [dialect_module(other_id).TOOLS for other_id in built_in("dialect")]
    expected = {}
    for table in all_tables:
        for name in table.names_in_history(SHELL, EDIT, TODOS) + table.names_in_hooks(SHELL, EDIT):
            expected[name] = MESSAGE_KINDS.get(tools.kind_in_history(name), Kind.TOOL)
    path = calls.WRITERS[agent_id](world, expected)
    events, _ = samples.read(world, agent_id, path)
    assert kinds_by_call(events) == expected


@every_agent_with_hooks
@pytest.mark.parametrize("kind", [SHELL, EDIT])
def test_the_dialect_knows_the_tables_tools(agent_id, kind):
    module = dialect_module(agent_id)
    assert {kind_for_the_hook(module.DIALECT, name) for name in module.TOOLS.names_in_hooks(kind)} == {kind}


@every_agent_with_hooks
def test_the_dialect_knows_no_other_tools_than_the_tables_and_the_default_ones(agent_id):
    module = dialect_module(agent_id)
    assert set(module.DIALECT.shell_tools) <= {*module.TOOLS.names_in_hooks(SHELL), *Dialect.shell_tools}
    assert set(module.DIALECT.edit_tools) <= {*module.TOOLS.names_in_hooks(EDIT), *Dialect.edit_tools}


@pytest.mark.parametrize("agent_id", [agent_id for agent_id, matcher in MATCHERS.items() if matcher])
def test_the_matcher_selects_the_tables_tools(world, agent_id):
    kinds = [EDIT] if agent_id == "cursor" else [SHELL, EDIT]  # Cursor's shell has an event of its own
    selected = installed_matcher(world, agent_id).split("|")
    assert selected == list(dialect_module(agent_id).TOOLS.names_in_hooks(*kinds))


@every_agent_with_hooks
def test_the_matcher_is_the_released_one(world, agent_id):
    assert installed_matcher(world, agent_id) == MATCHERS[agent_id]


FORKS_TOOLS = ToolTable(Tool("sh", SHELL), Tool("change", EDIT))
FORKS_KINDS = {"sh": Kind.COMMAND, "change": Kind.EDIT, "Bash": Kind.TOOL}


@pytest.mark.parametrize(
    ("write", "reader_class"),
    [(calls.claude_code, TranscriptReader), (calls.codex, RolloutReader), (calls.gemini_cli, ChatReader)],
)
def test_a_fork_reads_lines_with_its_own_tools(world, write, reader_class):
    path = write(world, FORKS_KINDS)
    events = samples.read_lines(reader_class(str(path), "", FORKS_TOOLS), path)
    assert kinds_by_call(events) == FORKS_KINDS


def test_a_fork_of_opencode_reads_with_its_own_tools(world):
    path = calls.opencode(world, FORKS_KINDS)
    assert kinds_by_call(opencode_history.read(str(path), "", FORKS_TOOLS)) == FORKS_KINDS


def test_a_fork_of_cline_reads_with_its_own_tools(world):
    path = calls.cline(world, FORKS_KINDS)
    assert kinds_by_call(cline_history.read(str(path), FORKS_TOOLS)) == FORKS_KINDS
