"""Keeping the database fit for years: running each feature's retention, and its disarming after a restore."""

import secrets
from datetime import timedelta

from tools.core.feature import Feature, Retention
from tools.core.jobs import scheduler
from tools.core.jobs.scheduler import Job, JobKind
from tools.core.privacy import provenance
from tools.core.registry import Registry
from tools.core.storage import app_state, audit
from tools.core.storage.db import Database, Tx
from tools.core.time.times import DAY

_PRUNE_JOB = "prune"
# In the app state: what tells one workspace's backups from another's, and that the database has just been restored.
IDENTITY = "identity"
_RESTORED = "restored"


async def note_restore(tx: Tx) -> None:
    """The next start disarms all that the backup left unfinished, before anything can run."""
    await app_state.put(tx, _RESTORED, "yes")
    await audit.record(tx, "owner", "restore", "done")


class Upkeep:
    def __init__(self, db: Database, registry: Registry) -> None:
        self._db = db
        self._registry = registry
        self.feature = Feature(
            jobs=[JobKind(_PRUNE_JOB, self._prune)],
            retention=[Retention(730, audit.prune), Retention(730, provenance.prune)],
            start=self._start,
        )

    async def finish_restore(self) -> None:
        if not await app_state.get(self._db.read, _RESTORED):
            return
        async with self._db.write() as tx:
            for feature in self._registry.features:
                if feature.after_restore:
                    await feature.after_restore(tx)
            await app_state.put(tx, _RESTORED, "")

    async def _start(self) -> None:
        async with self._db.write() as tx:
            if await app_state.get(tx, IDENTITY) is None:
                await app_state.put(tx, IDENTITY, secrets.token_hex(8))
            # Not at once, so that a clock which is wrong at boot erases nothing.
            await scheduler.put(tx, _PRUNE_JOB, "", tx.now + timedelta(hours=1))

    async def _prune(self, job: Job) -> None:
        for feature in self._registry.features:
            for rule in feature.retention:
                async with self._db.write() as tx:
                    await rule.erase(tx, tx.now - rule.days * DAY)
        async with self._db.write() as tx:
            await scheduler.put(tx, _PRUNE_JOB, "", tx.now + DAY)
