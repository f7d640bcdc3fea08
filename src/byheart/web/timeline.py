"""A row of bars: conversations over time, stacked by agent."""

from collections import Counter
from math import sqrt
from typing import NamedTuple

from byheart.model import day

BUCKETS, HEIGHT, STEP = 40, 28, 8
COLOURS = 8  # that the style sheet has


class Bar(NamedTuple):
    x: int
    y: float
    height: float
    agent: str
    title: str


def bars(activity: list[tuple[int, str, int]], span: tuple[int, int]) -> list[Bar]:
    """Heights go by the square root, so that one busy week doesn't flatten the rest."""
    totals: Counter[int] = Counter()
    for bucket, _, count in activity:
        totals[bucket] += count
    busiest, drawn, used = max([*totals.values(), 4]), [], dict[int, float]()
    for bucket, agent, count in activity:
        height = HEIGHT * sqrt(totals[bucket] / busiest) * count / totals[bucket]
        used[bucket] = used.get(bucket, 0) + height
        when = day(span[0] + (span[1] - span[0]) * bucket // BUCKETS)
        drawn.append(
            Bar(
                bucket * STEP,
                round(HEIGHT - used[bucket], 1),
                round(height, 1),
                agent,
                f"{count} from {when}",
            )
        )
    return drawn
