"""The owner's commands: ``remember``, ``edit``, ``forget``, ``backup`` and ``restore``."""

import os
import shlex
import subprocess
import sys
from argparse import Namespace

from byheart.cli.output import confirm, note, print_json, print_problems, say, styled, tilde
from byheart.errors import ByheartError
from byheart.locations import Locations
from byheart.manage import editing, forget_scope, forgetting, merging, remembering, restoring
from byheart.manage.backup import back_up
from byheart.manage.backup_file import Contents
from byheart.manage.editing import Correction, Edited
from byheart.manage.forget_scope import ForgetRequest
from byheart.manage.forgetting import ForgetPlan
from byheart.manage.remembering import NewFact, Remembered
from byheart.text.plurals import count
from byheart.text.quoting import one_line, quoted

_MOST_FROM_STDIN = 100_000


def remember(options: Namespace) -> None:
    locations = Locations()
    text = sys.stdin.read(_MOST_FROM_STDIN) if options.text == ["-"] else " ".join(options.text)
    if options.remove:
        _remove_fact(options, text)
        return
    fact = NewFact(
        text, options.about, options.type, options.replaces, options.date, everywhere=options.everywhere
    )
    remembered = remembering.remember(locations, fact, os.getcwd())
    if options.json:
        print_json(remembered._asdict())
    else:
        _print_remembered(remembered, locations)


def _remove_fact(options: Namespace, fact: str) -> None:
    if options.type or options.replaces or options.date:
        raise ByheartError("--remove takes only the fact, and --about to say whose it is.")
    removed = remembering.remove(Locations(), fact, options.about, os.getcwd())
    if options.json:
        print_json(removed._asdict())
        return
    say(f"Removed fact {removed.id}: {quoted(removed.text)}")
    if removed.holds_again:
        say(f"The fact that it replaced holds again: {quoted(removed.holds_again)}")


def _print_remembered(remembered: Remembered, locations: Locations) -> None:
    where = f"about {remembered.about}" if remembered.about else "for every conversation"
    if remembered.new_entity:
        where += ", which is new"
    say(f"Remembered {where}, as fact {remembered.id} in {tilde(remembered.file, locations)}")
    name = shlex.quote(remembered.about)
    if remembered.new_entity:
        say(f"Your agents know it in every folder, unless you run: byheart edit {name} --visibility private")
    if remembered.replaced:
        say(f"It replaces {quoted(remembered.replaced)}, which stays in history.")
    if remembered.near:
        nearest = remembered.near[0]
        note(f"If you meant {nearest}: byheart edit {shlex.quote(nearest)} --merge {name}")


def edit(options: Namespace) -> None:
    locations = Locations()
    name = " ".join(options.name)
    correction = Correction(
        summary=options.summary,
        aliases=tuple(options.alias),
        dropped_aliases=tuple(options.drop_alias),
        rename=options.rename,
        merge=options.merge,
        visibility=options.visibility,
        archived=options.archive,
        muted=options.mute,
    )
    if options.split is not None:
        _split(options, name, correction)
        return
    if options.dry_run:
        _preview_merge(options, name, correction)
        return
    if correction.is_empty():
        _edit_by_hand(locations, name)
        return
    edited = editing.edit(locations, name, correction, os.getcwd())
    if options.json:
        print_json(edited.card.details.as_json() | {"card": edited.card.text, "file": edited.file})
    else:
        _print_edited(edited, locations)
    for warning in edited.warnings:
        note(warning)
    if options.merge and not options.json:
        note(
            f"To undo the merge: byheart edit {shlex.quote(edited.card.name)} --split {shlex.quote(options.merge)}"
        )


def _preview_merge(options: Namespace, name: str, correction: Correction) -> None:
    if not correction.merge or correction != Correction(merge=correction.merge):
        raise ByheartError("--dry-run goes with --merge, and with no other change.")
    plan = merging.preview(Locations(), name, correction.merge, os.getcwd())
    if options.json:
        print_json(plan.as_json())
    else:
        say("\n".join([*plan.lines(), "This was a dry run: nothing was changed."]))


def _split(options: Namespace, name: str, correction: Correction) -> None:
    if options.dry_run or not correction.is_empty():
        raise ByheartError("--split goes with no other change. Split first, and then edit either.")
    split = merging.split(Locations(), name, options.split, os.getcwd())
    if options.json:
        print_json(split.whole.details.as_json() | {"card": split.whole.text, "file": split.file})
    else:
        say(f"{one_line(split.part)} is no longer a part of {one_line(split.whole.name)}.")
    for warning in split.warnings:
        note(warning)


def _print_edited(edited: Edited, locations: Locations) -> None:
    visibility = edited.card.level
    if edited.card.group:
        visibility += ", isolated"
    if edited.card.muted:
        visibility += ", muted"
    say(f"{edited.card.text}\n")
    say(f"Visibility: {visibility}. Saved in {tilde(edited.file, locations)}")


def _edit_by_hand(locations: Locations, name: str) -> None:
    editor = _editor_command(locations)
    path = editing.edit(locations, name, Correction(), os.getcwd()).file
    try:
        status = subprocess.run([*editor, path], check=False).returncode
    except OSError as error:
        raise ByheartError(
            f"Can't start {editor[0]}: {error.strerror}. Set EDITOR, or edit {path}."
        ) from error
    print_problems(editing.take_up_note(locations, path))
    if status:
        raise ByheartError(f"{editor[0]} exited {status}. The note is as it was last saved: {path}")
    say(f"The note is {tilde(path, locations)}, and it is in effect.")


def _editor_command(locations: Locations) -> list[str]:
    is_windows = os.name == "nt"
    configured = locations.environ.get("EDITOR") or locations.environ.get("VISUAL")
    if not configured:
        if not sys.stdin.isatty():
            raise ByheartError("Say what to change, as with --summary, or set EDITOR to edit the note.")
        return ["notepad"] if is_windows else ["vi"]
    try:
        return shlex.split(configured, posix=not is_windows) or ["vi"]
    except ValueError as error:
        raise ByheartError(f"Can't understand EDITOR: {error}.") from None


def forget(options: Namespace) -> None:
    locations = Locations()
    request = _forget_request(options)
    if options.lift:
        forgetting.lift(locations, request)
        say("It is off the list. byheart ingest takes in what the agents' files still hold of it.")
        return
    plan = forgetting.preview(locations, request)
    if options.json:
        if options.yes:
            forgetting.forget(locations, request)
        print_json(plan.as_json() | {"forgotten": options.yes})
        return
    _print_forget_plan(plan)
    if options.yes or _user_insists("This can't be undone. Forget it?"):
        forgetting.forget(locations, request)
        say("It is forgotten.")
    else:
        say("Nothing was forgotten. To go ahead, add --yes.")


def _forget_request(options: Namespace) -> ForgetRequest:
    if options.name is not None:
        kind, value = forget_scope.PROJECT, options.name
    elif options.session is not None:
        kind, value = forget_scope.SESSION, options.session
    else:
        kind, value = forget_scope.TEXT, options.text
    if value == "-":
        value = sys.stdin.read(_MOST_FROM_STDIN)
    return ForgetRequest(kind, value)


def _print_forget_plan(plan: ForgetPlan) -> None:
    say(styled(f"Forgetting {one_line(plan.what)}", "bold"))
    for line in plan.lines():
        say(line)
    say("It can't reach:")
    for place in plan.out_of_reach:
        say(f"  - {place}")


def backup(options: Namespace) -> None:
    locations = Locations()
    path = locations.expand(options.file)
    contents = back_up(locations, path)
    say(f"Wrote and verified {path}: {_size(contents)}. It isn't encrypted, and holds what is private too.")


def restore(options: Namespace) -> None:
    locations = Locations()
    path = locations.expand(options.file)
    contents = restoring.describe(path)
    date = one_line(contents.created)[:10]
    say(f"The backup is of {date}, with {_size(contents)}.")
    if restoring.has_a_store(locations) and not options.yes:
        if not _user_insists(f"Move the memory in {locations.home} aside, and restore?"):
            raise ByheartError(
                f"There is a memory in {locations.home} already. To move it aside and restore, add --yes."
            )
    aside = restoring.restore(locations, path)
    if aside:
        say(f"Restored. The earlier memory is in {aside}; delete that when you are sure.")
    else:
        say("Restored. Run byheart setup to wire your agents.")


def _size(contents: Contents) -> str:
    conversations = count(contents.conversations, "conversation")
    messages = count(contents.messages, "message")
    other_files = count(len(contents.files) - 1, "other file")
    return f"{conversations}, {messages} and {other_files}"


def _user_insists(question: str) -> bool:
    """Ask on the terminal, if there is one. Only a yes counts."""
    return sys.stdin.isatty() and confirm(question, default=False)
