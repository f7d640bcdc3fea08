import shutil
import sqlite3
from contextlib import closing
from datetime import date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from byheart import ByheartError, Memory
from byheart.archive import store
from byheart.search import dates, indexing_helper, ranking, word_indexer
from byheart.search.excerpts import excerpt
from byheart.text.stemming import stem
from byheart.text.terms import terms
from tests.support.library import in_process, shelve

TEXTS = [
    "请先验证用户身份再继续", "Never run rm -rf on the volume", "The parser is in C++ now", "The shim is in C now",
    "Please don't touch the lockfile", "Split it a/b for the trial", "The mapping is x:y here", "FTS5 chokes on NEAR( alone",
    "Renamed getUserName today", "The flag is max_retry_count", "Le café ferme tôt", "We chose Postgres", "Use --force here",
]  # fmt: skip


@pytest.fixture
def ledger(world):
    return world.project("code/ledger-sync")


def found(world, query, **filters):
    world.ingest()
    return [hit.text for hit in Memory().search(query, **filters)]


def test_any_spelling_and_any_punctuation_is_text(world, ledger):
    for text in TEXTS:
        world.claude(ledger).user(text)
    for query, at in {
        "用户": 0, "用户身份": 0, "rm -rf": 1, "C++": 2, "c": 3, "don't": 4, "don’t": 4, "a/b": 5, "x:y": 6, "NEAR(": 7,
        "user name": 8, "getusername": 8, "maxRetryCount": 9, "retries": 9, "CAFE": 10, "choosing": 11, '"lockfile': 4,
    }.items():  # fmt: skip
        assert found(world, query)[:1] == [TEXTS[at]], query
    assert found(world, '"') == found(world, "") == found(world, "zebra") == []


def test_the_command_takes_a_flag_as_a_query_and_marks_nothing_in_a_pipe(world, ledger):
    for text in TEXTS:
        world.claude(ledger).user(text)
    world.ingest()
    assert "Never run rm -rf on" in world.run("search", "-rf").stdout
    assert "Use --force here" in world.run("search", "--force").stdout
    assert "验证用户身份再" in world.run("search", "用户身份").stdout
    assert "no flag --projct" in world.run("search", "a", "--projct", status=2).stderr


@given(st.text(max_size=30) | st.text("ab \"'()*^:+#-_{}\\\0ORANDNE用⑴½ﷺ", max_size=12))
def test_any_string_is_a_query(world, ledger, query):
    if not world.store.exists():
        world.claude(ledger).turn("a b OR AND (1) ½ 用", "NEAR a+ b#")
        world.note("thing", "a b")
        world.ingest()
    for hit in Memory().search(query, file=query[:3] or None) + Memory().search(query):
        shown = excerpt(hit.text, terms(query), 10)
        assert shown.marked("", "") == shown.text


def test_stems_agree_with_sqlites_porter_on_regular_words():
    words = "caresses ponies agreed plastered motoring conflated sized hopping falling filing happy relational digitizer hopefulness formalize electrical adjustment adoption probate controlling".split()
    with closing(sqlite3.connect(":memory:")) as db:
        db.executescript(
            "CREATE VIRTUAL TABLE t USING fts5 (a, tokenize = porter); CREATE VIRTUAL TABLE v USING fts5vocab (t, instance)"
        )
        db.execute("INSERT INTO t VALUES (?)", (" ".join(words),))
        assert [*map(stem, words)] == [term for (term,) in db.execute("SELECT term FROM v ORDER BY offset")]


def test_a_hit_is_a_whole_message_and_an_answer_is_found_by_its_question(world, ledger):
    long_answer = "Filler. " * 5000 + "It is kept in the vault."
    conversation = world.codex(ledger).turn("Where does the signing certificate live?", long_answer)
    world.ingest()
    first, second = Memory().search("signing certificate")
    assert (second.text, second.agent, second.session_id, second.project) == (
        long_answer,
        "codex",
        conversation.id,
        "ledger-sync",
    )
    assert first.score > second.score and datetime.fromisoformat(first.time).tzinfo
    assert world.json("search", "vault")[0]["excerpt"] == "…It is kept in the vault."


def test_copies_appear_once_and_a_sub_agents_words_are_its_parents(world, ledger):
    parent = world.codex(ledger).turn("Shard the ledger", "Done.")
    world.codex(ledger, forked_from_id=parent.id).turn("Shard the ledger", "Done.")
    spawned = {"subagent": {"thread_spawn": {"parent_thread_id": parent.id}}}
    child = world.codex(ledger, source=spawned).turn("Count the tables", "There are nine partitions.")
    assert found(world, "shard") == ["Shard the ledger", "Done."]
    hit = Memory().search("partitions")[0]
    page = world.json("read", hit.session_id, "--around", hit.message_id)
    assert (hit.session_id, page["session_id"], page["messages"][-1]["text"]) == (
        parent.id,
        child.id,
        hit.text,
    )


def test_filters_and_dates(world, ledger):
    shop = world.project("code/shop-front")
    world.claude(ledger, days_ago=400).user("Tune the cache, the cache!")
    world.codex(ledger, days_ago=7).user("Tune the cache for payouts").edit(ledger / "src/payouts.py")
    world.claude(shop).user("Tune the cache of images")
    old, payouts, images = (
        "Tune the cache, the cache!",
        "Tune the cache for payouts",
        "Tune the cache of images",
    )
    assert found(world, "cache")[0] == old
    assert found(world, "the cache last week")[0] == found(world, "last week")[0] == payouts
    assert found(world, "cache", project="ShopFront") == found(world, "cache", period="2d") == [images]
    assert found(world, "cache", agent="codex") == found(world, "cache", file="src/payouts.py") == [payouts]
    assert [
        each["text"] for each in world.json("claude-code", "search", "cache", "--project", "ledger-sync")
    ] == [old]
    with pytest.raises(ByheartError, match="Did you mean shop-front"):
        found(world, "cache", project="shop-fromt")


@pytest.mark.parametrize(
    ("words", "first", "last"),
    [
        ("yesterday", "2026-05-12", "2026-05-12"), ("last week", "2026-05-04", "2026-05-10"), ("on Monday", "2026-05-11", "2026-05-11"),
        ("last month", "2026-04-01", "2026-04-30"), ("in March", "2026-03-01", "2026-03-31"), ("in Oct", "2025-10-01", "2025-10-31"),
        ("on 7 May, 2023", "2023-05-07", "2023-05-07"), ("May 7th", "2026-05-07", "2026-05-07"), ("3 days ago", "2026-05-10", "2026-05-10"),
        ("the past two weeks", "2026-04-29", "2026-05-13"), ("in 2024", "2024-01-01", "2024-12-31"), ("2026-02", "2026-02-01", "2026-02-28"),
    ],
)  # fmt: skip
def test_times_in_a_question(words, first, last):
    periods, _ = dates.find(f"What broke {words}?", date(2026, 5, 13))
    assert (str(periods[0].first), str(periods[0].last)) == (first, last)
    assert dates.find("We may march on port 2024 by 2026-13-45", date(2026, 5, 13))[0] == []


def test_notes_memories_and_manifests_are_searched(world, ledger):
    conversation = world.claude(ledger).turn()
    world.write(conversation.path.parent / "memory/ops.md", "The walrus job runs at midnight.")
    note = world.note("ledger-sync", "Reconciles payouts.\n\nThe walrus key is with Ana.")
    shelve(
        world,
        "clyde",
        notes=[{"date": "2026-01-01", "text": "A walrus ate it.", "related_entities": ["ledger-sync"]}],
    )
    world.ingest()
    assert {(hit.kind, hit.agent, hit.project) for hit in Memory().search("walrus")} == {
        ("note", "", "ledger-sync"), ("memory", "claude-code", "ledger-sync"), ("manifest", "clyde", "ledger-sync"),
    }  # fmt: skip
    note.unlink()
    shelve(world, "clyde")
    assert found(world, "walrus") == ["The walrus job runs at midnight."]


def test_a_hidden_name_finds_nothing(world, ledger):
    world.note("nightjar", "---\nvisibility: private\n---\nMine.")
    world.codex(ledger).user("Copy it from nightjar")
    assert (found(world, "nightjar"), found(world, "copy")) == ([], ["Copy it from [private]"])
    assert len(world.json("search", "nightjar", "--access", "private")) == 2


def test_common_words_and_filters_work_past_the_budget(world, ledger, monkeypatch):
    for name, value in (("_MOST_PLACES", 10), ("_CLOSER_LOOK", 3), ("_MOST_WEIGHED", 20)):
        monkeypatch.setattr(ranking, name, value)
    world.claude(world.project("code/shop-front"), days_ago=9).user("An index of mine")
    world.claude(ledger, days_ago=8).user("The cache and the index")
    for number in range(30):
        world.codex(ledger).user(f"The cache {number}").user(f"The index {number}")
    assert found(world, "cache index")[0] == "The cache and the index"
    assert found(world, "index", project="shop-front") == ["An index of mine"]


def test_a_result_that_comes_late_is_found(world, ledger):
    conversation = world.claude(ledger).user("Build it").call("Bash", command="make")
    world.ingest()
    conversation.result("undefined symbol: frobnicate")
    expected = ["make\nundefined symbol: frobnicate"]
    assert found(world, "frobnicate") == found(world, "make") == expected


def test_a_damaged_or_missing_word_index_heals(world, ledger):
    world.claude(ledger).user("Build it").command("make", "undefined symbol: frobnicate")
    world.ingest()
    expected = ["make\nundefined symbol: frobnicate"]
    world.write(world.locations.word_index, "junk" * 2000)
    assert [hit.text for hit in Memory().search("frobnicate")] == expected
    shutil.rmtree(world.locations.cache)
    assert [hit.text for hit in Memory().search("frobnicate")] == expected


def test_the_words_are_paged_and_outlive_the_transcript(world, ledger):
    conversation = world.claude(ledger)
    for number in range(30):
        conversation.turn(f"Question {number}", f"Answer {number}" + " walrus" * 6000 * (number == 20))
    conversation.command("make", "No rule.", 2)
    world.ingest()
    conversation.path.unlink()
    world.ingest()
    hit = Memory().search("walrus")[0]
    page = world.json("read", conversation.id[:8], "--around", hit.message_id, "--limit", 4)
    assert [each["text"][:11] for each in page["messages"]] == [
        "Answer 19",
        "Question 20",
        "Answer 20 w",
        "Question 21",
    ]
    assert "failed, exit 2\n  make\n" in world.run("read", conversation.id, "--offset", -1).stdout
    assert "--offset 40" in world.run("read", conversation.id).stderr
    assert "No conversation" in world.run("read", "nothing", status=1).stderr
    with in_process(world) as server:
        page, texts = {"next_offset": 0}, {}
        while page["next_offset"] is not None:
            page = server.call(
                "read_conversation",
                session_id=conversation.id,
                offset=page["next_offset"],
                start=page.get("next_start"),
            )
            assert len(str(page)) < 18_000
            for each in page["messages"]:
                texts[each["message_id"]] = texts.get(each["message_id"], "") + each["text"]
    assert (len(texts), texts[hit.message_id]) == (61, hit.text)


def test_a_large_import_is_indexed_the_same_with_a_helper_as_without(world):
    conversation = world.claude(world.project("code/tidepool"))
    for number in range(word_indexer.MANY // 2 + 1):
        conversation.user(f"Request {number}").assistant(f"The gauge{number} is set.")

    def indexed():
        with closing(sqlite3.connect(world.locations.word_index)) as db:
            return [
                db.execute(f"SELECT * FROM {table}").fetchall() for table in ("entry", "vocabulary", "state")
            ]

    world.run("ingest")
    helped = indexed()
    word_indexer.discard_search_indexes(world.locations)
    with store.writing(world.locations), indexing_helper.running(world.locations):
        pass
    alone = indexed()
    word_indexer.discard_search_indexes(world.locations)
    world.run("ingest")
    assert helped == alone == indexed() and len(alone[0]) > word_indexer.MANY


def test_of_two_places_with_the_same_terms_the_excerpt_shows_the_first():
    # Many sets of words, since an order that came from their hashes would be wrong for only some.
    for number in range(100):
        words = [f"{letter}{number}" for letter in "abcd"]
        alone = [word for word, count in zip(words, (1, 4, 5, 9), strict=True) for _ in range(count)]
        places = [f"First {' '.join(words)}", f"Second {' '.join(reversed(words))}", *alone]
        text = f" {'.' * 40} ".join(places)
        assert excerpt(text, words, 40).text.startswith("First")
