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
    assert '"Add a graph of waiting times" (the user\'s first request' in world.card("tide")
    world.codex(folder).turn(
        "Explain this code to me", "Sure. **Tide** is a dashboard for connection pools. It has graphs."
    )
    assert '"Tide is a dashboard for connection pools." (Codex said, ' in world.card("tide")
    world.write(folder / "package.json", '{"description": "Pool dashboard."}')
    assert '"Pool dashboard." (package.json)' in world.card("tide")
    world.write(folder / "README.md", "Watches all the pools.")
    assert '"Watches all the pools." (README.md)' in world.card("tide")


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
