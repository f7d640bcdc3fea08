"""Forgetting takes a name, and nothing that only looks like it."""

from hypothesis import given
from hypothesis import strategies as st

from byheart.privacy import forgotten
from byheart.privacy.forgotten import MARK, Forgotten

# For each name, texts that mention it, with braces around what goes, and texts that don't.
CASES = {
    "zephyr_p": (
        "{zephyr_p}'s | ~/code/{zephyr_p}/main.py | {Zephyr-P} | {ZEPHYR_P}_HOME | _{zephyr_p}_ | new {ZephyrP}Client"
        " | a\\n{zephyr_p} | a%2F{zephyr_p} | 用{zephyr_p}做 | {zephyr_p}를 | {zephyr\u2011p} | {zephyr_p}.log"
        " | {zephyr\\_p}",
        ".zephyr-plugin zephyr_print ZephyrPlugin ZEPHYR_PATH myzephyr_p zephyr_p2 zephyr_pé zephyr_p\u0301",
    ),
    "quoll": ("{Quoll}'s | src/{quoll}.py | 用{quoll}做 | _{quoll}_", "quolls quoll-server bigQuoll aquoll"),
    "Müllerwerk": ("{MÜLLERWERK} | {Mu\u0308llerwerk} | {mullerwerk}", "Müllerwerkstatt Altmüllerwerk"),
    "Светолов": ("«{светолов}» | /{Светолов}/", "Светоловка пересветолов"),
    "तारामंडल": ("{तारामंडल} में", "तारामंडलीय"),
    "ホタルビト": ("{ホタルビト}を直す", "ホタルビトル オオホタルビト"),
    "별빛나루": ("{별빛나루}에서 | {별빛나루} 앱", "별빛나루터 새별빛나루"),
    "星槎引擎": ("我们的{星槎引擎}坏了", "星槎"),
}


PHRASES = {
    "test": ("{Test}. | {test}_page.py | unit{Test}", "latest tests vitest"),
    "claude_p": ("{claude_p}.py", "claude_print myclaude_p"),
    "Dana Quokka": ("{dana\n**quokka}** | {Dana Quokka}s", "bandana quokka"),
    "xylophone": ("my{xylophone}s", "xylophon"),
    "pass4word": ("mysql -p{pass4word}x", "password"),
}


def assert_only_mentions_go(world, cases):
    gone = forgotten.load(world.locations.forgotten)
    for mentions, others in cases.values():
        pieces = mentions.replace("}", "{").split("{")
        expected = "".join(MARK if at % 2 else piece for at, piece in enumerate(pieces))
        assert gone.scrub("".join(pieces)) == expected
        assert gone.scrub(others) == others


def test_a_phrase_cuts_no_word_that_has_its_letters_by_chance(world):
    world.claude(world.project("code/app")).turn("Test the latest build")
    world.ingest()
    assert world.json("forget", "--text", "test")["kept_words"] == ["latest"]
    for phrase in PHRASES:
        world.run("forget", "--text", phrase, "--yes")
    assert world.messages()[0] == ("user", f"{MARK} the latest build")
    assert_only_mentions_go(world, PHRASES)


def test_names_go_and_other_words_stay_in_every_script(world):
    for number, name in enumerate(CASES):
        world.note(f"n{number}", f"---\nname: {name}\n---\n")
    for name in CASES:
        world.run("forget", name, "--yes")
    assert_only_mentions_go(world, CASES)


LETTERS = st.text("abzéж", min_size=1, max_size=3)


@given(st.text("abzéж", min_size=4, max_size=12), LETTERS, st.sampled_from(" /.,'(\n用"))
def test_a_name_goes_between_separators_and_stays_beside_a_letter(name, letters, separator):
    gone = Forgotten([Forgotten().tombstone(forgotten.MENTION, name, "")])
    assert gone.scrub(f"{separator}{name}{separator}") == f"{separator}{MARK}{separator}"
    for word in (name + letters, letters + name):
        assert gone.scrub(word) == word


def test_a_name_that_the_first_release_listed_as_text_spares_words_but_a_phrase_does_not():
    listed = Forgotten()
    gone = Forgotten(
        [
            listed.tombstone(forgotten.NAME, "zephyrp", "project"),
            listed.tombstone(forgotten.TEXT, "zephyr-p", "project"),
            listed.tombstone(forgotten.WORD, "nightjar", "project"),
            listed.tombstone(forgotten.TEXT, "quokka", "text"),
            listed.tombstone(forgotten.TEXT, "test", "again"),
            listed.tombstone(forgotten.PHRASE, "test", "again"),
        ]
    )
    text = "zephyr-p zephyr-plugin nightjar nightjar-docs quokkas latest"
    assert gone.scrub(text) == f"{MARK} zephyr-plugin {MARK} nightjar-docs {MARK}s la{MARK}"


def test_other_projects_keep_their_names_and_folders(world):
    paths = ["code/nightjar", "code/nightjar.dev", "code/old-nightjar", "code/api", "code/api.v2"]
    for path in paths:
        world.claude(world.project(path, readme=path)).turn("Port old_nightjar to nightjar_test.py")
    world.run("forget", "~/code/nightjar", "--yes")
    world.run("forget", "~/code/api", "--yes")
    kept = sorted(entity["path"] for entity in world.entities())
    assert kept == [str(world.home / "code" / name) for name in ("api.v2", "nightjar.dev", "old-nightjar")]
    assert world.messages()[0] == ("user", f"Port old_nightjar to {MARK}_test.py")


def test_the_preview_shows_what_will_change_and_what_will_not(world):
    world.claude(world.project("code/zephyr_p")).turn()
    world.claude(world.project("code/app")).turn("Ask zephyr_p first", "See .zephyr-plugin and zephyr_p_old")
    world.note("app", "Uses ZephyrP.")
    plan = world.json("forget", "zephyr_p")
    assert plan["examples"] == [
        {"before": "See .zephyr-plugin and zephyr_p_old", "after": f"See .zephyr-plugin and {MARK}_old"},
        {"before": "Ask zephyr_p first", "after": f"Ask {MARK} first"},
        {"before": "Uses ZephyrP.", "after": f"Uses {MARK}."},
    ]
    assert (plan["mentions"], plan["kept_words"]) == (2, ["zephyr-plugin"])
    assert f"  - Ask zephyr_p first\n  + Ask {MARK} first" in world.run("forget", "zephyr_p", "--yes").stdout
    assert [text for _, text in world.messages()] == [example["after"] for example in plan["examples"][1::-1]]


def test_the_preview_lists_every_note_that_goes(world):
    world.note("a", "---\nname: Nightjar\n---\n")
    world.note("nightjar", "# Osprey\n\nA bird.")
    listed = world.json("forget", "Nightjar", "--yes")["notes"]
    remaining = {str(path) for path in (world.store / "notes").iterdir()}
    assert {str(world.store / "notes" / name) for name in ("a.md", "nightjar.md")} - remaining == set(listed)
