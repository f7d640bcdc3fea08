import fnmatch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from byheart import folders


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
