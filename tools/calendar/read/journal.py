"""What has changed in a listing, found by comparing it with how it was last given out.

Occurrences are worked out and not stored, and they also change with roles, access levels and settings, so no log of
writes could tell. Every state that a client is given is recorded first, which lets it catch up from any position.
"""

from collections.abc import Mapping
from datetime import timedelta
from typing import NamedTuple

from tools.core import cursors
from tools.core.ids import fingerprint
from tools.core.storage.db import Tx

KEPT = timedelta(days=30)
# So that a client which polls and finds nothing new causes no write.
USE_NOTED_EVERY = timedelta(hours=1)
MOST_A_CALLER = 20


class FeedPosition(NamedTuple):
    journal: int
    seq: int


async def start(tx: Tx, caller: str, query: object) -> int:
    """The journal of this listing. To make room, those that nobody follows go first."""
    await tx.run("DELETE FROM calendar_journals WHERE used_at < ?", tx.now - KEPT)
    journal: int = await tx.value(
        "INSERT INTO calendar_journals (caller, query, used_at) VALUES (?1, ?2, ?3)"
        " ON CONFLICT DO UPDATE SET used_at = ?3 RETURNING id",
        caller,
        fingerprint(query),
        tx.now,
    )
    await tx.run(
        "DELETE FROM calendar_journals WHERE id IN (SELECT id FROM calendar_journals WHERE caller = ?"
        " ORDER BY id = ? DESC, followed DESC, used_at DESC, id DESC LIMIT -1 OFFSET ?)",
        caller,
        journal,
        MOST_A_CALLER,
    )
    return journal


async def record(tx: Tx, journal: int, digests: Mapping[str, str]) -> FeedPosition:
    """Take in the listing as it is now, as a digest for each item's id."""
    if not await tx.one("SELECT 1 FROM calendar_journals WHERE id = ?", journal):
        raise cursors.expired()
    sql = "UPDATE calendar_journals SET used_at = ? WHERE id = ? AND used_at < ?"
    await tx.run(sql, tx.now, journal, tx.now - USE_NOTED_EVERY)
    rows = await tx.all("SELECT item, digest, seq FROM calendar_journal_entries WHERE journal = ?", journal)
    was = {item: digest for item, digest, _ in rows}
    last = max((row["seq"] for row in rows), default=0)
    changed = [item for item in {**was, **digests} if was.get(item) != digests.get(item)]
    await tx.run_many(
        "INSERT OR REPLACE INTO calendar_journal_entries VALUES (?, ?, ?, ?)",
        [(journal, item, digests.get(item), seq) for seq, item in enumerate(changed, last + 1)],
    )
    return FeedPosition(journal, last + len(changed))


async def follow(tx: Tx, position: FeedPosition, limit: int) -> list[tuple[FeedPosition, str]]:
    """The ids of what has changed since, in order and each once."""
    await tx.run("UPDATE calendar_journals SET followed = 1 WHERE id = ?", position.journal)
    sql = "SELECT seq, item FROM calendar_journal_entries WHERE journal = ? AND seq > ? ORDER BY seq LIMIT ?"
    return [(FeedPosition(position.journal, seq), item) for seq, item in await tx.all(sql, *position, limit)]
