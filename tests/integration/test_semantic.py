"""Search by meaning, with the real model."""

import re
import subprocess

import pytest

from byheart import Memory
from byheart.search.meaning import model, vectors
from tests.support.real_agents import UNSHARE
from tests.support.world import BYHEART, OUTER_ENVIRONMENT, wait_for

pytestmark = pytest.mark.integration
NETWORK = {
    name: value
    for name, value in OUTER_ENVIRONMENT.items()
    if re.search(r"(?i)^HF_HUB_|_proxy$|SSL_CERT|CA_BUNDLE", name)
}
ANSWER = "Customers were billed twice for one purchase."


def test_from_the_download_to_a_hit_in_other_words(world, monkeypatch):
    ledger = world.project("code/ledger-sync")
    for days, text in enumerate(
        [ANSWER, *(f"The logo number {number} is now purple." for number in range(70))]
    ):
        world.codex(ledger, days_ago=days).user(text)
    world.config('private = ["~/personal"]')
    world.codex(world.project("personal/bank"), days_ago=99).user("My card was charged twice.")
    world.ingest()
    assert Memory().search("duplicate charges") == []

    fetched = subprocess.run(
        [BYHEART, "semantic", "install"], env=world.env | NETWORK, capture_output=True, text=True, check=False
    )
    if "can't be fetched" in fetched.stderr:
        pytest.skip(f"can't fetch the model: {fetched.stderr}")
    assert fetched.returncode == 0, fetched.stderr
    wait_for(lambda: world.json("semantic", "status")["encoded"] == 72, "the background to encode")
    offline = subprocess.run(
        [*UNSHARE, BYHEART, "search", "duplicate charges"],
        env=world.env,
        capture_output=True,
        text=True,
        check=True,
    )
    assert ANSWER in offline.stdout and "card" not in offline.stdout and "logo" not in offline.stdout

    # From a folder; stopped after one batch, it has the newest, and goes on from there.
    model.install(world.locations, str((world.store / "model").rename(world.home / "my model")))
    with pytest.raises(ZeroDivisionError):
        vectors.build(world.locations, lambda *_: 1 / 0)
    assert (vectors.progress(world.locations), Memory().search("duplicate charges")[0].text) == (
        (32, 72),
        ANSWER,
    )
    assert "72 of 72" in world.run("semantic", "build").stdout

    world.write("broken/model.onnx", "junk").with_name("tokenizer.json").write_text("{}")
    assert "doesn't work" in world.run("semantic", "install", "--model", "broken", status=1).stderr
    assert world.json("semantic", "status")["encoded"] == 72
    monkeypatch.setattr(model, "is_available", lambda: False)
    assert Memory().search("billed")[0].text == ANSWER
    assert "words alone" in world.run("semantic", "remove").stdout
    assert world.errors() == ""
