"""Finding out whether a path's file system answers, without hanging on one that doesn't.

A past project may lie on a network share that is away, where every call waits for good. So a thread asks first, and is
left behind if it is late. A path that doesn't answer is then taken to be missing, as on a disk that isn't plugged in.
"""

import _thread
import os
import stat
import time

from byheart import deadlines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

_REMEMBERED_SECONDS = 10  # in a process that lives long, and doesn't refresh

_found: dict[str, bool] = {}  # by each path that has answered: whether it is a folder
_links: dict[str, str] = {}  # where each link among them leads
_found_until = 0.0
_devices: set[int] = set()  # that have answered
_stuck: list["_Probe"] = []


class _Probe:
    """One thread's walk down some paths."""

    def __init__(self, paths: list[str]) -> None:
        self.at = ""  # the path that it is asking about; empty once it has ended
        self._since = time.monotonic()
        self.is_wanted = True
        self.ended = _thread.allocate_lock()
        self.ended.acquire()
        _thread.start_new_thread(self._walk, (paths,))

    def wait(self) -> bool:
        """Whether it has ended. It is given up once a single path has taken too long."""
        while not self.ended.acquire(timeout=0.05):
            if self.at and time.monotonic() - self._since > deadlines.FOLDER:
                self.is_wanted = False
                return False
        return True

    def _walk(self, paths: list[str]) -> None:
        for path in paths:
            for step in _unasked_steps(path):
                self._since = time.monotonic()
                self.at = step
                _found[step] = _is_folder(step)
                if not (_found.get(step) and self.is_wanted):
                    break
            if not self.is_wanted:
                break
        self.at = ""
        self.ended.release()


def answers(path: str) -> bool:
    """Whether looking at the path won't hang. It needn't exist."""
    ask([path])
    return not (_stuck and silent_part(path))


def ask(paths: "Iterable[str]") -> None:
    """Find out about many paths at once, which is quicker than one by one."""
    if not deadlines.FOLDER:
        return
    if time.monotonic() > _found_until:
        start_anew()
    wanted = list(paths)
    while wanted := [path for path in wanted if _unasked_steps(path) and not silent_part(path)]:
        probe = _Probe(wanted)
        if probe.wait():
            return
        _stuck.append(probe)


def start_anew() -> None:
    """Forget what has answered. What hasn't stays silent until its thread is back, and is not waited for again."""
    global _found_until  # noqa: PLW0603 - the file systems are the whole process's
    _found_until = time.monotonic() + _REMEMBERED_SECONDS
    _found.clear()
    _devices.clear()
    _stuck[:] = [probe for probe in _stuck if probe.at]


def silent() -> list[str]:
    """The paths that are still being waited for."""
    return sorted(filter(None, [probe.at for probe in _stuck]))


def silent_part(path: str) -> str:
    """The path, or the folder above it, that is still being waited for; empty if there is none."""
    spelled = f"{_with_slashes(path)}/"
    return next((top for top in silent() if spelled.startswith(f"{top}/")), "")


def links_on_the_way(path: str) -> list[str]:
    """Where the links lead that are among a path's folders. It has been asked about."""
    spelled = f"{_with_slashes(path)}/"
    return [target for link, target in sorted(_links.items()) if spelled.startswith(f"{link}/")]


def through_silent_link(path: str) -> str:
    """Where a path leads that doesn't answer, as far as the links before the silent part tell."""
    top = silent_part(path)
    if not top:  # it has just come back
        return os.path.realpath(path)
    above, _, name = top.rpartition("/")
    real_top = os.path.join(os.path.realpath(f"{above}/"), _links.get(top, name))
    return os.path.normpath(real_top + _with_slashes(path).removeprefix(top))


def _unasked_steps(path: str) -> list[str]:
    """The folders that lead to a path and haven't been asked about, outermost first, and then the path."""
    steps: list[str] = []
    step = _with_slashes(path) if os.path.isabs(path) else ""
    while step.strip("/") and step not in _found:
        steps.append(step)
        step = step.rpartition("/")[0]
    return steps[::-1] if _found.get(step, True) else []


def _with_slashes(path: str) -> str:
    return path.replace(os.sep, "/")


def _is_folder(path: str) -> bool:
    try:
        status = os.lstat(path)
        if stat.S_ISLNK(status.st_mode):
            _links[path] = os.readlink(path)
            status = os.stat(path)
        else:
            _links.pop(path, None)
        if status.st_dev not in _devices and hasattr(os, "statvfs"):
            os.statvfs(path)  # the status may come from a cache, and this goes to the server
    except (OSError, ValueError):
        # On Windows, a server's name is no folder, though its shares are.
        return path.startswith("//") and path.count("/") == 2
    _devices.add(status.st_dev)
    return stat.S_ISDIR(status.st_mode)
