"""Finding what keeps byheart from working, and what to do about it."""

import json
import os
import re
import subprocess
import time
from collections.abc import Iterator

from byheart import deadlines, log
from byheart.agents.base import Agent, Check
from byheart.agents.settings_files import SettingsFile
from byheart.archive import store
from byheart.errors import ByheartError
from byheart.install import wiring
from byheart.locations import Locations
from byheart.manage import repair
from byheart.model import Problem
from byheart.pipeline.refresh import refresh
from byheart.rules.book import Book
from byheart.rules.places import repository_at
from byheart.sync import remotes
from byheart.sync.inbox import Inbox

_RECENT_DAYS = 7
_SHOWN_ERRORS = 3
_SHOWN_FILES = 20
_BOURDON = r"""(?i)(?:^|[\s/\\"'])bourdon(?:[.-][\w.-]+)?(?:["'\s]|$)"""
_REMEDIES = (
    ("search by meaning:", "Run byheart semantic install again."),
    ("beads:", "Run byheart rules sync in that repository."),
    ("sync:", "Run byheart sync to see the error in full."),
    ("export:", "Run byheart export to see the error in full."),
    ("index", "It is rebuilt by itself. If this goes on, run byheart ingest."),
    ("deadline", "Check that the machine isn't overloaded, and that byheart's home is on a local disk."),
    ("config.toml", "Correct that file."),
    ("refresh:", "Run byheart ingest to see the error in full."),
    ("", "If this goes on, run byheart setup; if that doesn't help, report it with this line."),
)


def examine(locations: Locations, only: list[str] | None = None) -> list[Check]:
    checks = list(_memory(locations, only))
    homes = [(agent, home) for agent, home in wiring.wired_homes(locations) if not only or agent.id in only]
    if not homes:
        checks.append(
            Check("warning", "Agents", "none was found", "Use an agent once, then run byheart setup.")
        )
    for agent in dict.fromkeys(agent for agent, _ in homes):
        try:
            checks += _agent(agent, [home for each, home in homes if each is agent], locations)
        except ByheartError as error:
            finding, _, remedy = str(error).rpartition(". ")
            checks.append(Check("problem", agent.name, finding, remedy))
    return [*checks, *_rules(locations), *_remotes(locations), *_recent_errors(locations)]


def _memory(locations: Locations, only: list[str] | None) -> Iterator[Check]:
    """A real import is the only sure way to find the files that can't be read."""
    if not os.path.exists(locations.archive):
        yield Check("problem", "Memory", f"there is none yet in {locations.home}", "Run byheart setup.")
        return
    try:
        if damage := repair.damage(locations):
            raise ByheartError(damage)
        report = refresh(locations, only)
        with store.writing(locations) as archive:
            conversations, messages = archive.size()
    except ByheartError as error:
        finding, _, remedy = str(error).partition(". ")
        yield Check("problem", "Memory", finding, remedy or "Correct that, then run byheart ingest.")
        return
    yield Check(
        "ok",
        "Memory",
        f"{conversations:,} conversation{'s' * (conversations != 1)} and {messages:,} message{'s' * (messages != 1)} in {locations.home}",
    )
    if os.name != "nt" and os.stat(locations.home).st_mode & 0o077:
        yield Check(
            "warning", "Memory", "other users can look into its folder", f"Run chmod 700 {locations.home}"
        )
    problems = sorted([*report.problems, *report.earlier_problems], key=lambda each: not each.whole_file)
    yield from (_file_check(problem) for problem in problems[:_SHOWN_FILES])
    if more := problems[_SHOWN_FILES:]:
        yield Check(
            "warning", "Files", f"{len(more)} more have problems", "Fix those above, and run this again."
        )


def _rules(locations: Locations) -> Iterator[Check]:
    """The personal ones, and this folder's."""
    book = Book(locations, repository_at(os.getcwd(), locations))
    for problem in book.problems[:_SHOWN_FILES]:
        yield Check(
            "problem",
            "Rules",
            f"{problem.path}: {problem.reason}",
            "Correct it; the other rules hold meanwhile.",
        )
    if waiting := len(book.awaiting_trust()):
        yield Check(
            "warning",
            "Rules",
            f"{waiting} of those here are waiting for your trust",
            "Run byheart rules trust.",
        )


def _remotes(locations: Locations) -> Iterator[Check]:
    """From how the last sync went: doctor uses no network."""
    try:
        names = list(remotes.load(locations))
    except ByheartError as error:
        yield Check("problem", "Remotes", *str(error).rpartition(". ")[::2])
        return
    for name in names:
        state, subject, remedy = Inbox(locations, name).state(), f"Remote {name}", f"Run byheart sync {name}."
        if state.failure:
            since = f"; the last that worked was at {state.synced}" if state.synced else ""
            yield Check("problem", subject, f"the last sync failed: {state.failure}{since}", remedy)
        else:
            yield (
                Check("ok", subject, f"synced at {state.synced}")
                if state.synced
                else Check("warning", subject, "it was never synced", remedy)
            )


def _file_check(problem: Problem) -> Check:
    finding = f"{problem.path}: {problem.reason}"
    if problem.path.startswith("the plugin") or "newer byheart" in problem.reason:
        return Check("problem", "Files", finding, "Upgrade it, or byheart; the rest works meanwhile.")
    if problem.whole_file:
        return Check(
            "problem",
            "Files",
            finding,
            "Correct it, make it readable or move it away; it is tried again by itself.",
        )
    written_by_hand = not problem.path.endswith((".jsonl", ".zst"))
    return Check(
        "warning",
        "Files",
        finding,
        "Correct it." if written_by_hand else "Nothing to do: the rest was imported.",
    )


def _agent(agent: Agent, homes: list[str], locations: Locations) -> Iterator[Check]:
    commands = wiring.commands(agent, locations)
    edits = {edit.path: (edit, home) for home in homes for edit in agent.edits(home, locations, commands)}
    installed: dict[tuple[str, str], str] = {}
    for edit, home in edits.values():
        file = SettingsFile(edit.path)
        found = file.through(edit.installed)
        installed |= {(home, event): line for event, line in found.items()}
        if missing := [event for event in edit.events if event not in found]:
            finding = f"hooks are missing from {edit.path}" + (f": {', '.join(missing)}" if found else "")
            yield Check("problem", agent.name, finding, "Run byheart setup.")
        elif file.lacks(edit) and set(found.values()) <= {commands.hook}:  # another hook is run below
            state = "is incomplete or of another installation in" if file.has(edit) else "is missing from"
            yield Check(
                "warning",
                agent.name,
                f"what setup adds ({edit.what}) {state} {edit.path}",
                "Run byheart setup.",
            )
        elif not any(each.events for each, _ in edits.values()):
            yield Check("ok", agent.name, f"{edit.what} is in {edit.path}")
        if found and re.search(
            _BOURDON,
            " ".join(
                re.findall(
                    r'"command":\s*("(?:[^"\\]|\\.)*")',
                    file.text.partition('"hooks"')[2].partition('"mcpServers"')[0],
                )
            ),
        ):
            yield Check(
                "warning",
                agent.name,
                "the hooks of both Bourdon and byheart are installed, so a prompt may get two answers",
                f"Remove Bourdon's from {edit.path}, unless you want both. The library stays shared.",
            )
    results = {event: _run_hook(line, event, locations) for (_, event), line in installed.items()}
    if failures := {event: result for event, result in results.items() if isinstance(result, str)}:
        finding = f"the hook doesn't run at {', '.join(failures)}: {next(iter(failures.values()))}"
        yield Check("problem", agent.name, finding, "Run byheart setup.")
    elif results:
        slowest = max(result for result in results.values() if isinstance(result, float))
        yield Check("ok", agent.name, f"{len(results)} hooks ran, the slowest in {slowest * 1000:.0f} ms")
    for home in dict.fromkeys(home for home, _ in installed):
        yield from agent.check(home)


def _run_hook(command: str, event: str, locations: Locations) -> float | str:
    """Run a command as the agent would. Returns how long it took, or what went wrong."""
    payload = {"hook_event_name": event, "cwd": os.getcwd(), "prompt": "doctor", "byheart_probe": True}
    started = time.perf_counter()
    try:
        result = subprocess.run(
            command,
            shell=True,
            input=json.dumps(payload).encode(),
            env=locations.environ,
            capture_output=True,
            timeout=deadlines.DOCTOR_PROBE,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return "it didn't end"
    if b'"byheart_probe":"ok"' in result.stdout:
        return time.perf_counter() - started
    return " ".join(result.stderr.decode("utf-8", "replace").split())[-200:] or "it gave no answer"


def _recent_errors(locations: Locations) -> Iterator[Check]:
    since = time.strftime("%Y-%m-%d", time.gmtime(time.time() - _RECENT_DAYS * 86_400))
    latest: dict[str, str] = {}
    for line in log.lines(locations, log.ERRORS):
        when, _, what = line.partition(" ")
        if when >= since:
            latest.pop(what, None)
            latest[what] = when
    if not latest:
        yield Check("ok", "Hook log", f"no errors in the last {_RECENT_DAYS} days")
    for what, when in list(latest.items())[-_SHOWN_ERRORS:]:
        yield Check(
            "warning",
            "Hook log",
            f"{when} {what}",
            next(remedy for sign, remedy in _REMEDIES if sign in what),
        )
