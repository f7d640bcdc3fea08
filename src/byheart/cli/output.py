"""Printing and asking. Results go to stdout, and all else to stderr.

Rich is slow to load, so it is imported only to draw a table or on a terminal.
"""

import json
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TextIO

from byheart.locations import Locations
from byheart.model import Problem
from byheart.text.plurals import count

if TYPE_CHECKING:
    from rich.progress import Progress

_SHOWN_PROBLEMS = 10
# Work gets a progress bar if its total is this large, or once it has taken this long.
_LONG_TOTAL = 1_000_000
_LONG_SECONDS = 0.5


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2, ensure_ascii=False))


def say(text: str = "") -> None:
    """Print text for a person to read. On a terminal it wraps at words; in a pipe it stays as it is."""
    print(_fitted(text, sys.stdout))


def note(text: str) -> None:
    """Print something that is no part of the result."""
    sys.stdout.flush()
    print(_fitted(text, sys.stderr), file=sys.stderr)


def _fitted(text: str, stream: TextIO) -> str:
    if not stream.isatty():
        return text
    from byheart.cli.wrapping import wrapped

    try:
        width = os.get_terminal_size(stream.fileno()).columns
    except OSError:  # Windows takes NUL for a terminal
        return text
    return wrapped(text, width) if width else text


def tilde(path: str, locations: Locations) -> str:
    """Shorten a path in the user's home."""
    home = locations.user_home
    if path.startswith((home + "/", home + "\\")):
        return "~" + path.removeprefix(home)
    return path


def print_problems(problems: list[Problem]) -> None:
    pressing = [problem for problem in problems if problem.remedy]
    others = [problem for problem in problems if not problem.remedy]
    for problem in pressing + others[:_SHOWN_PROBLEMS]:
        prefix = "Skipped " if problem.whole_file else ""
        note(f"{prefix}{problem.path}: {problem.explanation()}")
    more = len(others) - _SHOWN_PROBLEMS
    if more > 0:
        note(f"... and {count(more, 'more problem')}; byheart doctor lists them.")


def print_table(header: list[str], rows: list[list[str]]) -> None:
    """Print aligned columns. On a terminal the last one is cut to fit; in a pipe nothing is."""
    lines = _aligned([header, *rows])
    if not sys.stdout.isatty():
        print("\n".join(lines))
        return
    from rich.console import Console
    from rich.text import Text

    console = Console()
    console.print(Text(lines[0], style="bold"), no_wrap=True, overflow="ellipsis")
    for line in lines[1:]:
        console.print(Text(line), no_wrap=True, overflow="ellipsis")


def _aligned(rows: list[list[str]]) -> list[str]:
    from rich.cells import cell_len, set_cell_size

    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        cells = list(map(set_cell_size, row[:-1], widths))
        cells.append(row[-1])
        lines.append("  ".join(cells).rstrip())
    return lines


def styled(text: str, style: str) -> str:
    """Give text one of Rich's styles, if stdout is a terminal."""
    if not sys.stdout.isatty():
        return text
    from rich.console import Console
    from rich.text import Text

    console = Console()
    with console.capture() as captured:
        console.print(Text(text, style=style), end="", soft_wrap=True)
    return captured.get()


def confirm(question: str, *, default: bool = True) -> bool:
    """Ask a question. ``default`` is what Enter alone means; the end of the input is a no."""
    choices = "Y/n" if default else "y/N"
    try:
        answer = input(f"{question} [{choices}] ").strip().lower()
    except EOFError:
        return False
    if not answer:
        return default
    return answer in ("y", "yes")


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """Yield a function to call with a label, what is done and the total. The bar appears once the work is long."""
    bar = _ProgressBar()
    try:
        yield bar.advance
    finally:
        bar.close()


class _ProgressBar:
    def __init__(self) -> None:
        self._started = time.monotonic()
        self._display: Progress | None = None

    def advance(self, label: str, done: int, total: int) -> None:
        if self._display is None:
            is_long = total >= _LONG_TOTAL or time.monotonic() - self._started > _LONG_SECONDS
            if not is_long or not sys.stderr.isatty():
                return
            self._display = _new_display()
            self._display.start()
            self._display.add_task(label, total=total)
        (task,) = self._display.task_ids
        self._display.update(task, description=label, completed=done, total=total)

    def close(self) -> None:
        if self._display is not None:
            self._display.stop()


def _new_display() -> "Progress":
    from rich import progress
    from rich.console import Console

    return progress.Progress(
        "{task.description}",
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
    )
