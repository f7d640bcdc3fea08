"""Checking a manifest against the schema."""

import datetime
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from byheart.manifest.limits import schema
from byheart.manifest.records import Record

_DATE_TIME = re.compile(
    r"(\d{4}-\d\d-\d\d)[Tt](?:[01]\d|2[0-3]):[0-5]\d:(?:[0-5]\d|60)(?:\.\d+)?(?:[Zz]|[+-](?:[01]\d|2[0-3]):[0-5]\d)",
    re.ASCII,
)
_EXAMPLES = {"date": "2026-01-31", "date-time": "2026-01-31T09:30:00Z"}
_TYPES = {"string": "text", "array": "a list", "object": "a mapping"}


@dataclass(frozen=True)
class ValidationError:
    keyword: str  # of JSON Schema: "required", "pattern", ...
    instance_path: str  # a JSON pointer; empty for the manifest itself
    message: str


@dataclass(frozen=True)
class ValidationResult:
    errors: list[ValidationError]

    @property
    def valid(self) -> bool:
        return not self.errors

    def __bool__(self) -> bool:
        return self.valid


def validate_manifest(data: object) -> ValidationResult:
    """Every way in which ``data``, a ``Manifest`` or what a file held, breaks the schema. Never raises."""
    try:
        found = _validator().iter_errors(data.to_dict() if isinstance(data, Record) else data)
        errors = [ValidationError(error.validator, _pointer(error.path), _message(error)) for error in found]
    except RecursionError:
        errors = [ValidationError("type", "", "it is nested too deeply")]
    return ValidationResult(errors)


@cache
def _validator() -> Any:
    from jsonschema import Draft202012Validator, FormatChecker

    formats = FormatChecker(())
    formats.checks("date", ValueError)(_is_date)
    formats.checks("date-time", ValueError)(_is_date_time)
    return Draft202012Validator(schema(), format_checker=formats)


def _is_date(value: object) -> bool:
    if not isinstance(value, str):
        return True
    return bool(re.fullmatch(r"\d{4}-\d\d-\d\d", value, re.ASCII) and datetime.date.fromisoformat(value))


def _is_date_time(value: object) -> bool:
    return not isinstance(value, str) or bool((found := _DATE_TIME.fullmatch(value)) and _is_date(found[1]))


def _pointer(path: Any) -> str:
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in path)


def _message(error: Any) -> str:
    """The library's own would quote a whole list of a thousand rows."""
    keyword, wanted, value = error.validator, error.validator_value, error.instance
    if keyword in ("maxItems", "maxLength"):
        unit = "items" if keyword == "maxItems" else "characters"
        return f"it has {len(value):,} {unit}, and the limit is {wanted:,}"
    if keyword == "type":
        hint = (
            "; put it in quotes"
            if wanted == "string" and isinstance(value, int | float | datetime.date)
            else ""
        )
        return f"{_shown(value)} is not {_TYPES[wanted]}{hint}"
    if keyword in ("format", "anyOf"):
        kind = wanted if keyword == "format" else "date"
        return f"{_shown(value)} is not a {kind} like {_EXAMPLES[kind]}"
    if keyword == "enum":
        return f"{_shown(value)} is not one of {', '.join(wanted)}"
    if keyword == "pattern":
        return f"{_shown(value)} does not match {wanted}"
    if keyword == "uniqueItems":
        return "it holds an item twice"
    message: str = error.message
    return message if len(message) < 200 else f"{message[:90]} … {message[-90:]}"


def _shown(value: object) -> str:
    if isinstance(value, Mapping | list):
        return "a list" if isinstance(value, list) else "a mapping"
    from byheart.privacy.redaction import redact_secrets

    # Redacted first: a secret that was cut short would no longer be recognised.
    text = (
        "null"
        if value is None
        else repr(redact_secrets(value[:4000]))
        if isinstance(value, str)
        else str(value)
    )
    return text if len(text) <= 60 else text[:59] + "…"


def succession_cycle(entities: list[dict[str, Any]]) -> str:
    """The name of an entity that, by way of others or not, supersedes itself. The schema can't see that."""
    from graphlib import CycleError, TopologicalSorter

    order: TopologicalSorter[str] = TopologicalSorter()
    for row in entities:
        name = row["name"].strip().lower()
        order.add(name, *(former.strip().lower() for former in row.get("supersedes", ())))
        if "superseded_by" in row:
            order.add(row["superseded_by"].strip().lower(), name)
    try:
        order.prepare()
    except CycleError as error:
        return str(error.args[1][0])
    return ""
