"""Door tokens: made by the owner alone, on the command line or by a tap, and stored as digests."""

import hashlib
import json
import re
import secrets
import sqlite3
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime

from tools.core.actions.approvals import REVOKE_JOB
from tools.core.caller import DOOR_SCOPES, Caller, Origin
from tools.core.errors import invalid
from tools.core.jobs import scheduler
from tools.core.storage import audit
from tools.core.storage.db import Reader, Row, Tx, instant
from tools.core.text.i18n import tr

_PREFIX = "secretary_door_"


@dataclass(frozen=True)
class Grant:
    scopes: frozenset[str]
    # None stands for those that the first start will find.
    calendars: frozenset[str] | None
    note_prefix: str | None
    event_details: bool
    expires_at: datetime
    # Their addresses. None is as for calendars.
    mailboxes: frozenset[str] | None = frozenset()

    @property
    def is_unbound(self) -> bool:
        return self.calendars is None or self.mailboxes is None


@dataclass(frozen=True)
class DoorToken:
    id: int
    name: str
    caller_name: str
    grant: Grant
    cursor_key: bytes = field(repr=False)

    def caller(self, now: datetime) -> Caller:
        return Caller(
            Origin.DOOR,
            self.caller_name,
            now,
            scopes=self.grant.scopes,
            note_prefix=self.grant.note_prefix,
            calendars=self.grant.calendars or frozenset(),
            mailboxes=self.grant.mailboxes or frozenset(),
            event_details=self.grant.event_details,
        )


def parse_scopes(typed: str) -> frozenset[str]:
    """Empty if any of them is no scope. An area alone is read-only, if there is anything to read in it."""
    scopes = set()
    for word in re.findall(r"[^,\s]+", typed.lower()):
        word = re.sub(r"^notes\b", "documents", word)
        fitting = [each for each in (word, f"{word}:read", f"{word}:write") if each in DOOR_SCOPES]
        if not fitting:
            return frozenset()
        scopes.add(fitting[0])
    return frozenset(scopes)


def new_secret() -> str:
    """By its prefix, it is kept out of the log and away from the model."""
    return _PREFIX + secrets.token_urlsafe(32)


async def create(tx: Tx, name: str, grant: Grant) -> str:
    """Return the secret, which is kept nowhere."""
    if not re.fullmatch(r"\w(?:[\w. -]{0,38}\w)?", name):
        raise invalid(tr("A token's name has up to 40 letters and digits, with dots, dashes or spaces between them."))
    if await tx.one("SELECT 1 FROM door_tokens WHERE name = ? AND NOT revoked AND expires_at > ?", name, tx.now):
        raise invalid(tr("There is a token named {name} already. Revoke it first, or choose another name.", name=name))
    secret = new_secret()
    await tx.run(
        "INSERT INTO door_tokens"
        " (name, digest, cursor_key, scopes, calendars, mailboxes, note_prefix, event_details, expires_at)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        name,
        digest(secret),
        secrets.token_bytes(32),
        json.dumps(sorted(grant.scopes)),
        _stored(grant.calendars),
        _stored(grant.mailboxes),
        grant.note_prefix,
        grant.event_details,
        grant.expires_at,
    )
    await audit.record(tx, "owner", "token", "created", name)
    return secret


async def revoke(tx: Tx, name: str, actor: str = "owner") -> None:
    revoked = await tx.all("UPDATE door_tokens SET revoked = 1 WHERE name = ? AND NOT revoked RETURNING id", name)
    if not revoked:
        raise invalid(tr("There is no such token. “secretary token list” names them."))
    for (number,) in revoked:
        await scheduler.put(
            tx, REVOKE_JOB, await tx.value("SELECT caller FROM door_tokens WHERE id = ?", number), tx.now
        )
    await audit.record(tx, actor, "token", "revoked", name)


async def find(db: Reader, secret: str, now: datetime) -> DoorToken | None:
    """Read on every call, so that a revocation by another process holds at once."""
    sql = "SELECT * FROM door_tokens WHERE digest = ? AND NOT revoked AND expires_at > ?"
    row = await db.one(sql, digest(secret), now)
    return _token(row) if row else None


async def live(db: Reader, number: int, now: datetime) -> DoorToken | None:
    row = await db.one("SELECT * FROM door_tokens WHERE id = ? AND NOT revoked AND expires_at > ?", number, now)
    return _token(row) if row else None


async def listed(db: Reader) -> list[DoorToken]:
    return list(map(_token, await db.all("SELECT * FROM door_tokens WHERE NOT revoked ORDER BY id")))


async def is_revoked(db: Reader, caller: str, at: datetime) -> bool:
    """Whether the caller is a token that is revoked, or had expired by then."""
    sql = "SELECT 1 FROM door_tokens WHERE caller = ? AND (revoked OR expires_at <= ?)"
    return await db.one(sql, caller, at) is not None


async def end_cursors(tx: Tx) -> None:
    """After a restore, the numbers in cursors that were given out since will be used again, for other changes."""
    await tx.run("UPDATE door_tokens SET cursor_key = randomblob(32)")


def revoke_all_in(copy: sqlite3.Connection) -> None:
    """For a backup, which must not bring back a token that has been revoked since. It may be of any format."""
    if copy.execute("SELECT 1 FROM sqlite_master WHERE name = 'door_tokens'").fetchone():
        with copy:
            copy.execute("UPDATE door_tokens SET revoked = 1")


async def any_unbound(db: Reader) -> bool:
    return await db.one("SELECT 1 FROM door_tokens WHERE calendars IS NULL OR mailboxes IS NULL") is not None


async def bind(tx: Tx, calendars: Collection[str], mailboxes: Collection[str]) -> None:
    await tx.run("UPDATE door_tokens SET calendars = ? WHERE calendars IS NULL", _stored(calendars))
    await tx.run("UPDATE door_tokens SET mailboxes = ? WHERE mailboxes IS NULL", _stored(mailboxes))


def _stored(names: Collection[str] | None) -> str | None:
    return None if names is None else json.dumps(sorted(names))


def _loaded(stored: str | None) -> frozenset[str] | None:
    return None if stored is None else frozenset(json.loads(stored))


def digest(secret: str) -> str:
    """A secret is 256 random bits, so a fast hash is enough. What is offered as one may be any bytes."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _token(row: Row) -> DoorToken:
    grant = Grant(
        scopes=frozenset(json.loads(row["scopes"])),
        calendars=_loaded(row["calendars"]),
        note_prefix=row["note_prefix"],
        event_details=bool(row["event_details"]),
        expires_at=instant(row["expires_at"]),
        mailboxes=_loaded(row["mailboxes"]),
    )
    return DoorToken(row["id"], row["name"], row["caller"], grant, row["cursor_key"])
