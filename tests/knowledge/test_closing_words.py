import pytest
from hypothesis import given
from hypothesis import strategies as st

from byheart.archive.conversations import StoredMessage
from byheart.knowledge import closing_words, git_calls, headlines
from byheart.knowledge.work import check_kind


@pytest.mark.parametrize(
    ("answer", "left"),
    [
        (
            "It works.\n\n## Next steps\n1. Import March. It is large.\n2. Tell the bank\n\nBye now.",
            ["Import March.", "Tell the bank"],
        ),
        ("It works.\n\n**Remaining:**\n- the EU rates", ["the EU rates"]),
        ("- [x] rates\n- [ ] Quartalsbericht", ["Quartalsbericht"]),
        ("The export works. I haven't wired up the mailer yet.", ["I haven't wired up the mailer yet."]),
        ("The signing key isn't configured yet.", ["The signing key isn't configured yet."]),
        ("March still has to be imported again.", ["March still has to be imported again."]),
        ("実装しました。\n\n### 残タスク\n- 三月分の再取り込み", ["三月分の再取り込み"]),
        ("Remaining: none.", []),
        ("Nothing is left to do on the rates.", []),
        ("The remaining unstaged files are unrelated.", []),
        ("Shall I do the next step, the rates?", []),
        ("```\n# TODO: rates\n- [ ] rates\n```", []),
    ],
)
def test_what_is_left(answer, left):
    assert closing_words.read(answer, after_changes=True).left == left


def test_an_explanation_leaves_nothing():
    assert closing_words.read("With a cache, the parser still needs a lock.", after_changes=False).left == []


@pytest.mark.parametrize(
    ("answer", "result"),
    [
        ("Done! Here's a summary:\n\n- Payouts are grouped by day.", "Payouts are grouped by day."),
        ("**Findings**\n\nThe gauge drifts at night. Want more?", "The gauge drifts at night."),
        ("All tests pass.", "All tests pass."),
        ("Committed as `1a2b3c4` on the rates branch.", ""),
        ("All green. Now let me commit the gauge parser.", ""),
        ("Perfect!", ""),
    ],
)
def test_the_result(answer, result):
    assert closing_words.read(answer, after_changes=True).result == result


def call(line, output="", ok=1):
    return StoredMessage(1, "command", 1, line, "", ok, None, output)


@pytest.mark.parametrize(
    ("message", "commits"),
    [
        (call("git commit -F x", "[feat/a (root-commit) 1a2b3c4] Add rates"), [("Add rates", "feat/a")]),
        (
            call("git add . && git commit -m \"$(cat <<'EOF'\nAdd rates\n\nWhy.\nEOF\n)\"", ok=None),
            [("Add rates", "")],
        ),
        (call("wrap git -C x commit -qam 'Add rates'"), [("Add rates", "")]),
        (call('git commit -m "Add rates"', "hook failed", ok=0), []),
        (call('git commit -m "Add rates"; true', "nothing to commit"), []),
        (call("cat log", "[main 1a2b3c4] Someone's commit"), []),
        (call("echo git commit later"), []),
    ],
)
def test_commits(message, commits):
    assert git_calls.commits(message) == commits


@pytest.mark.parametrize(
    ("line", "kind"),
    [
        ("cd web && npm run test:unit", "test"),
        ("uv run pytest tests/a.py", "test"),
        ("ruff check .", "lint"),
        ("go build ./...", "build"),
        ("make lint test", "check"),
        ("git checkout test", ""),
        ("npm install left-pad@latest", ""),
        ("python tests/make_data.py", ""),
    ],
)
def test_kinds_of_check(line, kind):
    assert check_kind(line) == kind


PIECES = [
    "git ",
    "commit ",
    "gh pr ",
    "create ",
    "merge ",
    "-m ",
    "--title ",
    '"',
    "'",
    "\n",
    "$(cat <<EOF",
    "- ",
    "# ",
]
PIECES += [
    "Next steps",
    ":",
    "[ ] ",
    "```",
    "branch -D ",
    "/pull/",
    "7",
    "rates",
    "。",
    "|",
    "\\",
    " ",
    "can you ",
]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_text_can_be_read(text):
    closing = closing_words.read(text, after_changes=True)
    found = [closing.result, *closing.left, headlines.of_request(text), headlines.of_plan(text)]
    found += [commit.subject for commit in git_calls.commits(call(text, text))]
    pull_request = git_calls.pull_request(call(text, text))
    found += [
        pull_request.title if pull_request else "",
        check_kind(text),
        *git_calls.deleted_branches(call(text)),
    ]
    assert "\n" not in "".join(found)
