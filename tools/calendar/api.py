"""The calendar, as the rest of the program sees it."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from functools import partial

from tools.calendar import commands, preferences
from tools.calendar.accounts import CalendarAccounts
from tools.calendar.alert_tool import AlertLead
from tools.calendar.alerts import Alerts, Preparation, Prepare
from tools.calendar.mirror import store, sync
from tools.calendar.mirror.agenda import Agenda, View
from tools.calendar.mirror.sync import CHANGED, LANDINGS_JOB
from tools.calendar.model.events import Response
from tools.calendar.model.expansion import Occurrence
from tools.calendar.model.timing import AllDay, Timed
from tools.calendar.preferences import WORKING_DAYS
from tools.calendar.provider import LOCAL, Provider, Source
from tools.calendar.read import brief_section, change_feed
from tools.calendar.read.brief_section import CalendarSection
from tools.calendar.read.commands import show_days
from tools.calendar.read.event_starts import EventStarts
from tools.calendar.read.guests import Guests, Meetings
from tools.calendar.read.journeys import journeys
from tools.calendar.read.open_items import AnswerInvitation, CalendarItems
from tools.calendar.read.picture.week_picture import WEEK_PICTURE
from tools.calendar.read.tools import CalendarFreeSlots, CalendarGet, CalendarList
from tools.calendar.shared_calendars import AnswerShared, SharedCalendars
from tools.calendar.watch.differences import people as people_in
from tools.calendar.watch.finder import Finder
from tools.calendar.watch.watch import Watch
from tools.calendar.write.booking_files import in_file
from tools.calendar.write.bookings import MOST_IN_A_MAIL, Booker, Booking
from tools.calendar.write.hold_buttons import HoldButtons
from tools.calendar.write.ics_import import IcsImport
from tools.calendar.write.payloads import Write
from tools.calendar.write.tools import CalendarCreate, CalendarDelete, CalendarRsvp, CalendarUpdate
from tools.calendar.write.writer import Writer
from tools.core.actions.approvals import Approvals
from tools.core.actions.dispatcher import Dispatcher
from tools.core.feature import Command, Feature, OnTap, Retention
from tools.core.jobs import scheduler
from tools.core.jobs.scheduler import JobKind
from tools.core.privacy.secret_guard import SecretGuard
from tools.core.reader.safe_reader import SafeReader
from tools.core.storage.db import Database, Tx
from tools.core.text.i18n import deferred
from tools.core.time.zones import OwnerZone
from tools.google.account import GoogleAccount
from tools.google.account_pool import AccountPool
from tools.people.known import KnownPeople

__all__ = [
    "CHANGED",
    "LANDINGS_JOB",
    "LOCAL",
    "MOST_IN_A_MAIL",
    "WORKING_DAYS",
    "AllDay",
    "AnswerInvitation",
    "Booking",
    "CalendarSection",
    "Calendars",
    "Meetings",
    "Occurrence",
    "Preparation",
    "Provider",
    "Response",
    "Source",
    "Timed",
    "View",
    "Write",
    "change_feed",
    "in_file",
    "people_in",
]


class Calendars:
    def __init__(
        self,
        db: Database,
        providers: Sequence[Provider],
        feeds: Sequence[Source],
        google: AccountPool,
        open_google: Callable[[GoogleAccount], Provider],
        approvals: Approvals,
        zone: OwnerZone,
        guard: SecretGuard,
        reader: SafeReader,
        known_people: Callable[[], Awaitable[KnownPeople]],
        prepare_alert: Prepare,
        dispatcher: Dispatcher,
    ) -> None:
        """Of accounts that are connected at the same start, Google takes new events, else the last of `providers`."""
        self._sync = sync.CalendarSync(db, approvals)
        accounts = CalendarAccounts(db, self._sync, google, open_google)
        for provider in providers:
            accounts.add(provider)
        for feed in feeds:
            self._sync.add(feed)
        self.close = self._sync.close
        self.google_numbers = accounts.numbers
        agenda = Agenda(db, self._sync, known_people)
        items = CalendarItems(db, agenda)
        self.invited_to = items.invited_to
        self.brief_section = partial(brief_section.calendar_section, agenda)
        self.guests = Guests(db, agenda)
        self.event_starts = EventStarts(db, agenda, self._sync)
        self.journeys = partial(journeys, db, agenda)
        self.change_feed = change_feed.ChangeFeed(db, agenda, self._sync)
        writing = db, agenda, Writer(db, self._sync, accounts.providers), guard
        create = CalendarCreate(*writing)
        choices = commands.CalendarCommands(db, self._sync)
        reads = CalendarList(db, agenda), CalendarGet(db, agenda), CalendarFreeSlots(db, agenda, accounts.providers)
        update = CalendarUpdate(*writing)
        delete = CalendarDelete(*writing)
        self.booker = Booker(db, agenda, create, update, delete)
        alerts = Alerts(db, agenda, self._sync, zone, prepare_alert)
        lead = AlertLead(db, agenda)
        self.watch = Watch(db, Finder(db, agenda, self.guests), dispatcher, zone).feature
        self.between = agenda.between
        days = partial(show_days, db, agenda, zone, reader)
        shared = SharedCalendars(db, self._sync)
        self.feature = Feature(
            tools=[*reads, create, update, delete, CalendarRsvp(*writing), lead],
            commands=[
                Command("today", deferred("Today's events"), partial(days, 0, 1)),
                Command("tomorrow", deferred("Tomorrow's events"), partial(days, 1, 1)),
                Command("week", deferred("The next seven days"), partial(days, 0, 7)),
                Command("calendars", deferred("Which calendars count, and where new events go"), choices.calendars),
                # Translators: busy, read and write are typed after the command, so they stay English.
                Command("calendar_access", deferred("What the model may do: busy, read or write"), choices.access),
            ],
            actions=[
                OnTap(commands.ChooseCalendar, choices.on_calendar),
                OnTap(commands.SetCalendarAccess, choices.on_access),
                OnTap(AnswerShared, shared.on_answer),
                *HoldButtons(db, update, delete, approvals).actions,
                *lead.actions,
            ],
            files=[IcsImport(db, agenda, create, approvals, reader).kind],
            jobs=[
                JobKind(sync.JOB, shared.sync_and_ask, polls=True),
                JobKind(sync.ALERTS_JOB, alerts.on_job, polls=True),
            ],
            preferences=[
                replace(preferences.ALERT_LEAD, changed=_plan_alerts),
                replace(preferences.TRAVEL_LEAD, changed=_plan_alerts),
                preferences.WORKING_HOURS,
                WORKING_DAYS,
                preferences.BUFFER,
                WEEK_PICTURE,
            ],
            retention=[Retention(365, store.forget_dropped_items)],
            open_items=items.source,
            prompt=choices.prompt,
            accounts=accounts.linked,
            status=accounts.status,
            start=accounts.start,
        )


async def _plan_alerts(tx: Tx) -> None:
    await scheduler.put(tx, sync.ALERTS_JOB, "", tx.now)
