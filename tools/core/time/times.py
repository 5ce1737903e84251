"""Reading and showing times. Instants are UTC, and a zone only says how to read or show one."""

from datetime import UTC, date, datetime, time, timedelta, timezone
from zoneinfo import ZoneInfo

from tools.core.errors import bad_call, invalid
from tools.core.text.i18n import joined, ntr, tr, tr_city, tr_day

YEARS = range(1900, 2200)
DAY = timedelta(days=1)


def to_instant(local: datetime, zone: ZoneInfo) -> datetime:
    """A skipped local time moves forward by the gap, and a repeated one means its first pass."""
    return (local if local.tzinfo else local.replace(tzinfo=zone, fold=0)).astimezone(UTC)


def to_local(moment: datetime, zone: ZoneInfo) -> datetime:
    return moment.astimezone(zone).replace(tzinfo=None, fold=0)


def midnight(day: date, zone: ZoneInfo) -> datetime:
    return to_instant(datetime.combine(day, time()), zone)


def parse_iso(value: str, field: str) -> date | datetime:
    value = value.strip().upper()
    try:
        if len(value) <= len("2027-01-31"):
            parsed = date.fromisoformat(value)
        else:
            parsed = datetime.fromisoformat(value)
    except ValueError:
        hint = f"{field} must be ISO 8601, like 2027-01-31T09:00 or 2027-01-31."
        raise invalid(tr("That is no real date or time."), hint=hint) from None
    if parsed.year not in YEARS:
        sentence = tr("I know only the years {first} to {last}.", first=YEARS[0], last=YEARS[-1])
        raise invalid(sentence, hint=f"{field} must be in the years {YEARS[0]} to {YEARS[-1]}.")
    return parsed


def parse_date(value: str, field: str) -> date:
    parsed = parse_iso(value, field)
    if isinstance(parsed, datetime):
        raise bad_call(f"{field} must be a date alone, like 2027-01-31.")
    return parsed


def parse_time(value: str, field: str) -> datetime:
    """A date with a time of day. It is naive unless an offset was written."""
    parsed = parse_iso(value, field)
    if not isinstance(parsed, datetime):
        raise invalid(tr("It needs a time of day."), hint=f"{field} needs a time of day, like 2027-01-31T09:00.")
    return parsed


def parse_bound(value: str, zone: ZoneInfo, field: str) -> datetime:
    """An instant, where a date alone means the start of that day."""
    parsed = parse_iso(value, field)
    if isinstance(parsed, datetime):
        return to_instant(parsed, zone)
    return midnight(parsed, zone)


def parse_until(value: str, zone: ZoneInfo) -> datetime:
    """The last instant that counts, where a date alone means all of that day."""
    parsed = parse_iso(value, "until")
    if isinstance(parsed, datetime):
        return to_instant(parsed, zone)
    return midnight(parsed + DAY, zone) - timedelta(seconds=1)


def iso(moment: datetime, zone: ZoneInfo) -> str:
    return moment.astimezone(zone).isoformat(timespec="seconds")


def place(zone: ZoneInfo) -> str:
    if zone.key.startswith("Etc/"):
        # The sign in these names is the opposite of the usual one.
        return str(timezone(zone.utcoffset(None) or timedelta()))
    region, _, city = zone.key.replace("_", " ").rpartition("/")
    return tr_city(zone, city) if region else city


def show_date(day: date) -> str:
    # Translators: a date on a card, in CLDR's notation: weekday, day, month and year.
    return tr_day("EEEE d MMM y", day)


def show_short_date(day: date) -> str:
    return tr_day("d MMM y", day)


def show_weekday(weekday: int, *, short: bool = False) -> str:
    """Monday is 0."""
    day = date.fromisocalendar(2024, 1, weekday + 1)
    if short:
        return tr_day("EEE", day)
    # Translators: a weekday inside a sentence. Where it would have to be inflected, give the short form, EEE.
    return tr_day("EEEE", day)


def show_time(moment: datetime, zone: ZoneInfo) -> str:
    local = moment.astimezone(zone)
    return joined(", ", [show_date(local), f"{local:%H:%M}"])


def show_day(day: date) -> str:
    return tr_day("EEE d MMM", day)


def show_brief(moment: datetime, zone: ZoneInfo) -> str:
    local = moment.astimezone(zone)
    return joined(" ", [show_day(local), f"{local:%H:%M}"])


def show_near_day(day: date, today: date) -> str:
    """In the fewest words that leave no doubt."""
    named = {-1: tr("yesterday"), 0: tr("today"), 1: tr("tomorrow")}
    days = (day - today).days
    if days in named:
        return named[days]
    if 0 < days < 7:
        return show_weekday(day.weekday())
    if day.year != today.year and abs(days) > 90:
        return tr_day("EEE d MMM y", day)
    return show_day(day)


def show_near(moment: datetime, now: datetime, zone: ZoneInfo) -> str:
    local = moment.astimezone(zone)
    return joined(" ", [show_near_day(local.date(), now.astimezone(zone).date()), f"{local:%H:%M}"])


def show_in_both(moment: datetime, zone: ZoneInfo, owner: ZoneInfo) -> str:
    """The time in `zone`, and the owner's beside it where the two differ."""
    if to_local(moment, zone) == to_local(moment, owner):
        return show_time(moment, owner)
    theirs = [show_time(moment, zone), " ", place(zone)]
    return joined("", [*theirs, " (", show_brief(moment, owner), " ", place(owner), ")"])


def show_age(age: timedelta) -> str:
    minutes = int(age.total_seconds() // 60)
    if minutes == 0:
        return tr("under a minute")
    if minutes < 120:
        return ntr("{n} minute", "{n} minutes", minutes)
    if minutes < 48 * 60:
        return ntr("{n} hour", "{n} hours", minutes // 60)
    return ntr("{n} day", "{n} days", age.days)
