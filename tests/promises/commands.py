"""The command line's surface: commands, flags, the keys that --json prints, and the settings."""

import argparse
import json
import re
import subprocess
from contextlib import suppress
from unittest import mock

from byheart.cli import main
from byheart.cli.arguments import GROUPS
from tests.promises.sample import Sample, key_paths


def commands_and_flags(home):
    yield from _items_of(_the_parser(), "byheart")


def _the_parser():
    """Caught as it is about to parse, wherever it is made."""
    with (
        mock.patch.object(argparse.ArgumentParser, "parse_known_args", autospec=True) as parse,
        suppress(SystemExit),
    ):
        parse.side_effect = SystemExit
        main(["list", *GROUPS])  # a group gets its commands only when it is named
    return parse.call_args.args[0]


def _items_of(parser, command):
    yield command
    position = 0
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for name, inner in action.choices.items():
                yield from _items_of(inner, f"{command} {name}")
        elif not action.option_strings:
            position += 1
            yield from _items_of_argument(action, command, f"ARGUMENT{position}")
        elif not isinstance(action, argparse._HelpAction):
            for flag in action.option_strings:
                yield from _items_of_argument(action, command, flag)


def _items_of_argument(action, command, name):
    takes_a_value = action.option_strings and action.nargs != 0
    item = f"{command} {name} VALUE" if takes_a_value else f"{command} {name}"
    yield item
    # Before Python 3.13, argparse calls a positional "required" that takes any number of words.
    if action.required and action.nargs != "*":
        yield f"{command} requires {name}"
    if action.nargs in ("*", "+") or isinstance(action, argparse._AppendAction):
        yield f"{item} is repeatable"
    for choice in action.choices or ():
        yield f"{item} may be {choice}"


class _Recorder:
    """Runs commands with --json, and keeps the keys that they print."""

    def __init__(self, home, cwd):
        self.items = set()
        self._home, self._cwd = home, cwd

    def __call__(self, command, *arguments, status=0):
        printed = self._home.json(*command.split(), *arguments, status=status, cwd=self._cwd)
        self.items.add(f"{command}:")
        self.items.update(f"{command}: {path}" for path in key_paths(printed))
        return printed


def json_keys(home):
    sample = Sample(home)
    record = _Recorder(home, sample.ledger)
    record("ingest")
    _correct(record)
    _look(record, sample)
    _explain(record, home)
    _keep_rules(record, home)
    _share(record, home)
    record("forget", "ledger-sync")
    return record.items


def _correct(record):
    record("remember", "It runs on Heroku.", "--about", "ledger-sync", "--date", "2026-01-05")
    record("remember", "It runs on Fly.", "--replaces", "heroku")
    record("edit", "osprey-relay", "--alias", "fishhawk")
    record("edit", "notes", "--archive")


def _look(record, sample):
    record("list")
    for name in ("ledger-sync", "osprey-relay", "quillon", "api"):
        record("show", name)
    record("recognize", "write release notes for quillon and ledger-sync")
    record("context")
    record("search", "cents")
    record("read", sample.conversation.id)
    record("read", sample.sub_agent.id)
    record("recent")
    record("handoff")
    record("agents", "--about", "webhooks")
    record("semantic", "status")


def _explain(record, home):
    home.run("claude-code", "setup", "--yes")
    hooks = json.loads((home.home / ".claude/settings.json").read_text())["hooks"]
    hook = hooks["UserPromptSubmit"][0]["hooks"][0]["command"]
    for prompt in ("Why did we decide on integer cents in ledger-sync?", "Write release notes for quillon"):
        payload = json.dumps({"hook_event_name": "UserPromptSubmit", "session_id": "1", "prompt": prompt})
        subprocess.run(
            hook, shell=True, input=payload.encode(), env=home.env, capture_output=True, check=True
        )
    record("why")
    record("doctor", status=1)
    record("eval", "--recognition", "--live")
    cases = home.write("cases.jsonl", '{"prompt": "hello", "expect": ["quillon"]}')
    record("eval", "--cases", cases, "--manifest", home.home / "agent-library/agents/clyde.l5.yaml")
    record("validate", home.write("invalid.yaml", "agent: {}"), status=1)


def _keep_rules(record, home):
    def add(sentence, *flags):
        return record("rules add", sentence, "--domain", "workflow", "--hard", *flags)["id"]

    checked = add("The tests pass.", "--verify", "true", "--review-date", "2026-01-01")
    explained = add("Explain why.", "--ratify")
    waived = add("Ask Ana.", "--ratify")
    record("rules ratify", checked)
    record("rules show", checked)
    record("rules list")
    home.write(".byheart/rules/broken.md", "No front matter.")
    record("rules lint", status=1)
    (home.home / ".byheart/rules/broken.md").unlink()
    record("rules suggest")
    record("rules sync")
    record("task start")
    record("task verify")
    record("task evidence", explained, "In the commit.")
    record("task waive", waived, "--reason", "She is away.")
    record("task status")
    record("task done")
    imported = record("rules import", home.write("CLAUDE.md", "- Never commit secrets."))
    record("rules supersede", explained, "--with", imported["added"][0]["id"])
    record("rules retire", waived)
    by_hand = "---\nstrength: hard\ndomain: workflow\nstatus: ratified\n---\n# Sign every release."
    home.write("code/ledger-sync/.byheart/rules/by-hand.md", by_hand)
    record("rules trust", "--yes")


def _share(record, home):
    record("export")
    home.git(home.folder, "init", "--bare", "remote.git")
    record("remote add", "mine", home.folder / "remote.git", "--project", "ledger-sync", "--conversations")
    record("sync --dry-run")
    home.git(home.folder, "clone", "remote.git", "theirs")
    home.write(home.folder / "theirs/agents/broken.yaml", "a: [")
    home.commit(home.folder / "theirs", "Add a manifest")
    home.git(home.folder / "theirs", "push", "origin", "HEAD")
    record("sync")
    record("remote list")
    record("member add", "ana")
    record("member list")
    record("member audit")


def untried_with_json(items):
    """The commands among ``items`` that take --json, and that ``json_keys`` doesn't run."""
    flags = (re.fullmatch("command byheart (.*) --json", item) for item in items)
    return sorted(flag[1] for flag in flags if flag and f"json {flag[1]}:" not in items)


def settings(home):
    """Those that the error for an unknown setting names, with each kind of value that they accept."""
    home.config("no_such_setting = 1")
    error = home.run("ingest", status=1).stderr
    for name in re.search("the settings are ([a-z_, ]+)", error)[1].split(", "):
        for value in ('"team"', '["team"]', '{ team = "team" }', "500"):
            home.config(f"{name} = {value}")
            if home.run("ingest", status=None).returncode == 0:
                yield f"{name} = {value}"
