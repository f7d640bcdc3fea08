"""How an agent got past a failure within one conversation.

A failure that went away although no file was changed can't have been the code's. That holds for any tool, in any language.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from byheart.lessons import blame, comparing, harm, purposes
from byheart.lessons.calls import Call, KeyLine, most_telling
from byheart.lessons.command_lines import Segment
from byheart.model import Fix, Sign

_REACH = 8  # commands after a failure, among which another way of doing it is looked for
_REACH_OF_A_RERUN = 30
_AT_ONCE = 4
_MOST_STEPS = 2
_LONGEST_ERROR = 200

_SETS_UP = r"""(?x)\b(?: install|sync|tidy|build|generate|codegen|migrate|login|setup|setup-git|trust|allow|start|up|init|activate
                     | use|export|source|fetch|download|bootstrap|prepare|restore|venv )\b"""
_SCRATCH_FILE = r"""(?:^|[\s"'])(?:/private)?/(?:tmp|var/folders)/|(?:HOME|PATH)=(?:/private)?/tmp/\S+/"""  # it is long gone

_ASKING = ("curl", "wget", "ping", "dig", "ssh")
_NO_STEPS = ("gh api", "gh search", "git add", "git commit")

# A command, or None where a file was edited.
Step = Call | None


class Failure(NamedTuple):
    """A failure that named its cause. It is stored as a JSON array."""

    time: int
    command: str
    shape: str
    error: str
    signs: tuple[Sign, ...]
    subject: str = ""  # what tells it from other failures with the same error; empty if the error is enough
    purpose: str = ""
    core: tuple[str, ...] = ()  # if it has a purpose, the words that say what was run
    is_misuse: bool = False  # the program was called wrongly, or isn't there
    unsandboxed: bool = False
    despite: tuple[str, ...] = ()  # the shapes of the commands that were run since the same error last came
    was_the_codes: bool = False  # an edit mended it
    fix: Fix | None = None
    fix_shapes: tuple[str, ...] = ()  # of its steps, and of the command that worked if that was another
    in_tool: bool = False


class _Way(NamedTuple):
    """A later call that does what the failed one was to do."""

    failed: Segment
    worked: Segment
    call: Call
    steps: list[Segment]


def failures(steps: Sequence[Step]) -> list[Failure]:
    found = []
    last_seen: dict[str, int] = {}
    for position, call in enumerate(steps):
        lines = call.key_lines() if call and call.failed and call.segments else []
        if call is None or not lines:
            continue
        since = last_seen.get(lines[0].mark, position)
        last_seen[lines[0].mark] = position
        tried = [
            one.shape()
            for earlier in steps[since:position]
            if earlier and earlier.succeeded
            for one in earlier.working()
        ]
        failure = _Recovery(call, lines, steps[position + 1 : position + 1 + 2 * _REACH_OF_A_RERUN]).failure()
        if failure:
            found.append(failure._replace(despite=tuple(dict.fromkeys(tried))[-_REACH:]))
    return found


class _Recovery:
    def __init__(self, call: Call, lines: list[KeyLine], later: Sequence[Step]) -> None:
        self._call = call
        self._lines = lines
        self._later = later
        self._is_misuse = lines[0].is_misuse
        self._suspects = blame.suspects_in(call, lines[0])
        self._was_the_codes = False

    def failure(self) -> Failure | None:
        if self._suspects[-1].is_a_viewer() and not self._is_misuse:
            return None  # it looked for something that wasn't there
        if any(harm.is_harmful(one.text) for one in self._suspects):
            return None  # nobody is to be helped past that
        way = self._way()
        lines = most_telling(self._lines, way.call.marks if way else set())
        if not lines:
            return None
        failed = way.failed if way else self._suspects[-1]
        fix = self._fix(way) if way else None
        use = purposes.use_of(failed)
        failure = Failure(
            time=self._call.time,
            command=failed.text,
            shape=failed.shape(),
            error=_whole_words(lines[0].text),
            signs=tuple(
                sign
                for line in lines
                for sign in blame.signs_of(line, self._call, failed, way.worked if way else None)
            ),
            subject=blame.subject_of(failed, lines[0]),
            purpose=use.purpose if use else "",
            core=failed.words[: use.length] if use else (),
            is_misuse=self._is_misuse,
            unsandboxed=self._call.unsandboxed,
            was_the_codes=self._was_the_codes,
        )
        if not (way and fix):
            return failure
        used = [step for step in way.steps if self._tidied(step.text) in fix.steps]
        if fix.worked:
            used.append(way.worked)
        return failure._replace(
            fix=fix,
            fix_shapes=tuple(one.shape() for one in used),
            in_tool=blame.is_in_tool(way.failed, way.worked, way.steps, self._lines[0]),
        )

    def _way(self) -> _Way | None:
        """The first later call that does the same and succeeds."""
        between: list[Segment] = []
        got_past: _Way | None = None  # it failed too, for another reason
        has_edited = False
        count = 0
        for call in self._later:
            if call is None:
                has_edited = True
                continue
            count += 1
            if count > _REACH_OF_A_RERUN:
                break
            if got_past and call.succeeded and _has(call, got_past.worked):
                return got_past._replace(call=call)
            way = self._way_in(call, between, count)
            is_gone = way is not None and self._lines[0].mark not in call.marks
            if way and has_edited and not self._is_clear_despite_edits(way):
                if call.succeeded and _is_a_rerun(way):
                    self._was_the_codes = True
                    return None
            elif way and call.succeeded and (is_gone or len(self._lines) > 1):
                return way
            elif way and is_gone and call.failed:
                got_past = got_past or way
            elif way and _is_a_rerun(way):
                between = []  # those didn't help
            elif _changes_files(call):
                has_edited = True
            elif call.succeeded:
                between += _as_steps(call)
        return None

    def _is_clear_despite_edits(self, way: _Way) -> bool:
        """Nobody puts "uv run" before a command to mend the code."""
        return self._is_misuse or (
            comparing.wraps(way.worked, way.failed) and not self._call.judges_the_code()
        )

    def _way_in(self, call: Call, between: list[Segment], distance: int) -> _Way | None:
        earlier = {one.text for one in self._call.segments}
        if all(_has(call, one) for one in self._suspects):
            failed = self._suspects[-1]
            position = [one.all_words for one in call.segments].index(failed.all_words)
            first = [
                one for one in call.segments[:position] if one.text not in earlier and not one.only_looks()
            ]
            # After a long search, most of what was run has only been looking for the cause.
            steps = [
                one
                for one in between + first
                if distance <= _AT_ONCE or one.program == failed.program or re.search(_SETS_UP, one.text)
            ]
            steps = [one for one in steps if re.search(_SETS_UP, one.text)] or steps
            return _Way(failed, call.segments[position], call, steps[-_MOST_STEPS:])
        if distance > _REACH:
            return None
        pairs = [
            (self._likeness(failed, other, call), failed, other)
            for failed in self._suspects
            for other in call.segments
            if not (_has(self._call, other) or _has(call, failed))
        ]
        if not any(likeness for likeness, _, _ in pairs):
            return None
        _, failed, worked = max(pairs, key=lambda pair: pair[0])
        first = [one for one in call.segments[: call.segments.index(worked)] if one.text not in earlier]
        set_up = [one for one in between + first if re.search(_SETS_UP, one.text) and not one.only_looks()]
        return _Way(failed, worked, call, set_up[-1:])

    def _likeness(self, failed: Segment, other: Segment, call: Call) -> float:
        if failed.is_piped or other.is_piped:
            return comparing.takes_its_place(failed, self._call, other, call)
        return comparing.likeness(failed, other, self._lines[0])

    def _fix(self, way: _Way) -> Fix | None:
        left_the_sandbox = way.call.unsandboxed and not self._call.unsandboxed
        is_another = not _is_a_rerun(way) and comparing.is_a_real_change(
            way.failed, way.worked, self._lines[0], judges_the_code=self._call.judges_the_code()
        )
        steps = [] if left_the_sandbox and not is_another else way.steps
        if not (is_another or left_the_sandbox or steps):
            return None  # it was only tried again
        if not (is_another or left_the_sandbox) and self._call.judges_the_code():
            steps = [step for step in steps if re.search(_SETS_UP, step.text)]
            if not steps:
                return None
        offered = [*steps, way.worked] if is_another else steps
        if self._did_harm(way) or any(re.search(_SCRATCH_FILE, one.text) for one in offered):
            return None
        return Fix(
            failed=self._tidied(_in_folder(way.failed, way.worked)),
            steps=tuple(self._tidied(step.text) for step in steps),
            worked=self._tidied(_in_folder(way.worked, way.failed)) if is_another else "",
            unsandboxed=left_the_sandbox,
            time=way.call.time,
        )

    def _tidied(self, command: str) -> str:
        """ "git -C ." is "git", unless that flag is the trap."""
        return command if self._is_misuse else command.replace(" -C . ", " ")

    def _did_harm(self, way: _Way) -> bool:
        """Whether anything on the way was harmful. It may be what helped, even if it isn't quoted."""
        on_the_way = [call for call in self._later[: self._later.index(way.call)] if call and call.succeeded]
        lines = [way.call.line]
        if _is_a_rerun(way) or way.steps:
            lines += [call.line for call in on_the_way]
        return any(harm.is_harmful(_without_messages(line)) for line in lines)


def _has(call: Call, segment: Segment) -> bool:
    return any(one.all_words == segment.all_words for one in call.segments)


def _is_a_rerun(way: _Way) -> bool:
    is_moved = bool(way.worked.folder) and way.failed.folder != way.worked.folder
    return way.failed.all_words == way.worked.all_words and not (is_moved and _is_below(way.worked.folder))


def _is_below(folder: str) -> bool:
    return bool(folder) and not folder.startswith(("/", "~", "..", "$"))


def _in_folder(segment: Segment, other: Segment) -> str:
    if _is_below(segment.folder) and segment.folder != other.folder:
        return f"cd {segment.folder} && {segment.text_beside(other)}"
    return segment.text_beside(other)


def _changes_files(call: Call) -> bool:
    if re.search(comparing.CHANGES_FILES, call.line[:2000]) or any(one.writes for one in call.segments):
        return True
    uses = map(purposes.use_of, call.segments)
    return any(use and use.purpose == purposes.FORMAT for use in uses)


def _as_steps(call: Call) -> list[Segment]:
    """Its commands that may have changed something for the next. A check doesn't."""
    steps = []
    for segment in call.working():
        use = purposes.use_of(segment)
        if segment.program in _ASKING or f"{segment.program} {segment.verb}" in _NO_STEPS:
            continue
        if not use or use.purpose in (purposes.BUILD, purposes.RUN):
            steps.append(segment)
    return steps


def _whole_words(line: str) -> str:
    """Part of a hidden name would no longer be masked."""
    return line if len(line) <= _LONGEST_ERROR else line[:_LONGEST_ERROR].rpartition(" ")[0]


def _without_messages(line: str) -> str:
    """A commit's message may speak of anything."""
    return re.sub(
        r"""(?s)(?:-m|--message|--body|--title|body=)\s*(?:"\$\(cat <<.*?\n\s*\)"|"[^"]*"|'[^']*')""",
        " ",
        line[:20_000],
    )
