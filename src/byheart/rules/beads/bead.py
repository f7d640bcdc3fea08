"""An issue of bd, from any of its outputs or from an SQL dump, and a rule in bd's conventions."""

import json
import re
from contextlib import suppress
from typing import Any, NamedTuple

from byheart.locations import digest
from byheart.periods import written_day
from byheart.rules.domains import PREFIX, domain_id
from byheart.rules.rule import DRAFT, MEMORY_VERSION, RATIFIED, RETIRED, SECTIONS, SUPERSEDED, Rule

CANONICAL, ANCHOR, CONTRACT = "mem-canonical", "memory-anchor", "memory-contract"
_STATES = {DRAFT: CANONICAL, RATIFIED: CANONICAL, SUPERSEDED: "mem-superseded", RETIRED: "mem-retired"}
_TITLE_BYTES = 500
_CHECKS = "Verification command(s):"
_HEADINGS = {heading: key for key, heading in SECTIONS.items() if key != "invariant"}
# What bd has no place for. It is kept in the metadata, so that a rule can be read back whole.
_CARRIED = ("sentence", "paths", "verify", "deny_commands", "deny_paths", "review_date", "end_date")


class Bead(NamedTuple):
    id: str
    title: str
    status: str
    type: str
    labels: frozenset[str]
    metadata: dict[str, Any]
    edges: frozenset[tuple[str, str]]  # outgoing: the type, and the other's id
    description: str = ""
    acceptance: str = ""
    closed_at: str = ""
    updated_at: str = ""
    assignee: str = ""

    @classmethod
    def of(cls, row: dict[str, Any]) -> "Bead":
        def text(key: str) -> str:
            return row[key] if isinstance(row.get(key), str) else ""

        metadata = _decoded(row.get("metadata"))
        return cls(
            id=text("id"),
            title=text("title"),
            status=text("status"),
            type=text("issue_type"),
            labels=_labels(row),
            metadata=metadata if isinstance(metadata, dict) else {},
            edges=_edges(row),
            description=text("description"),
            acceptance=text("acceptance_criteria"),
            closed_at=text("closed_at"),
            updated_at=text("updated_at"),
            assignee=text("assignee"),
        )

    def targets(self, kind: str) -> list[str]:
        return sorted(other for edge_kind, other in self.edges if edge_kind == kind)

    @property
    def is_rule(self) -> bool:
        return (
            not self.labels.isdisjoint(_STATES.values())
            and ANCHOR not in self.labels
            and CONTRACT not in self.labels
        )

    @property
    def is_anchor(self) -> bool:
        """A child of an anchor inherits its labels."""
        return ANCHOR in self.labels and self.type == "epic"

    @property
    def is_work(self) -> bool:
        return not (self.is_rule or self.is_anchor or CONTRACT in self.labels)

    def domain_labels(self) -> list[str]:
        return sorted(label for label in self.labels - {ANCHOR, CONTRACT} if label.startswith(PREFIX))

    def domain(self) -> str:
        tag = re.match(r"\[MEMORY\]\[([^\]]+)\]", self.title)
        in_title = tag[1] if tag else ""
        for named in (*self.domain_labels(), self.metadata.get("domain"), in_title):
            with suppress(ValueError):
                return domain_id(str(named or ""))
        return ""

    def text_hash(self) -> str:
        return digest(" ".join(f"{self.title} {self.description} {self.acceptance}".split()))


def _decoded(value: object) -> object:
    with suppress(ValueError, RecursionError):
        return json.loads(value) if isinstance(value, str) else value
    return value


def _labels(row: dict[str, Any]) -> frozenset[str]:
    labels = _decoded(row.get("labels"))
    if isinstance(labels, str):
        labels = labels.split(",")
    if not isinstance(labels, list):
        return frozenset()
    return frozenset(str(label).strip() for label in labels)


def _edges(row: dict[str, Any]) -> frozenset[tuple[str, str]]:
    dependencies = row.get("dependencies")
    if not isinstance(dependencies, list):
        return frozenset()
    edges = set()
    for dependency in dependencies:
        if isinstance(dependency, dict) and dependency.get("issue_id", row["id"]) == row["id"]:
            kind = dependency.get("dependency_type") or dependency.get("type")
            other = dependency.get("depends_on_id") or dependency.get("id")
            edges.add((str(kind), str(other)))
    return frozenset(edges)


def as_rule(bead: Bead) -> Rule:
    """The rule that a bead holds. Its lineage is by bead ids."""
    metadata = bead.metadata
    carried = _carried_fields(bead)
    invariant, _, commands = bead.acceptance.replace("\\n", "\n").partition(_CHECKS)
    invariant = invariant.strip()
    lines = [line.strip(" `\n-") for line in re.split(r"[;\n]", commands)]
    checks = [line for line in lines if line]
    # One that could never pass stays as a hint in the invariant.
    hints = [check for check in checks if not _is_runnable(check)]
    if hints and "verify" not in carried:
        invariant += f"\nAlso check: {'; '.join(hints)}"
    fields: dict[str, Any] = _sections(bead)
    fields["sentence"] = re.sub(r"^(?:\[[^\]]*\])+\s*", "", bead.title)
    fields["verify"] = tuple(filter(_is_runnable, checks))
    fields.update(carried)
    successors = bead.targets("supersedes")
    successor = successors[0] if successors else str(metadata.get("superseded_by") or "")
    status = SUPERSEDED if successor else _status(bead)
    effective_date = _day(metadata.get("effective_date"))
    if not effective_date and status != DRAFT:
        effective_date = _day(bead.closed_at)
    predecessors = map(str.strip, str(metadata.get("supersedes") or "").split(","))
    return Rule(
        re.sub(r"[^\w.-]", "-", str(metadata.get("byheart_id") or bead.id)).strip(".-")[:80],
        domain=bead.domain() or "memory-workflow",
        hard=_is_hard(bead),
        invariant=invariant,
        status=status,
        effective_date=effective_date,
        owner=str(metadata.get("owner") or ""),
        supersedes=tuple(filter(None, predecessors)),
        superseded_by=successor,
        bead=bead.id,
        **fields,
    )


def _carried_fields(bead: Bead) -> dict[str, str | tuple[str, ...]]:
    """The rule's fields that we put in the metadata, as far as they have the right shape."""
    stored = bead.metadata.get("byheart_rule")
    if not isinstance(stored, dict):
        return {}
    fields: dict[str, str | tuple[str, ...]] = {}
    for key, value in stored.items():
        is_list = isinstance(Rule._field_defaults.get(key), tuple)
        if key in _CARRIED and isinstance(value, list) == is_list:
            fields[key] = tuple(map(str, value)) if is_list else str(value)
    return fields


def _sections(bead: Bead) -> dict[str, str]:
    """The description's sections, by the rule's fields. What comes before any heading is the rule itself."""
    description = bead.description.replace("\\n", "\n")
    pieces = re.split(rf"(?m)(?:^#+ *|^|(?<=[.!?;] ))({'|'.join(_HEADINGS)})(?::|$)", description)
    headings = ["Rule", *pieces[1::2]]
    sections: dict[str, str] = {}
    for heading, text in zip(headings, pieces[::2], strict=True):
        field = _HEADINGS[heading]
        sections[field] = f"{sections.get(field, '')}\n{text}".strip()
    return sections


def _is_runnable(check: str) -> bool:
    """One with a <placeholder>, or in prose, isn't."""
    return not re.search(r"<[\w -]+>", check) and not re.fullmatch(r"(?:[A-Za-z]+ ){4,}[A-Za-z]+\.?", check)


def _status(bead: Bead) -> str:
    """The status of a rule that has no successor."""
    if CANONICAL not in bead.labels:
        return RETIRED
    return RATIFIED if bead.status in ("closed", "pinned") else DRAFT


def _is_hard(bead: Bead) -> bool:
    if "mem-hard" in bead.labels:
        return True
    if "mem-soft" in bead.labels:
        return False
    return "[HARD]" in bead.title or bead.metadata.get("memory_strength") == "hard"


def _day(value: object) -> str:
    with suppress(ValueError):
        return written_day(str(value))
    return ""


def title(prefix: str, sentence: str) -> str:
    whole = f"{prefix} {sentence}".encode()
    if len(whole) <= _TITLE_BYTES:
        return whole.decode()
    return whole[: _TITLE_BYTES - 3].decode("utf-8", "ignore") + "…"


def as_bead(rule: Rule, bead_id: str, bead_ids: dict[str, str]) -> Bead:
    """What bd should hold of a rule. ``bead_ids`` are by rule id."""
    spelled_out = rule._replace(rule=rule.rule or rule.sentence)
    texts = {heading: getattr(spelled_out, key) for heading, key in _HEADINGS.items()}
    checks = f"{_CHECKS} {'; '.join(rule.verify)}" if rule.verify else ""
    tags = f"[MEMORY][{rule.domain.removeprefix(PREFIX).upper()}][{rule.strength.upper()}]"
    bead = Bead(
        id=bead_id,
        title=title(tags, rule.sentence),
        status="open" if rule.status == DRAFT else "closed",
        type="decision",
        labels=frozenset(("memory", _STATES[rule.status], f"mem-{rule.strength}", rule.domain)),
        metadata={},
        edges=frozenset(),
        description="\n".join(f"{heading}: {text}" for heading, text in texts.items() if text),
        acceptance="\n".join(filter(None, (rule.invariant, checks))),
    )
    metadata = {
        "memory_version": MEMORY_VERSION,
        "memory_strength": rule.strength,
        "domain": rule.domain,
        "effective_date": rule.effective_date or None,
        "owner": rule.owner or None,
        "supersedes": ",".join(bead_ids.get(old, old) for old in rule.supersedes) or None,
        "superseded_by": bead_ids.get(rule.superseded_by, rule.superseded_by) or None,
        "byheart_id": rule.id,
        "byheart_content": rule.content_hash(),
        "byheart_text": bead.text_hash(),
        "byheart_rule": json.loads(json.dumps({key: getattr(rule, key) for key in _CARRIED})),
    }
    return bead._replace(metadata=metadata)


def managed_labels(bead: Bead) -> set[str]:
    """Those that say what a rule is. Any other is the user's."""
    return set(bead.labels & {*_STATES.values(), "mem-hard", "mem-soft"}) | set(bead.domain_labels())
