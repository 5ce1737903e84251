"""What the owner sets for the calendar: the model's access, working time and alerts."""

import re
from datetime import timedelta
from enum import IntEnum

from tools.core.errors import Code, Failure, invalid
from tools.core.storage import app_state, audit
from tools.core.storage.db import Reader, Tx
from tools.core.storage.preferences import Preference
from tools.core.time.hours import parse_hours, show_hours
from tools.core.time.times import DAY, WEEKDAYS


class CalendarAccess(IntEnum):
    BUSY = 0
    READ = 1
    WRITE = 2


async def access(db: Reader) -> CalendarAccess:
    """A level that cannot be read is the lowest."""
    stored = await app_state.get(db, "calendar.access")
    return (
        CalendarAccess.WRITE if stored is None else CalendarAccess.__members__.get(stored.upper(), CalendarAccess.BUSY)
    )


async def set_access(tx: Tx, level: CalendarAccess) -> None:
    await app_state.put(tx, "calendar.access", level.name.lower())
    await audit.record(tx, "owner", "calendar_access", level.name.lower())


async def require(db: Reader, needed: CalendarAccess) -> None:
    if (level := await access(db)) < needed:
        raise Failure(Code.DENIED, f"Calendar access is set to “{level.name.lower()}”; /calendar_access changes that.")


def _parse_days(typed: str) -> frozenset[int]:
    days: set[int] = set()
    for part in re.split(r"[,\s]+", re.sub(r"\s*(?:[-–]|\bto\b)\s*", "-", typed.strip(", ").lower())):
        ends = [
            n
            for word in part.split("-")
            for n, name in enumerate(WEEKDAYS)
            if word[2:] and name.lower().startswith(word)
        ]
        if len(ends) != part.count("-") + 1 or len(ends) > 2:
            raise invalid("Give the days by name, like Mon-Fri or Mon, Wed, Sat.")
        days |= {(ends[0] + step) % 7 for step in range((ends[-1] - ends[0]) % 7 + 1)}
    return frozenset(days)


def _parse_minutes(typed: str) -> timedelta:
    found = re.fullmatch(r"off|(\d{1,4})\s*(m|mins?|minutes?|h|hours?)?", typed.strip().lower())
    span = timedelta(minutes=int(found[1] or 0) * (60 if (found[2] or "m")[0] == "h" else 1)) if found else None
    if span is None or span > DAY:
        raise invalid("Give a number of minutes up to a day, like 10, or off.")
    return span


def _show_minutes(span: timedelta) -> str:
    return f"{int(span.total_seconds()) // 60} min" if span else "off"


WORKING_HOURS = Preference(
    "working_hours",
    "Working hours",
    parse_hours("09:00-17:00"),
    parse_hours,
    show_hours,
    ["08:00-16:00", "09:00-17:00", "09:00-18:00"],
)
WORKING_DAYS = Preference(
    "working_days",
    "Working days",
    _parse_days("Mon-Fri"),
    _parse_days,
    lambda days: ", ".join(WEEKDAYS[day][:3] for day in sorted(days)),
    ["Mon-Fri", "Mon-Sat", "Sun-Thu", "Mon-Sun"],
)
BUFFER = Preference(
    "buffer", "Buffer around events", timedelta(), _parse_minutes, _show_minutes, ["off", "5 min", "10 min", "15 min"]
)
ALERT_LEAD = Preference(
    "alert_lead",
    "Alert before events",
    timedelta(minutes=10),
    _parse_minutes,
    _show_minutes,
    ["off", "5 min", "10 min", "30 min"],
)
TRAVEL_LEAD = Preference(
    "travel_lead",
    "Alert before travel",
    timedelta(hours=2),
    _parse_minutes,
    _show_minutes,
    ["off", "60 min", "120 min", "180 min"],
)
