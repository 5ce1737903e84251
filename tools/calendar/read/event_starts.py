"""When one event starts now, for a reminder that hangs on it."""

from datetime import datetime, time
from zoneinfo import ZoneInfo

from pydantic import BaseModel

from tools.calendar.mirror import directory, successors
from tools.calendar.mirror.agenda import Agenda
from tools.calendar.mirror.sync import MOVES_JOB, CalendarSync
from tools.calendar.model.events import Role
from tools.calendar.model.expansion import Occurrence, event_id
from tools.calendar.model.timing import AllDay, Timing
from tools.calendar.provider import gone
from tools.calendar.read.tools import find
from tools.core.errors import Code, Failure, invalid
from tools.core.storage.db import Database
from tools.core.text.i18n import tr
from tools.core.time.times import to_instant
from tools.core.tool import Context

# A reminder rings through quiet hours, so a whole day starts at this time for it.
MORNING = time(9)
LAST_CHECK = 3.0


class _Watch(BaseModel, frozen=True, defer_build=True):
    calendar: str
    # The provider's name for it, which also finds it after a move to another calendar.
    key: str
    slot: str
    # Of the series as it was. A move of the whole series gives each occurrence another slot.
    series: Timing | None


class EventStarts:
    changed_job = MOVES_JOB

    def __init__(self, db: Database, agenda: Agenda, sync: CalendarSync) -> None:
        self._db = db
        self._agenda = agenda
        self._sync = sync

    async def watch(self, event_id: str, context: Context) -> tuple[str, datetime]:
        context.caller.require("calendar:read")
        view = await self._agenda.view(context.caller.calendars)
        found, occurrence = await find(self._db.read, event_id, context.zone)
        if found.calendar not in view.calendars:
            raise gone()
        if occurrence.event.repeat and not occurrence.slot:
            hint = "That is a series. Give the id of one occurrence, or set a repeating reminder."
            raise invalid(tr("A reminder can hang on one date of a series only."), hint=hint)
        series = found.head.timing if found.head and occurrence.slot else None
        watch = _Watch(calendar=found.calendar.id, key=occurrence.event.key, slot=occurrence.slot, series=series)
        return watch.model_dump_json(), _start(occurrence, context.zone)

    async def refresh(self) -> None:
        await self._sync.refresh(LAST_CHECK)

    async def start_of(self, watched: str, zone: ZoneInfo) -> datetime:
        return _start(await self._locate(watched, zone), zone)

    async def id_of(self, watched: str, zone: ZoneInfo) -> str | None:
        """None if it is gone, or its calendar cannot be read."""
        try:
            return (await self._locate(watched, zone)).id
        except Failure:
            return None

    async def _locate(self, watched: str, zone: ZoneInfo) -> Occurrence:
        watch = _Watch.model_validate_json(watched)
        db = self._db.read
        listed = await directory.listed(db)
        mine = [each.calendar.id for each in listed if each.calendar.role == Role.MINE]
        for calendar in dict.fromkeys([watch.calendar, *mine]):
            if occurrence := await successors.locate(db, event_id(calendar, watch.key), watch.slot, watch.series, zone):
                return occurrence
        its_own = [each for each in listed if each.calendar.id == watch.calendar and each.calendar.role != Role.HIDDEN]
        if (
            its_own
            and its_own[0].complete
            and not await self._agenda.skipped([its_own[0].calendar], self._db.clock.now())
        ):
            raise gone()
        raise Failure(Code.UNAVAILABLE, tr("Its calendar could not be read."))


def _start(occurrence: Occurrence, zone: ZoneInfo) -> datetime:
    if isinstance(occurrence.timing, AllDay):
        return to_instant(datetime.combine(occurrence.timing.start_date, MORNING), zone)
    return occurrence.span[0]
