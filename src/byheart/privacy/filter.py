"""The door for what isn't an entity's card: conversations, and the library's other rows."""

from typing import Any, NamedTuple

from byheart import folders
from byheart.model import subjects_of
from byheart.privacy import visibility
from byheart.privacy.masking import HiddenNames, Masker, masked


class Boundaries(NamedTuple):
    """Which folders are restricted, by the settings or by a note on their project."""

    exclude: tuple[str, ...] = ()
    private: tuple[str, ...] = ()
    isolate: tuple[tuple[str, tuple[str, ...]], ...] = ()
    projects: tuple[tuple[str, str, str], ...] = ()  # folder, level and group

    def around(self, places: "list[str]") -> tuple[str, str] | None:
        """The level and group of what was done in all these folders; None if one is excluded."""
        level, groups = visibility.TEAM, set()
        for folder in places if any(self) else ():
            if folders.selects(self.exclude, folder):
                return None
            own = {name for name, globs in self.isolate if folders.selects(globs, folder)}
            holders = [each for each in self.projects if folders.inside(folder, each[0])]
            _, holders_level, group = max(holders, default=("", "", ""))
            groups |= {group} if group else set(sorted(own)[:1])
            if (
                holders_level == visibility.PRIVATE
                or folders.selects(self.private, folder)
                or folders.is_obscured(folder)
            ):
                level = visibility.PRIVATE
        # What spans two groups belongs in neither.
        return (visibility.PRIVATE, "") if len(groups) > 1 else (level, "".join(groups))


class PrivacyRules(NamedTuple):
    """All that is kept from some agent. The index stores it."""

    bearers: HiddenNames
    boundaries: Boundaries
    lowest_level: str
    user_home: str

    @classmethod
    def from_stored(cls, stored: list[Any]) -> "PrivacyRules":
        hidden_names, boundaries, lowest_level, user_home = stored
        return cls(hidden_names, Boundaries(*boundaries), lowest_level, user_home)

    def masker(self) -> Masker:
        return Masker(self.bearers, self.lowest_level)


class PrivacyFilter:
    """What one audience may see."""

    def __init__(
        self, hidden: PrivacyRules, audience: visibility.Audience, masker: Masker | None = None
    ) -> None:
        self.audience, self.boundaries, self._user_home = audience, hidden.boundaries, hidden.user_home
        self.names = (masker or hidden.masker()).finder(audience.level, *audience.groups)

    def mask(self, value: Any) -> Any:
        return masked(self.names, value)

    def admits_folders(self, places: list[str], cwd: str = "") -> bool:
        """``places`` may begin at the home, or be relative to ``cwd``."""
        absolute: list[str] = []
        for each in (cwd, *places) if any(self.boundaries) else ():
            path = self._user_home + each[1:] if each[:2] in ("~", "~/") else each
            absolute.append(
                folders.normal(path)
                or (absolute and absolute[0] and folders.normal(f"{absolute[0]}/{path}"))
                or ""
            )
        place = self.boundaries.around([folder for folder in absolute if folder])
        return place is not None and (place == (visibility.TEAM, "") or self.audience.sees(*place))

    def admits(self, row: dict[str, Any]) -> bool:
        """Whether a manifest's row is about nothing hidden. Its own level is the caller's to check."""
        if "name" in row:
            return not self.names.keys_in(row["name"]) and not any(
                each in self.names for each in row.get("aliases", ())
            )
        return not any(name in self.names for name in subjects_of(row)) and self.admits_folders(
            row.get("files_touched", []), row.get("cwd", "")
        )

    def row(self, row: dict[str, Any]) -> dict[str, Any]:
        """An admitted row without the hidden names in it."""
        if not self.names:
            return row
        kept = dict(row)
        for field in ("aliases", "tags", "supersedes", "related_entities"):
            if isinstance(row.get(field), list):
                kept[field] = [name for name in row[field] if not self.names.keys_in(str(name))]
        if self.names.keys_in(str(row.get("superseded_by", ""))):
            del kept["superseded_by"]
        return {field: value for field, value in self.mask(kept).items() if value != []}
