"""What a note says below its front matter: its title, its summary, its details and its status."""

import re
from typing import NamedTuple

from byheart.notes.fields import iso_date
from byheart.privacy.forgotten import Forgotten
from byheart.privacy.redaction import redact
from byheart.text import markdown, prose
from byheart.text.markdown import Block

# A status that opens with "archived" or "canceled". "Active; v1 was archived" doesn't.
ENDED = r"(?i)\W*(?:status\W*)?(?:\d{4}-\d\d-\d\d\W*)?(?:(?:this |the )?(?:project )?(?:is |was |has been |now )+)?(archived|cancell?ed)\b"
_STATUS_HEADING = r"(?i)\W*(?:current |project )?status\b\W*(.*)"
_MOST_TITLE_WORDS = 6
_MAX_DETAILS = 2000


class Body(NamedTuple):
    title: str  # the opening heading, if it could be a name
    summary: str  # the first sentences
    details: str  # what follows them
    text: str  # all of it, as one line
    has_ended: bool
    status_date: str  # the first date in the status


class _Paragraph(NamedTuple):
    text: str
    is_item: bool
    is_status: bool


def parse(text: str, forgotten: Forgotten) -> Body:
    blocks = redacted_blocks(text, forgotten)
    paragraphs = _paragraphs(blocks)
    summary, details = _summary_and_details(paragraphs)
    status = [paragraph.text for paragraph in paragraphs if paragraph.is_status]
    return Body(
        title=_title(blocks),
        summary=summary,
        details=details,
        text=prose.joined([block.text for block in blocks if block.kind != "heading"]),
        has_ended=bool(status and re.match(ENDED, status[0])),
        status_date=iso_date(" ".join(status)),
    )


def redacted_blocks(text: str, forgotten: Forgotten) -> list[Block]:
    """Parse Markdown. It is redacted afterwards too, since an escape like ``\\_`` can hide a secret."""
    blocks = []
    for block in markdown.blocks(redact(text, forgotten)):
        redacted = redact(block.text, forgotten)
        if redacted:
            blocks.append(block._replace(text=redacted))
    return blocks


def _title(blocks: list[Block]) -> str:
    if not blocks or blocks[0].level != 1:
        return ""
    title = re.split(r" [-–—] |: ", blocks[0].text)[0]
    return title if len(title.split()) <= _MOST_TITLE_WORDS else ""


def _paragraphs(blocks: list[Block]) -> list[_Paragraph]:
    """Return the prose, marking what stands under the heading "Status" or begins with that word."""
    paragraphs = []
    status_level = 0  # of the heading, while its section lasts
    for block in blocks:
        if block.kind != "heading":
            is_status = status_level > 0 or block.text.lower().startswith("status:")
            paragraphs.append(_Paragraph(block.text, block.kind == "item", is_status))
            continue
        status_heading = re.fullmatch(_STATUS_HEADING, block.text)
        if status_heading:
            status_level = block.level
            if status_heading[1]:  # as in "Status: Canceled"
                paragraphs.append(_Paragraph(status_heading[1], is_item=False, is_status=True))
        elif block.level <= status_level:
            status_level = 0
    return paragraphs


def _summary_and_details(paragraphs: list[_Paragraph]) -> tuple[str, str]:
    summary = ""
    details = []
    for paragraph in paragraphs:
        text = paragraph.text
        if paragraph.is_status:
            text = "Status: " + text.removeprefix("Status:").lstrip()
        elif not summary and not paragraph.is_item:
            summary = prose.opening(text)
            text = text[len(summary) :].strip()
        details.append(text)
    return summary, prose.joined(details)[:_MAX_DETAILS]
