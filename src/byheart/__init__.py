"""One memory for all your AI coding agents."""

__version__ = "0.1.0"
__all__ = ["Memory"]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.memory import Memory
else:

    def __getattr__(name):
        # The hook imports this package on every prompt, and must not pay for the rest of it.
        if name == "Memory":
            from byheart.memory import Memory

            return Memory
        raise AttributeError(f"module 'byheart' has no attribute {name!r}")
