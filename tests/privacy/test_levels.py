import pytest

from byheart.privacy import visibility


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
