"""``byheart rules``."""

import os
import shutil
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from byheart.agents.registry import load_all
from byheart.cli.output import confirm, note, print_json, print_table, styled
from byheart.errors import ByheartError
from byheart.locations import Locations
from byheart.model import day
from byheart.periods import written_day
from byheart.privacy.redaction import redact_secrets
from byheart.rules import lifecycle
from byheart.rules.beads.client import Bd, Unavailable
from byheart.rules.beads.sync import write_through
from byheart.rules.book import PERSONAL, PROPOSED, REPOSITORY, Book, Entry
from byheart.rules.describing import as_json, lineage
from byheart.rules.domains import PREFIX, domain_id
from byheart.rules.lifecycle import Editor
from byheart.rules.places import Repository, repository_at
from byheart.rules.rule import DRAFT, RATIFIED, SECTIONS, Rule
from byheart.text.plurals import count
from byheart.text.quoting import one_line, quoted


def here() -> tuple[Locations, Repository | None]:
    locations = Locations()
    return locations, repository_at(os.getcwd(), locations)


def _book() -> Book:
    book = Book(*here())
    for problem in book.problems:
        note(f"Skipped {problem.path}: {one_line(problem.reason)}")
    return book


@contextmanager
def _changing() -> Iterator[Editor]:
    with lifecycle.changing(*here()) as editor:
        yield editor
        for domain in editor.new_domains:
            note(
                f"{domain} is a new domain. It applies everywhere until domains.toml gives it paths or keywords."
            )
        to_beads(editor)
    locations = editor.book.locations
    if any(os.path.exists(agent.context_file(locations)) for agent in load_all(locations)[0]):
        from byheart.pipeline.refresh import refresh

        refresh(locations, agents=[])  # an agent without hooks has its rules in a file


def to_beads(editor: Editor) -> None:
    try:
        write_through(editor)
    except Unavailable as error:
        note(f"{error}. The change is kept, and byheart rules sync will catch up.")


def _home(editor: Editor, options: Namespace) -> str:
    if not (editor.book.repository or options.personal):
        note(
            "This folder is in no git repository, so that goes among your personal rules, which hold everywhere."
        )
    return REPOSITORY if editor.book.repository and not options.personal else PERSONAL


def _domain(text: str) -> str:
    try:
        return domain_id(text)
    except ValueError as error:
        raise ByheartError(f"The {error}.") from None


def _safe(text: str) -> str:
    """A cloned repository's text may hold escapes for the terminal."""
    return one_line(redact_secrets(text))


def _done(options: Namespace, book: Book, ids: list[str], verb: str) -> None:
    if options.json:
        print_json([as_json(book, book.entries[each]) for each in ids if each in book.entries])
    else:
        print(f"{verb} {', '.join(ids)}.")


def add(options: Namespace) -> None:
    sections = {key: getattr(options, key) for key in SECTIONS if key != "rule"}
    lists = (options.path, options.verify, options.deny_command, options.deny_path)
    limits: dict[str, Any] = dict(
        zip(("paths", "verify", "deny_commands", "deny_paths"), map(tuple, lists), strict=True)
    )
    rule = Rule(
        lifecycle.new_id(),
        options.sentence,
        _domain(options.domain),
        options.hard,
        review_date=options.review_date,
        **sections | limits,
    )
    if not options.hard and any(lists[1:]):
        note("Only a --hard rule is enforced; this one is soft, so its checks and denials are advice.")
    for command in options.deny_command:
        if (first := "".join(command.split()[:1])).isalpha() and first.isupper() and not shutil.which(first):
            note(f"A denied command begins with its program, and {first} is none. Try: 'psql *{first}*'")
    with _changing() as editor:
        entry = editor.add(rule, _home(editor, options))
        entry = editor.ratify(entry) if options.ratify else entry
        print_json(as_json(editor.book, entry)) if options.json else print(entry.rule.id)
        if not options.ratify:
            note(f"It is a draft, in {entry.path}. To put it in force: byheart rules ratify {entry.rule.id}")


def _approve(entries: list[Entry]) -> None:
    """Ratifying a draft lets its checks run, and the draft may have come with a clone."""
    checks = [
        (each.rule.id, one) for each in entries if each.rule.status == DRAFT for one in each.rule.verify
    ]
    for rule_id, command in checks:
        note(f"{rule_id} runs: {redact_secrets(command if command.isprintable() else ascii(command))}")
    if checks and sys.stdin.isatty() and not confirm("Let that run?"):
        raise ByheartError("Nothing was ratified.")


def ratify(options: Namespace) -> None:
    with _changing() as editor:
        found = [editor.book.find(each) for each in options.ids]
        _approve(found)
        for entry in found:
            editor.ratify(editor.book.entries[entry.rule.id])
        _done(options, editor.book, [each.rule.id for each in found], "Ratified")


def supersede(options: Namespace) -> None:
    with _changing() as editor:
        old, new = editor.book.find(options.old), editor.book.find(options.new)
        _approve([new])
        editor.supersede(old, new)
        _done(options, editor.book, [old.rule.id], f"{new.rule.id} is in force, and supersedes")


def retire(options: Namespace) -> None:
    with _changing() as editor:
        found = [editor.restored(each) or editor.book.find(each) for each in options.ids]
        for entry in found:
            editor.retire(entry)
        _done(options, editor.book, [each.rule.id for each in found], "Retired")


def _state(book: Book, entry: Entry) -> str:
    rule = entry.rule
    if entry.home == PROPOSED or not entry.trusted:
        return PROPOSED if entry.home == PROPOSED else "untrusted"
    if entry.ended_elsewhere:
        return f"{rule.status} elsewhere"
    if rule.status == RATIFIED:
        return (
            f"{'since' if book.holds(entry) else 'from'} {rule.effective_date}"
            if rule.effective_date
            else RATIFIED
        )
    return rule.status if rule.status == DRAFT else f"{rule.status} {rule.end_date}".strip()


def show(options: Namespace) -> None:
    book = _book()
    entry = book.find(options.id)
    line = lineage(book, entry)
    if options.json:
        print_json(as_json(book, entry) | {"lineage": [each.rule.id for each in line]})
        return
    _print_rule(entry.rule, f"{_state(book, entry)}{', personal' * (entry.home == PERSONAL)}", whole=True)
    print(f"File: {entry.path}")
    if entry.edited:
        note("Its file was changed after it was ratified; see byheart rules lint.")
    if line[1:]:
        print("Lineage, oldest first:")
        for each in line:
            print(
                f"  {'*' if each is entry else ' '} {each.rule.id}  {_state(book, each)}  {_safe(each.rule.sentence)}"
            )


def _print_rule(rule: Rule, state: str, *, whole: bool) -> None:
    print(styled(f"{rule.id}: {_safe(rule.sentence)}", "bold"))
    print(
        f"  {', '.join(filter(None, (rule.strength, rule.domain, state, rule.owner and f'owner {_safe(rule.owner)}')))}"
    )
    sections = [
        (heading, [getattr(rule, key)]) for key, heading in SECTIONS.items() if whole or key == "rationale"
    ]
    limits = [
        ("Paths", rule.paths),
        ("Runs", rule.verify),
        ("Denies command", rule.deny_commands),
        ("Denies path", rule.deny_paths),
    ]
    for label, values in (*sections, *limits, ("Review on", [rule.review_date])):
        for value in filter(None, values):
            # Nothing of a command may be hidden from the one who approves it.
            print(
                f"  {label}: {redact_secrets(value if value.isprintable() else ascii(value)) if label == 'Runs' else _safe(value)}"
            )


def list_rules(options: Namespace) -> None:
    book = _book()
    try:
        as_of = written_day(options.as_of) if options.as_of else ""
    except ValueError as error:
        raise ByheartError(f"--as-of is {error}.") from None
    found = book.in_force(as_of)
    found += [each for each in book.entries.values() if options.all and each not in found]
    domain = options.domain and _domain(options.domain)
    found = [
        each for each in found if (each.rule.hard or not options.hard) and domain in (None, each.rule.domain)
    ]
    if options.json:
        print_json([as_json(book, each) for each in found])
    elif found:
        rows = [
            [
                each.rule.id,
                each.rule.strength,
                each.rule.domain.removeprefix(PREFIX),
                _state(book, each) + ", personal" * (each.home == PERSONAL),
                _safe(each.rule.sentence),
            ]
            for each in found
        ]
        print_table(["ID", "STRENGTH", "DOMAIN", "STATUS", "RULE"], rows)
    else:
        note(
            'No rule fits. To add one: byheart rules add "Never force-push." --domain workflow --hard --ratify'
        )
    if waiting := len(book.awaiting_trust()):
        note(f"{count(waiting, 'rule')} here, or their checks, came from elsewhere. See byheart rules trust.")
    if not options.all and (drafts := sum(each.rule.status == DRAFT for each in book.entries.values())):
        note(f"{count(drafts, 'draft')} more; --all lists them.")


def import_rules(options: Namespace) -> None:
    from byheart.rules.importing import import_file

    with _changing() as editor:
        report = import_file(editor, editor.book.locations.expand(options.file), _home(editor, options))
        for warning in report.warnings:
            note(_safe(warning))
        if options.json:
            print_json(
                {
                    "added": [as_json(editor.book, each) for each in report.added],
                    "known": report.known,
                    "warnings": [*map(_safe, report.warnings)],
                }
            )
            return
        for each in report.added:
            print(f"{each.rule.id}  {each.rule.status}  {each.rule.strength}  {_safe(each.rule.sentence)}")
        drafts = sum(each.rule.status == DRAFT for each in report.added)
        in_force = sum(map(editor.book.holds, report.added))
        print(
            f"Added {count(len(report.added), 'rule')}: {in_force} in force, {count(drafts, 'draft')}. {len(report.known)} were here already."
        )


def trust(options: Namespace) -> None:
    waiting = _book().awaiting_trust()
    for entry in () if options.json else waiting:
        _print_rule(
            entry.written or entry.rule,
            "changed since it was ratified" if entry.edited else entry.rule.status,
            whole=False,
        )
    if (
        waiting
        and not options.yes
        and sys.stdin.isatty()
        and not confirm("Put these in force, and let their checks run?")
    ):
        print("Nothing was trusted.")
        return
    with _changing() as editor:
        editor.trust(waiting)  # as they were shown, whatever the files say by now
        editor.book = Book(editor.book.locations, editor.book.repository)
        if waiting or options.json:
            _done(options, editor.book, [each.rule.id for each in waiting], "Trusted")
        else:
            print("Nothing here is waiting for your trust.")


def lint(options: Namespace) -> int:
    from byheart.rules import lint as linting

    if unknown := set(options.ignore) - set(linting.CODES):
        raise ByheartError(f"There is no code {min(unknown)}. The codes are {', '.join(linting.CODES)}.")
    book, beads = Book(*here()), None
    try:
        beads = (
            Bd(book.repository.root).snapshot() if book.repository and book.repository.uses_beads() else None
        )
    except Unavailable as error:
        note(f"{error}, so only the files were checked.")
    root = f"{book.repository.root}/" if book.repository else "\0"
    found = [
        linting.Finding(each.code, *map(_safe, (each.place.removeprefix(root), *each[2:])))
        for each in linting.lint(book, beads)
        if each.code not in options.ignore
    ]
    if options.json:
        print_json([each._asdict() for each in found])
    else:
        for each in found:
            print(f"{each.place}: {styled(each.code, 'bold red')}: {each.message}\n  {each.remedy}")
        print(f"{count(len(found), 'finding')}." if found else "No findings.")
    return int(bool(found))


def suggest(options: Namespace) -> None:
    from byheart.api.reader import Reader
    from byheart.rules import suggesting

    book = _book()
    reader = Reader(book.locations)
    with reader.history(reader.view(os.getcwd())) as history:
        repeated = suggesting.repeated(book, history)
    stale = list(suggesting.stale(book))
    if options.json:
        drafts = [
            {"kind": "draft", "sentence": each.sentence, "command": each.command()}
            | {
                "quotes": [
                    {
                        "text": one.quote.text,
                        "date": day(one.quote.time),
                        "agent": one.episode.agent,
                        "session_id": one.episode.session_id,
                        "project": one.episode.project,
                    }
                    for one in each.quotes
                ]
            }
            for each in repeated
        ]
        print_json([*drafts, *({"kind": "stale"} | each._asdict() for each in stale)])
        return
    for each in repeated:
        print(f"{styled(one_line(each.sentence), 'bold')} You said so in {len(each.quotes)} conversations:")
        for episode, quote in each.quotes[:5]:
            print(
                f"  {', '.join(filter(None, (day(quote.time), episode.agent, episode.project)))}: {quoted(quote.text)}"
            )
        print(f"  To draft it: {each.command()}\n")
    for one in stale:
        print(
            f"{styled(f'{one.rule}: {_safe(one.sentence)}', 'bold')}\n  {_safe(one.reason)}. Supersede or retire it.\n"
        )
    if not (repeated or stale):
        print("No correction was repeated, and no rule looks stale.")


def sync(options: Namespace) -> None:
    with lifecycle.changing(*here()) as editor:
        try:
            done = write_through(editor, adopting=True)
        except Unavailable as error:
            raise ByheartError(f"{error}. Nothing is lost; run this again when bd works.") from error
    counts = {key: done.counts[key] if done else 0 for key in ("adopted", "created", "changed")}
    for warning in done.warnings if done else ():
        note(_safe(warning))
    if options.json:
        print_json(counts)
    elif not done:
        print("This repository doesn't use bd, so there is nothing to sync.")
    elif any(counts.values()):
        print(
            f"Adopted {count(counts['adopted'], 'rule')}. In bd, created {count(counts['created'], 'issue')} and made {count(counts['changed'], 'change')}."
        )
    else:
        print("The rules and bd agree.")
