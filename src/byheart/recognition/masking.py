"""Keeping the names of hidden entities out of the text of visible ones."""

from byheart import visibility
from byheart.model import Entity, Episode, Pin, Quote
from byheart.recognition.spelling import NameFinder, name_key

MASK = "[private]"


class Masker:
    """Masks, in each entity, the names that those who may see it may not."""

    def __init__(self, entities: list[Entity], lowest_level: str = visibility.TEAM) -> None:
        self._lowest_level = lowest_level
        self._finders: dict[tuple[str, str], NameFinder] = {}
        self._entities = entities

    def _finder(self, level: str, group: str) -> NameFinder:
        level = visibility.stricter(level, self._lowest_level)
        if (level, group) not in self._finders:
            audience = visibility.Audience(level, [group])
            hidden: set[str] = set()
            for entity in self._entities:
                if not audience.sees(entity.visibility, entity.group):
                    hidden.update(map(name_key, (entity.name, *entity.aliases)))
            # A visible namesake's name gives nothing away.
            for entity in self._entities if hidden else ():
                if audience.sees(entity.visibility, entity.group):
                    hidden.discard(name_key(entity.name))
            self._finders[level, group] = NameFinder(hidden)
        return self._finders[level, group]

    def text(self, text: str, level: str, group: str = "") -> str:
        return self._finder(level, group).replace(text, MASK)

    def pin(self, pin: Pin) -> Pin:
        return pin._replace(quote=_quote(self._finder(pin.visibility, pin.group), pin.quote))

    def entity(self, entity: Entity) -> Entity:
        finder = self._finder(entity.visibility, entity.group)
        if not finder:
            return entity
        return entity._replace(
            aliases=tuple(alias for alias in entity.aliases if not finder.keys_in(alias)),
            summary=entity.summary and _quote(finder, entity.summary),
            tags=tuple(tag for tag in entity.tags if not finder.keys_in(tag)),
            path=finder.replace(entity.path, MASK),
            branch=finder.replace(entity.branch, MASK),
            remote=finder.replace(entity.remote, MASK),
            episodes=tuple(_episode(finder, episode) for episode in entity.episodes),
            context=tuple(_quote(finder, quote) for quote in entity.context),
            milestones=tuple(_quote(finder, quote) for quote in entity.milestones),
            supersedes=tuple(name for name in entity.supersedes if not finder.keys_in(name)),
            superseded_by="" if finder.keys_in(entity.superseded_by) else entity.superseded_by,
            sources=tuple(finder.replace(source, MASK) for source in entity.sources),
        )


def _quote(finder: NameFinder, quote: Quote) -> Quote:
    return quote._replace(text=finder.replace(quote.text, MASK), source=finder.replace(quote.source, MASK))


def _episode(finder: NameFinder, episode: Episode) -> Episode:
    return episode._replace(
        title=finder.replace(episode.title, MASK),
        branch=finder.replace(episode.branch, MASK),
        request=finder.replace(episode.request, MASK),
        last_request=finder.replace(episode.last_request, MASK),
        outcome=finder.replace(episode.outcome, MASK),
        todos=tuple(finder.replace(todo, MASK) for todo in episode.todos),
        files=tuple(finder.replace(file, MASK) for file in episode.files),
    )
