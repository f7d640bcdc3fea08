"""A repository with rules, driven as its owner and as an agent would."""

import json

FULL = (
    "--scope",
    "All.",
    "--out-of-scope",
    "None.",
    "--rationale",
    "It hurt once.",
    "--failure-mode",
    "It hurts.",
    "--invariant",
    "Given a, when b, then c.",
)


class Repo:
    def __init__(self, world, path="code/ledger-sync", *, new=True):
        self.world = world
        self.folder = (
            world.project(path, readme="# App\n\nReconciles Stripe payouts.", git=True)
            if new
            else world.home / path
        )

    def run(self, *arguments, status=0):
        """Run a command in the repository. Returns stdout; stderr is in ``said``."""
        result = self.world.run(*arguments, status=status, cwd=self.folder)
        self.said = result.stderr
        return result.stdout

    def json(self, *arguments, status=0):
        return json.loads(self.run(*arguments, "--json", status=status))

    def add(self, sentence, *flags, domain="workflow", hard=True, ratify=True):
        return self.run(
            "rules", "add", sentence, "--domain", domain, *["--hard"] * hard, *["--ratify"] * ratify, *flags
        ).strip()

    def in_force(self, *flags):
        return sorted(each["id"] for each in self.json("rules", "list", *flags))

    def file(self, rule_id):
        return self.folder / f".byheart/rules/{rule_id}.md"

    def edit(self, rule_id, old, new):
        text = self.file(rule_id).read_text()
        assert old in text
        self.file(rule_id).write_text(text.replace(old, new))

    def findings(self):
        result = self.world.run(
            "rules", "lint", "--json", "--ignore", "missing-field", status=None, cwd=self.folder
        )
        found = json.loads(result.stdout)
        assert result.returncode == bool(found)
        assert all(finding["place"] and finding["remedy"] for finding in found)
        return sorted({each["code"] for each in found})

    def contracts(self):
        return {each["rule"]: each["state"] for each in self.json("task", "status")["contracts"]}

    def ask(self, prompt, **fields):
        return self.world.ask(prompt, cwd=self.folder, **fields)

    def refusal(self, tool="Bash", **arguments):
        self.world.hook("PreToolUse", cwd=self.folder, tool_name=tool, tool_input=arguments)
        decision = (self.world.reply or {}).get("hookSpecificOutput", {})
        assert decision.get("permissionDecision", "deny") == "deny"
        return decision.get("permissionDecisionReason", "")

    def stop(self, **fields):
        self.world.hook("Stop", cwd=self.folder, **fields)
        return (self.world.reply or {}).get("reason", "")

    def clone(self, path="code/clone"):
        self.world.commit(self.folder, "Rules")
        self.world.git(self.world.home, "clone", self.folder, path)
        return Repo(self.world, path, new=False)
