"""Importing what is new in the agents' transcripts.

A file's position is committed together with the rows read up to it, so an import that is killed
at any moment is simply continued by the next.
"""

import os
from functools import partial

import msgspec

from byheart import second_core
from byheart.agents.base import Agent
from byheart.agents.reading import BadLine, Checkpoint, UnknownFormat
from byheart.agents.registry import checked, is_plugin
from byheart.archive import agent_files, records, rereading
from byheart.archive.agent_files import Source
from byheart.archive.message_writer import MessageWriter
from byheart.archive.store import Archive
from byheart.files import UnreadableFile
from byheart.ingest import hearsay
from byheart.ingest.changes import ChangedFile, Progress, is_plugins_fault, problem_of
from byheart.ingest.gate import ImportGate
from byheart.ingest.line_events import LineEvents, WholeFile, read_ahead
from byheart.ingest.lines import TranscriptFile
from byheart.ingest.recorder import Recorder, RecorderState, redactor_for
from byheart.locations import Locations
from byheart.model import Message, Problem
from byheart.privacy.redaction import redact, redact_state

# How much input is read between commits. This bounds memory, and the work that a kill can undo.
BATCH_BYTES = 16 * 1024 * 1024
_EVENT_BYTES = 200  # what an event counts as, beside its text, where there are no lines to measure
_BYTES_FOR_A_CHARACTER = 8  # of a job's size: most of a transcript is only skipped


class TranscriptImport:
    """One run over the transcripts. Afterwards ``writer`` has the counts, and ``problems`` what was skipped."""

    def __init__(
        self, archive: Archive, locations: Locations, gate: ImportGate, progress: Progress | None = None
    ) -> None:
        self._archive = archive
        self._locations = locations
        self._gate = gate
        self._redactor = redactor_for(gate)
        self._exclusions = gate.exclusions_version
        self._progress = progress
        self._total_bytes = 0
        self._finished_bytes = 0  # of the files that are done
        self._uncommitted_bytes = 0
        self._last_earlier_message = archive.last_message_id()
        self._moved_messages: set[int] = set()  # that have later ids, but were there before this import
        self._has_another_reader = False  # the open file has, since it was last read
        self.writer = MessageWriter(archive)
        self.problems: list[Problem] = []

    def run(self, changed_files: list[ChangedFile]) -> None:
        """Store and commit what is new in these transcripts."""
        self._total_bytes = sum(changed.size for changed in changed_files)
        contents = second_core.results(partial(read_ahead, self._redactor), map(self._job, changed_files))
        for changed, content in zip(changed_files, contents, strict=True):
            source = self._import_or_read_again(changed, content)
            agent_files.save_source(self._archive, source)
            problem = problem_of(source)
            if problem:
                self.problems.append(problem)
            if self._uncommitted_bytes >= BATCH_BYTES:
                self._commit()
            self._finished_bytes += changed.size
            self._report_progress()
        self._commit()

    def _job(self, changed: ChangedFile) -> tuple[tuple[Agent, str] | None, int]:
        """A file that can be read ahead of its turn, or None; and the size of that job."""
        if changed.size > BATCH_BYTES or is_plugin(changed.agent.id):
            return None, 0
        stored = agent_files.load_source(self._archive, changed.key)
        if stored and self._goes_on(changed, stored):
            return None, 0
        return (changed.agent, changed.path), changed.size // _BYTES_FOR_A_CHARACTER

    def _goes_on(self, changed: ChangedFile, stored: Source) -> bool:
        """Whether what was read of a file before still holds."""
        return stored.read_by == changed.reader_version and stored.skipped_under in ("", self._exclusions)

    def _import_or_read_again(self, changed: ChangedFile, content: WholeFile | None) -> Source:
        """Import a file. If it is read from its start, what it gives is fitted to what the archive has."""
        stored = agent_files.load_source(self._archive, changed.key)
        self._has_another_reader = stored is not None and stored.read_by != changed.reader_version
        if stored and self._goes_on(changed, stored):
            self.writer.begin_file(from_start=False)
            return self._import_file(changed, stored._replace(path=self._redact(changed.path)))

        # What other exclusions kept out has to be read again too.
        self.writer.flush()
        last_old_id = self._archive.last_message_id()
        self.writer.begin_file(from_start=True)
        if content:
            source = self._record_whole_file(changed, content)
        else:
            source = self._import_file(changed, self._unread(changed))
        if self.writer.keys_read:
            self.writer.flush()
            for conversation_id, keys in self.writer.keys_read.items():
                self._moved_messages |= rereading.reconcile(self._archive, conversation_id, keys, last_old_id)
            if self._has_another_reader and not source.error:
                rereading.note_changed_rows(self._archive)
        if source.error and stored:
            return stored._replace(error=source.error)  # so that the next try is a second reading too
        return source

    def _import_file(self, changed: ChangedFile, source: Source) -> Source:
        """Read a file from where ``source`` says. Returns how far that got, or why it failed."""
        try:
            return self._read_on_or_anew(changed, source)
        except OSError as error:
            if not os.path.lexists(changed.path):
                return source  # its agent has just moved or deleted it
            reason = self._redact(error.strerror or str(error))
        except UnknownFormat as error:
            detail = self._redact(str(error))[:200]
            reason = f"its format is unknown ({detail}); it may need a newer byheart"
        except (BadLine, UnreadableFile) as error:
            reason = self._redact(str(error)) or "it is damaged, or still being written"
        except Exception as error:
            if not is_plugins_fault(changed.agent, error):
                raise
            reason = self._redact(f"the plugin {changed.agent.id} failed on it: {error!r}")[:300]
        return source._replace(error=reason)

    def _unread(self, changed: ChangedFile) -> Source:
        return Source(changed.key, self._redact(changed.path), read_by=changed.reader_version)

    def _read_on_or_anew(self, changed: ChangedFile, source: Source) -> Source:
        try:
            return self._read(changed, source)
        except (ValueError, TypeError, LookupError, msgspec.DecodeError):
            if not source.state:
                raise
        # The saved state may be damaged, which only its reader can tell. Starting anew stores nothing twice.
        return self._read(changed, self._unread(changed))

    def _read(self, changed: ChangedFile, source: Source) -> Source:
        grows_by_lines = changed.agent.reader(changed.path, "") is not None
        if not grows_by_lines:
            return self._read_whole(changed, source)
        with TranscriptFile(changed.path) as file:
            recorder_text, _, reader_state = source.state.partition("\n")
            recorder_state = records.decode(recorder_text, RecorderState)
            can_go_on = recorder_state is not None and file.checksum(source.position) == source.checksum
            if source.position and not can_go_on:
                # Of a file that was rewritten, the rows that we have are kept.
                return self._read_lines(changed, file, self._unread(changed), None, "")
            return self._read_lines(changed, file, source, recorder_state, reader_state)

    def _read_whole(self, changed: ChangedFile, source: Source) -> Source:
        """Read a database or a document. Its agent skips what lies before the last checkpoint."""
        if not os.path.isfile(changed.path):
            raise OSError("it is not a regular file")
        recorder = Recorder(changed.agent.id, self.writer, self._gate)
        from_plugin = is_plugin(changed.agent.id)
        for event in changed.agent.read(changed.path, source.state, self._locations):
            if isinstance(event, Checkpoint):
                state = redact_state(event.state, self._gate.forgotten)
                source = source._replace(state=state, stamp="", error="")
            else:
                recorder.record(checked(event) if from_plugin else event)
                self._uncommitted_bytes += _EVENT_BYTES
                if isinstance(event, Message):
                    self._uncommitted_bytes += len(event.text)
            if recorder.met_exclusion:
                source = source._replace(skipped_under=self._exclusions)
            if self._uncommitted_bytes >= BATCH_BYTES:
                self._commit_midway(source)
        return source._replace(stamp=changed.stamp, error="")

    def _read_lines(
        self,
        changed: ChangedFile,
        file: TranscriptFile,
        source: Source,
        recorder_state: RecorderState | None,
        reader_state: str,
    ) -> Source:
        """Read a file that grows by lines, from the position in ``source``."""
        reader = changed.agent.reader(changed.path, reader_state)
        assert reader
        recorder = Recorder(changed.agent.id, self.writer, self._gate, recorder_state)
        from_plugin = is_plugin(changed.agent.id)
        lines = LineEvents(file, source.position, reader, self._redactor, from_plugin=from_plugin)

        def reached(stamp: str) -> Source:
            moved = source._replace(
                position=lines.position,
                checksum=file.checksum(lines.position),
                bad_lines=source.bad_lines + lines.bad_lines,
                stamp=stamp,
            )
            return self._with_state(moved, reader.save(), recorder)

        counted = source.position
        for events in lines:
            for event in events:
                recorder.record_prepared(event)
            if recorder.has_no_use_for_more() and not from_plugin:
                break  # a built-in agent's file is one conversation
            self._uncommitted_bytes += lines.position - counted
            counted = lines.position
            if self._uncommitted_bytes >= BATCH_BYTES:
                self._commit_midway(reached(stamp=""))
                self._report_progress(min(lines.position, changed.size))
        return reached(changed.stamp)

    def _record_whole_file(self, changed: ChangedFile, content: WholeFile) -> Source:
        recorder = Recorder(changed.agent.id, self.writer, self._gate)
        for events in content.lines:
            for event in events:
                recorder.record_prepared(event)
            if recorder.has_no_use_for_more():
                break
        self._uncommitted_bytes += content.position
        reached = self._unread(changed)._replace(
            position=content.position,
            checksum=content.checksum,
            bad_lines=content.bad_lines,
            stamp=changed.stamp,
        )
        return self._with_state(reached, content.reader_state, recorder)

    def _with_state(self, source: Source, reader_state: str, recorder: Recorder) -> Source:
        """Add what a later import needs in order to go on from the source's position."""
        skipped_under = self._exclusions if recorder.met_exclusion else source.skipped_under
        if recorder.kept_something_out:  # its path and its state would name what is to stay out
            return Source(
                source.key, path="", stamp=source.stamp, skipped_under=skipped_under, read_by=source.read_by
            )
        state = f"{recorder.state().to_stored()}\n{reader_state}"
        return source._replace(
            state=redact_state(state, self._gate.forgotten),
            skipped_under=skipped_under,
            error="",
        )

    def _commit_midway(self, source: Source) -> None:
        if (
            self.writer.keys_read or self._has_another_reader
        ):  # half of a second reading would leave messages doubled
            self.writer.flush()
            self._uncommitted_bytes = 0
        else:
            agent_files.save_source(self._archive, source)
            self._commit()

    def _commit(self) -> None:
        self.writer.flush()
        hearsay.erase(
            self._archive, self._gate, after=self._last_earlier_message, spared=self._moved_messages
        )
        self._gate.judge.remember_copies()
        self._archive.commit()
        self._uncommitted_bytes = 0

    def _report_progress(self, bytes_of_open_file: int = 0) -> None:
        if self._progress:
            self._progress(self._finished_bytes + bytes_of_open_file, self._total_bytes)

    def _redact(self, text: str) -> str:
        return redact(text, self._gate.forgotten)
