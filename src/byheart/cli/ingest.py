"""``byheart ingest``. It is alone in its file, so that one that finds nothing new loads as little as it can."""

from argparse import Namespace

from byheart.cli.output import note, print_json, print_problems, progress_bar, say
from byheart.locations import Locations
from byheart.manage.importing import ImportSummary, import_new, register_overlay
from byheart.text.plurals import count


def ingest(options: Namespace) -> None:
    locations = Locations()
    if options.overlay:
        folder = locations.expand(options.overlay)
        register_overlay(locations, folder)
        note(f"{folder} is registered in {locations.config}, and is read at every import.")
    summary = run_import(locations, options.agent)
    if options.json:
        problems = [{"path": problem.path, "reason": problem.explanation()} for problem in summary.problems]
        print_json(summary._asdict() | {"problems": problems})
    else:
        print_summary(summary)


def run_import(locations: Locations, agents: list[str] | None) -> ImportSummary:
    """Import with a progress bar, and print the problems."""
    with progress_bar() as advance:
        summary = import_new(locations, agents, advance)
    print_problems(summary.problems)
    return summary


def print_summary(summary: ImportSummary) -> None:
    if summary.messages:
        conversations = count(summary.conversations, "conversation")
        sentences = [f"Imported {count(summary.messages, 'message')} from {conversations}."]
    else:
        sentences = ["No new messages."]
    if summary.manifests:
        sentences.append(f"Read {count(summary.manifests, 'manifest')} from the library.")
    elif not summary.messages:
        sentences.append("The memory is up to date.")
    say(" ".join(sentences))
