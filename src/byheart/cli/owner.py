"""The owner's commands: ``remember``, ``edit``, ``forget``, ``backup`` and ``restore``."""

import os
import shlex
import subprocess
import sys
from argparse import Namespace

from byheart.cli.ingest import print_problems
from byheart.cli.output import confirm, count, note, print_json, styled, tilde
from byheart.errors import ByheartError
from byheart.locations import Locations
from byheart.manage import backup as backups
from byheart.manage import editing, forgetting, remembering
from byheart.pipeline import exporting
from byheart.pipeline.refresh import refreshing
from byheart.text.quoting import one_line, quoted


def remember(options: Namespace) -> None:
    locations = Locations()
    text = sys.stdin.read(100_000) if options.text == ["-"] else " ".join(options.text)
    wish = remembering.Wish(text, options.about, options.type, options.replaces, options.date)
    done = remembering.remember(locations, wish, os.getcwd())
    if options.json:
        print_json(done._asdict())
        return
    where = (
        f"about {done.about}{', which is new' * done.new_entity}" if done.about else "for every conversation"
    )
    print(f"Remembered {where}, as fact {done.id} in {tilde(done.file, locations.user_home)}")
    if done.new_entity:
        print(
            f"Your agents know it in every folder, unless you run: byheart edit {shlex.quote(done.about)} --visibility private"
        )
    if done.replaced:
        print(f"It replaces {quoted(done.replaced)}, which stays in history.")
    if done.near:
        note(
            f"If you meant {done.near[0]}: byheart edit {shlex.quote(done.near[0])} --merge {shlex.quote(done.about)}"
        )


def edit(options: Namespace) -> None:
    locations, name = Locations(), " ".join(options.name)
    correction = editing.Correction(
        options.summary,
        tuple(options.alias),
        tuple(options.drop_alias),
        options.rename,
        options.merge,
        options.visibility,
        options.archive,
        options.mute,
    )
    editor = _editor(locations) if correction == editing.Correction() else []
    edited = editing.edit(locations, name, correction, os.getcwd())
    if editor:
        try:
            status = subprocess.run([*editor, edited.file], check=False).returncode
        except OSError as error:
            raise ByheartError(
                f"Can't start {editor[0]}: {error.strerror}. Set EDITOR, or edit {edited.file}."
            ) from error
        with refreshing(locations, []) as done:
            print_problems([each for each in done.report.problems if each.path == edited.file])
            exporting.withdraw(done.workspace, done.knowledge)
        if status:
            raise ByheartError(
                f"{editor[0]} exited {status}. The note is as it was last saved: {edited.file}"
            )
        print(f"The note is {tilde(edited.file, locations.user_home)}, and it is in effect.")
        return
    if options.json:
        print_json({**edited.card.details.as_json(), "card": edited.card.text, "file": edited.file})
    else:
        marks = [edited.card.level, *["muted"] * edited.card.muted]
        print(
            f"{edited.card.text}\n\nVisibility: {', '.join(marks)}. Saved in {tilde(edited.file, locations.user_home)}"
        )
    for warning in edited.warnings:
        note(warning)


def _editor(locations: Locations) -> list[str]:
    named = locations.environ.get("EDITOR") or locations.environ.get("VISUAL")
    if not (named or sys.stdin.isatty()):
        raise ByheartError("Say what to change, as with --summary, or set EDITOR to edit the note.")
    try:
        return shlex.split(named or ("notepad" if os.name == "nt" else "vi"), posix=os.name != "nt") or ["vi"]
    except ValueError as error:
        raise ByheartError(f"Can't understand EDITOR: {error}.") from None


def forget(options: Namespace) -> int:
    locations = Locations()
    given = {
        forgetting.PROJECT: options.name,
        forgetting.SESSION: options.session,
        forgetting.TEXT: options.text,
    }
    request = next(forgetting.Request(kind, value) for kind, value in given.items() if value is not None)
    if request.value == "-":
        request = request._replace(value=sys.stdin.read(100_000))
    if options.lift:
        forgetting.lift(locations, request)
        print("It is off the list. byheart ingest takes in what the agents' files still hold of it.")
        return 0
    plan = forgetting.preview(locations, request)
    if not options.json:
        print(styled(f"Forgetting {one_line(plan.what)}", "bold"), *plan.lines(), "It can't reach:", sep="\n")
        print(*(f"  - {each}" for each in plan.out_of_reach), sep="\n")
    goes_on = options.yes or (
        sys.stdin.isatty() and not options.json and confirm("This can't be undone. Forget it?", default=False)
    )
    if goes_on:
        forgetting.forget(locations, request)
    if options.json:
        print_json(
            {key: value for key, value in plan._asdict().items() if key != "tombstones"}
            | {"forgotten": goes_on}
        )
    else:
        print("It is forgotten." if goes_on else "Nothing was forgotten. To go ahead, add --yes.")
    return 0


def _holding(contents: backups.Contents) -> str:
    files = count(len(contents.files) - 1, "other file")
    return (
        f"{count(contents.conversations, 'conversation')}, {count(contents.messages, 'message')} and {files}"
    )


def backup(options: Namespace) -> None:
    locations = Locations()
    contents = backups.back_up(locations, path := locations.expand(options.file))
    print(
        f"Wrote and verified {path}: {_holding(contents)}. It isn't encrypted, and holds what is private too."
    )


def restore(options: Namespace) -> None:
    locations = Locations()
    contents = backups.describe(path := locations.expand(options.file))
    print(f"The backup is of {one_line(str(contents.created))[:10]}, with {_holding(contents)}.")
    if backups.has_a_store(locations) and not options.yes:
        question = f"Move the memory in {locations.home} aside, and restore?"
        if not (sys.stdin.isatty() and confirm(question, default=False)):
            raise ByheartError(
                f"There is a memory in {locations.home} already. To move it aside and restore, add --yes."
            )
    aside = backups.restore(locations, path)
    print(
        "Restored."
        + (
            f" The earlier memory is in {aside}; delete that when you are sure."
            if aside
            else " Run byheart setup to wire your agents."
        )
    )
