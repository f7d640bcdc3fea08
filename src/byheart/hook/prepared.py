"""Episodes that a detached process prepares for a conversation's next prompt. ``byheart.hook.preparing`` is that process."""

import os
import sys
import time

from byheart import fastjson
from byheart.hook.detached import spawn
from byheart.index.reader import View
from byheart.locations import Locations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MOST_PROMPT = 600  # the whole request has to fit in a pipe, or writing it would wait


def state_of(view: View) -> list[object]:
    """What was prepared under other settings, or for another folder, may show too much."""
    return [view.settings.privacy_version, view.audience.level, sorted(view.audience.groups)]


def request(
    locations: Locations,
    path: str,
    view: View,
    session_id: str,
    prompt: str,
    uids: list[str],
    names: list[str],
) -> None:
    """By a pipe: a prompt isn't redacted yet, so it belongs in no file and no command line."""
    asked = {
        "path": path,
        "cwd": view.cwd,
        "session_id": session_id[:100],
        "uids": uids[:3],
        "time": time.time(),
    }
    asked |= {"prompt": prompt[:_MOST_PROMPT], "names": [name[:60] for name in names[:3]]}
    spawn(
        locations,
        [sys.executable, "-P", "-E", "-m", "byheart.hook.preparing", locations.home],
        fastjson.dumps(asked).encode(),
    )


def take(path: str, view: View) -> "dict[str, Any] | None":
    """It is for one prompt only."""
    try:
        with open(path, "rb") as file:
            data = file.read()
        os.unlink(path)
        prepared: dict[str, Any] = fastjson.loads(data.decode())
    except (OSError, ValueError):
        return None
    return prepared if prepared["state"] == state_of(view) else None
