import json

from tests.agents import stories as story
from tests.agents.stories.plain import Records, stories_of

LACKS = {
    "approved_plan": "Approval goes on in the same turn",
    "housekeeping": "Its utility models' calls are model.* events, which aren't messages",
}


class Session(Records):
    def save(self):
        start = {
            "type": "session.start",
            "data": {"sessionId": self.name, "context": {"cwd": str(self.folder)}},
        }
        lines = [json.dumps(record) + "\n" for record in [start, *self.records]]
        self.world.write(f".copilot/session-state/{self.name}/events.jsonl", "".join(lines))

    def event(self, event_type, **data):
        return self.add({"type": event_type, "id": f"e{self.step}", "timestamp": self.time(), "data": data})

    def user(self, text):
        return self.event("user.message", content=text)

    def assistant(self, text):
        return self.event("assistant.message", content=text)

    def call(self, name, arguments, **ending):
        self.event("tool.execution_start", toolCallId="c", toolName=name, arguments=arguments)
        self.world.ingest()
        return self.event("tool.execution_complete", toolCallId="c", success="result" in ending, **ending)

    def headless(self):
        return self.event("system.message", content="You are running in non-interactive mode and can't ask.")


slash_command, wrapped_prompt, other_agents_message, notification = stories_of(Session)


def refused_call(world, folder):
    error = {"message": f"The user rejected this tool call. User feedback: {story.REFUSAL}"}
    Session(world, folder).user(story.REQUEST).call("bash", {"command": "mongod"}, error=error).assistant(
        story.CLOSING
    )


def refused_plan(world, folder):
    output = f"Plan not approved. User feedback:\n\n{story.REFUSAL}\n\nPlease update the plan and try again."
    session = Session(world, folder).user(story.REQUEST)
    session.call("exit_plan_mode", {"summary": story.PLAN}, result={"content": output}).assistant(
        story.CLOSING
    )


def answered_question(world, folder):
    result = {"content": f"User selected: {story.ANSWER}"}
    session = Session(world, folder).user(story.REQUEST)
    session.call("ask_user", {"question": story.QUESTION}, result=result).assistant(story.CLOSING)


def rewound_turn(world, folder):
    Session(world, folder).rewound()


def fork(world, folder):
    for name in ("s", "fork"):
        session = Session(world, folder, name).turn(story.REQUEST, story.CLOSING)
    session.turn(story.LATER_REQUEST, story.LATER_CLOSING)


def headless_run(world, folder):
    Session(world, folder).headless().turn(story.CHECKERS_PROMPT, story.CHECKERS_ANSWER)


def headless_work(world, folder):
    session = Session(world, folder).headless().user(story.REQUEST)
    session.call("edit", {"path": f"{folder}/store.py"}, result={"content": "Done"}).assistant(story.CLOSING)
