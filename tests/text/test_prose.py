from hypothesis import given
from hypothesis import strategies as st

from byheart.text.prose import prose


@given(st.text("ab #*_`[]()<>!-=\n|~&;", max_size=80))
def test_markdown_of_any_kind_becomes_one_line(text):
    assert "\n" not in prose(text)
