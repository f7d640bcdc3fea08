"""Conversations that began outside the project that they worked on, or outside any."""

import pytest

from tests.agents import edits, samples
from tests.agents.samples import ANSWERED
from tests.privacy.test_verdicts import seen

in_every_agent = pytest.mark.parametrize("edit", edits.WRITERS)


def test_every_agent_with_a_history_is_tried():
    tried = {samples.agent_of(writer) for writer in edits.WRITERS}
    assert tried | {"aider"} == {samples.agent_of(writer) for writer in samples.WRITERS}


@in_every_agent
def test_work_from_a_parent_folder_belongs_to_the_repository_that_it_changed_most(world, edit):
    main, other = (world.project(f"harbour/{name}", git=True) for name in ("tidewright", "buoymapper"))
    edit(world, main.parent, [f"{other}/chart.py", f"{main}/gauge.py", "tidewright/neap.py"])
    assert world.names() == ["tidewright"]
    assert ANSWERED[0] in world.run("handoff", "tidewright").stdout


def test_a_conversation_moves_as_its_work_does(world):
    main, other = (world.project(f"code/{name}", git=True) for name in ("tidewright", "buoymapper"))
    talk = world.claude(main.parent).turn()
    assert world.names() == []
    talk.edit(main / "gauge.py")
    assert world.names() == ["tidewright"]
    talk.edit(other / "chart.py").edit(other / "buoy.py")
    assert world.names() == ["buoymapper"]


@pytest.mark.parametrize(
    "line", ["cd tidewright && git commit -am x", "git -C ~/code/tidewright commit -am x"]
)
def test_a_commit_from_a_parent_folder_counts(world, line):
    main = world.project("code/tidewright", git=True)
    world.codex(main.parent).turn().command(line, "[main 1a2b3c4] Round the heights")
    assert world.names() == ["tidewright"]


def test_a_change_next_door_does_not_move_a_conversation(world):
    main, other = (world.project(f"code/{name}", git=True) for name in ("tidewright", "buoymapper"))
    world.claude(main).turn().edit(other / "chart.py")
    assert world.names() == ["tidewright"]


def test_work_from_a_private_parent_folder_stays_private(world):
    main = world.project("harbour/tidewright", git=True)
    talk = world.claude(main.parent).turn()
    world.note("harbour", "---\nvisibility: private\n---\n")
    assert len(seen(world)) == 0
    talk.edit(main / "gauge.py")
    assert len(seen(world)) == 0


@in_every_agent
def test_a_chats_folder_is_no_project(world, edit):
    folder = world.project("Documents/Codex/2026-06-01/fix-this-error")
    edit(world, folder, [f"{folder}/try.py"])
    assert world.names() == []
    assert len(seen(world)) == 1


def test_which_folders_are_chats(world):
    for folder in (
        "Documents/Codex/2026-06-01-plan-a-trip",
        "Library/Application Support/Claude/local-agent-mode-sessions/a/b/outputs",
        ".someapp/chats/5f2c",
        "Documents/Codex/tidewright",
        "code/chat",
    ):
        world.claude(world.project(folder)).turn()
    world.claude("/sessions/calm-bold-otter/mnt/outputs").turn()
    grown = world.project("Documents/Codex/2026-06-02/gaugebook", remote="git@example.com:me/gaugebook")
    world.codex(grown).turn()
    assert world.names() == ["chat", "gaugebook", "tidewright"]


def test_a_chat_that_a_note_keeps_private_stays_so(world):
    world.codex(world.project("Documents/Codex/2026-06-01/my-diagnosis")).turn()
    world.note("my-diagnosis", "---\nvisibility: private\n---\n")
    assert len(seen(world)) == 0


@pytest.mark.parametrize(
    "setting", ['private = ["~/thesis/interviews"]', '[isolate]\nx = ["~/thesis/interviews"]']
)
def test_a_restricted_subfolder_does_not_hide_a_project_without_git(world, setting):
    inner = world.project("thesis/interviews", readme="# Interviews\n\nWhat Xylophone told me in confidence.")
    world.claude(inner.parent, days_ago=1).turn()
    world.claude(inner).turn("Sum it up", "Xylophone agreed.")
    world.config(setting)
    assert world.names() == ["thesis"]
    assert "Xylophone" not in world.card("thesis")
    assert len(seen(world)) == 1
