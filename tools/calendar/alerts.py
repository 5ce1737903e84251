"""An alert before each event that the owner attends. No model is involved."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from tools.calendar import cards, directory, preferences, wording
from tools.calendar.agenda import Agenda
from tools.calendar.events import Response, Role
from tools.calendar.expansion import Occurrence
from tools.calendar.preferences import Access
from tools.calendar.sync import ALERTS_JOB, Sync
from tools.calendar.timing import Timed
from tools.core import jobs, news, outbox
from tools.core.db import Database, Tx
from tools.core.jobs import Job
from tools.core.message import Late, Message, bold, join, lines
from tools.core.times import DAY, iso, midnight
from tools.core.zones import OwnerZone

MOST_A_DAY = 2
# The sync before an alert may hold it up this long.
LAST_CHECK = 3.0


def attends(occurrence: Occurrence) -> bool:
    """An unanswered invitation raises no alert, since anyone can send one."""
    event = occurrence.event
    unwanted = event.quiet or event.response in (Response.DECLINED, Response.UNANSWERED)
    return isinstance(occurrence.timing, Timed) and not unwanted


class Alerts:
    def __init__(self, db: Database, agenda: Agenda, sync: Sync, zone: OwnerZone) -> None:
        self._db = db
        self._agenda = agenda
        self._sync = sync
        self._zone = zone

    async def on_job(self, job: Job) -> None:
        """Runs when an alert is due and whenever the copy or a setting changes."""
        lead, zone = await preferences.ALERT_LEAD.get(self._db.read), await self._zone.get(self._db.read)
        if not lead:
            return
        coming = await self._coming(lead, zone)
        if coming and coming[0].span[0] - lead <= self._db.clock.now():
            # It may have been moved or cancelled since the last sync.
            await self._sync.refresh(LAST_CHECK)
            coming = await self._coming(lead, zone)
        async with self._db.write() as tx:
            await tx.run("DELETE FROM calendar_alerts WHERE start < ? AND at < ?", *[tx.now - 2 * DAY] * 2)
            for occurrence in coming:
                if occurrence.span[0] - lead <= tx.now:
                    await _alert(tx, occurrence, zone)
            later = (due for each in coming if (due := each.span[0] - lead) > tx.now)
            if await job.still_stands(tx):
                await jobs.put(tx, ALERTS_JOB, "", next(later, tx.now + DAY / 2))

    async def _coming(self, lead: timedelta, zone: ZoneInfo) -> list[Occurrence]:
        now = self._db.clock.now()
        mine = [each for each in await directory.calendars(self._db.read) if each.role == Role.MINE]
        found, _ = await self._agenda.between(mine, now, now + lead + DAY, zone)
        done = {tuple(row) for row in await self._db.read.all("SELECT event, start FROM calendar_alerts")}
        return [each for each in found if each.span[0] > now and attends(each) and _mark(each) not in done]


def _mark(occurrence: Occurrence) -> tuple[str, float]:
    """By the provider's key, so that an event in two of the owner's calendars alerts once."""
    return occurrence.event.key, occurrence.span[0].timestamp()


async def _alert(tx: Tx, occurrence: Occurrence, zone: ZoneInfo) -> None:
    event, start = occurrence.event, occurrence.span[0]
    today = midnight(tx.now.astimezone(zone).date(), zone)
    sent = await tx.value("SELECT count(*) FROM calendar_alerts WHERE event = ? AND at >= ?", event.key, today)
    is_new = await tx.one(
        "INSERT OR IGNORE INTO calendar_alerts VALUES (?, ?, ?) RETURNING 1", *_mark(occurrence), tx.now
    )
    if not is_new or sent >= MOST_A_DAY:
        return
    text = lines(
        join("🔔 ", bold(wording.title(event))),
        f"In {_minutes_until(start, tx.now)} min: {wording.when(occurrence.timing, zone)}",
        event.location if event.location and event.location != event.join_link else None,
        cards.join_line(event),
    )
    hidden = await preferences.access(tx) == Access.BUSY
    late = Late(start, "Late: this has already begun.")
    await outbox.send(tx, Message(text, items=[occurrence.id], outside=True, private=hidden, urgent=True, late=late))
    await news.add(tx, f"The owner was alerted to event {occurrence.id}, at {iso(start, zone)}.")


def _minutes_until(start: datetime, now: datetime) -> int:
    return max(round((start - now).total_seconds() / 60), 1)
