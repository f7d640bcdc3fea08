"""Makes a ZIP file of everything that the byheart of this Python stores, for later releases to open.

``python -m tests.promises.stores FILE``. It works in ``/srv``, so that no path of yours is in the file: run it
in a mount namespace with an empty one. Like the listing, it may use only what is public.
"""

import json
import subprocess
import sys
import zipfile
from contextlib import closing
from pathlib import Path

import yaml

from tests.promises.sample import MANIFEST
from tests.support.home import Home
from tests.support.library import manifest, over_stdio
from tests.support.team import POSTGRES, Postgres, Server

FOLDER = Path("/srv")
CONFIG = (
    'private = ["~/personal"]\nisolate = ["~/clients/*"]\nexclude = ["~/secret"]\nroles.codex = "Tester."\n'
)


def work(home):
    """Conversations of every kind. Returns what the tests need to know of them."""
    ledger = home.project(
        "code/ledger-sync", "Reconciles Stripe payouts.", remote="git@example.com:a/ledger.git"
    )
    money = home.codex(ledger, branch="main").title("Money")
    money.turn("How should money be stored?", "We decided on integer cents, because floats drift.")
    money.user("No, use pnpm, not npm.").command("pnpm test", "1 failed", 1).edit(ledger / "money.ts")
    money.command("git commit -am x", "[main 1a2b3c4] Store cents").todos(Backfill="pending")
    money.assistant("Converted for Zanzibar Quokka.")
    home.codex(ledger, source={"subagent": {"thread_spawn": {"parent_thread_id": money.id}}}).turn(
        "Count", "Nine."
    )
    build = home.claude(ledger, days_ago=1).user("Build it").call("Bash", command="make")
    home.write(build.path.parent / "memory/ops.md", "The walrus job runs at midnight.")
    for path, word in (
        ("personal/diary", "divorce"),
        ("clients/acme", "takeover"),
        ("secret/lab", "reactor"),
    ):
        home.claude(home.project(path)).turn(f"Plan the {word}")
    home.claude(home.project("code/nightjar", remote="git@example.com:a/nightjar.git")).turn(
        "Count the plankton"
    )
    forgotten = home.claude(ledger, days_ago=2).turn("Tune the xylophone")
    switched_off = home.claude(ledger, days_ago=3).turn("Tune the marimba")
    run_hook(home, "UserPromptSubmit", switched_off.id, BYHEART_OFF="1")
    home.spawn("ingest")
    for what in (["nightjar"], ["--session", forgotten.id], ["--text", "Zanzibar Quokka"]):
        home.spawn("forget", *what, "--yes")
    return {"money": money.id, "build": build.id, "call": build.call_id, "forgotten": forgotten.id}


def run_hook(home, event, session_id, **env):
    payload = {"hook_event_name": event, "session_id": session_id, "prompt": "What is ledger-sync?"}
    command = [sys.executable, "-IS", Path(home.byheart).with_name("byheart-hook.py"), "claude-code"]
    subprocess.run(
        command, input=json.dumps(payload).encode(), env=home.env | env, capture_output=True, check=True
    )


def keep_rules(home):
    ledger = home.home / "code/ledger-sync"

    def add(sentence, *flags):
        arguments = ["rules", "add", sentence, "--domain", "workflow", "--hard", "--ratify", *flags]
        return home.spawn(*arguments, cwd=ledger).stdout.strip()

    add("Never push.", "--deny-command", "git push")
    add("The tests pass.", "--verify", "echo 3 failed; false")
    explained, waived = add("Explain why."), add("Ask Ana.")
    home.spawn("task", "start", "euros", cwd=ledger)
    home.spawn("task", "verify", cwd=ledger, status=1)
    home.spawn("task", "evidence", explained, "In the commit.", cwd=ledger)
    home.spawn("task", "waive", waived, "--reason", "She is away.", cwd=ledger)
    with over_stdio(home, ledger) as server:
        server.call("propose_rule", sentence="Squash merges.")


def commit_rows(home):
    home.spawn("export")
    with over_stdio(home) as server:
        server.commit("codex", entities=[{"name": "tarnwick", "summary": "An earlier account."}])
        rows = [
            {"name": "vexmoor", "summary": "Maps the moors."},
            {"name": "ostrakon", "visibility": "private"},
        ]
        server.commit("codex", entities=rows, mode="replace")
        server.call("remember", text="It runs on Fly.", about="ledger-sync", agent="codex")


def share_over_git(home):
    home.git(FOLDER, "init", "--bare", "remote.git")
    home.git(FOLDER, "clone", "remote.git", "theirs")
    theirs = manifest("dana", [{"name": "harrowby", "summary": "Plans the harvest."}])
    home.write(FOLDER / "theirs/agents/dana.l5.yaml", yaml.safe_dump(theirs))
    home.commit(FOLDER / "theirs", "Add a manifest")
    home.git(FOLDER / "theirs", "push", "origin", "HEAD")
    home.spawn(
        "remote",
        "add",
        "mine",
        FOLDER / "remote.git",
        "--project",
        "ledger-sync",
        "--conversations",
        "--as",
        "laptop",
    )
    home.spawn("sync")
    flags = ["--all", "--level", "public", "--as", "laptop", "--token", "made-up"]
    home.spawn("remote", "add", "team", "https://team.invalid", *flags)


def serve_a_team(home, *store):
    """Returns the members' tokens."""
    tokens = {
        name: home.spawn("member", "add", name, "--level", level, *store).stdout.strip()
        for name, level in (("ana", "team"), ("pat", "public"), ("gone", "team"))
    }
    with closing(Server(home.env, *store, byheart=home.byheart)) as server:
        server.ask(tokens["ana"], "PUT", "/v1/manifests/ana/clyde", MANIFEST)
        row = {"name": "tidepool", "summary": "Charts the tides.", "visibility": "public"}
        server.call(
            tokens["gone"], "commit_to_federation", agent_id="cloud", agent_type="other", entities=[row]
        )
    home.spawn("member", "revoke", "gone", *store)
    return tokens


def main(output):
    home = Home(FOLDER, str(Path(sys.executable).with_name("byheart")))
    home.config(CONFIG)
    facts = work(home)
    keep_rules(home)
    commit_rows(home)
    run_hook(home, "UserPromptSubmit", "told")
    share_over_git(home)
    home.spawn("backup", FOLDER / "backup.zip")

    (FOLDER / "team").mkdir()
    facts["folder"] = serve_a_team(home, "--library", FOLDER / "team")
    with closing(Postgres()) as postgres:
        url = postgres.database()
        facts["postgres"] = serve_a_team(home, "--database", url)
        subprocess.run(
            [f"{POSTGRES}/pg_dump", "--no-owner", "--file", FOLDER / "postgres.sql", url], check=True
        )
    (FOLDER / "facts.json").write_text(json.dumps(facts))

    with zipfile.ZipFile(output, "x", zipfile.ZIP_DEFLATED) as stores:
        for path in sorted(FOLDER.rglob("*")):
            name = path.relative_to(FOLDER)
            is_gits = any(part.endswith(".git") or part == "theirs" for part in name.parts)
            if path.is_file() and not is_gits:
                stores.write(path, name)


if __name__ == "__main__":
    main(sys.argv[1])
