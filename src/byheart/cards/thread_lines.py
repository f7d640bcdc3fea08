"""Putting a thread of work into one line, or into a brief."""

from collections.abc import Sequence
from typing import NamedTuple

from byheart.cards.card import ITEM, PLAIN, THREAD, Card, Line, Part, Source
from byheart.model import Basis, Left, LeftKind, State, Thread, day
from byheart.text.budget import clip
from byheart.text.topics import says_the_same, topic_terms

_LEFT_LABELS = {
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
BRANCH_TOKENS = 18
_TITLE_TOKENS = 24
_LEFT_TOKENS = 36
_AMENDMENT_TOKENS = 22
_MOST_IN_A_BRIEF = 6  # of each kind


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
    if detail.request and _request_adds_to(thread, detail.steps):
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
    fewest_left = 1 if thread.state == State.OPEN and thread.basis in _IN_THE_TRUNK else 0
    parts += _left_parts(thread, max(detail.left, fewest_left))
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

    add("User asked", [thread.request] if _request_adds_to(thread, _MOST_IN_A_BRIEF) else [], 50)
    if thread.result and thread.result.text != thread.title:
        add(f"{agent_name(thread.result.source, agent_names)} said", [thread.result.text], 90)
        add("And later", [thread.amendment] if thread.amendment else [], 2 * _AMENDMENT_TOKENS)
    for kind, label in _LEFT_LABELS.items():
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


def _request_adds_to(thread: Thread, steps_shown: int) -> bool:
    is_a_step = any(step.title == thread.request for step in thread.steps[:steps_shown])
    return not is_a_step and _adds_to_its_title(thread.request, thread)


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
        quotes = by_label.setdefault(_LEFT_LABELS[LeftKind(item.kind)], [])
        if not _is_the_whole(item, thread):  # else the basis or the label says enough
            quotes.append(clip(item.text, _LEFT_TOKENS))
    parts = [Part(label, quotes) for label, quotes in by_label.items() if quotes]
    if parts and len(latest_first) > most:
        parts[-1].remark = f"and {len(latest_first) - most} more"
    if most and _stopped_midway(thread):
        parts.append(Part("stopped midway"))
    return parts
