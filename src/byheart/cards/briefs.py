"""Choosing what goes in the brief of an episode, and in a handoff."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from byheart.cards.card import CONVERSATION, ITEM, PLAIN, Card, Line, Part, Source
from byheart.cards.composing import episode_source, with_commas
from byheart.cards.rendering import cost, shortened
from byheart.model import Command, Episode, Kind, Quote, day
from byheart.text.budget import clip, tokens
from byheart.text.prose import prose, sentences

_TURNING_WORDS = (
    r"(?i)\b(?:next|remain\w*|still|left to|not yet|to-?do|correction|actually|i was wrong|however)\b"
)


class Detail(NamedTuple):
    """How many tokens a quotation may take, and how many of a kind are shown."""

    outcome: int
    quote: int
    items: int


# The first with which the brief fits is used.
_DETAILS = (Detail(220, 70, 8), Detail(140, 55, 5), Detail(80, 45, 3), Detail(50, 30, 2), Detail(24, 16, 1))
_OF_A_RESTORED_ONE = Detail(0, 40, 3)


def episode_brief(
    episode: Episode, agent_names: dict[str, str], budget: int, *, in_a_thread: bool = False
) -> Card:
    """One conversation, in as much detail as ``budget`` allows. Below its thread's brief, it takes less."""
    agent = agent_names.get(episode.agent, episode.agent)
    for detail in _DETAILS[in_a_thread:]:
        brief = _BriefComposer(episode, agent, detail).compose(in_a_thread)
        if cost(brief) <= budget:
            return brief
    return shortened(brief, budget)


def introduced(brief: Card, introduction: str) -> Card:
    """The brief with some words, such as "Since then", before its first line."""
    first = brief.lines[0]
    heading = Line(first.kind, f"{introduction}: {first.label}", first.parts, first.source)
    return Card([heading, *brief.lines[1:]])


def restored_brief(episode: Episode) -> Card:
    """What a conversation should still know of itself after it was compacted, the most needed first."""
    composer = _BriefComposer(episode, episode.agent, _OF_A_RESTORED_ONE)
    title = Line(PLAIN, "This conversation, before it was compacted:", (), Source("the archive"))
    return Card([title, *composer.own_past()])


class _BriefComposer:
    """Makes the lines of one episode at one level of detail."""

    def __init__(self, episode: Episode, agent: str, detail: Detail) -> None:
        self._episode = episode
        self._agent = agent
        self._detail = detail
        self._source = episode_source(episode, agent)

    def compose(self, in_a_thread: bool) -> Card:
        episode, items = self._episode, self._detail.items
        failures = [self._failure(command) for command in reversed(episode.commands) if not command.ok]
        lines = [self._heading()]
        lines += self._request("User asked", episode.request)
        lines += self._request("And last", episode.last_request)
        if episode.outcome or not in_a_thread:
            lines.append(self._outcome())
        lines += self._todos()
        lines += self._statements("Decided", episode.decisions)
        lines += self._statements("Corrected", episode.corrections)
        lines += self._list("Failed", failures, items)
        lines += self._files()
        lines += self._list("Commits", [self._short(subject) for subject in reversed(episode.commits)], items)
        lines += self._working_commands()
        return Card(lines)

    def own_past(self) -> list[Line]:
        episode = self._episode
        lines = self._request("First request" if episode.last_request else "Goal", episode.request)
        lines += self._request("Latest request", episode.last_request)
        return lines + self._files() + self._working_commands() + self._todos()

    def _todos(self) -> list[Line]:
        return self._list(
            "Open to-dos", [self._short(todo) for todo in self._episode.todos], 2 * self._detail.items
        )

    def _files(self) -> list[Line]:
        files = [Part(quotes=[file[-120:]]) for file in reversed(self._episode.relative_files())]
        return self._list("Files changed", files, 2 * self._detail.items)

    def _working_commands(self) -> list[Line]:
        worked = [self._short(command.line) for command in reversed(self._episode.commands) if command.ok]
        return self._list("Worked", worked, self._detail.items)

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


def outcome_in_brief(answer: str, budget: int) -> str:
    """An answer's opening, and the late sentence that says what is left or takes something back."""
    if tokens(answer) <= budget:
        return answer
    clauses = [clause for sentence in sentences(answer) for clause in sentence.split("; ")]
    late_clauses = reversed(clauses[1:][-4:])
    closing = next((clause for clause in late_clauses if re.search(_TURNING_WORDS, clause)), "")
    if not closing:
        return clip(answer, budget)
    end = clip(closing, budget // 2)
    start = clip(answer[: answer.rindex(closing)].rstrip(), budget - tokens(end) - 2)
    return f"{start.removesuffix('…')} … {end}"
