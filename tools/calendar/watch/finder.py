"""From what a sync replaced to the changes that are worth telling, each with its clashes and their way out."""

import asyncio
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from zoneinfo import ZoneInfo

from tools.calendar import preferences
from tools.calendar.mirror import directory, earlier, store, successors
from tools.calendar.mirror.agenda import Agenda, Family
from tools.calendar.model.events import Calendar, Response, Role
from tools.calendar.model.expansion import Occurrence, expand
from tools.calendar.model.free_slots import open_hours
from tools.calendar.provider import google_number
from tools.calendar.read.guests import Guests
from tools.calendar.read.open_items import clash_id
from tools.calendar.watch import differences
from tools.calendar.watch.change import Clash, Meeting, MeetingChange, new_clashes, way_out
from tools.calendar.watch.differences import FURTHEST_MOVE, Difference, Kind
from tools.core.errors import Failure
from tools.core.outbox import links
from tools.core.storage.db import Database
from tools.core.text.clean import one_line
from tools.core.time.times import DAY
from tools.people.likeness import domain_of, is_public
from tools.people.owner import ADDRESSES

AHEAD = 366 * DAY
MOST_OF_A_SERIES = 400


@dataclass(frozen=True)
class Found:
    change: MeetingChange
    # Its name in the store, now and before. A series that moves gives its occurrences new ones.
    meeting: str
    formerly: str


class Finder:
    def __init__(self, db: Database, agenda: Agenda, guests: Guests) -> None:
        self._db = db
        self._agenda = agenda
        self._guests = guests

    async def changes(self, zone: ZoneInfo, watched: Collection[str]) -> list[Found]:
        """`watched` are the meetings whose changes have counted before."""
        db = self._db.read
        now = self._db.clock.now()
        calendars = await directory.calendars(db)
        before, after = await self._states({each.id: each for each in calendars if each.role == Role.MINE})
        own = {*await ADDRESSES.get(db), *(each.info.remote.lower() for each in calendars if each.info.own)}

        def compare() -> list[Difference]:
            return differences.by_others(_expanded(before, now, zone), _expanded(after, now, zone), own, now)

        found = await asyncio.to_thread(compare)
        if not found:
            return []
        known = await self._agenda.known_people()
        met = (await self._guests.everyone(sync=False, for_model=False)).names
        firms = {domain_of(address) for address in own if not is_public(domain_of(address))}

        changes = {}
        for each in differences.one_a_series(found):
            formerly = _identity(each.before or each.occurrence)
            is_familiar = each.by in known or each.by in met or domain_of(each.by) in firms
            # Anyone can send an invitation, and then move it about.
            if not (is_familiar or formerly in watched or _is_attended(each.before or each.occurrence)):
                continue
            clashes = await self._clashes(each, calendars, zone)
            if clashes or each.kind != Kind.GREW:
                change = _change(each, _name(each, met), clashes, now)
                changes[formerly] = Found(change, _identity(each.occurrence), formerly)
        return list(changes.values())

    async def _states(self, mine: Mapping[str, Calendar]) -> tuple[list[Family], list[Family]]:
        before = []
        after = []
        put_there = await successors.ids(self._db.read)
        for was in await earlier.waiting(self._db.read):
            # It still names whoever first entered it.
            if was.id in put_there and all(event.cancelled for event in was.rows.values()):
                continue
            if calendar := mine.get(was.calendar):
                _, rows = await store.family(self._db.read, was.id)
                old = Family(calendar, was.id, was.rows)
                # In files an organizer's cancellation leaves the event there, and only the owner removes it.
                if (rows or google_number(calendar.provider)) and not await self._became_unreadable(old):
                    before.append(old)
                    after.append(Family(calendar, was.id, rows))
        return before, after

    async def _became_unreadable(self, family: Family) -> bool:
        resources = {event.resource for event in family.rows.values()}
        return any([await store.is_unreadable(self._db.read, family.calendar.id, each) for each in resources])

    async def _clashes(self, difference: Difference, calendars: Sequence[Calendar], zone: ZoneInfo) -> list[Clash]:
        if difference.kind in (Kind.CANCELLED, Kind.DECLINED):
            return []
        meeting = difference.occurrence
        blocking = [each for each in calendars if each.role.blocks_time]
        around, _ = await self._agenda.expanded(blocking, meeting.span[0] - DAY, meeting.span[1] + DAY, zone)
        others = new_clashes(meeting, difference.before.span if difference.before else None, around)
        return [
            Clash(
                other=Meeting.of(other),
                item=clash_id(meeting, other, zone),
                way_out=await self._way_out(other, around, zone),
            )
            for other in others
        ]

    async def _way_out(self, moved: Occurrence, around: Sequence[Occurrence], zone: ZoneInfo) -> datetime | None:
        db = self._db.read
        now = self._db.clock.now()
        start, end = moved.span
        if start <= now or not Meeting.of(moved).can_edit:
            return None
        hours = await preferences.WORKING_HOURS.get(db)
        windows = list(open_hours(max(now, start - DAY), end + DAY, hours, range(7), zone))
        busy = [each.span for each in around if each.busy and each.id != moved.id]
        return way_out(moved.span, windows, busy, await preferences.BUFFER.get(db), zone)


def _expanded(families: Sequence[Family], now: datetime, zone: ZoneInfo) -> list[Occurrence]:
    return [each for family in families for each in _occurrences(family, now - FURTHEST_MOVE, now + AHEAD, zone)]


def _occurrences(family: Family, start: datetime, end: datetime, zone: ZoneInfo) -> Iterator[Occurrence]:
    for event in family.rows.values():
        if event.cancelled:
            continue
        # Listing the days tells of an event whose dates cannot be worked out.
        with suppress(Failure, OverflowError, ValueError):
            for slot, timing in islice(expand(event, family.rows, start, end, zone), MOST_OF_A_SERIES):
                yield Occurrence.of(family.calendar, family.id, event, slot, timing, zone)


def _identity(occurrence: Occurrence) -> str:
    return f"{occurrence.event.key} {occurrence.slot}"


def _is_attended(occurrence: Occurrence) -> bool:
    return occurrence.event.response != Response.UNANSWERED


def _name(difference: Difference, met: Mapping[str, str]) -> str:
    listed = (guest.name for guest in difference.occurrence.event.guests if guest.address == difference.by)
    name = next(listed, "") or met.get(difference.by)
    return links.defused(one_line(name, 30)) if name else difference.by


def _change(difference: Difference, who: str, clashes: Sequence[Clash], now: datetime) -> MeetingChange:
    return MeetingChange(
        kind=difference.kind,
        calendar=difference.occurrence.calendar.id,
        by=difference.by,
        who=who,
        meeting=Meeting.of(difference.occurrence),
        before=Meeting.of(difference.before) if difference.before else None,
        goes_on=difference.goes_on,
        clashes=tuple(clashes),
        at=now,
    )
