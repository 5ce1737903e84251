"""The small grammar of /remind: a time, then the text. What it cannot read for sure, it does not read."""

import re
from contextlib import suppress
from datetime import date, datetime, time
from zoneinfo import ZoneInfo

from tools.core.text.catalogues import ENGLISH, MONTHS, WEEKDAYS
from tools.core.text.i18n import current_language, deferred, tr
from tools.core.time.anglicised import Anglicised
from tools.core.time.times import DAY, to_local
from tools.core.tool import Json
from tools.reminders.write.arguments import TEN_YEARS

EXAMPLES = (
    # Translators: this and the next six follow /remind. Write their times with the words of the context "typed".
    deferred("20m tea"),
    deferred("1h30m check the oven"),
    deferred("18:30 call the garage"),
    deferred("tomorrow 9:00 call Ann"),
    deferred("fri 6pm book a table"),
    deferred("2027-03-01 renew the passport"),
    deferred("every weekday 8:45 stand-up"),
)
MORNING = time(9)

_MINUTES = {"m": 1, "h": 60, "d": 24 * 60, "w": 7 * 24 * 60}
_AMOUNT = r"(\d{1,5}(?:[.,]\d{1,2})?)\s*(minutes?|mins?|m|hours?|hrs?|h|days?|d|weeks?|w)(?![^\W\d])\.?"
_WEEKDAY = r"mon(?:day)?|tue(?:s|sday)?|wed(?:nesday)?|thu(?:rs?|rsday)?|fri(?:day)?|sat(?:urday)?|sun(?:day)?"
_CLOCK = r"(?:at\s+)?(?P<hour>\d{1,2})(?:[:.](?P<minute>\d\d))?\s*(?:(?P<half>[ap])(?:\.\s?)?m\b\.?)?(?<![\s])"
_MONTH = r"jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_MONTH_NAME = rf"(?:january|february|march|april|june|july|august|september|sept|october|november|december|{_MONTH})"
_DAY_NUMBER = r"\d\d?(?:st|nd|rd|th)?"
_DAY_FIRST = rf"\d{{4}}-\d\d?-\d\d?|{_DAY_NUMBER}\.?\s(?:of\s)?{_MONTH_NAME}"
_DATE = rf"{_DAY_FIRST}|{_MONTH_NAME}\.?\s{_DAY_NUMBER}"
_TEXT = r"[,:]?\s+(?P<text>\S.*)"
_FLAGS = re.IGNORECASE | re.DOTALL

_DELAY = re.compile(rf"(?:in\s+)?(?P<delay>{_AMOUNT}(?:\s*{_AMOUNT})?){_TEXT}", _FLAGS)
_MOMENT = re.compile(
    rf"(?:every\s+(?P<every>day|weekday|{_WEEKDAY})"
    rf"|(?:on\s+)?(?P<day>today|(?:day\safter\s)?tomorrow|{_WEEKDAY}|{_DAY_FIRST}))?"
    rf"(?:(?:^|,?\s+){_CLOCK})?{_TEXT}",
    _FLAGS,
)
# Text like this holds more of the time, in a form or an order that the grammar does not have.
_DAYTIME = r"noon|midnight|morning|afternoon|evening|night|tonight"
_MORE_TIME = re.compile(
    rf"(?:and|&|\+)\s|(?:of|after|in)\s(?:next|the\s(?:next|following))\b|in\s(?:\d+|an?|two|three)\s(?:day|week|month)s?\b"
    rf"|(?:(?:on|at|in|this)\s+)?(?:the\s+)?(?:today|tomorrow|next|every|daily|weekly|monthly|until"
    rf"|{_WEEKDAY}|{_DAYTIME}|\d+(?:[-/.:]\d+|st|nd|rd|th)|(?:{_MONTH})[a-z]*\.?\s+\d+|\d+\.?\s+(?:{_MONTH})[a-z]*)\b",
    _FLAGS,
)
_A_NUMBER = re.compile(r"(?:at\s+|@\s*)?\d", _FLAGS)
_A_CLOCK = re.compile(
    rf"\b[012]?\d[:.h][0-5]\d\b|\d\s*(?:[ap](?:\.\s?)?m|h|uhr|o.?clock)\b|(?:\bat\s+|@\s*)\d|\b(?:{_DAYTIME})\b"
    r"|^(?:around|about|after|before|by|approx\.?|ca\.?|~)\s*\d"
    r"|\bat\s(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|half|quarter)\b",
    _FLAGS,
)
_FULL_WEEKDAY = "|".join(WEEKDAYS)
# After one of these words, a day is what the reminder is about.
_ABOUT = r"(?<!\bfor\s)(?<!\babout\s)(?<!\bof\s)(?<!\bfrom\s)"
_A_DAY = re.compile(
    rf"{_ABOUT}\b(?:tomorrow|tmrw|(?:{_FULL_WEEKDAY})|(?:on|this)\s(?:{_WEEKDAY}|weekend)|(?:{_WEEKDAY})$"
    rf"|next\s(?:week|month|year|{_WEEKDAY})|{_DATE}|on\s(?:the\s)?\d\d?(?:st|nd|rd|th|[./]\d\d?)"
    r"|(?:[0-2]?\d|3[01])[./](?:[0-2]?\d|3[01])(?:[./]\d{2,4})?(?=\.?$)"
    r"|in\s(?:\d+|an?|two|three)\s(?:day|week|month)s?)\b(?!['’]s)",
    _FLAGS,
)
_TODAY = re.compile(rf"{_ABOUT}\btoday\b(?!['’]s)", _FLAGS)
_A_REPEAT = re.compile(
    rf"\b(?:(?:every|each)\s\w+|everyday|(?:on\s)?(?:{_FULL_WEEKDAY}|weekday|weekend)s"
    r"|(?:daily|nightly|weekly|monthly|yearly)$)\b",
    _FLAGS,
)
_AN_END = re.compile(r"\b(?:(?:until|till|except)\s\w+|for\s(?:\d+|an?|one|two|three)\s(?:day|week|month)s?)\b", _FLAGS)

_DUE = re.compile(
    rf"(?P<text>\S.*?),?\s(?:(?:due\sby|due\son|due|by|until|on)\s(?:the\s)?(?P<day>today|tomorrow|{_WEEKDAY}|{_DATE})"
    rf"|{_ABOUT}(?P<word>today|(?:(?:the\s)?day\safter\s)?tomorrow))\.?",
    _FLAGS,
)
_UNCLEAR_DUE = re.compile(
    rf"\b(?:by|due|before|until)\s(?:the\s)?(?:next\s\w+|end\sof\s|this\s\w+|tonight|tomorrow|tmrw"
    rf"|(?:{_FULL_WEEKDAY})|{_DATE}"
    rf"|(?:{_WEEKDAY})(?:$|,?\s(?:at\s)?\d|\s(?:{_DAYTIME}))|\d\d?\s?[ap]m\b"
    r"|\d\d?(?:[./:]\d|st\b|nd\b|rd\b|th\b))",
    _FLAGS,
)


def parse(typed: str, written_at: datetime, zone: ZoneInfo) -> Json | None:
    """The arguments for `reminder_create`, or None on a miss."""
    words = Anglicised(typed)
    if _doubt(words):
        return None
    timing = None
    if found := _DELAY.fullmatch(words.text):
        timing = _after_a_delay(found)
    elif (found := _moment(words.text)) and not _text_holds_a_time(found):
        with suppress(ValueError):
            timing = _at_a_moment(found, to_local(written_at, zone))
    if found is None or timing is None:
        return None
    return {"text": words.written(*found.span("text")), **timing}


def _moment(text: str) -> re.Match[str] | None:
    found = _MOMENT.fullmatch(text)
    if found and (found["every"] or found["day"] or found["hour"]):
        return found
    return None


def doubt(typed: str) -> str | None:
    """Why a time that could be read may not be the one that is meant."""
    return _doubt(Anglicised(typed))


def _doubt(words: Anglicised) -> str | None:
    if found := _DELAY.fullmatch(words.text):
        patterns = [_A_REPEAT, _A_DAY]
        if re.search("[dw]", found["delay"].lower()):
            patterns.append(_A_CLOCK)
    elif found := _moment(words.text):
        if _may_be_a_date(found):
            written = f"{found['hour']}.{found['minute']}"
            return tr(
                "“{words}” could be a date or a time. Write a time like 15:03, and a date like 2027-03-15.",
                words=written,
            )
        patterns = _what_is_left_open(found)
    else:
        return None
    for pattern in patterns:
        if more := pattern.search(found["text"]):
            offset = found.start("text")
            written = words.written(offset + more.start(), offset + more.end()).strip()
            if written:
                return tr("“{words}” could be part of the time. If it is, put it first.", words=written)
            return tr("I could not read that time.")
    return None


def _may_be_a_date(found: re.Match[str]) -> bool:
    is_alone = re.match(r"\d\d?\.\d\d[,:]?\s", found.string) and not found["half"]
    return bool(is_alone) and 1 <= int(found["hour"]) <= 31 and 1 <= int(found["minute"]) <= 12


def _what_is_left_open(found: re.Match[str]) -> list[re.Pattern[str]]:
    """The parts of a time that the text could still hold."""
    patterns = [_A_REPEAT]
    if found["every"]:
        patterns.append(_AN_END)
    if not (found["day"] or found["every"]):
        patterns.append(_A_DAY)
    if not found["hour"]:
        patterns.append(_A_CLOCK)
    return patterns


def parse_task(typed: str, today: date) -> Json | None:
    """The arguments for a task, which may end in its due day. None if it seems to have one that is not sure."""
    words = Anglicised(typed)
    found = _DUE.fullmatch(words.text)
    if found is None:
        return None if _may_hold_a_due_day(words.text) else {"text": typed}
    # Only English tells "call tomorrow" from "pack for tomorrow" and "good morning".
    if found["word"] and words.written(*found.span("word")).lower() != found["word"].lower():
        return None
    try:
        due = _day((found["day"] or found["word"]).lower(), time.max, datetime.combine(today, time()))
    except ValueError:
        return None
    return {"text": words.written(*found.span("text")), "due_date": due.isoformat()}


def _may_hold_a_due_day(text: str) -> bool:
    """Other languages put the day first or before the verb, with no word that marks it as due."""
    if _UNCLEAR_DUE.search(text):
        return True
    return current_language() is not ENGLISH and bool(_A_DAY.search(text) or _TODAY.search(text))


def _after_a_delay(found: re.Match[str]) -> Json | None:
    if _A_NUMBER.match(found["text"]) or _MORE_TIME.match(found["text"]):
        return None
    amounts = re.findall(_AMOUNT, found["delay"].lower())
    minutes = sum(float(number.replace(",", ".")) * _MINUTES[unit[0]] for number, unit in amounts)
    if not 0 < minutes <= TEN_YEARS:
        return None
    return {"in_minutes": minutes}


def _text_holds_a_time(found: re.Match[str]) -> bool:
    text = found["text"]
    return bool(_MORE_TIME.match(text) or (not found["hour"] and _A_NUMBER.match(text)))


def _at_a_moment(found: re.Match[str], now: datetime) -> Json:
    """Raises ValueError."""
    clock = _clock(found)
    if every := (found["every"] or "").lower():
        days = {"day": "*", "weekday": "1-5"}.get(every) or every[:3]
        return {"cron": f"{clock.minute} {clock.hour} * * {days}"}
    day = _day((found["day"] or "").lower(), clock, now)
    return {"at": datetime.combine(day, clock).isoformat()}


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
    """Raises ValueError. A weekday, or a date with no year, is the next such."""
    month = re.search(_MONTH, word)
    number = re.search(r"\d+", word)
    if month and number:
        day = date(now.year, MONTHS.index(month[0].title()) + 1, int(number[0]))
        return day if day >= now.date() else day.replace(year=now.year + 1)
    if word == "today":
        return now.date()
    if word == "tomorrow":
        return now.date() + DAY
    if word.endswith("tomorrow"):
        return now.date() + 2 * DAY
    if word[:1].isdigit():
        return date(*map(int, word.split("-")))
    days = (now.date() + ahead * DAY for ahead in range(8))
    coming = (day for day in days if datetime.combine(day, clock) > now)
    return next(day for day in coming if WEEKDAYS[day.weekday()].lower().startswith(word[:3]))
