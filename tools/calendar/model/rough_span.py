"""When an event that cannot be read may be, so that it casts doubt on those days alone. Pure rules."""

import math
import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from tools.calendar.model.timing import UTC_ZONE
from tools.core.errors import Failure
from tools.core.time.recurrence import RepeatRule

# In seconds since the epoch.
RoughSpan = tuple[float, float]
ANY_TIME: RoughSpan = (-math.inf, math.inf)

# Covers the rest of a day, in any zone.
_MARGIN = timedelta(days=2)


def rough_span(times: Iterable[str], rules: Iterable[str], length: timedelta = timedelta()) -> RoughSpan:
    """`times` are all that it names, its start first. Only their days are read."""
    try:
        days = [_day(text) for text in times]
        first = min(days)
        since = (first - _MARGIN).replace(tzinfo=UTC).timestamp()
        last_starts = [_last_start(rule, days[0]) for rule in rules]
        if None in last_starts:
            return since, math.inf
        last = max([first, *filter(None, last_starts)]) + (max(days) - first) + abs(length)
        return since, (last + _MARGIN).replace(tzinfo=UTC).timestamp()
    except (ValueError, OverflowError):
        return ANY_TIME


def _day(text: str) -> datetime:
    return datetime.fromisoformat(text.strip().replace("-", "")[:8])


def _last_start(rule: str, first: datetime) -> datetime | None:
    """None if it never ends, or if that cannot be told."""
    if until := re.search(r"UNTIL=(\d{8})", rule.upper()):
        return _day(until[1])
    try:
        parsed = RepeatRule.parse(rule)
        if "COUNT" not in parsed.parts or parsed.within_a_day:
            return None
        return max(parsed.starts(first, UTC_ZONE, first), default=None)
    except Failure:
        return None
