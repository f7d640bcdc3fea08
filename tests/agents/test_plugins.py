"""The examples of docs/plugins.md, as they stand there."""

import json
import re
import subprocess
import sys
import tomllib

import pytest

from byheart.agents.formats.hook_settings import our_hooks
from tests.support.world import CHECKOUT

PROJECT, PLUGIN, ASSISTANT = re.findall(
    r"(?s)```(?:toml|python)\n(.*?)```", (CHECKOUT / "docs/plugins.md").read_text()
)


def install(world, code):
    ((name, target),) = tomllib.loads(PROJECT)["project"]["entry-points"]["byheart.agents"].items()
    world.write("site/byheart_quill.py", code)
    world.write("site/byheart_quill-1.0.dist-info/METADATA", "Name: byheart-quill\nVersion: 1.0\n")
    world.write("site/byheart_quill-1.0.dist-info/entry_points.txt", f"[byheart.agents]\n{name} = {target}\n")
    world.env["PYTHONPATH"] = str(world.home / "site")
    rows = (
        {
            "role": role,
            "text": text,
            "cwd": str(world.project("code/tidepool")),
            "milliseconds": 1780000000000,
        }
        for role, text in (("user", "Chart the tides"), ("model", "They are charted."))
    )
    world.write(".quill/chats/one.jsonl", "\n".join(map(json.dumps, rows)))


def test_a_plugins_hook_answers_from_its_history(world):
    install(world, PLUGIN)
    world.spawn("setup", "--yes")
    (hook, *_) = our_hooks(json.loads((world.home / ".quill/settings.json").read_text()))
    payload = '{"hook_event_name": "UserPromptSubmit", "prompt": "What is tidepool?"}'
    reply = subprocess.check_output(hook.entry["command"], shell=True, input=payload, text=True)
    assert "Quill said" in reply and "They are charted." in reply
    world.spawn("doctor")


def test_a_plugin_gets_a_manifest(world):
    install(world, PLUGIN)
    world.spawn("export")
    assert (world.home / "agent-library/agents/quill.l5.yaml").exists()


def test_uninstall_removes_the_hooks_of_a_plugin_that_is_gone(world):
    install(world, PLUGIN)
    world.spawn("setup", "--yes")
    assert (world.home / ".quill/settings.json").exists()
    del world.env["PYTHONPATH"]
    world.spawn("uninstall", "--yes")
    assert not (world.home / ".quill/settings.json").exists()


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        pytest.param("import nothing_such", "nothing_such", id="can't be imported"),
        pytest.param(PLUGIN.replace('"cwd"', '"folder"'), "KeyError", id="fails to read"),
        pytest.param(PLUGIN.replace("glob.glob", "glob.nope"), "nope", id="fails to list"),
        pytest.param(
            PLUGIN.replace('row["milliseconds"]', '"2026-01-01"'), "Expected `int`", id="wrong type"
        ),
        pytest.param(f"{PLUGIN}    hook_file = None", "not callable", id="can't be wired"),
    ],
)
def test_a_broken_plugin_is_reported_and_skipped(world, code, cause):
    world.claude(world.project("code/ledger-sync")).turn()
    install(world, code)
    world.spawn("ingest")
    assert cause in world.spawn("doctor", status=1).stdout
    assert [entity["name"] for entity in world.spawn_json("list")] == ["ledger-sync"]


def test_a_home_made_assistant(world):
    subprocess.run([sys.executable, "-c", ASSISTANT], check=True)
    world.ingest()
    assert "Books the marina's moorings." in world.ask("What is Harbourlight?")
