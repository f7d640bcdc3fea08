"""The index's previous file becomes its next one, but never while somebody reads it."""

import os
from contextlib import closing

from byheart.index.reader import Index


def work(world, conversation, answer):
    conversation.turn("Rework the importer's retries", answer)
    world.ingest()
    return os.stat(world.locations.index).st_ino


def said_by(index):
    (card,) = index.view().all_cards()
    return card.text


def test_two_files_take_turns(world):
    conversation = world.claude(world.project("code/ledger-sync"))
    answers = [f"The importer now retries {times} times. " * times for times in (90, 2, 40, 3)]
    files = [work(world, conversation, answer) for answer in answers]
    assert files[:2] == files[2:] and files[0] != files[1]
    with closing(Index.open(world.locations)) as index:
        assert "retries 3 times" in said_by(index)
        assert index.db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_a_reader_keeps_the_version_that_it_opened(world):
    conversation = world.claude(world.project("code/ledger-sync"))
    work(world, conversation, "The importer now retries once.")
    with closing(Index.open(world.locations)) as index:
        for times in (2, 3, 4):
            work(world, conversation, f"The importer now retries {times} times.")
        assert "retries once" in said_by(index)
    assert "retries 4 times" in world.ask("What is ledger-sync?")


def test_a_file_that_has_another_name_is_not_written_to(world):
    """A backup made of hard links is one, and so is the index itself after a kill between two renames."""
    conversation = world.claude(world.project("code/ledger-sync"))
    work(world, conversation, "The importer now retries once.")
    linked = world.folder / "linked"
    linked.hardlink_to(world.locations.index)
    before = linked.read_bytes()
    for times in (2, 3, 4):
        work(world, conversation, f"The importer now retries {times} times.")
    assert linked.read_bytes() == before


def test_a_damaged_spare_does_no_harm(world):
    conversation = world.claude(world.project("code/ledger-sync"))
    for times in (1, 2):
        work(world, conversation, f"The importer now retries {times} times.")
    (world.store / "cache/index.spare").write_bytes(b"rubbish" * 100_000)
    work(world, conversation, "The importer now retries 3 times.")
    assert "retries 3 times" in world.ask("What is ledger-sync?")
