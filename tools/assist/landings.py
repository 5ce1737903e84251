"""When a flight on the calendar lands in another time zone, offer to use that. No model is involved."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from tools.assist.places import destination_in
from tools.assist.services import Services
from tools.assist.timezone import TRIP_OFFERS, Relocation, TimezoneSet
from tools.calendar.api import LANDINGS_JOB, Occurrence, Timed
from tools.core.feature import Feature, OnTap, Request
from tools.core.jobs import scheduler
from tools.core.jobs.scheduler import Job, JobKind
from tools.core.outbox import outbox, quiet_hours
from tools.core.outbox.message import Action, Message
from tools.core.storage import app_state
from tools.core.storage.db import Tx
from tools.core.text.i18n import tr
from tools.core.time.times import DAY, place, show_near_day
from tools.core.time.zones import Whereabouts, zone_names
from tools.core.tool import Planned

# A shorter stay between two flights is a change of planes.
LAYOVER = timedelta(hours=5)
# After a landing, the offer is made and can be taken for this long.
STILL_ASKED = timedelta(hours=12)
STILL_TAKEN = 3 * DAY
LONGEST_TRIP = 60 * DAY

_LAST_OFFERED = "landing"
_BY_LAND = re.compile(r"[🚄🚆]|\b(?:train|bus|coach|ferry|zug|tren|treno)\b", re.IGNORECASE)
_HOME = re.compile(r"\b(?:home|nach hause)\b", re.IGNORECASE)


class SwitchZone(Action):
    """With no change, the zone stays."""

    action = "landing.switch"
    landed_at: datetime
    change: Relocation | None = None


@dataclass(frozen=True)
class _Arrival:
    at: datetime
    # None if the event does not say.
    zone: ZoneInfo | None
    by_air: bool


class Landings:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._db = services.db
        self.feature = Feature(
            actions=[OnTap(SwitchZone, self._on_switch)],
            jobs=[JobKind(LANDINGS_JOB, self._on_job, polls=True)],
            preferences=[replace(TRIP_OFFERS, changed=_plan)],
        )

    async def _on_job(self, job: Job) -> datetime | None:
        """Runs at a landing, and whenever the calendar's copy changes."""
        if not await TRIP_OFFERS.get(self._db.read):
            return None
        now = self._db.clock.now()
        where = await self._services.zone.whereabouts(self._db.read)
        near = await self._arrivals(where, now, DAY)
        landed = [each for each in near if each.at <= now]
        if landed and await app_state.get(self._db.read, _LAST_OFFERED) != landed[-1].at.isoformat():
            later = [each for each in await self._arrivals(where, now, LONGEST_TRIP) if each.at > now]
            async with self._db.write() as tx:
                await app_state.put(tx, _LAST_OFFERED, landed[-1].at.isoformat())
                await _offer(tx, landed[-1], later, where)
        return min([now + DAY / 2, *(each.at for each in near if each.at > now)])

    async def _arrivals(self, where: Whereabouts, now: datetime, ahead: timedelta) -> list[_Arrival]:
        legs = await self._services.calendars.journeys(now - STILL_ASKED, now + ahead, where.at(now))
        arrivals = [_arrival(leg, where.home) for leg in legs]
        found = []
        for number, arrival in enumerate(arrivals):
            # A train into town, whose end is not known, does not make the landing a change of planes.
            onward = zip(legs[number + 1 : number + 3], arrivals[number + 1 : number + 3], strict=True)
            if not any(leg.span[0] - arrival.at < LAYOVER and (its.zone or its.by_air) for leg, its in onward):
                found.append(arrival)
        return [each for each in found if each.zone]

    async def _on_switch(self, request: Request, tapped: SwitchZone) -> None:
        async with request.write() as tx:
            if tapped.change is None:
                await request.show(tx, tr("You stay on {place} time.", place=place(request.zone)))
            elif tx.now - tapped.landed_at > STILL_TAKEN:
                await request.show(tx, tr("That was days ago, so I changed nothing. /timezone sets your zone."))
            else:
                plan = [Planned(TimezoneSet.name, tapped.change.model_dump(mode="json"))]
                await self._services.approvals.run_at_once(tx, plan, "save", request.message)


async def _plan(tx: Tx) -> None:
    await scheduler.put(tx, LANDINGS_JOB, "", tx.now)


def _arrival(leg: Occurrence, home: ZoneInfo) -> _Arrival:
    title = leg.event.title
    timing = leg.timing
    assert isinstance(timing, Timed)
    end_zone = timing.end_zone or ""
    zone: ZoneInfo | None
    if end_zone != timing.zone and "/" in end_zone and end_zone.lower() in zone_names():
        zone = ZoneInfo(end_zone)
    elif _HOME.search(title):
        zone = destination_in(title) or home
    else:
        zone = destination_in(title)
    return _Arrival(leg.span[1], zone, by_air=not _BY_LAND.search(title))


def _same_clock(one: ZoneInfo | None, other: ZoneInfo, moment: datetime) -> bool:
    return one is not None and moment.astimezone(one).utcoffset() == moment.astimezone(other).utcoffset()


async def _offer(tx: Tx, landed: _Arrival, later: Sequence[_Arrival], where: Whereabouts) -> None:
    zone = landed.zone
    assert zone is not None
    # A trip that ends with this landing is over in a moment.
    if _same_clock(where.at(tx.now + timedelta(minutes=1)), zone, tx.now):
        return
    until = next((each.at for each in later if not _same_clock(each.zone, zone, each.at)), None)
    change = Relocation(trip=zone.key, start=landed.at, until=until)
    if _same_clock(where.home, zone, tx.now):
        change = Relocation(home=where.home.key)
        question = tr("Go back to {place} time?", place=place(where.home))
    elif until:
        day = show_near_day(until.astimezone(zone).date(), tx.now.astimezone(zone).date())
        question = tr("Use {place} time until {day}?", place=place(zone), day=day)
    else:
        question = tr("Use {place} time until you are back?", place=place(zone))
    news = tr("✈️ Your flight has landed.") if landed.by_air else tr("🌍 You have arrived.")
    buttons = [
        SwitchZone(landed_at=landed.at, change=change).button(tr("Switch"), once=True),
        SwitchZone(landed_at=landed.at).button(tr("No"), once=True),
    ]
    # Quiet hours still go by the clock that was left, so they must not hold it.
    is_night = await quiet_hours.quiet_until(tx, tx.now, zone) is not None
    expires = landed.at + STILL_ASKED
    await outbox.send(
        tx, Message(f"{news} {question}", [buttons], private=True, awaited=True, silent=is_night, expires=expires)
    )
