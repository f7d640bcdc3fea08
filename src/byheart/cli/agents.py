from argparse import Namespace

from byheart.cli.look import open_view
from byheart.cli.output import note, print_json, print_table
from byheart.library import known_agents
from byheart.text.quoting import one_line

_SHOWN_NAMES = 3


def agents(options: Namespace) -> None:
    _, view = open_view(options)
    asking = options.about is not None
    found = (
        known_agents.whom_to_ask(view, options.about)
        if asking
        else [known_agents.Suggestion(agent, []) for agent in known_agents.all_agents(view)]
    )
    counts = known_agents.entity_counts(view)
    if options.json:
        print_json(
            [
                {
                    "id": member.id,
                    "type": member.header["type"],
                    "role_narrative": member.header.get("role_narrative", ""),
                }
                | {"local": member.local, "entities": counts.get(member.id, 0)}
                | ({"knows": names} if asking else {})
                for member, names in found
            ]
        )
    elif found:
        rows = [
            [
                member.id,
                "this machine" if member.local else "the library",
                _some(names) if asking else f"{counts.get(member.id, 0):,}",
                member.header.get("role_narrative", ""),
            ]
            for member, names in found
        ]
        print_table(
            ["AGENT", "FROM", "KNOWS" if asking else "ENTITIES", "ROLE"],
            [[*map(one_line, row)] for row in rows],
        )
    else:
        note("No agent knows of that." if asking else "No agent is known yet. Run byheart setup.")


def _some(names: list[str]) -> str:
    more = len(names[_SHOWN_NAMES:])
    return ", ".join(names[:_SHOWN_NAMES]) + (f" and {more} more" if more else "") or "(by its role)"
