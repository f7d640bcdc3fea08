"""The headings and paragraphs of a Markdown document, as plain text. markdown-it-py does the parsing."""

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from byheart.text import prose

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

Kind = Literal["heading", "paragraph", "quote", "alert", "item"]

_MAX_BLOCK = 4000  # characters
# The parser's work grows with the markup, and a cloned repository's README may be nothing else.
_MAX_BLOCK_MARKS = 30_000  # lines, and the characters that open lists and quotations
_MAX_INLINE_MARKS = 4000  # after so many, markup is taken out by pattern

# Lines that CommonMark takes for prose: a table's row, the label of an alert, and reStructuredText's
# directives, fields and the line above a title.
_NOT_PROSE = r"(?m)^[ \t]*+(?:\||\[![^\[\]]*+\](?![(\[])|\.\. |:\w+:|={3,}+[ \t]*+$).*"
_LAYOUT_TAG = r"(?i)</?(?:a|b|i|p|br|em|hr|div|img|sub|sup|span|code|center|strong|source|picture|details|summary|h[1-6])\b"
_HTML_HEADING = r"(?is)<h([1-6])\b[^<>]*+>(.{0,2000}?)(?:</h[1-6]>|(?=<h[1-6]\b)|\Z)"


class Block(NamedTuple):
    """A heading, or a piece of prose."""

    kind: Kind
    text: str  # without markup
    level: int = 0  # of a heading
    links_only: bool = False


def blocks(text: str) -> Iterator[Block]:
    """Yield a document's headings and prose, without code, tables, comments and pictures."""
    return _Reader().blocks(_as_commonmark(text), html_blocks=True)


def _as_commonmark(text: str) -> str:
    """Respell what people write in READMEs and notes, and CommonMark doesn't know."""
    text = text.replace("\xa0", " ")
    text = re.sub(r"(?m)^([ \t]*+)•(?=\s)", r"\1-", text)
    # reStructuredText underlines a title with tildes and stars too.
    text = re.sub(r"(?m)^~{6,}+[ \t]*+$", "", text)
    return re.sub(r"(?m)^\*{3,}+$", "---", text)


@cache
def _parser(*, html_blocks: bool) -> "MarkdownIt":
    from markdown_it import MarkdownIt  # slow to load, and a refresh that finds nothing new doesn't need it

    parser = MarkdownIt("commonmark", {"maxNesting": 40})
    # Indented text is prose as often as code, in a note or a README.txt.
    parser.disable("code")
    if not html_blocks:
        parser.disable("html_block")
    parser.validateLink = lambda url: True  # type: ignore[method-assign]  # nothing is rendered
    return parser


class _Reader:
    """Reads one document. Markup within a block is parsed only when the block is asked for."""

    def __init__(self) -> None:
        self._definitions: dict[str, Any] = {}  # of links, which the parser keeps here
        self._block_marks = 0
        self._inline_marks = 0

    def blocks(self, text: str, *, html_blocks: bool) -> Iterator[Block]:
        parser = _parser(html_blocks=html_blocks)
        tokens: list[Token] = []
        parser.block.parse(self._within_limit(text), parser, self._definitions, tokens)
        around: list[Token] = []  # the elements that are open
        starts_item = False
        for token in tokens:
            if token.nesting > 0:
                around.append(token)
                starts_item = starts_item or token.type == "list_item_open"
                continue
            if token.nesting < 0:
                around.pop()
            elif token.type == "html_block":
                yield from self.blocks(_html_as_markdown(token.content), html_blocks=False)
            elif token.type == "inline":
                yield from self._blocks_in(token.content, around, starts_item)
            starts_item = False

    def _within_limit(self, text: str) -> str:
        for line_start in re.finditer(r"(?m)^(?:[ \t]*+(?:[>*+-]|\d{1,9}[.)]))*+", text):
            self._block_marks += 1 + len(line_start[0].strip())
            if self._block_marks > _MAX_BLOCK_MARKS:
                return text[: line_start.start()]
        return text

    def _blocks_in(self, source: str, around: "list[Token]", starts_item: bool) -> Iterator[Block]:
        """Yield what the parser took for one paragraph or heading."""
        quotations = [outer for outer in around if outer.type == "blockquote_open"]
        if quotations and re.match(r"\[!\w+\]", source):
            quotations[-1].meta["is_alert"] = True
        element = around[-1]
        is_one_line = (starts_item and "\n" not in source) or element.markup.startswith("#")
        pieces = [source] if is_one_line else re.split(_NOT_PROSE, source)
        for piece in filter(None, map(str.strip, pieces)):
            # Several lines above a row of dashes are a paragraph and a rule to their writer.
            if element.type == "heading_open" and "\n" not in piece:
                block = self._inline("heading", piece)._replace(level=int(element.tag.removeprefix("h")))
            elif any(quotation.meta for quotation in quotations):
                block = self._inline("alert", piece)
            elif starts_item:
                block = self._inline("item", re.sub(r"^\[[ xX]\]\s+", "", piece))
            else:
                block = self._inline("quote" if quotations else "paragraph", piece)
            if block.text:
                yield block

    def _inline(self, kind: Kind, source: str) -> Block:
        source = source[:_MAX_BLOCK]
        self._inline_marks += len(re.findall(r"[\[\]<*_`&\\]", source))
        if self._inline_marks > _MAX_INLINE_MARKS:
            return Block(kind, prose.plain(source.replace("\n", " ")))
        parser = _parser(html_blocks=True)
        tokens: list[Token] = []
        parser.inline.parse(source, parser, self._definitions, tokens)
        text = unlinked = ""
        in_link = False
        for token in tokens:
            if token.type == "link_open" or _is_tag(token, r"<a\b"):
                in_link = True
            elif token.type == "link_close" or _is_tag(token, r"</a\b"):
                in_link = False
            words = _words_of(token)
            text += words
            if not in_link:
                unlinked += words
        has_own_words = re.search(r"\w{2}", re.sub(r"(?i)https?://\S+", "", unlinked))
        text = re.sub(r"(?<!\w)__([^_]{1,200} [^_]{1,200})__(?!\w)", r"\1", text)
        return Block(kind, " ".join(text.split()), links_only=not has_own_words)


def _is_tag(token: "Token", pattern: str) -> bool:
    return token.type == "html_inline" and bool(re.match(pattern, token.content, re.IGNORECASE))


def _words_of(token: "Token") -> str:
    """Return what an inline token adds to the plain text."""
    if token.type == "text":
        return prose.without_links(token.content)  # a wiki's, and those that lack their definition
    if token.type in ("code_inline", "text_special"):
        return token.content
    if token.markup == "__":
        return token.markup  # __init__.py is not meant to be bold; it goes later if it holds several words
    if token.type in ("softbreak", "hardbreak") or _is_tag(token, r"<br\b"):
        return " "
    if token.type == "html_inline" and not re.match(f"{_LAYOUT_TAG}|<!--", token.content):
        return token.content  # as in Vec<T>, or "run <command>"
    return ""


def _html_as_markdown(html: str) -> str:
    """Many READMEs centre their title and their first sentence with HTML."""

    def heading(found: re.Match[str]) -> str:
        level, title = found.groups()
        return f"\n\n{'#' * int(level)} {' '.join(title.split())}\n\n"

    html = re.sub(r"(?s)<!--.*?(?:-->|\Z)", "", html)
    return re.sub(_HTML_HEADING, heading, html)
