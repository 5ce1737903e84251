"""An alert before each event that the owner attends. No model is involved."""

import logging
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from operator import itemgetter
from zoneinfo import ZoneInfo

from tools.calendar import alert_leads, alert_tool, preferences, views
from tools.calendar.mirror import directory
from tools.calendar.mirror.agenda import Agenda
from tools.calendar.mirror.sync import ALERTS_JOB, CalendarSync
from tools.calendar.model.events import Role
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

MOST_BUTTONS = 6


@dataclass(frozen=True)
class Preparation:
    """What belongs to an event. Rows make its alert private, while a button's label never reaches a model."""

    rows: Sequence[str] = ()
    buttons: Sequence[Button] = ()


Prepare = Callable[[Occurrence, ZoneInfo], Awaitable[Preparation]]


class Alerts:
    def __init__(self, db: Database, agenda: Agenda, sync: CalendarSync, zone: OwnerZone, prepare: Prepare) -> None:
        self._db = db
        self._agenda = agenda
        self._sync = sync
        self._zone = zone
        self._prepare = prepare

    async def on_job(self, job: Job) -> None:
        """Runs when an alert is due and whenever the copy or a setting changes."""
        zone = await self._zone.get(self._db.read)
        leads = await alert_leads.load(self._db.read)
        if not leads.longest:
            return
        coming = await self._coming(zone)
        if coming and coming[0][0] <= self._db.clock.now():
            # It may have been moved or cancelled since the last sync.
            await self._sync.refresh(LAST_CHECK)
            coming = await self._coming(zone)
        now = self._db.clock.now()
        due = [(each, await self._preparation(each, zone)) for at, each in coming if at <= now]
        async with self._db.write() as tx:
            await tx.run("DELETE FROM calendar_alerts WHERE start < ?1 AND at < ?1", tx.now - 2 * DAY)
            has_sounded = False
            for occurrence, preparation in due:
                sounds = leads.sounds(occurrence) and not has_sounded
                is_sent = await _alert(tx, occurrence, preparation, zone, silent=not sounds)
                has_sounded |= sounds and is_sent
            if await job.still_stands(tx):
                await scheduler.put(tx, ALERTS_JOB, "", min([now + DAY / 2, *(at for at, _ in coming if at > now)]))

    async def _preparation(self, occurrence: Occurrence, zone: ZoneInfo) -> Preparation:
        try:
            return await self._prepare(occurrence, zone)
        except Exception as error:
            log.error("An alert goes without its context: %s", type(error).__name__)
            return Preparation([tr("⚠️ I could not look for what belongs to it.")])

    async def _coming(self, zone: ZoneInfo) -> list[tuple[datetime, Occurrence]]:
        """With the time of each alert, and in that order."""
        db = self._db.read
        now = self._db.clock.now()
        leads = await alert_leads.load(db)
        mine = [each for each in await directory.calendars(db) if each.role == Role.MINE]
        found, _ = await self._agenda.between(mine, now, now + leads.longest + DAY, zone)
        done = {tuple(row) for row in await db.all("SELECT event, start FROM calendar_alerts")}
        found = [each for each in found if each.span[0] > now and _identity(each) not in done]
        return sorted(((each.span[0] - lead, each) for each in found if (lead := leads.of(each))), key=itemgetter(0))


def _identity(occurrence: Occurrence) -> tuple[str, float]:
    """By the provider's key, so that an event in two of the owner's calendars alerts once."""
    return occurrence.event.key, occurrence.span[0].timestamp()


async def _alert(tx: Tx, occurrence: Occurrence, preparation: Preparation, zone: ZoneInfo, *, silent: bool) -> bool:
    """Returns whether it was sent."""
    assert isinstance(occurrence.timing, Timed)
    event = occurrence.event
    start = occurrence.span[0]
    today = midnight(tx.now.astimezone(zone).date(), zone)
    sent = await tx.value("SELECT count(*) FROM calendar_alerts WHERE event = ? AND at >= ?", event.key, today)
    is_new = await tx.one(
        "INSERT OR IGNORE INTO calendar_alerts VALUES (?, ?, ?) RETURNING 1", *_identity(occurrence), tx.now
    )
    if not is_new or sent >= MOST_A_DAY:
        return False
    text = lines(
        join("🔔 ", bold(views.title(event))),
        # Translators: how soon an event begins, like "In 9 min, 09:00".
        tr("In {wait}, {time}", wait=views.duration(start - tx.now), time=views.soon(occurrence.timing, tx.now, zone)),
        event.location if event.location and event.location != event.join_link else None,
        cards.join_line(event),
        *preparation.rows,
    )
    buttons = [*preparation.buttons[: MOST_BUTTONS - 1], *alert_tool.button_under(occurrence, tx.now)]
    hidden = bool(preparation.rows) or await preferences.ACCESS.get(tx) == CalendarAccess.BUSY
    late = Late(start, tr("Late: this has already begun."))
    alert = Message(text, in_rows(buttons, 1), [occurrence.id], outside=True, private=hidden, urgent=True, late=late)
    await outbox.send(tx, replace(alert, silent=silent))
    await model_updates.add(tx, f"The owner was alerted to event {occurrence.id}, at {iso(start, zone)}.")
    return True
