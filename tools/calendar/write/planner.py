"""Turning what was asked of an event into exact writes. Pure rules."""

from collections.abc import Sequence
from zoneinfo import ZoneInfo

from tools.calendar.mirror.agenda import Family
from tools.calendar.model import series
from tools.calendar.model.events import Calendar, CalendarInfo, Event, GuestMail, Lock, Patch, Repeat, Response
from tools.calendar.model.expansion import Occurrence
from tools.calendar.model.patches import matches
from tools.calendar.model.timing import at_slot
from tools.calendar.provider import guests_cut, not_ours_to_answer
from tools.calendar.write.payloads import Intent, Scope, Write, WriteKind
from tools.core.errors import Code, Failure, invalid
from tools.core.text.i18n import joined, ntr, tr

MOST_GUESTS = 50


def plan_creation(calendar: Calendar, patch: Patch) -> Write:
    check_calendar(calendar, patch, ())
    if patch.repeat and patch.timing:
        patch = patch.model_copy(update={"repeat": series.fitted(patch.repeat, patch.timing)})
    return Write(operation=WriteKind.CREATE, calendar=calendar, patch=patch)


def subject(family: Family, named: Occurrence, scope: Scope | None, zone: ZoneInfo) -> Occurrence:
    """What a change starts from. A series is written as it is, not as one changed occurrence of it is."""
    head = family.head
    if not named.event.slot or scope in (None, Scope.THIS):
        return named
    if head is None or head.repeat is None:
        raise invalid(tr("Only this occurrence is in your calendar, not its series."))
    return Occurrence.of(family.calendar, family.id, head, named.slot, at_slot(head.timing, named.slot), zone)


def plan_change(family: Family, named: Occurrence, scope: Scope | None, asked: Patch | None, zone: ZoneInfo) -> Write:
    """`asked` is about the one occurrence, and None deletes it."""
    occurrence = subject(family, named, scope, zone)
    event = occurrence.event
    check_event(family, event, asked)
    check_calendar(family.calendar, asked or Patch(), event.others)
    scope = _effective_scope(occurrence, scope)
    write = Write(
        operation=WriteKind.UPDATE if asked else WriteKind.DELETE,
        calendar=family.calendar,
        event=event,
        intent=Intent(occurrence=occurrence.id, scope=scope, patch=asked),
        seen=event.model_copy(update={"timing": occurrence.timing}),
        series_repeat=family.head.repeat if family.head else None,
        series_version=family.head.version if family.head else "",
        outside=event.outside,
    )
    if scope == Scope.THIS:
        return _this_occurrence(write, occurrence.slot, asked)
    if asked and named is not occurrence and matches(asked, event, occurrence.timing, zone):
        hint = "The series is like that already, and only this occurrence differs: use the scope this."
        raise invalid(tr("The series is like that already, and only this occurrence differs."), hint=hint)
    return _several_occurrences(write, family, occurrence, scope, asked)


def _effective_scope(occurrence: Occurrence, scope: Scope | None) -> Scope | None:
    """None for an event that does not repeat."""
    if not occurrence.slot:
        return Scope.ALL if occurrence.event.repeat else None
    if scope == Scope.FOLLOWING and occurrence.slot <= occurrence.event.timing.slot:
        return Scope.ALL
    return scope or Scope.THIS


def _this_occurrence(write: Write, slot: str, asked: Patch | None) -> Write:
    if asked and asked.repeat:
        hint = "A repeat rule belongs to a series: use the scope following or all."
        raise invalid(tr("A single occurrence cannot repeat."), hint=hint)
    return write.model_copy(update={"slot": slot, "patch": asked or Patch()})


def _several_occurrences(
    write: Write, family: Family, occurrence: Occurrence, scope: Scope | None, asked: Patch | None
) -> Write:
    """An event that does not repeat is written as a whole, like a series."""
    event = occurrence.event
    slot = occurrence.slot
    since = slot if scope == Scope.FOLLOWING else ""
    write = write.model_copy(update={"resets": len(family.changed(since)), "further_guests": family.further_guests()})
    repeat = None
    if event.repeat:
        repeat = with_gaps(event.repeat, family)
        if scope == Scope.FOLLOWING:
            before, _ = series.divided(event.timing, event.repeat, slot)
            _, after = series.divided(event.timing, repeat, slot)
            return _from_here_on(write, event, slot, asked, before, after)
    if asked is None:
        return write
    return write.model_copy(update={"patch": series.for_series(event, slot, event.timing, repeat, asked)})


def _from_here_on(write: Write, head: Event, slot: str, asked: Patch | None, before: Repeat, after: Repeat) -> Write:
    if asked and asked.response:
        raise invalid(tr("An invitation is answered for this occurrence or for all of them."))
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


def with_gaps(repeat: Repeat, family: Family) -> Repeat:
    """Google keeps a deleted occurrence as a row in its slot, so it would come back in a moved or new series."""
    deleted = (slot for slot, event in family.rows.items() if slot and event.cancelled)
    return repeat.model_copy(update={"excluded": tuple(sorted({*repeat.excluded, *deleted}))})


def check_event(family: Family, event: Event, asked: Patch | None) -> None:
    invited = event.lock == Lock.ORGANIZER and any(guest.is_owner for guest in event.guests)
    if asked and asked.response:
        if not invited and not family.calendar.info.own:
            raise not_ours_to_answer()
        if event.lock is None and event.others:
            _check_organizers_answer(family.calendar.info, event, asked.response)
        elif not invited:
            raise invalid(tr("This event has no invitation to you that could be answered."))
        return
    if invited:
        raise Failure(Code.DENIED, joined(" ", [Lock.ORGANIZER.reason, tr("You can accept or decline it.")]))
    if event.lock:
        raise Failure(Code.DENIED, event.lock.reason)
    if any(row.onward for row in family.rows.values()):
        raise Failure(Code.DENIED, Lock.SPECIAL.reason)
    if asked:
        _check_guests(event, asked)


def _check_organizers_answer(calendar: CalendarInfo, event: Event, response: Response) -> None:
    if response == Response.TENTATIVE:
        raise invalid(tr("You organize this meeting, so you can attend or stay away, but not answer maybe."))
    is_listed = any(guest.is_owner for guest in event.guests)
    if calendar.guest_mail == GuestMail.ON_REQUEST and not (calendar.primary or is_listed):
        sentence = tr("The calendar itself organizes this meeting, and you are not a guest. I can mark it free.")
        raise invalid(sentence)


def _check_guests(event: Event, asked: Patch) -> None:
    if (asked.add_guests or asked.remove_guests) and event.guests_cut:
        raise guests_cut()
    if strangers := set(asked.remove_guests) - set(event.others):
        raise invalid(tr("Not a guest of this event: {addresses}.", addresses=", ".join(sorted(strangers))))


def check_calendar(calendar: Calendar, patch: Patch, guests: Sequence[str]) -> None:
    info = calendar.info
    if not info.writable:
        raise Failure(Code.DENIED, tr("That calendar is read-only."))
    if patch.add_guests and info.guest_mail != GuestMail.ON_REQUEST:
        raise invalid(tr("This calendar cannot invite guests; a Google calendar can."))
    if patch.meet and info.guest_mail != GuestMail.ON_REQUEST:
        raise invalid(tr("This calendar cannot make a Meet link; a Google calendar can."))
    if patch.comment and info.guest_mail != GuestMail.ON_REQUEST:
        raise invalid(tr("Only a Google calendar passes a comment on. Answer without it, and send it by mail."))
    if patch.add_guests and not info.own:
        raise Failure(Code.DENIED, tr("Guests can only be invited on your own calendars."))
    if patch.add_guests and len({*guests, *patch.add_guests} - {*patch.remove_guests}) > MOST_GUESTS:
        raise invalid(ntr("An event can have at most {n} guest.", "An event can have at most {n} guests.", MOST_GUESTS))
