"""A rule, and its Markdown file.

The front matter is the flat part of YAML, read here without a library because a hook may have to.
"""

import hashlib
import json
import os
import re
from contextlib import suppress
from typing import Any, NamedTuple

from byheart.files import read_text
from byheart.periods import written_day
from byheart.rules.domains import domain_id
from byheart.text import markdown

DRAFT, RATIFIED, SUPERSEDED, RETIRED = STATUSES = ("draft", "ratified", "superseded", "retired")
MEMORY_VERSION = 1
MAX_SENTENCE = 1000
_MAX_BYTES = 128 * 1024
# By field, each section's heading.
SECTIONS = {
    "scope": "Scope",
    "out_of_scope": "Out of Scope",
    "rule": "Rule",
    "rationale": "Rationale",
    "failure_mode": "Failure Mode",
    "invariant": "Invariant",
}
_LISTS = ("paths", "verify", "deny_commands", "deny_paths")
_DATES = ("effective_date", "end_date", "review_date")
_LIFE = (
    "status",
    "effective_date",
    "end_date",
    "review_date",
    "owner",
    "supersedes",
    "superseded_by",
    "bead",
    "seal",
)
_SPELLINGS = {
    "strength": "memory_strength",
    "path": "paths",
    "globs": "paths",
    "deny_command": "deny_commands",
    "deny_path": "deny_paths",
}
_QUOTED = r"""\s*(?:("(?:[^"\\]|\\.)*")|'((?:[^']|'')*)'|“([^”]*)”)\s*"""


class Rule(NamedTuple):
    id: str
    sentence: str
    domain: str
    hard: bool
    scope: str = ""
    out_of_scope: str = ""
    rule: str = ""
    rationale: str = ""
    failure_mode: str = ""
    invariant: str = ""  # Given ..., when ..., then ...
    paths: tuple[str, ...] = ()
    verify: tuple[str, ...] = ()
    deny_commands: tuple[str, ...] = ()
    deny_paths: tuple[str, ...] = ()
    # The rest is its life, which goes on after it is ratified.
    status: str = DRAFT
    effective_date: str = ""
    end_date: str = ""  # the first day on which it no longer held
    review_date: str = ""
    owner: str = ""
    supersedes: tuple[str, ...] = ()
    superseded_by: str = ""
    bead: str = ""  # that it was adopted from
    seal: str = ""  # ``content_hash`` when it was ratified

    @property
    def strength(self) -> str:
        return "hard" if self.hard else "soft"

    def content_hash(self) -> str:
        """Of what never changes. A formatter's new line breaks don't count; a command's spaces do."""
        content = {
            key: " ".join(value.split()) if isinstance(value, str) else value
            for key, value in self._asdict().items()
            if value and key not in ("id", *_LIFE)
        }
        return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:32]


def render(rule: Rule) -> str:
    header: dict[str, Any] = {
        "memory_version": MEMORY_VERSION,
        "memory_strength": rule.strength,
        "domain": rule.domain,
    }
    header |= {key: getattr(rule, key) for key in (*_LISTS, *_LIFE)}
    lines = []
    for key, value in header.items():
        if value and isinstance(value, tuple):
            lines += [f"{key}:", *(f"  - {_scalar(each)}" for each in value)]
        elif value:
            lines.append(f"{key}: {value if isinstance(value, int) or key in _DATES else _scalar(value)}")
    # A line of the text that looks like a heading is escaped, or it would begin a section.
    texts = {
        heading: re.sub(r"(?m)^(?=\\*#)", r"\\", getattr(rule, key)) for key, heading in SECTIONS.items()
    }
    sections = (f"\n## {heading}\n\n{text}\n" for heading, text in texts.items() if text)
    return "---\n" + "\n".join(lines) + f"\n---\n\n# {rule.sentence}\n" + "".join(sections)


def _scalar(text: str) -> str:
    is_plain = re.fullmatch(r"[A-Za-z][\w./@-]*(?: [\w./@-]+)*", text) and text.lower() not in (
        "null",
        "true",
        "false",
        "yes",
        "no",
        "on",
        "off",
    )
    return text if is_plain else json.dumps(text, ensure_ascii=not text.isprintable())


def read(path: str) -> Rule:
    """Raises ``ValueError`` or ``UnreadableFile``, with the cause."""
    return parse(os.path.splitext(os.path.basename(path))[0], read_text(path, _MAX_BYTES))


def parse(rule_id: str, text: str) -> Rule:
    if not re.fullmatch(r"\w[\w.-]{0,79}", rule_id):
        raise ValueError("its name must be an id of letters, digits and dashes")
    header, body = markdown.split_front_matter(text)
    if not header:
        raise ValueError("it has no front matter between two lines of ---")
    values = _fields(header)

    def single(key: str) -> str:
        if values.get(key, [])[1:]:
            raise ValueError(f"{key} must be one value, not a list")
        return "".join(values.get(key, ())).strip()

    def one_of(key: str, choices: tuple[str, ...], default: str = "") -> str:
        if (value := single(key).lower().rstrip(".") or default) not in choices:
            raise ValueError(f"{key} must be {' or '.join(choices)}")
        return value

    def day(key: str) -> str:
        try:
            return single(key) and written_day(single(key))
        except ValueError as error:
            raise ValueError(f"{key} is {error}") from None

    if single("memory_version") not in ("", "1", "1.0"):
        raise ValueError("its memory_version is from a newer byheart")
    sentence, sections = _sections(body)
    if not 0 < len(sentence) <= MAX_SENTENCE:
        raise ValueError(
            f'it needs its sentence as a heading, "# Like this", of at most {MAX_SENTENCE:,} characters'
        )
    fields: dict[str, Any] = {key: tuple(values.get(key, ())) for key in (*_LISTS, "supersedes")} | sections
    fields |= {key: day(key) for key in _DATES} | {
        key: single(key) for key in ("owner", "superseded_by", "bead", "seal")
    }
    hard = one_of("memory_strength", ("hard", "soft")) == "hard"
    return Rule(
        rule_id,
        sentence,
        domain_id(single("domain")),
        hard,
        status=one_of("status", STATUSES, DRAFT),
        **fields,
    )


def _fields(header: str) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    key = ""
    for number, raw in enumerate(header.split("\n"), 2):
        line = raw.replace("\xa0", " ").strip()
        if not line or line[0] == "#":
            continue
        if key and line.startswith("- "):
            values[key] += _value(line[2:].strip(), may_be_list=False)
        elif field := re.fullmatch(r"""["']?([A-Za-z][\w -]*?)["']?\s*:\s*(.*)""", line):
            key = re.sub("[ -]", "_", field[1].lower())
            key = _SPELLINGS.get(key, key)
            # A mistyped "deny_comands" would otherwise deny nothing, without a word.
            if key not in (
                "id",
                "memory_version",
                "memory_strength",
                "domain",
                *_LISTS,
                *_LIFE,
            ) and not key.startswith("x_"):
                raise ValueError(f"line {number} has the unknown field {key[:40]}")
            if key in values or field[2][:1] in ("|", ">"):
                raise ValueError(f"line {number} repeats {key}, or gives it several lines; use a list")
            values[key] = _value(field[2], may_be_list=True)
        else:
            raise ValueError(f'line {number} is neither "field: value" nor "- item"')
    return values


def _value(text: str, *, may_be_list: bool) -> list[str]:
    if may_be_list and (listed := re.fullmatch(r"\[(.*)\](?:\s+#.*)?", text)):
        items = re.finditer(rf"{_QUOTED}|(?:[^,{{]|\{{[^}}]*\}}?)+", listed[1])
        return [each for item in items for each in _value(item[0].strip(), may_be_list=False)]
    if quoted := re.fullmatch(rf"{_QUOTED}(?:#.*)?", text):
        value = (quoted[1] or "")[1:-1] or (quoted[2] or "").replace("''", "'") or quoted[3] or ""
        with suppress(ValueError):
            value = json.loads(quoted[1] or "")
    else:
        value = re.sub(r"(?:^|\s)#.*", "", text).strip()
        value = "" if value in ("null", "~") else value
    return [value] if value.strip() else []


def _sections(body: str) -> tuple[str, dict[str, str]]:
    keys = {heading.lower(): key for key, heading in SECTIONS.items()}
    before, *rest = re.split(rf"(?im)^#+[ \t\xa0]*({'|'.join(keys)})[ \t:]*$", body)
    first, _, more = re.sub(r"(?s)\A\s*<!--.*?-->", "", before).strip().partition("\n")
    found = {
        keys[heading.lower()]: re.sub(r"(?m)^\\(?=\\*#)", "", text.strip())
        for heading, text in zip(rest[::2], rest[1::2], strict=True)
    }
    if more.strip():
        found["rule"] = f"{more.strip()}\n\n{found.get('rule', '')}".strip()
    return " ".join(first.removeprefix("#").split()), found
