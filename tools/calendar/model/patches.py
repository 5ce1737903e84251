"""Whether a patch holds, and the patch that takes it back. Pure rules."""

from zoneinfo import ZoneInfo

from tools.calendar.model.events import Event, Patch, Repeat
from tools.calendar.model.expansion import parse_rule
from tools.calendar.model.timing import Timed, Timing, same_time


def matches(patch: Patch, event: Event, timing: Timing, zone: ZoneInfo) -> bool:
    """Whether an event, or its occurrence at `timing`, already is as `patch` would make it."""
    texts = ("title", "location", "description", "response")
    wanted = patch.repeat
    return (
        all(getattr(patch, name) in (None, getattr(event, name)) for name in texts)
        and (patch.timing is None or same_time(patch.timing, timing, zone))
        and not (event.repeat and _in_another_zone(patch.timing, timing))
        and (wanted is None or _rules(wanted) == _rules(event.repeat or Repeat()))
        and set(patch.add_guests) <= {guest.address for guest in event.guests}
        and not set(patch.remove_guests) & set(event.others)
        and (not patch.meet or bool(event.join_link))
    )


def _in_another_zone(wanted: Timing | None, actual: Timing) -> bool:
    """A series' zone decides whose clock changes it follows. Files may show UTC in a zone of their own."""
    return isinstance(wanted, Timed) and isinstance(actual, Timed) and wanted.zone not in (actual.zone, "UTC")


def _rules(repeat: Repeat) -> object:
    return [parse_rule(rule).parts for rule in repeat.rules], {slot for slot, _ in repeat.extra}


def reverse(patch: Patch, event: Event, timing: Timing) -> Patch | None:
    """The patch that takes `patch` back, or None if there is none that loses nothing."""
    if patch.meet or patch.remove_guests:
        return None
    before = {name: getattr(event, name) for name in ("title", "location", "description", "response")}
    if event.tidied and (patch.title, patch.location, patch.description) != (None, None, None):
        return None
    return Patch(
        **{name: value for name, value in before.items() if getattr(patch, name) is not None},
        timing=timing if patch.timing else None,
        repeat=(event.repeat or Repeat()) if patch.repeat else None,
        remove_guests=tuple(new for new in patch.add_guests if new not in event.others),
    )
