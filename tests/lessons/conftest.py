import itertools

import pytest

from tests.support.rules import Repo


class School(Repo):
    """A repository whose conversations follow each other, and the hooks as a new conversation meets them."""

    def __init__(self, world, path="code/ledger-sync", days_ago=20.0):
        super().__init__(world, path)
        self._days_ago = days_ago
        self._sessions = itertools.count()

    def conversation(self, agent="claude", prompt="Work on the importer", folder=None, days_later=0.01):
        self._days_ago -= days_later
        return getattr(self.world, agent)(folder or self.folder, days_ago=self._days_ago).user(prompt)

    def ran(self, *lines, times=1, **options):
        for _ in range(times):
            conversation = self.conversation(**options)
            for line in lines:
                conversation.command(line, "ok")

    def got_past(self, failed, error, *then, times=1, **options):
        for _ in range(times):
            conversation = self.conversation(**options).command(failed, error, 1)
            for line in then:
                conversation.command(line, "done")

    def told(self, *sentences, **options):
        for sentence in sentences:
            self.conversation(**options).assistant("It is done.").turn(sentence, "Very well.")

    def lessons(self, kind, *flags):
        self.world.ingest()
        return self.json("lessons", "--kind", kind, *flags)

    def _new_session(self):
        self.world.ingest()
        return f"{self.folder.name}-{next(self._sessions)}"

    def start(self, agent="claude-code", **fields):
        return self.world.hook(
            "SessionStart", agent, **{"cwd": self.folder, "session_id": self._new_session()} | fields
        )

    def asked(self, prompt, **fields):
        return self.world.ask(prompt, **{"cwd": self.folder, "session_id": self._new_session()} | fields)

    def fails(self, command, error, **fields):
        call = {"tool_name": "Bash", "tool_input": {"command": command}, "error": f"Exit code 1\n{error}"}
        return self.world.hook(
            "PostToolUseFailure", **{"cwd": self.folder, "session_id": self._new_session()} | call | fields
        )


@pytest.fixture
def school(world):
    return School(world)


@pytest.fixture
def another(world):
    return lambda path: School(world, path)
