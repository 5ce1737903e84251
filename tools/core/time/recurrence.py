"""Repeat rules (RFC 5545 RRULE, with the SKIP of RFC 7529), expanded in local time at a bounded cost."""

import math
import re
from calendar import monthrange
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from itertools import groupby, islice
from zoneinfo import ZoneInfo

from dateutil.rrule import rrulestr

from tools.core.errors import invalid
from tools.core.text.catalogues import WEEKDAYS
from tools.core.text.i18n import joined, ntr, tr
from tools.core.time.repeat_words import every, in_month, on_days_of_month, on_weekdays
from tools.core.time.times import DAY, YEARS, show_date, to_instant, to_local

_FREQUENCIES = ("MINUTELY", "HOURLY", "DAILY", "WEEKLY", "MONTHLY", "YEARLY")
_PERIODS = {
    "MINUTELY": timedelta(minutes=1),
    "HOURLY": timedelta(hours=1),
    "DAILY": timedelta(days=1),
    "WEEKLY": timedelta(weeks=1),
}
_DAYS = {name[:2].upper(): number for number, name in enumerate(WEEKDAYS)}
_NUMBERS = r"[+-]?\d{1,3}(,[+-]?\d{1,3})*"
_DAY = rf"([+-]?\d{{1,2}})?({'|'.join(_DAYS)})"
_FORMS = {
    "FREQ": "|".join(_FREQUENCIES),
    "INTERVAL": r"[1-9]\d{0,3}",
    "COUNT": r"[1-9]\d{0,3}",
    "UNTIL": r"\d{8}(T\d{6}Z?)?",
    "WKST": "|".join(_DAYS),
    "BYDAY": f"{_DAY}(,{_DAY})*",
    **dict.fromkeys(("BYMONTH", "BYMONTHDAY", "BYYEARDAY", "BYWEEKNO", "BYSETPOS", "BYHOUR", "BYMINUTE"), _NUMBERS),
    "BYSECOND": r"\d{1,2}",
    "RSCALE": "GREGORIAN",
    "SKIP": "OMIT|BACKWARD|FORWARD",
}
# Beside the day of the month, these choose a day.
_OTHER_DAYS = {"BYDAY", "BYYEARDAY", "BYWEEKNO", "BYSETPOS"}
_WITHIN_A_DAY = {"FREQ", "INTERVAL", "COUNT", "UNTIL", "WKST", "BYDAY", "BYHOUR", "BYMINUTE", "BYSECOND", "RSCALE"}
_MOST_TIMES_A_DAY = 96
_LARGEST = {"BYMONTH": 12, "BYMONTHDAY": 31, "BYYEARDAY": 366, "BYWEEKNO": 53, "BYHOUR": 23, "BYMINUTE": 59}
# dateutil searches until the year 9999 for a date that never comes, such as 30 February. The calendar repeats
# every 400 years, so expanding this many years ahead gives the same dates and ends that search twenty times sooner.
_SHIFT = 7600


@dataclass(frozen=True)
class RepeatRule:
    parts: dict[str, str]

    @classmethod
    def parse(cls, text: str) -> "RepeatRule":
        pairs = [part.strip().partition("=") for part in text.strip().upper().removeprefix("RRULE:").split(";") if part]
        # Some programs write COUNT=-1 for no count.
        rule = cls({name: value for name, _, value in pairs if (name, value) != ("COUNT", "-1")})
        rule._check_forms()
        rule._check_ranges()
        rule._check_times_a_day()
        return rule

    def _check_forms(self) -> None:
        for name, value in self.parts.items():
            if name not in _FORMS or not re.fullmatch(_FORMS[name], value):
                hint = f"The repeat rule's {name[:20]} part is not supported. Write it like FREQ=WEEKLY;BYDAY=TU."
                raise invalid(tr("The repeat rule's {name} part is not supported.", name=name[:20]), hint=hint)
        if self.parts.get("SKIP", "OMIT") != "OMIT" and "BYMONTHDAY" in self.parts and self.parts.keys() & _OTHER_DAYS:
            raise invalid(tr("The repeat rule's {name} part is not supported.", name="SKIP"))
        if "FREQ" not in self.parts:
            hint = "The repeat rule needs a FREQ, like FREQ=WEEKLY;BYDAY=TU."
            raise invalid(tr("The repeat rule does not say how often."), hint=hint)
        if self.within_a_day and not self.parts.keys() <= _WITHIN_A_DAY:
            raise invalid(tr("A rule that repeats within a day can only be narrowed by weekday, hour and minute."))

    def _check_times_a_day(self) -> None:
        times_a_day = math.prod(self.parts.get(part, "").count(",") + 1 for part in ("BYHOUR", "BYMINUTE"))
        if not self.within_a_day and times_a_day > _MOST_TIMES_A_DAY:
            raise invalid(tr("The repeat rule names over {most} times of day.", most=_MOST_TIMES_A_DAY))

    def _check_ranges(self) -> None:
        """dateutil fails on these only when it gets there, or searches for centuries without a result."""
        parts = self.parts
        frequency = self.parts["FREQ"]
        nth = {"MONTHLY": 5, "YEARLY": 5 if "BYMONTH" in parts else 53}.get(frequency, 99)
        positions = {"MONTHLY": 31, "YEARLY": 366, "WEEKLY": 7}.get(frequency, 0)
        for name, most in (_LARGEST | {"BYDAY": nth, "BYSETPOS": positions}).items():
            numbers = [int(number) for number in re.findall(r"\d+", parts.get(name, ""))]
            if any(number > most for number in numbers) or (name == "BYSETPOS" and len(numbers) > 5):
                sentence = tr("The repeat rule has a value out of range.")
                raise invalid(sentence, hint=f"The repeat rule's {name} is out of range.")
        cycle = {"MINUTELY": 24 * 60, "HOURLY": 24}.get(frequency)
        if cycle and cycle % int(parts.get("INTERVAL", 1)) and any(part.startswith("BY") for part in parts):
            raise invalid(tr("A rule that repeats within a day can only be narrowed if its interval divides the day."))

    def __str__(self) -> str:
        return ";".join(f"{name}={value}" for name, value in self.parts.items())

    @property
    def within_a_day(self) -> bool:
        return self.parts["FREQ"] in ("MINUTELY", "HOURLY")

    def until(self, zone: ZoneInfo) -> datetime | None:
        """The last instant that counts. A date alone means all of that day."""
        if not (text := self.parts.get("UNTIL")):
            return None
        try:
            last = datetime.fromisoformat(text if "T" in text else f"{text}T235959")
        except ValueError:
            sentence = tr("The repeats end on a date that does not exist.")
            raise invalid(sentence, hint="The repeat rule's UNTIL is not a real date.") from None
        if last.year not in range(2, YEARS[-1]):
            return None
        return to_instant(last, zone)

    def starts(self, first: datetime, zone: ZoneInfo, since: datetime) -> Iterator[datetime]:
        """The local starts from `since` on, for a series anchored at `first`. All three are naive."""
        until = self.until(zone)
        pattern = self.without("UNTIL", "RSCALE", "SKIP")._in_month_of(first)
        if self._moves_missing_days:
            found = pattern._with_missing_days_moved(first, since, forward=self.parts["SKIP"] == "FORWARD")
        else:
            found = pattern._expand(first, since)
        try:
            for start in found:
                if start.year > YEARS[-1] or (until and to_instant(start, zone) > until):
                    return
                if start >= since:
                    yield start
        except (ValueError, IndexError):
            raise invalid(tr("The repeat rule has a value out of range.")) from None

    def _in_month_of(self, first: datetime) -> "RepeatRule":
        """Calendar programs mean a yearly rule with only a day of the month once a year, and dateutil monthly."""
        parts = self.parts
        if parts["FREQ"] == "YEARLY" and "BYMONTHDAY" in parts and not parts.keys() & {"BYMONTH", *_OTHER_DAYS}:
            return RepeatRule(parts | {"BYMONTH": str(first.month)})
        return self

    def _expand(self, first: datetime, since: datetime) -> Iterator[datetime]:
        """It may begin earlier than `since`."""
        pattern = self
        if "COUNT" not in self.parts:
            pattern, first = self._skip_to(first, since)
        for shifted in rrulestr(str(pattern), dtstart=first.replace(year=first.year + _SHIFT)):
            yield shifted.replace(year=shifted.year - _SHIFT)

    @property
    def _moves_missing_days(self) -> bool:
        by_day_of_month = self.parts["FREQ"] in ("MONTHLY", "YEARLY") and not self.parts.keys() & _OTHER_DAYS
        return by_day_of_month and self.parts.get("SKIP", "OMIT") != "OMIT"

    def _with_missing_days_moved(self, first: datetime, since: datetime, *, forward: bool) -> Iterator[datetime]:
        """dateutil leaves out a day that a month lacks, so it is asked only for the months."""
        days = [int(day) for day in self.parts.get("BYMONTHDAY", str(first.day)).split(",")]
        months = RepeatRule(self.without("COUNT").parts | {"BYMONTHDAY": "1"})._in_month_of(first)
        count = None
        if "COUNT" in self.parts:
            count = int(self.parts["COUNT"])
            since = first
        # From the month before, whose missing day may have moved into this one.
        firsts = months._expand(first.replace(day=1), since - 2 * DAY)
        starts = (start for start in _days_in(firsts, days, forward) if start >= first)
        return islice((start for start, _ in groupby(starts)), count)

    def _skip_to(self, first: datetime, since: datetime) -> tuple["RepeatRule", datetime]:
        """The same series anchored whole periods later, so that an old one costs no more than a new one."""
        frequency = self.parts["FREQ"]
        interval = int(self.parts.get("INTERVAL", 1))
        if period := _PERIODS.get(frequency):
            # The week that holds the anchor is cut short, which BYSETPOS would count from.
            spare = "BYSETPOS" in self.parts
            return self, first + max((since - first) // (period * interval) - spare, 0) * period * interval
        stride = interval * (12 if frequency == "YEARLY" else 1)
        month = first.year * 12 + (0 if frequency == "YEARLY" else first.month - 1)
        skipped = (since.year * 12 + since.month - 1 - month) // stride * stride
        if skipped <= 0:
            return self, first
        # The new anchor is the first of a month, so the day that the old one implied must be spelled out.
        implied = {}
        if not self.parts.keys() & {"BYDAY", "BYMONTHDAY", "BYYEARDAY", "BYWEEKNO"}:
            implied = {"BYMONTHDAY": str(first.day)} | ({"BYMONTH": str(first.month)} if frequency == "YEARLY" else {})
        year, month = divmod(month + skipped, 12)
        return RepeatRule(implied | self.parts), first.replace(year=year, month=month + 1, day=1)

    def ending(self, name: str, value: str) -> "RepeatRule":
        """The same rule with another COUNT or UNTIL."""
        return RepeatRule(self.without("COUNT", "UNTIL").parts | {name: value})

    def without(self, *names: str) -> "RepeatRule":
        return RepeatRule({name: value for name, value in self.parts.items() if name not in names})

    def describe(self, zone: ZoneInfo, at: time = time()) -> str:
        """The rule in words, for a series at that time of day. A part that has no wording is shown as written."""
        parts = self.without("RSCALE", "SKIP").parts
        words = every(parts.pop("FREQ"), int(parts.pop("INTERVAL", 1)))
        if days := parts.pop("BYDAY", None):
            words = on_weekdays(words, [(int(day[:-2] or 0), _DAYS[day[-2:]]) for day in days.split(",")])
        if days := parts.pop("BYMONTHDAY", None):
            words = on_days_of_month(words, [int(day) for day in days.split(",")])
        if re.fullmatch(r"(1[0-2]|[1-9])", parts.get("BYMONTH", "")):
            words = in_month(words, int(parts.pop("BYMONTH")))
        if self._moves_missing_days and self.parts["SKIP"] == "FORWARD":
            # Translators: here and below, {rule} is like "every month on the 31st day".
            words = tr("{rule}, or just after a month that is too short", rule=words)
        elif self._moves_missing_days:
            words = tr("{rule}, or on the last day of a shorter month", rule=words)
        if times := parts.pop("COUNT", None):
            words = ntr("{rule}, {n} time", "{rule}, {n} times", int(times), rule=words)
        if parts.pop("UNTIL", None) and (until := self.until(zone)):
            last = to_local(until, zone)
            # A series is cut just before an occurrence, whose day is then no part of it.
            if last.time() < at and not self.within_a_day and "BYHOUR" not in parts:
                last -= DAY
            words = tr("{rule}, until {date}", rule=words, date=show_date(last))
        if parts:
            return joined(" ", [words, f"({RepeatRule(parts)})"])
        return words


def _days_in(firsts: Iterator[datetime], days: list[int], forward: bool) -> Iterator[datetime]:
    """These days of each month, in order. One that it lacks moves to the nearest day in that direction."""
    for (year, month), times in groupby(firsts, lambda first: (first.year, first.month)):
        _, length = monthrange(year, month)
        numbers = [day if day > 0 else length + 1 + day for day in days]
        if forward:
            offsets = {min(max(number - 1, 0), length) for number in numbers}
        else:
            offsets = {min(max(number - 1, -1), length - 1) for number in numbers}
        yield from sorted(first + offset * DAY for first in times for offset in offsets)
