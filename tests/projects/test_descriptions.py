import shlex

import pytest

from byheart.projects.metadata import from_package, from_readme


@pytest.mark.parametrize(
    ("readme", "name", "summary"),
    [
        (
            "# app-x\n\n[![CI](a.svg)](b) ![x](y)\n\nSyncs **two** [ledgers](u)\nat night.",
            "app-x",
            "Syncs two ledgers at night.",
        ),
        (
            '<h1 align="center">Tide</h1>\n<p align="center"><img src="x"></p>\n\n<p>Watches all the pools.</p>',
            "Tide",
            "Watches all the pools.",
        ),
        (
            "Tide\n====\n\n.. image:: x\n   :target: y\n\nWatches all the pools.",
            "Tide",
            "Watches all the pools.",
        ),
        (
            "# ✦ Tide — Pool graphs\n\n> For Postgres and friends.",
            "Tide",
            "Pool graphs. For Postgres and friends.",
        ),
        (
            "# Tide\n\n## Install\n\nRun the installer first.\n\n## About\n\nWatches all the pools.",
            "Tide",
            "Watches all the pools.",
        ),
        (
            "# Tide\n<!-- a\nlong comment here -->\n```\nmake all of it\n```\n[Docs](a) · [Chat with us](b)",
            "Tide",
            "",
        ),
        ("# 星図\n\n星図を描画するツールです。", "星図", "星図を描画するツールです。"),
        ("# Getting Started with Create React App\n\nThis project was bootstrapped with CRA.", "", ""),
        (
            "# NOTE\n\nMain is often red.\n\n# Tide\n\nWatches all the pools.",
            "Tide",
            "Watches all the pools.",
        ),
        (
            "# Tide\n\n**Warning:** it eats data. Really.\n\nWatches all the pools.",
            "Tide",
            "Watches all the pools.",
        ),
        (
            "# Tide\n\nThis is a hobby, and not affiliated with the port.\n\nWatches pools.",
            "Tide",
            "Watches pools.",
        ),
        ("# Tide\n\nThis project is under active development.\n\nPool graphs", "Tide", "Pool graphs"),
        (
            "# Tide\n\nWatches all the pools. Please do not use it for production!",
            "Tide",
            "Watches all the pools.",
        ),
        (
            "# Tide\n\nAn unofficial pool dashboard for Postgres, not endorsed by anyone.",
            "Tide",
            "An unofficial pool dashboard for Postgres.",
        ),
        ("# Tide\n\nJoin our Discord!\n\nBuild status\n\nIf you like it, star it.", "Tide", ""),
        ("# Tide\n\nStatus page for pools.", "Tide", "Status page for pools."),
        (
            "# Tide\n\nNever guess again.\n\nTide graphs your pools.",
            "Tide",
            "Never guess again. Tide graphs your pools.",
        ),
        (
            "# npm\n\nSource: https://example.com/npm\n\nnpm is a manager of packages.",
            "npm",
            "npm is a manager of packages.",
        ),
        (
            "Made in Cornwall, with love.\n\n# Tide\n\nWatches all the pools.",
            "Tide",
            "Watches all the pools.",
        ),
        ("# Tide\n\nWatches all the pools.\n\n## Getting started", "Tide", "Watches all the pools."),
        ("# Tide\n\nThis repository is a read-only mirror.\n\nWatches pools.", "Tide", "Watches pools."),
        ("# Tide\n\nCome to the summer party!\n\nWatches all the pools.", "Tide", "Watches all the pools."),
        ("# README\n\nWatches all the pools.", "", "Watches all the pools."),
    ],
)
def test_readmes(readme, name, summary):
    assert from_readme(readme) == (name, summary)


@pytest.mark.parametrize(
    ("file", "text", "expected"),
    [
        ("pyproject.toml", '[project]\nname = "tide"\ndescription = "Pools."', ("tide", "Pools.")),
        (
            "pyproject.toml",
            '[tool.poetry]\nname = "tide"\ndescription = "Add your description here"',
            ("tide", ""),
        ),
        ("Cargo.toml", '[package]\nname = "tide"\ndescription.workspace = true', ("tide", "")),
        ("go.mod", "module example.com/me/tide/v2\n\ngo 1.22", ("tide", "")),
        ("setup.py", 'setup(\n    name="tide",\n    description="Pools.",\n)', ("tide", "Pools.")),
        ("pom.xml", "<parent><artifactId>p</artifactId></parent><artifactId>tide</artifactId>", ("tide", "")),
        ("package.json", "[1]", ("", "")),
        ("package.json", "{broken", ("", "")),
    ],
)
def test_package_metadata(file, text, expected):
    assert from_package(file, text) == expected


def test_identity_falls_back_from_readme_to_package_to_conversations(world):
    folder = world.project("code/tide")
    world.claude(folder, days_ago=2).turn("Add a graph of waiting times", "Added.")
    assert "What:" not in world.card("tide")
    world.write(folder / "graphs/waiting.py", "")
    assert '"Written in Python. Main parts: graphs/." (going by its files\' names)' in world.card("tide")
    world.codex(folder).turn(
        "Explain this code to me", "Sure. **Tide** is a dashboard for connection pools. It has graphs."
    )
    assert '"Tide is a dashboard for connection pools." (Codex said, ' in world.card("tide")
    world.write(folder / "package.json", '{"description": "Pool dashboard."}')
    assert '"Pool dashboard." (package.json)' in world.card("tide")
    world.write(folder / "README.md", "Watches all the pools.")
    assert '"Watches all the pools." (README.md)' in world.card("tide")


def test_the_sources_are_weighed_against_each_other(world):
    folder = world.project("code/tide", readme="I wrote this one rainy weekend in Cornwall.")
    world.claude(folder).turn()
    world.write(folder / "AGENTS.md", "# Rules\n\nA skill is a set of instructions.\n\nUse tabs.")
    assert "Cornwall" in world.card("tide")
    world.write(folder / "CLAUDE.md", "# tide\n\ntide is a dashboard for connection pools.")
    assert '"tide is a dashboard for connection pools." (CLAUDE.md)' in world.card("tide")


def test_an_outline_names_no_hidden_folder(world):
    world.config('private = ["~/code/tide/zanzibar"]')
    folder = world.project("code/tide")
    world.write(folder / "zanzibar/a.go", "")
    world.write(folder / "pools/a.rs", "")
    world.claude(folder).turn()
    assert '"Written in Rust. Main parts: pools/."' in world.card("tide")


def test_eval_fails_weak_cards_and_its_commands_correct_them(world):
    readmes = {
        "tidewright": "Works out tide tables.",
        "buoywatch": "Here be dragons, so mind yourself.",
        "ledger-sync": None,
    }
    for name, readme in readmes.items():
        world.claude(world.project(f"code/{name}", readme=readme)).turn()
    world.ingest()
    report = world.json("eval", "--live")["live"]
    assert report["by_shape"]["identity"] == {"passed": 3, "of": 9}
    assert (
        'byheart edit --summary "WHAT IT IS" buoywatch'
        in world.run("eval", "--live", "--min-shape", "100%", status=1).stdout
    )
    assert sorted(card["name"] for card in report["doubtful"]) == ["buoywatch", "ledger-sync"]
    for card in report["doubtful"]:
        world.run(*shlex.split(card["command"])[1:])
    assert world.json("eval", "--live", "--min-shape", "100%")["live"]["doubtful"] == []


def test_a_retracted_claim_gives_way_to_the_last_word(world):
    talk = world.claude(world.project("code/tide")).turn(
        "Look at the storage layer", "tide is a wrapper around a MongoDB store."
    )
    talk.turn("Are you sure about that?", "I was wrong: tide is a wrapper around a Postgres store.")
    card = world.card("tide")
    assert "MongoDB" not in card
    assert f"(Claude Code said, {talk.time.astimezone():%Y-%m-%d})" in card


def test_a_preamble_in_fifty_transcripts_teaches_nothing(world):
    folder = world.project("code/tide")
    for number in range(50):
        talk = world.codex(folder, paginated=bool(number % 2))
        talk.sent(
            "user",
            "# AGENTS.md instructions for x\n\n<INSTRUCTIONS>\ntide is a Zanzibar thing of some kind.\n</INSTRUCTIONS>",
        ).turn()
    assert world.names() == ["tide"]
    assert b"Zanzibar" not in world.stored_bytes()


def test_a_readme_that_links_out_of_its_project_is_not_followed(world):
    folder = world.project("code/tide")
    (folder / "README.md").symlink_to(world.write("diary.txt", "Nobody should be reading this."))
    world.claude(folder).turn()
    assert "Nobody" not in world.card("tide")
