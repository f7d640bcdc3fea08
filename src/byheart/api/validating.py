"""Checking a manifest file against the schema, and for what other programs stumble on."""

import os
from typing import NamedTuple

from byheart.errors import ByheartError
from byheart.files import UnreadableFile
from byheart.manifest import reading
from byheart.manifest.rows import ENTITIES, readable_rows
from byheart.manifest.validation import succession_cycle, validate_manifest
from byheart.privacy.redaction import redact_secrets
from byheart.text.quoting import one_line


class SchemaError(NamedTuple):
    """The fields are the keys of an error in ``byheart validate --json``."""

    keyword: str
    instance_path: str
    message: str


class Validation(NamedTuple):
    """What is wrong with a manifest, in words that are safe to print."""

    errors: list[SchemaError]
    warnings: list[str]


def validate_file(path: str) -> Validation:
    """Raises ``ByheartError`` if the file can't be read as a manifest at all."""
    try:
        manifest = reading.load(os.path.expanduser(path), typed=True)
    except UnreadableFile as error:
        raise ByheartError(f"Can't read {path} as a manifest: {error}.") from error

    warnings = []
    if isinstance(manifest.get("spec_version"), float):
        manifest["spec_version"] = str(manifest["spec_version"])
        warnings.append("Put spec_version in quotes: some programs skip a file in which it is a number.")
    name = succession_cycle([row for _, row in readable_rows(manifest, ENTITIES)])
    if name:
        name = one_line(redact_secrets(name))
        warnings.append(f"{name} supersedes itself, perhaps by way of others; some programs refuse that.")

    errors = [
        SchemaError(error.keyword, error.instance_path, one_line(redact_secrets(error.message)))
        for error in validate_manifest(manifest).errors
    ]
    return Validation(errors, warnings)
