"""``byheart rules``."""

import os
import sys
from argparse import Namespace
from collections.abc import Iterable
from contextlib import AbstractContextManager

from byheart.api.reader import Reader
from byheart.api.rules import Suggestions, book_at, lint_rules, select, suggestions
from byheart.cli.options import as_of_day
from byheart.cli.output import confirm, note, print_json, print_table, say, styled
from byheart.errors import ByheartError
from byheart.locations import Locations
from byheart.manage.rules import RuleChanges, changing_rules, sync_with_beads
from byheart.model import day
from byheart.rules.book import Book, Entry
from byheart.rules.describing import (
    as_json,
    limits,
    lineage,
    printable,
    state_and_home,
    state_of,
    whole_command,
)
from byheart.rules.domains import PREFIX, domain_id
from byheart.rules.rule import DRAFT, SECTIONS, Rule
from byheart.text.plurals import count
from byheart.text.quoting import one_line, quoted

_SHOWN_QUOTES = 5


# The commands that change rules.


def add(options: Namespace) -> None:
    rule = Rule(
        id="",
        sentence=options.sentence,
        domain=_domain(options.domain),
        hard=options.hard,
        scope=options.scope,
        out_of_scope=options.out_of_scope,
        rationale=options.rationale,
        failure_mode=options.failure_mode,
        invariant=options.invariant,
        paths=tuple(options.path),
        verify=tuple(options.verify),
        deny_commands=tuple(options.deny_command),
        deny_paths=tuple(options.deny_path),
        review_date=options.review_date,
    )
    with _changing() as changes:
        entry = changes.add(rule, personal=options.personal, ratify=options.ratify)
        if options.json:
            print_json(as_json(changes.book, entry))
        else:
            say(entry.rule.id)
        if not options.ratify:
            note(f"It is a draft, in {entry.path}. To put it in force: byheart rules ratify {entry.rule.id}")


def ratify(options: Namespace) -> None:
    with _changing() as changes:
        rule_ids = changes.ratify(options.ids, _approve_checks)
        _print_changed(options, changes.book, "Ratified", rule_ids)


def supersede(options: Namespace) -> None:
    with _changing() as changes:
        old_id, new_id = changes.supersede(options.old, options.new, _approve_checks)
        _print_changed(options, changes.book, f"{new_id} is in force, and supersedes", [old_id])


def retire(options: Namespace) -> None:
    with _changing() as changes:
        rule_ids = changes.retire(options.ids)
        _print_changed(options, changes.book, "Retired", rule_ids)


def import_rules(options: Namespace) -> None:
    with _changing() as changes:
        report = changes.import_from(options.file, personal=options.personal)
        warnings = [printable(warning) for warning in report.warnings]
        for warning in warnings:
            note(warning)
        if options.json:
            added = [as_json(changes.book, entry) for entry in report.added]
            print_json({"added": added, "known": report.known, "warnings": warnings})
            return
        for entry in report.added:
            say(
                f"{entry.rule.id}  {entry.rule.status}  {entry.rule.strength}  {printable(entry.rule.sentence)}"
            )
        in_force = sum(changes.book.holds(entry) for entry in report.added)
        drafts = count(_count_drafts(report.added), "draft")
        say(
            f"Added {count(len(report.added), 'rule')}: {in_force} in force, {drafts}."
            f" {len(report.known)} were here already."
        )


def trust(options: Namespace) -> None:
    waiting = _book().awaiting_trust()
    if not options.json:
        for entry in waiting:
            state = "changed since it was ratified" if entry.edited else entry.rule.status
            _print_rule(entry.written or entry.rule, state, sections=["rationale"])
    must_ask = waiting and not options.yes and sys.stdin.isatty()
    if must_ask and not confirm("Put these in force, and let their checks run?"):
        say("Nothing was trusted.")
        return
    with _changing() as changes:
        changes.trust(waiting)
        if waiting or options.json:
            _print_changed(options, changes.book, "Trusted", [entry.rule.id for entry in waiting])
        else:
            say("Nothing here is waiting for your trust.")


def sync(options: Namespace) -> None:
    synced = sync_with_beads(Locations(), os.getcwd())
    for warning in synced.warnings:
        note(printable(warning))
    if options.json:
        print_json({"adopted": synced.adopted, "created": synced.created, "changed": synced.changed})
    elif not synced.uses_beads:
        say("This repository doesn't use bd, so there is nothing to sync.")
    elif synced.adopted or synced.created or synced.changed:
        say(
            f"Adopted {count(synced.adopted, 'rule')}."
            f" In bd, created {count(synced.created, 'issue')} and made {count(synced.changed, 'change')}."
        )
    else:
        say("The rules and bd agree.")


def _changing() -> AbstractContextManager[RuleChanges]:
    return changing_rules(Locations(), os.getcwd(), note)


def _approve_checks(drafts: list[Rule]) -> None:
    """Ratifying a draft lets its checks run, and the draft may have come with a clone."""
    for rule in drafts:
        for command in rule.verify:
            note(f"{rule.id} runs: {whole_command(command)}")
    has_checks = any(rule.verify for rule in drafts)
    if has_checks and sys.stdin.isatty() and not confirm("Let that run?"):
        raise ByheartError("Nothing was ratified.")


def _print_changed(options: Namespace, book: Book, what_happened: str, rule_ids: list[str]) -> None:
    if options.json:
        # A proposal that was turned down is no longer in the book.
        print_json([as_json(book, book.entries[rule_id]) for rule_id in rule_ids if rule_id in book.entries])
    else:
        say(f"{what_happened} {', '.join(rule_ids)}.")


# The commands that read rules.


def show(options: Namespace) -> None:
    book = _book()
    entry = book.find(options.id)
    relatives = lineage(book, entry)
    if options.json:
        print_json(as_json(book, entry) | {"lineage": [relative.rule.id for relative in relatives]})
        return
    _print_rule(entry.rule, state_and_home(book, entry), sections=SECTIONS)
    say(f"File: {entry.path}")
    if entry.edited:
        note("Its file was changed after it was ratified; see byheart rules lint.")
    if len(relatives) > 1:
        say("Lineage, oldest first:")
        for relative in relatives:
            mark = "*" if relative is entry else " "
            say(
                f"  {mark} {relative.rule.id}  {state_of(book, relative)}  {printable(relative.rule.sentence)}"
            )


def list_rules(options: Namespace) -> None:
    book = _book()
    as_of = as_of_day(options)
    domain = _domain(options.domain) if options.domain else options.domain
    entries = select(book, as_of=as_of, everything=options.all, hard_only=options.hard, domain=domain)
    if options.json:
        print_json([as_json(book, entry) for entry in entries])
    elif entries:
        print_table(["ID", "STRENGTH", "DOMAIN", "STATUS", "RULE"], [_row(book, entry) for entry in entries])
    else:
        note('No rule fits. To add one: byheart rules add "Never force-push." --hard --ratify')

    waiting = len(book.awaiting_trust())
    if waiting:
        note(f"{count(waiting, 'rule')} here, or their checks, came from elsewhere. See byheart rules trust.")
    drafts = _count_drafts(book.entries.values())
    if drafts and not options.all:
        note(f"{count(drafts, 'draft')} more; --all lists them.")


def _row(book: Book, entry: Entry) -> list[str]:
    rule = entry.rule
    domain = rule.domain.removeprefix(PREFIX)
    return [rule.id, rule.strength, domain, state_and_home(book, entry), printable(rule.sentence)]


def lint(options: Namespace) -> int:
    linted = lint_rules(Locations(), os.getcwd(), options.ignore)
    if linted.warning:
        note(linted.warning)
    findings = [
        finding._replace(
            place=printable(finding.place),
            message=printable(finding.message),
            remedy=printable(finding.remedy),
        )
        for finding in linted.findings
    ]
    if options.json:
        print_json([finding._asdict() for finding in findings])
    elif findings:
        for finding in findings:
            say(f"{finding.place}: {styled(finding.code, 'bold red')}: {finding.message}")
            say(f"  {finding.remedy}")
        say(f"{count(len(findings), 'finding')}.")
    else:
        say("No findings.")
    return 1 if findings else 0


def suggest(options: Namespace) -> None:
    if options.dismiss is not None:
        from byheart.manage.suggestions import turn_down  # it loads all that a refresh needs

        sentence = turn_down(Locations(), os.getcwd(), options.dismiss).sentence
        if options.json:
            print_json({"id": options.dismiss, "sentence": sentence})
        else:
            say(f"This is never suggested again: {quoted(sentence)}")
        return
    book = _book()
    reader = Reader(book.locations)
    found = suggestions(reader, reader.view(os.getcwd()), book)
    if options.json:
        print_json(_suggestions_json(found))
    elif found.repeated or found.stale:
        _print_suggestions(found)
    else:
        say("Nothing that you said here looks like a rule, and no rule looks stale.")


def _suggestions_json(found: Suggestions) -> list[dict[str, object]]:
    items: list[dict[str, object]] = []
    for correction in found.repeated:
        quotes = [
            {
                "text": said.quote.text,
                "date": day(said.quote.time),
                "agent": said.episode.agent,
                "session_id": said.episode.session_id,
                "project": said.episode.project,
            }
            for said in correction.quotes
        ]
        items.append(
            {
                "kind": "draft",
                "id": correction.id,
                "sentence": correction.sentence,
                "command": correction.command(),
                "quotes": quotes,
                "lesson": correction.lesson or None,
            }
        )
    for stale in found.stale:
        items.append({"kind": "stale"} | stale._asdict())
    return items


def _print_suggestions(found: Suggestions) -> None:
    for correction in found.repeated:
        sentence = styled(one_line(correction.sentence), "bold")
        is_said = all(said.episode.session_id for said in correction.quotes)
        whence = (
            f"You said so in {count(len(correction.quotes), 'conversation')}"
            if is_said
            else "An agent noted this"
        )
        say(f"{sentence}\n  {whence}:")
        for said in correction.quotes[:_SHOWN_QUOTES]:
            origin = (day(said.quote.time), said.episode.agent, said.episode.project)
            say(f"  {', '.join(part for part in origin if part)}: {quoted(said.quote.text)}")
        say(f"  To draft it: {correction.command()}")
        dismissing = "lessons" if correction.lesson else "rules suggest"
        say(f"  To turn it down: byheart {dismissing} --dismiss {correction.id}")
        say()
    for stale in found.stale:
        say(styled(f"{stale.rule}: {printable(stale.sentence)}", "bold"))
        say(f"  {printable(stale.reason)}. Supersede or retire it.\n")


# What both kinds share.


def _book() -> Book:
    book = book_at(Locations(), os.getcwd())
    for problem in book.problems:
        note(f"Skipped {problem.path}: {one_line(problem.reason)}")
    return book


def _domain(text: str) -> str:
    try:
        return domain_id(text)
    except ValueError as error:
        raise ByheartError(f"The {error}.") from None


def _count_drafts(entries: Iterable[Entry]) -> int:
    return sum(entry.rule.status == DRAFT for entry in entries)


def _print_rule(rule: Rule, state: str, *, sections: Iterable[str]) -> None:
    """Print a rule with its limits, and with the ``sections`` that are named by their fields."""
    say(styled(f"{rule.id}: {printable(rule.sentence)}", "bold"))
    facts = [rule.strength, rule.domain, state]
    if rule.owner:
        facts.append(f"owner {printable(rule.owner)}")
    say(f"  {', '.join(facts)}")
    for field in sections:
        _print_labelled(SECTIONS[field], [getattr(rule, field)])
    for label, text in limits(rule):
        say(f"  {label}: {text}")
    _print_labelled("Review on", [rule.review_date])


def _print_labelled(label: str, values: Iterable[str]) -> None:
    for value in values:
        if value:
            say(f"  {label}: {printable(value)}")
