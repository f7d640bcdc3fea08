"""The record of what the members and the operator did."""

from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from byheart.manifest.records import now
from byheart.privacy.redaction import redact_secrets
from byheart.team.database import Database, Session
from byheart.text.quoting import one_line

OPERATOR = "(operator)"  # in place of a member, for whoever ran byheart member
_KEPT_DAYS = 180


class Entry(NamedTuple):
    time: str
    member: str
    action: str
    subject: str
    outcome: str


def record(db: Session, member: str, action: str, subject: str, outcome: str = "ok") -> None:
    """Add a line to the log. In a transaction, it commits together with what it tells of."""
    query = "INSERT INTO byheart_audit (time, member, action, subject, outcome) VALUES (?, ?, ?, ?, ?)"
    db.run(query, now(), member, _safe(action), _safe(subject), _safe(outcome))


def record_refusal(database: Database, member: str, action: str, subject: str, refusal: Exception) -> None:
    """Log a refusal in a session of its own, as the request's transaction has been rolled back."""
    with database.session() as db:
        record(db, member, action, subject, f"refused: {refusal}")


def _safe(text: str) -> str:
    return one_line(redact_secrets(text[:2000]))[:300]


def latest(database: Database, member: str, most: int) -> list[Entry]:
    """The newest entries first: those of ``member``, or with "" everyone's."""
    query = """SELECT time, member, action, subject, outcome FROM byheart_audit
               WHERE ? IN ('', member) ORDER BY id DESC LIMIT ?"""
    with database.session() as db:
        return [Entry(*row) for row in db.run(query, member, most)]


def trim(database: Database) -> None:
    """Delete the entries that are too old to keep."""
    first_kept = datetime.now(UTC) - timedelta(days=_KEPT_DAYS)
    with database.session() as db:
        db.run("DELETE FROM byheart_audit WHERE time < ?", first_kept.date().isoformat())
