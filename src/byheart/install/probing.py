"""Running one hook in the way that its agent does, with a payload that asks it only to answer."""

import json
import os
import shutil
import subprocess
import time
from typing import NamedTuple

from byheart import deadlines
from byheart.agents.base import CMD, GIT_BASH
from byheart.locations import Locations

_POWERSHELL_FLAGS = ("-NoProfile", "-NonInteractive", "-Command")


class HookLine(NamedTuple):
    """A hook's command, and how its agent starts it."""

    line: str
    windows_shell: str  # empty on other systems
    appends_payload: bool


class HookRun(NamedTuple):
    seconds: float = 0
    failure: str = ""


class _Start(NamedTuple):
    command: str | list[str]  # a line for the system's own shell, or a program and its arguments
    stdin: str


def probe(hook: HookLine, event: str, locations: Locations) -> HookRun:
    payload = {"hook_event_name": event, "cwd": os.getcwd(), "prompt": "doctor", "byheart_probe": True}
    start = _start(hook, json.dumps(payload), locations)
    started = time.perf_counter()
    try:
        result = subprocess.run(
            start.command,
            shell=isinstance(start.command, str),
            input=start.stdin.encode(),
            env=locations.environ | {"NO_COLOR": "1"},  # PowerShell colours its errors
            capture_output=True,
            timeout=deadlines.DOCTOR_PROBE,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return HookRun(failure="it didn't end")
    except OSError as error:
        return HookRun(failure=f"{start.command[0]} can't be started ({error.strerror})")
    if b'"byheart_probe":"ok"' in result.stdout:
        return HookRun(seconds=time.perf_counter() - started)
    errors = " ".join(result.stderr.decode("utf-8", "replace").split())
    return HookRun(failure=errors[-200:] or "it gave no answer")


def _start(hook: HookLine, payload: str, locations: Locations) -> _Start:
    if not hook.windows_shell and hook.appends_payload:
        return _Start(f"{hook.line} <<'PAYLOAD'\n{payload}\nPAYLOAD", "")
    if hook.windows_shell in ("", CMD):
        return _Start(hook.line, payload)
    if hook.windows_shell == GIT_BASH and (bash := _git_bash(locations)):
        return _Start([bash, "-c", hook.line], payload)

    powershell = [
        shutil.which("pwsh", path=locations.environ.get("PATH")) or "powershell",
        *_POWERSHELL_FLAGS,
    ]
    if hook.appends_payload:
        text = payload.replace("'", "''")
        return _Start([*powershell, f"'{text}' | & {{ $input | {hook.line} }}"], "")
    return _Start([*powershell, hook.line], payload)


def _git_bash(locations: Locations) -> str:
    """Find the bash that comes with git. The one on the PATH may be WSL's."""
    candidates = [locations.environ.get("CLAUDE_CODE_GIT_BASH_PATH", "")]
    git = shutil.which("git", path=locations.environ.get("PATH"))
    if git:
        candidates.append(os.path.join(os.path.dirname(os.path.dirname(git)), "bin", "bash.exe"))
    candidates.append(os.path.join(locations.environ.get("PROGRAMFILES", ""), "Git", "bin", "bash.exe"))
    return next((path for path in candidates if os.path.isabs(path) and os.path.isfile(path)), "")
