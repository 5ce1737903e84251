"""Times of day and stretches of a day, as the owner types them. Each counts from midnight."""

import re
from collections.abc import Sequence
from datetime import timedelta

from tools.core.errors import Failure, invalid
from tools.core.text import typed as words
from tools.core.text.catalogues import ENGLISH
from tools.core.text.i18n import current_language, ptr, tr
from tools.core.time.times import DAY

# The end is past 24 hours for a stretch that runs overnight.
Hours = tuple[timedelta, timedelta]

_CLOCK = r"(\d{1,2})(?:[:.]([0-5]\d))?\s*(?:([ap])\.?m\.?)?"
_NOON = DAY / 2


def _readings(hour: str, minute: str | None, half: str | None) -> list[timedelta]:
    """What a time can mean, as written first. One with a leading zero, or past 12, is on the 24-hour clock."""
    written = timedelta(hours=int(hour), minutes=int(minute or 0))
    if half == "a":
        return [written % _NOON] if int(hour) <= 12 else []
    if half == "p":
        return [written % _NOON + _NOON] if int(hour) <= 23 else []
    if hour.startswith("0") or int(hour) > 12:
        return [written]
    return [written, (written + _NOON) % DAY]


def with_half_hours(typed: str) -> str:
    """Flat, with a half hour that the owner's language says in words put in figures."""
    # Translators: all twelve half hours from 1:30 to 12:30, in order. Put a slash between two ways to say one.
    entry = ptr("typed", "half past one, half past two")
    text = words.flat(typed)
    if current_language() is not ENGLISH:
        for hour, ways in enumerate(words.flat(entry).split(","), 1):
            text = re.sub(rf"{words.any_of(ways.split('/'))}(?!\d)", f"{hour}:30", text)
    return text


def bare_clocks(typed: str) -> str:
    """Flat, and without the words that stand around a time of day."""
    return words.without(words.flat(typed), words.at(), words.oclock())


def parse_hours(typed: str) -> Hours:
    found = re.fullmatch(rf"{_CLOCK}\s*-\s*{_CLOCK}", bare_clocks(words.with_dashes(words.flat(typed))))
    starts = [time for time in _readings(*found.groups()[:3]) if time < DAY] if found else []
    ends = [time for time in _readings(*found.groups()[3:]) if time <= DAY] if found else []
    if not (found and starts and ends):
        raise invalid(tr("Give the hours on the 24-hour clock, like 09:00-17:00."))
    if found[3] or found[6]:
        # With am or pm on one side, the other is the nearest that fits, as in 1-5pm and 11-6am.
        return min((_stretch(start, end) for start in starts for end in ends), key=lambda hours: hours[1] - hours[0])
    # "9-5" is more likely until 17:00 than until the next morning, so it is not guessed.
    is_24_hour = len(found[4]) == 2 and found[5]
    if ends[0] <= starts[0] < _NOON + timedelta(hours=1) and not is_24_hour:
        raise _unclear(typed)
    return _stretch(starts[0], ends[0])


def parse_daytime_hours(typed: str) -> Hours:
    """For working time, where a bare "1-5" hardly means the night."""
    hours = parse_hours(typed)
    names_the_half = re.search(r"\d\s*[ap]\.?m", typed, re.IGNORECASE)
    if hours[0] < timedelta(hours=5) and re.match(r"\D*[1-4]", typed) and not names_the_half:
        raise _unclear(typed)
    return hours


def _stretch(start: timedelta, end: timedelta) -> Hours:
    if end > start:
        return start, end
    return start, end + DAY


def _unclear(typed: str) -> Failure:
    sentence = tr(
        "“{typed}” could be morning or evening. Add am or pm, or use the 24-hour clock, like 09:00-17:00.",
        typed=typed.strip(),
    )
    return invalid(sentence)


def parse_clock(typed: str) -> timedelta:
    found = re.fullmatch(_CLOCK, bare_clocks(typed))
    readings = _readings(*found.groups()) if found else []
    if not readings or readings[0] >= DAY:
        raise invalid(tr("Give a time of day, like 07:30."))
    return readings[0]


def parse_clocks(pieces: Sequence[str]) -> list[timedelta]:
    """In "9 and 5" the 5 may be the afternoon's."""
    times = list(map(parse_clock, pieces))
    for earlier, time, piece in zip(times, times[1:], pieces[1:], strict=False):
        if time < earlier and re.fullmatch(r"[1-7](?:[:.]\d\d)?", piece.strip()):
            raise _unclear(piece)
    return times


def show_clock(time: timedelta) -> str:
    minutes = int((time if time <= DAY else time - DAY).total_seconds()) // 60
    return f"{minutes // 60:02}:{minutes % 60:02}"


def show_hours(hours: Hours) -> str:
    return "-".join(map(show_clock, hours))
