import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from byheart.privacy.forgotten import NOTHING_FORGOTTEN
from byheart.privacy.redaction import OUTPUT_HEAD, OUTPUT_TAIL, redact_output, redact_secrets, redact_state
from tests.support.secrets import PEM, SECRETS


@pytest.mark.parametrize(("text", "secret"), SECRETS, ids=range(len(SECRETS)))
def test_a_secret_goes_and_the_words_around_it_stay(text, secret):
    result = redact_secrets(f"before this {text}\n\nand after.")
    assert secret not in result
    assert result.startswith("before this ")
    assert result.endswith("and after.")
    assert redact_secrets(result) == result


@pytest.mark.parametrize(("text", "secret"), SECRETS, ids=range(len(SECRETS)))
def test_no_cut_of_long_output_leaves_part_of_a_secret(text, secret):
    for offset in range(0, len(text) + 10, 7):
        at_head = "x " * ((OUTPUT_HEAD - offset) // 2) + text + " y" * 3000
        at_tail = "x " * 3000 + text + " y" * (max(OUTPUT_TAIL - offset, 2) // 2)
        assert secret[:8] not in redact_output(at_head.replace("\n y", "\ny"), NOTHING_FORGOTTEN)
        assert secret[-8:] not in redact_output(at_tail.replace("\n y", "\ny"), NOTHING_FORGOTTEN)


@pytest.mark.parametrize(
    "text",
    [
        "def login(user, password: str) -> Token:",
        "token = lexer.next_token()",
        "password = os.environ['DB_PASSWORD']",
        "API_KEY=$API_KEY ./run",
        "max_tokens=4096, key='name', sort_key=created_at",
        "The password is stored hashed, and the token is refreshed hourly.",
        "commit 15aed4a9a4ce0c2e3d36d419784f384bbb382c9a in /home/dev/code/task-runner-for-the-whole-team",
        "git@github.com:acme/app.git and https://example.com:8080/@user/page",
        "ssh://git@example.com:22/acme/app.git",
        "--- PASS: TestLogin2 (0.01s)",
        "session 01a2acb1-cf0f-7442-807f-2b08bbca4dc0",
        "What does [byheart] mean? 用户 👩‍💻\ttabs stay",
    ],
)
def test_ordinary_text_and_code_are_left_alone(text):
    assert redact_secrets(text) == text


def test_escapes_surrogates_and_our_own_frames_go():
    assert redact_secrets("a\x1b[31mb\x1b]0;title\x07c\x00\u202ed\r\ne") == "abcd\ne"
    assert redact_secrets("a\ud83db") == "a\ufffdb"
    assert redact_secrets("say [byheart] Memory: a card [/byheart]this") == "say this"
    assert redact_secrets("asked\n[byheart] Memory from the user's earlier work, cut sho") == "asked\n"


def test_output_keeps_its_head_and_tail():
    result = redact_output("first\n" + "line of output\n" * 100_000 + "last", NOTHING_FORGOTTEN)
    assert result.startswith("first\n")
    assert result.endswith("last")
    assert len(result) < OUTPUT_HEAD + OUTPUT_TAIL + 60


@pytest.mark.parametrize(
    "piece",
    [
        "a",
        "eyJ",
        "sk-",
        "://a:",
        "key ",
        "curl ",
        "\x1b]",
        "[byheart]",
        PEM[:31],
        "0",
        "bearer ",
    ],
)
def test_hostile_repetition_ends(piece):
    """Quadratic work on half a megabyte would not."""
    assert redact_secrets(piece * (500_000 // len(piece)) + " @ :AA done").endswith("done")


@pytest.mark.parametrize(
    "piece", ["token=", 'pass="', "DB_PASSWORD=", "hasło:", " -p", ":5432:a:b:", "| pw |\n"]
)
def test_a_run_of_names_ends(piece):
    """Each name is judged by what is near it, and none inside a secret is read again."""
    assert redact_secrets(piece * (10_000 // len(piece)) + " @ :AA done").endswith("done")


@given(st.text(st.characters(codec=None)), st.sampled_from(SECRETS))
def test_any_text_comes_out_storable_and_without_the_secret(noise, planted):
    result = redact_secrets(f"{noise}\n\n{planted[0]}\n\n{noise}")
    assert planted[1].encode() not in result.encode()
    assert "\x1b" not in result


def test_a_readers_saved_state_loses_its_secrets_and_stays_json():
    token, secret = SECRETS[2]
    state = json.dumps({"token": 5, "folder": f"/code/{token}", "calls": [token]})
    redacted = redact_state(state, NOTHING_FORGOTTEN)
    assert secret not in redacted
    assert json.loads(redacted) == {"token": 5, "folder": "/code/[redacted]", "calls": ["[redacted]"]}


def test_a_saved_state_stays_json_when_a_secret_ends_in_an_escape():
    state = json.dumps({"command": 'DB_PASSWORD="Xk9(mQ2\\vL" make\nmysql -pTern9\\', "line": 3})
    redacted = json.loads(redact_state(state, NOTHING_FORGOTTEN))
    assert redacted == {"command": 'DB_PASSWORD="[redacted]" make\nmysql -p[redacted]', "line": 3}


def test_output_that_is_short_without_its_private_keys_loses_its_other_secrets_too():
    token, secret = SECRETS[2]
    redacted = redact_output(f"{PEM}\n" * 40 + token, NOTHING_FORGOTTEN)
    assert secret not in redacted
    assert redacted.endswith("[redacted]")
