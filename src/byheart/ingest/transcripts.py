"""Importing what is new in the agents' transcripts.

A file's position is committed together with the rows read up to it, so an import that is killed
at any moment is simply continued by the next.
"""

import os
import sqlite3
from collections.abc import Callable, Iterable
from typing import NamedTuple

from byheart.agents.base import Agent
from byheart.agents.reading import BadLine, Checkpoint, UnknownFormat
from byheart.agents.registry import checked, is_plugin
from byheart.archive import sources
from byheart.archive.conversations import MessageWriter
from byheart.archive.sources import Source
from byheart.archive.store import Archive
from byheart.files import UnreadableFile
from byheart.ingest.gate import ImportGate
from byheart.ingest.lines import MAX_LINE_BYTES, TranscriptFile
from byheart.locations import Locations, digest, stamp
from byheart.model import Message, Problem
from byheart.privacy.redaction import redact, redact_state

# How much input is read between commits. This bounds memory, and the work that a kill can undo.
BATCH_BYTES = 16 * 1024 * 1024

Progress = Callable[[int, int], None]


class Changed(NamedTuple):
    agent: Agent
    path: str
    key: str
    stamp: str
    size: int


class TranscriptImport:
    def __init__(
        self,
        archive: Archive,
        locations: Locations,
        gate: ImportGate,
    ) -> None:
        self._archive = archive
        self._locations = locations
        self._gate = gate
        self._exclusions = digest("\0".join(gate.excluded_globs))
        self._progress: Progress = lambda done, total: None
        self._done = self._total = self._uncommitted = 0
        self.writer = MessageWriter(archive)
        self.problems: list[Problem] = []

    def run(self, files: Iterable[tuple[Agent, str]], progress: Progress | None = None) -> None:
        settled = sources.settled(self._archive, self._exclusions)
        changed = list(self._changed(files, settled))
        self._total = sum(each.size for each in changed)
        self._progress = progress or self._progress
        for each in changed:
            done = self._done + each.size
            source = self._read(each)
            sources.save(self._archive, source)
            if problem := problem_of(source):
                self.problems.append(problem)
            self._done = done
            if self._uncommitted >= BATCH_BYTES:
                self._commit()
            self._progress(done, self._total)
        if changed:
            self._commit()

    def _changed(self, files: Iterable[tuple[Agent, str]], settled: dict[str, str]) -> Iterable[Changed]:
        for agent, path in files:
            key, current = digest(path), stamp(path)
            if current and not path.endswith(".jsonl"):
                current += f":{stamp(path + '-wal')}"  # where a database in use has what is new
            if settled.get(key) != current:
                yield Changed(agent, path, key, current, int(current.split(":")[1]) if current else 0)

    def _commit(self) -> None:
        self.writer.flush()
        self._archive.commit()
        self._uncommitted = 0

    def _read(self, changed: Changed) -> Source:
        unread = Source(changed.key, redact(changed.path, self._gate.forgotten))
        source = sources.load(self._archive, changed.key) or unread
        source = (
            source._replace(path=unread.path) if source.skipped_under in ("", self._exclusions) else unread
        )
        try:
            if changed.agent.reader(changed.path, "") is None:
                return self._take_whole(changed, source)
            with TranscriptFile(changed.path) as file:
                # Of a file that was rewritten, the rows that we have are kept.
                rewritten = source.position and file.checksum(source.position) != source.checksum
                return self._follow(changed, file, unread if rewritten else source)
        except OSError as error:
            if not os.path.lexists(changed.path):
                return source  # its agent has just moved or deleted it
            return source._replace(error=redact(error.strerror or str(error), self._gate.forgotten))
        except UnknownFormat as error:
            return source._replace(
                error=f"its format is unknown ({redact(str(error), self._gate.forgotten)[:200]}); it may need a newer byheart"
            )
        except (BadLine, UnreadableFile) as error:
            return source._replace(
                error=redact(str(error), self._gate.forgotten) or "it is damaged, or still being written"
            )
        except Exception as error:
            if not is_plugin(changed.agent.id) or isinstance(error, sqlite3.Error):
                raise
            return source._replace(
                error=redact(f"the plugin {changed.agent.id} failed on it: {error!r}", self._gate.forgotten)[
                    :300
                ]
            )

    def _take_whole(self, changed: Changed, source: Source) -> Source:
        from byheart.ingest.recorder import Recorder

        if not os.path.isfile(changed.path):
            raise OSError("it is not a regular file")
        recorder = Recorder(changed.agent.id, self.writer, self._gate, "")
        is_foreign = is_plugin(changed.agent.id)
        for event in changed.agent.read(changed.path, source.state, self._locations):
            if not isinstance(event, Checkpoint):
                recorder.record(checked(event) if is_foreign else event)
                self._uncommitted += len(event.text) + 200 if isinstance(event, Message) else 200
            else:
                source = source._replace(
                    state=redact_state(event.state, self._gate.forgotten), stamp="", error=""
                )
            if recorder.met_exclusion:
                source = source._replace(skipped_under=self._exclusions)
            if self._uncommitted >= BATCH_BYTES:
                sources.save(self._archive, source)
                self._commit()
        return source._replace(stamp=changed.stamp, error="")

    def _follow(self, changed: Changed, file: TranscriptFile, source: Source) -> Source:
        from byheart.ingest.recorder import Recorder

        recorder_state, _, reader_state = source.state.partition("\n")
        reader = changed.agent.reader(changed.path, reader_state)
        assert reader
        recorder = Recorder(changed.agent.id, self.writer, self._gate, recorder_state)
        position, bad_lines, is_foreign = source.position, source.bad_lines, is_plugin(changed.agent.id)

        def reached() -> Source:
            skipped_under = self._exclusions if recorder.met_exclusion else source.skipped_under
            if recorder.met_silence:  # its path and its state would name what is to stay out
                return Source(source.key, "", skipped_under=skipped_under)
            return source._replace(
                stamp="",
                position=position,
                checksum=file.checksum(position),
                state=redact_state(f"{recorder.save()}\n{reader.save()}", self._gate.forgotten),
                skipped_under=skipped_under,
                bad_lines=bad_lines,
                error="",
            )

        for line, size in file.lines(position):
            try:
                if line is None:
                    raise BadLine
                for event in reader.read(line):
                    recorder.record(checked(event) if is_foreign else event)
            except BadLine:
                if line is not None and not line.endswith(b"\n") and not file.compressed:
                    break  # still being written
                bad_lines += line is None or bool(line.strip())
            if recorder.met_silence and not is_foreign:
                break  # a built-in agent's file is one conversation
            position += size
            self._uncommitted += size
            if self._uncommitted >= BATCH_BYTES:
                sources.save(self._archive, reached())
                self._commit()
                self._progress(self._done + min(position, changed.size), self._total)
        return reached()._replace(stamp=changed.stamp)


def problem_of(source: Source) -> Problem | None:
    if source.error:
        return Problem(source.path, source.error)
    if source.bad_lines:
        count = f"{source.bad_lines:,} bad line{'s' if source.bad_lines > 1 else ''}"
        return Problem(
            source.path, f"{count} skipped (not a record, or over {MAX_LINE_BYTES >> 20} MiB)", False
        )
    return None
