"""A row of bars: conversations over time, stacked by agent."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from math import sqrt
from typing import NamedTuple

from byheart.api.overview import Activity
from byheart.model import day

BUCKETS = 40
HEIGHT = 28
STEP = 8  # from one bucket to the next
_COLOURS = 8  # that the style sheet has
_FEWEST_AT_FULL_HEIGHT = 4  # conversations


class Bar(NamedTuple):
    x: int
    y: float
    height: float
    agent: str
    title: str


def colours(agent_ids: Iterable[str]) -> dict[str, int]:
    """Give each agent the number of one of the style sheet's colours."""
    return {agent_id: position % _COLOURS for position, agent_id in enumerate(agent_ids)}


def bars(activity: list[Activity], span: tuple[int, int]) -> list[Bar]:
    """Lay the bars out. Heights go by the square root, so that one busy week doesn't flatten the rest."""
    start, end = span
    totals: Counter[int] = Counter()
    for bucket, _, conversations in activity:
        totals[bucket] += conversations
    busiest = max(_FEWEST_AT_FULL_HEIGHT, max(totals.values(), default=0))

    stacked: dict[int, float] = defaultdict(float)
    drawn = []
    for bucket, agent, conversations in activity:
        stack_height = HEIGHT * sqrt(totals[bucket] / busiest)
        height = stack_height * conversations / totals[bucket]
        stacked[bucket] += height
        first_day = day(start + (end - start) * bucket // BUCKETS)
        bar = Bar(
            x=bucket * STEP,
            y=round(HEIGHT - stacked[bucket], 1),
            height=round(height, 1),
            agent=agent,
            title=f"{conversations} from {first_day}",
        )
        drawn.append(bar)
    return drawn
