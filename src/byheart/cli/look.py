"""The commands that show what is known."""

import os
import sys
from argparse import Namespace

from byheart.api.answering import answer_like_the_hook
from byheart.api.context_files import write_context_files
from byheart.api.reader import Reader
from byheart.api.results import described, sentence
from byheart.api.validity import was_active
from byheart.cards.start import room_for_rules, start_text
from byheart.cli.output import note, print_json, print_table, tilde
from byheart.errors import ByheartError
from byheart.index.reader import CardRow, View
from byheart.locations import Locations
from byheart.model import Fact
from byheart.periods import written_day
from byheart.rules import attaching, inforce
from byheart.rules.places import repository_at
from byheart.text.budget import clip, tokens
from byheart.text.plurals import count
from byheart.text.quoting import one_line, quoted


def open_view(options: Namespace) -> tuple[Reader, View]:
    reader = Reader(Locations())
    try:
        cwd = reader.locations.expand(getattr(options, "cwd", None) or ".")
    except FileNotFoundError:  # the current folder has been deleted
        cwd = ""
    return reader, reader.view(cwd, options.access, owner=True)


def list_entities(options: Namespace) -> None:
    reader, view = open_view(options)
    cards = [
        card for card in view.all_cards() if not options.agent or {*options.agent} & {*card.details.agents}
    ]
    known = bool(cards)
    if options.active:
        cards = [card for card in cards if was_active(view, card, options.active)]
    if options.json:
        print_json([card.details.as_json() for card in cards])
    elif cards:
        print_entities(cards, reader.locations)
    elif known:
        note("Nothing was active then.")
    else:
        note(
            "Nothing is known here yet. Run byheart setup to import your history, or byheart demo to try it."
        )


def print_entities(cards: list[CardRow], locations: Locations) -> None:
    rows = []
    for card in cards:
        entity = card.details.as_json()
        marks = [
            entity["status"],
            *(["private"] if card.level == "private" else ["isolated"] if card.group else []),
            *["muted"] * card.muted,
        ]
        where = (
            tilde(entity["path"], locations)
            if entity["path"]
            else f"({entity.get('type', 'entity')}{_machines(entity['agents'])})"
        )
        cells = [
            card.name,
            ", ".join(marks),
            entity.get("last_touched", ""),
            where,
            clip(entity.get("summary", ""), 30),
        ]
        rows.append([one_line(cell) for cell in cells])
    print_table(["NAME", "STATUS", "LAST WORK", "WHERE", "WHAT"], rows)


def _machines(writers: list[str]) -> str:
    names = list(dict.fromkeys(each.partition("@")[2] for each in writers if "@" in each))
    return f" on {names[0]}{f' and {len(names) - 1} more' if names[1:] else ''}" if names else ""


def show(options: Namespace) -> None:
    reader, view = open_view(options)
    cards = reader.find(view, " ".join(options.name))
    try:
        as_of = options.as_of and written_day(options.as_of)
    except ValueError as error:
        raise ByheartError(f"--as-of is {error}.") from None

    def facts(card: CardRow) -> list[Fact]:
        return [
            each for each in card.details.facts if not as_of or each.date <= as_of < (each.replaced_on or "~")
        ]

    if options.json:
        first, *others = (
            {
                **card.details.as_json(),
                "card": card.text,
                "sources": card.details.sources,
                "facts": [each._asdict() for each in facts(card)],
            }
            for card in cards
        )
        print_json({**first, "namesakes": others} if others else first)
        return
    for card in cards:
        listed = "".join(
            f"\n- {each.id}  {each.date}{each.replaced_on and f' until {each.replaced_on}'}  {quoted(each.text)} ({each.source()})"
            for each in facts(card)
        )
        sources = "".join(f"\n- {one_line(source)}" for source in card.details.sources)
        parts = (
            [f"{card.name}, as of {as_of}:{listed or ' no fact was recorded.'}"]
            if as_of
            else [card.text, listed and f"Facts:{listed}", sources and f"Sources:{sources}"]
        )
        print("\n" * (card is not cards[0]) + "\n\n".join(filter(None, parts)))


def recognize(options: Namespace) -> None:
    reader, view = open_view(options)
    prompt = sys.stdin.read() if options.prompt == ["-"] else " ".join(options.prompt)
    outcome = answer_like_the_hook(reader.locations, view, prompt)
    entities = [described(each) for each in outcome.matches]
    text = outcome.text
    if options.json:
        passed_over = [
            {"name": each.card.name, "matched": each.words, "reason": each.reason}
            for each in outcome.passed_over
        ]
        print_json(
            {
                "recognition": sentence(outcome.matches),
                "matched_entities": entities,
                "passed_over": passed_over,
                "context": text,
            }
        )
        return
    if text:
        print(text)
    else:
        note("Nothing was recognised, so the hook would stay silent.")
        for each in outcome.passed_over:
            note(f"Passed over {each.card.name}: {each.reason}.")


def context(options: Namespace) -> None:
    reader, view = open_view(options)
    book = inforce.load(reader.locations, repository_at(view.cwd, reader.locations))
    applying = [rule for rule, _ in attaching.ranked(book, attaching.Signs(), {})]
    text = start_text(view, attaching.section(applying, 0, room_for_rules(view))[0])
    written = (
        write_context_files(view, text, reader.locations.expand(options.out_dir)) if options.out_dir else []
    )
    if options.json:
        cards = [{"name": card.name, "card": card.text} for card in view.all_cards()]
        print_json({"l0": text, "l0_tokens": tokens(text), "l1": cards})
    elif written:
        print(f"Wrote l0.md and {count(len(written) - 1, 'card')} in {os.path.dirname(written[0])}")
    elif text:
        print(text)
    else:
        note("There is nothing to tell a new conversation in this folder.")
