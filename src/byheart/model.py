"""The records that pass between byheart's parts. Times are milliseconds since 1970, UTC; 0 is unknown."""

import time
from collections.abc import Iterable, Mapping
from enum import StrEnum
from typing import Any, NamedTuple

from byheart import folders

# After this long without work, an entity is dormant.
ACTIVE_DAYS = 30


CARD_GIVEN = "card"
OWNERS_NOTE = "the user's note"  # as the source of a quote
HAS_STOPPED = "it has stopped happening"  # why a trap has retired, until its error comes again
FROM_ITS_FILES = "going by its files' names"  # likewise, of a summary for want of a description


class Kind(StrEnum):
    """What a message in the archive is."""

    USER = "user"
    ASSISTANT = "assistant"
    DELEGATION = "delegation"  # what an agent asked of its sub-agent, or said to another agent
    NOTICE = "notice"  # what a program put into the user's turn
    SUMMARY = "summary"  # written by the agent at compaction
    COMMAND = "command"
    EDIT = "edit"  # the text is the changed files, one a line
    TOOL = "tool"  # any other tool call
    TODOS = "todos"  # a whole list, a line each: "[ ] open" or "[x] done"
    TASK = "task"  # a change to one item of a list, spelled the same way; the label is its id


class Label(StrEnum):
    """What sets a message apart from others of its kind. The values are stored."""

    PLAN = "plan"  # the agent's, put to the user
    APPROVED_PLAN = "approved plan"  # the agent's too, though it begins a turn as a prompt does
    QUESTION = "question"  # the agent's; the next message is the answer
    ANSWER = "answer"
    REFUSAL = "refusal"  # the user's words when turning down a call or a plan
    REPORT = "report"  # of a notice: it has what a sub-agent or a background task came to
    UNSANDBOXED = "unsandboxed"  # of a command: the agent asked to run it outside its sandbox


class Driver(StrEnum):
    """Who gives a conversation its prompts, as far as the agent records that. The values are stored."""

    PERSON = "person"  # in a terminal, an editor or the agent's own app
    APP = "app"  # another program, through an SDK or a protocol; a person may be typing into that
    SCRIPT = "script"  # a headless run
    AGENT = "agent"  # the agent's own housekeeping, such as a warm-up or an approval review


# What a reader reports. All but Title apply to the conversation opened last.


class Opened(NamedTuple):
    session_id: str
    parents: tuple[str, ...] = ()  # of a sub-agent: its parent's id, then any above that
    forked_from: str = ""


class Place(NamedTuple):
    folder: str
    branch: str = ""
    remote: str = ""


class Title(NamedTuple):
    session_id: str
    text: str
    by_user: bool = False


class Message(NamedTuple):
    kind: Kind
    text: str
    time: int
    id: str = ""  # the agent's own id for the record, or for the tool call
    label: str = ""  # a tool's name, a task's id or a Label; the archive adds CARD_GIVEN for a prompt


class ToolResult(NamedTuple):
    call_id: str
    output: str
    ok: bool | None  # None while it is still running, or if the agent doesn't say
    exit_code: int | None = None


class CardGiven(NamedTuple):
    """The user's last prompt came with a card of ours."""


class Attached(NamedTuple):
    """The model is given a file, or a folder's files, without a tool call. It comes before the message that has them."""

    path: str  # it may be relative to the conversation's folder, begin with "~", or be a file URL


class Driven(NamedTuple):
    """Who gives the prompts. Once a person has, that stands."""

    by: Driver


class Undone(NamedTuple):
    """The user took back the messages from ``since`` up to, but not including, ``until``. It comes after them."""

    since: int
    until: int
    label: str = ""  # only those that have this one, if it is given


Event = Opened | Place | Title | Message | ToolResult | CardGiven | Attached | Driven | Undone


class AgentMemory(NamedTuple):
    """A passage from an agent's own memory files."""

    folder: str  # empty if it is about no folder in particular
    text: str
    description: str = ""
    topic: str = ""  # the agent's own classification: "project", "feedback", ...; "private" hides it
    session_id: str = ""  # the conversation that wrote it


# What the archive holds.


class Contact(StrEnum):
    """How a conversation came by something. The values are stored."""

    VISITED = "visited"
    EDITED = "edited"
    COMMAND = "command"  # one named the path
    TOOL = "tool"  # likewise
    ATTACHED = "attached"  # to a prompt
    SHOWN = "shown"  # an output had text of the file
    SUMMED_UP = "summed up"  # it began with the summary of an earlier conversation, which named the path
    SEARCHED = "searched"  # a command showed text from anywhere below the folder, without the files' names
    CLONED = "cloned"  # the path is a remote's URL
    CONTINUED = "continued"  # it was pointed to another's transcript; the path is that one's session id
    PRIVATE_NOTE = "private note"  # the path was one, when the conversation was first judged by it
    EXCLUDED = "excluded"  # the rest wasn't stored; the path is the glob, if that is known
    # These have no path.
    PRIVATE_MEMORY = "private memory"  # it ran byheart with --access private
    UNKNOWN = "unknown"  # nobody recorded its folder


class Touch(NamedTuple):
    """A file or folder that a conversation had to do with."""

    how: Contact
    path: str


class Conversation(NamedTuple):
    id: int
    agent: str
    session_id: str
    parent: str
    title: str
    started: int
    ended: int
    spoken: bool
    worked: int  # when real work was last done in it; 0 for small talk
    has_milestones: bool
    has_description: bool
    forked_from: str
    automated: bool  # no person took part in it
    continued_by: int  # the id of a copy or a fork that has all of it; 0 if there is none
    one_off: bool  # a headless run that changed nothing; it is where work stopped only if there is no other
    places: list[Place]  # where it began, first

    @property
    def first_folder(self) -> str:
        """Where it began; empty if that isn't known."""
        return self.places[0].folder if self.places else ""


class StoredMemory(NamedTuple):
    agent: str
    file: str
    time: int
    folder: str
    topic: str
    description: str
    text: str
    session_id: str  # of the conversation that wrote it, if that is known


# What is learned.


class Quote(NamedTuple):
    """Remembered words, with who or what said them, and when."""

    text: str
    source: str
    time: int = 0
    file: str = ""  # that holds them, if one does


class Command(NamedTuple):
    line: str
    ok: bool
    exit_code: int | None = None


class Episode(NamedTuple):
    """One conversation in brief."""

    agent: str
    session_id: str
    time: int
    title: str = ""
    branch: str = ""
    request: str = ""
    last_request: str = ""  # if there was a later one
    outcome: str = ""
    todos: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    project: str = ""
    folder: str = ""
    commits: tuple[str, ...] = ()
    decisions: tuple[Quote, ...] = ()  # their source is "user" or "assistant"
    corrections: tuple[Quote, ...] = ()
    commands: tuple[Command, ...] = ()  # each as it last ended, oldest first

    def relative_files(self) -> list[str]:
        """The changed files; those in the conversation's folder without that folder."""
        return [(folders.normal(file) or file).removeprefix(f"{self.folder}/") for file in self.files]


class State(StrEnum):
    """Where a thread of work stands. The values are public."""

    OPEN = "open"
    LANDED = "landed"  # it is in the main branch, or is finished and had nothing to put there
    ABANDONED = "abandoned"


class Basis(StrEnum):
    """What a thread's state rests on."""

    MERGED = "merged"
    PROBABLY_MERGED = "merged, going by its files"
    COMMITTED = "committed"
    FINISHED = "finished"  # as far as anything tells
    NO_CHANGES = "no files changed"
    ONLY_PLANNED = "only planned"
    NOT_MERGED = "not merged"
    NO_MERGE_KNOWN = "no merge is known"
    NO_COMMIT_KNOWN = "no commit is known"
    REVERTED = "reverted"
    CLOSED = "its pull request was closed"
    BRANCH_DELETED = "its branch was deleted"
    DISCARDED = "its changes were discarded"
    LEFT_BEHIND = "it never landed, and other work has long gone on"


class LeftKind(StrEnum):
    """How it is known that something is left to do. The values are stored, and public."""

    SAID = "said"  # in the agent's closing words
    TODO = "todo"
    PLAN = "plan"  # that wasn't carried out
    FAILING = "failing"  # a check, when it last ran
    UNANSWERED = "unanswered"  # a request, in the middle of which the conversation ends


class Left(NamedTuple):
    """Something that is left to do. It is stored as a JSON array."""

    kind: str
    text: str
    time: int
    passed_over: int = 0  # by how many later turns that changed files


class Step(NamedTuple):
    """A part of a thread that has a title of its own."""

    title: str
    time: int
    size: int


class Thread(NamedTuple):
    """A piece of work, which may span conversations and agents."""

    title: str
    state: str
    basis: str
    started: int
    time: int  # when it was last worked on
    size: int  # in messages
    agents: tuple[str, ...] = ()  # latest first
    sessions: tuple[str, ...] = ()  # likewise; but those that only chatted about it come last
    branch: str = ""
    on_trunk: bool = True  # its branch is one that all work ends up in, or is unknown
    folder: str = ""
    pull_request: int = 0
    request: str = ""
    result: Quote | None = None  # its source is the agent's id
    amendment: str = ""  # what a later, smaller change came to; it may take part of the result back
    last_request: str = ""  # if there was a later one
    last_words: str = ""  # if they are about something smaller than the result
    left: tuple[Left, ...] = ()
    steps: tuple[Step, ...] = ()  # largest first, without the one that gave the title
    files: tuple[str, ...] = ()  # within the project
    project: str = ""

    @classmethod
    def from_stored(cls, stored: list[Any]) -> "Thread":
        """Make it from the JSON array that a cache holds."""
        thread = cls._make(stored)
        return thread._replace(
            agents=tuple(thread.agents),
            sessions=tuple(thread.sessions),
            result=Quote._make(thread.result) if thread.result else None,
            left=tuple(map(Left._make, thread.left)),
            steps=tuple(map(Step._make, thread.steps)),
            files=tuple(thread.files),
        )


class LessonKind(StrEnum):
    """The values are public."""

    COMMAND = "command"
    TRAP = "trap"
    INSTRUCTION = "instruction"


class Choice(StrEnum):
    """What the owner has done with a lesson. The values are stored in notes, and public."""

    PINNED = "pinned"
    DISMISSED = "dismissed"
    RULE = "rule"


class Sighting(NamedTuple):
    """One conversation in which a lesson showed."""

    agent: str
    session_id: str
    time: int
    text: str  # the command, or the user's words


class Sign(NamedTuple):
    """What a failure is known by. See ``text.failure_signs``."""

    mark: str
    program: str  # the marks of the words that the failing command has to have, if the error alone can't tell
    is_telling: bool  # the error alone is enough, once it is known that the command failed


class Fix(NamedTuple):
    """What got an agent past a failure."""

    failed: str
    steps: tuple[str, ...]  # that came first
    worked: str  # empty if the command that had failed was run again
    unsandboxed: bool
    time: int
    conversations: int = 1

    def commands(self) -> list[str]:
        """All that it would have an agent run."""
        return [*self.steps, self.worked or self.failed]

    @classmethod
    def from_stored(cls, stored: Iterable[Any]) -> "Fix":
        fix = cls._make(stored)
        return fix._replace(steps=tuple(fix.steps))


class Lesson(NamedTuple):
    """Something that the history teaches about a project, with its evidence."""

    kind: str
    ids: tuple[str, ...]  # the first is shown. A choice that the owner made under any of them holds.
    text: str  # the command, the command that fails, or the user's words
    time: int  # when it last showed
    times: int
    conversations: int
    sightings: tuple[Sighting, ...]  # of the latest conversations, newest first
    is_sure: bool = False  # enough to be told when a conversation starts
    retired: str = ""  # the reason
    choice: str = ""
    known_to: tuple[str, ...] = ()  # the agents that have it in their instruction files or their own memory
    # Of a command.
    purpose: str = ""
    folder: str = ""  # in the project; empty for its top
    # Of a trap.
    error: str = ""
    signs: tuple[Sign, ...] = ()
    fixes: tuple[Fix, ...] = ()  # best first
    in_tool: bool = False  # and so it holds in other projects

    @property
    def id(self) -> str:
        return self.ids[0]

    def is_told_at_the_start(self) -> bool:
        if self.choice == Choice.PINNED:
            return self.retired in ("", HAS_STOPPED)
        return self.is_sure and not self.choice

    @classmethod
    def from_stored(cls, stored: list[Any]) -> "Lesson":
        """Make it from the JSON array that a cache holds."""
        lesson = cls._make(stored)
        return lesson._replace(
            ids=tuple(lesson.ids),
            sightings=tuple(map(Sighting._make, lesson.sightings)),
            known_to=tuple(lesson.known_to),
            signs=tuple(map(Sign._make, lesson.signs)),
            fixes=tuple(map(Fix.from_stored, lesson.fixes)),
        )


class Remembered(NamedTuple):
    """What an agent keeps in its own memory of a project."""

    agent: str
    quote: Quote


class Fact(NamedTuple):
    """Something that the owner, or an agent, asked to have remembered."""

    id: str
    text: str
    date: str
    by: str = ""  # the agent; empty for the owner
    replaced_on: str = ""

    def source(self) -> str:
        return f"noted by {self.by}" if self.by else OWNERS_NOTE


class MergedPart(NamedTuple):
    """An entity that the owner has merged into another."""

    name: str
    key: str  # as the note's "merges" has it: a folder or a name
    id: str = ""  # that it had; empty if it wasn't learned here
    aliases: tuple[str, ...] = ()
    folders: tuple[str, ...] = ()


class Entity(NamedTuple):
    """A project, or anything else that has a name and can be recognised."""

    id: str
    name: str
    type: str = "project"
    aliases: tuple[str, ...] = ()
    summary: Quote | None = None
    tags: tuple[str, ...] = ()
    visibility: str = "team"
    group: str = ""  # the isolated group that it is known in
    status: str = ""  # "active", "dormant" or "archived"
    valid_from: str = ""
    valid_to: str = ""
    last_touched: int = 0
    path: str = ""
    gone: bool = False
    folders: tuple[str, ...] = ()  # every checkout and worktree
    branch: str = ""
    remote: str = ""
    first_commit: str = ""
    agents: tuple[str, ...] = ()
    conversations: int = 0
    episodes: tuple[Episode, ...] = ()  # the latest few, newest first
    context: tuple[Quote, ...] = ()  # the owner's notes, then the agents' memory
    milestones: tuple[Quote, ...] = ()  # newest first
    supersedes: tuple[str, ...] = ()
    superseded_by: str = ""
    sources: tuple[str, ...] = ()
    noted: bool = False  # the owner has written about it
    accounts: tuple["Account", ...] = ()  # what the library's manifests say of it
    public_only: bool = False  # see visibility.PUBLIC_ONLY
    facts: tuple[Fact, ...] = ()  # newest first, replaced ones too
    muted: bool = False  # the hook never brings it up
    elsewhere: tuple[Quote, ...] = ()  # work on other machines, newest first: its folder if known, and whose
    subfolders: tuple[str, ...] = ()  # those of the folders that only lie in another, where git can't tell
    part_of: str = ""  # of a monorepo's package: the name of its project
    threads: tuple[Thread, ...] = ()  # the main ones of its last active days, weightiest first
    memories: tuple[Remembered, ...] = ()  # the most lasting first
    lessons: tuple[Lesson, ...] = ()  # by kind, and the best of each first
    merged: tuple[MergedPart, ...] = ()

    def own_path(self) -> str:
        """Its path, unless that came with an entity that was merged into it."""
        return "" if any(self.path in part.folders for part in self.merged) else self.path

    def tops(self) -> list[str]:
        """The folders that stand for the whole of it. Restricting a subfolder leaves the rest as it is."""
        return [folder for folder in self.folders if folder == self.path or folder not in self.subfolders]


class Account(NamedTuple):
    """What one agent's manifest says that an entity is."""

    agent: str
    type: str
    summary: str


class Verdict(NamedTuple):
    """Who may see a conversation, and which entity it belongs to."""

    conversation_id: int
    session_id: str
    entity_id: str
    visibility: str
    group: str
    agent: str  # empty unless it is one that the user had
    time: int


class Pin(NamedTuple):
    """A note that the owner wants in every conversation."""

    quote: Quote
    visibility: str = "team"
    group: str = ""


class Document(NamedTuple):
    """A note, or a passage of an agent's memory, as search has it."""

    kind: str  # "note" or "memory"
    agent: str
    source: str
    entity_id: str
    time: int
    text: str
    visibility: str
    group: str


class Problem(NamedTuple):
    """Something that was skipped, for ``ingest`` and ``doctor`` to report."""

    path: str
    reason: str
    whole_file: bool = True
    remedy: str = ""  # of one that the owner has to know of: it is never cut from a long list

    def explanation(self) -> str:
        return f"{self.reason}. {self.remedy}" if self.remedy else self.reason


def day(milliseconds: int) -> str:
    """The local date, as ISO; empty for an unknown time."""
    return time.strftime("%Y-%m-%d", time.localtime(milliseconds // 1000)) if milliseconds > 0 else ""


def instant(milliseconds: int) -> str:
    """ISO 8601 in local time, with its offset; empty for an unknown time."""
    if milliseconds <= 1:
        return ""
    text = time.strftime("%Y-%m-%dT%H:%M:%S%z", time.localtime(milliseconds // 1000))
    return f"{text[:-2]}:{text[-2:]}"


def noon(date: str) -> int:
    """A time on an ISO date; 0 if that is before 1970."""
    year, month, day_of_month = map(int, date.split("-"))
    return int(time.mktime((year, month, day_of_month, 12, 0, 0, 0, 0, -1))) * 1000 if year >= 1970 else 0


def subjects_of(row: Mapping[str, Any]) -> tuple[str, ...]:
    """The names that a manifest's session, note or workstream is about."""
    return (*row.get("project_focus", ()), *row.get("related_entities", ()))
