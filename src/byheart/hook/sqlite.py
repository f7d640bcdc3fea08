"""Loading SQLite without ``functools``, which with all that it imports costs a tenth of the hook's time.

The extension wants it only for a cache of statements, and the hook runs most of its statements once.
"""

import sys


def load() -> None:
    if "functools" in sys.modules:
        return
    stand_in = sys.modules["functools"] = type(sys)("functools")
    vars(stand_in)["lru_cache"] = lambda size: lambda prepare: prepare
    try:
        __import__("_sqlite3")
    except (ImportError, AttributeError):
        pass  # a Python that wants more gets the usual import
    finally:
        del sys.modules["functools"]
