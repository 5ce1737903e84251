"""Each promising mail becomes at most one card: for its bookings, else for its deadline."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from functools import partial
from zoneinfo import ZoneInfo

from tools.assist.services import Services
from tools.assist.suggestions import linked_data, model_extract, store
from tools.assist.suggestions.deadline import reminder_time
from tools.assist.suggestions.store import Suggestion
from tools.calendar.api import MOST_IN_A_MAIL, Booking, View, in_file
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
from tools.core.text.i18n import deferred, tr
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
REST = timedelta(minutes=10)


_OPEN = (State.PENDING, State.EXPIRED)
_UNDER_WAY = (State.APPROVED, State.RUNNING)

_PASSING = (Code.BLOCKED, Code.DENIED, Code.VERSION_CONFLICT, Code.NOT_CONNECTED)


@dataclass(frozen=True)
class _Step:
    suggestion: Suggestion
    # None if the calendar needs no change for it.
    write: Planned | None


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
        if view and (bookings := await self._bookings(mail, data, is_dated, known, context)):
            await self._suggest(mail, _new_or_changed(mail, bookings, known, context), known, view, context)
        elif due := linked_data.payment_due(data.linked_data) or _deadline(mail):
            await self._offer_reminder(mail, due, context)

    async def _require_room(self, mail: Mail, known: list[Suggestion], now: datetime) -> None:
        db = self._db.read
        if not mail.known and await proposals.count_since(db, FROM_MAIL, now - DAY) >= MOST_A_DAY:
            raise Failure(Code.BLOCKED, "There have been enough suggestions for today.")
        if await store.unwelcome_cards(db, mail.party, now) >= MOST_FROM_ONE:
            raise Failure(Code.BLOCKED, "There have been enough suggestions from its sender.")
        if any(each.sender == mail.head.sender.address and each.state in _UNDER_WAY for each in known):
            raise Failure(Code.VERSION_CONFLICT, "Its sender's last card is still being carried out.")

    async def _bookings(
        self, mail: Mail, data: Structured, is_dated: bool, known: list[Suggestion], context: Context
    ) -> list[Booking]:
        bookings = []
        if data.calendars or data.linked_data:
            bookings = await self._services.reader.read(partial(_read, data, context), mail.id.encode())
        # An .ics part that books nothing, such as a guest's answer, is about an event that exists.
        if bookings or data.calendars or not is_dated:
            return bookings
        return await self._ask_model(mail, known, context)

    async def _ask_model(self, mail: Mail, known: list[Suggestion], context: Context) -> list[Booking]:
        model = self._services.model
        if model is None:
            return []
        theirs = [each for each in known if each.sender == mail.head.sender.address and not each.booking.cancelled][
            -20:
        ]
        hidden = await self._services.withheld.among(self._db.read, [each.mail for each in theirs])
        earlier = [each.booking for each in theirs if each.mail not in hidden]
        return await model_extract.bookings(model, mail, await self._mail.answered(mail), earlier, context)

    async def _suggest(
        self, mail: Mail, changed: list[Suggestion], known: list[Suggestion], view: View, context: Context
    ) -> None:
        if not changed:
            return
        stale = list({each.card for each in changed if each.card and each.state in _OPEN})
        # What else was on a card that is replaced goes on the new one.
        carried = [each for each in _not_among(known, changed) if each.card in stale]
        steps = [await self._step(each, view, context) for each in (*changed, *carried)]
        async with self._db.write() as tx:
            await self._show(tx, mail, steps, stale, context.zone)
            await self._mail.note_considered(tx, mail)

    async def _step(self, suggestion: Suggestion, view: View, context: Context) -> _Step:
        booker = self._services.calendars.booker
        if suggestion.event is None and (there := await booker.event_for(suggestion.booking, view, context.zone)):
            # Anyone can make a booking look like one of the owner's events, so a match only spares a second one.
            if there.event.organizer != suggestion.sender:
                return _Step(suggestion, None)
            event = there.event_id if suggestion.booking.patch.repeat else there.id
            return _Step(replace(suggestion, event=event), None)
        return _Step(
            suggestion, await booker.plan(suggestion.booking, suggestion.event, suggestion.mail, view, context)
        )

    async def _show(self, tx: Tx, mail: Mail, steps: list[_Step], stale: list[str], zone: ZoneInfo) -> None:
        approvals = self._services.approvals
        plan = [step.write for step in steps if step.write]
        card = None
        if plan:
            card = await self._propose(tx, mail, plan, stale)
        else:
            for old in stale:
                await approvals.close(tx, old, _OPEN, State.CANCELLED, FROM_MAIL, tr("A later mail outdates it."))
        for step in steps:
            if step.write:
                await store.save(tx, step.suggestion, card, plan.index(step.write), zone)
            else:
                await store.save(tx, step.suggestion, None, None, zone)

    async def _propose(self, tx: Tx, mail: Mail, plan: list[Planned], stale: Sequence[str] = ()) -> str:
        note = views.title(mail)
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


def _read(data: Structured, context: Context) -> list[Booking]:
    """Where a mail has both, they tell of the same, and JSON-LD names the airports."""
    return linked_data.bookings(data.linked_data, context) or [
        each for file in data.calendars for each in in_file(file, context.zone)
    ]


def _deadline(mail: Mail) -> str | None:
    if mail.kind not in (MailKind.IMPORTANT, MailKind.NEEDS_REPLY):
        return None
    return mail.deadline


def _not_among(suggestions: Sequence[Suggestion], others: Sequence[Suggestion]) -> list[Suggestion]:
    taken = {other.id for other in others}
    return [each for each in suggestions if each.id not in taken]


def _new_or_changed(
    mail: Mail, bookings: Sequence[Booking], known: Sequence[Suggestion], context: Context
) -> list[Suggestion]:
    """What the mail adds to the known suggestions, without those that the owner has dismissed."""
    sender = mail.head.sender.address
    theirs = [each for each in known if each.sender == sender]
    found: list[Suggestion] = []
    for booking in bookings:
        if earlier := _meant(booking, bookings, theirs, context.zone):
            found += _updated(_not_among(earlier, found), booking, mail, context.zone)
        elif _is_new(booking, [*known, *found], context):
            found.append(Suggestion(sender, mail.id, booking))
    return found[:MOST_IN_A_MAIL]


def _updated(earlier: list[Suggestion], booking: Booking, mail: Mail, zone: ZoneInfo) -> Iterator[Suggestion]:
    """A cancellation is about all of the earlier suggestions, and a change about the first."""
    if not booking.cancelled:
        earlier = earlier[:1]
    for each in earlier:
        if each.dismissed:
            continue
        now = booking.after(each.booking)
        if not now.repeats(each.booking, zone):
            # The event of a booking that was called off may be gone, so it is looked for anew.
            event = None if each.booking.cancelled else each.event
            yield replace(each, mail=mail.id, booking=now, event=event)


def _is_new(booking: Booking, known: Sequence[Suggestion], context: Context) -> bool:
    if booking.cancelled or booking.ends(context.now, context.zone) <= context.now:
        return False
    standing = (each.booking.patch for each in known if not each.booking.cancelled)
    return not any(booking.looks_like(other, context.zone) for other in standing)


def _meant(new: Booking, beside: Sequence[Booking], known: Sequence[Suggestion], zone: ZoneInfo) -> list[Suggestion]:
    """One order may hold several days of the same thing, and then their starts tell them apart."""
    about = [each for each in known if _is_about(new, each.booking, zone)]
    return [each for each in about if new.looks_like(each.booking.patch, zone)] or [
        each for each in about if not any(other.looks_like(each.booking.patch, zone) for other in beside)
    ]


def _is_about(new: Booking, old: Booking, zone: ZoneInfo) -> bool:
    if new.reference == old.reference:
        return new.leg == old.leg or (new.cancelled and not new.leg)
    return new.cancelled and new.looks_like(old.patch, zone)
