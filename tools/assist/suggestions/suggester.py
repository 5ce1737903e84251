"""Each promising mail becomes at most one card: for its bookings, else for its deadline."""

import itertools
import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from functools import partial

from tools.assist.services import Services
from tools.assist.suggestions import linked_data, model_extract, own_events, store
from tools.assist.suggestions.deadline import reminder_time
from tools.assist.suggestions.matching import Matcher, family_of, not_among, series_in
from tools.assist.suggestions.store import OPEN, UNDER_WAY, Suggestion
from tools.calendar.api import Booking, View, Write, in_file
from tools.core.actions import proposals
from tools.core.actions.proposals import State
from tools.core.caller import FROM_MAIL, Caller, Origin
from tools.core.errors import Code, Failure
from tools.core.feature import Feature
from tools.core.jobs import scheduler
from tools.core.jobs.scheduler import Job, JobKind
from tools.core.outbox import outbox
from tools.core.outbox.message import Message, lines
from tools.core.reader.safe_reader import SetAside
from tools.core.storage.db import Tx
from tools.core.storage.preferences import switch
from tools.core.text.i18n import deferred, ntr, tr
from tools.core.time.times import DAY, show_day
from tools.core.tool import Context, Planned, WriteTool
from tools.mail.api import READABLE, Mail, MailKind, Structured, views
from tools.reminders import api as reminders

log = logging.getLogger(__name__)

SUGGESTIONS = switch("suggestions", deferred("Suggestions from mail"))
# Anyone with a domain of their own can send verified mail.
MOST_A_DAY = 15
MOST_FROM_ONE = 3
AT_ONCE = 50
# Of a sender's bookings, the model is told of so many.
MOST_EARLIER = 20
REST = timedelta(minutes=10)


_PASSING = (Code.BLOCKED, Code.DENIED, Code.VERSION_CONFLICT, Code.NOT_CONNECTED)


@dataclass(frozen=True)
class _Step:
    suggestion: Suggestion
    # None if the calendar needs no change for it.
    write: Write | None


@dataclass(frozen=True)
class _Reading:
    bookings: Sequence[Booking] = ()
    # How many more the mail holds, whose time could not be told.
    unread: int = 0


class Suggester:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._db = services.db
        self._mail = services.mail.bookings
        self.feature = Feature(jobs=[JobKind(READABLE, self._on_job)], preferences=[SUGGESTIONS])

    async def _on_job(self, job: Job) -> None:
        """It goes past those who have to wait, so that no sender's mail stands in the way of another's."""
        put_off = set()
        after = 0
        while mails := await self._mail.promising(after, AT_ONCE):
            after = mails[-1].key
            for mail in mails:
                if mail.party in put_off or not await self._settle(mail):
                    put_off.add(mail.party)
        if put_off:
            async with self._db.write() as tx:
                if await job.still_stands(tx):
                    await scheduler.put(tx, READABLE, "", tx.now + REST)

    async def _settle(self, mail: Mail) -> bool:
        """False if it has to wait: for a service, for the budget, or for a card that is being carried out."""
        try:
            if await SUGGESTIONS.get(self._db.read):
                await self._consider(mail)
        except SetAside as failure:
            sentence = tr("⚠️ I could not read the booking in a mail. {reason}", reason=failure.message)
            async with self._db.write() as tx:
                await outbox.send(tx, Message(lines(sentence, views.title(mail)), private=True, silent=True))
        except Failure as failure:
            if failure.retryable or failure.code in _PASSING:
                return False
        except Exception as error:
            # Without its message, which could quote the mail.
            log.error("No suggestion from %s: %s", mail.id, type(error).__name__)
        async with self._db.write() as tx:
            await self._mail.note_considered(tx, mail)
        return True

    async def _consider(self, mail: Mail) -> None:
        db = self._db.read
        now = self._db.clock.now()
        context = Context(Caller(Origin.ROUTINE, FROM_MAIL, now), now, await self._services.zone.whereabouts(db))
        known = await store.upcoming(db, now)
        # Whatever can put the mail off comes before anything is fetched or paid for.
        await self._require_room(mail, known, now)
        is_structured, is_dated = await self._mail.evidence(mail)
        view = None
        if is_structured or is_dated:
            view = await self._services.calendars.booker.view()
        data = await self._mail.structured(mail) if is_structured else Structured()
        if view and (reading := await self._bookings(mail, data, is_dated, known, context)).bookings:
            await self._suggest(mail, reading, known, view, context)
        elif due := linked_data.payment_due(data.linked_data) or _deadline(mail):
            await self._offer_reminder(mail, due, context)

    async def _require_room(self, mail: Mail, known: list[Suggestion], now: datetime) -> None:
        db = self._db.read
        if not mail.known and await proposals.count_since(db, FROM_MAIL, now - DAY) >= MOST_A_DAY:
            raise Failure(Code.BLOCKED, "There have been enough suggestions for today.")
        if await store.unwelcome_cards(db, mail.party, now) >= MOST_FROM_ONE:
            raise Failure(Code.BLOCKED, "There have been enough suggestions from its sender.")
        if any(each.sender == mail.head.sender.address and each.state in UNDER_WAY for each in known):
            raise Failure(Code.VERSION_CONFLICT, "Its sender's last card is still being carried out.")

    async def _bookings(
        self, mail: Mail, data: Structured, is_dated: bool, known: list[Suggestion], context: Context
    ) -> _Reading:
        reading = _Reading()
        if data.calendars or data.linked_data:
            reading = await self._services.reader.read(partial(_read, data, context), mail.id.encode())
        # An .ics part that books nothing, such as a guest's answer, is about an event that exists.
        if reading.bookings or data.calendars or not is_dated:
            return reading
        return _Reading(await self._ask_model(mail, known, context))

    async def _ask_model(self, mail: Mail, known: list[Suggestion], context: Context) -> list[Booking]:
        model = self._services.model
        if model is None:
            return []
        sender = mail.head.sender.address
        theirs = [each for each in known if each.sender == sender and not each.booking.cancelled][-MOST_EARLIER:]
        hidden = await self._services.withheld.among(self._db.read, [each.mail for each in theirs])
        earlier = [each.booking for each in theirs if each.mail not in hidden]
        return await model_extract.bookings(model, mail, await self._mail.answered(mail), earlier, context)

    async def _suggest(
        self, mail: Mail, reading: _Reading, known: list[Suggestion], view: View, context: Context
    ) -> None:
        matches = Matcher(mail.head.sender.address, mail.id, known, context.now, context.zone).match(reading.bookings)
        changed = matches.changed
        if any(each.state in UNDER_WAY for each in changed):
            raise Failure(Code.VERSION_CONFLICT, "The card that it changes is still being carried out.")
        stale = list({each.card for each in changed if each.card and each.state in OPEN})
        unchanged = [*matches.renumbered, *not_among(not_among(known, changed), matches.renumbered)]
        # What else was on a card that is replaced goes on the new one.
        carried = [each for each in unchanged if each.card in stale]
        steps = [await self._step(each, [*changed, *unchanged], view, context) for each in (*changed, *carried)]
        plan = await self._services.calendars.booker.card([step.write for step in steps if step.write], view, context)
        async with self._db.write() as tx:
            for each in matches.renumbered:
                await store.renumber(tx, each)
            card = await self._show(tx, mail, plan, stale, reading.unread + matches.left_out)
            positions = itertools.count()
            for step in steps:
                if step.write:
                    await store.save(tx, step.suggestion, card, next(positions), context.zone)
                else:
                    await store.save(tx, step.suggestion, None, None, context.zone)
            await self._mail.note_considered(tx, mail)

    async def _step(self, suggestion: Suggestion, among: list[Suggestion], view: View, context: Context) -> _Step:
        booker = self._services.calendars.booker
        booking = suggestion.booking
        family = family_of(suggestion, among)
        series = series_in(family)
        if suggestion.event is None and booking.slot and series and series.event:
            if not await booker.has(series.event, context.zone):
                return _Step(suggestion, None)
            occurrence = f"{series.event}_{booking.slot}"
            if await booker.has(occurrence, context.zone):
                suggestion = replace(suggestion, event=occurrence)
        if suggestion.event is None:
            booking = booking.without([each.booking for each in family if each.booking.slot])
            if there := await booker.event_for(booking, view, context.zone):
                freeing = await booker.free_holds(booking, suggestion.mail, view, context)
                # Anyone can make a booking look like one of the owner's events, so a match only spares a second one.
                if there.event.organizer != suggestion.sender:
                    return _Step(suggestion, freeing)
                event = there.event_id if booking.patch.repeat else there.id
                return _Step(replace(suggestion, event=event), freeing)
            if move := await self._move_of_own_event(suggestion, among, view, context):
                return _Step(suggestion, move)
        return _Step(suggestion, await booker.plan(booking, suggestion.event, suggestion.mail, view, context))

    async def _move_of_own_event(
        self, suggestion: Suggestion, among: list[Suggestion], view: View, context: Context
    ) -> Write | None:
        booking = suggestion.booking
        if not booking.moved_from or booking.cancelled or booking.patch.repeat:
            return None
        mail = await self._mail.by_id(suggestion.mail)
        if mail is None:
            return None
        calendars = self._services.calendars
        found, _ = await calendars.between(view.calendars, context.now, context.now + own_events.AHEAD, context.zone)
        event = own_events.moved_by(booking, mail, found, {each.event for each in among}, context.zone)
        if event is None:
            return None
        write = await calendars.booker.plan(own_events.as_move(booking, event), event.id, mail.id, view, context)
        if write is None:
            return None
        note = tr("You entered this event yourself. That it moves is the word of {sender}.", sender=suggestion.sender)
        return write.model_copy(update={"notes": (note, *write.notes)})

    async def _show(self, tx: Tx, mail: Mail, plan: list[Planned], stale: list[str], left_out: int) -> str | None:
        if plan:
            return await self._propose(tx, mail, plan, stale, left_out)
        for old in stale:
            await self._services.approvals.close(
                tx, old, OPEN, State.CANCELLED, FROM_MAIL, tr("A later mail outdates it.")
            )
        return None

    async def _propose(
        self, tx: Tx, mail: Mail, plan: list[Planned], stale: Sequence[str] = (), left_out: int = 0
    ) -> str:
        note = views.title(mail)
        if left_out:
            note += "\n" + ntr(
                "⚠️ {n} more booking in this mail is not on this card.",
                "⚠️ {n} more bookings in this mail are not on this card.",
                left_out,
            )
        if not stale and await store.unwelcome_cards(tx, mail.party, tx.now) == MOST_FROM_ONE - 1:
            note += "\n" + tr("Any more from this sender wait until you take one, or for a day.")
        card = await self._services.approvals.propose(tx, FROM_MAIL, plan, stale, note=note, silent=True)
        await store.note_card(tx, card, mail.party)
        return card

    async def _offer_reminder(self, mail: Mail, deadline: str, context: Context) -> None:
        at = reminder_time(deadline, context.now, context.zone)
        if at is None:
            return
        day, _, hour = deadline.partition("T")
        due = f"{show_day(date.fromisoformat(day))} {hour}".strip()
        tool = self._services.toolbox.get("reminder_create")
        assert isinstance(tool, WriteTool)
        text = tr("{what} · due {time}", what=views.wanted(mail), time=due)
        change = await tool.plan(tool.arguments(text=text, at=at.isoformat()), context)
        change = change.model_copy(update={"made_from": mail.id, "source": reminders.Source(mail=mail.id)})
        async with self._db.write() as tx:
            if await store.claim_deadline(tx, mail.head.sender.address, day):
                await self._propose(tx, mail, [tool.planned(change)])


def _read(data: Structured, context: Context) -> _Reading:
    """Where a mail has both, they tell of the same, and JSON-LD names the airports."""
    linked = _Reading(linked_data.bookings(data.linked_data, context), linked_data.unread(data.linked_data, context))
    if linked.bookings and not linked.unread:
        return linked
    in_files = [each for file in data.calendars for each in in_file(file, context.zone)]
    return _Reading(in_files) if in_files else linked


def _deadline(mail: Mail) -> str | None:
    if mail.kind not in (MailKind.IMPORTANT, MailKind.NEEDS_REPLY):
        return None
    return mail.deadline
