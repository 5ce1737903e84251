"""Muting an alert or giving it its own lead: `alert_minutes` of the tools, and the buttons under an alert."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from tools.calendar import alert_leads, preferences, views
from tools.calendar.alert_leads import OwnLead
from tools.calendar.mirror.agenda import Agenda
from tools.calendar.model.events import Calendar, Role
from tools.calendar.model.expansion import Occurrence
from tools.calendar.model.timing import Timed, Timing
from tools.calendar.preferences import CalendarAccess
from tools.calendar.provider import gone
from tools.calendar.read.tools import find
from tools.calendar.write.arguments import ScopeName, UpdateArguments
from tools.calendar.write.payloads import Write, WriteKind
from tools.core.errors import invalid
from tools.core.feature import OnTap, Request
from tools.core.outbox import links, outbox
from tools.core.outbox.message import Action, Button, Message, Text, in_rows, join, lines
from tools.core.storage import audit
from tools.core.storage.db import Database, Tx
from tools.core.text.clean import one_line
from tools.core.text.i18n import deferred, in_quotes, ptr, tr
from tools.core.time.times import show_brief
from tools.core.tool import Attempt, Change, Choice, Context, LocalWrite, Outcome, Tap, undo_button

MOST_MINUTES = 7 * 24 * 60
LAST_CALL = 2
OFFERED = (LAST_CALL, 5, 10, 30, 60)

_BESIDE_THE_LEAD = {"id", "version", "scope", "last", "replaces", "alert_minutes"}


class LeadChange(Change):
    # The provider's key of the event.
    key: str
    id: str
    # The event's title in quotes. It is empty where a model must not learn it.
    name: str
    # Which dates of a series are meant, and the start of the one that was named.
    scope: ScopeName | None = None
    named: datetime | None = None
    # None is an Undo, which puts `earlier` back.
    lead: OwnLead | None
    earlier: tuple[OwnLead, ...] = ()
    # Of the one occurrence that it is for. Its alert may come a second time.
    start: datetime | None = None


class ChooseLead(Action):
    action = "alert.choose"
    id: str


class SetLead(Action):
    """For all of an event or a series."""

    action = "alert.lead"
    id: str
    minutes: int


def is_alone(arguments: UpdateArguments) -> bool:
    given = arguments.model_dump(exclude_defaults=True).keys()
    return "alert_minutes" in given and given <= _BESIDE_THE_LEAD


def button_under(occurrence: Occurrence, now: datetime) -> list[Button]:
    """For a single event, all that is left to choose is a second alert."""
    if occurrence.slot:
        return [ChooseLead(id=occurrence.id).button(tr("🔕 Mute or change"))]
    if occurrence.span[0] - now <= timedelta(minutes=2 * LAST_CALL):
        return []
    # Translators: a button that asks for a second alert. {lead} is "2 min".
    label = tr("Again {lead} before", lead=_shown(LAST_CALL))
    return [SetLead(id=occurrence.id, minutes=LAST_CALL).button(label, once=True)]


class AlertLead(LocalWrite[UpdateArguments, LeadChange]):
    name = "calendar_alert"
    description = "Serves a calendar_update that gives only alert_minutes."
    offered = False
    arguments = UpdateArguments
    change = LeadChange
    scope = "calendar:write"
    not_done = deferred("I did not change the alert.")
    # It can silence something.
    tap = Tap.WITH_OUTSIDE_TEXT
    group = "alerts"

    def __init__(self, db: Database, agenda: Agenda) -> None:
        self._db = db
        self._agenda = agenda
        self.actions: list[OnTap[Any]] = [OnTap(ChooseLead, self._on_choose), OnTap(SetLead, self._on_set)]

    async def plan(self, arguments: UpdateArguments, context: Context) -> LeadChange:
        """It changes nothing of the event, so it needs neither its version nor the right to edit it."""
        assert arguments.alert_minutes is not None
        view = await self._agenda.view(context.caller.calendars, sync=False)
        _, occurrence = await find(self._db.read, arguments.id, context.zone)
        if occurrence.calendar not in view.calendars:
            raise gone()
        return await self._change(occurrence, arguments.scope, arguments.alert_minutes)

    async def _change(self, occurrence: Occurrence, scope: ScopeName | None, minutes: int) -> LeadChange:
        _check(minutes, occurrence.calendar, occurrence.timing)
        name = in_quotes(links.defused(one_line(views.title(occurrence.event), 60)))
        # A model can read a receipt.
        if await preferences.ACCESS.get(self._db.read) == CalendarAccess.BUSY:
            name = ""
        lead = OwnLead(minutes=minutes)
        start = None
        if not (occurrence.slot or occurrence.event.repeat):
            scope = None
            start = occurrence.span[0]
        elif scope == "all" or not occurrence.slot:
            scope = "all"
        elif scope == "following":
            lead = OwnLead(slot=occurrence.slot, minutes=minutes)
        else:
            lead = OwnLead(slot=occurrence.slot, onward=False, minutes=minutes)
            scope = "this"
            start = occurrence.span[0]
        return LeadChange(
            key=occurrence.event.key,
            id=occurrence.id,
            name=name,
            scope=scope,
            named=occurrence.span[0],
            lead=lead,
            start=start,
        )

    def summary(self, change: LeadChange, zone: ZoneInfo) -> str:
        alert = _for_title(change.lead, change.name) if change.name else _for_unnamed(change.lead)
        if change.scope is None or change.named is None:
            return alert
        if change.scope == "all":
            # Translators: {alert} is like "No alert for “Lunch”".
            return tr("{alert}, every time", alert=alert)
        time = show_brief(change.named, zone)
        if change.scope == "following":
            # Translators: {alert} is like "No alert for “Lunch”", and {time} like "Mon 11 Jan 12:00".
            return tr("{alert}, from {time} on", alert=alert, time=time)
        # Translators: {alert} is like "No alert for “Lunch”", and {time} like "Mon 11 Jan 12:00".
        return tr("{alert}, only on {time}", alert=alert, time=time)

    def card(self, change: LeadChange, zone: ZoneInfo) -> Text:
        return join(self.summary(change, zone))

    def choices(self, changes: Sequence[Change]) -> Sequence[Choice]:
        return [Choice("save", tr("Save"))]

    def shows_outside_text(self, change: LeadChange) -> bool:
        return True

    async def apply(self, tx: Tx, change: LeadChange, zone: ZoneInfo) -> Outcome:
        before = await alert_leads.of_event(tx, change.key)
        lead = change.lead
        await alert_leads.put(tx, change.key, alert_leads.with_lead(before, lead) if lead else change.earlier)
        if lead and lead.minutes and change.start and change.start - timedelta(minutes=lead.minutes) > tx.now:
            await alert_leads.allow_again(tx, change.key, change.start.timestamp())
        undo = change.model_copy(update={"lead": None, "earlier": tuple(before)})
        return Outcome(receipt=self.card(change, zone), item={"id": change.id}, undo=self.planned(undo))

    async def _on_choose(self, request: Request, tapped: ChooseLead) -> None:
        _, occurrence = await find(self._db.read, tapped.id, request.zone)
        buttons = [SetLead(id=tapped.id, minutes=0).button(ptr("an event's alert", "Mute"))]
        buttons += [SetLead(id=tapped.id, minutes=minutes).button(_shown(minutes)) for minutes in OFFERED]
        question = tr("How long before “{title}” should I alert you from now on?", title=views.title(occurrence.event))
        async with request.write() as tx:
            await outbox.send(tx, Message(question, in_rows(buttons, 3), [tapped.id], private=True))

    async def _on_set(self, request: Request, tapped: SetLead) -> None:
        _, occurrence = await find(self._db.read, tapped.id, request.zone)
        change = await self._change(occurrence, "all", tapped.minutes)
        async with request.write() as tx:
            if change.start and change.start - timedelta(minutes=tapped.minutes) <= tx.now:
                raise invalid(tr("It is too late for that."))
            outcome = await self.apply(tx, change, request.zone)
            await audit.record(tx, "owner", self.name, "done", tapped.id)
            receipt = Message(outcome.receipt, [undo_button([outcome])], [tapped.id], receipt=True, outside=True)
            # A single event's button is under the alert itself, which stays.
            if occurrence.slot:
                await request.show(tx, receipt)
            else:
                await outbox.send(tx, receipt)


def _for_title(lead: OwnLead | None, title: str) -> str:
    if lead is None:
        return tr("Alerts as before for {title}", title=title)
    if lead.minutes == 0:
        return tr("No alert for {title}", title=title)
    # Translators: {lead} is like "10 min".
    return tr("Alert {lead} before {title}", lead=_shown(lead.minutes), title=title)


def _for_unnamed(lead: OwnLead | None) -> str:
    if lead is None:
        return tr("Alerts as before for that event")
    if lead.minutes == 0:
        return tr("No alert for that event")
    return tr("Alert {lead} before that event", lead=_shown(lead.minutes))


def with_alert(write: Write, minutes: int | None) -> Write:
    """A write to the calendar that also sets the alert."""
    if minutes is None:
        return write
    _check(minutes, write.calendar, write.timing)
    return write.model_copy(update={"alert_minutes": minutes})


async def after_write(db: Database, write: Write, attempt: Attempt, outcome: Outcome) -> Outcome:
    """Set the lead that came with a write. A copy, and a series that is split or moved, keep those of the old."""
    is_new = write.operation in (WriteKind.BRANCH, WriteKind.COPY)
    handover = write.handover if write.patch.timing else None
    if write.alert_minutes is None and not is_new and not handover:
        return outcome
    key = attempt.key
    async with db.write() as tx:
        leads = await alert_leads.of_event(tx, write.event.key) if write.event else []
        if handover:
            leads = [each.model_copy(update={"slot": handover.slot_for(each.slot)}) for each in leads]
        if write.event and not is_new:
            key = write.event.key
        if write.alert_minutes is not None:
            lead = OwnLead(slot=write.slot, onward=not write.slot, minutes=write.alert_minutes)
            leads = alert_leads.with_lead(leads, lead)
        await alert_leads.put(tx, key, leads)
    return outcome.model_copy(update={"receipt": lines(outcome.receipt, line_for(write))})


def line_for(write: Write) -> str | None:
    if write.alert_minutes is None:
        return None
    if write.alert_minutes == 0:
        return tr("Alert: none")
    return tr("Alert: {lead} before", lead=_shown(write.alert_minutes))


def _check(minutes: int, calendar: Calendar, timing: Timing) -> None:
    if not 0 <= minutes <= MOST_MINUTES:
        raise invalid(tr("An alert can come up to a week before."), hint=f"alert_minutes is 0 to {MOST_MINUTES}.")
    if minutes and not isinstance(timing, Timed):
        raise invalid(tr("An event of whole days has no alert, but I can set a reminder."))
    if minutes and calendar.role != Role.MINE:
        raise invalid(tr("Only your own calendars have alerts, but I can set a reminder."))


def _shown(minutes: int) -> str:
    return views.duration(timedelta(minutes=minutes))
