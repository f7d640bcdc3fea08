"""Rules from elsewhere: beads, and the instruction files that agents read."""

import json
import os
import re
from collections.abc import Iterator

from byheart.errors import ByheartError
from byheart.files import UnreadableFile, read_text
from byheart.rules import domains
from byheart.rules.beads.adopting import Report, adopt
from byheart.rules.beads.bead import Bead
from byheart.rules.lifecycle import Editor, checked, new_id, same_words
from byheart.rules.rule import MAX_SENTENCE, Rule
from byheart.text import front_matter, gist, markdown, prose

_MAX_BYTES = 256 * 1024 * 1024
_HARD = r"(?i)\b(?:never|always|must|do not|don['’]t|forbidden|required)\b"
_FORBIDDING = r"(?i)\b(?:never|not|don['’]?ts?|avoid|forbidden|prohibited|banned|disallowed|anti-?patterns?|no-?nos)\b|[❌🚫]"
_BOTH = r"(?i)\bdo['’]?s? (?:and|&|/|vs\.?) ?do"
_EMPHASIS = r"(?i)^\W*(?:important|note|critical|warning|remember|rule|tip)\s*[:!—-]+\s*"
_SOFT = r"""(?ix)\b(?:should|prefer|avoid|instead\ of)\b
    | ^(?:use|run|keep|write|add|make|follow|ensure|check|put|name|commit|include|update|document|test|ask|only|no|place|return|handle)\ """


def import_file(editor: Editor, path: str, home: str) -> Report:
    try:
        text = read_text(path, _MAX_BYTES)
    except UnreadableFile as error:
        raise ByheartError(f"Can't read {path}: {error}.") from error
    if not (path.lower().endswith((".jsonl", ".json", ".ndjson")) or text.lstrip().startswith("{")):
        return _drafts(editor, text[: 1 << 20], os.path.basename(path), home)
    beads, warnings = _beads(text)
    if not beads:
        cause = f": {warnings[0]}" if warnings else ""
        raise ByheartError(f"{path} has no issues of bd in it{cause}. bd export writes them.")
    report = adopt(editor, beads, home, {})
    return report._replace(warnings=warnings + report.warnings)


def _beads(text: str) -> tuple[list[Bead], list[str]]:
    rows: list[object] = []
    warnings = []
    try:
        whole = json.loads(text, strict=False)
        whole = whole.get("data", whole) if isinstance(whole, dict) else whole
        rows = whole if isinstance(whole, list) else [whole]
    except (ValueError, RecursionError):
        for number, line in enumerate(text.split("\n"), 1):
            try:
                if line.strip():
                    rows.append(json.loads(line.rstrip(", "), strict=False))
            except (ValueError, RecursionError):
                warnings.append(f"line {number} was skipped, as it is not JSON")
    # A later row of an id is its later state. "bd remember" rows have no id.
    beads = {
        row["id"]: Bead.of(row) for row in rows if isinstance(row, dict) and isinstance(row.get("id"), str)
    }
    return list(beads.values()), warnings


def _drafts(editor: Editor, text: str, source: str, home: str) -> Report:
    """From the sentences that tell an agent what to do."""
    document = front_matter.split(text)
    paths = _globs_of(document)
    report = Report([], [], [])
    rule_ids = {same_words(entry.rule.sentence): entry.rule.id for entry in editor.book.entries.values()}
    for heading, sentence in _orders(document.body):
        if len(sentence.split()) < 2 or len(sentence) > MAX_SENTENCE or sentence.endswith((":", "?")):
            continue
        domain = likeliest_domain(editor, f"{heading} {sentence}")
        hard = bool(re.search(_HARD, sentence))
        rule = checked(Rule(new_id(), sentence, domain, hard, paths=paths, rationale=f"From {source}."))
        words = same_words(rule.sentence)
        if words in rule_ids:
            report.known.append(rule_ids[words])
        else:
            rule_ids[words] = rule.id
            report.added.append(editor.add(rule, home))
    return report


def _globs_of(document: front_matter.Document) -> tuple[str, ...]:
    """The files that a Cursor rule is for. None if it is for all."""
    if any(line.written.lower().startswith("true") for line in document.field("alwaysapply")):
        return ()
    written = " ".join(line.written for line in document.field("globs"))
    # Cursor separates them with commas, with or without brackets and quotes.
    return tuple(re.findall(r"""(?:[^\s,"'\[\]{-]|\{[^}]*\})(?:[^\s,"'\[\]{]|\{[^}]*\})*""", written))


def _orders(body: str) -> Iterator[tuple[str, str]]:
    """Each with its heading. An item of a list of things not to do gets its "not" from the list's lead."""
    heading = lead = ""
    for block in markdown.blocks(body):
        if block.kind == "heading":
            heading = lead = block.text
            continue
        sentences = [block.text] if block.kind == "item" else prose.sentences(block.text)
        forbids = block.kind == "item" and not re.search(_BOTH, lead) and re.search(_FORBIDDING, lead)
        if block.text.endswith(":") or (len(block.text.split()) < 3 and re.search(_FORBIDDING, block.text)):
            lead = sentences[-1]
            sentences = sentences[:-1]
        negation = "Avoid" if "avoid" in lead.lower() else "Never"
        for written in sentences:
            sentence = re.sub(_EMPHASIS, "", written)
            if forbids and not re.search(_FORBIDDING, sentence):
                yield heading, f"{negation}: {sentence}"
            elif re.search(_HARD, sentence) or re.search(_SOFT, sentence):
                yield heading, sentence


def likeliest_domain(editor: Editor, text: str) -> str:
    """The domain whose name and keywords share most terms with ``text``."""
    terms = set(map(gist.term, gist.words(text)))
    scores = {}
    for key, domain in editor.book.domains.items():
        own_words = list(domain.keywords) + gist.words(domain.name)
        scores[key] = len(terms.intersection(map(gist.term, own_words)))
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] else f"{domains.PREFIX}workflow"
