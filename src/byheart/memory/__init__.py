"""The facade that the command line, and any other way in, calls."""

from byheart.memory.facade import Memory

__all__ = ["Memory"]
