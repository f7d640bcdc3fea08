"""The commands that show what is known: ``list``, ``show``, ``recognize``, ``context``, ``why`` and ``agents``."""

import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from byheart.api.agents import AgentSummary, summaries
from byheart.api.context import prompt_context, start_context, write_context_files
from byheart.api.entities import facts_as_of, known_to, was_active
from byheart.api.overview import open_problems
from byheart.api.results import described, sentence
from byheart.api.why import DECISIONS, decisions, drops
from byheart.cli.options import as_of_day, open_view
from byheart.cli.output import note, print_json, print_problems, print_table, say, styled, tilde
from byheart.index.details import EntityDetails
from byheart.index.reader import CardRow
from byheart.locations import Locations
from byheart.model import Fact
from byheart.privacy.visibility import PRIVATE
from byheart.text.budget import clip, tokens
from byheart.text.plurals import count
from byheart.text.quoting import one_line, quoted

_SUMMARY_TOKENS = 30
_OTHER_EVENTS = {"start": "a conversation started", "tool": "a command failed"}
_SHOWN_NAMES = 3


def list_entities(options: Namespace) -> None:
    reader, view = open_view(options)
    known = known_to(view, options.agent)
    cards = known
    if options.active:
        cards = [card for card in known if was_active(view, card, options.active)]
    if options.json:
        print_json([card.details.as_json() for card in cards])
    elif cards:
        print_entities(cards, reader.locations)
    elif known:
        note("Nothing was active then.")
    else:
        note(
            "Nothing is known here yet. Run byheart setup to import your history, or byheart demo to try it."
            " What is private or isolated shows with --access private."
        )


def print_entities(cards: list[CardRow], locations: Locations) -> None:
    rows = []
    for card in cards:
        entity = card.details
        summary = clip(entity.summary, _SUMMARY_TOKENS)
        cells = [card.name, _status(card), entity.last_touched, _where(entity, locations), summary]
        rows.append([one_line(cell) for cell in cells])
    print_table(["NAME", "STATUS", "LAST WORK", "WHERE", "WHAT"], rows)


def _status(card: CardRow) -> str:
    marks = [card.details.status]
    if card.level == PRIVATE:
        marks.append("private")
    elif card.group:
        marks.append("isolated")
    if card.muted:
        marks.append("muted")
    return ", ".join(marks)


def _where(entity: EntityDetails, locations: Locations) -> str:
    """The entity's folder; without one, its type and the other machines that know it."""
    if entity.path:
        return tilde(entity.path, locations)
    text = entity.type or "entity"
    machines = list(dict.fromkeys(agent.partition("@")[2] for agent in entity.agents if "@" in agent))
    if machines:
        text += f" on {_first_few(machines, 1)}"
    return f"({text})"


def _first_few(names: list[str], most: int) -> str:
    text = ", ".join(names[:most])
    if len(names) > most:
        text += f" and {len(names) - most} more"
    return text


def show(options: Namespace) -> None:
    reader, view = open_view(options)
    cards = reader.find(view, " ".join(options.name))
    as_of = as_of_day(options)
    if options.json:
        shown = _card_json(cards[0], as_of)
        if len(cards) > 1:
            shown["namesakes"] = [_card_json(card, as_of) for card in cards[1:]]
        print_json(shown)
    elif as_of:
        say("\n\n".join(_facts_as_of_text(card, as_of) for card in cards))
    else:
        say("\n\n".join(_card_with_sources(card) for card in cards))
        for card in cards:
            print_problems(open_problems(reader.locations, card))


def _card_json(card: CardRow, as_of: str) -> dict[str, Any]:
    facts = [fact._asdict() for fact in facts_as_of(card, as_of)]
    return card.details.as_json() | {"card": card.text, "sources": card.details.sources, "facts": facts}


def _card_with_sources(card: CardRow) -> str:
    sections = [card.text]
    if card.details.facts:
        sections.append(_bulleted("Facts:", [_fact_line(fact) for fact in card.details.facts]))
    if card.details.sources:
        sections.append(_bulleted("Sources:", [one_line(source) for source in card.details.sources]))
    return "\n\n".join(sections)


def _facts_as_of_text(card: CardRow, day: str) -> str:
    heading = f"{card.name}, as of {day}:"
    facts = facts_as_of(card, day)
    if not facts:
        return f"{heading} no fact was recorded."
    return _bulleted(heading, [_fact_line(fact) for fact in facts])


def _fact_line(fact: Fact) -> str:
    dates = f"{fact.date} until {fact.replaced_on}" if fact.replaced_on else fact.date
    return f"{fact.id}  {dates}  {quoted(fact.text)} ({fact.source()})"


def _bulleted(heading: str, items: list[str]) -> str:
    return heading + "".join(f"\n- {item}" for item in items)


def recognize(options: Namespace) -> None:
    reader, view = open_view(options, options.cwd)
    prompt = sys.stdin.read() if options.prompt == ["-"] else " ".join(options.prompt)
    answer = prompt_context(reader.locations, view, prompt)
    if options.json:
        passed_over = [
            {"name": match.card.name, "matched": match.words, "reason": match.reason}
            for match in answer.passed_over
        ]
        print_json(
            {
                "recognition": sentence(answer.matches),
                "matched_entities": [described(match) for match in answer.matches],
                "passed_over": passed_over,
                "context": answer.text,
            }
        )
    elif answer.text:
        say(answer.text)
    else:
        note("Nothing was recognised, so the hook would stay silent.")
        for match in answer.passed_over:
            note(f"Passed over {match.card.name}: {match.reason}.")


def context(options: Namespace) -> None:
    reader, view = open_view(options, options.cwd)
    text = start_context(reader.locations, view)
    written = []
    if options.out_dir:
        written = write_context_files(view, text, reader.locations.expand(options.out_dir))
    if options.json:
        cards = [{"name": card.name, "card": card.text} for card in view.all_cards()]
        print_json({"l0": text, "l0_tokens": tokens(text), "l1": cards})
    elif written:
        l0_path, *card_paths = written
        say(f"Wrote l0.md and {count(len(card_paths), 'card')} in {os.path.dirname(l0_path)}")
    elif text:
        say(text)
    else:
        note("There is nothing to tell a new conversation in this folder.")


def why(options: Namespace) -> None:
    reader, view = open_view(options)
    entries = decisions(reader.locations, view, options.agent, options.limit)
    if options.json:
        print_json(entries)
    elif entries:
        say("\n\n".join(_explained(entry) for entry in entries))
        dropped, traced = drops(reader.locations)
        if dropped:
            say(f"\nThe look-up was late, or failed, for {dropped} of the last {traced} prompts.")
    else:
        note("The hook has seen no prompt yet. byheart recognize PROMPT shows what it would say to one.")


def _explained(entry: dict[str, Any]) -> str:
    time = entry["time"][:19].replace("T", " ")
    heading = f"{time}  {entry['agent']}  {one_line(entry['session_id'])}"
    lines = [styled(heading.rstrip(), "bold")]
    lines += [f"  {label:<13}{text}" for label, text in _labelled_steps(entry)]
    return "\n".join(lines)


def _labelled_steps(entry: dict[str, Any]) -> Iterator[tuple[str, str]]:
    if entry["event"] in _OTHER_EVENTS:
        yield "Event", _OTHER_EVENTS[entry["event"]]
    else:
        yield from _steps_of_a_prompt(entry)
    for lesson in entry["lessons"]:
        what = (
            f"{lesson['kind']} {quoted(lesson['text'])}" if lesson["kind"] else "one that is no longer known"
        )
        yield "Lesson", f"{one_line(lesson['name'])}, {lesson['id']}: {what}"
    costs = [f"{stage['stage']} {stage['ms']:.1f} ms, {stage['tokens']} tokens" for stage in entry["stages"]]
    yield "Cost", "; ".join(costs)


def _steps_of_a_prompt(entry: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for match in entry["recognised"]:
        label = "Guessed" if match["guess"] else "Recognised"
        yield label, f"{_cause(match)} ({match['confidence']:.2f}). Card: {match['card']}."
    if not entry["recognised"]:
        yield "Recognised", "nothing"
    for match in entry["passed_over"]:
        yield "Passed over", _cause(match)
    descent = entry["descent"]
    if descent:
        yield "Descent", f"the prompt {DECISIONS[descent['decision']]}. Sent: {descent['sent']}."
    for recalled in entry["hydrated"]:
        yield "Hydrated", ": ".join(part for part in (recalled["name"], recalled["reason"]) if part)
    if not entry["hydrated"]:
        yield "Hydrated", "nothing"
    yield "Archive", "searched" if entry["searched"] else "not searched"


def _cause(match: dict[str, Any]) -> str:
    return f"{match['name']}, from {quoted(match['matched'])}: {match['reason']}"


def agents(options: Namespace) -> None:
    _, view = open_view(options)
    found = summaries(view, options.about)
    has_topic = options.about is not None
    if options.json:
        print_json([_agent_json(agent, has_topic=has_topic) for agent in found])
    elif found:
        header = ["AGENT", "FROM", "KNOWS" if has_topic else "ENTITIES", "ROLE"]
        print_table(header, [_agent_row(agent, has_topic=has_topic) for agent in found])
    elif has_topic:
        note("No agent knows of that.")
    else:
        note("No agent is known yet. Run byheart setup.")


def _agent_json(agent: AgentSummary, *, has_topic: bool) -> dict[str, Any]:
    fields = agent._asdict()
    if not has_topic:
        del fields["knows"]
    return fields


def _agent_row(agent: AgentSummary, *, has_topic: bool) -> list[str]:
    origin = "this machine" if agent.local else "the library"
    knowledge = f"{agent.entities:,}"
    if has_topic:
        knowledge = _first_few(agent.knows, _SHOWN_NAMES) or "(by its role)"
    return [one_line(cell) for cell in (agent.id, origin, knowledge, agent.role_narrative)]
