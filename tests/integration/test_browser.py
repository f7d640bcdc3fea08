import pytest

from byheart.install.demo import write_history
from tests.support.page import CHROMIUM, browsing, serving
from tests.support.rules import Repo

pytestmark = pytest.mark.integration


@pytest.fixture
def page(world):
    if not CHROMIUM:
        pytest.skip("needs chromium on the PATH")
    write_history(str(world.home))
    with serving(world.env) as ui, browsing() as opened:
        complaints = []
        opened.on("console", lambda message: complaints.append(message.text))
        opened.on("pageerror", complaints.append)
        opened.on("request", lambda request: ui.host in request.url or complaints.append(request.url))
        opened.goto(ui.address)
        yield opened
        assert complaints == []


def test_correcting_a_card_changes_the_hooks_next_answer(world, page):
    assert "Reconciles Stripe" in world.ask("What is ledger-sync?")
    page.get_by_role("link", name="ledger-sync").click()
    assert "\n".join(page.locator(".line").all_inner_texts()) == world.card("ledger-sync")
    page.get_by_label("Summary").fill("Keeps the books <b>honest</b>.")
    page.get_by_role("button", name="Save").click()
    page.get_by_label("A new fact").fill("It runs on Fly.")
    page.keyboard.press("Enter")
    page.get_by_text("Remembered.").wait_for()
    answer = world.ask("What is ledger-sync?")
    assert 'What: "Keeps the books <b>honest</b>."' in answer and "It runs on Fly." in answer
    page.get_by_label("Visibility").select_option("private")
    page.get_by_role("button", name="Save").click()
    page.get_by_text("no agent gets it").wait_for()
    assert world.ask("What is ledger-sync?", session_id="2") == ""


def test_search_by_keyboard_leads_into_the_conversation_which_can_be_forgotten(world, page):
    page.keyboard.press("/")
    page.keyboard.type("sharpness")
    page.keyboard.press("Enter")
    page.locator(".hit").first.click()
    assert page.locator(".found mark").inner_text() == "sharpness"
    page.get_by_role("button", name="Forget this conversation").click()
    page.get_by_role("button", name="Forget it for good").click()
    page.get_by_text("It is forgotten.").wait_for()
    assert b"sharpness" not in world.stored_bytes()


def test_recognition_as_you_type_ratifying_and_a_narrow_screen(world, page):
    world.ask("What is ledger-sync?")
    repo = Repo(world, "code/tidepool")
    draft = repo.add("Never push.", ratify=False)
    page.set_viewport_size({"width": 360, "height": 700})
    page.get_by_role("link", name="Recognition").click()
    page.get_by_label("A prompt").press_sequentially("fix tidepool")
    page.locator("#recognised").get_by_text("## tidepool").wait_for()
    assert int(page.locator("td.number").first.inner_text()) > 50
    page.get_by_role("link", name="Rules").click()
    page.get_by_role("button", name="Ratify").click()
    page.get_by_text("It is in force.").wait_for()
    assert repo.in_force() == [draft]
    for name in ("Rules", "Recognition", "Search", "Projects", "ledger-sync"):
        page.get_by_role("link", name=name).click()
        page.wait_for_load_state()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, name
