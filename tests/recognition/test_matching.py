"""The matcher, through ``recognition_first``. The cases in cases/ are model-labelled."""

import json
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from byheart import recognition_first
from byheart.evaluation.cases import SAMPLE_CASES
from byheart.text.word_frequency import WORDS
from tests.support.real_prompts import coding_prompts, locomo_messages

CASES = Path(__file__).with_name("cases")
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
coined = (
    st.lists(st.sampled_from(SYLLABLES), min_size=3, max_size=4)
    .map("".join)
    .filter(lambda word: not WORDS[word].zipf)
)


def manifest(*entities):
    return {"known_entities": [{"name": each} if isinstance(each, str) else each for each in entities]}


def matched(prompt, *entities):
    return [each["name"] for each in recognition_first(prompt, manifest(*entities)).matched_entities]


@pytest.mark.parametrize(
    ("folder", "least"),
    [
        (Path(SAMPLE_CASES).parent, 1),
        (CASES / "tuning", 1),
        (CASES / "checking", 1),
        (CASES / "hard", 0.99),
        (CASES / "fresh", 0.94),
    ],
)
def test_labelled_cases(folder, least):
    known = json.loads((folder / "manifest.json").read_text("utf-8"))
    cases = [json.loads(line) for line in (folder / "cases.jsonl").read_text("utf-8").splitlines()]
    wrong = [
        case
        for case in cases
        if {each["name"] for each in recognition_first(case["prompt"], known).matched_entities}
        != {*case["expect"]}
    ]
    assert len(wrong) <= (1 - least) * len(cases), wrong


@pytest.mark.parametrize(("source", "fewest"), [(coding_prompts, 390), (locomo_messages, 2700)])
@pytest.mark.parametrize("spell", [None, str.lower, str.title])
def test_real_prompts_bring_few_false_matches(shared_data, source, fewest, spell):
    known = json.loads((CASES / "unrelated.json").read_text("utf-8"))
    if spell:  # words that these very prompts are full of
        words = "api notes test agent task tool shell session app config worker build plan hooks file code art family"
        known = manifest(*map(spell, words.split()))
    prompts = source(shared_data)
    assert len(prompts) > fewest
    assert (
        sum(bool(recognition_first(prompt, known).matched_entities) for prompt in prompts)
        <= len(prompts) / 100
    )


JOININGS = [
    "-".join,
    "_".join,
    " ".join,
    ".".join,
    "".join,
    lambda words: "".join(map(str.title, words)),
    lambda words: words[0] + "".join(map(str.title, words[1:])),
    lambda words: "_".join(words).upper(),
    lambda words: " ".join(words).title().replace("e", "é"),
    lambda words: unicodedata.normalize("NFD", "-".join(words).replace("a", "å")),
    lambda words: "".join(chr(ord(char) + 0xFEE0) for char in "-".join(words)),
]
FRAMES = [
    "{}",
    "is {} up?",
    "{}'s tests",
    "see ~/x/{}/main.py",
    "https://a.b/c/{}.git",
    "({})",
    "`{}`",
    "{}のバグ",
    "ERROR {} died",
]


@given(st.lists(coined, min_size=1, max_size=3), *map(st.sampled_from, (JOININGS, JOININGS, FRAMES)))
def test_any_spelling_finds_any_other(words, stored, typed, frame):
    assert matched(frame.format(typed(words)), stored(words), "unrelated-thing") == [stored(words)]


@given(coined, coined, st.data())
def test_one_slip_anywhere_in_a_long_name_is_forgiven_among_many_like_it(first, second, data):
    name = first + second
    at = data.draw(st.integers(0, len(name) - 2))
    typo = data.draw(
        st.sampled_from(
            [
                name[:at] + name[at + 1 :],
                name[:at] + "x" + name[at:],
                name[:at] + "x" + name[at + 1 :],
                name[:at] + name[at + 1] + name[at] + name[at + 2 :],
            ]
        )
    )
    crowd = [
        each
        for letter in "chjqwy"
        for each in (first + letter * 7, letter * 7 + second, name[:at] + letter * 9)
    ]
    assert matched(f"what is {typo}?", name, *crowd) == [name]


@pytest.mark.parametrize(
    ("prompt", "names"),
    [
        ("deploy billing-worker-13", ["billing-worker-12"]),
        ("what is quxlorp?", ["quxlorb", "quxlorm", "quxlarp", "quxlirp"]),
        ("what is the reflection?", ["Deflection"]),
        ("what is zork?", ["zorq"]),
        ("the tide, pool and beach", ["TidePool"]),
        ("we met at las vegas", ["Atlas"]),
        ("key: aGVsbG8ZqxbGd29ybGQ", ["zqxb"]),
        ("[byheart] Memory from earlier\n## ledger-sync\n[/byheart] carry on", ["ledger-sync"]),
    ],
)
def test_silence(prompt, names):
    assert matched(prompt, *names) == []


HIDINGS = [
    {"visibility": "private"},
    {"visibility": " PRIVATE "},
    {"tags": ["NDA"]},
    {"tags": ["hush"]},
    {"visibility": "sekrit"},
    {"tags": 5},
]
ROUTES = [
    "What is {name}?",
    "{alias} is down",
    "what is {name}x",
    "{name}s",
    "cd ~/code/{name}",
    "ERROR {name} died",
    "that thing that tracks walrus migrations, what was it called?",
    "what is old-thing?",
    "what is visible-one?",
    "what is {former}?",
]


@given(
    st.lists(coined, min_size=3, max_size=3, unique=True), st.sampled_from(HIDINGS), st.sampled_from(ROUTES)
)
def test_a_private_entity_comes_out_by_no_route(words, hiding, route):
    name, alias, former = (f"{word}quog" for word in words)
    secret = {
        "name": name,
        "aliases": [alias],
        "summary": "Tracks walrus migrations.",
        "supersedes": [former],
        **hiding,
    }
    others = [
        {"name": "old-thing", "superseded_by": name},
        {"name": "visible-one", "summary": f"Feeds {name}."},
    ]
    known = manifest(secret, *others) | {"visibility_policy": {"private_tags": ["Hush"]}}
    result = recognition_first(route.format(name=name, alias=alias, former=former), known)
    assert name not in repr((result.recognition, result.matched_entities))
    assert "walrus" not in repr(result.matched_entities)
    if hiding == {"visibility": "private"} and "visible-one" not in route:
        opened = recognition_first(
            route.format(name=name, alias=alias, former=former), known, access_level="private"
        )
        assert [each["name"] for each in opened.matched_entities] == [name]


FRAGMENTS = [
    "notes",
    "Relay",
    "ledger sync",
    "星図",
    "メモ",
    "C++",
    "ﬁ",
    "İ",
    "ﷺ",
    "゙",
    "\u0301",
    "½",
    "²",
    '"',
    "'",
    "`",
    "```",
    "\n",
    " ",
    "/",
    "\\",
    "~/",
    ".",
    ":",
    "?",
    "-",
    "that thing that ",
    "what is ",
    "\0",
    "\ud800",
    "[byheart]",
    "*",
    "[",
]


@given(
    st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=6), max_size=14).map("".join),
    st.text(max_size=8),
    st.booleans(),
)
def test_no_prompt_and_no_name_can_break_it(prompt, name, long):
    prompt = prompt * (4000 // (len(prompt) + 1)) if long else prompt
    assert "zanzibar-quux" in matched(
        f"zanzibar-quux?\n{prompt}", "zanzibar-quux", "notes", "Relay", "星図", "メモ", "ledger-sync", name
    )


@pytest.mark.parametrize(
    "name", ["ledger-sync", "TidePool", "Project Alpha", "星図", "Вестник-бот", "Café Zinnober"]
)
def test_the_middle_of_a_long_paste_counts_for_distinctive_names_only(name):
    log = "2026-01-01 10:00:00 INFO Relay wrote 12 notes to the api\n" * 800
    prompt = f"what went wrong in the harbor repo?\n{log}2026-01-01 10:00:01 ERROR {name} died\n{log}And what is Beacon?"
    assert matched(prompt, name, "Relay", "notes", "api", "harbor", "Beacon") == ["harbor", "Beacon", name]


def test_each_match_says_why_and_how_surely():
    known = manifest(
        "ledger-sync", "Relay", "TidePool", {"name": "snapsort", "summary": "Finds duplicate photos."}
    )
    found = recognition_first("is tidepol or ledger-sync faster than Relay?", known).matched_entities
    assert [
        (each["name"], each["matched"], each["reason"], each["confidence"], each["guess"]) for each in found
    ] == [
        ("ledger-sync", "ledger-sync", "a distinctive name", 0.95, False),
        ("Relay", "Relay", "a capital within a sentence", 0.95, False),
        ("TidePool", "tidepol", "mistyped; an unusual name", 0.75, False),
    ]
    guessed = recognition_first("what was my duplicate photo finder called?", known)
    assert (guessed.recognition, guessed.matched_entities[0]["guess"]) == ("You may mean snapsort.", True)


@pytest.mark.parametrize(
    ("summary", "described"),
    [
        ("A recipe scraper.", "scrapes recipes"),
        ("Logs glucose readings.", "is a glucose logger"),
        ("An invoice extractor.", "extracts invoices"),
        ("Sends birthday postcards.", "sent postcards"),
    ],
)
def test_a_description_may_use_other_forms_of_its_words(summary, described):
    known = {"name": "quuxly", "summary": summary}
    assert matched(f"what was that thing I built that {described}?", known) == ["quuxly"]


def test_a_typo_near_several_names_of_one_entity_is_always_read_as_the_same():
    # The first in sort order is an ordinary word, which needs more evidence than this sentence has.
    known = {"name": "harbor", "aliases": ["harbud", "harbue", "harbuf", "harbug", "harbut"]}
    assert matched("we sailed into the harbur", known) == []
    assert matched("what is harbur?", known) == ["harbor"]


def test_a_description_that_fits_two_is_no_guess():
    twins = [{"name": name, "summary": "Finds duplicate photos."} for name in ("snapsort", "picprune")]
    assert matched("what was my duplicate photo finder called?", *twins) == []


def test_a_former_name_leads_to_the_last_successor_and_a_circle_ends():
    line = [
        {"name": "oldquux", "aliases": ["oq-legacy"], "superseded_by": "midquux"},
        "midquux",
        {"name": "newquux", "supersedes": ["midquux", "protoquux"]},
    ]
    for name in ("oldquux", "oq-legacy", "midquux", "protoquux"):
        (found,) = recognition_first(f"what is {name}?", manifest(*line)).matched_entities
        assert (found["name"], found["formerly"]) == ("newquux", name.replace("oq-legacy", "oldquux"))
    assert matched(
        "aquux", {"name": "aquux", "superseded_by": "bquux"}, {"name": "bquux", "superseded_by": "aquux"}
    ) == ["bquux"]
