import shutil
import uuid

from tests.agents.stories import (
    ABANDONED_ANSWER,
    ABANDONED_REQUEST,
    ANSWER,
    CHECKERS_ANSWER,
    CHECKERS_PROMPT,
    CLOSING,
    LATER_CLOSING,
    LATER_REQUEST,
    OTHERS_WORDS,
    PLAN,
    QUESTION,
    REFUSAL,
    REQUEST,
    WRAPPER,
)
from tests.support.transcripts import ClaudeTranscript

LACKS = {}

REFUSED = "The user doesn't want to proceed with this tool use. The tool use was rejected. "
SAID = f"{REFUSED}To tell you how to proceed, the user said:\n"


class Chained(ClaudeTranscript):
    """Its records name their parents, and how Claude Code was started."""

    def __init__(self, world, folder, entrypoint="cli", days_ago=0):
        super().__init__(world.home / ".claude", folder, days_ago)
        self.entrypoint = entrypoint
        self.last = None

    def append(self, record):
        if "uuid" in record:
            record = {"parentUuid": self.last, "entrypoint": self.entrypoint, **record}
            self.last = record["uuid"]
        return super().append(record)

    def other(self, record_type, **fields):
        return self.append({"type": record_type, "uuid": str(uuid.uuid4()), "sessionId": self.id, **fields})

    def queue(self, operation, **fields):
        return self.append(
            {"type": "queue-operation", "operation": operation, "sessionId": self.id, **fields}
        )

    def queued(self, prompt, **fields):
        return self.other("attachment", attachment={"type": "queued_command", "prompt": prompt, **fields})

    def answer(self, output, **details):
        result = [{"type": "tool_result", "tool_use_id": self.call_id, "content": output}]
        return self.user(result, toolUseResult=details)

    def copy(self):
        """Go on in a copy of the file, as when the conversation is sent to the background."""
        copied_id = str(uuid.uuid4())
        text = self.path.read_text().replace(self.id, copied_id)
        self.id = copied_id
        self.path = shutil.copy(self.path, self.path.with_stem(copied_id))
        self.path.write_text(text)
        return self


def asking(world, folder):
    return Chained(world, folder).user(REQUEST).call("AskUserQuestion", questions=[{"question": QUESTION}])


def refused_call(world, folder):
    conversation = Chained(world, folder).user(REQUEST).call("Bash", command="mongod")
    conversation.result(SAID + REFUSAL, error=True).assistant(CLOSING)


def refused_call__with_advice_after_it(world, folder):
    conversation = Chained(world, folder).user(REQUEST).call("Edit", file_path="store.py")
    world.ingest()
    advice = "\n\nNote: The user's next message may contain a correction or preference."
    conversation.result(SAID + REFUSAL + advice, error=True).assistant(CLOSING)


def refused_plan(world, folder):
    conversation = Chained(world, folder).user(REQUEST).call("ExitPlanMode", plan=PLAN)
    world.ingest()
    conversation.result(SAID + REFUSAL, error=True).assistant(CLOSING)


def approved_plan(world, folder):
    closing = (
        "If you need specific details from before exiting plan mode, read the full transcript at: /x.jsonl"
    )
    Chained(world, folder).turn(f"Implement the following plan:\n\n{PLAN}\n\n\n{closing}", CLOSING)


def answered_question(world, folder):
    asking(world, folder).answer("The user answered: …", answers={QUESTION: ANSWER}).assistant(CLOSING)


def answered_question__only_in_the_output(world, folder):
    output = f'User has answered your questions: "{QUESTION}"="{ANSWER}". You can now continue.'
    asking(world, folder).result(output).assistant(CLOSING)


def answered_question__before_asking_to_discuss(world, folder):
    so_far = f'- "{QUESTION}"\n  Answer: {ANSWER}\n- "And in which unit?"\n  (No answer provided)'
    output = f"{SAID}The user wants to clarify these questions.\n    Questions asked:\n{so_far}"
    asking(world, folder).result(output, error=True).assistant(CLOSING)


def slash_command(world, folder):
    conversation = Chained(world, folder).user(
        "<command-message>fix-ticket</command-message>\n<command-name>/fix-ticket</command-name>\n"
        "<command-args>TIDE-482</command-args>"
    )
    conversation.user("Read the ticket, and fix it.", isMeta=True).assistant(CLOSING)


def wrapped_prompt(world, folder):
    Chained(world, folder, "sdk-ts").turn(f"\n{WRAPPER}\n\n{REQUEST}", CLOSING)


def other_agents_message(world, folder):
    message = f'<cross-session-message from="helper">\n{OTHERS_WORDS}\n</cross-session-message>'
    Chained(world, folder).user(REQUEST).queued(message, origin={"kind": "peer"}).assistant(CLOSING)


def other_agents_message__from_a_teammate(world, folder):
    message = f'<teammate-message teammate_id="lead">\n{OTHERS_WORDS}\n</teammate-message>'
    Chained(world, folder).user(REQUEST).turn(message, CLOSING)


def notification(world, folder):
    text = (
        f"<task-notification>\n<result>{OTHERS_WORDS}</result>\n</task-notification>\nRead the output file."
    )
    Chained(world, folder).user(REQUEST).queue("enqueue", content=text).queue("remove").turn(text, CLOSING)


def rewound_turn(world, folder):
    conversation = Chained(world, folder).turn(REQUEST, CLOSING).other("system", subtype="turn_duration")
    kept = conversation.last
    conversation.turn(ABANDONED_REQUEST, ABANDONED_ANSWER).todos(Memcached="pending")
    world.ingest()
    conversation.last = kept
    conversation.turn(LATER_REQUEST, LATER_CLOSING)


def rewound_turn__to_the_answer_itself(world, folder):
    conversation = Chained(world, folder).turn(REQUEST, CLOSING)
    kept = conversation.last
    conversation.other("system", subtype="turn_duration").turn(ABANDONED_REQUEST, ABANDONED_ANSWER)
    conversation.last = kept
    conversation.turn(LATER_REQUEST, LATER_CLOSING)


def fork(world, folder):
    conversation = Chained(world, folder).turn(REQUEST, CLOSING)
    world.ingest()
    conversation.copy().turn(LATER_REQUEST, LATER_CLOSING)


def fork__with_new_ids(world, folder):
    origin = Chained(world, folder).turn(REQUEST, CLOSING)
    link = {"forkedFrom": {"sessionId": origin.id}}
    copy = Chained(world, folder).user(REQUEST, **link).assistant(CLOSING, **link)
    copy.turn(LATER_REQUEST, LATER_CLOSING)


def headless_run(world, folder):
    Chained(world, folder, "sdk-cli").user(CHECKERS_PROMPT).command("git show").assistant(CHECKERS_ANSWER)


def headless_work(world, folder):
    Chained(world, folder, "sdk-cli").user(REQUEST).edit(folder / "store.py").assistant(CLOSING)


def headless_work__that_only_commits(world, folder):
    Chained(world, folder, "sdk-cli").user(REQUEST).command("git commit -qam Store").assistant(CLOSING)


def housekeeping(world, folder):
    conversation = Chained(world, folder).turn(REQUEST, CLOSING)
    conversation.path = conversation.path.with_stem("agent-a1")
    sub_agent = {"isSidechain": True, "agentId": "a1"}
    conversation.user("Warmup", **sub_agent).assistant(CHECKERS_ANSWER, **sub_agent)


def housekeeping__of_another_memory_tool(world, folder):
    Chained(world, folder).turn(REQUEST, CLOSING)
    Chained(world, folder, "sdk-ts").turn("You are an observer of another conversation.", CHECKERS_ANSWER)


def wrapped_prompt__with_a_mentioned_file(world, folder):
    file = f'<context ref="file://{folder}/notes.md">\nThey run side by side.\n</context>'
    Chained(world, folder, "sdk-ts").turn(f"{REQUEST}\n\n{file}", CLOSING)
