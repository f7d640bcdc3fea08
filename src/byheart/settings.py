"""``config.toml``: the owner's settings.

A file that can't be understood is an error, never the defaults: it may be what keeps a folder private.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from byheart import folders
from byheart.errors import ByheartError
from byheart.files import UnreadableFile, read_text, write_atomic
from byheart.locations import Locations, stamp
from byheart.privacy import visibility

MAX_HOT_CACHE_TOKENS = 2000
MAX_ROLE = 500

TEMPLATE = """\
# byheart's settings. A folder glob covers everything below what it matches.

# Never read.
# exclude = ["~/code/top-secret"]

# Remembered, but shown only to you, with --access private.
# private = ["~/personal/*"]

# Groups that are known only inside themselves, and never exported. Each entry is one group.
# isolate = ["~/clients/acme", ["~/clients/globex", "~/code/globex-*"]]

# The most that a new conversation is told unasked, from 100 to 2000.
# hot_cache_tokens = 500

# Erase conversations after so many days. By default they are kept for good.
# retention_days = 365

# The folder of manifests that is shared with other L5 programs.
# library = "~/agent-library"

# What each agent is for, as its manifest tells the others.
# roles.codex = "Lead author: writes most of the code."
"""


class Settings(NamedTuple):
    exclude: tuple[str, ...] = ()
    private: tuple[str, ...] = ()
    isolate: tuple[tuple[str, tuple[str, ...]], ...] = ()  # each group's name and globs
    overlays: tuple[str, ...] = ()
    access: str = visibility.TEAM
    hot_cache_tokens: int = 500
    retention_days: int = 0
    library: str = ""
    roles: tuple[tuple[str, str], ...] = ()  # each agent's id and narrative
    stamp: str = ""  # of the file that these were read from

    def also_under(self, home: str, earlier: list[str]) -> "Settings":
        """What is restricted below the home was so below the homes that the memory has had before."""

        def widened(globs: tuple[str, ...]) -> tuple[str, ...]:
            moved = (
                each + glob[len(home) :] for each in earlier for glob in globs if folders.inside(glob, home)
            )
            return (*globs, *moved)

        isolate = tuple((name, widened(globs)) for name, globs in self.isolate)
        return self._replace(exclude=widened(self.exclude), private=widened(self.private), isolate=isolate)

    def groups_of(self, folder: str) -> list[str]:
        return [name for name, globs in self.isolate if folders.selects(globs, folder)]


def load(locations: Locations) -> Settings:
    """Raises ``ByheartError``, naming the setting and the fix."""
    current = stamp(locations.config)
    if not current and not os.path.lexists(locations.config):
        return Settings()
    import tomllib

    try:
        return _parse(tomllib.loads(_plainly_spaced(read_text(locations.config))), locations)._replace(
            stamp=current
        )
    except (UnreadableFile, ValueError, RecursionError) as error:
        hint = (
            " Write Windows paths in 'single quotes'."
            if "escape" in str(error).lower() or "hex" in str(error)
            else ""
        )
        raise ByheartError(f"Fix {locations.config}: {error}.{hint}") from error


def _plainly_spaced(text: str) -> str:
    """Text copied from a web page has no-break spaces, which TOML allows only within quotes."""
    pieces = re.split(r"""("[^"\n]*"|'[^'\n]*')""", text) if "\xa0" in text else [text]
    return "".join(piece if at % 2 else piece.replace("\xa0", " ") for at, piece in enumerate(pieces))


def _parse(table: dict[str, Any], locations: Locations) -> Settings:
    known = [field for field in Settings._fields if field != "stamp"]
    for key in table:
        if key not in known:
            raise ValueError(f"there is no setting {key!r}; the settings are {', '.join(known)}")
    access = visibility.parse(table.get("access", visibility.TEAM))
    if access is None or access == visibility.PRIVATE:
        raise ValueError('access must be "team" or "public"')
    tokens = table.get("hot_cache_tokens", 500)
    if type(tokens) is not int or tokens < 100:
        raise ValueError(f"hot_cache_tokens must be a number from 100 to {MAX_HOT_CACHE_TOKENS}")
    days = table.get("retention_days", 0)
    if type(days) is not int or not 0 <= days < 100_000:
        raise ValueError("retention_days must be a number of days, or 0 to keep everything")
    isolate = table.get("isolate", [])
    if not isinstance(isolate, dict):
        groups = isolate if isinstance(isolate, list) else [isolate]
        isolate = {", ".join(_strings("isolate", group)): group for group in groups}
    return Settings(
        exclude=_globs("exclude", table.get("exclude", []), locations),
        private=_globs("private", table.get("private", []), locations),
        isolate=tuple((name, _globs("isolate", group, locations)) for name, group in isolate.items()),
        overlays=tuple(map(locations.expand, _strings("overlays", table.get("overlays", [])))),
        access=access,
        hot_cache_tokens=min(tokens, MAX_HOT_CACHE_TOKENS),
        retention_days=days,
        library=_library(table.get("library", ""), locations),
        roles=_roles(table.get("roles", {})),
    )


def _library(value: object, locations: Locations) -> str:
    if not isinstance(value, str) or not value.isprintable():
        raise ValueError('library must be a folder, such as "~/agent-library"')
    # A relative path must not depend on where a command happens to run.
    return value and locations.expand(value if value[0] == "~" else os.path.join(locations.user_home, value))


def _roles(value: object) -> tuple[tuple[str, str], ...]:
    if not isinstance(value, dict) or not all(isinstance(role, str) for role in value.values()):
        raise ValueError('roles must give a text for each agent, as in roles.codex = "Lead author"')
    for agent, role in value.items():
        if agent in Settings._fields:
            raise ValueError(f"{agent} stands under [roles]; move it above that line")
        if len(role.strip()) > MAX_ROLE:
            raise ValueError(f"the role of {agent} has {len(role)} characters, and the limit is {MAX_ROLE}")
    return tuple((agent, role.strip()) for agent, role in value.items())


def _strings(key: str, value: object) -> list[str]:
    items = value if isinstance(value, list) else [value]
    if not all(isinstance(item, str) and item.strip() and item.isprintable() for item in items):
        raise ValueError(f'{key} must be a list of folders, such as ["~/code/example"]')
    return [str(item).strip() for item in items]


def _globs(key: str, value: object, locations: Locations) -> tuple[str, ...]:
    globs: list[str] = []
    for text in _strings(key, value):
        glob = text.replace("\\", "/")
        for home in ("~", "$HOME", "${HOME}", "%USERPROFILE%"):
            if glob == home or glob.startswith(home + "/"):
                glob = locations.user_home + glob.removeprefix(home)
        if absolute := folders.normal(glob):
            globs += folders.spellings(absolute)
        else:
            # As in .gitignore, a relative glob matches at any depth.
            globs.append("**/" + glob.removeprefix("./").removeprefix("*/").rstrip("/"))
    return tuple(globs)


def create_template(locations: Locations) -> None:
    if not os.path.lexists(locations.config):
        write_atomic(locations.config, TEMPLATE)


def add_overlay(locations: Locations, folder: str) -> None:
    """Register a brain folder."""
    if folder not in load(locations).overlays:
        with _editing(locations) as document:
            registered = document.get("overlays", [])
            if isinstance(registered, str) or not registered:
                document["overlays"] = [registered, folder] if registered else [folder]
            else:
                registered.append(folder)


def add_restrictions(locations: Locations, source: Locations) -> None:
    """Exclude, keep private and isolate here what the settings of ``source`` do."""
    import tomllib

    mine, theirs = load(locations), load(source)
    for key in ("exclude", "private", "isolate"):
        if not set(getattr(theirs, key)) <= set(getattr(mine, key)):
            stated = tomllib.loads(_plainly_spaced(read_text(source.config)))[key]
            with _editing(locations) as document:
                both = [
                    each for value in (document.unwrap().get(key, []), stated) for each in _entries(value)
                ]
                document[key] = [each for at, each in enumerate(both) if each not in both[:at]]
    if theirs.access == visibility.PUBLIC != mine.access:
        with _editing(locations) as document:
            document["access"] = theirs.access


def _entries(value: Any) -> list[Any]:
    return list(value.values()) if isinstance(value, dict) else value if isinstance(value, list) else [value]


def keep_library(locations: Locations) -> None:
    """Write down what ``BYHEART_LIBRARY`` names: agents don't pass it on to hooks and servers."""
    configured = load(locations).library
    if locations.environ.get("BYHEART_LIBRARY") and locations.library("") != configured:
        with _editing(locations) as document:
            document["library"] = locations.library("")


@contextmanager
def _editing(locations: Locations) -> Iterator[Any]:
    """The rest of the file stays as the owner wrote it."""
    import tomlkit

    create_template(locations)
    document = tomlkit.parse(_plainly_spaced(read_text(locations.config)))
    yield document
    write_atomic(locations.config, tomlkit.dumps(document))
