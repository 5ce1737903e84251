"""Two automatic backups, a week apart, so that the advice for a damaged database is one command."""

import asyncio
import logging
import shlex
import shutil
import zipfile
from datetime import datetime, timedelta
from pathlib import Path

from bot.backup import backup
from bot.upkeep import IDENTITY
from bot.workspace import Workspace
from tools.core.errors import StartError
from tools.core.feature import Feature
from tools.core.jobs import scheduler
from tools.core.jobs.scheduler import Job, JobKind
from tools.core.open_items.item import ItemSource, Look, OpenItem, fault
from tools.core.outbox import outbox
from tools.core.privacy import provenance
from tools.core.storage import app_state
from tools.core.storage.db import Database
from tools.core.text.i18n import deferred, tr
from tools.core.time.times import DAY

log = logging.getLogger(__name__)

JOB = "backup"
KEPT = 2
EVERY = 7 * DAY
# Not at once, so that a start stays quick.
AFTER_START = timedelta(minutes=30)
# What must stay free beside the copy and its zip.
SPARE_BYTES = 200 * 10**6

_MADE = "backup.made"
_SKIPPED = "backup.skipped"


def found_in(workspace: Workspace) -> list[Path]:
    """Oldest first."""
    return sorted(workspace.backups.glob("weekly-*.zip"))


def restore_advice(workspace: Workspace) -> str:
    if backups := found_in(workspace):
        command = f"secretary restore --overwrite {shlex.quote(str(backups[-1].resolve()))}"
        return tr("To go back to my last weekly backup, stop me and run: {command}", command=command)
    return tr(
        "I have no backup of my own yet. Restore one of yours with “secretary restore --overwrite FILE”,"
        " or move {database} away to start afresh.",
        database=workspace.database,
    )


class WeeklyBackups:
    def __init__(self, db: Database, workspace: Workspace) -> None:
        self._db = db
        self._workspace = workspace
        self._one_at_a_time = asyncio.Lock()
        self.feature = Feature(
            jobs=[JobKind(JOB, self._on_due, polls=True), JobKind(provenance.ERASED, self._on_erased)],
            open_items=ItemSource("backups", deferred("my backups"), self._list),
            start=self._start,
        )

    async def _start(self) -> None:
        async with self._db.write() as tx:
            await scheduler.put(tx, JOB, "", tx.now + AFTER_START)
            is_new = await app_state.get(tx, IDENTITY) is None
            if is_new and found_in(self._workspace):
                notice = tr("⚠️ My database was gone, so I have started empty.")
                await outbox.send(tx, f"{notice} {restore_advice(self._workspace)}")

    async def _on_due(self, job: Job) -> None:
        made = await app_state.get(self._db.read, _MADE)
        if not made or abs(self._db.clock.now() - datetime.fromisoformat(made)) >= EVERY:
            await self._back_up(keeping=KEPT)
        async with self._db.write() as tx:
            await scheduler.put(tx, JOB, "", tx.now + DAY)

    async def _on_erased(self, job: Job) -> None:
        """The old ones go even if there is no room for a new one."""
        async with self._one_at_a_time:
            await self._remove_all_but(0)
        async with self._db.write() as tx:
            await app_state.put(tx, _MADE, "")
        await self._back_up(keeping=1)

    async def _back_up(self, *, keeping: int) -> None:
        async with self._one_at_a_time:
            skipped = ""
            try:
                await asyncio.to_thread(self._write, self._db.clock.now())
                await self._remove_all_but(keeping)
            except (StartError, OSError) as error:
                log.warning("No weekly backup: %s", error)
                skipped = tr("I skipped my weekly backup, and will try again tomorrow. {reason}", reason=error)

        async with self._db.write() as tx:
            if not skipped:
                await app_state.put(tx, _MADE, tx.now.isoformat())
            elif not await app_state.get(tx, _SKIPPED):
                await outbox.send(tx, f"⚠️ {skipped}")
            await app_state.put(tx, _SKIPPED, skipped)

    def _write(self, now: datetime) -> None:
        workspace = self._workspace
        needed = 2 * workspace.database.stat().st_size + SPARE_BYTES
        free = shutil.disk_usage(workspace.private).free
        if free < needed:
            sentence = tr(
                "It needs {needed:,} MB of free disk, and there are {free:,}.",
                needed=needed // 10**6,
                free=free // 10**6,
            )
            raise StartError(sentence)
        workspace.backups.mkdir(mode=0o700, exist_ok=True)
        for draft in workspace.backups.glob(".backup-*"):  # A crash leaves one.
            shutil.rmtree(draft)
        backup(workspace.root, workspace.backups / f"weekly-{now:%Y-%m-%d-%H%M%S}.zip", tokens=False)

    async def _remove_all_but(self, newest: int) -> None:
        """Those of an earlier database stay, since they may be all that is left of it."""
        identity = await app_state.get(self._db.read, IDENTITY) or ""
        ours = [file for file in found_in(self._workspace) if _is_of(file, identity)]
        for file in ours[: max(len(ours) - newest, 0)]:
            file.unlink()

    async def _list(self, look: Look) -> list[OpenItem]:
        skipped = await app_state.get(self._db.read, _SKIPPED)
        if not skipped:
            return []
        if look.for_model:
            # What is stored is in the owner's language.
            skipped = "The weekly backup was skipped. /status says why."
        return [fault(skipped, look.now)]


def _is_of(file: Path, identity: str) -> bool:
    """A file that is no zip any more is of no use to anyone."""
    try:
        with zipfile.ZipFile(file) as archive:
            return archive.comment == identity.encode()
    except zipfile.BadZipFile:
        return True
