"""The format's JSON Schema as it is checked in, and the limits that it sets."""

import json
import os
from functools import cache
from typing import Any

SCHEMA_FILE = os.path.join(os.path.dirname(__file__), "l5.schema.json")


@cache
def schema() -> dict[str, Any]:
    with open(SCHEMA_FILE, encoding="utf-8") as file:
        loaded: dict[str, Any] = json.load(file)
    return loaded


def most_items(field: str, record: str = "") -> int | None:
    """The limit of a list in a manifest, or in one of its records."""
    most: int | None = (
        (schema()["$defs"][record] if record else schema())["properties"].get(field, {}).get("maxItems")
    )
    return most
