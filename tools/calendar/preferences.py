"""What the owner sets for the calendar: the model's access, working time and alerts."""

import re
from collections.abc import Sequence
from datetime import timedelta
from enum import IntEnum

from tools.core.actions.access import AccessScale
from tools.core.errors import invalid
from tools.core.storage.preferences import Preference, is_off
from tools.core.text import typed as words
from tools.core.text.catalogues import WEEKDAYS
from tools.core.text.i18n import deferred, joined, ptr, tr
from tools.core.time.hours import Hours, parse_daytime_hours, parse_hours, show_hours
from tools.core.time.times import DAY, show_weekday


class CalendarAccess(IntEnum):
    BUSY = 0
    READ = 1
    WRITE = 2


ACCESS = AccessScale(
    area="calendar",
    default=CalendarAccess.WRITE,
    refusal=deferred("Calendar access is set to “{level}”; /calendar_access changes that."),
    # Translators: busy, read and write are typed after the command, so they stay English.
    usage=deferred("Choose one of: /calendar_access busy, read or write."),
)


def _parse_days(typed: str) -> frozenset[int]:
    """From a list of days and ranges, like "Mon-Wed, Sat". Monday is 0."""
    # Translators: typed for all days from Monday to Friday. List the forms, with commas between them.
    if words.is_one_of(typed, ptr("typed", "weekdays")):
        return frozenset(range(5))
    days: set[int] = set()
    listed = words.without(words.with_dashes(words.flat(typed)), words.and_())
    for part in re.split(r"[,\s]+", listed.replace(".", "").strip(", ")):
        first_name, dash, last_name = part.partition("-")
        first = _weekday(first_name)
        last = _weekday(last_name) if dash else first
        days |= {(first + step) % 7 for step in range((last - first) % 7 + 1)}
    return frozenset(days)


def _weekday(word: str) -> int:
    local = zip(words.full_weekday_names(), words.weekday_names("abbreviated", "short"), strict=True)
    for number, (full, short) in enumerate(local):
        if word in full | short:
            return number
    for number, name in enumerate(WEEKDAYS):
        if len(word) >= 3 and name.lower().startswith(word):
            return number
    raise invalid(tr("Give the days by name, like Mon-Fri or Mon, Wed, Sat."))


def _show_days(days: frozenset[int]) -> str:
    return joined(", ", [show_weekday(day, short=True) for day in sorted(days)])


def _parse_minutes(typed: str) -> timedelta:
    if is_off(typed):
        return timedelta()
    minutes = words.number_shown_as(typed, lambda number: _show_minutes(timedelta(minutes=number)))
    # "1.30 h" is left out, since it may mean 90 minutes.
    if found := re.fullmatch(r"(\d{1,4}(?:[.,](?:\d|[27]5))?)\s*(\D*)", typed.strip()):
        number, unit = found.groups()
        if words.is_one_of(unit, words.hours()):
            minutes = round(float(number.replace(",", ".")) * 60)
        elif number.isdecimal() and (not unit or words.is_one_of(unit, words.minutes())):
            minutes = int(number)
    if minutes is None or timedelta(minutes=minutes) > DAY:
        raise invalid(tr("Give a number of minutes up to a day, like 10, or off."))
    return timedelta(minutes=minutes)


def _show_minutes(span: timedelta) -> str:
    if not span:
        return tr("off")
    return tr("{minutes} min", minutes=int(span.total_seconds()) // 60)


def _minutes(name: str, label: str, default: int, suggestions: Sequence[str]) -> Preference[timedelta]:
    return Preference(
        name=name,
        label=label,
        default=timedelta(minutes=default),
        stored_as=timedelta,
        parse=_parse_minutes,
        show=_show_minutes,
        suggestions=suggestions,
    )


WORKING_HOURS = Preference(
    name="working_hours",
    label=deferred("Working hours"),
    default=parse_hours("09:00-17:00"),
    stored_as=Hours,
    parse=parse_daytime_hours,
    show=show_hours,
    suggestions=["08:00-16:00", "09:00-17:00", "09:00-18:00"],
)
WORKING_DAYS = Preference(
    name="working_days",
    label=deferred("Working days"),
    default=frozenset(range(5)),
    stored_as=frozenset[int],
    parse=_parse_days,
    show=_show_days,
    suggestions=["Mon-Fri", "Mon-Sat", "Sun-Thu", "Mon-Sun"],
)
# Translators: free minutes that are kept before and after each event.
BUFFER = _minutes("buffer", deferred("Buffer around events"), 0, ["off", "5 min", "10 min", "15 min"])
ALERT_LEAD = _minutes("alert_lead", deferred("Alert before events"), 10, ["off", "5 min", "10 min", "30 min"])
TRAVEL_LEAD = _minutes("travel_lead", deferred("Alert before travel"), 120, ["off", "60 min", "120 min", "180 min"])
