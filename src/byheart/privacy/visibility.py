"""The levels of visibility: which one a row has, and who may see it.

Every hook loads this, so it imports nothing.
"""

PUBLIC = "public"
TEAM = "team"
PRIVATE = "private"
LEVELS = (PUBLIC, TEAM, PRIVATE)

HIDDEN = "hidden"  # in place of a level that can't be understood
# In the index, for the public part of an entity that the team sees more of.
PUBLIC_ONLY = "public-only"

# A row with one of these tags is private, whatever else it says.
PRIVATE_TAGS = frozenset(
    "personal financial credential secret health family legal private "
    "client-confidential confidential nda patent-pending".split()
)


def rank(level: str) -> int:
    """A level's place in the order, in which public is lowest."""
    return LEVELS.index(level)


def lower(level: str, other: str) -> str:
    """Of two audiences' levels, the one that sees less."""
    return min(level, other, key=rank)


def stricter(level: str, other: str) -> str:
    """Of two rows' levels, the one that fewer may see."""
    return max(level, other, key=rank)


def strictest_stated(*levels: str) -> str:
    """Return the most private of the levels that aren't empty."""
    return max(filter(None, levels), key=rank, default="")


def parse(value: object) -> str | None:
    """The level that ``value`` spells, or None."""
    if not isinstance(value, str):
        return None
    level = value.strip().lower()
    return level if level in LEVELS else None


def level_of(visibility: object, tags: object = None, policy: object = None) -> str | None:
    """A row's level as a reader must take it; None if that can't be understood, and the row is hidden.

    Private tags come first, then the explicit value, then team tags, then the policy's default.
    """
    if policy is None:
        policy = {}
    if not isinstance(policy, dict):
        return None
    row_tags = _tags(tags)
    private_tags = _tags(policy.get("private_tags"))
    team_tags = _tags(policy.get("team_tags"))
    default = PUBLIC if policy.get("default") is None else parse(policy["default"])
    if row_tags is None or private_tags is None or team_tags is None or default is None:
        return None
    if row_tags & PRIVATE_TAGS or row_tags & private_tags:
        return PRIVATE
    if visibility is not None:
        return parse(visibility)
    return TEAM if row_tags & team_tags else default


def _tags(value: object) -> set[str] | None:
    """None if ``value`` is no list of tags."""
    if value is None:
        return set()
    if isinstance(value, list | tuple) and all(isinstance(tag, str) for tag in value):
        return {tag.strip().lower() for tag in value}
    return None


class Audience:
    """Who is asking: their access level, and the isolated groups that they are working in."""

    def __init__(self, level: str, groups: "tuple[str, ...] | list[str]" = ()) -> None:
        self.level = level
        self.groups = frozenset(groups)

    def sees(self, level: str, group: str = "") -> bool:
        """Whether they may see something of this level, which may belong to an isolated group."""
        if level == PUBLIC_ONLY:
            return self.level == PUBLIC
        if self.level == PRIVATE:
            return True
        return rank(level) <= rank(self.level) and (not group or group in self.groups)
