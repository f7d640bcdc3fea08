"""What is kept of VS Code's chats."""

import json

import pytest

from byheart.agents.vscode.uris import path_of
from tests.agents.samples import append
from tests.agents.vscode_chats import (
    CREATED,
    USER,
    Call,
    chat,
    chat_path,
    log,
    push,
    put,
    request,
    terminal,
    tool_part,
    uri,
    whole,
    write,
)

FIRST = request("Add retries", "Retries are in.")
SECOND = request("Now document it", "It is documented.", turn=1)
BOTH = ["Add retries", "Retries are in.", "Now document it", "It is documented."]
FENCE = "\n```\n"


@pytest.fixture
def app(world):
    return world.project("code/app")


def texts(world):
    return [text for (text,) in world.messages("text")]


def undone(world):
    return [text for text, is_undone in world.messages("text, undone") if is_undone]


def folders(world):
    world.ingest()
    return [folder for (folder,) in world.query("SELECT folder FROM visit ORDER BY id")]


def begun(ended):
    """The request as it is when its reply begins."""
    return {key: ended[key] for key in ("requestId", "timestamp", "message")} | {"modelState": {"value": 0}}


def test_a_turn_with_all_that_it_did(world, app):
    file = uri(app / "a.py")
    edit = Call(
        "replace_string_in_file", {"filePath": f"{app}/a.py"}, shown={"toolId": "copilot_replaceString"}
    )
    turn = request(
        "Add retries",
        {"kind": "thinking", "value": "Hmm"},
        "I'll look.",
        Call("read_file", {"filePath": f"{app}/a.py"}, "pass", shown={"toolId": "copilot_readFile"}),
        Call("manage_todo_list", {"todoList": [{"title": "Ship it", "status": "completed"}]}),
        edit,
        FENCE,
        {"kind": "undoStop"},
        {"kind": "codeblockUri", "uri": file, "isEdit": True},
        {"kind": "textEditGroup", "uri": file},
        FENCE,
        "Retries are in ",
        {"kind": "inlineReference", "inlineReference": file},
        ":\n```py\nretry()\n```",
        metadata={"summaries": [{"text": "So far: retries."}]},
    )
    write(world, app, turn, customTitle="Retries")
    assert world.messages() == [
        ("user", "Add retries"),
        ("assistant", "I'll look."),
        ("tool", f"{app}/a.py"),
        ("todos", "[x] Ship it"),
        ("edit", f"{app}/a.py"),
        ("assistant", "Retries are in `a.py`:\n```py\nretry()\n```"),
        ("summary", "So far: retries."),
    ]
    start = CREATED + 60_000
    assert world.query("SELECT title, started, ended FROM conversation") == [("Retries", start, start + 5000)]


def ran(output="", **details):
    return Call("run_in_terminal", {"command": "make"}, output, terminal("make", **details))


@pytest.mark.parametrize(
    ("call", "stored"),
    [
        (ran("Built", terminalCommandState={"exitCode": 0}), ("make", 1, 0, "Built")),
        (ran("No\n\nCommand exited with code 2"), ("make", 0, 2, "No\n\nCommand exited with code 2")),
        (ran("Running", isBackground=True), ("make", None, None, "Running")),
        (ran("No\n<PostToolUse-context>\nOurs\n</PostToolUse-context>"), ("make", None, None, "No")),
        (ran(commandLine={"original": "make", "userEdited": "make -j"}), ("make -j", None, None, "")),
        (ran(commandLine={"original": "make", "toolEdited": "sandbox make"}), ("make", None, None, "")),
        (ran()._replace(shown={"isConfirmed": {"type": 5}}), ("make", 0, None, "")),
        (ran("Built")._replace(shown=None), ("make", None, None, "Built")),
        (
            tool_part(
                "run_in_terminal",
                **terminal(
                    "make", terminalCommandState={"exitCode": 1}, terminalCommandOutput={"text": "\x1b[31mNo"}
                ),
            ),
            ("make", 0, 1, "No"),
        ),
        (tool_part("run_in_terminal", toolSpecificData={"command": "make"}), ("make", None, None, "")),
        (
            Call("create_and_run_task", {"task": {"command": "make", "args": ["a b"]}}),
            ("make 'a b'", None, None, ""),
        ),
    ],
)
def test_a_command_and_how_it_ended(world, app, call, stored):
    write(world, app, request("Build", call))
    assert world.messages("kind, text, ok, exit_code, output")[1:] == [("command", *stored)]


def test_parts_with_ids_of_their_own_are_joined_to_the_calls_in_order(world, app):
    calls = [
        Call("read_file", {"filePath": "a.py"}, shown={"toolCallId": "x", "toolId": "copilot_readFile"}),
        Call("create_file", {"filePath": "b.py"}, "ERROR while calling tool: no", {"toolCallId": "y"}),
        Call("run_in_terminal", {"command": "make"}, "Built", {"toolCallId": "z"}),
    ]
    write(world, app, request("Build", *calls))
    stored = [("a.py", 1), (f"{app}/b.py", 0), ("make", None)]
    assert world.messages("text, ok")[1:] == stored


def test_calls_whose_ids_repeat_are_all_kept(world, app):
    parts = [tool_part("run_in_terminal", toolCallId="call_0", **terminal(line)) for line in ("ls", "pwd")]
    write(world, app, request("Look", *parts), request("Again", parts[0], turn=1))
    assert texts(world) == ["Look", "ls", "pwd", "Again", "ls"]


def test_edits_that_no_call_names(world, app):
    reply = [
        tool_part("copilot_applyPatch", subAgentInvocationId="sub"),
        {"kind": "textEditGroup", "uri": uri(app / "a.py")},
        {"kind": "textEditGroup", "uri": {"scheme": "untitled", "path": "Untitled-1"}},
        {"kind": "workspaceEdit", "edits": [{"oldResource": uri(app / "b.py")}]},
    ]
    write(world, app, request("Tidy", *reply))
    assert world.messages()[1:] == [("edit", f"{app}/a.py"), ("edit", f"{app}/b.py")]


def test_what_is_typed_at_a_terminals_question_is_not_kept(world, app):
    asked = {
        "kind": "questionCarousel",
        "questions": [{"id": "q"}],
        "data": {"q": "hunter2"},
        "terminalId": "t",
    }
    write(world, app, request("Log in", asked, Call("send_to_terminal", {"id": "t", "command": "hunter2"})))
    world.ingest()
    assert b"hunter2" not in world.stored_bytes()


def test_a_button_is_no_prompt_and_autopilots_summary_is_an_answer(world, app):
    done = Call("task_complete", {"summary": "All done."})
    write(world, app, FIRST, request('@agent Continue: "Go on?"', done, turn=1, confirmation="Continue"))
    assert world.messages()[2:] == [("notice", '@agent Continue: "Go on?"'), ("assistant", "All done.")]


def test_a_reply_is_stored_once_it_has_ended_and_not_again_when_the_log_is_compacted(world, app):
    response = ["requests", 0, "response"]
    path = append(world, chat_path(world, app), whole([]), push(["requests"], begun(FIRST)))
    append(world, path, push(response, {"value": "Retries a"}))
    assert texts(world) == BOTH[:1]
    append(world, path, push(response, {"value": "Retries are in."}, i=0))
    append(world, path, put(["requests", 0, "modelState"], {"value": 1}))
    assert texts(world) == BOTH[:2]
    write(world, app, FIRST, SECOND)
    assert texts(world) == BOTH
    assert undone(world) == []


def test_a_document_that_goes_on_as_a_log(world, app):
    streaming = begun(FIRST) | {"modelState": {"value": 2}, "response": [{"value": "Retries a"}]}
    for turn, stored in ((streaming, BOTH[:1]), (FIRST, BOTH[:2])):
        world.write(chat_path(world, app, "s.json"), json.dumps(chat([turn])))
        assert texts(world) == stored
    write(world, app, FIRST, SECOND)
    assert texts(world) == BOTH


def test_a_cancelled_reply_is_kept_as_far_as_it_got(world, app):
    write(world, app, begun(FIRST) | {"modelState": {"value": 2}, "response": [{"value": "Retries a"}]})
    assert texts(world) == ["Add retries", "Retries a"]


def test_the_first_releases_chat(world, app):
    old = {"creationDate": CREATED, "requests": [{"message": "Add retries", "response": "Retries are in."}]}
    world.project(f"{USER}/globalStorage/github.copilot-chat")
    world.write(chat_path(world, app, "old.json"), json.dumps(old))
    assert texts(world) == BOTH[:2]
    assert world.query("SELECT session_id, started FROM conversation") == [("old", CREATED)]


@pytest.mark.parametrize(
    "change",
    [push(["requests"], i=1), put(["requests", 1, "shouldBeRemovedOnSend"], {"requestId": "r1"})],
)
def test_the_last_turn_is_taken_back(world, app, change):
    path = write(world, app, FIRST, SECOND)
    world.ingest()
    append(world, path, change)
    assert undone(world) == BOTH[2:]


def test_the_first_turn_is_deleted_and_the_rest_is_added_again(world, app):
    path = write(world, app, FIRST, SECOND)
    world.ingest()
    append(world, path, push(["requests"], SECOND, i=0))
    assert undone(world) == BOTH[:2]


def test_a_bad_line_costs_its_own_request_and_is_reported(world, app):
    third = request("Ship it", "It is shipped.", turn=2)
    later = log(
        put(["requests", 1, "modelState"], {"value": 1}),
        push(["requests"], begun(third)),
        push(["requests", 2, "response"], *third["response"]),
        put(["requests", 2, "modelState"], {"value": 1}),
    )
    path = write(world, app, FIRST, SECOND)
    world.ingest()
    world.write(path, log(whole([FIRST])) + '{"kind": 2, "k\n' + later)
    assert ["1 of its lines" in problem.reason for problem in world.ingest().problems] == [True]
    assert texts(world) == [*BOTH, "Ship it", "It is shipped."]
    assert undone(world) == []


def test_a_chat_in_which_nothing_was_asked_is_no_conversation(world, app):
    write(world, app, FIRST)
    write(world, app, name="empty")
    world.ingest()
    assert world.query("SELECT session_id FROM conversation") == [("s",)]


def test_a_prompt_that_came_with_a_card_is_marked(world, app):
    frames = "[byheart] This folder's project: app\n[/byheart]\n[byheart]\n## tidepool\n[/byheart]"
    rendered = [{"text": f"Additional instructions from hooks: {frames}"}]
    write(world, app, request("Add retries", metadata={"renderedUserMessage": rendered}))
    assert world.messages("label") == [("card",)]


@pytest.mark.parametrize(
    ("given", "path"),
    [
        ("file:///home/ann/my%20app%23", "/home/ann/my app#"),
        ("file:///c%3A/Users/Ann/app", "C:/Users/Ann/app"),
        ("vscode-remote://ssh-remote%2Bbuild/srv/app", "/srv/app"),
        ("file://wsl.localhost/Ubuntu/srv/app", "/wsl.localhost/Ubuntu/srv/app"),
        ("vscode-vfs://github/ann/app", ""),
        ("file://[", ""),
        ({"scheme": "file", "path": "/c:/app/100%25.py"}, "C:/app/100%25.py"),
        ({"fsPath": "c:\\app"}, "C:/app"),
    ],
)
def test_the_path_of_a_uri(given, path):
    assert path_of(given) == path


def test_a_window_with_several_folders(world, app):
    roots = '{"folders": [{"path": "../code/app"}, /* mine */ {"uri": "file:///srv/api"},]}'
    file = world.write("spaces/all.code-workspace", roots)
    write(world, {"workspace": file.as_uri()}, FIRST)
    assert folders(world) == [str(app), "/srv/api"]


def test_a_workspace_that_cannot_be_read_is_known_by_its_links(world):
    turn = request("Add retries", {"value": "Done.", "baseUri": uri("/srv/api/")})
    write(world, {"workspace": "vscode-remote://wsl%2Bubuntu/srv/all.code-workspace"}, turn)
    assert folders(world) == ["/srv/api"]


@pytest.mark.parametrize("user", [USER, "AppData/Roaming/Code - Insiders/User"])
def test_a_window_without_a_folder(world, user):
    world.write(f"{user}/globalStorage/emptyWindowChatSessions/s.jsonl", log(whole([FIRST])))
    assert texts(world) == BOTH[:2]
    assert folders(world) == []
