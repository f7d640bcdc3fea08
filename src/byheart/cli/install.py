"""The commands that get byheart working: ``setup``, ``uninstall``, ``doctor`` and ``demo``."""

import os
import sys
import tempfile
from argparse import Namespace
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial

from byheart.api.answering import answer_like_the_hook
from byheart.api.reader import Reader
from byheart.cli.ingest import print_summary, run_import
from byheart.cli.look import print_entities
from byheart.cli.output import confirm, note, print_json, say, styled, tilde
from byheart.errors import ByheartError
from byheart.index.reader import Index
from byheart.install import wiring
from byheart.install.demo import QUESTION, write_history
from byheart.install.doctor import examine
from byheart.install.environment import removal_command
from byheart.install.wiring import Change, SetupPlan
from byheart.locations import Locations
from byheart.manage.repair import repair_if_damaged
from byheart.text.plurals import count

_SHOWN_PROJECTS = 12
_CHECK_STYLES = {"ok": "green", "warning": "yellow", "problem": "bold red"}


def setup(options: Namespace) -> int:
    locations = Locations()
    plan = wiring.plan_setup(locations, options.agent)
    if not plan.found:
        homes = ", ".join(tilde(agent.home(locations), locations) for agent in plan.looked_for)
        say(f"No agent was found, and so no history (looked for {homes}).")
        say("Run byheart setup again once you have used one. To see what byheart does: byheart demo")
        return 1 if options.agent else 0
    _print_setup_plan(plan, locations)
    if options.dry_run:
        say("This was a dry run: nothing was changed.")
        return 0
    if not _goes_ahead(options, "setup", otherwise="No settings were changed and nothing was imported"):
        return 0
    wiring.create_home(locations)
    applied = _apply(plan.changes, partial(wiring.wire, locations))
    print_summary(run_import(locations, options.agent))
    _print_next_steps(locations, applied)
    return 0 if len(applied) == len(plan.changes) else 1


def _print_setup_plan(plan: SetupPlan, locations: Locations) -> None:
    say(styled("The plan", "bold"))
    for change in plan.changes:
        say(f"  {change.agent.name}: {_setup_action(change, locations)}")
    agents = _enumerated([agent.name for agent in plan.found])
    home = tilde(locations.home, locations)
    say(f"  Import the history of {agents} into {home}. Nothing leaves this machine.")
    say(
        f"  From the next conversation on, keep a summary for each agent in {tilde(plan.library, locations)},"
        " where other memory tools can read it."
    )
    say(
        f"\nTo keep folders out, list them in {tilde(locations.config, locations)} under exclude (never read),"
    )
    say("private (shown only to you) or isolate (known only inside their own group).\n")


def _setup_action(change: Change, locations: Locations) -> str:
    path = tilde(change.edit.path, locations)
    if change.refusal:
        return f"{path} cannot be edited"
    if not change.needed:
        return f"{path} is wired already"
    action = f"add {change.edit.what} to {path}"
    backup = change.backup_path()
    if backup:
        action += f" (backup: {tilde(backup, locations)})"
    return action


def _enumerated(names: list[str]) -> str:
    if len(names) == 1:
        return names[0]
    return f"{', '.join(names[:-1])} and {names[-1]}"


def _print_next_steps(locations: Locations, applied: list[Change]) -> None:
    projects = [card for card in Reader(locations).view().all_cards() if card.brief]
    if projects:
        say("\n" + styled(f"Found {count(len(projects), 'project')}", "bold"))
        print_entities(projects[:_SHOWN_PROJECTS], locations)
    if len(projects) > _SHOWN_PROJECTS:
        say("... byheart list shows them all.")
    newly_wired = dict.fromkeys(change.agent for change in applied if change.needed)
    for agent in newly_wired:
        if agent.after_setup:
            heading = styled(f"One more step for {agent.name}:", "bold yellow")
            say(f"\n{heading} {agent.after_setup}")
    if projects:
        question = styled(f"What do you know about {projects[0].name}?", "bold")
        say(f"\nStart an agent in any folder and ask: {question}")
    else:
        say("\nThere is no history of any project yet; byheart learns as you work.")
        say("To see what it does: byheart demo")


def uninstall(options: Namespace) -> int:
    locations = Locations()
    changes = wiring.plan_uninstall(locations, options.agent)
    if not changes:
        say("No agent has byheart's hooks.")
        _print_what_stays(locations, options)
        return 0
    for change in changes:
        say(f"{change.agent.name}: remove {change.edit.what} from {tilde(change.edit.path, locations)}")
    if not _goes_ahead(options, "uninstall", otherwise="No settings were changed"):
        return 0
    applied = _apply(changes, wiring.unwire)
    agents = {change.agent for change in applied}
    say(f"Removed byheart from {count(len(agents), 'agent')}.")
    _print_what_stays(locations, options)
    return 0 if len(applied) == len(changes) else 1


def _print_what_stays(locations: Locations, options: Namespace) -> None:
    if os.path.isdir(locations.home):
        say(f"Your memory is kept in {locations.home}. Delete that folder to erase it.")
        with suppress(ByheartError):
            library = wiring.library_folder(locations)
            if os.path.isdir(library):
                say(f"The manifests that it exported stay in {library}.")
    if not options.agent:
        print(f"To remove the program too: {removal_command(locations)}")  # not wrapped, as it will be copied


def _goes_ahead(options: Namespace, command: str, *, otherwise: str) -> bool:
    """Ask, unless --yes was given. If the answer is no, print ``otherwise``."""
    if options.yes:
        return True
    if not sys.stdin.isatty():
        say(f"{otherwise}: there is no terminal to ask on. Run byheart {command} --yes to go ahead.")
        return False
    if not confirm("Go ahead?"):
        say(f"{otherwise}.")
        return False
    return True


def _apply(changes: list[Change], action: Callable[[Change], None]) -> list[Change]:
    """Make the changes, and return those that succeeded. One agent's broken settings don't hold up the others."""
    applied = []
    for change in changes:
        try:
            action(change)
        except ByheartError as error:
            note(f"byheart: {error}")
        else:
            applied.append(change)
    return applied


def doctor(options: Namespace) -> int:
    locations = Locations()
    repaired = repair_if_damaged(locations) if options.repair else None
    if repaired:
        note(
            f"Salvaged {count(repaired.salvaged, 'message')}, and imported {repaired.imported:,} again."
            f" The damaged archive is in {repaired.aside}."
        )
    checks = examine(locations, options.agent)
    if options.json:
        print_json([check._asdict() for check in checks])
    else:
        for check in checks:
            level = styled(check.level.ljust(7), _CHECK_STYLES[check.level])
            say(f"{level}  {check.subject}: {check.finding}")
            if check.remedy:
                say(" " * 9 + check.remedy)
    return 1 if any(check.level == "problem" for check in checks) else 0


def demo(options: Namespace) -> None:
    with tempfile.TemporaryDirectory(prefix="byheart-demo-") as folder:
        home = os.path.realpath(folder)
        locations = Locations(environ={"HOME": home, "USERPROFILE": home})
        write_history(home)
        say("This is a made-up history of Claude Code and Codex, in a temp folder. Yours isn't touched.")
        print_summary(run_import(locations, None))
        say()
        with closing(Index.open(locations)) as index:
            view = index.view(home)
            print_entities(list(view.all_cards()), locations)
            say(f"\nIn either agent, in any folder, you ask: {styled(QUESTION, 'bold')}")
            say("Before it answers, the model is handed this:\n")
            say(answer_like_the_hook(locations, view, QUESTION).text)
    say("\nTo do this with your own history: byheart setup")
