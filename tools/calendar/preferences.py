"""What the owner sets for the calendar: the model's access, working time and alerts."""

import re
from datetime import timedelta
from enum import IntEnum

from tools.core import audit, marks
from tools.core.db import Reader, Tx
from tools.core.errors import Code, Failure, invalid
from tools.core.preferences import Preference
from tools.core.times import DAY, WEEKDAYS

# From midnight. The end is past 24 hours for a stretch that runs overnight.
Hours = tuple[timedelta, timedelta]


class Access(IntEnum):
    BUSY = 0
    READ = 1
    WRITE = 2


async def access(db: Reader) -> Access:
    """A level that cannot be read is the lowest."""
    stored = await marks.get(db, "calendar.access")
    return Access.WRITE if stored is None else Access.__members__.get(stored.upper(), Access.BUSY)


async def set_access(tx: Tx, level: Access) -> None:
    await marks.put(tx, "calendar.access", level.name.lower())
    await audit.record(tx, "owner", "calendar_access", level.name.lower())


async def require(db: Reader, needed: Access) -> None:
    if (level := await access(db)) < needed:
        raise Failure(Code.DENIED, f"Calendar access is set to “{level.name.lower()}”; /calendar_access changes that.")


def parse_hours(typed: str) -> Hours:
    clock = r"(\d{1,2})(?:[:.]([0-5]\d))?\s*([ap]m)?"
    if found := re.fullmatch(rf"{clock}\s*(?:[-–]|to)\s*{clock}", typed.strip().lower()):
        start, end = (
            timedelta(hours=int(hour) % 12 + 12 * (half == "pm") if half else int(hour), minutes=int(minute or 0))
            for hour, minute, half in (found.groups()[:3], found.groups()[3:])
        )
        # "9-5" is more likely until 17:00 than until the next morning, so it is not guessed.
        unclear = end <= start <= DAY / 2 and not (found[5] or found[6])
        if start < DAY and end <= DAY and not unclear:
            return start, end if end > start else end + DAY
    raise invalid("Give the hours on the 24-hour clock, like 09:00-17:00.")


def _show_hours(hours: Hours) -> str:
    minutes = (int((each if each <= DAY else each - DAY).total_seconds()) // 60 for each in hours)
    return "-".join(f"{each // 60:02}:{each % 60:02}" for each in minutes)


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
    _show_hours,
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
