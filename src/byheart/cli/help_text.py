"""What ``byheart help`` adds to argparse's: the commands by purpose, and an example of each."""

import shutil
import textwrap
from argparse import ArgumentParser

# Each purpose with its commands. The first is its example.
PURPOSES = {
    "Get started": "setup demo status doctor help completion uninstall",
    "See what is known": "show list recent search read handoff lessons ui",
    "See what agents are told": "recognize context why eval",
    "Correct it": "remember edit forget",
    "Hold agents to your rules": "rules task",
    "Keep the memory": "backup restore ingest semantic",
    "Share it": "remote sync export agents validate serve member",
}
EXAMPLES = {
    "setup": "--dry-run",
    "demo": "",
    "status": "",
    "doctor": "--agent codex",
    "help": "rules add",
    "completion": "bash",
    "uninstall": "--agent cursor",
    "show": "ledger-sync",
    "list": "--active 'last month'",
    "recent": "--threads --project ledger-sync",
    "search": "'duplicate refunds' --period March",
    "read": "0199c3a2 --offset -10",
    "handoff": "ledger-sync",
    "lessons": "--kind trap",
    "ui": "",
    "recognize": "'Why is the report a CSV file?' --cwd ~/code/ledger-sync",
    "context": "--cwd ~/code/ledger-sync",
    "why": "--limit 1",
    "eval": "--live",
    "remember": "'It runs on Fly.' --about ledger-sync",
    "edit": "ledger-sync --summary 'Reconciles payouts with the ledger.'",
    "forget": "--session 0199c3a2",
    "rules": "add 'Never force-push.' --hard --deny-command 'git push --force' --ratify",
    "rules add": "'The tests pass.' --hard --verify 'make test' --ratify",
    "rules ratify": "r-5c1e09ab",
    "rules supersede": "r-5c1e09ab --with r-77d20f13",
    "rules retire": "r-5c1e09ab",
    "rules show": "r-5c1e09ab",
    "rules list": "--hard",
    "rules import": "CLAUDE.md",
    "rules trust": "",
    "rules lint": "",
    "rules suggest": "",
    "rules sync": "",
    "task": "verify",
    "task start": "refund-report",
    "task status": "",
    "task verify": "--timeout 300",
    "task evidence": "r-5c1e09ab 'The changelog has an entry.'",
    "task waive": "r-5c1e09ab --reason 'Only a comment changed.'",
    "task done": "",
    "backup": "~/memory.zip",
    "restore": "~/memory.zip",
    "ingest": "",
    "semantic": "install",
    "remote": "add mine git@example.com:me/memory.git --all",
    "remote add": "team git@example.com:team/memory.git --project ledger-sync",
    "remote list": "",
    "remote remove": "team",
    "sync": "--dry-run",
    "export": "--agent codex --out -",
    "agents": "--about ledger-sync",
    "validate": "~/agent-library/agents/codex.l5.yaml",
    "serve": "--http --port 8765",
    "member": "add reviewer",
    "member add": "reviewer --level public",
    "member list": "",
    "member revoke": "reviewer",
    "member audit": "--limit 10",
}
_NAME_WIDTH = 14


def overview(parser: ArgumentParser) -> str:
    summaries = _summaries(parser)
    width = max(shutil.get_terminal_size().columns - 1, 40)
    sections = [f"usage: byheart [COMMAND] [--version]\n\n{textwrap.fill(parser.description or '', width)}"]
    for purpose, listed in PURPOSES.items():
        names = listed.split()
        lines = [f"{purpose}:"]
        for name in names:
            label = f"  {name}".ljust(_NAME_WIDTH)
            lines.append(
                textwrap.fill(
                    summaries[name], width, initial_indent=label, subsequent_indent=" " * len(label)
                )
            )
        lines.append(f"  Example: {_example_line(names[0])}")
        sections.append("\n".join(lines))
    sections.append(
        "byheart help COMMAND explains a command, with an example.\n"
        "byheart AGENT COMMAND means byheart COMMAND --agent AGENT."
    )
    return "\n\n".join(sections) + "\n"


def example(program: str) -> str:
    """The end of a command's help. ``program`` is as "byheart rules add"."""
    return f"\nexample:\n  {_example_line(program.removeprefix('byheart '))}\n"


def _example_line(command: str) -> str:
    return f"byheart {command} {EXAMPLES[command]}".rstrip()


def _summaries(parser: ArgumentParser) -> dict[str, str]:
    (commands,) = [action.choices for action in parser._actions if isinstance(action.choices, dict)]
    return {name: command.description for name, command in commands.items()}
