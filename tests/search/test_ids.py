"""Every id that search prints can be read."""

import shlex
from urllib.parse import parse_qsl

import pytest

from byheart import Memory
from tests.support.page import serving
from tests.web.test_page import links


@pytest.fixture
def app(world):
    return world.project("code/app")


def spawn(world, folder, parent_id):
    return world.codex(folder, source={"subagent": {"thread_spawn": {"parent_thread_id": parent_id}}})


def chain(world, folder, parent_id, depth):
    """Sub-agents, each started by the one before."""
    found = []
    for level in range(depth):
        answer = f"The almanac has table {level}, for {parent_id}."
        found.append(spawn(world, folder, parent_id).turn("Look into it", answer))
        parent_id = found[-1].id
    return found


def test_each_printed_command_reads_its_hit(world, app):
    top = world.codex(app).turn()
    chain(world, app, top.id, 3)
    chain(world, app, "gone-parent", 2)
    for number, session_id in enumerate(["it's a; name", "-dashed", top.id]):
        transcript = world.claude(app)
        transcript.id = session_id
        transcript.path = transcript.path.with_name(f"{session_id}.jsonl")
        transcript.turn("Which book?", f"Almanac number {number}.")
    world.ingest()
    printed = world.run("search", "almanac", "--limit", 20).stdout
    commands = [line.partition("byheart ")[2] for line in printed.split("\n") if "byheart read" in line]
    pages = [world.run(*shlex.split(command)).stdout for command in commands]
    assert all("lmanac" in page for page in pages)
    assert len({page.partition("\n")[0] for page in pages}) == 8
    for hit in Memory().search("almanac", limit=20):
        assert world.run("read", "--", hit.session_id).stdout


def test_a_message_is_found_at_any_depth_below_an_id_and_nowhere_else(world, app):
    top, other = world.codex(app).turn(), world.codex(app).turn()
    deepest = chain(world, app, top.id, 3)[-1]
    world.ingest()
    (hit,) = [hit for hit in Memory().search("almanac", limit=20) if "table 2" in hit.text]
    assert world.json("read", top.id[:8], "--around", hit.message_id)["session_id"] == deepest.id
    assert "has no message" in world.run("read", other.id, "--around", hit.message_id, status=1).stderr
    assert "has no message" in world.run("read", top.id, "--around", 10**6, status=1).stderr


def test_sub_agents_that_name_each_other_as_parents(world, app):
    world.codex(app).turn()
    first = spawn(world, app, "second").turn("Look", "The almanac is here.")
    second = spawn(world, app, first.id).turn()
    first.path.write_text(first.path.read_text().replace("second", second.id))
    world.ingest()
    hit = Memory().search("almanac")[0]
    assert world.json("read", hit.session_id, "--around", hit.message_id)["session_id"] == first.id


def test_the_page_has_no_link_to_a_parent_that_is_gone(world, app):
    world.codex(app).turn()
    chain(world, app, "gone-parent", 2)
    world.ingest()
    with serving(world.env) as ui:
        waiting, seen = links(ui.ask("/search", q="almanac").text), set()
        while waiting:
            seen.add(target := waiting.pop())
            path, _, query = target.partition("?")
            if path == "/conversation":
                answer = ui.ask(path, **dict(parse_qsl(query)))
                assert answer.status == 200 and "almanac" in answer.text
                waiting |= links(answer.text) - seen
    assert sum(target.startswith("/conversation") and "around" not in target for target in seen) == 2


def test_recall_leaves_out_the_asking_conversations_sub_agents_at_any_depth(world, app):
    top = world.codex(app).turn()
    child = spawn(world, app, top.id).turn()
    spawn(world, app, child.id).turn("Look", "We dropped the almanac cache because it went stale.")
    world.ingest()
    question = "why did we drop the almanac cache?"
    assert "went stale" in world.ask(question, cwd=app)
    assert "went stale" not in world.ask(question, cwd=app, session_id=top.id)
