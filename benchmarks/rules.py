"""The hooks in a repository with 500 rules."""

import subprocess

from benchmarks.harness import Bench, medians, ms
from benchmarks.libraries import ANSWER, QUESTION, home_with

_ADD = """
from byheart.locations import Locations
from byheart.rules import lifecycle, places, rule
locations = Locations()
with lifecycle.changing(locations, places.repository_at(locations.user_home + "/app", locations)) as editor:
    for n in range(500):
        denied = {"deny_commands": (f"git verb{n} --force", f"tool{n} run"), "deny_paths": (f"area{n}/**/*.sql",)}
        domain = ("memory-workflow", "memory-arch", "memory-ux")[n % 3]
        made = rule.Rule(f"r-{n}", f"Never touch area {n} without asking its owners first.", domain, True, **denied)
        editor.add(made._replace(status="ratified", rationale="It broke the nightly job twice."), "repository")
"""


def run(bench: Bench) -> None:
    home = home_with(bench, 500)
    subprocess.run(["git", "init", "-q", home / "app"], env=bench.env(home), check=True)
    bench.run(home, bench.python, "-c", _ADD)

    def before(tool: str, **arguments: str):
        return lambda: bench.hook_at("PreToolUse", home, home / "app", tool_name=tool, tool_input=arguments)

    python, allowed, denied, edit, prompt = medians(
        80,
        lambda: bench.baseline(home),
        before("Bash", command="cd src && make test | tail -5; git status"),
        before("Bash", command="cd src && git verb499 origin -f"),
        before("Edit", file_path=str(home / "app/src/ledger/payouts.py")),
        lambda: bench.hook(home, QUESTION, home / "app"),
    )
    assert "deny" in denied.output and not allowed.output and not edit.output and ANSWER in prompt.output
    for what, cost in (
        ("a command allowed", allowed),
        ("a command denied", denied),
        ("an edit", edit),
        ("a prompt", prompt),
    ):
        bench.report(
            f"Hook with 500 rules, {what} / python -IS -c pass",
            cost.seconds / python.seconds,
            2.9,
            detail=ms(cost),
        )
