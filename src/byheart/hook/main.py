"""The hook's entry: whatever happens, it ends within three seconds, having said all or nothing.

It exits 0, unless an agent knows a refusal only by the status.
"""

import _thread
import gc
import os
import time

from byheart import deadlines, fastjson, log
from byheart.locations import Locations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

MAX_INPUT_BYTES = 64 * 1024 * 1024


def main(arguments: list[str]) -> "NoReturn":
    """``arguments`` are the agent's id and, if setup had a ``BYHEART_HOME``, that folder."""
    gc.disable()  # the process is too short for garbage to matter
    deadlines.FOLDER = 0
    finishing = _thread.allocate_lock()  # whoever takes it ends the process: the reply, or the deadline
    status = 0
    try:
        locations = Locations(_home_in(arguments))
        try:
            _thread.start_new_thread(_give_up_in_time, (locations, finishing))
            status = _run(arguments, locations, finishing)
        except BaseException as error:  # noqa: BLE001 - nothing may reach the agent
            log.failure(locations, "hook", error)
    finally:
        # Not sys.exit: the interpreter's orderly shutdown takes longer than the look-up.
        os._exit(status)


def _home_in(arguments: list[str]) -> str | None:
    """The home that setup wrote into the command, unless the environment names one."""
    if len(arguments) == 2 and os.path.isabs(arguments[1]) and not os.environ.get("BYHEART_HOME"):
        return arguments[1]
    return None


def _run(arguments: list[str], locations: Locations, finishing: _thread.LockType) -> int:
    from byheart.agents import speaker
    from byheart.agents.dialect import REFUSAL, REFUSAL_STATUS
    from byheart.hook.events import Handler

    payload = _read_payload()
    if not 1 <= len(arguments) <= 2 or not all(map(os.path.isabs, arguments[1:])):
        raise ValueError("the hook's command has unknown arguments; run byheart setup")
    speaking = speaker(arguments[0], payload, locations)
    if not speaking:
        return 0
    agent, dialect = speaking
    handler = Handler(agent, dialect, locations)
    reply = None
    try:
        reply = handler.handle(payload)
    finally:
        if (reply or dialect.always_replies) and finishing.acquire(False):
            if reply and REFUSAL in reply:
                _write_line(2, str(reply[REFUSAL]))
            else:
                _write_line(1, fastjson.dumps(reply or {}))
    handler.after_reply()
    return REFUSAL_STATUS if reply and REFUSAL in reply else 0


def _write_line(descriptor: int, text: str) -> None:
    data = text.encode("utf-8", "replace") + b"\n"
    while data:
        data = data[os.write(descriptor, data) :]


def _read_payload() -> dict[str, object]:
    chunks, size = [], 0
    while chunk := os.read(0, 1 << 20):
        size += len(chunk)
        if size <= MAX_INPUT_BYTES:
            chunks.append(chunk)
    if size > MAX_INPUT_BYTES:
        raise ValueError(f"the hook's input is over {MAX_INPUT_BYTES >> 20} MiB")
    text = b"".join(chunks).decode("utf-8", "replace")
    payload = fastjson.loads(text.lstrip("\ufeff"))  # PowerShell 5.1 puts a mark before what it pipes
    if not isinstance(payload, dict):
        raise ValueError("the hook's input is not a JSON object")
    return payload


def _give_up_in_time(locations: Locations, finishing: _thread.LockType) -> None:
    time.sleep(deadlines.HOOK)
    if finishing.acquire(False):
        _thread.start_new_thread(_exit_after, (deadlines.HOOK_EXIT,))  # the log may be on the disk that hangs
        log.record(locations, "hook", "gave up at its deadline of three seconds")
        os._exit(0)
    _exit_after(deadlines.HOOK_EXIT)  # the reply is being written, and perhaps nobody reads


def _exit_after(seconds: float) -> None:
    time.sleep(seconds)
    os._exit(0)
