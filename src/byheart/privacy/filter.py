"""Deciding what one audience may see of conversations and of the library's rows.

Cards don't pass through here: they are masked when the index is made.
"""

from typing import Any, NamedTuple

from byheart import folders
from byheart.model import subjects_of
from byheart.privacy.masking import HiddenNames, Masker, NameOwner, masked
from byheart.privacy.verdicts import UNRESTRICTED, Boundaries
from byheart.privacy.visibility import Audience

# The fields of a manifest's row that are lists of names.
_NAME_LISTS = ("aliases", "tags", "supersedes", "related_entities")


class PrivacyRules(NamedTuple):
    """All that is kept from some agent. The index stores it."""

    hidden_names: HiddenNames
    boundaries: Boundaries
    lowest_level: str  # the access that the settings give to agents
    user_home: str

    @classmethod
    def from_stored(cls, stored: list[Any]) -> "PrivacyRules":
        names, boundaries, lowest_level, user_home = stored
        hidden_names = {key: list(map(NameOwner._make, owners)) for key, owners in names.items()}
        return cls(hidden_names, Boundaries.from_stored(boundaries), lowest_level, user_home)

    def masker(self) -> Masker:
        return Masker(self.hidden_names, self.lowest_level)


class PrivacyFilter:
    """The privacy rules as they apply to one audience."""

    def __init__(self, rules: PrivacyRules, audience: Audience, masker: Masker | None = None) -> None:
        """Filters that share a ``masker`` share the work of preparing the hidden names."""
        masker = masker or rules.masker()
        self.audience = audience
        self.boundaries = rules.boundaries
        self.names = masker.finder(audience.level, *audience.groups)  # that are hidden from this audience
        self._user_home = rules.user_home

    def mask(self, value: Any) -> Any:
        """A text, record, list or dict with the hidden names masked."""
        return masked(self.names, value)

    def admits_folders(self, paths: list[str], cwd: str = "") -> bool:
        """Whether the audience may see work in ``cwd`` and at ``paths``, which may be relative or begin with "~"."""
        if not self.boundaries.restricts_anything():
            return True
        base = self._absolute(cwd, "")
        absolute = [base] + [self._absolute(path, base) for path in paths]
        scope = self.boundaries.scope_of(filter(None, absolute))
        if scope is None:
            return False
        return scope == UNRESTRICTED or self.audience.sees(scope.level, scope.group)

    def _absolute(self, path: str, base: str) -> str:
        """Empty for a relative path without a base."""
        if path == "~" or path.startswith("~/"):
            path = self._user_home + path.removeprefix("~")
        absolute = folders.normal(path)
        if base and not absolute:
            return folders.normal(f"{base}/{path}")
        return absolute

    def admits(self, row: dict[str, Any]) -> bool:
        """Whether a manifest's row is about nothing hidden. Its own level is the caller's to check."""
        if "name" in row:
            if self.names.keys_in(row["name"]):
                return False
            return not any(alias in self.names for alias in row.get("aliases", ()))
        if any(name in self.names for name in subjects_of(row)):
            return False
        return self.admits_folders(row.get("files_touched", []), row.get("cwd", ""))

    def mask_row(self, row: dict[str, Any]) -> dict[str, Any]:
        """An admitted row with the hidden names dropped from its lists and masked in its text."""
        if not self.names:
            return row
        kept = dict(row)
        for field in _NAME_LISTS:
            if isinstance(row.get(field), list):
                kept[field] = [name for name in row[field] if not self.names.keys_in(str(name))]
        if self.names.keys_in(str(row.get("superseded_by", ""))):
            del kept["superseded_by"]
        return {field: value for field, value in self.mask(kept).items() if value != []}
