"""How meetings differ between two states of a calendar, and which of that is someone else's doing. Pure rules.

No provider says who changed an event. But only its organizer can move or cancel it, and only a guest can decline it.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum

from tools.calendar.model.events import Event, Guest, Response
from tools.calendar.model.expansion import Occurrence
from tools.core.time.times import DAY

# An occurrence that goes and one of the same meeting that comes are a move, if they are no further apart.
FURTHEST_MOVE = 7 * DAY
# More changes of one kind to a series are told as one.
MOST_TOLD_APART = 2


class Kind(StrEnum):
    ADDED = "added"
    MOVED = "moved"
    CANCELLED = "cancelled"
    # It starts as before, and takes more time. That is news only if it makes a clash.
    GREW = "grew"
    DECLINED = "declined"


@dataclass(frozen=True)
class Difference:
    kind: Kind
    # The address of whoever did it.
    by: str
    # As it is now, or as it last was.
    occurrence: Occurrence
    before: Occurrence | None
    # Later dates of its series changed in the same way.
    goes_on: bool = False


def people(event: Event, own: Collection[str]) -> list[Guest]:
    """Rooms and shared calendars stand in guest lists too."""
    others = (guest for guest in event.guests if not guest.is_owner and guest.address not in own)
    return [guest for guest in others if not guest.address.endswith(".calendar.google.com")]


def by_others(
    before: Sequence[Occurrence], after: Sequence[Occurrence], own: Collection[str], now: datetime
) -> list[Difference]:
    """In order of time. `own` are the owner's addresses and calendars."""
    found = []
    for old, new in _paired(before, after):
        is_ahead = any(each.span[1] > now for each in (old, new) if each)
        if is_ahead and (difference := _difference(old, new, own)):
            found.append(difference)
    return sorted(found, key=lambda each: each.occurrence.position)


def one_a_series(differences: Iterable[Difference]) -> list[Difference]:
    alike = defaultdict(list)
    for each in differences:
        alike[each.occurrence.event_id, each.kind].append(each)
    found = []
    for first, *later in alike.values():
        if later and (first.kind == Kind.ADDED or len(later) >= MOST_TOLD_APART):
            found.append(replace(first, goes_on=True))
        else:
            found += [first, *later]
    return found


def _paired(
    before: Sequence[Occurrence], after: Sequence[Occurrence]
) -> list[tuple[Occurrence | None, Occurrence | None]]:
    """A series that moves gets new slots, and one that is split a new id, so what is left is paired by nearness."""
    was = {each.id: each for each in before}
    pairs: list[tuple[Occurrence | None, Occurrence | None]] = []
    by_meeting = defaultdict(list)
    names = {each.event_id: _name(each) for each in before}
    for each in after:
        if each.id in was:
            pairs.append((was.pop(each.id), each))
        else:
            by_meeting[names.get(each.event_id, _name(each))].append(each)
    for old in sorted(was.values(), key=lambda each: each.position):
        candidates = by_meeting[names[old.event_id]]
        new = min(candidates, key=lambda each: abs(each.span[0] - old.span[0]), default=None)
        if new and abs(new.span[0] - old.span[0]) < FURTHEST_MOVE:
            candidates.remove(new)
            pairs.append((old, new))
        else:
            pairs.append((old, None))
    return [*pairs, *((None, each) for left in by_meeting.values() for each in left)]


def _name(occurrence: Occurrence) -> tuple[str, str, str]:
    return occurrence.calendar.id, occurrence.event.organizer, occurrence.event.title


def _difference(old: Occurrence | None, new: Occurrence | None, own: Collection[str]) -> Difference | None:
    if any(each.event.quiet or each.event.response == Response.DECLINED for each in (old, new) if each):
        return None
    if old is None:
        assert new is not None
        return _addition(new, own)
    organizer = old.event.organizer
    if organizer and organizer not in own:
        if new is None:
            return Difference(Kind.CANCELLED, organizer, old, old)
        if new.span[0] != old.span[0]:
            return Difference(Kind.MOVED, organizer, new, old)
        if new.span[1] > old.span[1]:
            return Difference(Kind.GREW, organizer, new, old)
    if new and (guest := _only_guest_declining(old.event, new.event, own)):
        return Difference(Kind.DECLINED, guest, new, old)
    return None


def _addition(new: Occurrence, own: Collection[str]) -> Difference | None:
    """An invitation that comes with its answer is one that the owner has seen."""
    event = new.event
    by = event.organizer or event.creator
    if not by or by in own or (event.organizer and event.response != Response.UNANSWERED):
        return None
    return Difference(Kind.ADDED, by, new, None)


def _only_guest_declining(old: Event, new: Event, own: Collection[str]) -> str | None:
    guests = people(new, own)
    if new.guests_cut or not guests or any(guest.response != Response.DECLINED for guest in guests):
        return None
    were_coming = {guest.address for guest in people(old, own) if guest.response != Response.DECLINED}
    return next((guest.address for guest in guests if guest.address in were_coming), None)
