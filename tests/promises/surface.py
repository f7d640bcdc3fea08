"""Lists the public surface of the byheart that this Python has, one item a line.

``python -m tests.promises.surface`` adds it to ``surface.txt``. The listing is made with a release and
checked against later code, so nothing here may import a private module of byheart's.
"""

import sys
import tempfile
from pathlib import Path

from tests.promises import commands, installed, python, servers
from tests.support.home import Home

LISTING = Path(__file__).with_name("surface.txt")
# By the first word of their items. Each takes an empty ``Home``, and yields the rest of each line.
COLLECTORS = {
    "command": commands.commands_and_flags,
    "json": commands.json_keys,
    "setting": commands.settings,
    "python": python.names,
    "entry-point": python.entry_points,
    "mcp": servers.local_server,
    "team": servers.team_server,
    "page": servers.page_routes,
    "installed": installed.hooks_and_servers,
}
_REQUIRES = " requires "


def collect(kind, home):
    return {f"{kind} {item}" for item in COLLECTORS[kind](home)}


def promised(kind=""):
    return {line for line in LISTING.read_text("utf-8").splitlines() if line.startswith(kind)}


def broken_promises(before, now):
    """What would stop a user of ``before``: an item that is gone, or a new demand by one that was there."""
    gone = [f"gone: {item}" for item in before - now if _REQUIRES not in item]
    demands = [item for item in now - before if _REQUIRES in item]
    new_demands = [f"new: {item}" for item in demands if item.partition(_REQUIRES)[0] in before]
    return sorted(gone + new_demands)


def main():
    byheart = str(Path(sys.executable).with_name("byheart"))
    items = set()
    for kind in COLLECTORS:
        with tempfile.TemporaryDirectory() as folder:
            items |= collect(kind, Home(Path(folder), byheart))
    untried = commands.untried_with_json(items) + servers.untried_tools(items)
    if untried:
        sys.exit(
            f"Add a call of these to tests/promises, so that their keys are listed: {', '.join(untried)}"
        )
    broken = broken_promises(promised(), items)
    if broken:
        sys.exit("\n".join(broken))
    LISTING.write_text("".join(f"{item}\n" for item in sorted(items)), "utf-8")


if __name__ == "__main__":
    main()
