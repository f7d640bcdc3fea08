"""The ``byheart`` command. It parses arguments, calls ``api``, ``manage`` or ``install``, and prints.

Each command's module is imported only when that command is run.
"""

import gc
import io
import os
import sys
from argparse import Namespace
from importlib import import_module

from byheart.cli.parsing import parse
from byheart.errors import ByheartError
from byheart.locks import Lock


def main(arguments: list[str] | None = None) -> None:
    gc.set_threshold(50_000)  # an import makes many records and no cycles
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    options = parse(sys.argv[1:] if arguments is None else arguments)
    Lock.on_long_wait = _say_that_we_wait
    try:
        sys.exit(_run(options))
    finally:
        Lock.on_long_wait = None


def _run(options: Namespace) -> int:
    """Run a command, and return the exit status. A command that returns nothing has succeeded."""
    module_name, _, function_name = options.run.partition(":")
    try:
        command = getattr(import_module(f"byheart.cli.{module_name}"), function_name)
        status: int | None = command(options)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains at exit
        return 0
    except KeyboardInterrupt:
        print("\nbyheart: stopped. Nothing is lost; run it again to go on.", file=sys.stderr)
        return 130
    except ByheartError as error:
        _print_error(error)
        return 1
    except OSError as error:
        _print_error(error, advice=". Check that path, its permissions and the free space.")
        return 1
    return status or 0


def _say_that_we_wait(lock_file: str) -> None:
    from byheart.cli.output import note

    note(f"byheart: waiting for another process, which holds {lock_file}. Press Ctrl-C to stop.")


def _print_error(error: Exception, advice: str = "") -> None:
    from byheart.cli.output import note
    from byheart.privacy.redaction import redact_secrets  # --help doesn't need its patterns

    message = " ".join(redact_secrets(str(error)).split())
    note(f"byheart: {message}{advice}")
