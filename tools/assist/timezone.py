"""Where the owner is: /timezone, trips, and what that means for repeating reminders."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from tools.assist.places import find_zone
from tools.core.actions import model_updates
from tools.core.actions.dispatcher import Call, Dispatcher
from tools.core.errors import Code, Failure, invalid
from tools.core.feature import Command, Feature, Request
from tools.core.jobs import scheduler
from tools.core.jobs.scheduler import Job, JobKind
from tools.core.outbox import outbox
from tools.core.outbox.message import Message, Text, bold, lines
from tools.core.storage.db import Database, Tx
from tools.core.text.i18n import deferred
from tools.core.time.times import parse_until, place, show_time
from tools.core.time.zones import OwnerZone, Whereabouts, parse_zone
from tools.core.tool import Change, Choice, Context, LocalWrite, Outcome, WriteArguments
from tools.reminders.api import offer_to_move

TRIP_ENDS = "trip.ends"


class ZoneArguments(WriteArguments):
    zone: str
    until: str | None = None


class Relocation(Change):
    # None keeps the home zone.
    home: str | None = None
    trip: str | None = None
    until: datetime | None = None


class TimezoneSet(LocalWrite[ZoneArguments, Relocation]):
    name = "timezone_set"
    description = "Set the owner's time zone (IANA). With until it is a trip, and the home zone returns after that day."
    arguments = ZoneArguments
    change = Relocation
    scope = "timezone:write"
    not_done = deferred("I did not change the time zone.")

    def __init__(self, db: Database, dispatcher: Dispatcher, zone: OwnerZone) -> None:
        self._db = db
        self._dispatcher = dispatcher
        self._zone = zone

    def feature(self) -> Feature:
        return Feature(
            tools=[self],
            commands=[Command("timezone", "See or set your time zone: /timezone Tokyo", self._on_command)],
            jobs=[JobKind(TRIP_ENDS, self._on_trip_end)],
            status=self._status,
        )

    async def plan(self, arguments: ZoneArguments, context: Context) -> Relocation:
        zone = parse_zone(arguments.zone)
        if not arguments.until:
            return Relocation(home=zone.key)
        until = parse_until(arguments.until, zone)
        if until <= context.now:
            raise invalid(f"{show_time(until, zone)} has already passed.")
        return Relocation(trip=zone.key, until=until)

    def summary(self, change: Relocation, zone: ZoneInfo) -> str:
        if change.trip and change.until:
            return f"Time zone {change.trip} until {show_time(change.until, ZoneInfo(change.trip))}"
        return f"Time zone {change.home}"

    def card(self, change: Relocation, zone: ZoneInfo) -> Text:
        return lines(bold("🌍 Change your time zone?"), self.summary(change, zone), f"It is {zone.key} now.")

    def choices(self, changes: Sequence[Change]) -> Sequence[Choice]:
        return [Choice("save", "Save")]

    async def apply(self, tx: Tx, change: Relocation, zone: ZoneInfo) -> Outcome:
        old = await self._zone.whereabouts(tx)
        new = Whereabouts(ZoneInfo(change.home) if change.home else old.home)
        if change.trip and change.until and change.until > tx.now:
            new = Whereabouts(new.home, ZoneInfo(change.trip), change.until)
            await scheduler.put(tx, TRIP_ENDS, "", change.until + timedelta(seconds=1))
        elif change.home:
            await scheduler.drop(tx, TRIP_ENDS, "")
        else:
            raise Failure(Code.VERSION_CONFLICT, "That trip is already over.")
        await self._zone.set(tx, new)
        return Outcome(
            receipt=lines(bold("Time zone set"), _describe(new, tx.now)),
            item={"zone": new.at(tx.now).key},
            undo=self.planned(Relocation(home=old.home.key, trip=old.trip.key if old.trip else None, until=old.until)),
            offer=await offer_to_move(tx, old.at(tx.now), new.at(tx.now)),
        )

    async def _on_command(self, request: Request) -> None:
        if request.text:
            await self._dispatcher.call(
                request.caller, Call(self.name, {"zone": find_zone(request.text).key}, request.key)
            )
        else:
            where = _describe(await self._zone.whereabouts(self._db.read), self._db.clock.now())
            await request.reply(f"{where}\nTo change it, name a city: /timezone Tokyo")

    async def _on_trip_end(self, job: Job) -> None:
        async with self._db.write() as tx:
            where = await self._zone.whereabouts(tx)
            if where.trip is None or not await job.still_stands(tx):
                return
            await self._zone.set(tx, Whereabouts(where.home))
            back = f"Your trip has ended, so you are back on {place(where.home)} time."
            await model_updates.add(tx, back)
            await outbox.send(tx, Message(back, receipt=True))
            if offer := await offer_to_move(tx, where.trip, where.home):
                await outbox.send(tx, offer)

    async def _status(self) -> list[str]:
        return [f"Time zone: {(await self._zone.get(self._db.read)).key}"]


def _describe(where: Whereabouts, now: datetime) -> str:
    zone = where.at(now)
    here = f"{zone.key}, where it is {show_time(now, zone)}."
    if where.until and now <= where.until:
        return f"{here}\nBack to {where.home.key} after {show_time(where.until, zone)}."
    return here
