import html
import re
from urllib.parse import parse_qsl

import pytest

from byheart.manage.rules import propose
from byheart.rules.rule import Rule
from tests.support.page import serving
from tests.support.rules import Repo


def worked_in(world, path):
    repo = Repo(world, path)
    world.claude(repo.folder).turn("Install the packages").turn("No, use pnpm, not npm.", "I will.")
    return repo


def tabs(text):
    chips = re.search(r'(?s)aria-label="Whose rules">(.*?)</nav>', text)[1]
    links = re.findall(r"uid=(\w*)[^>]*>(.*?)</a>", chips)
    return {re.sub("<.*?>", "", label): uid for uid, label in links}


def section(text, name):
    return html.unescape(re.search(rf'(?s)id="{name}">(.*?)</section>', text)[1])


def press(ui, text, path):
    query = html.unescape(re.search(rf'action="{path}\?([^"]*)"', text)[1])
    return ui.ask(path, {"pressed": ""}, **dict(parse_qsl(query, keep_blank_values=True)))


def test_a_tab_has_what_the_command_lists(world):
    repo = worked_in(world, "acme/backend")
    worked_in(world, "globex/backend")
    repo.add("Be brief.", "--personal", "--deny-command", "yes", hard=False)
    world.git(repo.folder, "worktree", "add", world.home / "acme/other")
    worktree = Repo(world, "acme/other", new=False)
    worktree.add("Made in the worktree.", "--verify", "true")
    waived = worktree.add("Say why.")
    worktree.run("task", "verify")
    worktree.run("task", "waive", waived, "--reason", "Only a comment.")
    repo.add("Two checks.", "--verify", "make a", "--verify", "make b", ratify=False)
    propose(world.locations, str(repo.folder), Rule("", "An agent's idea.", "memory-workflow", hard=False))
    foreign = "---\ndomain: workflow\nmemory_strength: hard\nstatus: ratified\n---\n# From a pull.\n"
    world.write(repo.file("r-foreign"), foreign)
    with serving(world.env) as ui:
        found = tabs(ui.ask("/rules").text)
        assert list(found) == ["backend ~/acme/backend", "backend ~/globex/backend", "Personal"]
        text = ui.ask("/rules", uid=found["backend ~/acme/backend"]).text
    in_force = section(text, "in-force")
    assert sorted(re.findall(r"r-\w+", in_force)) == repo.in_force() and len(repo.in_force()) == 3
    assert "Advises against command" in in_force and "Denies" not in in_force
    assert "From a pull." in section(text, "awaiting-trust")
    assert "proposed by an agent" in text and re.findall(r"Runs</b> <code>(make .)</code></p>", text) == [
        "make a",
        "make b",
    ]
    assert sorted(re.findall(r'class="badge \w+">(Met|Waived|Open)<', text)) == ["Met", "Waived"]


@pytest.mark.parametrize("path", ["/ratify", "/turn-down"])
def test_a_settled_suggestion_is_offered_nowhere_again(world, path):
    one, other = worked_in(world, "code/one"), worked_in(world, "code/other")
    with serving(world.env) as ui:
        uids = tabs(ui.ask("/rules").text)
        text = ui.ask("/rules", uid=uids["one"]).text
        assert press(ui, text, path).status == 303
        assert "turned down already" in press(ui, text, path).text
        world.claude(other.folder).turn("Add lodash").turn("I told you: pnpm, not npm!", "Sorry.")
        world.ingest()
        assert [
            name
            for name, uid in uids.items()
            if "pnpm" in section(ui.ask("/rules", uid=uid).text, "to-ratify")
        ] == []
    assert other.json("rules", "suggest") == one.json("rules", "suggest") == []
    assert (len(one.in_force()), other.in_force()) == (path == "/ratify", [])


def test_the_command_turns_a_suggestion_down_and_an_agent_may_not(world):
    one, other = worked_in(world, "code/one"), worked_in(world, "code/other")
    world.ingest()
    (suggestion,) = one.json("rules", "suggest")
    assert "user's alone" in one.refusal(command=f"byheart rules suggest --dismiss {suggestion['id']}")
    one.run("rules", "suggest", "--dismiss", suggestion["id"])
    assert other.json("rules", "suggest") == []


def test_nothing_is_ratified_for_a_folder_that_has_gone(world):
    repo, _ = worked_in(world, "code/one"), worked_in(world, "code/other")
    with serving(world.env) as ui:
        text = ui.ask("/rules", uid=tabs(ui.ask("/rules").text)["one"]).text
        repo.folder.rename(world.home / "code/renamed")
        answer = press(ui, text, "/ratify")
    assert answer.status == 400 and "is gone" in answer.text and "Whose rules" in answer.text
    assert world.json("rules", "list") == []
