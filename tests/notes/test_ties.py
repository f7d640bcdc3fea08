"""A fact stays with its entity, and no more visible, through every change of names."""

import random
import shutil
import string

import pytest

from tests.support.library import shelve

OLD, NEW = "Coldharbour Ltd", "Frostline Group"


def fact(world, about, more=""):
    """As the first release wrote one."""
    text = f"---\nabout: {about}\n{more}date: 2026-01-05\n---\nBuys fridges in bulk.\n"
    return world.note("facts/2026-01-05-19b8d2c4a10", text)


def private_note(world, name=OLD, file="coldharbour-ltd"):
    return world.note(file, f"---\nname: {name}\nvisibility: private\n---\nA cold store.\n")


@pytest.fixture
def customer(world):
    fact(world, OLD, "type: customer\n")
    note = private_note(world)
    world.ingest()
    return note


def bearers(world):
    """The names of the cards that have the fact, of those that the owner sees."""
    world.ingest()
    return [card.name for card in world.view(access="private").all_cards() if card.details.facts]


def assert_hidden(world):
    world.ingest()
    assert not [card.name for card in world.view().all_cards() if "fridges" in card.text]
    assert world.json("search", "fridges") == []
    assert world.json("search", "fridges", "--access", "private")


def test_a_rename_takes_the_facts_along_in_their_files(world, customer):
    world.run("edit", OLD, "--rename", NEW)
    world.run("edit", NEW, "--drop-alias", OLD)
    world.note("other", f"---\nname: {OLD}\n---\nAnother firm.")
    (world.store / "ties.json").unlink()
    assert bearers(world) == [NEW]
    assert_hidden(world)


@pytest.mark.parametrize("file", ["coldharbour-ltd", "frostline"])
def test_a_rename_by_hand_while_a_new_entity_takes_the_name(world, customer, file):
    customer.unlink()
    private_note(world, NEW, file)
    world.note("other" if customer.exists() else customer.stem, f"---\nname: {OLD}\n---\nAnother firm.")
    assert bearers(world) == [NEW]
    assert_hidden(world)
    world.run("forget", OLD, "--yes")
    assert bearers(world) == [NEW]


def test_a_fact_that_the_first_release_lost_is_found_by_the_notes_file(world):
    fact(world, OLD)
    private_note(world, NEW)
    assert bearers(world) == [NEW]
    assert_hidden(world)


def test_a_fact_whose_private_entity_is_gone_stays_private_until_the_owner_says(world, customer):
    customer.unlink()
    assert_hidden(world)
    (problem,) = world.ingest().problems
    assert "can't be found" in problem.reason
    world.run("edit", OLD, "--visibility", "team")
    assert "fridges" in world.card(OLD) and world.ingest().problems == []


def test_a_new_entity_in_the_same_file_does_not_inherit_it(world, customer):
    customer.unlink()
    world.ingest()
    customer.write_text(f"---\nname: {OLD}\n---\nA cold store.\n")
    assert_hidden(world)
    fact(world, OLD, "visibility: team\n")
    assert "fridges" in world.card(OLD)


def test_a_note_given_over_to_something_else_does_not_uncover_it(world, customer):
    customer.write_text("---\nname: Osprey\n---\nA bird.\n")
    assert_hidden(world)


def test_a_slip_in_the_facts_own_file_does_not_uncover_it(world, customer):
    fact(world, "Coldharbor Ltd")
    assert_hidden(world)


def test_opening_the_entity_by_hand_opens_its_facts(world, customer):
    customer.write_text(customer.read_text().replace("private", "team"))
    assert "fridges" in world.card(OLD)


def test_a_merge_and_its_undoing(world, customer):
    whole = world.note("osprey", f"---\nname: Osprey\nmerges: [{OLD}]\n---\n")
    world.ingest()
    world.run("edit", "Osprey", "--rename", "Kestrel")
    assert bearers(world) == ["Kestrel"]
    assert_hidden(world)
    whole.unlink()
    assert bearers(world) == [OLD]


def test_other_notes_on_it_stay_private_too(world):
    world.note("a", f"---\nname: {OLD}\nvisibility: private\n---\n")
    world.note("b", f"# {OLD}\n\nBuys fridges in bulk.")
    world.ingest()
    world.run("edit", OLD, "--rename", NEW)
    world.run("edit", NEW, "--drop-alias", OLD)
    assert_hidden(world)


@pytest.mark.parametrize("path", ["", "path: ~/code/coldstore\n"])
@pytest.mark.parametrize("successor", ["work/coldstore", "code/coldstore"])
def test_a_project_keeps_its_facts_when_it_moves_and_another_takes_its_name(world, path, successor):
    folder = world.project("code/coldstore", readme="Keeps things cold.", git=True)
    world.claude(folder).turn()
    private_note(world, "coldstore")
    fact(world, "coldstore", path)
    world.ingest()
    moved = folder.rename(folder.with_name("icehouse"))
    world.claude(moved).turn()
    world.ingest()
    other = world.project(successor, readme="Another.")
    world.git(other, "init")
    world.commit(other, "Begin another history")
    world.claude(other).turn()
    world.ingest()
    (bearer,) = [card for card in world.view(access="private").all_cards() if card.details.facts]
    assert (bearer.details.path, bearer.level) == (str(moved), "private")


def test_a_project_that_a_note_renames_by_hand_stays_private(world):
    world.claude(world.project("code/coldstore")).turn()
    fact(world, "coldstore")
    private_note(world, "coldstore")
    world.ingest()
    private_note(world, NEW)
    assert (bearers(world), world.names()) == ([NEW], [])


@pytest.mark.parametrize("setting", ['private = ["~/code"]', '[isolate]\nclient = ["~/code"]'])
def test_the_settings_for_its_folder_hold_when_the_project_is_no_longer_known(world, setting):
    world.config(setting)
    fact(world, "coldstore", "path: ~/code/coldstore\n")
    assert_hidden(world)


def test_a_restore_does_not_uncover_it_under_its_old_name(world):
    fact(world, OLD, "type: customer\n")
    world.ingest()
    world.run("backup", "old.zip")
    world.run("edit", OLD, "--rename", NEW, "--visibility", "private")
    world.run("edit", NEW, "--drop-alias", OLD)
    world.run("restore", "old.zip", "--yes")
    assert_hidden(world)


def test_the_ties_outlast_the_archive_and_a_damaged_list_is_reported(world, customer):
    private_note(world, NEW)
    shutil.rmtree(world.store / "cache")
    (world.store / "archive.db").unlink()
    assert bearers(world) == [NEW]
    (world.store / "ties.json").write_text("{")
    assert "damaged" in world.ingest().problems[0].reason
    assert bearers(world) == [NEW] and world.ingest().problems == []


def test_facts_under_a_former_name_stay_private_when_the_ties_are_damaged(world):
    note = private_note(world, file="client")
    first = fact(world, OLD)
    shutil.copy(first, first.with_stem("2026-01-06-2"))
    world.ingest()
    private_note(world, NEW, note.stem)
    (world.store / "ties.json").write_text("{")
    for _ in range(2):
        assert_hidden(world)
    assert "can't be found" in world.ingest().problems[0].reason


def test_a_fact_keeps_its_entity_when_its_own_file_is_renamed(world, customer):
    private_note(world, NEW)
    world.ingest()
    (file,) = (world.store / "notes/facts").iterdir()
    file.rename(world.store / "notes/fridges.md")
    assert bearers(world) == [NEW]
    assert_hidden(world)


def test_dropping_an_alias_puts_the_name_in_the_facts_files(world):
    world.note("client", f"---\nname: {NEW}\naliases: [{OLD}]\ntags: [nda]\n---\n")
    file = fact(world, OLD)
    world.ingest()
    assert f"{OLD} is no longer masked" in world.run("edit", NEW, "--drop-alias", OLD).stderr
    assert NEW in file.read_text() and OLD not in file.read_text()


def test_a_fact_about_a_manifests_private_entity_is_private(world):
    shelve(world, "clyde", [{"name": OLD, "summary": "A cold store.", "visibility": "private"}])
    world.ingest()
    world.run("remember", "Buys fridges in bulk.", "--about", OLD)
    assert_hidden(world)
    assert "fridges" in world.card(OLD, access="private")


class Owner:
    """Changes names at random around one private entity, which is ``self.name`` and has ``self.note``."""

    def __init__(self, world, seed):
        self.world = world
        self.random = random.Random(seed)
        self.fresh = (f"Firm{letter}zq" for letter in string.ascii_lowercase)
        self.name = OLD
        self.former = []
        if seed % 2:
            self.name = "coldstore"
            world.claude(world.project("code/coldstore")).turn()
        world.ingest()
        world.run("remember", "Buys fridges in bulk.", "--about", self.name)
        world.run("edit", self.name, "--visibility", "private")
        (self.note,) = (world.store / "notes").glob("*.md")

    def rename(self):
        earlier = self._new_name()
        self.world.run("edit", earlier, "--rename", self.name)

    def rename_and_drop_the_alias(self):
        self.rename()
        self.world.run("edit", self.name, "--drop-alias", self.former[-1], status=None)

    def rename_by_hand(self):
        self._new_name()
        lines = self.note.read_text().splitlines()
        kept = [line for line in lines[1:] if not line.startswith(("name:", "title:", "aliases:"))]
        self.note.write_text("\n".join(["---", f"name: {self.name}", *kept, ""]))

    def move_the_note(self):
        self.note = self.note.rename(self.note.with_stem(next(self.fresh)))

    def rename_by_hand_and_move_the_note(self):
        self.rename_by_hand()
        self.move_the_note()

    def take_in_another(self):
        other = next(self.fresh)
        self.world.run("remember", "Sells ice.", "--about", other)
        self.world.run("edit", self.name, "--merge", other)

    def reuse_a_former_name(self):
        if self.former:
            self.world.note(next(self.fresh), f"---\nname: {self.random.choice(self.former)}\n---\nAnother.")

    def _new_name(self):
        self.former.append(self.name)
        self.name = next(self.fresh)
        return self.former[-1]


@pytest.mark.parametrize("seed", range(6))
def test_no_series_of_changes_uncovers_a_private_fact(world, seed):
    owner = Owner(world, seed)
    changes = [name for name in vars(Owner) if not name.startswith("_")]
    for change in owner.random.choices(changes, k=5):
        print(change)
        getattr(owner, change)()
        assert_hidden(world)
