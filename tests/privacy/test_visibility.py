import errno
import os

import pytest

from tests.support.library import in_process, shelve


@pytest.fixture
def projects(world):
    hidden = world.project(
        "personal/night-jar", readme="# Owl Plan\n\nUnannounced acquisition work.", git=True
    )
    shown = world.project(
        "code/ledger-sync", readme="# ledger-sync\n\nShares a parser with NightJar and the owl plan."
    )
    world.claude(hidden).turn("Draft the unannounced offer", "Drafted.")
    world.codex(shown, days_ago=1, branch="night_jar-port").turn(
        "Port night-jar's parser", "Ported from ~/personal/night-jar."
    )
    return hidden, shown


def everything_shown(world, cwd):
    commands = (
        ["list", "--json"],
        ["context", "--json"],
        ["recognize", "night-jar and ledger-sync"],
        ["show", "ledger-sync"],
    )
    printed = [world.run(*command, cwd=cwd).stdout for command in commands]
    printed.append(world.run("show", "night-jaz", cwd=cwd, status=1).stderr)
    printed += [
        world.hook(event, cwd=cwd, prompt="night-jar, ledger-sync")
        for event in ("SessionStart", "SubagentStart", "UserPromptSubmit")
    ]
    return "".join(printed).lower()


@pytest.mark.parametrize("how", ["config", "note"])
def test_a_private_project_reaches_no_agent_even_in_its_own_folder(world, projects, how):
    world.config('private = ["~/personal/*"]') if how == "config" else world.note(
        "night-jar", "---\nvisibility: private\npinned: true\n---\nUnannounced."
    )
    world.ingest()
    shown = everything_shown(world, projects[0])
    assert "shares a parser with [private]" in shown
    assert not [word for word in ("night", "owl", "unannounced") if word in shown]
    assert "Unannounced" in world.run("show", "night-jar", "--access", "private").stdout


def test_a_conversation_that_strayed_into_a_private_folder_stays_off_the_card(world, projects):
    hidden, shown = projects
    world.config('private = ["~/personal"]')
    world.claude(shown).user("Raise the offer to nine million").edit(hidden / "offer.md").assistant("Raised.")
    talk = world.claude(shown).user("Look at the nine million")
    talk.cwd = str(hidden)
    talk.assistant("Seen.")
    assert "million" not in world.card("ledger-sync")


def test_a_change_of_config_silences_the_hook_until_it_is_applied(world, projects):
    world.ingest()
    assert "Unannounced" in world.ask("What is night-jar?", session_id="1")
    world.config('private = ["~/personal/*"]')
    assert world.ask("What is night-jar?", session_id="2") == ""
    assert "[private]" in world.ask("What is ledger-sync?")


def test_an_excluded_folder_and_its_worktrees_are_never_read(world, projects):
    worktree = world.home / "elsewhere/fix"
    world.git(projects[0], "worktree", "add", worktree)
    world.codex(worktree).turn("More unannounced work", "Done.").title("Unannounced title")
    config = world.config('exclude = ["night-jar"]')
    assert world.names(access="private") == ["ledger-sync"]
    assert b"nannounced" not in world.stored_bytes()
    config.unlink()
    assert "Unannounced title" in world.card("night-jar")


def test_excluding_later_hides_what_was_imported(world, projects):
    world.ingest()
    world.config('exclude = ["~/personal"]')
    assert world.names(access="private") == ["ledger-sync"]
    assert b"nannounced" not in (world.store / "cache/index.db").read_bytes()


@pytest.mark.parametrize(
    "groups",
    [
        'isolate = ["~/clients/acme/*", ["~/clients/globex"]]',
        '[isolate]\nacme = ["~/clients/acme/**"]\nglobex = "~/clients/globex"',
    ],
)
def test_an_isolated_group_is_known_only_inside_itself(world, groups):
    world.config(groups)
    for path in (
        "clients/acme/anvil-shop",
        "clients/acme/rocket-skates",
        "clients/globex/hammock",
        "code/mine",
    ):
        world.claude(world.project(path)).turn("Compare with anvil-shop please", "Compared.")
    assert world.names() == ["mine"]
    assert world.names(cwd=world.home / "clients/acme/new-one") == ["anvil-shop", "mine", "rocket-skates"]
    assert world.names(cwd=world.home / "clients/globex/hammock") == ["hammock", "mine"]
    assert "anvil" not in world.card("mine")
    assert "anvil-shop" in world.ask("What is rocket-skates?", cwd=world.home / "clients/acme/anvil-shop")
    assert (
        world.ask("What is rocket-skates?", cwd=world.home / "clients/globex/hammock", session_id="2") == ""
    )


def test_access_can_be_lowered(world, projects):
    world.note("ledger-sync", "---\nvisibility: public\n---\n")
    assert world.names(access="public") == ["ledger-sync"]
    world.config('access = "public"')
    world.ingest()
    assert "night" not in world.ask("night-jar and ledger-sync").lower()


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ('privat = ["~/x"]', "no setting 'privat'"),
        ("private = [", "Fix "),
        ("exclude = 5", "exclude must be a list"),
        ('access = "private"', "access must be"),
        ("retention_days = -1", "retention_days must be"),
        ("retention_days = true", "retention_days must be"),
        ('[roles]\ncodex = "Tester."\nprivate = "~/personal"', "private stands under [roles]"),
    ],
)
def test_a_config_that_cannot_be_understood_stops_the_import(world, projects, config, cause):
    path = world.config(config)
    error = world.run("ingest", status=1).stderr
    assert cause in error
    assert str(path) in error
    assert error.count("\n") == 1
    assert b"nannounced" not in world.stored_bytes()


def found(world, word, *flags, cwd=None):
    world.ingest()
    return bool(world.json("search", word, *flags, cwd=cwd))


def test_a_conversation_that_spans_two_isolated_groups_is_known_in_neither(world):
    world.config('isolate = ["~/clients/acme", "~/clients/globex"]')
    acme, globex = world.project("clients/acme"), world.project("clients/globex")
    world.claude(acme).turn("Plan the marimba")
    world.claude(acme).user("Copy the xylophone").edit(globex / "a.py").assistant("Copied.")
    assert found(world, "marimba", cwd=acme)
    assert [found(world, "xylophone", cwd=folder) for folder in (acme, globex, world.home)] == [False] * 3
    assert found(world, "xylophone", "--access", "private")


def test_a_conversation_without_a_folder_is_private_while_any_folder_is_restricted(world):
    world.write(
        ".claude/projects/x/1.jsonl", '{"type": "user", "message": {"content": "Tune the xylophone"}}\n'
    )
    assert found(world, "xylophone")
    world.config('private = ["~/personal"]')
    assert not found(world, "xylophone")
    assert found(world, "xylophone", "--access", "private")


def test_excluding_a_folder_later_hides_the_agents_memory_of_it(world):
    conversation = world.claude(world.project("personal/diary")).turn()
    world.write(conversation.path.parent / "memory/MEMORY.md", "The xylophone is tuned.")
    assert found(world, "xylophone")
    world.config('exclude = ["~/personal"]')
    assert not found(world, "xylophone", "--access", "private")


def test_a_private_successor_is_left_out_of_another_programs_row(world):
    world.note("nightjar", "---\nvisibility: private\n---\n")
    shelve(world, "clyde", [{"name": "quillon", "superseded_by": "nightjar"}])
    with in_process(world) as server:
        (row,) = server.resource("agents/clyde/memory")["known_entities"]
    assert row["name"] == "quillon"
    assert "superseded_by" not in row


def test_a_policy_that_cannot_be_understood_hides_its_rows(world):
    shelve(world, "clyde", [{"name": "quillon"}], visibility_policy="private")
    assert world.names() == []


def test_the_hook_says_nothing_if_making_a_project_private_fails_half_way(world, projects, monkeypatch):
    world.ingest()
    replace = os.replace

    def full_for_the_index(source, target):
        if str(target) == world.locations.index:
            raise OSError(errno.ENOSPC, "No space left on device")
        replace(source, target)

    monkeypatch.setattr(os, "replace", full_for_the_index)
    assert "No space" in world.run("edit", "night-jar", "--visibility", "private", status=1).stderr
    assert world.ask("What is night-jar?") == ""
