"""What a project calls itself and says it is, in its README and its package metadata."""

import json
import re
from collections.abc import Callable
from itertools import islice
from typing import Any, NamedTuple

from byheart.projects import descriptions
from byheart.text import front_matter, markdown
from byheart.text.markdown import Block
from byheart.text.prose import joined, opening, plain

# What project generators write, and says nothing about this project.
_BOILERPLATE = r"""(?ix) bootstrapped\ with | ^this\ template | ^add\ your\ description | ^a\ new\ flutter
  | generated\ (?:with|using|by)\ .{0,30}(?:cli|template) | ^this\ readme\ would | ^todo\b | ^getting\ started
  | ^(?:react|vue\ 3|svelte)\ \+ | ^everything\ you\ need\ to\ build | ^demo\ project\ for\ spring | ^welcome\ to\ your"""
_NOT_A_TITLE = r"""(?ix) readme(?:\.\w+)? | about | overview | introduction | description | documentation | docs | contents
  | table\ of\ contents | install(?:ation)? | usage | setup | quick\ ?start | features | requirements | license | todo
  | code\ of\ conduct | contributing | changelog
  | project(?:\ (?:name|title))? | (?:my[\ _-]?)?app | root | main | monorepo | template | starter | vite-project | notes?"""
_INTRODUCES = (
    r"(?i)(?:project |repository )?(?:about|overview|introduction|description|summary|purpose|what\b)"
)
_NOTICE_HEADING = r"""(?ix) (?:(?:important|deprecation|security|legal|project)\ )?
  (?:note|notice|warning|caution|important|attention|disclaimer|status|news|announcements?|sponsors?|deprecated|archived|wip)"""
_TWO_WORD_LABEL = r"(?i).*\b(?:status|licen[sc]e|more|here|demo|screenshots?|docs|version|v?\d[\w.]*)\W*"
_LABELLED_LINK = r"[\w ]{1,24}: https?://"
_DEFINES = r"(?i)(?:this (?:project|repo|repository) |(?!it |there )[\w.@/-]+ )is (?:an?|the|my|our) "
# What package files call the name and the description.
_KEY = r"(name|module|package|description|title)[ \t]*[:= ][ \t]*"
_OTHER_KEYS = {"module": "name", "package": "name", "artifactid": "name", "title": "description"}
_BLOCKS_SEARCHED = 62
_LATEST_TITLE = 4  # blocks after where it is due
_PARAGRAPHS_WEIGHED = 3
_SLOGAN = 120  # characters
_MOST_NAME_WORDS = 4


class Description(NamedTuple):
    name: str = ""
    summary: str = ""


def from_readme(text: str) -> Description:
    """Find a README's title, and the paragraph that best says what the project is."""
    title = tagline = ""
    paragraphs: list[str] = []
    in_introduction = True
    title_position = 0  # where the title is due; notices may come before it
    blocks = markdown.blocks(front_matter.split(text).body)
    for position, block in enumerate(islice(blocks, _BLOCKS_SEARCHED)):
        if re.search(_BOILERPLATE, block.text):
            if position < 3 and not paragraphs:
                return Description()  # all of it is a generator's
        elif block.kind != "heading":
            if in_introduction and block.kind in ("paragraph", "quote"):
                paragraphs += filter(None, [_description_in(block)])
        elif _announces_a_notice(block):
            in_introduction = False
            title_position = title_position if paragraphs or title else position
        elif position == 0 or (
            not title and position < title_position + _LATEST_TITLE and _is_a_title(block, paragraphs)
        ):
            paragraphs = []  # they were a banner
            title, tagline = _split_title(block.text)
            title_position = position
            in_introduction = True
        elif position == title_position + 1 and not tagline and _is_tagline(block.text):
            tagline = block.text
        else:
            in_introduction = _introduces(block)
        if len(paragraphs) == _PARAGRAPHS_WEIGHED:
            break
    name = title if is_name(title) else ""
    paragraph = _best_paragraph(paragraphs, name)
    return Description(name, opening(_summary(descriptions.without_notices(tagline), paragraph)))


def _best_paragraph(paragraphs: list[str], name: str) -> str:
    """The first, unless it doesn't read like a definition and a later one does."""
    if not paragraphs or descriptions.reads_like_a_definition(paragraphs[0], [name]):
        return "".join(paragraphs[:1])
    first = paragraphs[0]
    if first.endswith("!") and paragraphs[1:] and descriptions.reads_like_a_definition(paragraphs[1], [name]):
        return paragraphs[1]  # the first is an announcement
    says_what_it_does = rf"(?i){re.escape(name or first)} (?:\(.*?\) )?[a-z]+s "
    named = next((text for text in paragraphs[1:] if re.match(says_what_it_does, text)), "")
    if named and len(first) < _SLOGAN:
        return joined([first, named])
    return named if descriptions.defines_by_name(named, [name]) else first


def from_instructions(text: str) -> str:
    """Find what a CLAUDE.md or AGENTS.md says the project is. Most of such a file is orders."""
    in_introduction = False
    for position, block in enumerate(markdown.blocks(text)):
        if block.kind == "heading":
            in_introduction = _introduces(block)
        elif block.kind == "paragraph" and (
            in_introduction or (position < 4 and re.match(_DEFINES, block.text))
        ):
            description = _description_in(block)
            if description:
                return opening(description)
    return ""


def is_name(text: str) -> bool:
    """Whether a title could be a project's own name."""
    is_short = 0 < len(text) <= 60 and len(text.split()) <= _MOST_NAME_WORDS
    return is_short and not re.fullmatch(_NOT_A_TITLE, text)


def _split_title(heading: str) -> tuple[str, str]:
    """Split a heading like "ledger-sync: payouts for Stripe" into a name and a tagline."""
    parts = re.split(r" [-–—|·]+ |[:：] ?|—", heading, maxsplit=1)
    name = re.sub(r"(?i)^welcome to |\s+v?\d+\.\d[\w.]*$|\s+\(.*\)$", "", _undecorated(parts[0]))
    if len(parts) == 2:
        return name.strip(), parts[1].strip()
    if len(name.split()) > _MOST_NAME_WORDS:
        return "", name
    return name.strip(), ""


def _is_tagline(heading: str) -> bool:
    return len(heading.split()) > _MOST_NAME_WORDS and not heading.endswith("?")


def _introduces(heading: Block) -> bool:
    return bool(re.match(_INTRODUCES, _undecorated(heading.text)))


def _undecorated(text: str) -> str:
    """Strip emoji, their short codes and other ornaments from both ends."""
    return re.sub(r"^(?::\w+:|[^\w.@])+|(?::\w+:|[^\w)+#])+$", "", text[:300])


def _announces_a_notice(heading: Block) -> bool:
    return bool(re.fullmatch(_NOTICE_HEADING, _undecorated(heading.text)))


def _is_a_title(heading: Block, paragraphs_above: list[str]) -> bool:
    is_described = any(descriptions.reads_like_a_definition(text, ()) for text in paragraphs_above)
    return (
        heading.level == 1 and not is_described and not re.fullmatch(_NOT_A_TITLE, _undecorated(heading.text))
    )


def _description_in(block: Block) -> str:
    """A paragraph without its notices; empty if nothing is left that could describe a project."""
    is_menu = block.links_only or block.text.count(" | ") + block.text.count(" • ") >= 2
    if is_menu or block.text.startswith(("$", "@")) or re.match(_LABELLED_LINK, block.text):
        return ""
    text = descriptions.without_notices(block.text)
    word_count = len(text.split())
    is_a_label = word_count == 2 and (":" in text or re.fullmatch(_TWO_WORD_LABEL, text))
    # Some scripts have no spaces between words.
    return text if (word_count >= 2 and not is_a_label) or (not text.isascii() and len(text) >= 6) else ""


def _summary(tagline: str, paragraph: str) -> str:
    if not paragraph:
        return tagline
    sentence = tagline.rstrip(".")
    if sentence.lower() in paragraph.lower():
        return paragraph
    return f"{sentence}. {paragraph}"


def from_package(file_name: str, text: str) -> Description:
    """Read the name and the description in one of ``PACKAGE_FILES``."""
    try:
        table = PACKAGE_FILES[file_name](text)
        name, summary = _text(table.get("name")), _text(table.get("description"))
    except (ValueError, RecursionError, AttributeError):
        return Description()  # the project's own tools will tell its owner
    name = re.sub(r"/v\d+$", "", name).rpartition("/")[2]  # of a scoped package, or a Go module
    summary = descriptions.without_notices(plain(summary[:2000]))
    if re.search(_BOILERPLATE, summary):
        summary = ""
    return Description(name if is_name(name) else "", opening(summary))


def _text(value: object) -> str:
    return value.strip() if isinstance(value, str) else ""


def _toml_table(text: str) -> Any:
    import tomllib  # a refresh that finds nothing new doesn't need it

    document = tomllib.loads(text)
    return document.get("project") or document.get("package") or document.get("tool", {}).get("poetry", {})


def _maven_table(text: str) -> dict[str, str]:
    own_part = re.sub(r"(?s)<parent>.{0,2000}?</parent>", "", text).partition("<dependenc")[0]
    return _first_values(re.findall(r"<(artifactId|description)>([^<]*)<", own_part))


def _setup_py_table(text: str) -> dict[str, str]:
    return _first_values(re.findall(rf"""(?im)^[ \t]*(?:setup\()?{_KEY}["']([^\n"']+)""", text))


def _line_table(text: str) -> dict[str, str]:
    return _first_values(re.findall(rf"""(?im)^{_KEY}["']?([^\n"'>|]+)""", text))


def _first_values(pairs: list[tuple[str, str]]) -> dict[str, str]:
    table: dict[str, str] = {}
    for key, value in pairs:
        table.setdefault(_OTHER_KEYS.get(key.lower(), key.lower()), value)
    return table


# Likeliest first, each with what finds the table that has its name and description.
PACKAGE_FILES: dict[str, Callable[[str], Any]] = {
    "pyproject.toml": _toml_table,
    "package.json": json.loads,
    "Cargo.toml": _toml_table,
    "go.mod": _line_table,
    "composer.json": json.loads,
    "setup.cfg": _line_table,
    "setup.py": _setup_py_table,
    "pubspec.yaml": _line_table,
    "pom.xml": _maven_table,
    "DESCRIPTION": _line_table,
}
