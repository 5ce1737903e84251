"""The flights and other journeys in the owner's own calendars."""

from datetime import datetime
from zoneinfo import ZoneInfo

from tools.calendar.alert_leads import is_travel
from tools.calendar.mirror import directory
from tools.calendar.mirror.agenda import Agenda
from tools.calendar.model.events import Response, Role
from tools.calendar.model.expansion import Occurrence
from tools.calendar.model.timing import Timed
from tools.core.storage.db import Database


async def journeys(db: Database, agenda: Agenda, start: datetime, end: datetime, zone: ZoneInfo) -> list[Occurrence]:
    """From the copy, in order. An invitation that the owner has not answered is none, since anyone can send one."""
    mine = [each for each in await directory.calendars(db.read) if each.role == Role.MINE]
    found, _ = await agenda.expanded(mine, start, end, zone)
    return [each for each in found if _is_attended(each) and is_travel(each)]


def _is_attended(occurrence: Occurrence) -> bool:
    """Anyone can send an invitation, so an unanswered one does not count."""
    event = occurrence.event
    unwanted = event.quiet or event.response in (Response.DECLINED, Response.UNANSWERED)
    return isinstance(occurrence.timing, Timed) and not unwanted
