"""Where the owner is: /timezone, trips, and what that means for repeating reminders."""

import asyncio
from collections.abc import Sequence
from datetime import datetime
from functools import partial
from zoneinfo import ZoneInfo

from pydantic import Field

from tools.assist.places import zone_or_towns
from tools.assist.towns import zones_around
from tools.core.actions import model_updates
from tools.core.actions.dispatcher import Call, Dispatcher
from tools.core.errors import Code, Failure, invalid
from tools.core.feature import Command, Feature, OnTap, Position, Request
from tools.core.jobs import scheduler
from tools.core.jobs.scheduler import Job, JobKind
from tools.core.outbox import outbox
from tools.core.outbox.message import Action, Message, Text, bold, in_rows, lines
from tools.core.reader.safe_reader import SafeReader
from tools.core.storage import audit
from tools.core.storage.db import Database, Tx
from tools.core.storage.preferences import switch
from tools.core.text.i18n import deferred, tr
from tools.core.time.times import midnight, parse_bound, parse_iso, parse_until, place, show_day, show_time
from tools.core.time.zones import OwnerZone, Trip, Whereabouts, parse_zone, zone_names
from tools.core.tool import Change, Choice, Context, LocalWrite, Outcome, WriteArguments, undo_button
from tools.reminders.api import follow_owner, offer_to_move, offer_to_take

# Falls due when a trip begins or ends.
TRIP_JOB = "trip.ends"
TRIP_OFFERS = switch("trip_offers", deferred("Offers when you travel"))
MOST_TRIPS = 30
COMMAND = "timezone"


class ZoneArguments(WriteArguments):
    zone: str
    start: str | None = Field(None, alias="from")
    until: str | None = None


class Relocation(Change):
    # None keeps the home zone.
    home: str | None = None
    trip: str | None = None
    until: datetime | None = None
    # None is at once.
    start: datetime | None = None
    # All the trips there are to be, for an Undo or a trip that is called off.
    trips: tuple[Trip, ...] | None = None

    @property
    def new_trip(self) -> Trip | None:
        return Trip(zone=ZoneInfo(self.trip), start=self.start, until=self.until) if self.trip else None


class CallOffTrip(Action):
    action = "trip.call_off"
    trip: Trip


class ChooseZone(Action):
    action = "timezone.choose"
    zone: str


class TimezoneSet(LocalWrite[ZoneArguments, Relocation]):
    name = "timezone_set"
    description = "Set the owner's IANA zone. With until (inclusive) it is a trip; from starts it later."
    arguments = ZoneArguments
    change = Relocation
    scope = "timezone:write"
    not_done = deferred("I did not change the time zone.")

    def __init__(self, db: Database, dispatcher: Dispatcher, zone: OwnerZone, reader: SafeReader) -> None:
        self._reader = reader
        self._db = db
        self._dispatcher = dispatcher
        self._zone = zone

    def feature(self) -> Feature:
        summary = deferred("See or set your time zone: /timezone Tokyo")
        return Feature(
            tools=[self],
            commands=[Command(COMMAND, summary, self._on_command, takes_location=True)],
            actions=[OnTap(CallOffTrip, self._on_call_off), OnTap(ChooseZone, self._on_choose)],
            jobs=[JobKind(TRIP_JOB, self._on_trip_job)],
            status=self._status,
        )

    async def plan(self, arguments: ZoneArguments, context: Context) -> Relocation:
        zone = parse_zone(arguments.zone)
        if not (arguments.until or arguments.start):
            return Relocation(home=zone.key)
        until = parse_until(arguments.until, zone) if arguments.until else None
        if until and until <= context.now:
            raise invalid(tr("{time} has already passed.", time=show_time(until, zone)))
        start = _start(arguments.start, zone, context.where) if arguments.start else context.now
        if until and until <= start:
            raise invalid(tr("The trip would end before it starts."), hint="until must be after from.")
        if len(context.where.trips) >= MOST_TRIPS:
            raise invalid(tr("{most} trips are entered already. Call one off in /timezone first.", most=MOST_TRIPS))
        return Relocation(trip=zone.key, start=start if start > context.now else None, until=until)

    def summary(self, change: Relocation, zone: ZoneInfo) -> str:
        if trip := change.new_trip:
            return _span(trip)
        return tr("Time zone {zone}", zone=change.home)

    def card(self, change: Relocation, zone: ZoneInfo) -> Text:
        return _question(self.summary(change, zone), zone)

    def choices(self, changes: Sequence[Change]) -> Sequence[Choice]:
        return [Choice("save", tr("Save"))]

    async def apply(self, tx: Tx, change: Relocation, zone: ZoneInfo) -> Outcome:
        old = (await self._zone.whereabouts(tx)).as_of(tx.now)
        new = _relocated(old, change, tx.now).as_of(tx.now)
        moved = await self._settle(tx, new)
        here = new.at(tx.now)
        offer = None
        if change.trip:
            offer = await offer_to_take(tx, ZoneInfo(change.trip), new.home, change.start)
        elif new.home.key != old.home.key:
            offer = await offer_to_move(tx, here)
        elif here.key != old.at(tx.now).key:
            offer = await offer_to_move(tx, here, only_from=old.at(tx.now))
        heading = tr("Time zone set")
        rows = _describe(new, tx.now)
        if change.start and change.start > tx.now:
            heading = tr("Trip entered")
            # The first row is today's zone, which would read as the trip's.
            rows = rows[1:]
        return Outcome(
            receipt=lines(bold(heading), *rows, *moved),
            item={"zone": here.key},
            undo=self.planned(Relocation(home=old.home.key, trips=old.trips)),
            offer=offer,
        )

    async def _settle(self, tx: Tx, where: Whereabouts) -> list[str]:
        """Store it, plan its next change, and return the lines that tell of the reminders that came along."""
        await self._zone.set(tx, where)
        if changes := where.changes(tx.now):
            await scheduler.put(tx, TRIP_JOB, "", changes[0])
        else:
            await scheduler.drop(tx, TRIP_JOB, "")
        return await follow_owner(tx, where.at(tx.now))

    async def _on_command(self, request: Request) -> None:
        if request.position:
            await self._on_location(request, request.position)
        elif request.text:
            await self._on_place(request)
        else:
            await self._show(request)

    async def _on_place(self, request: Request) -> None:
        found = await asyncio.to_thread(zone_or_towns, request.text)
        if isinstance(found, ZoneInfo):
            await self._dispatcher.call(request.caller, Call(self.name, {"zone": found.key}, request.key))
        elif found:
            labels = {town.zone: f"{town.name}, {town.country} · {town.zone}" for town in found}
            await request.reply(_choice(tr("Which place do you mean? If it is not here, share your location."), labels))
        else:
            sentence = tr(
                "I don't know that place, so try the nearest large city, or a zone like Europe/Berlin. Or share your"
                " location."
            )
            await request.reply(_choice(sentence, {}))

    async def _on_location(self, request: Request, position: Position) -> None:
        around = await self._reader.read(partial(zones_around, *position), repr(position).encode())
        zones = [zone for zone in around if zone.lower() in zone_names()]
        if not zones:
            raise invalid(tr("I cannot tell the time zone of that place, so name a city: /timezone Tokyo"))
        if zones == [request.zone.key]:
            await request.reply(tr("That place is in {zone}, which is your time zone already.", zone=zones[0]))
            return
        where = tr("That place is in {zone}.", zone=zones[0])
        if len(zones) > 1:
            where = tr("That place is near a border, so choose its zone.")
        labels = {zone: tr("Use {zone}", zone=zone) for zone in zones}
        await request.reply(_choice(_question(where, request.zone), labels))

    async def _on_choose(self, request: Request, tapped: ChooseZone) -> None:
        async with request.write() as tx:
            await self._apply_tapped(tx, request, Relocation(home=tapped.zone))
            await model_updates.add(tx, f"The owner set their zone to {tapped.zone}.")

    async def _apply_tapped(self, tx: Tx, request: Request, change: Relocation) -> None:
        outcome = await self.apply(tx, change, request.zone)
        await audit.record(tx, "owner", self.name, "done")
        await request.show(tx, Message(outcome.receipt, [undo_button([outcome])], receipt=True))
        if outcome.offer:
            await outbox.send(tx, outcome.offer)

    async def _show(self, request: Request) -> None:
        now = self._db.clock.now()
        where = (await self._zone.whereabouts(self._db.read)).as_of(now)
        buttons = []
        for trip in where.trips:
            label = tr("End {place}", place=place(trip.zone))
            if trip.start:
                day = show_day(trip.start.astimezone(trip.zone).date())
                label = tr("Call off {place}, {day}", place=place(trip.zone), day=day)
            buttons.append(CallOffTrip(trip=trip).button(label, once=True))
        text = lines(*_describe(where, now), tr("To change it, share your location or name a city: /timezone Tokyo"))
        await request.reply(Message(text, in_rows(buttons, 1), [COMMAND]))

    async def _on_call_off(self, request: Request, tapped: CallOffTrip) -> str | None:
        async with request.write() as tx:
            where = await self._zone.whereabouts(tx)
            kept = tuple(trip for trip in where.trips if trip != tapped.trip)
            if kept == where.trips:
                return tr("That trip has changed since. See /timezone.")
            await self._apply_tapped(tx, request, Relocation(home=where.home.key, trips=kept))
            await model_updates.add(tx, f"The owner called off the trip to {tapped.trip.zone.key}.")
            return None

    async def _on_trip_job(self, job: Job) -> None:
        async with self._db.write() as tx:
            if not await job.still_stands(tx):
                return
            stored = await self._zone.whereabouts(tx)
            # As stored, a trip has no start once the owner has been told that it is under way.
            left = next((trip.zone for trip in reversed(stored.trips) if trip.start is None), stored.home)
            where = stored.as_of(tx.now)
            moved = await self._settle(tx, where)
            here = where.at(tx.now)
            if here.key == left.key:
                return
            if here.key == where.home.key:
                news = tr("Your trip has ended, so you are back on {place} time.", place=place(here))
                offer = await offer_to_move(tx, here, only_from=left)
            else:
                news = tr("Your trip is under way, so you are on {place} time.", place=place(here))
                offer = await offer_to_take(tx, here, where.home)
            await model_updates.add(tx, f"A trip began or ended. The owner's zone is now {here.key}.")
            await outbox.send(tx, Message(lines(news, *moved), receipt=True, silent=True))
            if offer and await TRIP_OFFERS.get(tx):
                await outbox.send(tx, offer)

    async def _status(self) -> list[str]:
        return [tr("Time zone: {zone}", zone=(await self._zone.get(self._db.read)).key)]


def _question(what: str, now_in: ZoneInfo) -> Text:
    return lines(bold(tr("🌍 Change your time zone?")), what, tr("It is {zone} now.", zone=now_in.key))


def _choice(text: Text | str, labels: dict[str, str]) -> Message:
    """`labels` are by zone. A location in reply to it comes to the command."""
    buttons = [ChooseZone(zone=zone).button(label, once=True) for zone, label in labels.items()]
    return Message(text, in_rows(buttons, 1), [COMMAND])


def _start(written: str, zone: ZoneInfo, where: Whereabouts) -> datetime:
    """A time is on the trip's clock. A day starts once it has begun both there and where the owner comes from."""
    start = parse_bound(written, zone, "from")
    day = parse_iso(written, "from")
    if isinstance(day, datetime):
        return start
    return max(start, midnight(day, where.at(start)))


def _relocated(old: Whereabouts, change: Relocation, now: datetime) -> Whereabouts:
    if change.home:
        ahead = tuple(trip for trip in old.trips if not trip.has_begun(now))
        old = Whereabouts(ZoneInfo(change.home), ahead if change.trips is None else change.trips)
    trip = change.new_trip
    if trip and not trip.is_over(now):
        return old.with_trip(trip, now)
    if not change.home:
        raise Failure(Code.VERSION_CONFLICT, tr("That trip is already over."))
    return old


def _span(trip: Trip) -> str:
    zone = trip.zone.key
    start = trip.start and show_time(trip.start, trip.zone)
    end = trip.until and show_time(trip.until, trip.zone)
    if start and end:
        return tr("Time zone {zone} from {start} until {end}", zone=zone, start=start, end=end)
    if start:
        return tr("Time zone {zone} from {start} until you change it", zone=zone, start=start)
    if end:
        return tr("Time zone {zone} until {end}", zone=zone, end=end)
    return tr("Time zone {zone} until you change it", zone=zone)


def _describe(where: Whereabouts, now: datetime) -> list[str]:
    zone = where.at(now)
    rows = [tr("{zone}, where it is {time}.", zone=zone.key, time=show_time(now, zone))]
    under_way = [trip for trip in where.trips if trip.start is None]
    if under_way and (until := under_way[-1].until):
        after = where.changes(until)[0]
        rows.append(tr("Back to {zone} after {time}.", zone=where.at(after).key, time=show_time(until, zone)))
    elif under_way:
        rows.append(tr("Your home zone is {zone}.", zone=where.home.key))
    return [*rows, *(_span(trip) for trip in where.trips if trip.start)]
