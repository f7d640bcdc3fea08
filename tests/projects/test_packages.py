"""A monorepo's packages."""

import json

import pytest


@pytest.fixture
def monorepo(world):
    folder = world.project("code/harbourline", readme="All of the harbour's software.", git=True)
    for name in ("berthplanner", "feebook", "pilotrota"):
        package = {
            "name": f"@harbourline/{name}",
            "description": f"The service called {name}, for the office.",
        }
        world.write(folder / f"services/{name}/package.json", json.dumps(package))
    berths = world.claude(folder / "services/berthplanner", days_ago=2)
    berths.turn("Add draught limits to berths", "Half done.")
    fees = world.codex(folder).user("Round the mooring fees").edit(folder / "services/feebook/index.js")
    fees.assistant("They are rounded.")
    world.ingest()
    return folder


def test_they_are_no_projects(world, monorepo):
    assert world.names() == ["harbourline"]


def test_each_is_known_by_name_with_its_own_work(world, monorepo):
    said = world.ask("What is berthplanner?")
    assert "## berthplanner (package of harbourline" in said
    assert "draught" in said and "mooring" not in said
    assert "mooring" in world.ask("What is feebook?")
    assert "for the office" in world.ask("What is pilotrota?")
    assert "mooring" not in world.run("handoff", "berthplanner").stdout


def test_a_conversation_that_starts_in_one_hears_of_its_work(world, monorepo):
    start = world.run("context", "--cwd", monorepo / "services/berthplanner").stdout
    assert "## harbourline" in start
    assert "draught" in start and "mooring" not in start
    assert "mooring" in world.run("context", "--cwd", monorepo).stdout


@pytest.mark.parametrize("glob", ["~/code/harbourline", "~/code/harbourline/services/berthplanner"])
def test_a_private_one_is_not_known(world, monorepo, glob):
    world.config(f'private = ["{glob}"]')
    world.ingest()
    assert "berthplanner" not in world.ask("What is berthplanner?")


def test_a_fact_about_one_goes_to_its_project_and_it_cannot_be_forgotten_alone(world, monorepo):
    world.run("remember", "Fees are in euros.", "--about", "feebook")
    assert "euros" in world.card("harbourline")
    assert "package of harbourline" in world.run("forget", "feebook", "--yes", status=1).stderr


def test_one_subfolder_with_a_package_file_makes_no_monorepo(world):
    folder = world.project("code/ferry", git=True)
    world.write(folder / "fareviewer/package.json", "{}")
    world.claude(folder / "fareviewer").turn()
    world.ingest()
    assert world.ask("What is fareviewer?") == ""


def test_a_forgotten_name_does_not_come_back_as_one(world, monorepo):
    world.run("forget", "--text", "pilotrota", "--yes")
    world.ingest()
    assert not [
        path for path in world.store.rglob("*") if path.is_file() and b"pilotrota" in path.read_bytes()
    ]


def test_one_that_is_named_after_a_private_project_has_no_card(world, monorepo):
    world.write(monorepo / "services/nightjar-sdk/package.json", "{}")
    world.note("nightjar", "---\nvisibility: private\n---\n")
    world.ingest()
    assert "nightjar" not in world.ask("What is nightjar-sdk?")
