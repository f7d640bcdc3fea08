"""Reading .git, on repositories that git itself has made."""

import os
import shutil
import subprocess

import pytest

from byheart import folders
from byheart.git_files import checkout_at, linked_git_dir
from byheart.locations import digest
from byheart.rules.places import repository_at

REMOTE = "git@example.com:acme/app.git"


@pytest.fixture
def main(world):
    return world.project("code/app", remote=REMOTE)


def add_worktree(world, repository, path="elsewhere/hotfix"):
    world.git(repository, "worktree", "add", world.home / path)
    return world.home / path


def add_submodule(world, repository):
    library = world.project("code/library", git=True)
    world.git(repository, "-c", "protocol.file.allow=always", "submodule", "add", library, "vendor/library")
    return repository / "vendor/library"


def state_name(world, folder):
    return os.path.basename(repository_at(str(folder), world.locations).state)


def test_a_clone(world, main):
    checkout = checkout_at(str(main))
    assert (checkout.main_folder, checkout.branch(), checkout.remote_url()) == (str(main), "main", REMOTE)
    assert checkout_at(str(main.parent)) is None
    assert linked_git_dir(str(main)) == ""
    assert state_name(world, main / "src") == digest(f"{main}/.git")


@pytest.mark.parametrize(
    "pointer", ["gitdir: {main}/.git/worktrees/hotfix\n", "gitdir: ../../code/app/.git/worktrees/hotfix\r\n"]
)
def test_a_worktree_has_its_own_branch_and_shares_the_rest(world, main, pointer):
    worktree = add_worktree(world, main)
    (worktree / ".git").write_bytes(pointer.format(main=main).encode())
    checkout = checkout_at(str(worktree))
    assert (checkout.main_folder, checkout.branch(), checkout.remote_url()) == (str(main), "hotfix", REMOTE)
    assert checkout_at(str(main)).worktrees() == [str(worktree)]
    assert state_name(world, worktree) == digest(f"{main}/.git")


@pytest.mark.parametrize(
    ("bare", "stands_for"), [("srv/app/.bare", "srv/app"), ("srv/app.git", "srv/app.git")]
)
def test_a_worktree_of_a_bare_repository(world, main, bare, stands_for):
    world.git(world.home, "clone", "--bare", main, bare)
    worktree = add_worktree(world, world.home / bare)
    assert checkout_at(str(worktree)).main_folder == str(world.home / stands_for)
    assert folders.inside(linked_git_dir(str(worktree)), str(world.home / stands_for))
    assert state_name(world, worktree) == digest(str(world.home / bare))


def test_a_submodule_is_a_repository_of_its_own(world, main):
    submodule = add_submodule(world, main)
    checkout = checkout_at(str(submodule))
    assert (checkout.main_folder, checkout.remote_url()) == (str(submodule), str(world.home / "code/library"))
    assert repository_at(str(submodule), world.locations).is_submodule
    assert state_name(world, submodule) == digest(f"{main}/.git/modules/vendor/library")


def test_a_worktree_still_names_a_main_checkout_that_was_deleted(world, main):
    worktree = add_worktree(world, main)
    shutil.rmtree(main)
    checkout = checkout_at(str(worktree))
    assert (checkout.main_folder, checkout.branch(), checkout.remote_url()) == (str(main), "", "")
    assert state_name(world, worktree) == digest(f"{main}/.git/worktrees/hotfix")


def test_a_worktree_made_after_the_last_refresh_is_in_its_project(world, main):
    world.claude(main).turn()
    world.ingest()
    worktree = add_worktree(world, main)
    submodule = add_submodule(world, worktree)
    nested_clone = world.project(worktree / "scratch", git=True)
    for folder in (worktree / "src", submodule, nested_clone):
        assert world.view(folder).here.name == "app"


def test_the_branch_during_a_rebase_and_when_detached(world, main):
    repository = repository_at(str(main), world.locations)
    world.git(main, "checkout", "-b", "fix/login")
    assert repository.branched_from("fix/login") == "main"
    world.commit(main, "Second")
    with pytest.raises(subprocess.CalledProcessError):
        world.git(main, "rebase", "--exec", "false", "main")
    assert (checkout_at(str(main)).branch(), repository.branch()) == ("", "fix/login")
    world.git(main, "rebase", "--abort")
    world.git(main, "checkout", "--detach")
    assert repository.branch() == "HEAD"
    world.git(main, "checkout", "main")
    assert repository.branched_from("main") == ""


def test_origin_is_preferred_and_a_relative_remote_starts_at_the_checkout(world):
    folder = world.project("code/app", git=True)
    world.git(folder, "remote", "add", "backup", "../backup")
    assert folders.normal(checkout_at(str(folder)).remote_url()) == str(world.home / "code/backup")
    world.git(folder, "remote", "add", "origin", REMOTE)
    assert checkout_at(str(folder)).remote_url() == REMOTE


@pytest.mark.parametrize("content", [b"", b"\0" * 40, b"\xff\xfe junk", b"gitdir: /nowhere", "a pipe"])
def test_a_damaged_pointer_is_a_checkout_that_says_nothing(world, content):
    folder = world.project("code/app")
    if content == "a pipe":
        os.mkfifo(folder / ".git")
    else:
        world.write(folder / ".git", content)
    checkout = checkout_at(str(folder))
    assert (checkout.main_folder, checkout.remote_url(), checkout.worktrees()) == (str(folder), "", [])
    assert repository_at(str(folder), world.locations).branch() == "HEAD"
