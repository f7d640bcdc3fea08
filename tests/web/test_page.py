import html
import re
from urllib.parse import parse_qsl

from tests.support.library import shelve
from tests.support.page import serving
from tests.support.rules import Repo

MARKUP = "<img src=x onerror=alert(1)>\"'"


def links(text):
    return {html.unescape(each).partition("#")[0] for each in re.findall(r'<a [^>]*href="(/[^"]*)"', text)}


def test_markup_stays_text(world):
    repo = Repo(world, "code/<img src=x>")
    for _ in range(2):
        world.claude(repo.folder, branch=MARKUP).title(MARKUP).turn(MARKUP, f"We chose {MARKUP}.").command(
            MARKUP, MARKUP, 1
        ).edit(MARKUP).turn(f"No, stop using {MARKUP} here")
    shelve(
        world, "clyde", [{"name": f"osprey {MARKUP}", "type": MARKUP, "summary": MARKUP, "aliases": [MARKUP]}]
    )
    world.ingest()
    repo.run("remember", MARKUP, "--about", ".")
    repo.add(MARKUP, "--verify", MARKUP, "--rationale", MARKUP)
    repo.add(f"{MARKUP}!", ratify=False)
    repo.ask(f"What is osprey {MARKUP}?")
    with serving(world.env) as ui:
        waiting, seen = {ui.url("/search", q=MARKUP).partition(ui.host)[2]}, {}
        while waiting:
            path, _, query = (target := waiting.pop()).partition("?")
            answer = ui.ask(path, **dict(parse_qsl(query, keep_blank_values=True)))
            assert answer.status == 200 and "<img src=x" not in answer.text, target
            assert "default-src 'none'" in answer.headers["content-security-policy"]
            seen[target] = answer.text
            waiting |= links(answer.text) - seen.keys()
        assert {target.partition("?")[0] for target, text in seen.items() if "&lt;img src=x" in text} == {
            "/",
            "/entity",
            "/search",
            "/conversation",
            "/recognition",
            "/rules",
        }
        for path, form in (
            ("/recognised", {"prompt": f"osprey {MARKUP}"}),
            ("/forget/preview", {"text": MARKUP}),
            ("/", None),
        ):
            assert "<img src=x" not in ui.ask(path, form, period=MARKUP).text


def test_strangers_and_wrong_requests_are_refused(world):
    world.claude(world.project("code/tidepool")).turn()
    with serving(world.env) as ui:
        form = {"about": "Intruder", "text": "Was here."}
        for path, sent in (("/", None), ("/page.css", None), ("/remember", form)):
            for refused in (
                {"token": ""},
                {"token": "é"},
                {"headers": {"Host": "evil.example"}},
                {"headers": {"Origin": "http://evil.example"}},
                {"headers": {"Origin": "null"}},
            ):
                assert ui.ask(path, sent, **refused).status == 403
        assert (
            ui.ask("/remember", **form).status,
            ui.ask("/remember", {}, {"Content-Length": "999999"}).status,
        ) == (405, 413)
        assert [
            ui.ask(path, page="x", uid="none").status for path in ("/", "/entity", "/conversation", "/none")
        ] == [200, 400, 400, 404]
    assert "Intruder" not in world.names()


def test_lists_are_paged_and_filtered(world):
    shelve(
        world, "clyde", [{"name": f"thing-{number}", "last_touched": "2025-03-01"} for number in range(44)]
    )
    world.claude(world.project("code/tidepool")).turn()
    with serving(world.env) as ui:

        def listed(**query):
            return re.findall(r'class="name"[^>]*>([^<]*)', ui.ask("/", **query).text)

        assert len({name for page in (1, 2, 3) for name in listed(page=page)}) == 45 and len(listed()) == 20
        assert listed(period="7d") == listed(name="TIDE") == ["tidepool"] and "tidepool" not in listed(
            period="2025-Q1"
        )


def test_a_stale_form_changes_only_what_was_typed(world):
    world.claude(world.project("code/tidepool")).turn()
    with serving(world.env) as ui:
        (uid,) = re.findall(r"uid=(\w+)", ui.ask("/").text)
        shown = dict(re.findall(r'name="shown_(\w+)" value="([^"]*)"', ui.ask("/entity", uid=uid).text))
        world.run("edit", "tidepool", "--visibility", "private")
        assert (
            ui.ask(
                "/edit",
                shown | {f"shown_{key}": value for key, value in shown.items()} | {"summary": "Mine."},
                uid=uid,
            ).status
            == 303
        )
    assert [(each["summary"], each["visibility"]) for each in world.entities(access="private")] == [
        ("Mine.", "private")
    ]


def test_a_note_that_fails_to_say_private_is_pointed_out_until_it_is_corrected(world):
    world.note("<b>heron", "---\nname: Heron\nvisiblity: private\n---\nCounts fish.")
    world.note("osprey", "A bird.")
    world.ingest()
    uids = {card.name: card.uid for card in world.view(access="private").all_cards()}
    said = "&lt;b&gt;heron.md: line 3 says private"
    assert "line 3 says private" in world.run("show", "Heron", "--access", "private").stderr
    assert world.run("show", "osprey").stderr == ""
    with serving(world.env) as ui:
        assert said in ui.ask("/").text and said in ui.ask("/entity", uid=uids["Heron"]).text
        assert said not in ui.ask("/entity", uid=uids["osprey"]).text
        world.note("<b>heron", "---\nname: Heron\nvisibility: private\n---\nCounts fish.")
        world.ingest()
        assert said not in ui.ask("/").text


def test_the_preview_of_forgetting_has_examples(world):
    world.claude(world.project("code/app")).turn("Tune the <b>xylophone")
    world.ingest()
    with serving(world.env) as ui:
        (phrase,) = re.findall('name="text" value="(.*?)"', ui.ask("/search", q='"xylophone"').text)
        preview = ui.ask("/forget/preview", {"text": html.unescape(phrase)}).text
    assert "- Tune the &lt;b&gt;xylophone\n  + Tune the &lt;b&gt;(forgotten)" in preview


def alert(answer):
    return html.unescape(re.search(r'role="alert"[^>]*>(.*?)</p>', answer.text)[1])


def test_a_mistake_is_named_beside_its_form_which_keeps_what_was_typed(world):
    for name in ("tidepool", "osprey"):
        world.claude(world.project(f"code/{name}")).turn()
    with serving(world.env) as ui:
        uids = {name: uid for uid, name in re.findall(r"uid=(\w+)[^>]*>(\w+)", ui.ask("/").text)}
        edit = {"name": "tidepool", "shown_name": "tidepool", "summary": "My words.", "merge": "ospray"}
        for answer, cause, typed in (
            (ui.ask("/", period="Marhc"), "is not a period like", 'value="Marhc"'),
            (ui.ask("/search", q="retries", project="tidpool"), "Did you mean tidepool?", 'value="retries"'),
            (ui.ask("/forget/preview", {"text": "ab", "q": "ab"}), "Give a phrase of 4", 'value="ab"'),
            (ui.ask("/remember", {"about": "?", "text": "A person."}), "A name needs", ">A person.<"),
            (ui.ask("/edit", edit, uid=uids["tidepool"]), "Did you mean osprey?", ">My words.<"),
        ):
            assert answer.status == 400 and cause in alert(answer) and typed in answer.text
        assert "no folder ~/code/nowhere" in alert(
            ui.ask("/recognised", {"prompt": "a", "cwd": "~/code/nowhere"})
        )

        world.run("edit", "tidepool", "--merge", "osprey")
        assert "osprey has been merged into tidepool" in alert(ui.ask("/edit", edit, uid=uids["osprey"]))
        world.config("exclude = [")
        assert "config.toml" in alert(ui.ask("/"))


def test_an_empty_memory_is_called_that(world):
    with serving(world.env) as ui:
        answers = [
            ui.ask("/", period="7d"),
            ui.ask("/search", q="retries"),
            ui.ask("/recognised", {"prompt": "a"}),
        ]
    assert all("The memory is empty" in answer.text for answer in answers)


def test_recognition_is_what_the_hook_sends_with_its_rules(world):
    repo = Repo(world)
    world.claude(repo.folder).turn(
        "Pick a database", "We chose postgres because the ledger needs transactions."
    )
    repo.add("Keep commits small.")
    repo.add("Buttons say what they do.", domain="ux")
    world.ingest()
    prompt = "why did we choose postgres for the buttons?"
    world.hook("SessionStart", cwd=repo.folder)
    sent = repo.ask(prompt)
    assert "needs transactions" in sent and "Buttons say" in sent
    with serving(world.env) as ui:
        shown = ui.ask("/recognised", {"prompt": prompt, "cwd": str(repo.folder)}).text
    assert html.unescape(re.search(r'(?s)<pre class="code">(.*?)</pre>', shown)[1]) == sent
    assert repo.run("recognize", prompt) == f"{sent}\n"
