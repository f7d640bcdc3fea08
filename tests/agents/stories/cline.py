import json

from tests.agents import stories as story
from tests.agents.stories.plain import Records, stories_of

LACKS = {
    "refused_plan": "A plan is an ordinary answer in plan mode, and the user's words are the next prompt",
    "approved_plan": "Approval is a switch of modes, in the same task",
    "fork": "A task is only ever resumed in its own file",
    "housekeeping": "It records no conversation of its own",
}


class Task(Records):
    interactive = True

    def save(self):
        session = {"cwd": str(self.folder), "interactive": self.interactive}
        self.world.write(".cline/data/sessions/s/s.json", json.dumps(session))
        self.world.write(".cline/data/sessions/s/s.messages.json", json.dumps({"messages": self.records}))

    def message(self, role, **block):
        return self.add({"role": role, "ts": 1780000000000 + 60_000 * self.step, "content": [block]})

    def user(self, text):
        return self.message("user", type="text", text=f"<user_input>{text}</user_input>")

    def assistant(self, text):
        return self.message("assistant", type="text", text=text)

    def call(self, name, output, **arguments):
        self.message("assistant", type="tool_use", id="c", name=name, input=arguments)
        return self.message("user", type="tool_result", tool_use_id="c", content=output)


class HeadlessTask(Task):
    interactive = False


slash_command, wrapped_prompt, other_agents_message, notification = stories_of(Task)


def refused_call(world, folder):
    output = (
        f"The user denied this operation.\nThe user provided this:\n<feedback>\n{story.REFUSAL}\n</feedback>"
    )
    Task(world, folder).user(story.REQUEST).call("execute_command", output, command="mongod").assistant(
        story.CLOSING
    )


def answered_question(world, folder):
    task = Task(world, folder).user(story.REQUEST)
    task.call("ask_followup_question", f"<answer>{story.ANSWER}</answer>", question=story.QUESTION)
    task.assistant(story.CLOSING)


def rewound_turn(world, folder):
    Task(world, folder).rewound()


def headless_run(world, folder):
    HeadlessTask(world, folder).turn(story.CHECKERS_PROMPT, story.CHECKERS_ANSWER)


def headless_work(world, folder):
    task = HeadlessTask(world, folder).user(story.REQUEST)
    task.call("write_to_file", "Saved.", path="store.py").assistant(story.CLOSING)
