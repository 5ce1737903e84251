"""A change that someone else made to a meeting, as it is kept for telling, with its fix. Pure rules."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from pydantic import BaseModel

from tools.calendar.model.events import Response, Role
from tools.calendar.model.expansion import Occurrence
from tools.calendar.model.free_slots import Span, free_slots
from tools.calendar.model.timing import Timed, overlaps
from tools.calendar.watch.differences import Kind
from tools.core.ids import fingerprint

_QUARTER = timedelta(minutes=15)


class Meeting(BaseModel, frozen=True):
    """An occurrence, with what the owner can do to it."""

    id: str
    event_id: str
    version: str
    title: str
    start: datetime
    end: datetime
    is_timed: bool
    can_edit: bool
    can_answer: bool
    is_unanswered: bool

    @classmethod
    def of(cls, occurrence: Occurrence) -> "Meeting":
        event = occurrence.event
        is_writable = occurrence.calendar.info.writable
        return cls(
            id=occurrence.id,
            event_id=occurrence.event_id,
            version=event.version,
            title=event.title,
            start=occurrence.span[0],
            end=occurrence.span[1],
            is_timed=isinstance(occurrence.timing, Timed),
            can_edit=is_writable and event.lock is None,
            can_answer=is_writable and bool(event.organizer) and any(guest.is_owner for guest in event.guests),
            is_unanswered=event.response == Response.UNANSWERED,
        )


class Clash(BaseModel, frozen=True):
    other: Meeting
    # The id of its open item.
    item: str
    # A free start for the other meeting, if that is the owner's to move.
    way_out: datetime | None = None


class MeetingChange(BaseModel, frozen=True):
    kind: Kind
    calendar: str
    by: str
    # What the owner reads for `by`.
    who: str
    meeting: Meeting
    before: Meeting | None
    goes_on: bool
    clashes: tuple[Clash, ...]
    at: datetime

    @property
    def id(self) -> str:
        return f"change_{fingerprint([self.meeting.id, self.kind, self.at.timestamp()])[:16]}"

    @property
    def _states(self) -> list[Meeting]:
        return [each for each in (self.before, self.meeting) if each]

    @property
    def begins(self) -> datetime:
        """From when on it makes a difference."""
        return min(each.start for each in self._states)

    @property
    def ends(self) -> datetime:
        return max(each.end for each in self._states)

    def after(self, unseen: "MeetingChange") -> "MeetingChange | None":
        """This and an earlier change that the owner has not seen, as one. None if they cancel out."""
        if unseen.kind == Kind.ADDED:
            if self.kind == Kind.CANCELLED:
                return None
            return self.model_copy(update={"kind": Kind.ADDED, "before": None})
        if unseen.kind != Kind.MOVED or unseen.before is None or self.kind == Kind.DECLINED:
            return self
        if self.kind == Kind.CANCELLED:
            return self.model_copy(update={"meeting": unseen.before, "before": unseen.before})
        if self.meeting.start == unseen.before.start:
            return None
        return self.model_copy(update={"kind": Kind.MOVED, "before": unseen.before})


def new_clashes(meeting: Occurrence, before: Span | None, around: Sequence[Occurrence]) -> list[Occurrence]:
    """What the owner attends at its time, and did not at its earlier one."""
    if not (meeting.busy and isinstance(meeting.timing, Timed)):
        return []
    found = {}
    for each in around:
        is_attended = each.calendar.role == Role.MINE and each.busy and not each.event.quiet
        is_another = (each.event.key, each.slot) != (meeting.event.key, meeting.slot)
        is_new = overlaps(each.span, *meeting.span) and not (before and overlaps(each.span, *before))
        is_settled = each.event.response != Response.UNANSWERED
        if is_attended and is_settled and is_another and is_new and isinstance(each.timing, Timed):
            found[each.event.key] = each
    return list(found.values())


def way_out(
    moved: Span, windows: Sequence[Span], busy: Sequence[Span], buffer: timedelta, zone: ZoneInfo
) -> datetime | None:
    """The free start on a quarter of an hour that is nearest to the present one, and on its day."""
    start, end = moved
    starts = []
    for opens, closes in free_slots(windows, busy, buffer, end - start):
        candidate = opens + timedelta(seconds=-opens.timestamp() % _QUARTER.total_seconds())
        while candidate + (end - start) <= closes:
            starts.append(candidate)
            candidate += _QUARTER
    same_day = [each for each in starts if each.astimezone(zone).date() == start.astimezone(zone).date()]
    return min(same_day, key=lambda each: abs(each - start), default=None)
