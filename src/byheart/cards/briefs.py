"""Choosing what goes in the brief of an episode, and in a handoff."""

from collections.abc import Sequence
from typing import NamedTuple

from byheart.cards.card import CONVERSATION, ITEM, PLAIN, Card, Line, Part, Source
from byheart.cards.composing import episode_source, outcome_in_brief, with_commas
from byheart.cards.rendering import cost, shortened
from byheart.model import Command, Episode, Kind, Quote, day
from byheart.text.budget import clip
from byheart.text.prose import prose

HANDOFF_TOKENS = 1000
_KEPT_FOR_ANOTHER_EPISODE = 180  # tokens


class Detail(NamedTuple):
    """How many tokens a quotation may take, and how many of a kind are shown."""

    outcome: int
    quote: int
    items: int


# The first with which the brief fits is used.
_DETAILS = (Detail(220, 70, 8), Detail(140, 55, 5), Detail(80, 45, 3), Detail(50, 30, 2), Detail(24, 16, 1))


def episode_brief(episode: Episode, agent_names: dict[str, str], budget: int) -> Card:
    """One conversation, in as much detail as ``budget`` allows."""
    agent = agent_names.get(episode.agent, episode.agent)
    for detail in _DETAILS:
        brief = _BriefComposer(episode, agent, detail).compose()
        if cost(brief) <= budget:
            return brief
    return shortened(brief, budget)


def introduced(brief: Card, introduction: str) -> Card:
    """The brief with some words, such as "Since then", before its first line."""
    first = brief.lines[0]
    heading = Line(first.kind, f"{introduction}: {first.label}", first.parts, first.source)
    return Card([heading, *brief.lines[1:]])


def handoff(episodes: list[Episode], path: str, agent_names: dict[str, str]) -> Card:
    """Where work stopped. ``episodes`` are the latest work, then others that matter to whoever takes over."""
    latest, others = episodes[0], episodes[1:]
    title = "Where work stopped"
    if latest.project:
        title += f" on {latest.project}"
    folder = path or latest.folder
    if folder:
        title += f" ({folder[:300]})"
    lines = [Line(PLAIN, f"{title}:", (), Source("the folder"))]
    room = HANDOFF_TOKENS - cost(Card(lines)) - 30
    main = episode_brief(latest, agent_names, room - _KEPT_FOR_ANOTHER_EPISODE * len(others))
    lines += main.lines
    room -= cost(main)
    for episode in others:
        brief = episode_brief(episode, agent_names, room // len(others))
        lines += introduced(brief, "Since then" if episode.time > latest.time else "Left open earlier").lines
    return Card(lines)


class _BriefComposer:
    """Makes the lines of one episode at one level of detail."""

    def __init__(self, episode: Episode, agent: str, detail: Detail) -> None:
        self._episode = episode
        self._agent = agent
        self._detail = detail
        self._source = episode_source(episode, agent)

    def compose(self) -> Card:
        episode, items = self._episode, self._detail.items
        commands = list(reversed(episode.commands))
        files = [Part(quotes=[file[-120:]]) for file in reversed(episode.relative_files())]
        lines = [self._heading()]
        lines += self._request("User asked", episode.request)
        lines += self._request("And last", episode.last_request)
        lines.append(self._outcome())
        lines += self._list("Open to-dos", [self._short(todo) for todo in episode.todos], 2 * items)
        lines += self._statements("Decided", episode.decisions)
        lines += self._statements("Corrected", episode.corrections)
        lines += self._list(
            "Failed", [self._failure(command) for command in commands if not command.ok], items
        )
        lines += self._list("Files changed", files, 2 * items)
        lines += self._list("Commits", [self._short(subject) for subject in reversed(episode.commits)], items)
        lines += self._list(
            "Worked", [self._short(command.line) for command in commands if command.ok], items
        )
        return Card(lines)

    def _heading(self) -> Line:
        episode = self._episode
        label = with_commas(self._agent, day(episode.time))
        if episode.branch:
            label += f", branch {clip(episode.branch, 24)}"
        if episode.session_id:
            label += f", session {episode.session_id[:80]}"
        title = [self._short(episode.title)] if episode.title else []
        return Line(CONVERSATION, label, title, self._source)

    def _request(self, label: str, text: str) -> list[Line]:
        if not text:
            return []
        return [self._item(label, clip(prose(text) or text, self._detail.quote))]

    def _outcome(self) -> Line:
        outcome = self._episode.outcome
        if not outcome:
            return Line(ITEM, "No answer was recorded.", (), self._source)
        return self._item(
            f"{self._agent} said", outcome_in_brief(prose(outcome) or outcome, self._detail.outcome)
        )

    def _statements(self, label: str, quotes: Sequence[Quote]) -> list[Line]:
        lines = []
        for quote in quotes[-self._detail.items :]:
            speaker = "user" if quote.source == Kind.USER else self._agent
            lines.append(self._item(f"{label} ({speaker})", clip(quote.text, self._detail.quote)))
        return lines

    def _list(self, label: str, parts: list[Part], most: int) -> list[Line]:
        if not parts:
            return []
        return [Line(ITEM, label, parts[:most], self._source, more=max(len(parts) - most, 0))]

    def _item(self, label: str, text: str) -> Line:
        return Line(ITEM, label, [Part(quotes=[text])], self._source)

    def _failure(self, command: Command) -> Part:
        return self._short(command.line, f"exit {command.exit_code}" if command.exit_code else "")

    def _short(self, text: str, remark: str = "") -> Part:
        return Part(quotes=[clip(text, self._detail.quote // 2)], remark=remark)
