"""How long closed cards are kept, and what becomes of open ones when a backup is restored."""

import json
from datetime import datetime

from tools.core.actions import proposals
from tools.core.actions.approvals import RUN_JOB, Approvals
from tools.core.caller import FROM_MAIL
from tools.core.feature import Feature, Retention
from tools.core.jobs import scheduler
from tools.core.jobs.scheduler import Job, JobKind
from tools.core.outbox import outbox
from tools.core.storage.db import Database, Tx
from tools.core.text.i18n import tr

# Its key is the list of the cards that the restore disarmed.
_RESTORED_JOB = "restored"


class CardUpkeep:
    def __init__(self, db: Database, approvals: Approvals) -> None:
        self._db = db
        self._approvals = approvals

    def feature(self) -> Feature:
        return Feature(
            jobs=[JobKind(_RESTORED_JOB, self._on_restored)],
            retention=[Retention(90, _prune_all_but_suggestions), Retention(730, _prune_all)],
            after_restore=_disarm,
        )

    async def _on_restored(self, job: Job) -> None:
        note = tr("That held at the time of the backup. It may have been done since, so look before you renew it.")
        async with self._db.write() as tx:
            if not await job.still_stands(tx):
                return
            await scheduler.drop(tx, job.kind, job.key)
            await outbox.send(tx, tr("I was restored from a backup, and know nothing of what happened after it."))
            for card in json.loads(job.key):
                await self._approvals.post(tx, card, note)


async def _disarm(tx: Tx) -> None:
    disarmed = await proposals.disarm(tx)
    await scheduler.drop_all(tx, RUN_JOB)
    await scheduler.put(tx, _RESTORED_JOB, json.dumps(disarmed), tx.now)


async def _prune_all_but_suggestions(tx: Tx, before: datetime) -> None:
    """A suggestion is known to be dismissed by its card, so those stay longer."""
    await proposals.prune(tx, before, sparing=await outbox.shown_items(tx), sparing_caller=FROM_MAIL)


async def _prune_all(tx: Tx, before: datetime) -> None:
    await proposals.prune(tx, before, sparing=await outbox.shown_items(tx))
