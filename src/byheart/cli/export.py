from argparse import Namespace

from byheart import log
from byheart.cli.output import note, print_json, print_problems, progress_bar, tilde
from byheart.errors import ByheartError
from byheart.library.export import Written
from byheart.locations import Locations
from byheart.pipeline import exporting
from byheart.pipeline.refresh import Refreshed, refreshing
from byheart.text.plurals import count


def export(options: Namespace) -> int:
    locations = Locations()
    if options.as_hook:
        _export_silently(locations, options)
        return 0
    with progress_bar() as advance, refreshing(locations, options.agent, advance) as done:
        written = _write(done, locations, options)
    print_problems(done.report.problems)
    if options.json:
        print_json([each._asdict() for each in written])
    for each in written:
        if each.error:
            note(f"byheart: {each.error}")
        elif not options.json:
            rows = f"{count(each.entities, 'entity', 'entities')} and {count(each.sessions, 'conversation')}"
            print(f"{'Wrote' if each.changed else 'Unchanged:'} {tilde(each.path, locations)}, with {rows}")
    return int(any(each.error for each in written))


def _write(done: Refreshed, locations: Locations, options: Namespace) -> list[Written]:
    agents = [agent for agent in done.present_agents if not options.agent or agent in options.agent]
    if absent := [agent for agent in options.agent or () if agent not in agents]:
        raise ByheartError(f"{absent[0]} has no folder and no history here. Use it once, then export.")
    if not agents:
        note("No agent was found, so there is nothing to export.")
        return []
    if not options.out:
        return exporting.export(done.workspace, done.knowledge, options.agent)
    if agents[1:]:
        raise ByheartError(f"--out takes one agent's manifest. Add --agent {' or --agent '.join(agents)}.")
    with exporting.team_history(done.workspace) as history:
        exporter = exporting.make_exporter(done.workspace, done.knowledge, history)
        if options.out != "-":
            return [exporter.to_file(agents[0], locations.expand(options.out))]
        print(exporter.text(agents[0]), end="")
        return []


def _export_silently(locations: Locations, options: Namespace) -> None:
    """A hook's output may reach the model, and its exit status may stop the agent."""
    try:
        with refreshing(locations, options.agent) as done:
            for each in _write(done, locations, options):
                if each.error:
                    log.failure(locations, "export", each.error)
    except (Exception, KeyboardInterrupt) as error:  # noqa: BLE001
        log.failure(locations, "export", error)
