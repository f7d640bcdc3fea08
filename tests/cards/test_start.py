"""The start and the handoff are about here, and don't say what the agent has already."""

import pytest

from byheart.cards import frame
from byheart.text.budget import tokens

README = "# tidewright\n\nWorks out tide tables for small harbours."


@pytest.fixture
def repo(world):
    return world.project("code/tidewright", readme=README, git=True)


@pytest.fixture
def worktrees(world, repo):
    folders = {}
    for name, days_ago, request, answer in (
        ("vat", 2, "Add VAT to the invoices", "VAT is added. Still to do: reverse charge for EU customers."),
        ("dark", 1, "Add a dark mode", "The toggle works. Next step: keep the choice in localStorage."),
    ):
        folder = folders[name] = world.home / f"code/tidewright-{name}"
        world.git(repo, "worktree", "add", "-b", f"feat/{name}", folder)
        conversation = world.claude(folder, days_ago=days_ago, branch=f"feat/{name}").user(request)
        conversation.edit(folder / f"{name}.py").assistant(answer)
    world.claude(folders["vat"], days_ago=1.5, branch="feat/vat").turn(
        "The accountant wants two decimals", "Noted."
    )
    world.ingest()
    return folders


def start(world, folder, **fields):
    return world.hook("SessionStart", cwd=folder, **{"source": "startup"} | fields)


def test_a_worktree_gets_its_own_work_and_the_others_by_name(world, worktrees):
    here = worktrees["vat"]
    told = [start(world, here), world.ask("where were we?", cwd=here), world.run("handoff", cwd=here).stdout]
    for text in told:
        own, _, others = text.partition("Open on other branches")
        assert f"{here} (a worktree), branch feat/vat" in own
        assert "reverse charge" in own
        assert 'branch feat/dark: "Add a dark mode"' in others
        assert "localStorage" not in text
    assert "two decimals" in told[1]


def test_on_main_no_branchs_work_passes_for_its_own(world, repo, worktrees):
    assert "localStorage" in start(world, repo).partition("Open on other branches")[2]
    assert 'Not on this branch: "Add a dark mode"' in world.ask("where were we?", cwd=repo)


def test_the_branch_is_read_at_the_start(world, repo):
    world.claude(repo, branch="feat/vat").user("Add VAT to the invoices").edit(repo / "vat.py").assistant(
        "Half done."
    )
    world.ingest()
    world.git(repo, "switch", "-c", "feat/vat")
    assert f"Here: {repo}, branch feat/vat\nOpen work here:" in start(world, repo)


def test_a_detached_worktree_goes_by_its_folder(world, repo):
    for name in ("vat", "dark"):
        folder = repo / f".worktrees/{name}"
        world.git(repo, "worktree", "add", "--detach", folder)
        world.codex(folder).user(f"Build the {name} page").edit(folder / f"{name}.py").assistant(
            "It is begun."
        )
    world.ingest()
    own, _, others = start(world, repo / ".worktrees/vat").partition("Open on other")
    assert ("vat page" in own, "dark page" in own, "dark page" in others) == (True, False, True)
    assert "Open work here" not in start(world, repo, session_id="main")


def test_a_hidden_or_forgotten_word_in_the_branch_is_not_repeated(world, repo):
    world.note("nightjar", "---\nvisibility: private\n---\n")
    world.claude(repo).turn()
    world.ingest()
    world.git(repo, "switch", "-c", "port/nightjar")
    assert "branch port/[private]" in start(world, repo)
    world.claude(repo).turn("Look at Zanzibar")
    world.ingest()
    world.run("forget", "--text", "Zanzibar", "--yes")
    world.git(repo, "switch", "-c", "zanzibar")
    assert "zanzibar" not in start(world, repo).lower() + world.ask("where were we?", cwd=repo).lower()
    world.git(repo, "switch", "-c", "fix/ghp_" + "a1B2" * 9)
    assert f"Here: {repo}, branch fix/[redacted]" in start(world, repo)


@pytest.mark.parametrize(
    "prompt", ["Continue the VAT work", "let's get back to the invoices", "VATの続きをやって"]
)
def test_a_thread_is_taken_up_by_name(world, repo, worktrees, prompt):
    for number, folder in enumerate((repo, worktrees["dark"], world.home)):
        answer = world.ask(prompt, cwd=folder, session_id=str(number))
        assert "reverse charge" in answer.partition("dark mode")[0]


@pytest.mark.parametrize(
    "prompt", ["continue", "continue with the tests", "continue the VAT and the lighthouse export"]
)
def test_going_on_with_something_else_is_no_handoff(world, worktrees, prompt):
    assert "Where work stopped" not in world.ask(prompt, cwd=worktrees["dark"])


def test_a_muted_projects_thread_is_not_brought_up(world, worktrees):
    world.run("edit", "tidewright", "--mute")
    assert "VAT" not in world.ask("Continue the VAT work") + world.ask(
        "Continue the VAT work", cwd=worktrees["vat"]
    )


def long_conversation(world, repo):
    conversation = world.claude(repo).user("Move the readings to Parquet, and keep the CSV export")
    return conversation.edit(repo / "store.py").command("TZ=UTC pytest tests/store").command("mkdir out")


def test_a_compacted_conversation_gets_its_own_past_back(world, repo):
    conversation = long_conversation(world, repo)
    world.ingest()
    assert "was compacted" not in start(world, repo, session_id=conversation.id)
    restored = start(world, repo, session_id=conversation.id, source="compact").partition("was compacted:")[2]
    for expected in ("keep the CSV export", '"store.py"', "TZ=UTC pytest tests/store"):
        assert expected in restored
    assert "mkdir" not in restored
    assert world.ask("go on", cwd=repo, session_id=conversation.id) == ""


def test_what_was_not_imported_at_the_compaction_comes_with_the_next_prompt(world, repo):
    world.ingest()
    conversation = long_conversation(world, repo)
    assert "Parquet" not in start(world, repo, session_id=conversation.id, source="compact")
    assert "keep the CSV export" in world.ask("go on", cwd=repo, session_id=conversation.id)
    assert world.ask("and on", cwd=repo, session_id=conversation.id) == ""


def test_an_agent_that_does_not_start_again_gets_it_with_its_next_prompt(world, repo):
    conversation = long_conversation(world, repo)
    asked = {"agent": "gemini-cli", "cwd": repo, "session_id": conversation.id}
    world.ingest()
    world.hook("PreCompress", trigger="manual", **asked)
    answer = world.hook("BeforeAgent", prompt="go on", **asked)
    assert frame.THIS_FOLDER in answer
    assert "TZ=UTC pytest" in answer


def remember(world, facts):
    for number, fact in enumerate(facts):
        world.write(
            f".byheart/notes/facts/{number:03}.md",
            f"---\nfact: f{number:03}\nabout: tidewright\ndate: 2026-01-01\n---\n{fact}\n",
        )
    world.ingest()


def test_the_owners_facts_come_first_and_take_the_start_past_its_budget(world, repo, worktrees):
    facts = [
        f"Gauge number {number} on the northern pier reads four centimetres high." for number in range(25)
    ]
    remember(world, facts)
    text = start(world, worktrees["vat"])
    assert max(text.index(fact) for fact in facts) < text.index("reverse charge")
    assert 500 < tokens(text) <= 2000


@pytest.mark.parametrize("setting", ["", "hot_cache_tokens = 300"])
def test_facts_that_do_not_fit_are_counted_and_come_when_touched(world, repo, setting):
    world.config(setting)
    world.claude(repo).turn()
    remember(
        world,
        ["Do not use dinero.js, it rounds wrongly."]
        + [f"Gauge {n} reads high in winter." for n in range(150)],
    )
    text = start(world, repo)
    assert f"More of the user's facts: {151 - text.count('Fact: ')}," in text
    assert "dinero" not in text
    assert tokens(text) <= (300 if setting else 2000)
    assert world.ask("Rename the harbour column", cwd=repo) == ""
    assert world.ask("Format the totals with dinero", cwd=repo).count("it rounds wrongly") == 1
    assert "Remembered, and touched" not in world.ask("Install dinero", cwd=repo)


def test_an_agent_gets_the_other_agents_memories_and_not_its_own(world, repo):
    conversation = world.claude(repo).turn()
    memory = conversation.path.parent / "memory"
    world.write(memory / "tests.md", "---\ntype: feedback\n---\nIntegration tests use a real Postgres.\n")
    world.write(memory / "own.md", "---\nvisibility: private\n---\nPostgres pays the rent.\n")
    world.write(memory / "MEMORY.md", "- [Tests](tests.md) - how to test\n")
    world.write(".codex/memories/MEMORY.md", f"# Releases\ncwd: {repo}\n\nReleases are cut on Tuesdays.\n")
    world.ingest()
    to_claude, to_codex = start(world, repo), start(world, repo, agent="codex")
    assert "rent" not in to_codex + world.card("tidewright")
    assert ("Tuesdays" in to_claude, "Postgres" in to_claude) == (True, False)
    assert ("Tuesdays" in to_codex, "Postgres" in to_codex, "how to test" in to_codex) == (False, True, False)


def test_the_start_has_the_owners_description_but_not_the_readmes(world, repo):
    world.claude(repo).turn()
    world.ingest()
    assert "tide tables" not in start(world, repo)
    world.run("edit", "tidewright", "--summary", "The harbour master's pet.")
    assert "The harbour master's pet." in start(world, repo)


def test_this_folders_card_is_sent_only_if_it_is_asked_for_or_has_news(world, repo):
    world.claude(repo, days_ago=1).turn()
    world.ingest()
    path = f"Look at {repo}/tides.py"
    assert world.ask(path, cwd=repo, session_id="unstarted") == ""
    assert "## tidewright" in world.ask(path, session_id="outside")
    start(world, repo)
    assert world.ask("Give tidewright a logo", cwd=repo) == ""
    assert "tide tables" in world.ask("What is tidewright?", cwd=repo)
    world.codex(repo).turn("Plot the wave heights")
    world.ingest()
    assert "wave heights" in world.ask("Give tidewright an icon", cwd=repo)
