import fnmatch
import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from byheart import fastjson, folders, log, yamltext
from byheart.files import UnreadableFile, read_text, replacing
from byheart.privacy import visibility
from byheart.text.prose import prose

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-(10**9), 10**9) | st.text(),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=5), inner, max_size=4),
    max_leaves=12,
)


@given(VALUES)
def test_the_hooks_json_agrees_with_the_standard_one(value):
    assert json.loads(fastjson.dumps(value)) == value == fastjson.loads(json.dumps(value))


@pytest.mark.parametrize("text", ["", "{", '{"a": }', "{} x", "nul"])
def test_the_hooks_json_refuses_junk(text):
    with pytest.raises(ValueError, match="line 1"):
        fastjson.loads(text)


@given(
    st.text("ab*?", min_size=1, max_size=6).filter(lambda glob: glob.strip("*")),
    st.text("ab", min_size=1, max_size=6),
)
def test_globs_agree_with_fnmatch(glob, name):
    assert folders.selects([f"/x/{glob}"], f"/x/{name}/below") == fnmatch.fnmatchcase(name, glob)


@pytest.mark.parametrize(
    ("glob", "folder", "selected"),
    [
        ("/a/b", "/a/bc", False),
        ("/a/*", "/a", True),
        ("/a/**/c", "/a/x/y/c/d", True),
        ("**/c", "/c", True),
        ("/a/[xy]", "/a/y", True),
    ],
)
def test_globs(glob, folder, selected):
    assert folders.selects([glob], folder) is selected


def test_folders_have_one_spelling():
    assert (
        folders.normal("c:\\Users\\dev\\app\\")
        == folders.normal("\\\\?\\C:\\Users\\dev\\app")
        == "C:/Users/dev/app"
    )
    assert folders.normal("/a//b/./c/../") == "/a/b"
    assert folders.normal("relative") == ""


@pytest.mark.parametrize(
    ("stated", "tags", "policy", "level"),
    [
        ("public", [" Financial "], None, "private"),
        ("public", ["mine"], {"private_tags": ["Mine"]}, "private"),
        (" PUBLIC", ["ours"], {"team_tags": ["ours"]}, "public"),
        (None, ["ours"], {"team_tags": ["ours"], "default": "private"}, "team"),
        (None, [], {"default": "team"}, "team"),
        (None, None, None, "public"),
        ("friends", [], None, None),
        ("public", "work", None, None),
        ("public", [], {"default": 3}, None),
    ],
)
def test_visibility_precedence(stated, tags, policy, level):
    assert visibility.level_of(stated, tags, policy) == level


def test_an_oversized_file_is_refused_with_the_limit(world):
    with pytest.raises(UnreadableFile, match="limit of 1 KiB"):
        read_text(str(world.write("a.md", "x" * 2000)), 1024)


def test_a_failed_write_leaves_the_file_as_it_was(world):
    path = world.write("only/a.txt", "before")
    with pytest.raises(KeyError), replacing(str(path)) as temporary:
        world.write(temporary, "half")
        raise KeyError
    assert [each.read_text() for each in path.parent.iterdir()] == ["before"]


def test_logs_are_bounded_and_keep_the_newest(world):
    for number in range(2000):
        log.append(world.locations, "a.log", f"{number} {'x' * 500}")
    assert sum(path.stat().st_size for path in (world.store / "log").iterdir()) < 2.1 * log.MAX_BYTES
    assert log.lines(world.locations, "a.log")[-1].startswith("1999 ")


@given(VALUES)
def test_yaml_reads_what_pyyaml_writes(value):
    assert yamltext.load(yaml.safe_dump(value), typed=True) == value


@given(st.text("ab:-[]{},&*!|>'\"\n #?<%\t", max_size=40))
def test_yaml_junk_is_a_value_or_a_clear_error(text):
    try:
        json.dumps(yamltext.load(text))
    except ValueError as error:
        assert str(error).startswith(("it ", "an alias"))


def test_yaml_bombs_are_refused():
    bomb = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 12))
    with pytest.raises(ValueError, match="aliases expand"):
        yamltext.load(bomb)
    with pytest.raises(ValueError, match="nest"):
        yamltext.load("[" * 200_000)


@given(st.text("ab #*_`[]()<>!-=\n|~&;", max_size=80))
def test_markdown_of_any_kind_becomes_one_line(text):
    assert "\n" not in prose(text)
