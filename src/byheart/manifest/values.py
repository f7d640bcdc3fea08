"""What writing any manifest needs. It stands apart from the records, which are slow to load."""

import datetime
from abc import ABC, abstractmethod
from collections.abc import Mapping
from enum import Enum
from typing import Any

SPEC_VERSION = "0.1"


class Writable(ABC):
    @abstractmethod
    def to_dict(self) -> dict[str, Any]: ...


def plain(value: Any) -> Any:
    """``value`` in JSON's types, without the keys whose value is None or an empty list."""
    if isinstance(value, Enum):
        return plain(value.value)
    if isinstance(value, str):
        return value
    if isinstance(value, Writable):
        return value.to_dict()
    if isinstance(value, Mapping):
        pairs = ((key, plain(item)) for key, item in value.items())
        return {key: item for key, item in pairs if item is not None and item != []}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value if item is not None]
    return value.isoformat() if isinstance(value, datetime.date) else value


def now() -> str:
    return datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds")
