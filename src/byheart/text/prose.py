"""Chat messages as one line of plain text, and the sentences of such text.

This runs in the hook and on every conversation, so it goes line by line with the standard library, and
is no full parser. Documents are parsed by ``markdown``.
"""

import re
from collections.abc import Iterator

_MAX_PARAGRAPH = 4000  # characters

# Each pattern with what replaces it. They are compiled on first use, as the hook may need none.
_LINKS = (
    (r"!\[[^\]\n]{0,300}\](?:\([^)\n]{0,2000}\)|\[[^\]\n]{0,100}\])", ""),  # a picture
    (r"\[([^\[\]\n]{0,300})\](?:\([^)\n]{0,2000}\)|\[[^\]\n]{0,100}\])", r"\1"),  # a link
    (r"\[\[(?:[^\]|\n]{1,200}\|)?([^\]\n]{1,200})\]\]", r"\1"),  # a wiki's link
)
_TAG = r"(?i)</?(?:a|b|i|p|br|em|hr|h[1-6]|div|img|sub|sup|span|code|center|strong|source|picture|details|summary)\b[^<>]{0,2000}>"
_BOLD_OR_CODE = r"\*\*|`|(?<!\w)__(?=\w[^_]{0,200} )|(?<=[\w.!])__(?= )"
# This and the end of a sentence begin with their mark and then look back, which is far quicker to search for.
_ITALICS = r"([*_])(?<![\w*].)(\S(?:[^*_\n]{0,200}\S)?)\1(?![\w*])"
_UNDERLINE = r"={3,}|-{3,}|\*{3,}"
_HEADING = r"#{1,6}\s|.{0,200}<h[1-6]\b[^>]*>"
# A table's row, a reStructuredText directive or field, a link's definition, or the label of an alert.
_NOT_PROSE = r"\||\.\. |:\w+:|\[[^\]]+\]: |> ?\[!"
_ITEM = r"(?:[-*+•]|\d{1,3}[.)])\s+(?:\[[ xX]\]\s+)?(.*)"
_SENTENCE_END = r"([.!?。！？])(?:(?<=[。！？])|(?<!e\.g\.)(?<!i\.e\.)\s+)"


def prose(text: str) -> str:
    """Flatten a message to one line, without markup, headings, code, tables, comments and pictures."""
    paragraphs = [plain(" ".join(lines)[:_MAX_PARAGRAPH]) for lines in _paragraphs(text) if lines]
    return joined(paragraphs)


def joined(paragraphs: list[str]) -> str:
    """Join paragraphs into one line, with a semicolon after any that would run into the next."""
    parts: list[str] = []
    for paragraph in filter(None, paragraphs):
        if parts and parts[-1][-1] not in ".!?:;,。！？":
            parts[-1] += ";"
        parts.append(paragraph)
    return " ".join(parts)


def plain(line: str) -> str:
    """Take the markup out of a line, and collapse its white space."""
    line = without_links(line)
    if "<" in line:
        line = re.sub(_TAG, "", line)
    line = _without_bold_or_code(line)
    if "*" in line or "_" in line:
        line = re.sub(_ITALICS, r"\2", line)
    if "&" in line:
        import html  # slow to load, and seldom needed

        line = html.unescape(line)
    return " ".join(line.split())


def _without_bold_or_code(line: str) -> str:
    if "__" in line:
        return re.sub(_BOLD_OR_CODE, "", line)
    return line.replace("**", "").replace("`", "")


def without_links(line: str) -> str:
    """Take out pictures, and leave only the words of links."""
    if "]" in line:
        for pattern, replacement in _LINKS:
            line = re.sub(pattern, replacement, line)
    return line


def sentences(text: str) -> list[str]:
    """Split plain text into its sentences."""
    parts = re.split(_SENTENCE_END, text)  # each sentence and then its mark, and last the rest
    found = list(map(str.__add__, parts[::2], parts[1::2]))
    if parts[-1]:
        found.append(parts[-1])
    return found


def opening(text: str, limit: int = 300) -> str:
    """Return the first sentences that fit in ``limit`` characters. A long first one may take twice as many."""
    kept = ""
    for sentence in sentences(text):
        if kept and len(kept) + len(sentence) > limit:
            break
        kept = f"{kept} {sentence}".strip()
    return kept[: 2 * limit]


def _paragraphs(text: str) -> Iterator[list[str]]:
    """Yield the lines of each paragraph, quotation and list item. Some of the lists are empty."""
    lines: list[str] = []
    in_item = in_quote = False
    for line in _lines_outside_code(text):
        if re.fullmatch(_UNDERLINE, line):
            is_heading = len(lines) == 1 and not (in_item or in_quote)
            if not is_heading:
                yield lines
            lines = []
        elif not line or re.match(_HEADING, line) or re.match(_NOT_PROSE, line):
            yield lines
            lines = []
        elif item := re.match(_ITEM, line):
            yield lines
            lines = [item[1]]
            in_item, in_quote = True, False
        elif lines and line.startswith(">") == in_quote:
            lines.append(line.lstrip("> "))
        else:
            yield lines
            lines = [line.lstrip("> ")]
            in_item, in_quote = False, line.startswith(">")
    yield lines


def _lines_outside_code(text: str) -> Iterator[str]:
    """Yield the stripped lines, with an empty one in place of each block of code and each comment."""
    closing_mark = ""
    for raw in text.split("\n"):
        line = raw[:_MAX_PARAGRAPH]
        if "<!--" in line:
            line = re.sub("<!--.*?-->", "", line)
        line = line.strip()
        if closing_mark:
            if closing_mark in line:
                closing_mark = ""
        elif line.startswith("<!--"):
            closing_mark = "-->"
            yield ""
        elif line.startswith(("```", "~~~")):
            fence = line[:3]
            if line.count(fence) == 1:
                closing_mark = fence
            yield ""
        else:
            yield line
