"""Finding a deadline in English text without a model. A date that could be read two ways is left alone."""

import re
from datetime import date, timedelta

from tools.core.errors import Failure
from tools.core.text.catalogues import MONTHS, WEEKDAYS
from tools.core.time.hours import parse_clock, show_clock
from tools.core.time.times import DAY

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?"
_WEEKDAY = "|".join(WEEKDAYS).lower()
_DEADLINE = re.compile(
    r"\b(?:due(?: date)?|deadline|by|before|until|expires|no later than)\b[\s:]{1,5}(?:(?:is|on|the)\s){0,2}"
    r"(?:(?:\d{1,2}(?::\d\d)?\s?(?:[ap]m)?|noon|midnight)\s(?:on\s)?(?=[a-z]{5}))?"
    rf"(?:(?:(?:{_WEEKDAY}),?\s)?(?:"
    r"(?P<iso>\d{4}-\d\d-\d\d)"
    rf"|(?:(?P<day>\d\d?)(?:st|nd|rd|th|\.)?\s(?:of\s)?(?P<month>{_MONTH})"
    rf"|(?P<month_first>{_MONTH})\.?\s(?P<day_last>\d\d?)(?:st|nd|rd|th)?)(?:,?\s(?P<year>20\d\d))?"
    rf")|(?P<word>today|tonight|end of (?:the )?day|eod|tomorrow|{_WEEKDAY}))\b"
)

_CLOCK = re.compile(r"\b(\d\d?(?::\d\d)?\s?[ap]m|\d\d?:\d\d|noon)\b")
_CLOCK_AFTER = re.compile(rf",?\s(?:at\s)?{_CLOCK.pattern}")

# A date without a year that lies further back than this means next year's.
_PAST = timedelta(days=60)


def find_deadline(text: str, today: date) -> str | None:
    """The first one named that has not passed, as an ISO date with any time."""
    text = text.lower()
    for found in _DEADLINE.finditer(text):
        try:
            if (day := _date(found, today)) >= today:
                return day.isoformat() + _time(found)
        except ValueError:
            continue
    return None


def _time(found: re.Match[str]) -> str:
    """Before the day, or right after it. Empty if there is none."""
    clock = _CLOCK.search(found[0]) or _CLOCK_AFTER.match(found.string, found.end())
    if clock is None:
        return ""
    try:
        return f"T{show_clock(parse_clock(clock[1].replace('noon', '12:00')))}"
    except Failure:
        return ""


def _date(found: re.Match[str], today: date) -> date:
    if found["iso"]:
        return date.fromisoformat(found["iso"])
    if word := found["word"]:
        return _named_day(word, today)
    month = MONTHS.index((found["month"] or found["month_first"])[:3].title()) + 1
    day = date(int(found["year"] or today.year), month, int(found["day"] or found["day_last"]))
    if not found["year"] and day < today - _PAST:
        return day.replace(year=day.year + 1)
    return day


def _named_day(word: str, today: date) -> date:
    if word.title() in WEEKDAYS:
        return today + timedelta(days=(WEEKDAYS.index(word.title()) - today.weekday()) % 7)
    if word == "tomorrow":
        return today + DAY
    return today
