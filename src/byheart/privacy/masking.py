"""Keeping the names of hidden entities out of the text of visible ones."""

from collections.abc import Iterable
from typing import Any

from byheart.model import Entity, Episode, Pin, Quote
from byheart.privacy import visibility
from byheart.text.spelling import NameFinder, name_key

MASK = "[private]"
# The format's own words and dates, which a project may happen to be called.
_DATES = frozenset("date last_touched valid_from valid_to started".split())
_KEYWORDS = {
    "status": ("active", "paused", "done", "archived"),
    "visibility": visibility.LEVELS,
    "origin": ("committed",),
}

# For each key that some agent may not see, who bears it: level, group, and whether as their own name.
HiddenNames = dict[str, list[tuple[str, str, bool]]]


def hidden_names_of(entities: Iterable[Entity], lowest_level: str) -> HiddenNames:
    everyone = visibility.Audience(lowest_level)
    bearers: dict[str, set[tuple[str, str, bool]]] = {}
    for entity in sorted(entities, key=lambda each: everyone.sees(each.visibility, each.group)):
        own = name_key(entity.name)
        if not everyone.sees(entity.visibility, entity.group):
            for key in map(name_key, (entity.name, *entity.aliases)):
                bearers.setdefault(key, set()).add((entity.visibility, entity.group, key == own))
        elif own in bearers:
            bearers[own].add((entity.visibility, entity.group, True))
    return {key: sorted(bearers[key]) for key in sorted(bearers)}


class Masker:
    """Masks, in what an audience may see, the names that it may not."""

    def __init__(self, bearers: HiddenNames, lowest_level: str = visibility.TEAM) -> None:
        self._bearers, self._lowest_level = bearers, lowest_level
        self._finders: dict[tuple[str, ...], NameFinder] = {}

    def finder(self, level: str, *groups: str) -> NameFinder:
        if (level, *groups) not in self._finders:
            audience = visibility.Audience(visibility.stricter(level, self._lowest_level), groups)
            self._finders[level, *groups] = NameFinder(
                key
                for key, bearers in self._bearers.items()
                if not all(audience.sees(level, group) for level, group, _ in bearers)
                # A visible namesake's name gives nothing away.
                if not any(own and audience.sees(level, group) for level, group, own in bearers)
            )
        return self._finders[level, *groups]

    def text(self, text: str, level: str, group: str = "") -> str:
        return self.finder(level, group).replace(text, MASK)

    def pin(self, pin: Pin) -> Pin:
        return pin._replace(quote=_quote(self.finder(pin.visibility, pin.group), pin.quote))

    def entity(self, entity: Entity) -> Entity:
        finder = self.finder(entity.visibility, entity.group)
        if not finder:
            return entity
        return entity._replace(
            aliases=tuple(alias for alias in entity.aliases if not finder.keys_in(alias)),
            summary=entity.summary and _quote(finder, entity.summary),
            tags=tuple(tag for tag in entity.tags if not finder.keys_in(tag)),
            path=finder.replace(entity.path, MASK),
            branch=finder.replace(entity.branch, MASK),
            remote=finder.replace(entity.remote, MASK),
            episodes=tuple(masked(finder, episode) for episode in entity.episodes),
            context=tuple(_quote(finder, quote) for quote in entity.context),
            facts=tuple(fact._replace(text=finder.replace(fact.text, MASK)) for fact in entity.facts),
            elsewhere=tuple(_quote(finder, quote) for quote in entity.elsewhere),
            milestones=tuple(_quote(finder, quote) for quote in entity.milestones),
            supersedes=tuple(name for name in entity.supersedes if not finder.keys_in(name)),
            superseded_by="" if finder.keys_in(entity.superseded_by) else entity.superseded_by,
            sources=masked(finder, entity.sources),
            accounts=masked(finder, entity.accounts),
            agents=tuple(agent for agent in entity.agents if entity.folders or not finder.keys_in(agent)),
            type=finder.replace(entity.type, MASK) if entity.type != "project" else entity.type,
        )


def _quote(finder: NameFinder, quote: Quote) -> Quote:
    return quote._replace(
        text=finder.replace(quote.text, MASK),
        source=finder.replace(quote.source, MASK),
        file=finder.replace(quote.file, MASK),
    )


def masked(finder: NameFinder, value: Any) -> Any:
    """Every text in ``value``, which may be a record, a list or a dict. Ids are left as they are."""
    if not finder:
        return value
    if isinstance(value, str):
        return finder.replace(value, MASK)
    if isinstance(value, Episode):
        return Episode(*value[:2], *masked(finder, value[2:]))
    if isinstance(value, dict):
        return {
            key: item if key in _DATES or item in _KEYWORDS.get(key, ()) else masked(finder, item)
            for key, item in value.items()
        }
    if isinstance(value, list | tuple):
        items = [masked(finder, item) for item in value]
        return type(value)(*items) if hasattr(value, "_fields") else type(value)(items)
    return value


def is_distinctive(name: str) -> bool:
    """Whether it can be taken out of any text. An ordinary word or phrase can't."""
    from byheart.text.word_frequency import WORDS

    words = "".join(char if char.isalnum() else " " for char in name.lower()).split()
    is_joined = len(words) > 1 and " " not in name and not WORDS[" ".join(words)].zipf
    return len(name) >= 4 and (is_joined or any(WORDS[word].zipf < 3 and word.isalpha() for word in words))
