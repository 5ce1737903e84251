"""Dividing a series and moving it. Pure rules."""

from datetime import datetime, timedelta
from itertools import islice, takewhile

from tools.calendar.model.events import Event, Patch, Repeat
from tools.calendar.model.expansion import has_slot, parse_rule, series_timings
from tools.calendar.model.timing import AllDay, Timing, carried, zone_of
from tools.core.errors import invalid
from tools.core.time.times import show_date

_COMPARED = 60


def divided(series: Timing, repeat: Repeat, slot: str) -> tuple[Repeat, Repeat]:
    """A series' repeats before `slot`, and from it on."""
    first, zone, at = series.local_start, zone_of(series), series.local_of(slot)
    # UNTIL must have the form of the start: a date, a floating time or a time in UTC.
    last = datetime.fromisoformat(slot) - timedelta(seconds=1)
    until = f"{last:%Y%m%d}" if isinstance(series, AllDay) else f"{last:%Y%m%dT%H%M%S}{'' if series.floating else 'Z'}"
    before, after = [], []
    for rule in map(parse_rule, repeat.rules):
        if next(rule.starts(first, zone, at), None) is None:
            before.append(rule)
            continue
        before.append(rule.ending("UNTIL", until))
        if "COUNT" in rule.parts:
            past = sum(1 for _ in takewhile(lambda start: start < at, rule.starts(first, zone, first)))
            rule = rule.ending("COUNT", str(int(rule.parts["COUNT"]) - past))
        after.append(rule)
    return (
        Repeat(
            rules=tuple(map(str, before)),
            extra=tuple(each for each in repeat.extra if each[0] < slot),
            excluded=tuple(each for each in repeat.excluded if each < slot),
        ),
        Repeat(
            rules=tuple(map(str, after)),
            extra=tuple(each for each in repeat.extra if each[0] > slot),
            excluded=tuple(each for each in repeat.excluded if each > slot),
        ),
    )


def for_series(head: Event, slot: str, first: Timing, repeat: Repeat | None, asked: Patch) -> Patch:
    """Carry a new time for one occurrence over to the series that starts at `first`."""
    if not (asked.timing or asked.repeat):
        return asked
    timing = first
    if asked.timing:
        named = head.timing.local_of(slot) if slot else first.local_start
        timing = asked.timing.moved_to(first.local_start + (asked.timing.local_start - named))
    if repeat or asked.repeat:
        kept = repeat or Repeat()
        repeat = Repeat(
            rules=asked.repeat.rules
            if asked.repeat
            else tuple(_outlasting(rule, first, timing) for rule in kept.rules),
            extra=tuple((carried(each, first, timing), seconds) for each, seconds in kept.extra),
            excluded=tuple(carried(each, first, timing) for each in kept.excluded),
        )
        repeat = fitted(repeat, timing)
        _check_lands_as_shown(first, kept, timing, repeat, asked)
    return asked.model_copy(update={"timing": timing if asked.timing else None, "repeat": repeat})


def _check_lands_as_shown(first: Timing, old: Repeat, timing: Timing, new: Repeat, asked: Patch) -> None:
    """Moving the start by some days moves every occurrence by as many only if the rule is that even."""
    fits = asked.timing is None or has_slot(timing, new, asked.timing.slot)
    if fits and not asked.repeat:
        before, after = (
            islice(series_timings(t, r, t.local_start), _COMPARED) for t, r in ((first, old), (timing, new))
        )
        fits = [carried(each.slot, first, timing) for each in before] == [each.slot for each in after]
    if not fits:
        raise invalid("The series' rule does not fit that day: give the scope following, with an rrule that does.")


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
    first, zone, rules = timing.local_start, zone_of(timing), []
    for rule in map(parse_rule, repeat.rules):
        if rule.within_a_day:
            raise invalid("An event can repeat daily at most.")
        if {"COUNT", "UNTIL"} <= rule.parts.keys():
            raise invalid("A repeat rule ends by COUNT or by UNTIL, not both.")
        if until := rule.until(zone):
            rule = rule.ending("UNTIL", f"{until:%Y%m%d}" if isinstance(timing, AllDay) else f"{until:%Y%m%dT%H%M%SZ}")
        if len(repeat.rules) == 1 and next(rule.starts(first, zone, first), None) != first:
            words = rule.describe(zone)
            raise invalid(
                f"The first day, {show_date(first)}, does not fit “{words}”: give a start and an rrule that agree."
            )
        rules.append(str(rule))
    return repeat.model_copy(update={"rules": tuple(rules)})
