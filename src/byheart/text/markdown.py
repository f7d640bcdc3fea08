"""As much Markdown as it takes to find a document's title and its first real sentences."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from byheart.text.prose import plain

_FRONT_MATTER = r"(?s)\A\s*(?:---|—)[ \t]*\n(.*?)^(?:---|\.\.\.|—)[ \t]*$\n?"


class Block(NamedTuple):
    kind: str  # "heading", "paragraph", "quote" or "item"
    text: str  # without markup
    level: int = 0  # of a heading
    links_only: bool = False


def split_front_matter(text: str) -> tuple[str, str]:
    found = re.match(_FRONT_MATTER, text, re.MULTILINE)
    return (found[1], text[found.end() :]) if found else ("", text)


def blocks(text: str) -> Iterator[Block]:
    """A document's headings and prose, without code, tables, comments and pictures."""
    lines: list[str] = []
    kind, closer = "paragraph", ""

    def flush() -> Iterator[Block]:
        source = " ".join(lines)[:4000]
        lines.clear()
        if words := plain(source):
            unlinked = re.sub(r"(?i)\[[^\]]*\]\([^)]*\)|<a\b.*?</a>|https?://\S+", "", source)
            yield Block(kind, words, links_only=not re.search(r"\w{2}", plain(unlinked)))

    for raw in text.split("\n"):
        line = re.sub("<!--.*?-->", "", raw[:4000]).strip() if "<!--" in raw else raw[:4000].strip()
        heading = re.match(r"(#{1,6})\s+(.*)|.{0,200}<h([1-6])\b[^>]*>(.*)", line)
        item = re.match(r"(?:[-*+•]|\d{1,3}[.)])\s+(?:\[[ xX]\]\s+)?(.*)", line)
        if closer:
            closer = "" if closer in line else closer
        elif line.startswith(("```", "~~~", "<!--")):
            yield from flush()
            closer = "-->" if line[0] == "<" else "" if line.count(line[:3]) > 1 else line[:3]
        elif re.fullmatch(r"={3,}|-{3,}|\*{3,}", line):
            if len(lines) == 1 and kind == "paragraph":
                yield Block("heading", plain(lines.pop()), 1 if line[0] == "=" else 2)
            yield from flush()
        elif heading:
            yield from flush()
            if title := plain(heading[2] or heading[4] or "").removesuffix(" #"):
                yield Block("heading", title, len(heading[1]) if heading[1] else int(heading[3]))
        elif not line or re.match(r"\||\.\. |:\w+:|\[[^\]]+\]: |> ?\[!", line):
            yield from flush()
        elif item or (line[0] == ">") != (kind == "quote") or not lines:
            yield from flush()
            kind = "item" if item else "quote" if line[0] == ">" else "paragraph"
            lines.append(item[1] if item else line.lstrip("> "))
        else:
            lines.append(line.lstrip("> "))
    yield from flush()
