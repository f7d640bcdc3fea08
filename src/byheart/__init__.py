"""One memory for all your AI coding agents."""

__version__ = "0.1.0"
__all__ = ["ByheartError", "Hit", "Memory", "RecognitionResult", "recognition_first"]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.errors import ByheartError
    from byheart.memory.facade import Memory
    from byheart.memory.result import Hit, RecognitionResult
    from byheart.memory.runtime import recognition_first
else:
    _MODULES = {
        "ByheartError": "errors",
        "Hit": "memory.result",
        "Memory": "memory.facade",
        "RecognitionResult": "memory.result",
        "recognition_first": "memory.runtime",
    }

    def __getattr__(name):
        # The hook imports this package on every prompt, and must not pay for the rest of it.
        if name not in _MODULES:
            raise AttributeError(f"module 'byheart' has no attribute {name!r}")
        return getattr(__import__(f"byheart.{_MODULES[name]}", fromlist=[name]), name)

    def __dir__():
        return [*__all__, "__version__"]
