"""Listing the entities, their facts and their names."""

from contextlib import closing

from byheart.index.reader import CardRow, Index, StaleIndex, View
from byheart.locations import Locations
from byheart.model import Fact

_MOST_COMPLETIONS = 200


def known_to(view: View, agents: list[str] | None) -> list[CardRow]:
    """List the entities that one of ``agents`` knows, or all of them, most recently worked on first."""
    if not agents:
        return list(view.all_cards())
    return [card for card in view.all_cards() if any(agent in card.details.agents for agent in agents)]


def facts_as_of(card: CardRow, day: str) -> list[Fact]:
    """List the facts that held on an ISO day; without a day, all that ever did."""
    return [fact for fact in card.details.facts if not day or _held_on(fact, day)]


def _held_on(fact: Fact, day: str) -> bool:
    if fact.replaced_on and fact.replaced_on <= day:
        return False
    return fact.date <= day


def names_starting_with(locations: Locations, prefix: str) -> list[str]:
    """Complete a name from the index as it is: a tab must never wait for an import."""
    try:
        with closing(Index.open(locations)) as index:
            cards = index.view().page("substr(name, 1, ?) = ?", [len(prefix), prefix], 0, _MOST_COMPLETIONS)
    except StaleIndex:
        return []
    return [card.name for card in cards]
