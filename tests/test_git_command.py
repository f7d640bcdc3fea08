"""A question put to git starts no program, fetches nothing, and is about the folder that was named."""

import os
import shutil

import pytest

from byheart.git_command import Git, GitError
from byheart.git_files import checkout_at
from byheart.privacy.forgotten import NOTHING_FORGOTTEN
from byheart.projects.git import recent_commits
from byheart.rules import git


@pytest.fixture
def app(world):
    return world.project("code/app", readme="Hello\n", git=True)


@pytest.fixture
def program(world):
    """It copies its input, and leaves the file ``ran`` in the home."""
    path = world.write("program", f"#!/bin/sh\ntouch {world.home}/ran\ncat\n")
    path.chmod(0o700)
    return path


def has_run(world):
    return (world.home / "ran").exists()


def subjects(folder):
    return [commit.subject for commit in recent_commits(checkout_at(str(folder)), 5, NOTHING_FORGOTTEN)]


def filter_readme(world, folder, command, *scope, name="own"):
    """Give the README a filter, and a time that makes git look at its content."""
    world.write(f"{checkout_at(str(folder)).git_dir}/info/attributes", f"README.md filter={name}\n")
    world.git(folder, "config", *scope, f"filter.{name}.clean", command)
    world.git(folder, "config", *scope, f"filter.{name}.required", "true")
    os.utime(folder / "README.md", (1, 1))


def test_a_repositorys_monitor_and_filter_are_not_run(world, app, program):
    filter_readme(world, app, program)
    world.git(app, "config", "core.fsmonitor", program)
    index = (app / ".git/index").read_bytes()
    assert git.dirty(str(app)) == []
    assert git.changed_since(str(app), 10**9) == ["README.md"]
    assert not has_run(world)
    assert (app / ".git/index").read_bytes() == index
    world.git(app, "status")
    assert has_run(world)


def test_a_submodules_filter_is_not_run_and_its_changes_are_seen(world, app, program):
    library = world.project("code/library", readme="Library\n", git=True)
    world.git(app, "-c", "protocol.file.allow=always", "submodule", "add", library, "library")
    world.commit(app, "Add the library")
    filter_readme(world, app / "library", program)
    assert git.dirty(str(app)) == []
    world.write(app / "library/new.txt", "")
    assert git.dirty(str(app)) == ["library"]
    assert not has_run(world)
    world.git(app, "status")
    assert has_run(world)


def test_a_filter_that_cannot_be_switched_off_is_refused(world, app, program):
    filter_readme(world, app, program, name="a=b")
    with pytest.raises(GitError, match="can't be switched off"):
        git.dirty(str(app))
    assert not has_run(world)


def test_the_users_own_filter_still_says_what_is_unchanged(world, app):
    world.write(app / "README.md", "Jello\n")
    filter_readme(world, app, "tr J H", "--global")
    assert git.dirty(str(app)) == []


def test_committing_a_filtered_file_leaves_the_fingerprint(world, app):
    before = git.tree_state(str(app))
    filter_readme(world, app, "tr a-z A-Z")
    world.write(app / "README.md", "Something else\n")
    changed = git.tree_state(str(app))
    world.commit(app, "Change it")
    assert before != changed == git.tree_state(str(app))


def test_a_signature_is_not_checked(world, app, program):
    commit = world.git(app, "cat-file", "commit", "HEAD")
    signature = "\ngpgsig -----BEGIN PGP SIGNATURE-----\n -----END PGP SIGNATURE-----\n\n"
    signed = world.write("signed", commit.replace("\n\n", signature))
    world.git(app, "update-ref", "HEAD", world.git(app, "hash-object", "-w", "-t", "commit", signed).strip())
    world.git(app, "config", "gpg.program", program)
    world.git(app, "config", "log.showSignature", "true")
    assert subjects(app) == ["Start app"]
    assert not has_run(world)
    world.git(app, "log")
    assert has_run(world)


def test_a_partial_clone_is_not_filled_in(world, app):
    (app / "README.md").rename(app / "NOTES.md")
    world.write(app / "NOTES.md", "Other words\n")
    world.commit(app, "Replace it")
    world.git(app, "config", "uploadpack.allowFilter", "true")
    world.git(world.home, "clone", "--filter=blob:none", f"file://{app}", "partial")
    partial = str(world.home / "partial")
    assert git.changed_since(partial, 10**9) == ["NOTES.md", "README.md"]
    assert git.last_committed_text(partial, "README.md") == ""
    assert git.last_committed_text(str(app), "README.md") == "Hello\n"


def test_a_git_hooks_variables_do_not_lead_to_its_repository(world, app, program, monkeypatch):
    other = world.project("code/other", readme="Other\n", git=True)
    world.write(app / "new.txt", "")
    fingerprint = git.tree_state(str(app))
    inherited = {
        "GIT_DIR": other / ".git",
        "GIT_COMMON_DIR": other / ".git",
        "GIT_WORK_TREE": other,
        "GIT_INDEX_FILE": other / ".git/index",
        "GIT_CONFIG_PARAMETERS": f"'core.fsmonitor={program}'",
    }
    for name, value in inherited.items():
        monkeypatch.setenv(name, str(value))
    assert git.dirty(str(app)) == ["new.txt"]
    assert git.tree_state(str(app)) == fingerprint
    assert subjects(app) == ["Start app"]
    assert not has_run(world)


def test_a_repository_cannot_name_another_folder_as_its_own(world, app):
    world.git(app, "config", "core.worktree", world.write("private/diary.txt", "").parent)
    assert git.files(str(app)) == {"README.md"}


def test_a_broken_repository_is_not_taken_for_the_one_around_it(world, app):
    (app / "inner/.git").mkdir(parents=True)
    with pytest.raises(GitError, match="not a git repository"):
        git.dirty(str(app / "inner"))


def test_another_users_work_tree_needs_safe_directory(world, app, monkeypatch):
    # Only root could give the folder away, so git is told to treat it as another's.
    wrapper = f'#!/bin/sh\nGIT_TEST_ASSUME_DIFFERENT_OWNER=1 exec {shutil.which("git")} "$@"\n'
    world.write("bin/git", wrapper).chmod(0o700)
    monkeypatch.setenv("PATH", str(world.home / "bin"), prepend=os.pathsep)
    assert subjects(app) == ["Start app"]
    with pytest.raises(GitError, match=r"safe\.directory"):
        git.dirty(str(app))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(world.write("settings", f"[safe]\ndirectory = {app}\n")))
    assert git.dirty(str(app)) == []


def test_only_a_call_with_the_network_reaches_a_remote_and_uses_the_ssh_settings(world, app):
    # In place of ssh, it runs the remote's command here.
    ssh = world.write("ssh", '#!/bin/sh\nfor last; do :; done\nexec sh -c "$last"\n')
    ssh.chmod(0o700)
    environ = world.env | {"GIT_SSH_COMMAND": str(ssh)}
    url = f"host.invalid:{app}"
    remote = Git(str(world.home), timeout=600, environ=environ, network=True)
    assert b"refs/heads/main" in remote.run("ls-remote", url)
    with pytest.raises(GitError, match="not allowed"):
        Git(str(world.home), timeout=600, environ=environ).run("ls-remote", url)


def test_a_remotes_own_hooks_still_guard_it(world, app):
    world.git(world.home, "init", "--bare", "shared.git")
    world.write("shared.git/hooks/pre-receive", "#!/bin/sh\necho Closed today >&2\nexit 1\n").chmod(0o700)
    with pytest.raises(GitError, match="Closed today"):
        Git(str(app), timeout=600, network=True).run("push", str(world.home / "shared.git"), "main")


def test_without_git_a_project_has_no_commits_and_the_rules_say_why(world, app, monkeypatch):
    monkeypatch.setenv("PATH", str(world.home))
    assert subjects(app) == []
    with pytest.raises(GitError, match="Check that git is installed"):
        git.dirty(str(app))
