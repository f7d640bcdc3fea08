"""Putting threads of work into lines, and choosing how much of each a card has room for."""

from collections.abc import Sequence
from typing import NamedTuple

from byheart.cards.card import ITEM, PLAIN, THREAD, Card, Line, Part, Source, side_by_side
from byheart.cards.rendering import cost
from byheart.cards.weighing import Weigher
from byheart.model import Basis, Left, LeftKind, State, Thread, day
from byheart.text.budget import clip
from byheart.text.topics import says_the_same, terms_of_branch, topic_terms

HEADINGS = {State.OPEN: "Open work", State.LANDED: "Landed", State.ABANDONED: "Abandoned"}
LEFT_LABELS = {
    LeftKind.SAID: "left",
    LeftKind.TODO: "open to-dos",
    LeftKind.PLAN: "not carried out",
    LeftKind.FAILING: "last failed",
    LeftKind.UNANSWERED: "stopped in the middle of",
}
_IN_THE_TRUNK = (Basis.MERGED, Basis.PROBABLY_MERGED, Basis.COMMITTED, Basis.FINISHED, Basis.NO_CHANGES)
# Under a state's heading, on a card.
_GOES_WITHOUT_SAYING = {
    State.OPEN: (Basis.NOT_MERGED, Basis.NO_MERGE_KNOWN, Basis.FINISHED),
    State.LANDED: (Basis.MERGED, Basis.PROBABLY_MERGED, Basis.COMMITTED, Basis.FINISHED),
}
_THREADS = Source("the conversations and git")
BRANCH_TOKENS = 18
_TITLE_TOKENS = 24
_LEFT_TOKENS = 36
_AMENDMENT_TOKENS = 22
_LAST_ACTIVE_DAYS = 10
_MOST_MISFITS = 4
_MOST_IN_A_BRIEF = 6  # of each kind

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


class Detail(NamedTuple):
    """How much of a thread is shown beside its title."""

    branch: int = 0  # tokens
    steps: int = 0
    left: int = 0
    result: int = 0  # tokens
    request: int = 0  # likewise
    last_turn: int = 0  # likewise, for each of its request and its answer


def agent_name(agent: str, agent_names: dict[str, str]) -> str:
    """An agent on another machine is spelled "codex@desktop"."""
    agent_id, _, machine = agent.partition("@")
    name = agent_names.get(agent_id, agent_id)
    return f"{name} on {machine}" if machine else name


def thread_line(
    thread: Thread, detail: Detail, agent_names: dict[str, str], *, names_agents: bool = True
) -> Line:
    """One line: when, who and where, then the title and the details."""
    agents = " and ".join([agent_name(agent, agent_names) for agent in thread.agents[:2]])
    label = [day(thread.time), agents if names_agents else ""]
    if detail.branch and not thread.on_trunk:
        label.append(f"branch {clip(thread.branch, detail.branch)}")
    parts = [Part(quotes=[clip(thread.title, _TITLE_TOKENS)], remark=_remark(thread))]
    steps = [clip(step.title, _TITLE_TOKENS) for step in thread.steps[: detail.steps]]
    if steps:
        parts.append(Part("with", steps))
    if detail.request and _adds_to_its_title(thread.request, thread):
        parts.append(Part("asked", [clip(thread.request, detail.request)]))
    if detail.result and thread.result and thread.result.text != thread.title:
        speaker = agent_name(thread.result.source, agent_names)
        parts.append(Part(f"{speaker} said", [clip(thread.result.text, detail.result)]))
        if thread.amendment:
            parts.append(Part("and later", [clip(thread.amendment, _AMENDMENT_TOKENS)]))
    if detail.last_turn and _adds_to_its_title(thread.last_request, thread):
        parts.append(Part("last asked", [clip(thread.last_request, detail.last_turn)]))
    if detail.last_turn and thread.last_words:
        parts.append(Part("last said", [clip(thread.last_words, detail.last_turn)]))
    # What has landed is open only for what it left, so that is always said.
    parts += _left_parts(
        thread, max(detail.left, thread.state == State.OPEN and thread.basis in _IN_THE_TRUNK)
    )
    source = Source(f"{agents} conversation", thread.sessions[0])
    return Line(THREAD, ", ".join(filter(None, label)), parts, source)


def thread_brief(thread: Thread, agent_names: dict[str, str]) -> Card:
    """All that is known of a thread, a line for each kind of detail."""
    agents = " and ".join([agent_name(agent, agent_names) for agent in thread.agents])
    source = Source(f"{agents} conversation", thread.sessions[0])
    about = [
        thread.state if thread.basis == Basis.FINISHED else f"{thread.state}: {thread.basis}",
        " to ".join(dict.fromkeys(map(day, (thread.started, thread.time)))),
    ]
    about.append(agents)
    if thread.branch:
        about.append(f"branch {clip(thread.branch, 24)}")
    if thread.pull_request:
        about.append(f"#{thread.pull_request}")
    title = Part(quotes=[clip(thread.title, 2 * _TITLE_TOKENS)], remark="; ".join(filter(None, about)))
    lines = []

    def add(label: str, texts: Sequence[str], budget: int) -> None:
        quotes = [Part(quotes=[clip(text, budget)]) for text in texts[:_MOST_IN_A_BRIEF]]
        if quotes:
            lines.append(Line(ITEM, label, quotes, source, more=len(texts) - len(quotes)))

    add("User asked", [thread.request] if _adds_to_its_title(thread.request, thread) else [], 50)
    if thread.result and thread.result.text != thread.title:
        add(f"{agent_name(thread.result.source, agent_names)} said", [thread.result.text], 90)
        add("And later", [thread.amendment] if thread.amendment else [], 2 * _AMENDMENT_TOKENS)
    for kind, label in LEFT_LABELS.items():
        left = [item.text for item in thread.left if item.kind == kind and not _is_the_whole(item, thread)]
        add(label.capitalize(), left, _LEFT_TOKENS if len(left) > 2 else 2 * _LEFT_TOKENS)
    add("With", [step.title for step in thread.steps], _TITLE_TOKENS)
    if _stopped_midway(thread):
        lines.append(Line(ITEM, "It stopped midway, without an answer.", (), source))
    return Card([Line(PLAIN, "", [title], source), *lines])


def _remark(thread: Thread) -> str:
    remarks = [f"#{thread.pull_request}"] if thread.pull_request else []
    if thread.basis not in _GOES_WITHOUT_SAYING.get(State(thread.state), ()):
        remarks.append(thread.basis)
    return ", ".join(remarks)


def _adds_to_its_title(text: str, thread: Thread) -> bool:
    return not says_the_same(topic_terms(text), topic_terms(thread.title))


def _is_the_whole(item: Left, thread: Thread) -> bool:
    """Whether what is left is all that the thread set out to do."""
    return item.kind in (LeftKind.PLAN, LeftKind.UNANSWERED) and item.text in (thread.title, thread.request)


def _stopped_midway(thread: Thread) -> bool:
    return thread.basis != Basis.ONLY_PLANNED and any(_is_the_whole(item, thread) for item in thread.left)


def _left_parts(thread: Thread, most: int) -> list[Part]:
    """The latest first, each kind together. The title isn't repeated."""
    latest_first = sorted(thread.left, key=lambda item: -item.time)
    by_label: dict[str, list[str]] = {}
    for item in latest_first[:most]:
        quotes = by_label.setdefault(LEFT_LABELS[LeftKind(item.kind)], [])
        if not _is_the_whole(item, thread):  # else the basis or the label says enough
            quotes.append(clip(item.text, _LEFT_TOKENS))
    parts = [Part(label, quotes) for label, quotes in by_label.items() if quotes]
    if parts and len(latest_first) > most:
        parts[-1].remark = f"and {len(latest_first) - most} more"
    if most and _stopped_midway(thread):
        parts.append(Part("stopped midway"))
    return parts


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
    for position, field, amount in _details_by_worth(threads):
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


def _details_by_worth(threads: Sequence[Thread]) -> list[tuple[int, str, int]]:
    """Each is a thread's position, and a field of ``Detail`` with its value; no field stands for the title."""
    weigher = Weigher(threads)
    latest = max(threads, key=lambda thread: thread.time, default=None)
    latest_alike = {_gist(thread): thread for thread in sorted(threads, key=lambda thread: thread.time)}
    offers: list[tuple[float, int, str, int]] = []
    for position, thread in enumerate(threads):
        is_repeated = thread.state != State.OPEN and latest_alike[_gist(thread)] is not thread
        if is_repeated or weigher.active_days_since(thread.time) >= _LAST_ACTIVE_DAYS:
            continue
        weight = weigher.of_thread(thread)
        first = _FIRST * (thread is latest)
        offers.append((weight + first, position, "", 0))
        offers.append((weight * _worth_of_its_branch(thread) + first, position, "branch", BRANCH_TOKENS))
        for count in range(1, len(thread.left) + 1 if thread.state == State.OPEN else 0):
            worth = weight * _WORTH_OF_LEFT * _FURTHER ** (count - 1)
            offers.append((worth + first * (count <= 3), position, "left", count))
        worth = weight
        for count, step in enumerate(thread.steps, 1):
            worth = min(worth * _FURTHER_STEP, _WORTH_OF_A_STEP * weigher.of_work(step.size, step.time))
            offers.append((worth, position, "steps", count))
        worth = weight * (_WORTH_OF_A_RESULT if thread.files else _WORTH_OF_A_FINDING)
        worth *= _tells_more_than_its_title(thread)
        offers.append((worth + first, position, "result", 36))
        offers.append((worth / 2, position, "result", 70))
        offers.append((weight * _WORTH_OF_A_REQUEST, position, "request", 40))
        offers.append((weight * _WORTH_OF_A_REQUEST * (thread is latest), position, "last_turn", 40))
    offers.sort(key=lambda offer: -offer[0])
    return [offer[1:] for offer in offers if offer[0] > 0]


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
    for state, heading in HEADINGS.items():
        of_the_state = [line for thread, line in shown if thread.state == state]
        if of_the_state:
            label = f"{heading} (with {only_agent}):" if only_agent else f"{heading}:"
            lines += [Line(PLAIN, label, (), _THREADS), *side_by_side(of_the_state)]
    return lines
