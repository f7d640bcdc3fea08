"""Makes a ZIP file of a home whose transcripts the byheart of this Python has imported, each story twice.

``python -m tests.promises.misread FILE``, in ``/srv`` as for ``stores.py``. The first release misread them all.
"""

import sys
import zipfile
from pathlib import Path

from tests.agents.stories import claude_code, codex
from tests.promises.stores import FOLDER
from tests.support.home import Home

STORIES = (
    claude_code.refused_plan,
    claude_code.approved_plan,
    claude_code.answered_question,
    claude_code.wrapped_prompt,
    claude_code.rewound_turn,
    codex.answered_question,
    codex.approved_plan,
    codex.rewound_turn,
)


class ReleasedHome(Home):
    def ingest(self):
        self.spawn("ingest")


def main(output):
    home = ReleasedHome(FOLDER, str(Path(sys.executable).with_name("byheart")))
    for name in ("kept", "deleted"):
        for tell in STORIES:
            tell(home, home.project(f"code/{name}"))
    forgotten = home.claude(home.project("code/kept")).turn("Tune the xylophone")
    home.claude(home.project("code/kept")).turn(f"{claude_code.WRAPPER}\nWrite to Zanzibar Quokka")
    home.ingest()
    for what in (["--session", forgotten.id], ["--text", "Zanzibar Quokka"]):
        home.spawn("forget", *what, "--yes")
    with zipfile.ZipFile(output, "x", zipfile.ZIP_DEFLATED) as stores:
        for path in sorted(FOLDER.rglob("*")):
            if path.is_file():
                stores.write(path, path.relative_to(FOLDER))


if __name__ == "__main__":
    main(sys.argv[1])
