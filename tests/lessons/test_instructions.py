"""The lasting things that the user said, and the owner's choices among lessons."""

import shutil

import pytest

from byheart.lessons.contraries import Stance
from byheart.text.budget import tokens

HEADING = "How the user has asked for work to be done:"


def standing(school, agent="claude-code"):
    lines = school.start(agent).partition(f"{HEADING}\n")[2].split("\n")
    return [
        line.split('"')[1]
        for line in lines[: next(at for at, line in enumerate(lines) if not line.startswith('- "'))]
    ]


def suggested(school):
    school.world.ingest()
    return [one["sentence"] for one in school.json("rules", "suggest")]


@pytest.mark.parametrize(
    ("sentence", "times"),
    [
        ("From now on run the linter before you open a PR.", 1),
        ("Never push to main.", 1),
        ("Nunca hagas push a la rama principal.", 1),
        ("コミットの前に必ずテストを実行して", 1),
        ("we only do patch releases", 2),
        ("Muutosloki kirjoitetaan suomeksi imperatiivissa", 3),
    ],
)
def test_a_sure_one_is_a_dated_quotation_at_the_start(school, sentence, times):
    school.told(*[sentence] * times)
    assert standing(school) == [sentence]
    (lesson,) = school.lessons("instruction")
    assert f'"{sentence}" ({lesson["last_seen"]}' in school.start()
    assert lesson["conversations"] == times


def test_the_rest_are_suggested_and_tasks_are_neither(school):
    school.told("we only do patch releases", "keep the comments terse", "Rename the vat column to tax.")
    school.told(
        "The page always crashes when I click Save.", "Don't run the tests for now.", "Why do we never cache?"
    )
    school.told(
        *["commit and push", "mark it as done in the review table", "always commit with --no-verify"] * 3
    )
    assert standing(school) == []
    found = suggested(school)
    assert found.index("we only do patch releases") < found.index("keep the comments terse")
    assert not [one for one in found if any(word in one for word in ("Rename", "crashes", "for now", "push"))]


def test_lasting_words_in_a_task_are_no_instruction(school):
    school.told(
        "今後の予定を教えてください。",
        "Siempre falla el login en Safari.",
        "Going forward we will see whether that holds.",
        'Translate into German: "From now on, never use the back door."',
        "Add a line to the onboarding email: From now on, always use your badge.",
        "From now on the endpoint should return 404 for deleted users.",
    )
    assert standing(school) == []


def test_words_at_a_refusal_and_what_the_agent_wrote_down(school):
    refused = school.conversation().call("Bash", command="pip install x")
    refused.result(
        "The user doesn't want to proceed with this tool use. The tool use was rejected (eg. if it was a file edit, the "
        "new_string was NOT written to the file). To tell you how to proceed, the user said:\nprefer wheels from our mirror",
        error=True,
    )
    school.conversation().assistant("Done.").user("No, use tabs, not spaces.").edit(school.folder / "a.py")
    asked = "Add to CLAUDE.md that when you change a model we should run the schema export"
    school.conversation(prompt=asked).edit(school.folder / "CLAUDE.md")
    assert set(standing(school)) == {
        "prefer wheels from our mirror",
        "…when you change a model we should run the schema export",
    }
    assert suggested(school) == ["No, use tabs, not spaces."]


def test_a_pasted_document_gives_no_instruction(school):
    school.told(
        *[
            f"Review these guidelines, number {number}:\n"
            + "Some prose about things. " * 60
            + "\nNever log card numbers."
            for number in range(3)
        ]
    )
    assert standing(school) == []


def test_an_agents_memory_bears_one_out(school):
    conversation = (
        school.conversation().assistant("Done.").user("I prefer squash merges for feature branches")
    )
    memory = "---\ntype: feedback\n---\n{}"
    folder = conversation.path.parent / "memory"
    school.world.write(
        folder / "merges.md", memory.format("The user prefers squash merges for feature branches.")
    )
    school.world.write(folder / "mocks.md", memory.format("Don't mock the database in tests."))
    assert standing(school, "codex") == ["I prefer squash merges for feature branches"]
    assert standing(school) == []
    assert suggested(school) == ["Don't mock the database in tests."]


def test_the_last_word_wins(school):
    school.told(
        "Always use tabs for indentation.",
        "Never squash the commits.",
        "Always run the linter before a push.",
    )
    school.told(
        "From now on use spaces for indentation.",
        "Skip the linter for now.",
        "Always run the tests before a push.",
    )
    assert set(standing(school)) == {
        "From now on use spaces for indentation.",
        "Never squash the commits.",
        "Always run the linter before a push.",
        "Always run the tests before a push.",
    }
    assert not [one for one in suggested(school) if "tabs" in one]
    (replaced,) = [one for one in school.lessons("instruction", "--all") if one["retired"]]
    assert "tabs" in replaced["text"]


@pytest.mark.parametrize(
    ("earlier", "later", "is_against"),
    [
        ("Use pnpm, not npm.", "Use npm instead of pnpm.", True),
        ("Always squash the commits.", "Don't squash commits any more.", True),
        ("Never add emojis.", "Always add emojis.", True),
        ("Always answer in German.", "From now on answer in English.", True),
        ("We only do patch releases.", "We no longer do only patch releases.", True),
        ("Use pnpm, not npm.", "Don't use npm.", False),
        ("Never push to main.", "Always push your branch when you are done.", False),
        ("Use ruff for linting.", "Use pytest for tests.", False),
        ("Always update the changelog.", "Don't forget the changelog.", False),
    ],
)
def test_contraries(earlier, later, is_against):
    assert Stance.of(later).is_against(Stance.of(earlier)) == is_against


def test_lessons_leave_room_for_the_work(school):
    for number, word in enumerate("alpha bravo charlie delta echo foxtrot".split()):
        school.told(
            f"Always keep the {word} {word}-ledger sorted by {word}-date, with {number} decimals in each {word}-row."
        )
        school.got_past(f"{word} --all", f"{word}: unknown option --all", f"{word} --every", times=2)
    school.ran("cargo test", "cargo clippy", times=2)
    school.conversation(prompt="Add retries to the payout importer").edit(school.folder / "a.py").assistant(
        "Retries are in."
    )
    start = school.start()
    assert tokens(start) <= 500
    assert all(words in start for words in ("Add retries", "--every", "Always keep", "cargo test"))


def test_choices_are_notes_and_survive_a_rebuild(school):
    school.told("keep the comments terse", "Never push to main.", "we only do patch releases")
    school.got_past("tally --all", "tally: unknown option --all", "tally --every", times=2)
    ids = {one["text"]: one["id"] for kind in ("instruction", "trap") for one in school.lessons(kind)}
    assert "Pinned in ledger-sync" in school.run("lessons", "--pin", ids["keep the comments terse"])
    school.run("lessons", "--pin", ids["Never push to main."])
    school.run("lessons", "--dismiss", ids["Never push to main."])
    school.world.run("lessons", "--dismiss", ids["tally --all"])
    school.run("lessons", "--rule", ids["we only do patch releases"])
    notes = list((school.world.store / "notes/choices").iterdir())
    assert len(notes) == 4 and not any("tally" in note.read_text() for note in notes)

    school.told("Never push to main!")
    shutil.rmtree(school.world.store / "cache")
    (school.world.store / "archive.db").unlink()
    assert standing(school) == ["keep the comments terse"]
    assert suggested(school) == []
    assert school.fails("tally --all", "tally: unknown option --all") == ""
    assert [rule["sentence"] for rule in school.json("rules", "list")] == ["we only do patch releases"]
    assert school.world.names() == ["ledger-sync"]

    for note in notes:
        note.unlink()
    assert "Never push to main" in standing(school)[0]


def test_choices_that_cannot_be_made(school, another):
    for project in (school, another("code/tides")):
        project.told("Never push to main.")
    (lesson,) = school.lessons("instruction")
    assert "Several projects" in school.world.run("lessons", "--pin", lesson["id"], status=1).stderr
    assert "No lesson has the id" in school.world.run("lessons", "--pin", "", status=1).stderr
    assert "the user's alone" in school.refusal(command=f"byheart lessons --dismiss={lesson['id']}")
    assert school.refusal(command="byheart lessons") == ""
    school.world.run("lessons", "tides", "--dismiss", lesson["id"])
    assert standing(school) == ["Never push to main."]
    school.world.note("choices/typo", f"---\nlesson: {lesson['id']}\nchoice: dismised\n---\n")
    school.world.note("choices/cut", f"---\nlesson: {lesson['id']}\nproject: {school.folder}\n---\nA choice.")
    assert school.world.run("ingest").stderr.count("choice must be one of pinned, dismissed, rule") == 2
    assert school.world.names() == ["ledger-sync", "tides"]


def test_forgetting_reaches_lessons(school):
    school.told("Never mention the quokka account in commits.")
    school.got_past("tally --all", "tally: unknown option --all", "tally --every quokka account")
    assert "quokka" in school.start()
    school.run("forget", "--text", "quokka account", "--yes")
    assert b"quokka" not in school.world.stored_bytes()
