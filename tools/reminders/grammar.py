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
        if _A_NUMBER.match(delay["text"]) or _MORE_TIME.match(delay["text"]):
            return None
        amounts = re.findall(_AMOUNT, delay["delay"].lower())
        minutes = sum(float(number.replace(",", ".")) * _MINUTES[unit[0]] for number, unit in amounts)
        return {"text": delay["text"], "in_minutes": minutes} if 0 < minutes <= TEN_YEARS else None
    found = _MOMENT.fullmatch(typed)
    if found is None or not (found["every"] or found["day"] or found["hour"]):
        return None
    text = found["text"]
    if _MORE_TIME.match(text) or (not found["hour"] and (_A_NUMBER.match(text) or _A_CLOCK.search(text))):
        return None
    try:
        clock = _clock(found)
        if every := (found["every"] or "").lower():
            days = {"day": "*", "weekday": "1-5"}.get(every) or every[:3]
            return {"text": text, "cron": f"{clock.minute} {clock.hour} * * {days}"}
        day = _day((found["day"] or "").lower(), clock, to_local(written_at, zone))
    except ValueError:
        return None
    return {"text": text, "at": datetime.combine(day, clock).isoformat()}


def _clock(found: re.Match[str]) -> time:
    if found["hour"] is None:
        return MORNING
    hour, half = int(found["hour"]), (found["half"] or "").lower()
    if (half and not 1 <= hour <= 12) or not (half or found["minute"]):
        raise ValueError("A bare 9 could be morning or evening.")
    return time(hour % 12 + (12 if half == "p" else 0) if half else hour, int(found["minute"] or 0))


def _day(word: str, clock: time, now: datetime) -> date:
    if word in ("today", "tomorrow"):
        return now.date() + (word == "tomorrow") * DAY
    if word[:1].isdigit():
        return date(*map(int, word.split("-")))
    days = (now.date() + ahead * DAY for ahead in range(8))
    coming = (day for day in days if datetime.combine(day, clock) > now)
    return next(day for day in coming if WEEKDAYS[day.weekday()].lower().startswith(word[:3]))
