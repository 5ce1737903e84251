"""What a mail's bookings add to the suggestions that are known, and who may change which. Pure rules."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from zoneinfo import ZoneInfo

from tools.assist.suggestions.store import Suggestion
from tools.calendar.api import MOST_IN_A_MAIL, Booking
from tools.people import likeness


@dataclass
class Matches:
    # New or changed, without those that the owner has dismissed.
    changed: list[Suggestion] = field(default_factory=list)
    # The same as before, under a higher sequence.
    renumbered: list[Suggestion] = field(default_factory=list)
    # How many more there were than a card takes.
    left_out: int = 0


def _theirs(sender: str, booking: Booking, known: Sequence[Suggestion]) -> list[Suggestion]:
    """What a sender may change with this booking: their own, and the same invitation if they speak for it."""
    own = [each for each in known if each.sender == sender]
    if not booking.organizer or not likeness.speaks_for(sender, booking.organizer):
        return own
    name = booking.reference, booking.organizer
    same = [each for each in known if (each.booking.reference, each.booking.organizer) == name]
    if vouched := [each for each in same if likeness.speaks_for(each.sender, booking.organizer)]:
        return [*own, *(each for each in vouched if each not in own)]
    # Any guest can name the organizer, so a copy from elsewhere counts only for the event or card that it brought.
    return [*own, *(each for each in same if each.event or each.awaits_event)]


def family_of(one: Suggestion, among: Sequence[Suggestion]) -> list[Suggestion]:
    """Its series and that series' changed occurrences, whichever of them it is."""
    theirs = _theirs(one.sender, one.booking, among)
    return [each for each in theirs if each.booking.reference == one.booking.reference]


def series_in(family: Sequence[Suggestion]) -> Suggestion | None:
    return next((each for each in family if each.booking.patch.repeat), None)


def not_among(suggestions: Sequence[Suggestion], others: Sequence[Suggestion]) -> list[Suggestion]:
    taken = {other.id for other in others}
    return [each for each in suggestions if each.id not in taken]


class Matcher:
    """For one mail."""

    def __init__(self, sender: str, mail: str, known: Sequence[Suggestion], now: datetime, zone: ZoneInfo) -> None:
        self._sender = sender
        self._mail = mail
        self._known = known
        self._now = now
        self._zone = zone
        self._found = Matches()

    def match(self, bookings: Sequence[Booking]) -> Matches:
        current = [each for each in bookings if not any(each.is_older_than(other) for other in bookings)]
        whole = [each for each in current if not each.slot]
        for booking in whole:
            self._whole(booking, whole)
        for booking in current:
            if booking.slot:
                self._occurrence(booking, with_series=any(each.reference == booking.reference for each in whole))
        changed = self._found.changed
        return replace(self._found, changed=changed[:MOST_IN_A_MAIL], left_out=len(changed[MOST_IN_A_MAIL:]))

    def _is_outdated(self, booking: Booking, known: Suggestion) -> bool:
        """A sequence that someone else made up must not silence the organizer."""
        last_sender = known.booking.changed_by or known.sender
        binds = last_sender == self._sender or likeness.speaks_for(last_sender, known.booking.organizer)
        return binds and booking.reference == known.booking.reference and booking.predates(known.booking)

    def _whole(self, booking: Booking, beside: Sequence[Booking]) -> None:
        """A single event or a whole series."""
        theirs = _theirs(self._sender, booking, self._known)
        earlier = _meant(booking, beside, [each for each in theirs if not each.booking.slot], self._zone)
        if any(self._is_outdated(booking, each) for each in earlier):
            return
        if not earlier:
            self._add(booking)
        earlier = not_among(earlier, self._found.changed)
        # A cancellation is about all of the earlier suggestions, and a change about the first.
        for each in earlier if booking.cancelled else earlier[:1]:
            self._update(each, booking)
            if each.event and not each.booking.cancelled:
                for gap in booking.gaps_since(each.booking):
                    self._occurrence(gap, with_series=True)
        if booking.cancelled:
            family = [each for each in theirs if each.booking.reference == booking.reference]
            self._found.changed += _cancelled_with_series(not_among(family, self._found.changed), family)

    def _occurrence(self, booking: Booking, *, with_series: bool) -> None:
        standing = [*not_among(self._known, self._found.changed), *self._found.changed]
        family = family_of(Suggestion(self._sender, self._mail, booking), standing)
        series = series_in(family)
        if series:
            booking = booking.within(series.booking)
        earlier = next((each for each in family if each.booking.slot == booking.slot), None)
        if (series and series.dismissed) or earlier in self._found.changed:
            return
        if earlier:
            if not self._is_outdated(booking, earlier):
                self._update(earlier, booking)
        elif series is None:
            self._add(booking)
        elif self._is_ahead(booking) and (with_series or not self._is_outdated(booking, series)):
            self._found.changed.append(Suggestion(series.sender, self._mail, self._signed(booking, series)))
            # A series that is not in the calendar yet is proposed anew, without that date.
            if series.awaits_event and series not in self._found.changed:
                self._found.changed.append(series)

    def _add(self, booking: Booking) -> None:
        if not self._is_ahead(booking):
            return
        if booking.cancelled:
            # Kept, since the invitation that it calls off may still be on its way.
            is_new = bool(booking.sequence) and all(each.booking != booking for each in self._found.changed)
        else:
            is_new = not any(self._spares(each.booking, booking) for each in (*self._known, *self._found.changed))
        if is_new:
            self._found.changed.append(Suggestion(self._sender, self._mail, booking))

    def _is_ahead(self, booking: Booking) -> bool:
        return booking.ends(self._now, self._zone) > self._now

    def _spares(self, old: Booking, new: Booking) -> bool:
        is_its_occurrence = old.reference == new.reference and bool(old.slot and new.patch.repeat)
        return not old.cancelled and not is_its_occurrence and new.looks_like(old.patch, self._zone)

    def _update(self, earlier: Suggestion, booking: Booking) -> None:
        if earlier.dismissed:
            return
        old = earlier.booking
        new = self._signed(booking.after(old), earlier)
        if not new.repeats(old, self._zone):
            # The event of a booking that was called off may be gone, so it is looked for anew.
            event = None if old.cancelled else earlier.event
            if event is None and not old.cancelled:
                new = new.model_copy(update={"moved_from": _where_it_stands(earlier, self._zone)})
            self._found.changed.append(replace(earlier, mail=self._mail, booking=new, event=event))
        elif new.sequence != old.sequence:
            self._found.renumbered.append(replace(earlier, booking=old.model_copy(update={"sequence": new.sequence})))

    def _signed(self, booking: Booking, earlier: Suggestion) -> Booking:
        return booking.model_copy(update={"changed_by": "" if self._sender == earlier.sender else self._sender})


def _cancelled_with_series(candidates: Sequence[Suggestion], family: Sequence[Suggestion]) -> Iterator[Suggestion]:
    """Its changed occurrences. Only one that became an event of its own needs deleting."""
    series = series_in(family)
    for each in candidates:
        if not each.booking.slot:
            continue
        is_inside = bool(each.event and series and series.event and each.event.startswith(series.event))
        # Without its slot, it leaves no gap in a series that comes back.
        booking = each.booking.model_copy(update={"cancelled": True, "slot": "", "leg": each.booking.slot})
        yield replace(each, booking=booking, event=None if is_inside else each.event)


def _where_it_stands(earlier: Suggestion, zone: ZoneInfo) -> str:
    """A booking that brought no card was in the calendar already, at its time."""
    timing = earlier.booking.patch.timing
    if earlier.card or timing is None:
        return earlier.booking.moved_from
    return timing.span(zone)[0].isoformat()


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
