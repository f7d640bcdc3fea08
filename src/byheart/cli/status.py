"""``byheart status``, which is also what ``byheart`` alone shows."""

import os
from argparse import Namespace

from byheart.api import lessons
from byheart.api.lessons import Taught
from byheart.api.results import thread_json
from byheart.api.status import Given, Week, last_week, open_work
from byheart.cards.lesson_lines import in_brief
from byheart.cards.rendering import render_line
from byheart.cards.thread_lines import BRANCH_TOKENS, Detail, thread_line
from byheart.cli.options import open_view
from byheart.cli.output import print_json, say, styled, tilde
from byheart.index.reader import View
from byheart.install.wiring import NEEDS_ATTENTION, NOT_WIRED, WIRED, wiring_states
from byheart.locations import Locations
from byheart.model import Thread
from byheart.text.budget import clip
from byheart.text.plurals import count
from byheart.text.quoting import one_line

_SHOWN = 4  # threads, and lessons
_SUMMARY_TOKENS = 50
_STATES = {
    WIRED: "Wired: {}",
    NEEDS_ATTENTION: "Needs attention: {}. To see why: byheart doctor",
    NOT_WIRED: "Not wired: {}. To wire: byheart setup",
}
_WELCOME = """byheart gives all your AI coding agents one memory, from the history they already have.
It isn't set up yet.

  byheart setup   wires your agents and imports their history, after showing its plan
  byheart demo    shows what it does, on a made-up history
  byheart help    lists the commands"""


def status(options: Namespace) -> None:
    locations = Locations()
    if not (os.path.exists(locations.archive) or options.json):
        say(_WELCOME)
        return
    _, view = open_view(options)
    threads = open_work(view)
    taught = [one for one in lessons.of_projects(view, [view.here] if view.here else []) if one.holds()]
    states = wiring_states(locations)
    week = last_week(locations)
    if options.json:
        print_json(
            {
                "project": view.here.details.as_json() if view.here else None,
                "open_work": [thread_json(thread) for thread in threads],
                "lessons": [lessons.as_json(one) for one in taught],
                "agents": [{"id": agent.id, "state": state} for agent, state in states.items()],
                "week": _week_json(week),
            }
        )
        return
    sections = [
        _project(view, locations),
        _open_work(view, threads),
        _lessons(taught),
        _agents({agent.name: state for agent, state in states.items()}),
        _week(week),
        "byheart help lists the commands, and byheart ui opens the page.",
    ]
    say("\n\n".join(filter(None, sections)))


def _section(heading: str, lines: list[str]) -> str:
    return "\n".join([styled(heading, "bold"), *(f"  {line}" for line in lines)])


def _project(view: View, locations: Locations) -> str:
    if not view.here:
        return "Agents know of no project in this folder. To see those that they know: byheart list"
    entity = view.here.details
    heading = one_line(f"{entity.name} ({entity.status}, {tilde(entity.path, locations)})")
    return _section(heading, [clip(one_line(entity.summary), _SUMMARY_TOKENS)] if entity.summary else [])


def _open_work(view: View, threads: list[Thread]) -> str:
    lines = []
    for thread in threads[:_SHOWN]:
        line = render_line(thread_line(thread, Detail(branch=BRANCH_TOKENS, left=1), view.agents.names))
        lines.append(line if view.here else f"- {one_line(thread.project)}, {line.removeprefix('- ')}")
    if len(threads) > _SHOWN:
        lines.append(f"And {len(threads) - _SHOWN} more: byheart recent --threads")
    if not view.here:
        return _section("Open work in your latest projects", lines) if lines else ""
    return _section("Open work", lines or ["None is known."])


def _lessons(taught: list[Taught]) -> str:
    """Those that agents are told at the start come first, and each kind has its turn."""
    if not taught:
        return ""
    places: dict[str, int] = {}
    order = {}
    for _, lesson in taught:
        places[lesson.kind] = places.get(lesson.kind, 0) + 1
        order[lesson.id] = (not lesson.is_told_at_the_start(), places[lesson.kind])
    best = sorted((lesson for _, lesson in taught), key=lambda lesson: order[lesson.id])[:_SHOWN]
    lines = [f"- {in_brief(lesson)}" for lesson in best]
    if len(taught) > _SHOWN:
        lines.append(f"And {len(taught) - _SHOWN} more: byheart lessons")
    return _section("Lessons", lines)


def _agents(states: dict[str, str]) -> str:
    lines = []
    for state, sentence in _STATES.items():
        names = [name for name in states if states[name] == state]
        if names:
            lines.append(sentence.format(", ".join(names)))
    return _section("Agents", lines or ["None was found on this machine."])


def _week(week: Week) -> str:
    heading = "This week" if week.is_whole else f"Since {week.since}"
    if not (week.prompts or week.fixes.times):
        return _section(heading, ["The hook has seen no prompt."])
    given = [
        _given(week.cards, "card", "cards"),
        _given(week.answers, "answer", "answers"),
        _given(week.fixes, "fix", "fixes"),
    ]
    return _section(
        heading, [f"In {count(week.prompts, 'prompt')}, byheart gave {given[0]}, {given[1]} and {given[2]}."]
    )


def _given(given: Given, singular: str, plural: str) -> str:
    text = count(given.times, singular, plural)
    return f"{text} ({count(given.tokens, 'token')})" if given.times else text


def _week_json(week: Week) -> dict[str, object]:
    given = {"cards": week.cards, "answers": week.answers, "fixes": week.fixes}
    return {"since": week.since, "prompts": week.prompts} | {key: one._asdict() for key, one in given.items()}
