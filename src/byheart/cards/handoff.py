"""Putting a handoff into lines: the thread to take up, its last conversation, and then what else is going on."""

from typing import NamedTuple

from byheart.cards.briefs import episode_brief, introduced
from byheart.cards.card import PLAIN, Card, Line, Part, Source
from byheart.cards.here import Shown, under_headings
from byheart.cards.rendering import cost, render, shortened
from byheart.cards.thread_lines import thread_brief
from byheart.model import Episode, Thread
from byheart.text.topics import says_the_same, topic_terms

HANDOFF_TOKENS = 1000
_THREAD_TOKENS = 500
_FOR_ANOTHER_EPISODE = 150  # tokens
_MOST_OTHER_THREADS = 5
_FEWEST_COMPARED = 2  # terms
_COMPARED = 400  # characters


class Handover(NamedTuple):
    """What a handoff tells."""

    place: list[Part]  # the folder and the branch that it is for
    thread: Thread | None  # to take up
    is_elsewhere: bool  # than on the branch that it is for
    episode: Episode  # the latest real work, in that thread if there is one
    other_episodes: list[Episode]  # that no thread here tells of
    other_threads: list[Shown]


def handoff_card(handover: Handover, agent_names: dict[str, str]) -> Card:
    episode = handover.episode
    title = f"Where work stopped on {episode.project}" if episode.project else "Where work stopped"
    lines = [Line(PLAIN, title, handover.place, Source("the folder"))]
    other_threads = under_headings(handover.other_threads[:_MOST_OTHER_THREADS])
    if handover.thread:
        brief = shortened(thread_brief(handover.thread, agent_names), _THREAD_TOKENS)
        introduction = "Not on this branch" if handover.is_elsewhere else "The work"
        lines += [Line(PLAIN, introduction, brief.lines[0].parts, brief.lines[0].source), *brief.lines[1:]]
        episode = _beyond(render(brief), episode)
    room = HANDOFF_TOKENS - cost(Card(lines + other_threads)) - 10
    others = handover.other_episodes
    main = episode_brief(
        episode, agent_names, room - _FOR_ANOTHER_EPISODE * len(others), in_a_thread=bool(handover.thread)
    )
    lines += (introduced(main, "Its last conversation") if handover.thread else main).lines
    room -= cost(main)
    for other in others:
        brief = episode_brief(other, agent_names, room // len(others))
        lines += introduced(brief, "Since then" if other.time > episode.time else "Left open earlier").lines
    return Card(lines + other_threads)


def _beyond(told: str, episode: Episode) -> Episode:
    """The episode without what its thread's brief has told, which also knows which to-dos have been done since."""
    told_terms = topic_terms(told)

    def if_new(text: str) -> str:
        terms = topic_terms(text[:_COMPARED])
        return (
            ""
            if text in told or (len(terms) > _FEWEST_COMPARED and says_the_same(terms, told_terms))
            else text
        )

    return episode._replace(
        title=if_new(episode.title),
        request=if_new(episode.request),
        last_request=if_new(episode.last_request),
        outcome=if_new(episode.outcome),
        todos=(),
        decisions=tuple(quote for quote in episode.decisions if quote.text not in told),
        commits=tuple(subject for subject in episode.commits if subject not in told),
    )
