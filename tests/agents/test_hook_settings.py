import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from byheart.agents.formats import jsonc
from byheart.agents.formats.codex.trust import trust_hash
from byheart.agents.formats.hook_settings import our_hooks, with_hooks, without_hooks
from byheart.agents.registry import load_agent

HOOKS = load_agent("claude-code").hooks
COMMAND = "python -IS /opt/byheart-hook.py claude-code"
THEIRS = {"hooks": [{"type": "command", "command": "notify // not a comment"}]}
SETTINGS = st.fixed_dictionaries(
    {"model": st.text(max_size=5)},
    optional={
        "hooks": st.dictionaries(
            st.sampled_from(["Stop", "PostToolUse"]),
            st.lists(st.just(THEIRS), min_size=1, max_size=2),
            min_size=1,
        ),
        "env": st.dictionaries(st.text(max_size=3), st.integers() | st.none(), max_size=2),
    },
)


@given(
    SETTINGS,
    st.sampled_from([None, 2, 4, "\t"]),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["", " // why", " /* a, } */"]),
)
def test_removing_our_hooks_gives_back_every_byte(settings, indent, newline, comment):
    original = (json.dumps(settings, indent=indent) + "\n").replace("\n", comment + newline)
    wired = with_hooks(original, HOOKS, COMMAND)
    assert len(list(our_hooks(jsonc.parse(wired).value))) == len(HOOKS)
    assert with_hooks(wired, HOOKS, COMMAND) == wired
    assert without_hooks(wired) == original
    if not comment:
        assert json.loads(wired)["model"] == settings["model"]


@given(st.text('{}[]",:/*\\ \nab1', max_size=30))
def test_the_parser_agrees_with_json_or_names_the_line(text):
    try:
        value = jsonc.parse(text).value
    except ValueError as error:
        assert "on line" in str(error)
        with pytest.raises(ValueError, match="line"):
            json.loads(text)
    else:
        assert "/" in text or "," in text or value == json.loads(text)


def test_a_changed_command_keeps_its_place():
    wired = json.loads(with_hooks("", HOOKS, COMMAND))
    wired["hooks"]["Stop"].append(THEIRS)
    moved = json.loads(with_hooks(json.dumps(wired), HOOKS, COMMAND.replace("/opt", "/new")))
    assert [group["hooks"][0]["command"][:16] for group in moved["hooks"]["Stop"]] == [
        "python -IS /new/",
        "notify // not a ",
    ]


def test_a_hook_that_the_user_put_into_our_group_survives():
    wired = json.loads(with_hooks("", HOOKS, COMMAND))
    wired["hooks"]["Stop"][0]["hooks"] += THEIRS["hooks"]
    assert json.loads(without_hooks(json.dumps(wired))) == {"hooks": {"Stop": [THEIRS]}}


def test_the_trust_hash_is_the_one_codex_stores():
    entry = {"type": "command", "command": "/home/dev/bin/hook.py codex UserPromptSubmit"}
    assert (
        trust_hash("user_prompt_submit", "", entry)
        == "sha256:e866d79e2c294397319b8a8479db2da4b40a486d45923d70d309608bd1277971"
    )
