"""Each kind of secret goes, and ordinary text stays."""

import json
import random
import re
import subprocess
import sys

import pytest

from benchmarks import passwords
from byheart.privacy import redaction
from byheart.privacy.redaction import redact_secrets
from byheart.privacy.secrets.scanning import CueFinder
from tests.privacy.secret_shapes import ALPHABETS, KEYS, ORDINARY, PASSWORDS, SENTENCES, TOKENS

SOME_PASSWORDS = [
    "mQ2vLp7Zr04wK4t",
    "Tern9-slip-Fake52",
    "Xk9(mQ2$vL{p7Z",
    "Summer2024!",
    "hunter22",
    "RsiKgR81kALCZGewEcRYeg==",
]
SOME_KEYS = ["mQ2vLp7Zr04wK4tB8xNc3Hd9", "9f86d081884c7d659a2feaa0c55ad015"]
KINDS = {kind: (shapes, SOME_PASSWORDS) for kind, shapes in PASSWORDS.items()}
KINDS |= {"sentences": (SENTENCES, SOME_PASSWORDS), "keys": (KEYS, SOME_KEYS)}


def keeps_a_part(shape, secret):
    redacted = redact_secrets(shape.replace("§", secret))
    parts = [secret[start : start + 4] for start in range(len(secret) - 3)]
    return any(part in redacted and part not in shape for part in parts)


@pytest.mark.parametrize("kind", KINDS)
def test_no_part_of_a_secret_stays(kind):
    shapes, secrets = KINDS[kind]
    assert [(shape, secret) for shape in shapes for secret in secrets if keeps_a_part(shape, secret)] == []


@pytest.mark.parametrize("kind", KINDS)
def test_amid_a_message_only_the_secret_goes(kind):
    shapes, secrets = KINDS[kind]
    for shape in shapes:
        opening = "Have a look:\n" if "\n" in shape else "Have a look at it. "
        message = f"{opening}{shape}\n\nThanks"
        assert not keeps_a_part(message, secrets[0]), shape
        redacted = redact_secrets(message.replace("§", secrets[0]))
        assert redacted.startswith(opening + shape.partition("§")[0][:4])
        assert redacted.endswith("\n\nThanks")


@pytest.mark.parametrize("margin", ["    12→", "    12\t", "+"])
@pytest.mark.parametrize(
    "shape",
    [
        "- name: DB_PASSWORD\n  value: §",
        "kind: Secret\ndata:\n  anything: §\n---\nkind: ConfigMap\ndata:\n  colour: turquoise",
        "| User | Password |\n|---|---|\n| ana | § |",
    ],
)
def test_a_listing_a_diff_or_a_json_string_hides_no_secret(margin, shape):
    listing = "\n".join(margin + line for line in shape.split("\n"))
    for text in (listing, json.dumps(f"\n{listing}\n", ensure_ascii=False).replace("\\t", "\t")):
        assert redact_secrets(text.replace("§", SOME_PASSWORDS[0])) == text.replace("§", "[redacted]")


def test_ordinary_code_and_prose_stay():
    assert [redact_secrets(text) for text in ORDINARY] == ORDINARY


@pytest.mark.parametrize("generator", passwords.GENERATORS)
def test_generated_passwords_go_in_every_assignment_form(generator):
    """The benchmark of the same name tries 2,000 in each."""
    each = 20
    kept = []
    for form in passwords.ASSIGNMENTS.values():
        kept += passwords.survivors(form, passwords.GENERATORS[generator], each)
    assert len(kept) <= 0.005 * each * len(passwords.ASSIGNMENTS), kept


@pytest.mark.parametrize("shape", TOKENS)
def test_a_token_goes_without_a_name_to_give_it_away(shape):
    chance = random.Random(shape)
    for _ in range(10):
        token = re.sub(
            r"<(\w)(\d+)>", lambda part: "".join(chance.choices(ALPHABETS[part[1]], k=int(part[2]))), shape
        )
        assert redact_secrets(f"Try {token} instead.") == "Try [redacted] instead."


def test_redacting_again_changes_nothing():
    """Stored text is redacted again by every upgrade, and whenever something is forgotten."""
    chance = random.Random(2)
    shapes = [shape for listed, _ in KINDS.values() for shape in listed] + ORDINARY
    generators = list(passwords.GENERATORS.values())
    for _ in range(1000):
        text = ""
        for shape in chance.sample(shapes, 3):
            whole = shape.replace("§", chance.choice(generators)(chance))
            cut = chance.randrange(len(whole))
            text += chance.choice((whole, whole[:cut], whole[cut:]))
            text += chance.choice(("", " ", "\n", "\\n", '"'))
        once = redact_secrets(text)
        assert redact_secrets(once) == once, text


def test_cues_are_found_wherever_they_are():
    words = ["key", "token", "pass", "auth", "secret", ":5432:"]
    finder = CueFinder(words)
    chance = random.Random(1)
    for _ in range(300):
        text = "".join(chance.choices([*words, "k", "to", "pa", "e", " "], k=12))
        expected = [
            (word, start) for word in words for start in range(len(text)) if text.startswith(word, start)
        ]
        assert sorted(finder.find(text)) == sorted(expected)


def test_the_version_is_the_same_in_every_process():
    """Or every refresh would redact the whole archive again."""
    program = "from byheart.privacy import redaction; print(redaction.version())"
    printed = subprocess.run(
        [sys.executable, "-c", program], env={}, capture_output=True, text=True, check=True
    )
    assert printed.stdout.strip() == redaction.version()
