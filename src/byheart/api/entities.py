"""Listing the entities, with their facts, their names and when they were active."""

from contextlib import closing
from datetime import date

from byheart.index.details import EntityDetails
from byheart.index.reader import CardRow, Index, StaleIndex, View
from byheart.locations import Locations
from byheart.model import Fact
from byheart.periods import Period
from byheart.search.dates import read_period

_MOST_COMPLETIONS = 200


def period_of(text: str) -> Period:
    """Read a period as the user typed it. Raises ``ValueError``, which lists the forms."""
    return read_period(text)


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


def was_active(view: View, card: CardRow, period: Period) -> bool:
    """Whether its window overlaps the period. An end that nothing tells of is open."""
    entity = card.details
    successors = view.successors(card)
    if not (entity.valid_to or entity.valid_from or successors):
        return _was_touched(entity, period)
    end = entity.valid_to
    if not end and successors:
        end = successors[0].details.valid_from or entity.last_touched
    # Of a project that is worked on here, we know when the work stopped.
    has_stopped = entity.status == "archived" or (entity.status == "dormant" and card.observed)
    if not end and has_stopped:
        end = entity.last_touched
    if not end and entity.status == "archived":
        return bool(entity.valid_from) and period.overlaps(entity.valid_from, entity.valid_from)
    return period.overlaps(entity.valid_from, end)


def _was_touched(entity: EntityDetails, period: Period) -> bool:
    """Without a window, all that is known is when it was touched, and whether it is active now."""
    if entity.status == "active":
        return period.overlaps(entity.last_touched or date.today().isoformat(), "")
    return bool(entity.last_touched) and period.overlaps(entity.last_touched, entity.last_touched)
