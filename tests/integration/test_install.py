"""Each way of installing, into a path with a space, and used from another folder."""

import json
import shutil
import subprocess

import pytest

from byheart import deadlines
from tests.support.installation import DEVELOPMENT_PYTHON, INDEX, NEVER
from tests.support.world import CHECKOUT, World

pytestmark = pytest.mark.integration

UV = DEVELOPMENT_PYTHON.with_name("uv")


@pytest.fixture
def user(tmp_path):
    scratch = World(tmp_path / "a user's disk")
    scratch.claude(scratch.project("code/ledger-sync", readme="Reconciles Stripe payouts.")).turn()
    tools = scratch.project("tools")
    (tools / "python3").symlink_to(DEVELOPMENT_PYTHON.resolve())
    scratch.env["PATH"] = f"{tools}:{scratch.env['PATH']}"
    yield scratch
    scratch.settle()


@pytest.fixture
def clone(user):
    listed = user.git(
        CHECKOUT, "-c", "safe.directory=*", "ls-files", "--cached", "--others", "--exclude-standard"
    ).splitlines()
    folder = user.folder / "clone"
    for name in listed:
        if (CHECKOUT / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, folder / name)
    return user.project(folder, git=True)


def run(user, *command):
    result = subprocess.run(
        command,
        cwd=user.home,
        env=user.env | INDEX,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def raise_deadlines(user):
    """In the installed copy, which is none of the tests' making."""
    raised = "".join(f"{name} = {NEVER}\n" for name in filter(str.isupper, dir(deadlines)))
    installed = list(user.home.rglob("site-packages/byheart/deadlines.py"))
    assert installed
    for path in installed:
        path.unlink()  # it may be a link into the installer's cache
        path.write_text(raised)


def assert_the_hook_works(user):
    raise_deadlines(user)
    hooks = json.loads((user.home / ".claude/settings.json").read_text())["hooks"]

    def fire(event):
        payload = json.dumps({"hook_event_name": event, "prompt": "What is ledger-sync?"})
        command = hooks[event][0]["hooks"][0]["command"]
        return subprocess.run(
            command, shell=True, input=payload, env=user.env, capture_output=True, text=True, check=True
        ).stdout

    user.claude(user.home / "code/ledger-sync").turn("Add currencies", "Euros work now.")
    fire("Stop")
    user.settle()
    assert "Euros work now." in fire("UserPromptSubmit")


@pytest.mark.parametrize("installer", ["venv", "uv", "pipx"])
def test_the_install_script(user, clone, installer):
    tools = user.home / "tools"
    if installer == "uv":
        (tools / "uv").symlink_to(UV)
    elif installer == "pipx":
        (tools / "pipx").symlink_to(DEVELOPMENT_PYTHON.with_name("pipx"))
    assert "What do you know about ledger-sync?" in run(user, clone / "scripts/install", "--yes")
    assert "wired already" in run(user, clone / "scripts/install", "--yes")
    assert user.git(clone, "status", "--porcelain", "--ignored") == ""
    shutil.rmtree(clone)
    assert "Stripe" in run(user, user.home / ".local/bin/byheart", "list")
    assert_the_hook_works(user)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_pip(user, clone, source):
    if source == "wheel":
        run(user, UV, "build", "--python", DEVELOPMENT_PYTHON, "--out-dir", "dist", clone)
    requirement = next(user.home.glob("dist/*.whl")) if source == "wheel" else f"git+{clone.as_uri()}"
    run(user, "python3", "-m", "venv", "--without-pip", "env")
    run(user, DEVELOPMENT_PYTHON, "-m", "pip", "--python", "env/bin/python", "install", requirement)
    run(user, "env/bin/byheart", "setup", "--yes")
    assert_the_hook_works(user)
