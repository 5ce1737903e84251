"""Turning a intent about an event into exact writes. Pure rules."""

from collections.abc import Sequence
from zoneinfo import ZoneInfo

from tools.calendar.mirror.agenda import Family
from tools.calendar.model import series
from tools.calendar.model.events import Calendar, Event, GuestMail, Lock, Patch, Repeat
from tools.calendar.model.expansion import Occurrence
from tools.calendar.model.patches import matches
from tools.calendar.model.timing import at_slot
from tools.calendar.provider import guests_cut
from tools.calendar.write.payloads import Intent, Scope, Write, WriteKind
from tools.core.errors import Code, Failure, invalid

MOST_GUESTS = 50


def plan_creation(calendar: Calendar, patch: Patch) -> Write:
    _check_calendar(calendar, patch, ())
    if patch.repeat and patch.timing:
        patch = patch.model_copy(update={"repeat": series.fitted(patch.repeat, patch.timing)})
    return Write(operation=WriteKind.CREATE, calendar=calendar, patch=patch)


def subject(family: Family, named: Occurrence, scope: Scope | None, zone: ZoneInfo) -> Occurrence:
    """What a change starts from. A series is written as it is, not as one changed occurrence of it is."""
    head = family.head
    if not named.event.slot or scope in (None, Scope.THIS):
        return named
    if head is None or head.repeat is None:
        raise invalid("Only this occurrence is in your calendar, not its series.")
    return Occurrence.of(family.calendar, family.id, head, named.slot, at_slot(head.timing, named.slot), zone)


def plan_change(family: Family, named: Occurrence, scope: Scope | None, asked: Patch | None, zone: ZoneInfo) -> Write:
    """`asked` is about the one occurrence, and None deletes it."""
    occurrence = subject(family, named, scope, zone)
    event, slot, head = occurrence.event, occurrence.slot, family.head
    _check_event(family, event, asked)
    _check_calendar(family.calendar, asked or Patch(), event.others)
    if not slot:
        scope = Scope.ALL if event.repeat else None
    elif scope == Scope.FOLLOWING and slot <= event.timing.slot:
        scope = Scope.ALL
    else:
        scope = scope or Scope.THIS
    write = Write(
        operation=WriteKind.UPDATE if asked else WriteKind.DELETE,
        calendar=family.calendar,
        event=event,
        intent=Intent(occurrence=occurrence.id, scope=scope, patch=asked),
        seen=event.model_copy(update={"timing": occurrence.timing}),
        series_repeat=head.repeat if head else None,
        series_version=head.version if head else "",
        outside=event.outside,
    )
    if scope == Scope.THIS:
        if asked and asked.repeat:
            raise invalid("A repeat rule belongs to a series: use the scope following or all.")
        return write.model_copy(update={"slot": slot, "patch": asked or Patch()})
    if asked and named is not occurrence and matches(asked, event, occurrence.timing, zone):
        raise invalid("The series is like that already, and only this occurrence differs: use the scope this.")
    since = slot if scope == Scope.FOLLOWING else ""
    write = write.model_copy(update={"resets": len(family.changed(since)), "further_guests": family.further_guests()})
    repeat = event.repeat and _with_gaps(event.repeat, family)
    if scope == Scope.FOLLOWING and event.repeat and repeat:
        before, after = (
            series.divided(event.timing, event.repeat, slot)[0],
            series.divided(event.timing, repeat, slot)[1],
        )
        return _from_here_on(write, event, slot, asked, before, after)
    patch = series.for_series(event, slot, event.timing, repeat, asked) if asked else Patch()
    return write.model_copy(update={"patch": patch})


def _from_here_on(write: Write, head: Event, slot: str, asked: Patch | None, before: Repeat, after: Repeat) -> Write:
    if asked and asked.response:
        raise invalid("An invitation is answered for this occurrence or for all of them.")
    cut = write.model_copy(update={"operation": WriteKind.CUT, "patch": Patch(repeat=before)})
    if asked is None:
        return cut
    first = at_slot(head.timing, slot)
    patch = series.for_series(head, slot, first, after, asked)
    # A Meet must not serve two events, so the new series gets its own.
    whole = {"timing": patch.timing or first, "repeat": patch.repeat or after, "meet": patch.meet or head.has_meet}
    then = cut.model_copy(update={"follows": True, "ends_old_series": True})
    return write.model_copy(
        update={"operation": WriteKind.BRANCH, "patch": patch.model_copy(update=whole), "then": then}
    )


def _with_gaps(repeat: Repeat, family: Family) -> Repeat:
    """Google keeps a deleted occurrence as a row in its slot, so it would come back in a moved or new series."""
    deleted = (slot for slot, event in family.rows.items() if slot and event.cancelled)
    return repeat.model_copy(update={"excluded": tuple(sorted({*repeat.excluded, *deleted}))})


def _check_event(family: Family, event: Event, asked: Patch | None) -> None:
    invited = event.lock == Lock.ORGANIZER and any(guest.is_owner for guest in event.guests)
    if asked and asked.response:
        if not invited:
            raise invalid("This event has no invitation to you that could be answered.")
    elif event.lock:
        raise Failure(Code.DENIED, event.lock.reason + (" You can accept or decline it." if invited else ""))
    elif any(row.onward for row in family.rows.values()):
        raise Failure(Code.DENIED, Lock.SPECIAL.reason)
    elif asked and (asked.add_guests or asked.remove_guests) and event.guests_cut:
        raise guests_cut()
    elif asked and (strangers := set(asked.remove_guests) - set(event.others)):
        raise invalid(f"Not a guest of this event: {', '.join(sorted(strangers))}.")


def _check_calendar(calendar: Calendar, patch: Patch, guests: Sequence[str]) -> None:
    info = calendar.info
    if not info.writable:
        raise Failure(Code.DENIED, "That calendar is read-only.")
    if (patch.add_guests or patch.meet) and info.guest_mail != GuestMail.ON_REQUEST:
        lacking = "invite guests" if patch.add_guests else "make a Meet link"
        raise invalid(f"This calendar cannot {lacking}; a Google calendar can.")
    if patch.add_guests and not info.own:
        raise Failure(Code.DENIED, "Guests can only be invited on your own calendars.")
    if patch.add_guests and len({*guests, *patch.add_guests} - {*patch.remove_guests}) > MOST_GUESTS:
        raise invalid(f"An event can have at most {MOST_GUESTS} guests.")
