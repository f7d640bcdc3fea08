"""Noticing that a note tries to say "private", however it goes about it. The word in a sentence says nothing."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from typing import NamedTuple

from byheart.notes import loose_fields
from byheart.notes.loose_fields import LooseField, Place
from byheart.privacy import visibility
from byheart.text.spelling import fold, name_key

REMEDY = "Write visibility: private, once, between two --- lines at the very top; or reword that line."

_SLIP = 0.8  # how alike a misspelt word still is

# Words that mean private under any key, and those that do only under a key for who may see the note.
_PRIVATE = ("private", "confidential")
_IN_OTHER_LANGUAGES = frozenset(
    map(
        fold,
        "privat privé privée privado privada privato prywatne приватно личное 私密 私有 非公開 비공개".split(),
    )
)
_RESTRICTED = frozenset(
    "secret personal sensitive restricted hidden priv me onlyme justme none nobody".split()
)

_LEVEL_KEYS = ("privacy", "access", "audience", "sharing", "classification", "sensitivity", "confidentiality")
_TAG_KEYS = ("tags", "tag", "labels", "label", "keywords", "categories", "category", "flags")
_HIDING_KEYS = {
    "privacy",
    "sensitive",
    "restricted",
    "hidden",
    "hide",
    "donotshare",
} | visibility.PRIVATE_TAGS
_SHOWING_KEYS = ("public", "visible", "share", "shared", "export")
_NAME_KEYS = ("name", "project", "about", "title")
# Their values are the owner's words, which may be any.
_TEXT_KEYS = (
    *_NAME_KEYS,
    "summary",
    "description",
    "aliases",
    "alias",
    "path",
    "merges",
    "supersedes",
    "supersededby",
)
_YES = ("true", "yes", "y", "on", "1")
_NO = ("false", "no", "n", "off", "0", "null", "never")


class Attempt(NamedTuple):
    """The first place where a note says private, and what it says beside that of what it is about."""

    cause: str  # why the front matter may not be read so
    is_proper: bool  # it is written as the manual has it
    names: tuple[str, ...]
    path: str


def find(text: str) -> Attempt | None:
    """Return how the note says that it is private; None if it doesn't."""
    fields = loose_fields.scan(text)
    states_level = any(field.place is Place.HEADER and field.key.lower() == "visibility" for field in fields)
    saying = [field for field in fields if _says_private(field, states_level=states_level)]
    if not saying:
        return None
    blocks = {field.block for field in saying}
    beside = [field for field in fields if field.block in blocks]
    return Attempt(
        cause=_cause(saying[0], fields),
        is_proper=any(map(_is_proper, saying)),
        names=tuple(name for key in _NAME_KEYS for name in _values_of(key, beside)),
        path="".join(_values_of("path", beside)),
    )


def _says_private(field: LooseField, *, states_level: bool) -> bool:
    key = name_key(field.key)
    value = _bare(field.value)
    in_header = field.place in (Place.HEADER, Place.STRAY_HEADER)
    if field.place is Place.CODE:  # a sample may well have "private": true, or visibility: hidden
        return key == "visibility" and value == visibility.PRIVATE
    if key == "vis" or _is_like(key, ["visibility"]):
        if in_header and value:
            return value not in (visibility.PUBLIC, visibility.TEAM)
        return _means_private(value) or value in _RESTRICTED
    if key in _TEXT_KEYS:
        return False
    if _is_like(key, _TAG_KEYS):
        return _has_private_tag(field)
    if not key:
        return _means_private(value)
    flag = key.removeprefix("is").removeprefix("keep")
    if _means_private(flag):
        is_free_text = field.place is not Place.HEADER or field.key.endswith(" ")
        return value in _YES if is_free_text else value not in _NO
    if flag in _HIDING_KEYS and in_header and value in _YES:
        return True
    if _is_like(key, _LEVEL_KEYS):
        return _means_private(value) or (in_header and value in _RESTRICTED)
    if states_level:  # what follows is less sure than a level that the note states
        return False
    if in_header and value in _NO and _is_like(flag, _SHOWING_KEYS):
        return True
    return in_header and not field.key.endswith(" ") and _means_private(value)


def _is_proper(field: LooseField) -> bool:
    return field.place is Place.HEADER and (field.key, field.value) == ("visibility", visibility.PRIVATE)


def _has_private_tag(field: LooseField) -> bool:
    written = fold(field.value)
    is_list = field.is_item or written.startswith("[")
    tags = [tag.strip(" []\"'“”") for tag in re.split("[,;、#/|+]", written)]
    if not visibility.PRIVATE_TAGS.isdisjoint(tags):
        return True
    # In a list, "private equity" is one tag. Without commas, a space may be all that parts two.
    if not (field.is_item or (is_list and "," in written)):
        tags = [word for tag in tags for word in tag.split()]
    if not is_list and "," not in written and not visibility.PRIVATE_TAGS.isdisjoint(tags):
        return True
    return any(_means_private(name_key(tag)) for tag in tags)


def _means_private(word: str) -> bool:
    if word in _PRIVATE or word in _IN_OTHER_LANGUAGES:
        return True
    if not _is_like(word, _PRIVATE):
        return False
    from byheart.text.word_frequency import WORDS

    return not WORDS[word].zipf  # "primate" is no slip


def _is_like(word: str, known: Iterable[str]) -> bool:
    """Whether a word is one of these, but for a slip of the finger."""
    for other in known:
        most_added = len(other) // 5 or 1
        if abs(len(word) - len(other)) > most_added:
            continue
        if sorted(word) == sorted(other) or get_close_matches(word, [other], cutoff=_SLIP):
            return True
    return False


def _bare(value: str) -> str:
    """A value's letters, without a comment or a remark after it."""
    return name_key(re.split(r"\s(?:#|//|\(|<!--|[-–—]\s)", value)[0])


def _values_of(key: str, fields: list[LooseField]) -> list[str]:
    """The first value of the key, in a list; none if there is no such field."""
    for field in fields:
        written = name_key(field.key)
        if field.value and (written == key or sorted(written) == sorted(key)):
            quoted = re.match(r"""["'“]([^"'”]+)""", field.value)
            return [quoted[1] if quoted else field.value.partition(" #")[0].strip()]
    return []


def _cause(field: LooseField, fields: list[LooseField]) -> str:
    where = f"line {field.line}"
    if field.place is not Place.HEADER:
        return f"{where} says private, but is not in YAML front matter at the top of the file"
    key = field.key.lower()
    if key not in ("visibility", "tags"):
        return f'{where} says private with "{field.key.strip() or field.value}", where byheart expects visibility'
    repeats = [other for other in fields if other.place is Place.HEADER and other.key.lower() == key]
    if len([other for other in repeats if not other.is_item]) > 1:
        return f"{key} is stated more than once, and {where} says private"
    if key == "visibility" and field.value == visibility.PRIVATE:
        return f"visibility on {where} is inside another field"
    return f"{key} on {where} seems to say private, but can't be read so"
