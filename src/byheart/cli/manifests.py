"""The commands for manifest files: ``export`` and ``validate``."""

from argparse import Namespace

from byheart import log
from byheart.api.validating import validate_file
from byheart.cli.output import note, print_json, print_problems, progress_bar, tilde
from byheart.locations import Locations
from byheart.manage import manifests
from byheart.manage.manifests import Exported
from byheart.text.plurals import count


def export(options: Namespace) -> int:
    locations = Locations()
    if options.as_hook:
        _export_as_hook(locations, options)
        return 0
    with progress_bar() as advance:
        exported = manifests.export(locations, options.agent, options.out, advance)
    _print_text(exported)
    print_problems(exported.problems)
    if options.json:
        print_json([written.as_json() for written in exported.written])
    for written in exported.written:
        if written.error:
            note(f"byheart: {written.error}")
        elif not options.json:
            outcome = "Wrote" if written.changed else "Unchanged:"
            entities = count(written.entities, "entity", "entities")
            conversations = count(written.sessions, "conversation")
            print(f"{outcome} {tilde(written.path, locations)}, with {entities} and {conversations}")
    return 1 if any(written.error for written in exported.written) else 0


def _export_as_hook(locations: Locations, options: Namespace) -> None:
    """Failures go to the log: a hook's output may reach the model, and its exit status may stop the agent."""
    try:
        exported = manifests.export(locations, options.agent, options.out)
        _print_text(exported)
        for written in exported.written:
            if written.error:
                log.failure(locations, "export", written.error)
    except (Exception, KeyboardInterrupt) as error:  # noqa: BLE001
        log.failure(locations, "export", error)


def _print_text(exported: Exported) -> None:
    if not exported.agents:
        note("No agent was found, so there is nothing to export.")
    print(exported.text, end="")


def validate(options: Namespace) -> int:
    errors, warnings = validate_file(options.file)
    for warning in warnings:
        note(warning)
    if options.json:
        print_json({"valid": not errors, "errors": [error._asdict() for error in errors]})
    elif errors:
        for error in errors:
            print(f"{error.instance_path or '/'}: {error.message} ({error.keyword})")
        print(f"{options.file} has {count(len(errors), 'error')}.")
    else:
        print(f"{options.file} is a valid L5 manifest.")
    return 1 if errors else 0
