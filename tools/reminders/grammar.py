"""The small grammar of /remind: a time, then the text. What it cannot read for sure, it does not read."""

import re
from datetime import date, datetime, time
from zoneinfo import ZoneInfo

from tools.core.time.times import DAY, WEEKDAYS, to_local
from tools.core.tool import Json
from tools.reminders.arguments import TEN_YEARS

EXAMPLES = (
    "20m tea",
    "1h30m check the oven",
    "18:30 call the garage",
    "tomorrow 9:00 call Ann",
    "fri 6pm book a table",
    "2027-03-01 renew the passport",
    "every weekday 8:45 stand-up",
)
MORNING = time(9)

_MINUTES = {"m": 1, "h": 60, "d": 24 * 60, "w": 7 * 24 * 60}
_AMOUNT = r"(\d{1,5}(?:[.,]\d{1,2})?)\s*(minutes?|mins?|m|hours?|hrs?|h|days?|d|weeks?|w)(?![^\W\d])"
_WEEKDAY = r"mon(?:day)?|tue(?:s|sday)?|wed(?:nesday)?|thu(?:rs?|rsday)?|fri(?:day)?|sat(?:urday)?|sun(?:day)?"
_CLOCK = r"(?:at\s+)?(?P<hour>\d{1,2})(?:[:.](?P<minute>\d\d))?\s*(?:(?P<half>[ap])\.?m\b\.?)?(?<![\s])"
_TEXT = r"[,:]?\s+(?P<text>\S.*)"
_FLAGS = re.IGNORECASE | re.DOTALL

_DELAY = re.compile(rf"(?:in\s+)?(?P<delay>{_AMOUNT}(?:\s*{_AMOUNT})?){_TEXT}", _FLAGS)
_MOMENT = re.compile(
    rf"(?:every\s+(?P<every>day|weekday|{_WEEKDAY})|(?:on\s+)?(?P<day>today|tomorrow|{_WEEKDAY}|\d{{4}}-\d\d?-\d\d?))?"
    rf"(?:(?:^|,?\s+){_CLOCK})?{_TEXT}",
    _FLAGS,
)
# Text like this holds more of the time, in a form or an order that the grammar does not have.
_DAYTIME = r"noon|midnight|morning|afternoon|evening|night|tonight"
_MONTH = r"jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_MORE_TIME = re.compile(
    rf"(?:and|&|\+)\s|(?:(?:on|at|in|this)\s+)?(?:the\s+)?(?:today|tomorrow|next|every|daily|weekly|monthly|until"
    rf"|{_WEEKDAY}|{_DAYTIME}|\d+(?:[-/.:]\d+|st|nd|rd|th)|(?:{_MONTH})[a-z]*\.?\s+\d+|\d+\.?\s+(?:{_MONTH})[a-z]*)\b",
    _FLAGS,
)
_A_NUMBER = re.compile(r"(?:at\s+|@\s*)?\d", _FLAGS)
_A_CLOCK = re.compile(rf"\d:\d\d|\d\s*[ap]\.?m\b|(?:\bat\s+|@\s*)\d|\b(?:{_DAYTIME})\b", _FLAGS)


def parse(typed: str, written_at: datetime, zone: ZoneInfo) -> Json | None:
    """The arguments for `reminder_create`, or None on a miss."""
    if delay := _DELAY.fullmatch(typed):
        return _after_a_delay(delay)
    found = _MOMENT.fullmatch(typed)
    if found is None or not (found["every"] or found["day"] or found["hour"]) or _text_holds_a_time(found):
        return None
    try:
        return _at_a_moment(found, to_local(written_at, zone))
    except ValueError:
        return None


def _after_a_delay(found: re.Match[str]) -> Json | None:
    if _A_NUMBER.match(found["text"]) or _MORE_TIME.match(found["text"]):
        return None
    amounts = re.findall(_AMOUNT, found["delay"].lower())
    minutes = sum(float(number.replace(",", ".")) * _MINUTES[unit[0]] for number, unit in amounts)
    if not 0 < minutes <= TEN_YEARS:
        return None
    return {"text": found["text"], "in_minutes": minutes}


def _text_holds_a_time(found: re.Match[str]) -> bool:
    text = found["text"]
    if _MORE_TIME.match(text):
        return True
    return not found["hour"] and bool(_A_NUMBER.match(text) or _A_CLOCK.search(text))


def _at_a_moment(found: re.Match[str], now: datetime) -> Json:
    """Raises ValueError."""
    clock = _clock(found)
    if every := (found["every"] or "").lower():
        days = {"day": "*", "weekday": "1-5"}.get(every) or every[:3]
        return {"text": found["text"], "cron": f"{clock.minute} {clock.hour} * * {days}"}
    day = _day((found["day"] or "").lower(), clock, now)
    return {"text": found["text"], "at": datetime.combine(day, clock).isoformat()}


def _clock(found: re.Match[str]) -> time:
    if found["hour"] is None:
        return MORNING
    hour = int(found["hour"])
    half = (found["half"] or "").lower()
    if (half and not 1 <= hour <= 12) or not (half or found["minute"]):
        raise ValueError("A bare 9 could be morning or evening.")
    if half:
        hour %= 12
    if half == "p":
        hour += 12
    return time(hour, int(found["minute"] or 0))


def _day(word: str, clock: time, now: datetime) -> date:
    if word == "today":
        return now.date()
    if word == "tomorrow":
        return now.date() + DAY
    if word[:1].isdigit():
        return date(*map(int, word.split("-")))
    days = (now.date() + ahead * DAY for ahead in range(8))
    coming = (day for day in days if datetime.combine(day, clock) > now)
    return next(day for day in coming if WEEKDAYS[day.weekday()].lower().startswith(word[:3]))
