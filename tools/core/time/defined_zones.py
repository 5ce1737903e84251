"""Time zones that have no IANA name. Such a zone's key spells out its rules, so it is stored like any other zone."""

import io
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from itertools import chain, islice
from zoneinfo import ZoneInfo

from tools.core.time.recurrence import RepeatRule
from tools.core.time.times import DAY, YEARS

MOST_PERIODS = 400
MOST_RULES = 80
# Of all rules together. Two that never end take 600.
MOST_YEARS = 1500
MOST_CHANGES = 2000

_PREFIX = "Defined/"
_EPOCH = datetime(1970, 1, 1)
_SECOND = timedelta(seconds=1)


@dataclass(frozen=True)
class Period:
    """A change of the clock from one offset to another: at `start`, or each year by `rule`."""

    before: timedelta
    after: timedelta
    # On the clock as it was before.
    start: datetime
    rule: str = ""

    def __str__(self) -> str:
        return f"{self.before // _SECOND} {self.after // _SECOND} {self.start.isoformat()} {self.rule}"

    @classmethod
    def parse(cls, text: str) -> "Period":
        before, after, start, rule = text.split(" ")
        return cls(int(before) * _SECOND, int(after) * _SECOND, datetime.fromisoformat(start), rule)

    @property
    def years(self) -> int:
        """Through how many its rule must be followed."""
        until = RepeatRule.parse(self.rule).until(ZoneInfo("UTC"))
        last = until.year if until else YEARS[-1]
        return max(last - max(self.start.year, YEARS[0]), 0)

    def changes(self) -> Iterator[datetime]:
        """In UTC, and naive."""
        if not self.rule:
            yield self.start - self.before
            return
        rule = RepeatRule.parse(self.rule)
        if rule.parts["FREQ"] != "YEARLY":
            raise ValueError("A clock changes by a yearly rule.")
        until = rule.until(ZoneInfo("UTC"))
        starts = rule.without("UNTIL").starts(self.start, ZoneInfo("UTC"), datetime(YEARS[0], 1, 1))
        if (first := next(starts, None)) is None:
            raise ValueError("A rule gives no date.")
        for local in chain([first], starts):
            change = local - self.before
            if until and change.replace(tzinfo=UTC) > until:
                return
            yield change


class _DefinedZone(ZoneInfo):
    def __str__(self) -> str:
        return "the file's own definition"


def is_defined(key: str) -> bool:
    return key.startswith(_PREFIX)


def zone_by_key(key: str) -> ZoneInfo:
    """For the zone of an event, which may be an IANA zone or a defined one."""
    if is_defined(key):
        return _built(key)
    return ZoneInfo(key)


def defined_zone(periods: Sequence[Period]) -> ZoneInfo:
    """Raises ValueError or a Failure if they make no zone."""
    if not 0 < len(periods) <= MOST_PERIODS:
        raise ValueError("No periods, or too many.")
    # Whatever reads an event builds its zone, outside the reader process too.
    years = [period.years for period in periods if period.rule]
    if len(years) > MOST_RULES or sum(years) > MOST_YEARS:
        raise ValueError("Too many rules.")
    return _built(_PREFIX + "|".join(map(str, periods)))


def periods_of(key: str) -> list[Period]:
    return [Period.parse(text) for text in key.removeprefix(_PREFIX).split("|")]


def fixed_zone(offset: timedelta) -> ZoneInfo:
    hours, rest = divmod(offset, timedelta(hours=1))
    if not offset:
        return ZoneInfo("UTC")
    if not rest and -12 <= hours <= 14:
        # The sign in these names is the opposite of the usual one.
        return ZoneInfo(f"Etc/GMT{-hours:+}")
    return defined_zone([Period(offset, offset, _EPOCH)])


def fixed_offset(key: str) -> timedelta | None:
    """Of a defined zone. None if its clock changes."""
    offsets = {offset for period in periods_of(key) for offset in (period.before, period.after)}
    if len(offsets) > 1:
        return None
    return offsets.pop()


@lru_cache(maxsize=64)
def _built(key: str) -> ZoneInfo:
    changes: dict[datetime, Period] = {}
    periods = periods_of(key)
    for period in periods:
        changes |= dict.fromkeys(islice(period.changes(), MOST_CHANGES + 1), period)
        if len(changes) > MOST_CHANGES or max(abs(period.before), abs(period.after)) >= DAY:
            raise ValueError("No clock is like that.")
    if not changes:
        raise ValueError("Its rules give no date.")
    first = changes[min(changes)].before
    return _DefinedZone.from_file(io.BytesIO(_tzif(first, {at: changes[at].after for at in sorted(changes)})), key)


def _tzif(first: timedelta, changes: dict[datetime, timedelta]) -> bytes:
    """The file format that `ZoneInfo` reads (RFC 8536), with an empty first block and no names."""
    offsets = list(dict.fromkeys([first, *changes.values()]))
    header = struct.Struct(">4sc15x6l")
    return b"".join(
        [
            header.pack(b"TZif", b"2", 0, 0, 0, 0, 0, 0),
            header.pack(b"TZif", b"2", 0, 0, 0, len(changes), len(offsets), 1),
            *(struct.pack(">q", (at - _EPOCH) // _SECOND) for at in changes),
            bytes(offsets.index(offset) for offset in changes.values()),
            *(struct.pack(">lBB", offset // _SECOND, 0, 0) for offset in offsets),
            b"\0\n\n",
        ]
    )
