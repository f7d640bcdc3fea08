"""A memory with something of everything in it, so that results have their optional keys too."""

from datetime import date

import yaml

from tests.support.library import manifest

TODAY = date.today().isoformat()
ROWS = {
    "known_entities": [
        {
            "name": "osprey-relay",
            "type": "service",
            "aliases": ["hookpipe"],
            "summary": "Forwards webhooks.",
            "last_touched": TODAY,
            "tags": ["queue"],
            "visibility": "team",
            "valid_from": "2025-01-01",
            "supersedes": ["quillon"],
        },
        {"name": "quillon", "valid_to": "2025-01-01", "superseded_by": "osprey-relay", "visibility": "team"},
    ],
    "recent_sessions": [
        {
            "date": TODAY,
            "cwd": "/srv/osprey-relay",
            "project_focus": ["osprey-relay"],
            "key_actions": ["Moved the webhooks to Kafka"],
            "files_touched": ["queue.py"],
            "visibility": "team",
        }
    ],
    "known_workstreams": [
        {
            "name": "Kafka move",
            "status": "active",
            "summary": "Moves the webhooks.",
            "started": TODAY,
            "last_touched": TODAY,
            "related_entities": ["osprey-relay"],
            "tags": ["queue"],
            "visibility": "team",
        }
    ],
    "notes": [
        {
            "date": TODAY,
            "text": "Ask Ana about the webhooks.",
            "related_entities": ["osprey-relay"],
            "tags": ["queue"],
            "visibility": "team",
        }
    ],
}
AGENT = {"id": "clyde", "type": "other", "role_narrative": "Minds the webhooks."}
MANIFEST = manifest() | {"agent": AGENT} | ROWS
# The keys of these objects are agents' ids or kinds of cases, which are no part of the format.
_KEYED_BY_DATA = (".by_kind", ".roles", ".summaries")


class Sample:
    """Writes the histories, notes and manifests into a ``Home``."""

    def __init__(self, home):
        self.ledger = home.project(
            "code/ledger-sync",
            readme="# Books\n\nReconciles Stripe payouts.",
            remote="git@example.com:acme/ledger-sync.git",
        )
        self.conversation = home.codex(self.ledger, days_ago=1, branch="main").title("Money")
        self.conversation.turn(
            "How should money be stored?", "We decided on integer cents, because floats drift."
        )
        self.conversation.user("No, use pnpm, not npm.").command("pnpm test", "1 failed", 1)
        self.conversation.command("git commit -am x", "[main 1a2b3c4] Store cents").edit(
            self.ledger / "money.ts"
        )
        self.conversation.todos(Backfill="pending").assistant("Converted to cents.")
        spawned = {"subagent": {"thread_spawn": {"parent_thread_id": self.conversation.id}}}
        self.sub_agent = home.codex(self.ledger, days_ago=1, source=spawned).turn("Count the tables", "Nine.")
        home.claude(self.ledger, days_ago=2).turn().turn("No, use pnpm, not npm.").raw("a bad line\n")
        home.claude(home.project("code/notes", readme="A Markdown wiki.")).turn()
        for owner in ("shop", "blog"):
            home.claude(home.project(f"{owner}/api", remote=f"git@example.com:{owner}/api.git")).turn()
        home.write("agent-library/agents/clyde.l5.yaml", yaml.safe_dump(MANIFEST))


def key_paths(value, path=""):
    """Each key in a JSON value, as in ``[].facts[].id``."""
    if isinstance(value, dict):
        for key, inner in value.items():
            name = "*" if path.endswith(_KEYED_BY_DATA) else key
            yield f"{path}.{name}"
            yield from key_paths(inner, f"{path}.{name}")
    elif isinstance(value, list):
        for inner in value:
            yield from key_paths(inner, f"{path}[]")
