"""Who may use the library, and the record of what they did. Nothing is cached, so a revocation holds at once."""

import hashlib
import re
import secrets
import time
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from byheart.errors import ByheartError
from byheart.manifest.values import now
from byheart.privacy.redaction import redact_secrets
from byheart.sync.remotes import NAME
from byheart.team.database import Database, Session
from byheart.team.errors import HttpRefusal
from byheart.text.quoting import one_line

OPERATOR = "(operator)"  # in place of a member, for whoever ran byheart member
_KEPT_DAYS = 180

_BAD_TOKEN = "this token is unknown or revoked; ask for a new one"


class AuditEntry(NamedTuple):
    time: str
    member: str
    action: str
    subject: str
    outcome: str


def record_action(db: Session, member: str, action: str, subject: str, outcome: str = "ok") -> None:
    """Add a line to the log. In a transaction, it commits together with what it tells of."""
    query = "INSERT INTO byheart_audit (time, member, action, subject, outcome) VALUES (?, ?, ?, ?, ?)"
    db.run(query, now(), member, _safe(action), _safe(subject), _safe(outcome))


def record_refusal(database: Database, member: str, action: str, subject: str, refusal: Exception) -> None:
    """Log a refusal in a session of its own, as the request's transaction has been rolled back."""
    with database.session() as db:
        record_action(db, member, action, subject, f"refused: {refusal}")


def _safe(text: str) -> str:
    return one_line(redact_secrets(text[:2000]))[:300]


def latest_actions(database: Database, member: str, most: int) -> list[AuditEntry]:
    """The newest entries first: those of ``member``, or with "" everyone's."""
    query = """SELECT time, member, action, subject, outcome FROM byheart_audit
               WHERE ? IN ('', member) ORDER BY id DESC LIMIT ?"""
    with database.session() as db:
        return [AuditEntry(*row) for row in db.run(query, member, most)]


def trim_audit_log(database: Database) -> None:
    """Delete the entries that are too old to keep."""
    first_kept = datetime.now(UTC) - timedelta(days=_KEPT_DAYS)
    with database.session() as db:
        db.run("DELETE FROM byheart_audit WHERE time < ?", first_kept.date().isoformat())


class Member(NamedTuple):
    name: str
    level: str
    added: str = ""
    revoked: str = ""  # when; empty if the member is active


def add(database: Database, name: str, level: str) -> str:
    """Add a member, and return their token. One who was revoked gets a new one, and keeps their manifests."""
    if not re.fullmatch(NAME, name):
        raise ByheartError("A member's name is up to 40 of a-z, 0-9, - and _, such as dana.")
    token = f"byheart_{secrets.token_urlsafe(32)}"
    with database.transaction(name) as db:
        if db.run("SELECT 1 FROM byheart_member WHERE name = ? AND revoked = ''", name):
            raise ByheartError(
                f"{name} is a member already. For a new token, revoke them and add them again."
            )
        db.run("DELETE FROM byheart_member WHERE name = ?", name)
        db.run("INSERT INTO byheart_member VALUES (?, ?, ?, ?, '', 0, 0)", name, _hashed(token), level, now())
        record_action(db, OPERATOR, "member add", f"{name} at {level}")
    return token


def revoke(database: Database, name: str) -> None:
    """End a member's token. Raises ``ByheartError`` if there is no such member."""
    query = """UPDATE byheart_member SET revoked = coalesce(nullif(revoked, ''), ?), requests = 0
               WHERE name = ? RETURNING name"""
    with database.transaction(name[:100]) as db:
        if not db.run(query, now(), name):
            raise ByheartError(f"There is no member {name[:40]}. See byheart member list.")
        record_action(db, OPERATOR, "member revoke", name)


def listed(database: Database) -> list[Member]:
    """All members by name, revoked ones too."""
    with database.session() as db:
        rows = db.run("SELECT name, level, added, revoked FROM byheart_member ORDER BY name")
    return [Member(*row) for row in rows]


def admit(database: Database, token: str, most_per_minute: int) -> Member:
    """Count a request, and return the member whose token it has. Raises ``HttpRefusal``."""
    minute, second = divmod(int(time.time()), 60)
    query = """UPDATE byheart_member SET requests = CASE WHEN minute >= ? THEN requests + 1 ELSE 1 END,
                   minute = CASE WHEN minute >= ? THEN minute ELSE ? END
               WHERE token_hash = ? RETURNING name, level, revoked, requests"""
    with database.session() as db:
        found = db.run(query, minute, minute, minute, _hashed(token))
        if not found:
            raise HttpRefusal(401, _BAD_TOKEN)
        name, level, revoked, requests = found[0]
        # A refusal isn't logged every time, or whoever is refused could fill the log.
        is_first_over_limit = requests == most_per_minute + 1
        if revoked and (requests == 1 or is_first_over_limit):
            record_action(db, name, "request", "", "refused: revoked")
        elif is_first_over_limit:
            record_action(db, name, "request", "", "refused: over the rate limit")
    if revoked:
        raise HttpRefusal(401, _BAD_TOKEN)
    if requests > most_per_minute:
        wait = 60 - second
        raise HttpRefusal(
            429, f"a member may make {most_per_minute:,} requests a minute; wait {wait} seconds", wait
        )
    return Member(name, level)


def _hashed(token: str) -> str:
    """A token has 256 random bits, so a plain hash is enough."""
    return hashlib.sha256(token.encode("utf-8", "replace")).hexdigest()
