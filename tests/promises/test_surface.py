"""Whatever was public in a release keeps working. See "The two promises" in docs/development.md."""

import pytest

from tests.promises import surface
from tests.support.home import Home


@pytest.mark.parametrize("kind", surface.COLLECTORS)
def test_nothing_public_has_gone(world, kind):
    promised = surface.promised(f"{kind} ")
    assert promised
    broken = surface.broken_promises(promised, surface.collect(kind, world))
    assert not broken, "\n".join(broken)


@pytest.mark.integration
def test_every_command_gives_its_keys_as_a_process_of_its_own(world):
    """A command imports its modules only when it is run, and this process has them all already."""
    now = surface.collect("json", Home(world.folder))
    assert surface.broken_promises(surface.promised("json "), now) == []


def test_the_listing_is_sorted_and_every_line_is_checked():
    lines = surface.LISTING.read_text("utf-8").splitlines()
    assert lines == sorted(set(lines))
    assert {line.split()[0] for line in lines} == set(surface.COLLECTORS)


@pytest.mark.parametrize(
    ("now", "broken"),
    [
        ({"f", "f(a)", "f requires a", "f(b)", "g", "g requires c"}, []),
        ({"f", "f(a)"}, []),
        ({"f"}, ["gone: f(a)"]),
        ({"f", "f(a)", "f(b)", "f requires b"}, ["new: f requires b"]),
    ],
    ids=["additions", "a demand is dropped", "an item goes", "a new demand"],
)
def test_what_breaks_a_promise(now, broken):
    assert surface.broken_promises({"f", "f(a)", "f requires a"}, now) == broken
