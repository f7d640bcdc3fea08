"""A rule, and its Markdown file."""

import hashlib
import json
import os
import re
from typing import Any, NamedTuple

from byheart.files import read_text
from byheart.periods import written_day
from byheart.rules.domains import domain_id
from byheart.text import front_matter
from byheart.text.front_matter import Kind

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
    "x_brief",
)
_SPELLINGS = {
    "strength": "memory_strength",
    "path": "paths",
    "globs": "paths",
    "deny_command": "deny_commands",
    "deny_path": "deny_paths",
}
_YAML_KEYWORDS = ("null", "true", "false", "yes", "no", "on", "off")
_FIELDS = ("id", "memory_version", "memory_strength", "domain", *_LISTS, *_LIFE)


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
    # "yes" if it was written as one line, and lint asks for no sections. Earlier releases refuse a new field without "x_".
    x_brief: str = ""

    @property
    def strength(self) -> str:
        return "hard" if self.hard else "soft"

    def lacking_sections(self) -> list[str]:
        return [heading for key, heading in SECTIONS.items() if key != "rule" and not getattr(self, key)]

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
        if not value:
            continue
        if isinstance(value, tuple):
            lines.append(f"{key}:")
            lines += [f"  - {_scalar(item)}" for item in value]
        elif isinstance(value, int) or key in _DATES:
            lines.append(f"{key}: {value}")
        else:
            lines.append(f"{key}: {_scalar(value)}")
    # A line of the text that looks like a heading is escaped, or it would begin a section.
    texts = {
        heading: re.sub(r"(?m)^(?=\\*#)", r"\\", getattr(rule, key)) for key, heading in SECTIONS.items()
    }
    sections = (f"\n## {heading}\n\n{text}\n" for heading, text in texts.items() if text)
    return "---\n" + "\n".join(lines) + f"\n---\n\n# {rule.sentence}\n" + "".join(sections)


def _scalar(text: str) -> str:
    if re.fullmatch(r"[A-Za-z][\w./@-]*(?: [\w./@-]+)*", text) and text.lower() not in _YAML_KEYWORDS:
        return text
    return json.dumps(text, ensure_ascii=not text.isprintable())


def read(path: str) -> Rule:
    """Raises ``ValueError`` or ``UnreadableFile``, with the cause."""
    return parse(os.path.splitext(os.path.basename(path))[0], read_text(path, _MAX_BYTES))


def parse(rule_id: str, text: str) -> Rule:
    if not re.fullmatch(r"\w[\w.-]{0,79}", rule_id):
        raise ValueError("its name must be an id of letters, digits and dashes")
    document = front_matter.split(text)
    if not document.header:
        raise ValueError("it has no front matter between two lines of ---")
    values = _fields(document.lines())

    def single(key: str) -> str:
        if len(values.get(key, ())) > 1:
            raise ValueError(f"{key} must be one value, not a list")
        return "".join(values.get(key, ())).strip()

    def one_of(key: str, choices: tuple[str, ...], default: str = "") -> str:
        value = single(key).lower().rstrip(".") or default
        if value not in choices:
            raise ValueError(f"{key} must be {' or '.join(choices)}")
        return value

    def day(key: str) -> str:
        try:
            return written_day(single(key)) if single(key) else ""
        except ValueError as error:
            raise ValueError(f"{key} is {error}") from None

    if single("memory_version") not in ("", "1", "1.0"):
        raise ValueError("its memory_version is from a newer byheart")
    sentence, sections = _sections(document.body)
    if not 0 < len(sentence) <= MAX_SENTENCE:
        raise ValueError(
            f'it needs its sentence as a heading, "# Like this", of at most {MAX_SENTENCE:,} characters'
        )
    fields: dict[str, Any] = {key: tuple(values.get(key, ())) for key in (*_LISTS, "supersedes")} | sections
    fields |= {key: day(key) for key in _DATES}
    fields |= {key: single(key) for key in ("owner", "superseded_by", "bead", "seal", "x_brief")}
    hard = one_of("memory_strength", ("hard", "soft")) == "hard"
    return Rule(
        rule_id,
        sentence,
        domain_id(single("domain")),
        hard,
        status=one_of("status", STATUSES, DRAFT),
        **fields,
    )


def _fields(lines: list[front_matter.Line]) -> dict[str, list[str]]:
    """Return each field's values. Raises ``ValueError``, as a line that is skipped might deny something."""
    values: dict[str, list[str]] = {}
    key = ""
    for line in lines:
        if line.kind is Kind.FIELD:
            key = _SPELLINGS.get(line.key, line.key)
            if key not in _FIELDS and not key.startswith("x_"):
                raise ValueError(f"line {line.number} has the unknown field {key[:40]}")
            if key in values or line.written.startswith(("|", ">")):
                raise ValueError(f"line {line.number} repeats {key}, or gives it several lines; use a list")
            values[key] = line.values()
        elif line.kind is Kind.ITEM and key:
            values[key] += line.values()
        elif line.kind is not Kind.BLANK:
            raise ValueError(f'line {line.number} is neither "field: value" nor "- item"')
    return values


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
