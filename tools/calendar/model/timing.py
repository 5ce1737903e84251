"""When an event is: two instants in a zone, or whole days, which stay dates."""

from datetime import UTC, date, datetime, time, timedelta
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from pydantic import BaseModel, Field

from tools.core.time.defined_zones import zone_by_key
from tools.core.time.times import midnight, to_instant, to_local

UTC_ZONE = ZoneInfo("UTC")


class Timed(BaseModel, frozen=True):
    kind: Literal["timed"] = "timed"
    start: datetime
    end: datetime
    # The zone in which it repeats, for `zone_by_key`: a file may define one that has no IANA name.
    zone: str
    end_zone: str | None = None
    # A clock time that holds wherever the owner is. It is kept as if in UTC until `pinned`.
    floating: bool = False

    @property
    def local_start(self) -> datetime:
        return to_local(self.start, zone_by_key(self.zone))

    @property
    def slot(self) -> str:
        return f"{self.start.astimezone(UTC):%Y%m%dT%H%M%SZ}"

    def moved_to(self, local: datetime) -> "Timed":
        start = to_instant(local, zone_by_key(self.zone))
        return self.model_copy(update={"start": start, "end": start + (self.end - self.start)})

    def local_of(self, slot: str) -> datetime:
        return to_local(datetime.fromisoformat(slot), zone_by_key(self.zone))

    def pinned(self, zone: ZoneInfo) -> "Timed":
        if not self.floating:
            return self
        start, end = (to_instant(moment.replace(tzinfo=None), zone) for moment in (self.start, self.end))
        return Timed(start=start, end=max(start, end), zone=zone.key)

    def span(self, zone: ZoneInfo) -> tuple[datetime, datetime]:
        pinned = self.pinned(zone)
        return pinned.start, pinned.end


class AllDay(BaseModel, frozen=True):
    kind: Literal["all_day"] = "all_day"
    start_date: date
    # Exclusive.
    end_date: date

    @property
    def local_start(self) -> datetime:
        return datetime.combine(self.start_date, time())

    @property
    def slot(self) -> str:
        return f"{self.start_date:%Y%m%d}"

    def moved_to(self, local: datetime) -> "AllDay":
        return AllDay(start_date=local.date(), end_date=local.date() + (self.end_date - self.start_date))

    def local_of(self, slot: str) -> datetime:
        return datetime.fromisoformat(slot[:8])

    def pinned(self, zone: ZoneInfo) -> "AllDay":
        return self

    def span(self, zone: ZoneInfo) -> tuple[datetime, datetime]:
        return midnight(self.start_date, zone), midnight(self.end_date, zone)


# A slot names an occurrence by the start that its series gives it, so it stays the same when that one is moved.
Timing = Annotated[Timed | AllDay, Field(discriminator="kind")]


def zone_of(timing: Timing) -> ZoneInfo:
    if not isinstance(timing, Timed):
        return UTC_ZONE
    return zone_by_key(timing.zone)


def length(timing: Timing) -> timedelta:
    if isinstance(timing, Timed):
        return timing.end - timing.start
    return timing.end_date - timing.start_date


def at_slot(series: Timing, slot: str) -> Timing:
    """The timing that a series gives the occurrence in `slot`."""
    if isinstance(series, AllDay):
        return series.moved_to(series.local_of(slot))
    start = datetime.fromisoformat(slot).replace(tzinfo=UTC)
    return series.model_copy(update={"start": start, "end": start + length(series)})


def slot_of(series: Timing, moment: date | datetime) -> str:
    """The slot that a file means by `moment`, also where it gives a date for a time or a time for a date."""
    if not isinstance(moment, datetime):
        return series.moved_to(datetime.combine(moment, series.local_start.time())).slot
    if isinstance(series, Timed) and moment.tzinfo:
        return f"{moment.astimezone(UTC):%Y%m%dT%H%M%SZ}"
    return series.moved_to(moment.replace(tzinfo=None)).slot


def overlaps(span: tuple[datetime, datetime], start: datetime, end: datetime) -> bool:
    """`start` is inclusive and `end` exclusive. A span of no length is in when its instant is."""
    return span[0] < end and (span[1] > start or span[0] >= start)


def same_time(one: Timing, other: Timing, zone: ZoneInfo) -> bool:
    return one.kind == other.kind and one.span(zone) == other.span(zone)


def carried(slot: str, old: Timing, new: Timing) -> str:
    """Where a slot goes when its series' start moves from `old` to `new`."""
    return new.moved_to(old.local_of(slot) + (new.local_start - old.local_start)).slot
