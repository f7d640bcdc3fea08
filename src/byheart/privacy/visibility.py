"""The one door for visibility: what level a row has, and who may see it."""

PUBLIC, TEAM, PRIVATE = LEVELS = ("public", "team", "private")

HIDDEN = "hidden"  # in place of a level that can't be understood
# In the index, for the public part of an entity that the team sees more of.
PUBLIC_ONLY = "public-only"

PRIVATE_TAGS = frozenset(
    (
        *("personal", "financial", "credential", "secret", "health", "family", "legal", "private"),
        *("client-confidential", "confidential", "nda", "patent-pending"),
    )
)


def rank(level: str) -> int:
    return LEVELS.index(level)


def lower(level: str, other: str) -> str:
    return min(level, other, key=rank)


def stricter(level: str, other: str) -> str:
    return max(level, other, key=rank)


def parse(value: object) -> str | None:
    """The level that ``value`` spells, or None."""
    level = value.strip().lower() if isinstance(value, str) else None
    return level if level in LEVELS else None


def level_of(visibility: object, tags: object = None, policy: object = None) -> str | None:
    """A row's level as a reader must take it; None if that can't be understood, and the row is hidden.

    Private tags come first, then the explicit value, then team tags, then the policy's default.
    """
    policy = {} if policy is None else policy
    if not isinstance(policy, dict):
        return None
    own, private, team = _tags(tags), _tags(policy.get("private_tags")), _tags(policy.get("team_tags"))
    default = PUBLIC if policy.get("default") is None else parse(policy["default"])
    if own is None or private is None or team is None or default is None:
        return None
    if own & PRIVATE_TAGS or own & private:
        return PRIVATE
    if visibility is not None:
        return parse(visibility)
    return TEAM if own & team else default


def _tags(value: object) -> set[str] | None:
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
        if level == PUBLIC_ONLY:
            return self.level == PUBLIC
        if self.level == PRIVATE:
            return True
        return rank(level) <= rank(self.level) and (not group or group in self.groups)
