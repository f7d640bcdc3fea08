"""Doctor's checks of one agent: are our entries in its settings, and do its hooks really run?"""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from byheart.agents.base import Agent, Check
from byheart.agents.settings_files import Edit, SettingsFile
from byheart.install import launching
from byheart.install.probing import HookLine, probe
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


def check_agent(agent: Agent, homes: list[str], locations: Locations) -> Iterator[Check]:
    """Check an agent's settings files, and run its hooks. Raises ``ByheartError`` at a file that can't be read."""
    commands = launching.commands(agent, locations)
    expected = {}  # by path, as two homes may lead to one file
    for home in homes:
        for edit in edits_of(agent, home, locations):
            expected[edit.path] = _ExpectedEdit(edit, home)
    uses_hooks = any(edit.events for edit, _ in expected.values())

    hook_lines: dict[str, HookLine] = {}  # by event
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
            shell = (edit.windows_shell or agent.windows_shell) if os.name == "nt" else ""
            for event, line in installed.items():
                hook_lines[event] = HookLine(line, shell, agent.appends_payload)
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


def _check_hooks_run(agent: Agent, hook_lines: dict[str, HookLine], locations: Locations) -> Check:
    runs = {event: probe(line, event, locations) for event, line in hook_lines.items()}
    failed_events = [event for event, run in runs.items() if run.failure]
    if failed_events:
        finding = f"the hook doesn't run at {', '.join(failed_events)}: {runs[failed_events[0]].failure}"
        return Check("problem", agent.name, finding, _RUN_SETUP)
    slowest = max(run.seconds for run in runs.values())
    return Check("ok", agent.name, f"{len(runs)} hooks ran, the slowest in {slowest * 1000:.0f} ms")
