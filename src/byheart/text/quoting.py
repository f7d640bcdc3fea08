"""Putting remembered text into what a model reads, so that it stays data."""


def one_line(text: str) -> str:
    """``text`` on one line, with nothing in it that could pass for one of our markers."""
    text = " ".join(text.split())
    if not text.isprintable():
        text = "".join(char for char in text if char.isprintable() or char in "\u200c\u200d")
    if not text.isascii():
        from unicodedata import normalize

        if "byheart" in normalize("NFKC", text).lower().replace("\u200c", "").replace("\u200d", ""):
            text = normalize("NFKC", text).replace("\u200c", "").replace("\u200d", "")
    if "[" not in text:
        return text
    first, *bracketed = text.split("[")
    for at, part in enumerate(bracketed):
        marker = part.lstrip("/\\ ").lower().startswith("byheart")
        bracketed[at] = "(" + part.replace("]", ")", 1) if marker else "[" + part
    return first + "".join(bracketed)


def quoted(text: str) -> str:
    return '"' + one_line(text).replace('"', "'").rstrip("\\") + '"'
