"""Who may use the library, and the record of what they did. Nothing is cached, so a revocation holds at once."""

import hashlib
import re
import secrets
import time
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from byheart.errors import ByheartError
from byheart.manifest.records import now
from byheart.privacy.redaction import redact_secrets
from byheart.sync.remotes import NAME
from byheart.team.database import Database, Session
from byheart.text.quoting import one_line

OPERATOR = "(operator)"  # in the audit log, whoever ran byheart member
AUDIT_DAYS = 180


class Member(NamedTuple):
    name: str
    level: str
    added: str = ""
    revoked: str = ""


class Entry(NamedTuple):
    time: str
    member: str
    action: str
    subject: str
    outcome: str


class Refusal(ByheartError):
    def __init__(self, status: int, message: str, retry_after: int = 0) -> None:
        super().__init__(message)
        self.status, self.retry_after = status, retry_after


def _hashed(token: str) -> str:
    """A token has 256 random bits, so a plain hash is enough."""
    return hashlib.sha256(token.encode("utf-8", "replace")).hexdigest()


def add(database: Database, name: str, level: str) -> str:
    """Returns the token. One who was revoked comes back with a new one, and keeps their manifests."""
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
        audit(db, OPERATOR, "member add", f"{name} at {level}")
    return token


def revoke(database: Database, name: str) -> None:
    with database.transaction(name[:100]) as db:
        query = "UPDATE byheart_member SET revoked = coalesce(nullif(revoked, ''), ?), requests = 0 WHERE name = ? RETURNING name"
        if not db.run(query, now(), name):
            raise ByheartError(f"There is no member {name[:40]}. See byheart member list.")
        audit(db, OPERATOR, "member revoke", name)


def listed(database: Database) -> list[Member]:
    with database.session() as db:
        return [
            Member(*row)
            for row in db.run("SELECT name, level, added, revoked FROM byheart_member ORDER BY name")
        ]


def admit(database: Database, token: str, most_per_minute: int) -> Member:
    """Count a request. Raises ``Refusal``."""
    minute, second = divmod(int(time.time()), 60)
    with database.session() as db:
        found = db.run(
            """UPDATE byheart_member SET requests = CASE WHEN minute >= ? THEN requests + 1 ELSE 1 END,
                   minute = CASE WHEN minute >= ? THEN minute ELSE ? END
               WHERE token_hash = ? RETURNING name, level, revoked, requests""",
            minute,
            minute,
            minute,
            _hashed(token),
        )
        name, level, revoked, requests = found[0] if found else ("", "", "", 0)
        # Once a minute, or whoever is refused could fill the log.
        if (revoked and requests == 1) or requests == most_per_minute + 1:
            audit(db, name, "request", "", "refused: " + ("revoked" if revoked else "over the rate limit"))
    if revoked or not name:
        raise Refusal(401, "this token is unknown or revoked; ask for a new one")
    if requests > most_per_minute:
        raise Refusal(
            429,
            f"a member may make {most_per_minute:,} requests a minute; wait {60 - second} seconds",
            60 - second,
        )
    return Member(name, level)


def audit(db: Session, member: str, action: str, subject: str, outcome: str = "ok") -> None:
    texts = (one_line(redact_secrets(each[:2000]))[:300] for each in (action, subject, outcome))
    db.run(
        "INSERT INTO byheart_audit (time, member, action, subject, outcome) VALUES (?, ?, ?, ?, ?)",
        now(),
        member,
        *texts,
    )


def log(database: Database, member: str, most: int) -> list[Entry]:
    """Newest first."""
    query = "SELECT time, member, action, subject, outcome FROM byheart_audit WHERE ? IN ('', member) ORDER BY id DESC LIMIT ?"
    with database.session() as db:
        return [Entry(*row) for row in db.run(query, member, most)]


def trim_log(database: Database) -> None:
    with database.session() as db:
        db.run(
            "DELETE FROM byheart_audit WHERE time < ?",
            f"{datetime.now(UTC) - timedelta(AUDIT_DAYS):%Y-%m-%d}",
        )
