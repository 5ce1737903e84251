"""The calendar, as the rest of the program sees it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from tools.calendar import choosing, following, outlook, preferences, sync
from tools.calendar.agenda import Agenda, View
from tools.calendar.alerts import Alerts
from tools.calendar.bookings import MOST_IN_A_MAIL, Booker, Booking, in_file
from tools.calendar.expansion import Occurrence
from tools.calendar.importing import Importing
from tools.calendar.listing import show_days
from tools.calendar.preferences import WORKING_DAYS
from tools.calendar.provider import Provider, Source
from tools.calendar.reading import CalendarFreeSlots, CalendarGet, CalendarList
from tools.calendar.writer import Writer
from tools.calendar.writing import CalendarCreate, CalendarDelete, CalendarRsvp, CalendarUpdate
from tools.core import jobs
from tools.core.approvals import Approvals
from tools.core.db import Database, Tx
from tools.core.feature import Command, Feature
from tools.core.jobs import JobKind
from tools.core.secret_guard import SecretGuard
from tools.core.zones import OwnerZone

__all__ = [
    "MOST_IN_A_MAIL",
    "WORKING_DAYS",
    "Booking",
    "Calendars",
    "Occurrence",
    "Provider",
    "Source",
    "View",
    "following",
    "in_file",
]


class Calendars:
    def __init__(
        self,
        db: Database,
        providers: Sequence[Provider],
        feeds: Sequence[Source],
        approvals: Approvals,
        zone: OwnerZone,
        guard: SecretGuard,
    ) -> None:
        """Of accounts that are linked at the same start, the last in `providers` takes new events."""
        self._sync = sync.Sync(db, [*providers, *feeds], approvals)
        self.on_link_change = self._sync.on_link_change
        self.close = self._sync.close
        agenda = Agenda(db, self._sync)
        self.outlook = partial(outlook.outlook, agenda)
        self.following = following.Following(db, agenda, self._sync)
        writing = db, agenda, Writer(db, self._sync, {provider.key: provider for provider in providers}), guard
        create, choices = CalendarCreate(*writing), choosing.Choosing(db, self._sync)
        reads = CalendarList(db, agenda), CalendarGet(db, agenda), CalendarFreeSlots(db, agenda)
        update, delete = CalendarUpdate(*writing), CalendarDelete(*writing)
        self.booker = Booker(db, agenda, create, update, delete)
        self.alerts = Alerts(db, agenda, self._sync, zone)
        days = partial(show_days, db, agenda)
        self.feature = Feature(
            tools=[*reads, create, update, delete, CalendarRsvp(*writing)],
            commands=[
                Command("today", "Today's events", partial(days, 0, 1)),
                Command("tomorrow", "Tomorrow's events", partial(days, 1, 1)),
                Command("week", "The next seven days", partial(days, 0, 7)),
                Command("calendars", "Which calendars count, and where new events go", choices.calendars),
                Command("calendar_access", "What the model may do: busy, read or write", choices.access),
            ],
            actions={choosing.CALENDAR: choices.on_calendar, choosing.ACCESS: choices.access},
            files=[Importing(db, agenda, create, approvals).kind],
            jobs=[
                JobKind(sync.JOB, self._sync.on_job, polls=True),
                JobKind(sync.ALERTS_JOB, self.alerts.on_job, polls=True),
            ],
            preferences=[
                replace(preferences.ALERT_LEAD, changed=_plan_alerts),
                replace(preferences.TRAVEL_LEAD, changed=_plan_alerts),
                preferences.WORKING_HOURS,
                WORKING_DAYS,
                preferences.BUFFER,
            ],
            status=choices.status,
            prompt=choices.prompt,
            start=self._sync.start,
        )


async def _plan_alerts(tx: Tx) -> None:
    await jobs.put(tx, sync.ALERTS_JOB, "", tx.now)
