import json

import pytest
from hypothesis import given

from byheart import fastjson
from tests.support.strategies import JSON_VALUES


@given(JSON_VALUES)
def test_the_hooks_json_agrees_with_the_standard_one(value):
    assert json.loads(fastjson.dumps(value)) == value == fastjson.loads(json.dumps(value))


@pytest.mark.parametrize("text", ["", "{", '{"a": }', "{} x", "nul"])
def test_the_hooks_json_refuses_junk(text):
    with pytest.raises(ValueError, match="line 1"):
        fastjson.loads(text)
