"""Dividing a series and moving it. Pure rules."""

from datetime import datetime, timedelta
from itertools import islice, takewhile

from tools.calendar.model.events import Event, Patch, Repeat
from tools.calendar.model.expansion import has_slot, parse_rule, series_timings
from tools.calendar.model.timing import AllDay, Timing, carried, zone_of
from tools.core.errors import invalid
from tools.core.text.catalogues import WEEKDAYS
from tools.core.text.i18n import english, tr
from tools.core.time.recurrence import RepeatRule
from tools.core.time.times import show_date

_COMPARED = 60


def divided(series: Timing, repeat: Repeat, slot: str) -> tuple[Repeat, Repeat]:
    """A series' repeats before `slot`, and from it on."""
    rules_before, rules_after = _divided_rules(series, repeat, slot)
    before = Repeat(
        rules=rules_before,
        extra=tuple(each for each in repeat.extra if each[0] < slot),
        excluded=tuple(each for each in repeat.excluded if each < slot),
    )
    after = Repeat(
        rules=rules_after,
        extra=tuple(each for each in repeat.extra if each[0] > slot),
        excluded=tuple(each for each in repeat.excluded if each > slot),
    )
    return before, after


def _divided_rules(series: Timing, repeat: Repeat, slot: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    first = series.local_start
    zone = zone_of(series)
    at = series.local_of(slot)
    before = []
    after = []
    for rule in map(parse_rule, repeat.rules):
        if next(rule.starts(first, zone, at), None) is None:
            before.append(str(rule))
            continue
        before.append(str(rule.ending("UNTIL", _just_before(series, slot))))
        if "COUNT" in rule.parts:
            past = sum(1 for _ in takewhile(lambda start: start < at, rule.starts(first, zone, first)))
            rule = rule.ending("COUNT", str(int(rule.parts["COUNT"]) - past))
        after.append(str(rule))
    return tuple(before), tuple(after)


def _just_before(series: Timing, slot: str) -> str:
    """As an UNTIL, which must have the form of the start: a date, a floating time or a time in UTC."""
    last = datetime.fromisoformat(slot) - timedelta(seconds=1)
    if isinstance(series, AllDay):
        return f"{last:%Y%m%d}"
    if series.floating:
        return f"{last:%Y%m%dT%H%M%S}"
    return f"{last:%Y%m%dT%H%M%SZ}"


def for_series(head: Event, slot: str, first: Timing, repeat: Repeat | None, asked: Patch) -> Patch:
    """Carry a new time for one occurrence over to the series that starts at `first`."""
    if not (asked.timing or asked.repeat):
        return asked
    timing = first
    if asked.timing:
        named = head.timing.local_of(slot) if slot else first.local_start
        timing = asked.timing.moved_to(first.local_start + (asked.timing.local_start - named))
    if repeat or asked.repeat:
        repeat = _carried_repeat(repeat or Repeat(), first, timing, asked)
    return asked.model_copy(update={"timing": timing if asked.timing else None, "repeat": repeat})


def _carried_repeat(old: Repeat, first: Timing, timing: Timing, asked: Patch) -> Repeat:
    if asked.repeat:
        rules = asked.repeat.rules
    else:
        rules = tuple(_on_its_weekday(_outlasting(rule, first, timing), first, timing) for rule in old.rules)
    extra = tuple((carried(slot, first, timing), seconds) for slot, seconds in old.extra)
    excluded = tuple(carried(slot, first, timing) for slot in old.excluded)
    new = fitted(Repeat(rules=rules, extra=extra, excluded=excluded), timing)
    _check_lands_as_shown(first, old, timing, new, asked)
    return new


def _on_its_weekday(text: str, old: Timing, new: Timing) -> str:
    """A rule that names one weekday follows the series to another. Of several, it is not clear which should move."""
    rule = parse_rule(text)
    before, after = (WEEKDAYS[each.local_start.weekday()][:2].upper() for each in (old, new))
    days = rule.parts.get("BYDAY", "")
    if before == after or "," in days or not days.endswith(before):
        return text
    return str(RepeatRule(rule.parts | {"BYDAY": days.removesuffix(before) + after}))


def _check_lands_as_shown(first: Timing, old: Repeat, timing: Timing, new: Repeat, asked: Patch) -> None:
    """Moving the start by some days moves every occurrence by as many only if the rule is that even."""
    fits = asked.timing is None or has_slot(timing, new, asked.timing.slot)
    if fits and not asked.repeat:
        before, after = (
            [each.slot for each in islice(series_timings(t, r, t.local_start), _COMPARED)]
            for t, r in ((first, old), (timing, new))
        )
        moved = [carried(slot, first, timing) for slot in before]
        if _is_nth_weekday(new):
            # The second Wednesday is not always the day after the second Tuesday, but none may be lost or come back.
            fits = len(moved) == len(after) and all(has_slot(timing, new, slot) for slot in new.excluded)
        else:
            fits = moved == after
    if not fits:
        hint = "The series' rule does not fit that day: give the scope following, with an rrule that does."
        raise invalid(tr("The way that the series repeats does not fit that day."), hint=hint)


def _is_nth_weekday(repeat: Repeat) -> bool:
    if len(repeat.rules) != 1:
        return False
    parts = parse_rule(repeat.rules[0]).parts
    days = parts.get("BYDAY", "")
    is_numbered = len(days) > len("TU") or "BYSETPOS" in parts
    return bool(days) and "," not in days and is_numbered and parts["FREQ"] in ("MONTHLY", "YEARLY")


def _outlasting(text: str, old: Timing, new: Timing) -> str:
    """A series that moves keeps its last occurrence, so its UNTIL moves with it."""
    rule = parse_rule(text)
    if (until := rule.until(zone_of(old))) is None:
        return text
    local = until.astimezone(zone_of(old)).replace(tzinfo=None)
    if isinstance(old, AllDay):
        local = datetime.combine(local.date(), datetime.min.time())
    return str(rule.ending("UNTIL", new.moved_to(local + (new.local_start - old.local_start)).slot))


def fitted(repeat: Repeat, timing: Timing) -> Repeat:
    """The rules as providers want them for this start, or a refusal if the start is not one of their times."""
    first = timing.local_start
    zone = zone_of(timing)
    rules = []
    for rule in map(parse_rule, repeat.rules):
        if rule.within_a_day:
            raise invalid(tr("An event can repeat daily at most."))
        if {"COUNT", "UNTIL"} <= rule.parts.keys():
            hint = "A repeat rule ends by COUNT or by UNTIL, not both."
            raise invalid(tr("A series ends after a number of times or on a date, not both."), hint=hint)
        if until := rule.until(zone):
            rule = rule.ending("UNTIL", f"{until:%Y%m%d}" if isinstance(timing, AllDay) else f"{until:%Y%m%dT%H%M%SZ}")
        if len(repeat.rules) == 1 and next(rule.starts(first, zone, first), None) != first:
            day = show_date(first)
            words = rule.describe(zone)
            sentence = tr("The first day, {day}, does not fit “{rule}”.", day=day, rule=words)
            raise invalid(
                sentence, hint=f"{english(sentence).removesuffix('.')}: give a start and an rrule that agree."
            )
        rules.append(str(rule))
    return repeat.model_copy(update={"rules": tuple(rules)})
