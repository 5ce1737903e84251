"""A birthday, whose year may be unknown. Pure rules."""

import calendar
import re
from dataclasses import dataclass
from datetime import date

# Apps that need a year write 1604, 1900 or 0 where there is none.
_FIRST_REAL_YEAR = 1901
_A_LEAP_YEAR = 2000

_FORMS = (
    re.compile(r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)(?:[T ].*)?"),
    re.compile(r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)(?:[T ].*)?"),
    re.compile(r"--(?P<month>\d\d)-?(?P<day>\d\d)(?:T.*)?"),
    re.compile(r"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?(?P<year>\d{4})?"),
)
_EITHER_ORDER = re.compile(r"(\d\d?)[/-](\d\d?)[/-](\d{4})")
_WITHOUT_A_DAY = re.compile(r"(?:\d{4}(?:-\d\d)?|--\d\d|0000-?00-?00)?")


@dataclass(frozen=True)
class Birthday:
    month: int
    day: int
    year: int | None = None

    @classmethod
    def of(cls, month: int, day: int, year: int | None) -> "Birthday":
        """Raises ValueError for a day that no year has."""
        date(_A_LEAP_YEAR, month, day)
        if year is None or year < _FIRST_REAL_YEAR:
            return cls(month, day)
        return cls(month, day, year)

    @property
    def key(self) -> str:
        return f"{self.month:02}-{self.day:02}"

    def in_year(self, year: int) -> date:
        """29 February is kept on the 28th in the years that lack it."""
        return date(year, self.month, min(self.day, calendar.monthrange(year, self.month)[1]))

    def next_from(self, today: date) -> date:
        if self.in_year(today.year) >= today:
            return self.in_year(today.year)
        return self.in_year(today.year + 1)

    def age_in(self, year: int) -> int | None:
        if self.year is None or self.year >= year:
            return None
        return year - self.year


def keys_on(day: date) -> list[str]:
    """Those of the birthdays that are kept on that day."""
    keys = [Birthday(day.month, day.day).key]
    if (day.month, day.day) == (2, 28) and not calendar.isleap(day.year):
        keys.append(Birthday(2, 29).key)
    return keys


def parse(text: str) -> Birthday | None:
    """None if it names no day. Raises ValueError if it is no date, or could be either of two."""
    text = text.strip()
    if _WITHOUT_A_DAY.fullmatch(text):
        return None
    for form in _FORMS:
        if found := form.fullmatch(text):
            return Birthday.of(int(found["month"]), int(found["day"]), int(found.groupdict().get("year") or 0))
    if found := _EITHER_ORDER.fullmatch(text):
        month, day = sorted((int(found[1]), int(found[2])))
        if day > 12 or day == month:
            return Birthday.of(month, day, int(found[3]))
    raise ValueError("no certain date")
