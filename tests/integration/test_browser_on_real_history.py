"""The page's main jobs, in a browser, on real histories. Nothing of their text is written here."""

import subprocess
import sys
from collections import defaultdict
from datetime import datetime

import pytest

from tests.support.page import CHROMIUM, browsing, serving
from tests.support.rules import Repo

pytestmark = pytest.mark.integration

JOINED = "message JOIN conversation ON conversation.id = conversation_id"
PROJECTS = ("chkit", "cyspbot", "repiq")


@pytest.fixture
def page(world, shared_data):
    if not CHROMIUM:
        pytest.skip("needs chromium on the PATH")
    lay_out = shared_data.parent / "tools/history/histories.py"
    subprocess.run([sys.executable, lay_out, *PROJECTS, world.home], env=world.env, check=True)
    with serving(world.env) as ui, browsing() as opened:
        complaints = []
        opened.on("pageerror", complaints.append)
        opened.ui = ui
        opened.goto(ui.address)
        yield opened
        assert complaints == []


def open_project(page, name):
    page.goto(page.ui.address)
    page.get_by_role("link", name=name, exact=True).click()


def press(page, name, within=None):
    with page.expect_navigation():
        (within or page).get_by_role("button", name=name, exact=True).first.click()


def test_every_link_of_a_search_leads_to_its_words(world, page):
    def last_words_of_the_longest(whose):
        where = f"kind = 'assistant' AND {whose}"
        ((text,),) = world.query(
            f"SELECT text FROM {JOINED} WHERE {where} ORDER BY length(text) DESC LIMIT 1"
        )
        return " ".join([word for word in text.split() if word.isalpha() and len(word) > 6][-5:])

    of_a_parent = last_words_of_the_longest("parent = ''")
    # Not its report, which its parent has too.
    of_a_subagent = last_words_of_the_longest("parent != '' AND driver = '' AND length(text) < 400")
    seen = defaultdict(int)
    for width, query in ((1280, of_a_subagent), (400, "migration checksum"), (820, of_a_parent)):
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(page.ui.url("/search", q=query))
        hits = page.locator("a.hit").evaluate_all("links => links.map(link => link.href)")
        others = page.locator("main a:not(.hit)").evaluate_all("links => links.map(link => link.href)")
        assert hits and all(page.request.get(address).ok for address in set(others))
        for address in hits:
            assert page.goto(address).ok
            assert 0 <= page.locator("#hit mark").first.bounding_box()["y"] < 800, address
            assert page.locator(".found").count() == 1 and page.locator("nav.pager").count() == 2
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            onwards = page.locator("nav.pager a").evaluate_all("links => links.map(link => link.href)")
            assert all(page.request.get(address).ok for address in set(onwards))
            found_id = page.locator(".found").get_attribute("id").removeprefix("m")
            seen["sub-agent"] += world.query(
                f"SELECT parent != '' FROM {JOINED} WHERE message.id = {found_id}"
            )[0][0]
            seen["long"] += page.locator(".found details").count()
    assert min(seen["sub-agent"], seen["long"]) > 0, seen

    page.goto(page.ui.url("/search", q="migration checksum", project="chkit"))
    press(page, "Forget this exact phrase…")
    assert "“migration checksum”" in page.locator("h1").inner_text()
    assert "It goes everywhere" in page.locator("main").inner_text()


def test_filters_recognition_and_narrow_screens(world, page):
    def listed(period):
        page.goto(page.ui.url("/", period=period))
        return page.locator("a.name").all_inner_texts()

    assert listed("..2025-07") == []
    ((started,),) = world.query("SELECT min(started) FROM conversation WHERE agent = 'codex' AND started > 0")
    assert listed(f"{datetime.fromtimestamp(started / 1000):%Y-%m-%d}") == ["cyspbot"]
    assert listed("Marhc") == [] and "is not a period" in page.get_by_role("alert").inner_text()

    for width in (400, 820):
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(page.ui.address)
        assert [date.is_visible() for date in page.locator("time").all()] == [True] * len(PROJECTS)
        open_project(page, "chkit")
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        jump = page.get_by_role("link", name="Correct it")
        assert jump.bounding_box()["y"] < 800
        jump.click()
        assert 0 <= page.get_by_label("Summary").bounding_box()["y"] < 800

    prompt, folder = "why do we store the migration journal in clickhouse?", world.home / "code/chkit"
    sent = world.ask(prompt, cwd=folder)
    assert "Evidence from earlier work" in sent
    page.get_by_role("link", name="Recognition").click()
    page.get_by_label("Asked from this folder").fill(str(folder))
    page.get_by_label("A prompt").fill(prompt)
    assert page.locator("pre.code").text_content() == sent
    page.get_by_role("link", name="Projects").click()
    page.go_back()
    assert (
        page.locator("pre.code").text_content() == sent
        and "tokens" in page.locator("#recognised").inner_text()
    )


def test_correcting_a_project(world, page):
    world.run("edit", "repiq", "--summary", "Facts on libraries.", "--visibility", "private")
    whole, part = world.json("show", "chkit"), world.json("show", "repiq", "--access", "private")
    open_project(page, "chkit")
    threads = world.json("recent", "--threads", "--project", "chkit")
    assert threads[0]["title"] in page.locator("#threads").inner_text()
    page.get_by_label("Merge into this one").fill("repiq")
    press(page, "Save")
    assert "Together they are private" in page.locator("main").inner_text() and "chkit" in world.names()
    press(page, "Merge")
    assert page.get_by_label("Summary").input_value() == whole["summary"]
    page.get_by_label("Summary").fill("Both at once.")
    press(page, "Save")
    press(page, "Split off")
    assert world.json("show", "repiq", "--access", "private") == part

    page.get_by_label("A new fact").fill("It ships on Tuesdays.")
    with page.expect_navigation():
        page.get_by_role("button", name="Remember").dblclick()
    assert len(world.json("show", "chkit")["facts"]) == 1
    press(page, "Remove")
    assert world.json("show", "chkit")["facts"] == []

    for is_archived in (True, False, True, False):
        page.get_by_label("Archived").set_checked(is_archived)
        press(page, "Save")
        assert (world.json("show", "chkit")["status"] == "archived") == is_archived

    for label in ("Pin", "Dismiss", "Make a rule"):
        press(page, label, page.locator(".lesson", has_not_text="pinned").first)
    choices = [lesson["choice"] for lesson in world.json("lessons", "chkit", "--all")]
    assert sorted(filter(None, choices)) == ["dismissed", "pinned", "rule"]


def test_settling_drafts_and_suggestions(world, page):
    repo = Repo(world, "code/chkit", new=False)
    draft = repo.add("It passes.", "--verify", "true", "--verify", "test -d .", ratify=False)
    page.get_by_role("link", name="Rules").click()
    first, second = (check.bounding_box() for check in page.locator(".limit code").all())
    assert second["y"] >= first["y"] + first["height"]
    press(page, "Ratify")
    repo.run("task", "verify")
    page.reload()
    assert page.locator(".contracts .badge").all_inner_texts() == ["Met"]

    before = [one["sentence"] for one in repo.json("rules", "suggest")]
    assert page.locator("#to-ratify .name").all_text_contents() == before[:10]
    press(page, "Turn down")
    press(page, "Ratify for chkit")
    assert [one["sentence"] for one in repo.json("rules", "suggest")] == before[2:]
    assert len(repo.in_force()) == 2 and draft in repo.in_force()
