"""The flags of ``rules`` and ``task``."""

import argparse

Parser = argparse.ArgumentParser


def add_rules(parser: Parser) -> None:
    verbs = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    add = _verb(verbs, "rules", "add", "Draft a rule, and print its id.")
    add.add_argument("sentence", metavar="SENTENCE")
    add.add_argument(
        "--domain", required=True, metavar="D", help="arch, ux, workflow, agent, reliability, or a new one"
    )
    add.add_argument("--hard", action="store_true", help="enforce it, and not only tell of it")
    add.add_argument("--ratify", action="store_true", help="put it in force at once")
    for flag, metavar, summary in (
        ("--path", "GLOB", "the files that it is about"),
        ("--verify", "CMD", "a check that has to pass"),
        ("--deny-command", "CMD", "a command that agents may not run"),
        ("--deny-path", "GLOB", "files that agents may not change"),
    ):
        add.add_argument(
            flag, action="append", default=[], metavar=metavar, help=f"{summary}; may be repeated"
        )
    for flag in ("--scope", "--out-of-scope", "--rationale", "--failure-mode", "--invariant"):
        add.add_argument(flag, default="", metavar="TEXT", help="that section of the rule")
    add.add_argument(
        "--review-date", default="", metavar="DATE", help="for a workaround: when to look at it again"
    )
    _verb(verbs, "rules", "ratify", "Put drafts in force.").add_argument("ids", nargs="+", metavar="ID")
    supersede = _verb(
        verbs, "rules", "supersede", "Replace a rule with another, which is ratified if need be."
    )
    supersede.add_argument("old", metavar="OLD")
    supersede.add_argument("--with", dest="new", required=True, metavar="NEW")
    _verb(verbs, "rules", "retire", "End rules, or turn down drafts.").add_argument(
        "ids", nargs="+", metavar="ID"
    )
    _verb(verbs, "rules", "show", "Show a rule, with its lineage.").add_argument("id", metavar="ID")
    listing = _verb(verbs, "rules", "list", "List the rules in force.")
    listing.add_argument("--domain", metavar="D", help="only this domain's")
    listing.add_argument("--hard", action="store_true", help="only hard ones")
    listing.add_argument("--all", action="store_true", help="also drafts, untrusted and ended ones")
    listing.add_argument("--as-of", metavar="DATE", help="those in force on that day")
    importing = _verb(
        verbs, "rules", "import", "Take rules from a beads JSONL file, or drafts from CLAUDE.md and the like."
    )
    importing.add_argument("file", metavar="FILE")
    for each in (add, importing):
        each.add_argument(
            "--personal", action="store_true", help="for you in every folder, and not for this repository"
        )
    trust = _verb(
        verbs, "rules", "trust", "Show the rules and checks that came from elsewhere, and put them in force."
    )
    trust.add_argument("--yes", "-y", action="store_true", help="don't ask first")
    lint = _verb(verbs, "rules", "lint", "Check the rules and tasks, and exit 1 on a finding.")
    lint.add_argument(
        "--ignore", action="append", default=[], metavar="CODE", help="leave these out; may be repeated"
    )
    _verb(verbs, "rules", "suggest", "Find corrections that you repeated, and rules that may be stale.")
    _verb(verbs, "rules", "sync", "Adopt what was made by hand in bd, and restore what is missing there.")


def add_task(parser: Parser) -> None:
    verbs = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    start = _verb(
        verbs, "task", "start", "Attach the rules that bear on a task. The hooks do this by themselves."
    )
    start.add_argument(
        "id",
        nargs="?",
        metavar="ID",
        help="a bead, or any name; by default the bead in progress, else this branch",
    )
    _verb(verbs, "task", "status", "Show the task's rules and contracts.")
    verify = _verb(
        verbs, "task", "verify", "Run the checks of the task's hard rules, and record how they ended."
    )
    verify.add_argument(
        "--timeout", type=float, default=1800, metavar="SECONDS", help="for each check (default 1800)"
    )
    verify.add_argument(
        "--allow-untrusted", action="store_true", help="for CI: run the repository's checks without approval"
    )
    evidence = _verb(verbs, "task", "evidence", "Say how a rule without a check was kept.")
    evidence.add_argument("rule", metavar="RULE")
    evidence.add_argument("text", metavar="TEXT")
    waive = _verb(verbs, "task", "waive", "Let a contract go, with a reason.")
    waive.add_argument("rule", metavar="RULE")
    waive.add_argument("--reason", required=True, metavar="TEXT")
    _verb(verbs, "task", "done", "End the task; exit 1 while a contract is open.")


def _verb(verbs: "argparse._SubParsersAction[Parser]", group: str, name: str, summary: str) -> Parser:
    added = verbs.add_parser(name, help=summary, description=summary, allow_abbrev=False)
    added.set_defaults(run=f"{group}:{name}_{group}" if name in ("list", "import") else f"{group}:{name}")
    added.add_argument("--json", action="store_true", help="print JSON")
    return added
