"""Taking rules that are kept as beads into our own files."""

import re
from typing import NamedTuple

from byheart.errors import ByheartError
from byheart.rules.beads.bead import Bead, as_rule
from byheart.rules.book import Entry
from byheart.rules.lifecycle import Editor, checked
from byheart.rules.rule import RATIFIED, SUPERSEDED


class Report(NamedTuple):
    added: list[Entry]
    known: list[str]  # the ids of those that were here already
    warnings: list[str]


def adopt(editor: Editor, beads: list[Bead], home: str, rule_ids: dict[str, str]) -> Report:
    """Ratified ones come into force. Their checks wait for the owner's approval. ``rule_ids`` are by bead id."""
    report = Report([], [], [])
    for bead in beads:
        if bead.is_anchor and bead.domain():
            name = re.sub(r"^\[[^\]]*\]\s*", "", bead.title)[:100]
            editor.anchor(bead.domain(), home, name)
    found = {bead.id: as_rule(bead) for bead in beads if bead.is_rule}
    rule_ids = rule_ids | {bead_id: rule.id for bead_id, rule in found.items()}
    for bead in beads:
        if bead.id not in found:
            continue
        rule = found[bead.id]
        for label in bead.domain_labels():
            if label != rule.domain:
                report.warnings.append(
                    f"{bead.id} has the drifted label {label}, which is read as {rule.domain}"
                )
        if not bead.domain():
            report.warnings.append(f"{bead.id} has no domain, and is put in {rule.domain}")
        if rule.id in editor.book.entries:
            report.known.append(rule.id)
            continue
        successor = found.get(rule.superseded_by)
        if rule.status == SUPERSEDED and successor and not successor.effective_date:
            report.warnings.append(f"{bead.id} is superseded by {rule.superseded_by}, which is only a draft")
        predecessors = list(rule.supersedes)
        predecessors += [other.bead for other in found.values() if other.superseded_by == bead.id]
        rule = rule._replace(
            superseded_by=rule_ids.get(rule.superseded_by, rule.superseded_by),
            supersedes=tuple(dict.fromkeys(rule_ids.get(old, old) for old in predecessors)),
        )
        try:
            report.added.append(editor.add(checked(rule), home, approved=False))
        except ByheartError as error:
            report.warnings.append(f"{bead.id} was skipped: {error}")
    if any(entry.rule.verify and entry.rule.status == RATIFIED for entry in report.added):
        report.warnings.append("their checks won't run until you approve them with byheart rules trust")
    return report
