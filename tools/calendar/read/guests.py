"""The people in the owner's meetings: those that the owner organizes or has accepted."""

import asyncio
import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from itertools import islice
from zoneinfo import ZoneInfo

from tools.calendar import preferences
from tools.calendar.mirror import store
from tools.calendar.mirror.agenda import MOST_OF_A_SERIES, Agenda
from tools.calendar.mirror.store import Stored
from tools.calendar.model.events import Calendar, Event, Response, Role
from tools.calendar.model.expansion import Occurrence, expand
from tools.calendar.preferences import CalendarAccess
from tools.core.errors import Failure
from tools.core.storage.db import Database
from tools.core.text.clean import is_address
from tools.core.text.i18n import tr
from tools.core.time.times import DAY

# How far back and ahead meetings count.
REACH = 366 * DAY

# With the owner.
_SMALL_GROUP = 4
# Rooms and shared calendars stand in guest lists too.
_NO_PERSON = ".calendar.google.com"
# As `_is_attended`, for a row's body.
_ATTENDED = """NOT json_extract(body, '$.cancelled') AND (
    json_extract(body, '$.response') = 'accepted'
    OR json_extract(body, '$.response') IS NULL AND coalesce(json_extract(body, '$.organizer'), '') = ''
        AND json_extract(body, '$.lock') IS NULL)"""


@dataclass(frozen=True)
class GuestList:
    # By address, the name that a guest or an organizer chose, or none. Those of the smallest meetings come first.
    names: Mapping[str, str] = field(default_factory=dict)
    # Why some may be missing.
    gaps: Sequence[str] = ()
    # Those whom the owner has invited, or has met in a small group or more than once.
    near: Collection[str] = ()


@dataclass(frozen=True)
class Meetings:
    last: Occurrence | None = None
    next: Occurrence | None = None


class Guests:
    def __init__(self, db: Database, agenda: Agenda) -> None:
        self._db = db
        self._agenda = agenda

    async def everyone(self, *, sync: bool, for_model: bool) -> GuestList:
        if for_model and await preferences.ACCESS.get(self._db.read) == CalendarAccess.BUSY:
            return GuestList()
        calendars, gaps = await self._calendars(sync=sync)
        now = self._db.clock.now()
        rows = await self._db.read.all(
            f"""WITH attended AS (
                SELECT body, min(ends, ?4) AS at, json_array_length(body, '$.guests') AS size,
                    json_extract(body, '$.response') IS NULL OR json_extract(body, '$.repeat') IS NOT NULL AS usual,
                    id FROM calendar_events
                WHERE calendar IN (SELECT value FROM json_each(?1)) AND ends >= ?2 AND starts < ?3
                    AND NOT instr(body, '"guests":[]') AND {_ATTENDED}
            ), people AS (
                SELECT json_extract(value, '$.address') AS address, json_extract(value, '$.name') AS name, at, size,
                    usual, attended.id
                FROM attended, json_each(body, '$.guests') WHERE NOT json_extract(value, '$.is_owner')
                UNION ALL SELECT json_extract(body, '$.organizer'), '', at, size, usual, id FROM attended
            )
            SELECT address, coalesce(max(name), ''), max(usual) OR min(size) <= {_SMALL_GROUP} OR count(DISTINCT id) > 1
            FROM people WHERE address != ''
            GROUP BY address ORDER BY min(size), max(at) DESC""",
            json.dumps(list(calendars)),
            now - REACH,
            now + REACH,
            now,
        )
        names = {address: name for address, name, _ in rows if is_address(address) and not address.endswith(_NO_PERSON)}
        return GuestList(names, gaps, {address for address, _, is_near in rows if is_near})

    async def meetings(self, addresses: Collection[str], now: datetime, zone: ZoneInfo) -> Meetings:
        """From the copy. One that is under way is the next."""
        if not addresses:
            return Meetings()
        calendars, _ = await self._calendars(sync=False)
        stored = await store.overlapping(self._db.read, list(calendars), now - REACH, now + REACH)
        found = await asyncio.to_thread(lambda: list(_shared(stored, calendars, set(addresses), now, zone)))
        return Meetings(
            last=max((each for each in found if each.span[1] <= now), key=lambda each: each.position, default=None),
            next=min((each for each in found if each.span[1] > now), key=lambda each: each.position, default=None),
        )

    async def _calendars(self, *, sync: bool) -> tuple[dict[str, Calendar], list[str]]:
        """The owner's own, and what could not be read."""
        try:
            view = await self._agenda.view(mine_only=True, sync=sync)
        except Failure as failure:
            if not await self._agenda.is_expected():
                return {}, []
            return {}, [tr("The calendar could not be read. {reason}", reason=failure.message)]
        return {each.id: each for each in view.calendars if each.role == Role.MINE}, [gap.sentence for gap in view.gaps]


def _is_attended(event: Event) -> bool:
    is_organized = event.response is None and not event.organizer and event.lock is None
    return not event.cancelled and (is_organized or event.response == Response.ACCEPTED)


def _has_one_of(event: Event, addresses: set[str]) -> bool:
    coming = (guest.address for guest in event.guests if guest.response != Response.DECLINED)
    return event.organizer in addresses or not addresses.isdisjoint(coming)


def _shared(
    stored: Sequence[Stored], calendars: Mapping[str, Calendar], addresses: set[str], now: datetime, zone: ZoneInfo
) -> Iterator[Occurrence]:
    for row in stored:
        # Most events are not theirs, and need no parsing.
        if not any(address in row.body for address in addresses):
            continue
        event = Event.model_validate_json(row.body)
        if not (_is_attended(event) and _has_one_of(event, addresses)):
            continue
        # Listing the days tells of an event whose dates cannot be worked out.
        with suppress(Failure, OverflowError, ValueError):
            for slot, timing in islice(expand(event, row.changed, now - REACH, now + REACH, zone), MOST_OF_A_SERIES):
                yield Occurrence.of(calendars[row.calendar], row.id, event, slot, timing, zone)
