"""Markdown documents and their front matter."""

import json
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from byheart.rules import rule
from byheart.text import front_matter, markdown

JUNK = st.lists(
    st.sampled_from(["---\n", "\n", "a: ", "b", " ", "\t", "\xa0", "- ", "#", *"[]{},'\"“”\\*&|>:"]),
    max_size=20,
).map("".join)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('<h1 align="center">\n  app\n</h1>\n<p>Does <b>it</b>.</p>', "heading app|paragraph Does it."),
        ("=====\napp\n=====\n\n.. image:: a.png\n\nDoes it.", "heading app|paragraph Does it."),
        ("One\ntwo\n---\n", "paragraph One two"),
        ("<!--\n| a |\n|b| -->\nSeen.", "paragraph Seen."),
        ("````\n```\ncode\n```\n````\n| a |\n|---|\n\nSeen.", "paragraph Seen."),
        ("> [!NOTE]\n> Old.\n\n> Fast.", "alert Old.|quote Fast."),
        ("• one\n- [x] two\n\n      indented", "item one|item two|paragraph indented"),
        ("See [a](x_(y)), [[b|c]] and [d][e].", "paragraph See a, c and d."),
        ("`**/*.py`, __init__.py, Vec<T>, __so bold__", "paragraph **/*.py, __init__.py, Vec<T>, so bold"),
    ],
)
def test_the_blocks_of_a_document(text, expected):
    assert "|".join(f"{block.kind} {block.text}" for block in markdown.blocks(text)) == expected


@given(st.text("ab #*_`[]()<>!-=\n|~&;h1\t", max_size=80))
def test_any_markdown_becomes_blocks_of_one_line(text):
    assert all(block.text and "\n" not in block.text for block in markdown.blocks(text))


@pytest.mark.parametrize("unit", ["[", "[" * 999 + "\n\n", ">", "- " * 15 + "a\n"], ids=range(4))
def test_a_mebibyte_of_markup_takes_little_work(unit):
    started = time.process_time()
    title, *_ = markdown.blocks("# app\n" + unit * (2**20 // len(unit)))
    assert title.text == "app"
    assert time.process_time() - started < 10  # of this process's own time; without limits it is minutes


@given(JUNK, st.booleans())
def test_any_front_matter_adds_up_to_its_file_and_gives_values_or_a_clear_error(junk, unclosed):
    text = f"---\n{junk}"
    document = front_matter.split(text, unclosed=unclosed)
    assert document.text() == text
    assert "\n".join(line.source for line in document.lines()) == document.header.removesuffix("\n")
    assert all(value.strip() for line in document.lines() for value in line.values())
    try:
        json.dumps(document.as_yaml())
    except ValueError as error:
        assert str(error).startswith(("it ", "an alias"))


@given(st.lists(st.text("ab *#:,'\"\\[]é", min_size=1).filter(str.strip), min_size=1, max_size=3))
def test_a_quoted_list_is_read_as_it_was_written(values):
    document = front_matter.split(f"---\nDeny-Paths: {json.dumps(values, ensure_ascii=False)}\n---\n")
    (line,) = document.lines()
    assert {line.key: line.values()} == {"deny_paths": values}


def test_a_field_has_the_lines_below_it():
    document = front_matter.split("---\nmeta:\n  tags: x\ntags:\n- a\n\n  - b\n\nname: c\n---\n")
    assert [line.number for line in document.field("tags")] == [4, 5, 6, 7]


def test_a_rules_hash_is_the_one_that_was_released():
    text = (
        "---\nStrength: Hard\ndomain: UI/UX  # mine\npaths: [src/**, '*.{a,b}']\n"
        'verify:\n  - "make  test"\n  - *.sh # all\n---\n# Keep it plain.\n'
    )
    assert rule.parse("a", text).content_hash() == "d641d89f910dd428dd6331b00d01c958"
