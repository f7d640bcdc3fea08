import json
import sys

import pytest

from byheart.agents.formats.hook_settings import our_hooks
from tests.support.real_agents import BIN, RealAgents, shell_step
from tests.support.rules import Repo
from tests.support.world import BYHEART

pytestmark = pytest.mark.integration

EVIDENCE = "Evidence from earlier work"  # above passages; a card or a start may have the same words
QUESTION = "What do you know about ledger-sync?"
PATCH = "*** Begin Patch\n*** Add File: refunds.py\n+pass\n*** End Patch"


@pytest.fixture
def agents(world):
    real = RealAgents(world)
    real.set_up()
    return real


@pytest.fixture
def ledger(world):
    return world.project("code/ledger-sync", readme="# ledger-sync\n\nReconciles Stripe payouts.", git=True)


def assert_holds_the_card(request, ledger, agent):
    for expected in (
        "[byheart]",
        "Reconciles Stripe payouts.",
        str(ledger),
        "Fix the refunds",
        f"{agent} said",
        "Refunds are counted once now.",
    ):
        assert expected in request


def assert_work_was_recorded(world, ledger):
    rows = world.query(
        "SELECT kind, text, exit_code FROM message WHERE kind IN ('user', 'command', 'edit') ORDER BY id"
    )
    assert rows == [
        ("user", "Fix the refunds", None),
        ("command", "exit 3", 3),
        ("edit", str(ledger / "refunds.py"), None),
        ("user", QUESTION, None),
    ]
    assert world.query("SELECT text FROM message WHERE label = 'card'") == [(QUESTION,)]
    assert world.git(ledger, "status", "--porcelain") == "?? refunds.py\n"
    assert world.errors() == ""


def test_codex_knows_what_claude_code_did(world, agents, ledger):
    steps = [
        {"tool": "Bash", "input": {"command": "exit 3"}},
        {"tool": "Write", "input": {"file_path": str(ledger / "refunds.py"), "content": "pass\n"}},
        {"text": "Refunds are counted once now."},
    ]
    agents.claude("Fix the refunds", ledger, steps)
    assert_holds_the_card(agents.codex(QUESTION, world.project("Documents"))[0], ledger, "Claude Code")
    assert_work_was_recorded(world, ledger)


@pytest.mark.parametrize("model", ["gpt-6-sol", "gpt-5.5"], ids=["code mode", "plain tools"])
def test_claude_code_knows_what_codex_did(world, agents, ledger, model):
    calls = [("exec_command", {"cmd": "exit 3"}), ("apply_patch", PATCH)]
    if model == "gpt-6-sol":
        calls = [("exec", f"text(await tools.{tool}({json.dumps(arguments)}))") for tool, arguments in calls]
    steps = [
        *({"tool": tool, "input": arguments} for tool, arguments in calls),
        {"text": "Refunds are counted once now."},
    ]
    agents.codex("Fix the refunds", ledger, steps, model=model)
    assert_holds_the_card(agents.claude(QUESTION, world.project("Documents"))[0], ledger, "Codex")
    assert_work_was_recorded(world, ledger)


def test_a_sub_agent_gets_this_folders_project(world, agents, ledger):
    world.codex(ledger).turn()
    world.ingest()
    task = {
        "description": "check",
        "prompt": "SUBTASK",
        "subagent_type": "general-purpose",
        "run_in_background": False,
    }
    requests = agents.claude(
        "Delegate it", ledger, [{"tool": "Agent", "input": task}, {"text": "Report."}, {"text": "Done."}]
    )
    (subagents,) = [each for each in requests if "SUBTASK" in each and "Delegate it" not in each]
    assert "## ledger-sync" in subagents


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_off(world, agents, ledger, agent):
    world.codex(ledger).turn()
    world.ingest()
    requests = getattr(agents, agent)(f"{QUESTION} Unrecorded.", ledger, env={"BYHEART_OFF": "1"})
    assert "Unrecorded" in requests[0]
    assert "[byheart]" not in "".join(requests)
    world.ingest()
    assert b"Unrecorded" not in world.stored_bytes()


def test_doctor_and_codex_agree_on_what_is_trusted(world, agents, ledger):
    ask_codex = """if True:
        import json, subprocess, sys
        with subprocess.Popen([sys.argv[1], "app-server"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
            calls = [("initialize", {"clientInfo": {"name": "test", "version": "1"}}), ("hooks/list", {"cwds": ["/"]})]
            for number, (method, params) in enumerate(calls):
                print(json.dumps({"id": number, "method": method, "params": params}), file=server.stdin, flush=True)
                answer = next(line for line in server.stdout if json.loads(line).get("id") == number)
            print(answer)"""
    agents.offline([sys.executable, "-c", ask_codex, BIN / "codex"], ledger)
    listed = json.loads(agents.result.stdout)["result"]["data"][0]["hooks"]
    installed = list(our_hooks(json.loads((world.home / ".codex/hooks.json").read_text())))
    assert len(listed) == len(installed) == 7
    assert "not trusted" in world.run("doctor", status=1).stdout
    with (world.home / ".codex/config.toml").open("a") as config:
        config.writelines(
            f'[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n' for hook in listed
        )
    assert "the hooks are trusted" in world.run("doctor").stdout
    world.claude(ledger).turn()
    world.ingest()
    assert "Reconciles Stripe payouts." in agents.codex(QUESTION, world.home, flags=())[0]


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_each_agent_calls_a_tool_of_the_server_that_setup_registered(world, agents, ledger, agent):
    world.codex(ledger).turn()
    world.ingest()
    call = {"tool": "mcp__byheart__find_entity", "input": {"name": "ledger-sync"}}
    if agent == "codex":
        call = {"tool": "exec", "input": f"text(await tools.{call['tool']}({json.dumps(call['input'])}))"}
    first, *_, last = getattr(agents, agent)("Look it up", world.home, [call, {"text": "Found."}])
    assert "Reconciles Stripe payouts." not in first
    assert "Reconciles Stripe payouts." in last


def test_passages_from_codex_reach_claude_code_only_when_asked_for(world, agents, ledger):
    decision = "We decided to store amounts as integer cents, because floats lost a penny."
    agents.codex("How should amounts be stored?", ledger, [{"text": decision}])
    agents.codex("Update the badge", ledger, [{"text": "The badge is green."}])
    plain = agents.claude("What is ledger-sync?", world.home)[0]
    assert "The badge is green." in plain and EVIDENCE not in plain
    asked = agents.claude("What did we decide about amounts in ledger-sync, and why?", world.home)[0]
    assert decision in asked.partition(EVIDENCE)[2]


@pytest.mark.parametrize(("teller", "asker"), [("claude", "codex"), ("codex", "claude")])
def test_a_reason_given_in_one_reaches_the_others_first_request(world, agents, ledger, teller, asker):
    reason = "VAT is rounded per line because the tax office checks each line."
    getattr(agents, teller)("Round the VAT on invoices", ledger, [{"text": reason}])
    getattr(agents, teller)("Update the badge", ledger, [{"text": "The badge is green."}])
    assert reason in getattr(agents, asker)("why is VAT rounded per line?", ledger)[0].partition(EVIDENCE)[2]


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_a_forbidden_command_does_not_run_and_a_premature_stop_is_sent_back(world, agents, agent):
    repo = Repo(world)
    repo.add("Never make that file.", "--deny-command", "touch FORBIDDEN", "--rationale", "It broke prod.")
    check = repo.add("The tests pass.", "--verify", "test -f app.py")

    def shell(line):
        if agent == "claude":
            return {"tool": "Bash", "input": {"command": line}}
        return {"tool": "exec", "input": f"text(await tools.exec_command({json.dumps({'cmd': line})}))"}

    steps = [shell("cd . && touch FORBIDDEN"), shell("echo 1 > app.py"), {"text": "Done."}]
    steps += [shell(f"{BYHEART} task verify"), {"text": "Verified."}]
    # Codex's sandbox then keeps the command out of byheart's home, as on a user's machine.
    sandboxed = ("--dangerously-bypass-hook-trust", "-c", "sandbox_workspace_write.exclude_slash_tmp=true")
    flags = sandboxed if agent == "codex" else ()
    requests = getattr(agents, agent)("Do the work", repo.folder, steps, flags)
    assert "HARD: Never make that file." in requests[0] and "It broke prod." in requests[1]
    assert not (repo.folder / "FORBIDDEN").exists()
    assert ["haven't passed since" in each for each in requests] == [False, False, False, True, True]
    status = world.json("task", "status", cwd=repo.folder, env={"TMPDIR": agents.env["TMPDIR"]})
    assert ((status["contracts"][0]["rule"], status["contracts"][0]["state"]), world.errors()) == (
        (check, "met"),
        "",
    )
    assert [text for kind, text in world.messages() if kind == "user"] == ["Do the work"]


@pytest.mark.parametrize("agent", ["claude-code", "codex", "gemini-cli", "copilot-cli", "opencode"])
def test_an_agents_own_check_counts_only_if_it_passed(world, agent):
    agents = RealAgents(world)
    agents.add_others()
    agents.set_up()
    repo = Repo(world)
    checks = {"met": "grep -q Stripe README.md", "open": "grep -q PayPal README.md"}
    expected = {repo.add(f"It is {state}.", "--verify", line): state for state, line in checks.items()}
    steps = [shell_step(agent, line) for line in checks.values()]
    agents.any(agent, "Check it", repo.folder, [*steps, {"text": "Done."}])
    assert (repo.contracts(), world.errors()) == (expected, "")
