"""The look-up that every prompt gets."""

import json
import random
import shlex
import sqlite3
import subprocess
from contextlib import closing
from itertools import pairwise

import pytest

from byheart.passages import cutting
from byheart.passages.cues import Cues
from tests.search.test_recall import hang_at_the_archive

REASON = "VAT is rounded per line because the tax office checks each line of an invoice."
ERROR = "Error: cannot open ledger lock at /srv/{}/app.lock: resource temporarily unavailable (pid {})"


@pytest.fixture
def app(world):
    folder = world.project("code/tallyho", git=True)
    world.claude(folder, days_ago=9).turn("Round the VAT on invoices", REASON)
    world.codex(folder, days_ago=8).turn("Resize the logo", "The logo is 64 pixels wide.")
    world.ingest()
    return folder


def asked(world, folder, prompt, **fields):
    world.ingest()
    return world.ask(prompt, cwd=folder, session_id=fields.pop("session_id", str(random.random())), **fields)


@pytest.mark.parametrize(
    "prompt",
    ["why is VAT rounded per line?", "why do we round per line?", "reason for rounding VAT per invoice line"],
)
def test_any_phrasing_gets_the_reason(world, app, prompt):
    assert REASON in asked(world, app, prompt)


@pytest.mark.parametrize(
    "prompt", ["commit and push", "what is a monad?", "how do I count lines in a file?", "ok, go on"]
)
def test_silence(world, app, prompt):
    world.claude(app).turn("commit and push", "Committed and pushed to main.")
    assert asked(world, app, prompt) == ""


def test_a_plain_question_gets_the_card_alone(world, app):
    assert "Evidence" not in asked(world, world.home, "what is tallyho?")


def test_another_project_speaks_to_a_clear_question_and_not_to_an_order(world, app):
    other = world.project("code/ferry", git=True)
    world.claude(other).turn("Draw the timetable", "The timetable is drawn.")
    assert "in tallyho" in asked(world, other, "why is VAT rounded per invoice line for the tax office?")
    assert asked(world, other, "round the VAT per invoice line") == ""


def test_a_pasted_error_gets_what_solved_it_whatever_its_paths_and_numbers(world, app):
    talk = world.codex(app).user("Start the server").command("make serve", ERROR.format("one", 17), 1)
    talk.command("LOCKLESS=1 make serve").assistant("A stale daemon held it, so I went around that.")
    said = asked(world, app, f"it dies again\n{ERROR.format('two', 90210)}")
    assert "LOCKLESS=1 make serve" in said and "stale daemon" in said


def test_a_named_file_gets_what_was_done_to_it_and_that_it_has_gone(world, app):
    file = world.write(app / "src/fx_rates.py", "")
    talk = world.claude(app).user("Make startup quicker").edit(file)
    talk.assistant("fx_rates.py now loads its table lazily, as parsing it took two seconds.")
    prompt = "what happened to src/fx_rates.py?"
    assert "lazily" in asked(world, app, prompt) and "deleted" not in asked(world, app, prompt)
    file.unlink()
    assert 'since deleted or moved: "fx_rates.py"' in asked(world, app, prompt)
    (hit,) = world.json("search", "--file", "src/fx_rates.py")
    assert "lazily" in hit["text"]


@pytest.mark.parametrize(
    "template",
    [
        "What did I do in {:%B %Y}?",
        "what were we working on on {0.day} {0:%b}?",
        "{0.month}月{0.day}日に何をした？",
    ],
)
def test_a_time_gets_its_work(world, app, template):
    talk = world.claude(app, days_ago=200)
    talk.turn("Move the customer list from spreadsheets into the database", "It is moved.")
    said = asked(world, app, template.format(talk.time.astimezone()))
    assert "from spreadsheets" in said and "logo" not in said


def test_an_order_gets_the_users_objection(world, app):
    talk = world.claude(app).turn("Cache the exchange rates", "I'll cache the exchange rates in Memcached.")
    talk.turn("No, never cache exchange rates in Memcached, auditors need each quote.", "Understood.")
    assert "auditors" in asked(world, app, "put the exchange rates into a Memcached cache")


def test_a_conversations_own_words_count_only_after_compaction(world, app):
    talk = world.claude(app, days_ago=1).turn(
        "Pick a font", "Invoices use Garamond because the printer lacks Inter."
    )
    prompt = "why do invoices use Garamond?"
    assert "printer" not in asked(world, app, prompt, session_id=talk.id)
    world.hook("SessionStart", source="compact", cwd=app, session_id=talk.id)
    assert "printer" in asked(world, app, prompt, session_id=talk.id)


def test_a_conversations_own_work_is_of_a_time_only_after_compaction(world, app):
    talk = world.claude(app).turn("Move the label printer to the second network, please", "It has moved.")
    world.ingest()
    assert "printer" not in asked(world, app, "what did we do in the past year?", session_id=talk.id)
    world.hook("SessionStart", source="compact", cwd=app, session_id=talk.id)
    assert "printer" in asked(world, app, "What did we do in the past year?", session_id=talk.id)


def test_the_last_word_comes_first_and_a_near_copy_counts_once(world, app):
    for days_ago in (7, 6):
        world.claude(app, days_ago=days_ago).turn(
            "Publish it", f"We publish with npm because bun broke {days_ago} tarballs."
        )
    world.claude(app, days_ago=2).turn("Try again", "Publishing is back on bun, whose tarball bug is fixed.")
    said = asked(world, app, "why publish the tarballs with bun?")
    assert said.index("back on bun") < said.index("with npm")
    assert said.count("with npm") == 1


def test_a_passage_is_sent_once(world, app):
    assert REASON in asked(world, app, "why is VAT rounded per line?", session_id="one")
    assert asked(world, app, "and why round VAT on each invoice line?", session_id="one") == ""


def test_the_owners_fact_is_found(world, app):
    world.run("remember", "Staging is called wharf and runs on Hetzner.", "--about", "tallyho")
    assert "wharf" in asked(world, app, "where does staging run, Hetzner?")


@pytest.mark.parametrize(
    ("request_", "answer", "prompt"),
    [
        ("請求書の通貨を直して", "通貨は整数で保存します。浮動小数点だと誤差が出るためです。", "通貨を整数で保存してる理由は？"),
        ("통화 저장 방식을 고쳐줘", "부동소수점 오차 때문에 통화는 정수로 저장합니다.", "통화를 정수로 저장하는 이유가 뭐야?"),
        ("Почини таблицу", "Таблицу приливов проверяем ночью из-за нагрузки.", "почему таблица прилива проверяется ночью?"),
        ("Prüfe die Tabellen", "Die Gezeitentabellen werden nachts berechnet, wegen der Last.", "wann wird die Gezeitentabelle nachts berechnet?"),
    ],
)  # fmt: skip
def test_other_languages(world, app, request_, answer, prompt):
    world.claude(app).turn(request_, answer)
    assert answer in asked(world, app, prompt)


def test_a_hidden_name_is_masked_in_a_passage(world, app):
    world.claude(app).turn(
        "Batch the payouts", "Payouts are batched weekly because nightjar bills per transfer."
    )
    world.note("nightjar", "---\nvisibility: private\n---\n")
    said = asked(world, app, "why are payouts batched weekly?")
    assert "[private] bills" in said and "nightjar" not in said


def test_a_late_look_up_names_the_tool_and_is_counted(world, app):
    hang_at_the_archive(world)
    world.lower_deadlines(RECALL=0.2, PREPARING=0.2)
    said = asked(world, app, "why is VAT rounded per line in tallyho?")
    assert "## tallyho" in said and "search_federation" in said
    assert "for 1 of the last 1 prompts" in world.run("why").stdout
    assert "for 1 of the last 1 prompts" in world.run("doctor", status=None).stdout


def passages(world):
    with closing(sqlite3.connect(world.locations.passages)) as db:
        return db.execute("SELECT checksum FROM passage ORDER BY checksum").fetchall()


def test_passages_that_grew_equal_those_made_at_once(world, app):
    talk, chance = world.claude(app), random.Random(5)
    words = "ledger invoice penny quota harbour tariff gauge berth pilot".split()
    for _ in range(40):
        text = " ".join(chance.choices(words, k=chance.choice((2, 14))))
        chance.choice([talk.user, talk.assistant, talk.assistant, lambda line: talk.command(line, line, 1)])(
            text
        )
        world.ingest()
    grown = passages(world)
    world.write(world.locations.passages, "junk" * 999)
    world.ingest()
    assert len(grown) > 15 and passages(world) == grown


def test_any_text_is_cut_and_looked_up_without_an_error():
    chance = random.Random(11)
    pieces = [
        "```",
        "\n",
        "\n\n",
        "## ",
        "**",
        "word ",
        "x" * 700,
        ". ",
        "a.py",
        "/",
        "。",
        "キー",
        "훅을",
        '"',
        ": ",
        "é",
    ]
    for _ in range(1500):
        text = "".join(chance.choices(pieces, k=chance.randrange(40)))
        cut = list(cutting.pieces(text))
        assert all(0 <= piece.end - piece.start <= cutting.LONGEST for piece in cut)
        assert all(one.end <= other.start for one, other in pairwise(cut))
        assert not any('"' in cue.term for cue in Cues(text).words)


def test_a_look_up_that_speaks_imports_nothing_heavy(world, app):
    world.leave_unmeasured()
    python, *rest = shlex.split(world.hook_command().removesuffix(" || exit 0"))
    payload = {
        "hook_event_name": "UserPromptSubmit",
        "cwd": str(app),
        "prompt": "why is VAT rounded per line?",
    }
    result = subprocess.run(
        [python, "-X", "importtime", *rest],
        input=json.dumps(payload),
        capture_output=True,
        text=True,
        check=True,
    )
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert REASON in result.stdout
    assert not imported & {"re", "json", "typing", "datetime"}


def test_an_order_that_is_given_often_gets_nothing(world, app):
    order = "regenerate the invoice fixtures"
    for days_ago in (1, 2):
        world.claude(app, days_ago=days_ago).turn(
            order, "The invoice fixtures are regenerated; they don't include refunds."
        )
    assert asked(world, app, order) == ""


def test_search_finds_an_inflected_word(world, app):
    world.claude(app).turn("Добавь проверку таблицы приливов", "Готово.")
    world.ingest()
    assert world.json("search", "проверка")


def test_a_muted_projects_passages_are_not_brought_up(world, app):
    world.run("edit", "tallyho", "--mute")
    for folder in (app, world.home):
        for prompt in ("why is VAT rounded per line?", "why did we round VAT per line?", "where were we?"):
            assert '"' not in asked(world, folder, prompt)


@pytest.mark.parametrize(
    ("order", "warning"),
    [
        ("Store the audit log in MongoDB", "only run Postgres"),
        ("Cache the exchange rates in Redis", "went stale"),
    ],
)
def test_an_order_that_walks_into_something_known(world, app, order, warning):
    world.claude(app, days_ago=3).turn("Add sessions", "Shall I?").turn(
        "No, never use MongoDB, we only run Postgres."
    )
    talk = world.claude(app, days_ago=2)
    talk.turn("Cache the exchange rates in Redis", "I reverted the Redis cache, as the rates went stale.")
    assert warning in asked(world, app, order)


@pytest.mark.parametrize("prompt", ["what happened to src/export.py?", "what was done to export.py?"])
def test_a_file_with_an_everyday_name(world, app, prompt):
    talk = world.claude(app).user("Excel garbles it").edit(app / "src/export.py")
    talk.assistant("Fields are now separated by semicolons, which German Excel expects.")
    assert "semicolons" in asked(world, app, prompt)
    assert world.json("search", "--file", "~/code/tallyho/src/export.py")


def test_a_time_goes_by_the_agent_and_the_projects_that_are_named(world, app):
    ferry = world.project("code/ferryman", git=True)
    world.claude(app, days_ago=1).turn("Move the customer list from spreadsheets into the database")
    world.codex(ferry, days_ago=1).turn("Draw the winter timetable for the northern islands")

    def told(prompt):
        said = asked(world, app, prompt).partition("The work of that time")[2]
        return "spreadsheets" in said, "timetable" in said

    assert told("what did I do yesterday?") == (True, False)
    assert told("what did Codex do yesterday?") == (False, True)
    assert told("what did I do yesterday across all projects?") == (True, True)
    assert told("what did I do yesterday in tallyho and ferryman?") == (True, True)


def test_preparing_episodes_after_a_look_up_logs_no_error(world, app):
    for days_ago in (3, 4, 5):
        world.claude(app, days_ago=days_ago).turn("Export it", "The spreadsheet export uses semicolons.")
    assert "## tallyho" in asked(
        world, world.home, "why does tallyho use semicolons in the spreadsheet export?"
    )
    assert world.errors() == ""


def test_a_hidden_name_finds_no_passage(world, app):
    world.claude(app).turn(
        "Batch the payouts", "Payouts are batched weekly because nightjar bills per transfer."
    )
    assert "weekly" in asked(world, app, "why nightjar?")
    world.note("nightjar", "---\nvisibility: private\n---\n")
    assert "weekly" not in asked(world, app, "why nightjar?")
