"""Carrying out one approved calendar write, and finding one whose answer was lost."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import suppress
from zoneinfo import ZoneInfo

from tools.calendar import cards, planning, preferences
from tools.calendar.agenda import family
from tools.calendar.changes import Operation, Write
from tools.calendar.events import Event, GuestMail
from tools.calendar.expansion import Occurrence, event_id
from tools.calendar.preferences import Access
from tools.calendar.provider import Provider, Target, conflict, gone
from tools.calendar.sync import Sync
from tools.core.db import Database
from tools.core.errors import Code, Failure
from tools.core.message import lines
from tools.core.tool import Attempt, Outcome, Planned

# The write is done by then, so its receipt does not wait longer for the copy to show it.
READ_BACK = 5.0


class Writer:
    def __init__(self, db: Database, sync: Sync, providers: Mapping[str, Provider]) -> None:
        self._db = db
        self._sync = sync
        self._providers = providers

    async def apply(self, write: Write, attempt: Attempt, planned: Callable[[Write], Planned]) -> Outcome:
        await preferences.require(self._db.read, Access.WRITE)
        # Also proves that the calendar is still there, in the account that the card was made for.
        await self._sync.refresh_one(write.calendar)
        if await self._holds(write, attempt):
            return await self._outcome(write, attempt, planned, wrote=False)
        if write.operation not in (Operation.CREATE, Operation.RESTORE):
            current = await self._target(write, attempt.zone)
            if current is None or write.event is None:
                raise gone()
            if current.event.version != write.event.version or current.event.slot != write.event.slot:
                raise conflict()
        try:
            deleted = await self._send(write, attempt)
        except Failure as failure:
            if failure.code not in (Code.VERSION_CONFLICT, Code.NOT_FOUND):
                raise
            # A 404 may mean a lost calendar, so only a sync that works can say that the event is gone.
            await self._sync.refresh_one(write.calendar)
            if await self._holds(write, attempt):
                return await self._outcome(write, attempt, planned, wrote=False)
            raise
        with suppress(Failure, TimeoutError):
            async with asyncio.timeout(READ_BACK):
                await self._sync.refresh_one(write.calendar)
        return await self._outcome(write, attempt, planned, wrote=True, deleted=deleted)

    async def look_up(self, write: Write, attempt: Attempt, planned: Callable[[Write], Planned]) -> Outcome | None:
        await self._sync.refresh_one(write.calendar)
        return await self._outcome(write, attempt, planned, wrote=True) if await self._holds(write, attempt) else None

    async def _send(self, write: Write, attempt: Attempt) -> str:
        provider, calendar = self._providers[write.calendar.provider], write.calendar.info
        notify = attempt.choice == cards.NOTIFY and bool(write.told)
        if write.event is None:
            await provider.create(calendar, attempt.key, write.patch, outside=write.imported, notify=notify)
        elif write.operation == Operation.RESTORE:
            await provider.restore(calendar, write.deleted)
        elif write.operation == Operation.BRANCH:
            await provider.branch(calendar, attempt.key, write.event, write.patch, notify=notify)
        elif write.operation == Operation.DELETE:
            return await provider.delete(calendar, Target(write.event, write.slot), notify=notify)
        else:
            await provider.update(calendar, Target(write.event, write.slot), write.patch, notify=notify)
        return ""

    async def _at(self, write: Write, key: str, slot: str, zone: ZoneInfo) -> Occurrence | None:
        found = await family(self._db.read, event_id(write.calendar.id, key), hidden_too=True)
        return found.occurrence(slot, zone) if found else None

    async def _target(self, write: Write, zone: ZoneInfo) -> Occurrence | None:
        return await self._at(write, write.event.key, write.slot, zone) if write.event else None

    async def _result(self, write: Write, attempt: Attempt) -> Occurrence | None:
        """What the write made or changed, as the copy has it."""
        if write.operation in (Operation.CREATE, Operation.BRANCH):
            return await self._at(write, attempt.key, "", attempt.zone)
        return await self._target(write, attempt.zone)

    async def _holds(self, write: Write, attempt: Attempt) -> bool:
        now = await self._result(write, attempt)
        if write.operation == Operation.DELETE:
            return now is None
        if now is None or write.operation not in (Operation.UPDATE, Operation.CUT):
            return now is not None
        return planning.matches(write.patch, now.event, now.timing, attempt.zone)

    async def _outcome(
        self, write: Write, attempt: Attempt, planned: Callable[[Write], Planned], *, wrote: bool, deleted: str = ""
    ) -> Outcome:
        holds, now = await self._holds(write, attempt), await self._result(write, attempt)
        notified = wrote and attempt.choice == cards.NOTIFY and bool(write.told)
        text = cards.receipt(write, now.event if now else None, notified, attempt.zone)
        if not wrote:
            text = lines(text, "It was already so, and I changed nothing.")
        elif not holds:
            text = lines(text, "The calendar accepted it, but does not show it yet.")
        undo = _undo(write, now.event if now else None, deleted) if wrote and holds and not notified else None
        item = {"id": now.id, "version": now.event.version} if now and holds else {}
        return Outcome(receipt=text, item=item, undo=planned(undo) if undo else None)


def _undo(write: Write, now: Event | None, deleted: str) -> Write | None:
    if write.told and write.calendar.info.guest_mail == GuestMail.ALWAYS:
        return None
    base = Write(operation=Operation.DELETE, calendar=write.calendar, outside=write.outside)
    if write.operation == Operation.DELETE:
        return write.model_copy(update={"operation": Operation.RESTORE, "deleted": deleted}) if deleted else None
    if now is None or write.operation == Operation.RESTORE:
        return None
    if write.operation in (Operation.CREATE, Operation.BRANCH):
        # The new series may only go once the old one runs on again.
        return base.model_copy(update={"event": now, "seen": now, "follows": write.operation == Operation.BRANCH})
    assert write.event is not None and write.seen is not None
    patch = planning.reverse(write.patch, write.event, write.seen.timing if write.slot else write.event.timing)
    if patch is None or write.resets:
        return None
    return base.model_copy(
        update={"operation": Operation.UPDATE, "event": now, "seen": now, "slot": write.slot, "patch": patch}
    )
