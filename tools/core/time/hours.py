"""Times of day and stretches of a day, as the owner types them. Each counts from midnight."""

import re
from datetime import timedelta

from tools.core.errors import invalid
from tools.core.time.times import DAY

# The end is past 24 hours for a stretch that runs overnight.
Hours = tuple[timedelta, timedelta]

_CLOCK = r"(\d{1,2})(?:[:.]([0-5]\d))?\s*([ap]m)?"


def _since_midnight(hour: str, minute: str | None, half: str | None) -> timedelta:
    hours = int(hour)
    if half:
        hours %= 12
    if half == "pm":
        hours += 12
    return timedelta(hours=hours, minutes=int(minute or 0))


def parse_hours(typed: str) -> Hours:
    if found := re.fullmatch(rf"{_CLOCK}\s*(?:[-–]|to)\s*{_CLOCK}", typed.strip().lower()):
        start = _since_midnight(*found.groups()[:3])
        end = _since_midnight(*found.groups()[3:])
        # "9-5" is more likely until 17:00 than until the next morning, so it is not guessed.
        unclear = end <= start <= DAY / 2 and not (found[5] or found[6])
        if start < DAY and end <= DAY and not unclear:
            return start, end if end > start else end + DAY
    raise invalid("Give the hours on the 24-hour clock, like 09:00-17:00.")


def parse_clock(typed: str) -> timedelta:
    found = re.fullmatch(_CLOCK, typed.strip().lower())
    if found is None or (time := _since_midnight(*found.groups())) >= DAY:
        raise invalid("Give a time of day, like 07:30.")
    return time


def show_clock(time: timedelta) -> str:
    minutes = int((time if time <= DAY else time - DAY).total_seconds()) // 60
    return f"{minutes // 60:02}:{minutes % 60:02}"


def show_hours(hours: Hours) -> str:
    return "-".join(map(show_clock, hours))
