import pytest

from byheart.files import UnreadableFile, read_text, replacing


def test_an_oversized_file_is_refused_with_the_limit(world):
    with pytest.raises(UnreadableFile, match="limit of 1 KiB"):
        read_text(str(world.write("a.md", "x" * 2000)), 1024)


def test_a_failed_write_leaves_the_file_as_it_was(world):
    path = world.write("only/a.txt", "before")
    with pytest.raises(KeyError), replacing(str(path)) as temporary:
        world.write(temporary, "half")
        raise KeyError
    assert [each.read_text() for each in path.parent.iterdir()] == ["before"]
