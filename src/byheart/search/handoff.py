"""Episodes and passages as text for a model. Whatever is remembered is quoted, with who said it and when."""

from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from byheart import folders
from byheart.cards.composing import outcome_in_brief
from byheart.index.reader import CardRow
from byheart.model import Episode, Kind, Quote, day
from byheart.search.history import History
from byheart.text.budget import clip, tokens
from byheart.text.prose import prose
from byheart.text.quoting import one_line, quoted

HANDOFF_TOKENS = 1000
_EARLIER_DAYS = 30
_LOOKED_BACK = 12


class Detail(NamedTuple):
    """How many tokens a quotation may take, and how many of a kind are shown."""

    outcome: int
    quote: int
    items: int


DETAILS = (Detail(220, 70, 8), Detail(140, 55, 5), Detail(80, 45, 3), Detail(50, 30, 2), Detail(24, 16, 1))


def agent_name(history: History, agent: str) -> str:
    name: str = history.view.agents.names.get(agent, agent)
    return one_line(name)


def episode_text(history: History, episode: Episode, budget: int) -> str:
    for detail in DETAILS:
        lines = _lines(episode, agent_name(history, episode.agent), detail)
        if tokens("\n".join(lines)) <= budget:
            break
    while lines[1:] and tokens("\n".join(lines)) > budget:
        lines.pop()
    return "\n".join(lines)


def _lines(episode: Episode, agent: str, detail: Detail) -> list[str]:
    def quotation(text: str, budget: int) -> str:
        return quoted(clip(prose(text) or text, budget))

    def said(label: str, quotes: tuple[Quote, ...]) -> list[str]:
        return [
            f"- {label} ({'user' if each.source == Kind.USER else agent}): {quoted(clip(each.text, detail.quote))}"
            for each in quotes[-detail.items :]
        ]

    def listed(label: str, items: list[str], most: int = detail.items) -> list[str]:
        more = f" and {len(items) - most} more" if items[most:] else ""
        return [f"- {label}: {', '.join(items[:most])}{more}"] if items else []

    def short(text: str) -> str:
        return quoted(clip(text, detail.quote // 2))

    branch = episode.branch and f"branch {one_line(clip(episode.branch, 24))}"
    heading = ", ".join(
        filter(
            None,
            (
                agent,
                day(episode.time),
                branch,
                episode.session_id and f"session {one_line(episode.session_id[:80])}",
            ),
        )
    )
    commands = episode.commands[::-1]
    failed = [
        short(each.line) + (f" (exit {each.exit_code})" if each.exit_code else "")
        for each in commands
        if not each.ok
    ]
    return [
        heading + (f": {short(episode.title)}" if episode.title else ""),
        *([f"- User asked: {quotation(episode.request, detail.quote)}"] if episode.request else []),
        *([f"- And last: {quotation(episode.last_request, detail.quote)}"] if episode.last_request else []),
        f"- {agent} said: {quoted(outcome_in_brief(prose(episode.outcome) or episode.outcome, detail.outcome))}"
        if episode.outcome
        else "- No answer was recorded.",
        *listed("Open to-dos", [*map(short, episode.todos)], 2 * detail.items),
        *said("Decided", episode.decisions),
        *said("Corrected", episode.corrections),
        *listed("Failed", failed),
        *listed(
            "Files changed", [quoted(file[-120:]) for file in relative_files(episode)[::-1]], 2 * detail.items
        ),
        *listed("Commits", [*map(short, episode.commits[::-1])]),
        *listed("Worked", [short(each.line) for each in commands if each.ok]),
    ]


def relative_files(episode: Episode) -> list[str]:
    return [(folders.normal(file) or file).removeprefix(f"{episode.folder}/") for file in episode.files]


def handoff_episodes(history: History, project: CardRow | None, agents: Iterable[str] = ()) -> list[Episode]:
    """The latest real work, then what was left open shortly before it. Without ``project``, wherever that was."""
    here = _in_the_archive(history, project, agents := list(agents))
    told = project.details.reported_episode if project else None
    if not (project and told) or (agents and told.agent.partition("@")[0] not in agents):
        return here
    # The card has it only if it is later than any here.
    elsewhere = told._replace(project=project.name)
    return [elsewhere, *(each for each in here[:2] if each.todos or not each.outcome)]


def _in_the_archive(history: History, project: CardRow | None, agents: list[str]) -> list[Episode]:
    worked = (talk for talk in history.listed([project.uid] if project else (), agents) if talk.worked)
    recent = [(talk, each) for talk in islice(worked, _LOOKED_BACK) if (each := history.episode(talk.id))]
    if not recent:
        return []
    oldest = recent[0][0].time - _EARLIER_DAYS * 86_400_000
    doing = (each for each in recent if each[0].time > oldest and not _is_an_aside(each[1]))
    latest, episode = next(doing, recent[0])
    origin = history.origin(latest.id)
    others = (
        (talk for talk in history.listed([origin.uid]) if talk.worked and talk != latest)
        if origin and origin.uid
        else iter(())
    )
    near = history.episodes(
        talk for talk in islice(others, _LOOKED_BACK) if talk.time > latest.time - _EARLIER_DAYS * 86_400_000
    )
    # Another agent's later work matters to whoever takes over, finished or not.
    return [
        episode,
        *islice((each for each in near if each.todos or not each.outcome or each.time > episode.time), 2),
    ]


def _is_an_aside(episode: Episode) -> bool:
    """A question that was answered, and led to nothing."""
    led_to = (episode.files, episode.commands, episode.todos, episode.decisions, episode.last_request)
    return episode.request.endswith(("?", "？")) and bool(episode.outcome) and not any(led_to)


def handoff(history: History, project: CardRow | None, episodes: list[Episode]) -> str:
    latest, *others = episodes
    where = (project and project.details.path) or latest.folder
    place = where and f" ({one_line(where[:300])})"
    sections = [f"Where work stopped{latest.project and ' on ' + one_line(latest.project)}{place}:"]
    room = HANDOFF_TOKENS - tokens(sections[0]) - 30
    sections.append(episode_text(history, latest, room - 180 * len(others)))
    room -= tokens(sections[-1])
    for episode in others:
        label = "Since then" if episode.time > latest.time else "Left open earlier"
        sections.append(f"{label}: {episode_text(history, episode, room // len(others))}")
    return "\n".join(sections)
