"""Makes a ZIP file of a home in which the byheart of this Python was given passwords by every way in.

``python -m tests.promises.stored_secrets FILE``, in ``/srv`` as for ``stores.py``. The first release kept them all.
"""

import sys
import zipfile
from pathlib import Path

import yaml

from tests.promises.stores import FOLDER, run_hook
from tests.support.home import Home
from tests.support.library import manifest, over_stdio

# Each password has this in it, and no other text does.
TELLTALE = "mq2vlp7zr"


def told(source):
    """A sentence with a password, which says by what way it came in."""
    return f"The password for the {source} is mQ2vLp7Zr{len(source):02}wK4t"


def work(home):
    ledger = home.project("code/ledger-sync", f"Reconciles payouts. {told('readme')}", git=True)
    home.commit(ledger, told("commit"))
    money = home.codex(ledger, branch="main").title(told("title"))
    money.turn(f"Reseed staging. {told('prompt')}", f"We decided on cents. {told('answer')}")
    money.command("redis-cli -a mQ2vLp7Zr41wK4t ping", 'DB_PASSWORD="$mQ2vLp7Zr42(wK4t"', 1)
    money.todos(**{told("plan"): "pending"}).assistant(f"Done. {told('outcome')}")
    build = home.claude(ledger, days_ago=1).turn("**Password:** `mQ2vLp7Zr43wK4t` for the zebra login")
    home.write(build.path.parent / "memory/ops.md", told("memory file"))
    home.spawn("export")
    return ledger


def keep_a_task(home, ledger):
    flags = ["--domain", "workflow", "--hard", "--ratify"]
    rule = home.spawn("rules", "add", "Explain why.", *flags, cwd=ledger).stdout.strip()
    home.spawn("task", "start", "euros", cwd=ledger)
    home.spawn("task", "evidence", rule, told("evidence"), cwd=ledger)


def commit_rows(home):
    theirs = yaml.safe_dump(manifest("clyde", [{"name": "tarnwick"}]))
    home.write("agent-library/agents/clyde.l5.yaml", f"# {told('comment')}\n{theirs}")
    with over_stdio(home) as server:
        for agent in ("codex", "clyde"):
            server.commit(agent, entities=[{"name": "harbour", "summary": told("earlier row")}])
            rows = [
                {"name": "vexmoor", "summary": told("committed row")},
                {"name": "ostrakon", "summary": told("withheld row"), "visibility": "private"},
            ]
            server.commit(agent, entities=rows, mode="replace")


def share_over_git(home):
    """The folder "theirs" is left with what the remote holds."""
    home.git(FOLDER, "init", "--bare", "remote.git")
    home.git(FOLDER, "clone", "remote.git", "theirs")
    theirs = manifest("dana", [{"name": "harrowby", "summary": told("received row")}])
    home.write(FOLDER / "theirs/agents/dana.l5.yaml", yaml.safe_dump(theirs))
    home.commit(FOLDER / "theirs", "Add a manifest")
    home.git(FOLDER / "theirs", "push", "origin", "HEAD")
    home.spawn("remote", "add", "mine", FOLDER / "remote.git", "--all", "--conversations", "--as", "laptop")
    home.spawn("sync")
    home.git(FOLDER / "theirs", "pull")


def main(output):
    home = Home(FOLDER, str(Path(sys.executable).with_name("byheart")))
    ledger = work(home)
    keep_a_task(home, ledger)
    commit_rows(home)
    share_over_git(home)
    run_hook(home, "UserPromptSubmit", "told")
    home.spawn("backup", FOLDER / "backup.zip")
    with zipfile.ZipFile(output, "x", zipfile.ZIP_DEFLATED) as stores:
        for path in sorted(FOLDER.rglob("*")):
            name = path.relative_to(FOLDER)
            if path.is_file() and not any(part.endswith(".git") for part in name.parts):
                stores.write(path, name)


if __name__ == "__main__":
    main(sys.argv[1])
