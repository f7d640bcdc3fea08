"""``setup`` and ``uninstall``."""

import os
import sys
from argparse import Namespace
from collections.abc import Callable
from contextlib import suppress

from byheart import settings
from byheart.agents.settings_files import BACKUP_SUFFIX
from byheart.api.reader import Reader
from byheart.cli.ingest import run_import, summary
from byheart.cli.look import print_entities
from byheart.cli.output import confirm, count, note, styled, tilde
from byheart.errors import ByheartError
from byheart.install import wiring
from byheart.install.wiring import Change
from byheart.locations import Locations

_SHOWN_PROJECTS = 12


def setup(options: Namespace) -> int:
    locations = Locations()
    settings.load(locations)  # a mistake there is better heard of before anything is changed
    agents = wiring.present_agents(locations, options.agent)
    if not agents:
        looked = ", ".join(
            tilde(each.home(locations), locations.user_home)
            for each in wiring.all_agents(locations, options.agent)
        )
        print(f"No agent was found, and so no history (looked for {looked}).")
        print("Run byheart setup again once you have used one. To see what byheart does: byheart demo")
        return 1 if options.agent else 0
    changes = wiring.plan_setup(locations, agents)
    _print_plan([agent.name for agent in agents], changes, locations)
    if options.dry_run:
        print("This was a dry run: nothing was changed.")
        return 0
    if not _agreed(options, "Go ahead?", "No settings were changed and nothing was imported", "setup"):
        return 0
    locations.create(locations.notes)
    settings.create_template(locations)
    settings.keep_library(locations)
    done = _apply(changes, lambda change: wiring.wire(locations, change))
    print(summary(run_import(locations, options.agent)))
    _print_result(locations, [change for change in done if change.needed])
    return 0 if len(done) == len(changes) else 1


def _print_plan(agents: list[str], changes: list[Change], locations: Locations) -> None:
    print(styled("The plan", "bold"))
    for change in changes:
        path = tilde(change.edit.path, locations.user_home)
        backup = f" (backup: {path}{BACKUP_SUFFIX})" if os.path.exists(change.edit.path) else ""
        action = f"add {change.edit.what} to {path}{backup}" if change.needed else f"{path} is wired already"
        print(f"  {change.agent.name}: {f'{path} cannot be edited' if change.refusal else action}")
    names = " and ".join(filter(None, (", ".join(agents[:-1]), agents[-1])))
    print(
        f"  Import the history of {names} into {tilde(locations.home, locations.user_home)}. Nothing leaves this machine."
    )
    library = tilde(locations.library(settings.load(locations).library), locations.user_home)
    print(
        f"  From the next conversation on, keep a summary for each agent in {library}, where other L5 programs can read it."
    )
    config = tilde(locations.config, locations.user_home)
    print(f"\nTo keep folders out, list them in {config} under exclude (never read),")
    print("private (shown only to you) or isolate (known only inside their own group).\n")


def _agreed(options: Namespace, question: str, otherwise: str, command: str) -> bool:
    if options.yes:
        return True
    if not sys.stdin.isatty():
        print(f"{otherwise}: there is no terminal to ask on. Run byheart {command} --yes to go ahead.")
        return False
    if not confirm(question):
        print(f"{otherwise}.")
        return False
    return True


def _apply(changes: list[Change], action: Callable[[Change], None]) -> list[Change]:
    """Those that succeeded. One agent's broken settings don't hold up the others."""
    done = []
    for change in changes:
        try:
            if change.refusal:
                raise ByheartError(change.refusal)
            action(change)
            done.append(change)
        except ByheartError as error:
            note(f"byheart: {error}")
        except OSError as error:
            note(
                f"byheart: {change.edit.path} was left alone: {error.strerror}. Make it writable and run this again."
            )
    return done


def _print_result(locations: Locations, wired: list[Change]) -> None:
    projects = [card for card in Reader(locations).view().all_cards() if card.brief]
    if projects:
        print(f"\n{styled('Found ' + count(len(projects), 'project'), 'bold')}")
        print_entities(projects[:_SHOWN_PROJECTS], locations)
        if projects[_SHOWN_PROJECTS:]:
            print("... byheart list shows them all.")
    for agent in dict.fromkeys(change.agent for change in wired):
        if agent.after_setup:
            print(f"\n{styled(f'One more step for {agent.name}:', 'bold yellow')} {agent.after_setup}")
    if projects:
        print(
            f"\nStart an agent in any folder and ask: {styled(f'What do you know about {projects[0].name}?', 'bold')}"
        )
    else:
        print("\nThere is no history of any project yet; byheart learns as you work.")
        print("To see what it does: byheart demo")


def uninstall(options: Namespace) -> int:
    locations = Locations()
    planned = (
        each
        for each in wiring.plan_uninstall(locations)
        if not options.agent or each.agent.id in options.agent
    )
    changes = [change for change in planned if change.needed or change.refusal]
    done: list[Change] = []
    for change in changes:
        print(
            f"{change.agent.name}: remove {change.edit.what} from {tilde(change.edit.path, locations.user_home)}"
        )
    if not changes:
        print("No agent has byheart's hooks.")
    elif _agreed(options, "Go ahead?", "No settings were changed", "uninstall"):
        done = _apply(changes, wiring.unwire)
        print(f"Removed byheart from {count(len({change.agent for change in done}), 'agent')}.")
    else:
        return 0
    if os.path.isdir(locations.home):
        print(f"Your memory is kept in {locations.home}. Delete that folder to erase it.")
        with suppress(ByheartError):
            if os.path.isdir(library := locations.library(settings.load(locations).library)):
                print(f"The manifests that it exported stay in {library}.")
    return 0 if len(done) == len(changes) else 1
