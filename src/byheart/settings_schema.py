"""What ``config.toml`` may say, and what to tell the owner when it says something else."""

import tomllib
from typing import Annotated, Any

import msgspec

from byheart.privacy import visibility

MAX_ROLE = 500

_Folders = str | list[str]


class _Table(msgspec.Struct):
    exclude: _Folders = []
    private: _Folders = []
    isolate: str | list[_Folders] | dict[str, _Folders] = []
    overlays: _Folders = []
    access: str = visibility.TEAM
    hot_cache_tokens: Annotated[int, msgspec.Meta(ge=100)] = 0  # a default isn't checked
    retention_days: Annotated[int, msgspec.Meta(ge=0, lt=100_000)] = 0
    library: str = ""
    roles: dict[str, str] = {}


_LIST_OF_FOLDERS = 'must be a list of folders, such as ["~/code/example"]'
# By setting, what a wrong value is told.
_FIXES = {
    "exclude": _LIST_OF_FOLDERS,
    "private": _LIST_OF_FOLDERS,
    "isolate": _LIST_OF_FOLDERS,
    "overlays": _LIST_OF_FOLDERS,
    "access": 'must be "team" or "public"',
    "hot_cache_tokens": "must be a number from 100 to 2000",
    "retention_days": "must be a number of days, or 0 to keep everything",
    "library": 'must be a folder, such as "~/agent-library"',
    "roles": 'must give a text for each agent, as in roles.codex = "Lead author"',
}


def parse(text: str) -> dict[str, Any]:
    """Return the value of every setting in one form, with folders as they were written.

    Raises ``ValueError``, naming the setting and the fix.
    """
    table = _validated(tomllib.loads(text))
    access = visibility.parse(table.access)
    if access not in (visibility.TEAM, visibility.PUBLIC):
        raise _wrong("access")
    if not table.library.isprintable():
        raise _wrong("library")
    return {
        "exclude": _folders("exclude", table.exclude),
        "private": _folders("private", table.private),
        "isolate": _groups(table.isolate),
        "overlays": _folders("overlays", table.overlays),
        "access": access,
        "hot_cache_tokens": table.hot_cache_tokens,
        "retention_days": table.retention_days,
        "library": table.library,
        "roles": _roles(table.roles),
    }


def _validated(document: dict[str, Any]) -> _Table:
    # One at a time, to know which is wrong.
    for setting, value in document.items():
        if setting not in _FIXES:
            raise ValueError(f"there is no setting {setting!r}; the settings are {', '.join(_FIXES)}")
        if setting == "roles" and isinstance(value, dict):
            _refuse_settings_among(value)
        try:
            msgspec.convert({setting: value}, _Table)
        except msgspec.ValidationError:
            raise _wrong(setting) from None
    return msgspec.convert(document, _Table)


def _wrong(setting: str) -> ValueError:
    return ValueError(f"{setting} {_FIXES[setting]}")


def _refuse_settings_among(roles: dict[str, Any]) -> None:
    """A line that is added at the end of the file belongs to the last table."""
    for key in roles:
        if key in _FIXES:
            raise ValueError(f"{key} stands under [roles]; move it above that line")


def _folders(setting: str, value: _Folders) -> list[str]:
    written = [value] if isinstance(value, str) else value
    # A backslash in double quotes makes a tab or a newline of "\t" and "\n" in a Windows path.
    if not all(folder.strip() and folder.isprintable() for folder in written):
        raise _wrong(setting)
    return [folder.strip() for folder in written]


def _groups(isolate: str | list[_Folders] | dict[str, _Folders]) -> dict[str, list[str]]:
    """Return each group's folders by its name. A group in a list is named after its folders."""
    if isinstance(isolate, dict):
        return {name: _folders("isolate", group) for name, group in isolate.items()}
    if isinstance(isolate, str):
        isolate = [isolate]
    groups = [_folders("isolate", group) for group in isolate]
    return {", ".join(group): group for group in groups}


def _roles(roles: dict[str, str]) -> dict[str, str]:
    for agent, role in roles.items():
        if len(role.strip()) > MAX_ROLE:
            raise ValueError(f"the role of {agent} has {len(role)} characters, and the limit is {MAX_ROLE}")
    return {agent: role.strip() for agent, role in roles.items()}
