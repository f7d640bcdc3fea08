"""Reading the lines of a transcript into events that are ready to be stored. It needs nothing from the archive."""

from collections.abc import Iterator
from typing import NamedTuple

from byheart.agents.base import Agent
from byheart.agents.reading import BadLine, Reader
from byheart.agents.registry import checked
from byheart.ingest import joined_records
from byheart.ingest.lines import TranscriptFile
from byheart.ingest.redactor import Prepared, Redactor


class LineEvents:
    """Gives the events of each line, from ``position`` on. Its attributes say how far it has got."""

    def __init__(
        self, file: TranscriptFile, position: int, reader: Reader, redactor: Redactor, *, from_plugin: bool
    ) -> None:
        self.position = position
        self.bad_lines = 0
        self._file = file
        self._reader = reader
        self._redactor = redactor
        self._from_plugin = from_plugin

    def __iter__(self) -> Iterator[list[Prepared]]:
        for line, size in self._file.lines(self.position):
            events: list[Prepared] = []
            if line is None:
                self.bad_lines += 1
            elif not self._read(line, events):
                joined = joined_records.split(line)
                if joined.may_go_on and not line.endswith(b"\n") and not self._file.compressed:
                    yield events
                    return  # it is still being written
                were_read = [self._read(record, events) for record in joined.records]
                if joined.has_damage or not all(were_read):
                    self.bad_lines += 1
            self.position += size
            yield events

    def _read(self, record: bytes, events: list[Prepared]) -> bool:
        """Add a record's events. Returns False if it isn't a record."""
        try:
            for event in self._reader.read(record):
                events += self._redactor.prepare(checked(event) if self._from_plugin else event)
        except BadLine:
            return False
        return True


class WholeFile(NamedTuple):
    """What a transcript holds from its start."""

    lines: list[list[Prepared]]  # those that have events
    position: int
    bad_lines: int
    checksum: int
    reader_state: str


def read_ahead(redactor: Redactor, transcript: tuple[Agent, str] | None) -> list[WholeFile | None]:
    """A job for ``second_core``: a built-in agent's transcript. None leaves it to be read in its turn."""
    if transcript is None:
        return [None]
    try:
        return [_whole_file(*transcript, redactor)]
    except Exception:  # noqa: BLE001 - the import meets the same error, and knows what to do about it
        return [None]


def _whole_file(agent: Agent, path: str, redactor: Redactor) -> WholeFile | None:
    reader = agent.reader(path, "")
    if reader is None:
        return None
    with TranscriptFile(path) as file:
        if file.compressed:  # it may be of any size
            return None
        events = LineEvents(file, 0, reader, redactor, from_plugin=False)
        lines = list(filter(None, events))
        return WholeFile(
            lines, events.position, events.bad_lines, file.checksum(events.position), reader.save()
        )
