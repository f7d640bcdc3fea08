import json

from tests.agents.stories.plain import Records, stories_of

UNKNOWN = "Cursor is closed, and neither its documentation nor a sample shows how it records this"
LACKS = dict.fromkeys(
    "refused_call refused_plan approved_plan answered_question rewound_turn fork headless_run headless_work"
    " housekeeping".split(),
    UNKNOWN,
)


class Chat(Records):
    def save(self):
        slug = str(self.folder).strip("/").replace("/", "-")
        lines = [json.dumps(record) + "\n" for record in self.records]
        self.world.write(f".cursor/projects/{slug}/agent-transcripts/s/s.jsonl", "".join(lines))

    def user(self, text):
        return self.add({"role": "user", "message": {"content": f"<user_query>{text}</user_query>"}})

    def assistant(self, text):
        return self.add({"role": "assistant", "message": {"content": text}})


slash_command, wrapped_prompt, other_agents_message, notification = stories_of(Chat)
