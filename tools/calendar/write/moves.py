"""Planning an event's move to another calendar. Pure rules."""

from tools.calendar.mirror.agenda import Family
from tools.calendar.model.events import Calendar, Event, Patch
from tools.calendar.provider import keeps_files
from tools.calendar.write import planner
from tools.calendar.write.payloads import Scope, Write, WriteKind
from tools.core.errors import Code, Failure, invalid
from tools.core.ids import fingerprint
from tools.core.text.i18n import tr


def plan_move(family: Family, scope: Scope | None, destination: Calendar) -> Write:
    origin = family.calendar
    head = family.head
    if head is None or (head.repeat and scope not in (None, Scope.ALL)):
        hint = "Only a whole series can move to another calendar: use the scope all."
        raise invalid(tr("Only a whole series can move to another calendar."), hint=hint)
    planner.check_event(family, head, None)
    planner.check_calendar(origin, Patch(), ())
    planner.check_calendar(destination, Patch(), ())
    if head.quiet and not head.hold:
        raise Failure(Code.DENIED, tr("This kind of event cannot move to another calendar."))
    write = Write(
        operation=WriteKind.MOVE,
        calendar=destination,
        origin=origin,
        event=head,
        seen=head,
        series_repeat=head.repeat,
        further_guests=family.further_guests(),
        outside=head.outside,
    )
    has_guests = bool(head.others or write.further_guests or head.guests_cut)
    if has_guests and not (origin.provider == destination.provider and destination.info.own):
        raise invalid(
            tr(
                "A meeting with guests can only move to a calendar of your own in the same account."
                " Anywhere else, they would lose it."
            )
        )
    if origin.provider == destination.provider:
        return write
    write = write.model_copy(update={"occurrences": occurrences_version(family)})
    deletion = write.model_copy(update={"operation": WriteKind.DELETE, "calendar": origin, "follows": True})
    copy = write.model_copy(update={"operation": WriteKind.COPY, "then": deletion})
    if keeps_files(origin.provider) and keeps_files(destination.provider):
        return copy
    note = tr("Only its title, times, place and description go along. Any colour, alarms and attachments do not.")
    return copy.model_copy(update={"patch": _written_anew(family, head), "notes": (note,)})


def occurrences_version(family: Family) -> str:
    """A series' own version stays the same when one of its occurrences is changed or deleted."""
    repeat = family.head.repeat if family.head else None
    changed = sorted((slot, event.version) for slot, event in family.rows.items() if slot)
    return fingerprint([changed, repeat.excluded if repeat else ()])[:12]


def _written_anew(family: Family, head: Event) -> Patch:
    """For providers with no format in common."""
    if family.changed():
        raise invalid(tr("This series has changed occurrences, which a move to that account would lose."))
    if head.tidied:
        raise invalid(tr("I have only a cleaned copy of its text, so a move to that account would lose some of it."))
    if head.join_link and head.join_link not in f"{head.location} {head.description}":
        raise invalid(tr("A move to that account would lose its link to join."))
    return Patch(
        title=head.title,
        timing=head.timing,
        repeat=planner.with_gaps(head.repeat, family) if head.repeat else None,
        location=head.location or None,
        description=head.description or None,
        busy=not head.free,
        hold=head.hold or None,
    )
