"""Keeping the names of hidden entities out of the text of visible ones."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from byheart.model import Entity, Episode, Fact, Left, Lesson, Pin, Remembered, Sighting, Thread
from byheart.privacy import visibility
from byheart.text.name_finder import NameFinder
from byheart.text.spelling import name_key

MASK = "[private]"
# Every other text of a record is masked. These are what it is found by, who may see it, and our own words and ids.
_SAFE_FIELDS: dict[type, list[str]] = {
    Entity: "id name folders subfolders visibility group status valid_from valid_to first_commit".split(),
    Episode: ["agent", "session_id"],
    Thread: ["state", "basis", "agents", "sessions"],
    Lesson: "kind ids retired choice known_to purpose signs".split(),
    Sighting: ["agent", "session_id"],
    Left: ["kind"],
    Remembered: ["agent"],
    Fact: ["id", "date", "by", "replaced_on"],
}
# The format's own words and dates, which a project may happen to be called.
_DATES = frozenset("date last_touched valid_from valid_to started".split())
_KEYWORDS = {
    "status": ("active", "paused", "done", "archived"),
    "visibility": visibility.LEVELS,
    "origin": ("committed",),
}


class NameOwner(NamedTuple):
    """An entity that goes by some name, as far as masking needs to know it."""

    level: str
    group: str
    is_main_name: bool  # and not an alias


# By the key of each name that some agent may not see, the entities that go by it.
HiddenNames = dict[str, list[NameOwner]]


def hidden_names_of(entities: Iterable[Entity], lowest_level: str) -> HiddenNames:
    """Collect the names and aliases of the entities that an audience of ``lowest_level`` may not see."""
    everyone = visibility.Audience(lowest_level)
    owners: dict[str, set[NameOwner]] = {}
    visible = []
    for entity in entities:
        if everyone.sees(entity.visibility, entity.group):
            visible.append(entity)
            continue
        main_key = name_key(entity.name)
        for key in (main_key, *map(name_key, entity.aliases)):
            owners.setdefault(key, set()).add(NameOwner(entity.visibility, entity.group, key == main_key))
    for entity in visible:
        main_key = name_key(entity.name)
        if main_key in owners:
            owners[main_key].add(NameOwner(entity.visibility, entity.group, True))
    return {key: sorted(owners[key]) for key in sorted(owners)}


def _is_hidden_from(audience: visibility.Audience, owners: list[NameOwner]) -> bool:
    has_unseen_owner = False
    for owner in owners:
        if not audience.sees(owner.level, owner.group):
            has_unseen_owner = True
        elif owner.is_main_name:
            return False  # a visible namesake's name gives nothing away
    return has_unseen_owner


class Masker:
    """Masks, in what an audience may see, the names that it may not."""

    def __init__(self, hidden_names: HiddenNames, lowest_level: str = visibility.TEAM) -> None:
        self._hidden_names = hidden_names
        self._lowest_level = lowest_level
        self._finders: dict[tuple[str, tuple[str, ...]], NameFinder] = {}

    def finder(self, level: str, *groups: str) -> NameFinder:
        """A finder for the names that are hidden from an audience of this level, in these groups."""
        if (level, groups) not in self._finders:
            audience = visibility.Audience(visibility.stricter(level, self._lowest_level), groups)
            keys = [key for key, owners in self._hidden_names.items() if _is_hidden_from(audience, owners)]
            self._finders[level, groups] = NameFinder(keys)
        return self._finders[level, groups]

    def text(self, text: str, level: str, group: str = "") -> str:
        """Mask a text for those who may see this level and group."""
        return self.finder(level, group).replace(text, MASK)

    def pin(self, pin: Pin) -> Pin:
        """Mask a pinned note for those who may see it."""
        finder = self.finder(pin.visibility, pin.group)
        return pin._replace(quote=masked(finder, pin.quote))

    def entity(self, entity: Entity) -> Entity:
        """Mask an entity for those who may see it. A hidden name is dropped from lists of names."""
        finder = self.finder(entity.visibility, entity.group)
        if not finder:
            return entity
        shown: Entity = masked(finder, _without_hidden_names(finder, entity))
        # A project may happen to be called like our own word for a type, or like an agent of this machine.
        if entity.type == "project":
            shown = shown._replace(type=entity.type)
        if entity.folders:
            shown = shown._replace(agents=entity.agents)
        return shown


def _without_hidden_names(finder: NameFinder, entity: Entity) -> Entity:
    if finder.keys_in(entity.superseded_by):
        entity = entity._replace(superseded_by="")
    return entity._replace(
        aliases=_visible_names(finder, entity.aliases),
        tags=_visible_names(finder, entity.tags),
        supersedes=_visible_names(finder, entity.supersedes),
        agents=_visible_names(finder, entity.agents),
    )


def _visible_names(finder: NameFinder, names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(name for name in names if not finder.keys_in(name))


def masked(finder: NameFinder, value: Any) -> Any:
    """Mask every text in ``value``, which may be a record, a list or a dict, except in the safe fields."""
    if not value or not finder:
        return value
    if isinstance(value, str):
        return finder.replace(value, MASK)
    if isinstance(value, dict):
        return {field: _masked_field(finder, field, item) for field, item in value.items()}
    if not isinstance(value, list | tuple):
        return value
    fields = getattr(value, "_fields", None)
    if fields is None:
        return type(value)(masked(finder, item) for item in value)
    safe_fields = _SAFE_FIELDS.get(type(value), ())
    items = []
    for field, item in zip(fields, value, strict=True):
        items.append(item if field in safe_fields else masked(finder, item))
    return type(value)(*items)


def _masked_field(finder: NameFinder, field: str, value: Any) -> Any:
    if field in _DATES or value in _KEYWORDS.get(field, ()):
        return value
    return masked(finder, value)


def is_distinctive(name: str) -> bool:
    """Whether a name can be taken out of any text. An ordinary word or phrase can't."""
    # The hook masks, and never needs the word list.
    from byheart.text.word_frequency import RARE_ZIPF, SHORTEST_DISTINCTIVE, WORDS

    if len(name) < SHORTEST_DISTINCTIVE:
        return False
    words = "".join(char if char.isalnum() else " " for char in name.lower()).split()
    is_compound = len(words) > 1 and " " not in name
    if is_compound and not WORDS[" ".join(words)].zipf:
        return True
    return any(word.isalpha() and WORDS[word].zipf < RARE_ZIPF for word in words)
