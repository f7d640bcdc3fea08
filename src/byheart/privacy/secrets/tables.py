"""Secrets in tables, where the name is in the cell before them or at the head of their column."""

from collections.abc import Iterator

from byheart.privacy.secrets import shapes
from byheart.privacy.secrets.judging import looks_like_a_secret
from byheart.privacy.secrets.names import Kind, Name
from byheart.privacy.secrets.scanning import MARK, Span, regex, without_margins

_LONGEST_ROW = 400  # characters
_MOST_ROWS = 500
_CELL_END = r"[*`\":]{0,4}[ ]{0,80}+([|│,\t\n])"
_HEADER = r"""[\w |│,\t"*`/-]+"""
_A_LIST = r", |,$"  # in code or in prose, and no line of a CSV file
_RULE = r"(?=.*[-=─]{2})[-+|:=─┼├┤ ]+"


def ends_a_cell(text: str, name: Name) -> bool:
    if name.kind is Kind.KEY or (name.has_suffix and not name.text.isupper()):
        return False
    return bool(regex(_CELL_END).match(text, name.end)) or text.startswith("\\n", name.end)


def tabled_secrets(text: str, name: Name) -> Iterator[Span]:
    """The secrets in the cell beside this name, or in the column below it."""
    cell_end = regex(_CELL_END).match(text, name.end)
    if not cell_end:
        return
    lead = text[max(name.start - _LONGEST_ROW, 0) : name.start].rpartition("\n")[2]
    lead = without_margins(lead)
    separator = cell_end[1]
    if separator == "\n":  # the last column
        separator = lead.rstrip(' "')[-1:]
    if not separator or separator not in "|│,\t":
        return
    cells_before = lead.split(separator)
    rest = text[name.end : name.end + _LONGEST_ROW].partition("\n")[0]
    header = f"{lead}{name.text}{rest}"
    if len(cells_before[-1].split()) > 3 or len(rest) == _LONGEST_ROW:
        return
    is_a_row = lead.lstrip().startswith(separator) or f"{separator} " in lead
    if separator in "|│" and cell_end[1] != "\n" and is_a_row:
        beside = _cells(text[cell_end.end() : name.end + len(rest)], separator)[0]
        yield from _secret_in_cell(name, beside, cell_end.end())
    if not regex(_HEADER).fullmatch(header) or (separator in ",\t" and regex(_A_LIST).search(header)):
        return
    if _is_the_first_row(text, name.start - len(lead), header, separator):
        yield from _column(text, name, name.end + len(rest) + 1, header, separator, len(cells_before) - 1)


def _is_the_first_row(text: str, start: int, row: str, separator: str) -> bool:
    lines_above = text[max(start - 2 * _LONGEST_ROW, 0) : start].split("\n")[-3:-1]
    rows_above = [line for line in lines_above if not regex(_RULE).fullmatch(without_margins(line))]
    return not rows_above or rows_above[-1].count(separator) != row.count(separator)


def _column(text: str, name: Name, start: int, header: str, separator: str, column: int) -> Iterator[Span]:
    rules = 0  # in a row
    for _ in range(_MOST_ROWS):
        row = without_margins(text[start : start + _LONGEST_ROW].partition("\n")[0])
        rules = rules + 1 if regex(_RULE).fullmatch(row) else 0
        if rules > 1:
            return
        if not rules:
            cells = _cells(row, separator)
            if len(cells) != header.count(separator) + 1:
                return
            offset = sum(len(cell) + 1 for cell in cells[:column])
            yield from _secret_in_cell(name, cells[column], start + offset)
        start += len(row) + 1


def _cells(row: str, separator: str) -> list[str]:
    if separator != "|":
        return row.split(separator)
    # A bar inside a cell is escaped, or has no spaces around it as the others have.
    return regex(r"(?<![^ ])\|(?![^ ])|^\||(?<= )\|$" if " |" in row else r"(?<!\\)\|").split(row)


def _secret_in_cell(name: Name, cell: str, start: int) -> Iterator[Span]:
    content = cell.strip()
    for wrapping in ("**", "`", '"'):
        if content.startswith(wrapping) and content.endswith(wrapping):
            content = content[len(wrapping) : -len(wrapping)]
    if content == MARK:
        return
    is_secret = looks_like_a_secret(name, content) if name.is_sure else shapes.is_random(content, 12)
    if is_secret:
        start += cell.index(content)
        yield start, start + len(content)
