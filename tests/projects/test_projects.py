import shutil

import pytest

from byheart.privacy.forgotten import NOTHING_FORGOTTEN
from byheart.projects.git import remote_identity

REMOTE = "git@example.com:acme/ledger-sync.git"


def test_checkout_subfolder_worktree_and_second_clone_are_one_project(world):
    main = world.project("code/ledger-sync", remote=REMOTE)
    worktree = world.home / "elsewhere/hotfix"
    world.git(main, "worktree", "add", worktree)
    clone = world.project("other/books", remote="https://example.com/Acme/ledger-sync")
    local_clone = world.home / "other/copy"
    world.git(world.home, "clone", main, local_clone)
    for folder in (main, world.project("code/ledger-sync/src/deep"), worktree, clone, clone, local_clone):
        world.claude(folder).turn()
    (entity,) = world.entities()
    assert (entity["name"], entity["path"], sorted(entity["aliases"])) == (
        "ledger-sync",
        str(main),
        ["books", "copy"],
    )
    for folder in (worktree, clone, local_clone, main):
        shutil.rmtree(folder)
        assert world.names() == ["ledger-sync"]
    assert "(the folder is gone)" in world.card("ledger-sync")


def test_folders_that_were_gone_before_the_first_import_are_still_one_project(world):
    root = "/Users/dev/projects/ledger-sync"
    world.claude(f"{root}/.claude/worktrees/12/build/scratch", branch="worktree-12").turn()
    world.claude(f"{root}/core", branch="main").turn()
    world.claude(f"{root}-fix-login", branch="fix/login").turn()
    world.claude("/Users/dev/.codex/worktrees/ab12/ledger-sync", branch="x").turn()
    world.codex(f"{root}/platforms/web", remote=REMOTE).turn()
    world.codex("/Users/dev/other/second", remote=REMOTE).turn()
    world.codex("/private/tmp/review", remote=REMOTE, days_ago=-0.001).turn(
        "Review the branch", "Reviewed in temp."
    )
    assert [(each["name"], each["path"]) for each in world.entities()] == [("ledger-sync", root)]
    assert "Reviewed in temp." in world.card("ledger-sync")


def test_a_deleted_worktree_that_git_still_lists_joins_its_repository(world):
    main = world.project("code/app", git=True)
    world.git(main, "worktree", "add", world.home / "elsewhere/hotfix")
    shutil.rmtree(world.home / "elsewhere")
    world.claude(main).turn()
    world.claude(world.home / "elsewhere/hotfix").turn()
    assert world.names() == ["app"]


@pytest.mark.parametrize("git", [True, False])
def test_unrelated_folders_of_one_name_are_two_projects(world, git):
    folders = [world.project(f"{owner}/api", git=git) for owner in ("acme", "globex")]
    for folder in folders:
        world.claude(folder).turn()
    assert sorted(entity["path"] for entity in world.entities()) == list(map(str, folders))


def test_projects_made_from_one_template_stay_apart(world):
    for name in ("shop", "blog"):
        folder = world.project(f"code/{name}", remote=f"https://example.com/me/{name}")
        world.codex(folder, remote="https://example.com/them/starter").turn()
    assert world.names() == ["blog", "shop"]


def test_a_shelf_or_a_home_in_git_does_not_swallow_its_projects(world):
    world.git(world.home, "init")
    for path in ("", "code", "code/one", "code/two", "code/two/docs"):
        world.claude(world.project(path), branch="main").turn()
    assert world.names() == ["one", "two"]


def test_a_repository_inside_another_is_its_own_project(world):
    world.claude(world.project("code/outer", git=True)).turn()
    world.claude(world.project("code/outer/vendor/inner", remote=REMOTE)).turn()
    assert world.names() == ["inner", "outer"]


def test_what_is_no_project(world):
    outside = world.folder / "outside"
    outside.mkdir()
    world.git(outside, "init")
    world.env["TMPDIR"] = str(world.folder)
    for folder in (
        *(
            world.home,
            world.project("Downloads"),
            world.project("Desktop"),
            world.project(".codex/memories"),
            outside,
        ),
        *(
            "/",
            "/tmp/x",
            "/var/folders/ab/T/x",
            "/Users/other",
            "C:\\Users\\dev",
            "C:\\Users\\dev\\AppData\\Local\\Temp\\x",
        ),
        *("/Users/test/project", "", "relative"),
    ):
        world.claude(folder or "-").turn().title("continue")
    world.claude("/srv/daemons/patrol", branch="main").command("poll")
    world.claude(world.project("Downloads/unzipped-thing")).turn()
    world.claude("C:\\Users\\dev\\code\\WinApp").turn()
    assert world.names() == ["WinApp", "unzipped-thing"]


def test_work_begun_at_home_goes_to_the_project_that_it_moved_to(world):
    talk = world.claude(world.home).user("Go and fix the importer")
    talk.cwd = str(world.project("code/app"))
    talk.assistant("Fixed it there.")
    assert "Fixed it there." in world.card("app")


def test_aliases_come_from_the_remote_the_package_the_readme_and_earlier_names(world):
    folder = world.project(
        "code/Café_Noir",
        readme="# ☕ Black Coffee\n\nAn ordering site for a shop.",
        remote="git@example.com:me/cn-web.git",
    )
    world.write(folder / "package.json", '{"name": "@me/espresso"}')
    world.claude(folder).turn()
    world.ingest()
    world.write(folder / "package.json", '{"name": "ristretto"}')
    (entity,) = world.entities()
    assert entity["name"] == "Café_Noir"
    assert sorted(entity["aliases"]) == ["Black Coffee", "cn-web", "espresso", "ristretto"]


def test_a_renamed_folder_keeps_its_history_and_its_old_name(world):
    old = world.project("code/daisy", git=True)
    world.claude(old, days_ago=3).turn()
    world.ingest()
    world.claude(old.rename(old.with_name("marguerite"))).turn()
    assert [(each["name"], each["aliases"]) for each in world.entities()] == [("marguerite", ["daisy"])]


def test_status_and_validity(world):
    world.claude(world.project("code/fresh"), days_ago=2).turn()
    world.claude(world.project("code/resting"), days_ago=400).turn()
    old = world.claude(world.home / "code/deleted", days_ago=400).turn()
    entities = {entity["name"]: entity for entity in world.entities()}
    assert {name: each["status"] for name, each in entities.items()} == {
        "fresh": "active",
        "resting": "dormant",
        "deleted": "archived",
    }
    assert (
        entities["deleted"]["valid_from"]
        == entities["deleted"]["valid_to"]
        == f"{old.time.astimezone():%Y-%m-%d}"
    )
    assert "valid_to" not in entities["resting"]


@pytest.mark.parametrize(
    "url",
    [
        "git@Example.com:acme/app.git",
        "https://user:pw@example.com/acme/app/",
        "ssh://git@example.com:2222/acme/app.git",
        "https://example.com/acme/app?x=1",
    ],
)
def test_every_form_of_a_remote_is_one(url):
    assert remote_identity(url, NOTHING_FORGOTTEN) == "example.com/acme/app"


def test_a_real_history(world, shared_data):
    world.copy_home(shared_data / "transcripts" / "home")
    assert world.ingest().problems == []
    (entity,) = world.entities()
    assert (entity["name"], entity["path"]) == ("irrlicht", "/Users/dev/projects/irrlicht")
    assert sorted(entity["agents"]) == ["claude-code", "codex"]
    assert "menu-bar app" in entity["summary"]
    said = [text for kind, text in world.messages() if kind == "user"]
    assert len(said) > 200
    assert not [text for text in said if text.startswith(("<", "# AGENTS", "[Request", "Base directory"))]
