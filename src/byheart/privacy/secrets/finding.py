"""Running every finder over a text."""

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
from byheart.privacy.secrets.scanning import CueFinder, Span

_CUES = CueFinder((*names.CUES, *places.CUES))


def secrets_in(text: str, non_ascii: str) -> list[Span]:
    """Where the secrets are, but for private keys. ``non_ascii`` is the characters of the text that aren't in ASCII."""
    in_ascii = text.encode("ascii", "replace")  # with every position kept
    spans = list(tokens.tokens_in(text, in_ascii))
    if "@" in text:
        spans += places.secrets_in_addresses(text)
    if "-" in text or "|" in text:
        spans += commands.secrets_in_commands(text)
    cues = _CUES.find(in_ascii.lower().decode())  # far quicker than str.lower
    if cues:
        spans += places.placed_secrets(text, cues)
        for name in names.names_at(text, cues):
            spans += _named_secrets(text, name)
        if "Secret" in text:
            spans += pairs.kubernetes_secrets(text)
    if non_ascii:
        for name in names.names_in_other_scripts(text, non_ascii):
            spans += _named_secrets(text, name)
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


def _named_secrets(text: str, name: Name) -> list[Span]:
    spans = list(tables.tabled_secrets(text, name))
    span = (
        pairs.paired_secret(text, name)
        or assignments.assigned_secret(text, name)
        or sentences.told_secret(text, name)
    )
    if span:
        spans.append(span)
    return spans
