"""Keeping the database fit for years: what is erased when, and what a restored one must not do by itself."""

import json

from tools.core.actions.approvals import RUN_JOB, Approvals
from tools.core.feature import Feature, Request
from tools.core.jobs import scheduler
from tools.core.jobs.scheduler import Job, JobKind
from tools.core.outbox import outbox
from tools.core.outbox.message import Message
from tools.core.storage import audit
from tools.core.storage.db import Database, Tx
from tools.core.time.times import DAY
from tools.google.sign_in import ERASE

_PRUNE, _RESTORED = "prune", "restored"
# The mark that tells one workspace's backups from another's.
IDENTITY = "identity"
_MAYBE_DONE = "That held at the time of the backup. It may have been done since, so look before you renew it."

_OVER = "SELECT id FROM conversations WHERE last_at <= ?1 AND id NOT IN (SELECT conversation FROM turns WHERE open)"
_UNSETTLED = "state IN ('pending', 'approved', 'running') OR (state = 'unknown' AND message IS NOT NULL)"
# A message's buttons need what it shows.
_UNSHOWN = "id NOT IN (SELECT value FROM outbox, json_each(items))"
_CLOSED = f"created_at <= ?1 AND NOT ({_UNSETTLED}) AND {_UNSHOWN}"
_CONVERSATIONS = (
    f"DELETE FROM history_index WHERE rowid IN (SELECT id FROM turns WHERE conversation IN ({_OVER}))",
    f"DELETE FROM history WHERE conversation IN ({_OVER})",
    f"DELETE FROM turns WHERE conversation IN ({_OVER})",
    f"DELETE FROM conversations WHERE id IN ({_OVER})",
)
# After how many days, and what is erased then. Mail's copy and idempotency keys have their own rules.
_RETENTION = {
    # What was said stays searchable. What the tools returned, and the prompt, go.
    30: (
        f"UPDATE history SET body = '' WHERE conversation IN ({_OVER} AND prompt != '')",
        f"UPDATE conversations SET prompt = '' WHERE id IN ({_OVER} AND prompt != '')",
    ),
    90: (
        "DELETE FROM inbox WHERE received_at <= ?1 AND state != 'waiting'",
        "DELETE FROM outbox WHERE at <= ?1 AND state != 'waiting' AND coalesce(target, id) NOT IN"
        f" (SELECT message FROM proposals WHERE message IS NOT NULL AND ({_UNSETTLED}))",
        # A suggestion is known to be dismissed by its card, so those stay longer.
        f"DELETE FROM proposals WHERE {_CLOSED} AND caller != 'mail'",
        "DELETE FROM links WHERE at <= ?1",
    ),
    730: (
        *_CONVERSATIONS,
        f"DELETE FROM proposals WHERE {_CLOSED}",
        *(f"DELETE FROM {table} WHERE at <= ?1" for table in ("sources", "audit", "spend")),
    ),
}


async def disarm(tx: Tx) -> None:
    """Whatever was unfinished at the time of a backup may have been done or cancelled since."""
    # Under their old keys, these are looked up before any new try.
    started = "state = 'running' OR (state = 'approved' AND run_at <= ?)"
    await tx.run(
        "UPDATE steps SET state = 'unknown' WHERE state IN ('waiting', 'running', 'again')"
        f" AND proposal IN (SELECT id FROM proposals WHERE {started})",
        tx.now,
    )
    cards = await tx.all(f"UPDATE proposals SET state = 'unknown' WHERE {started} RETURNING id", tx.now)
    cards += await tx.all("UPDATE proposals SET state = 'expired' WHERE state IN ('pending', 'approved') RETURNING id")
    await tx.run("DELETE FROM jobs WHERE kind = ?", RUN_JOB)
    await tx.run("UPDATE inbox SET state = 'done' WHERE state = 'waiting' AND kind = 'tap'")
    # The numbers in cursors that were given out since will be used again, for other changes.
    await tx.run("UPDATE door_tokens SET cursor_key = randomblob(32)")
    await audit.record(tx, "owner", "restore", "done")
    await scheduler.put(tx, _RESTORED, json.dumps([card for (card,) in cards]), tx.now)


class Upkeep:
    def __init__(self, db: Database, approvals: Approvals) -> None:
        self._db = db
        self._approvals = approvals
        self.feature = Feature(
            actions={ERASE: self._on_erase},
            jobs=[JobKind(_PRUNE, self._prune), JobKind(_RESTORED, self._on_restored)],
            start=self._start,
        )

    async def _start(self) -> None:
        async with self._db.write() as tx:
            await tx.run("INSERT OR IGNORE INTO marks VALUES (?, hex(randomblob(8)))", IDENTITY)
            # Not at once, so that a clock which is wrong at boot erases nothing.
            await scheduler.put(tx, _PRUNE, "", tx.now + DAY / 24)

    async def _prune(self, job: Job) -> None:
        for days, statements in _RETENTION.items():
            async with self._db.write() as tx:
                for statement in statements:
                    await tx.run(statement, tx.now - days * DAY)
        async with self._db.write() as tx:
            await tx.run(f"DELETE FROM reminders WHERE status IN ('done', 'cancelled') AND {_UNSHOWN}")
            await scheduler.put(tx, _PRUNE, "", tx.now + DAY)

    async def _on_erase(self, request: Request) -> None:
        async with request.write() as tx:
            for statement in _CONVERSATIONS:
                await tx.run(statement, tx.now)
            # Until its segments are merged, an index keeps the words of deleted rows.
            await tx.run("INSERT INTO history_index (history_index) VALUES ('optimize')")
            await tx.run("UPDATE outbox SET body = NULL, private = 1 WHERE state = 'sent' AND source IS NOT NULL")
            await audit.record(tx, "owner", "history", "erased")
            await outbox.send(tx, Message("Past conversations are erased. Notes and reminders stay.", receipt=True))

    async def _on_restored(self, job: Job) -> None:
        async with self._db.write() as tx:
            if await job.still_stands(tx):
                await scheduler.drop(tx, job.kind, job.key)
                await outbox.send(tx, "I was restored from a backup, and know nothing of what happened after it.")
                for card in json.loads(job.key):
                    await self._approvals.post(tx, card, _MAYBE_DONE)
