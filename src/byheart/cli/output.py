"""Results go to stdout and progress to stderr. Rich is loaded only to draw on a terminal."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

_LONG_TOTAL, _LONG_SECONDS = 1_000_000, 0.5


def print_json(value: object) -> None:
    import json

    print(json.dumps(value, indent=2, ensure_ascii=False))


def note(text: str) -> None:
    sys.stdout.flush()
    print(text, file=sys.stderr)


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def tilde(path: str, user_home: str) -> str:
    return "~" + path[len(user_home) :] if path.startswith((user_home + "/", user_home + "\\")) else path


def print_table(header: list[str], rows: list[list[str]]) -> None:
    """Aligned columns. On a terminal the last one is cut to fit; in a pipe nothing is."""
    from rich.cells import cell_len, set_cell_size

    widths = [max(map(cell_len, column)) for column in zip(header, *rows, strict=True)]
    lines = ["  ".join([*map(set_cell_size, row[:-1], widths), row[-1]]).rstrip() for row in (header, *rows)]
    if not sys.stdout.isatty():
        print("\n".join(lines))
        return
    from rich.console import Console
    from rich.text import Text

    console = Console()
    for line in lines:
        console.print(Text(line, style="bold" if line is lines[0] else ""), no_wrap=True, overflow="ellipsis")


def styled(text: str, style: str) -> str:
    if not sys.stdout.isatty():
        return text
    from rich.console import Console
    from rich.text import Text

    console = Console()
    with console.capture() as captured:
        console.print(Text(text, style=style), end="")
    return captured.get()


def confirm(question: str, *, default: bool = True) -> bool:
    try:
        answer = input(f"{question} [{'Y/n' if default else 'y/N'}] ").strip().lower()
        return answer in ("y", "yes") if answer else default
    except EOFError:
        return False


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """A function to call with a label, what is done and the total. The bar appears once the work takes a while."""
    bar: list[Any] = []
    started = time.monotonic()
    with ExitStack() as stack:

        def advance(label: str, done: int, total: int) -> None:
            is_long = total >= _LONG_TOTAL or time.monotonic() - started > _LONG_SECONDS
            if not bar and is_long and sys.stderr.isatty():
                from rich import progress
                from rich.console import Console

                columns = (
                    "{task.description}",
                    progress.BarColumn(),
                    progress.TaskProgressColumn(),
                    progress.TimeRemainingColumn(),
                )
                display = stack.enter_context(
                    progress.Progress(*columns, console=Console(stderr=True), transient=True)
                )
                bar.extend((display, display.add_task(label, total=total)))
            if bar:
                bar[0].update(bar[1], description=label, completed=done, total=total)

        yield advance
