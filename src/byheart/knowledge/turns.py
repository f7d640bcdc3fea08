"""Reading one turn of a conversation as work."""

from byheart.archive.conversations import StoredMessage
from byheart.knowledge import closing_words, git_calls, headlines, hidden_failures, turning_points
from byheart.knowledge.boilerplate import assigns_a_role
from byheart.knowledge.headlines import Headline, Origin
from byheart.knowledge.work import MOST_FILES, Work, check_kind, is_run_again
from byheart.model import Kind, Label, Left, LeftKind
from byheart.text.topics import topic_terms

_DELIVERY = 4  # how many times less the answer of a turn that commits says of the work
_LONGEST_COMMAND = 160  # characters


class TurnReader:
    """Gathers what one turn did."""

    def __init__(self) -> None:
        self._work = Work()
        self._size = 0
        self._started = self._ended = 0
        self._request = ""
        self._plan: Headline | None = None
        self._answer = ""  # the latest, unless a call has followed it
        self._was_notified = False  # after an answer
        self._switched_to = ""
        self._todos: list[Left] = []
        self._failing: dict[str, Left] = {}  # by the kind of check

    def begin(self, request: str, *, agrees: bool) -> None:
        """``request`` is what the user wrote of the prompt."""
        self._request = "" if agrees or assigns_a_role(request) else headlines.of_request(request)
        self._work = self._work._replace(agrees=agrees)

    def add(self, message: StoredMessage) -> None:
        if message.kind in (Kind.SUMMARY, Kind.NOTICE):
            self._was_notified = bool(self._answer)
            return
        self._size += 1
        self._ended = max(self._ended + 1, message.time)  # so that there is an order where times are unknown
        self._started = self._started or self._ended
        if message.kind == Kind.ASSISTANT and message.label in (Label.PLAN, Label.APPROVED_PLAN):
            self._add_plan(message)
        elif message.kind == Kind.ASSISTANT:
            # A task that ends in the background gets a remark, which doesn't replace the answer.
            self._answer = max(message.text, self._answer if self._was_notified else "", key=len)
        elif message.kind not in (Kind.TODOS, Kind.TASK):
            self._add_call(message)
            # Some agents apply and commit the changes that an answer holds. Before other calls, it was narration.
            is_applied = message.kind == Kind.EDIT or self._work.committed == self._ended
            if not is_applied or closing_words.is_narration(self._answer):
                self._answer = ""

    def note_writing(self) -> None:
        """A command has written some file."""
        self._work = self._work._replace(wrote=True)

    def list_todos(self, open_items: list[str]) -> None:
        self._todos = [Left(LeftKind.TODO, text, self._ended) for text in open_items]

    def _add_plan(self, message: StoredMessage) -> None:
        heading = headlines.of_plan(message.text)
        if heading:
            self._plan = Headline(Origin.PLAN, heading, self._ended)
        self._answer = ""

    def _add_call(self, call: StoredMessage) -> None:
        if call.kind == Kind.EDIT and call.ok != 0:
            edited = [path for path in call.text.split("\n") if not is_an_agents_own(path)]
            if edited:
                files = tuple(dict.fromkeys([*self._work.files, *edited]))[-MOST_FILES:]
                self._work = self._work._replace(files=files, changed=self._ended, changing_turns=1)
        elif call.kind == Kind.TOOL:
            self._add_pull_request(git_calls.pull_request_by_tool(call))
        elif call.kind == Kind.COMMAND:
            self._add_git_command(call)
            self._add_pull_request(git_calls.pull_request(call))
            self._add_check(call)

    def _add_git_command(self, call: StoredMessage) -> None:
        for commit in git_calls.commits(call):
            self._work = self._work._replace(committed=self._ended, branch=commit.branch or self._work.branch)
            self._add_headline(Origin.COMMIT, headlines.of_commit(commit.subject))
            self._failing.clear()
        deleted = git_calls.deleted_branches(call)
        if deleted:
            self._work = self._work._replace(deleted_branches=(*self._work.deleted_branches, *deleted))
        # A switch after the work, as back to main to merge it, says nothing of where it was done.
        if not self._work.made_changes():
            self._switched_to = git_calls.switched_to(call) or self._switched_to
        restored = git_calls.restored_files(call)
        if restored:
            self._work = self._work._replace(restored=(*self._work.restored, *restored)[-MOST_FILES:])
        if git_calls.discards_changes(call):
            self._work = self._work._replace(discarded=self._ended)

    def _add_pull_request(self, pull_request: git_calls.PullRequest | None) -> None:
        if pull_request:
            dated = pull_request._replace(title=headlines.of_commit(pull_request.title), time=self._ended)
            self._work = self._work._replace(pull_requests=(*self._work.pull_requests, dated))

    def _add_check(self, call: StoredMessage) -> None:
        kind = check_kind(call.text) if turning_points.is_worth_keeping(call.text) else ""
        result = hidden_failures.result_of(call) if kind else None
        if not result:
            return
        self._work = self._work._replace(checked=tuple(dict.fromkeys((*self._work.checked, kind))))
        self._failing = {
            other: item for other, item in self._failing.items() if not is_run_again(item.text, [kind])
        }
        if not result.ok:
            line = call.text.partition(" 2>")[0].partition(" | ")[0]
            self._failing[kind] = Left(
                LeftKind.FAILING, " ".join(line.split())[:_LONGEST_COMMAND], self._ended
            )

    def _add_headline(self, origin: Origin, text: str) -> None:
        if text:
            found = (*self._work.headlines, Headline(origin, text, self._ended))
            self._work = self._work._replace(headlines=found)

    def work(self) -> Work:
        """The turn as far as it has been read."""
        work = self._work._replace(started=self._started, ended=self._ended, size=self._size)
        if self._switched_to and work.changed:  # else it only looked at the branch, or merged it
            work = work._replace(branch=work.branch or self._switched_to, switched=True)
        if work.changed:
            work = work._replace(restored=())  # in the course of the work
        opening = []
        if self._request:
            opening.append(Headline(Origin.REQUEST, self._request, self._started, self._size))
        if self._plan:
            opening.append(self._plan._replace(size=self._size))
        commits = [commit._replace(size=self._size // len(work.headlines)) for commit in work.headlines]
        closing = closing_words.read(self._answer, after_changes=work.made_changes())
        left = self._unfinished() + [Left(LeftKind.SAID, text, self._ended) for text in closing.left]
        # What is said on handing work in is mostly about the commit.
        told_of = max(self._size // (_DELIVERY if work.committed or work.pull_requests else 1), 1)
        if not topic_terms(closing.result):
            told_of = 0
        return work._replace(
            headlines=(*opening, *commits),
            result=Headline(Origin.RESULT, closing.result, self._ended, told_of) if closing.result else None,
            last_words="" if work.committed or work.pull_requests else closing.result,
            left=(*left, *self._todos, *self._failing.values()),
        )

    def _unfinished(self) -> list[Left]:
        work = self._work
        was_cut_short = not (self._answer or work.committed or work.pull_requests)
        if self._plan and (was_cut_short or max(work.changed, work.committed) < self._plan.time):
            return [Left(LeftKind.PLAN, self._plan.text, self._plan.time)]
        if was_cut_short and self._request:
            return [Left(LeftKind.UNANSWERED, self._request, self._started)]
        return []


def is_an_agents_own(path: str) -> bool:
    """Whether a file is an agent's plan or memory, and so no change to the project."""
    path = path.replace("\\", "/")
    return "/.claude/plans/" in path or ("/.claude/projects/" in path and "/memory/" in path)
