"""The one parser of the apply_patch format, and its two uses: the history and the rules."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from byheart.agents.formats.apply_patch import patched_files
from tests.support.rules import Repo

HEADINGS = ["*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "]
PIECES = [
    *HEADINGS,
    "*** ",
    "*** End of File",
    "Add File",
    ": ",
    "\n",
    "\r",
    " ",
    "\t",
    "\x0c",
    "a.py",
    "é",
    "\0",
]
NOISE = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)
PATHS = st.sampled_from(["a.py", "/abs/b.py", "with space.md", "C:\\c: d.txt", "*** e", "日本語.txt"])
CONTENT_LINES = st.tuples(st.sampled_from("+- "), NOISE).map(lambda parts: "".join(parts).replace("\n", ""))
SECTIONS = st.tuples(st.sampled_from(HEADINGS), PATHS, st.lists(CONTENT_LINES, max_size=3))


@given(st.lists(SECTIONS, max_size=4), st.sampled_from(["\n", "\r\n", " \n"]))
def test_a_patch_names_its_files_whatever_their_content(sections, newline):
    lines = ["*** Begin Patch"]
    for heading, path, content in sections:
        lines += [heading + path, "@@", *content]
    lines.append("*** End Patch")
    assert patched_files(newline.join(lines)) == [path for _, path, _ in sections]


@given(NOISE)
def test_any_text_gives_the_paths_of_its_heading_lines_and_no_other(text):
    heading_lines = [line for line in text.split("\n") if line.startswith(tuple(HEADINGS))]
    paths = [line.partition(": ")[2].strip() for line in heading_lines]
    assert patched_files(text) == [path for path in paths if path]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_history_and_the_rules_see_the_same_file(world, newline):
    patch = newline.join(["*** Begin Patch", "*** Update File: db/1.sql", "*** End Patch"])
    repo = Repo(world)
    repo.add("Never edit a migration.", "--deny-path", "db/*.sql")
    world.codex(repo.folder, paginated=False).call("apply_patch", "Done.", input=patch)
    assert world.messages() == [("edit", "db/1.sql")]
    assert "Never edit a migration." in repo.refusal("apply_patch", command=patch)
