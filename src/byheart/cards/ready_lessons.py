"""A lesson as the hook reads it from the index. ``model.Lesson`` describes the fields, and is too slow to load here."""

from byheart import fastjson

# When a lesson is told: only on request or at a failure, at its own project's start, or at any project's.
ON_NEED, AT_ITS_START, AT_ANY_START = range(3)
COMMAND, TRAP, INSTRUCTION = "command", "trap", "instruction"


class ReadyFix:
    def __init__(
        self, failed: str, steps: list[str], worked: str, unsandboxed: bool, time: int, conversations: int
    ) -> None:
        self.failed = failed
        self.steps = steps
        self.worked = worked
        self.unsandboxed = unsandboxed
        self.time = time
        self.conversations = conversations

    def commands(self) -> list[str]:
        """All that it would have the agent run."""
        return [*self.steps, self.worked or self.failed]


class ReadyLesson:
    def __init__(self, entity: int, record: str) -> None:
        stored = fastjson.loads(record)
        self.entity = entity
        self.record = record
        self.is_from_elsewhere = False  # a start has it from another project
        self.kind: str = stored["kind"]
        self.id: str = stored["ids"][0]
        self.text: str = stored["text"]
        self.time: int = stored["time"]
        self.said_at: int = stored["sightings"][0][2]
        self.agents: list[str] = [sighting[0] for sighting in stored["sightings"]]
        self.conversations: int = stored["conversations"]
        self.retired: str = stored["retired"]
        self.is_pinned: bool = stored["choice"] == "pinned"
        self.is_dismissed: bool = stored["choice"] == "dismissed"
        self.known_to: list[str] = stored["known_to"]
        self.purpose: str = stored["purpose"]
        self.folder: str = stored["folder"]
        self.signs: list[tuple[str, str, bool]] = stored["signs"]
        self.fixes = [ReadyFix(*fix) for fix in stored["fixes"]]
        self.in_tool: bool = stored["in_tool"]
