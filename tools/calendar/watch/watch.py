"""Telling the owner of changes to meetings: those of the next two days at once, and the rest in a digest."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

from tools.calendar import preferences
from tools.calendar.mirror import directory, earlier
from tools.calendar.mirror import store as mirror
from tools.calendar.mirror.sync import WATCH_JOB
from tools.calendar.model.events import Role
from tools.calendar.preferences import CalendarAccess
from tools.calendar.watch import store, views
from tools.calendar.watch.change import MeetingChange
from tools.calendar.watch.differences import Kind
from tools.calendar.watch.finder import Finder, Found
from tools.calendar.watch.store import Noted
from tools.core.actions.dispatcher import Call, Dispatcher
from tools.core.feature import Feature, OnTap, Request, Retention
from tools.core.jobs.scheduler import Job, JobKind
from tools.core.open_items import collector
from tools.core.open_items.item import ItemKind, ItemSource, Look, OpenItem
from tools.core.outbox import outbox, quiet_hours
from tools.core.outbox.message import Message, lines
from tools.core.storage.db import Database, Tx
from tools.core.storage.preferences import switch
from tools.core.text.i18n import deferred, tr
from tools.core.time.times import DAY
from tools.core.time.zones import OwnerZone

WATCH = switch("calendar_watch", deferred("Changes that others make to meetings"))

NEAR = 2 * DAY
# A digest may come too late for a meeting that is this close, so even its second change is told at once.
IMMINENT = timedelta(hours=4)
# Two syncs at Google.
BURST = timedelta(minutes=11)


class _Burst(NamedTuple):
    """The message that takes in what is new, since it is fresh or has not left."""

    message: int
    told_at: datetime


class Watch:
    def __init__(self, db: Database, finder: Finder, dispatcher: Dispatcher, zone: OwnerZone) -> None:
        self._db = db
        self._finder = finder
        self._dispatcher = dispatcher
        self._zone = zone
        self.feature = Feature(
            actions=[
                OnTap(views.MoveMeeting, self._on_move),
                OnTap(views.DeleteMeeting, self._on_delete),
                OnTap(views.Leave, self._on_leave),
            ],
            jobs=[JobKind(WATCH_JOB, self._on_job)],
            preferences=[WATCH],
            retention=[Retention(1, store.forget)],
            open_items=ItemSource("calendar_changes", deferred("changes to meetings"), self._for_digest),
        )

    async def _on_job(self, job: Job) -> None:
        db = self._db.read
        zone = await self._zone.get(db)
        found = []
        if await WATCH.get(db):
            watched = {each.meeting for each in await store.ahead(db, self._db.clock.now())}
            found = await self._finder.changes(zone, watched)
        async with self._db.write() as tx:
            # Otherwise a sync has come in between, and the next run sees all.
            if await job.still_stands(tx):
                await earlier.forget(tx)
                if found:
                    await _tell(tx, found, zone)

    async def _for_digest(self, look: Look) -> list[OpenItem]:
        db = self._db.read
        if not look.with_news or look.for_model or not await WATCH.get(db):
            return []
        mine = {each.id for each in await directory.calendars(db) if each.role == Role.MINE}
        can_write = await preferences.ACCESS.get(db) == CalendarAccess.WRITE
        untold = [each.change for each in await store.ahead(db, look.now) if each.message is None]
        return [_item(each, look, can_write) for each in untold if each.calendar in mine and not _is_invitation(each)]

    async def _on_move(self, request: Request, tapped: views.MoveMeeting) -> None:
        await self._dispatcher.call(request.caller, Call("calendar_update", tapped.model_dump(), request.key))

    async def _on_delete(self, request: Request, tapped: views.DeleteMeeting) -> None:
        await self._dispatcher.call(request.caller, Call("calendar_delete", tapped.model_dump(), request.key))

    async def _on_leave(self, request: Request, tapped: views.Leave) -> None:
        async with request.write() as tx:
            for item in tapped.clashes:
                await mirror.set_dropped(tx, item, True)
            told = [each.change for each in await store.ahead(tx, tx.now) if each.message == request.message]
            text = lines(views.text(_in_order(told), tx.now, request.zone) or None, tr("Left as it is."))
            await request.show(tx, Message(text, private=True))


def _is_invitation(change: MeetingChange) -> bool:
    """It is an open item already."""
    return change.kind == Kind.ADDED and change.meeting.is_unanswered


def _in_order(changes: Sequence[MeetingChange]) -> list[MeetingChange]:
    return sorted(changes, key=lambda each: (each.begins, each.meeting.id))


def _item(change: MeetingChange, look: Look, can_write: bool) -> OpenItem:
    return OpenItem(
        id=change.id,
        kind=ItemKind.NEWS,
        name=views.title(change.meeting, 20),
        line=views.line(change, look.now, look.zone),
        since=change.at,
        due=change.begins,
        people=change.by,
        topic=views.title(change.meeting, 30),
        buttons=views.fixes(change, look.zone) if can_write else (),
        drop=None,
        is_news=True,
    )


async def _tell(tx: Tx, found: Sequence[Found], zone: ZoneInfo) -> None:
    noted = {each.meeting: each for each in await store.ahead(tx, tx.now)}
    burst = await _burst(tx, noted.values())
    in_burst = {name: each.change for name, each in noted.items() if burst and each.message == burst.message}
    pressing = dict(in_burst)
    for each in found:
        previous = noted.get(each.formerly)
        is_in_burst = pressing.pop(each.formerly, None) is not None
        await store.remove(tx, each.formerly)
        change: MeetingChange | None = each.change
        if previous and await _is_unseen(tx, previous):
            change = each.change.after(previous.change)
        if change is None:
            continue
        told_at = previous.told_at if previous else None
        if is_in_burst or change.begins < tx.now + (IMMINENT if told_at else NEAR):
            pressing[each.meeting] = change
        else:
            await _note(tx, Noted(each.meeting, change, None, told_at))
    if pressing != in_burst:
        await _say(tx, pressing, burst, zone)


async def _burst(tx: Tx, noted: Iterable[Noted]) -> _Burst | None:
    told = [_Burst(each.message, each.told_at) for each in noted if each.message and each.told_at]
    last = max(told, default=None)
    if last and (tx.now - last.told_at < BURST or await outbox.is_waiting(tx, last.message)):
        return last
    return None


async def _say(tx: Tx, pressing: Mapping[str, MeetingChange], burst: _Burst | None, zone: ZoneInfo) -> None:
    """A burst gets a new message and not an edit, which an owner who has read the first would never see."""
    told_at = tx.now
    has_sounded = False
    if burst and not await outbox.withdraw(tx, burst.message):
        await outbox.delete(tx, burst.message)
        told_at = burst.told_at
        has_sounded = True
    if not pressing:
        return
    changes = _in_order(list(pressing.values()))
    message = await _send(tx, changes, zone, silent=has_sounded)
    for name, change in pressing.items():
        # What is only counted has not been told.
        is_named = change in changes[: views.MOST_LINES]
        await _note(tx, Noted(name, change, message if is_named else None, told_at))


async def _note(tx: Tx, noted: Noted) -> None:
    """Where its own line tells of an unanswered meeting, a digest need not name that as an invitation too."""
    await store.put(tx, noted)
    change = noted.change
    if change.meeting.is_unanswered and (noted.message or not _is_invitation(change)):
        await collector.note_told(tx, [change.meeting.event_id])


async def _is_unseen(tx: Tx, noted: Noted) -> bool:
    if noted.message:
        return await outbox.is_waiting(tx, noted.message)
    change = noted.change
    item = change.meeting.event_id if _is_invitation(change) else change.id
    return not await collector.told_ids(tx, [item])


async def _send(tx: Tx, changes: Sequence[MeetingChange], zone: ZoneInfo, *, silent: bool) -> int:
    # "Tomorrow" must be true when it is read.
    read_at = tx.now
    if await quiet_hours.is_away(tx):
        read_at = await quiet_hours.quiet_until(tx, tx.now, zone) or tx.now
    access = await preferences.ACCESS.get(tx)
    named = changes[: views.MOST_LINES]
    message = Message(
        views.text(changes, read_at, zone),
        views.keyboard(changes, zone) if access == CalendarAccess.WRITE else (),
        [each.meeting.id for each in named],
        outside=True,
        private=access == CalendarAccess.BUSY,
        silent=silent,
    )
    return await outbox.send(tx, message)
