"""Turning a wish about an event into exact writes, and telling whether a write holds. Pure rules."""

from datetime import datetime, timedelta
from itertools import takewhile
from zoneinfo import ZoneInfo

from tools.calendar.agenda import Family
from tools.calendar.changes import Operation, Scope, Wish, Write
from tools.calendar.events import Calendar, Event, GuestMail, Lock, Patch, Repeat
from tools.calendar.expansion import Occurrence, parse_rule
from tools.calendar.timing import AllDay, Timing, at_slot, carried, same_time, zone_of
from tools.core.errors import Code, Failure, invalid
from tools.core.times import show_date

MOST_GUESTS = 50


def plan_creation(calendar: Calendar, patch: Patch) -> Write:
    _check_calendar(calendar, patch, ())
    if patch.repeat and patch.timing:
        patch = patch.model_copy(update={"repeat": fitted(patch.repeat, patch.timing)})
    return Write(operation=Operation.CREATE, calendar=calendar, patch=patch)


def plan_change(family: Family, occurrence: Occurrence, scope: Scope | None, asked: Patch | None) -> Write:
    """`asked` is about the one occurrence, and None deletes it."""
    head, slot = family.head, occurrence.slot
    _check_event(family, occurrence.event, asked)
    _check_calendar(family.calendar, asked or Patch(), occurrence.event.others)
    if not slot:
        scope = Scope.ALL if occurrence.event.repeat else None
    elif scope in (Scope.FOLLOWING, Scope.ALL) and head is None:
        raise invalid("Only this occurrence is in your calendar, not its series.")
    else:
        scope = Scope.ALL if scope == Scope.FOLLOWING and head and slot <= head.timing.slot else scope or Scope.THIS
    write = Write(
        operation=Operation.UPDATE if asked else Operation.DELETE,
        calendar=family.calendar,
        wish=Wish(occurrence=occurrence.id, scope=scope, patch=asked),
        seen=occurrence.event.model_copy(update={"timing": occurrence.timing}),
        series_repeat=head.repeat if head else None,
        outside=occurrence.event.outside,
    )
    if scope == Scope.THIS:
        if asked and asked.repeat:
            raise invalid("A repeat rule belongs to a series: use the scope following or all.")
        return write.model_copy(update={"event": occurrence.event, "slot": slot, "patch": asked or Patch()})
    assert head is not None
    _check_event(family, head, asked)
    changed = [each for each in family.rows if each and not family.rows[each].cancelled]
    if scope == Scope.FOLLOWING:
        return _from_here_on(write, family, head, slot, asked, sum(each >= slot for each in changed))
    patch = (
        _for_series(head, slot, head.timing, head.repeat and _with_gaps(head.repeat, family), asked)
        if asked
        else Patch()
    )
    resets = len(changed) if patch.timing or patch.repeat else 0
    return write.model_copy(update={"event": head, "patch": patch, "resets": resets})


def _from_here_on(write: Write, family: Family, head: Event, slot: str, asked: Patch | None, resets: int) -> Write:
    if asked and asked.response:
        raise invalid("An invitation is answered for this occurrence or for all of them.")
    assert head.repeat is not None
    before, _ = _divided(head.timing, head.repeat, slot)
    _, after = _divided(head.timing, _with_gaps(head.repeat, family), slot)
    cut = write.model_copy(
        update={"operation": Operation.CUT, "event": head, "patch": Patch(repeat=before), "resets": resets}
    )
    if asked is None:
        return cut
    first = at_slot(head.timing, slot)
    patch = _for_series(head, slot, first, after, asked)
    patch = patch.model_copy(update={"timing": patch.timing or first, "repeat": patch.repeat or after})
    then = cut.model_copy(update={"follows": True})
    return write.model_copy(
        update={"operation": Operation.BRANCH, "event": head, "patch": patch, "then": then, "resets": resets}
    )


def _with_gaps(repeat: Repeat, family: Family) -> Repeat:
    """Google keeps a deleted occurrence as a row in its slot, so it would come back in a moved or new series."""
    deleted = (slot for slot, event in family.rows.items() if slot and event.cancelled)
    return repeat.model_copy(update={"excluded": tuple(sorted({*repeat.excluded, *deleted}))})


def _divided(series: Timing, repeat: Repeat, slot: str) -> tuple[Repeat, Repeat]:
    """A series' repeats before `slot`, and from it on."""
    first, zone, at = series.local_start, zone_of(series), series.local_of(slot)
    # UNTIL must have the form of the start: a date, a floating time or a time in UTC.
    last = datetime.fromisoformat(slot) - timedelta(seconds=1)
    until = f"{last:%Y%m%d}" if isinstance(series, AllDay) else f"{last:%Y%m%dT%H%M%S}{'' if series.floating else 'Z'}"
    before, after = [], []
    for rule in map(parse_rule, repeat.rules):
        if next(rule.starts(first, zone, at), None) is None:
            before.append(rule)
            continue
        before.append(rule.ending("UNTIL", until))
        if "COUNT" in rule.parts:
            past = sum(1 for _ in takewhile(lambda start: start < at, rule.starts(first, zone, first)))
            rule = rule.ending("COUNT", str(int(rule.parts["COUNT"]) - past))
        after.append(rule)
    return (
        Repeat(
            rules=tuple(map(str, before)),
            extra=tuple(each for each in repeat.extra if each[0] < slot),
            excluded=tuple(each for each in repeat.excluded if each < slot),
        ),
        Repeat(
            rules=tuple(map(str, after)),
            extra=tuple(each for each in repeat.extra if each[0] > slot),
            excluded=tuple(each for each in repeat.excluded if each > slot),
        ),
    )


def _for_series(head: Event, slot: str, first: Timing, repeat: Repeat | None, asked: Patch) -> Patch:
    """Carry a new time for one occurrence over to the series that starts at `first`."""
    if not (asked.timing or asked.repeat):
        return asked
    timing = first
    if asked.timing:
        named = head.timing.local_of(slot) if slot else first.local_start
        timing = asked.timing.moved_to(first.local_start + (asked.timing.local_start - named))
    if repeat or asked.repeat:
        kept = repeat or Repeat()
        repeat = Repeat(
            rules=asked.repeat.rules
            if asked.repeat
            else tuple(_outlasting(rule, first, timing) for rule in kept.rules),
            extra=tuple((carried(each, first, timing), seconds) for each, seconds in kept.extra),
            excluded=tuple(carried(each, first, timing) for each in kept.excluded),
        )
        repeat = fitted(repeat, timing)
    return asked.model_copy(update={"timing": timing if asked.timing else None, "repeat": repeat})


def _outlasting(text: str, old: Timing, new: Timing) -> str:
    """A series that moves keeps its last occurrence, so its UNTIL moves with it."""
    rule = parse_rule(text)
    if (until := rule.until(zone_of(old))) is None:
        return text
    local = until.astimezone(zone_of(old)).replace(tzinfo=None)
    if isinstance(old, AllDay):
        local = datetime.combine(local.date(), datetime.min.time())
    return str(rule.ending("UNTIL", new.moved_to(local + (new.local_start - old.local_start)).slot))


def fitted(repeat: Repeat, timing: Timing) -> Repeat:
    """The rules as providers want them for this start, or a refusal if the start is not one of their times."""
    first, zone, rules = timing.local_start, zone_of(timing), []
    for rule in map(parse_rule, repeat.rules):
        if rule.within_a_day:
            raise invalid("An event can repeat daily at most.")
        if {"COUNT", "UNTIL"} <= rule.parts.keys():
            raise invalid("A repeat rule ends by COUNT or by UNTIL, not both.")
        if until := rule.until(zone):
            rule = rule.ending("UNTIL", f"{until:%Y%m%d}" if isinstance(timing, AllDay) else f"{until:%Y%m%dT%H%M%SZ}")
        if len(repeat.rules) == 1 and next(rule.starts(first, zone, first), None) != first:
            words = rule.describe(zone)
            raise invalid(
                f"The first day, {show_date(first)}, does not fit “{words}”: give a start and an rrule that agree."
            )
        rules.append(str(rule))
    return repeat.model_copy(update={"rules": tuple(rules)})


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
        raise Failure(Code.DENIED, "I can see only part of the guest list, so change it in your calendar app.")
    elif asked and (strangers := set(asked.remove_guests) - set(event.others)):
        raise invalid(f"Not a guest of this event: {', '.join(sorted(strangers))}.")


def _check_calendar(calendar: Calendar, patch: Patch, guests: list[str] | tuple[()]) -> None:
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


def matches(patch: Patch, event: Event, timing: Timing, zone: ZoneInfo) -> bool:
    """Whether an event, or its occurrence at `timing`, already is as `patch` would make it."""
    texts = ("title", "location", "description", "response")
    wanted = patch.repeat
    return (
        all(getattr(patch, name) in (None, getattr(event, name)) for name in texts)
        and (patch.timing is None or same_time(patch.timing, timing, zone))
        and (wanted is None or _rules(wanted) == _rules(event.repeat or Repeat()))
        and set(patch.add_guests) <= {guest.address for guest in event.guests}
        and not set(patch.remove_guests) & set(event.others)
        and (not patch.meet or bool(event.join_link))
    )


def _rules(repeat: Repeat) -> object:
    return [parse_rule(rule).parts for rule in repeat.rules], {slot for slot, _ in repeat.extra}


def reverse(patch: Patch, event: Event, timing: Timing) -> Patch | None:
    """The patch that takes `patch` back, or None if there is none that loses nothing."""
    if patch.meet or patch.remove_guests:
        return None
    before = {name: getattr(event, name) for name in ("title", "location", "description", "response")}
    if any(text.endswith("…") for name, text in before.items() if text and getattr(patch, name) is not None):
        return None  # Our copy of it may be cut short.
    return Patch(
        **{name: value for name, value in before.items() if getattr(patch, name) is not None},
        timing=timing if patch.timing else None,
        repeat=(event.repeat or Repeat()) if patch.repeat else None,
        remove_guests=tuple(new for new in patch.add_guests if new not in event.others),
    )
