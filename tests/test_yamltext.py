import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from byheart import yamltext
from tests.support.strategies import JSON_VALUES


@given(JSON_VALUES)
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
