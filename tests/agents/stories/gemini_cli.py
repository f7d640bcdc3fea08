import json

from tests.agents import stories as story
from tests.agents.stories.plain import Records, stories_of

LACKS = {
    "refused_call": "Its dialog takes no words (ToolConfirmationOutcome in tools/tools.ts)",
    "refused_plan": "The plan is a file, and the call has only its path; test_readers has the user's words",
    "approved_plan": "Approval goes on in the same turn (tools/exit-plan-mode.ts)",
    "fork": "A resumed chat goes on in its own file",
    "headless_run": "A chat's header doesn't say how the program was started (chatRecordingService.ts)",
    "headless_work": "Likewise",
    "housekeeping": "Titles and routing are model requests that no chat records",
}


class Chat(Records):
    def save(self):
        self.world.write(".gemini/tmp/p/.project_root", str(self.folder))
        lines = [json.dumps(record) + "\n" for record in [{"sessionId": "s"}, *self.records]]
        self.world.write(".gemini/tmp/p/chats/session-s.jsonl", "".join(lines))

    def message(self, speaker, text, **fields):
        return self.add(
            {"id": f"m{self.step}", "timestamp": self.time(), "type": speaker, "content": text, **fields}
        )

    def user(self, text):
        return self.message("user", text)

    def assistant(self, text):
        return self.message("gemini", text)

    def call(self, name, output, **arguments):
        result = [{"functionResponse": {"response": {"output": output}}}]
        call = {"id": "c", "name": name, "args": arguments, "status": "success", "result": result}
        return self.message("gemini", "", toolCalls=[call])


class OlderChat(Chat):
    def save(self):
        self.world.write(".gemini/tmp/p/.project_root", str(self.folder))
        chat = {"sessionId": "s", "messages": self.records}
        self.world.write(".gemini/tmp/p/chats/session-s.json", json.dumps(chat))


slash_command, wrapped_prompt, other_agents_message, notification = stories_of(Chat)


def answered_question(world, folder):
    output = json.dumps({"answers": {"0": story.ANSWER}})
    chat = Chat(world, folder).user(story.REQUEST)
    chat.call("ask_user", output, questions=[{"question": story.QUESTION}]).assistant(story.CLOSING)


def rewound_turn(world, folder):
    chat = Chat(world, folder).turn(story.REQUEST, story.CLOSING)
    chat.turn(story.ABANDONED_REQUEST, story.ABANDONED_ANSWER)
    world.ingest()
    chat.add({"$rewindTo": "m2"}).turn(story.LATER_REQUEST, story.LATER_CLOSING)


def rewound_turn__in_the_older_format(world, folder):
    OlderChat(world, folder).rewound()
