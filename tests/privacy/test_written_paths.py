"""The search for paths takes any text."""

from hypothesis import given
from hypothesis import strategies as st

from byheart import folders
from byheart.model import Kind
from byheart.privacy.paths.trail import Trail

PIECES = [
    *"cd pushd cat echo git -C -m --exclude bash -c python EOF a b.py ~ ~x $HOME ${HOME} $PWD file:// C:".split(),
    *"/\\.*?[]{},:=@'\"`$()<>|&;! \n\0\ud800",
    *("..", "<<", "&&", "$(", "==> ", "[redacted]"),
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)


def trail_in(world):
    trail = Trail(str(world.home))
    trail.enter(str(world.home / "code/app"))
    return trail


def test_whatever_is_found_is_an_absolute_path(world):
    @given(TEXTS, st.sampled_from([Kind.COMMAND, Kind.TOOL, Kind.EDIT, Kind.USER]))
    def check(text, kind):
        trail = trail_in(world)
        for touch in trail.of_message(kind, text) + trail.of_output(text):
            assert folders.normal(touch.path)

    check()


def test_nothing_that_follows_a_command_hides_its_path(world):
    @given(TEXTS)
    def check(rest):
        touches = trail_in(world).of_message(Kind.COMMAND, f"cat ../../diary/may.md ; {rest}")
        assert str(world.home / "diary/may.md") in [touch.path for touch in touches]

    check()
