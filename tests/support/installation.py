"""The installation of byheart that the tests run: this checkout's code, laid out as an installer would.

It is an environment of its own, with the real launcher and command in it. ``byheart setup`` writes its
paths into the agents' settings, so every process of byheart's goes through ``startup.py``, whoever starts it.
"""

import atexit
import os
import shutil
import sys
import sysconfig
import tempfile
import venv
from pathlib import Path

OUTER_ENVIRONMENT = dict(os.environ)
# All that installers get of the real environment: how to reach the package index.
INDEX = {
    key: value
    for key, value in OUTER_ENVIRONMENT.items()
    if key.upper().startswith(("PIP_", "UV_", "SSL_", "REQUESTS_", "HTTP", "NO_PROXY"))
}
CHECKOUT = Path(__file__).parents[2]
# The environment that pytest runs in, which has pip, uv and pipx.
DEVELOPMENT_PYTHON = Path(sys.executable)

_PREFIX = Path(tempfile.mkdtemp(prefix="byheart-tests-"))
atexit.register(shutil.rmtree, _PREFIX, ignore_errors=True)
PYTHON = str(_PREFIX / "bin/python")
BYHEART = str(_PREFIX / "bin/byheart")
LAUNCHER = str(_PREFIX / "bin/byheart-hook.py")

# How long a test waits before it takes something to hang, in seconds. No passing test waits this long.
PATIENCE = 300
# What each of byheart's deadlines is raised to.
NEVER = 2 * PATIENCE


def install(coverage_file):
    """Make the installation. With a ``coverage_file``, its processes add their coverage to that."""
    venv.create(_PREFIX, symlinks=True)
    shutil.copy(CHECKOUT / "launcher/byheart-hook.py", LAUNCHER)
    command = DEVELOPMENT_PYTHON.with_name("byheart").read_text()
    Path(BYHEART).write_text(f"#!{PYTHON}\n{command}")
    Path(BYHEART).chmod(0o700)

    packages = Path(sysconfig.get_path("purelib", "venv", {"base": _PREFIX}))
    dependencies = sysconfig.get_path("purelib")
    (packages / "dependencies.pth").write_text(dependencies)
    settings = {
        "CHECKOUT": str(CHECKOUT),
        "DEPENDENCIES": dependencies,
        "COVERAGE_FILE": coverage_file,
        "NEVER": NEVER,
    }
    startup = Path(__file__).with_name("startup.py").read_text()
    (packages / "byheart").mkdir()
    (packages / "byheart/__init__.py").write_text(f"{startup}\nstart({settings!r})\n")
