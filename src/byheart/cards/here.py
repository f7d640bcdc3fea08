"""The checkout that a conversation is in, and which threads of work belong there."""

from itertools import zip_longest

from byheart import folders, git_files
from byheart.cards.card import PLAIN, WHERE, Line, Part, Source, side_by_side
from byheart.cards.ready_lines import ThreadRow
from byheart.git_branch import branch_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.index.reader import View

_THREADS = Source("the conversations and git")
_LATEST_HERE = 3  # threads, among which a trunk's open one has to be to come first
_SHORTEST_SECRET = 16  # characters without a dash or a slash
_MOST_OPEN = 3  # under each heading
_MOST_LANDED = 5
_LATEST = 12  # threads, among which any other open one has to be


class Here:
    """Git's files are read now, because the worktree or the branch may be newer than the index."""

    def __init__(self, view: "View") -> None:
        self._view = view
        self._checkout = _checkout_above(view.cwd)
        self.folder = self._checkout.folder if self._checkout else view.cwd
        branch = (
            (branch_in(self._checkout) or self._checkout.branch_being_rebased()) if self._checkout else ""
        )
        self.branch = self._fit_to_tell(branch)

    def _fit_to_tell(self, name: str) -> str:
        """A name as the index would hold it: without secrets, forgotten words and hidden names."""
        view = self._view
        may_hold_a_secret = any(len(word) >= _SHORTEST_SECRET for word in name.replace("-", "/").split("/"))
        if name and (may_hold_a_secret or view.settings.forgotten_file) and not view.knows_place(name):
            from byheart.privacy import forgotten, redaction  # slow to load, and seldom needed

            name = redaction.redact(name, forgotten.load(view.settings.forgotten_file))
        return str(view.privacy_filter().mask(name)) if view.hides_names() else name

    def place(self) -> list[Part]:
        """Its folder and its branch."""
        is_a_worktree = self._checkout and self._checkout.main_folder != self.folder
        parts = [Part(self._fit_to_tell(self.folder)[:400], remark="a worktree" if is_a_worktree else "")]
        if self.branch:
            parts.append(Part(f"branch {self.branch[:120]}"))
        return parts

    def line(self) -> Line:
        return Line(WHERE, "Here", self.place(), Source("the folder"))

    def has(self, thread: ThreadRow) -> bool:
        """Whether a thread is this branch's. One on a trunk belongs to the checkout that it was worked on in."""
        if not self._checkout:
            return not thread.own_branch or thread.folder == self.folder
        if thread.own_branch:
            return thread.own_branch == self.branch
        is_homeless = self._checkout.main_folder == self.folder and not _checkout_above(thread.folder)
        return is_homeless or self._was_worked_on_here(thread)

    def _was_worked_on_here(self, thread: ThreadRow) -> bool:
        return folders.inside(thread.folder, self.folder) and not _is_in_a_worktree_below(
            thread.folder, self.folder
        )

    def current(self, threads: list[ThreadRow]) -> ThreadRow | None:
        """This branch's own thread; on a trunk, the latest open one, unless other work has gone on here since."""
        newest_first = sorted(threads, key=lambda thread: -thread.time)
        own = [thread for thread in newest_first if thread.own_branch and thread.own_branch == self.branch]
        in_this_folder = [one for one in newest_first if self.has(one) or self._was_worked_on_here(one)]
        open_here = [
            thread for thread in in_this_folder[:_LATEST_HERE] if thread.is_open and self.has(thread)
        ]
        return next(iter(own + open_here), None)


def _checkout_above(folder: str) -> git_files.Checkout | None:
    return next(filter(None, map(git_files.checkout_at, folders.lineage(folder))), None)


def _is_in_a_worktree_below(folder: str, top: str) -> bool:
    checkout = _checkout_above(folder) if folder != top else None
    return bool(checkout and checkout.folder != top and checkout.main_folder == top)


class Shown:
    """A thread with the heading that it goes under."""

    def __init__(self, heading: str, thread: ThreadRow, *, in_full: bool) -> None:
        self.heading = heading
        self.thread = thread
        self.line = thread.line(in_full=in_full)


OPEN_HERE = "Open work here"
LAST_HERE = "Last work here"
OPEN_ELSEWHERE = "Open on other branches or checkouts"
OPEN = "Open work"
LANDED = "Landed lately"


def worth_showing(threads: list[ThreadRow], here: Here | None, *, in_full: bool) -> list[Shown]:
    """The threads that someone who starts here should know of, the most needed first. They come weightiest first."""
    newest_first = sorted(threads, key=lambda thread: -thread.time)
    recent = newest_first[:_LATEST]
    current = here.current(threads) if here else None
    main = [thread for thread in dict.fromkeys([current, *newest_first[:1]]) if thread]
    still_open = [one for one in recent if one.is_open and one not in main and here and here.has(one)]
    elsewhere = [one for one in threads if one.is_open and one in recent and one not in main + still_open]
    landed = [one for one in threads if one.has_landed and one not in main]
    in_turns = zip_longest(still_open[:_MOST_OPEN], elsewhere[:_MOST_OPEN], landed[:_MOST_LANDED])
    shown: list[Shown] = []
    for thread in main + [thread for turn in in_turns for thread in turn if thread]:
        is_here = bool(here and here.has(thread))
        # Another branch's next step could be taken for this one's, so it is told only if there is no other.
        is_told_fully = in_full and (not shown or (is_here and thread.is_open))
        heading = _heading_of(thread, here, is_first=not shown and is_told_fully)
        if heading:
            shown.append(Shown(heading, thread, in_full=is_told_fully))
    return shown


def _heading_of(thread: ThreadRow, here: Here | None, *, is_first: bool) -> str:
    """Empty for one that was abandoned, and isn't this branch's."""
    if here and here.has(thread) and (thread.is_open or is_first):
        return OPEN_HERE if thread.is_open else LAST_HERE
    if thread.is_open:
        return OPEN_ELSEWHERE if here else OPEN
    return LANDED if thread.has_landed else ""


def under_headings(shown: list[Shown]) -> list[Line]:
    lines = []
    for heading in dict.fromkeys(one.heading for one in shown):
        below = [one for one in shown if one.heading == heading]
        if heading != OPEN_HERE:
            below.sort(key=lambda one: -one.thread.time)
        lines += [Line(PLAIN, f"{heading}:", (), _THREADS), *side_by_side([one.line for one in below])]
    return lines
