"""Domains: the stable roots that rules hang from. One without globs or keywords applies everywhere."""

import json
import os
import re
import tomllib
from typing import Any, NamedTuple

from byheart.files import UnreadableFile, read_text, write_atomic

PREFIX = "memory-"


class Domain(NamedTuple):
    name: str
    paths: tuple[str, ...] = ()
    keywords: tuple[str, ...] = ()


def _ready(name: str, paths: str, keywords: str) -> Domain:
    return Domain(name, tuple(paths.split()), tuple(keywords.split()))


READY = {
    "memory-arch": _ready(
        "Architecture",
        "",
        "architecture refactor module dependency interface schema layer abstraction api migration",
    ),
    "memory-ux": _ready(
        "UI/UX",
        "*.css *.scss *.html *.jsx *.tsx *.vue *.svelte",
        "ui ux frontend button layout css screen dialog modal accessibility tooltip sidebar",
    ),
    "memory-workflow": Domain("Workflow Protocol"),
    "memory-agent": _ready(
        "Agent Operations", "AGENTS.md CLAUDE.md", "agent subagent delegate parallel handoff"
    ),
    "memory-reliability": _ready(
        "Reliability and Errors",
        "",
        "bug error crash flaky retry timeout regression incident stale exception failure reliability",
    ),
}
_OTHER_NAMES = {"ui": "ux", "agent-ops": "agent", "agents": "agent"} | {
    re.sub(r"\W+", "-", domain.name.lower()): key.removeprefix(PREFIX) for key, domain in READY.items()
}
_HEADER = "# A domain applies to the files that its paths match and the prompts that have one of its keywords;\n# with neither, it applies everywhere.\n"


def domain_id(text: str) -> str:
    """Raises ``ValueError``. It is ASCII because bd's queries can't match other labels."""
    slug = re.sub(r"[\W_]+", "-", text.lower()).strip("-").removeprefix(PREFIX)
    if not re.fullmatch(r"[a-z0-9][a-z0-9-]{0,49}", slug) or slug in ("memory", "anchor", "contract"):
        raise ValueError(
            f"domain must be a short name in a-z, 0-9 and dashes, such as workflow, not {text[:40]!r}"
        )
    return PREFIX + _OTHER_NAMES.get(slug, slug)


def read(path: str) -> dict[str, Domain]:
    """Raises ``ValueError``, with the cause."""
    try:
        tables = tomllib.loads(read_text(path).replace("\xa0", " ")) if os.path.lexists(path) else {}
    except (UnreadableFile, RecursionError) as error:
        raise ValueError(str(error)) from error
    for wrapper in ("domains", "domain"):
        _unwrap(tables, wrapper)
    found = {}
    for key, table in tables.items():
        if not isinstance(table, dict) or table.keys() - {"name", "paths", "globs", "keywords"}:
            raise ValueError(f"[{key}] must be a table with name, paths and keywords")
        paths = _texts(key, table.get("paths", table.get("globs", [])))
        keywords = _texts(key, table.get("keywords", []))
        ready = READY.get(domain_id(key), Domain(key.removeprefix(PREFIX)))
        found[domain_id(key)] = Domain(str(table.get("name", ready.name)), paths, keywords)
    return found


def _unwrap(tables: dict[str, Any], wrapper: str) -> None:
    """Move the tables that were written as [domains.db] or [[domain]] to the top."""
    inner = tables.get(wrapper)
    if isinstance(inner, list) and all(isinstance(table, dict) for table in inner):
        for table in tables.pop(wrapper):
            key = table.pop("id", table.get("name", ""))
            tables[str(key)] = table
    elif isinstance(inner, dict) and all(isinstance(table, dict) for table in inner.values()):
        tables.update(tables.pop(wrapper))


def _texts(key: str, value: object) -> tuple[str, ...]:
    items = [value] if isinstance(value, str) else value
    if not isinstance(items, list) or not all(isinstance(item, str) and item for item in items):
        raise ValueError(f'the paths and keywords of [{key}] must be lists like ["db/**"]')
    return tuple(items)


def add(path: str, key: str, name: str = "") -> None:
    text = read_text(path).rstrip("\n") + "\n" if os.path.exists(path) else _HEADER
    os.makedirs(os.path.dirname(path), exist_ok=True)
    name = json.dumps(name or key.removeprefix(PREFIX), ensure_ascii=False)
    write_atomic(
        path,
        f"{text}\n[{key}]\nname = {name}\npaths = []\nkeywords = []\n",
        None if os.path.exists(path) else 0o644,
    )
