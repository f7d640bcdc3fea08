import json
import re
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from byheart.agents.reading import BadLine
from byheart.agents.registry import load_agent
from byheart.archive import store
from byheart.archive.message_writer import MessageWriter
from byheart.ingest.gate import ImportGate
from byheart.ingest.recorder import Recorder
from byheart.privacy.forgotten import NOTHING_FORGOTTEN
from byheart.privacy.verdicts import Boundaries
from byheart.projects.landmarks import Landmarks
from byheart.projects.sites import Sites

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


@pytest.fixture(params=["claude", "codex", "older codex"])
def conversation(request, world):
    folder = world.project("code/app")
    if request.param == "claude":
        return world.claude(folder)
    return world.codex(folder, paginated=request.param == "codex")


@pytest.fixture
def claude(world):
    return world.claude(world.project("code/app"))


def test_a_conversation_is_kept_whole(world, conversation):
    long_answer = "All of it. " * 5000 + "End."
    conversation.user("Fix the build").command("make", "error: no rule", 2).command("make all", "built").edit(
        "/x/Makefile"
    )
    conversation.todos(Fix="completed", Release="pending").assistant(long_answer).title("Build fix")
    assert world.messages("kind, text, ok, exit_code") == [
        ("user", "Fix the build", None, None),
        ("command", "make", 0, 2),
        ("command", "make all", 1, 0),
        ("edit", "/x/Makefile", 1, None),
        ("todos", "[x] Fix\n[ ] Release", None, None),
        ("assistant", long_answer, None, None),
    ]
    assert world.query("SELECT session_id, title FROM conversation") == [(conversation.id, "Build fix")]
    assert "error: no rule" in world.messages("output")[1][0]


def test_the_same_words_said_twice_are_kept_twice(world, conversation):
    conversation.turn("again", "Done.").turn("again", "Done.")
    assert len(world.messages()) == 4


@pytest.mark.parametrize(
    ("content", "fields"),
    [
        ("Stop hook feedback: NOISE", {"isMeta": True}),
        ("<local-command-stdout>NOISE</local-command-stdout>", {}),
        ("<command-name>/model</command-name><command-args>NOISE</command-args>", {}),
        ("<task-notification>NOISE</task-notification>\nRead the NOISE file", {}),
        ("[Request interrupted by user]", {}),
    ],
)
def test_claude_bookkeeping_is_not_the_users_words(world, claude, content, fields):
    claude.user(content, **fields).user("mine")
    assert world.messages() == [("user", "mine")]


@pytest.mark.parametrize(
    ("content", "typed"),
    [
        (
            [
                {"type": "text", "text": "<system-reminder>NOISE</system-reminder>"},
                {"type": "text", "text": "mine"},
            ],
            "mine",
        ),
        ("<ide_opened_file>NOISE</ide_opened_file> and <b>this</b>", "and <b>this</b>"),
        (
            "<command-name>/review</command-name><command-args>the login flow</command-args>",
            "/review the login flow",
        ),
    ],
)
def test_a_claude_prompt_is_kept_as_it_was_typed(world, claude, content, typed):
    claude.user(content)
    assert world.messages() == [("user", typed)]


def test_an_api_error_is_not_claudes_answer(world, claude):
    claude.user("mine").assistant("NOISE", isApiErrorMessage=True)
    assert world.messages() == [("user", "mine")]


def test_of_claudes_attachments_only_a_queued_prompt_is_kept(world, claude):
    for attachment in (
        {"type": "hook_additional_context", "content": ["NOISE"]},
        {"type": "queued_command", "prompt": "queued"},
    ):
        claude.append({"type": "attachment", "sessionId": claude.id, "attachment": attachment})
    assert world.messages() == [("user", "queued")]


def test_claudes_compaction_summary_is_kept_as_one(world, claude):
    claude.user("What happened so far", isCompactSummary=True)
    assert world.messages() == [("summary", "What happened so far")]


@pytest.mark.parametrize("paginated", [True, False])
def test_codex_preambles_are_not_the_users_words(world, paginated):
    conversation = world.codex(world.project("code/app"), paginated=paginated)
    conversation.sent("developer", "NOISE").sent("user", "# AGENTS.md instructions for /x\n\nNOISE")
    conversation.sent("user", "<environment_context>NOISE</environment_context>").sent(
        "user", "<new_thing a=1>NOISE</new_thing>"
    )
    conversation.user("# Context from my IDE setup:\n\nNOISE\n\n## My request for Codex:\nmine")
    conversation.line("compacted", message="What happened so far")
    assert world.messages() == [("user", "mine"), ("summary", "What happened so far")]


def test_the_first_codex_format(world):
    folder = world.project("code/app")

    def said(role, text):
        return {"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]}

    records = [
        {
            "id": "old-one",
            "timestamp": "2025-08-20T10:00:00Z",
            "instructions": "NOISE",
            "git": {"branch": "main"},
        },
        {"record_type": "state"},
        said("user", f"<environment_context>\nCurrent working directory: {folder}\n</environment_context>"),
        said("user", "Run the tests for me"),
        {
            "type": "function_call",
            "name": "shell",
            "call_id": "1",
            "arguments": '{"command": ["bash", "-lc", "pytest"]}',
        },
        {
            "type": "function_call_output",
            "call_id": "1",
            "output": '{"output": "1 failed", "metadata": {"exit_code": 1}}',
        },
        said("assistant", "One fails."),
    ]
    world.write(".codex/sessions/rollout-old.jsonl", "\n".join(map(json.dumps, records)))
    assert world.messages("text, exit_code") == [
        ("Run the tests for me", None),
        ("pytest", 1),
        ("One fails.", None),
    ]
    assert 'Open work (with Codex):\n- 2025-08-20: "pytest"' in world.card("app")


def test_a_plan_set_from_code_mode(world):
    script = 'await tools.update_plan({plan: [{step: \'Ship it\', status: \'pending\'}, {"status": "completed", "step": "Test"}]})'
    world.codex(world.project("code/app")).line(
        "response_item", type="custom_tool_call", name="exec", call_id="1", input=script
    )
    assert world.messages() == [("todos", "[ ] Ship it\n[x] Test")]


def test_claude_tasks_become_open_to_dos(world):
    conversation = world.claude(world.project("code/app")).user("Plan the release")
    for number, subject in enumerate(["Tag it", "Announce it"], 1):
        conversation.call("TaskCreate", subject=subject).result(
            f"Task #{number} created successfully: {subject}"
        )
    conversation.call("TaskUpdate", taskId="1", status="completed").result()
    assert 'open to-dos "Announce it";' in world.card("app")


def test_a_rollout_that_is_archived_and_then_compressed_is_stored_once(world):
    conversation = world.codex(world.project("code/app")).turn()
    before = world.messages()
    conversation.turn("One more thing", "Done too.")
    world.write(
        f".codex/archived_sessions/{conversation.path.name}.zst",
        zstd.compress(conversation.path.read_bytes()),
    )
    conversation.path.unlink()
    assert world.messages() == [*before, ("user", "One more thing"), ("assistant", "Done too.")]


def test_a_damaged_zstd_rollout_is_reported_and_the_rest_imported(world):
    conversation = world.codex(world.project("code/app")).turn()
    world.write(".codex/sessions/rollout-cut.jsonl.zst", zstd.compress(conversation.path.read_bytes())[:-20])
    (problem,) = world.ingest().problems
    assert problem.path.endswith("rollout-cut.jsonl.zst")
    assert "can't be unpacked" in problem.reason
    assert world.names() == ["app"]


def test_home_overrides(world):
    world.claude(world.project("code/one")).turn()
    world.codex(world.project("code/two")).turn()
    (world.home / ".claude").rename(world.home / "claude elsewhere")
    (world.home / ".codex").rename(world.home / "codex elsewhere")
    assert world.names() == []
    world.env |= {
        "CLAUDE_CONFIG_DIR": "~/claude elsewhere",
        "CODEX_HOME": str(world.home / "codex elsewhere"),
    }
    assert world.names() == ["one", "two"]


@pytest.fixture
def real_histories(world, shared_data):
    for agent in ("claude-code", "codex"):
        world.copy_home(shared_data / "hosts" / agent / "home")
    assert world.ingest().problems == []


def test_the_real_clis_prompts_are_kept_without_what_was_added(world, real_histories):
    prompts = {text for kind, text in world.messages() if kind == "user"}
    assert {"Fix the typo in app.py", "hello from the TUI", "Check with a sub-agent"} <= prompts
    assert [text for text in prompts if re.search("CTX_|USERMSG_|_REASON|MEM_|SUBTASK|<", text)] == []


def test_the_real_clis_sub_agents_are_attached_to_their_parents(world, real_histories):
    subagents = world.query(
        """SELECT child.agent, group_concat(kind) FROM conversation child
           JOIN conversation parent ON parent.session_id = child.parent
           JOIN message ON conversation_id = child.id GROUP BY child.id"""
    )
    assert [agent for agent, _ in subagents] == ["claude-code", "codex"]
    assert all("delegation" in kinds and "user" not in kinds for _, kinds in subagents)


def test_the_real_clis_compaction_summaries_are_kept(world, real_histories):
    assert world.query("SELECT count(*) FROM message WHERE kind = 'summary'") == [(2,)]


def test_the_real_claude_codes_memory_is_on_the_card(world, real_histories):
    assert "Check spelling before finishing." in world.card("proj")


KEYS = "type payload message content text role item id cwd git input name output call_id command changes source subagent exit_code timestamp attachment prompt todos plan arguments sessionId".split()
WORDS = "user assistant text tool_use tool_result Bash TodoWrite TaskUpdate event_msg response_item session_meta item_completed message function_call function_call_output CommandExecution FileChange shell queued_command attachment /a {".split()
SHAPES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from([*WORDS, "\ud800"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=5),
    max_leaves=8,
)


def test_no_damaged_record_crashes_a_reader(world, conversation):
    conversation.turn().command("make", "ok").edit("/x").todos(One="pending").title("Title")
    real = [json.loads(line) for line in conversation.path.read_text().splitlines()]
    agent = load_agent("codex" if "rollout" in conversation.path.name else "claude-code")

    def slots(value):
        if not isinstance(value, dict | list):
            return
        keys = list(value) if isinstance(value, dict) else range(len(value))
        for key in keys:
            yield value, key
            yield from slots(value[key])

    @given(st.data())
    def damage(data):
        records = json.loads(json.dumps(real))
        for _ in range(4):
            container, key = data.draw(st.sampled_from(list(slots(records))))
            container[key] = data.draw(SHAPES)
        reader, writer = agent.reader(str(conversation.path), ""), MessageWriter(archive)
        recorder = Recorder(agent.id, writer, gate)
        for record in records:
            try:
                for event in reader.read(json.dumps(record).encode()):
                    recorder.record(event)
            except BadLine:
                continue
        writer.flush()
        assert agent.reader(str(conversation.path), reader.save()).save() == reader.save()

    with store.writing(world.locations) as archive:
        sites = Sites(archive, Landmarks(world.locations, [], []), NOTHING_FORGOTTEN)
        gate = ImportGate(
            world.locations, archive, Boundaries(exclude=("/secret",)), NOTHING_FORGOTTEN, sites
        )
        damage()
