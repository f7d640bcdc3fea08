"""The annotations that carry the format's limits. ``schema.py`` turns them into JSON Schema."""

from typing import Annotated, Literal

REQUIRED = "required"  # in a file, although the record has a default


class Keywords:
    """JSON Schema keywords for the annotated type."""

    def __init__(self, **keywords: object) -> None:
        self.keywords = keywords


def length(most: int, least: int = 0) -> Keywords:
    return Keywords(minLength=least, maxLength=most) if least else Keywords(maxLength=most)


def items(most: int) -> Keywords:
    return Keywords(maxItems=most)


_DAY = r"\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])"

Date = Annotated[str, Keywords(format="date", pattern=f"^{_DAY}$")]
DateOrUnknown = Annotated[str, Keywords(pattern=f"^({_DAY})?$", anyOf=[{"format": "date"}, {"const": ""}])]
Name = Annotated[str, length(128, 1)]
Identifier = Annotated[str, Keywords(pattern="^[a-z0-9][a-z0-9_-]*$")]
Visibility = Literal["public", "team", "private"]
