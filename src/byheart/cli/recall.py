"""The commands that go below the card: ``recent``, ``handoff``, ``search`` and ``read``."""

import dataclasses
import os
import sys
from argparse import Namespace
from itertools import islice

from byheart.api.finding import filters, find
from byheart.api.results import Hit, episode_json
from byheart.cards.briefs import episode_brief
from byheart.cards.rendering import render_line
from byheart.cli.look import open_view
from byheart.cli.output import note, print_json, styled, tilde
from byheart.errors import ByheartError
from byheart.model import day
from byheart.search import transcript
from byheart.search.excerpts import excerpt
from byheart.search.handoff import handoff_episodes, handoff_text
from byheart.text.quoting import one_line

_EPISODE_TOKENS = 420
_EXCERPT_WIDTH = 300


def recent(options: Namespace) -> None:
    reader, view = open_view(options)
    narrowed = filters(reader, view, options.project, options.agent, options.period)
    with reader.history(view) as history:
        found = list(
            islice(
                history.episodes(history.listed(narrowed.projects, narrowed.agents, narrowed.span)),
                options.limit,
            )
        )
        briefs = [episode_brief(each, view.agents.names, _EPISODE_TOKENS) for each in found]
        texts = [[render_line(line) for line in brief.lines] for brief in briefs]
    if options.json:
        print_json([*map(episode_json, found)])
    elif found:
        headings = (
            styled(f"{one_line(each.project) or '(no project)'}: {text[0]}", "bold")
            for each, text in zip(found, texts, strict=True)
        )
        print(
            "\n\n".join(
                "\n".join([heading, *text[1:]]) for heading, text in zip(headings, texts, strict=True)
            )
        )
    else:
        filtered = options.project or options.agent or options.period
        note(
            "No conversation fits."
            if filtered
            else "This machine's archive has no conversation yet. byheart setup imports your history."
        )


def handoff(options: Namespace) -> None:
    reader, view = open_view(options)
    project = reader.find(view, " ".join(options.project))[0] if options.project else view.here
    with reader.history(view) as history:
        found = handoff_episodes(history, project, options.agent or ())
        if not found:
            where = f" on {project.name}" if project else ""
            raise ByheartError(
                f"No work{where} is known{' from that agent' if options.agent else ''}. See byheart recent."
            )
        text = handoff_text(history, project, found)
    if not project:
        note("This folder is in no project, so this is the latest work anywhere.")
    if options.json:
        print_json({"project": found[0].project, "brief": text, "episodes": [*map(episode_json, found)]})
    else:
        print(text)


def search(options: Namespace) -> None:
    reader, view = open_view(options)
    narrowed = filters(reader, view, options.project, options.agent, options.period, options.file)
    query, found = find(reader, view, " ".join(options.query), narrowed, options.limit)
    excerpts = [excerpt(each.text, query.weights, _EXCERPT_WIDTH) for each in found]
    if options.json:
        print_json(
            [
                dataclasses.asdict(Hit.of(each)) | {"excerpt": shown.text}
                for each, shown in zip(found, excerpts, strict=True)
            ]
        )
        return
    if not found:
        note("Nothing was found.")
    marks = (
        styled("\0", "bold yellow").split("\0")
        if sys.stdout.isatty() and "NO_COLOR" not in os.environ
        else ("**", "**")
    )
    for number, (each, shown) in enumerate(zip(found, excerpts, strict=True)):
        origin = "  ".join(filter(None, (day(each.time), each.project, each.agent, each.kind)))
        place = (
            f"byheart read {each.session_id} --around {each.message}"
            if each.message
            else tilde(each.source, reader.locations)
        )
        print(
            "\n" * bool(number)
            + f"{styled(origin, 'bold')}  {styled(one_line(place), 'dim')}\n  {shown.marked(*marks)}"
        )


def read(options: Namespace) -> None:
    reader, view = open_view(options)
    with reader.history(view) as history:
        page = transcript.read(
            history, options.session, around=options.around, offset=options.offset, limit=options.limit
        )
    if options.json:
        print_json(page)
        return
    shown = (
        f"messages {page['offset'] + 1} to {page['offset'] + len(page['messages'])}"
        if page["messages"]
        else "past the last"
    )
    facts = (page["project"], page["agent"], page["session_id"], page["title"], f"{shown} of {page['total']}")
    print(styled(one_line(", ".join(filter(None, facts))), "bold"))
    for message in page["messages"]:
        failed = (
            ""
            if message.get("ok", True)
            else f"  failed{', exit ' + str(message['exit_code']) if message['exit_code'] else ''}"
        )
        heading = (
            f"[{message['message_id']}] {message['kind']}  {message['time'][:19].replace('T', ' ')}{failed}"
        )
        text = "\n".join(f"  {line}" for line in message["text"].rstrip().split("\n"))
        print(
            f"\n{styled(heading, 'bold yellow' if message['message_id'] == options.around else 'bold')}\n{text}"
        )
    if page["next_offset"] is not None:
        note(f"\nMore: byheart read {page['session_id']} --offset {page['next_offset']}")
    if page.get("sub_agents"):
        note(f"Its sub-agents: {', '.join(page['sub_agents'])}")
