"""Cron expressions in the owner's words."""

import re
from collections.abc import Sequence
from datetime import datetime
from zoneinfo import ZoneInfo

from cronsim import CronSim

from tools.core.text.catalogues import ENGLISH
from tools.core.text.i18n import all_of, current_language, ntr, tr
from tools.core.time.recurrence import RepeatRule

_ANY_DAY = datetime(2000, 1, 1)
_MOST_CLOCKS_NAMED = 12
_ORDINALS = {"1": "1st", "2": "2nd", "3": "3rd"}
# In cron's order, which ends with Sunday again.
_WEEKDAYS = ("SU", "MO", "TU", "WE", "TH", "FR", "SA", "SU")


def at_times(clocks: Sequence[str], rule: str) -> str:
    # Translators: {time} is one or several times of day, and {rule} is like "every day".
    return tr("At {time} {rule}", time=all_of(clocks), rule=rule)


def describe(expressions: Sequence[str]) -> str:
    days = set(map(days_of, expressions))
    clocks = sorted({clock for expression in expressions for clock in _clocks(expression)})
    if len(expressions) > 1 and len(days) == 1 and len(clocks) <= _MOST_CLOCKS_NAMED:
        return at_times(clocks, days.pop())
    return "; ".join(map(_describe_one, expressions))


def days_of(expression: str) -> str:
    _, _, *days = expression.split()
    if current_language() is ENGLISH:
        return _in_english(" ".join(["0", "0", *days])).removeprefix("At 00:00 ")
    cron = CronSim(expression, _ANY_DAY)
    if days[:2] == ["*", "*"] and cron.weekdays == {1, 2, 3, 4, 5}:
        return tr("every weekday")
    if CronSim.LAST_WEEKDAY in cron.days:
        return _rule("FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1", cron)
    if len(cron.days) < 31:
        numbers = (-1 if day == CronSim.LAST else day for day in sorted(cron.days))
        return _rule(f"FREQ=MONTHLY;BYMONTHDAY={','.join(map(str, numbers))}", cron)
    weekdays = sorted(set(map(_weekday, cron.weekdays)), key=lambda name: _WEEKDAYS.index(name[-2:], 1))
    if not all(map(str.isalpha, weekdays)):
        return _rule(f"FREQ=MONTHLY;BYDAY={','.join(weekdays)}", cron)
    if len(weekdays) < 7:
        return _rule(f"FREQ=WEEKLY;BYDAY={','.join(weekdays)}", cron)
    return _rule("FREQ=DAILY", cron)


def _describe_one(expression: str) -> str:
    if current_language() is ENGLISH:
        return _in_english(expression)
    clocks = _clocks(expression)
    if len(clocks) <= _MOST_CLOCKS_NAMED:
        return at_times(clocks, days_of(expression))
    # Translators: {first}, {second} and {last} are times of day, and {rule} is like "every day".
    return ntr(
        "{n} time {rule}: {first}, {second} … {last}",
        "{n} times {rule}: {first}, {second} … {last}",
        len(clocks),
        rule=days_of(expression),
        first=clocks[0],
        second=clocks[1],
        last=clocks[-1],
    )


def _clocks(expression: str) -> list[str]:
    cron = CronSim(expression, _ANY_DAY)
    return sorted(f"{hour:02}:{minute:02}" for hour in cron.hours for minute in cron.minutes)


def _weekday(day: int | tuple[int, int]) -> str:
    """As a repeat rule writes it."""
    if isinstance(day, int):
        return _WEEKDAYS[day]
    weekday, week = day
    return f"{-1 if week == CronSim.LAST else week}{_WEEKDAYS[weekday]}"


def _rule(days: str, cron: CronSim) -> str:
    """The library explains in English only, so other languages get the words of the same repeat rule."""
    if len(cron.months) < 12:
        days += f";BYMONTH={','.join(map(str, sorted(cron.months)))}"
    return RepeatRule.parse(days).describe(ZoneInfo("UTC"))


def _in_english(expression: str) -> str:
    words = CronSim(expression, _ANY_DAY).explain()
    # The library writes "21th".
    return re.sub(r"\b([23])([123])th\b", lambda found: found[1] + _ORDINALS[found[2]], words)
