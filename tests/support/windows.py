"""byheart installed on Windows Python, under Wine, for a user whose name needs quoting in every shell.

Windows' PowerShell doesn't start under Wine. Linux's reads the commands instead: it gets a drive C on which the
installation's python.exe is a script that hands over to Wine. bash finds the same script by a relative path.
"""

import json
import shlex
import shutil
import subprocess

import pytest

from tests.support.installation import CHECKOUT, DEVELOPMENT_PYTHON, INDEX, NEVER, PATIENCE

WINDOWS_PYTHON = CHECKOUT / "tests/integration/windows-python/python.exe"
POWERSHELL = CHECKOUT / "tests/integration/powershell/bin/pwsh"
USER = "Zoë O'Neil (work)"
PROFILE = f"C:\\users\\{USER}"
PYTHON = f"{PROFILE}\\venv\\Scripts\\python.exe"


def powershell_or_skip():
    if not POWERSHELL.exists():
        pytest.skip("needs PowerShell in tests/integration/powershell")
    return str(POWERSHELL)


class Windows:
    def __init__(self, folder):
        if not (shutil.which("wine", path="/usr/bin") and WINDOWS_PYTHON.exists()):
            pytest.skip("needs wine, and Windows Python in tests/integration/windows-python")
        self.folder = folder
        self.home = folder / "wine/drive_c/users" / USER
        self.env = {
            "HOME": str(folder), "PATH": "/usr/bin:/bin", "LANG": "C.UTF-8", "WINEPREFIX": str(folder / "wine"),
            "WINEDEBUG": "-all", "WINEDLLOVERRIDES": "mscoree,mshtml=",
        }  # fmt: skip
        self._shell_drive = folder / "shells/drive"

    def install(self):
        (self.folder / "wine").mkdir()
        # Kept alive, or Wine boots anew for each command. Its services would hold a command's pipes open.
        for command in (
            ["wineserver", "--persistent"],
            ["wine", "wineboot"],
            ["wine", "winecfg", "-v", "win10"],
        ):
            silent = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
            subprocess.run(command, env=self.env, check=True, timeout=PATIENCE, **silent)
        # Wine sets these for each program, from its registry.
        for name, value in (("USERPROFILE", PROFILE), ("APPDATA", f"{PROFILE}\\AppData\\Roaming")):
            self._do("wine", "reg", "add", r"HKCU\Volatile Environment", "/v", name, "/d", value, "/f")
        self._do("wine", WINDOWS_PYTHON, "-m", "venv", f"{PROFILE}\\venv")
        packages = self.home / "venv/Lib/site-packages"
        uv = DEVELOPMENT_PYTHON.with_name("uv")
        self._do(uv, "build", "--quiet", "--wheel", "--out-dir", self.folder, CHECKOUT, env=INDEX)
        wheel = next(self.folder.glob("byheart-*.whl"))
        self._do("wine", PYTHON, "-m", "pip", "install", "--no-deps", "--no-index", f"Z:{wheel}")
        self._do(
            uv, "pip", "install", "--quiet", "--python", DEVELOPMENT_PYTHON, "--python-platform", "windows",
            "--python-version", "3.11", "--target", packages, "--constraint", CHECKOUT / "requirements-dev.txt",
            "--requirement", CHECKOUT / "pyproject.toml", env=INDEX,
        )  # fmt: skip
        with (packages / "byheart/deadlines.py").open("a") as deadlines:
            deadlines.write(f"HOOK = RECALL = OPEN_FILE = {NEVER}\n")
        stand_in = self._shell_drive / "users" / USER / "venv/Scripts/python.exe"
        stand_in.parent.mkdir(parents=True)
        stand_in.write_text(f'#!/bin/sh\nexec wine {shlex.quote(PYTHON)} "$@"\n')
        stand_in.chmod(0o700)
        self._shell_drive.with_name("C:").symlink_to(self._shell_drive)

    def shut_down(self):
        """End this prefix's programs, and no others."""
        subprocess.run(["wineserver", "--kill"], env=self.env, check=False)
        subprocess.run(["wineserver", "--wait"], env=self.env, check=False)
        shutil.rmtree(self.folder / "wine", ignore_errors=True)

    def _do(self, *command, cwd=None, stdin="", env=None, status=0):
        result = subprocess.run(
            command, cwd=cwd or self.folder, env=self.env | (env or {}), input=stdin, capture_output=True,
            encoding="utf-8", errors="replace", check=False, timeout=PATIENCE,
        )  # fmt: skip
        assert status in (None, result.returncode), result.stdout + result.stderr
        assert "Traceback" not in result.stderr, result.stderr
        return result

    def run(self, *arguments, cwd=None, status=0):
        command = ("wine", f"{PROFILE}\\venv\\Scripts\\byheart.exe", *arguments)
        return self._do(*command, cwd=cwd or self.home, status=status).stdout

    def start(self, *arguments):
        """Start the installation's Python, and leave it running."""
        pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
        return subprocess.Popen(
            ["wine", PYTHON, *arguments], cwd=self.home, env=self.env, stderr=subprocess.STDOUT, encoding="utf-8",
            errors="replace", **pipes,
        )  # fmt: skip

    def in_bash(self, line, payload):
        return self._do("bash", "-c", line, cwd=self._shell_drive.parent, stdin=as_sent(payload), status=None)

    def in_powershell(self, script, payload=None):
        """Run a script with PowerShell 5.1's encodings, which know only ASCII."""
        preamble = (
            f"$null = New-PSDrive C FileSystem '{self._shell_drive}'; "
            "$OutputEncoding = [Text.Encoding]::ASCII; $ErrorView = 'NormalView'; "
        )
        command = (powershell_or_skip(), "-NoProfile", "-NonInteractive", "-Command", preamble + script)
        env = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
        return self._do(*command, stdin=as_sent(payload) if payload else "", env=env, status=None)


def as_sent(payload):
    return json.dumps(payload, ensure_ascii=False)
