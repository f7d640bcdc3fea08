"""Worktrees and mounts that were gone before the first import."""

import pytest

from tests.agents import edits
from tests.agents.samples import ANSWERED


@pytest.fixture
def repository(world):
    folder = world.project("code/api", readme="Serves the tide tables.")
    for name in ("index", "routes", "db", "auth", "log"):
        world.write(folder / f"src/{name}.ts", "")
    world.project("code/api", git=True)
    world.commit(folder, "Round the heights to centimetres")
    world.claude(folder, days_ago=900).turn()
    return folder


def lost(world, path, *files, branch="main"):
    folder = world.home / path
    talk = world.claude(folder).user("Work on it", gitBranch=branch)
    for file in files:
        talk.edit(folder / file)
    return talk


@pytest.mark.parametrize("edit", edits.WRITERS)
def test_a_worktree_that_shares_a_file_is_its_repositorys(world, repository, edit):
    folder = world.project("trees/api/oslo")
    edit(world, folder, [f"{folder}/README.md"])
    folder.rmdir()
    world.ingest()
    assert ANSWERED[0] in world.run("handoff", "api").stdout or edit is edits.cursor
    assert world.names() == ["api"]


@pytest.mark.parametrize(
    ("path", "file"),
    [
        ("conductor/workspaces/api/oslo", "new.md"),
        ("worktrees/api/feature/charts", "README.md"),
        (".some-tool/worktrees/api/lima", "README.md"),
        ("tool/workspaces/api/lima", "src/db.ts"),
    ],
)
def test_layouts(world, repository, path, file):
    lost(world, path, file)
    assert world.names() == ["api"]


def test_a_namesake_from_the_same_template_stays_apart(world, repository):
    lost(world, "clients/acme/api", "README.md", "src/index.ts", "src/routes.ts", "src/invoices.ts")
    assert world.names() == ["api", "api"]


def test_a_namesake_that_made_one_of_its_commits_is_a_copy(world, repository):
    subject = "Round the heights to centimetres"
    lost(world, "old/api").command(f"git commit -m '{subject}'", f"[main 1a2b3c4] {subject}")
    assert world.names() == ["api"]


def test_the_name_alone_is_not_enough(world, repository):
    lost(world, "worktrees/api/oslo", "billing.py")
    assert sorted(world.names()) == ["api", "oslo"]


def test_worktrees_without_their_repository_are_one_project_of_its_name(world):
    lost(world, "worktrees/ferry/oslo", "src/fares.py")
    lost(world, "worktrees/ferry/lima", "src/fares.py", "src/routes.py")
    lost(world, "worktrees/ferry/quito")
    assert world.names() == ["ferry"]


def test_projects_side_by_side_in_a_workspace_stay_apart(world):
    lost(world, "workspaces/acme/ferry", "README.md")
    lost(world, "workspaces/acme/harbour", "README.md")
    assert sorted(world.names()) == ["ferry", "harbour"]


@pytest.mark.parametrize(("has_container", "count"), [(True, 1), (False, 2)])
def test_a_dev_containers_path(world, repository, has_container, count):
    if has_container:
        world.write(repository / ".devcontainer/devcontainer.json", "{}")
    world.claude("/workspaces/api").turn()
    assert world.names() == ["api"] * count


def test_a_private_repositorys_lost_worktree_is_private(world, repository):
    lost(world, "worktrees/api/oslo", "README.md").assistant("The walrus job runs at midnight.")
    world.config('private = ["~/code/api"]')
    world.ingest()
    assert "walrus" not in world.ask("When did we say the walrus job runs?")
