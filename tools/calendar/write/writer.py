"""Carrying out one approved calendar write, and finding one whose answer was lost."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import suppress
from zoneinfo import ZoneInfo

from tools.calendar import alert_leads, preferences
from tools.calendar.mirror import directory, store, successors
from tools.calendar.mirror.agenda import Family, family
from tools.calendar.mirror.sync import CalendarSync
from tools.calendar.model import patches
from tools.calendar.model.delivery import Deliveries, ReportsDelivery
from tools.calendar.model.events import Calendar, Event, GuestMail
from tools.calendar.model.expansion import Occurrence, event_id
from tools.calendar.preferences import CalendarAccess
from tools.calendar.provider import KeepsFiles, Provider, Target, conflict, gone
from tools.calendar.write import cards, moves
from tools.calendar.write.notified import report
from tools.calendar.write.payloads import Write, WriteKind
from tools.core.errors import Code, Failure
from tools.core.outbox.message import lines
from tools.core.storage.db import Database
from tools.core.text.i18n import tr
from tools.core.tool import Attempt, Outcome, Planned

# The write is done by then, so its receipt does not wait longer for the copy to show it.
READ_BACK = 5.0


class Writer:
    def __init__(self, db: Database, sync: CalendarSync, providers: Mapping[str, Provider]) -> None:
        self._db = db
        self._sync = sync
        self._providers = providers

    async def apply(self, write: Write, attempt: Attempt, planned: Callable[[Write], Planned]) -> Outcome:
        await preferences.ACCESS.require(self._db.read, CalendarAccess.WRITE)
        # Also proves that the calendar is still there, in the account that the card was made for.
        await self._refresh(write)
        if await self._holds(write, attempt):
            return await self._outcome(write, attempt, planned, wrote=False)
        if write.operation == WriteKind.DELETE and write.in_favour_of:
            await self._check_other_stands(write)
        if write.event and write.operation != WriteKind.RESTORE:
            await self._check_unchanged(write, write.event, attempt.zone)
        await self._note_successor(write, attempt)
        before = None
        if write.operation == WriteKind.DELETE and _notifies(write, attempt):
            before = await self._deliveries(write, write.event)
        try:
            deleted = await self._send(write, attempt)
        except Failure as failure:
            if failure.code not in (Code.VERSION_CONFLICT, Code.NOT_FOUND):
                raise
            # A 404 may mean a lost calendar, so only a sync that works can say that the event is gone.
            await self._refresh(write)
            if await self._holds(write, attempt):
                return await self._outcome(write, attempt, planned, wrote=False)
            raise
        if write.operation in (WriteKind.RESTORE, WriteKind.MOVE) and write.series_repeat and not write.slot:
            # A series' changed occurrences come along with it, and a sync of changes need not list them again.
            async with self._db.write() as tx:
                await directory.start_over(tx, write.calendar)
        with suppress(Failure, TimeoutError):
            async with asyncio.timeout(READ_BACK):
                await self._refresh(write)
        if write.operation == WriteKind.COPY and not await self._holds(write, attempt):
            # The next step deletes the original, so the copy must have been seen.
            raise Failure(Code.UNCERTAIN, tr("The other calendar does not show it yet."))
        return await self._outcome(write, attempt, planned, wrote=True, deleted=deleted, before=before)

    async def look_up(self, write: Write, attempt: Attempt, planned: Callable[[Write], Planned]) -> Outcome | None:
        await self._refresh(write)
        if await self._holds(write, attempt):
            return await self._outcome(write, attempt, planned, wrote=True)
        return None

    async def _refresh(self, write: Write) -> None:
        # In this order, an event that has moved is never missing from the copy.
        await self._sync.refresh_one(write.calendar)
        if write.origin and write.origin != write.calendar:
            await self._sync.refresh_one(write.origin)

    async def _note_successor(self, write: Write, attempt: Attempt) -> None:
        """Before the write, since any sync may be the first to see its result."""
        makes_new_id = write.operation in (WriteKind.MOVE, WriteKind.COPY, WriteKind.BRANCH, WriteKind.RESTORE)
        if makes_new_id and write.event and write.handover:
            old = event_id((write.origin or write.calendar).id, write.event.key)
            new = event_id(write.calendar.id, _key_after(write, attempt))
            async with self._db.write() as tx:
                await successors.note(tx, old, new, write.handover)
                if write.operation in (WriteKind.COPY, WriteKind.BRANCH):
                    await alert_leads.pass_on(tx, write.event.key, attempt.key)

    async def _check_other_stands(self, write: Write) -> None:
        other = await family(self._db.read, write.in_favour_of, hidden_too=True)
        if other is None or other.head is None or (write.frees_hold and other.head.hold):
            if write.frees_hold:
                raise Failure(Code.BLOCKED, tr("No other time was confirmed, so this one stays held."))
            raise Failure(Code.BLOCKED, tr("It is not back in its old calendar, so it stays in this one."))

    async def _copy(self, write: Write, origin: Calendar, event: Event, key: str) -> None:
        source = self._providers[origin.provider]
        provider = self._providers[write.calendar.provider]
        if isinstance(source, KeepsFiles) and isinstance(provider, KeepsFiles):
            await provider.add_file(write.calendar.info, key, await source.copy_of(origin.info, event, key))
        else:
            await provider.create(write.calendar.info, key, write.patch, outside=event.outside, notify=False)

    async def _send(self, write: Write, attempt: Attempt) -> str:
        provider = self._providers[write.calendar.provider]
        calendar = write.calendar.info
        notify = _notifies(write, attempt)
        if write.event is None:
            await provider.create(calendar, attempt.key, write.patch, outside=write.imported, notify=notify)
        elif write.operation == WriteKind.RESTORE:
            await provider.restore(calendar, write.deleted)
        elif write.origin and write.operation == WriteKind.MOVE:
            await provider.move(write.origin.info, write.event, calendar, notify=notify)
        elif write.origin and write.operation == WriteKind.COPY:
            await self._copy(write, write.origin, write.event, attempt.key)
        elif write.operation == WriteKind.BRANCH:
            await provider.branch(calendar, attempt.key, write.event, write.patch, notify=notify)
        elif write.operation == WriteKind.DELETE:
            return await provider.delete(calendar, Target(write.event, write.slot), notify=notify)
        else:
            await provider.update(calendar, Target(write.event, write.slot), write.patch, notify=notify)
        return ""

    async def _family(self, write: Write, key: str) -> Family | None:
        return await family(self._db.read, event_id(write.calendar.id, key), hidden_too=True)

    async def _check_unchanged(self, write: Write, event: Event, zone: ZoneInfo) -> None:
        home = write.origin or write.calendar
        if (found := await family(self._db.read, event_id(home.id, event.key), hidden_too=True)) is None:
            raise gone()
        # A copy is made of the series as the card found it, so one whose occurrences changed since must stay.
        if write.occurrences and write.occurrences != moves.occurrences_version(found):
            raise conflict()
        current = found.occurrence(write.slot, zone)
        if current is None or (current.event.slot, current.event.version) != (event.slot, event.version):
            raise conflict()
        # A write to a series also reaches whoever has been invited to one of its occurrences since.
        if not write.slot and not set(found.further_guests()) <= set(write.further_guests):
            raise conflict()

    async def _is_deleted(self, write: Write, event: Event) -> bool:
        """An event is also missing from the copy if its file is unreadable, and an occurrence if its series moved."""
        found = await self._family(write, event.key)
        if found is None:
            return not await store.is_unreadable(self._db.read, write.calendar.id, event.resource)
        return not (write.slot and found.head and found.head.version != write.series_version)

    async def _result(self, write: Write, attempt: Attempt) -> Occurrence | None:
        """What the write made or changed, as the copy has it."""
        found = await self._family(write, _key_after(write, attempt))
        if not found:
            return None
        return found.occurrence(write.slot, attempt.zone)

    async def _holds(self, write: Write, attempt: Attempt) -> bool:
        now = await self._result(write, attempt)
        if write.operation == WriteKind.DELETE and write.event:
            return now is None and await self._is_deleted(write, write.event)
        if now and write.origin and write.operation == WriteKind.MOVE:
            return await family(self._db.read, event_id(write.origin.id, now.event.key), hidden_too=True) is None
        if now is None or write.operation not in (WriteKind.UPDATE, WriteKind.CUT):
            return now is not None
        return patches.matches(write.patch, now.event, now.timing, attempt.zone)

    async def _deliveries(self, write: Write, event: Event | None) -> Deliveries | None:
        """None for a provider that tells whom it is asked to."""
        provider = self._providers[write.calendar.provider]
        if not isinstance(provider, ReportsDelivery):
            return None
        if event:
            with suppress(Failure, TimeoutError):
                async with asyncio.timeout(READ_BACK):
                    return await provider.deliveries(write.calendar.info, event, write.slot)
        return Deliveries()

    async def _told(self, write: Write, now: Event | None, before: Deliveries | None) -> str | None:
        if before:
            return report(write, before.not_tried())
        if write.operation == WriteKind.DELETE:
            now = None
        deliveries = await self._deliveries(write, now)
        return report(write, deliveries) if deliveries else None

    async def _outcome(
        self,
        write: Write,
        attempt: Attempt,
        planned: Callable[[Write], Planned],
        *,
        wrote: bool,
        deleted: str = "",
        before: Deliveries | None = None,
    ) -> Outcome:
        """`before` is what the server had noted in an event that is now deleted."""
        holds = await self._holds(write, attempt)
        now = await self._result(write, attempt)
        event = now.event if now else None
        notified = wrote and _notifies(write, attempt)
        told = await self._told(write, event, before) if notified else None
        receipt = cards.receipt(write, event, notified, attempt.zone, told)
        item = {}
        if now and holds:
            item = {"id": now.id, "version": now.event.version}
        if not wrote:
            return Outcome(receipt=lines(receipt, tr("It was already so, and I changed nothing.")), item=item)
        if not holds:
            doubt = tr("The calendar accepted it, but does not show it yet, or holds a second copy.")
            return Outcome(receipt=lines(receipt, doubt), item=item)
        if not notified and (undo := _undo(write, event, deleted)):
            return Outcome(receipt=receipt, item=item, undo=planned(undo))
        return Outcome(receipt=receipt, item=item)


def _notifies(write: Write, attempt: Attempt) -> bool:
    return attempt.choice == cards.NOTIFY and bool(write.told)


def _key_after(write: Write, attempt: Attempt) -> str:
    if write.event and write.operation not in (WriteKind.BRANCH, WriteKind.COPY):
        return write.event.key
    return attempt.key


def _undo(write: Write, now: Event | None, deleted: str) -> Write | None:
    if write.told and write.calendar.info.guest_mail == GuestMail.ALWAYS:
        return None
    base = Write(operation=WriteKind.DELETE, calendar=write.calendar, outside=write.outside)
    if write.operation == WriteKind.DELETE:
        if not deleted:
            return None
        return write.model_copy(update={"operation": WriteKind.RESTORE, "deleted": deleted, "follows": False})
    if now is None or write.operation == WriteKind.RESTORE:
        return None
    if write.origin and write.event:
        if write.operation == WriteKind.MOVE:
            return write.model_copy(update={"calendar": write.origin, "origin": write.calendar, "event": now})
        original = event_id(write.origin.id, write.event.key)
        return base.model_copy(update={"event": now, "seen": now, "in_favour_of": original})
    if write.operation in (WriteKind.CREATE, WriteKind.BRANCH):
        # The new series may only go once the old one runs on again.
        return base.model_copy(update={"event": now, "seen": now, "follows": write.operation == WriteKind.BRANCH})
    assert write.event is not None and write.seen is not None
    patch = patches.reverse(write.patch, write.event, write.seen.timing if write.slot else write.event.timing)
    if patch is None or write.resets:
        return None
    return base.model_copy(
        update={
            "operation": WriteKind.UPDATE,
            "event": now,
            "seen": now,
            "slot": write.slot,
            "patch": patch,
            "further_guests": write.further_guests,
        }
    )
