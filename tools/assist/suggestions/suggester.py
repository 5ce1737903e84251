"""Each promising mail becomes at most one card: for its bookings, else for its deadline."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from tools.assist.services import Services
from tools.assist.suggestions import linked_data, model_extract, store
from tools.assist.suggestions.store import CALLER, Suggestion
from tools.calendar.api import MOST_IN_A_MAIL, Booking, View, in_file
from tools.core.actions.proposals import State
from tools.core.errors import Code, Failure
from tools.core.feature import Feature
from tools.core.jobs import scheduler
from tools.core.jobs.scheduler import Job, JobKind
from tools.core.privacy import provenance
from tools.core.storage.preferences import switch
from tools.core.time.times import DAY, show_day, to_instant
from tools.core.tool import Caller, Context, Origin, Planned, WriteTool
from tools.mail.api import READABLE, Mail, MailKind, Structured, views

log = logging.getLogger(__name__)

SUGGESTIONS = switch("suggestions", "Suggestions from mail")
# Anyone with a domain of their own can send verified mail.
MOST_A_DAY = 15
AT_ONCE = 50
REST = timedelta(minutes=10)
REMIND_AT = time(9)

_OPEN = (State.PENDING, State.EXPIRED)
_UNDER_WAY = (State.APPROVED, State.RUNNING)


class Suggester:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._db = services.db
        self._mail = services.mail.bookings
        self.feature = Feature(jobs=[JobKind(READABLE, self._on_job)], preferences=[SUGGESTIONS])

    async def _on_job(self, job: Job) -> None:
        mails, put_off = await self._mail.promising(AT_ONCE), set()
        for mail in mails:
            if mail.head.sender.address in put_off or not await self._settle(mail):
                put_off.add(mail.head.sender.address)
        if put_off or len(mails) == AT_ONCE:
            async with self._db.write() as tx:
                if await job.still_stands(tx):
                    await scheduler.put(tx, READABLE, "", tx.now + REST if put_off else tx.now)

    async def _settle(self, mail: Mail) -> bool:
        """False if it has to wait: for a service, for the budget, or for a card that is being carried out."""
        try:
            if await SUGGESTIONS.get(self._db.read):
                await self._consider(mail)
        except Failure as failure:
            if failure.retryable or failure.code in (Code.BLOCKED, Code.VERSION_CONFLICT, Code.NOT_CONNECTED):
                return False
        except Exception as error:
            # Without its message, which could quote the mail.
            log.error("No suggestion from %s: %s", mail.id, type(error).__name__)
        async with self._db.write() as tx:
            await self._mail.note_considered(tx, mail)
        return True

    async def _consider(self, mail: Mail) -> None:
        db, now = self._db.read, self._db.clock.now()
        if await store.cards_since(db, now - DAY) >= MOST_A_DAY:
            raise Failure(Code.BLOCKED, "There have been enough suggestions for today.")
        context = Context(Caller(Origin.ROUTINE, CALLER, now), now, await self._services.zone.whereabouts(db))
        # Whatever can put the mail off comes before anything is fetched or paid for.
        known = await store.upcoming(db, now)
        if any(each.sender == mail.head.sender.address and each.state in _UNDER_WAY for each in known):
            raise Failure(Code.VERSION_CONFLICT, "Its sender's last card is still being carried out.")
        is_structured, is_dated = await self._mail.promises(mail)
        view = await self._services.calendars.booker.view() if is_structured or is_dated else None
        data = await self._mail.structured(mail) if is_structured else Structured()
        bookings = await asyncio.to_thread(_read, data, context) if view else []
        # An .ics part that books nothing, such as a guest's answer, is about an event that exists.
        if view and is_dated and not (bookings or data.calendars):
            bookings = await self._ask_model(mail, known, context)
        if view and bookings:
            await self._suggest(mail, _new_or_changed(mail, bookings, known, context), known, view, context)
        elif due := linked_data.payment_due(data.linked_data) or _deadline(mail):
            await self._offer_reminder(mail, date.fromisoformat(due[:10]), context)

    async def _ask_model(self, mail: Mail, known: list[Suggestion], context: Context) -> list[Booking]:
        theirs = [each for each in known if each.sender == mail.head.sender.address and not each.booking.cancelled]
        earlier = [
            each.booking for each in theirs[-20:] if not await provenance.any_withheld(self._db.read, [each.mail])
        ]
        model, answered = self._services.model, await self._mail.answered(mail)
        return await model_extract.bookings(model, mail, answered, earlier, context) if model else []

    async def _suggest(
        self, mail: Mail, changed: list[Suggestion], known: list[Suggestion], view: View, context: Context
    ) -> None:
        if not changed:
            return
        stale = list({each.card for each in changed if each.card and each.state in _OPEN})
        # What else was on a card that is replaced goes on the new one.
        changed += [each for each in known if each.card in stale and all(each.id != other.id for other in changed)]
        booker, approvals, zone = self._services.calendars.booker, self._services.approvals, context.zone
        steps: list[tuple[Suggestion, Planned | None]] = []
        for each in changed:
            if each.event is None and (there := await booker.event_for(each.booking, view, zone)):
                steps.append((replace(each, event=there), None))
            else:
                steps.append((each, await booker.plan(each.booking, each.event, each.mail, view, context)))
        async with self._db.write() as tx:
            plan = [step for _, step in steps if step]
            card = (
                await approvals.propose(tx, CALLER, plan, stale, note=views.title(mail), silent=True) if plan else None
            )
            for old in () if card else stale:
                await approvals.close(tx, old, _OPEN, State.CANCELLED, CALLER, "A later mail outdates it.")
            for each, step in steps:
                await store.save(tx, each, card if step else None, plan.index(step) if step else None, zone)
            await self._mail.note_considered(tx, mail)

    async def _offer_reminder(self, mail: Mail, due: date, context: Context) -> None:
        times = (to_instant(datetime.combine(day, REMIND_AT), context.zone) for day in (due - DAY, due))
        tool = self._services.toolbox.get("reminder_create")
        assert isinstance(tool, WriteTool)
        # What is due today is pushed as urgent instead.
        if at := next(
            (at for at in times if at > context.now and due > context.now.astimezone(context.zone).date()), None
        ):
            text = f"Due {show_day(due)}: {views.title(mail)}"
            change = await tool.plan(tool.arguments(text=text, at=at.isoformat()), context)
            async with self._db.write() as tx:
                if await store.claim_deadline(tx, mail.head.sender.address, due.isoformat()):
                    plan = [tool.planned(change.model_copy(update={"made_from": mail.id}))]
                    await self._services.approvals.propose(tx, CALLER, plan, silent=True)


def _read(data: Structured, context: Context) -> list[Booking]:
    """Where a mail has both, they tell of the same, and JSON-LD names the airports."""
    return linked_data.bookings(data.linked_data, context) or [
        each for file in data.calendars for each in in_file(file, context.zone)
    ]


def _deadline(mail: Mail) -> str | None:
    return mail.deadline if mail.kind in (MailKind.IMPORTANT, MailKind.NEEDS_REPLY) else None


def _new_or_changed(
    mail: Mail, bookings: Sequence[Booking], known: Sequence[Suggestion], context: Context
) -> list[Suggestion]:
    """What is new or changed, and was not dismissed."""
    sender, zone, changed = mail.head.sender.address, context.zone, list[Suggestion]()
    theirs = [each for each in known if each.sender == sender]
    for booking in bookings:
        earlier = _meant(booking, bookings, theirs, zone)
        untouched = [each for each in earlier if all(each.id != other.id for other in changed)]
        for each in untouched if booking.cancelled else untouched[:1]:
            if not (each.dismissed or (now := booking.after(each.booking)).repeats(each.booking, zone)):
                # The event of a booking that was called off may be gone, so it is looked for anew.
                event = None if each.booking.cancelled else each.event
                changed.append(replace(each, mail=mail.id, booking=now, event=event))
        others = (each.booking.patch for each in (*known, *changed) if not each.booking.cancelled)
        seen = earlier or any(booking.looks_like(other, zone) for other in others)
        if not (seen or booking.cancelled or booking.ends(context.now, zone) <= context.now):
            changed.append(Suggestion(sender, mail.id, booking))
    return changed[:MOST_IN_A_MAIL]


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
