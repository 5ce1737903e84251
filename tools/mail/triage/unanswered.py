"""Who owes whom an answer. The lists serve the owner alone, so unchecked mail counts, as the rules sorted it."""

from datetime import datetime

from tools.core.storage.db import Reader, Tx, optional_instant
from tools.mail import store
from tools.mail.store import Audience, Mail

# Mail apps keep a forward in its thread, but the sender has no answer by it.
_NO_FORWARD = """(
    SELECT lower(substr(subject, 1, instr(subject, ':'))) NOT IN ('fwd:', 'fw:', 'wg:', 'tr:', 'rv:', 'enc:')
    FROM (SELECT coalesce(json_extract(head, '$.subject'), '') AS subject FROM mail_texts WHERE key = later.key))"""
BY_OWNER = f"later.own AND NOT later.automatic AND {_NO_FORWARD}"
BY_OTHERS = "NOT later.own AND NOT later.automatic"


def later(condition: str, audience: Audience = Audience.OWNER) -> str:
    """SQL for whether the thread of the mail `m` has a later mail that meets `condition`."""
    # +later.key: look in the thread, and not through all later mail.
    in_thread = "later.thread = m.thread AND +later.key > m.key"
    return f"EXISTS (SELECT 1 FROM {audience} AS later WHERE {in_thread} AND {condition})"


# Of several mails in a thread that ask, the last stands for all.
_OPEN = f"key >= ? AND verdict IN ('open', 'unchecked') AND NOT dropped AND NOT {later('later.kind = m.kind')}"


async def owed(db: Reader, now: datetime) -> list[Mail]:
    """What the owner has yet to answer, oldest first. Archiving a mail settles it."""
    # +folder: go by the kind.
    condition = f"kind = 'needs_reply' AND +folder = 'inbox' AND NOT automatic AND {_OPEN} AND NOT {later(BY_OWNER)}"
    return await store.select(db, Audience.OWNER, f"{condition} ORDER BY key", store.key_at(now - store.WINDOW))


async def awaited(db: Reader, now: datetime) -> list[Mail]:
    """The owner's questions that nobody has answered, oldest first."""
    condition = f"kind = 'waiting' AND NOT automatic AND {_OPEN} AND NOT {later(BY_OTHERS)} ORDER BY key"
    mails = await store.select(db, Audience.OWNER, condition, store.key_at(now - store.WINDOW))
    return [mail for mail in mails if any(to.address != mail.head.sender.address for to in mail.head.to)]


async def with_deadline(db: Reader, now: datetime, first: str, beyond: str) -> list[Mail]:
    """Unanswered mail in the inbox that is due from the ISO date `first` on, and before `beyond`."""
    # +folder: go by the kind.
    condition = (
        "kind IN ('needs_reply', 'important') AND +folder = 'inbox' AND verdict IN ('open', 'unchecked') AND key >= ?"
        f" AND deadline >= ? AND deadline < ? AND NOT dropped AND NOT {later(BY_OWNER)} ORDER BY deadline, key"
    )
    return await store.select(db, Audience.OWNER, condition, store.key_at(now - store.WINDOW), first, beyond)


async def unnudged(db: Reader) -> dict[str, datetime | None]:
    """The checked questions that may get a nudge, with the end of any snooze."""
    sql = "SELECT id, snoozed_until FROM mail WHERE kind = 'waiting' AND verdict = 'open' AND NOT nudged"
    return {mail_id: optional_instant(until) for mail_id, until in await db.all(sql)}


async def note_nudged(tx: Tx, mail_id: str) -> None:
    await tx.run("UPDATE mail SET nudged = 1 WHERE id = ?", mail_id)


async def snooze(tx: Tx, mail_id: str, until: datetime) -> None:
    await tx.run("UPDATE mail SET nudged = 0, snoozed_until = ? WHERE id = ?", until, mail_id)


async def set_dropped(tx: Tx, mail_id: str, dropped: bool) -> None:
    await tx.run("UPDATE mail SET dropped = ? WHERE id = ?", dropped, mail_id)
