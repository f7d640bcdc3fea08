"""Bourdon 0.32.2, run as a black box on the same library."""

import json
import subprocess

import pytest

from tests.support.installation import DEVELOPMENT_PYTHON
from tests.support.library import in_process
from tests.support.real_agents import UNSHARE
from tests.support.world import CHECKOUT, OUTER_ENVIRONMENT

pytestmark = pytest.mark.integration


@pytest.fixture
def bourdon(world):
    venv, uv = CHECKOUT / ".venv/bourdon", DEVELOPMENT_PYTHON.with_name("uv")
    for command in (
        ["venv", "--allow-existing", "--python", DEVELOPMENT_PYTHON, venv],
        ["pip", "install", "--python", venv, "bourdon==0.32.2"],
    ):
        made = subprocess.run(
            [uv, "--quiet", *command], env=OUTER_ENVIRONMENT, capture_output=True, text=True, check=False
        )
        if made.returncode:
            pytest.skip(f"can't install bourdon: {made.stderr}")

    def run(*arguments, stdin=""):
        command = [*UNSHARE, venv / "bin/bourdon", *arguments]
        return subprocess.run(command, env=world.env, input=stdin, capture_output=True, text=True, check=True)

    return run


def test_each_recognises_what_the_other_wrote(world, bourdon):
    world.write("agent-brain/CLAUDE.md", "# Brain\n")
    world.write(
        "agent-brain/PROJECTS/osprey-relay/OVERVIEW.md",
        "# osprey-relay\n\nForwards webhooks to the queue.\n",
    )
    world.project(".claude/projects")
    bourdon("claude-code", "export")
    theirs = world.home / "agent-library/agents/claude-code.l5.yaml"
    before = theirs.read_bytes()

    world.claude(
        world.project("code/ledger-sync", readme="# ledger-sync\n\nReconciles Stripe payouts.")
    ).turn()
    world.codex(world.project("code/café-till", readme="# Till\n\nRings up orders: 注文.")).turn()
    world.run("export")
    with in_process(world) as server:
        server.commit("codex", entities=[{"name": "quillon", "summary": "Sharpens quills."}])
    assert theirs.read_bytes() == before
    assert "Forwards webhooks to the queue." in world.ask("What is osprey-relay?")

    for name, summary in (
        ("ledger-sync", "Reconciles Stripe"),
        ("café-till", "Rings up orders"),
        ("quillon", "Sharpens"),
    ):
        payload = json.dumps({"prompt": f"What is {name}?", "cwd": str(world.home), "session_id": name})
        answer = bourdon("claude-code", "hook", "user-prompt-submit", stdin=payload)
        assert (summary in answer.stdout, answer.stderr) == (True, "")
