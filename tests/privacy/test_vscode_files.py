"""Every way in which a file comes into a chat in VS Code counts for the verdict."""

import json

import pytest

from tests.agents.vscode_chats import Call, request, terminal, tool_part, uri, write
from tests.privacy.test_agents_tools import FILE, QUOTE, restrict
from tests.privacy.test_verdicts import seen


def attaching(**attachment):
    return request("Look", QUOTE, variableData={"variables": [attachment]})


def replying(part):
    return request("Look", part, QUOTE)


GIVEN = [
    attaching(kind="file", value=uri(FILE)),
    attaching(kind="file", value={"uri": uri(FILE), "range": {"startLineNumber": 1}}),
    attaching(kind="file", value=uri(FILE) | {"scheme": "vscode-remote", "authority": "wsl+ubuntu"}),
    attaching(kind="directory", value=uri("$APP/hr")),
    attaching(kind="paste", value="1", copiedFrom={"uri": uri(FILE)}),
    attaching(kind="image", references=[{"reference": uri("$APP/hr/a.png")}]),
    request("Look", QUOTE, contentReferences=[{"reference": uri(FILE)}]),
    request("Look", QUOTE, usedContext={"documents": [{"uri": uri(FILE)}]}),
    replying(Call("read_file", {"filePath": FILE, "startLine": 1})),
    replying(Call("read_file", {"filePath": FILE}, shown=None)),
    replying(Call("grep_search", {"query": "pay"}, f'1 match\n<match path="{FILE}" line=1>\n1\n</match>')),
    replying(Call("semantic_search", {"query": "pay"}, shown={"resultDetails": [{"uri": uri(FILE)}]})),
    replying(Call("run_in_terminal", {"command": "make"}, shown=terminal("make", cwd=uri("$APP/hr")))),
    replying(Call("send_to_terminal", {"command": "cat hr/a.md"})),
    replying(
        tool_part("copilot_readFile", subAgentInvocationId="a", pastTenseMessage={"uris": {"": uri(FILE)}})
    ),
    replying(tool_part("mcp_files_read", resultDetails={"input": json.dumps({"path": FILE})})),
    replying(Call("get_errors", {}, f'<errors path="{FILE}">\n1\n</errors>')),
    replying(Call("semantic_search", {"query": "pay"}, f"Here is an excerpt in `{FILE}`:\n1")),
    attaching(kind="terminalCommand", command="cat hr/a.md", value="1"),
    attaching(kind="file", value=uri(FILE) | {"scheme": "git"}),
    replying({"kind": "textEditGroup", "uri": uri(FILE)}),
]
ONLY_NAMED = [
    attaching(kind="implicit", value=uri(FILE), enabled=False),
    replying(Call("file_search", {"query": "pay"}, shown={"resultDetails": [uri(FILE)]})),
]


def write_case(world, case):
    app = world.project("code/app")
    write(world, app, json.loads(json.dumps(case).replace("$APP", app.as_posix())))


@pytest.mark.parametrize("case", GIVEN)
def test_a_private_file(world, case):
    write_case(world, case)
    assert len(seen(world)) == 1
    restrict(world, "private")
    assert len(seen(world)) == 0


@pytest.mark.parametrize("case", GIVEN)
def test_nothing_is_stored_after_an_excluded_file(world, case):
    write_case(world, case)
    restrict(world, "exclude")
    world.ingest()
    assert b"xylophone" not in world.stored_bytes()


@pytest.mark.parametrize("case", ONLY_NAMED)
def test_a_file_that_is_only_named_restricts_nothing(world, case):
    write_case(world, case)
    restrict(world, "exclude")
    assert ("assistant", QUOTE) in world.messages()


def test_any_folder_of_the_window_that_is_excluded_keeps_the_chat_out(world):
    file = world.write("code/all.code-workspace", '{"folders": [{"path": "api"}, {"path": "app/hr"}]}')
    write(world, {"workspace": file.as_uri()}, request("Look", QUOTE))
    restrict(world, "exclude")
    assert world.messages() == []
