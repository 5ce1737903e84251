"""A mail that came to several of the owner's mailboxes. Each has its copy, and one of them stands for all."""

from collections.abc import Collection

from tools.core.open_items import collector
from tools.core.storage.db import AMONG, Tx
from tools.mail.store import SEVERAL

# Anyone can copy a Message-ID, so all that the owner would read must be the same too.
_SAME = " AND ".join(
    [
        "ours.text = theirs.text",
        # A program that gives no Message-ID may send the same words every day.
        "(json_extract(ours.head, '$.message_id') IS NOT NULL OR abs(m.received_at - other.received_at) < 600)",
        *(
            f"json_extract(ours.head, '$.{part}') IS json_extract(theirs.head, '$.{part}')"
            for part in ("message_id", "subject", "attachments", "reply_to")
        ),
    ]
)
# +: find the other by its thread.
_PAIRS = f"""SELECT m.key, min(coalesce(other.copies, other.key)) AS copies, json_group_array(other.key) AS others
    FROM mail AS m CROSS JOIN mail AS other ON other.thread = m.thread AND other.account != m.account
        AND +other.sender = m.sender AND other.own = m.own
    CROSS JOIN mail_texts AS ours ON ours.key = m.key CROSS JOIN mail_texts AS theirs ON theirs.key = other.key
    WHERE m.key {AMONG} AND {_SAME} GROUP BY m.key"""
# What the owner was told, and what was done about it, holds for every copy.
_SHARED = (
    "may_notify",
    "notified_at",
    "digested",
    "dropped",
    "considered",
    "nudged",
    "snoozed_until",
    "kept",
    "asleep_until",
    "asleep_after",
)
_BEST = """SELECT key FROM mail WHERE copies = ?
    ORDER BY folder IS NULL OR folder = 'spam', doubt IS 'fail', folder != 'inbox', NOT authentic, verdict = 'skipped',
        NOT unread, copy_of IS NOT NULL, key
    LIMIT 1"""


async def find(tx: Tx, keys: Collection[int]) -> None:
    """Note which of this new mail another mailbox has too. It has joined its thread already."""
    if not keys or not await tx.value(f"SELECT {SEVERAL}"):
        return
    pairs = await tx.all(_PAIRS, keys)
    for key, copies, others in pairs:
        await tx.run(f"UPDATE mail SET copies = ? WHERE key {AMONG}", copies, others)
        await tx.run("UPDATE mail SET copies = ?1, copy_of = ?1 WHERE key = ?2", copies, key)
    await choose(tx, [row["key"] for row in pairs])


async def choose(tx: Tx, keys: Collection[int]) -> None:
    """Which copy stands for each of these: one in an inbox, verified and unread, and if possible the same as before."""
    if not keys:
        return
    groups = await tx.all(f"SELECT DISTINCT copies FROM mail WHERE key {AMONG} AND +copies", keys)
    shared = ", ".join(_SHARED)
    highest = ", ".join(f"max({column})" for column in _SHARED)
    for (copies,) in groups:
        best = await tx.value(_BEST, copies)
        ids = [mail_id for (mail_id,) in await tx.all("SELECT id FROM mail WHERE copies = ?", copies)]
        if await collector.told_ids(tx, ids):
            await collector.note_told(tx, ids)
        await tx.run(
            f"UPDATE mail SET copy_of = nullif(?1, key), ({shared}) = (SELECT {highest} FROM mail WHERE copies = ?2)"
            " WHERE copies = ?2",
            best,
            copies,
        )
