import os

from byheart import folders
from byheart.agents.dialect import Dialect, HookEvent, text_of
from byheart.locations import Locations


class CodexDialect(Dialect):
    marks = (b'"assistant"', b'_call"')

    def parse(self, payload: dict[str, object], locations: Locations) -> HookEvent | None:
        # Codex's own memory-writing agent fires our hooks, and would store what we told it.
        memories = folders.normal(os.path.join(locations.folder("CODEX_HOME", ".codex"), "memories"))
        if not payload.get("transcript_path") and folders.normal(text_of(payload, "cwd")) == memories:
            return None
        return super().parse(payload, locations)


DIALECT = CodexDialect()
