"""Finding a deadline in English text without a model. A date that could be read two ways is left alone."""

import re
from datetime import date, timedelta

from tools.core.time.times import DAY, MONTHS, WEEKDAYS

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
# A date without a year that lies further back than this means next year's.
_PAST = timedelta(days=60)


def find_deadline(text: str, today: date) -> date | None:
    """The first one named that has not passed."""
    for found in _DEADLINE.finditer(text.lower()):
        try:
            if (day := _date(found, today)) >= today:
                return day
        except ValueError:
            continue
    return None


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
