"""A repeat rule in words. Each weekday and month has its own messages, since other languages inflect them."""

from collections.abc import Sequence

from tools.core.text.i18n import all_of, deferred, ntr, ptr, tr
from tools.core.time.times import show_weekday

_NTH_WEEKDAYS = (
    # Translators: this and the next 13 stand in "{rule} on {days}", and bring their own preposition if you like.
    deferred("the {nth} Monday"),
    deferred("the {nth} Tuesday"),
    deferred("the {nth} Wednesday"),
    deferred("the {nth} Thursday"),
    deferred("the {nth} Friday"),
    deferred("the {nth} Saturday"),
    deferred("the {nth} Sunday"),
)
_LAST_WEEKDAYS = (
    deferred("the last Monday"),
    deferred("the last Tuesday"),
    deferred("the last Wednesday"),
    deferred("the last Thursday"),
    deferred("the last Friday"),
    deferred("the last Saturday"),
    deferred("the last Sunday"),
)
_IN_MONTHS = (
    # Translators: in these twelve, {rule} is like "every year on the 3rd day".
    deferred("{rule} in January"),
    deferred("{rule} in February"),
    deferred("{rule} in March"),
    deferred("{rule} in April"),
    deferred("{rule} in May"),
    deferred("{rule} in June"),
    deferred("{rule} in July"),
    deferred("{rule} in August"),
    deferred("{rule} in September"),
    deferred("{rule} in October"),
    deferred("{rule} in November"),
    deferred("{rule} in December"),
)


def every(frequency: str, interval: int) -> str:
    """An interval of 1 has messages of its own, since in some languages the singular also serves 21."""
    if interval == 1:
        return {
            "MINUTELY": tr("every minute"),
            "HOURLY": tr("every hour"),
            "DAILY": tr("every day"),
            "WEEKLY": tr("every week"),
            "MONTHLY": tr("every month"),
            "YEARLY": tr("every year"),
        }[frequency]
    return {
        "MINUTELY": ntr("every {n} minute", "every {n} minutes", interval),
        "HOURLY": ntr("every {n} hour", "every {n} hours", interval),
        "DAILY": ntr("every {n} day", "every {n} days", interval),
        "WEEKLY": ntr("every {n} week", "every {n} weeks", interval),
        "MONTHLY": ntr("every {n} month", "every {n} months", interval),
        "YEARLY": ntr("every {n} year", "every {n} years", interval),
    }[frequency]


def on_weekdays(rule: str, days: Sequence[tuple[int, int]]) -> str:
    """Each day is which one of the month or year, or 0 for all, and its weekday. Monday is 0."""
    if sorted(days) == [(0, weekday) for weekday in range(5)]:
        # Translators: {rule} is like "every week".
        return tr("{rule}, Monday to Friday", rule=rule)
    names = all_of([_weekday(nth, weekday) for nth, weekday in days])
    if any(nth for nth, _ in days):
        return _on(rule, names)
    # Translators: {rule} is like "every week", and {weekdays} lists the words of the context "repeats on".
    return tr("{rule} on {weekdays}", rule=rule, weekdays=names)


def on_days_of_month(rule: str, days: Sequence[int]) -> str:
    return _on(rule, all_of([_day_of_month(day) for day in days]))


def in_month(rule: str, month: int) -> str:
    return tr(_IN_MONTHS[month - 1], rule=rule)


def _on(rule: str, days: str) -> str:
    # Translators: {rule} is like "every month", and {days} like "the 2nd Monday" or "the 3rd day and the last day".
    return tr("{rule} on {days}", rule=rule, days=days)


def _weekday(nth: int, weekday: int) -> str:
    if nth > 0:
        return tr(_NTH_WEEKDAYS[weekday], nth=_ordinal(nth))
    if nth == -1:
        return tr(_LAST_WEEKDAYS[weekday])
    if nth < 0:
        # Translators: rare, and counted from the end. To avoid inflecting: "{weekday} (no. {nth} from the end)".
        return tr("the {nth} last {weekday}", nth=_ordinal(-nth), weekday=show_weekday(weekday))
    return (
        # Translators: these seven stand in "{rule} on {weekdays}", in the form for what repeats: "on Mondays".
        ptr("repeats on", "Monday"),
        ptr("repeats on", "Tuesday"),
        ptr("repeats on", "Wednesday"),
        ptr("repeats on", "Thursday"),
        ptr("repeats on", "Friday"),
        ptr("repeats on", "Saturday"),
        ptr("repeats on", "Sunday"),
    )[weekday]


def _day_of_month(day: int) -> str:
    if day == -1:
        # Translators: this and the next two are days of a month, and stand in "{rule} on {days}".
        return tr("the last day")
    if day < 0:
        return tr("the {nth} last day", nth=_ordinal(-day))
    return tr("the {nth} day", nth=_ordinal(day))


def _ordinal(number: int) -> str:
    # Translators: these four fill {nth}. Give the bare {n}, and write the ending after {nth}, where you know its noun.
    special = {1: tr("{n}st", n=number), 2: tr("{n}nd", n=number), 3: tr("{n}rd", n=number)}
    if number % 10 in special and number not in (11, 12, 13):
        return special[number % 10]
    # Translators: see the note on "{n}st".
    return tr("{n}th", n=number)
