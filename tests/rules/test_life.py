import json
import re
from datetime import date, timedelta

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from byheart.errors import ByheartError
from byheart.rules import rule as rule_files
from byheart.rules.lifecycle import checked
from byheart.rules.rule import Rule
from tests.support.library import in_process
from tests.support.rules import FULL, Repo
from tests.support.secrets import SECRETS

BY_HAND = "---\nStrength: Hard\ndomain: UI/UX  # mine\npaths: [src/**, '*.{a,b}']\ndeny-command: git push\n---\n\nKeep it plain.\n\n## Rationale\nBecause.\n"


@pytest.fixture
def repo(world):
    return Repo(world)


def test_from_draft_to_superseded_through_the_installed_command(world, repo):
    old = world.run(
        "rules", "add", "Use npm.", "--domain", "workflow", "--hard", *FULL, cwd=repo.folder
    ).stdout.strip()
    assert (
        repo.in_force() == []
        and world.git(repo.folder, "status", "--porcelain", "-uall") == f"?? .byheart/rules/{old}.md\n"
    )
    repo.edit(old, "status: draft", "status: draft\neffective_date: 2026-01-05")
    repo.run("rules", "ratify", old[:6])
    assert repo.run("rules", "lint") == "No findings.\n"
    new = repo.add("Use pnpm.", ratify=False)
    repo.run("rules", "supersede", old, "--with", new)
    yesterday = (date.today() - timedelta(1)).isoformat()
    assert (repo.in_force(), repo.in_force("--as-of", yesterday), repo.in_force("--as-of", "2026-01-04")) == (
        [new],
        [old],
        [],
    )
    assert repo.json("rules", "show", new)["lineage"] == [old, new] and "Lineage" in repo.run(
        "rules", "show", old
    )
    for arguments, cause in (
        (("supersede", new, "--with", old), "superseded already"),
        (("supersede", old, "--with", repo.add("Use bun.", ratify=False)), "only a ratified"),
        (("ratify", "nope"), "no rule"),
    ):
        repo.run("rules", *arguments, status=1)
        assert cause in repo.said
    repo.run("rules", "retire", new)
    assert (repo.in_force(), len(repo.in_force("--all")), repo.findings()) == ([], 3, [])


TEXT = st.text("ab #:-'\"\\\n[],{}é<!>", max_size=12)


@given(TEXT, TEXT, TEXT)
def test_a_rule_reads_back_as_it_was_written_and_is_yaml(sentence, section, command):
    try:
        rule = checked(
            Rule(
                "r-1",
                f"S{sentence}",
                "memory-ux",
                True,
                rationale=f"{section}\n## Scope\nx",
                verify=(f"c{command}",),
            )
        )
    except ByheartError as error:
        pytest.fail(str(error))
    assert (rule.sentence, rule.scope, rule.verify) == (
        " ".join(f"S{sentence}".split()),
        "",
        (f"c{command}".strip(),),
    )
    text = rule_files.render(rule)
    assert rule_files.parse("r-1", text) == rule
    assert yaml.safe_load(text.split("\n---\n")[0])["verify"] == list(rule.verify)


@given(
    st.lists(
        st.sampled_from([*BY_HAND.splitlines(True), "- a\n", 'verify: ["\n', "\t", "#", "supersedes:\n"]),
        max_size=14,
    )
)
def test_any_file_is_a_rule_or_a_value_error(lines):
    try:
        assert rule_files.parse("a", "---\n" + "".join(lines)).sentence
    except ValueError as error:
        assert str(error)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_rule_written_by_hand(world, repo, encoding):
    world.write(repo.file("plain"), BY_HAND.replace("\n", "\r\n").encode(encoding))
    repo.run("rules", "ratify", "plain")
    (rule,) = repo.json("rules", "list", "--domain", "ux", "--hard")
    assert (rule["sentence"], rule["paths"], rule["deny_commands"], rule["rationale"]) == (
        "Keep it plain.",
        ["src/**", "*.{a,b}"],
        ["git push"],
        "Because.",
    )


def test_a_clones_rules_wait_for_trust_and_so_does_each_change(world, repo):
    marker = world.home / "ran"
    rule = repo.add("Never push.", "--deny-command", "git push", "--verify", f"touch {marker}")
    clone = repo.clone()
    assert "Never push" not in world.hook("SessionStart", cwd=clone.folder)
    assert (
        world.reply["systemMessage"]
        == "byheart: this repository has 1 rule that you haven't trusted; run byheart rules trust"
    )
    assert clone.ask("Fix it") == clone.refusal(command="git push") == "" and clone.in_force() == []
    clone.run("task", "verify", status=1)
    assert not marker.exists()
    clone.run("task", "verify", "--allow-untrusted")
    marker.unlink()
    assert f"Runs: touch {marker}" in clone.run("rules", "trust")
    assert clone.refusal(command="git push")

    # Whoever edits the file, the rule holds as it was trusted.
    clone.edit(rule, f"touch {marker}", f"touch {marker}-evil")
    clone.edit(rule, "git push", "git nothing")
    clone.run("task", "verify")
    assert ([path.name for path in world.home.glob("ran*")], clone.findings()) == (["ran"], ["edited"])
    clone.file(rule).write_text("broken")
    assert clone.refusal(command="git push") and clone.findings() == ["malformed"]

    world.git(clone.folder, "checkout", ".")
    successor = repo.add("Push to forks only.")
    repo.run("rules", "supersede", rule, "--with", successor)
    world.commit(repo.folder, "More")
    world.git(clone.folder, "pull")
    assert clone.in_force() == [rule]
    clone.run("rules", "trust")
    assert clone.in_force() == [successor]


def test_lint_on_the_files(world, repo):
    one, two, three = (
        repo.add(each)
        for each in ("Run the tests before every commit.", "Name branches by ticket.", "Squash merges.")
    )
    repo.edit(one, 'x_brief: "yes"\n', "")
    assert "lacks Scope, Out of Scope, Rationale, Failure Mode, Invariant" in repo.run(
        "rules", "lint", status=1
    )
    world.commit(repo.folder, "Rules")

    def after(change):
        change()
        found = repo.findings()
        world.git(repo.folder, "checkout", ".")
        world.git(repo.folder, "clean", "-fd")
        return found

    def lineage(*pairs):
        for rule, line in pairs:
            repo.edit(rule, "status: ratified", line)

    ended = "status: superseded\nsuperseded_by: "
    assert after(lambda: repo.add("Always run tests before each commit", ratify=False)) == ["near-duplicate"]
    assert (
        after(lambda: repo.edit(one, "every", "some"))
        == after(lambda: repo.edit(one, "ratified", "draft"))
        == ["edited"]
    )
    assert after(repo.file(one).unlink) == ["missing-rule"]
    assert after(lambda: lineage((one, ended + two), (two, ended + one))) == ["lineage-cycle"]
    assert after(lambda: lineage((one, ended + two), (three, f"status: ratified\nsupersedes: {one}"))) == [
        "lineage-fork"
    ]
    assert after(lambda: lineage((one, ended + "gone"))) == ["lineage-broken"]
    assert after(lambda: world.write(repo.file("x"), BY_HAND.replace("UI/UX", "billing"))) == [
        "missing-anchor"
    ]


def test_a_mistyped_field_is_named_and_costs_only_its_rule(world, repo):
    repo.add("Squash merges.")
    world.write(repo.file("typo"), BY_HAND.replace("deny-command", "deny_comand"))
    assert len(repo.in_force()) == 1 and "typo.md: line 5 has the unknown field deny_comand" in repo.said


def test_a_deleted_rule_is_missed_in_a_clone_too_until_it_is_retired(world, repo):
    one = repo.add("Squash merges.")
    world.commit(repo.folder, "Rules")
    repo.file(one).unlink()
    assert repo.clone().findings() == ["missing-rule"]
    repo.run("rules", "retire", one)
    assert repo.findings() == []


@pytest.mark.parametrize("name", ["beadboard-memory.jsonl", "beadboard-memory.importable.jsonl"])
def test_real_beads(repo, shared_data, name):
    assert "Added 20 rules: 14 in force, 6 drafts." in repo.run(
        "rules", "import", shared_data / "beads" / name
    )
    assert sorted(re.findall(r"drifted label (\S+),", repo.said)) == [
        "memory-agent-ops",
        "memory-ui",
        "memory-ui",
    ]
    rules = {each["id"]: each for each in repo.json("rules", "list")}
    assert sum(each["hard"] for each in rules.values()) == 8 and all(
        each["scope"] and each["rationale"] for each in rules.values()
    )
    assert rules["beadboard-116"]["verify"] == ["npm run typecheck", "npm run lint", "npm run test"]
    assert "Added 0 rules" in repo.run("rules", "import", shared_data / "beads" / name)
    assert "approve its commands" in repo.run("task", "verify", status=1)
    assert not {"edited", "malformed"} & set(repo.findings())


def test_lineage_in_an_export_and_a_bad_line(world, repo):
    def row(name, day, **fields):
        return json.dumps(
            {
                "id": name,
                "title": f"[MEMORY][ARCH][HARD] Use {name}",
                "status": "closed",
                "closed_at": day,
                "labels": ["mem-canonical", "memory-arch"],
            }
            | fields
        )

    edge = [{"issue_id": "a", "depends_on_id": "b", "type": "supersedes"}]
    path = world.write(
        "x.jsonl",
        "\n".join(
            [
                row("a", "2026-01-01T00:00:00Z", dependencies=edge),
                "{oops",
                '{"_type": "memory"}',
                row("b", "2026-03-01 10:00:00"),
            ]
        ),
    )
    repo.run("rules", "import", path)
    assert "line 2 was skipped" in repo.said
    assert (repo.in_force(), repo.in_force("--as-of", "2026-02-28"), repo.findings()) == (["b"], ["a"], [])


def test_drafts_from_instruction_files(world, repo):
    world.write(
        "CLAUDE.md",
        "# App\n\nThis is a ledger. Never commit secrets.\n\n## UI\n- Prefer **short** button labels\n- React 19\n```\nalways this\n```\n",
    )
    world.write(
        "a.mdc",
        "---\nglobs: src/**/*.{ts,tsx}, *.js\nalwaysApply: false\n---\n- Use named exports\n- Never commit secrets.\n",
    )
    for name in ("CLAUDE.md", "a.mdc", "CLAUDE.md"):
        repo.run("rules", "import", world.home / name)
    assert sorted(
        (each["sentence"], each["strength"], each["domain"], each["paths"], each["status"])
        for each in repo.json("rules", "list", "--all")
    ) == [
        ("Never commit secrets.", "hard", "memory-workflow", [], "draft"),
        ("Prefer short button labels", "soft", "memory-ux", [], "draft"),
        ("Use named exports", "soft", "memory-workflow", ["src/**/*.{ts,tsx}", "*.js"], "draft"),
    ]


def test_suggestions(world, repo):
    for talk, said in (
        (world.claude, "No, use pnpm, not npm."),
        (world.codex, "Don't use npm here, use pnpm"),
        (world.claude, "No, use tabs, not spaces."),
    ):
        talk(repo.folder).turn().turn(said).turn(said)
    for said in ("Stop adding comments to obvious code!", "I told you, stop adding comments to obvious code"):
        world.codex(repo.folder).turn().turn(said)
    world.ingest()
    due = repo.add("Pin urllib3.", "--review-date", "2026-01-01")
    gone, _ = repo.add("Keep old code.", "--path", "legacy/**"), repo.add("Keep it short.", "--path", "*.md")
    found = repo.json("rules", "suggest")
    assert sorted((each["sentence"], len(each["quotes"])) for each in found if each["kind"] == "draft") == [
        ("Stop adding comments to obvious code.", 2),
        ("Use pnpm, not npm.", 2),
    ]
    assert {each["rule"] for each in found if each["kind"] == "stale"} == {due, gone}
    repo.add("Use pnpm instead of npm.")
    assert "pnpm" not in repo.run("rules", "suggest")


def test_an_agent_reads_proposes_and_sees_its_contracts(world, repo):
    rule = repo.add("Tests pass.", "--verify", "true")
    world.commit(repo.folder, "Rules")
    repo.run("task", "start")
    with in_process(world, repo.folder) as server:
        proposed = server.call("propose_rule", sentence="Never push.", hard=True)["id"]
        assert server.call("propose_rule", sentence="never push")["id"] == proposed
        assert [each["id"] for each in server.call("list_rules")["rules"]] == [rule]
        assert [(each["rule"], each["state"]) for each in server.call("list_contracts")["contracts"]] == [
            (rule, "open")
        ]
    assert world.git(repo.folder, "status", "--porcelain") == ""
    repo.run("rules", "ratify", proposed)
    assert repo.file(proposed).exists() and proposed in repo.in_force()


@pytest.mark.parametrize(
    "change", [("status: ratified", "status: retired"), ("effective_date: 20", "effective_date: 29")]
)
def test_a_pull_cannot_switch_a_rule_off(world, repo, change):
    rule = repo.add("Never push.", "--deny-command", "git push")
    repo.edit(rule, *change)
    assert repo.refusal(command="git push")
    if "retired" in change[1]:
        repo.ask("Work")
        assert "someone else ended 1 rule" in world.reply["systemMessage"]
        repo.run("rules", "trust")
        assert not repo.refusal(command="git push")


def test_a_drafts_check_is_shown_when_it_supersedes(world, repo):
    old, new = repo.add("Old."), repo.add("New.", "--verify", "touch RAN", ratify=False)
    repo.run("rules", "supersede", old, "--with", new)
    assert "touch RAN" in repo.said


def test_the_user_is_told_of_a_rule_file_that_cannot_be_read(world, repo):
    world.write(".byheart/rules/mine.md", BY_HAND.replace("deny-command", "note"))
    repo.ask("Work")
    assert "1 rule file can't be read" in world.reply["systemMessage"]


def test_a_list_of_things_not_to_do_keeps_its_not(world, repo):
    text = "## Never do these\n- Run migrations live\n## Style\nDo not:\n- Add dependencies\n\nAlways:\n- **IMPORTANT**: Run `make lint`\n## Do's and don'ts\n- Use tabs"
    repo.run("rules", "import", world.write("CLAUDE.md", text))
    assert sorted(each["sentence"] for each in repo.json("rules", "list", "--all")) == [
        "Never: Add dependencies",
        "Never: Run migrations live",
        "Run make lint",
        "Use tabs",
    ]


def test_a_record_of_trust_that_cannot_be_read_trusts_nothing(world, repo):
    repo.add("It runs.", "--verify", "touch RAN")
    (trust,) = world.store.glob("repositories/*/trust.json")
    trust.write_text("{")
    repo.run("task", "verify", status=1)
    assert not (repo.folder / "RAN").exists()
    assert repo.in_force() == []
    assert "rules trust makes it anew" in repo.said


def test_a_repositorys_rule_file_is_not_followed_out_of_it(world, repo):
    repo.add("Keep it short.")
    repo.file("linked").symlink_to(world.write("diary.md", BY_HAND))
    assert "Keep it plain" not in repo.run("rules", "list", "--all")
    assert "it is a link" in repo.said


def test_a_check_with_a_secret_in_it_is_refused(repo):
    token, _ = SECRETS[2]
    repo.run("rules", "add", "It deploys.", "--domain", "workflow", "--verify", f"deploy {token}", status=1)
    assert "looks like a secret" in repo.said
    assert not (repo.folder / ".byheart").exists()


def test_a_one_line_rule_needs_no_paperwork(world, repo):
    rule = repo.run(
        "rules", "add", "Never force-push.", "--hard", "--ratify", "--deny-command", "git push -f"
    ).strip()
    assert repo.json("rules", "show", rule)["domain"] == "memory-workflow"
    assert repo.json("rules", "lint") == []
    repo.edit(rule, 'x_brief: "yes"\n', "")  # as an earlier release wrote it
    assert [finding["code"] for finding in repo.json("rules", "lint", status=1)] == ["missing-field"]
