"""Whether a patch holds, and the patch that takes it back. Pure rules."""

from zoneinfo import ZoneInfo

from tools.calendar.model.events import Event, Patch, Repeat
from tools.calendar.model.expansion import parse_rule
from tools.calendar.model.timing import Timed, Timing, same_time
from tools.core.time.defined_zones import is_defined

# What a patch sets to a plain value.
_FIELDS = ("title", "location", "description", "comment", "hold")


def matches(patch: Patch, event: Event, timing: Timing, zone: ZoneInfo) -> bool:
    """Whether an event, or its occurrence at `timing`, already is as `patch` would make it."""
    if any(getattr(patch, name) not in (None, getattr(event, name)) for name in _FIELDS):
        return False
    if patch.response not in (None, event.answer):
        return False
    if patch.meet and not event.join_link:
        return False
    if patch.busy_after not in (None, not event.free):
        return False
    return _times_match(patch, event, timing, zone) and _guests_match(patch, event)


def _times_match(patch: Patch, event: Event, timing: Timing, zone: ZoneInfo) -> bool:
    if patch.timing and not same_time(patch.timing, timing, zone):
        return False
    if event.repeat and _in_another_zone(patch.timing, timing):
        return False
    return patch.repeat is None or _rules(patch.repeat) == _rules(event.repeat or Repeat())


def _guests_match(patch: Patch, event: Event) -> bool:
    all_added = set(patch.add_guests) <= {guest.address for guest in event.guests}
    return all_added and not set(patch.remove_guests) & set(event.others)


def _in_another_zone(wanted: Timing | None, actual: Timing) -> bool:
    """A series' zone decides whose clock changes it follows. Files may show UTC in a zone of their own."""
    if not (isinstance(wanted, Timed) and isinstance(actual, Timed)) or is_defined(wanted.zone):
        return False
    return wanted.zone not in (actual.zone, "UTC")


def _rules(repeat: Repeat) -> object:
    return [parse_rule(rule).parts for rule in repeat.rules], {slot for slot, _ in repeat.extra}


def reverse(patch: Patch, event: Event, timing: Timing) -> Patch | None:
    """The patch that takes `patch` back, or None if there is none that loses nothing."""
    if patch.meet or patch.remove_guests:
        return None
    changes_text = (patch.title, patch.location, patch.description) != (None, None, None)
    if event.tidied and changes_text:
        return None
    before = {name: getattr(event, name) for name in _FIELDS if getattr(patch, name) is not None}
    if patch.response:
        before["response"] = event.answer
    if patch.busy_after is not None:
        before["busy"] = not event.free
    if patch.timing:
        before["timing"] = timing
    if patch.repeat:
        before["repeat"] = event.repeat or Repeat()
    return Patch(**before, remove_guests=tuple(new for new in patch.add_guests if new not in event.others))
