"""Secrets in records where the name is one field and the value another, and in Kubernetes Secrets."""

from collections.abc import Iterator

from byheart.privacy.secrets import shapes
from byheart.privacy.secrets.judging import is_secret_data
from byheart.privacy.secrets.names import Kind, Name
from byheart.privacy.secrets.scanning import (
    GAP,
    QUOTE,
    Span,
    line_before,
    regex,
    with_line_breaks,
    without_margins,
)
from byheart.privacy.secrets.values import Value, value_at, with_further_words

# What leads up to the name: "- name: ", '"Key": "/prod/', "<key>", 'variable "', "--secret-id ".
_NAME_FIELD = rf"(?i)(?:(?:name|key|id|type){QUOTE}?[ ]*[:=> ]|variable)[ ]*{QUOTE}?[\w./ -]{{0,60}}$"
_NAME_END = rf"{QUOTE}?(?:</\w{{1,12}}>|[ ]?\{{|,)?"
_OTHER_FIELD = rf"""(?i:{QUOTE}?(?:--)?(?:type|description|sensitive|secret|required|enabled){QUOTE}?[ ]*+[:= ][ ]*+)(?:"[^"\n]{{0,200}}"|[\w\\"']{{1,30}}),?{GAP}"""
_VALUE_FIELD = rf"""(?:(?:{QUOTE}|<)?(?i:(?:parameter)?value|default){QUOTE}?[ ]{{0,40}}[:=>][ ]{{0,4}}(?:[|>]-?\n[ ]*+)?|--(?:secret-)?(?:value|string)[ =]|<string>)"""
_THEN_THE_VALUE = rf"{_NAME_END}{GAP}(?:{_OTHER_FIELD}|#[^\n]{{0,200}}+{GAP}){{0,4}}{_VALUE_FIELD}"
# The value comes first, in the same item of a list.
_FIRST_THE_VALUE = (
    rf"(?:- |\{{\s*){QUOTE}?value{QUOTE}?: ?(?=[^\n]{{1,200}}(?:\n[ ]*|, ){QUOTE}?name{QUOTE}?: ?{QUOTE}?$)"
)
_LONGEST_RECORD = 300  # characters

_A_SECRET = r"""kind"?: ?"?Secret\b"""
_DATA = r"""(?m)^(?P<indent>[ ]*+)"?(?:data|stringData)"?:[ ]?\{?\n(?P<entries>(?:(?P=indent)[ ]++[^\n]*+\n?)++)"""
_ENTRY = r"""(?m)^[ ]++"?[\w.-]++"?:[ ]++"""
_NEXT_DOCUMENT = r"(?=\n[ ]{0,16}---(?:\n|$))"


def paired_secret(text: str, name: Name) -> Span | None:
    """The secret in the record whose name field holds this name, if there is one."""
    if name.kind is Kind.KEY:
        return None
    field = regex(_THEN_THE_VALUE).match(text, name.end)
    if not field and name.text.isupper():
        field = regex(_FIRST_THE_VALUE).search(text, max(name.start - _LONGEST_RECORD, 0), name.start)
    if not field or not regex(_NAME_FIELD).search(line_before(text, name.start, 100)):
        return None
    value = _in_element(text, field.end()) if field[0].endswith(">") else value_at(text, field.end())
    if not value or value.is_redacted():
        return None
    value = with_further_words(text, value)
    return value.span(text) if is_secret_data(name, value) else None


def _in_element(text: str, start: int) -> Value | None:
    content = regex(r"[^\n]{1,200}?(?=</)").match(text, start)
    return Value(content[0], start, content.end(), ">") if content else None


def kubernetes_secrets(text: str) -> Iterator[Span]:
    """Every value in the data of a Kubernetes Secret, whatever its key is called."""
    if not regex(_A_SECRET).search(text):
        return
    text = without_margins(with_line_breaks(text))
    start = 0
    for document in regex(_NEXT_DOCUMENT).split(text):
        if regex(_A_SECRET).search(document):
            for data in regex(_DATA).finditer(document):
                yield from _entries(text, start + data.start("entries"), start + data.end())
        start += len(document)


def _entries(text: str, start: int, end: int) -> Iterator[Span]:
    for entry in regex(_ENTRY).finditer(text, start, end):
        value = value_at(text, entry.end())
        if value and not value.is_redacted() and not shapes.is_stand_in(value.text):
            yield value.span(text)
