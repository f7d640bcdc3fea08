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

        metadata, labels = _decoded(row.get("metadata")), _decoded(row.get("labels"))
        labels = labels.split(",") if isinstance(labels, str) else labels if isinstance(labels, list) else ()
        edges = {
            (
                str(each.get("dependency_type") or each.get("type")),
                str(each.get("depends_on_id") or each.get("id")),
            )
            for each in (row["dependencies"] if isinstance(row.get("dependencies"), list) else ())
            if isinstance(each, dict) and each.get("issue_id", row["id"]) == row["id"]
        }
        return cls(
            id=text("id"),
            title=text("title"),
            status=text("status"),
            type=text("issue_type"),
            labels=frozenset(str(each).strip() for each in labels),
            metadata=metadata if isinstance(metadata, dict) else {},
            edges=frozenset(edges),
            description=text("description"),
            acceptance=text("acceptance_criteria"),
            closed_at=text("closed_at"),
            updated_at=text("updated_at"),
            assignee=text("assignee"),
        )

    def targets(self, kind: str) -> list[str]:
        return sorted(other for each, other in self.edges if each == kind)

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
        return sorted(each for each in self.labels - {ANCHOR, CONTRACT} if each.startswith(PREFIX))

    def domain(self) -> str:
        tag = re.match(r"\[MEMORY\]\[([^\]]+)\]", self.title)
        for named in (*self.domain_labels(), self.metadata.get("domain"), tag and tag[1]):
            with suppress(ValueError):
                return domain_id(str(named or ""))
        return ""

    def text_hash(self) -> str:
        return digest(" ".join(f"{self.title} {self.description} {self.acceptance}".split()))


def _decoded(value: object) -> object:
    with suppress(ValueError, RecursionError):
        return json.loads(value) if isinstance(value, str) else value
    return value


def as_rule(bead: Bead) -> Rule:
    """Its lineage is by bead ids."""
    metadata = bead.metadata
    carried = metadata.get("byheart_rule") if isinstance(metadata.get("byheart_rule"), dict) else {}
    carried = {
        key: tuple(map(str, value)) if isinstance(value, list) else str(value)
        for key, value in (carried or {}).items()
        if key in _CARRIED and isinstance(value, list) == isinstance(Rule._field_defaults.get(key), tuple)
    }
    description = bead.description.replace("\\n", "\n")
    before, *rest = re.split(rf"(?m)(?:^#+ *|^|(?<=[.!?;] ))({'|'.join(_HEADINGS)})(?::|$)", description)
    fields: dict[str, Any] = {}
    for heading, text in (("Rule", before), *zip(rest[::2], rest[1::2], strict=True)):
        fields[_HEADINGS[heading]] = f"{fields.get(_HEADINGS[heading], '')}\n{text}".strip()
    invariant, _, commands = bead.acceptance.replace("\\n", "\n").partition(_CHECKS)
    checks = [each.strip(" `\n-") for each in re.split(r"[;\n]", commands) if each.strip(" `\n-")]
    # One with a <placeholder>, or in prose, could never pass. It stays as a hint in the invariant.
    runnable = [
        each
        for each in checks
        if not re.search(r"<[\w -]+>", each) and not re.fullmatch(r"(?:[A-Za-z]+ ){4,}[A-Za-z]+\.?", each)
    ]
    hints = [each for each in checks if each not in runnable and "verify" not in carried]
    successor = next(iter(bead.targets("supersedes")), str(metadata.get("superseded_by") or ""))
    closed = bead.status in ("closed", "pinned")
    status = (
        SUPERSEDED
        if successor
        else RETIRED
        if CANONICAL not in bead.labels
        else RATIFIED
        if closed
        else DRAFT
    )
    hard = "mem-hard" in bead.labels or (
        "mem-soft" not in bead.labels
        and ("[HARD]" in bead.title or metadata.get("memory_strength") == "hard")
    )
    fields |= {
        "sentence": re.sub(r"^(?:\[[^\]]*\])+\s*", "", bead.title),
        "verify": tuple(runnable),
    } | carried
    return Rule(
        re.sub(r"[^\w.-]", "-", str(metadata.get("byheart_id") or bead.id)).strip(".-")[:80],
        domain=bead.domain() or "memory-workflow",
        hard=hard,
        invariant=invariant.strip() + (f"\nAlso check: {'; '.join(hints)}" if hints else ""),
        status=status,
        effective_date=_day(metadata.get("effective_date"))
        or (_day(bead.closed_at) if status != DRAFT else ""),
        owner=str(metadata.get("owner") or ""),
        supersedes=tuple(filter(None, map(str.strip, str(metadata.get("supersedes") or "").split(",")))),
        superseded_by=successor,
        bead=bead.id,
        **fields,
    )


def _day(value: object) -> str:
    with suppress(ValueError):
        return written_day(str(value))
    return ""


def title(prefix: str, sentence: str) -> str:
    whole = f"{prefix} {sentence}".encode()
    return (
        whole.decode()
        if len(whole) <= _TITLE_BYTES
        else whole[: _TITLE_BYTES - 3].decode("utf-8", "ignore") + "…"
    )


def as_bead(rule: Rule, bead_id: str, bead_ids: dict[str, str]) -> Bead:
    """What bd should hold of a rule. ``bead_ids`` are by rule id."""
    texts = {
        heading: getattr(rule, key) or (rule.sentence if key == "rule" else "")
        for heading, key in _HEADINGS.items()
    }
    bead = Bead(
        bead_id,
        title(
            f"[MEMORY][{rule.domain.removeprefix(PREFIX).upper()}][{rule.strength.upper()}]", rule.sentence
        ),
        "open" if rule.status == DRAFT else "closed",
        "decision",
        frozenset(("memory", _STATES[rule.status], f"mem-{rule.strength}", rule.domain)),
        {},
        frozenset(),
        "\n".join(f"{heading}: {text}" for heading, text in texts.items() if text),
        "\n".join(filter(None, (rule.invariant, rule.verify and f"{_CHECKS} {'; '.join(rule.verify)}"))),  # type: ignore[arg-type]
    )
    metadata = {
        "memory_version": MEMORY_VERSION,
        "memory_strength": rule.strength,
        "domain": rule.domain,
        "effective_date": rule.effective_date or None,
        "owner": rule.owner or None,
        "supersedes": ",".join(bead_ids.get(each, each) for each in rule.supersedes) or None,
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
