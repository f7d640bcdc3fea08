import pytest

from tests.support.rules import Repo
from tests.support.world import CHECKOUT

pytestmark = pytest.mark.integration
GIT = CHECKOUT / "tests/integration/git/bin/git"


def test_each_branch_in_a_reftable_has_its_name_and_its_task(world, monkeypatch):
    if not GIT.exists():
        pytest.skip("needs git 2.45 or later in tests/integration/git; see .ci/run")
    (world.project("bin") / "git").symlink_to(GIT)
    world.env["PATH"] = f"{world.home / 'bin'}:{world.env['PATH']}"
    monkeypatch.setenv("PATH", world.env["PATH"])
    repo = Repo(world)
    world.git(repo.folder, "refs", "migrate", "--ref-format=reftable")
    assert ".invalid" in (repo.folder / ".git/HEAD").read_text()
    world.claude(repo.folder).turn()
    world.ingest()

    rule = repo.add("Tests pass.", "--verify", "true")
    world.git(repo.folder, "checkout", "-b", "refunds")
    repo.run("task", "start")
    repo.run("task", "verify")
    assert repo.contracts() == {rule: "met"}
    assert "branch refunds" in repo.run("context")

    world.git(repo.folder, "checkout", "-b", "fees")
    repo.run("task", "start")
    assert repo.contracts() == {rule: "open"}
