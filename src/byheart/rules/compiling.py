"""Compiles the rules for the hook: ``python -m byheart.rules.compiling HOME [REPOSITORY]`` prints them.

Reading a rule's file in its encoding takes a library, which the hook doesn't load.
"""

import sys

from byheart import fastjson
from byheart.locations import Locations
from byheart.rules import inforce
from byheart.rules.places import repository_at


def main(home: str, root: str = "") -> None:
    locations = Locations(home)
    repository = repository_at(root, locations) if root else None
    compiled = inforce.load(locations, repository).compiled
    sys.stdout.buffer.write(fastjson.dumps(compiled).encode())


if __name__ == "__main__":
    main(*sys.argv[1:])
