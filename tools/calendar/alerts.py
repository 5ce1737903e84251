"""An alert before each event that the owner attends. No model is involved."""

import logging
import re
from collections.abc import Awaitable, Callable
from datetime import datetime
from operator import itemgetter
from zoneinfo import ZoneInfo

from tools.calendar import preferences, views
from tools.calendar.mirror import directory
from tools.calendar.mirror.agenda import Agenda
from tools.calendar.mirror.sync import ALERTS_JOB, CalendarSync
from tools.calendar.model.events import Response, Role
from tools.calendar.model.expansion import Occurrence
from tools.calendar.model.timing import Timed
from tools.calendar.preferences import CalendarAccess
from tools.calendar.write import cards
from tools.core.actions import model_updates
from tools.core.jobs import scheduler
from tools.core.jobs.scheduler import Job
from tools.core.outbox import outbox
from tools.core.outbox.message import Button, Late, Message, bold, in_rows, join, lines
from tools.core.storage.db import Database, Tx
from tools.core.text.i18n import tr
from tools.core.time.times import DAY, iso, midnight
from tools.core.time.zones import OwnerZone

log = logging.getLogger(__name__)

MOST_A_DAY = 2
# The sync before an alert may hold it up this long.
LAST_CHECK = 3.0

_TRAVEL = re.compile(
    r"[✈🛫🚄🚆]|^(?:flight|flug|vuelo|volo|voo)\b|^(?:train|bus|ferry) .*→"
    r"|\b(?:flight|fly|train|ferry|bus|coach|zug|tren|treno|vol) (?:to|from|home|nach|à|[a-z]{0,3} ?\d{2,})\b",
    re.IGNORECASE,
)
# Buttons for what belongs to an event. Their labels, unlike a message's text, never reach a model.
AlertButtons = Callable[[Occurrence], Awaitable[list[Button]]]


def attends(occurrence: Occurrence) -> bool:
    """An unanswered invitation raises no alert, since anyone can send one."""
    event = occurrence.event
    unwanted = event.quiet or event.response in (Response.DECLINED, Response.UNANSWERED)
    return isinstance(occurrence.timing, Timed) and not unwanted


def is_travel(occurrence: Occurrence) -> bool:
    timing = occurrence.timing
    changes_zone = isinstance(timing, Timed) and timing.end_zone not in (None, timing.zone)
    return changes_zone or _TRAVEL.search(occurrence.event.title) is not None


class Alerts:
    def __init__(
        self, db: Database, agenda: Agenda, sync: CalendarSync, zone: OwnerZone, buttons: AlertButtons
    ) -> None:
        self._db = db
        self._agenda = agenda
        self._sync = sync
        self._zone = zone
        self._buttons_for = buttons

    async def on_job(self, job: Job) -> None:
        """Runs when an alert is due and whenever the copy or a setting changes."""
        zone = await self._zone.get(self._db.read)
        if not await preferences.ALERT_LEAD.get(self._db.read):
            return
        coming = await self._coming(zone)
        if coming and coming[0][0] <= self._db.clock.now():
            # It may have been moved or cancelled since the last sync.
            await self._sync.refresh(LAST_CHECK)
            coming = await self._coming(zone)
        now = self._db.clock.now()
        due = [(each, await self._buttons(each)) for at, each in coming if at <= now]
        async with self._db.write() as tx:
            await tx.run("DELETE FROM calendar_alerts WHERE start < ?1 AND at < ?1", tx.now - 2 * DAY)
            for occurrence, buttons in due:
                await _alert(tx, occurrence, buttons, zone)
            if await job.still_stands(tx):
                await scheduler.put(tx, ALERTS_JOB, "", min([now + DAY / 2, *(at for at, _ in coming if at > now)]))

    async def _buttons(self, occurrence: Occurrence) -> list[Button]:
        try:
            return await self._buttons_for(occurrence)
        except Exception as error:
            log.error("An alert goes without its context: %s", type(error).__name__)
            return []

    async def _coming(self, zone: ZoneInfo) -> list[tuple[datetime, Occurrence]]:
        """With the time of each alert, and in that order."""
        db = self._db.read
        now = self._db.clock.now()
        lead = await preferences.ALERT_LEAD.get(db)
        longest = max(lead, await preferences.TRAVEL_LEAD.get(db))
        mine = [each for each in await directory.calendars(db) if each.role == Role.MINE]
        found, _ = await self._agenda.between(mine, now, now + longest + DAY, zone)
        done = {tuple(row) for row in await db.all("SELECT event, start FROM calendar_alerts")}
        found = [each for each in found if each.span[0] > now and attends(each) and _identity(each) not in done]
        return sorted(
            ((each.span[0] - (longest if is_travel(each) else lead), each) for each in found), key=itemgetter(0)
        )


def _identity(occurrence: Occurrence) -> tuple[str, float]:
    """By the provider's key, so that an event in two of the owner's calendars alerts once."""
    return occurrence.event.key, occurrence.span[0].timestamp()


async def _alert(tx: Tx, occurrence: Occurrence, buttons: list[Button], zone: ZoneInfo) -> None:
    event = occurrence.event
    start = occurrence.span[0]
    today = midnight(tx.now.astimezone(zone).date(), zone)
    sent = await tx.value("SELECT count(*) FROM calendar_alerts WHERE event = ? AND at >= ?", event.key, today)
    is_new = await tx.one(
        "INSERT OR IGNORE INTO calendar_alerts VALUES (?, ?, ?) RETURNING 1", *_identity(occurrence), tx.now
    )
    if not is_new or sent >= MOST_A_DAY:
        return
    text = lines(
        join("🔔 ", bold(views.title(event))),
        tr("In {wait}: {time}", wait=_time_until(start, tx.now), time=views.when(occurrence.timing, zone)),
        event.location if event.location and event.location != event.join_link else None,
        cards.join_line(event),
    )
    hidden = await preferences.ACCESS.get(tx) == CalendarAccess.BUSY
    late = Late(start, "Late: this has already begun.")
    await outbox.send(
        tx, Message(text, in_rows(buttons, 1), [occurrence.id], outside=True, private=hidden, urgent=True, late=late)
    )
    await model_updates.add(tx, f"The owner was alerted to event {occurrence.id}, at {iso(start, zone)}.")


def _time_until(start: datetime, now: datetime) -> str:
    hours, minutes = divmod(max(round((start - now).total_seconds() / 60), 1), 60)
    if hours and minutes:
        return tr("{hours} h {minutes} min", hours=hours, minutes=minutes)
    if hours:
        return tr("{hours} h", hours=hours)
    return tr("{minutes} min", minutes=minutes)
