"""Grants: door tokens that were given by OAuth, and the short-lived secrets that stand for them."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import count

from bot.door import tokens
from bot.door.tokens import DoorToken, Grant
from tools.core.outbox import outbox
from tools.core.storage.db import Reader, Tx, instant
from tools.core.text.i18n import tr

ACCESS_LASTS = timedelta(hours=1)
# For this long a replaced refresh token still works, since the answer with its successor may have been lost.
GRACE = timedelta(minutes=1)


@dataclass(frozen=True)
class Issued:
    scopes: frozenset[str]
    lasts: timedelta
    access_token: str = field(repr=False)
    refresh_token: str = field(repr=False)


@dataclass(frozen=True)
class Secret:
    """An access or refresh token of a live grant. It may itself have ended."""

    token: DoorToken
    kind: str
    client: str
    resource: str
    ends_at: datetime | None

    def has_ended(self, now: datetime) -> bool:
        return self.ends_at is not None and self.ends_at <= now


async def create(tx: Tx, service: str, grant: Grant, client: str, resource: str) -> DoorToken:
    """It is named after the service, with a number if a live token has that name."""
    taken = {token.name for token in await tokens.listed(tx) if token.grant.expires_at > tx.now}
    name = service
    numbers = count(2)
    while name in taken:
        name = f"{service} {next(numbers)}"
    token = await tokens.find(tx, await tokens.create(tx, name, grant), tx.now)
    assert token is not None
    await tx.run("INSERT INTO oauth_grants VALUES (?, ?, ?)", token.id, client, resource)
    return token


async def issue(tx: Tx, token: DoorToken) -> Issued:
    lasts = min(ACCESS_LASTS, token.grant.expires_at - tx.now)
    issued = Issued(token.grant.scopes, lasts, tokens.new_secret(), tokens.new_secret())
    sql = "INSERT INTO oauth_secrets VALUES (?, ?, ?, ?)"
    await tx.run(sql, tokens.digest(issued.access_token), token.id, "access", tx.now + lasts)
    await tx.run(sql, tokens.digest(issued.refresh_token), token.id, "refresh", None)
    return issued


async def rotate(tx: Tx, refresh: Secret) -> Issued:
    """A repeat within the grace ends nothing, because the client may keep either answer."""
    if refresh.ends_at is None:
        sql = "UPDATE oauth_secrets SET ends_at = ? WHERE token = ? AND ends_at IS NULL"
        await tx.run(sql, tx.now + GRACE, refresh.token.id)
    return await issue(tx, refresh.token)


async def find(db: Reader, secret: str, now: datetime) -> Secret | None:
    sql = "SELECT * FROM oauth_secrets JOIN oauth_grants USING (token) WHERE digest = ?"
    row = await db.one(sql, tokens.digest(secret))
    if row is None:
        return None
    token = await tokens.live(db, row["token"], now)
    if token is None:
        return None
    ends_at = None if row["ends_at"] is None else instant(row["ends_at"])
    return Secret(token, row["kind"], row["client"], row["resource"], ends_at)


async def by_access_token(db: Reader, secret: str, resource: str, now: datetime) -> DoorToken | None:
    found = await find(db, secret, now)
    if found and found.kind == "access" and found.resource == resource and not found.has_ended(now):
        return found.token
    return None


async def is_grant(db: Reader, token: DoorToken) -> bool:
    return await db.one("SELECT 1 FROM oauth_grants WHERE token = ?", token.id) is not None


async def listed(db: Reader, now: datetime) -> list[DoorToken]:
    numbers = {number for (number,) in await db.all("SELECT token FROM oauth_grants")}
    return [token for token in await tokens.listed(db) if token.id in numbers and token.grant.expires_at > now]


async def end(tx: Tx, token: DoorToken, why: str) -> None:
    """Revoke one that the owner did not ask to, and tell them."""
    await tokens.revoke(tx, token.name, actor="secretary")
    await outbox.send(tx, why)


async def end_as_copied(tx: Tx, token: DoorToken) -> None:
    why = tr(
        "I disconnected {name}: a key that it had used up came again, so someone may have a copy."
        " /connect_agent connects it anew.",
        name=token.name,
    )
    await end(tx, token, why)


async def end_all(tx: Tx) -> None:
    """A restore would bring back refresh tokens that have been replaced since, and forget their successors."""
    for token in await listed(tx, tx.now):
        await end(tx, token, tr("The restore disconnected {name}. /connect_agent connects it anew.", name=token.name))
    await tx.run("DELETE FROM oauth_secrets")


async def erase(tx: Tx, before: datetime) -> None:
    await tx.run(
        "DELETE FROM oauth_secrets WHERE ends_at < ?1"
        " OR token IN (SELECT id FROM door_tokens WHERE revoked OR expires_at < ?1)",
        before,
    )
    await tx.run(
        "DELETE FROM oauth_clients WHERE created_at < ? AND id NOT IN (SELECT client FROM oauth_grants)", before
    )
