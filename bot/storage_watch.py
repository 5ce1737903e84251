"""Telling the owner of a damaged database or a full disk. The outbox cannot be written then, so this goes past it."""

import asyncio
import logging
import os
import shutil
import sqlite3
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import datetime, timedelta

import aiosqlite

from bot.chat.channel import Channel
from bot.weekly_backups import restore_advice
from bot.workspace import Workspace
from tools.core.errors import Failure
from tools.core.feature import Feature
from tools.core.open_items.item import ItemSource, Look, OpenItem, fault
from tools.core.outbox.message import join
from tools.core.storage.db import Database, instant
from tools.core.storage.faults import StorageFault, is_emptied
from tools.core.text.i18n import deferred, english, joined, tr

log = logging.getLogger(__name__)

# A service manager restarts a program that cannot start, again and again.
TOLD_EVERY = timedelta(hours=12)
BETWEEN_LOOKS = timedelta(minutes=1)
LEAST_FREE = 20 * 10**6


def advice(fault: StorageFault, workspace: Workspace) -> str:
    if fault == StorageFault.DAMAGED:
        return restore_advice(workspace)
    return tr("Make room for {folder}.", folder=workspace.root)


def sentence(fault: StorageFault, workspace: Workspace) -> str:
    what = tr("I cannot write to my disk, which may be full, so reminders and answers wait.")
    if fault == StorageFault.DAMAGED:
        what = tr("My database is damaged, so reminders and cards may be missed.")
    return joined(" ", [what, advice(fault, workspace)])


async def tell_once(
    send: Callable[[str], Awaitable[object]], fault: StorageFault, workspace: Workspace, now: datetime
) -> bool:
    """False if the chat is out of reach. The time is kept as that of an empty file, which takes no room."""
    told = workspace.private / f"told-{fault.name.lower()}"
    with suppress(OSError):
        if abs(now - instant(told.stat().st_mtime)) < TOLD_EVERY:
            return True
    try:
        await send(f"⚠️ {sentence(fault, workspace)}")
    except Failure as failure:
        log.warning("The owner could not be told: %s", failure)
        return False
    with suppress(OSError):
        told.touch(mode=0o600)
        os.utime(told, (now.timestamp(), now.timestamp()))
    return True


class StorageWatch:
    def __init__(self, db: Database, workspace: Workspace, channel: Channel) -> None:
        self._db = db
        self._workspace = workspace
        self._channel = channel
        self._checked = asyncio.Event()
        self._told: dict[StorageFault, datetime] = {}
        self.feature = Feature(
            open_items=ItemSource("storage", deferred("my database"), self._list), listen=self._watch
        )

    async def _watch(self) -> None:
        faults = self._db.faults
        checking = asyncio.create_task(self._check())
        try:
            while True:
                faults.changed.clear()
                all_told = all([await self._tell(fault) for fault in list(faults.seen)])
                if not all_told:
                    await self._db.clock.wait(asyncio.Event(), self._db.clock.now() + BETWEEN_LOOKS)
                    continue
                # Unlike damage it may pass, and the next write that fails notes it again.
                faults.seen.discard(StorageFault.UNWRITABLE)
                await faults.changed.wait()
        finally:
            checking.cancel()
            await asyncio.wait([checking])

    async def _tell(self, fault: StorageFault) -> bool:
        now = self._db.clock.now()
        if fault in self._told and abs(now - self._told[fault]) < TOLD_EVERY:
            return True
        log.error("%s", english(sentence(fault, self._workspace)))
        if not await tell_once(self._send, fault, self._workspace, now):
            return False
        self._told[fault] = now
        return True

    async def _send(self, text: str) -> None:
        await self._channel.send(join(text), (), silent=False)

    async def _check(self) -> None:
        """Read every page once, beside the running program, so that damage is found before it is needed."""
        try:
            async with aiosqlite.connect(f"{self._workspace.database.resolve().as_uri()}?mode=ro", uri=True) as db:
                try:
                    with suppress(sqlite3.DatabaseError), self._db.faults.watching():
                        [[verdict]] = await db.execute_fetchall("PRAGMA quick_check(1)")
                        if verdict != "ok":
                            self._db.faults.note(StorageFault.DAMAGED)
                finally:
                    await db.interrupt()
        finally:
            self._checked.set()

    async def _list(self, look: Look) -> list[OpenItem]:
        await self._checked.wait()
        workspace = self._workspace
        # SQLite goes on with a file that is deleted or emptied under it, for as long as its cache lasts.
        if not workspace.database.exists() or is_emptied(workspace.database):
            self._db.faults.note(StorageFault.DAMAGED)

        items = []
        if StorageFault.DAMAGED in self._db.faults.seen:
            items.append(fault(sentence(StorageFault.DAMAGED, workspace), look.now))
        if shutil.disk_usage(workspace.private).free < LEAST_FREE:
            items.append(fault(tr("My disk is nearly full. Make room for {folder}.", folder=workspace.root), look.now))
        return items
