"""What ``config.toml`` may say."""

import pytest

from byheart import settings
from byheart.errors import ByheartError


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('privat = ["~/a"]', "there is no setting 'privat'; the settings are exclude, private,"),
        ("private = [1]", 'private must be a list of folders, such as ["~/code/example"]'),
        ('exclude = "C:\\temp"', "exclude must be a list of folders"),
        ('exclude = "C:\\Users"', "Write Windows paths in 'single quotes'."),
        ('isolate = [[["a"]]]', "isolate must be a list of folders"),
        ('access = "private"', 'access must be "team" or "public"'),
        ("hot_cache_tokens = true", "hot_cache_tokens must be a number from 100 to 2000"),
        ("retention_days = -1", "retention_days must be a number of days, or 0 to keep everything"),
        ("library = 2026-01-05", 'library must be a folder, such as "~/agent-library"'),
        ("roles.codex = 1", "roles must give a text for each agent"),
        ('[roles]\nprivate = ["~/a"]', "private stands under [roles]; move it above that line"),
    ],
)
def test_a_mistake_is_named_with_its_fix(world, text, message):
    world.config(text)
    with pytest.raises(ByheartError) as raised:
        settings.load(world.locations, cached=True)
    assert message in str(raised.value)


def test_cached_settings_follow_the_file_and_outlive_a_damaged_cache(world):
    world.config('isolate.acme = "/a"\nroles.codex = " Lead "\nhot_cache_tokens = 9000')
    first = settings.load(world.locations, cached=True)
    assert (first.isolate, first.roles, first.hot_cache_tokens) == (
        {"acme": ("/a",)},
        {"codex": "Lead"},
        2000,
    )
    assert settings.load(world.locations, cached=True) == first
    world.config('private = "/b"')
    assert settings.load(world.locations, cached=True).private == ("/b",)
    world.write(world.store / "cache/settings.json", "[1")
    assert settings.load(world.locations, cached=True).private == ("/b",)
