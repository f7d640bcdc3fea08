"""The ``byheart`` command. Each command's module is imported only when it is run."""

import gc
import io
import os
import sys
from importlib import import_module

from byheart.errors import ByheartError


def main(arguments: list[str] | None = None) -> None:
    from byheart.cli.arguments import parse

    gc.set_threshold(50_000)  # an import makes many records and no cycles

    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    options = parse(sys.argv[1:] if arguments is None else arguments)
    module, _, function = options.run.partition(":")
    try:
        status = getattr(import_module(f"byheart.cli.{module}"), function)(options)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains at exit
        status = 0
    except KeyboardInterrupt:
        print("\nbyheart: stopped. Nothing is lost; run it again to go on.", file=sys.stderr)
        status = 130
    except (ByheartError, OSError) as error:
        from byheart.privacy.redaction import redact_secrets

        advice = (
            ""
            if isinstance(error, ByheartError)
            else ". Check that path, its permissions and the free space."
        )
        print(f"byheart: {' '.join(redact_secrets(str(error)).split())}{advice}", file=sys.stderr)
        status = 1
    sys.exit(status or 0)
