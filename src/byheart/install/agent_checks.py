"""Doctor's checks of one agent: are our entries in its settings, and do its hooks really run?"""

import json
import os
import re
import subprocess
import time
from collections.abc import Iterator
from typing import NamedTuple

from byheart import deadlines
from byheart.agents.base import Agent, Check
from byheart.agents.settings_files import Edit, SettingsFile
from byheart.install import launching
from byheart.install.wiring import edits_of
from byheart.locations import Locations

_RUN_SETUP = "Run byheart setup."
# An earlier release set none of these events, and the other hooks work without them.
_AFTER_A_TOOL = ("posttooluse", "aftertool")
_JSON_COMMAND = r'"command":\s*("(?:[^"\\]|\\.)*")'
_BOURDON = r"""(?i)(?:^|[\s/\\"'])bourdon(?:[.-][\w.-]+)?(?:["'\s]|$)"""


class _ExpectedEdit(NamedTuple):
    edit: Edit
    home: str


class _HookRun(NamedTuple):
    seconds: float = 0
    failure: str = ""


def check_agent(agent: Agent, homes: list[str], locations: Locations) -> Iterator[Check]:
    """Check an agent's settings files, and run its hooks. Raises ``ByheartError`` at a file that can't be read."""
    commands = launching.commands(agent, locations)
    expected = {}  # by path, as two homes may lead to one file
    for home in homes:
        for edit in edits_of(agent, home, locations):
            expected[edit.path] = _ExpectedEdit(edit, home)
    uses_hooks = any(edit.events for edit, _ in expected.values())

    hook_lines: dict[str, str] = {}  # by event
    hooked_homes = []
    for edit, home in expected.values():
        file = SettingsFile(edit.path)
        installed = file.through(edit.installed)
        fault = _settings_fault(agent, edit, file, installed, commands.hook)
        if fault:
            yield fault
        elif not uses_hooks:
            yield Check("ok", agent.name, f"{edit.what} is in {edit.path}")
        if installed:
            hook_lines |= installed
            hooked_homes.append(home)
            yield from _check_for_bourdon(agent, file)

    if hook_lines:
        yield _check_hooks_run(agent, hook_lines, locations)
    for home in dict.fromkeys(hooked_homes):
        yield from agent.check(home)


def _settings_fault(
    agent: Agent, edit: Edit, file: SettingsFile, installed: dict[str, str], our_hook: str
) -> Check | None:
    missing = [event for event in edit.events if event not in installed]
    if missing and all(event.lower().startswith(_AFTER_A_TOOL) for event in missing):
        finding = f"setup would add {', '.join(missing)} to {edit.path}, to give the fix when a command fails as before"
        return Check("warning", agent.name, finding, _RUN_SETUP)
    if missing:
        finding = f"hooks are missing from {edit.path}"
        if installed:
            finding += f": {', '.join(missing)}"
        return Check("problem", agent.name, finding, _RUN_SETUP)
    # A hook with another command is judged by running it.
    if file.lacks(edit) and all(line == our_hook for line in installed.values()):
        state = "is incomplete or of another installation in" if file.has(edit) else "is missing from"
        return Check("warning", agent.name, f"what setup adds ({edit.what}) {state} {edit.path}", _RUN_SETUP)
    return None


def _check_for_bourdon(agent: Agent, file: SettingsFile) -> Iterator[Check]:
    _, _, from_hooks_on = file.text.partition('"hooks"')
    hooks_section, _, _ = from_hooks_on.partition('"mcpServers"')
    hook_commands = " ".join(re.findall(_JSON_COMMAND, hooks_section))
    if re.search(_BOURDON, hook_commands):
        yield Check(
            "warning",
            agent.name,
            "the hooks of both Bourdon and byheart are installed, so a prompt may get two answers",
            f"Remove Bourdon's from {file.path}, unless you want both. The library stays shared.",
        )


def _check_hooks_run(agent: Agent, hook_lines: dict[str, str], locations: Locations) -> Check:
    runs = {event: _run_hook(agent, line, event, locations) for event, line in hook_lines.items()}
    failed_events = [event for event, run in runs.items() if run.failure]
    if failed_events:
        finding = f"the hook doesn't run at {', '.join(failed_events)}: {runs[failed_events[0]].failure}"
        return Check("problem", agent.name, finding, _RUN_SETUP)
    slowest = max(run.seconds for run in runs.values())
    return Check("ok", agent.name, f"{len(runs)} hooks ran, the slowest in {slowest * 1000:.0f} ms")


def _run_hook(agent: Agent, command: str, event: str, locations: Locations) -> _HookRun:
    """Run a hook as the agent would, with a payload that asks it only to answer."""
    payload = {"hook_event_name": event, "cwd": os.getcwd(), "prompt": "doctor", "byheart_probe": True}
    given = json.dumps(payload)
    if agent.appends_payload and os.name != "nt":
        command, given = f"{command} <<'PAYLOAD'\n{given}\nPAYLOAD", ""
    started = time.perf_counter()
    try:
        result = subprocess.run(
            command,
            shell=True,
            input=given.encode(),
            env=locations.environ,
            capture_output=True,
            timeout=deadlines.DOCTOR_PROBE,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return _HookRun(failure="it didn't end")
    if b'"byheart_probe":"ok"' in result.stdout:
        return _HookRun(seconds=time.perf_counter() - started)
    errors = " ".join(result.stderr.decode("utf-8", "replace").split())
    return _HookRun(failure=errors[-200:] or "it gave no answer")
