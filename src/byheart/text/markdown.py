"""As much Markdown as it takes to find a document's title and its first real sentences."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_FRONT_MATTER = r"(?s)\A\s*(?:---|—)[ \t]*\n(.*?)^(?:---|\.\.\.|—)[ \t]*$\n?"
_INLINE = (
    (r"!\[[^\]\n]{0,300}\](?:\([^)\n]{0,2000}\)|\[[^\]\n]{0,100}\])", ""),
    (r"\[([^\[\]\n]{0,300})\](?:\([^)\n]{0,2000}\)|\[[^\]\n]{0,100}\])", r"\1"),
    (r"\[\[(?:[^\]|\n]{1,200}\|)?([^\]\n]{1,200})\]\]", r"\1"),
    (r"(?i)</?(?:a|b|i|p|br|em|hr|h[1-6]|div|img|sub|sup|span|code|center|strong|source|picture|details|summary)\b[^<>]{0,2000}>", ""),
    (r"\*\*|`|(?<!\w)__(?=\w[^_]{0,200} )|(?<=[\w.!])__(?= )", ""),
    (r"(?<![\w*])([*_])(\S(?:[^*_\n]{0,200}\S)?)\1(?![\w*])", r"\2"),
)  # fmt: skip


class Block(NamedTuple):
    kind: str  # "heading", "paragraph", "quote" or "item"
    text: str  # without markup
    level: int = 0  # of a heading
    links_only: bool = False


def split_front_matter(text: str) -> tuple[str, str]:
    found = re.match(_FRONT_MATTER, text, re.MULTILINE)
    return (found[1], text[found.end() :]) if found else ("", text)


def plain(text: str) -> str:
    for pattern, replacement in _INLINE:
        text = re.sub(pattern, replacement, text)
    if "&" in text:
        import html

        text = html.unescape(text)
    return " ".join(text.split())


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


def prose(text: str) -> str:
    """A document as one line of plain text."""
    parts = [block.text for block in blocks(text) if block.kind != "heading"]
    ended = [part if part[-1] in ".!?:;,。！？" else part + ";" for part in parts[:-1]]
    return " ".join([*ended, *parts[-1:]])


def sentences(text: str) -> list[str]:
    return [part for part in re.split(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)\s+|(?<=[。！？])", text) if part]


def opening(text: str, limit: int = 300) -> str:
    """The first sentences of a paragraph."""
    kept = ""
    for sentence in sentences(text):
        if kept and len(kept) + len(sentence) > limit:
            break
        kept = f"{kept} {sentence}".strip()
    return kept[: 2 * limit]
