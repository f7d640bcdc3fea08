"""The commands that go below the card: ``recent``, ``handoff``, ``search`` and ``read``."""

import dataclasses
import shlex
from argparse import Namespace
from typing import Any

from byheart.api import conversations, threads
from byheart.api.conversations import Found, filters, find_with_excerpts
from byheart.api.results import Hit, episode_json, thread_json
from byheart.cards.briefs import episode_brief
from byheart.cards.card import Card
from byheart.cards.rendering import render_line
from byheart.cards.thread_lines import thread_brief
from byheart.cli.options import open_view
from byheart.cli.output import note, print_json, say, styled, tilde
from byheart.locations import Locations
from byheart.model import day
from byheart.search.transcript import Page, PageMessage
from byheart.text.quoting import one_line

_EPISODE_TOKENS = 420
_EXCERPT_WIDTH = 300


def recent(options: Namespace) -> None:
    reader, view = open_view(options)
    narrowed = filters(reader, view, options.project, options.agent, options.period)
    if options.threads:
        found = threads.recent(reader, view, narrowed, options.limit)
        rows = [thread_json(thread) for thread in found]
        briefs = [(thread.project, thread_brief(thread, view.agents.names)) for thread in found]
    else:
        episodes = conversations.recent(reader, view, narrowed, options.limit)
        rows = [episode_json(episode) for episode in episodes]
        briefs = [(one.project, episode_brief(one, view.agents.names, _EPISODE_TOKENS)) for one in episodes]
    if options.json:
        print_json(rows)
    elif briefs:
        say("\n\n".join(_under_its_project(project, brief) for project, brief in briefs))
    elif options.project or options.agent or options.period:
        note("No conversation fits.")
    else:
        note("This machine's archive has no conversation yet. byheart setup imports your history.")


def _under_its_project(project: str, brief: Card) -> str:
    lines = [render_line(line) for line in brief.lines]
    lines[0] = styled(f"{one_line(project) or '(no project)'}: {lines[0]}", "bold")
    return "\n".join(lines)


def handoff(options: Namespace) -> None:
    reader, view = open_view(options)
    project = view.here
    if options.project:
        project = reader.find(view, " ".join(options.project))[0]
    text, episodes = conversations.handoff(reader, view, project, options.agent)
    if not project:
        note("This folder is in no project, so this is the latest work anywhere.")
    if options.json:
        listed = [episode_json(episode) for episode in episodes]
        print_json({"project": episodes[0].project, "brief": text, "episodes": listed})
    else:
        say(text)


def search(options: Namespace) -> None:
    reader, view = open_view(options)
    narrowed = filters(reader, view, options.project, options.agent, options.period, options.file)
    narrowed = narrowed._replace(automated=options.automated)
    query = " ".join(options.query)
    results = find_with_excerpts(reader, view, query, narrowed, limit=options.limit, width=_EXCERPT_WIDTH)
    if options.json:
        print_json([_result_json(found) for found in results])
    elif results:
        say("\n\n".join(_result_text(found, reader.locations) for found in results))
    else:
        note("Nothing was found.")


def _result_json(found: Found) -> dict[str, Any]:
    return dataclasses.asdict(Hit.of(found.passage)) | {"excerpt": found.excerpt.text}


def _result_text(found: Found, locations: Locations) -> str:
    passage = found.passage
    origin = "  ".join(
        part for part in (day(passage.time), passage.project, passage.agent, passage.kind) if part
    )
    if passage.undone:
        origin += "  undone"
    if passage.message:
        place = _read_command(passage.session_id, f"--around {passage.message}")
    else:
        place = tilde(passage.source, locations)
    opening, closing = _highlight_marks()
    return f"{styled(origin, 'bold')}  {styled(one_line(place), 'dim')}\n  {found.excerpt.marked(opening, closing)}"


def _read_command(session_id: str, option: str) -> str:
    """A line to paste into a shell. An id is its agent's choice, and may hold anything."""
    if session_id.startswith("-"):
        return f"byheart read {option} -- {shlex.quote(session_id)}"
    return f"byheart read {shlex.quote(session_id)} {option}"


def _highlight_marks() -> tuple[str, str]:
    """What goes before and after a word that was searched for: nothing, except on a terminal."""
    opening, _, closing = styled("\0", "bold yellow").partition("\0")
    return opening, closing


def read(options: Namespace) -> None:
    reader, view = open_view(options)
    page = conversations.read_page(
        reader, view, options.session, around=options.around, offset=options.offset, limit=options.limit
    )
    if options.json:
        print_json(page.as_json())
        return
    say(styled(_page_heading(page), "bold"))
    for message in page.messages:
        style = "bold yellow" if message.id == options.around else "bold"
        say("\n" + styled(_message_heading(message), style))
        for line in message.text.rstrip().split("\n"):
            say(f"  {line}")
    if page.next_offset is not None:
        note("\nMore: " + _read_command(page.session_id, f"--offset {page.next_offset}"))
    if page.sub_agents:
        note(f"Its sub-agents: {', '.join(page.sub_agents)}")


def _page_heading(page: Page) -> str:
    shown = "past the last"
    if page.messages:
        shown = f"messages {page.offset + 1} to {page.offset + len(page.messages)}"
    parts = (page.project, page.agent, page.session_id, page.title, f"{shown} of {page.total}")
    return one_line(", ".join(part for part in parts if part))


def _message_heading(message: PageMessage) -> str:
    time = message.time[:19].replace("T", " ")
    heading = f"[{message.id}] {message.kind}  {time}"
    if message.undone:
        heading += "  undone"
    if message.ok is False:
        heading += "  failed"
        if message.exit_code:
            heading += f", exit {message.exit_code}"
    return heading
