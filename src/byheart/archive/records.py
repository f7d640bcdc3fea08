"""Reading the small JSON records that the archive keeps beside the conversations.

They only save work, or tell of a folder that is gone. So one that is damaged counts as missing.
"""

import json
from typing import TypeVar

Record = TypeVar("Record")


def decode(text: str, record_type: type[Record]) -> Record | None:
    """The record that ``text`` holds; None if it is empty or damaged."""
    import msgspec  # a refresh that finds nothing new seldom gets here

    try:
        # msgspec's own decoder refuses the lone surrogates that stand for a path's undecodable bytes.
        return msgspec.convert(json.loads(text), record_type)
    except (ValueError, msgspec.ValidationError):
        return None
