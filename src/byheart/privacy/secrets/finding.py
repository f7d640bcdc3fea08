"""Running every finder over a text."""

from collections.abc import Iterable, Iterator

from byheart.privacy.secrets import (
    assignments,
    commands,
    judging,
    names,
    pairs,
    places,
    private_keys,
    scanning,
    sentences,
    shapes,
    tables,
    tokens,
    values,
)
from byheart.privacy.secrets.names import Name
from byheart.privacy.secrets.scanning import Cue, CueFinder, Span, with_line_breaks

_CUES = CueFinder((*names.CUES, *places.CUES, *tokens.CUES))
# A name this close to the end of what was taken for a secret may have a value of its own.
_LAST_CHARACTERS = 8


def secrets_in(text: str, in_ascii: bytes, non_ascii: str) -> list[Span]:
    """Where the secrets are, but for private keys.

    ``in_ascii`` is the text with one byte for each character, and ``non_ascii`` the characters that this loses.
    """
    spans = list(tokens.tokens_in(text, in_ascii))
    if "@" in text:
        spans += places.secrets_in_addresses(text)
    if "-" in text:
        spans += commands.secrets_after_flags(text)
    cues = _CUES.find(in_ascii.lower().decode())  # far quicker than str.lower
    if cues:
        spans += _secrets_at_cues(text, cues)
    if non_ascii:
        spans += _named_secrets(text, names.names_in_other_scripts(text, non_ascii))
    return spans


def patterns() -> list[object]:
    """The finders' constants: their patterns, lists of words and limits."""
    modules = (
        assignments,
        commands,
        judging,
        names,
        pairs,
        places,
        private_keys,
        scanning,
        sentences,
        shapes,
        tables,
        tokens,
        values,
    )
    return [value for module in modules for name, value in vars(module).items() if name.isupper()]


def _secrets_at_cues(text: str, cues: list[Cue]) -> Iterator[Span]:
    yield from places.placed_secrets(text, cues)
    yield from _named_secrets(text, names.names_at(text, cues))
    words = {word for word, _ in cues}
    if not words.isdisjoint(tokens.CUES):
        yield from tokens.tokens_at(text, cues)
    if "secret" in words:
        yield from pairs.kubernetes_secrets(text)
    if "auth" in words:
        yield from commands.secrets_after_auth(text)
    if "pass" in words and "|" in text:
        yield from commands.piped_passwords(text)


def _named_secrets(text: str, found: Iterable[Name]) -> Iterator[Span]:
    last = (0, 0)
    lines = ""
    for name in found:
        # Reading a long secret again from each name inside it would take quadratic time.
        if last[0] <= name.end < last[1] - _LAST_CHARACTERS:
            continue
        if tables.ends_a_cell(text, name):
            lines = lines or with_line_breaks(text)
            yield from tables.tabled_secrets(lines, name)
        span = (
            pairs.paired_secret(text, name)
            or assignments.assigned_secret(text, name)
            or sentences.told_secret(text, name)
        )
        if span:
            last = span
            yield span
