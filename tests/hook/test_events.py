import json
import shutil

import pytest

QUESTION = "What do you know about ledger-sync?"


@pytest.fixture
def ledger(world):
    folder = world.project(
        "code/ledger-sync", readme="# ledger-sync\n\nReconciles Stripe payouts 🙂.", git=True
    )
    world.codex(folder, days_ago=1).turn("Fix the refunds", "Refunds are fixed.")
    world.claude(world.project("code/tidepool"), days_ago=2).turn()
    world.claude(world.project("code/old-thing"), days_ago=200).turn()
    world.ingest()
    return folder


@pytest.mark.parametrize("agent", ["claude-code", "codex"])
def test_a_card_goes_in_once_with_one_line_for_the_user(world, ledger, agent):
    assert "Refunds are fixed." in world.ask(QUESTION, agent=agent)
    assert world.reply["systemMessage"] == "byheart: recognised ledger-sync"
    assert world.reply["hookSpecificOutput"]["hookEventName"] == "UserPromptSubmit"
    assert world.ask(QUESTION, agent=agent) == ""
    assert world.ask(QUESTION, agent=agent, session_id="another") != ""


def test_it_goes_in_again_after_compaction_but_not_after_a_resume(world, ledger):
    assert world.hook("SessionStart", source="startup")
    world.ask(QUESTION)
    assert world.hook("SessionStart", source="resume") == ""
    assert world.ask(QUESTION) == ""
    assert world.hook("SessionStart", source="compact")
    assert world.ask(QUESTION)


def test_it_goes_in_again_for_news_but_not_for_the_conversations_own_work(world, ledger):
    mine = world.claude(ledger, days_ago=0.5)
    assert world.ask(QUESTION, session_id=mine.id)
    mine.turn("Rename the module", "Renamed.")
    world.commit(ledger, "Rename the module")
    world.ingest()
    assert world.ask(QUESTION, session_id=mine.id) == ""
    world.codex(ledger).turn("Undo the rename", "Undone elsewhere.")
    world.ingest()
    assert "Undone elsewhere." in world.ask(QUESTION, session_id=mine.id)


@pytest.mark.parametrize("event", ["SessionStart", "SubagentStart"])
def test_a_start_brings_this_folders_project_pinned_notes_and_other_names(world, ledger, event):
    world.note("preferences", "---\npinned: true\n---\nI prefer tabs.")
    assert "preferences" not in world.names()
    worktree = world.home / "just-made"
    world.git(ledger, "worktree", "add", worktree)
    context = world.hook(event, cwd=worktree)
    assert "This folder's project:\n## ledger-sync" in context
    assert 'said "Refunds are fixed."' in context
    assert '"I prefer tabs."' in context
    assert "Other active projects: tidepool.\n" in context


def test_a_prompt_that_names_nothing_gets_silence(world, ledger):
    world.claude(ledger).turn("Update the Node handler " * 20_000, "continue").title("continue")
    world.ingest()
    for prompt in (
        "Update the Node handler",
        "continue",
        "",
        "[byheart] Memory: ledger-sync [/byheart] hello",
    ):
        assert world.ask(prompt) == ""
    assert world.errors() == ""


def test_only_what_the_user_typed_is_answered(world, ledger):
    wrapper = "<system_instruction>\nYou work in a copy of ledger-sync.\n</system_instruction>"
    for prompt in (
        f"<task-notification>\n<result>{QUESTION}</result>\n</task-notification>\nSee ledger-sync's log.",
        f'<teammate-message teammate_id="a">{QUESTION}</teammate-message>\nReply to ledger-sync.',
        f"{wrapper}\n\nRename the module",
        f"Rename the module\n<system-reminder>{QUESTION}</system-reminder>",
    ):
        assert world.ask(prompt) == ""
    told = world.ask(f"{wrapper}\n\nWhat is tidepool?")
    assert "## tidepool" in told and "ledger-sync" not in told
    assert "## ledger-sync" in world.ask(f"<task>{QUESTION}</task>")  # people write tags too
    assert world.errors() == ""


def test_a_tool_call_and_an_unknown_event_get_silence(world, ledger):
    assert world.hook("PreToolUse", tool_name="Bash", tool_input={"command": "cd ledger-sync"}) == ""
    assert world.hook("SomethingNew") == ""
    assert world.errors() == ""


def test_codexs_work_on_its_own_memory_gets_silence(world, ledger):
    assert world.ask(QUESTION, agent="codex", cwd=world.home / ".codex/memories", transcript_path=None) == ""
    assert world.errors() == ""


def test_forty_projects_in_one_prompt_stay_within_the_limit(world):
    names = [f"service-{number:02}x" for number in range(40)]
    for name in names:
        world.claude(world.project(f"code/{name}", readme="It does a great many things. " * 30)).turn(
            f"{name.replace('0', 'o')} " + "Work " * 40, "Done " * 99
        )
    world.ingest()
    context = world.ask(" ".join(names))
    shown = context.count("\n## ")
    assert len(context) < 9000
    assert f"## {names[0]} " in context
    assert f"{40 - shown} more recognised" in context
    assert f"## {names[shown]} " in world.ask(" ".join(names))


@pytest.mark.parametrize("event", ["Stop", "SessionEnd", "SessionStart"])
def test_what_one_agent_did_is_soon_known_to_the_other(world, ledger, event):
    world.claude(ledger).turn("Add currencies", "Euros work now.")
    world.hook(event, settle=False)
    world.settle()
    assert "Euros work now." in world.ask(QUESTION, agent="codex")
    assert world.git(ledger, "status", "--porcelain", "--ignored") == ""


def test_off_gets_nothing_and_is_never_recorded(world, ledger):
    talks = {"claude-code": world.claude(ledger), "codex": world.codex(ledger)}
    for agent, talk in talks.items():
        for event in ("SessionStart", "UserPromptSubmit", "Stop"):
            assert (
                world.hook(
                    event, agent, {"BYHEART_OFF": "1"}, session_id=talk.id, prompt=QUESTION, cwd=ledger
                )
                == ""
            )
        talk.turn("Something unrecorded", "Yes, unrecorded.").title("An unrecorded title")
    world.codex(ledger, parent_thread_id=talks["codex"].id).turn("An unrecorded subtask")
    claude = talks["claude-code"]
    world.write(claude.path.with_suffix("") / "subagents/agent-1.jsonl", claude.path.read_bytes())
    shutil.rmtree(world.store / "cache")
    world.ingest()
    claude.turn("More that is unrecorded")
    world.ingest()
    assert b"unrecorded" not in world.stored_bytes()


@pytest.mark.parametrize(
    "env",
    [
        {"PYTHONIOENCODING": "cp950"},
        {"LANG": "C", "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"},
    ],
)
def test_any_locale(world, ledger, env):
    payload = {
        "hook_event_name": "UserPromptSubmit",
        "session_id": "\ud83d",
        "prompt": f"🙂 \ud83d {QUESTION}",
    }
    reply = world.run_hook(json.dumps(payload).replace("\\ud83d\\ude42", "🙂").encode(), env=env)
    assert "🙂" in reply["hookSpecificOutput"]["additionalContext"]
    assert "🙂" in world.spawn("show", "ledger-sync", env=env).stdout


@pytest.mark.parametrize("agent", ["claude-code", "codex"])
def test_every_payload_of_the_real_clis_is_understood(world, ledger, shared_data, agent):
    calls = [
        json.loads(line)
        for line in (shared_data / "hosts" / agent / "hook-stdin.jsonl").read_text().splitlines()
    ]
    answered = {
        event
        for event, payload in {c["event"]: c["stdin"] for c in calls}.items()
        if world.run_hook(json.dumps(payload).encode(), agent)
    }
    assert answered == {"SessionStart", "SubagentStart"}
    assert world.errors() == ""


def test_an_agent_that_does_not_start_again_after_compaction_is_told_at_the_next_prompt(world, ledger):
    def ask():
        return world.hook("BeforeAgent", "gemini-cli", prompt="Go on", cwd=ledger)

    assert "This folder's project" in world.hook("SessionStart", "gemini-cli", cwd=ledger)
    assert ask() == ""
    world.hook("PreCompress", "gemini-cli", trigger="manual", cwd=ledger)
    assert "This folder's project" in ask()
    assert ask() == ""
