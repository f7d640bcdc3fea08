"""Every command and its flags. ``help`` has their order and their examples.

This is argparse, and not a larger framework, because importing one takes longer than a whole
``byheart ingest`` that finds nothing new.
"""

from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction
from collections.abc import Callable
from typing import NoReturn

from byheart import __version__
from byheart.agents.discovery import agent_ids
from byheart.privacy.visibility import LEVELS, PUBLIC, TEAM

GROUPS = frozenset(("rules", "task", "remote", "member"))
_PERIODS = "2026, 2026-Q1, 2026-03, 2026-03-14, 7d, 'last week', March, or A..B"


class UsageError(Exception):
    def __init__(self, message: str, command: str) -> None:
        super().__init__(message)
        self.message = message
        self.command = command  # whose --help would tell more


class Parser(ArgumentParser):
    """A parser that raises ``UsageError``, where argparse would print its usage and exit."""

    def error(self, message: str) -> NoReturn:
        raise UsageError(message, self.prog)

    def format_help(self) -> str:
        from byheart.cli import help_text

        if self.prog == "byheart":
            return help_text.overview(self)
        return super().format_help() + help_text.example(self.prog)


class _Commands:
    """The commands of ``byheart``, or of a group such as ``byheart rules``."""

    def __init__(self, parser: ArgumentParser) -> None:
        self._parsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def add(
        self, name: str, run: str, summary: str, *flags: Callable[[ArgumentParser], None]
    ) -> ArgumentParser:
        """Add a command. ``run`` is "module:function" in this package, and ``flags`` add the shared flags."""
        command = self._parsers.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        command.set_defaults(run=run)
        for add_flag in flags:
            add_flag(command)
        return command


def build(groups: frozenset[str] = GROUPS) -> Parser:
    """Build the parser. Of the groups, only those named get their commands, which are half of the work."""
    parser = Parser(
        prog="byheart",
        description="One memory for all your AI coding agents, from the history they already have.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"byheart {__version__}")
    commands = _Commands(parser)

    def add_group(name: str, summary: str, add_commands: Callable[[_Commands], None]) -> None:
        group = commands.add(name, "", summary)
        if name in groups:
            add_commands(_Commands(group))

    _add_status(commands)
    _add_install(commands)
    _add_ingest(commands)
    _add_look(commands)
    _add_lessons(commands)
    _add_recall(commands)
    _add_semantic(commands)
    _add_corrections(commands)
    _add_backups(commands)
    _add_ui(commands)
    _add_completion(commands)
    add_group("rules", "Keep ratified decisions, and hold agents to them.", _add_rules)
    add_group("task", "The rules and contracts of the work in hand.", _add_task)
    _add_library(commands)
    add_group("remote", "Say where manifests are shared, and which.", _add_remote)
    _add_sync(commands)
    _add_serve(commands)
    add_group("member", "Who may use a team's library, and what they did.", _add_member)
    _add_eval(commands)
    return parser


# The commands.


def _add_status(commands: _Commands) -> None:
    commands.add(
        "status",
        "status:status",
        "Show this project's open work and lessons, and what byheart did.",
        _json,
        _access,
    )
    helping = commands.add("help", "", "List the commands, or explain one.")
    helping.add_argument("command", metavar="COMMAND", nargs="*")


def _add_install(commands: _Commands) -> None:
    setup = commands.add(
        "setup", "install:setup", "Wire your agents to byheart and import their history.", _agent, _yes
    )
    setup.add_argument("--dry-run", action="store_true", help="show the plan and change nothing")

    commands.add(
        "uninstall", "install:uninstall", "Take byheart out of your agents. The memory stays.", _agent, _yes
    )

    doctor = commands.add(
        "doctor",
        "install:doctor",
        "Check that everything works, and say how to fix what doesn't.",
        _agent,
        _json,
    )
    doctor.add_argument(
        "--repair", action="store_true", help="make a damaged archive anew from what it still holds"
    )

    commands.add("demo", "install:demo", "Try byheart on a made-up history, in a temp folder.")


def _add_ingest(commands: _Commands) -> None:
    ingest = commands.add(
        "ingest", "ingest:ingest", "Take in what is new from agents, notes and the library.", _agent, _json
    )
    ingest.add_argument("--overlay", metavar="DIR", help="register a brain folder with PROJECTS/ and LOG/")


def _add_look(commands: _Commands) -> None:
    listing = commands.add(
        "list", "look:list_entities", "List the projects and other things known.", _agent, _json, _access
    )
    listing.add_argument(
        "--active", type=_period, metavar="PERIOD", help=f"only what was active then: {_PERIODS}"
    )

    show = commands.add("show", "look:show", "Show a card, with its sources.", _json, _access)
    show.add_argument("name", metavar="NAME", nargs="+", help="a name, an alias or a folder")
    show.add_argument("--as-of", metavar="DATE", help="only the facts that held on that day")

    recognize = commands.add(
        "recognize", "look:recognize", "Show what the hook would say to a prompt.", _json, _access, _cwd
    )
    recognize.add_argument(
        "prompt", metavar="PROMPT", nargs="+", help="the prompt, or - to read it from stdin"
    )

    context = commands.add(
        "context", "look:context", "Show what a new conversation is told.", _json, _access, _cwd
    )
    context.add_argument("--out-dir", metavar="DIR", help="write that as l0.md, and each card as l1/NAME.md")

    why = commands.add(
        "why", "look:why", "Show what the hook decided at the latest prompts.", _agent, _json, _access
    )
    _add_limit(why, 5, "how many prompts, and starts and failures that got a lesson")


def _add_lessons(commands: _Commands) -> None:
    lessons = commands.add(
        "lessons",
        "lessons:run",
        "List the commands, traps and instructions learned from your history.",
        _json,
        _access,
    )
    lessons.add_argument(
        "project", metavar="PROJECT", nargs="*", help="by default this folder's, or else all"
    )
    lessons.add_argument(
        "--kind", choices=("command", "trap", "instruction"), help="only lessons of this kind"
    )
    lessons.add_argument("--all", action="store_true", help="also those that retired, or that you dismissed")
    choices = lessons.add_mutually_exclusive_group()
    choices.add_argument("--pin", metavar="ID", help="tell every conversation in the project this lesson")
    choices.add_argument("--dismiss", metavar="ID", help="never give this lesson again")
    choices.add_argument("--rule", metavar="ID", help="make this lesson a soft rule of the project")


def _add_recall(commands: _Commands) -> None:
    search = commands.add(
        "search",
        "recall:search",
        "Search conversations, notes and manifests.",
        _agent,
        _json,
        _access,
        _filters,
    )
    search.add_argument(
        "query", metavar="QUERY", nargs="*", help="any words; it may say when, as in 'last week'"
    )
    search.add_argument(
        "--file", metavar="PATH", help="only conversations that touched a file whose path holds this"
    )
    search.add_argument(
        "--automated", action="store_true", help="also runs by scripts, hooks and the agents themselves"
    )

    recent = commands.add(
        "recent", "recall:recent", "List the newest conversations in brief.", _agent, _json, _access, _filters
    )
    recent.add_argument(
        "--threads",
        action="store_true",
        help="list pieces of work instead, each with its state and what is left",
    )

    read = commands.add("read", "recall:read", "Read a conversation's own words.", _json, _access)
    read.add_argument("session", metavar="SESSION", help="a session id, or the start of one")
    read.add_argument(
        "--around", type=_positive, metavar="MESSAGE", help="the page with this message, as search gives it"
    )
    read.add_argument(
        "--offset", type=int, metavar="N", help="skip so many messages; a negative number counts from the end"
    )
    _add_limit(read, 40, "how many messages")

    handoff = commands.add(
        "handoff", "recall:handoff", "Print a brief of unfinished work.", _agent, _json, _access
    )
    handoff.add_argument("project", metavar="PROJECT", nargs="*", help="by default, this folder's")


def _add_semantic(commands: _Commands) -> None:
    semantic = commands.add(
        "semantic", "semantic:semantic", "Set up search by meaning; needs byheart[semantic].", _json
    )
    semantic.add_argument(
        "action", choices=("install", "build", "status", "remove"), help="install downloads a model"
    )
    semantic.add_argument(
        "--model", metavar="NAME", help="for install: a Hugging Face model with ONNX files, or a folder"
    )
    semantic.add_argument(
        "--wait", action="store_true", help="for install: encode the archive now, not in the background"
    )


def _add_corrections(commands: _Commands) -> None:
    remember = commands.add(
        "remember", "owner:remember", "Put a fact or a decision on a card, or make a new one.", _json
    )
    remember.add_argument(
        "text", metavar="TEXT", nargs="+", help="a sentence or two, or - to read it from stdin"
    )
    remember.add_argument(
        "--everywhere", action="store_true", help="a preference of yours, for conversations in every folder"
    )
    remember.add_argument(
        "--remove", action="store_true", help="remove a fact instead; TEXT is its id, or words of it"
    )
    remember.add_argument(
        "--about",
        default="",
        metavar="NAME",
        help="whose card; by default what the text names, else this folder's project",
    )
    remember.add_argument(
        "--type", default="", metavar="TYPE", help="what a new NAME is: person, customer, concept, ..."
    )
    remember.add_argument(
        "--replaces", default="", metavar="FACT", help="an earlier fact's id, or words of it"
    )
    remember.add_argument("--date", default="", metavar="DATE", help="since when it holds (default today)")

    edit = commands.add(
        "edit", "owner:edit", "Correct a card. With no flag, open its note in $EDITOR.", _json
    )
    edit.add_argument("name", metavar="NAME", nargs="+", help="a name, an alias or a folder")
    edit.add_argument("--summary", metavar="TEXT", help='what it is; "" goes back to what was inferred')
    _add_repeatable(edit, "--alias", "ALIAS", "another name for it")
    edit.add_argument("--drop-alias", action="append", default=[], metavar="ALIAS", help="take one back")
    edit.add_argument("--rename", metavar="NEW", help="the old name stays as an alias")
    edit.add_argument("--merge", metavar="OTHER", help="make that entity a part of this one")
    edit.add_argument("--dry-run", action="store_true", help="with --merge: only show what it would do")
    edit.add_argument(
        "--split",
        nargs="?",
        const="",
        metavar="OTHER",
        help="undo a merge; OTHER is needed if there were several",
    )
    edit.add_argument("--visibility", choices=LEVELS, help="private keeps it from every agent")
    edit.add_argument("--archive", action=BooleanOptionalAction, help="it has ended, as of today")
    edit.add_argument("--mute", action=BooleanOptionalAction, help="the hook never brings it up")

    forget = commands.add(
        "forget", "owner:forget", "Erase a project, a conversation or a phrase for good.", _yes, _json
    )
    what = forget.add_mutually_exclusive_group(required=True)
    what.add_argument("name", metavar="NAME", nargs="?", help="a project, another entity, or a fact's id")
    what.add_argument("--session", metavar="ID", help="a conversation")
    what.add_argument(
        "--text", metavar="PHRASE", help="a phrase, or - to keep it out of your shell's history"
    )
    forget.add_argument("--lift", action="store_true", help="let it be imported again")


def _add_backups(commands: _Commands) -> None:
    backup = commands.add("backup", "owner:backup", "Write the memory to a ZIP file, and verify that.")
    backup.add_argument("file", metavar="FILE")

    restore = commands.add(
        "restore", "owner:restore", "Bring a backup back. An existing memory is moved aside.", _yes
    )
    restore.add_argument("file", metavar="FILE")


def _add_ui(commands: _Commands) -> None:
    ui = commands.add("ui", "serving:ui", "Open a local page to see and correct the memory.")
    ui.add_argument("--port", type=_port, default=0, help="by default, a free one")
    ui.add_argument("--no-browser", action="store_true", help="only print the address")


def _add_completion(commands: _Commands) -> None:
    completion = commands.add(
        "completion", "completion:completion", "Print the script for your shell's tab completion."
    )
    completion.add_argument("shell", choices=("bash", "zsh", "fish", "powershell"))


def _add_rules(commands: _Commands) -> None:
    add = commands.add("add", "rules:add", "Draft a rule, and print its id.", _json)
    add.add_argument("sentence", metavar="SENTENCE")
    add.add_argument(
        "--domain",
        default="workflow",
        metavar="D",
        help="workflow (the default), arch, ux, agent, reliability, or a new one",
    )
    add.add_argument("--hard", action="store_true", help="enforce it, and not only tell of it")
    add.add_argument("--ratify", action="store_true", help="put it in force at once")
    _add_repeatable(add, "--path", "GLOB", "the files that it is about")
    _add_repeatable(add, "--verify", "CMD", "a check that has to pass")
    _add_repeatable(add, "--deny-command", "CMD", "a command that agents may not run")
    _add_repeatable(add, "--deny-path", "GLOB", "files that agents may not change")
    for flag in ("--scope", "--out-of-scope", "--rationale", "--failure-mode", "--invariant"):
        add.add_argument(flag, default="", metavar="TEXT", help="that section of the rule")
    add.add_argument(
        "--review-date", default="", metavar="DATE", help="for a workaround: when to look at it again"
    )
    _personal(add)

    ratify = commands.add("ratify", "rules:ratify", "Put drafts in force.", _json)
    ratify.add_argument("ids", nargs="+", metavar="ID")

    supersede = commands.add(
        "supersede", "rules:supersede", "Replace a rule with another, which is ratified if need be.", _json
    )
    supersede.add_argument("old", metavar="OLD")
    supersede.add_argument("--with", dest="new", required=True, metavar="NEW")

    retire = commands.add("retire", "rules:retire", "End rules, or turn down drafts.", _json)
    retire.add_argument("ids", nargs="+", metavar="ID")

    show = commands.add("show", "rules:show", "Show a rule, with its lineage.", _json)
    show.add_argument("id", metavar="ID")

    listing = commands.add("list", "rules:list_rules", "List the rules in force.", _json)
    listing.add_argument("--domain", metavar="D", help="only this domain's")
    listing.add_argument("--hard", action="store_true", help="only hard ones")
    listing.add_argument("--all", action="store_true", help="also drafts, untrusted and ended ones")
    listing.add_argument("--as-of", metavar="DATE", help="those in force on that day")

    importing = commands.add(
        "import",
        "rules:import_rules",
        "Take rules from a beads JSONL file, or drafts from CLAUDE.md and the like.",
        _json,
        _personal,
    )
    importing.add_argument("file", metavar="FILE")

    commands.add(
        "trust",
        "rules:trust",
        "Show the rules and checks that came from elsewhere, and put them in force.",
        _json,
        _yes,
    )

    lint = commands.add("lint", "rules:lint", "Check the rules and tasks, and exit 1 on a finding.", _json)
    _add_repeatable(lint, "--ignore", "CODE", "leave these out")

    suggest = commands.add(
        "suggest", "rules:suggest", "Find lasting things that you said, and rules that may be stale.", _json
    )
    suggest.add_argument("--dismiss", metavar="ID", help="never suggest this again")
    commands.add(
        "sync", "rules:sync", "Adopt what was made by hand in bd, and restore what is missing there.", _json
    )


def _add_task(commands: _Commands) -> None:
    start = commands.add(
        "start", "task:start", "Attach the rules that bear on a task. The hooks do this by themselves.", _json
    )
    start.add_argument(
        "id",
        nargs="?",
        metavar="ID",
        help="a bead, or any name; by default the bead in progress, else this branch",
    )

    commands.add("status", "task:status", "Show the task's rules and contracts.", _json)

    verify = commands.add(
        "verify", "task:verify", "Run the checks of the task's hard rules, and record how they ended.", _json
    )
    verify.add_argument(
        "--timeout", type=float, default=1800, metavar="SECONDS", help="for each check (default 1800)"
    )
    verify.add_argument(
        "--allow-untrusted", action="store_true", help="for CI: run the repository's checks without approval"
    )

    evidence = commands.add("evidence", "task:evidence", "Say how a rule without a check was kept.", _json)
    evidence.add_argument("rule", metavar="RULE")
    evidence.add_argument("text", metavar="TEXT")

    waive = commands.add("waive", "task:waive", "Let a contract go, with a reason.", _json)
    waive.add_argument("rule", metavar="RULE")
    waive.add_argument("--reason", required=True, metavar="TEXT")

    commands.add("done", "task:done", "End the task; exit 1 while a contract is open.", _json)


def _add_library(commands: _Commands) -> None:
    export = commands.add(
        "export", "manifests:export", "Write each agent's L5 manifest to the library.", _agent, _json
    )
    export.add_argument("--out", metavar="FILE", help="write one agent's there instead; - for stdout")
    export.set_defaults(as_hook=False)

    validate = commands.add(
        "validate", "manifests:validate", "Check an L5 manifest against the schema.", _json
    )
    validate.add_argument("file", metavar="FILE")

    agents = commands.add(
        "agents", "look:agents", "List the agents that share the memory, with their roles.", _json, _access
    )
    agents.add_argument("--about", metavar="TOPIC", help="whom to ask about this, best first")


def _add_remote(commands: _Commands) -> None:
    add = commands.add(
        "add", "remote:add", "Add a git repository or a library server, or set one anew.", _json
    )
    add.add_argument("name", metavar="NAME")
    add.add_argument("url", metavar="URL")
    what = add.add_mutually_exclusive_group()
    what.add_argument(
        "--project", action="append", default=[], metavar="P", help="send this one; may be repeated"
    )
    what.add_argument("--all", action="store_true", help="send all that its level allows, later projects too")
    add.add_argument(
        "--level", choices=(TEAM, PUBLIC), help="a public remote gets only what is public (default: team)"
    )
    add.add_argument(
        "--conversations",
        action="store_true",
        help="for your own machines: conversations in brief, facts and paths too",
    )
    add.add_argument("--auto", action="store_true", help="sync in the background after a turn that has news")
    add.add_argument("--token", metavar="TOKEN", help="for a library server; - asks for it")
    add.add_argument(
        "--as", dest="label", metavar="LABEL", help="this machine on others' cards (default: user-host)"
    )

    commands.add("list", "remote:list_remotes", "List the remotes.", _json)

    remove = commands.add(
        "remove", "remote:remove", "Withdraw what a remote was sent, and drop what came from it."
    )
    remove.add_argument("name", metavar="NAME")
    remove.add_argument("--force", action="store_true", help="without reaching it")


def _add_sync(commands: _Commands) -> None:
    sync = commands.add(
        "sync", "remote:sync", "Send your manifests to the remotes, and fetch the others'.", _json
    )
    sync.add_argument("names", nargs="*", metavar="REMOTE", help="by default, all")
    sync.add_argument("--dry-run", action="store_true", help="print what would leave, and use no network")


def _add_serve(commands: _Commands) -> None:
    serve = commands.add(
        "serve",
        "serving:serve",
        "Serve the memory over MCP on stdin and stdout, or a team's library over HTTP.",
    )
    serve.add_argument("--http", action="store_true", help="serve a library to its members")
    serve.add_argument("--host", help="the address to listen on (default 127.0.0.1)")
    serve.add_argument("--port", type=_port, help="default 8765; 0 takes a free one")
    serve.add_argument(
        "--rate", type=_positive, metavar="N", help="a member's requests a minute (default 1200)"
    )
    _team_library(serve)


def _add_member(commands: _Commands) -> None:
    add = commands.add("add", "member:add", "Make a member, and print their token.", _json)
    add.add_argument("name", metavar="NAME")
    add.add_argument("--level", choices=(TEAM, PUBLIC), default=TEAM, help="what they may read")
    _team_library(add)

    commands.add("list", "member:list_members", "List the members.", _json, _team_library)

    revoke = commands.add("revoke", "member:revoke", "End a member's access, from the next request.")
    revoke.add_argument("name", metavar="NAME")
    revoke.add_argument("--erase", action="store_true", help="and delete their manifests")
    _team_library(revoke)

    audit = commands.add("audit", "member:show_audit", "Show who wrote and read what, newest first.", _json)
    audit.add_argument("name", nargs="?", metavar="NAME", help="only this member")
    _add_limit(audit, 50, "how many")
    _team_library(audit)


def _add_eval(commands: _Commands) -> None:
    evaluate = commands.add("eval", "evaluate:evaluate", "Score recognition.", _agent, _json, _access)
    evaluate.add_argument("--recognition", action="store_true", help="on labelled cases (the default)")
    evaluate.add_argument("--cases", metavar="FILE", help="JSON lines with prompt, expect and kind")
    evaluate.add_argument("--manifest", metavar="FILE", help="the entities that the cases are about")
    evaluate.add_argument("--live", action="store_true", help="on your own memory and past prompts")
    evaluate.add_argument(
        "--min-accuracy", type=_share, metavar="SHARE", help="exit 1 below this: 0.95 or 95%%"
    )
    evaluate.add_argument("--min-shape", type=_share, metavar="SHARE", help="likewise for the shape checks")
    evaluate.add_argument("--max-p95-ms", type=float, metavar="MS", help="exit 1 if p95 is above this")


# The flags that several commands share.


def _agent(command: ArgumentParser) -> None:
    agents = agent_ids()
    command.add_argument(
        "--agent", action="append", choices=agents, metavar="ID", help=f"only this agent: {', '.join(agents)}"
    )


def _yes(command: ArgumentParser) -> None:
    command.add_argument("--yes", "-y", action="store_true", help="don't ask first")


def _json(command: ArgumentParser) -> None:
    command.add_argument("--json", action="store_true", help="print JSON")


def _access(command: ArgumentParser) -> None:
    command.add_argument(
        "--access",
        choices=LEVELS,
        metavar="LEVEL",
        help="what to show: public, team (what agents see) or private (everything)",
    )


def _cwd(command: ArgumentParser) -> None:
    command.add_argument("--cwd", metavar="DIR", help="as if the agent were in this folder")


def _filters(command: ArgumentParser) -> None:
    command.add_argument("--project", metavar="NAME", help="only this project")
    command.add_argument("--period", type=_period_text, metavar="PERIOD", help=f"only from then: {_PERIODS}")
    _add_limit(command, 10, "how many")


def _personal(command: ArgumentParser) -> None:
    command.add_argument(
        "--personal", action="store_true", help="for you in every folder, and not for this repository"
    )


def _team_library(command: ArgumentParser) -> None:
    where = command.add_mutually_exclusive_group()
    where.add_argument("--database", metavar="URL", help="postgresql://..., or set BYHEART_DATABASE")
    where.add_argument("--library", metavar="DIR", help="a library folder; by default your own")


def _add_limit(command: ArgumentParser, default: int, summary: str) -> None:
    command.add_argument(
        "--limit", type=_positive, default=default, metavar="N", help=f"{summary} (default {default})"
    )


def _add_repeatable(command: ArgumentParser, flag: str, metavar: str, summary: str) -> None:
    command.add_argument(
        flag, action="append", default=[], metavar=metavar, help=f"{summary}; may be repeated"
    )


# The kinds of value that flags take.


def _period(text: str) -> object:
    from byheart.api.entities import period_of  # few command lines have one

    try:
        return period_of(text)
    except ValueError as error:
        raise ArgumentTypeError(str(error)) from None


def _period_text(text: str) -> str:
    """Check a period, and keep it as it was typed."""
    _period(text)
    return text


def _positive(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text[:10]) < 10**9:
        raise ArgumentTypeError(f"{text!r} is not a whole number from 1 up")
    return int(text)


def _share(text: str) -> float:
    """Read 0.95, 95 or 95% as 0.95."""
    refusal = ArgumentTypeError(f"{text!r} is not a share like 0.95 or 95%")
    try:
        number = float(text.removesuffix("%"))
    except ValueError:
        raise refusal from None
    if not 0 <= number <= 100:
        raise refusal
    is_percentage = number > 1 or text.endswith("%")
    return number / 100 if is_percentage else number


def _port(text: str) -> int:
    if not text.isdecimal() or int(text[:6]) > 65535:
        raise ArgumentTypeError(f"{text!r} is not a port from 0 to 65535")
    return int(text)
