import json

import pytest

from byheart import log


@pytest.fixture
def projects(world):
    for name, about in (("ledger-sync", "Reconciles Stripe payouts."), ("notes", "A Markdown wiki.")):
        world.claude(world.project(f"code/{name}", f"# {name}\n\n{about}")).turn()
    world.ingest()


def test_why_tells_what_was_recognised_and_passed_over(world, projects):
    assert "no prompt yet" in world.run("why").stderr
    for _ in range(2):
        world.ask("write release notes for LedgerSync, zebra crossing")
    again, first = world.json("why")
    assert first["recognised"] == [
        {
            "name": "ledger-sync",
            "matched": "LedgerSync",
            "reason": "a distinctive name",
            "confidence": 0.95,
            "guess": False,
            "card": "sent",
        }
    ]
    assert again["recognised"][0]["card"] == "already in the conversation"
    assert [(each["name"], each["matched"]) for each in first["passed_over"]] == [("notes", "notes")]
    assert {each["stage"]: each["tokens"] > 50 for each in first["stages"]} == {
        "open": False,
        "recognition": False,
        "cards": True,
    }
    shown = world.run("why", "--limit", "1").stdout
    assert 'ledger-sync, from "LedgerSync"' in shown and "not searched" in shown and shown.count("Cost") == 1


def test_the_trace_keeps_no_other_word_of_the_prompt(world, projects):
    world.ask("write release notes for LedgerSync, zebra crossing")
    assert b"zebra" not in world.stored_bytes()


def test_why_can_take_one_agent(world, projects):
    world.ask("write release notes for LedgerSync, zebra crossing")
    assert world.json("codex", "why") == []


def test_why_hides_what_has_become_private(world, projects):
    world.ask("write release notes for LedgerSync, zebra crossing")
    world.config('private = ["~/code/ledger-sync"]')
    assert "ledger" not in world.run("why").stdout.lower()
    assert "LedgerSync" in world.run("why", "--access", "private").stdout


def test_the_trace_is_bounded_survives_a_torn_line_and_is_not_kept_when_off(world, projects):
    trace = world.write(".byheart/log/trace.log", '{"time": 1, "torn\n' * (log.MAX_BYTES // 10))
    world.ask("ledger-sync", env={"BYHEART_OFF": "1"})
    assert world.json("why") == []
    for _ in range(2):
        world.ask("ledger-sync")
    assert len(world.json("why")) == 2 and trace.stat().st_size < 1000


def test_a_guess_is_marked_for_the_model_and_the_user(world, projects):
    assert "A guess from the user's description" in world.ask(
        "where is that thing that reconciles Stripe payouts?"
    )
    assert world.reply["systemMessage"] == "byheart: guessed ledger-sync"


def test_eval_scores_the_sample(world):
    sample = world.json("eval", "--min-accuracy", "100%", "--min-shape", "1")["recognition"]
    assert (sample["cases"], sample["by_kind"]["typo"]) == (45, {"passed": 4, "of": 4})
    assert 0 < sample["latency_ms"]["total"]["p50"] <= sample["latency_ms"]["total"]["p95"]


def test_eval_scores_given_cases_and_fails_below_a_threshold(world):
    manifest = world.write("m.yaml", "known_entities:\n- name: ledger-sync\n")
    rows = [
        {"kind": "a", "prompt": "ledger-sync", "expect": ["ledger-sync"]},
        {"prompt": "hello", "expect": ["x"]},
    ]
    cases = world.write("c.jsonl", "\ufeff" + "\r\n\r\n".join(map(json.dumps, rows)))
    given = ["eval", "--recognition", "--cases", cases, "--manifest", manifest]
    assert '"hello": expected x, got silence' in world.run(*given).stdout
    assert world.json(*given)["recognition"]["by_shape"]["identity"] == {"passed": 0, "of": 1}
    for threshold, miss in (
        ("--min-accuracy=0.6", "accuracy is 50.0%"),
        ("--min-shape=1", "shape is 75.0%"),
        ("--max-p95-ms=0", "p95 is"),
    ):
        assert miss in world.run(*given, threshold, status=1).stderr


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "has no cases"),
        ('{"prompt": "a", "expect": []}\n{"prompt"', "line 2"),
        ('{"prompt": "a"}', '"expect"'),
        ("5", '"prompt"'),
    ],
)
def test_bad_cases_are_refused_with_the_cause(world, text, cause):
    assert cause in world.run("eval", "--cases", world.write("c.jsonl", text), status=1).stderr


def test_live_asks_of_each_project_and_reads_how_the_agents_answered(world, projects):
    card = world.ask("ledger-sync")
    told = world.claude(world.home).user("what is ledger-sync?")
    told.append({"type": "attachment", "attachment": {"type": "hook_additional_context", "content": [card]}})
    told.assistant("It reconciles payouts.").turn("and ledger-sync's tests?")
    world.codex(world.home).user("what is ledger-sync?").sent("developer", card).assistant("Payouts.")
    world.codex(world.home).user("what is ledger-sync?").command("ls ~/code").assistant("Found it.")
    world.ingest()
    live = world.json("eval", "--live")["live"]
    assert (live["cases"], live["accuracy"], live["shape"]) == (6, 1, 1)
    assert [(each["name"], each["reasons"]) for each in live["doubtful"]] == [
        ("notes", ["its name is an ordinary word"])
    ]
    assert (live["replay"]["prompts"], live["replay"]["spoke"]) == (6, 3) and live["replay"]["tokens"] > 300
    assert live["answered_first"] == {
        "with_card": {"passed": 2, "of": 2},
        "without_card": {"passed": 0, "of": 1},
    }
    assert "with a card: 1 of 1" in world.run("codex", "eval", "--live").stdout
