import os
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from byheart import deadlines, log
from byheart.privacy import forgotten, redaction
from byheart.privacy.forgotten import Forgotten
from byheart.privacy.secrets import tokens
from tests.support.library import in_process, shelve
from tests.support.rules import Repo


@pytest.fixture
def owner(world):
    return Repo(world, "", new=False)


def holding(world, *words):
    """The files of ours whose name or raw bytes have one of the words."""
    pattern = re.compile("|".join(words).encode(), re.IGNORECASE)
    paths = [
        *world.store.rglob("*"),
        *(each for each in world.home.glob("agent-library/**/*") if "foreign" not in each.name),
    ]
    return [
        (path.name, found[0])
        for path in paths
        if path.is_file()
        and (found := pattern.search(bytes(path.relative_to(world.home)) + path.read_bytes()))
    ]


def assert_stays_gone(world, owner, *words):
    assert holding(world, *words) == []
    for path in world.home.glob(".c*/**/*.jsonl"):
        path.write_bytes(b"\n" + path.read_bytes())  # so that it is read again from the start
    world.ingest()
    assert holding(world, *words) == []
    shutil.rmtree(world.store / "cache")
    os.unlink(world.store / "archive.db")
    owner.run("export")
    assert holding(world, *words) == []


def test_a_phrase_leaves_every_byte(world, owner):
    folder = world.project("code/ledger-sync", readme="Made for Zanzibar Quokka.", git=True)
    world.commit(folder, "Bill zanzibar quokka")
    talk = (
        world.claude(folder)
        .title("ZANZIBAR QUOKKA")
        .user("Invoice Zanzibar\n  **Quokka** today " + "filler " * 3000)
    )
    talk.command("grep -r zanzibar quokka", "zanzibar quokkas").assistant(
        "We decided to drop Zanzibar Quokka. The rest stays."
    )
    world.write(talk.path.parent / "memory/MEMORY.md", "Zanzibar Quokka pays late.")
    world.note("zanzibar-quokka", "---\naliases: [Zanzibar Quokka]\n---\nA customer.")
    shelve(world, "foreign", [{"name": "osprey", "summary": "For Zanzibar Quokka."}])
    owner.run("export")
    owner.run("remember", "Zanzibar Quokka is gone.", "--about", "ledger-sync")
    with in_process(world) as server:
        for _ in range(2):
            server.commit(
                mode="replace",
                notes=[{"date": "2026-01-01", "text": "é " * 50 + "Zanzibar Quokka"}],
                entities=[{"name": "x1", "summary": "Zanzibar Quokka", "visibility": "private"}],
            )
    assert world.ask("What is Zanzibar Quokka?")
    world.run("backup", "old.zip")
    preview = owner.run("forget", "--text", "Zanzibar Quokka")
    assert all(
        each in preview
        for each in ("3 messages", "agents' own files", "earlier backups", "git history", "add --yes")
    )
    assert "archive.db" in dict(holding(world, "quokka"))
    world.run("forget", "--text", "zanzibar quokka", "--yes")
    assert_stays_gone(world, owner, "zanzibar", "quokka")
    assert "We decided to drop (forgotten). The rest stays." in world.card("ledger-sync")
    owner.run("restore", "old.zip", "--yes")
    assert holding(world, "zanzibar", "quokka") == []


def test_a_conversation_goes_with_its_sub_agents_and_copies(world, owner):
    folder = world.project("code/app")
    talk = world.codex(folder).turn("Plan the xylophone", "The marimba is planned.")
    world.codex(folder, forked_from_id=talk.id).turn("Plan the xylophone", "Other.")
    kept = world.claude(folder).turn("Keep this", "Kept.")
    owner.run("export")
    assert len(owner.json("forget", "--session", talk.id[:8], "--yes")["conversations"]) == 2
    talk.turn("More xylophone")
    kept.turn("And this", "Too.")
    assert_stays_gone(world, owner, "xylophone", "marimba", talk.id)
    assert [text for _, text in world.messages()] == ["Keep this", "Kept.", "And this", "Too."]
    owner.run("forget", "--session", talk.id, "--lift")
    world.ingest()
    assert owner.json("search", "marimba")


def test_a_project_goes_and_its_neighbours_stay(world, owner):
    folder = world.project(
        "code/nightjar", readme="Tracks bioluminescence.", remote="git@example.com:a/nightjar.git"
    )
    talk = world.claude(folder).turn("Count the plankton", "Counted.")
    world.write(talk.path.parent / "memory/MEMORY.md", "The plankton is green.")
    world.codex(world.project("code/nightjar-docs")).turn("Describe nightjar", "Described.")
    shelve(world, "foreign", [{"name": "Nightjar", "summary": "Tracks plankton."}])
    owner.run("export")
    owner.run("remember", "Plankton first.", "--about", "nightjar")
    owner.run("edit", "nightjar", "--alias", "glowworm")
    owner.run("forget", "nightjar", "--yes")
    world.claude(world.project("elsewhere/clone", remote="https://example.com/a/nightjar")).turn(
        "More plankton"
    )
    assert_stays_gone(
        world, owner, "plankton", "bioluminescence", "glowworm", "nightjar(?![-\\w])(?<=[/-]nightjar)"
    )
    assert world.names() == ["nightjar-docs"] and world.messages()[0] == ("user", "Describe (forgotten)")


def test_an_ordinary_name_stays_a_word_and_its_namesake_stays(world, owner):
    for shelf in "ab":
        world.claude(world.project(f"{shelf}/api", git=True, readme=shelf)).turn(f"Fix the api of {shelf}")
    owner.run("forget", "~/a/api", "--yes")
    assert (world.names(), world.messages()[0]) == (["api"], ("user", "Fix the api of b"))


def test_forgetting_a_word_of_a_private_path_uncovers_nothing(world, owner):
    world.config('private = ["~/clients/globex"]')
    world.claude(world.project("clients/globex/app")).turn("Hide the takeover")
    assert "config.toml, which names it" in owner.run("forget", "--text", "globex", "--yes")
    assert (world.names(), owner.json("search", "takeover")) == ([], [])


@given(
    st.text("abİΣς \n*.漢", max_size=30),
    st.text("abc漢Σ. ", min_size=4, max_size=9).map(str.strip),
    st.text("ab \n", max_size=30),
)
def test_a_phrase_is_found_wherever_it_stands(before, phrase, after):
    if len(forgotten.plainly(phrase)) >= 4:
        gone = Forgotten([Forgotten().tombstone(forgotten.TEXT, phrase, "")])
        scrubbed = gone.scrub(before + phrase.upper().replace(" ", " \n ") + after)
        assert forgotten.MARK in scrubbed and forgotten.plainly(phrase) not in forgotten.plainly(scrubbed)


def test_retention_bounds_the_archive_and_keeps_a_resumed_conversation_private(world, owner):
    world.claude(world.project("code/app"), days_ago=5).turn("Recent work")
    old = world.codex(world.project("personal/diary"), days_ago=100).turn("The xylophone")
    world.ingest()
    world.config('retention_days = 90\nprivate = ["~/personal"]')
    world.ingest()
    assert holding(world, "xylophon") == [] and owner.json("search", "recent")
    old.time = world.claude(world.home).time
    old.turn("The marimba")
    world.ingest()
    assert not owner.json("search", "marimba") and owner.json("search", "marimba", "--access", "private")


def test_better_patterns_are_applied_to_what_is_stored(world, owner, monkeypatch):
    secret = "zq_" + "a1B2" * 6
    world.claude(world.project("code/app", readme=f"Uses {secret} daily.")).turn(f"Use {secret}")
    owner.run("export")
    assert holding(world, secret)
    monkeypatch.setattr(tokens, "_TOKEN", tokens._TOKEN + r"|zq_\w{20,}")
    redaction._redact_short.cache_clear()
    assert world.messages()[0] == ("user", "Use [redacted]") and holding(world, secret[3:]) == []
    redaction._redact_short.cache_clear()


def test_a_notes_settings_outlast_a_forgotten_word(world, owner):
    world.note("diary", "---\nvisibility: private\n---\nOf poor visibility.")
    world.note("will", "---\ntags: [legal]\n---\nA legal matter.")
    owner.run("remember", "On Heroku.", "--about", "osprey", "--date", "2026-01-01")
    owner.run("remember", "On Fly.", "--replaces", "heroku")
    for word in ("visibility", "legal", "2026"):
        owner.run("forget", "--text", word, "--yes")
    assert (
        world.names() == ["osprey"]
        and "Heroku" not in world.card("osprey")
        and "poor (forgotten)" in world.card("diary", access="private")
    )


def test_other_spellings_older_notes_and_linked_folders(world, owner):
    world.claude(world.project("code/nightjar-app")).turn()
    world.codex(world.project("code/ledger")).turn("Port NightjarApp, nightjar_app-eta and Mu\u0308ller")
    world.project(".byheart/notes").joinpath("vault").symlink_to(
        world.write("vault/p.md", "---\nname: Plover\n---\nA xylophone.").parent
    )
    world.ingest()
    owner.run("edit", "nightjar-app", "--summary", "A marimba.")
    owner.run("backup", "b.zip")
    owner.run("edit", "nightjar-app", "--rename", "Kestrel")
    for arguments in (["nightjar-app"], ["Plover"], ["--text", "Müller"]):
        owner.run("forget", *arguments, "--yes")
    assert not (world.home / "vault/p.md").exists()
    owner.run("restore", "b.zip", "--yes")
    assert (world.names(), holding(world, "nightjar", "marimba", "xylophone", "\u0308ller")) == (
        ["ledger"],
        [],
    )
    owner.run("forget", "nightjar-app", "--lift")
    assert world.names() == ["ledger", "nightjar-app"]


def test_one_fact_is_forgotten_by_its_id(world, owner):
    world.claude(world.project("acmecorp/tidepool")).turn()
    world.ingest()
    owner.run("forget", owner.json("remember", "A slip.", "--about", "tidepool")["id"], "--yes")
    assert "Fact" not in world.card("tidepool")


def test_projects_outlast_a_forgotten_word_of_their_path(world, owner):
    folder = world.project("acmecorp/ledger-sync")
    world.claude(folder).turn()
    world.claude(world.project("acmecorp/tidepool")).turn()
    world.ingest()
    assert "whose folder will then be unknown" in owner.run("forget", "--text", "acmecorp", "--yes")
    world.claude(folder).turn()
    assert world.names() == ["ledger-sync", "tidepool"]


def test_a_forgotten_phrase_comes_back_by_no_route(world, owner):
    world.claude(world.project("code/app")).turn()
    world.ingest()
    owner.run("forget", "--text", "zanzibarq", "--yes")
    folder = world.project(
        "code/ledger-sync",
        readme="# zanzibarq\n\nMade for zanzibarq today.",
        remote="git@example.com:zanzibarq/l.git",
    )
    world.git(folder, "switch", "-c", "for-zanzibarq")
    world.commit(folder, "Bill zanzibarq")
    conversation = (
        world.claude(folder, branch="zanzibarq").title("zanzibarq").turn("Bill zanzibarq", "zanzibarq")
    )
    conversation.command("grep zanzibarq", "zanzibarq").edit(folder / "zanzibarq.py")
    world.write(conversation.path.parent / "memory/MEMORY.md", "zanzibarq pays late.")
    shelve(world, "foreign", [{"name": "osprey", "summary": "For zanzibarq.", "aliases": ["zanzibarq bot"]}])
    world.write("brain/PROJECTS/tern/OVERVIEW.md", "---\ntags: [zanzibarq]\n---\nBuilt for zanzibarq.")
    world.write("brain/LOG/2026-01-02.md", "tern went to zanzibarq.")
    owner.run("ingest", "--overlay", world.home / "brain")
    owner.run("edit", "ledger-sync", "--summary", "Still for zanzibarq")
    with in_process(world) as server:
        server.commit(agent_type="other", entities=[{"name": "heron", "summary": "Sold to zanzibarq."}])
    log.failure(world.locations, "refresh", "can't read zanzibarq")
    owner.run("export")
    assert {"ledger-sync", "osprey", "tern", "heron"} <= set(world.names())
    assert holding(world, "zanzibarq") == []


def test_what_was_forgotten_cannot_be_remembered_again(world, owner):
    world.claude(world.project("code/nightjar")).turn("Bill Zanzibar Quokka")
    world.ingest()
    owner.run("forget", "--text", "Zanzibar Quokka", "--yes")
    owner.run("forget", "nightjar", "--yes")
    for arguments in (["Zanzibar Quokka pays late."], ["It is back.", "--about", "NightJar"]):
        owner.run("remember", *arguments, status=1)
        assert "--lift" in owner.said
    assert holding(world, "quokka", "nightjar") == []


def test_a_file_that_a_killed_writer_left_goes_too(world, owner):
    world.claude(world.project("code/app")).turn("Tune the xylophone")
    world.ingest()
    dying = "import os, sys; from byheart.files import write_atomic; os.replace = lambda *_: os._exit(0); write_atomic(*sys.argv[1:])"
    subprocess.run([sys.executable, "-c", dying, world.note("app", "Mine."), "A xylophone."], check=True)
    assert any(name.endswith(".tmp") for name, _ in holding(world, "xylophone"))
    owner.run("forget", "--text", "xylophone", "--yes")
    assert holding(world, "xylophone") == []


def test_forgetting_says_so_while_a_reader_keeps_the_text_on_disk(world, owner, monkeypatch):
    world.claude(world.project("code/app")).turn("Tune the xylophone")
    world.ingest()
    monkeypatch.setattr(deadlines, "ARCHIVE", 0.01)
    with closing(sqlite3.connect(world.locations.archive)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM message").fetchall()
        owner.run("forget", "--text", "xylophone", "--yes", status=1)
    world.ingest()
    assert holding(world, "xylophone") == []
