"""L5 manifests: one agent's shareable glossary. This package needs no byheart memory."""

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
