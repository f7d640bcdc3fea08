import os
from argparse import Namespace

from byheart.cli.output import note, print_json, print_problems, progress_bar
from byheart.errors import ByheartError
from byheart.locations import Locations
from byheart.locks import Lock
from byheart.notes import overlay
from byheart.pipeline.refresh import Report, refresh
from byheart.settings import add_overlay
from byheart.text.plurals import count


def ingest(options: Namespace) -> None:
    locations = Locations()
    if options.overlay:
        folder = locations.expand(options.overlay)
        if not os.path.isdir(folder):
            raise ByheartError(
                f"{folder} is not a folder. Give --overlay the one that holds PROJECTS/ and LOG/."
            )
        if not overlay.is_overlay(folder):
            raise ByheartError(
                f"{folder} has no PROJECTS/ or LOG/. Give --overlay the folder that holds them."
            )
        locations.create()
        with Lock(locations.write_lock):
            add_overlay(locations, folder)
        note(f"{folder} is registered in {locations.config}, and is read at every import.")
    report = run_import(locations, options.agent)
    if options.json:
        problems = [{"path": each.path, "reason": each.reason} for each in report.problems]
        print_json(
            {
                "conversations": report.conversations,
                "messages": report.messages,
                "manifests": report.manifests,
                "problems": problems,
            }
        )
    else:
        print(import_summary(report))


def run_import(locations: Locations, agents: list[str] | None) -> Report:
    with progress_bar() as advance:
        report = refresh(locations, agents, advance)
    print_problems(report.problems)
    return report


def import_summary(report: Report) -> str:
    library = f" Read {count(report.manifests, 'manifest')} from the library." if report.manifests else ""
    if not report.messages:
        return f"No new messages.{library or ' The memory is up to date.'}"
    return f"Imported {count(report.messages, 'message')} from {count(report.conversations, 'conversation')}.{library}"
