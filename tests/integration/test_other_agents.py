import json
import shutil

import pytest

from tests.support.real_agents import BIN, FIVE, OTHERS, URL, RealAgents, shell_step
from tests.support.rules import Repo
from tests.support.world import BYHEART, CHECKOUT

pytestmark = pytest.mark.integration


@pytest.fixture
def agents(world):
    real = RealAgents(world)
    real.add_others()
    real.set_up()
    return real


def first_with(requests, prompt):
    """Some agents ask for a title first, without tools."""
    return next(each for each in requests if prompt in each and '"tools"' in each)


def test_a_relay_through_five_agents(world, agents):
    folder, before = Repo(world).folder, ""
    for number, agent in enumerate([*FIVE, FIVE[0]]):
        prompt, answer = f"Build part {number} of the importer", f"Part {number} was built by {agent}."
        steps = [shell_step(agent, f"touch part{number}"), {"text": answer}]
        assert before in first_with(agents.any(agent, prompt, folder, steps), prompt), agent
        before = answer
    said = world.query(
        "SELECT agent, kind, text FROM message JOIN conversation c ON c.id = conversation_id WHERE kind IN ('user', 'command') ORDER BY time"
    )
    assert said == [
        (agent, *each)
        for number, agent in enumerate([*FIVE, FIVE[0]])
        for each in (("user", f"Build part {number} of the importer"), ("command", f"touch part{number}"))
    ]
    assert world.errors() == ""


@pytest.mark.parametrize(("first", "second"), list(zip(FIVE, [*FIVE[1:], FIVE[0]], strict=True)))
def test_a_fix_found_in_one_agent_reaches_the_next(world, agents, first, second):
    script = (
        '#!/bin/sh\n[ "$1" = --zone=utc ] && exit\necho "tidy: error: the ledger zone is unset" >&2\nexit 2\n'
    )
    world.config('private = ["~/personal/*"]')
    folder, private = world.project("code/ledger", git=True), world.project("personal/diary", git=True)
    world.ingest()
    for project in (folder, private):
        world.write(project / "tidy", script).chmod(0o755)

    # Headless runs that all begin alike are a robot's.
    prompts = iter(
        ["Tidy the diary", "Sort out the books", "Clean up the ledger", "Put the accounts in order"]
    )

    def requests(agent, project, *lines):
        steps = [*(shell_step(agent, line) for line in lines), {"text": "Done."}]
        return [each for each in agents.any(agent, next(prompts), project, steps) if '"tools"' in each]

    requests(first, private, "./tidy books", "./tidy --zone=utc books")
    assert "--zone=utc" not in "".join(requests(second, folder, "./tidy books"))
    requests(first, folder, "./tidy books", "./tidy --zone=utc books")
    before, after, again = requests(second, folder, "./tidy books", "./tidy books")
    assert "--zone=utc" not in before
    assert after.count("what worked: `./tidy --zone=utc books`") == again.count("what worked: `./tidy") == 1
    assert "byheart-recall-and-remember" in before
    assert "byheart]" not in str(world.messages("text, output"))
    assert world.errors() == ""


@pytest.mark.parametrize("agent", OTHERS)
def test_a_card_a_denial_a_stop_and_a_tool(world, agents, agent):
    world.claude(world.project("code/tidepool", readme="Charts the tides.")).turn()
    repo = Repo(world)
    repo.add("Never make that file.", "--deny-command", "touch FORBIDDEN", "--rationale", "It broke prod.")
    repo.add("The tests pass.", "--verify", "test -f app.py")
    world.ingest()
    tool = {"gemini-cli": "mcp_byheart_", "opencode": "byheart_", "copilot-cli": "byheart-"}[
        agent
    ] + "find_entity"
    steps = [shell_step(agent, "cd . && touch FORBIDDEN"), {"tool": tool, "input": {"name": "tidepool"}}]
    steps += [
        shell_step(agent, "echo 1 > app.py"),
        {"text": "Done."},
        shell_step(agent, f"{BYHEART} task verify"),
        {"text": "Verified."},
    ]
    prompt = "Do the work as in the tidepool repo"
    requests = agents.any(agent, prompt, repo.folder, steps)
    first = first_with(requests, prompt)
    assert first.count("HARD: Never make that file.") == first.count("Charts the tides.") == 1
    assert "It broke prod." in requests[-1] and not (repo.folder / "FORBIDDEN").exists()
    assert requests[-1].count("Charts the tides.") > 1
    assert ("passed since" in requests[-1]) == (agent != "opencode")
    assert [text for kind, text in world.messages() if kind == "user"][1:] == [prompt]
    assert world.errors() == ""


def test_copilot_hears_a_rule_once_when_its_start_hook_is_late(world, agents):
    repo = Repo(world)
    world.claude(repo.folder).turn()
    repo.add("Keep commits small.")
    world.ingest()
    file = world.home / ".copilot/hooks/byheart.json"
    settings = json.loads(file.read_text())
    (start,) = settings["hooks"]["sessionStart"]
    (prompt,) = settings["hooks"]["userPromptSubmitted"]
    answered = world.folder / "answered"
    prompt["bash"] = f"({prompt['bash']}); touch {answered}"
    start["bash"] = f"until [ -e {answered} ]; do sleep 0.05; done; {start['bash']}"
    file.write_text(json.dumps(settings))
    first = first_with(agents.any("copilot-cli", "Tidy up", repo.folder), "Tidy up")
    assert first.count("HARD: Keep commits small.") == first.count("## ledger-sync") == 1


def test_aider_gets_its_file_and_its_history_is_read(world):
    agents, repo = RealAgents(world), Repo(world)
    aider = shutil.which("aider", path=CHECKOUT / "tests/integration/aider/bin") or pytest.skip(
        "needs aider-chat in tests/integration/aider"
    )
    world.write(
        ".aider.conf.yml", "check-update: false\nanalytics-disable: true\nshow-model-warnings: false\n"
    )
    world.write(repo.folder / "app.py", "helo\n")
    world.commit(repo.folder, "App")
    world.claude(repo.folder).turn()
    repo.add("Keep commits small.")
    world.run("setup", "--yes")
    answer = "The typo is fixed.\n\napp.py\n```\n<<<<<<< SEARCH\nhelo\n=======\nhello\n>>>>>>> REPLACE\n```\n"
    flags = f"--model openai/model --edit-format diff --yes-always --no-auto-lint --no-pretty --openai-api-base {URL}/v1 --openai-api-key dummy app.py"
    rules = [{"match": "Fix the typo", "text": answer}]
    env = {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "BROWSER": "true"}
    requests = agents.offline(
        [aider, *flags.split(), "--no-auto-commits", "--map-tokens", "0", "-m", "Fix the typo"],
        repo.folder,
        env=env,
        rules=rules,
    )
    assert "Retries are in." in requests[0] and "HARD: Keep commits small." in requests[0]
    assert world.messages()[2:] == [
        ("user", "Fix the typo"),
        ("assistant", "The typo is fixed."),
        ("edit", str(repo.folder / "app.py")),
    ]


def test_clines_cli_is_denied_and_its_history_is_read(world):
    agents, repo = RealAgents(world), Repo(world)
    repo.add("Never make that file.", "--deny-command", "touch FORBIDDEN")
    auth = f"auth --provider openai-compatible --apikey dummy --modelid model --baseurl {URL}/v1"
    agents.offline([BIN / "cline", *auth.split()], repo.folder)
    world.run("setup", "--yes")
    ending = {"tool": "submit_and_exit", "input": {"summary": "The notes are written.", "verified": True}}
    steps = [
        {"tool": "run_commands", "input": {"commands": ["echo hello"]}},
        {"tool": "editor", "input": {"path": str(repo.folder / "notes.md"), "new_text": "1"}},
        ending,
    ]
    agents.offline([BIN / "cline", "Write the notes"], repo.folder, steps)
    assert world.messages() == [
        ("user", "Write the notes"),
        ("command", "echo hello"),
        ("edit", str(repo.folder / "notes.md")),
        ("assistant", "The notes are written."),
    ]
    assert [each["agents"] for each in world.entities()] == [["cline"]]
    forbidden = {"tool": "run_commands", "input": {"commands": ["touch FORBIDDEN"]}}
    requests = agents.offline([BIN / "cline", "Make the file"], repo.folder, [forbidden, ending], status=None)
    assert requests and not (repo.folder / "FORBIDDEN").exists()
