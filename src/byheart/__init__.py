"""One memory for all your AI coding agents."""

__version__ = "0.1.0"
__all__ = ["ByheartError", "Hit", "Memory", "RecognitionResult", "recognition_first"]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.api.glossary import recognition_first
    from byheart.api.memory import Memory
    from byheart.api.results import Hit, RecognitionResult
    from byheart.errors import ByheartError
else:
    _MODULES = {
        "ByheartError": "errors",
        "Hit": "api.results",
        "Memory": "api.memory",
        "RecognitionResult": "api.results",
        "recognition_first": "api.glossary",
    }

    def __getattr__(name):
        # The hook imports this package on every prompt, and must not pay for the rest of it.
        if name not in _MODULES:
            raise AttributeError(f"module 'byheart' has no attribute {name!r}")
        return getattr(__import__(f"byheart.{_MODULES[name]}", fromlist=[name]), name)

    def __dir__():
        return [*__all__, "__version__"]
