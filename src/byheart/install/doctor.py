"""Finding what keeps byheart from working, and what to do about it."""

import os
import time
from collections.abc import Iterator

from byheart import log
from byheart.agents.base import Agent, Check
from byheart.api import why
from byheart.api.remotes import statuses
from byheart.errors import ByheartError
from byheart.install import wiring
from byheart.install.agent_checks import check_agent
from byheart.install.privacy_checks import check_privacy
from byheart.locations import Locations
from byheart.manage import repair
from byheart.model import Problem
from byheart.pipeline.refresh import refreshing
from byheart.privacy.redaction import redact_secrets
from byheart.rules.book import Book
from byheart.rules.places import repository_at
from byheart.text.plurals import count

_RECENT_DAYS = 7
_SHOWN_ERRORS = 3
_SHOWN_FILES = 20
# By the words in a line of the error log. The first that fits counts.
_REMEDIES = {
    "search by meaning:": "Run byheart semantic install again.",
    "beads:": "Run byheart rules sync in that repository.",
    "sync:": "Run byheart sync to see the error in full.",
    "export:": "Run byheart export to see the error in full.",
    "index": "It is rebuilt by itself. If this goes on, run byheart ingest.",
    "deadline": "Check that the machine isn't overloaded, and that byheart's home is on a local disk.",
    "config.toml": "Correct that file.",
    "refresh:": "Run byheart ingest to see the error in full.",
}
_GENERAL_REMEDY = "If this goes on, run byheart setup; if that doesn't help, report it with this line."


def examine(locations: Locations, only: list[str] | None = None) -> list[Check]:
    """Run every check, for all agents or ``only`` some. The findings hold no secrets."""
    checks: list[Check] = []
    if locations.switched_off():
        finding = "BYHEART_OFF is set, so an agent that is started from this shell is told nothing"
        checks.append(Check("warning", "Hooks", finding, "Unset it, unless that is what you want."))
    checks += _check_memory(locations, only)
    checks += _check_agents(locations, only)
    checks += _check_rules(locations)
    checks += _check_remotes(locations)
    checks += _check_error_log(locations)
    return [check._replace(finding=redact_secrets(check.finding)) for check in checks]


def _check_memory(locations: Locations, only: list[str] | None) -> Iterator[Check]:
    """Check the archive, and import: that is the only sure way to find the files that can't be read."""
    if not os.path.exists(locations.archive):
        yield Check("problem", "Memory", f"there is none yet in {locations.home}", "Run byheart setup.")
        return
    try:
        damage = repair.damage(locations)
        if damage:
            raise ByheartError(damage)
        with refreshing(locations, only) as refreshed:
            conversations, messages = refreshed.workspace.archive.size()
    except ByheartError as error:
        finding, _, remedy = str(error).partition(". ")
        yield Check("problem", "Memory", finding, remedy or "Correct that, then run byheart ingest.")
        return
    size = f"{count(conversations, 'conversation')} and {count(messages, 'message')}"
    yield Check("ok", "Memory", f"{size} in {locations.home}")
    if os.name != "nt" and os.stat(locations.home).st_mode & 0o077:
        yield Check(
            "warning", "Memory", "other users can look into its folder", f"Run chmod 700 {locations.home}"
        )
    yield from _check_files(refreshed.report.problems + refreshed.report.earlier_problems)
    yield from check_privacy(locations, refreshed.knowledge)


def _check_files(problems: list[Problem]) -> Iterator[Check]:
    pressing = [problem for problem in problems if problem.remedy]
    others = [problem for problem in problems if not problem.remedy]
    worst_first = sorted(others, key=lambda problem: not problem.whole_file)
    for problem in pressing + worst_first[:_SHOWN_FILES]:
        yield _file_check(problem)
    more = len(others) - _SHOWN_FILES
    if more > 0:
        yield Check("warning", "Files", f"{more} more have problems", "Fix those above, and run this again.")


def _file_check(problem: Problem) -> Check:
    finding = f"{problem.path}: {problem.reason}"
    if problem.remedy:
        return Check("problem" if problem.whole_file else "warning", "Files", finding, problem.remedy)
    if problem.path.startswith("the plugin") or "newer byheart" in problem.reason:
        return Check("problem", "Files", finding, "Upgrade it, or byheart; the rest works meanwhile.")
    if problem.whole_file:
        remedy = "Correct it, make it readable or move it away; it is tried again by itself."
        return Check("problem", "Files", finding, remedy)
    is_transcript = problem.path.endswith((".jsonl", ".zst"))
    if is_transcript:
        return Check("warning", "Files", finding, "Nothing to do: the rest was imported.")
    return Check("warning", "Files", finding, "Correct it.")


def _check_agents(locations: Locations, only: list[str] | None) -> Iterator[Check]:
    homes: dict[Agent, list[str]] = {}
    for agent, folder in wiring.wired_homes(locations):
        if not only or agent.id in only:
            homes.setdefault(agent, []).append(folder)
    if not homes:
        yield Check("warning", "Agents", "none was found", "Use an agent once, then run byheart setup.")
    for agent, folders in homes.items():
        try:
            yield from check_agent(agent, folders, locations)
        except ByheartError as error:
            yield _problem_from(agent.name, error)


def _check_rules(locations: Locations) -> Iterator[Check]:
    """Check the personal rules, and this folder's."""
    book = Book(locations, repository_at(os.getcwd(), locations))
    for problem in book.problems[:_SHOWN_FILES]:
        finding = f"{problem.path}: {problem.reason}"
        yield Check("problem", "Rules", finding, "Correct it; the other rules hold meanwhile.")
    waiting = len(book.awaiting_trust())
    if waiting:
        finding = f"{waiting} of those here are waiting for your trust"
        yield Check("warning", "Rules", finding, "Run byheart rules trust.")


def _check_remotes(locations: Locations) -> Iterator[Check]:
    """Tell how the last sync with each remote went. Doctor uses no network."""
    try:
        known = statuses(locations)
    except ByheartError as error:
        yield _problem_from("Remotes", error)
        return
    for remote in known:
        subject = f"Remote {remote.name}"
        remedy = f"Run byheart sync {remote.name}."
        if remote.failure:
            finding = f"the last sync failed: {remote.failure}"
            if remote.synced:
                finding += f"; the last that worked was at {remote.synced}"
            yield Check("problem", subject, finding, remedy)
        elif remote.synced:
            yield Check("ok", subject, f"synced at {remote.synced}")
        else:
            yield Check("warning", subject, "it was never synced", remedy)


def _check_error_log(locations: Locations) -> Iterator[Check]:
    """Report the last few different errors of the hook and the background refresh."""
    since = time.strftime("%Y-%m-%d", time.gmtime(time.time() - _RECENT_DAYS * 86_400))
    last_seen: dict[str, str] = {}
    for line in log.lines(locations, log.ERRORS):
        when, _, error = line.partition(" ")
        if when >= since:
            last_seen.pop(error, None)  # so that it moves to the end
            last_seen[error] = when
    dropped, traced = why.drops(locations, since)
    if dropped:
        finding = f"the look-up was late, or failed, for {dropped} of the last {traced} prompts"
        yield Check("warning", "Recall", finding, "byheart why shows how long each step took.")
    if not last_seen:
        yield Check("ok", "Hook log", f"no errors in the last {_RECENT_DAYS} days")
    for error in list(last_seen)[-_SHOWN_ERRORS:]:
        yield Check("warning", "Hook log", f"{last_seen[error]} {error}", _remedy_for(error))


def _remedy_for(logged_error: str) -> str:
    for words, remedy in _REMEDIES.items():
        if words in logged_error:
            return remedy
    return _GENERAL_REMEDY


def _problem_from(subject: str, error: ByheartError) -> Check:
    """An error's last sentence says what to do."""
    finding, _, remedy = str(error).rpartition(". ")
    return Check("problem", subject, finding, remedy)
