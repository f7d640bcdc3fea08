"""Writing sessions into a database with the columns that OpenCode's has."""

import json

from tests.agents.samples import database

START = 1_780_000_000_000
HEADLESS = [
    {"permission": name, "pattern": "*", "action": "deny"} for name in ("question", "plan_enter", "plan_exit")
]
_TABLES = """
    CREATE TABLE IF NOT EXISTS session
        (id PRIMARY KEY, parent_id, directory, title, revert, permission, time_created, time_updated);
    CREATE TABLE IF NOT EXISTS message (id PRIMARY KEY, session_id, time_created, data);
    CREATE TABLE IF NOT EXISTS part (id PRIMARY KEY, message_id, session_id, time_created, data);"""


class OpenCodeSession:
    def __init__(self, world, folder, session_id="s", *, time=START, parent=None, permission=None):
        self.world = world
        self.folder = folder
        self.id = session_id
        self.time = time
        row = [session_id, parent, str(folder), permission and json.dumps(permission), time, time]
        self.path = self.execute(("INSERT INTO session VALUES (?, ?, ?, '', NULL, ?, ?, ?)", row))

    def execute(self, *statements):
        return database(self.world, ".local/share/opencode/opencode.db", _TABLES, *statements)

    def message(self, role, *parts, created=None):
        """Add a message, and return its id."""
        self.time += 1000
        created = created or self.time
        message_id = f"{self.id}-{self.time}"
        data = json.dumps({"role": role, "time": {"created": created}})
        rows = [("INSERT INTO message VALUES (?, ?, ?, ?)", [message_id, self.id, created, data])]
        for index, part in enumerate(parts):
            row = [f"{message_id}-{index}", message_id, self.id, self.time + index + 1, json.dumps(part)]
            rows.append(("INSERT INTO part VALUES (?, ?, ?, ?, ?)", row))
        self.execute(*rows, self._change("revert", None))
        return message_id

    def prompt(self, text, **fields):
        return self.message("user", {"type": "text", "text": text, **fields})

    def answer(self, text):
        return self.message("assistant", {"type": "text", "text": text})

    def turn(self, prompt, answer):
        """Add both, and return the prompt's id."""
        prompt_id = self.prompt(prompt)
        self.answer(answer)
        return prompt_id

    def call(self, tool, arguments, **outcome):
        state = {"status": "error" if "error" in outcome else "completed", "input": arguments, **outcome}
        return self.message("assistant", {"type": "tool", "tool": tool, "state": state})

    def revert(self, message_id, **part):
        self.time += 1000
        self.execute(self._change("revert", json.dumps({"messageID": message_id, **part})))

    def delete_from(self, message_id):
        """What OpenCode does at the first prompt after a revert."""
        self.execute(
            ("DELETE FROM part WHERE session_id = ? AND message_id >= ?", [self.id, message_id]),
            ("DELETE FROM message WHERE session_id = ? AND id >= ?", [self.id, message_id]),
        )

    def _change(self, column, value):
        return f"UPDATE session SET {column} = ?, time_updated = ? WHERE id = ?", [value, self.time, self.id]
