"""A booking that a mail tells of, and the write that would bring the calendar in line with it."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from pydantic import BaseModel

from tools.calendar import preferences, views
from tools.calendar.mirror import successors
from tools.calendar.mirror.agenda import Agenda, Family, View
from tools.calendar.model import series
from tools.calendar.model.events import LONGEST_TITLE, GuestMail, Patch, Repeat
from tools.calendar.model.expansion import Occurrence
from tools.calendar.model.timing import AllDay, Timed, Timing, at_slot, length, same_time, slot_of
from tools.calendar.preferences import CalendarAccess
from tools.calendar.read.holds import held
from tools.calendar.read.tools import find
from tools.calendar.write import holds
from tools.calendar.write.arguments import CreateArguments, patch_of
from tools.calendar.write.clashes import with_clashes
from tools.calendar.write.payloads import Scope, Write, WriteKind
from tools.calendar.write.tools import CalendarCreate, CalendarDelete, CalendarUpdate, CalendarWrite
from tools.core.errors import Failure
from tools.core.storage.db import Database
from tools.core.text import fts
from tools.core.text.clean import one_line
from tools.core.text.i18n import english, tr
from tools.core.time.times import DAY, parse_time
from tools.core.tool import Context, Json, Planned

MOST_IN_A_MAIL = 8
USUAL_LENGTH = timedelta(hours=1)
# Added to midnight in any zone from UTC-10 to UTC+13, it gives a time in UTC on the same date.
_INTO_THE_DAY = timedelta(hours=13)


class Booking(BaseModel, frozen=True):
    # The sender's name for it, if there is one, and which leg of that it is.
    reference: str = ""
    leg: str = ""
    # Only a cancellation can be without its timing.
    patch: Patch = Patch()
    cancelled: bool = False
    end_guessed: bool = False
    # For one occurrence of the series with the same reference. An `onward` one cancels all later ones too.
    slot: str = ""
    onward: bool = False
    # An invitation's version, and whose it is.
    sequence: int | None = None
    organizer: str = ""
    # Who sent this version, if not the sender of the first.
    changed_by: str = ""
    # If it moves an appointment that no earlier mail booked: the old start or day in ISO 8601, or "unknown".
    moved_from: str = ""

    @classmethod
    def of(cls, context: Context, title: str, location: str, **times: str | None) -> "Booking":
        """`times` are as `calendar_create` takes them, but a start needs no end."""
        texts = {"title": one_line(title, LONGEST_TITLE), "location": one_line(location, LONGEST_TITLE) or None}
        if guessed := bool(times.get("start") and not times.get("end")):
            times |= {"end": (parse_time(times["start"] or "", "start") + USUAL_LENGTH).isoformat(), "end_zone": None}
        return cls(patch=patch_of(CreateArguments.model_validate(texts | times), None, context), end_guessed=guessed)

    def after(self, old: "Booking") -> "Booking":
        """What stands once this has been said of `old`. A mail that names no end does not shorten a flight."""
        ours = self.patch.timing
        theirs = old.patch.timing
        sequence = old.sequence
        if self.sequence is not None and self.reference == old.reference:
            sequence = self.sequence
        if self.cancelled:
            return old.model_copy(update={"cancelled": True, "onward": self.onward, "sequence": sequence})
        patch = self.patch
        if self.end_guessed and isinstance(ours, Timed) and isinstance(theirs, Timed):
            timing = ours.model_copy(update={"end": ours.start + length(theirs), "end_zone": theirs.end_zone})
            patch = patch.model_copy(update={"timing": timing})
        organizer = self.organizer or old.organizer
        return self.model_copy(update={"patch": patch, "sequence": sequence, "organizer": organizer})

    def predates(self, other: "Booking") -> bool:
        return self.sequence is not None and other.sequence is not None and self.sequence < other.sequence

    def is_older_than(self, other: "Booking") -> bool:
        """Whether it is an earlier version of the same event, or of the same occurrence."""
        return (self.reference, self.slot) == (other.reference, other.slot) and self.predates(other)

    def within(self, whole: "Booking") -> "Booking":
        """An occurrence, with its slot as its series names it."""
        assert whole.patch.timing is not None
        return self.model_copy(update={"slot": _slot_in(whole.patch.timing, self.slot)})

    def without(self, occurrences: Sequence["Booking"]) -> "Booking":
        """A series, less the dates that have been cancelled or changed one by one."""
        timing = self.patch.timing
        repeat = self.patch.repeat
        if timing is None or repeat is None:
            return self
        for each in occurrences:
            slot = each.within(self).slot
            if each.onward:
                repeat, _ = series.divided(timing, repeat, slot)
            else:
                repeat = repeat.model_copy(update={"excluded": tuple(sorted({*repeat.excluded, slot}))})
        return self.model_copy(update={"patch": self.patch.model_copy(update={"repeat": repeat})})

    def gaps_since(self, old: "Booking") -> list["Booking"]:
        """Some programs cancel an occurrence by sending its series again, with that date left out."""
        timing = self.patch.timing
        if self.cancelled or timing is None:
            return []
        gaps = []
        for slot in sorted(_excluded(self.patch) - _excluded(old.patch)):
            patch = Patch(title=self.patch.title, timing=at_slot(timing, slot))
            gaps.append(self.model_copy(update={"slot": slot, "cancelled": True, "patch": patch}))
        return gaps

    def with_guest(self, address: str) -> "Booking":
        return self.model_copy(update={"patch": self.patch.model_copy(update={"add_guests": (address,)})})

    def describe(self, zone: ZoneInfo) -> str:
        """For a model."""
        when = english(views.when(self.patch.timing, zone)) if self.patch.timing else "cancelled"
        return f"{self.patch.title}, {when}"

    def ends(self, now: datetime, zone: ZoneInfo) -> datetime:
        """A series counts as going on for a year, and a moved occurrence until both of its times are past."""
        timing = self.patch.timing
        if self.patch.repeat:
            return now + 365 * DAY
        if timing is None:
            return now
        if self.slot:
            return max(timing.span(zone)[1], at_slot(timing, self.slot).span(zone)[1])
        return timing.span(zone)[1]

    def repeats(self, other: "Booking", zone: ZoneInfo) -> bool:
        """Whether it adds nothing to `other`."""
        ours = self.patch
        theirs = other.patch
        if self.cancelled or other.cancelled or ours.timing is None or theirs.timing is None:
            return (self.cancelled, self.onward) == (other.cancelled, other.onward)
        same_times = same_time(ours.timing, theirs.timing, zone) and _rules(ours.repeat) == _rules(theirs.repeat)
        return same_times and _excluded(ours) <= _excluded(theirs) and ours.location in (None, theirs.location)

    def looks_like(self, other: Patch, zone: ZoneInfo) -> bool:
        """The same start and a word in common. Where one is for whole days, the same day and most of the words."""
        title = other.title
        timing = other.timing
        if self.patch.timing is None or timing is None:
            return False
        ours, theirs = (set(fts.telling_words(each or "") or [each or ""]) for each in (self.patch.title, title))
        starts = self.patch.timing.span(zone)[0], timing.span(zone)[0]
        if isinstance(self.patch.timing, AllDay) or isinstance(timing, AllDay):
            same_day = starts[0].astimezone(zone).date() == starts[1].astimezone(zone).date()
            # A trip called "Lisbon" is not the stay at the Lisbon Marriott, nor is one hotel another.
            return same_day and 3 * len(ours & theirs) > 2 * max(len(ours), len(theirs))
        return starts[0] == starts[1] and bool(ours & theirs)


def _slot_in(whole: Timing, slot: str) -> str:
    """Outlook names an occurrence of whole days by its own midnight, and others name a timed one by its date."""
    if "T" not in slot:
        return slot_of(whole, date.fromisoformat(slot))
    if isinstance(whole, AllDay):
        return slot_of(whole, (datetime.fromisoformat(slot) + _INTO_THE_DAY).date())
    return slot


def _excluded(patch: Patch) -> set[str]:
    return set(patch.repeat.excluded) if patch.repeat else set()


def _rules(repeat: Repeat | None) -> list[str]:
    """In one order, since a provider may rewrite them."""
    return sorted(part for rule in (repeat.rules if repeat else ()) for part in rule.split(";"))


def _from_mail(writes: Sequence[Write], mail: str) -> tuple[Write, ...]:
    return tuple(each.model_copy(update={"outside": True, "made_from": mail}) for each in writes)


class Booker:
    def __init__(
        self, db: Database, agenda: Agenda, create: CalendarCreate, update: CalendarUpdate, delete: CalendarDelete
    ) -> None:
        self._db = db
        self._agenda = agenda
        self._create = create
        self._update = update
        self._delete = delete

    async def view(self) -> View | None:
        """None if the access level allows no write. It raises while there is nowhere to add an event."""
        if await preferences.ACCESS.get(self._db.read) != CalendarAccess.WRITE:
            return None
        view = await self._create.view()
        await self._agenda.destination(view, None)
        return view

    async def event_for(self, booking: Booking, view: View, zone: ZoneInfo) -> Occurrence | None:
        """The event that seems to stand for it already."""
        if booking.patch.timing is None:
            return None
        start = booking.patch.timing.span(zone)[0]
        found, _ = await self._agenda.between(view.calendars, start - DAY, start + DAY, zone)
        found = [each for each in found if not each.event.hold]
        same = (each for each in found if booking.looks_like(Patch(title=each.event.title, timing=each.timing), zone))
        return next(same, None)

    async def has(self, event: str, zone: ZoneInfo) -> bool:
        try:
            await self._find(event, zone)
        except Failure:
            return False
        return True

    async def _find(self, event: str, zone: ZoneInfo) -> tuple[Family, Occurrence]:
        """The owner may have moved it to another calendar since it was booked."""
        prefix, name, *slot = event.split("_", 2)
        now = await successors.locate(self._db.read, f"{prefix}_{name}", "".join(slot), None, zone)
        return await find(self._db.read, now.id if now else event, zone)

    async def plan(self, booking: Booking, event: str | None, mail: str, view: View, context: Context) -> Write | None:
        """None if nothing needs changing, or if that cannot be done: the event may be gone, or not ours to change."""
        try:
            if event:
                write = await self._change(booking, event, view, context.zone)
            else:
                write = await self._add(booking, view, context)
        except Failure as failure:
            if failure.retryable:
                raise
            return None
        if write is None:
            return None
        write = write.model_copy(update={"frees": _from_mail(write.frees, mail)})
        notes = write.notes
        if booking.changed_by:
            notes = (tr("Sent by {sender}, who did not send the first invitation.", sender=booking.changed_by), *notes)
        return write.model_copy(update={"outside": True, "imported": True, "made_from": mail, "notes": notes})

    async def free_holds(self, booking: Booking, mail: str, view: View, context: Context) -> Write | None:
        """For a booking that is in the calendar already, as when the other side picked a time by inviting."""
        hold = await self._picked(booking, view, context)
        if hold is None:
            return None
        freed = await self._delete.held_with(hold, view, context.zone)
        first, *others = _from_mail(await self._delete.plan_freeing(freed, view, context.zone), mail)
        return first.model_copy(update={"frees": tuple(others)})

    async def card(self, writes: Sequence[Write], view: View, context: Context) -> list[Planned]:
        """The steps of one card, in the same order, and after them those that free holds."""
        tools: dict[WriteKind, CalendarWrite[Any]] = {WriteKind.CREATE: self._create, WriteKind.UPDATE: self._update}
        if len(writes) > 1:
            writes = await with_clashes(holds.on_one_card(writes), self._agenda, view, context.now, context.zone)
        steps = [write.model_copy(update={"frees": ()}) for write in writes]
        steps += [each for write in writes for each in write.frees]
        return [tools.get(write.operation, self._delete).planned(write) for write in steps]

    async def _add(self, booking: Booking, view: View, context: Context) -> Write | None:
        if booking.cancelled:
            return None
        patch = booking.patch
        hold = await self._picked(booking, view, context)
        calendar = hold.calendar if hold else await self._agenda.destination(view, None)
        if not (calendar.info.own and calendar.info.guest_mail == GuestMail.ON_REQUEST):
            patch = patch.model_copy(update={"add_guests": ()})
        if hold is None:
            return await self._create.plan_patch(patch, view, None, context)
        timing = patch.timing
        if timing and booking.end_guessed:
            timing = holds.timing_within(hold, timing)
        if timing and same_time(timing, hold.timing, context.zone):
            timing = None
        patch = patch.model_copy(update={"timing": timing, "hold": "", "outside": True})
        family, _ = await find(self._db.read, hold.id, context.zone)
        return await self._update.plan_change(view, family, hold, None, patch, context.zone)

    async def _picked(self, booking: Booking, view: View, context: Context) -> Occurrence | None:
        if booking.cancelled:
            return None
        found = await held(self._db.read, view.calendars, context.now, context.zone)
        # Only a mail that answers the owner brings its sender as a guest.
        return holds.picked(found, booking.patch, bool(booking.patch.add_guests), context.zone)

    async def _change(self, booking: Booking, event: str, view: View, zone: ZoneInfo) -> Write | None:
        family, occurrence = await self._find(event, zone)
        if booking.cancelled:
            scope = Scope.FOLLOWING if booking.onward else None
            return await self._update.plan_change(view, family, occurrence, scope, None, zone)
        booked = booking.patch
        changes: Json = {}
        if booked.timing and not same_time(booked.timing, occurrence.timing, zone):
            changes["timing"] = booked.timing
        if booked.location != occurrence.event.location:
            changes["location"] = booked.location
        if not occurrence.slot and _rules(booked.repeat) != _rules(occurrence.event.repeat):
            changes["repeat"] = booked.repeat
        patch = Patch(**changes)
        if patch == Patch():
            return None
        return await self._update.plan_change(view, family, occurrence, None, patch, zone)
