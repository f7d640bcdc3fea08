"""Keeping the names of hidden entities out of the text of visible ones."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from byheart.model import Entity, Episode, Pin, Quote
from byheart.privacy import visibility
from byheart.text.name_finder import NameFinder
from byheart.text.spelling import name_key

MASK = "[private]"
# The format's own words and dates, which a project may happen to be called.
_DATES = frozenset("date last_touched valid_from valid_to started".split())
_KEYWORDS = {
    "status": ("active", "paused", "done", "archived"),
    "visibility": visibility.LEVELS,
    "origin": ("committed",),
}
_SHORTEST_DISTINCTIVE = 4  # characters
_RARE_ZIPF = 3  # once in a million words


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
        return pin._replace(quote=_masked_quote(finder, pin.quote))

    def entity(self, entity: Entity) -> Entity:
        """Mask an entity for those who may see it. A hidden name is dropped from lists of names."""
        finder = self.finder(entity.visibility, entity.group)
        if not finder:
            return entity
        if entity.summary:
            entity = entity._replace(summary=_masked_quote(finder, entity.summary))
        if finder.keys_in(entity.superseded_by):
            entity = entity._replace(superseded_by="")
        # A project may happen to be called like our own word for a type, or like an agent of this machine.
        if entity.type != "project":
            entity = entity._replace(type=finder.replace(entity.type, MASK))
        if not entity.folders:
            entity = entity._replace(agents=_visible_names(finder, entity.agents))
        return entity._replace(
            aliases=_visible_names(finder, entity.aliases),
            tags=_visible_names(finder, entity.tags),
            supersedes=_visible_names(finder, entity.supersedes),
            path=finder.replace(entity.path, MASK),
            branch=finder.replace(entity.branch, MASK),
            remote=finder.replace(entity.remote, MASK),
            context=_masked_quotes(finder, entity.context),
            elsewhere=_masked_quotes(finder, entity.elsewhere),
            milestones=_masked_quotes(finder, entity.milestones),
            facts=tuple(fact._replace(text=finder.replace(fact.text, MASK)) for fact in entity.facts),
            episodes=masked(finder, entity.episodes),
            sources=masked(finder, entity.sources),
            accounts=masked(finder, entity.accounts),
        )


def _visible_names(finder: NameFinder, names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(name for name in names if not finder.keys_in(name))


def _masked_quotes(finder: NameFinder, quotes: tuple[Quote, ...]) -> tuple[Quote, ...]:
    return tuple(_masked_quote(finder, quote) for quote in quotes)


def _masked_quote(finder: NameFinder, quote: Quote) -> Quote:
    return quote._replace(
        text=finder.replace(quote.text, MASK),
        source=finder.replace(quote.source, MASK),
        file=finder.replace(quote.file, MASK),
    )


def masked(finder: NameFinder, value: Any) -> Any:
    """Mask every text in ``value``, which may be a record, a list or a dict. Ids are left as they are."""
    if not finder:
        return value
    if isinstance(value, str):
        return finder.replace(value, MASK)
    if isinstance(value, dict):
        return {field: _masked_field(finder, field, item) for field, item in value.items()}
    if not isinstance(value, list | tuple):
        return value
    items = [masked(finder, item) for item in value]
    if isinstance(value, Episode):
        return Episode._make(items)._replace(agent=value.agent, session_id=value.session_id)
    is_record = hasattr(value, "_fields")
    return type(value)(*items) if is_record else type(value)(items)


def _masked_field(finder: NameFinder, field: str, value: Any) -> Any:
    if field in _DATES or value in _KEYWORDS.get(field, ()):
        return value
    return masked(finder, value)


def is_distinctive(name: str) -> bool:
    """Whether a name can be taken out of any text. An ordinary word or phrase can't."""
    from byheart.text.word_frequency import WORDS  # the hook masks, and never needs the word list

    if len(name) < _SHORTEST_DISTINCTIVE:
        return False
    words = "".join(char if char.isalnum() else " " for char in name.lower()).split()
    is_compound = len(words) > 1 and " " not in name
    if is_compound and not WORDS[" ".join(words)].zipf:
        return True
    return any(word.isalpha() and WORDS[word].zipf < _RARE_ZIPF for word in words)
