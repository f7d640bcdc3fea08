"""What a project calls itself and says it is, in its README and its package metadata."""

import re
from typing import Any, NamedTuple

from byheart.errors import ByheartError
from byheart.text import markdown
from byheart.text.prose import opening, plain

PACKAGE_FILES = (
    *("pyproject.toml", "package.json", "Cargo.toml", "go.mod", "composer.json", "setup.cfg", "setup.py"),
    *("pubspec.yaml", "pom.xml", "DESCRIPTION"),
)

# What project generators write, and says nothing about this project.
_BOILERPLATE = r"""(?ix) bootstrapped\ with | ^this\ template | ^add\ your\ description | ^a\ new\ flutter
  | generated\ (?:with|using|by)\ .{0,30}(?:cli|template) | ^this\ readme\ would | ^todo\b | ^getting\ started
  | ^(?:react|vue\ 3|svelte)\ \+ | ^everything\ you\ need\ to\ build | ^demo\ project\ for\ spring | ^welcome\ to\ your"""
_NOT_A_TITLE = r"""(?ix) readme(?:\.\w+)? | about | overview | introduction | description | documentation | docs | contents
  | table\ of\ contents | install(?:ation)? | usage | setup | quick\ ?start | features | requirements | license | todo
  | project(?:\ (?:name|title))? | (?:my[\ _-]?)?app | root | main | monorepo | template | starter | vite-project | notes?"""
_INTRODUCES = (
    r"(?i)(?:project |repository )?(?:about|overview|introduction|description|summary|purpose|what\b)"
)
_NOTICE = r"(?i)\W*(?:note|warning|important|status|copyright|licen[sc]e|english|work in progress|wip)\b"


class Description(NamedTuple):
    name: str = ""
    summary: str = ""


def from_readme(text: str) -> Description:
    title, tagline, summary, introductory = "", "", "", True
    for count, block in enumerate(markdown.blocks(markdown.split_front_matter(text)[1])):
        if re.search(_BOILERPLATE, block.text):
            if count < 3:
                return Description()
        elif block.kind == "heading":
            if count == 0 or (block.level == 1 and not title and count < 4):
                title, tagline = _split_title(block.text)
            elif count == 1 and not tagline and len(block.text.split()) > 4 and not block.text.endswith("?"):
                tagline = block.text
            else:
                introductory = bool(re.match(_INTRODUCES, _undecorated(block.text)))
        elif introductory and block.kind != "item" and _is_description(block):
            summary = block.text
            break
        if count > 60:
            break
    if tagline and summary and tagline.lower().rstrip(".") not in summary.lower():
        summary = f"{tagline.rstrip('.')}. {summary}"
    return Description(title if is_name(title) else "", opening(summary or tagline))


def from_instructions(text: str) -> str:
    """A CLAUDE.md or AGENTS.md is orders for the most part. Only a section that describes the project counts."""
    introductory = False
    for block in markdown.blocks(text):
        if block.kind == "heading":
            introductory = bool(re.match(_INTRODUCES, _undecorated(block.text)))
        elif introductory and block.kind == "paragraph" and _is_description(block):
            return opening(block.text)
    return ""


def from_package(file_name: str, text: str) -> Description:
    try:
        fields = _package_fields(file_name, text)
    except (ValueError, RecursionError, AttributeError, ByheartError):
        return Description()  # the project's own tools will tell its owner
    name, summary = (value.strip() if isinstance(value, str) else "" for value in fields)
    name = re.sub(r"/v\d+$", "", name).rpartition("/")[2]
    summary = plain(summary[:2000])
    return Description(
        name if is_name(name) else "", "" if re.search(_BOILERPLATE, summary) else opening(summary)
    )


def _package_fields(file_name: str, text: str) -> tuple[object, object]:
    table: Any
    if file_name.endswith(".toml"):
        import tomllib

        document = tomllib.loads(text)
        table = (
            document.get("project") or document.get("package") or document.get("tool", {}).get("poetry", {})
        )
    elif file_name.endswith(".json"):
        import json

        table = json.loads(text)
    elif file_name == "pom.xml":
        own = re.sub(r"(?s)<parent>.{0,2000}?</parent>", "", text).partition("<dependenc")[0]
        table = dict(reversed(re.findall(r"<(artifactId|description)>([^<]*)<", own)))
        table["name"] = table.get("artifactId")
    else:
        indent = r"[ \t]*(?:setup\()?" if file_name == "setup.py" else ""
        value = r"""["']([^\n"']+)""" if file_name == "setup.py" else r"""["']?([^\n"'>|]+)"""
        pairs = re.findall(
            rf"(?im)^{indent}(name|module|package|description|title)[ \t]*[:= ][ \t]*{value}", text
        )
        spelled = {"module": "name", "package": "name", "title": "description"}
        table = {spelled.get(key.lower(), key.lower()): found for key, found in reversed(pairs)}
    return table.get("name"), table.get("description")


def is_name(text: str) -> bool:
    return 0 < len(text) <= 60 and len(text.split()) <= 4 and not re.fullmatch(_NOT_A_TITLE, text)


def _split_title(heading: str) -> tuple[str, str]:
    name, *tagline = re.split(r" [-–—|·]+ |[:：] ?|—", heading, maxsplit=1)
    name = re.sub(r"(?i)^welcome to |\s+v?\d+\.\d[\w.]*$|\s+\(.*\)$", "", _undecorated(name))
    if not tagline and len(name.split()) > 4:
        return "", name
    return name.strip(), tagline[0].strip() if tagline else ""


def _undecorated(text: str) -> str:
    return re.sub(r"^(?::\w+:|[^\w.@])+|(?::\w+:|[^\w)+#])+$", "", text[:300])


def _is_description(block: markdown.Block) -> bool:
    text = block.text
    long_enough = len(text.split()) >= 3 or (not text.isascii() and len(text) >= 6)
    menu = text.count(" | ") + text.count(" • ") >= 2
    return long_enough and not (
        block.links_only or menu or re.match(_NOTICE, text) or text.startswith(("$", "@"))
    )
