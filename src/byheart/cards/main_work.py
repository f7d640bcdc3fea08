"""Choosing which threads of work a card has, and how much of each."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from byheart.cards.card import PLAIN, Card, Line, Source, side_by_side
from byheart.cards.rendering import cost
from byheart.cards.thread_lines import BRANCH_TOKENS, Detail, agent_name, thread_line
from byheart.cards.weighing import Weigher
from byheart.model import State, Thread
from byheart.text.topics import terms_of_branch, topic_terms

_HEADINGS = {State.OPEN: "Open work", State.LANDED: "Landed", State.ABANDONED: "Abandoned"}
_THREADS = Source("the conversations and git")
_LAST_ACTIVE_DAYS = 10
_MOST_MISFITS = 4

# What a further detail is worth, as a share of its thread's weight.
_FIRST = 1000.0  # is added for what must be there: the latest work, and how it stands
_WORTH_OF_LEFT = 0.9
_WORTH_OF_A_STEP = 0.8  # of the step's own weight
_WORTH_OF_A_BRANCH = 0.5
_WORTH_OF_A_RESULT = 0.2
_WORTH_OF_A_FINDING = 0.4  # the result of work that changed nothing
_WORTH_OF_A_REQUEST = 0.1
_FURTHER_STEP = 0.85
_FURTHER = 0.7  # for each further item of what is left


class _Offer(NamedTuple):
    """Something more that could be shown of a thread."""

    worth: float
    position: int  # of the thread
    field: str = ""  # of ``Detail``; none stands for the title
    amount: int = 0


def work_lines(threads: Sequence[Thread], agent_names: dict[str, str], budget: int) -> list[Line]:
    """The main threads under their states, with the details that are worth most and fit in ``budget``."""
    shown: dict[int, Detail] = {}
    made: dict[tuple[int, Detail], Line] = {}
    agents = {agent for thread in threads for agent in thread.agents}
    only_agent = agent_name(agents.pop(), agent_names) if len(agents) == 1 else ""

    def lines_of(details: dict[int, Detail]) -> list[Line]:
        for key in details.items() - made.keys():
            made[key] = thread_line(threads[key[0]], key[1], agent_names, names_agents=not only_agent)
        return _under_headings([(threads[key[0]], made[key]) for key in details.items()], only_agent)

    misfits = 0
    for _, position, field, amount in _offers_by_worth(threads):
        if field and position not in shown:
            continue
        detail = shown[position]._replace(**{field: amount}) if field else Detail()
        if cost(Card(lines_of(shown | {position: detail}))) <= budget:
            shown[position] = detail
        else:
            misfits += 1
        if misfits == _MOST_MISFITS:  # what still fits would be there for being short
            break
    return lines_of(shown)


def _offers_by_worth(threads: Sequence[Thread]) -> list[_Offer]:
    weigher = Weigher(threads)
    latest = max(threads, key=lambda thread: thread.time, default=None)
    latest_alike = {_gist(thread): thread for thread in sorted(threads, key=lambda thread: thread.time)}
    offers: list[_Offer] = []
    for position, thread in enumerate(threads):
        is_repeated = thread.state != State.OPEN and latest_alike[_gist(thread)] is not thread
        if not is_repeated and weigher.active_days_since(thread.time) < _LAST_ACTIVE_DAYS:
            offers += _offers_of(thread, position, weigher, is_latest=thread is latest)
    return sorted([offer for offer in offers if offer.worth > 0], key=lambda offer: -offer.worth)


def _offers_of(thread: Thread, position: int, weigher: Weigher, *, is_latest: bool) -> Iterator[_Offer]:
    weight = weigher.of_thread(thread)
    first = _FIRST * is_latest
    yield _Offer(weight + first, position)
    yield _Offer(weight * _worth_of_its_branch(thread) + first, position, "branch", BRANCH_TOKENS)
    left = thread.left if thread.state == State.OPEN else ()
    for count in range(1, len(left) + 1):
        worth = weight * _WORTH_OF_LEFT * _FURTHER ** (count - 1)
        yield _Offer(worth + first * (count <= 3), position, "left", count)
    worth = weight
    for count, step in enumerate(thread.steps, 1):
        worth = min(worth * _FURTHER_STEP, _WORTH_OF_A_STEP * weigher.of_work(step.size, step.time))
        yield _Offer(worth, position, "steps", count)
    worth = weight * (_WORTH_OF_A_RESULT if thread.files else _WORTH_OF_A_FINDING)
    worth *= _tells_more_than_its_title(thread)
    yield _Offer(worth + first, position, "result", 36)
    yield _Offer(worth / 2, position, "result", 70)
    yield _Offer(weight * _WORTH_OF_A_REQUEST, position, "request", 40)
    yield _Offer(weight * _WORTH_OF_A_REQUEST * is_latest, position, "last_turn", 40)


def _tells_more_than_its_title(thread: Thread) -> bool:
    return thread.result is not None and len(topic_terms(thread.result.text) - topic_terms(thread.title)) > 1


def _gist(thread: Thread) -> tuple[str, str]:
    return thread.title, thread.result.text if thread.result else ""


def _worth_of_its_branch(thread: Thread) -> float:
    """A branch's name may say what a vague title doesn't."""
    named = terms_of_branch(thread.branch)
    if len(named) > 1 and named.isdisjoint(topic_terms(thread.title)):
        return _WORTH_OF_LEFT
    return _WORTH_OF_A_BRANCH if thread.state == State.OPEN else 0


def _under_headings(shown: list[tuple[Thread, Line]], only_agent: str) -> list[Line]:
    shown.sort(key=lambda pair: -pair[0].time)
    lines = []
    for state, heading in _HEADINGS.items():
        of_the_state = [line for thread, line in shown if thread.state == state]
        if of_the_state:
            label = f"{heading} (with {only_agent}):" if only_agent else f"{heading}:"
            lines += [Line(PLAIN, label, (), _THREADS), *side_by_side(of_the_state)]
    return lines
