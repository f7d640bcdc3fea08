"""Putting remembered text into what a model reads, so that it stays data."""

# They can't be seen, but some scripts are spelled with them.
_NON_JOINER, _JOINER = "\u200c", "\u200d"


def one_line(text: str) -> str:
    """``text`` on one line, with nothing in it that could pass for one of our markers."""
    text = " ".join(text.split())
    if not text.isprintable():
        text = "".join(char for char in text if char.isprintable() or char in (_NON_JOINER, _JOINER))
    if not text.isascii():
        text = _without_disguise(text)
    if "[" in text:
        text = _without_markers(text)
    return text


def quoted(text: str) -> str:
    """``text`` on one line, between quotation marks that nothing in it can close."""
    inside = one_line(text).replace('"', "'").rstrip("\\")
    return f'"{inside}"'


def as_code(command: str) -> str:
    """A command on one line, between backticks that nothing in it can close. Its quotation marks have to stay."""
    return "`" + one_line(command).replace("`", "'") + "`"


def _without_disguise(text: str) -> str:
    """``text`` in plain characters if it holds our name, which wide letters or joiners could hide."""
    from unicodedata import normalize  # slow to load, and most of what the hook says is ASCII

    plain = normalize("NFKC", text).replace(_NON_JOINER, "").replace(_JOINER, "")
    return plain if "byheart" in plain.lower() else text


def _without_markers(text: str) -> str:
    """``text`` with "(byheart)" in place of "[byheart]" and the like."""
    pieces = text.split("[")
    rewritten = [pieces[0]]
    for after_bracket in pieces[1:]:
        if after_bracket.lstrip("/\\ ").lower().startswith("byheart"):
            rewritten.append("(" + after_bracket.replace("]", ")", 1))
        else:
            rewritten.append("[" + after_bracket)
    return "".join(rewritten)
