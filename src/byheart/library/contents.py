"""What an export came to. A turn loads this before it knows whether it has to load the rest."""

from typing import NamedTuple


class Contents(NamedTuple):
    """What each row of a manifest that we wrote is about, in the file's order, with the row's date."""

    path: str
    stamp: str
    sessions: list[tuple[int, str]]  # by the conversations' ids
    entities: list[tuple[str, str]]  # by the digests of the entities' ids
    is_patchable: bool  # it has these rows and no others, and none was left out for lack of room


class Written(NamedTuple):
    """How the export of one manifest went."""

    agent: str
    path: str
    changed: bool = False
    entities: int = 0
    sessions: int = 0
    error: str = ""
    contents: Contents | None = None

    def as_json(self) -> dict[str, object]:
        return {field: value for field, value in self._asdict().items() if field != "contents"}


class Changed(NamedTuple):
    """What a turn has changed."""

    conversation_ids: set[int]
    entity_ids: set[str]
