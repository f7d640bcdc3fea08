"""A task's state: a file of events, outside the work tree. Appending a line needs no lock, so a hook never waits."""

import os
import time

from byheart import fastjson
from byheart.locations import Locations, digest
from byheart.rules.places import Repository

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_CURRENT = "current"  # names the task that was started by its id, if there is one
SYNC_WANTED = "sync-wanted"
_NOT_ALLOWED = (1, 13, 30)  # EPERM, EACCES and EROFS
SUFFIX = ".jsonl"


class Task:
    """Some work, and the rules that hold it.

    Its events are "start", "attach", "verify", "evidence", "waive", "done" and "synced"; and for a check that an
    agent runs by itself, "began", "ran" and "failed".
    """

    def __init__(
        self, locations: Locations, repository: Repository, path: str, name: str = "", *, has_id: bool = False
    ) -> None:
        self._locations = locations
        self.repository = repository
        self.path = path
        self.name = name
        self.has_id = has_id
        self._reset()
        for line in filter(None, b"".join(map(_read, [path, *_spools(path)])).split(b"\n")):
            try:
                self._apply(fastjson.loads(line.decode()))
            except (ValueError, TypeError, KeyError):
                pass  # a line that a full disk cut short

    def _reset(self) -> None:
        self.started = self.ended = 0.0
        self.rules: list[str] = []
        self.held: list[str] = []  # hard rules with checks that apply, beyond those attached
        self.domains: list[str] = []
        self.records: dict[tuple[str, str], dict[str, Any]] = {}  # the latest of each event, by rule
        self.done = self.synced = False
        self.closed_around: list[str] = []  # the rules whose contracts were open when bd closed it

    def _apply(self, event: "dict[str, Any]") -> None:
        kind = event["event"]
        if kind == "start":
            if self.done:
                self._reset()
            # All are read first, so that a damaged event changes nothing.
            started, name, has_id = self.started or event["time"], event["name"], event["has_id"]
            self.started = started
            self.name = name
            self.has_id = has_id
        elif kind == "attach":
            self.rules = list(dict.fromkeys([*self.rules, *event["rules"]]))
            self.held = list(dict.fromkeys([*self.held, *event["held"]]))
            self.domains = list(dict.fromkeys([*self.domains, *event["domains"]]))
        elif kind in ("done", "synced"):
            self.done = True
            self.synced = kind == "synced"
            self.ended = event["time"]
            self.closed_around = event.get("closed_around", [])
        elif kind == "failed":
            for passed in ("verify", "ran"):
                self.records.pop((passed, event["rule"]), None)
        else:
            self.records[kind, event["rule"]] = event

    @property
    def active(self) -> bool:
        return bool(self.started) and not self.done

    def start(self) -> None:
        if self.active:
            return
        if self.done and os.access(self.path, os.W_OK) and not any(map(_read, _spools(self.path))):
            os.replace(self.path, f"{self.path}.{time.time_ns()}")  # kept as the record of what was checked
        before = self._before_branching()
        if before and before.active:
            self.record("start", name=self.name, has_id=False, time=before.started)
            self.take_over(before)
        else:
            self.record("start", name=self.name, has_id=self.has_id)

    def _before_branching(self) -> "Task | None":
        """The task of the branch that this one was just made from. Work that goes on is still held by what held it."""
        if self.has_id or self.done:
            return None
        origin = self.repository.branched_from(self.name)
        return on_branch(self._locations, self.repository, origin) if origin else None

    def take_over(self, other: "Task") -> None:
        self.record("attach", rules=other.rules, held=other.held, domains=other.domains)

    def record(self, kind: str, **fields: object) -> None:
        event = {"event": kind, "time": time.time(), **fields}
        line = f"\n{fastjson.dumps(event)}\n".encode()
        spooled = {spool: events for spool in _spools(self.path) if (events := _read(spool))}
        durable = kind not in ("start", "attach", "began")  # those are worked out again if they are lost
        try:
            _make_folder(self._locations, self.repository)
            _append(self.path, b"".join(spooled.values()) + line, durable=durable)
            for spool in spooled:
                os.unlink(spool)
        except OSError as error:
            spool = _spool(self.path, make=True) if error.errno in _NOT_ALLOWED else ""
            if not spool:
                raise
            _append(spool, line, durable=False)
        self._apply(event)


def _read(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError:
        return b""


def _append(path: str, data: bytes, *, durable: bool) -> None:
    descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
    try:
        os.write(descriptor, data)
        if durable:
            os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _spools(path: str) -> list[str]:
    """Claude Code's sandbox gives a command a temp folder of its own, inside the one that a hook has."""
    if not hasattr(os, "getuid"):
        return []
    return [spool for spool in (_spool(path), _spool(path, below=f"claude-{os.getuid()}")) if spool]


def _spool(path: str, *, make: bool = False, below: str = "") -> str:
    """Where events wait when an agent's sandbox lets "task verify" write only to the project and the temp folder."""
    if not hasattr(os, "getuid"):
        return ""
    folder = os.path.join(os.environ.get("TMPDIR") or "/tmp", below, f"byheart-{os.getuid()}")
    try:
        if make:
            os.makedirs(folder, mode=0o700, exist_ok=True)
        status = os.lstat(folder)
    except OSError:
        return ""
    is_ours_alone = status.st_uid == os.getuid() and status.st_mode == 0o40700
    return os.path.join(folder, digest(path)) if is_ours_alone else ""


def with_id(locations: Locations, repository: Repository, task_id: str) -> Task:
    path = os.path.join(repository.tasks, digest(f"id {task_id}") + SUFFIX)
    return Task(locations, repository, path, task_id, has_id=True)


def on_branch(locations: Locations, repository: Repository, branch: str) -> Task:
    path = os.path.join(repository.tasks, digest(f"branch {branch}") + SUFFIX)
    return Task(locations, repository, path, branch)


def current(locations: Locations, repository: Repository) -> Task:
    """The task that was started by its id and isn't done, else the work on this branch since the last was."""
    try:
        with open(os.path.join(repository.tasks, _CURRENT), "rb") as file:
            task = with_id(locations, repository, file.read().decode("utf-8", "replace"))
        if task.active:
            return task
    except OSError:
        pass
    return on_branch(locations, repository, repository.branch())


def switch_to(locations: Locations, repository: Repository, task_id: str) -> Task:
    """What was attached to the branch's work goes with it, since that was this task before it had a name."""
    before = current(locations, repository)
    task = with_id(locations, repository, task_id)
    if before.path != task.path:
        task.start()
        if before.active and not before.has_id:
            task.take_over(before)
            for (kind, _), event in before.records.items():
                task.record(kind, **{key: value for key, value in event.items() if key != "event"})
            before.record("synced")
        _write(locations, repository, _CURRENT, task_id)
    return task


def want_sync(locations: Locations, repository: Repository) -> None:
    """For the background refresh, which may call bd."""
    if repository.uses_beads():
        _write(locations, repository, SYNC_WANTED, repository.root)


def _write(locations: Locations, repository: Repository, name: str, text: str) -> None:
    _make_folder(locations, repository)
    path = os.path.join(repository.tasks, name)
    temporary = f"{path}.{os.getpid()}.tmp"
    with open(temporary, "wb") as file:
        file.write(text.encode("utf-8", "replace"))
    os.replace(temporary, path)


def _make_folder(locations: Locations, repository: Repository) -> None:
    locations.create(locations.repositories, repository.state, repository.tasks)
