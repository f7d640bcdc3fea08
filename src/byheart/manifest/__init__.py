"""L5 manifests: one agent's shareable glossary. This package needs no byheart memory."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = [
    "Agent",
    "Entity",
    "Manifest",
    "Note",
    "Session",
    "ValidationError",
    "ValidationResult",
    "VisibilityPolicy",
    "Workstream",
    "apply_visibility",
    "content_hash",
    "filter_for_federation",
    "read_l5_dict",
    "validate_manifest",
    "write_l5",
    "write_l5_dict",
]

if TYPE_CHECKING:
    from byheart.manifest.policy import apply_visibility, filter_for_federation
    from byheart.manifest.reading import read_l5_dict
    from byheart.manifest.records import (
        Agent,
        Entity,
        Manifest,
        Note,
        Session,
        VisibilityPolicy,
        Workstream,
        content_hash,
    )
    from byheart.manifest.validation import ValidationError, ValidationResult, validate_manifest
    from byheart.manifest.writing import write_l5, write_l5_dict
else:

    def __getattr__(name):
        # The refresh after each turn uses a few of this package's modules, and must not pay for the rest.
        for module in ("records", "policy", "reading", "validation", "writing") if name in __all__ else ():
            defined = vars(import_module(f"{__name__}.{module}"))
            if name in defined:
                return defined[name]
        raise AttributeError(f"module 'byheart.manifest' has no attribute {name!r}")

    def __dir__():
        return __all__
