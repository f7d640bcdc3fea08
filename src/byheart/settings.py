"""``config.toml``: the owner's settings, read and added to. ``settings_schema`` says what is valid.

A file that can't be understood is an error, never the defaults: it may be what keeps a folder private.
The parsers are imported where they are used, as a refresh that finds nothing new needs none of them.
"""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from types import MappingProxyType
from typing import Any, NamedTuple

from byheart import folders
from byheart.errors import ByheartError
from byheart.files import UnreadableFile, read_bytes, write_atomic
from byheart.locations import Locations, digest, stamp
from byheart.parse_cache import ParseCache
from byheart.privacy import visibility
from byheart.privacy.misreading import unambiguous_text
from byheart.privacy.verdicts import Boundaries

HOT_CACHE_TOKENS = 500
MAX_HOT_CACHE_TOKENS = 2000
_HOME_SPELLINGS = ("~", "$HOME", "${HOME}", "%USERPROFILE%")

TEMPLATE = """\
# byheart's settings. A folder glob covers everything below what it matches.

# Never read.
# exclude = ["~/code/top-secret"]

# Remembered, but shown only to you, with --access private.
# private = ["~/personal/*"]

# Groups that are known only inside themselves, and never exported. Each entry is one group.
# isolate = ["~/clients/acme", ["~/clients/globex", "~/code/globex-*"]]

# The most that a new conversation is told unasked, from 100 to 2000. Unless you set it, that is
# about 500, and your own facts, notes and rules come on top.
# hot_cache_tokens = 500

# Erase conversations after so many days. By default they are kept for good.
# retention_days = 365

# The folder of manifests that is shared with other L5 programs.
# library = "~/agent-library"

# What each agent is for, as its manifest tells the others.
# roles.codex = "Lead author: writes most of the code."
"""


class Settings(NamedTuple):
    """The owner's settings, with every folder and glob made absolute."""

    exclude: tuple[str, ...] = ()
    private: tuple[str, ...] = ()
    isolate: Mapping[str, tuple[str, ...]] = MappingProxyType({})  # each group's globs, by its name
    overlays: tuple[str, ...] = ()
    access: str = visibility.TEAM
    hot_cache_tokens: int = 0  # 0 if the owner has set no limit
    retention_days: int = 0
    library: str = ""
    roles: Mapping[str, str] = MappingProxyType({})  # by the agent's id
    stamp: str = ""  # of the file that these were read from

    def also_under(self, home: str, earlier_homes: list[str]) -> "Settings":
        """Restrict below the homes that the memory has had before what is restricted below ``home``."""

        def widened(globs: tuple[str, ...]) -> tuple[str, ...]:
            below_home = [glob.removeprefix(home) for glob in globs if folders.inside(glob, home)]
            return globs + tuple(earlier + rest for earlier in earlier_homes for rest in below_home)

        return self._replace(
            exclude=widened(self.exclude),
            private=widened(self.private),
            isolate={name: widened(globs) for name, globs in self.isolate.items()},
        )

    def boundaries(self) -> Boundaries:
        return Boundaries(self.exclude, self.private, tuple(self.isolate.items()))


def load(locations: Locations, *, cached: bool = False) -> Settings:
    """Read the settings. Raises ``ByheartError``, naming the setting and the fix.

    With ``cached``, the parsed file is kept in the cache folder for the next time.
    """
    current = stamp(locations.config)
    if not current and not os.path.lexists(locations.config):
        return Settings()
    try:
        data = read_bytes(locations.config)
        stated = _parse_once(data, locations) if cached else _parse(data)
        return _resolved(stated, locations)._replace(stamp=current)
    except (UnreadableFile, ValueError, RecursionError) as error:
        message = f"Fix {locations.config}: {error}."
        if "escape" in str(error).lower() or "hex" in str(error):
            message += " Write Windows paths in 'single quotes'."
        raise ByheartError(message) from error


def _parse(data: bytes) -> dict[str, Any]:
    from byheart import settings_schema

    return settings_schema.parse(_as_toml(data))


def _parse_once(data: bytes, locations: Locations) -> dict[str, Any]:
    cache = ParseCache(locations, "settings")
    stated: dict[str, Any] = cache.get(digest(data.hex()), lambda: _parse(data))
    cache.save()
    return stated


def _as_toml(data: bytes) -> str:
    """Decode the file. Text copied from a web page has no-break spaces, which TOML allows only in quotes."""
    quoted_or_space = r"""("[^"\n]*"|'[^'\n]*')|\xa0"""
    return re.sub(quoted_or_space, lambda found: found[1] or " ", unambiguous_text(data))


def _resolved(stated: dict[str, Any], locations: Locations) -> Settings:
    """Make the folders absolute. This is never cached, as a link may lead elsewhere by now."""
    written = Settings(**stated)
    return written._replace(
        exclude=_globs(written.exclude, locations),
        private=_globs(written.private, locations),
        isolate={name: _globs(group, locations) for name, group in written.isolate.items()},
        overlays=tuple(locations.expand(folder) for folder in written.overlays),
        hot_cache_tokens=min(written.hot_cache_tokens, MAX_HOT_CACHE_TOKENS),
        library=_library(written.library, locations),
    )


def _globs(written: Sequence[str], locations: Locations) -> tuple[str, ...]:
    globs: list[str] = []
    for text in written:
        glob = text.replace("\\", "/")
        for home in _HOME_SPELLINGS:
            if glob == home or glob.startswith(home + "/"):
                glob = locations.user_home + glob.removeprefix(home)
        absolute = folders.normal(glob)
        if absolute:
            globs += folders.spellings(absolute)
        else:
            # As in .gitignore, a relative glob matches at any depth.
            globs.append("**/" + glob.removeprefix("./").removeprefix("*/").rstrip("/"))
    return tuple(globs)


def _library(written: str, locations: Locations) -> str:
    if not written:
        return ""
    if written.startswith("~"):
        return locations.expand(written)
    # A relative path must not depend on where a command happens to run.
    return locations.expand(os.path.join(locations.user_home, written))


def create_template(locations: Locations) -> None:
    """Write a file that explains the settings, unless there is one."""
    if not os.path.lexists(locations.config):
        write_atomic(locations.config, TEMPLATE)


def add_overlay(locations: Locations, folder: str) -> None:
    """Register a brain folder."""
    if folder in load(locations).overlays:
        return
    with _editing(locations) as document:
        registered = document.get("overlays")
        if not registered:
            document["overlays"] = [folder]
        elif isinstance(registered, str):
            document["overlays"] = [registered, folder]
        else:
            registered.append(folder)


def add_restrictions(locations: Locations, source: Locations) -> None:
    """Exclude, keep private and isolate here what the settings of ``source`` do."""
    ours, theirs = load(locations), load(source)
    if not set(theirs.exclude) <= set(ours.exclude):
        _add_entries("exclude", locations, source)
    if not set(theirs.private) <= set(ours.private):
        _add_entries("private", locations, source)
    if not theirs.isolate.items() <= ours.isolate.items():
        _add_entries("isolate", locations, source)
    if theirs.access == visibility.PUBLIC and ours.access != visibility.PUBLIC:
        with _editing(locations) as document:
            document["access"] = visibility.PUBLIC


def _add_entries(setting: str, locations: Locations, source: Locations) -> None:
    """Add to a setting the entries that it has in ``source``, as they are written there."""
    theirs = _entries(_document(source), setting)
    with _editing(locations) as document:
        combined = []
        for entry in _entries(document, setting) + theirs:
            if entry not in combined:
                combined.append(entry)
        document[setting] = combined


def _entries(document: Any, setting: str) -> list[Any]:
    value = document.unwrap().get(setting, [])
    if isinstance(value, dict):
        return list(value.values())
    return value if isinstance(value, list) else [value]


def keep_library(locations: Locations) -> None:
    """Write down what ``BYHEART_LIBRARY`` names: agents don't pass it on to hooks and servers."""
    configured = load(locations).library
    if locations.environ.get("BYHEART_LIBRARY") and locations.library("") != configured:
        with _editing(locations) as document:
            document["library"] = locations.library("")


@contextmanager
def _editing(locations: Locations) -> Iterator[Any]:
    """Yield the file's TOML document, and write it back. What isn't changed stays as the owner wrote it."""
    create_template(locations)
    document = _document(locations)
    yield document
    write_atomic(locations.config, document.as_string())


def _document(locations: Locations) -> Any:
    import tomlkit

    return tomlkit.parse(_as_toml(read_bytes(locations.config)))
