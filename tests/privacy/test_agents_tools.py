"""Each agent's own ways to read a file, to be given one, or to run a command elsewhere count for the verdict."""

import json
import random
from contextlib import suppress

import pytest

from byheart.agents.formats.tool_calls import arguments_in_brief
from byheart.agents.reading import BadLine
from tests.agents import samples
from tests.agents.samples import ANSWERED, OPENCODE_TABLES, append, database
from tests.privacy.test_verdicts import seen


def codex(world, app, name, arguments):
    world.codex(app, paginated=False).user("Look").call(name, "", **arguments)


def gemini_cli(world, app, name, arguments):
    call = {"id": "c", "name": name, "args": arguments, "status": "success"}
    append(world, samples.gemini_cli(world, app, 0), {"id": "g9", "type": "gemini", "toolCalls": [call]})


def copilot_cli(world, app, name, arguments):
    data = {"toolName": name, "arguments": arguments, "toolCallId": "c"}
    append(world, samples.copilot_cli(world, app, 0), {"type": "tool.execution_start", "data": data})


def opencode(world, app, name, arguments):
    part = json.dumps({"type": "tool", "tool": name, "state": {"status": "completed", "input": arguments}})
    row = ("INSERT INTO part VALUES ('09', '02', 's', 1780000000000, ?)", [part])
    database(world, samples.opencode(world, app, 0), OPENCODE_TABLES, row)


def cursor(world, app, name, arguments):
    content = [{"type": "tool_use", "name": name, "input": arguments}]
    append(world, samples.cursor(world, app, 0), {"role": "assistant", "message": {"content": content}})


def cline(world, app, name, arguments):
    path = samples.cline(world, app, 0)
    fields = "".join(f"<{key}>{value}</{key}>" for key, value in arguments.items())
    call = {"role": "assistant", "content": [{"type": "text", "text": f"<{name}>{fields}</{name}>"}]}
    world.write(path, json.dumps([*json.loads(path.read_text()), call]))


def aider(world, app, name, arguments):
    path = samples.aider(world, app, 0)
    world.write(path, f"{path.read_text()}\n> Added {arguments['path']} to {name}  \n")


@pytest.mark.parametrize(
    ("write", "name", "arguments"),
    [
        (codex, "exec_command", {"cmd": "make", "workdir": "FOLDER"}),
        (codex, "view_image", {"path": "FOLDER/a.png"}),
        (gemini_cli, "run_shell_command", {"command": "make", "dir_path": "FOLDER"}),
        (gemini_cli, "read_file", {"file_path": "FOLDER/a.md"}),
        (gemini_cli, "read_many_files", {"include": ["README.md", "FOLDER/*.md"]}),
        (gemini_cli, "mcp_files_read", {"params": {"path": "FOLDER/a.md"}}),
        (opencode, "files_read", {"files": [{"uri": "FOLDER/a.md"}]}),
        (copilot_cli, "view", {"path": "FOLDER/a.md"}),
        (opencode, "bash", {"command": "make", "workdir": "FOLDER"}),
        (opencode, "read", {"filePath": "FOLDER/a.md"}),
        (cursor, "Shell", {"command": "make", "working_directory": "FOLDER"}),
        (cursor, "Read", {"path": "FOLDER/a.md"}),
        (cline, "read_file", {"path": "FOLDER/a.md"}),
        (aider, "the chat", {"path": "FOLDER/a.md"}),
        (aider, "read-only files", {"path": "FOLDER/a.md"}),
    ],
)
@pytest.mark.parametrize("folder", ["../../personal", "/srv/personal"])
def test_a_call_in_a_private_folder(world, write, name, arguments, folder):
    app = world.project("code/app", git=True)
    world.claude(app).turn()  # Aider's history is found in the folders that are known
    write(world, app, name, json.loads(json.dumps(arguments).replace("FOLDER", folder)))
    world.config('private = ["~/other"]')
    assert len(seen(world)) == 2
    world.config('private = ["~/personal", "/srv/personal"]')
    assert len(seen(world)) == 1


# Files that come without a tool call. Each of these writes a turn, then the records, and then an answer.

QUOTE = "It says xylophone."


def claude_records(world, app, *records):
    common = {"sessionId": "s", "cwd": str(app)}
    records = [*records, {"type": "assistant", "message": {"content": QUOTE}}]
    return append(world, samples.claude_code(world, app, 0), *(common | record for record in records))


def codex_records(world, app, *records):
    answer = {"type": "event_msg", "payload": {"type": "agent_message", "message": QUOTE}}
    return append(world, samples.codex(world, app, 0), *records, answer)


def codex_paginated_records(world, app, *records):
    header = {"type": "session_meta", "payload": {"id": "s", "cwd": str(app), "history_mode": "paginated"}}
    return codex_records(world, app, header, *records)


def gemini_cli_records(world, app, *records):
    return append(world, samples.gemini_cli(world, app, 0), *records, {"type": "gemini", "content": QUOTE})


def copilot_cli_records(world, app, *records):
    answer = {"type": "assistant.message", "data": {"content": QUOTE}}
    return append(world, samples.copilot_cli(world, app, 0), *records, answer)


def opencode_records(world, app, *parts):
    insert = "INSERT INTO part VALUES (?, ?, 's', 1780000000000, ?)"
    rows = [(insert, [f"1{at}", "00", json.dumps(part)]) for at, part in enumerate(parts)]
    rows.append((insert, ["20", "02", json.dumps({"type": "text", "text": QUOTE})]))
    return database(world, samples.opencode(world, app, 0), OPENCODE_TABLES, *rows)


def cursor_records(world, app, *prompts):
    records = [{"role": "user", "message": {"content": prompt}} for prompt in prompts]
    answer = {"role": "assistant", "message": {"content": QUOTE}}
    return append(world, samples.cursor(world, app, 0), *records, answer)


def cursor__database_records(world, app, bubble):
    values = {
        "bubbleId:s:11": {"type": 1, "text": "Look"} | bubble,
        "bubbleId:s:12": {"type": 2, "text": QUOTE},
    }
    rows = [
        ("REPLACE INTO cursorDiskKV VALUES (?, ?)", [key, json.dumps(row)]) for key, row in values.items()
    ]
    samples.cursor__database(world, app, 0)
    return database(world, samples.cursor__database(world, app, 1), "", *rows)


def cline_records(world, app, *blocks):
    path = samples.cline(world, app, 0)
    added = [{"role": "user", "content": blocks}, {"role": "assistant", "content": QUOTE}]
    return world.write(path, json.dumps(json.loads(path.read_text()) + added))


def aider_records(world, app, *lines):
    path = samples.aider(world, app, 0)
    added = "".join(f"{line}  \n" for line in lines)
    return world.write(path, f"{path.read_text()}\n{added}\n#### Sum it up  \n\n{QUOTE}\n")


def aider__launch_records(world, app, line):
    path = aider_records(world, app)
    return world.write(path, path.read_text().replace("10:00:00\n", f"10:00:00\n\n{line}  \n"))


def claude_attachment(type, **fields):
    return claude_records, {"type": "attachment", "attachment": {"type": type, **fields}}


def claude_prompt(text, **fields):
    return claude_records, {"type": "user", "message": {"content": text}, **fields}


def claude_call(**arguments):
    call = {"type": "tool_use", "id": "c", "name": "mcp__files__read", "input": arguments}
    return claude_records, {"type": "assistant", "message": {"content": [call]}}


def codex_item(type, **fields):
    payload = {"type": "item_completed", "item": {"type": type, "id": "i", **fields}}
    return codex_paginated_records, {"type": "event_msg", "payload": payload}


def codex_prompt(text, **fields):
    return codex_records, {
        "type": "event_msg",
        "payload": {"type": "user_message", "message": text, **fields},
    }


def codex_response(text):
    payload = {"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]}
    return codex_records, {"type": "response_item", "payload": payload}


def codex_call(name, text):
    payload = {"type": "custom_tool_call", "name": name, "call_id": "c", "input": text}
    return codex_paginated_records, {"type": "response_item", "payload": payload}


def gemini_prompt(*texts):
    content = [{"text": text} for text in texts]
    return gemini_cli_records, {"type": "user", "content": content, "displayContent": [{"text": "Look"}]}


def gemini_editor(opening, **context):
    return gemini_prompt(f"Here is {opening}.\n```json\n{json.dumps(context, indent=2)}\n```")


def copilot_attachment(**fields):
    return copilot_cli_records, {"type": "user.message", "data": {"content": "Look", "attachments": [fields]}}


def opencode_addition(text):
    return opencode_records, {"type": "text", "synthetic": True, "text": text}


def cline_text(text):
    return (
        cline_records,
        {"type": "text", "text": "<feedback>Look</feedback>"},
        {"type": "text", "text": text},
    )


# $APP is the project. Both its folder "hr" and its file "pay scale.md" are restricted.
FILE = "$APP/pay scale.md"
URL = "file://$APP/pay%20scale.md"
IN_IDE = "# Context from my IDE setup:\n\n## Active file: pay scale.md\n\n"
ADD_FILE = "Add file to the chat? (Y)es/(N)o/(A)ll/(S)kip all/(D)on't ask again [Yes]:"
REFERENCED = "\n--- Content from referenced files ---"

GIVEN = [
    claude_attachment("file", filename=FILE, content={"type": "text"}),
    claude_attachment("directory", path="$APP/hr"),
    claude_attachment("nested_memory", path="$APP/hr/CLAUDE.md"),
    claude_attachment("edited_text_file", filename=FILE, snippet="1"),
    claude_attachment("selected_lines_in_ide", filename=FILE, content="1"),
    claude_attachment("selected_lines_in_diff", filePath=FILE, content="1"),
    claude_attachment("plan_file_reference", planFilePath=FILE),
    claude_attachment("relevant_memories", memories=[{"path": FILE}]),
    claude_attachment("instructions", files=[{"path": FILE, "type": "Project"}]),
    claude_prompt(f"<ide_selection>The user selected the lines 1 to 2 from {FILE}:\n1\n</ide_selection>"),
    claude_prompt(f"[Image: source: {FILE}]", isMeta=True),
    claude_prompt(f"[Image: source: {FILE}, original 9x9, displayed at 3x3.]", isMeta=True),
    claude_prompt("<command-name>/review</command-name><command-args>@hr/a.md</command-args>"),
    claude_call(params={"path": "hr/a.md"}),
    claude_call(files=[{"uri": URL}]),
    codex_item("UserMessage", content=[{"type": "local_image", "path": "hr/a.png"}]),
    codex_item("FileChange", changes={"$APP/a.md": {"type": "update", "move_path": FILE}}),
    codex_item("McpToolCall", server="files", tool="read", arguments={"options": {"from": FILE}}),
    codex_prompt("Look", local_images=[FILE]),
    codex_prompt(
        f"# Files mentioned by the user:\n\n## pay scale.md: {FILE}\n\n## My request for Codex:\nLook"
    ),
    codex_prompt(f"\n# Files mentioned by the user:\n\n## a: {FILE} (lines 1-2)\n\n## My request:\nLook"),
    codex_prompt(f"{IN_IDE}## Active selection of the file:\n1\n## My request for Codex:\nLook"),
    codex_response('<image name=[Image #1] path="hr/a.png">'),
    codex_call("write_stdin", json.dumps({"session_id": 1, "chars": "cat hr/a.md\n"})),
    codex_call("js_repl", f"fs.readFileSync('{FILE}')"),
    codex_call("exec", "await tools.write_stdin({session_id: 1, chars: `cat 'pay scale.md' hr/a.md\\n`})"),
    codex_call("exec", "const chars = 'cat hr/a.md'; await tools.write_stdin({session_id: 1, chars})"),
    gemini_prompt("Look at @.", REFERENCED, "\nContent from @pay scale.md:\n", "1"),
    gemini_prompt("Look at @hr/a.md", REFERENCED, "\nContent from @a.md:\n", "1"),
    gemini_editor("the user's editor context", activeFile={"path": FILE, "selectedText": "1"}),
    gemini_editor(
        "a summary of changes in the user's editor context",
        changes={"selectionChanged": {"path": FILE, "selectedText": "1"}},
    ),
    copilot_attachment(type="file", path=FILE),
    copilot_attachment(type="directory", path="$APP/hr"),
    copilot_attachment(type="selection", filePath=FILE, text="1"),
    (opencode_records, {"type": "file", "url": f"{URL}?start=1&end=2"}),
    (opencode_records, {"type": "file", "url": "data:image/png;base64,AA", "source": {"path": "hr/a.png"}}),
    opencode_addition(f'Called the Read tool with the following input: {{"filePath":"{FILE}"}}'),
    opencode_addition(f'<system-reminder>Note: The user selected #1-2 from "{FILE}". ```1```'),
    (cursor_records, f'<attached_files>\n<code_selection path="{URL}" lines="1-2">1</code_selection>'),
    (cursor_records, '<attached_files>\n<file_contents path="pay scale.md" isFullFile="true">1'),
    (cursor_records, "Folder: $APP/hr\nContents of directory:\n<user_query>Look</user_query>"),
    (cursor_records, f"<image_files>\n1. {FILE}\n</image_files><user_query>Look</user_query>"),
    (cursor__database_records, {"context": {"fileSelections": [{"uri": {"fsPath": FILE}}]}}),
    (cursor__database_records, {"context": {"selections": [{"uri": URL}]}}),
    (cursor__database_records, {"context": {"folderSelections": [{"relativePath": "hr"}]}}),
    (cursor__database_records, {"attachedCodeChunks": [{"relativeWorkspacePath": "pay scale.md"}]}),
    (cursor__database_records, {"attachedFoldersNew": ["hr"]}),
    cline_text('<file_content path="pay scale.md">\n1\n</file_content>'),
    cline_text('<folder_content path="hr/">\na.md\n</folder_content>'),
    (cline_records, {"type": "file", "path": FILE, "content": "1"}),
    (aider__launch_records, "> Added pay scale.md to the chat."),
    (aider__launch_records, "> Added ../app/hr/a.md to the chat (read-only)."),
    (aider_records, "#### /add pay*", "> Added pay scale.md to the chat"),
    (aider_records, "#### /read-only hr", "> Added 2 files from directory hr to read-only files."),
    (aider_records, "> pay scale.md", f"> {ADD_FILE} y"),
    (aider_records, "> pay scale.md", f"#### {ADD_FILE} all", f"> {ADD_FILE} a"),
    (aider_records, "#### /git show 'HEAD:pay scale.md'"),
    (aider_records, "#### /git show", "> commit 1234567\n+++ b/hr/a.md\n+1"),
]
ONLY_NAMED = [
    claude_attachment("opened_file_in_ide", filename=FILE),
    claude_attachment("instructions", files=[{"path": FILE, "type": "User"}]),
    claude_prompt(f"<ide_opened_file>The user opened the file {FILE} in the IDE.</ide_opened_file>"),
    codex_prompt(f"{IN_IDE}## Open tabs:\n- a.md: hr/a.md\n\n## My request for Codex:\nLook"),
    codex_call("exec", "await tools.apply_patch('+See hr/a.md'); await tools.write_stdin({chars: ''})"),
    gemini_editor("the user's editor context", activeFile={"path": FILE}, otherOpenFiles=[FILE]),
    opencode_addition(f'<system-reminder>Note: The user opened the file "{FILE}".'),
    (cursor_records, f"<open_and_recently_viewed_files>\n- {FILE}\n</open_and_recently_viewed_files>"),
    (cursor__database_records, {"recentlyViewedFiles": [{"relativeWorkspacePath": "hr/a.md"}]}),
    cline_text("<environment_details># VSCode Open Tabs\nhr/a.md</environment_details>"),
    (aider_records, "> pay scale.md", f"> {ADD_FILE} n"),
    (aider_records, "#### /git commit -m 'Mention hr/a.md'"),
]


def name_of(case):
    return case[0].__name__.removesuffix("_records")


def write_case(world, case):
    write, *records = case
    app = world.project("code/app")
    world.claude(app).turn()  # Aider's history is found in the folders that are known
    write(world, app, *json.loads(json.dumps(records).replace("$APP", app.as_posix())))


def restrict(world, setting):
    world.config(f'{setting} = ["~/code/app/hr", "~/code/app/pay scale.md"]')


@pytest.mark.parametrize("case", GIVEN, ids=name_of)
def test_a_private_file_that_came_without_a_call(world, case):
    write_case(world, case)
    assert len(seen(world)) == 2
    assert ("assistant", QUOTE) in world.messages()
    restrict(world, "private")
    assert len(seen(world)) == 1


@pytest.mark.parametrize("case", GIVEN, ids=name_of)
def test_nothing_is_stored_after_an_excluded_file_came(world, case):
    write_case(world, case)
    restrict(world, "exclude")
    assert len(seen(world)) == 1
    assert b"xylophone" not in world.stored_bytes()


@pytest.mark.parametrize("case", ONLY_NAMED, ids=name_of)
def test_a_file_that_is_only_named_restricts_nothing(world, case):
    write_case(world, case)
    restrict(world, "exclude")
    assert len(seen(world)) == 2
    assert ("assistant", QUOTE) in world.messages()


def test_a_claude_code_fork_is_as_restricted_as_its_origin(world):
    write_case(world, claude_attachment("file", filename=FILE))
    fork = {"type": "user", "sessionId": "fork", "cwd": str(world.home / "code/app")}
    fork |= {"forkedFrom": {"sessionId": "s", "messageUuid": "02"}, "message": {"content": "Go on"}}
    append(world, ".claude/projects/p/fork.jsonl", fork)
    assert "fork" in seen(world)
    restrict(world, "private")
    assert "fork" not in seen(world)


@pytest.mark.parametrize(
    ("name", "text", "stored"),
    [
        ("exec", "await tools.exec_command({cmd: 'cat a/b'})", []),
        ("exec", "tools.exec_command({cmd: 'sh'}); tools.write_stdin({chars: 'cat a/b'})", ["cat a/b"]),
        ("exec", 'await tools.write_stdin({"chars": "hunter2\\n"})', []),
        ("write_stdin", '{"chars": ""}', []),
        ("exec_command", '{"cmd": "cat a/b"}', []),
    ],
)
def test_what_a_codex_item_tells_is_not_stored_twice(world, name, text, stored):
    write, record = codex_call(name, text)
    write(world, world.project("code/app"), record)
    assert [text for kind, text in world.messages() if kind in ("tool", "command")] == stored


def test_of_nested_arguments_only_paths_are_kept_and_only_so_many():
    nested = {"body": "Dear Ann", "uri": "https://example.com/a", "filePath": "a/b", "to": ["/c", "/c"]}
    assert arguments_in_brief({"name": "read", "params": nested}) == "read a/b /c"
    many = {"params": {"paths": [f"a/{number}" for number in range(100_000)]}}
    assert len(arguments_in_brief(many).split()) == 200
    deep = {"path": "/a"}
    for _ in range(5000):
        deep = {"params": deep}
    assert arguments_in_brief(deep) == ""


def damaged(value, randomly):
    """Copy a value, with one thing in it of another type, or cut short."""
    if isinstance(value, dict | list) and value:
        key = randomly.choice(list(value) if isinstance(value, dict) else range(len(value)))
        copy = value.copy()
        copy[key] = damaged(value[key], randomly)
        return copy
    text = str(value)
    return randomly.choice(
        [None, 7, [], [None, [7]], {"path": {}}, "\0", text[: randomly.randrange(len(text) + 1)]]
    )


def test_a_damaged_attachment_loses_nothing_else(world):
    randomly = random.Random(1)
    app = world.project("code/app")
    for write, *records in GIVEN * 5:
        path = write(world, app, *damaged(records, randomly))
        agent_id = name_of([write]).partition("__")[0].removesuffix("_paginated").replace("_", "-")
        with suppress(BadLine):  # the importer skips such a line
            events, _ = samples.read(world, agent_id.replace("claude", "claude-code"), path)
            assert ANSWERED[0] in str(events)
            assert QUOTE in str(events)
        path.unlink()
