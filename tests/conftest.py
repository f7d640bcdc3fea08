import functools
import os
import sqlite3
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from byheart import deadlines
from byheart.cli import parsing
from tests.support import installation
from tests.support.world import OUTER_ENVIRONMENT, World

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=150,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_report_header():
    return f"sqlite {sqlite3.sqlite_version}"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and OUTER_ENVIRONMENT.get("BYHEART_TEST_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"A skip is a failure here: {report.longrepr}"
    return report


@pytest.fixture(scope="session", autouse=True)
def installed(pytestconfig):
    """Every test runs byheart from the tests' installation, and with deadlines that never come."""
    is_measured = pytestconfig.getoption("cov_source", None)
    installation.install(str(installation.CHECKOUT / ".coverage") if is_measured else "")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "executable", installation.PYTHON)
        for name in filter(str.isupper, dir(deadlines)):
            patch.setattr(deadlines, name, installation.NEVER)
        yield


@pytest.fixture(scope="session", autouse=True)
def quick_commands():
    """Build the parser once: that is half the time of a command that runs in this process."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(parsing, "build", functools.cache(parsing.build))
        yield


@pytest.fixture(scope="session", autouse=True)
def no_waiting_for_the_disk():
    """In this process, don't wait until writes are on the disk. No test cuts the power, and it is a third of the time."""

    class Connection(sqlite3.Connection):
        def __init__(self, *arguments, **options):
            super().__init__(*arguments, **options)
            with suppress(sqlite3.DatabaseError):
                super().execute("PRAGMA synchronous = OFF")

        def execute(self, statement, *values):
            return super().execute("" if statement.startswith("PRAGMA synchronous") else statement, *values)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sqlite3, "connect", functools.partial(sqlite3.connect, factory=Connection))
        patch.setattr(os, "fsync", lambda descriptor: None)
        yield


@pytest.fixture(autouse=True)
def world(tmp_path, monkeypatch):
    """A scratch home, and an environment that knows of nothing else. No test can reach the real one."""
    scratch = World(tmp_path)
    for name in list(os.environ):
        if not name.startswith("PYTEST"):
            monkeypatch.delenv(name)
    for name, value in scratch.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(scratch.home)
    yield scratch
    scratch.settle()


@pytest.fixture(scope="session")
def shared_data():
    folder = OUTER_ENVIRONMENT.get("BYHEART_TEST_DATA")
    if not folder:
        pytest.skip("BYHEART_TEST_DATA doesn't name the folder of third-party test data")
    return Path(folder) / "data" if (Path(folder) / "data").is_dir() else Path(folder)
